"""One user, root, misbehaves; a bystander must still be served, and memory must stay bounded."""

import contextlib
import os
import random
import re
import resource
import struct
from pathlib import Path

import pytest
from harness import SANITIZED, Client, as_user, eventually, simulated

BYSTANDER = 65534
CONNECTIONS = 5000
# docs/protocol.md: the daemon itself, one user's share, and 20 KiB a connection.
MEMORY_CAP_KIB = (32 + 64) * 1024 + 20 * CONNECTIONS
GET_RANDOM = "io.qeep.Entropy.GetRandom"
PROVE = "io.qeep.Vrf.Prove"
OPEN_STREAM = Client.message("io.qeep.Entropy.OpenStream", upgrade=True)


def start_shared(daemon, source):
    daemon.configure([source], full_entropy_group=str(BYSTANDER)).start()
    return daemon


@pytest.fixture
def shared(root, idle_daemon, capture):
    """A daemon at which the bystander may draw full entropy, and prove with the key k."""
    start_shared(idle_daemon, capture).qeep("key", "create", "k", "--group", BYSTANDER)
    yield idle_daemon
    assert SANITIZED or peak_kib(idle_daemon) < MEMORY_CAP_KIB


@pytest.fixture
def crowd():
    """crowd(daemon, count, first) opens connections that send as much of `first` as fits."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limit[1], limit[1]))
    with contextlib.ExitStack() as stack:
        def connect(daemon, first):
            client = stack.enter_context(daemon.connect())
            client.socket.send(first)
            return client

        yield lambda daemon, count, first=b"": [connect(daemon, first) for _ in range(count)]
    resource.setrlimit(resource.RLIMIT_NOFILE, limit)


def peak_kib(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1])


def descriptors(daemon):
    return len(os.listdir(f"/proc/{daemon.process.pid}/fd"))


def serve_bystander(daemon, rounds=10):
    """Uses every service, a request at a time, and returns the status."""
    def use():
        with daemon.connect() as calls, daemon.connect().open_stream() as stream:
            for _ in range(rounds):
                assert [stream.draw(*each)[0] for each in [(32, 0), (32, 1), (1 << 20, 0)]] == [
                    0, 0, 0]
                assert "proof" in calls.call(PROVE, key="k", input="00")["parameters"]
        return daemon.status()

    return as_user(use, BYSTANDER)


def test_thousands_of_connections_each_get_bytes_of_their_own(shared, crowd):
    clients = crowd(shared, CONNECTIONS, OPEN_STREAM + struct.pack("<4I", 16, 0, 16, 1))
    assert serve_bystander(shared)["daemon"]["connections"] > 1
    replies = set()
    for client in clients:
        assert client.receive() == {"parameters": {}}
        replies |= {client.stream_reply(), client.stream_reply()}
    assert len(replies) == 2 * CONNECTIONS and {status for status, _ in replies} == {0}
    assert shared.status()["daemon"]["connections"] > CONNECTIONS


@pytest.mark.parametrize("first", [
    OPEN_STREAM + struct.pack("<II", 1 << 20, 0) * 8 + struct.pack("<II", 4096, 0) * 64,
    Client.message(GET_RANDOM, {"size": 2048}) * 200,
    b'{"method":"' + b"x" * 4000,
    b'{"method":"' + b"x" * 60_000,
], ids=["stream", "calls", "short_unfinished", "long_unfinished"])
def test_thousands_of_clients_that_never_read_or_never_finish(shared, crowd, first):
    for _ in range(50):
        crowd(shared, CONNECTIONS // 50, first)
        serve_bystander(shared, rounds=1)


def test_clients_that_send_a_byte_at_a_time(shared, crowd):
    clients = crowd(shared, 200)
    for byte in Client.message(GET_RANDOM, {"size": 16}):
        for client in clients:
            client.socket.send(bytes([byte]))
        serve_bystander(shared, rounds=1)
    assert len({client.receive()["parameters"]["bytes"] for client in clients}) == len(clients)


def test_clients_that_vanish_leave_nothing_behind(shared):
    eventually(lambda: shared.status()["daemon"]["connections"] == 1)
    before = descriptors(shared)
    openings = [OPEN_STREAM + struct.pack("<II", 1 << 20, 0) * 4,
                Client.message(PROVE, {"key": "k", "input": "00"}) * 50,
                Client.message(GET_RANDOM, {"size": 65536}) * 8]
    chance = random.Random(1)
    for _ in range(300):
        with shared.connect() as client:
            opening = chance.choice(openings)
            client.socket.sendall(opening[:chance.choice([len(opening), len(opening) - 3])])
            client.read(chance.choice([0, 1, 5000]))
    eventually(lambda: descriptors(shared) <= before)
    serve_bystander(shared)
    with shared.connect().open_stream() as stream:
        assert stream.draw(1 << 20)[0] == 0


# One-way calls need no reader, so nothing but the daemon's turns holds these floods back.
@pytest.mark.parametrize("method, parameters, part, count", [
    (PROVE, {"key": "k", "input": "00"}, "vrf", "proofs"),
    (GET_RANDOM, {"size": 65536}, "pool", "mixed_requests"),
], ids=["proofs", "bytes"])
def test_a_bystander_does_not_wait_for_the_end_of_a_flood(shared, crowd, method, parameters, part,
                                                          count):
    clients, calls = 200, 1000
    crowd(shared, clients, Client.message(method, parameters, oneway=True) * calls)
    assert 0 < serve_bystander(shared, rounds=25)[part][count] < clients * calls / 2


def test_a_flood_of_waits_does_not_take_all_of_a_slow_device(root, idle_daemon, folder, crowd):
    os.mkfifo(folder / "device")
    daemon = start_shared(idle_daemon, {"kind": "device", "path": folder / "device"})
    wait = {"full_entropy": True, "timeout_ms": 600_000}
    crowd(daemon, 1000, Client.message(GET_RANDOM, {"size": 64, **wait}) * 100)
    eventually(lambda: daemon.status()["pool"]["full_entropy_waiting"] == 1000)

    with open(folder / "device", "wb", buffering=0) as device:
        def draw_among_the_flood():
            with daemon.connect() as client:
                client.send(GET_RANDOM, {"size": 8192, **wait})
                eventually(lambda: daemon.status()["pool"]["full_entropy_waiting"] == 1001)
                # Worth 57 KB, which the flood could take a hundred times over.
                for seed in range(16):
                    device.write(simulated(8192, seed))
                    eventually(lambda: daemon.source()["samples_read"] == 8192 * (seed + 1))
                return client.receive()

        assert len(as_user(draw_among_the_flood, BYSTANDER)["parameters"]["bytes"]) == 16384


def test_running_out_of_descriptors_passes(shared, crowd):
    with shared.connect() as early:
        early.call(GET_RANDOM, size=1)
        limit = resource.prlimit(shared.process.pid, resource.RLIMIT_NOFILE)
        resource.prlimit(shared.process.pid, resource.RLIMIT_NOFILE, (3, limit[1]))
        late = crowd(shared, 50, Client.message(GET_RANDOM, {"size": 16}))

        assert "proof" in early.call(PROVE, key="k", input="00")["parameters"]
        refusal = early.call("io.qeep.Keys.Create", name="new")
        assert "Too many open files" in refusal["parameters"]["reason"]
        refusal = early.call(GET_RANDOM, size=65536, full_entropy=True)
        assert refusal["error"] == "io.qeep.Entropy.NotEnoughEntropy"
        resource.prlimit(shared.process.pid, resource.RLIMIT_NOFILE, limit)

    assert all("bytes" in client.receive()["parameters"] for client in late)
    eventually(lambda: "error" not in shared.call(GET_RANDOM, size=65536, full_entropy=True))
    shared.qeep("key", "create", "new")
    serve_bystander(shared)

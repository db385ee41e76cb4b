import json
import os
import resource
import socket
import struct
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, Client, as_user, eventually

GET_RANDOM = "io.qeep.Entropy.GetRandom"
SERVICE = "org.varlink.service"


def test_an_independent_client_lists_the_interfaces_and_calls_them(daemon):
    calls = [GET_RANDOM, '{"size": 4}', "io.qeep.Entropy.GetStatus", "{}",
             "io.qeep.Sources.Test", '{"name": "lab"}']
    debian_libraries = {"GOPATH": "/usr/share/gocode", "GO111MODULE": "off", "CGO_ENABLED": "0",
                        "GOCACHE": str(BUILD / "go-cache")}
    printed = subprocess.check_output(
        ["go", "run", Path(__file__).with_name("varlink_client.go"), daemon.socket, *calls],
        env={**os.environ, **debian_libraries})
    methods, random, status, test = map(json.loads, printed.splitlines())
    assert {f"{SERVICE}.GetInfo", *calls[::2]} <= set(methods)
    assert len(random["bytes"]) == 8 and status["sources"][0]["name"] == "lab" and test["passed"]


def test_pipelined_calls_are_answered_in_order(daemon):
    calls = [Client.message(GET_RANDOM, {"size": size, "full_entropy": size % 7 == 0}, more=False,
                            oneway=size % 5 == 0) for size in range(500)]
    with daemon.connect() as client:
        client.socket.sendall(b"".join(calls))
        client.socket.shutdown(socket.SHUT_WR)
        sizes = [len(reply["parameters"]["bytes"]) // 2 for reply in iter(client.receive, None)]
    assert sizes == [size for size in range(500) if size % 5]


@pytest.mark.parametrize("method, parameters, error, detail", [
    ("no.such.Method", {}, "InterfaceNotFound", {"interface": "no.such"}),
    ("io.qeep.Entropy.No", {}, "MethodNotFound", {"method": "io.qeep.Entropy.No"}),
    ("io.qeep.Entropy.OpenStream", {}, "ExpectedUpgrade", {}),
    (GET_RANDOM, {}, "InvalidParameter", {"parameter": "size"}),
    (GET_RANDOM, {"size": "8"}, "InvalidParameter", {"parameter": "size"}),
    (GET_RANDOM, {"size": -1}, "InvalidParameter", {"parameter": "size"}),
    (GET_RANDOM, {"size": 65537}, "InvalidParameter", {"parameter": "size"}),
    (GET_RANDOM, {"size": 8, "timeout_ms": -1}, "InvalidParameter", {"parameter": "timeout_ms"}),
    (GET_RANDOM, {"size": 8, "fullentropy": 1}, "InvalidParameter", {"parameter": "fullentropy"}),
])
def test_a_wrong_call_gets_the_standard_error(daemon, method, parameters, error, detail):
    with daemon.connect() as client:
        reply = client.call(method, **parameters)
        assert reply["error"] == f"{SERVICE}.{error}"
        assert detail.items() <= reply["parameters"].items()
        assert len(client.call(GET_RANDOM, size=65536)["parameters"]["bytes"]) == 131072


@pytest.mark.parametrize("message, limit", [
    (b"hello\0", None),
    (b'{"method":"a.B","oneway":true,"more":true}\0', None),
    (b"[" * 100_000 + b"\0", "message_depth"),
    (b" " * (4 * 1024 * 1024 + 1), "message_size"),
], ids=["garbage", "flags", "deep", "long"])
def test_a_malformed_message_costs_only_its_own_connection(daemon, message, limit):
    with daemon.connect() as bystander, daemon.connect() as client:
        client.socket.sendall(Client.message(GET_RANDOM, {"size": 1}) + message)
        replies = list(iter(client.receive, None))
        assert "bytes" in replies[0]["parameters"]
        assert [reply["parameters"]["limit"] for reply in replies[1:]] == [limit] * bool(limit)
        assert "bytes" in bystander.call(GET_RANDOM, size=1)["parameters"]


def test_the_stream_starts_right_after_the_call(daemon):
    requests = [(5, 0), (1 << 20, 0), (0, 0), ((1 << 20) + 1, 0), (8, 2), (1 << 20, 1), (70, 1)]
    with daemon.connect() as client:
        client.socket.sendall(Client.message("io.qeep.Entropy.OpenStream", upgrade=True)
                              + b"".join(struct.pack("<II", *each) for each in requests))
        assert client.receive() == {"parameters": {}}
        replies = [client.stream_reply() for _ in requests]
    assert [(status, len(data)) for status, data in replies] == [
        (0, 5), (0, 1 << 20), (0, 0), (3, 0), (3, 0), (1, 0), (0, 70)]


def test_a_call_may_arrive_a_byte_at_a_time(daemon):
    with daemon.connect() as client:
        for byte in Client.message(GET_RANDOM, {"size": 4}):
            client.socket.send(bytes([byte]))
            daemon.status()
        assert len(client.receive()["parameters"]["bytes"]) == 8


def test_a_user_who_never_reads_runs_out_of_room_alone(root, daemon):
    hoarders = [daemon.connect().open_stream() for _ in range(70)]
    for hoarder in hoarders:
        hoarder.socket.sendall(struct.pack("<II", 1 << 20, 0) * 50)

    def draw_much():
        with daemon.connect().open_stream() as stream:
            return stream.draw(1 << 20)[0], stream.draw(32)[0]

    eventually(lambda: draw_much() == (4, 0))
    assert as_user(draw_much, 65534) == (0, 0)
    for hoarder in hoarders:
        hoarder.socket.close()
    eventually(lambda: draw_much() == (0, 0))


def test_a_user_gets_an_allowance_of_connections(root, idle_daemon, capture):
    daemon = idle_daemon.configure([capture]).start(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200)))
    held = [daemon.connect() for _ in range(60)]
    assert held[-1].receive()["parameters"]["limit"] == "connections"
    assert "allowance of connections" in daemon.qeep("status", expect=3).stderr
    assert as_user(daemon.status, 65534)["daemon"]["connections"] == 51
    for client in held:
        client.socket.close()

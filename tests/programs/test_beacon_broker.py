"""The shipped broker configuration, and brokers that are far away or hang."""

import contextlib
import json
import queue
import signal
import socket
import ssl
import threading
import time

from beacon_group import Broker, form_group
from harness import ROOT, eventually
from web_server import make_certificate


class ShippedBroker(Broker):
    """Runs the example, with its paths and the words in capitals filled in."""

    def __init__(self, folder, identities):
        super().__init__(folder)
        self.certificate, key = make_certificate(folder, "server")
        self.text = (ROOT / "systemd/examples/beacon-broker.conf").read_text()
        words = {"0.0.0.0:4222": "127.0.0.1:-1", "/var/lib/nats": self.folder,
                 "/etc/nats/server.pem": self.certificate, "/etc/nats/server.key": key}
        words |= {f"IDENTITY_{i}": each for i, each in enumerate(identities, 1)}
        for word, value in words.items():
            self.text = self.text.replace(word, str(value))

    def settings_text(self):
        return self.text

    def talk(self, user, password, lines):
        """What the server answers, up to its PONG."""
        with socket.create_connection((self.host, self.port), timeout=60) as plain:
            plain.makefile("rb").readline()
            context = ssl.create_default_context(cafile=self.certificate)
            wire = context.wrap_socket(plain, server_hostname=self.host).makefile("rwb")
        with wire:
            login = json.dumps({"verbose": False, "user": user, "pass": password})
            wire.write(f"CONNECT {login}\r\n{lines}PING\r\n".encode())
            wire.flush()
            return b"".join(iter(lambda: wire.readline() or b"PONG\r\n", b"PONG\r\n")).decode()


def test_the_shipped_configuration_keeps_each_member_to_its_own_subjects(world, folder):
    members = world.members(3, servers=[world.broker(name="first").url()])
    identities = [member.identity() for member in members]
    broker = ShippedBroker(folder, identities).start()
    world.callback(broker.kill)
    for number, member in enumerate(members, 1):
        member.stop()
        (member.folder / "password").write_text(f"PASSWORD_{number}\n")
        member.join(servers=[broker.url("tls")], ca_file=broker.certificate,
                    user=f"member-{number}", password_file=member.folder / "password").start()
    form_group(members)
    members[0].goes_on()

    def publish_as_third(subject, count=1):
        return broker.talk("member-3", "PASSWORD_3", f"PUB {subject} 1\r\nx\r\n" * count)

    for subject in [f"qeep.default.from.{identities[0]}.to.all", "qeep.default.to.all",
                    "qeep.default.ceremony", "$JS.API.STREAM.DELETE.QEEP_default"]:
        assert "Permissions Violation" in publish_as_third(subject)
    for topic in "to.all", "ceremony":
        assert publish_as_third(f"qeep.default.from.{identities[2]}.{topic}", 2000) == ""
    members[0].goes_on()

    config = broker.folder / "nats.conf"
    config.write_text(broker.text.replace("PASSWORD_3", "withdrawn"))
    broker.process.send_signal(signal.SIGHUP)
    eventually(lambda: "Authorization" in str(members[2].standing()["problems"]))
    purge = json.dumps({"filter": f"qeep.default.from.{identities[2]}.ceremony"})
    request = f"PUB $JS.API.STREAM.PURGE.QEEP_default _INBOX.x {len(purge)}\r\n{purge}\r\n"
    assert "ERR" not in broker.talk("operator", "PASSWORD_OF_OPERATOR", request)
    members[0].goes_on()
    members[0].reach([], lambda now: now["problems"])


class Relay(contextlib.ExitStack):
    """Passes connections on to a broker, `delay` seconds late each way."""

    def __init__(self, broker, delay=0.0):
        super().__init__()
        self.broker, self.delay = broker, delay
        self.stalls = False  # After the server's greeting, so within the handshake.
        self.connections = []
        self.door = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.callback(self.door.shutdown, socket.SHUT_RDWR)
        self.url = f"tls://127.0.0.1:{self.door.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self.enter_context(self.door.accept()[0])
                far = socket.create_connection((self.broker.host, self.broker.port))
                self.enter_context(far)
                if self.stalls:
                    near.sendall(far.recv(4096))
                else:
                    self._carry(near, far)
                    self._carry(far, near)
                self.connections.append(near)

    def _carry(self, source, target):
        pieces = queue.SimpleQueue()

        def read():
            with contextlib.suppress(OSError):
                while piece := source.recv(1 << 16):
                    pieces.put((time.monotonic() + self.delay, piece))
            pieces.put(None)

        def write():
            with contextlib.suppress(OSError):
                for due, piece in iter(pieces.get, None):
                    time.sleep(max(0.0, due - time.monotonic()))
                    target.sendall(piece)
                target.shutdown(socket.SHUT_WR)

        for work in read, write:
            threading.Thread(target=work, daemon=True).start()


def tls_broker(world, folder):
    certificate, key = make_certificate(folder, "server")
    settings = f'tls {{ cert_file: "{certificate}", key_file: "{key}", timeout: 60 }}'
    return world.broker(settings=settings), certificate


def test_a_tls_broker_far_away_is_reached(world, folder):
    broker, certificate = tls_broker(world, folder)
    relay = world.enter_context(Relay(broker, delay=0.26))
    member = world.member(servers=[relay.url], ca_file=certificate)
    member.reach([], lambda now: now["problems"])


def test_a_handshake_that_stalls_is_tried_again_and_does_not_hold_up_a_stop(world, folder):
    broker, certificate = tls_broker(world, folder)
    relay = world.enter_context(Relay(broker))
    member = world.member(servers=[relay.url], ca_file=certificate)
    member.reach([], lambda now: now["problems"])
    relay.stalls = True
    relay.connections[0].shutdown(socket.SHUT_RDWR)
    eventually(lambda: len(relay.connections) >= 3)
    assert "no handshake within 10 s" in str(member.standing()["problems"])
    member.stop()
    relay.stalls = False
    member.start().reach([], lambda now: now["problems"])

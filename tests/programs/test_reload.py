"""A reload holds up nobody."""

import json
import os
import select
import threading

from harness import eventually, simulated
from web_server import WebServer

RELOAD = "io.qeep.Sources.Reload"
GET_RANDOM = "io.qeep.Entropy.GetRandom"


def has_reply(client):
    return bool(select.select([client.socket], [], [], 0)[0])


def test_clients_are_served_while_the_configuration_is_being_read(daemon):
    text = daemon.config.read_text()
    daemon.config.unlink()
    os.mkfifo(daemon.config)
    with daemon.connect() as operator:
        operator.send(RELOAD)
        with open(daemon.config, "w") as slow_disk:  # It opens once the daemon is reading.
            assert len(daemon.call(GET_RANDOM, size=4)["parameters"]["bytes"]) == 8
            assert not has_reply(operator)
            slow_disk.write(text)
        assert operator.receive() == {"parameters": {"warnings": []}}


def test_only_requests_for_bytes_wait_for_a_new_required_source(daemon, capture, folder):
    may_answer = threading.Event()

    def answer(_):
        may_answer.wait(60)
        items = [simulated(2048, len(server.requests) * 9 + i).hex() for i in range(8)]
        return 200, json.dumps({"success": True, "type": "hex16", "data": items})

    def reload_and_draw():
        """False if the machine was too slow to do this within the reload's half second."""
        may_answer.clear()
        name = f"web{len(server.requests)}"
        daemon.configure([capture, {"name": name, "kind": "anu-legacy", "required": True,
                                    "url": f"{server.url}/{name}", "ca_file": server.certificate}])
        with daemon.connect() as operator, daemon.connect() as client, \
                daemon.connect().open_stream() as stream:
            operator.send(RELOAD)
            eventually(lambda: daemon.status()["sources"][-1]["name"] == name)
            client.send(GET_RANDOM, {"size": 4})
            stream.socket.sendall(bytes([4, 0, 0, 0, 0, 0, 0, 0]))
            daemon.status()
            all_wait = not any(map(has_reply, (operator, client, stream)))
            may_answer.set()
            assert "error" not in operator.receive()
            return all_wait and "error" not in client.receive() and stream.stream_reply()[0] == 0

    with WebServer(folder, answer) as server:
        assert any(reload_and_draw() for _ in range(20))

import json
import threading

import pytest
from harness import eventually, simulated
from web_server import WebServer

KEY = "key-for-tests"


def anu_source(server, folder, **settings):
    (folder / "anu.key").write_text(KEY + "\n")
    (folder / "anu.key").chmod(0o600)
    return {"kind": "anu", "url": server.url, "ca_file": server.certificate,
            "key_file": folder / "anu.key", **settings}


def simulated_reply(_request):
    items = [simulated(20, seed).hex() for seed in range(1024)]
    return 200, json.dumps({"success": True, "type": "hex16", "length": "1024", "data": items})


def test_real_replies_run_the_main_job(idle_daemon, folder, data):
    replies = iter(json.loads((data / "anu" / "replies.json").read_text()))
    with WebServer(folder, lambda _: (200, json.dumps(next(replies)))) as server:
        source = anu_source(server, folder, credit=True, requests_per_month=10_000_000)
        daemon = idle_daemon.configure([source]).start()
        drawn = daemon.qeep("random", 5000, "--full-entropy", "--timeout", 60, binary=True)
        assert len(drawn.stdout) == 5000
        assert server.requests[0].headers["x-api-key"] == KEY
        assert server.requests[0].path == "/?length=1024&type=hex16&size=10"
        daemon.qeep("key", "create", "k", "--full-entropy")
        proof = daemon.qeep("vrf", "prove", "--key", "k", "--batch", "-", stdin='{"input":""}')
        daemon.qeep("vrf", "verify", "--batch", "-", stdin=proof.stdout)
        source = daemon.source()
        assert (source["state"], source["samples_read"] % 8192) == ("healthy", 0)


def test_the_budget_outlasts_restarts_and_a_waiting_source_is_healthy(idle_daemon, folder):
    with WebServer(folder, simulated_reply) as server:
        daemon = idle_daemon.configure([anu_source(server, folder)]).start()
        eventually(lambda: daemon.source()["seeds"])
        assert "no source has credit" in daemon.qeep("random", 8, "--full-entropy", expect=3).stderr
        daemon.kill()
        source = daemon.start().wait_for("healthy")
        assert (source["requests_left"], len(server.requests)) == (99, 1)
        assert "next request at" in source["reason"]


@pytest.mark.parametrize("reply, state, words", [
    ((403, '{"message":"Forbidden"}'), "failed", "check the key"),
    ((429, '{"message":"Limit Exceeded"}'), "unreachable", "Limit Exceeded"),
    ((500, "The QRNG API is limited to 1 requests per minute."), "unreachable", "per minute"),
    ((200, "The QRNG API is limited to 1 requests per minute."), "unreachable", "per minute"),
    ((200, '{"success":false}'), "unreachable", "status 200"),
    ((504, "<html>\x1b[2J</html>"), "unreachable", "status 504"),
    ((500, simulated_reply(None)[1]), "unreachable", "status 500"),
    ((200, '{"success":true,"type":"hex16","data":["00ff","1"]}'), "unreachable", "status 200"),
    ((302, "", {"Location": "/elsewhere"}), "unreachable", "status 302"),
    ((200, " " * 9_000_000), "unreachable", "larger than"),
], ids=range(10))
def test_refusals_are_shown_and_bring_no_samples(idle_daemon, folder, reply, state, words):
    with WebServer(folder, lambda _: reply) as server:
        daemon = idle_daemon.configure([anu_source(server, folder)]).start()
        source = daemon.wait_for(state)
        assert words in source["reason"] and source["samples_read"] == 0
        assert {request.path[:2] for request in server.requests} == {"/?"}
        daemon.qeep("random", 32, "--hex")
        assert KEY not in daemon.log() and "\x1b" not in daemon.log()


def test_an_unknown_authority_never_sees_the_key(idle_daemon, folder):
    with WebServer(folder, simulated_reply) as server:
        source = anu_source(server, folder)
        del source["ca_file"]
        daemon = idle_daemon.configure([source]).start()
        assert "ca_file" in daemon.wait_for("unreachable")["reason"]
        assert server.requests == []


def test_the_legacy_service_needs_no_key(idle_daemon, folder):
    items = [simulated(1024, seed).hex() for seed in range(1024)]
    reply = json.dumps({"type": "string", "length": 1024, "size": 1024, "data": items,
                        "success": True})
    with WebServer(folder, lambda _: (200, reply)) as server:
        source = {"kind": "anu-legacy", "url": server.url, "ca_file": server.certificate}
        daemon = idle_daemon.configure([source]).start()
        assert daemon.wait_for("healthy")["samples_read"] == 1 << 20
        assert "x-api-key" not in server.requests[0].headers


def test_the_key_can_be_a_systemd_credential(idle_daemon, folder):
    with WebServer(folder, simulated_reply) as server:
        source = anu_source(server, folder)
        del source["key_file"]
        idle_daemon.configure([source]).start(env={"CREDENTIALS_DIRECTORY": str(folder)})
        assert eventually(lambda: server.requests)[0].headers["x-api-key"] == KEY


def test_a_silent_server_holds_up_neither_clients_nor_a_stop(idle_daemon, folder):
    released = threading.Event()
    with WebServer(folder, lambda _: released.wait() and (500, "")) as server:
        daemon = idle_daemon.configure([anu_source(server, folder)]).start()
        eventually(lambda: server.requests)
        daemon.qeep("random", 32, "--hex")
        daemon.stop()
        released.set()
    assert "stuck" not in daemon.log()

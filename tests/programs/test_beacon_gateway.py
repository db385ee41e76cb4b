"""The beacon's public pages on a gateway, and the page that verifies them."""

import contextlib
import json
import subprocess
import sys

from beacon_group import form_group, plan_input
from gateway import Gateway
from harness import ROOT, eventually, run_qeep
from javascript import Browser


def test_rounds_record_and_plans_are_public_and_verify(world, folder):
    members = world.members(2, servers=[world.broker().url()])
    form_group(members)
    member = members[0]
    member.goes_on()
    far_off = plan_input(member.json("info"), 10**6, b"<i>Prize")
    assert "error" not in member.call("io.qeep.Beacon.AttestPlan", input=far_off)
    gateway = world.enter_context(Gateway(member)).configure().start()
    anyone = gateway.caller()

    second = anyone.ask("/public/2")
    assert json.loads(second.text) == member.rounds(2, 2)[0]
    assert "immutable" in second.headers["Cache-Control"]
    assert anyone.ask("/public/latest").headers["Cache-Control"] == "public, max-age=1"
    for path in "/public/999999", "/public/02", "/public/-1", "/public/" + "9" * 30:
        reply = anyone.ask(path)
        assert (reply.status, reply.headers["Cache-Control"]) == (404, "no-store")
    (folder / "record").write_text(anyone.ask("/record").text)
    (folder / "round").write_text(second.text)
    run_qeep("beacon", "verify", folder / "round", "--info", folder / "record")
    assert json.loads(anyone.ask("/info").text) == member.json("info")
    assert json.loads(anyone.ask("/health").text)["current"] >= 4
    assert json.loads(anyone.ask("/plans").text)["plan"]["title"] == "<i>Prize"

    script = "import qeep; print(qeep.get_round(2).randomness.hex())"
    printed = subprocess.check_output([sys.executable, "-Bc", script], text=True, env={
        "PYTHONPATH": ROOT / "client/python", "QEEP_SOCKET": member.socket})
    assert printed.strip() == json.loads(second.text)["randomness"]


def test_the_page_checks_rounds_and_receipts(world, folder):
    members = world.members(2, servers=[world.broker().url()])
    form_group(members)
    member = members[0]
    (folder / "list").write_text("a\nb\nc\n")

    def plan(name):
        member.qeep("draw", "plan", folder / "list", "--winners", 1, "--title", "<i>Prize",
                    "--round", member.standing()["expected"] + 16, "-o", folder / name)
        return json.loads((folder / name).read_text())["plan"]["round"]

    number = plan("plan")
    member.rounds(number, number)
    member.qeep("draw", "run", folder / "plan", folder / "list", "-o", folder / "receipt")
    gateway = world.enter_context(Gateway(member)).configure(cert=None, key=None).start()
    browser = world.enter_context(contextlib.closing(Browser(folder)))
    browser.open(f"http://127.0.0.1:{gateway.port}/beacon", width=360)

    def shows(selector, words):
        return eventually(lambda: words in browser.texts(selector)[0])

    def ask_for(round):
        browser.type("#number", round)
        browser.value("document.getElementById('choice').requestSubmit()")

    assert shows("#verdict", "has a valid proof") and browser.texts("#plans bdi") == ["<i>Prize"]
    assert browser.value("document.documentElement.scrollWidth") <= 360
    ask_for("2")
    assert shows("#round", member.rounds(2, 2)[0]["randomness"])
    browser.choose("#receipt", folder / "receipt")
    assert shows("#receipt-verdict", "every pick follows")
    plan("second-plan")
    (folder / "receipt").rename(folder / "again")
    browser.choose("#receipt", folder / "again")
    assert shows("#receipt-verdict", "other plans (1) for the same list")

    forged = {**member.rounds(3, 3)[0], "proof": member.rounds(2, 2)[0]["proof"]}
    browser.value(f"fetch = async () => new Response(JSON.stringify({json.dumps(forged)})); 0")
    ask_for("3")
    assert shows("#verdict", "Not verified") and browser.texts("#round") == [""]

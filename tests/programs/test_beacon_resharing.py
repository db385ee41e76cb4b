"""What operators see and get when a resharing goes wrong."""

import json
import shutil

import pytest
from beacon_group import form_group, plan_input, propose
from harness import eventually


@pytest.fixture
def servers(world):
    return [world.broker().url()]


@pytest.fixture
def old(world, servers):
    members = world.members(3, servers=servers)
    form_group(members)
    return members


def reshare(members):
    before = members[0].standing()["group"]["id"]
    propose(members[0], members)
    for member in members:
        member.approve()
    for member in members:
        member.reach(True, lambda now: not now["proposals"] and now["group"]["id"] != before)


def test_newcomers_get_nothing_from_a_resharing_that_all_rejected(world, servers, old):
    new = world.members(2, servers=servers)
    propose(old[0], new)
    for member in old[:2]:
        member.approve()
    waiting = old[0].waits_for("dealings", [member.identity() for member in new])
    assert "nobody deals until" in waiting["summary"]
    for member in old:
        member.beacon("reject", waiting["id"])
    reshare(old)
    for member in new:
        member.beacon("approve", waiting["id"])
        assert "has rejected it" in member.reach("failed")["summary"]
    old[0].goes_on()
    assert all(member.standing()["group"] is None for member in new)
    assert all(member.standing()["warnings"] == [] for member in old)


def test_rejecting_after_dealing_takes_force_and_warns_for_good(world, servers, old):
    a, b, c = old
    new = world.members(2, servers=servers)
    propose(a, new)
    a.approve()
    b.approve()
    wanted = a.waits_for("dealings", [member.identity() for member in new])["id"]
    others = [b.identity(), c.identity()]
    b.stop()
    for member in new:
        member.approve()
    a.waits_for("dealings", others)
    assert "cannot be undone" in a.beacon("reject", wanted, expect=2).stderr
    a.beacon("reject", wanted, "--force")
    a.kill()
    a.start().goes_on()
    assert f"dealt its share for the resharing {wanted}" in a.beacon("status").stdout
    assert any(wanted in warning for warning in a.status()["warnings"])

    c.beacon("reject", wanted)
    propose(c, [a, c])
    a.approve()
    c.approve()
    assert "in the old group" in c.waits_for("dealings", others[:1])["summary"]


def test_a_member_restored_from_before_a_resharing_says_so(old, servers, folder):
    site, backup, restored = folder / "site", folder / "backup", old[2]
    restored.stop()
    shutil.copytree(restored.state, backup)
    restored.join(servers=servers, publish_dir=site).start()
    reshare(old)
    restored.call("io.qeep.Beacon.AttestPlan", input=plan_input(restored.json("info"), 10**6))
    restored.goes_on()
    eventually(lambda: (site / "plans").read_text())
    restored.stop()
    published = {name: (site / name).read_text()
                 for name in ["info", "record", "public/latest", "plans"]}

    shutil.rmtree(restored.state)
    shutil.copytree(backup, restored.state)
    standing = restored.start().reach("failed")
    assert "share is obsolete" in standing["summary"] and "propose a resh" in standing["summary"]
    assert standing["absent"] == standing["waiting_for"] == standing["warnings"] == []
    assert published == {name: (site / name).read_text() for name in published}

    reshare(old)
    old[0].stop()
    restored.goes_on()


def test_a_newcomer_who_proposes_a_new_key_is_told_why_nobody_comes(world, servers, old):
    newcomer = world.member(servers=servers)
    propose(newcomer, [*old, newcomer])
    assert "has a key already" in newcomer.reach("failed")["summary"]


def test_members_have_names(world, servers):
    a, b = world.members(2, servers=servers)
    names = {"lab": a.identity(), "notary": b.identity()}
    for member in a, b:
        member.stop()
    a.join(servers=servers, names=names, requesters=["notary"]).start()
    assert "neither a name" in a.beacon("propose", "lab", "notery", expect=2).stderr
    a.beacon("propose", "lab", "notary")
    assert a.proposal_at("keys")["summary"].endswith("come online: notary")
    assert f"{names['notary']}  notary  awaited" in a.beacon("status").stdout


def test_plans_are_listed_by_every_member_and_outlast_a_crash(old):
    a, b, c = old
    info = a.json("info")

    def attest(number, title=b""):
        return a.call("io.qeep.Beacon.AttestPlan", input=plan_input(info, number, title))

    def titles(member):
        plans = member.call("io.qeep.Beacon.ListPlans")["parameters"]["plans"]
        return [each["plan"]["title"] for each in plans]

    assert "too late" in attest(a.goes_on())["parameters"]["reason"]
    assert "not a plan" in attest(10**6, b"two\nlines")["parameters"]["reason"]
    for title in b"first", b"second", b"first":
        reply = attest(10**6, title)["parameters"]
        a.beacon("verify", "-", "--public-key", info["public_key"], stdin=json.dumps(reply))
    for member in old:
        eventually(lambda: titles(member) == ["first", "second"])

    b.kill()
    file = b.state / "beacon/plans"
    whole = file.read_text()
    file.write_text(whole + whole[25:60])
    assert titles(b.start()) == ["first", "second"]
    c.stop()  # Else a and c may finish before b has reached the broker.
    assert "error" not in attest(10**6, b"third")
    assert titles(b) == ["first", "second", "third"]
    b.stop()
    file.write_text(file.read_text().replace("second", "hidden"))
    b.start().goes_on()
    assert f"{file}:3: the list of plans is damaged" in b.beacon("status", expect=1).stdout

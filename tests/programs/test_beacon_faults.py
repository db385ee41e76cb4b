"""Five members under failures, and their resharing under crashes."""

import itertools
import random
import re
import signal
import subprocess
import time

from beacon_group import form_group, propose, verified_outputs
from harness import eventually

# Addresses for documentation. They exist only in the test's own namespaces.
NEAR, FAR = "192.0.2.1", "192.0.2.2"


def run_in(network, command):
    subprocess.run([*network, *command.split()], check=True)


def start_cluster(world, network):
    routes = [f"nats://127.0.0.1:{6222 + i}" for i in range(3)]
    brokers = [world.broker(name=f"broker-{i}", host=NEAR, port=4222 + i, prefix=network, settings=(
        f'cluster {{ name: test, listen: "127.0.0.1:{6222 + i}", routes: {routes} }}'))
        for i in range(3)]
    eventually(lambda: any("metadata leader" in broker.log() for broker in brokers))
    return brokers


def leader_of(brokers):
    """The one that was last to say that it leads the stream."""
    return max(brokers, key=lambda broker: re.findall(r"(\S+ \S+) \[INF] .*new stream leader",
                                                      broker.log())[-1:])


def expect_one_unbroken_chain(members, key):
    last = members[0].goes_on()
    outputs = [verified_outputs(member.rounds(1, last), key) for member in members]
    assert all(each == outputs[0] for each in outputs) and len(set(outputs[0])) == last
    assert all(member.standing()["cheats"] == [] for member in members)


def test_rounds_outlast_dead_members_a_dead_leader_and_a_partition(world, root):
    (_, near), (far_process, far) = world.network(), world.network()
    run_in(near, f"ip link add near type veth peer name far netns {far_process}")
    for network, name, address in [(near, "near", NEAR), (far, "far", FAR)]:
        run_in(network, f"ip address add {address}/24 dev {name}")
        run_in(network, f"ip link set {name} up")
    brokers = start_cluster(world, near)
    servers = [broker.url() for broker in brokers]
    members = a, b, c, d, e = [world.member(servers=servers, prefix=network)
                               for network in [near, near, near, near, far]]
    key = form_group(members)["public_key"]
    ids = [member.identity() for member in members]
    a.goes_on()

    b.kill()
    c.kill()
    a.reach(ids[1:3], lambda now: now["absent"])
    expect_one_unbroken_chain([a, d, e], key)

    leader_of(brokers).kill()
    expect_one_unbroken_chain([a, d, e], key)

    d.kill()
    stalled = a.reach("stalled")
    assert stalled["waiting_for"] == ids[1:4]
    a.reach(True, lambda now: now["expected"] > stalled["expected"] + 4)
    assert a.standing()["latest"] == stalled["latest"]
    expect_one_unbroken_chain([a, b.start(), e], key)

    c.start()
    run_in(near, "ip link set near down")
    cut_off = e.reach("stalled")
    expect_one_unbroken_chain([a, b, c], key)
    assert e.standing()["latest"] == cut_off["latest"]
    run_in(near, "ip link set near up")
    d.start()
    expect_one_unbroken_chain(members, key)

    # The stream has a new leader, so a ceremony works too.
    propose(a, members, "--threshold", 4)
    for member in members:
        member.approve()
    for member in members:
        member.reach(4, lambda now: now["group"]["threshold"])
    expect_one_unbroken_chain(members, key)


def test_any_three_of_five_give_the_same_output(world):
    members = world.members(5, servers=[world.broker().url()])
    key = form_group(members)["public_key"]
    replies = []
    for paused in itertools.combinations(members, 2):
        for member in paused:
            member.process.send_signal(signal.SIGSTOP)
        try:
            caller = next(member for member in members if member not in paused)
            replies.append(caller.json("evaluate", "--input", "draw", "--timeout", 60))
        finally:
            for member in paused:
                member.process.send_signal(signal.SIGCONT)
    assert len(set(verified_outputs(replies, key))) == 1
    assert len({reply["proof"] for reply in replies}) == 10


def test_resharing_keeps_the_key_and_survives_kills_at_each_step(world):
    servers = [world.broker().url()]
    old = world.members(5, servers=servers)
    key = form_group(old)["public_key"]
    rounds = verified_outputs(old[0].rounds(1, 4), key)
    draw = old[0].json("evaluate", "--input", "draw")["output"]
    leaving, new = old[0], old[1:] + world.members(3, servers=servers)
    chance = random.Random(1)

    def crash(members):
        """Soon after a command, so as to land in the work that it set off."""
        time.sleep(chance.uniform(0, 0.03))
        for member in members:
            member.kill()
        for member in members:
            member.start()

    ids = [member.identity() for member in new]
    new[-1].stop()
    leaving.beacon("propose", "--threshold", 4, *ids)
    crash([leaving, *new[:-1]])
    new[0].waits_for("keys", ids[-1:])
    crash([leaving, *new[:-1]])
    new[-1].start().proposal_at("approval")
    crash([leaving, *new])
    # Nobody deals before six of the new members have approved.
    steps = ["dealings"] * 6 + [None] * 2
    for member, step in zip([leaving, *new], steps):
        member.approve()
        crash([leaving, *new])
        assert step is None or member.proposal_at(step)["approved"]

    assert all(member.holds_group_of(7)["public_key"] == key for member in new)
    assert leaving.reach("retired")["group"]["threshold"] == 4
    assert "has left the group" in leaving.beacon("evaluate", "--input", "draw", expect=3).stderr
    for member in [leaving, *new[:3]]:
        member.kill()
    expect_one_unbroken_chain(new[3:], key)
    assert verified_outputs(new[-1].rounds(1, 4), key) == rounds
    assert new[-1].json("evaluate", "--input", "draw")["output"] == draw
    assert "valid" in new[-1].beacon("verify", "-", "--public-key", key,
                                     stdin=new[-1].beacon("export").stdout).stdout
    new[3].kill()
    new[-1].reach("stalled")

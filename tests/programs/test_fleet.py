"""Thirty real daemons, each in a network namespace, on one gateway."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

from gateway import Gateway
from harness import Daemon, eventually, simulated

MACHINES = 30
QUOTA = 150_000


def run_ip(prefix, *lines):
    subprocess.run([*prefix, "ip", "-batch", "-"], input="\n".join(lines), text=True, check=True)


def join_machine(world, hub, number):
    """A new namespace on the hub's bridge, and the words that enter it."""
    pid, inside = world.network()
    run_ip(hub, f"link add port{number} type veth peer name eth0 netns {pid}",
           f"link set port{number} master site up")
    run_ip(inside, f"address add 10.77.0.{number + 2}/24 dev eth0", "link set eth0 up")
    return inside


def draw(machine, size=4096):
    return machine.qeep("random", size, "--full-entropy", "--timeout", 60, binary=True,
                        expect=None).stdout


def is_serving(machine):
    return machine.status()["pool"]["serving"]


def test_a_site_through_a_restart_and_a_partition(root, world, idle_daemon, folder):
    (folder / "capture").write_bytes(simulated(8_000_000))
    source = {"kind": "file", "path": folder / "capture", "entropy": 7}
    daemon = idle_daemon.configure([source]).start()
    hub = world.network()[1]
    run_ip(hub, "link add site type bridge", "address add 10.77.0.1/24 dev site",
           "link set site up")
    gateway = world.enter_context(Gateway(daemon, host="10.77.0.1", prefix=hub))
    gateway.configure({f"m{number}": {"full_entropy_per_day": QUOTA}
                       for number in range(MACHINES)}).start()
    machines = []
    for number in range(MACHINES):
        (folder / str(number)).mkdir()
        machine = Daemon(folder / str(number)).configure([gateway.source(
            f"m{number}", entropy_type="full-entropy", entropy=6.5, credit=True,
            required=number == 0)])
        machines.append(machine.start(prefix=join_machine(world, hub, number),
                                      env={"no_proxy": "*"}))
        world.callback(machine.stop)
    pool = world.enter_context(ThreadPoolExecutor(MACHINES))

    def all_draw(some, size):
        """Until each has had that much. A request is refused while its source is unreachable."""
        return list(pool.map(lambda each: eventually(lambda: draw(each, size)), some))

    drawn = all_draw(machines, 4096)
    later = pool.submit(lambda: all_draw(machines[:MACHINES // 2], 16_384))
    gateway.kill()
    gateway.start()
    drawn += later.result() + all_draw(machines[MACHINES // 2:], 16_384)

    cut_off = range(MACHINES // 2)
    run_ip(hub, *(f"link set port{number} nomaster" for number in cut_off))
    drawn += all_draw(machines[MACHINES // 2:], 8192)
    eventually(lambda: not is_serving(machines[0]))
    machines[0].qeep("random", 32, expect=3)
    machines[1].qeep("random", 32, "--hex")
    run_ip(hub, *(f"link set port{number} master site" for number in cut_off))
    eventually(lambda: is_serving(machines[0]))
    drawn += all_draw(machines, 8192)

    def use_up(machine):
        eventually(lambda: drawn.append(draw(machine)) or "429" in machine.source()["reason"])

    list(pool.map(use_up, machines))
    received = [machine.source()["samples_read"] for machine in machines]
    assert all(QUOTA // 2 < each <= QUOTA for each in received)
    # The pool gave at least one byte for each that arrived, and a repeat would raise an alarm.
    assert sum(received) <= daemon.status()["pool"]["full_entropy_bytes"] <= MACHINES * QUOTA
    assert {machine.source()["alarms"] for machine in machines} == {0}
    whole = b"".join(drawn)
    assert len({whole[at:at + 16] for at in range(0, len(whole), 16)}) == len(whole) // 16

"""`qeep schedule` and io.qeep.Vrf.Schedule."""

import json
import os
import pty
import subprocess

import pytest
from harness import QEEP, SANITIZED, as_user, run_qeep
from vrf_samples import INPUT, PUBLIC_KEY, import_key, printed, seed_file, vectors

RULES = ["--nonce", "ab" * 32, "--stake", "1/3", "--f", "0.5"]


def schedule(folder, *args, **options):
    return run_qeep("schedule", "--key-file", seed_file(folder), *args, **options)


def claim(slot, proof, *rules, expect):
    return printed(run_qeep("schedule", "verify", "--public-key", PUBLIC_KEY, "--slot", slot,
                            "--proof", proof, *rules, "--json", expect=expect))


@pytest.mark.parametrize("mode", ["praos", "tpraos"])
def test_the_known_winners_come_from_a_file_and_from_the_daemon(daemon, data, mode):
    known = vectors(data, "schedule_kat.json")
    skey = json.dumps(known["vrf_skey"])
    daemon.qeep("key", "import", "pool", "-", stdin=skey)
    args = ["--nonce", known["epoch_nonce"], "--first-slot", known["first_slot"],
            "--stake", "{numerator}/{denominator}".format(**known["sigma"]),
            "--slots", known["slot_count"], "--proofs", "--json", *["--tpraos"] * (mode != "praos")]
    found = printed(run_qeep("schedule", "--key-file", "-", *args, stdin=skey))
    assert found["slots"] == known[mode + "_slots"]
    assert found["proofs"] == [{name: won[name] for name in ("slot", "proof", "output")}
                               for won in known["winners"][mode]]
    assert found["expected"] == pytest.approx(float(known["threshold"]) * known["slot_count"])
    assert printed(daemon.qeep("schedule", "--key", "pool", *args)) == found


def test_the_nodes_schedules(folder, data):
    for case in vectors(data, "cardano_node_schedules.json")["cases"]:
        if SANITIZED and case["slot_count"] > 1000:
            continue
        found = run_qeep("schedule", "--key-file", seed_file(folder, case["seed"]), "--json",
                         "--nonce", case["epoch_nonce"], "--stake", case["sigma"], "--f", case["f"],
                         "--d", case["d"], "--first-slot", case["first_slot"],
                         "--slots", case["slot_count"], *["--tpraos"] * (case["mode"] != "praos"))
        assert printed(found)["slots"] == case["slots"]


def test_real_blocks_verify(data):
    for block in vectors(data, "cardano_real_headers.json")["cases"][:7]:
        done = run_qeep("schedule", "verify", "--public-key", block["vrf_vkey"], "--stake", "1/4",
                        "--slot", block["slot"], "--nonce", block["epoch_nonce"],
                        "--proof", block["proof"])
        assert done.stdout == f"valid: the pool leads slot {block['slot']}\n"


def test_d_counts_from_the_epochs_start_across_the_daemons_parts(daemon, folder):
    import_key(daemon, "pool", type="cardano")
    args = ["--nonce", "neutral", "--stake", "1", "--f", "1", "--tpraos", "--d", "2/3",
            "--first-slot", 500, "--slots", 2100, "--json"]
    found = printed(daemon.qeep("schedule", "--key", "pool", *args))
    assert (found["slots"], found["expected"]) == (list(range(502, 2600, 3)), 700)
    assert printed(schedule(folder, *args)) == found


def test_a_claim_needs_a_sound_proof_enough_stake_and_an_open_slot(folder):
    rules = [*RULES, "--tpraos"]
    found = schedule(folder, *rules, "--first-slot", 0, "--slots", 50, "--proofs", "--json")
    slot, proof, output = printed(found)["proofs"][0].values()
    assert claim(slot, proof, *rules, expect=0) == {
        "valid": True, "proof_valid": True, "output": output}
    assert not claim(slot + 1, proof, *rules, expect=1)["proof_valid"]
    assert not claim(slot, proof, *RULES, expect=1)["proof_valid"]
    poor = ["--nonce", "ab" * 32, "--stake", "1/1000000", "--tpraos"]
    assert "does not win" in claim(slot, proof, *poor, expect=1)["reason"]
    reserved = [*rules, "--d", "1/2", "--epoch-start", slot]
    assert "reserves the slot" in claim(slot, proof, *reserved, expect=1)["reason"]


@pytest.mark.parametrize("change, cause", [
    ({"--stake": "3/2"}, "--stake: \"3/2\" is more than 1"),
    ({"--stake": "1/0"}, "divides by zero"),
    ({"--nonce": "abcd"}, "--nonce: an epoch nonce is 64 hex digits"),
    ({"--nonce": ""}, "--nonce"),
    ({"--f": "0"}, "--f: "),
    ({"--d": "0.5"}, "TPraos only"),
    ({"--slots": 0}, "--slots"),
    ({"--first-slot": 2**64 - 1}, "limit of 2^63"),
])
def test_bad_rules_are_refused(folder, change, cause):
    rules = {"--nonce": "neutral", "--stake": "1/2", "--first-slot": 0, "--slots": 9, **change}
    assert cause in schedule(folder, *sum(rules.items(), ()), expect=2).stderr


def test_the_daemon_names_a_bad_parameter(daemon):
    import_key(daemon, "pool", type="cardano")
    import_key(daemon, "other", "11" * 32)
    sound = {"key": "pool", "nonce": "neutral", "stake": "1/2", "first_slot": 0, "slots": 9}
    for name, value in [("key", "other"), ("nonce", "00"), ("stake", "2"), ("f", "x"), ("d", "1"),
                        ("slots", 1025), ("slots", -1), ("first_slot", 2**63 - 1)]:
        reply = daemon.call("io.qeep.Vrf.Schedule", **{**sound, name: value})
        assert reply["parameters"]["parameter"] == name


def test_only_a_terminal_gets_the_progress_bar(folder):
    args = [*RULES, "--first-slot", "0", "--slots", "30"]
    plain = schedule(folder, *args)
    assert plain.stderr == "" and plain.stdout.endswith("of 30 slots; 6.19 expected\n")
    ours, theirs = pty.openpty()
    done = subprocess.run([QEEP, "schedule", "--key-file", seed_file(folder), *args], text=True,
                          stdout=subprocess.PIPE, stderr=theirs)
    assert done.stdout == plain.stdout and b"#] 100%" in os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)


def test_a_long_queue_holds_up_neither_bytes_nor_another_user(idle_daemon, capture, root):
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    daemon = idle_daemon.configure([capture]).start(prefix=one_core)
    import_key(daemon, "pool", type="cardano", group="4242")
    part = {"key": "pool", "nonce": "neutral", "stake": "1/9", "first_slot": 0, "slots": 1024}
    clients = [daemon.connect() for _ in range(100)]
    for client in clients:
        client.send("io.qeep.Vrf.Schedule", part)
    reply = as_user(lambda: daemon.call("io.qeep.Vrf.Prove", key="pool", input=INPUT), 4000, 4242)
    assert reply["parameters"]["public_key"] == PUBLIC_KEY
    assert "bytes" in daemon.call("io.qeep.Entropy.GetRandom", size=32)["parameters"]
    assert daemon.status()["vrf"]["slots"] < 1024 * len(clients)
    for client in clients:
        client.socket.close()

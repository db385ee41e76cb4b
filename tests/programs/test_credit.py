"""Evidence before credit: what the real daemon sells from captures that go wrong."""

import json
import os
import resource
import signal
import struct
import subprocess

import pytest
from harness import UNDER_TSAN, eventually, run_qeep, simulated


def one_fresh_bit(count, seed=1):
    return simulated(count, seed).translate(bytes(0x54 | value & 1 for value in range(256)))


def counter(words):
    return b"".join(struct.pack("<I", number * 0x9e3779b9 % 2**32) for number in range(words))


def test_credit_ends_with_the_good_part(idle_daemon, capture):
    capture["path"].write_bytes(simulated(2_000_000) + one_fresh_bit(20_000_000))
    daemon = idle_daemon.configure([{**capture, "entropy": 7}]).start()
    assert 0 < len(daemon.drain()) <= 2_000_000 * 7 / 9
    source = eventually(lambda: (now := daemon.source())["alarms"] and now)
    assert source["bits_credited"] <= 2_000_000 * 7
    assert str(capture["path"]) in source["reason"]


def test_a_heavy_draw_gets_the_good_part_once(idle_daemon, capture):
    """Its reads are large enough to be tested, conditioned and read ahead on several threads."""
    good = 24_000_000
    capture["path"].write_bytes(simulated(good) + one_fresh_bit(100_000) + simulated(8_000_000, 2))
    daemon = idle_daemon.configure([{**capture, "entropy": 7, "assess_every": 0}]).start()
    served = len(daemon.qeep("random", "10M", "--full-entropy", binary=True).stdout)
    daemon.stop()
    spent = good + 8_100_000 - daemon.start().wait_for("healthy")["bytes_left"]
    assert served * 9 / 7 <= spent < served * 9 / 7 * 1.02  # What was read ahead is handed back.
    rest = daemon.qeep("random", "12M", "--full-entropy", binary=True, expect=3).stdout
    assert served + len(rest) <= good * 7 / 9
    assert daemon.source()["alarms"] > 0


def test_weak_captures_in_a_folder_are_named_and_never_sold(idle_daemon, capture, folder):
    (folder / "captures").mkdir()
    for number in range(20):
        make = simulated if number in (0, 19) else one_fresh_bit
        (folder / "captures" / f"{number:02}").write_bytes(make(300_000, number))
    source = {**capture, "path": folder / "captures", "entropy": 7, "assess_every": 3600}
    daemon = idle_daemon.configure([source]).start()
    assert len(daemon.qeep("random", 420_000, "--full-entropy", binary=True).stdout) == 420_000
    assert 420_000 + len(daemon.drain()) <= 600_000 * 7 / 9
    daemon.kill()
    os.rename(folder / "captures/07", folder / "captures/renamed")
    files = daemon.start().files()
    assert [name for name, file in files.items() if file["state"] != "set aside"] == ["00", "19"]
    assert all("samples 1 to" in files[name]["reason"] for name in ("01", "18", "renamed"))
    assert daemon.source()["alarms"] == 18


def test_a_counter_is_caught_live_and_by_assess(idle_daemon, capture):
    capture["path"].write_bytes(simulated(100_000) + counter(500_000))
    daemon = idle_daemon.configure([{**capture, "entropy": 7}]).start()
    assert len(daemon.drain()) <= 100_000 * 7 / 9
    source = daemon.wait_for("quarantined")
    finding = source["monitor"][-1]
    first, last = (int(word.replace(",", "")) for word in finding["place"].split()[-3::2])
    assert finding["predictor"] == "counter" and 90_000 < first < last < 200_000
    assert finding["place"].startswith(str(capture["path"]))
    assert "the counter predictor" in source["reason"]
    assert "the counter predictor" in daemon.qeep("report", expect=1).stdout
    metrics = daemon.qeep("metrics").stdout
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
    assert 'qeep_source_monitor_findings_total{source="lab",predictor="counter"}' in metrics


@pytest.mark.skipif(UNDER_TSAN, reason="its assessments outlast the time allowed")
def test_assess_monitors_the_blocks_that_it_does_not_assess(folder):
    (folder / "file").write_bytes(simulated(2_500_000) + counter(10_000) + simulated(2_500_000, 2))
    done = run_qeep("assess", folder / "file", "--bits", 8, "--json", expect=1)
    assert "counter" in json.dumps(json.loads(done.stdout)["monitor"])


def test_a_mild_weakness_lowers_the_credit_and_no_more(idle_daemon, capture):
    stuck = simulated(2_000_000).translate(bytes(value | 0x10 for value in range(256)))
    capture["path"].write_bytes(stuck)
    daemon = idle_daemon.configure([{**capture, "entropy": 7.9}]).start()
    daemon.qeep("random", "1M", "--full-entropy", "--hex")
    source = daemon.source()
    assert (source["state"], source["alarms"]) == ("healthy", 1)
    assert 5 < source["entropy"] <= 7 and "stuck bit" in source["reason"]
    assert source["bits_credited"] <= 7 * source["samples_read"]


@pytest.mark.skipif(UNDER_TSAN, reason="its assessments outlast the time allowed")
def test_every_block_can_be_assessed_before_it_is_credited(idle_daemon, capture):
    # The live tests pass values that are equal in pairs 100 apart; the estimators do not.
    weak = b"".join(2 * simulated(100, seed) for seed in range(5000))
    capture["path"].write_bytes(simulated(1_001_024) + weak)
    source = {**capture, "entropy": 6, "assess_within": 1_000_000}
    daemon = idle_daemon.configure([source]).start()
    assert daemon.source()["bits_credited"] == 0
    assert len(daemon.qeep("random", 600_000, "--full-entropy", binary=True).stdout) == 600_000
    daemon.qeep("random", 200_000, "--full-entropy", "--hex", expect=3)
    assert daemon.wait_for("quarantined")["bits_credited"] == 6_000_000


@pytest.mark.parametrize("stop", ["stop", "kill"])
def test_a_failure_outlasts_a_full_disk(idle_daemon, folder, stop):
    os.mkfifo(folder / "fifo")
    daemon = idle_daemon.configure([{"kind": "device", "path": folder / "fifo"}])
    daemon.start(preexec_fn=lambda: signal.signal(signal.SIGXFSZ, signal.SIG_IGN))
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    (folder / "fifo").write_bytes(simulated(2000) + bytes(5000))
    daemon.wait_for("failed")
    if stop == "stop":
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    getattr(daemon, stop)()
    source = daemon.start().wait_for("failed")
    assert source["alarms"] == 1 or stop == "kill"
    daemon.call("io.qeep.Sources.Reset", name="device")
    daemon.stop()
    assert daemon.start().source()["state"] != "failed"


def test_a_key_draws_on_every_credited_source(idle_daemon, capture, folder):
    sources = [capture]
    for seed, name in enumerate(["known", "uncredited"], 2):
        (folder / name).write_bytes(simulated(100_000, seed))
        sources.append({**capture, "name": name, "path": folder / name, "credit": seed == 2})
    sources.append({**capture, "name": "missing", "path": folder / "missing"})
    daemon = idle_daemon.configure(sources).start()
    for number in range(150):  # More than the stock holds.
        key = daemon.call("io.qeep.Keys.Create", name=f"k{number}", full_entropy=True)
        assert sorted(key["parameters"]["sources"]) == ["known", "lab"]

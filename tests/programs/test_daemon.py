import re
import socket
import stat
import subprocess
from pathlib import Path

import pytest
from harness import HAS_BEACON, QEEPD, ROOT, SANITIZED, eventually, simulated


def run_qeepd(*args, expect):
    done = subprocess.run([QEEPD, *args], capture_output=True, text=True, timeout=60)
    assert done.returncode == expect, done.stderr
    return done


def test_checking_a_configuration_touches_nothing(idle_daemon, capture):
    idle_daemon.configure([capture])
    assert "lab" in run_qeepd("--config", idle_daemon.config, "--check-config", expect=0).stdout
    assert not idle_daemon.state.exists() and not idle_daemon.socket.exists()
    idle_daemon.config.write_bytes(b"\xef\xbb\xbf# Saved on Windows\r\n\r\nsokcet = 'x'\r\n")
    refused = run_qeepd("--config", idle_daemon.config, "--check-config", expect=2)
    assert "qeep.toml:3: unknown key 'sokcet'; did you mean 'socket'?" in refused.stderr


def test_the_sample_configuration_is_valid_with_every_line_switched_on(folder):
    sample = (ROOT / "systemd" / "qeep.toml").read_text()
    if not HAS_BEACON:
        sample = re.sub(r"#\[beacon\]\n(#.*\n)*", "", sample)
    (folder / "all.toml").write_text(re.sub(r"^#(?=\S)", "", sample, flags=re.M))
    checked = run_qeepd("--config", folder / "all.toml", "--check-config", expect=0)
    assert checked.stdout.count("\nsource ") == sample.count("[[source]]\n") > 2


def test_flags_alone_run_a_daemon(idle_daemon, folder):
    (folder / "a.bin").write_bytes(simulated(50_000))
    idle_daemon.process = subprocess.Popen(
        [QEEPD, "--socket", "qeep.sock", "--state-dir", "state", "--file", "a.bin", "--file",
         "a.bin"], cwd=folder)
    eventually(idle_daemon.answers)
    assert [each["name"] for each in idle_daemon.status()["sources"]] == ["a.bin", "a.bin-2"]
    assert len(idle_daemon.drain()) <= 50_000 * 4 // 9
    assert stat.S_IMODE(idle_daemon.state.stat().st_mode) == 0o700
    idle_daemon.stop()
    assert not idle_daemon.socket.exists()


def test_a_second_daemon_takes_neither_the_state_nor_the_socket(daemon, folder):
    config = ["--config", daemon.config]
    assert "state folder" in run_qeepd(*config, "--socket", folder / "other", expect=3).stderr
    assert "listening" in run_qeepd(*config, "--state-dir", folder / "other", expect=3).stderr
    assert "not a socket" in run_qeepd(*config, "--state-dir", folder / "other", "--socket",
                                       daemon.config, expect=2).stderr
    assert daemon.source()["state"] == "healthy"


def test_a_folder_that_others_use_is_not_taken_for_the_state(idle_daemon, capture, folder):
    idle_daemon.configure([capture])
    refused = run_qeepd("--config", idle_daemon.config, "--state-dir", folder, expect=2)
    assert "holds other files" in refused.stderr
    assert stat.S_IMODE(folder.stat().st_mode) == 0o755


def test_activation_readiness_watchdog_and_stop(idle_daemon, capture, folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(folder / "notify"))
        manager.settimeout(30)
        daemon = idle_daemon.configure([capture]).start(prefix=[
            "systemd-socket-activate", "--listen", idle_daemon.socket, "--fdname=varlink",
            f"--setenv=NOTIFY_SOCKET={folder / 'notify'}", "--setenv=WATCHDOG_USEC=600000"])
        heard = [manager.recv(256) for _ in range(4)]
        assert heard.count(b"READY=1") == 1 and heard.count(b"WATCHDOG=1") == 3
        daemon.process.terminate()
        while manager.recv(256) != b"STOPPING=1":
            pass
        daemon.stop()
    assert daemon.socket.exists()  # It belongs to the manager.


def test_the_journal_gets_priorities(idle_daemon, folder):
    (folder / "log").touch()
    info = (folder / "log").stat()
    daemon = idle_daemon.configure([{"kind": "file", "path": folder / "a\nb"}])
    daemon.start(env={"JOURNAL_STREAM": f"{info.st_dev}:{info.st_ino}"}).wait_for("unreachable")
    assert "<4>source 'file' is unreachable" in daemon.log()
    assert all(line.startswith("<") for line in daemon.log().splitlines())


@pytest.mark.skipif(SANITIZED, reason="the sanitizers turn mlockall off")
def test_memory_is_locked_or_the_status_says_so(root, daemon):
    proc = Path(f"/proc/{daemon.process.pid}")
    locked = int(re.search(r"VmLck:\s+(\d+)", (proc / "status").read_text())[1]) > 0
    assert daemon.status()["daemon"]["memory_locked"] == locked
    assert re.search(r"Max core file size\s+0\s+0", (proc / "limits").read_text())
    daemon.stop()
    daemon.start(prefix=["prlimit", "--memlock=65536", "setpriv", "--bounding-set=-ipc_lock"])
    assert daemon.status()["daemon"]["memory_locked"] is False
    assert "LimitMEMLOCK" in daemon.qeep("status").stdout


def test_too_many_sources_are_refused_for_their_number(idle_daemon, capture):
    idle_daemon.configure([{**capture, "name": f"lab-{number}"} for number in range(65)])
    refused = run_qeepd("--config", idle_daemon.config, "--check-config", expect=2)
    assert re.search(r"qeep.toml:\d+: .*65 .*at most 64", refused.stderr)


def test_a_read_only_state_folder_is_named_as_that(root, idle_daemon, capture):
    idle_daemon.configure([capture]).state.mkdir(0o700)
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-ec", 'mount --bind -o ro "$1" "$1"; shift; exec "$@"', "sh",
         idle_daemon.state, QEEPD, "--config", idle_daemon.config],
        capture_output=True, text=True, timeout=60)
    assert done.returncode == 3
    assert "the state folder is not writable: Read-only file system" in done.stderr

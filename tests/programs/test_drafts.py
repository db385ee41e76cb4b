"""A command that is killed while it writes a file leaves nothing behind."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import QEEP, SANITIZED, eventually
from private_mounts import with_mounts

CATCHABLE = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGXFSZ,
             signal.SIGABRT, signal.SIGRTMIN]


@pytest.fixture
def out(folder):
    (folder / "out").mkdir()
    return folder / "out"


@pytest.fixture
def without_tmpfile(root, folder):
    """Without /proc a draft needs a name, as on a file system that lacks O_TMPFILE."""
    (folder / "empty").mkdir()
    return with_mounts(proc=folder / "empty")


def has_a_file_in(process, folder):
    try:
        return any(os.readlink(link).startswith(str(folder))
                   for link in Path(f"/proc/{process.pid}/fd").iterdir())
    except FileNotFoundError:
        return False


def has_a_named_file_in(_, folder):
    """The command tries a nameless draft first, so an open file is not enough."""
    return len(os.listdir(folder)) == 1


def interrupt(words, out, *numbers, handling="--default-signal", ready=has_a_file_in):
    """The last signal must end the command."""
    with subprocess.Popen(["env", handling, *words], stdin=subprocess.PIPE) as command:
        try:
            eventually(lambda: ready(command, out))
            for number in numbers:
                command.send_signal(number)
            assert command.wait(60) == -numbers[-1]
        finally:
            command.kill()


def long_draw(daemon, out):
    return [QEEP, "--socket", daemon.socket, "random", "4G", "-o", out / "bytes"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_killed_draw_leaves_nothing(daemon, out, number):
    interrupt(long_draw(daemon, out), out, number)
    assert os.listdir(out) == []


def test_a_killed_assessment_leaves_only_the_old_page(out):
    (out / "page").write_text("old")
    interrupt([QEEP, "assess", "-", "--bits", "8", "--html", out / "page"], out, signal.SIGINT)
    assert os.listdir(out) == ["page"] and (out / "page").read_text() == "old"


@pytest.mark.parametrize("number", CATCHABLE)
def test_a_draft_with_a_name_is_removed(daemon, out, without_tmpfile, number):
    interrupt([*without_tmpfile, *long_draw(daemon, out)], out, number, ready=has_a_named_file_in)
    assert os.listdir(out) == []


def test_an_ignored_signal_stays_ignored(daemon, out):
    interrupt(long_draw(daemon, out), out, signal.SIGHUP, signal.SIGTERM,
              handling="--ignore-signal=HUP")
    assert os.listdir(out) == []


@pytest.mark.skipif(SANITIZED, reason="the check for leaks needs /proc")
def test_either_kind_of_draft_makes_or_replaces_a_file(daemon, out, without_tmpfile):
    for prefix in [], without_tmpfile:
        for size in 8, 9:
            subprocess.run([*prefix, QEEP, "--socket", daemon.socket, "random", str(size), "-o",
                            "bytes"], cwd=out, check=True)
            assert [(path.name, path.stat().st_size, path.stat().st_mode & 0o777)
                    for path in out.iterdir()] == [("bytes", size, 0o600)]
        (out / "bytes").unlink()

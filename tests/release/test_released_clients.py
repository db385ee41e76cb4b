"""Programs that were built against the released libqeep run on today's, with no rebuild.

The released tests of the library do the rest: their library_user is the released binary.
"""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import Daemon, simulated
from library_user import LibraryUser
from release import BUILDS, RELEASE

EXAMPLES = {
    "token.c": (["cc"], "[0-9a-f]{64}\n"),
    "draw.cpp": (["c++", "-std=c++20"], "die: [1-6]\nthis input: valid\nanother input: invalid\n"),
}


@pytest.fixture
def daemon():
    with tempfile.TemporaryDirectory(prefix="qeep-test-") as name:
        capture = Path(name, "capture.bin")
        capture.write_bytes(simulated(100_000))
        started = Daemon(Path(name)).configure([{"kind": "file", "path": capture}]).start()
        yield started
        started.stop()


def library_of(build):
    return (BUILDS[build] / "lib/libqeep.so").resolve()


def libraries_in(listing):
    """The copies of libqeep that ldd or a memory map names."""
    return {Path(path).resolve() for path in re.findall(r"/.*/libqeep\.so[.\d]*", listing)}


def test_the_released_library_user_loads_todays_library():
    with LibraryUser() as user:
        user.do("version")
        process = Path(f"/proc/{user.process.pid}")
        assert (process / "exe").samefile(BUILDS["released"] / "tests/bin/library_user")
        assert libraries_in((process / "maps").read_text()) == {library_of("today")}


@pytest.mark.parametrize("source", EXAMPLES)
def test_a_released_example_runs_on_either_library(daemon, source):
    """The released library counts too: a container can keep its copy while the daemon moves on."""
    compiler, expected = EXAMPLES[source]
    program = daemon.folder / "example"
    subprocess.run([*compiler, RELEASE / "examples" / source, "-I", RELEASE / "client/include",
                    library_of("released"), "-o", program], check=True)
    daemon.qeep("key", "create", "draw")
    for build, folder in BUILDS.items():
        env = {**os.environ, "LD_LIBRARY_PATH": str(folder / "lib"), "LD_BIND_NOW": "1",
               "QEEP_SOCKET": str(daemon.socket)}
        linked = subprocess.check_output(["ldd", program], env=env, text=True)
        assert libraries_in(linked) == {library_of(build)}
        printed = subprocess.check_output([program], env=env, text=True, timeout=60)
        assert re.fullmatch(expected, printed)

"""Drives tests/client/library_user.cpp, a program that is linked to libqeep."""

import os
import subprocess
from collections import namedtuple

from harness import BUILD

LIBRARY_USER = BUILD / "tests/bin/library_user"
LIFETIME = 0.1  # Longer than a seed from the daemon lasts.
Outcome = namedtuple("Outcome", "code value message")


class LibraryUser:
    def __init__(self, **env):
        self.process = subprocess.Popen(
            [LIBRARY_USER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
            env={**os.environ, **{name: str(value) for name, value in env.items()}})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0

    def do(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        assert line, f"the program ended with {self.process.wait()}"
        return line.rstrip("\n")

    def call(self, *words):
        code, value, message = self.do(*words).split("\t")
        return Outcome(int(code), value.strip(), message)

    def check_family(self, folder, way):
        """Seven processes of three generations, with three threads each, share no draw."""
        assert self.do("family", folder / "draws", way) == "done"
        drawn = (folder / "draws").read_bytes()
        halves = [drawn[at:at + 8] for at in range(0, len(drawn), 8)]
        assert len(set(halves)) == len(halves) == 2 * 7 * 301
        assert bytes(8) not in halves


def served(daemon, grade="mixed"):
    return daemon.status()["pool"][f"{grade}_bytes"]

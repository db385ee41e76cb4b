"""Has spin search every run of the ceremony's model."""

import re
import subprocess

import pytest
from harness import ROOT

KEY_GIVEN_IN_SILENCE = "warned"


def search(folder, *switches):
    """The assertion that some run violates, or None."""
    def run(*command):
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)

    run("spin", *(f"-D{switch}" for switch in switches), "-a", ROOT / "tests/beacon/ceremony.pml")
    run("gcc", "-O1", "-w", "-DSAFETY", "-o", "pan", "pan.c")
    report = run("./pan", "-m100000", "-w22").stdout
    assert "depth too small" not in report and "out of memory" not in report
    if violated := re.search(r"assertion violated (.*)", report):
        return violated[1]
    assert "errors: 0" in report and "Search not completed" not in report
    return None


@pytest.mark.parametrize("third_member", ["HONEST", "CORRUPT", "LOST"])
def test_the_rules_hold(folder, third_member):
    assert search(folder, third_member) is None


def test_the_first_releases_rules_give_the_key_away(folder):
    assert KEY_GIVEN_IN_SILENCE in search(folder, "FIRST_RULES")


@pytest.mark.parametrize("without", ["NO_QUORUM", "NO_WARNING", "MANY_SUCCESSORS", "SEND_FIRST"])
def test_each_rule_is_needed(folder, without):
    assert search(folder, "CORRUPT", without)


def test_two_of_three_can_replace_a_lost_member(folder):
    assert "signatures[1]" in search(folder, "LOST", "FIND_REPLACEMENT")

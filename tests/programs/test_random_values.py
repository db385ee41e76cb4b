"""Integers, UUIDs and passwords, from `qeep random` and libqeep."""

import json
import math
import stat
import string
import uuid
from collections import Counter

import pytest
from harness import run_qeep
from library_user import LibraryUser, served

RANGES = [(1, 6), (-3, 3), (-12, -9), (7, 7), (2**64 - 3, 2**64 - 1), (-2**63, -2**63 + 2)]
WIDE_RANGES = [(0, 2**64 - 1), (-2**63, 2**63 - 1)]
ARGUMENT, DAEMON, ENTROPY = 1, 2, 3


def assert_even(values, choices):
    """Within seven standard deviations, so a sound generator fails under once in 10^9 runs."""
    counts, mean = Counter(values), len(values) / len(choices)
    assert set(counts) == set(choices)
    assert all(abs(count - mean) < 7 * math.sqrt(mean) for count in counts.values())


def check_ranges(draw):
    for low, high in RANGES:
        assert_even(draw(low, high, 3000), range(low, high + 1))
    for low, high in WIDE_RANGES:
        values = draw(low, high, 3000)
        assert len(set(values)) == 3000
        assert_even([(value - low) >> 62 for value in values], range(4))
        assert_even([value % 4 for value in values], range(4))


@pytest.mark.parametrize("grade", [[], ["--full-entropy"]])
def test_the_command_covers_each_range_evenly(daemon, grade):
    def draw(low, high, count):
        lines = daemon.qeep("random", "--min", low, "--max", high, "-n", count, *grade).stdout
        assert all(str(int(line)) == line for line in lines.splitlines())
        return [int(line) for line in lines.splitlines()]

    check_ranges(draw)
    assert (served(daemon, "full_entropy") > 0) == bool(grade)


@pytest.mark.parametrize("wait", [-1, 10_000])
def test_the_library_covers_each_range_evenly(daemon, wait):
    def draw(low, high, count):
        code, values, _ = user.call("int" if low < 0 else "uint", low, high, count, wait)
        assert code == 0
        return [int(value) for value in values.split()]

    with LibraryUser(QEEP_SOCKET=daemon.socket) as user:
        check_ranges(draw)
        assert (served(daemon, "full_entropy") > 0) == (wait >= 0)
        assert user.do("typed-integers") == "-128 65535 -5 9"


def test_a_failed_call_of_the_library_zeroes_its_values(daemon):
    with LibraryUser(QEEP_SOCKET=daemon.socket) as user:
        assert user.call("int", 1, -1, 2, -1)[:2] == (ARGUMENT, "0 0")
        assert user.call("uint", 2**63, 1, 2, -1)[:2] == (ARGUMENT, "0 0")
        assert user.call("uint", 1, 6, 131_073, 0).code == ARGUMENT
        assert user.call("uint", 1, 6, 0, -1)[:2] == (0, "")
        daemon.drain()
        assert user.call("uint", 1, 6, 2, 0)[:2] == (ENTROPY, "0 0")
        daemon.stop()
        assert user.call("int", 1, 6, 2, -1)[:2] == (DAEMON, "0 0")


def test_a_long_list_is_one_json_object(daemon):
    found = json.loads(daemon.qeep("random", "--max", 9, "--count", 300_001, "--json").stdout)
    assert (found["min"], found["max"], len(found["integers"])) == (0, 9, 300_001)
    assert_even(found["integers"], range(10))
    assert json.loads(daemon.qeep("random", "--uuid", "-n", 0, "--json").stdout) == {"uuids": []}


def test_a_list_that_the_sources_cannot_back_spends_nothing(daemon):
    done = daemon.qeep("random", "--uuid", "-n", 10**6, "--full-entropy", expect=3)
    assert done.stdout == "" and "not enough entropy" in done.stderr
    assert served(daemon, "full_entropy") == 0


def test_uuids_have_122_random_bits(daemon):
    texts = json.loads(daemon.qeep("random", "--uuid", "-n", 200, "--json").stdout)["uuids"]
    made = [uuid.UUID(text) for text in texts]
    assert [str(each) for each in made] == texts and {each.version for each in made} == {4}
    assert sum(len({each.int >> bit & 1 for each in made}) == 2 for bit in range(128)) == 122


@pytest.mark.parametrize("options, alphabet, length", [
    ([], string.ascii_letters + string.digits, 22),
    (["--alphabet", "ASCII"], string.ascii_letters + string.digits + string.punctuation, 20),
    (["--alphabet", "readable"], set(string.ascii_letters + string.digits) - set("0O1Il"), 22),
    (["--alphabet", "hex"], "0123456789abcdef", 32),
    (["--alphabet", "digits", "--length", 6], string.digits, 6),
    (["--characters", '{}"\\%', "--length", 40], '{}"\\%', 40),
])
def test_passwords(daemon, options, alphabet, length):
    words = ["random", "--password", "-n", 1000, *options]
    found = json.loads(daemon.qeep(*words, "--json").stdout)
    assert (sorted(found["alphabet"]), found["length"]) == (sorted(alphabet), length)
    assert 0 <= length * math.log2(len(alphabet)) - found["entropy_bits"] < 0.001
    for passwords in found["passwords"], daemon.qeep(*words).stdout.splitlines():
        assert [len(password) for password in passwords] == [length] * 1000
        assert_even("".join(passwords), alphabet)


def test_a_file_of_passwords_is_private(daemon, folder):
    daemon.qeep("random", "--password", "--length", 4096, "-n", 40, "-o", folder / "out")
    info = (folder / "out").stat()
    assert (info.st_size, stat.S_IMODE(info.st_mode)) == (40 * 4097, 0o600)


def test_a_password_replaces_a_file_only_by_force(daemon, folder):
    words = ["random", "--password", "-o", folder / "out"]
    daemon.qeep(*words)
    first = (folder / "out").read_text()
    assert "--force" in daemon.qeep(*words, expect=2).stderr
    assert (folder / "out").read_text() == first
    daemon.qeep(*words, "--force")
    assert (folder / "out").read_text() != first


@pytest.mark.parametrize("args, cause", [
    ("--min 7 --max 6", "is above --max"),
    ("--max 1.5", "not a whole number"),
    (f"--max {2**64}", "not a whole number"),
    (f"--min {-2**63 - 1} --max 0", "--min: "),
    (f"--min -1 --max {2**64 - 1}", "more than 2^64"),
    ("--min 1", "requires --max"),
    ("8 --max 6", "excludes"),
    ("--uuid --password", "excludes"),
    ("--uuid --hex", "excludes"),
    ("8 --count 2", "--count is for"),
    ("--uuid --count 1000000001", "at most 1,000,000,000"),
    ("--password --length 0", "1 to 4,096"),
    ("--password --length 4097", "1 to 4,096"),
    ("--password --alphabet greek", "choose alnum"),
    ("--password --characters aba", "'a' is listed twice"),
    ("--password --characters aé", "character 2"),
    ("--password --characters a", "at least two"),
])
def test_bad_choices_are_refused_without_a_daemon(folder, args, cause):
    assert cause in run_qeep("--socket", folder / "none", "random", *args.split(), expect=2).stderr

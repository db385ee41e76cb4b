"""A pytest plugin that leaves out the released tests that set-aside.toml names.

pytest's own --deselect would not do: it takes prefixes, and ignores one that matches nothing.
"""

import os
import tomllib
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def refuse(problem):
    raise pytest.UsageError(f"tests/release/set-aside.toml: {problem}")


def entries():
    """The reason for each test id, for the release under test."""
    try:
        tables = tomllib.loads((HERE / "set-aside.toml").read_text())
    except tomllib.TOMLDecodeError as problem:
        refuse(problem)
    for commit, table in tables.items():
        if commit not in (HERE / "commits").read_text().splitlines():
            refuse(f"{commit} is not a commit in tests/release/commits")
        for test, reason in table.items():
            if not isinstance(reason, str) or not reason.strip():
                refuse(f"{test} has no reason")
    return tables.get(Path(os.environ["QEEP_RELEASE"]).name, {})


def ids_of(item):
    return {item.nodeid, item.nodeid.partition("[")[0]}


@pytest.hookimpl(tryfirst=True)  # Before -k has removed any test.
def pytest_collection_modifyitems(config, items):
    listed = set(entries())
    aside = [item for item in items
             if item.nodeid.startswith("tests/programs/") and ids_of(item) & listed]
    if unknown := listed.difference(*map(ids_of, aside)):
        refuse("no released test has the id " + ", ".join(sorted(unknown)))
    config.hook.pytest_deselected(items=aside)
    items[:] = [item for item in items if item not in aside]


def pytest_terminal_summary(terminalreporter):
    for test, reason in entries().items():
        terminalreporter.write_line(f"SET ASIDE {test}: {reason}")

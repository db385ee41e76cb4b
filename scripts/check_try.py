"""Refuses QEEP_TRY in a braced list, where GCC leaks the earlier members on an error.

Usage: python3 scripts/check_try.py FILE...
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

COMMENTS_AND_TEXT = re.compile(
    r'//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\])*"|(?<!\w)\'(?:\\.|[^\'\\])*\'', re.S)
TOKENS = re.compile(r"[{};]|\b(?:QEEP_TRY|if|for|while|switch|try)\b")


@dataclass
class Braces:
    """A pair is a list unless a statement stands directly in it."""

    holds_statement: bool = False
    tries: list[int] = field(default_factory=list)


def lines_at_fault(source: str) -> Iterator[int]:
    code = COMMENTS_AND_TEXT.sub(lambda found: "\n" * found[0].count("\n"), source)
    nesting = [Braces()]
    for token in TOKENS.finditer(code):
        if token[0] == "{":
            nesting.append(Braces())
        elif token[0] == "}":
            closed = nesting.pop()
            yield from [] if closed.holds_statement else closed.tries
        elif token[0] == "QEEP_TRY":
            nesting[-1].tries.append(1 + code.count("\n", 0, token.start()))
        else:
            nesting[-1].holds_statement = True


if __name__ == "__main__":
    faults = [f"{path}:{line}: QEEP_TRY is in a braced list; give its value a name first"
              for path in sys.argv[1:] for line in lines_at_fault(Path(path).read_text())]
    sys.exit("\n".join(faults) or 0)

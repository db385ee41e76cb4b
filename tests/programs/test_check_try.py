import subprocess
import sys

import pytest
from harness import ROOT


@pytest.mark.parametrize("body, refused", [
    ("return Pair{name, QEEP_TRY(f())};", True),
    ("use({name, g(QEEP_TRY(f()))});", True),
    ("Pair pair{.a = \"{;\", .b = QEEP_TRY(f(';'))};", True),
    ("QEEP_TRY(f(Pair{name, 1'000}));", False),
    ("if (QEEP_TRY(f())) { g(); }", False),
    ("use({name, [] { QEEP_TRY(f()); }});", False),
    ("g(); // Pair{QEEP_TRY(f())}", False),
])
def test_the_lint_refuses_qeep_try_in_a_braced_list(folder, body, refused):
    (folder / "a.cpp").write_text(f"Status run() {{\n{body}\n}}\n")
    done = subprocess.run([sys.executable, ROOT / "scripts" / "check_try.py", folder / "a.cpp"],
                          capture_output=True, text=True)
    assert (done.returncode, "a.cpp:2: QEEP_TRY" in done.stderr) == (refused, refused)

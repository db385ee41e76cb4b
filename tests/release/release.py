"""Where the released tree is, and how to run its programs in place of today's.

`harness` and the other helpers are the released commit's own, so they suit both builds.
"""

import os
from pathlib import Path
from unittest import mock

import harness

RELEASE = Path(os.environ["QEEP_RELEASE"])
BUILDS = {"released": RELEASE / "build", "today": harness.BUILD}


def programs(build):
    """A context in which the harness starts the qeep and qeepd of "released" or "today"."""
    folder = BUILDS[build] / "bin"
    return mock.patch.multiple(harness, QEEP=folder / "qeep", QEEPD=folder / "qeepd")

"""Fixtures of the parity suite. These variables steer it:

GRAPHC               the binary (default: build/graphc)
GRAPHC_PARITY_DEVICE emulator (default), cuda, or reference, which compiles nothing;
                     none checks only that Paddle can build and run the op cases
GRAPHC_PARITY_QUICK  if set, an op's first case and a family's first in each dtype run on that
                     device, and the other cases and the layers of paddle.nn on the reference
GRAPHC_CORPUS        the folder of third-party programs (default: ../shared/corpus)
"""

import os
from pathlib import Path

import pytest

import paddle_models  # noqa: F401  (configures Paddle, so it comes before any import of it)

pytest.register_assert_rewrite("harness")

from harness.graphc import Graphc  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def graphc():
    binary = Path(os.environ.get("GRAPHC", ROOT / "build" / "graphc"))
    device = os.environ.get("GRAPHC_PARITY_DEVICE", "emulator")
    return Graphc(
        binary, binary.parent / "parity-cache", device, "GRAPHC_PARITY_QUICK" in os.environ
    )


crashed_once = set()


@pytest.hookimpl(optionalhook=True)
def pytest_handlecrashitem(crashitem, report, sched):
    """Runs a test again, once, if its worker died.

    graphc runs in processes of its own, so that is Paddle's doing. After hundreds of programs in
    one process, Paddle 3.3.1 has crashed while it converted a loop that fills a list.
    """
    if crashitem not in crashed_once:
        crashed_once.add(crashitem)
        sched.mark_test_pending(crashitem)
        report.outcome = "rerun"


def pytest_report_teststatus(report):
    return ("rerun", "R", "RERUN") if report.outcome == "rerun" else None

"""SciPy's own tests, on our functions."""

import os
import re
import subprocess
import sys
from pathlib import Path

import scipy
import sigmill

SUITE = Path(__file__).parent / "scipy_suite"
PAGE = Path(__file__).parents[2] / "docs" / "scipy.md"
SAMPLE = ["--share", "0.2", "--cases", "2", "--seed", os.environ.get("SIGMILL_TEST_SEED", "1")]


def instruction_set():
    """The widest one here. Whether a test of rounding passes depends on it."""
    usable = [one.name for one in sigmill.devices() if not one.unavailable]
    return next(name for name in usable if name.startswith("cpu:")).removeprefix("cpu:").upper()


def test_only_listed_differences_fail():
    whole = os.environ.get("SIGMILL_TEST_FULL") == "1"
    command = [sys.executable, SUITE, *([] if whole else SAMPLE)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    counts = re.findall(r"^([\d,]+) of ([\d,]+) .* pass", done.stdout, re.MULTILINE)
    passed, counted = (int(number.replace(",", "")) for number in counts[0])
    assert passed >= (0.9 * counted if whole else 50), done.stdout
    page = PAGE.read_text(encoding="utf-8")
    if whole and f"SciPy {scipy.__version__} on the CPU, with {instruction_set()}:" in page:
        for passed, counted in counts:
            assert f"| {passed} | {counted} |" in page, done.stdout

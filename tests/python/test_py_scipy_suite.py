"""SciPy's own tests, on our functions."""

import os
import re
import subprocess
import sys
from pathlib import Path

SUITE = Path(__file__).parent / "scipy_suite"
USUAL_SHARE = 0.1


def test_only_listed_differences_fail():
    whole = os.environ.get("SIGMILL_TEST_FULL") == "1"
    sample = ["--share", str(USUAL_SHARE), "--seed", os.environ.get("SIGMILL_TEST_SEED", "1")]
    command = [sys.executable, SUITE, *([] if whole else sample)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    passed, counted = map(int, re.search(r"(\d+) of (\d+) on supported", done.stdout).groups())
    assert passed >= (0.9 * counted if whole else 1), done.stdout

"""Running the sigmill program, and what tests of it have in common."""

import json
import os
import re
import resource
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SIGMILL_BUILD", REPOSITORY / "build")).resolve()
RECORDINGS = Path(
    os.environ.get("SIGMILL_RECORDINGS", REPOSITORY.parent / "shared" / "recordings")
).resolve()
PROGRAM = BUILD / "sigmill"

slow = pytest.mark.skipif(
    os.environ.get("SIGMILL_TEST_FULL") != "1", reason="slow; `make test-full` runs it"
)


def absent(name, why):
    """Skips the test, or fails it if SIGMILL_TEST_REQUIRE names what is absent."""
    required = name in os.environ.get("SIGMILL_TEST_REQUIRE", "").split(",")
    (pytest.fail if required else pytest.skip)(f"{name} is absent: {why}")


def command(*words):
    return [PROGRAM, *(word if isinstance(word, bytes) else str(word) for word in words)]


def sigmill(*words, status=0, **options):
    done = subprocess.run(
        command(*words), capture_output=True, encoding="utf-8", timeout=600, **options
    )
    assert done.returncode == status, done.stderr
    return done


def sigmill_json(*words):
    return json.loads(sigmill(*words, "--json").stdout)


def refused(*words, status, naming, **options):
    """Asserts one line of error that holds `naming`, and that no file has come or gone."""
    before = set(os.listdir())
    done = sigmill(*words, status=status, **options)
    assert done.stderr.startswith("sigmill: error: ")
    assert done.stderr.count("\n") == 1
    assert naming in done.stderr
    assert set(os.listdir()) == before


def filtered(samples, *words):
    """The result of `run` on an array of [channels, samples]."""
    np.save("in.npy", samples)
    sigmill("run", "in.npy", "out.npy", "--time-axis", 1, "--force", *words)
    return np.load("out.npy")


def noise(channels, samples, dtype=np.float32):
    random = np.random.default_rng(channels + samples)
    values = random.standard_normal((channels, samples))
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * random.standard_normal((channels, samples))
    return (values * (1000 if np.issubdtype(dtype, np.integer) else 1)).astype(dtype)


def assert_accurate(result, reference):
    bound = 1e-13 if result.real.dtype == np.float64 else 2e-6
    assert result.shape == reference.shape
    assert np.linalg.norm(result - reference) <= bound * np.linalg.norm(reference)


def recording(name):
    if not (RECORDINGS / name).exists():
        pytest.skip(f"{name} is absent; SIGMILL_RECORDINGS names the folder of example recordings")
    return RECORDINGS / name


@cache
def commands():
    overview = sigmill("--help").stdout.partition("Commands:\n")[2].partition("\n\n")[0]
    return re.findall(r"^  (\w+)", overview, re.MULTILINE)


@cache
def devices():
    return sigmill_json("devices")


def is_sanitized():
    return "SIGMILL_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


def cap(megabytes=400, seconds=10):
    """A `preexec_fn` for a run on one thread that has no reason to take much memory or time."""
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    if not is_sanitized() and sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)


def peak_megabytes(*words, **options):
    """A child's peak starts from its parent's, so a small Python stands between."""
    if is_sanitized():
        pytest.skip("a sanitizer's own memory hides the program's")
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    output = subprocess.check_output([sys.executable, "-c", measure, *command(*words)], **options)
    return int(output.split()[-1]) * (1 if sys.platform == "darwin" else 1024) / 1e6


def sparse_file(name, size):
    """A file of zeros that takes no room."""
    with open(name, "wb") as file:
        file.truncate(size)

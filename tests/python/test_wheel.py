"""The package as pip installs it, in an environment of its own."""

import os
import re
import shutil
import subprocess
import sys
import venv
from ctypes.util import find_library
from pathlib import Path

import numpy as np
from program import BUILD, REPOSITORY, absent, slow

# Nothing may lead to the checkout, or to libraries beside the system's.
ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "LD_LIBRARY_PATH")}


def run(*words, **variables):
    return subprocess.check_output(words, text=True, env=ENVIRONMENT | variables)


def install(requirement):
    """NumPy is linked from this environment, which saves fetching it."""
    home = Path("home").resolve()
    venv.create(home, symlinks=True)
    (packages,) = home.glob("lib/*/site-packages")
    for folder in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    pip = [sys.executable, "-m", "pip", "--python", home / "bin" / "python"]
    run(*pip, "install", "--quiet", "--disable-pip-version-check", "--no-compile", requirement)
    return home


def assert_works(home, *options):
    run(home / "bin" / "python", "-I", Path(__file__).with_name("wheel_check.py"), *options)
    command = home / "bin" / "sigmill"
    run(command, "synth", "in.flac", "--channel-count", "2", "--seconds", "0.1", "--quiet")
    run(command, "plot", "in.flac", "out.png", "whiten", "--quiet")
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")
    assert ".TH SIGMILL 1" in run(command, "manual")
    assert run(command, "completion", "bash", "--", "env").split()[:2] == ["words", "envelope"]
    misuse = subprocess.run([command, "info"], env=ENVIRONMENT, capture_output=True)
    assert misuse.returncode == 2


def test_the_wheel_carries_all_that_it_needs():
    tools = Path(sys.executable).parent
    if not (shutil.which("dpkg-query") and (tools / "patchelf").exists()):
        absent("wheel", "it is made on Debian or Ubuntu, with cmake/wheel-requirements.txt")
    if not find_library("openblas"):
        absent("openblas", "the wheel carries it, and `scripts/setup blas` installs it")
    path = f"{tools}:{os.environ['PATH']}"
    run(REPOSITORY / "scripts" / "wheel", BUILD, ".", PATH=path)
    (wheel,) = Path().glob("sigmill-*-py3-none-manylinux_*.whl")
    home = install(wheel)
    assert_works(home, "--self-contained")

    (program,) = home.glob("lib/*/site-packages/sigmill/bin/sigmill")
    needed = re.findall(r"(lib[\w+-]+)\S* => (\S+)", run("ldd", program))
    of_the_system = {name for name, path in needed if not path.startswith(str(home))}
    assert of_the_system <= {"libc", "libm"}
    assert (program.parents[1] / "licenses" / "libsndfile1.txt").exists()
    assert (program.parents[1] / "licenses" / "libcsv3.txt").exists()


@slow
def test_installing_from_git():
    """Of the last commit. It compiles everything."""
    if not (REPOSITORY / ".git").exists():
        absent("git", "this is no checkout")
    assert_works(install(f"git+{REPOSITORY.as_uri()}"))

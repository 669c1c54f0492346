"""The kernel catalogue, as the program gives it."""

import os
import random
import shutil
import subprocess
from functools import cache

from program import absent, command, sigmill_json

WIDE_TYPES = {"int32", "uint32", "int64", "uint64", "float64", "complex128"}


@cache
def kernels():
    return {kernel["name"]: kernel for kernel in sigmill_json("kernels")}


def words_for(options):
    return [f"--{name}={value}" for name, value in options.items()]


def forms_of(name):
    """The options of each of a kernel's listed forms."""
    return [form["options"] for form in kernels()[name]["forms"]]


def some_forms_of(name):
    """All in a full run, and else the first and a seeded one of the rest."""
    first, *rest = forms_of(name)
    if os.environ.get("SIGMILL_TEST_FULL") != "1":
        random.Random(os.environ.get("SIGMILL_TEST_SEED", "1")).shuffle(rest)
        del rest[1:]
    return [first, *rest]


def needs_float64(name, options):
    """A copy moves bits, whatever they stand for."""
    if options.get("candidate") == "double":
        return True
    return name != "repack" and bool({options["dtype"], options.get("output-dtype")} & WIDE_TYPES)


def export(name, target, options):
    words = command("kernels", name, "--target", target, *words_for(options))
    done = subprocess.run(words, capture_output=True)
    if b"no shaderc" in done.stderr:
        absent("shaderc", done.stderr.decode().strip())
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_tool(tool, *words, given):
    if not shutil.which(tool):
        absent(tool, "it is not on the PATH")
    return subprocess.run([tool, *map(str, words)], input=given, capture_output=True)

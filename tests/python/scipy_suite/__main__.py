"""Runs the installed SciPy's own tests on Sigmill's functions, and prints the counts.

    python tests/python/scipy_suite                  the counts that the docs give
    python tests/python/scipy_suite welch csd -v     two functions, and why each test differs

Each file listed_*.py beside this one has two tables:

    SELECTION    a module of SciPy's tests -> the functions that are ours while it runs
    DIFFERENCES  a deliberate difference -> the tests that it fails, where * stands for any text

The exit status is 1 if a test fails that is not listed.
"""

import argparse
import importlib
import os
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import scipy
from counts import print_report
from plugin import Suite

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("SIGMILL_BUILD", HERE.parents[2] / "build"))


def read_tables(functions):
    selection, differences = defaultdict(set), {}
    for path in sorted(HERE.glob("listed_*.py")):
        tables = importlib.import_module(path.stem)
        for module, names in tables.SELECTION.items():
            selection[module].update(name for name in names if name in functions or not functions)
        for reason, patterns in tables.DIFFERENCES.items():
            differences.update(dict.fromkeys(patterns, reason))
    return {module: names for module, names in selection.items() if names}, differences


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("functions", nargs="*", help="substitute only these")
    parser.add_argument("-k", default="", help="run the tests that match, as in pytest")
    parser.add_argument("-v", action="store_true", help="also show the tests that are listed")
    parser.add_argument("--share", type=float, default=1, help="run this share of the tests")
    parser.add_argument("--cases", type=int, help="run at most so many cases of each test")
    parser.add_argument("--seed", default="1", help="picks those")
    parser.add_argument("--trace", action="store_true", help="show pytest's own output")
    options = parser.parse_args()

    sys.path.insert(0, str(BUILD / "python"))
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    selection, differences = read_tables(options.functions)
    if unknown := set(options.functions).difference(*selection.values()):
        parser.error(f"no SELECTION has {', '.join(sorted(unknown))}")

    root = Path(scipy.__file__).parent
    files = {root / f"{module.replace('.', '/')}.py": names for module, names in selection.items()}
    suite = Suite(files, differences, options.share, options.cases, options.seed)
    arguments = ["-c", os.devnull, f"--rootdir={root}", f"--confcutdir={root}", "-k", options.k]
    arguments += ["-p", "no:cacheprovider", "--assert=plain", "--disable-warnings", "-qq", "-rE"]
    arguments += ["--tb=short"] if options.trace else ["--tb=no", "--no-summary"]
    suite.quiet = not options.trace
    status = pytest.main([*arguments, *map(str, files)], plugins=[suite])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED) or not suite.results:
        sys.exit("SciPy's tests did not run, or none called Sigmill; --trace shows why")

    whole = not (options.functions or options.k or options.cases or options.share < 1)
    print_report(suite.results, differences if whole else {}, options.v)
    return any(result.outcome == "failed" for result in suite.results)


if __name__ == "__main__":
    sys.exit(main())

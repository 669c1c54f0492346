"""docs/cytometry.md: its example runs, and its table lists the summary's columns."""

import re
import shlex
from pathlib import Path

import numpy as np
from program import REPOSITORY, sigmill

PAGE = (REPOSITORY / "docs" / "cytometry.md").read_text()


def test_the_example_removes_the_clog_as_the_python_functions_do():
    names: dict = {}
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", PAGE, re.DOTALL):
        if language == "sh":
            sigmill(*shlex.split(block)[1:])
        else:
            exec(block, names)
    for column in Path("qc/summary.csv").read_text().splitlines()[0].split(","):
        assert f"`{column}`" in PAGE

    package, run, judged = names["sigmill"], names["run"], [0, 2, 3]
    tops = [run.channels[index].range - 1 for index in judged]
    good = package.remove_margins(run.events, judged, max_range=tops)
    good[good] = package.remove_doublets(run.events[good], 0, 1)
    unmixed = package.compensate(run.events[good], run.spillover, run.spillover_channels)
    good[good] = package.peacoqc(package.logicle(unmixed, [2, 3]), judged).good
    np.testing.assert_array_equal(names["good"], good)

"""docs/python-recordings.md: its examples run, and the jobs on a lazy result are right."""

import re
import shlex

import numpy as np
import pytest
from program import REPOSITORY
from program import sigmill as run
from viewer import viewing

PAGE = (REPOSITORY / "docs" / "python-recordings.md").read_text()


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


def test_the_examples_give_what_the_program_does(tmp_path, monkeypatch):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    run(*shlex.split(blocks("sh"))[1:])
    names: dict = {}
    with viewing("rec.imec0.ap.bin") as viewer:
        exec(blocks("python").replace("http://127.0.0.1:8000/?token=TOKEN", viewer.address), names)
    pyplot.close(names["traces"].figure)

    stages = "highpass:300", "reference:median"
    run("run", "rec.imec0.ap.bin", "run.dat", *stages)
    written, expected = (np.fromfile(name, "i2") for name in ("clean.imec0.ap.bin", "run.dat"))
    np.testing.assert_array_equal(written, expected)
    conditions = shlex.split("--polarity negative --sigmas 5 --exclusion 15 --radius 75")
    table = run("peaks", "rec.imec0.ap.bin", "-", *stages, *conditions).stdout.splitlines()
    assert len(table) > 10
    assert names["spikes"]["sample"].tolist() == [int(row.split(",")[1]) for row in table[1:]]
    assert names["columns"].shape == (17, 1000, 2)

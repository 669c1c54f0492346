"""`sigmill peacoqc`, against the R package's masks and a NumPy version of the method."""

import csv
import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import peacoqc_reference as reference
import pytest
from fcs_files import read_by_flowio, save_fcs
from numpy.testing import assert_array_equal
from PIL import Image
from program import (
    RECORDINGS,
    command,
    peak_megabytes,
    recording,
    refused,
    sigmill,
    sigmill_json,
)

CASES = sorted(path.name.split(".")[0] for path in RECORDINGS.glob("fcs/*.peacoqc.json"))
NAMES = ["FSC-A", "FSC-H", "FL1-A", "FL2-A", "Time"]
QUICK = "--out", "qc", "--figure", "none"


def clogged(count=20_000):
    events = np.random.default_rng(count).normal(500, 40, (count, 5)).astype(np.float32)
    events[count // 2 : count * 11 // 20, 2] -= 200
    events[:, 4] = np.arange(count)
    return events


def save_run(path, keywords=None, events=None):
    Path(path).parent.mkdir(exist_ok=True)
    return save_fcs(path, clogged() if events is None else events, keywords, names=NAMES)


def summary():
    with open("qc/summary.csv", newline="") as file:
        return list(csv.DictReader(file))


def mask(name="a"):
    return np.fromfile(f"qc/{name}.good.u8", bool)


def options_of(case):
    words = ["--channels", ",".join(case["channels"])]
    for key, value in case["parameters"].items():
        option = "--" + key.lower().replace("_", "-")
        words += [option] * value if isinstance(value, bool) else [option, value]
    if case["margins"]:
        words += ["--margins"]
    if doublets := case["doublets"]:
        words += ["--doublets", "--doublet-nmad", doublets["nmad"], "--doublet-b", doublets["b"]]
    return words


def save_disturbed(case):
    """Disturbances come last, so the file that has them is compensated and transformed too."""
    file, events = read_by_flowio(recording(f"fcs/{case['file']}"))
    names, events = list(file.pnn_labels), events.astype(float)
    if case["compensate"]:
        size, *fields = file.text["spill"].split(",")
        stained = list(map(names.index, fields[: int(size)]))
        matrix = np.double(fields[int(size) :]).reshape(len(stained), -1)
        unmixed = events[:, stained] @ np.linalg.inv(matrix)
        events[:, stained] = np.arcsinh(unmixed / case["asinh_cofactor"])
    for one in case["disturbances"]:
        length = one["end"] - one["start"]
        for channel in map(names.index, one["channels"]):
            x = events[one["start"] : one["end"], channel]
            x[:] = x * one["scale"] + one["shift"] + one["drift"] * np.arange(length) / length
    return save_fcs(case["file"], events, names=names)


@pytest.mark.parametrize("name", CASES or ["111_Comp_Trans"])
def test_the_mask_is_that_of_r(name):
    case = json.loads(recording(f"fcs/{name}.peacoqc.json").read_text())
    words = options_of(case)
    path = save_disturbed(case) if case["disturbances"] else recording(f"fcs/{case['file']}")
    if case["compensate"] and not case["disturbances"]:
        words += ["--compensate", "--transform", "arcsinh", "--cofactor", case["asinh_cofactor"]]
    sigmill("peacoqc", path, *QUICK, *words)

    events = read_by_flowio(path)[1]
    wanted = np.ones(len(events), bool)
    for step in filter(None, (case["margins"], case["doublets"], case)):
        wanted[wanted] = np.fromfile(recording(f"fcs/{step['mask_file']}"), bool)
    stem = Path(path).stem
    assert_array_equal(mask(stem), wanted)
    assert_array_equal(read_by_flowio(f"qc/{stem}.clean.fcs")[1], events[wanted])
    (row,) = summary()
    assert (int(row["kept"]), int(row["bins"])) == (case["good_events"], case["bins"])
    for step, percent in case["percent_removed"].items():
        cell = row["percent_" + step.lower().replace("total", "peacoqc")]
        assert cell == ("" if percent is None else f"{percent:.6g}")
    for step in ("margins", "doublets"):
        assert row[step] == (str(one["events"] - one["good_events"]) if (one := case[step]) else "")


def test_the_defaults_are_the_methods_and_the_file_keeps_its_keywords(device):
    if not next(d for d in sigmill_json("devices") if d["backend"] == device)["has_float64"]:
        pytest.skip(f"{device} has no float64")
    save_run("a.fcs", {"$CYT": "a/b", "$P3S": "CD4"})
    sigmill("peacoqc", "a.fcs", *QUICK, "--device", device, "--threads", 1)
    good = reference.peacoqc(clogged()[:, [0, 2, 3]].astype(float)).good
    assert 0 < good.sum() < len(good)
    assert_array_equal(mask(), good)
    file, events = read_by_flowio("qc/a.clean.fcs")
    assert_array_equal(events, clogged()[good])
    kept = {"cyt": "a/b", "p3s": "CD4", "originality": "DataModified"}
    assert {key: file.text[key] for key in kept} == kept


def test_default_channels_leave_out_what_is_no_scatter_or_stain():
    judged = ["FSC-A", "SSC-H", "PE-A", "Ir191Di", "FL1-AREA", "FL2-Height", "HLA-DR", "HLA-A"]
    names = [*judged, "FSC-H", "PE-W", "TIME", "Event_length", "Event #", "Residual", "Width"]
    names += ["FSC-Width", "FL1-HEIGHT", "FL1-WIDTH", "TLSW", "Event Info", "HDR-CE", "HDR-V"]
    save_fcs("a.fcs", np.random.default_rng(1).normal(size=(2000, len(names))), names=names)
    sigmill("peacoqc", "a.fcs", *QUICK)
    assert summary()[0]["channels"] == "; ".join(judged)


def test_preparing_goes_through_blocks_and_changes_no_stored_value():
    events = clogged(60_001).round().astype(np.uint16)
    events[::97, 3] = 1023
    given = {"$P3E": "2,1", "$P3R": 1024, "$P4R": 1024, "$P4G": 4}
    save_run("a.fcs", given | {"SPILL": "2,FL2-A,FL1-A,1,0.3,0.1,1"}, events)
    words = "--margins --linearize --compensate --transform arcsinh --cofactor 5 --max-bins 40"
    sigmill("peacoqc", "a.fcs", *QUICK, "--channels", "2-3", *words.split())
    x = events[:, 2:4].astype(float)
    good = ((x > x.min(0)) & (x < x.max(0))).all(1)
    linear = np.stack([x[good, 1] / 4, 10 ** (2 * x[good, 0] / 1024)], 1)
    scaled = np.arcsinh(linear @ np.linalg.inv([[1, 0.3], [0.1, 1]]) / 5)
    judged = reference.peacoqc(scaled[:, ::-1], max_bins=40).good
    assert not judged.all()
    good[good] = judged
    assert_array_equal(mask(), good)
    assert_array_equal(read_by_flowio("qc/a.clean.fcs")[1], events[good])


def test_a_bad_file_is_reported_and_the_others_go_on():
    Path("text.fcs").write_text("no events here, " * 9)
    Path("notes.doc").write_text("no events here, " * 9)
    np.save("array.npy", clogged())
    save_run("few.fcs", events=clogged(600))
    save_run("none.fcs", events=clogged(0))
    bad = {"text.fcs": "no FCS header", "array.npy": "not FCS", "absent.fcs": "cannot open"}
    bad |= {"few.fcs": "at least 4 bins", "none.fcs": "no events", "notes.doc": "not FCS"}
    done = sigmill("peacoqc", *bad, save_run("a.fcs"), "--out", "qc", status=1)
    assert sorted(os.listdir("qc")) == ["a.clean.fcs", "a.good.u8", "a.png", "summary.csv"]
    *failed, last = summary()
    for row, (name, cause) in zip(failed, bad.items(), strict=True):
        assert (row["file"], row["kept"], row["cleaned"]) == (name, "", "")
        assert cause in row["error"]
        assert f"sigmill: error: {name}: " in done.stderr
    assert (last["error"], int(last["kept"])) == ("", mask().sum())


def test_a_file_that_loses_every_event_gets_a_warning():
    done = sigmill("peacoqc", save_run("a.fcs"), "--out", "qc", "--consecutive-bins", 999)
    assert "no event is left" in done.stderr
    assert not mask().any()
    assert read_by_flowio("qc/a.clean.fcs")[1].shape == (0, len(NAMES))


def test_names_stay_apart_and_stay_text():
    paths = ["x/a.fcs", "y/a.fcs", "a-2.fcs", "A.FCS", '=1+1,"b".fcs']
    for count, path in enumerate(paths, 2000):
        save_run(path, events=clogged(count))
    sigmill("peacoqc", *paths, *QUICK)
    rows = summary()
    assert [row["file"] for row in rows] == [*paths[:-1], "'" + paths[-1]]
    assert len({row["cleaned"].lower() for row in rows}) == len(paths)
    for count, row in enumerate(rows, 2000):
        assert len(mask(row["cleaned"].lstrip("'").removesuffix(".clean.fcs"))) == count
    assert [rows[0]["cleaned"], rows[2]["cleaned"]] == ["a.clean.fcs", "a-2.clean.fcs"]


def test_nothing_is_replaced_without_force_and_no_input_with_it():
    sigmill("peacoqc", save_run("a.fcs"), *QUICK)
    refused("peacoqc", "a.fcs", *QUICK, status=1, naming="summary.csv: exists already")
    os.remove("qc/summary.csv")
    assert "a.clean.fcs: exists already" in sigmill("peacoqc", "a.fcs", *QUICK, status=1).stderr
    sigmill("peacoqc", "a.fcs", *QUICK, "--force")
    before = Path("qc/a.clean.fcs").read_bytes()
    done = sigmill("peacoqc", "a.fcs", "qc/a.clean.fcs", *QUICK, "--force", "--mad", 1, status=1)
    assert "qc/a.clean.fcs: is an input" in done.stderr
    assert Path("qc/a.clean.fcs").read_bytes() == before


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        ("", "--out DIR"),
        ("--out qc --cofactor 5", "--transform arcsinh"),
        ("--out qc --doublet-nmad 5", "add --doublets"),
        ("--out qc --peak-removal 2", "--peak-removal"),
        ("--out qc --min-nr-bins-peakdetection 101", "0 to 100"),
        ("--out qc --transform logicle --logicle 1,2", "four numbers"),
        ("--out qc --transform logicle --logicle 1000,3,4,0", "--logicle: w"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(words, naming):
    refused("peacoqc", save_run("a.fcs"), *words.split(), status=2, naming=naming)


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        ("--compensate", "no usable spillover"),
        ("--channels FL9-A", "no channel named 'FL9-A'"),
        ("--channels 2,FL1-A", "FL1-A of a.fcs twice"),
        ("--doublets --doublet-channels A,H", "--doublet-channels: a.fcs has no channel"),
        ("--margins", "--margins leaves no event"),
    ],
)
def test_an_option_that_does_not_fit_a_file_fails_it(words, naming):
    save_run("a.fcs", events=clogged() * np.float32([1, 1, 1, 0, 1]))
    assert naming in sigmill("peacoqc", "a.fcs", *QUICK, *words.split(), status=1).stderr
    assert os.listdir("qc") == ["summary.csv"]


def test_an_interrupt_leaves_whole_files_only():
    words = command("peacoqc", *[save_run("a.fcs")] * 500, "--out", "qc")
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as child:
        next(line for line in child.stderr if "kept" in line)
        child.send_signal(signal.SIGINT)
        assert "interrupted" in child.stderr.read()
    assert child.returncode == -signal.SIGINT
    names = os.listdir("qc")
    assert len(names) == 3 * sum(name.endswith(".clean.fcs") for name in names) > 0


@pytest.mark.parametrize("clock", ["steady", "slowing", "wrapping"])
def test_the_figure_tints_the_removed_stretch_at_its_time(clock):
    events = clogged(40_000)
    events[:, 4] = {"steady": events[:, 4], "slowing": events[:, 4] ** 2}.get(
        clock, events[:, 4] % 999
    )
    events[5, 0], events[:, 3] = np.nan, 7
    sigmill("peacoqc", save_run("a.fcs", events=events), "--out", "qc", "--mad", 99)
    removed = np.flatnonzero(~mask())[[0, -1]] / len(events)
    # The top row of the second panel, which is 450 pixels wide.
    red, _, blue = np.asarray(Image.open("qc/a.png").convert("RGB"), int)[113, 596:1046].T
    tinted = np.flatnonzero(red > blue + 20)[[0, -1]] / 450
    assert tinted == pytest.approx(removed ** (2 if clock == "slowing" else 1), abs=0.005)


@pytest.mark.parametrize(("kind", "start"), [("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_other_figures_in_a_new_folder(kind, start):
    sigmill("peacoqc", save_run("a.fcs"), "--out", "new/qc/", "--figure", kind)
    assert Path(f"new/qc/a.{kind}").read_bytes().startswith(start)


def test_memory_stays_under_three_times_the_events():
    events = np.tile(clogged(), (50, 3))
    save_fcs("a.fcs", events)
    words = "--margins", "--transform", "arcsinh", "--device", "cpu", "--threads", 2
    assert peak_megabytes("peacoqc", "a.fcs", *QUICK, *words) < 3 * events.nbytes / 1e6

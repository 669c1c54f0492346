"""Densities against those that R computed for the example cytometry files."""

import ctypes
import json
from ctypes import c_bool, c_double, c_int, c_int64, c_size_t, c_void_p

import numpy as np
import pytest
from libsigmill import SigmillError, run_plan
from program import assert_accurate, recording

LOWER, UPPER, DEVIATION, BANDWIDTH, FROM, TO, PEAKS, FIELDS = 2, 4, 7, 8, 9, 10, 11, 12
POINTS, ROOM = 512, 8

# The other cases repeat these sets.
CASES = [
    *["111_Comp_Trans", "111_comp_asinh150", "111_margins_doublets", "111_raw_small_bins"],
    *["111_remove_zeros", "3FITC_4PE_004_raw"],
]


class Options(ctypes.Structure):
    _fields_ = (
        *[("size", c_size_t), ("candidate", c_void_p), ("tune", c_int)],
        *[(name, c_int64) for name in ("segment", "hop")],
        *[(name, c_double) for name in ("bandwidth", "adjust", "start", "to", "cut")],
        *[("points", c_int64), ("peak_threshold", c_double), ("peak_room", c_int64)],
        *[(name, c_bool) for name in ("curves", "skip_zeros")],
    )


def densities(name, x, segment, skip_zeros):
    """The summaries, curves and peaks of sets that overlap by half."""
    options = Options(ctypes.sizeof(Options), segment=segment, hop=segment // 2, adjust=1, cut=3)
    options.start = options.to = np.nan
    options.points, options.peak_threshold, options.peak_room = POINTS, 1 / 3, ROOM
    options.curves, options.skip_zeros = True, skip_zeros
    sets = (len(x), -(-x.shape[1] // options.hop))
    results = [np.empty(sets + part) for part in ((FIELDS,), (POINTS,), (ROOM, 3))]
    try:
        run_plan(name, "density", [x], options, [x], results)
    except SigmillError as error:
        if "float64" not in str(error):
            raise
        pytest.skip(f"{name} has no float64")
    return results


def read_events(path):
    """Enough of FCS for these files: the events, the channels' names and the keywords."""
    data = path.read_bytes()
    text, text_end, start = (int(data[at : at + 8]) for at in (10, 18, 26))
    words = data[text + 1 : text_end].decode("latin-1").split(chr(data[text]))
    keywords = dict(zip(words[::2], words[1::2], strict=False))
    names = [keywords[f"$P{i + 1}N"] for i in range(int(keywords["$PAR"]))]
    dtype = ">f4" if keywords["$DATATYPE"] == "F" else "<u2"
    values = np.frombuffer(data, dtype, int(keywords["$TOT"]) * len(names), start)
    return values.reshape(-1, len(names)).astype(float), names, keywords


def prepared_events(case):
    """A case's disturbances lie outside the sets that R's values are kept for."""
    events, names, keywords = read_events(recording(f"fcs/{case['file']}"))
    for step in filter(None, (case["margins"], case["doublets"])):
        events = events[np.fromfile(recording(f"fcs/{step['mask_file']}"), bool)]
    if case["compensate"]:
        count, *words = keywords["SPILL"].split(",")
        columns = [names.index(name) for name in words[: int(count)]]
        spill = np.array(words[int(count) :], float).reshape(len(columns), -1)
        compensated = events[:, columns] @ np.linalg.inv(spill)
        events[:, columns] = np.arcsinh(compensated / case["asinh_cofactor"])
    return events, names


@pytest.mark.parametrize("name", CASES)
def test_densities_are_those_of_r(device, name):
    case = json.loads(recording(f"fcs/{name}.peacoqc.json").read_text())
    events, names = prepared_events(case)
    x = events[:, [names.index(wanted["channel"]) for wanted in case["density"]]].T
    summaries, curves, peaks = densities(
        device, x, case["events_per_bin"], case["parameters"]["remove_zeros"]
    )
    assert summaries.shape[1] == case["bins"]
    for row, wanted in enumerate(case["density"]):
        at = row, wanted["bin_index0"]
        summary, found = summaries[at], peaks[at][: int(summaries[at][PEAKS])]
        assert_accurate(curves[at], np.array(wanted["y"]))
        assert [wanted["x"][int(point)] for point in found[:, 2]] == wanted["peaks"]
        got = [summary[BANDWIDTH], summary[FROM], summary[TO], *found[:, 0]]
        expected = [wanted["bw"], wanted["x"][0], wanted["x"][-1], *wanted["peaks"]]
        assert got == pytest.approx(expected, rel=1e-13, abs=0)
        # Where the quartiles settle the bandwidth, no long sum has a part in the last bit.
        if (summary[UPPER] - summary[LOWER]) / 1.34 < summary[DEVIATION]:
            assert got == expected

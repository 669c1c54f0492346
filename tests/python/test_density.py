"""Densities against those that R computed for the example cytometry files."""

import ctypes
import json
from ctypes import byref, c_bool, c_double, c_int, c_int64, c_size_t, c_void_p

import numpy as np
import pytest
from libsigmill import check, lib
from program import assert_accurate, recording

FLOAT64 = 11
LOWER, UPPER, DEVIATION, BANDWIDTH, FROM, TO, PEAKS, FIELDS = 2, 4, 7, 8, 9, 10, 11, 12
POINTS, ROOM = 512, 8

# The other cases repeat these sets.
CASES = [
    *["111_Comp_Trans", "111_comp_asinh150", "111_margins_doublets", "111_raw_small_bins"],
    *["111_remove_zeros", "3FITC_4PE_004_raw"],
]


class Array(ctypes.Structure):
    _fields_ = (
        *[(name, c_int) for name in ("type", "axes")],
        *[(name, c_int64 * 8) for name in ("size", "stride")],
        *[(name, c_void_p) for name in ("data", "buffer", "offset")],
    )


class Call(ctypes.Structure):
    _fields_ = (
        *[(name, c_void_p) for name in ("size", "inputs", "outputs")],
        *[(name, c_int) for name in ("input_count", "output_count")],
        *[(name, c_int64) for name in ("input_position", "output_position")],
        *[(name, c_void_p) for name in ("counts", "queue", "progress", "user")],
    )


class Options(ctypes.Structure):
    _fields_ = (
        *[("size", c_size_t), ("candidate", c_void_p), ("tune", c_int)],
        *[(name, c_int64) for name in ("segment", "hop")],
        *[(name, c_double) for name in ("bandwidth", "adjust", "start", "to", "cut")],
        *[("points", c_int64), ("peak_threshold", c_double), ("peak_room", c_int64)],
        *[(name, c_bool) for name in ("curves", "skip_zeros")],
    )


def view(array):
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return Array(FLOAT64, array.ndim, array.shape, strides, array.ctypes.data)


def densities(name, x, segment, skip_zeros):
    """The summaries, curves and peaks of sets that overlap by half."""
    options = Options(ctypes.sizeof(Options), segment=segment, hop=segment // 2, adjust=1, cut=3)
    options.start = options.to = np.nan
    options.points, options.peak_threshold, options.peak_room = POINTS, 1 / 3, ROOM
    options.curves, options.skip_zeros = True, skip_zeros
    sets = (len(x), -(-x.shape[1] // options.hop))
    results = [np.empty(sets + part) for part in ((FIELDS,), (POINTS,), (ROOM, 3))]
    inputs, outputs = view(x), (Array * 3)(*map(view, results))
    call = Call(ctypes.sizeof(Call), ctypes.addressof(inputs), ctypes.addressof(outputs), 1, 3)
    device, plan = c_void_p(), c_void_p()
    check(lib.sgm_device_open(name.encode(), byref(device)))
    try:
        if lib.sgm_density_plan(device, byref(inputs), byref(options), byref(plan)) != 0:
            assert b"float64" in lib.sgm_last_error()
            pytest.skip(f"{name} has no float64")
        check(lib.sgm_submit(plan, byref(call)))
    finally:
        lib.sgm_plan_free(plan)
        lib.sgm_device_close(device)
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

"""PeacoQC against what its R package gave, on the example recordings."""

import json
from functools import cache

import numpy as np
import peacoqc_reference as reference
import pytest
import sigmill
from numpy.testing import assert_allclose, assert_array_equal
from program import RECORDINGS, absent, recording, slow

CASES = sorted(path.name.split(".")[0] for path in RECORDINGS.glob("fcs/*.peacoqc.json"))

TRENDS = {
    "No increasing or decreasing effect": set(),
    "Increasing channel": {"increasing"},
    "Decreasing channel": {"decreasing"},
    "Increasing and decreasing channel": {"increasing", "decreasing"},
}

pytestmark = pytest.mark.parametrize("name", CASES or ["111_Comp_Trans"])


def mask(name):
    return np.fromfile(recording(f"fcs/{name}"), bool)


def filtered(events, names, case):
    if margins := case["margins"]:
        chosen = list(map(names.index, margins["channels"]))
        ranges = {key: margins[key] for key in ("min_range", "max_range")}
        good = sigmill.remove_margins(events, chosen, **ranges)
        assert_array_equal(good, mask(margins["mask_file"]))
        by_default = sigmill.remove_margins(events, chosen, max_range=margins["max_range"])
        assert_array_equal(by_default, good)
        events = events[good]
    if doublets := case["doublets"]:
        pair = names.index(doublets["channel1"]), names.index(doublets["channel2"])
        good = sigmill.remove_doublets(events, *pair, nmad=doublets["nmad"], b=doublets["b"])
        assert_array_equal(good, mask(doublets["mask_file"]))
        events = events[good]
    return events


@cache
def prepared(name):
    """The case, its events as they enter PeacoQC, and its arguments."""
    case = json.loads(recording(f"fcs/{name}.peacoqc.json").read_text())
    try:
        import flowio
    except ImportError as error:
        absent("flowio", error)
    file = flowio.FlowData(str(recording(f"fcs/{case['file']}")))
    names = list(file.pnn_labels)
    events = filtered(np.array(file.events, float).reshape(-1, len(names)), names, case)
    if case["compensate"]:
        size, *fields = file.text["spill"].split(",")
        size = int(size)
        stained = list(map(names.index, fields[:size]))
        events = sigmill.compensate(events, np.double(fields[size:]).reshape(size, -1), stained)
        if case["asinh_cofactor"]:
            events = sigmill.arcsinh(events, case["asinh_cofactor"], stained)
    for one in case["disturbances"]:
        length = one["end"] - one["start"]
        for channel in map(names.index, one["channels"]):
            x = events[one["start"] : one["end"], channel]
            x[:] = x * one["scale"] + one["shift"] + one["drift"] * np.arange(length) / length
    parameters = {key.lower(): value for key, value in case["parameters"].items()}
    return case, events, names, parameters


def ranges_of(marked):
    return np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).tolist()


def check_steps(result, case):
    assert (result.events_per_bin, len(result.bins)) == (case["events_per_bin"], case["bins"])
    assert result.percent_removed == pytest.approx(case["percent_removed"]["total"])
    for step in ("IT", "MAD", "consecutive"):
        percent = getattr(result, f"percent_{step.lower()}")
        assert percent == pytest.approx(case["percent_removed"][step])
        events = reference.covered(result.bins, getattr(result, f"rejected_{step.lower()}"))
        assert ranges_of(events) == (case["removed_ranges0"][step] or [])
    assert set(result.trends) - {None} == TRENDS[case["trend"]]


def check_columns_and_tree(result, names, case):
    labels = [f"{names[column.channel]}.{column.cluster + 1}" for column in result.columns]
    assert labels == list(case["mad_contribution_percent"])
    percents = [column.percent_mad for column in result.columns]
    assert_allclose(percents, list(case["mad_contribution_percent"].values()), atol=0.0051)
    for node, expected in zip(result.tree, case["isolation_tree"] or [], strict=True):
        assert (node.depth, node.bin_count) == (expected["depth"], expected["n_datapoints"])
        assert (node.left is None) == (expected["left_child"] is None)
        if node.left is not None:
            assert node.left + 1 == expected["left_child"]
            assert labels[node.column] == expected["split_column"]
            assert_allclose(node.gain, expected["gain"], 1e-11)
            assert_allclose(node.value, expected["split_value"], 1e-11)


def check_case(name, device):
    case, events, names, parameters = prepared(name)
    result = sigmill.peacoqc(events, case["channels"], names=names, device=device, **parameters)
    assert_array_equal(result.good, mask(case["mask_file"]))
    check_steps(result, case)
    check_columns_and_tree(result, names, case)
    for one in case["density"]:
        own = [column for column in result.columns if names[column.channel] == one["channel"]]
        at = one["bin_index0"]
        for peak in (column.peaks[at] for column in own if column.found[at]):
            assert np.isclose(peak, one["peaks"], rtol=1e-11).any()


def test_the_events_are_prepared_as_in_r(name):
    case, events, _, _ = prepared(name)
    means = events[:, case["channel_indices0"]].mean(axis=0)
    assert_allclose(means, case["input_channel_means"], 1e-11)


def test_each_instruction_set_gives_what_r_gives(name):
    for isa in ("avx512", "avx2", "sse2", "neon"):
        if any(one.name == f"cpu:{isa}" and not one.unavailable for one in listed()):
            check_case(name, f"cpu:{isa}")


@cache
def listed():
    return sigmill.devices()


def test_each_back_end_gives_what_r_gives(name, device):
    if not next(one for one in listed() if one.backend == device).has_float64:
        pytest.skip(f"{device} has no float64")
    check_case(name, device)


@slow
def test_the_numpy_version_gives_what_r_gives(name):
    case, events, _, parameters = prepared(name)
    result = reference.peacoqc(events[:, case["channel_indices0"]], **parameters)
    assert_array_equal(result.good, mask(case["mask_file"]))

"""PeacoQC on seeded runs, against the plain version in peacoqc_reference.py; and its errors."""

import os
import signal
import warnings

import numpy as np
import peacoqc_reference as reference
import pytest
import sigmill
from numpy.testing import assert_allclose, assert_array_equal
from program import devices, slow

SEED = int(os.environ.get("SIGMILL_TEST_SEED", "1"))
IS_FULL = os.environ.get("SIGMILL_TEST_FULL") == "1"


def populations(random, count):
    centres = np.cumsum(random.uniform(1, 4, random.integers(1, 5)))
    shares = random.dirichlet(np.full(len(centres), 4))
    return random.normal(random.choice(centres, count, p=shares), random.uniform(0.2, 0.7))


def channel_of(random, count):
    """As instruments give them: scaled, skewed, in whole numbers, saturated, sparse or broken."""
    x = populations(random, count)
    for _ in range(random.integers(3)):
        start = random.integers(count)
        part = x[start : start + random.integers(1, 2 + count // 5)]
        part += random.normal(0, 2) * (random.random() < 0.5 or np.linspace(0, 1, len(part)))
    kind = random.integers(8)
    if kind == 0:
        x = np.clip(np.round(100 * x), 0, 1023)
    elif kind == 1:
        x = np.exp(x / 2)
    elif kind == 2:
        x[random.random(count) < random.uniform(0.1, 0.8)] = 0
    elif kind == 3:
        x[random.integers(count, size=9)] = random.choice([np.nan, np.inf, -np.inf], 9)
        x[random.integers(count) :][: count // 7] = np.nan
    elif kind == 4:
        x[random.integers(count)] = 3000
    return x


def parameters_of(random):
    choices = {
        "determine_good_cells": ["all", "IT", "MAD"],
        "mad": [1.5, 3, 10],
        "it_limit": [0, 0.3, 0.45, 0.8],
        "consecutive_bins": [0, 1, 3, 12],
        "min_cells": [3, 51, 401],
        "max_bins": [3, 20, 77, 200],
        "step": [1, 33, 100],
        "force_it": [0, 10, 50],
        "peak_removal": [0.01, 0.1, 0.6, 1],
        "min_nr_bins_peakdetection": [0, 2.5, 30, 50],
        "remove_zeros": [True],
    }
    return {
        name: values[random.integers(len(values))]
        for name, values in choices.items()
        if random.random() < 0.5
    }


def quietly(events, *channels, **parameters):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        return sigmill.peacoqc(events, *channels, **parameters)


def assert_as_reference(events, device="cpu", **parameters):
    try:
        expected = reference.peacoqc(events, **parameters)
    except reference.DegenerateError as error:
        with pytest.raises(ValueError, match=str(error)):
            quietly(events, device=device, **parameters)
        return None
    result = quietly(events, device=device, **parameters)
    assert_array_equal(result.bins, expected.bins)
    assert [column[:2] for column in result.columns] == [one[:2] for one in expected.columns]
    for column, (_, _, peaks) in zip(result.columns, expected.columns, strict=True):
        assert_allclose(column.peaks, peaks, 1e-11, 1e-11)
    assert [node.bin_count for node in result.tree] == expected.tree
    if expected.smoothed is not None:
        smoothed = [column.smoothed[~result.rejected_it] for column in result.columns]
        assert_allclose(smoothed, expected.smoothed, 1e-8, 1e-8)
    for name in ("rejected_it", "rejected_mad", "rejected_consecutive", "good"):
        assert_array_equal(getattr(result, name), getattr(expected, name), name)
    assert list(result.trends) == expected.trends
    return result


def need_float64(device):
    if not any(one["backend"] == device and one["has_float64"] for one in devices()):
        pytest.skip(f"{device} has no float64")


def check_random_runs(device, count):
    decided = 0
    for case in range(count):
        random = np.random.default_rng([SEED, case])
        length = int(10 ** random.uniform(2.7, 4.5))
        events = np.stack([channel_of(random, length) for _ in range(random.integers(1, 4))], 1)
        parameters = parameters_of(random)
        print(case, events.shape, parameters)
        try:
            assert_as_reference(events, device, **parameters)
        except reference.RoundingDecidesError:
            continue
        decided += 1
    assert decided > count / 2


def test_random_runs_and_parameters():
    check_random_runs("cpu", 500 if IS_FULL else 12)


def test_random_runs_on_each_back_end(device):
    need_float64(device)
    check_random_runs(device, 100 if IS_FULL else 4)


def clogged(count=20_000, channels=3):
    random = np.random.default_rng(count)
    events = np.stack([populations(random, count) for _ in range(channels)], 1)
    events[count // 2 : count // 2 + count // 20] += 1.5
    return events


@pytest.mark.parametrize(
    "bins",
    [
        4,
        5,
        49,
        50,
        51,
        199,
        200,
        201,
        *(pytest.param(n, marks=slow) for n in (800, 3199, 3200, 3233)),
    ],
)
def test_each_rule_for_the_number_of_knots(bins):
    parameters = {"min_cells": 40, "step": 1, "max_bins": 10**6, "determine_good_cells": "MAD"}
    result = assert_as_reference(clogged(20 * bins, 1), mad=3, **parameters)
    assert len(result.bins) == bins


@pytest.mark.parametrize("remove_zeros", [False, True])
def test_a_run_of_several_batches_with_long_bins(remove_zeros):
    events = clogged(330_001, 2)
    events[::3, 1] = 0
    assert_as_reference(events, max_bins=30, force_it=10, remove_zeros=remove_zeros)


@pytest.mark.parametrize(("others", "size"), [(1199, 151_000), (1200, 150_500), (5000, 150_500)])
@pytest.mark.parametrize("spread", ["early", "late"])
def test_the_sparsest_channel_limits_the_bins_wherever_its_values_are(others, size, spread):
    """8 bins need 1,200 values. The run takes several batches."""
    events = np.ones((601_990, 8), np.float32)
    events[::2] = 2
    events[others:, 5] = 0
    events = events if spread == "early" else events[::-1]
    result = sigmill.peacoqc(events, max_bins=8, remove_zeros=True, determine_good_cells="IT")
    assert result.events_per_bin == size


def test_a_density_with_many_peaks():
    """Most values are in one narrow population, which makes the bandwidth small."""
    random = np.random.default_rng(0)
    levels = np.where(random.random(20_000) < 0.7, 10, random.integers(21, size=20_000))
    events = random.normal(levels, 0.1)[:, None]
    assert len(assert_as_reference(events, peak_removal=0.002).columns) > 16


def test_a_peak_at_the_second_point_brings_one_at_the_last():
    events = clogged(channels=1)
    events[::250] = 4000
    peaks = [column.peaks for column in assert_as_reference(events).columns]
    assert len(peaks) == 2
    assert (peaks[1][:-1] > 4000).all()


def test_values_that_are_not_finite_count_as_not_zero():
    events = clogged()
    events[::2, 0], events[:, 1] = np.inf, np.nan
    result = assert_as_reference(events, remove_zeros=True, step=10)
    assert result.events_per_bin == 310


@pytest.mark.parametrize("dtype", ["float32", ">f8", "float16", "uint16", "int32", "uint64"])
def test_types_layouts_and_chosen_channels(device, dtype):
    need_float64(device)
    events = (clogged(5000, 6) * 100 + 500).astype(dtype)
    chosen = [4, 5, 0, 2]
    expected = sigmill.peacoqc(events[:, chosen].astype(float), step=50, force_it=9, device="cpu")
    assert 0 < expected.percent_removed < 50
    for table in (events, np.asfortranarray(events), events[::-1].copy()[::-1]):
        result = sigmill.peacoqc(table, chosen, step=50, force_it=9, device=device)
        assert result.channels == tuple(chosen)
        assert_array_equal(result.good, expected.good)
        assert_array_equal(result.medians, expected.medians)


@pytest.mark.parametrize("kind", [list, np.array, lambda names: np.array(names, object)])
def test_channels_by_name(kind):
    result = sigmill.peacoqc(clogged(), kind(["CD8", "CD3"]), names=kind(["CD3", "CD4", "CD8"]))
    assert result.channels == (2, 0)


def test_a_data_frame_brings_its_names():
    class Frame(np.ndarray):
        columns = ("CD3", "CD4", "CD8")

    assert sigmill.peacoqc(clogged().view(Frame), ["CD8", "CD3"]).channels == (2, 0)


def test_threads_and_scattered_channels_change_nothing():
    events = clogged(600_000)
    results = []
    try:
        for threads, table, chosen in ((1, events[:, [2, 0]], None), (3, events, [2, 0])):
            sigmill.set_threads(threads)
            results.append(sigmill.peacoqc(table, chosen, device="cpu"))
    finally:
        sigmill.set_threads(None)
    assert_array_equal(*([column.smoothed for column in one.columns] for one in results))


@pytest.mark.parametrize(("value", "words"), [(7, "is constant"), (np.nan, "has no peaks")])
def test_a_useless_channel_is_skipped_with_a_warning(value, words):
    events = clogged()
    events[:, 1] = value
    with pytest.warns(RuntimeWarning, match=f"channel CD4 {words}, and is skipped"):
        result = sigmill.peacoqc(events, names=["CD3", "CD4", "CD8"])
    assert_array_equal(result.good, sigmill.peacoqc(events, [0, 2]).good)


def test_a_trend_is_reported():
    events = clogged(50_000) + np.linspace(0, 20, 50_000)[:, None] * [1, 0, -1]
    result = sigmill.peacoqc(events)
    assert result.trends == ("increasing", None, "decreasing")
    assert result.warnings == (
        "channel 0 has an increasing trend",
        "channel 2 has a decreasing trend",
    )


def rarely_filled():
    events = clogged(channels=1)
    events[:-5000] = np.nan
    return events


@pytest.mark.parametrize(
    ("events", "parameters", "words"),
    [
        (clogged() * [1, 0, 1], {"remove_zeros": True}, "channel 1 has no values but zeros"),
        (clogged(), {"min_nr_bins_peakdetection": 100}, "in channel 0, no number of peaks"),
        (np.ones((5000, 2)), {}, "no column of peaks remains: every channel is constant"),
        (clogged(2), {}, "no column of peaks remains: .* under 3 values"),
        (rarely_filled(), {}, "no column of peaks remains: .* half of its bins"),
        (clogged(750), {}, "the MAD step needs at least 4 bins, and gets 3: there are 750 events"),
        (clogged(600), {"remove_zeros": True}, "4 bins.*leave out the sparsest channels"),
        (np.empty((0, 3)), {}, "there are no events"),
        (np.empty((9, 0)), {}, "there are 0 channels"),
        (np.ones(9), {}, r"it must be \[events, channels\]"),
        (clogged(), {"channels": []}, "there are 0 channels"),
        (clogged(), {"channels": [3]}, "channel 3 is chosen, but the events have 3"),
        (clogged(), {"channels": [1, 1]}, "channel 1 is chosen twice"),
        (clogged(), {"channels": "CD3"}, "give `names` too"),
        (clogged(), {"channels": ["x"], "names": ["a", "b", "c"]}, "the events have a, b, c"),
        (clogged(), {"names": ["a"]}, "there are 1 names"),
        (clogged(), {"determine_good_cells": "both"}, "determine_good_cells is 'both'"),
        (clogged(), {"mad": np.nan}, "mad is nan"),
        (clogged(), {"it_limit": -1}, "it_limit is -1"),
        (clogged(), {"consecutive_bins": -1}, "consecutive_bins is -1"),
        (clogged(), {"min_cells": 0}, "min_cells is 0"),
        (clogged(), {"max_bins": 0}, "max_bins is 0"),
        (clogged(), {"step": 2**41}, "step is 2199023255552"),
        (clogged(), {"force_it": -1}, "force_it is -1"),
        (clogged(), {"peak_removal": 1.5}, "peak_removal is 1.5"),
        (clogged(), {"min_nr_bins_peakdetection": 101}, "min_nr_bins_peakdetection is 101"),
    ],
)
def test_what_cannot_be_judged_is_refused(events, parameters, words):
    with pytest.raises(ValueError, match=words):
        sigmill.peacoqc(events, **parameters)


def test_the_tree_alone_needs_no_four_bins():
    result = assert_as_reference(clogged(750), determine_good_cells="IT", consecutive_bins=1)
    assert result.good.all()
    assert (result.percent_it, result.percent_mad) == (None, None)


def test_ctrl_c_ends_a_long_call():
    """It would take minutes. The timer counts the processor's time, so it strikes in the call."""

    def interrupt(*_):
        raise KeyboardInterrupt

    endless = np.broadcast_to(np.float32(1), (10**10, 1))
    sigmill.peacoqc(clogged())
    before = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
        with pytest.raises(KeyboardInterrupt):
            sigmill.peacoqc(endless, max_bins=10**5, device="cpu")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)

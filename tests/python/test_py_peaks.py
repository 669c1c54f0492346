"""The Python package's peaks and edges, against SciPy."""

import numpy as np
import pytest
import scipy.signal
import sigmill
from numpy.testing import assert_array_equal
from operation_cases import LAYOUTS, noise
from sigmill._ops import events
from sigmill.signal import find_peaks, peak_prominences, peak_widths

pytestmark = pytest.mark.filterwarnings("ignore:some peaks have a", "ignore:invalid value")

ALL = (None, None)


def assert_same(found, wanted):
    for ours, theirs in zip(found, wanted, strict=True):
        if isinstance(theirs, dict):
            assert list(ours) == list(theirs)
            assert_same(ours.values(), theirs.values())
        else:
            assert_array_equal(ours, theirs, strict=True)


def random_signal(rng):
    """Noise or a walk, with plateaus but no tied peaks, whose order SciPy leaves to chance."""
    x = rng.standard_normal(rng.integers(0, rng.choice([12, 3000])))
    x = x.cumsum() if rng.random() < 0.3 else x
    x = x.repeat(rng.integers(1, rng.choice([2, 5]), x.size)).astype(rng.choice(["f4", "f8"]))
    x[rng.random(x.size) < rng.choice([0, 0.003])] = np.nan
    return x[::-1] if rng.random() < 0.3 else x


def random_bounds(rng, samples):
    def end(offset):
        return [None, offset + rng.random(), offset + rng.random(samples)][
            rng.choice(3, p=[0.4, 0.4, 0.2])
        ]

    return rng.random() if rng.random() < 0.3 else (end(0), end(0.8))


@pytest.mark.parametrize("seed", range(8))
def test_any_conditions(seed):
    rng = np.random.default_rng(seed)
    for _ in range(40):
        x = random_signal(rng)
        names = ("height", "threshold", "prominence", "width", "plateau_size")
        options = {name: random_bounds(rng, x.size) for name in names if rng.random() < 0.35}
        options["distance"] = rng.choice([None, 1, 2.5, 40])
        options["wlen"] = rng.choice([None, 1.5, 9, 300])
        options["rel_height"] = rng.choice([0, 0.5, 1, 1.2])
        assert_same(find_peaks(x, **options), scipy.signal.find_peaks(x, **options))


@pytest.mark.parametrize("dtype", ["?", "i2", "u1", "i8", "f2"])
def test_types_with_many_ties(dtype):
    x = (noise(5000, "u1") % 5).astype(dtype)
    options = {"height": 1, "threshold": ALL, "width": ALL, "plateau_size": ALL}
    assert_same(find_peaks(x, **options), scipy.signal.find_peaks(x, **options))


@pytest.mark.parametrize(
    "height", [np.nan, (2, 1), np.inf, np.float32(1), [0, 1], np.array([0, 1])]
)
def test_unusual_bounds(height):
    x = noise(300, "f4")
    assert_same(find_peaks(x, height, distance=4), scipy.signal.find_peaks(x, height, distance=4))


def test_the_later_of_tied_peaks_wins():
    x = np.float32([0, 4, 0, 4, 0, 4, 0, 4, 0])
    assert find_peaks(x, distance=3)[0].tolist() == [3, 7]
    assert find_peaks(x, x - 1, distance=3)[0].tolist() == [3, 7]
    assert find_peaks(x, distance=np.inf)[0].tolist() == [7]


def test_a_table_that_is_too_small_grows(monkeypatch):
    monkeypatch.setattr(events, "_FIRST_HOST_BYTES", 1000)
    assert_array_equal(find_peaks(np.arange(400001) % 2)[0], np.arange(1, 400001, 2))


def test_every_property_on_each_device(device):
    x = noise(3000, "f4")
    wanted = scipy.signal.find_peaks(x, ALL, ALL, 5, 1, 1, plateau_size=1)
    assert_same(find_peaks(x, ALL, ALL, 5, 1, 1, plateau_size=1, device=device), wanted)
    assert_same(peak_widths(x, wanted[0], device=device), scipy.signal.peak_widths(x, wanted[0]))


@pytest.mark.parametrize("seed", range(4))
def test_given_samples_are_measured(seed):
    rng = np.random.default_rng(seed)
    for _ in range(30):
        x = random_signal(rng)
        samples = rng.integers(0, max(x.size, 1), x.size)
        wlen, share = rng.choice([None, 2, 30.5]), rng.choice([0, 0.5, 1, 2])
        bases = scipy.signal.peak_prominences(x, samples, wlen)
        assert_same(peak_prominences(x, samples, wlen), bases)
        wanted = scipy.signal.peak_widths(x, samples, share, wlen=wlen)
        assert_same(peak_widths(x, samples, share, wlen=wlen), wanted)
        bases = rng.random(x.size), samples // 2, np.minimum(samples + 3, x.size - 1)
        wanted = scipy.signal.peak_widths(x, samples, share, bases)
        assert_same(peak_widths(x, samples, share, bases), wanted)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_peaks_of_many_channels(layout):
    x = layout(noise((2, 2, 900), "f4"))
    heights = [[0, 1], [2, 9]]
    found = sigmill.peaks(x, polarity="negative", height=(heights, 20), distance=5, width=1.2)
    for channel, (row, height) in enumerate(zip(x.reshape(4, -1), np.ravel(heights), strict=True)):
        samples, wanted = scipy.signal.find_peaks(-row, height, distance=5, width=1.2)
        own = {name: values[found["channel"] == channel] for name, values in found.items()}
        assert_same([own["sample"], own["left_base"]], [samples, wanted["left_bases"]])
        assert_array_equal([own["amplitude"], own["width"]], [row[samples], wanted["widths"]])
    assert "sign" not in found


def test_sigmas_and_exclusion():
    x = np.tile(np.float32([1, -1]), (4, 50)) * np.float32([[1], [1], [1], [10]])
    x[0, 20], x[1, 21], x[2, 60], x[3, 80] = 9, -12, 8, 30
    options = {"polarity": "both", "sigmas": 5, "axis": 0}

    def found(**more):
        table = sigmill.peaks(x.T, **options, **more)
        return np.transpose([table["channel"], table["sample"], table["sign"]]).tolist()

    assert found() == found(exclusion=3) == [[0, 20, 1], [1, 21, -1], [2, 60, 1]]
    assert found(exclusion=3, neighbours=1) == [[1, 21, -1], [2, 60, 1]]
    assert found(exclusion=50, radius=5, positions=[0, 20, 4, 9]) == [[0, 20, 1], [1, 21, -1]]


def test_edges_of_levels_and_bits():
    x = [[0, 2, 0.8, 2, 0, 0], [3, 3, 0, 0, 3, 1]]
    found = sigmill.edges(x, (0.5, [1.5, 2.5]))
    assert {name: values.tolist() for name, values in found.items()} == {
        "channel": [0, 0, 1, 1],
        "sample": [1, 4, 2, 4],
        "amplitude": [2, 0, 0, 3],
        "sign": [1, -1, -1, 1],
    }
    assert sigmill.edges(x[0], 1, direction="rising")["sample"].tolist() == [1, 3]
    words = np.int16([0, -1, 0, -1, 0])
    found = sigmill.edges(words, bits=[15, 0, 6])
    assert (found["bit"].tolist(), found["sample"][::3].tolist()) == ([0, 6, 15] * 4, [1, 2, 3, 4])
    assert sigmill.edges(np.zeros((0, 5)), 1)["sample"].size == 0
    assert sigmill.peaks(np.zeros((0, 5)), height=1)["sample"].size == 0


X = noise((3, 20), "f8")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: find_peaks(X), ValueError, "sigmill.peaks"),
        (lambda: find_peaks(X[0] + 1j), TypeError, "must be real"),
        (lambda: find_peaks(X[0], distance=np.nan), ValueError, "distance"),
        (lambda: find_peaks(X[0], np.ones(19)), ValueError, "lower bounds on `height`"),
        (lambda: find_peaks(X[0], prominence=1, wlen=1), ValueError, "wlen"),
        (lambda: find_peaks(X[0], width=1, rel_height=-1), ValueError, "rel_height"),
        (lambda: peak_widths(X[0], [20]), ValueError, "not a valid index"),
        (lambda: peak_widths(X[0], [2], 1, ([1], [3], [4])), ValueError, "invalid for peak 2"),
        (lambda: sigmill.peaks(X, height=1, sigmas=1), ValueError, "both given"),
        (lambda: sigmill.peaks(X, height=[1, 2]), ValueError, "one for each channel"),
        (lambda: sigmill.peaks(X, width=[1, 2]), TypeError, "a tuple"),
        (lambda: sigmill.peaks(X, neighbours=1), ValueError, "exclusion"),
        (lambda: sigmill.peaks(X, polarity="up"), ValueError, "'positive'"),
        (lambda: sigmill.edges(X), TypeError, "level or bits"),
        (lambda: sigmill.edges(X, bits=[64]), ValueError, "63 or less"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()

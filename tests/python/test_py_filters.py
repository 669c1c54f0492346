"""sigmill.signal's filters, convolutions and resamplers against SciPy's in float64."""

import numpy as np
import pytest
import scipy.signal as ref
from sigmill import signal

SOS = ref.butter(3, [0.05, 0.4], "band", output="sos")
TAPS = ref.firwin(21, 0.3)
COMB = np.r_[1, np.zeros(199), -0.5]

# Each takes its own way: as sections, as taps, or by the formula with its variants.
TRANSFERS = {
    "odd order": ref.butter(5, 0.2),
    "elliptic": ref.ellip(4, 1, 40, [0.2, 0.5], "band"),
    "taps": (TAPS, 2),
    "delayed": ([0, 0, 1, 0.5], [2, -1]),
    "many zeros": (TAPS, [1, -0.9]),
    "cancelling": (np.poly([0.5] * 4), np.poly([0.5, 0.5, 0.5, 0.2])),
    "silent": ([0], ref.butter(4, 0.3)[1]),
    "complex": ([1, 0.5j], [1, -0.6j, 0.2]),
    "comb": ([1, 0.3], COMB),
}

ALONG = {
    "lfilter": lambda s, x, **k: s.lfilter(*TRANSFERS["odd order"], x, **k),
    "lfilter by taps": lambda s, x, **k: s.lfilter(TAPS, 1, x, **k),
    "filtfilt": lambda s, x, **k: s.filtfilt(*TRANSFERS["odd order"], x, **k),
    "filtfilt by taps": lambda s, x, **k: s.filtfilt(TAPS, 1, x, **k),
    "sosfilt": lambda s, x, **k: s.sosfilt(SOS, x, **k),
    "sosfiltfilt": lambda s, x, **k: s.sosfiltfilt(SOS, x, **k),
    "upfirdn": lambda s, x, **k: s.upfirdn(TAPS, x, 3, 2, **k),
    "resample_poly": lambda s, x, **k: s.resample_poly(x, 4, 6, **k),
    "decimate": lambda s, x, **k: s.decimate(x, 3, **k),
    "decimate by taps": lambda s, x, **k: s.decimate(x, 3, ftype="fir", **k),
}


def noise(shape, dtype=np.float64, seed=0):
    real, imaginary = 100 * np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def wide(x):
    return x.astype(np.result_type(x, np.float64))


def assert_near(actual, expected, bound=None):
    bound = bound or (1e-5 if actual.dtype.char in "fF" else 1e-10)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, 0, bound * np.abs(expected).max(initial=1))


@pytest.mark.parametrize("name", ALONG)
def test_any_axis_shape_strides_and_type(name):
    chance = np.random.default_rng(len(name))
    types = {"f4": "f4", "f8": "f8", "i2": "f4", "i4": "f8", "c8": "c8", "c16": "c16", ">f4": "f4"}
    for count, (given, result) in zip([1, 2, 2, 3, 4, 2, 9], types.items(), strict=True):
        shape, axis = chance.integers(1, 3, count), int(chance.integers(-count, count))
        shape[axis] = 2 * chance.integers(70, 200)
        x = np.array(noise(shape, given), order=chance.choice(["C", "F"]))
        x = x[tuple(slice(None, None, step) for step in chance.choice([1, -1, 2], count))]
        before = x.copy()
        y = ALONG[name](signal, x, axis=axis)
        assert y.dtype == result
        assert_near(y, ALONG[name](ref, wide(x), axis=axis))
        np.testing.assert_array_equal(x, before)


@pytest.mark.parametrize("name", ALONG)
def test_empty_signals(name):
    assert ALONG[name](signal, np.zeros((3, 0)), axis=1).shape == (3, 0)
    assert ALONG[name](signal, np.zeros((0, 90)), axis=1).shape[0] == 0


def test_a_named_device(device):
    x = noise((3, 500), np.float32)
    assert_near(signal.lfilter(TAPS, 1, x, device=device), ref.lfilter(TAPS, 1, wide(x)))


@pytest.mark.parametrize("name", TRANSFERS)
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_blocks_hand_on_scipys_state(name, dtype):
    b, a = TRANSFERS[name]
    x = noise((700, 2), dtype)
    ours = theirs = noise((max(np.size(b), np.size(a)) - 1, 1), seed=1)
    assert_near(signal.lfilter(b, a, x, 0), ref.lfilter(b, a, wide(x), 0))
    for block in np.split(x, [1, 3, 450]):
        y, ours = signal.lfilter(b, a, block, 0, ours)
        expected, theirs = ref.lfilter(b, a, wide(block), 0, theirs)
        assert_near(y, expected)
        assert_near(ours, theirs, 1e-5 if dtype is np.float32 else None)
    np.testing.assert_array_equal(signal.lfilter(b, a, x[:0], 0, ours)[1], ours)


def test_a_narrow_float32_filter_keeps_its_accuracy_across_blocks():
    b, a = ref.butter(4, 0.004, "high")
    x = 500 + noise((6000,), np.float32)
    state, parts = signal.lfilter_zi(b, a) * x[0], []
    expected = ref.lfilter(b, a, wide(x), zi=state)[0]
    for block in np.split(x, 20):
        y, state = signal.lfilter(b, a, block, zi=state)
        parts.append(y)
    assert_near(np.concatenate(parts), expected)


def test_filters_that_never_forget():
    x = noise((2, 5000))
    assert_near(signal.lfilter([1], [1, -1], x), x.cumsum(axis=1))
    growing = np.poly([1.001j, -1.001j, 0.5, 1]).real
    assert_near(signal.lfilter([1, 2], growing, x), ref.lfilter([1, 2], growing, x))
    with pytest.raises(ValueError, match="no steady state"):
        signal.filtfilt([1], [1, -1], x)


@pytest.mark.parametrize(
    "sos", [SOS, SOS * [1j, 1, 1, 1, 0.5j, 0.5], [[0.9, 0.1, 0, 1, 0, 0]] * 70]
)
def test_sections_with_states(sos):
    x, zi = noise((2, 500, 3)), noise((len(sos), 2, 2, 3), seed=1)
    for pair in zip(signal.sosfilt(sos, x, 1, zi), ref.sosfilt(sos, x, 1, zi), strict=True):
        assert_near(*pair)
    assert_near(signal.sosfilt_zi(sos), ref.sosfilt_zi(sos))
    assert_near(signal.sosfiltfilt(sos, x, 1), ref.sosfiltfilt(sos, x, 1))


@pytest.mark.parametrize("name", TRANSFERS)
def test_every_padding(name):
    x = noise((2, 700))
    for padding in [("odd", None), ("even", 5), ("constant", 300), (None, None)]:
        arguments = (*TRANSFERS[name], x, -1, *padding)
        assert_near(signal.filtfilt(*arguments), ref.filtfilt(*arguments))


@pytest.mark.parametrize(("samples", "irlen"), [(30, None), (2000, None), (2000, 300), (500, 300)])
def test_gustafssons_method(samples, irlen):
    arguments = (*ref.ellip(3, 0.1, 60, 0.2), noise((samples, 2)), 0, None, None, "gust", irlen)
    assert_near(signal.filtfilt(*arguments), ref.filtfilt(*arguments), 1e-8)


def test_padding_shrinks_for_a_short_signal():
    x = noise((6,))
    assert_near(signal.sosfiltfilt(SOS, x), ref.sosfiltfilt(SOS, x, padlen=5))
    assert_near(signal.filtfilt(TAPS, 1, x), ref.filtfilt(TAPS, 1, x, padlen=5))


def test_padding_does_not_overflow_integers():
    x = np.array([30000] + 29 * [-30000], np.int16)
    y = signal.sosfiltfilt(signal.butter(8, 5, fs=100, output="sos"), x)
    assert y[0] == pytest.approx(30015.86, abs=0.3)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
@pytest.mark.parametrize("name", ["convolve", "correlate", "fftconvolve"])
def test_convolutions_of_random_shapes(name, mode):
    chance = np.random.default_rng(len(name + mode))
    for case in range(40):
        count = chance.integers(1, 4)
        sizes = chance.integers(1, 1500 if count == 1 else 12, (2, count))
        sizes = np.sort(sizes, axis=0)[:: chance.choice([1, -1])] if mode == "valid" else sizes
        one, other = (noise(shape, chance.choice(["f8", "c16"]), case) for shape in sizes)
        how = {} if name == "fftconvolve" else {"method": str(chance.choice(["auto", "direct"]))}
        expected = getattr(ref, name)(one, other, mode)
        assert_near(getattr(signal, name)(one, other, mode, **how), expected)


@pytest.mark.parametrize(
    ("one", "other", "axes"),
    [
        ((3, 40000), (3, 33), 1),
        ((40000, 1), (33, 3), 0),
        ((33, 1), (40000, 3), 0),
        ((1, 40000), (3, 33), -1),
        ((5, 2, 60), (5, 1, 9), 2),
        ((2, 30, 31), (1, 3, 4), (1, 2)),
    ],
)
def test_kernels_for_each_channel(one, other, axes):
    one, other = noise(one, np.float32), noise(other, np.float32, 1)
    for mode in ("full", "same", "valid"):
        y = signal.oaconvolve(one, other, mode, axes)
        assert y.dtype == np.float32
        assert_near(y, ref.fftconvolve(wide(one), wide(other), mode, axes))


def test_integers_convolve_exactly_and_saturate():
    x, kernel = noise((3000,), np.int64), noise((2000,), np.int32, 1)
    np.testing.assert_array_equal(signal.convolve(x, kernel), np.convolve(x, kernel), strict=True)
    assert signal.convolve(np.int8([100, 1]), np.int8([2, 1])).tolist() == [127, 102, 1]
    assert signal.convolve([True, False, False], [True, True]).tolist() == [1, 1, 0, 0]


def test_the_direct_method_keeps_zeros_exact():
    x = np.r_[1e12, np.zeros(50000)]
    assert not signal.convolve(x, np.ones(3000), method="direct")[3000:].any()


def test_a_nan_spoils_only_what_the_kernel_touches():
    x = np.ones(20000)
    x[7000] = np.nan
    spoilt = np.flatnonzero(np.isnan(signal.fftconvolve(x, np.ones(101), "same")))
    np.testing.assert_array_equal(spoilt, np.arange(6950, 7051))


@pytest.mark.parametrize(
    "padtype",
    [
        *["constant", "edge", "wrap", "symmetric", "reflect", "antisymmetric", "antireflect"],
        *["smooth", "line", "mean", "median", "minimum", "maximum"],
    ],
)
def test_what_lies_past_a_resampled_signal(padtype):
    for samples, up, down, window in [
        (301, 3, 7, "hann"),
        (50, 5, 2, TAPS[1:]),
        (400, 1, 2, ("kaiser", 5.0)),
    ]:
        x = noise((samples, 2)) + 300
        arguments = (x, up, down, 0, window, padtype, 7 if padtype == "constant" else None)
        assert_near(signal.resample_poly(*arguments), ref.resample_poly(*arguments))


def test_complex_taps_resample():
    arguments = (TAPS * np.exp(1j * np.arange(21)), noise((2, 99), complex), 2, 3, -1, "wrap")
    assert_near(signal.upfirdn(*arguments), ref.upfirdn(*arguments))


@pytest.mark.parametrize(
    ("shape", "size"), [((99,), 7), ((3, 99), (1, 9)), ((40, 9), (7, 3)), ((5, 6, 7), None)]
)
@pytest.mark.parametrize("dtype", [np.float32, np.int16, np.int64])
def test_medians(shape, size, dtype, monkeypatch):
    monkeypatch.setattr("sigmill.signal._medfilt._GATHERED", 100)
    x = noise(shape, dtype)
    np.testing.assert_array_equal(signal.medfilt(x, size), ref.medfilt(x, size), strict=True)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: signal.lfilter([1], [0, 1], x), ValueError, r"a\[0\] is 0"),
        (lambda x: signal.lfilter([np.nan], [1], x), ValueError, "b holds a NaN"),
        (lambda x: signal.lfilter([1], [1, 0.5], x, zi=[0, 0]), ValueError, r"must be \(1,\)"),
        (lambda x: signal.lfilter([1], np.ones(200), x), NotImplementedError, "199 poles"),
        (lambda x: signal.sosfilt(2 * SOS, x), ValueError, "all ones"),
        (lambda x: signal.sosfilt(SOS, x.astype(object)), TypeError, "object"),
        (lambda x: signal.sosfilt(SOS, x, 1), ValueError, "axis"),
        (lambda x: signal.sosfiltfilt(SOS, x, padtype="wrap"), ValueError, "'odd', 'even'"),
        (lambda x: signal.convolve(x[None], TAPS), ValueError, "add axes of size 1"),
        (lambda x: signal.resample_poly(x, 1.5, 1), ValueError, "up is 1.5"),
        (lambda x: signal.resample_poly(x, 2**40, 1), ValueError, "up"),
        (lambda x: signal.upfirdn(TAPS, x, 2**40), ValueError, "up"),
        (lambda x: signal.decimate(x, 2, ftype="cic"), ValueError, "ftype is 'cic'"),
        (lambda x: signal.medfilt(x, 4), ValueError, "odd"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call(noise((50,)))

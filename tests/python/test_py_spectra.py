"""sigmill.signal's spectra and analytic signal against scipy.signal in float64."""

import inspect

import numpy as np
import pytest
import scipy.signal
from array_kinds import ON_GPU, kind_named, traffic
from sigmill import fft, signal
from spectra_cases import ROUNDS, SEED, assert_agrees, noise, pick, widened

REAL = ["int16", "float32", "float64"]
ALL = [*REAL, "complex64", "complex128"]
WINDOWS = ["hann", "boxcar", ("kaiser", 5.0), ("general_cosine", [0.6, 0.4]), None]
NAMES = "hilbert welch periodogram csd coherence spectrogram stft istft check_COLA check_NOLA"


def random_signal(rng, types=ALL):
    shape = list(rng.integers(1, 4, rng.integers(1, 5)))
    axis = int(rng.integers(-len(shape), len(shape)))
    shape[axis] = pick(rng, [200, 333, 512])
    return noise(rng, shape, pick(rng, types)), axis


def random_options(rng):
    segment = pick(rng, [16, 25, 37, 64])
    return {
        "fs": pick(rng, [1, 30000.06]),
        "window": pick(rng, WINDOWS) or rng.uniform(0.5, 1, segment),
        "nperseg": segment,
        "noverlap": pick(rng, [None, None, 0, 11, segment - 3, -1, -9]),
        "nfft": pick(rng, [None, None, 64, 75]),
        "detrend": pick(rng, [False, "constant", "linear", lambda part: part - part.mean()]),
    }


def check(name, *signals, device=None, bound=2e-6, **options):
    *scales, got = getattr(signal, name)(*signals, **options, device=device)
    *expected_scales, expected = getattr(scipy.signal, name)(*map(widened, signals), **options)
    case = name, [(x.shape, x.strides, x.dtype) for x in signals], options
    for scale, expected_scale in zip(scales, expected_scales, strict=True):
        assert_agrees(scale, expected_scale, "float64", case=case)
    assert_agrees(got, expected, np.result_type(*signals), bound, case)


@pytest.mark.parametrize("name", NAMES.split())
def test_arguments_are_scipys(name):
    ours = inspect.signature(getattr(signal, name)).parameters
    theirs = inspect.signature(getattr(scipy.signal, name)).parameters
    assert [key for key in ours if key != "device"] == list(theirs)
    for key, parameter in theirs.items():
        # Before 1.17, SciPy's names of windows had no ending.
        default = str(ours[key].default).replace("_periodic", "")
        assert default == str(parameter.default).replace("_periodic", "")


def test_hilbert():
    rng = np.random.default_rng(SEED)
    for _ in range(60 * ROUNDS):
        x, axis = random_signal(rng, REAL)
        length = pick(rng, [None, None, 1, 2, 101, 600])
        expected = scipy.signal.hilbert(widened(x), length, axis)
        assert_agrees(signal.hilbert(x, length, axis), expected, x.dtype, 1e-6)


@pytest.mark.parametrize("name", ["welch", "csd", "coherence"])
def test_averages(name):
    rng = np.random.default_rng(SEED)
    for _ in range(50 * ROUNDS):
        x, axis = random_signal(rng)
        options = random_options(rng)
        if name == "coherence" and options["window"] is WINDOWS[1]:
            options["detrend"] = False  # or bin 0 is rounding error over rounding error
        if name != "coherence":
            options["scaling"] = pick(rng, ["density", "spectrum"])
            options["average"] = pick(rng, ["mean", "median"])
            options["return_onesided"] = pick(rng, [True, False])
        signals = [x] if name == "welch" else [x, noise(rng, x.shape, x.dtype)]
        check(name, *signals, axis=axis, **options)


@pytest.mark.parametrize("name", ["csd", "coherence"])
@pytest.mark.parametrize(
    ("shapes", "axis"),
    [
        (((3, 2, 300), (300,)), -1),
        (((3, 1, 300), (2, 300)), -1),
        (((300, 1, 2), (300, 3, 1)), 0),
        (((2, 300, 3), (300, 1)), -2),
        (((2, 250), (2, 300)), 1),
    ],
)
def test_pairs_are_broadcast_and_padded(name, shapes, axis):
    rng = np.random.default_rng(SEED)
    x, y = noise(rng, shapes[0], "float32"), noise(rng, shapes[1], "float64")
    _, got = getattr(signal, name)(x, y, nperseg=32, axis=axis)
    if name == "coherence" and x.ndim != y.ndim:
        y = np.expand_dims(y, tuple(range(x.ndim - y.ndim)))
    _, expected = getattr(scipy.signal, name)(widened(x), y, nperseg=32, axis=axis)
    assert_agrees(got, expected, "float64")


def test_periodogram():
    rng = np.random.default_rng(SEED)
    for _ in range(30 * ROUNDS):
        x, axis = random_signal(rng)
        window, nfft = pick(rng, [None, "hann"]), pick(rng, [None, 101, 600])
        check("periodogram", x, window=window, nfft=nfft, axis=axis, fs=48000)


@pytest.mark.parametrize("name", ["stft", "spectrogram"])
def test_segments(name):
    rng = np.random.default_rng(SEED)
    for _ in range(80 * ROUNDS):
        x, axis = random_signal(rng)
        options = random_options(rng)
        options["return_onesided"] = x.dtype.kind != "c" and pick(rng, [True, False])
        if name == "stft":
            options["scaling"] = pick(rng, ["psd", "spectrum"])
            options["boundary"] = pick(rng, [None, "zeros", "constant", "even", "odd"])
            options["padded"] = pick(rng, [True, False])
        else:
            options["scaling"] = pick(rng, ["density", "spectrum"])
            options["mode"] = pick(rng, ["psd", "complex", "magnitude"])
        check(name, x, axis=axis, **options)


@pytest.mark.parametrize("axis", [0, 1, 2, -1, -2, -3])
def test_a_function_gets_the_segments_as_scipy_gives_them(axis):
    x, seen = noise(np.random.default_rng(SEED), (20, 24, 28), "float64"), []
    for module in (signal, scipy.signal):
        module.stft(x, nperseg=8, axis=axis, detrend=lambda part: seen.append(part.copy()) or part)
    assert np.array_equal(*seen)


@pytest.mark.parametrize("mode", ["angle", "phase"])
def test_angles(mode):
    x = noise(np.random.default_rng(SEED), (400, 3), "complex128")
    options = {"nperseg": 50, "axis": 0, "mode": mode, "return_onesided": False}
    expected = scipy.signal.spectrogram(x, **options)[2]
    np.testing.assert_allclose(signal.spectrogram(x, **options)[2], expected, atol=1e-10)


def test_inverse_of_any_spectra():
    rng = np.random.default_rng(SEED)
    for _ in range(80 * ROUNDS):
        segment, length = pick(rng, [(16, 16), (17, 17), (16, 21), (9, 32)])
        onesided = pick(rng, [True, False])
        shape = list(rng.integers(1, 4, rng.integers(2, 5)))
        time, freq = map(int, rng.permutation(len(shape))[:2] - pick(rng, [0, len(shape)]))
        shape[time] = pick(rng, [2, 3, 20])
        shape[freq] = (length // 2 + 1 if onesided else length) + pick(rng, [0, 0, 0, -2, 3])
        z = noise(rng, shape, pick(rng, ["float32", "complex64", "complex128"]))
        options = {
            "fs": 250,
            "window": pick(rng, ["boxcar", "hamming", rng.uniform(0.5, 1, segment)]),
            "nperseg": segment,
            "noverlap": pick(rng, [None, 0, 7]),
            "nfft": length,
            "input_onesided": onesided,
            "boundary": pick(rng, [True, False]),
            "time_axis": time,
            "freq_axis": freq,
            "scaling": pick(rng, ["psd", "spectrum"]),
        }
        t, got = signal.istft(z, **options)
        assert_agrees(got, scipy.signal.istft(widened(z), **options)[1], z.dtype, case=options)
        samples = got.shape[time % z.ndim - (freq % z.ndim < time % z.ndim)]
        assert np.array_equal(t, np.arange(samples) / 250)


def test_round_trip_on_each_device(device):
    x = noise(np.random.default_rng(SEED), (2, 96), "float32")
    z = signal.stft(x, nperseg=16, device=device)[2]
    assert_agrees(signal.istft(z, device=device)[1], widened(x), x.dtype)


@pytest.mark.parametrize("count", [6, 7, 8, 9])
def test_many_axes(count):
    rng = np.random.default_rng(SEED)
    x, y = (noise(rng, [2, 24, *[1] * (count - 4), 2, 3], "float64") for _ in range(2))
    for name in ("welch", "stft", "spectrogram"):
        check(name, x, nperseg=8, axis=1)
    check("csd", x, y, nperseg=8, axis=1)
    assert_agrees(signal.hilbert(x, axis=1), scipy.signal.hilbert(x, axis=1), x.dtype)
    z = signal.stft(x, nperseg=8, axis=1)[2]
    assert_agrees(np.moveaxis(signal.istft(z, freq_axis=1)[1], -1, 1), x, x.dtype)


CALLS = {
    "fft": lambda x, y: [fft.fft(x, 40, 1), fft.irfftn(x, (4, 9)), fft.ifftshift(x)],
    "hilbert": lambda x, y: [signal.hilbert(x, 70), signal.hilbert(x, axis=0)],
    "welch": lambda x, y: [*signal.welch(x, nperseg=16), *signal.periodogram(x, axis=1)],
    "csd": lambda x, y: [*signal.csd(x, y, nperseg=16), *signal.coherence(y, x, nperseg=16)],
    "spectrogram": lambda x, y: signal.spectrogram(x, nperseg=4, axis=1, mode="magnitude"),
    "stft": lambda x, y: signal.stft(x, window=y, nperseg=None),
    "istft": lambda x, y: signal.istft(x, window="hamming", time_axis=0, freq_axis=1),
}


@pytest.fixture(params=["cupy-mock", *ON_GPU])
def kind(request, monkeypatch):
    yield from kind_named(request.param, monkeypatch)


@pytest.mark.parametrize("name", CALLS)
def test_arrays_on_a_gpu(kind, name):
    rng = np.random.default_rng(SEED)
    x, y = noise(rng, (3, 5, 64), "float32"), noise(rng, (48,), "float32")
    for got, expected in zip(
        CALLS[name](kind.make(x), kind.make(y)), CALLS[name](x, y), strict=True
    ):
        assert kind.holds(got)
        assert kind.is_narrow or kind.read(got).dtype == expected.dtype
        assert np.linalg.norm(kind.read(got) - expected) <= 2e-6 * np.linalg.norm(expected)


def test_warm_calls_on_a_gpu_transfer_nothing(kind):
    x = kind.make(np.ones((2, 512), np.float32))
    for _ in range(2):
        before = traffic(kind.device)
        signal.welch(x)
        signal.istft(signal.stft(x)[2])
    assert traffic(kind.device) == before


def test_what_needs_the_host_is_refused_on_a_gpu(kind):
    x = kind.make(np.ones(300, np.float32))
    for options in ({"detrend": np.negative}, {"noverlap": -1}, {"mode": "phase"}):
        with pytest.raises(NotImplementedError, match="host memory"):
            signal.spectrogram(x, **options)
    with pytest.raises(NotImplementedError, match="workers"):
        fft.fft(x, workers=1)


def test_scales_are_the_callers_to_change():
    for _ in range(2):
        f, t, _ = signal.stft(np.ones(8), np.array(2.0), nperseg=4)
        assert (f.tolist(), t.tolist()) == ([0, 0.5, 1], [0, 1, 2, 3, 4])
        f[:] = t[:] = -1


def test_a_changed_window_is_noticed():
    x, window = noise(np.random.default_rng(SEED), (100,), "float64"), np.ones(10)
    for weight in (1, 5):
        window[3] = weight
        expected = scipy.signal.welch(x, window=window.copy())[1]
        assert_agrees(signal.welch(x, window=window)[1], expected, x.dtype)


def test_a_nan_stays_in_its_channel_and_segments():
    x = np.ones((3, 64), np.float32)
    x[1, 20] = np.nan
    assert np.isnan(signal.welch(x, nperseg=16)[1]).any(1).tolist() == [False, True, False]
    spoilt = np.isnan(signal.stft(x, nperseg=16)[2]).any(1)
    assert np.argwhere(spoilt).tolist() == [[1, 2], [1, 3]]


def test_empty_arrays():
    for shape in ((3, 0), (0, 300)):
        x = np.empty(shape, np.float32)
        averages = *signal.welch(x), *signal.csd(x, x + 1), *signal.coherence(x, x)
        for result in (*averages, *signal.stft(x), *signal.spectrogram(x, mode="phase")):
            assert result.shape == shape
    assert signal.hilbert(np.empty((0, 5))).shape == (0, 5)
    assert signal.istft(np.empty((2, 9, 0)))[1].shape == (2, 0)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: signal.welch(np.ones(10)), "nperseg=256 is greater"),
        (lambda: signal.coherence(np.arange(10), np.arange(10)), "nperseg=256 is greater"),
        (lambda: signal.stft(np.ones(10)), "nperseg=256 is greater"),
        (lambda: signal.spectrogram(np.ones(300, complex)), "x is complex"),
        (lambda: signal.istft(np.ones((9, 5)), boundary=False), "NOLA"),
    ],
)
def test_warnings_point_at_the_caller(call, words):
    with pytest.warns(UserWarning, match=words) as caught:
        call()
    assert [warning.filename for warning in caught] == [__file__]


X, Z = np.ones(300), np.ones((9, 5))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: signal.hilbert(X + 0j), ValueError, "must be real"),
        (lambda: signal.hilbert(X, 2**40), ValueError, r"2\^28"),
        (lambda: signal.welch(X, fs=0), ValueError, "fs is 0"),
        (lambda: signal.welch(X, nperseg=0), ValueError, "nperseg is 0"),
        (lambda: signal.welch(X, noverlap=256), ValueError, "noverlap is 256"),
        (lambda: signal.welch(X, nfft=255), ValueError, "nfft is 255"),
        (lambda: signal.welch(X, nfft=2**40), ValueError, r"2\^28"),
        (lambda: signal.periodogram(X, nfft=0), ValueError, "nfft is 0"),
        (lambda: signal.welch(X, detrend="cubic"), ValueError, "detrend is 'cubic'"),
        (lambda: signal.welch(X, detrend=np.diff), ValueError, "shape"),
        (lambda: signal.welch(X, scaling="psd"), ValueError, "scaling is 'psd'"),
        (lambda: signal.welch(X, average="mode"), ValueError, "average is 'mode'"),
        (lambda: signal.welch(X, window="sash"), ValueError, "sash"),
        (lambda: signal.welch(X, window=np.ones(301)), ValueError, "301 values"),
        (lambda: signal.welch(X, window=X, nperseg=8), ValueError, "nperseg is 8"),
        (lambda: signal.welch(X, window=X * 1j), NotImplementedError, "real windows"),
        (lambda: signal.welch(X, window=X * np.nan), ValueError, "finite"),
        (lambda: signal.csd(np.ones((2, 9)), np.ones((3, 9))), ValueError, "broadcast"),
        (lambda: signal.csd(X, X + 1, axis=1), IndexError, "axis"),
        (lambda: signal.stft(X, boundary="wrap"), ValueError, "boundary is 'wrap'"),
        (lambda: signal.spectrogram(X, mode="power"), ValueError, "mode is 'power'"),
        (lambda: signal.istft(X), ValueError, "1 axes"),
        (lambda: signal.istft(Z, time_axis=0), ValueError, "different axes"),
        (lambda: signal.istft(Z, noverlap=0), ValueError, "gap"),
        (lambda: signal.istft(Z, noverlap=-1), ValueError, "gaps"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()

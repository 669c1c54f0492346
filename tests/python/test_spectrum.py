"""Spectra against scipy.signal in float64."""

import ctypes
import itertools
import os
from ctypes import byref, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p

import numpy as np
import pytest
from libsigmill import TYPES, SigmillError, check, lib, noise, pointer, run_plan, view, widened
from scipy import signal

DETRENDS = [False, "constant", "linear"]
SCALINGS = {"density": 0, "psd": 0, "spectrum": 1}
EDGES = {None: 0, "zeros": 0, "constant": 1, "even": 3, "odd": 4}

# Even and odd segments, overlaps and transforms, among them a prime length.
SIZES = [
    {"nperseg": 256, "noverlap": None, "nfft": None},
    {"nperseg": 101, "noverlap": None, "nfft": None},
    {"nperseg": 100, "noverlap": 73, "nfft": 135},
    {"nperseg": 33, "noverlap": 20, "nfft": 64},
]


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("candidate", c_char_p),
        ("tune", c_int),
        *[(name, c_int64) for name in ("segment", "overlap", "fft_length")],
        ("window", c_void_p),
        ("rate", c_double),
        *[(name, c_int) for name in ("detrend", "scaling", "average")],
        *[(name, c_bool) for name in ("two_sided", "centred", "padded")],
        ("edge", c_int),
    )


def options_for(scipy):
    """The options that mean what these keywords of SciPy do."""
    window = signal.get_window(scipy["window"], scipy["nperseg"])
    options = Options(
        size=ctypes.sizeof(Options),
        segment=scipy["nperseg"],
        overlap=-1 if scipy["noverlap"] is None else scipy["noverlap"],
        fft_length=scipy["nfft"] or 0,
        window=None if scipy["window"] == "hann" else pointer(window),
        rate=scipy["fs"],
        detrend=DETRENDS.index(scipy.get("detrend", False)),
        scaling=SCALINGS[scipy.get("scaling", "density")],
        average=scipy.get("average") == "median",
        two_sided=not scipy.get("return_onesided", True),
        centred=bool(scipy.get("boundary")),
        padded=scipy.get("padded", False),
        edge=EDGES[scipy.get("boundary")],
    )
    options.keeps_alive = window
    return options


def run(device, kind, options, inputs, output):
    """Without options, the plan takes its defaults."""
    like = output if kind == "istft" else inputs[0]
    run_plan(device, kind, [like], options, inputs, [output])
    return output


def compute(device, kind, options, *inputs):
    x = inputs[0]
    segments, bins = c_int64(), c_int64()
    check(lib.sgm_spectrum_shape(byref(view(x)), byref(options), byref(segments), byref(bins)))
    shape = (segments.value, bins.value) if kind in ("stft", "spectrogram") else (bins.value,)
    dtype = np.result_type(x, np.complex64) if kind in ("stft", "csd") else x.real.dtype
    return run(device, kind, options, inputs, np.empty(x.shape[:-1] + shape, dtype))


def assert_close(got, wanted, case):
    assert got.shape == wanted.shape, case
    bound = 2e-6 if got.real.dtype == np.float32 else 1e-13
    assert np.linalg.norm(got - wanted) <= bound * np.linalg.norm(wanted), case


def cases(device, **choices):
    """Signals with SciPy's keywords: a seeded sample of the mixtures of choices, sizes and types.
    A GPU compiles kernels for each, so it takes few, and in single precision."""
    generator = np.random.default_rng(sum(map(len, choices.values())))
    types = list(TYPES) if device == "cpu" else ["float32", "complex64"]
    mixtures = list(itertools.product(SIZES, types, *choices.values()))
    count = (32 if device == "cpu" else 1) * (30 if os.environ.get("SIGMILL_TEST_FULL") else 1)
    for seed in generator.permutation(len(mixtures))[:count]:
        sizes, dtype, *chosen = mixtures[seed]
        x = noise((2, 3, 1000 + generator.integers(300)), dtype, seed)
        window = ["hann", "hamming", ("kaiser", 5)][generator.integers(3)]
        keywords = {**sizes, "fs": 250.0, "window": window}
        keywords.update(zip(choices, chosen, strict=True))
        if "scaling" in choices:
            keywords["return_onesided"] = x.dtype.kind == "f" and generator.integers(4) > 0
        yield x, keywords


def test_stft(device):
    choices = {"boundary": EDGES, "padded": [False, True], "scaling": ["spectrum", "psd"]}
    for x, scipy in cases(device, detrend=DETRENDS, **choices):
        wanted = signal.stft(widened(x), **scipy)[2].swapaxes(-1, -2)
        assert_close(compute(device, "stft", options_for(scipy), x), wanted, scipy)


def test_spectrogram(device):
    for x, scipy in cases(device, detrend=DETRENDS, scaling=["density", "spectrum"]):
        scipy["noverlap"] = scipy["noverlap"] or scipy["nperseg"] // 8
        wanted = signal.spectrogram(widened(x), **scipy)[2].swapaxes(-1, -2)
        assert_close(compute(device, "spectrogram", options_for(scipy), x), wanted, scipy)


def test_istft_of_spectra_that_no_signal_has(device):
    for x, scipy in cases(device, boundary=[None, "zeros"], scaling=["spectrum", "psd"]):
        if not scipy["boundary"]:
            scipy["window"] = "hamming"
        options = options_for(scipy)
        shape = signal.stft(x, **scipy)[2].swapaxes(-1, -2).shape
        spectra = noise(shape, np.result_type(x, np.complex64))
        scipy["input_onesided"] = scipy.pop("return_onesided")
        wanted = signal.istft(widened(spectra), time_axis=-2, freq_axis=-1, **scipy)[1]
        wanted = wanted.real if x.dtype.kind == "f" else wanted
        got = run(device, "istft", options, [spectra], np.empty(wanted.shape, x.dtype))
        assert_close(got, wanted, scipy)


@pytest.mark.parametrize("average", ["mean", "median"])
def test_welch(device, average):
    for x, scipy in cases(device, detrend=DETRENDS, scaling=["density", "spectrum"]):
        scipy["average"] = average
        wanted = signal.welch(widened(x), **scipy)[1]
        assert_close(compute(device, "welch", options_for(scipy), x), wanted, scipy)


def echo_of(x):
    return np.roll(x, 3, axis=-1) + noise(x.shape, x.dtype, seed=2**20)


def test_csd(device):
    choices = {"scaling": ["density", "spectrum"], "average": ["mean", "median"]}
    for x, scipy in cases(device, detrend=DETRENDS, **choices):
        wanted = signal.csd(widened(x), widened(echo_of(x)), **scipy)[1]
        assert_close(compute(device, "csd", options_for(scipy), x, echo_of(x)), wanted, scipy)


def test_coherence(device):
    for x, scipy in cases(device, detrend=DETRENDS):
        wanted = signal.coherence(widened(x), widened(echo_of(x)), **scipy)[1]
        assert_close(compute(device, "coherence", options_for(scipy), x, echo_of(x)), wanted, scipy)


def test_no_options_are_the_defaults_of_scipy():
    x = noise((3, 2001), "float64")
    spectra = signal.stft(x)[2].swapaxes(-1, -2).copy()
    power = signal.welch(x)[1]
    assert_close(run("cpu", "stft", None, [x], np.empty_like(spectra)), spectra, "STFT")
    assert_close(run("cpu", "istft", None, [spectra], np.empty_like(x)), x, "inverse")
    assert_close(run("cpu", "welch", None, [x], np.empty_like(power)), power, "Welch")


@pytest.mark.parametrize("segment", [4096, 30000, 65537])
def test_long_segments_of_a_strided_signal(segment):
    x = noise((400_000, 3), "float32").T[::-1]
    for average in ("mean", "median"):
        scipy = {**SIZES[0], "nperseg": segment, "fs": 1, "window": "hann", "average": average}
        wanted = signal.welch(widened(x), detrend="linear", **scipy)[1]
        options = options_for({**scipy, "detrend": "linear"})
        assert_close(compute("cpu", "welch", options, x), wanted, scipy)


def test_an_uncentred_inverse_loses_the_samples_that_scipy_does():
    scipy = {**SIZES[0], "nperseg": 2048, "fs": 1, "window": "hann", "scaling": "spectrum"}
    spectra = signal.stft(noise(8192, "float64"), boundary=None, **scipy)[2]
    with pytest.warns(UserWarning, match="NOLA"):
        wanted = signal.istft(spectra, boundary=False, **scipy)[1]
    got = run("cpu", "istft", options_for(scipy), [spectra.T.copy()], np.empty(8192))
    assert np.abs(got[:3]).max() < 1e-9
    assert np.abs(got - wanted).max() < 1e-9


def test_a_window_longer_than_the_signal_is_not_shortened():
    with pytest.raises(SigmillError, match="256 samples is longer than the signal, which has 255"):
        run("cpu", "welch", None, [noise(255, "float32")], np.empty(129, "float32"))


def test_empty_spectra_may_have_any_strides():
    none = np.lib.stride_tricks.as_strided(np.empty(1, "complex64"), (0, 4, 129), (0, 0, 0))
    x = np.empty((0, 300), "float32")
    assert run("cpu", "stft", None, [x], none).size == 0
    assert run("cpu", "istft", None, [none], x).size == 0


def test_an_output_in_the_order_of_scipy_is_told_what_it_has():
    with pytest.raises(SigmillError, match=r"of size 4 and stride 1; .* of size 129 and stride 1"):
        run("cpu", "stft", None, [noise(300, "float32")], np.empty((129, 4), "complex64"))

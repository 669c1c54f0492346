"""Signals, and stages with what SciPy and NumPy make of them, for the tests of Pipeline."""

import numpy as np
from scipy import ndimage, signal
from sigmill._description import Description
from sigmill._lazy import LazySignal

RATE = 1000


def noise(*shape, dtype="float64", seed=0):
    x = np.random.default_rng(seed).standard_normal(shape)
    return (x * 100).astype(dtype)


def mixed_noise(channels, samples, seed=0):
    return noise(channels, channels, seed=seed + 1) / 100 @ noise(channels, samples, seed=seed)


def butter(cut, kind):
    return signal.butter(4, cut, kind, fs=RATE, output="sos")


def zca(x):
    variances, vectors = np.linalg.eigh(np.cov(x, bias=True))
    return vectors / np.sqrt(variances + 1e-6 * variances.mean()) @ vectors.T


def bandpass(x):
    return signal.sosfiltfilt(butter([50, 200], "bandpass"), x)


def less_median(x):
    return x - np.median(x, axis=-2, keepdims=True)


def mix(x):
    return x * np.exp(2j * np.pi * 123 * np.arange(x.shape[-1]) / RATE)


# One of each kind: zero phase, causal, rising and falling rates, by position, across channels.
CASES = {
    "bandpass:50,200 reference:median": lambda x: less_median(bandpass(x)),
    "highpass:20,phase=causal": lambda x: signal.sosfilt(butter(20, "highpass"), x),
    "resample:300 gain:2": lambda x: 2 * signal.resample_poly(x, 3, 10, axis=-1),
    "mix:123 resample:1500": lambda x: signal.resample_poly(mix(x), 3, 2, axis=-1),
    "median:7 bipolar": lambda x: -np.diff(ndimage.median_filter(x, 7, axes=[-1]), axis=-2),
}


def assert_close(got, wanted, peak=400):
    """Within the bound of recursive filters, which is a share of the input's peak."""
    assert got.shape == wanted.shape
    bound = 1e-8 if got.dtype.char in "dD" else 1e-5
    assert np.max(np.abs(got - wanted), initial=0) <= bound * peak


class Counted(LazySignal):
    """An array as a lazy signal, which notes the ranges that are read."""

    def __init__(self, x):
        self.x, self.reads = x, []

    @property
    def description(self):
        return Description(
            len(self.x), rate=RATE, samples=self.x.shape[1], stored_type=self.x.dtype
        )

    def _read(self, first, out):
        self.reads.append((first, first + out.shape[1]))
        out[...] = self.x[:, first : first + out.shape[1]]

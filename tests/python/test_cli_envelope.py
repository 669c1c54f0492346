"""sigmill envelope, against NumPy."""

from itertools import pairwise

import numpy as np
import pytest
from program import assert_accurate, noise, sigmill
from scipy import ndimage


def envelope(samples, width, *words):
    np.save("in.npy", samples)
    sigmill("envelope", "in.npy", "out.npy", "--time-axis", 1, "--width", width, *words)
    return np.load("out.npy")


def reference(samples, width):
    result = np.full((len(samples), width, 2), np.nan)
    starts = [x * samples.shape[1] // width for x in range(width + 1)]
    for x, (start, end) in enumerate(pairwise(starts)):
        if end > start:
            result[:, x, 0] = np.fmin.reduce(samples[:, start:end], axis=1)
            result[:, x, 1] = np.fmax.reduce(samples[:, start:end], axis=1)
    return result


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
@pytest.mark.parametrize(("width", "chunk"), [(1, 700), (333, 64), (5003, 999), (8000, "1M")])
def test_columns_are_exact(device, dtype, width, chunk):
    samples = noise(3, 5003, dtype)
    result = envelope(samples, width, "--chunk", chunk, "--device", device)
    assert result.dtype == (np.float64 if dtype == np.float64 else np.float32)
    np.testing.assert_array_equal(result, reference(samples, width))


@pytest.mark.parametrize(
    ("samples", "wanted"),
    [
        ([0, 0, 0, -4, 0, 0, 0, 0, 0, 7], [(0, 0), (-4, 0), (0, 0), (0, 7)]),
        ([np.nan, 2, -1, *[np.nan] * 3, 5, np.nan, np.nan], [(-1, 2), (np.nan, np.nan), (5, 5)]),
        ([np.inf, 1, -np.inf, np.nan], [(1, np.inf), (-np.inf, -np.inf)]),
        ([], [(np.nan, np.nan)] * 2),
    ],
    ids=["last column", "all-NaN column", "infinities", "empty signal"],
)
def test_small_cases(device, samples, wanted):
    result = envelope(np.float32([samples]), len(wanted), "--device", device)
    np.testing.assert_array_equal(result, [wanted])


def test_a_filtered_part(device):
    samples = noise(4, 3000)
    part = ["--rate", "1k", "--from", 0.5, "--to", 2.25, "--channels", "1-2"]
    result = envelope(samples, 100, "gaussian:2", *part, "--device", device)
    smooth = ndimage.gaussian_filter1d(samples.astype(np.float64), 2)
    assert_accurate(result, reference(smooth[1:3, 500:2250], 100))


def test_type_and_scale():
    result = envelope(np.float32([[1, -2, 3, 100]]), 2, "--dtype", "int8", "--scale", 0.5)
    assert (result.dtype, result.tolist()) == (np.int8, [[[-4, 2], [6, 127]]])


def test_the_most_columns():
    samples = noise(1, 2**21)
    pairs = np.sort(samples.reshape(1, -1, 2))
    np.testing.assert_array_equal(envelope(samples, 2**20), pairs)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_complex_channel_takes_two_rows(device, channels):
    samples = noise(channels, 1000, np.complex64)
    np.save("in.npy", samples)
    sigmill("envelope", "in.npy", "out.npy", "--width", 10, "--chunk", 333, "--device", device)
    columns = np.stack([samples.real, samples.imag], axis=1).reshape(2 * channels, 10, 100)
    wanted = np.stack([columns.min(axis=-1), columns.max(axis=-1)], axis=-1)
    np.testing.assert_array_equal(np.load("out.npy"), wanted, strict=True)

"""The reference and median stages, against NumPy and SciPy."""

import numpy as np
import pytest
from program import assert_accurate, filtered, noise, refused
from scipy import ndimage

EDGES = {"zeros": "constant", "nearest": "nearest", "reflect": "reflect", "mirror": "mirror"}


def referenced(samples, statistic, excluded=()):
    return samples - statistic(np.delete(samples, excluded, axis=0), axis=0)


@pytest.mark.parametrize("channels", [383, 384])
def test_a_median_reference_is_exact(device, channels):
    samples = noise(channels, 700, np.int16)
    result = filtered(samples, "reference:median", "--device", device, "--chunk", 300)
    np.testing.assert_array_equal(result, referenced(samples.astype(np.float32), np.median))


def test_excluded_channels_enter_no_reference_but_have_one():
    samples = noise(14, 500, np.float64)
    samples[11] = np.nan
    samples[3, 77] = np.nan
    result = filtered(samples, "reference:median,exclude=1+10-12")
    np.testing.assert_array_equal(result, referenced(samples, np.median, [1, 10, 11, 12]))


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_a_mean_reference(dtype):
    samples = noise(9, 2000, dtype)
    wanted = referenced(samples.astype(np.result_type(dtype, np.float64)), np.mean, [8])
    assert_accurate(filtered(samples, "reference:mean,exclude=8"), wanted)


def test_medians_take_the_parts_of_a_complex_signal_apart():
    samples = noise(6, 500, np.complex64)
    result = filtered(samples, "reference:median", "median:5", "--chunk", 99)
    for part in (np.real, np.imag):
        wanted = ndimage.median_filter(referenced(part(samples), np.median), (1, 5))
        np.testing.assert_array_equal(part(result), wanted)


@pytest.mark.parametrize(("edge", "width"), list(zip(EDGES, [1, 9, 31, 1001], strict=True)))
def test_a_running_median_is_scipys(edge, width):
    samples = noise(3, 9000)
    result = filtered(samples, f"median:{width},edge={edge}", "--chunk", 1000)
    wanted = [ndimage.median_filter(row, width, mode=EDGES[edge]) for row in samples]
    np.testing.assert_array_equal(result, wanted)


@pytest.mark.parametrize(
    ("option", "pad"),
    [("", {"mode": "symmetric"}), (",edge=odd", {"mode": "reflect", "reflect_type": "odd"})],
)
def test_a_signal_may_be_shorter_than_the_window(device, option, pad):
    samples = noise(2, 5, np.int16)
    padded = np.pad(samples.astype(np.float32), ((0, 0), (16, 16)), **pad)
    wanted = np.median(np.lib.stride_tricks.sliding_window_view(padded, 33, axis=1), axis=2)
    result = filtered(samples, f"median:33{option}", "--device", device)
    np.testing.assert_array_equal(result, wanted)


@pytest.mark.parametrize(
    ("stage", "status", "naming"),
    [
        ("reference", 2, "write reference:mean|median"),
        ("reference:mean,median", 2, "it takes one word"),
        ("reference:mode", 2, "'mode' is not one of mean|median"),
        ("reference:mean,by=probe", 2, "all|shank"),
        ("reference:mean,exclude=", 2, "like 1+10-12"),
        ("reference:mean,exclude=1+", 2, "like 1+10-12"),
        ("reference:mean,exclude=2-1", 2, "like 1+10-12"),
        ("reference:mean,exclude=4", 1, "the channels are 0 to 3"),
        ("reference:mean,exclude=0-3", 1, "exclude fewer"),
        ("reference:mean,ring=30", 2, "like 30-100"),
        ("reference:mean,ring=30-100", 1, "a ring needs positions"),
        ("median:4", 1, "the width is 4; it must be an odd number"),
        ("median:2.5", 1, "the width is 2.5"),
        ("median:1e30", 1, "1048575"),
    ],
)
def test_bad_stages_are_refused(stage, status, naming):
    np.save("in.npy", noise(4, 100))
    refused("run", "in.npy", "out.npy", stage, status=status, naming=naming)

"""Convolution and correlation against scipy.signal in float64."""

import ctypes
import itertools
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p

import numpy as np
import pytest
from libsigmill import TYPES, lib, noise, pointer, run_plan, widened
from program import assert_accurate
from scipy import signal

MODES = ["full", "same", "valid"]
OPERATIONS = ["convolve", "correlate"]

lib.sgm_convolve_length.argtypes = c_int64, c_int64, c_int
lib.sgm_convolve_length.restype = c_int64


class Options(ctypes.Structure):
    _fields_ = (
        *[("size", c_size_t), ("candidate", c_char_p), ("tune", c_int)],
        *[("taps", c_void_p), ("tap_count", c_int64), ("complex_taps", c_bool), ("mode", c_int)],
    )


def compute(device, operation, x, kernel, mode):
    options = Options(
        size=ctypes.sizeof(Options),
        taps=pointer(kernel),
        tap_count=len(kernel),
        complex_taps=np.iscomplexobj(kernel),
        mode=MODES.index(mode),
    )
    length = lib.sgm_convolve_length(x.shape[-1], len(kernel), options.mode)
    dtype = np.result_type(x, np.complex64) if options.complex_taps else x.dtype
    y = np.empty((*x.shape[:-1], length), dtype)
    run_plan(device, operation, [x], options, [x], [y])
    return y


def assert_as_scipy(device, operation, x, kernel, mode, method):
    oracle = getattr(signal, operation)
    wanted = np.apply_along_axis(oracle, -1, widened(x), kernel, mode, method)
    assert_accurate(compute(device, operation, x, kernel, mode), wanted)


@pytest.mark.parametrize("operation", OPERATIONS)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("method", ["direct", "fft"])
def test_every_pair_of_short_lengths(operation, mode, method):
    kinds = ["float64", "complex128"]
    for samples, taps, *types in itertools.product(range(1, 7), range(1, 7), kinds, kinds):
        x, kernel = noise((3, samples), types[0]), noise(taps, types[1], seed=1)
        assert_as_scipy("cpu", operation, x, kernel, mode, method)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("kernel_type", ["float64", "complex128"])
@pytest.mark.parametrize(("samples", "taps"), [(20_000, 130), (40_001, 33_001), (100, 33_000)])
def test_long_kernels_on_a_strided_signal(dtype, kernel_type, samples, taps):
    x, kernel = noise((samples, 2, 2), dtype).T[::-1], noise(taps, kernel_type, seed=1)
    for operation, mode in zip(itertools.cycle(OPERATIONS), MODES):
        assert_as_scipy("cpu", operation, x, kernel, mode, "fft")


def test_a_matched_filter_on_each_device(device):
    chirp = np.exp(1j * np.pi * np.arange(30) ** 2 / 30)
    x = noise((2, 5000), "complex64")
    x[:, 1234:1264] += 3 * chirp
    assert_as_scipy(device, "correlate", x, chirp, "full", "fft")
    peaks = np.abs(compute(device, "correlate", x, chirp, "valid")).argmax(axis=-1)
    assert list(peaks) == [1234, 1234]

"""upfirdn, resample_poly and decimate against scipy.signal in float64."""

import ctypes
import itertools
from ctypes import c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p

import numpy as np
import pytest
from libsigmill import lib, noise, pointer, run_plan, widened
from program import assert_accurate
from scipy import signal

EDGES = ["constant", "edge", "symmetric", "reflect", "antireflect"]
HEAD = [("size", c_size_t), ("candidate", c_char_p), ("tune", c_int)]
TAPS = [("taps", c_void_p), ("tap_count", c_int64)]
RATIO = [("up", c_int64), ("down", c_int64)]

lib.sgm_upfirdn_length.argtypes = [c_int64] * 4
lib.sgm_resample_poly_length.argtypes = [c_int64] * 3
lib.sgm_upfirdn_length.restype = lib.sgm_resample_poly_length.restype = c_int64


class Upfirdn(ctypes.Structure):
    _fields_ = (*HEAD, *TAPS, *RATIO, ("edge", c_int))


class ResamplePoly(ctypes.Structure):
    _fields_ = (*HEAD, *RATIO, ("quality", c_int), ("edge", c_int), *TAPS)


class Decimate(ctypes.Structure):
    _fields_ = (
        *HEAD,
        *[("factor", c_int64), ("order", c_int64), ("filter", c_int), ("zero_phase", c_bool)],
    )


def compute(device, operation, x, length, options):
    options.size = ctypes.sizeof(options)
    y = np.empty((*x.shape[:-1], length), x.dtype)
    run_plan(device, operation, [x], options, [x], [y])
    return y


@pytest.mark.parametrize("edge", EDGES)
def test_upfirdn_of_short_signals(edge):
    for samples, count, up, down in itertools.product(
        [2, 5, 9], [1, 2, 7, 31], *[[1, 2, 3, 6]] * 2
    ):
        x, taps = noise((2, samples), "float64"), noise(count, "float64", seed=1)
        options = Upfirdn(taps=pointer(taps), tap_count=count, up=up, down=down)
        options.edge = EDGES.index(edge)
        length = lib.sgm_upfirdn_length(samples, count, up, down)
        wanted = signal.upfirdn(taps, x, up, down, mode=edge)
        assert_accurate(compute("cpu", "upfirdn", x, length, options), wanted)


@pytest.mark.parametrize("count", [0, 1, 8, 33])
def test_resample_poly_with_any_taps(count):
    taps = noise(count, "float64", seed=1)
    for samples, up, down in itertools.product([1, 2, 50], *[[1, 2, 3, 10]] * 2):
        x = noise((2, 3, samples), "float64")
        options = ResamplePoly(up=up, down=down, taps=count and pointer(taps), tap_count=count)
        length = lib.sgm_resample_poly_length(samples, up, down)
        wanted = signal.resample_poly(x, up, down, -1, taps if count else ("kaiser", 5))
        assert_accurate(compute("cpu", "resample_poly", x, length, options), wanted)


def assert_decimates_as_scipy(device, x, factor, order, kind, zero_phase):
    options = Decimate(factor=factor, order=order, filter=kind == "fir", zero_phase=zero_phase)
    length = lib.sgm_resample_poly_length(x.shape[-1], 1, factor)
    result = compute(device, "decimate", x, length, options)
    wanted = signal.decimate(widened(x), factor, order or None, kind, zero_phase=zero_phase)
    if kind == "fir":
        assert_accurate(result, wanted)
    else:
        assert result.shape == wanted.shape
        bound = 1e-5 if x.dtype == np.float32 else 1e-10
        assert np.abs(result - wanted).max() < bound * np.abs(x).max()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kind", ["iir", "fir"])
@pytest.mark.parametrize("zero_phase", [True, False])
def test_decimate(dtype, kind, zero_phase):
    for shape, factor, order in [((28,), 2, 0), ((2, 3, 1001), 12, 0), ((3, 900), 5, 3)]:
        x = noise(shape, dtype) + 2
        assert_decimates_as_scipy("cpu", x, factor, order, kind, zero_phase)
        assert_decimates_as_scipy("cpu", np.asfortranarray(x), factor, order, kind, zero_phase)


def test_decimate_on_each_device(device):
    assert_decimates_as_scipy(device, noise((3, 5000), "float32"), 12, 0, "iir", True)

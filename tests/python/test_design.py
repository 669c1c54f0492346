"""Windows and filter design against SciPy."""

import ctypes
from ctypes import byref, c_bool, c_double, c_int, c_int64, c_size_t, c_void_p

import numpy as np
import pytest
from libsigmill import check, lib, pointer
from scipy import ndimage, signal

WINDOWS = [
    *["hamming", "hann", "boxcar", "triang", "bartlett", "blackman", "blackmanharris"],
    *["nuttall", "flattop", "cosine"],
    *[("kaiser", beta) for beta in (0, 0.5, 8.6, -5, 24.9, 25.1, 100, 300)],
    *[("gaussian", deviation) for deviation in (0.3, 7)],
    *[("tukey", fraction) for fraction in (-1, 0, 0.01, 0.25, 0.5, 0.99, 1, 2)],
]


class FirwinOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("cutoffs", c_void_p),
        ("cutoff_count", c_int),
        ("rate", c_double),
        ("pass_zero", c_bool),
        ("scale", c_bool),
        ("window", c_int),
        ("window_parameter", c_double),
    )


def parse(window):
    text = window if isinstance(window, str) else "{}:{}".format(*window)
    kind, parameter = c_int(), c_double()
    check(lib.sgm_window_parse(text.encode(), byref(kind), byref(parameter)))
    return kind, parameter


def assert_firwin_matches(count, cutoffs, pass_zero, scale=True, window="hamming"):
    cutoffs = np.array(cutoffs, float)
    size = ctypes.sizeof(FirwinOptions)
    options = FirwinOptions(
        size, pointer(cutoffs), len(cutoffs), 30000, pass_zero, scale, *parse(window)
    )
    taps = np.empty(count)
    check(lib.sgm_firwin(byref(options), c_int64(count), pointer(taps)))
    wanted = signal.firwin(
        count, cutoffs, window=window, pass_zero=pass_zero, scale=scale, fs=30000
    )
    assert np.linalg.norm(taps - wanted) <= 1e-13 * np.linalg.norm(wanted)


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_windows(window, periodic):
    for count in (1, 2, 3, 4, 5, 64, 129, 1000):
        values = np.empty(count)
        check(lib.sgm_window(*parse(window), c_bool(periodic), c_int64(count), pointer(values)))
        wanted = signal.get_window(window, count, fftbins=periodic)
        np.testing.assert_allclose(values, wanted, rtol=0, atol=1e-13)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("pass_zero", [False, True])
@pytest.mark.parametrize("cutoffs", [[300], [14000], [300, 6000], [1e3, 2e3, 5e3], [1, 9, 90, 900]])
def test_firwin_bands(cutoffs, pass_zero, scale):
    needs_odd = pass_zero == (len(cutoffs) % 2 == 0)
    for count in (1, 3, 129, 2049) if needs_odd else (1, 2, 3, 128, 129, 2048):
        assert_firwin_matches(count, cutoffs, pass_zero, scale)


@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_firwin_windows(window):
    assert_firwin_matches(65, [300, 6000], False, window=window)


@pytest.mark.parametrize("truncate", [0, 2.5, 4])
@pytest.mark.parametrize("sigma", [0.1, 0.125, 1, 2.6, 300])
def test_gaussian_taps(sigma, truncate):
    count = c_int64()
    check(lib.sgm_gaussian_taps(c_double(sigma), c_double(truncate), byref(count), None))
    taps = np.empty(count.value)
    check(lib.sgm_gaussian_taps(c_double(sigma), c_double(truncate), byref(count), pointer(taps)))
    impulse = signal.unit_impulse(count.value + 2, "mid")
    wanted = ndimage.gaussian_filter1d(impulse, sigma, truncate=truncate, mode="constant")
    np.testing.assert_allclose(np.pad(taps, 1), wanted, rtol=1e-13, atol=0)

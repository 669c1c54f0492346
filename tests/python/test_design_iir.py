"""The design of recursive filters against SciPy."""

import ctypes
import functools
from ctypes import byref, c_double, c_int, c_int64, c_size_t

import numpy as np
import pytest
from libsigmill import check, lib, noise, pointer
from scipy import signal

FAMILIES = ["butter", "cheby1", "cheby2", "bessel_phase", "bessel_delay", "bessel_mag"]
BANDS = ["lowpass", "highpass", "bandpass", "bandstop"]
RATE = 30000
CUTOFFS = [[0.3], [300], [6000], [7500], [14700]]
EDGES = [[0.5, 300], [300, 6000], [49, 51], [3, 14000], [9000, 14700]]


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("family", c_int),
        ("band", c_int),
        ("order", c_int),
        ("cutoffs", c_double * 2),
        ("rate", c_double),
        ("ripple", c_double),
        ("attenuation", c_double),
    )


def sections_from(function, *arguments):
    count, sections = c_int(), np.empty((64, 6))
    check(function(*arguments, byref(count), pointer(sections)))
    return sections[: count.value]


def iirfilter(family, band, order, cutoffs, ripple=0.5, attenuation=60):
    kind = FAMILIES.index(family), BANDS.index(band)
    options = Options(
        ctypes.sizeof(Options), *kind, order, tuple(cutoffs), RATE, ripple, attenuation
    )
    return sections_from(lib.sgm_iirfilter, byref(options))


def scipy_iirfilter(family, band, order, cutoffs, ripple=0.5, attenuation=60):
    return signal.iirfilter(
        order, np.squeeze(cutoffs), ripple, attenuation, band, False, family, "sos", RATE
    )


def tf2sos(b, a):
    b, a = np.array(b, float), np.array(a, float)
    return sections_from(lib.sgm_tf2sos, pointer(b), len(b), pointer(a), len(a))


def response(function, numbers, count, frequencies):
    values = np.empty(len(frequencies), complex)
    where = c_double(RATE), pointer(frequencies), c_int64(len(frequencies))
    check(function(pointer(numbers), count, *where, pointer(values)))
    return values


def assert_same_sections(got, wanted, tolerance):
    """Each numerator and denominator, relative to its own size."""
    got, wanted = got.reshape(-1, 3), wanted.reshape(-1, 3)
    size = np.abs(wanted).max(axis=1, keepdims=True)
    np.testing.assert_allclose(got / size, wanted / size, rtol=0, atol=tolerance)


@pytest.mark.parametrize("band", BANDS)
@pytest.mark.parametrize("family", FAMILIES)
def test_sections_are_scipys_in_its_order(family, band):
    """The tolerance is SciPy's own error: its smaller root of a wide band comes by cancellation."""
    for cutoffs in EDGES if band.startswith("band") else CUTOFFS:
        for order in (1, 2, 3, 4, 5, 8, 17):
            design = family, band, order, cutoffs
            assert_same_sections(iirfilter(*design), scipy_iirfilter(*design), 3e-12)


@pytest.mark.parametrize("band", BANDS)
@pytest.mark.parametrize("family", FAMILIES)
def test_highest_orders(family, band):
    for order in (63, 64):
        design = family, band, order, [300, 6000] if band.startswith("band") else [2000]
        assert_same_sections(iirfilter(*design), scipy_iirfilter(*design), 1e-12)


def test_bessel_poles_of_every_order():
    for order in range(1, 65):
        design = "bessel_phase", "lowpass", order, [5000]
        assert_same_sections(iirfilter(*design), scipy_iirfilter(*design), 1e-12)


@pytest.mark.parametrize("decibels", [0.01, 3, 20, 120])
@pytest.mark.parametrize("family", ["cheby1", "cheby2"])
def test_ripple_and_attenuation(family, decibels):
    for order in (3, 6):
        design = family, "bandpass", order, [300, 6000], decibels, decibels
        assert_same_sections(iirfilter(*design), scipy_iirfilter(*design), 1e-12)


def test_a_band_around_a_quarter_of_the_rate_is_the_same_filter():
    """Its poles tie in pairs, so rounding decides the order of SciPy's sections."""
    design = "butter", "bandpass", 5, [6000, 9000]
    x = noise(500, float)
    wanted = signal.sosfilt(scipy_iirfilter(*design), x)
    np.testing.assert_allclose(signal.sosfilt(iirfilter(*design), x), wanted, rtol=0, atol=1e-13)


@pytest.mark.parametrize(("frequency", "quality"), [(50, 30), (0.5, 2), (14000, 1), (7500, 1e4)])
def test_notch(frequency, quality):
    section = np.empty(6)
    check(lib.sgm_iirnotch(*map(c_double, (frequency, quality, RATE)), pointer(section)))
    assert_same_sections(section, np.hstack(signal.iirnotch(frequency, quality, RATE)), 1e-15)


@pytest.mark.parametrize("band", BANDS)
def test_response_and_steady_state_of_sections(band):
    sections = scipy_iirfilter("cheby1", band, 5, [900, 6000] if "band" in band else [900])
    scaled = sections * [[-3], *[[0.7]] * (len(sections) - 1)]
    frequencies = np.linspace(-RATE, RATE, 1001)
    got = response(lib.sgm_sosfreqz, scaled, len(scaled), frequencies)
    wanted = signal.sosfreqz(sections, frequencies, fs=RATE)[1]
    np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-12)

    state = np.empty((len(sections), 2))
    check(lib.sgm_sosfilt_zi(pointer(scaled), len(scaled), pointer(state)))
    np.testing.assert_allclose(state, signal.sosfilt_zi(sections), rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize("count", [1, 2, 129])
def test_response_of_taps(count):
    taps, frequencies = noise(count, float), np.linspace(-RATE, RATE, 301)
    got = response(lib.sgm_freqz, taps, c_int64(count), frequencies)
    wanted = signal.freqz(taps, 1, frequencies, fs=RATE)[1]
    np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-13 * np.abs(taps).sum())


@pytest.mark.parametrize("order", [1, 2, 3, 6, 7])
def test_tf2sos_of_distinct_roots_is_scipys(order):
    for b, a in signal.ellip(order, 1, 40, 0.3), signal.cheby2(order, 40, 0.6, "highpass"):
        assert_same_sections(tf2sos(3 * b, 3 * a), signal.tf2sos(b, a), 1e-10)


def power(factor, exponent):
    return functools.reduce(np.convolve, [factor] * exponent)


TRANSFER_FUNCTIONS = {
    "a gain": ([3], [2]),
    "nothing": ([0, 0, 0], [1, 0.5]),
    "a delay": ([0, 0, 0, 2, 1], [1, -0.5]),
    "trailing zeros": ([1, 2, 0, 0], [1, 0.5, 0, 0, 0]),
    "a Butterworth low-pass": signal.butter(12, 0.4),
    "a Butterworth band-stop": signal.butter(5, [0.3, 0.6], "bandstop"),
    "a tiny numerator": (1e-30 * power([1, 1], 4), [1, -0.5]),
    "a zero 40 times": (power([1, 1], 40), [1]),
    "a pole 8 times": ([1], power([1, -0.5], 8)),
    "a pair of poles 4 times": ([1, -1], power([1, -1, 0.5], 4)),
    "a moving sum 3 times": (power(np.ones(8), 3), [1]),
    "a comb": ([1, *[0] * 31, -1], [1, *[0] * 31, -0.5]),
    "taps that end in rounding error": (signal.firwin(21, 0.2), [1]),
}


@pytest.mark.parametrize("name", TRANSFER_FUNCTIONS)
def test_tf2sos_keeps_the_filter(name):
    b, a = TRANSFER_FUNCTIONS[name]
    frequencies = np.linspace(0, RATE / 2, 500)
    sections = tf2sos(b, a)
    got = response(lib.sgm_sosfreqz, sections, len(sections), frequencies)
    wanted = signal.freqz(b, a, frequencies, fs=RATE)[1]
    assert np.linalg.norm(got - wanted) <= 1e-11 * np.linalg.norm(wanted)


def test_tf2sos_of_random_numerators():
    frequencies = np.linspace(0, RATE / 2, 200)
    for count in (*range(1, 40), 128, 129):
        b = noise(count, float, seed=count)
        sections = tf2sos(b, [1])
        got = response(lib.sgm_sosfreqz, sections, len(sections), frequencies)
        wanted = signal.freqz(b, 1, frequencies, fs=RATE)[1]
        assert np.linalg.norm(got - wanted) <= 1e-12 * np.linalg.norm(wanted)

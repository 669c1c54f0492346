"""sigmill.signal's designs and responses against SciPy's."""

import inspect

import numpy as np
import pytest
import scipy.signal as ref
from sigmill import signal

BANDS = {"low": 0.2, "high": 0.3, "bandpass": [0.1, 0.3], "bandstop": [0.2, 0.7]}


def assert_same(ours, theirs):
    for actual, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(actual, expected, 1e-9, 1e-12 * np.abs(expected).max())


@pytest.mark.parametrize("name", signal.__all__)
def test_arguments_and_defaults_are_scipys(name):
    def listed(function):
        parameters = inspect.signature(function).parameters.values()
        return [(p.name, p.default) for p in parameters if p.name != "device"]

    theirs = ref.freqz_sos if name == "sosfreqz" else getattr(ref, name)
    assert listed(getattr(signal, name)) == listed(theirs)


@pytest.mark.parametrize("ftype", ["butter", "cheby1", "cheby2", "ellip", "bessel", "bessel_mag"])
@pytest.mark.parametrize("btype", BANDS)
def test_recursive_designs(ftype, btype):
    for order in (1, 2, 5, 8):
        design = (order, BANDS[btype], 0.5, 60, btype)
        for analog in (False, True):
            assert_same(*(s.iirfilter(*design, analog, ftype) for s in (signal, ref)))
        assert_same(*(s.iirfilter(*design, False, ftype, "sos") for s in (signal, ref)))
        roots = signal.iirfilter(*design, False, ftype, "zpk")
        assert_same(ref.zpk2tf(*roots), ref.iirfilter(*design, False, ftype))


@pytest.mark.parametrize("name", ["iirnotch", "iirpeak"])
def test_notches(name):
    assert_same(getattr(signal, name)(60, 30, 1000), getattr(ref, name)(60, 30, 1000))


@pytest.mark.parametrize(
    "options",
    [
        {"cutoff": 0.3},
        {"cutoff": 100, "fs": 1000, "pass_zero": "highpass", "width": 40},
        {"cutoff": [0.1, 0.3, 0.6], "pass_zero": False, "window": ("chebwin", 70)},
        {"cutoff": [0.1, 0.3], "pass_zero": "bandstop", "scale": False},
    ],
)
def test_firwin(options):
    assert_same([signal.firwin(41, **options)], [ref.firwin(41, **options)])


@pytest.mark.parametrize("worN", [1, 7, 64, [0.1, 5.0], 2.0])
@pytest.mark.parametrize("whole", [False, True])
def test_responses(worN, whole):
    taps, sos = ref.firwin(41, 0.6), ref.cheby1(5, 1, 0.3, output="sos")
    for b in (taps, 1j * taps):
        for has_end in (False, True):
            arguments = (b, [1, 0.5], worN, whole, None, 20, has_end and worN != 1)
            assert_same(signal.freqz(*arguments), ref.freqz(*arguments))
    assert_same(signal.freqz_sos(sos, worN, whole), ref.freqz_sos(sos, worN, whole))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: signal.butter(4, 600, fs=1000), ValueError, "must be below 500"),
        (lambda: signal.butter(65, 0.1), ValueError, "N is 65"),
        (lambda: signal.butter(4, [0.1, 0.2]), ValueError, "takes one frequency"),
        (lambda: signal.butter(4, 1, analog=True, output="sos"), NotImplementedError, "'zpk'"),
        (lambda: signal.ellip(4, 3, 2, 0.1), ValueError, "above the ripple"),
        (lambda: signal.firwin(10, 0.1, pass_zero=False), ValueError, "odd number"),
        (lambda: signal.tf2sos([1], [1], "keep_odd"), NotImplementedError, "nearest"),
    ],
)
def test_bad_designs(call, error, words):
    with pytest.raises(error, match=words):
        call()

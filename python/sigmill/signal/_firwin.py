"""Designing FIR filters by the window method."""

import math
from typing import Any

import numpy as np

from .. import _c as c
from .._ops.arguments import Host, choice, whole
from .._types import Array
from ._coefficients import numbers, rate_of
from ._windows import Window, get_window

_PASSES_ZERO = {"lowpass": True, "highpass": False, "bandpass": False, "bandstop": True}


def kaiser_beta(a: float) -> float:
    """The beta of a Kaiser window for a filter that attenuates by `a` dB, by Kaiser's formula."""
    if a > 50:
        return 0.1102 * (a - 8.7)
    return 0.5842 * math.pow(a - 21, 0.4) + 0.07886 * (a - 21) if a > 21 else 0.0


def kaiser_atten(numtaps: int, width: float) -> float:
    """The attenuation in dB of a Kaiser filter whose transition is `width` of half the rate."""
    return 2.285 * (numtaps - 1) * math.pi * width + 7.95


def kaiserord(ripple: float, width: float) -> tuple[int, float]:
    """The number of taps and the beta for a ripple of so many dB down, and a transition that is
    `width` of half the rate."""
    if (decibels := abs(ripple)) < 8:
        raise ValueError(f"ripple is {ripple} dB; Kaiser's formula needs 8 or more")
    return math.ceil((decibels - 7.95) / 2.285 / (math.pi * width) + 1), kaiser_beta(decibels)


def _passes_zero(pass_zero: Any, edges: int) -> bool:
    if isinstance(pass_zero, int | np.integer | np.bool_) and pass_zero in (True, False):
        return bool(pass_zero)
    passes = choice("pass_zero, unless True or False,", pass_zero, _PASSES_ZERO)
    if pass_zero.startswith("band") != (edges > 1):
        wanted = "one value" if edges > 1 else "at least two values"
        raise ValueError(f"cutoff must have {wanted} for a {pass_zero}, but has {edges}")
    return bool(passes)


def _first_pass_frequency(edges: Host, passes_zero: bool) -> float:
    """Where the gain is made 1, as a fraction of half the rate."""
    return 0.0 if passes_zero else 1.0 if len(edges) == 1 else float(edges[:2].mean())


def firwin(
    numtaps: int,
    cutoff: Array,
    *,
    width: float | None = None,
    window: Window = "hamming",
    pass_zero: bool | str = True,
    scale: bool = True,
    fs: float | None = None,
) -> Host:
    """The taps of a linear-phase filter, whose bands pass and stop in turn between the cut-offs.

    `pass_zero` says whether the first band passes, or is "lowpass", "highpass", "bandpass" or
    "bandstop". Frequencies are in the unit of `fs`, or fractions of half the rate. A transition
    `width` picks a Kaiser window in place of `window`. With `scale`, the first pass band has a
    gain of 1.
    """
    count, rate = whole("numtaps", numtaps, 1, c.SGM_MAX_TAPS), 2.0 if fs is None else rate_of(fs)
    edges = np.array(numbers("cutoff", cutoff), float, ndmin=1)
    if edges.ndim > 1:
        raise ValueError(f"cutoff has the shape {edges.shape}; it must be a number or 1-D")
    passes_zero = _passes_zero(pass_zero, len(edges))
    options = c.SGM_FIRWIN_DEFAULTS(
        cutoffs=edges.ctypes.data,
        cutoff_count=len(edges),
        rate=rate,
        pass_zero=passes_zero,
        scale=False,
        window=c.SGM_WINDOW_BOXCAR,
    )
    taps = np.empty(count)
    c.sgm_firwin(options, count, taps.ctypes.data)
    if width is not None:
        window = ("kaiser", kaiser_beta(kaiser_atten(count, float(width) / (rate / 2))))
    taps *= get_window(window, count, fftbins=False)
    if scale:
        angle = np.pi * _first_pass_frequency(edges / (rate / 2), passes_zero)
        taps /= np.sum(taps * np.cos(angle * (np.arange(count) - (count - 1) / 2)))
    return taps

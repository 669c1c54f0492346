"""Frequency responses of digital filters."""

from collections.abc import Callable
from math import pi
from numbers import Integral
from typing import Any

import numpy as np

from .. import _c as c
from .._ops.arguments import Host
from .._ops.arguments import whole as whole_number
from .._types import Array
from ._coefficients import numbers, rate_of, sections


def _frequencies(worN: Any, whole: bool, rate: float, has_end: bool) -> tuple[Host, int]:
    """Also the length of a transform whose first bins they are, or 0 if they were listed."""
    worN = 512 if worN is None else worN
    if not (
        isinstance(worN, Integral) or (np.ndim(worN) == 0 and np.asarray(worN).dtype.kind in "iu")
    ):
        return np.array(numbers("worN", worN), ndmin=1), 0
    count = whole_number("worN", worN, 0, c.SGM_MAX_FFT_LENGTH)
    has_end = has_end and not whole
    grid = np.linspace(0, rate if whole else rate / 2, count, endpoint=has_end)
    return grid, max(count if whole else 2 * (count - has_end), 0)


def _polynomial_at(coefficients: Host, turns: Host, length: int) -> Host:
    """Its value where the variable is the delay at these fractions of the rate."""
    if coefficients.ndim > 1 or not len(coefficients) > 16 or not length:
        delay = np.exp(-2j * pi * turns)
        return np.asarray(np.polynomial.polynomial.polyval(delay, coefficients, tensor=False))
    folded = np.pad(coefficients, (0, -len(coefficients) % length)).reshape(-1, length).sum(axis=0)
    is_half = folded.dtype.kind != "c" and len(turns) <= length // 2 + 1
    return (np.fft.rfft if is_half else np.fft.fft)(folded)[: len(turns)]


def freqz(
    b: Array,
    a: Array = 1,
    worN: Any = 512,
    whole: bool = False,
    plot: Callable[[Host, Host], object] | None = None,
    fs: float = 2 * pi,
    include_nyquist: bool = False,
) -> tuple[Host, Host]:
    """Frequencies, in the unit of `fs`, and the complex response of lfilter(b, a) at them.

    `worN` lists them, or is how many to spread from 0 to half the rate, or to the rate if `whole`.
    Any axes of `b` and `a` after the first are broadcast with them. `plot` is called with both.
    """
    rate = rate_of(fs)
    w, length = _frequencies(worN, whole, rate, include_nyquist)
    b, a = np.atleast_1d(numbers("b", b), numbers("a", a))
    h = _polynomial_at(b, w / rate, length) / _polynomial_at(a, w / rate, length)
    if plot is not None:
        plot(w, h)
    return w, h


def freqz_sos(
    sos: Array, worN: Any = 512, whole: bool = False, fs: float = 2 * pi
) -> tuple[Host, Host]:
    """As `freqz`, for second-order sections."""
    rows, rate = np.ascontiguousarray(sections(sos)), rate_of(fs)
    w = np.ascontiguousarray(_frequencies(worN, whole, rate, False)[0])
    if "c" in (rows.dtype.kind, w.dtype.kind) or len(rows) > c.SGM_MAX_SECTIONS:
        return w, np.prod([freqz(row[:3], row[3:], w, fs=rate)[1] for row in rows], axis=0)
    h = np.empty(w.shape, complex)
    c.sgm_sosfreqz(rows.ctypes.data, len(rows), rate, w.ctypes.data, w.size, h.ctypes.data)
    return w, h


def sosfreqz(
    sos: Array, worN: Any = 512, whole: bool = False, fs: float = 2 * pi
) -> tuple[Host, Host]:
    """The older name of `freqz_sos`."""
    return freqz_sos(sos, worN, whole, fs)

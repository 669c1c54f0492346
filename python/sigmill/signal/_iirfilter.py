"""Designing recursive filters."""

import ctypes
from typing import Any

import numpy as np

from .. import _c as c
from .._ops.arguments import Host, choice, whole
from .._types import Array
from ._coefficients import factored, numbers, rate_of, vector
from ._windows import designed

_BANDS = {
    **dict.fromkeys(["lowpass", "low", "lp", "l"], c.SGM_LOWPASS),
    **dict.fromkeys(["highpass", "high", "hp", "h"], c.SGM_HIGHPASS),
    **dict.fromkeys(["bandpass", "band", "pass", "bp"], c.SGM_BANDPASS),
    **dict.fromkeys(["bandstop", "bands", "stop", "bs"], c.SGM_BANDSTOP),
}
_FAMILIES = {
    **dict.fromkeys(["butter", "butterworth"], c.SGM_BUTTERWORTH),
    **dict.fromkeys(["cheby1", "chebyshev1", "chebyshevi"], c.SGM_CHEBYSHEV1),
    **dict.fromkeys(["cheby2", "chebyshev2", "chebyshevii"], c.SGM_CHEBYSHEV2),
    **dict.fromkeys(["ellip", "elliptic", "cauer"], c.SGM_ELLIPTIC),
    **dict.fromkeys(["bessel", "bessel_phase"], c.SGM_BESSEL),
    "bessel_delay": c.SGM_BESSEL_DELAY,
    "bessel_mag": c.SGM_BESSEL_MAGNITUDE,
}


def _decibels(name: str, value: float | None, is_needed: bool) -> float:
    if (value is None and is_needed) or (value is not None and value < 0):
        raise ValueError(f"{name} is {value}; this filter needs a positive number of dB")
    return float(value or 0)


def _cutoffs(Wn: Array, band: int) -> tuple[float, ...]:
    edges = numbers("Wn", Wn).ravel()
    if len(edges) != (2 if band in (c.SGM_BANDPASS, c.SGM_BANDSTOP) else 1):
        raise ValueError(
            f"Wn is {Wn}; a low-pass or high-pass takes one frequency, and a band-pass or "
            "band-stop two"
        )
    return tuple(edges.tolist())


def _roots(options: c.sgm_iirfilter_options, analog: bool) -> tuple[Host, Host, float]:
    if options.order == 0:
        has_ripple = options.family in (c.SGM_CHEBYSHEV1, c.SGM_ELLIPTIC)
        return (
            np.empty(0),
            np.empty(0, complex),
            10 ** (-options.ripple / 20) if has_ripple else 1.0,
        )
    roots = c.sgm_filter_roots()
    c.sgm_iirfilter_roots(options, analog, roots)
    zeros = np.frombuffer(roots.zeros, complex, roots.zero_count)
    poles = np.frombuffer(roots.poles, complex, roots.pole_count)
    if options.family not in (c.SGM_CHEBYSHEV2, c.SGM_ELLIPTIC) and not zeros.imag.any():
        zeros = np.sort(zeros if options.band == c.SGM_BANDPASS else zeros.real)[::-1]
    return zeros.copy(), poles.copy(), np.float64(roots.gain)


def iirfilter(
    N: int,
    Wn: Array,
    rp: float | None = None,
    rs: float | None = None,
    btype: str = "band",
    analog: bool = False,
    ftype: str = "butter",
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    """A recursive filter of order N, up to 64, with one cut-off or a pair of them.

    `ftype` is "butter", "cheby1", "cheby2", "ellip" or "bessel", and `btype` "lowpass", "highpass",
    "bandpass" or "bandstop". `rp` is the pass band's ripple and `rs` the stop band's attenuation,
    in dB. `Wn` is in the unit of `fs`, or a fraction of half the rate, or in rad/s if `analog`.
    `output` is "ba", "zpk", or "sos", which is the one to filter with.
    """
    family, band = choice("ftype", ftype.lower(), _FAMILIES), choice("btype", btype.lower(), _BANDS)
    choice("output", output := output.lower(), dict.fromkeys(["ba", "zpk", "sos"], 0))
    if analog and fs is not None:
        raise ValueError(f"fs is {fs}, but an analogue filter has no sample rate")
    options = c.SGM_IIRFILTER_DEFAULTS(
        family=family,
        band=band,
        order=whole("N", int(N) if int(N) == N else N, 0, c.SGM_MAX_ORDER),
        cutoffs=_cutoffs(Wn, band),
        rate=2.0 if fs is None else rate_of(fs),
        ripple=_decibels("rp", rp, family in (c.SGM_CHEBYSHEV1, c.SGM_ELLIPTIC)),
        attenuation=_decibels("rs", rs, family in (c.SGM_CHEBYSHEV2, c.SGM_ELLIPTIC)),
    )
    if output == "sos":
        if analog:
            raise NotImplementedError("an analogue filter's output must be 'ba' or 'zpk'")
        if options.order == 0:
            return np.array([[_roots(options, False)[2], 0, 0, 1, 0, 0]])
        rows, count = np.empty((c.SGM_MAX_SECTIONS, 6)), ctypes.c_int()
        c.sgm_iirfilter(options, ctypes.byref(count), rows.ctypes.data)
        return rows[: count.value].copy()
    zeros, poles, gain = _roots(options, bool(analog))
    if output == "zpk":
        return zeros, poles, gain
    b, a = (np.atleast_1d(np.poly(roots)).real.copy() for roots in (zeros, poles))
    return gain * b, a


def butter(
    N: int,
    Wn: Array,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    """A Butterworth filter, which is flattest in its pass band and 3 dB down at `Wn`. The
    arguments are those of `iirfilter`."""
    return iirfilter(N, Wn, None, None, btype, analog, "butter", output, fs)


def cheby1(
    N: int,
    rp: float,
    Wn: Array,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    """A Chebyshev I filter, whose pass band ripples by `rp` dB as far as `Wn`. The arguments are
    those of `iirfilter`."""
    return iirfilter(N, Wn, rp, None, btype, analog, "cheby1", output, fs)


def cheby2(
    N: int,
    rs: float,
    Wn: Array,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    """A Chebyshev II filter, whose stop band is `rs` dB down from `Wn` on. The arguments are those
    of `iirfilter`."""
    return iirfilter(N, Wn, None, rs, btype, analog, "cheby2", output, fs)


def ellip(
    N: int,
    rp: float,
    rs: float,
    Wn: Array,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    fs: float | None = None,
) -> Any:
    """An elliptic filter, the steepest of its order. Its pass band ripples by `rp` dB as far as
    `Wn`, and its stop band is `rs` dB down. The arguments are those of `iirfilter`."""
    return iirfilter(N, Wn, rp, rs, btype, analog, "ellip", output, fs)


def bessel(
    N: int,
    Wn: Array,
    btype: str = "low",
    analog: bool = False,
    output: str = "ba",
    norm: str = "phase",
    fs: float | None = None,
) -> Any:
    """A Bessel filter, whose delay is the most even. `norm` says what `Wn` fixes: the asymptotes
    ("phase"), a delay of 1 / Wn ("delay") or the point 3 dB down ("mag")."""
    choice("norm", norm, dict.fromkeys(["phase", "delay", "mag"], 0))
    return iirfilter(N, Wn, None, None, btype, analog, f"bessel_{norm}", output, fs)


def _notch(w0: float, Q: float, fs: float) -> Host:
    section = np.empty(6)
    c.sgm_iirnotch(float(w0), float(Q), rate_of(fs), section.ctypes.data)
    return section.reshape(2, 3)


def iirnotch(
    w0: float, Q: float, fs: float = 2.0, *, xp: Any = None, device: Any = None
) -> tuple[Array, Array]:
    """(b, a) of a second-order filter that removes the frequency `w0`, over a width of w0 / Q."""
    b, a = _notch(w0, Q, fs)
    return designed(b, xp, device), designed(a, xp, device)


def iirpeak(
    w0: float, Q: float, fs: float = 2.0, *, xp: Any = None, device: Any = None
) -> tuple[Array, Array]:
    """(b, a) of the filter that passes just what `iirnotch` removes."""
    b, a = _notch(w0, Q, fs)
    return designed((1 - b[0]) * np.array([1, 0, -1]), xp, device), designed(a, xp, device)


def tf2sos(b: Array, a: Array, pairing: str | None = None, *, analog: bool = False) -> Host:
    """The sections of the real filter that lfilter(b, a) runs."""
    if analog or pairing not in (None, "nearest"):
        raise NotImplementedError("tf2sos makes digital sections with the pairing 'nearest' only")
    b, a = vector("b", b), vector("a", a)
    if "c" in (b.dtype.kind, a.dtype.kind):
        raise ValueError("b or a is complex; sections are made of real filters")
    return factored(b, a).copy()

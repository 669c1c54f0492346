"""upfirdn, resample_poly and decimate."""

from functools import lru_cache
from math import gcd
from typing import Any

import numpy as np

from .. import _c as c
from .._handle import Handle
from .._ops.arguments import Host, address, choice, reduce, whole
from .._ops.samples import convert_plan, parts, run_on_parts
from .._ops.statistics import moment_table, quantile_plan
from .._types import TYPES, Array, View, complex_type
from .._work import Work, begin, new_plan
from ._causal import signal_for
from ._coefficients import real_if_possible, vector
from ._edges import MODES, extended
from ._firwin import firwin
from ._taps import convolved
from ._transfer import filtered, transfer_of
from ._windows import Window
from ._zero_phase import both_ways

_EDGES = {
    "constant": c.SGM_EDGE_ZEROS,
    "edge": c.SGM_EDGE_NEAREST,
    "symmetric": c.SGM_EDGE_REFLECT,
    "reflect": c.SGM_EDGE_MIRROR,
    "antireflect": c.SGM_EDGE_ODD,
}
_LEVELS = {"mean": c.SGM_MOMENT_MEAN, "minimum": c.SGM_MOMENT_MIN, "maximum": c.SGM_MOMENT_MAX}
_FILTERS = {"iir": c.SGM_DECIMATE_IIR, "fir": c.SGM_DECIMATE_FIR}
_USUAL_WINDOW = ("kaiser", 5.0)


def _plan(
    device: Handle, x: c.sgm_array, taps: bytes | None, edge: int, up: int, down: int, centred: bool
) -> Handle:
    defaults = c.SGM_RESAMPLE_POLY_DEFAULTS if centred else c.SGM_UPFIRDN_DEFAULTS
    count = len(taps or b"") // 8
    options = defaults(taps=address(taps), tap_count=count, up=up, down=down, edge=edge)
    return new_plan(c.sgm_resample_poly_plan if centred else c.sgm_upfirdn_plan, device, x, options)


def _polyphase(
    work: Work,
    taps: Host | None,
    x: View,
    count: int,
    setup: tuple[int, int, bool],
    mode: str,
    cval: Any,
) -> View:
    """`setup` is up, down and whether the taps are centred. No taps mean resample_poly's usual."""
    if taps is not None and taps.dtype.kind == "c":
        # The results of the taps' two parts are laid side by side, and weighed by i and 1.
        both = work.empty((*x.shape[:-1], 2 * count), x.dtype)
        for index, part in enumerate((taps.imag, taps.real)):
            work.copy(_polyphase(work, part, x, count, setup, mode, cval), both[..., index::2])
        y = work.empty_like(x, count)
        work.copy(convolved(work, np.array([1, 1j]), both, 2 * count)[..., 1::2], y)
        return y
    y, (up, down, _) = work.empty_like(x, count), setup
    key = (None if taps is None else taps.tobytes(), _EDGES.get(mode, c.SGM_EDGE_ZEROS), *setup)
    if not x.size or (mode in _EDGES and not (cval and mode == "constant")):
        run_on_parts(work, _plan, key, x, y)
        return y
    # Whole periods of the ratio go in front, so that the results keep their phase.
    periods = -(-(20 * max(up, down) + 1 if taps is None else len(taps)) // (up * down)) + 1
    x = extended(work, x, periods * down, mode, cval)
    for source, target in parts(x, y):
        work.run(work.plan(_plan, source, *key), [source], [target], output_position=periods * up)
    return y


def _factor(name: str, value: Any) -> int:
    """As in SciPy, a float will do if it is whole."""
    if isinstance(value, float | np.floating) and value.is_integer():
        value = int(value)
    if not hasattr(value, "__index__"):
        raise ValueError(f"{name} is {value!r}; it must be a whole number")
    return whole(name, value, 1)


def _check_ratio(up: int, down: int) -> None:
    if max(up, down) > c.SGM_MAX_FACTOR:
        raise ValueError(f"up / down is {up} / {down}; each may be at most {c.SGM_MAX_FACTOR}")


def _check_mode(name: str, mode: str, modes: tuple[str, ...]) -> None:
    if mode not in modes:
        choice(name, mode, dict.fromkeys(modes, 0))


def upfirdn(
    h: Array,
    x: Array,
    up: int = 1,
    down: int = 1,
    axis: int = -1,
    mode: str = "constant",
    cval: Any = 0,
    *,
    device: str | None = None,
) -> Array:
    """Puts up - 1 zeros after each sample, convolves with `h`, and keeps every down-th result.

    `mode` says what lies past the ends: "constant" (`cval`), "edge", "wrap", "symmetric",
    "reflect", "antisymmetric", "antireflect", "smooth" or "line".
    """
    taps, up, down = vector("h", h), _factor("up", up), _factor("down", down)
    _check_ratio(up, down)
    _check_mode("mode", mode, MODES)
    work = begin(device, x)
    view = signal_for(work, x, axis, taps)
    count = c.sgm_upfirdn_length(view.shape[-1], len(taps), up, down)
    y = _polyphase(work, real_if_possible(taps), view, count, (up, down, False), mode, cval)
    return work.give(y.swapaxes(axis, -1))


def _level(work: Work, x: View, padtype: str) -> Host:
    """Of each channel's finite values, or 0 if it has none."""
    if padtype == "median":
        (table,) = reduce(work, x, quantile_plan, (c.SGM_QUANTILES, None), x.dtype, (1,))
        return np.asarray(np.nan_to_num(work.to_host(table)[..., 0]), float)
    table = work.to_host(moment_table(work, x))
    return np.asarray(np.nan_to_num(table[..., _LEVELS[padtype]]), float)


def _shift(work: Work, x: View, offsets: Host, y: View) -> None:
    work.run(work.plan(convert_plan, x, TYPES[y.dtype], None, offsets.tobytes()), [x], [y])


def _around_level(
    work: Work, taps: Host | None, x: View, count: int, setup: tuple[int, int, bool], padtype: str
) -> View:
    """Resamples what is left without each channel's level, and adds that again."""
    if x.dtype.kind == "c" and padtype != "mean":
        raise NotImplementedError(f"padtype is {padtype!r}, but complex numbers have no order")
    rest, levels = work.empty_like(x), []
    for source, target in parts(x, rest):
        levels.append(_level(work, source, padtype))
        _shift(work, source, -levels[-1], target)
    y = _polyphase(work, taps, rest, count, setup, "constant", 0)
    for (part, _), level in zip(parts(y, y), levels, strict=True):
        _shift(work, part, level, part)
    return y


@lru_cache(maxsize=16)
def _lowpass(factor: int, window: Window) -> Host:
    return firwin(20 * factor + 1, 1 / factor, window=window)


def _taps_for(window: Any, factor: int) -> Host | None:
    if isinstance(window, tuple) and any(np.ndim(part) for part in window):
        return _lowpass.__wrapped__(factor, window)
    if isinstance(window, str | tuple | int | float | np.number):
        is_usual = isinstance(window, tuple) and window == _USUAL_WINDOW
        return None if is_usual or factor == 1 else _lowpass(factor, window)
    return vector("window", window)


def resample_poly(
    x: Array,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = _USUAL_WINDOW,
    padtype: str = "constant",
    cval: Any = None,
    *,
    device: str | None = None,
) -> Array:
    """Multiplies the rate by up / down, with no delay. Time is the first axis unless told.

    `window` is that of the low-pass filter, as `get_window` takes it, or an array of the filter's
    own taps. `padtype` is a mode of `upfirdn`; or "mean", "median", "minimum" or "maximum", for a
    signal that goes on at that level.
    """
    up, down = _factor("up", up), _factor("down", down)
    up, down = up // gcd(up, down), down // gcd(up, down)
    _check_ratio(up, down)
    _check_mode("padtype", padtype, (*MODES, *_LEVELS, "median"))
    if cval is not None and padtype != "constant":
        raise ValueError(f"cval is {cval!r}, but it has no effect when padtype is {padtype!r}")
    taps = None if window is _USUAL_WINDOW else _taps_for(window, max(up, down))
    work = begin(device, x)
    if up == down:
        view = work.take(x)
        y = work.empty(view.shape, view.dtype)
        work.copy(view, y)
        return work.give(y)
    view = signal_for(work, x, axis, taps)
    count = c.sgm_resample_poly_length(view.shape[-1], up, down)
    if padtype in MODES or not view.size:
        y = _polyphase(work, taps, view, count, (up, down, True), padtype, cval)
    else:
        y = _around_level(work, taps, view, count, (up, down, True), padtype)
    return work.give(y.swapaxes(axis, -1))


def _decimate_plan(
    device: Handle, x: c.sgm_array, factor: int, order: int, kind: int, zero_phase: bool
) -> Handle:
    options = c.SGM_DECIMATE_DEFAULTS(
        factor=factor, order=order, filter=kind, zero_phase=zero_phase
    )
    return new_plan(c.sgm_decimate_plan, device, x, options)


def _by_system(work: Work, system: Any, x: View, factor: int, zero_phase: bool) -> View:
    polynomials = system.to_tf()
    b, a = vector("ftype.num", polynomials.num), vector("ftype.den", polynomials.den)
    own, count = transfer_of(b, a), -(-x.shape[-1] // factor)
    x = work.cast(x, complex_type(x.dtype)) if "c" in (b.dtype.kind, a.dtype.kind) else x
    if len(a) == 1:
        return _polyphase(work, own.b, x, count, (1, factor, zero_phase), "constant", 0)
    if zero_phase:
        every = both_ways(work, own, x, c.SGM_EDGE_ODD, 3 * (own.order + 1))
    else:
        every = filtered(work, own, x)[0]
    y = work.empty_like(x, count)
    work.copy(every[..., ::factor], y)
    return y


def decimate(
    x: Array,
    q: int,
    n: int | None = None,
    ftype: Any = "iir",
    axis: int = -1,
    zero_phase: bool = True,
    *,
    device: str | None = None,
) -> Array:
    """Filters out what would alias, and keeps every q-th sample.

    The filter is a Chebyshev I of order `n`, 8 unless given; with ftype="fir" a Hamming-windowed
    one of order `n`, 20 * q unless given; or a scipy.signal.dlti.
    """
    q, order = whole("q", q, 1), 0 if n is None else whole("n", n, 1)
    work = begin(device, x)
    view = work.signal(x, axis)
    if getattr(ftype, "dt", None) is not None:
        y = _by_system(work, ftype, view, q, bool(zero_phase))
    else:
        y = work.empty_like(view, -(-view.shape[-1] // q))
        options = (q, order, choice("ftype", ftype, _FILTERS), bool(zero_phase))
        run_on_parts(work, _decimate_plan, options, view, y)
    return work.give(y.swapaxes(axis, -1))

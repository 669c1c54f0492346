"""Functions of each sample, or of those around it, that keep a signal's shape."""

import ctypes
from math import inf
from typing import Any

import numpy as np

from .. import _c as c
from .._handle import Handle
from .._types import TYPES, Array, DType, View, complex_type, compute_type, real_type
from .._work import Work, begin, new_plan
from .arguments import EDGES, address, choice, computed, for_each_channel, real_only, whole


def _pointwise_plan(device: Handle, x: c.sgm_array, function: int, *fields: Any) -> Handle:
    options = c.SGM_POINTWISE_DEFAULTS(function=function, **dict(fields))
    return new_plan(c.sgm_pointwise_plan, device, x, options)


def pointwise(
    work: Work, x: View, dtype: DType, function: int, position: int = 0, **fields: float
) -> View:
    result = work.empty_like(x, dtype=dtype)
    plan = work.plan(_pointwise_plan, x, function, *fields.items())
    work.run(plan, [x], [result], **({"input_position": position} if position else {}))
    return result


def parts(x: View, y: View) -> list[tuple[View, View]]:
    return [(x.real, y.real), (x.imag, y.imag)] if x.dtype.kind == "c" else [(x, y)]


def run_on_parts(work: Work, make: Any, options: tuple[Any, ...], x: View, result: View) -> None:
    """Runs a real operation, on each part if the signal is complex."""
    for source, target in parts(x, result):
        work.run(work.plan(make, source, *options), [source], [target])


def _channel_shape(x: View, axis: int) -> tuple[int, ...]:
    """The shape that the caller's array has without its axis of time, which is last in `x`."""
    shape = list(x.swapaxes(axis, -1).shape)
    del shape[axis]
    return tuple(shape)


def _by_channel(work: Work, name: str, values: Array, x: View, axis: int) -> bytes:
    """One number for each channel, in the order in which `x` has them after the swap of axes."""
    each = for_each_channel(work, name, values, _channel_shape(x, axis))
    if each.ndim > 1:
        each = np.expand_dims(each, axis).swapaxes(axis, -1)
    return each.tobytes()


def clip(
    x: Array, low: float | None = None, high: float | None = None, *, device: str | None = None
) -> Array:
    """x held between `low` and `high`, each part by itself if it is complex. NaN stays NaN."""
    work = begin(device, x)
    view = computed(work, work.take(x))
    result = work.empty_like(view)
    least, most = -inf if low is None else float(low), inf if high is None else float(high)
    options = (c.SGM_POINTWISE_CLIP, ("low", least), ("high", most))
    run_on_parts(work, _pointwise_plan, options, view, result)
    return work.give(result)


def mix(
    x: Array,
    frequency: float,
    rate: float,
    *,
    start: int = 0,
    axis: int = -1,
    device: str | None = None,
) -> Array:
    """x[n] * exp(2j * pi * frequency * (start + n) / rate), with a phase that never drifts.

    `start` says where x lies in a longer signal, so that blocks join up.
    """
    work = begin(device, x)
    view = work.signal(x, axis)
    fields = {"frequency": float(frequency), "rate": float(rate)}
    first = whole("start", start, 0)
    result = pointwise(work, view, complex_type(view.dtype), c.SGM_POINTWISE_MIX, first, **fields)
    return work.give(result.swapaxes(axis, -1))


def fm(x: Array, *, axis: int = -1, device: str | None = None) -> Array:
    """The angle of x[n] * conj(x[n - 1]), which times rate / (2 * pi) is a frequency in Hz.

    x is complex. The result is 0 at the first sample, and beside a sample of 0.
    """
    work = begin(device, x)
    view = work.signal(x, axis)
    result = pointwise(work, view, real_type(view.dtype), c.SGM_POINTWISE_FM)
    return work.give(result.swapaxes(axis, -1))


def teager(x: Array, *, edge: str = "reflect", axis: int = -1, device: str | None = None) -> Array:
    """The Teager energy x[n]**2 - x[n - 1] * x[n + 1], summed over a complex signal's parts."""
    work = begin(device, x)
    view = work.signal(x, axis)
    mode = choice("edge", edge, EDGES)
    result = pointwise(work, view, real_type(view.dtype), c.SGM_POINTWISE_TEAGER, edge=mode)
    return work.give(result.swapaxes(axis, -1))


def _delay_plan(device: Handle, x: c.sgm_array, delays: bytes, edge: int) -> Handle:
    options = c.SGM_DELAY_DEFAULTS(delays=address(delays), delay_count=len(delays) // 8, edge=edge)
    return new_plan(c.sgm_delay_plan, device, x, options)


def delay(
    x: Array, samples: Array, *, edge: str = "zeros", axis: int = -1, device: str | None = None
) -> Array:
    """x(t - samples), for one delay or one for each channel, whole or not.

    A whole delay copies. Any other is right to 5e-5 of a tone's amplitude up to 0.4 of the rate.
    """
    work = begin(device, x)
    given = work.along(work.take(x), axis)
    options = (_by_channel(work, "samples", samples, given, axis), choice("edge", edge, EDGES))
    if (longest := np.abs(np.frombuffer(options[0])).max(initial=0)) > c.SGM_MAX_DELAY:
        raise ValueError(f"a delay is {longest:.9g} samples; it must be within 2^22 either way")
    view = work.cast(given, compute_type(given.dtype))
    result = work.empty_like(view)
    if view.size:
        run_on_parts(work, _delay_plan, options, view, result)
    return work.give(result.swapaxes(axis, -1))


def median_plan(device: Handle, x: c.sgm_array, width: int, edge: int) -> Handle:
    return new_plan(c.sgm_median_plan, device, x, c.SGM_MEDIAN_DEFAULTS(width=width, edge=edge))


def running_median(
    x: Array, width: int, *, edge: str = "reflect", axis: int = -1, device: str | None = None
) -> Array:
    """The median of the `width` samples around each one, an odd number. A NaN among them gives NaN.

    A complex signal's parts each have their own.
    """
    options = (whole("width", width, 1, c.SGM_MAX_MEDIAN_WIDTH), choice("edge", edge, EDGES))
    work = begin(device, x)
    view = work.signal(x, axis)
    result = work.empty_like(view)
    run_on_parts(work, median_plan, options, view, result)
    return work.give(result.swapaxes(axis, -1))


def convert_plan(
    device: Handle, x: c.sgm_array, code: int, gains: bytes | None, offsets: bytes | None
) -> Handle:
    result = c.sgm_array.from_buffer_copy(x)
    result.type = code
    options = c.SGM_CONVERT_DEFAULTS(gains=address(gains), offsets=address(offsets))
    return new_plan(c.sgm_convert_plan, device, x, result, options)


def convert(
    x: Array,
    dtype: Any,
    *,
    gain: Array = None,
    offset: Array = None,
    return_clipped: bool = False,
    axis: int = -1,
    device: str | None = None,
) -> Any:
    """x * gain + offset as another real type, in one pass. Each channel may have its own of both.

    Integers are rounded half to even and saturate, and NaN becomes 0. With `return_clipped` the
    result is a pair, whose second part is how many values lay outside the type's range.
    """
    work = begin(device, x)
    view = real_only(work.along(work.take(x), axis))
    if view.dtype not in TYPES:
        view = computed(work, view)
    wanted = np.dtype(dtype)
    if wanted not in TYPES or wanted.kind == "c":
        raise TypeError(f"dtype is {wanted}; it must be an integer type, float32 or float64")
    gains = None if gain is None else _by_channel(work, "gain", gain, view, axis)
    offsets = None if offset is None else _by_channel(work, "offset", offset, view, axis)
    result = work.empty_like(view, dtype=wanted)
    counts = (ctypes.c_int64 * c.SGM_CONVERT_COUNTS)()
    plan = work.plan(convert_plan, view, TYPES[wanted], gains, offsets)
    work.run(
        plan, [view], [result], **({"counts": ctypes.addressof(counts)} if return_clipped else {})
    )
    converted = work.give(result.swapaxes(axis, -1))
    return (converted, counts[c.SGM_CONVERT_CLIPPED]) if return_clipped else converted

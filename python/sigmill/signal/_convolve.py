"""Convolution and correlation of two arrays of any number of axes.

The larger array is the signal, and the smaller the kernel. A kernel runs as the taps of a filter,
unless it is so large, or there are so many, that planning the filters would not pay.
"""

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from .. import _c as c
from .._ops.arguments import Host, choice, dense
from .._ops.arithmetic import complex_plan
from .._ops.samples import convert_plan
from .._resize import resized
from .._types import FLOAT64, TYPES, Array, DType, View, complex_type, compute_type, real_type
from .._work import Work, begin
from ._by_spectra import by_spectra
from ._coefficients import numbers
from ._extents import MODES, Extents, Sizes, chosen_axes, extents_of
from ._taps import run_taps

_METHODS = {"auto": False, "fft": False, "direct": True}

# A filter is planned for a kernel that is this short, or that the signal is so many times as large
# as. Each of several kernels must also have so many values of its own to filter.
_SHORT_KERNEL = 512
_SIGNAL_OVER_KERNEL = 8
_VALUES_A_KERNEL = 1 << 15


def _result_type(signal: View, kernel: View) -> DType:
    dtype = compute_type(signal.dtype)
    if kernel.size == signal.size:
        return np.promote_types(dtype, compute_type(kernel.dtype))
    return complex_type(dtype) if kernel.dtype.kind == "c" else dtype


@lru_cache(maxsize=256)
def _suits_taps(kernel: Sizes, extents: Extents, direct: bool) -> bool:
    axes, span = extents.axes, 1
    for i in axes:
        span = (span - 1) * extents.full[i] + kernel[i]
    kernels = prod(kernel) // prod([kernel[i] for i in axes])
    if not axes or span > c.SGM_MAX_TAPS // 2:
        return False
    each = prod(extents.full) // kernels
    is_small = span <= _SHORT_KERNEL or span * _SIGNAL_OVER_KERNEL <= each
    return direct or (is_small and (kernels == 1 or each >= _VALUES_A_KERNEL))


def _over_several_axes(
    work: Work, taps: Host, x: View, y: View, first: Sizes, direct: bool
) -> None:
    """With room for the full results in each row, the rows can follow each other as one signal."""
    count = taps.ndim
    channels, sizes = x.shape[:-count], x.shape[-count:]
    rows = [n + m - 1 for n, m in zip(sizes[1:], taps.shape[1:], strict=True)]
    line = resized(work, x, (*channels, sizes[0] + 1, *rows), x.dtype).reshape(*channels, -1)
    spread = resized(Work(work.device), taps, (len(taps), *rows), taps.dtype)
    span = np.ravel_multi_index([n - 1 for n in taps.shape], spread.shape) + 1
    wide = work.empty((*channels, y.shape[-count], *rows), y.dtype)
    flat = wide.reshape(*channels, -1)
    run_taps(work, spread.ravel()[:span], line, flat, first[0] * prod(rows), direct=direct)
    kept = [slice(i, i + n) for i, n in zip(first[1:], y.shape[1 - count :], strict=True)]
    work.copy(wide[(..., *kept)], y)


def _along_one_axis(work: Work, taps: Host, x: View, y: View, first: int, direct: bool) -> None:
    """The library's own mode, where there is one, tells its tuner how many results are wanted."""
    samples, mode = x.shape[-1], c.SGM_CONVOLVE_FULL
    if first == min(samples, len(taps)) - 1 and y.shape[-1] == abs(samples - len(taps)) + 1:
        first, mode = 0, c.SGM_CONVOLVE_VALID
    elif first == (len(taps) - 1) // 2 and y.shape[-1] == samples:
        first, mode = 0, c.SGM_CONVOLVE_SAME
    run_taps(work, taps, x, y, first, mode, direct)


def _by_taps(
    work: Work, x: View, kernels: Host, extents: Extents, dtype: DType, direct: bool
) -> View:
    x = work.cast(x, dtype if x.dtype.kind == "c" else real_type(dtype))
    result, axes = work.empty(extents.shape, dtype), extents.axes
    is_one_row = axes == (x.ndim - 1,) and kernels.size == kernels.shape[-1]
    if is_one_row and result.shape[:-1] == x.shape[:-1]:
        _along_one_axis(work, kernels.ravel(), x, result, extents.first[-1], direct)
        return result
    others = [i for i in range(x.ndim) if i not in axes]
    order, first = (*others, *axes), tuple(extents.first[i] for i in axes)
    for i in others:
        # "same" keeps only the middle of an axis along which in1 is broadcast.
        if extents.shape[i] < extents.full[i]:
            middle = (*[slice(None)] * i, extents.kept[i])
            x, kernels = (v[middle] if v.shape[i] > 1 else v for v in (x, kernels))
    x, y, kernels = x.transpose(order), result.transpose(order), kernels.transpose(order)
    for index in np.ndindex(kernels.shape[: len(others)]):
        own = [i if n > 1 else slice(None) for i, n in zip(index, kernels.shape, strict=False)]
        of_x = [
            0 if n == 1 and isinstance(i, int) else i for i, n in zip(own, x.shape, strict=False)
        ]
        source, target = x[(*of_x, ...)], y[(*own, ...)]
        if len(axes) == 1:
            _along_one_axis(work, kernels[index], source, target, first[0], direct)
        else:
            _over_several_axes(work, kernels[index], source, target, first, direct)
    return result


def _mirrored(work: Work, x: View) -> View:
    """Reversed along every axis, and conjugated."""
    x = x[(slice(None, None, -1),) * x.ndim]
    if x.dtype.kind == "c":
        x = dense(work, x, x.shape, x.dtype)
        work.run(work.plan(complex_plan, x, c.SGM_COMPLEX_CONJUGATE), [x], [x])
    return x


def _rounded(work: Work, y: View, dtype: DType) -> View:
    stored = np.dtype(np.uint8) if dtype.kind == "b" else dtype
    result = work.empty(y.shape, stored)
    work.run(work.plan(convert_plan, y, TYPES[stored], None, None), [y], [result])
    if dtype.kind != "b":
        return result
    return dense(work, work.to_host(result) > 0, y.shape, dtype)


def _of_views(
    work: Work, one: View, other: View, extents: Extents, direct: bool, exact: bool
) -> View:
    signal, kernel = (other, one) if other.size > one.size else (one, other)
    dtype = FLOAT64 if exact else _result_type(signal, kernel)
    if _suits_taps(kernel.shape, extents, direct):
        taps = numbers("the kernel", work.to_host(kernel))
        if np.isfinite(taps).all():
            return _by_taps(work, signal, taps, extents, dtype, direct)
    return by_spectra(work, one, other, extents, dtype)


def _convolve(
    arrays: tuple[Array, Array],
    mode: str,
    device: str | None,
    *,
    axes: Any = None,
    method: str | None = None,
    correlates: bool = False,
) -> Array:
    """The functions that have a `method` keep integers as such, as all do for two numbers."""
    code = choice("mode", mode, MODES)
    direct = method is not None and bool(choice("method", method, _METHODS))
    work = begin(device, *arrays)
    one, other = work.take(arrays[0]), work.take(arrays[1])
    if one.ndim != other.ndim:
        raise ValueError(
            f"in1 and in2 should have the same dimensionality, but have {one.ndim} and "
            f"{other.ndim} axes; add axes of size 1 to filter many channels with one kernel"
        )
    if not (one.size and other.size):
        return work.give(work.empty((0,), _result_type(one, other)))
    if is_scalar := not one.ndim:
        one, other, axes = one[None], other[None], None
    extents = extents_of(one.shape, other.shape, code, chosen_axes(axes, one.ndim))
    exact = (
        (method is not None or is_scalar) and one.dtype.kind in "biu" and other.dtype.kind in "biu"
    )
    y = _of_views(
        work, one, _mirrored(work, other) if correlates else other, extents, direct, exact
    )
    if exact and (common := np.promote_types(one.dtype, other.dtype)) != FLOAT64:
        y = _rounded(work, y, common)
    return work.give(y.reshape(()))[()] if is_scalar else work.give(y)


def convolve(
    in1: Array, in2: Array, mode: str = "full", method: str = "auto", *, device: str | None = None
) -> Array:
    """The convolution of two arrays along all their axes.

    `mode` keeps all results ("full"), the middle ones in the shape of `in1` ("same"), or those for
    which one array lies within the other ("valid"). method="direct" rules out transforms; "auto"
    and "fft" take the fastest way. Two arrays of integers give integers.
    """
    return _convolve((in1, in2), mode, device, method=method)


def correlate(
    in1: Array, in2: Array, mode: str = "full", method: str = "auto", *, device: str | None = None
) -> Array:
    """The cross-correlation: `convolve`, with `in2` reversed and conjugated."""
    return _convolve((in1, in2), mode, device, method=method, correlates=True)


def fftconvolve(
    in1: Array, in2: Array, mode: str = "full", axes: Any = None, *, device: str | None = None
) -> Array:
    """As `convolve`, along `axes` only if they are given; the arrays are broadcast along the
    others. Arrays of integers give floats."""
    return _convolve((in1, in2), mode, device, axes=axes)


def oaconvolve(
    in1: Array, in2: Array, mode: str = "full", axes: Any = None, *, device: str | None = None
) -> Array:
    """The same as `fftconvolve`, which already works in blocks where that is faster."""
    return _convolve((in1, in2), mode, device, axes=axes)


def correlation_lags(in1_len: int, in2_len: int, mode: str = "full") -> Host:
    """The lag of each result of `correlate` on 1-D arrays of these lengths."""
    code, full = choice("mode", mode, MODES), in1_len + in2_len - 1
    counts = {c.SGM_CONVOLVE_SAME: in1_len, c.SGM_CONVOLVE_VALID: abs(in1_len - in2_len) + 1}
    count = counts.get(code, full)
    return np.arange(count) + ((full - count) // 2 - (in2_len - 1))

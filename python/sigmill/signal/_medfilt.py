"""Median filters over any number of axes."""

import warnings
from math import prod
from typing import Any

import numpy as np

from .. import _c as c
from .._ops.arguments import computed, whole
from .._ops.samples import median_plan
from .._types import TYPES, Array, View
from .._work import Work, begin, to_host

# The most values that are gathered at once, unless one slice of the first axis needs more.
_GATHERED = 1 << 22


def _running(work: Work, x: View, width: int) -> View:
    y = work.empty_like(x)
    work.run(work.plan(median_plan, x, width, c.SGM_EDGE_ZEROS), [x], [y])
    return y


def _over_boxes(work: Work, x: View, sizes: list[int]) -> View:
    """Each sample is laid beside its neighbours along the other axes. A box is then a stretch of
    the last axis, and some of the running medians there are those of boxes."""
    *across, width = sizes
    count, samples = prod(across), x.shape[-1]
    padded_shape = [n + k - 1 for n, k in zip(x.shape, [*across, 1], strict=True)]
    padded, y = work.empty(padded_shape, x.dtype), work.empty(x.shape, x.dtype)
    work.fill(padded, 0)
    inner = [slice(k // 2, k // 2 + n) for k, n in zip(across, x.shape, strict=False)]
    work.copy(x, padded[tuple(inner)])
    step = max(_GATHERED // (count * prod(x.shape[1:])), 1)
    for first in range(0, len(x), step):
        part = y[first : first + step]
        gathered = work.empty((*part.shape[:-1], samples * count), x.dtype)
        for i, shift in enumerate(np.ndindex(*across)):
            box = [slice(k, k + n) for k, n in zip(shift, part.shape, strict=False)]
            work.copy(padded[first:][tuple(box)], gathered[..., i::count])
        work.copy(_running(work, gathered, count * width)[..., count // 2 :: count], part)
    return y


def _sizes(kernel_size: Any, shape: tuple[int, ...]) -> list[int]:
    given = to_host(3 if kernel_size is None else kernel_size).tolist()
    listed = given if isinstance(given, list) else [given] * len(shape)
    sizes = [whole("kernel_size", size, 1) for size in listed]
    if len(sizes) != len(shape) or not all(size % 2 for size in sizes):
        raise ValueError(
            f"kernel_size is {given}; it must be an odd number, or one for each of "
            f"{len(shape)} axes"
        )
    if prod(sizes) > c.SGM_MAX_MEDIAN_WIDTH:
        raise ValueError(f"kernel_size is {given}; it may hold {c.SGM_MAX_MEDIAN_WIDTH} values")
    if any(size > n for size, n in zip(sizes, shape, strict=True)):
        warnings.warn(
            f"kernel_size exceeds volume extent {shape}, so zeros fill the rest", stacklevel=3
        )
    return sizes


def medfilt(volume: Array, kernel_size: Any = None, *, device: str | None = None) -> Array:
    """The median of a box around each element, with zeros past the ends, in the type of `volume`.

    `kernel_size` is the box's odd size, 3 unless given, or one for each axis: (1, 31) filters each
    channel of [channels, samples] by itself. A NaN in a box gives NaN.
    """
    work = begin(device, volume)
    view = work.take(volume)
    if view.dtype not in TYPES or view.dtype.kind == "c":
        raise ValueError(f"{view.dtype} is not supported; use integers, float32 or float64")
    view = view if view.ndim else view[None]
    sizes = _sizes(kernel_size, view.shape)
    axis = max(range(view.ndim), key=lambda i: (sizes[i], i))
    sizes[axis], sizes[-1] = sizes[-1], sizes[axis]
    x = computed(work, work.along(view, axis))
    if prod(sizes) == sizes[-1] or not x.size:
        y = _running(work, x, sizes[-1])
    else:
        y = _over_boxes(work, x, sizes)
    return work.give(work.cast(y, view.dtype).swapaxes(axis, -1))


def medfilt2d(input: Array, kernel_size: Any = 3, *, device: str | None = None) -> Array:
    """`medfilt`, for an array of two axes."""
    if len(shape := np.shape(input)) != 2:
        raise ValueError(f"input has the shape {shape}; it must have two axes")
    return medfilt(input, kernel_size, device=device)

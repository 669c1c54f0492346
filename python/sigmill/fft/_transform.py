"""What the eighteen transforms share: their arguments, and the one plan that runs them."""

import ctypes
import operator
import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _c as c
from .._devices import open_with_threads
from .._handle import Handle
from .._resize import resized
from .._types import TYPES, Array, DType, View, complex_type, compute_type, real_type
from .._work import Work, begin, new_plan

Integers: TypeAlias = int | Iterable[int]
Shape: TypeAlias = tuple[int, ...]

_NORMS = {
    None: c.SGM_NORM_BACKWARD,
    "backward": c.SGM_NORM_BACKWARD,
    "ortho": c.SGM_NORM_ORTHO,
    "forward": c.SGM_NORM_FORWARD,
}


class Kind(NamedTuple):
    values: int  # an sgm_fft_kind
    inverse: bool


FFT, IFFT = Kind(c.SGM_FFT_COMPLEX, False), Kind(c.SGM_FFT_COMPLEX, True)
RFFT, IRFFT = Kind(c.SGM_FFT_FROM_REAL, False), Kind(c.SGM_FFT_TO_REAL, True)
HFFT, IHFFT = Kind(c.SGM_FFT_TO_REAL, False), Kind(c.SGM_FFT_FROM_REAL, True)


class Job(NamedTuple):
    """A transform as the library sees it."""

    values: int
    inverse: bool
    norm: int
    axes: Shape
    input_shape: Shape
    input_type: DType
    output_shape: Shape
    output_type: DType


def integers(given: Integers, name: str) -> Shape:
    """One integer or several, as a tuple."""
    try:
        return tuple(map(operator.index, given if np.iterable(given) else [given]))
    except TypeError:
        raise ValueError(f"{name} is {given!r}; it must be an integer or a list of them") from None


def _choose_axes(available: int, s: Shape | None, axes: Shape | None) -> Shape:
    if axes is None:
        if s is not None and len(s) > available:
            raise ValueError(f"s has {len(s)} lengths, but x has only {available} axes")
        return tuple(range(0 if s is None else available - len(s), available))
    if not all(-available <= axis < available for axis in axes):
        raise ValueError(f"axes is {axes}, but x has only {available} axes")
    chosen = tuple(axis % available for axis in axes)
    if len(set(chosen)) < len(chosen):
        raise ValueError(f"axes is {axes}; no axis may be listed twice")
    if s is not None and len(s) != len(axes):
        raise ValueError(f"s has {len(s)} lengths and axes {len(axes)}; they must have as many")
    return chosen


def _check_length(length: int, axis: int) -> None:
    if not 1 <= length <= c.SGM_MAX_FFT_LENGTH:
        raise ValueError(
            f"the transform of axis {axis} has a length of {length}; 1 to 2^28 are allowed"
        )


@lru_cache(maxsize=256)
def _find_job(
    kind: Kind, norm: int, shape: Shape, dtype: DType, s: Shape | None, axes: Shape | None
) -> Job:
    values, dtype = kind.values, compute_type(dtype)
    axes = _choose_axes(len(shape), s, axes)
    if values != c.SGM_FFT_COMPLEX and not axes:
        raise ValueError("a real transform needs at least one axis")
    if values == c.SGM_FFT_FROM_REAL and dtype.kind == "c":
        raise TypeError(f"x must be a real sequence, and is {dtype}; fft and fftn take any")

    lengths = list(shape)
    for axis, length in zip(axes, s or (), strict=False):
        lengths[axis] = shape[axis] if length == -1 else length
    if values == c.SGM_FFT_TO_REAL and s is None:
        lengths[axes[-1]] = 2 * (shape[axes[-1]] - 1)
    for axis in axes:
        _check_length(lengths[axis], axis)
    bins = list(lengths)
    if values != c.SGM_FFT_COMPLEX:
        bins[axes[-1]] = lengths[axes[-1]] // 2 + 1

    spectrum = tuple(bins), complex_type(dtype)
    if values == c.SGM_FFT_TO_REAL:
        return Job(values, kind.inverse, norm, axes, *spectrum, tuple(lengths), real_type(dtype))
    if dtype.kind != "c":
        values = c.SGM_FFT_FROM_REAL  # which can give all the bins too
    return Job(values, kind.inverse, norm, axes, tuple(lengths), dtype, *spectrum)


def _make_plan(device: Handle, source: c.sgm_array, job: Job) -> Handle:
    sizes = (ctypes.c_int64 * len(job.output_shape))(*job.output_shape)
    target = c.sgm_dense(None, TYPES[job.output_type], len(sizes), sizes)
    target.buffer = source.buffer
    axes = (ctypes.c_int * len(job.axes))(*job.axes)
    options = c.SGM_FFT_DEFAULTS(
        kind=job.values,
        norm=job.norm,
        inverse=job.inverse,
        axes=ctypes.addressof(axes),
        axis_count=len(axes),
    )
    return new_plan(c.sgm_fft_plan, device, source, target, options)


def _run_axis_by_axis(work: Work, job: Job, x: View) -> View:
    """For more axes than the library takes. Those on either side of one are merged."""
    for axis in job.axes if job.values == c.SGM_FFT_TO_REAL else job.axes[::-1]:
        is_last = axis == job.axes[-1]
        dtype = job.output_type if is_last else complex_type(job.output_type)
        before, after, length = x.shape[:axis], x.shape[axis + 1 :], job.output_shape[axis]
        dense = work.empty(x.shape, x.dtype)
        work.copy(x, dense)
        x = dense.reshape((prod(before), x.shape[axis], prod(after)))
        values = job.values if is_last else c.SGM_FFT_COMPLEX
        shape = (x.shape[0], length, x.shape[2])
        step = Job(values, job.inverse, job.norm, (1,), x.shape, x.dtype, shape, dtype)
        x = transformed(work, step, x, True).reshape((*before, length, *after))
    return x


def transformed(work: Work, job: Job, x: View, is_spare: bool) -> View:
    """The result, which may take the memory of an `x` that is spare."""
    if x.ndim > c.SGM_MAX_AXES:
        return _run_axis_by_axis(work, job, x)
    in_place = is_spare and job.values == c.SGM_FFT_COMPLEX
    result = x if in_place else work.empty(job.output_shape, job.output_type)
    if result.size:
        work.run(work.plan(_make_plan, x, job), (x,), (result,))
    return result


def _use_workers(work: Work, x: View, workers: int, device: str | None) -> None:
    processors = os.cpu_count() or 1
    if operator.index(workers) == 0 or workers < -processors:
        raise ValueError(
            f"workers is {workers}; it must be positive, or -1 to -{processors} to count back from "
            "the number of processors"
        )
    if not isinstance(x, np.ndarray):
        raise NotImplementedError("workers counts CPU threads; leave it out for a GPU's array")
    threads = min(workers, processors) if workers > 0 else processors + 1 + workers
    work.device = open_with_threads(device, int(threads))


def _transform(
    work: Work,
    kind: Kind,
    given: Array,
    x: View,
    s: Shape | None,
    axes: Shape | None,
    options: Sequence[Any],
) -> Array:
    norm, overwrite_x, workers, plan, device = options
    if plan is not None:
        raise NotImplementedError("plan must be None; Sigmill makes and keeps its own plans")
    if norm not in _NORMS:
        raise ValueError(f"norm is {norm!r}; it must be 'backward', 'ortho', 'forward' or None")
    if workers is not None:
        _use_workers(work, x, workers, device)
    job = _find_job(kind, _NORMS[norm], x.shape, x.dtype, s, axes)
    if not job.axes:
        return given
    if x.shape != job.input_shape:
        x = x[tuple(map(slice, job.input_shape))]
    if x.shape != job.input_shape or x.dtype != job.input_type:
        spare = resized(work, x, job.input_shape, job.input_type)
        return work.give(transformed(work, job, spare, True))
    # Other kinds of array may be immutable, or watched for gradients.
    is_spare = overwrite_x and type(given) is np.ndarray and x.flags.carray
    return work.give(transformed(work, job, x, is_spare))


def along_axis(kind: Kind, x: Array, n: int | None, axis: int, *options: Any) -> Array:
    """`options` are norm, overwrite_x, workers, plan and device."""
    work = begin(options[-1], x)
    view, axis = work.take(x), operator.index(axis)
    if not -view.ndim <= axis < view.ndim:
        raise IndexError(f"axis is {axis}, but x has only {view.ndim} axes")
    if n is None:
        return _transform(work, kind, x, view, None, (axis,), options)
    _check_length(n := operator.index(n), axis)
    return _transform(work, kind, x, view, (n,), (axis,), options)


def along_axes(
    kind: Kind, x: Array, s: Integers | None, axes: Integers | None, *options: Any
) -> Array:
    work = begin(options[-1], x)
    lengths = None if s is None else integers(s, "s")
    chosen = None if axes is None else integers(axes, "axes")
    return _transform(work, kind, x, work.take(x), lengths, chosen, options)

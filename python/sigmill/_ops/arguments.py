"""Checking the operations' arguments, and putting them in the form that the library takes."""

import operator
from collections.abc import Mapping
from math import prod
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .. import _c as c
from .._types import Array, DType, View, compute_type
from .._work import Work

Host: TypeAlias = np.ndarray[Any, Any]

_T = TypeVar("_T")

INT64 = np.dtype(np.int64)

EDGES = {
    "zeros": c.SGM_EDGE_ZEROS,
    "nearest": c.SGM_EDGE_NEAREST,
    "reflect": c.SGM_EDGE_REFLECT,
    "mirror": c.SGM_EDGE_MIRROR,
    "odd": c.SGM_EDGE_ODD,
}

# A result may have three axes in place of time.
_MOST_AXES = c.SGM_MAX_AXES - 2


def choice(name: str, value: Any, choices: Mapping[Any, _T]) -> _T:
    try:
        return choices[value]
    except (KeyError, TypeError):
        allowed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} is {value!r}; it must be one of {allowed}") from None


def whole(name: str, value: Any, least: int = -(2**62), most: int = 2**62) -> int:
    """The bounds also keep ctypes from dropping a large number's upper bits."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}; it must be a whole number") from None
    if not least <= number <= most:
        limit = f"{least} or more" if number < least else f"{most} or less"
        raise ValueError(f"{name} is {number}; it must be {limit}")
    return number


def pair(name: str, value: Any) -> tuple[Any, Any]:
    try:
        first, second = value
    except (TypeError, ValueError):
        raise ValueError(f"{name} is {value!r}; it must be a pair, the lesser first") from None
    return first, second


def _on_host(work: Work, values: Array) -> Host:
    if isinstance(values, float | int | list | tuple | range):
        return np.asarray(values)
    return work.to_host(work.take(values))


def reals(work: Work, name: str, values: Array) -> Host:
    """Coefficients, as float64 on the host."""
    array = _on_host(work, values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} holds {array.dtype}; it must hold real numbers")
    return np.asarray(array, np.float64, order="C")


def integers(work: Work, name: str, values: Array) -> Host:
    array = _on_host(work, values)
    if array.dtype.kind not in "iu" and array.size:
        raise TypeError(f"{name} holds {array.dtype}; it must hold whole numbers")
    return np.asarray(array, INT64, order="C")


def channel_numbers(work: Work, name: str, values: Array, channels: int) -> Host:
    numbers = integers(work, name, values)
    if (outside := numbers[(numbers < 0) | (numbers >= channels)]).size:
        raise ValueError(f"{name} has channel {outside[0]}; there are 0 to {channels - 1}")
    return numbers


def for_each_channel(work: Work, name: str, values: Array, shape: tuple[int, ...]) -> Host:
    """From one number for all channels, or from an array that broadcasts to them."""
    given, each = reals(work, name, values), np.empty(shape)
    try:
        each[...] = given
    except ValueError:
        raise ValueError(
            f"{name} has the shape {given.shape}; give one number, or one for each channel {shape}"
        ) from None
    return each


def places(work: Work, positions: Array, channels: int) -> Host:
    """[channels, 3], from one to three coordinates for each channel."""
    given = reals(work, "positions", positions)
    if given.shape not in [(channels,), (channels, 1), (channels, 2), (channels, 3)]:
        raise ValueError(
            f"positions has the shape {given.shape}; it needs one to three coordinates for each "
            f"of the {channels} channels"
        )
    columns = given[:, None] if given.ndim == 1 else given
    result = np.zeros((channels, 3))
    result[:, : columns.shape[1]] = columns
    return result


def address(data: bytes | None) -> int | None:
    """Of an array that went into a plan's key as bytes."""
    return None if data is None else int(np.frombuffer(data, np.uint8).ctypes.data)


def real_only(x: View, name: str = "x") -> View:
    if x.dtype.kind == "c":
        raise TypeError(f"{name} is {x.dtype}; it must be real, so pass its parts or its magnitude")
    return x


def computed(work: Work, x: View) -> View:
    return x if x.dtype.char in "fdFD" else work.cast(x, compute_type(x.dtype))


def time_last(work: Work, x: Array, axis: int) -> View:
    """Unlike Work.along(), this keeps the other axes in their order."""
    view = work.take(x)
    if view.ndim == 0:
        raise ValueError("x is one number; it must have an axis of samples")
    if axis != -1:
        for i in range(whole("axis", axis, -view.ndim, view.ndim - 1) % view.ndim, view.ndim - 1):
            view = view.swapaxes(i, i + 1)
    return view


def dense(work: Work, x: View, shape: tuple[int, ...], dtype: DType) -> View:
    """A row-major copy, broadcast to a shape."""
    result = work.empty(shape, dtype)
    work.copy(x, result)
    return result


def merged_channels(work: Work, x: View) -> View:
    """`x` itself, or a copy with one axis of channels if it has more than a plan may take."""
    if x.ndim <= _MOST_AXES:
        return x
    return dense(work, x, x.shape, x.dtype).reshape((prod(x.shape[:-1]), x.shape[-1]))


def reduce(
    work: Work, x: View, make: Any, options: tuple[Any, ...], dtype: DType, *tails: tuple[int, ...]
) -> list[View]:
    """Runs a plan whose outputs have the channels of `x`, and each of `tails` in place of time."""
    outputs = results = [work.empty(x.shape[:-1] + tail, dtype) for tail in tails]
    if x.ndim > _MOST_AXES:
        x = merged_channels(work, x)
        outputs = [y.reshape((x.shape[0], *tail)) for y, tail in zip(results, tails, strict=True)]
    work.run(work.plan(make, x, *options), [x], outputs)
    return results


def give_numbers(work: Work, view: View) -> Array:
    """As NumPy's reductions do, this gives a scalar for an array without axes."""
    result = work.give(view)
    return result[()] if not view.ndim and isinstance(result, np.ndarray) else result


def give_from_host(work: Work, values: Host) -> Array:
    return work.give(dense(work, values, values.shape, values.dtype))


def two_axes(work: Work, x: Array, axis: int) -> View:
    view = time_last(work, x, axis)
    if view.ndim != 2:
        raise ValueError(
            f"x has {view.ndim} axes; it must be [channels, samples], or the reverse with axis=0"
        )
    return view


def channels_and_samples(work: Work, x: Array, axis: int) -> View:
    """[channels, samples] in the type that it is computed in, for an operation across channels."""
    return computed(work, two_axes(work, x, axis))

"""Lengths of transforms, and the frequencies and order of their bins."""

import operator
from bisect import bisect_right
from itertools import product
from typing import Any

import numpy as np

from .. import _c as c
from .._types import Array
from .._work import begin
from ._transform import Integers, integers

_LONGEST = 1 << 60


def _read_target(target: int) -> int:
    if not 0 <= (length := operator.index(target)) <= _LONGEST:
        raise ValueError(f"target is {target}; it must be 0 to 2^60")
    return length


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` on that Sigmill transforms fastest.

    It has no prime factor over 7. With `real` it is also even, if it is over 1, since a real
    transform of even length is a complex one of half that.
    """
    length = _read_target(target)
    if real and length > 1:
        return 2 * int(c.sgm_fft_fast_length((length + 1) // 2))
    return int(c.sgm_fft_fast_length(length))


def prev_fast_len(target: int, real: bool = False) -> int:
    """The greatest length up to `target` that `next_fast_len` can give."""
    length = _read_target(target)
    return bisect_right(range(length + 1), length, key=lambda n: next_fast_len(n, real)) - 1


def _frequencies(name: str, n: int, d: float, xp: Any, device: Any) -> Array:
    where = {} if device is None else {"device": device}
    return getattr((xp or np).fft, name)(n, d=d, **where)


def fftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Array:
    """The frequencies of the bins of `fft`, for `n` samples that lie `d` apart.

    As in SciPy, `xp` is the namespace of the result, and `device` one of that namespace's devices.
    """
    return _frequencies("fftfreq", n, d, xp, device)


def rfftfreq(n: int, d: float = 1.0, *, xp: Any = None, device: Any = None) -> Array:
    """The frequencies of the bins of `rfft`. The arguments are those of `fftfreq`."""
    return _frequencies("rfftfreq", n, d, xp, device)


def _rotated(x: Array, axes: Integers | None, direction: int) -> Array:
    work = begin(None, x)
    source = work.take(x)
    shifts = [0] * source.ndim
    for axis in range(source.ndim) if axes is None else integers(axes, "axes"):
        if not -source.ndim <= axis < source.ndim:
            raise IndexError(f"axes is {axes}, but x has only {source.ndim} axes")
        shifts[axis] += direction * (source.shape[axis] // 2)

    moves = []  # for each axis, where each of its parts comes from and goes
    for size, shift in zip(source.shape, shifts, strict=True):
        cut = shift % max(size, 1)
        moves.append([(slice(size - cut), slice(cut, size))])
        if cut:
            moves[-1].append((slice(size - cut, size), slice(cut)))
    result = work.empty(source.shape, source.dtype)
    for block in product(*moves):
        origin, place = ((*(move[side] for move in block), ...) for side in (0, 1))
        work.copy(source[origin], result[place])
    return work.give(result)


def fftshift(x: Array, axes: Integers | None = None) -> Array:
    """The bins in rising order of frequency, so with 0 in the middle, along `axes` or all."""
    return _rotated(x, axes, 1)


def ifftshift(x: Array, axes: Integers | None = None) -> Array:
    """The inverse of `fftshift`."""
    return _rotated(x, axes, -1)

"""Lengths of transforms, and the frequencies and order of their bins."""

import operator
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np

from .._types import Array
from .._work import begin
from ._transform import Integers, Shape, integers

_LONGEST = 1 << 60


def _read_target(target: int) -> int:
    if not 0 <= (length := operator.index(target)) <= _LONGEST:
        raise ValueError(f"target is {target}; it must be 0 to 2^60")
    return length


@lru_cache(maxsize=256)
def _neighbours(length: int, real: bool) -> tuple[int, int]:
    """The fast lengths on either side of a length, which are both itself if it is fast."""
    if length == 0:
        return 0, 0
    odd_parts = [1]
    for prime in (3, 5) if real else (3, 5, 7, 11):
        for part in odd_parts:  # which grows meanwhile
            if part * prime < 2 * length:
                odd_parts.append(part * prime)
    below = max(p << (length // p).bit_length() - 1 for p in odd_parts if p <= length)
    above = min(p << ((length - 1) // p).bit_length() for p in odd_parts)
    return below, above


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` on with no prime factor over 11, or over 5 if `real`.

    These are SciPy's lengths, so that padded results are its too.
    """
    return _neighbours(_read_target(target), bool(real))[1]


def prev_fast_len(target: int, real: bool = False) -> int:
    """The greatest length up to `target` that `next_fast_len` can give."""
    return _neighbours(_read_target(target), bool(real))[0]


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


@lru_cache(maxsize=32)
def _blocks(shape: Shape, axes: Shape | None, direction: int) -> list[tuple[Any, Any]]:
    """The indices that each block of a rotated array comes from and goes to."""
    shifts = [0] * len(shape)
    for axis in range(len(shape)) if axes is None else axes:
        if not -len(shape) <= axis < len(shape):
            raise IndexError(f"axes is {axes}, but x has only {len(shape)} axes")
        shifts[axis] += direction * (shape[axis] // 2)
    origins, places = [], []
    for size, shift in zip(shape, shifts, strict=True):
        cut = shift % max(size, 1)
        origins.append([slice(size - cut), slice(size - cut, size)] if cut else [slice(size)])
        places.append([slice(cut, size), slice(cut)] if cut else [slice(size)])
    return list(zip(product(*origins, [...]), product(*places, [...]), strict=True))


def _rotated(x: Array, axes: Integers | None, direction: int) -> Array:
    work = begin(None, x)
    source = work.take(x)
    chosen = None if axes is None else integers(axes, "axes")
    result = work.empty(source.shape, source.dtype)
    for origin, place in _blocks(source.shape, chosen, direction):
        work.copy(source[origin], result[place])
    return work.give(result)


def fftshift(x: Array, axes: Integers | None = None) -> Array:
    """The bins in rising order of frequency, so with 0 in the middle, along `axes` or all."""
    return _rotated(x, axes, 1)


def ifftshift(x: Array, axes: Integers | None = None) -> Array:
    """The inverse of `fftshift`."""
    return _rotated(x, axes, -1)

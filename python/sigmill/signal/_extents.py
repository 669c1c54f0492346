"""Which results a convolution of two arrays keeps."""

from collections.abc import Iterable
from functools import lru_cache
from numbers import Integral
from typing import Any, NamedTuple

from .. import _c as c

Sizes = tuple[int, ...]

MODES = {"full": c.SGM_CONVOLVE_FULL, "same": c.SGM_CONVOLVE_SAME, "valid": c.SGM_CONVOLVE_VALID}


class Extents(NamedTuple):
    axes: Sizes  # along which it convolves, rising; the arrays are broadcast along the others
    full: Sizes  # the shape of all results
    first: Sizes  # where those that are kept begin
    shape: Sizes  # of those that are kept

    @property
    def kept(self) -> tuple[slice, ...]:
        return tuple(slice(i, i + n) for i, n in zip(self.first, self.shape, strict=True))


def chosen_axes(axes: Any, count: int) -> Sizes | None:
    if axes is None:
        return None
    if type(axes) is int and -count <= axes < count:
        return (axes % count,)
    listed = list(axes) if isinstance(axes, Iterable) else [axes]
    if not listed or not all(isinstance(axis, Integral) for axis in listed):
        raise ValueError(f"axes is {axes!r}; it must be an integer or some integers")
    if not all(-count <= axis < count for axis in listed):
        raise ValueError(f"axes is {axes!r}, but the arrays have only {count}")
    if len(distinct := {int(axis) % count for axis in listed}) < len(listed):
        raise ValueError(f"axes is {axes!r}; all axes must be unique")
    return tuple(distinct)


@lru_cache(maxsize=256)
def extents_of(one: Sizes, other: Sizes, mode: int, chosen: Sizes | None) -> Extents:
    """For arrays that are not empty. Convolving with a size of 1 is broadcasting."""
    pairs = list(enumerate(zip(one, other, strict=True)))
    axes = tuple(i for i, pair in pairs if 1 not in pair and (chosen is None or i in chosen))
    if any(n != m and 1 not in (n, m) for i, (n, m) in pairs if i not in axes):
        raise ValueError(f"incompatible shapes for in1 and in2: {one} and {other} do not broadcast")
    full = shape = tuple(n + m - 1 if i in axes else max(n, m) for i, (n, m) in pairs)
    if mode == c.SGM_CONVOLVE_SAME:
        shape = one
    elif mode == c.SGM_CONVOLVE_VALID:
        if any(one[i] < other[i] for i in axes) and any(one[i] > other[i] for i in axes):
            raise ValueError(
                f"in1 is {one} and in2 is {other}; for 'valid', one must fit within the other"
            )
        shape = tuple(abs(n - m) + 1 if i in axes else max(n, m) for i, (n, m) in pairs)
    first = tuple((n - kept) // 2 for n, kept in zip(full, shape, strict=True))
    return Extents(axes, full, first, shape)

"""Copies of arrays in another shape, wherever they lie."""

from collections.abc import Sequence

from ._types import DType, View
from ._work import Work


def resized(work: Work, x: View, shape: Sequence[int], dtype: DType) -> View:
    """A row-major copy, cut or filled with zeros at the end of each axis."""
    result = work.empty(shape, dtype)
    kept = tuple(map(slice, map(min, x.shape, shape)))
    for axis, size in enumerate(x.shape):
        if size < shape[axis]:
            work.fill(result[(*kept[:axis], slice(size, None))], 0)
    work.copy(x[(*kept, ...)], result[(*kept, ...)])
    return result


def with_length(work: Work, x: View, length: int) -> View:
    """Cut or filled with zeros along its last axis. It is copied only if it grows."""
    if length <= x.shape[-1]:
        return x[..., :length]
    return resized(work, x, (*x.shape[:-1], length), x.dtype)

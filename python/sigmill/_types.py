"""Element types, and arrays as the library describes them."""

from ctypes import addressof, c_char
from functools import lru_cache
from itertools import pairwise
from math import prod
from typing import Any, TypeAlias

import numpy as np

from . import _c as c

# An array of NumPy, CuPy, PyTorch or JAX, or what NumPy can make one of.
Array: TypeAlias = Any

# An ndarray for host memory. For a GPU's, it has only what touches no element: shape, dtype, basic
# indexing, transposes, reshape, real and imag.
View: TypeAlias = Any

DType: TypeAlias = np.dtype[Any]

FLOAT32, FLOAT64, COMPLEX64, COMPLEX128 = map(np.dtype, "fdFD")

# The dtype that holds each of the library's types, and the type for each dtype.
DTYPES: dict[int, DType] = {
    code: np.dtype("int32" if code == c.SGM_I24 else c.sgm_type_name(code).decode())
    for code in range(c.SGM_I8, c.SGM_C128 + 1)
}
TYPES: dict[DType, int] = {dtype: code for code, dtype in DTYPES.items() if code != c.SGM_I24}

_COMPUTED_IN: dict[DType, DType] = {
    np.dtype(bool): FLOAT32,
    np.dtype(np.float16): FLOAT32,
    **{dtype: DTYPES[c.sgm_compute_type(code)] for dtype, code in TYPES.items()},
}


def _unsupported(dtype: DType) -> TypeError:
    return TypeError(
        f"arrays of {dtype} are not supported; use integers, float32, float64, complex64 or "
        "complex128"
    )


def compute_type(dtype: DType) -> DType:
    """What a signal of this type is computed in: float32 up to 16-bit integers, then float64."""
    if dtype not in _COMPUTED_IN:
        raise _unsupported(dtype)
    return _COMPUTED_IN[dtype]


def real_type(dtype: DType) -> DType:
    """The real type of a computed type's precision."""
    return FLOAT32 if dtype.char in "fF" else FLOAT64


def complex_type(dtype: DType) -> DType:
    """The complex type of a computed type's precision."""
    return COMPLEX64 if dtype.char in "fF" else COMPLEX128


@lru_cache(maxsize=1024)
def layout_of(dtype: DType, shape: tuple[int, ...], strides: tuple[int, ...]) -> bytes:
    """An sgm_array that has no memory yet. Axes past the library's limit are merged."""
    if dtype not in TYPES:
        raise _unsupported(dtype)
    sizes: tuple[int, ...] = shape or (1,)
    steps = [stride // dtype.itemsize for stride in strides] or [1]
    if (extra := len(sizes) - c.SGM_MAX_AXES) > 0:
        merged = [(sizes[i], steps[i]) for i in range(extra + 1) if sizes[i] != 1] or [(1, 0)]
        for (_, outer), (size, inner) in pairwise(merged):
            if outer != size * inner and 0 not in sizes:
                raise ValueError(f"an array of over {c.SGM_MAX_AXES} axes must be contiguous")
        sizes = (prod(sizes[: extra + 1]), *sizes[extra + 1 :])
        steps = [merged[-1][1], *steps[extra + 1 :]]
    return bytes(c.sgm_array(TYPES[dtype], len(sizes), tuple(sizes), tuple(steps)))


def describe(x: View) -> c.sgm_array:
    """The library's view of an ndarray, which the caller keeps alive."""
    array = c.sgm_array.from_buffer_copy(layout_of(x.dtype, x.shape, x.strides))
    # The first way takes a third of the time, but only serves a dense array that can be written.
    array.data = addressof(c_char.from_buffer(x)) if x.flags.carray and x.size else x.ctypes.data
    return array

"""Reading a filter's coefficients, which are kept on the host in float64 or complex128."""

from typing import Any

import numpy as np

from .. import _c as c
from .._ops.arguments import Host
from .._types import COMPLEX128, FLOAT64, Array, DType, complex_type, compute_type
from .._work import to_host


def numbers(name: str, values: Array) -> Host:
    array = to_host(values)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{name} holds {array.dtype}; it must hold numbers")
    return array.astype(COMPLEX128 if array.dtype.kind == "c" else FLOAT64, copy=False)


def vector(name: str, values: Array) -> Host:
    """One number counts as a vector."""
    array = numbers(name, values)
    if array.ndim > 1 or not array.size:
        raise ValueError(f"{name} has the shape {array.shape}; it must be 1-D and not empty")
    return array if array.ndim else array[None]


def real_if_possible(values: Host) -> Host:
    return values.real if values.dtype.kind == "c" and not values.imag.any() else values


def normalized(b: Host, a: Host) -> tuple[Host, Host]:
    """The same filter with a[0] = 1."""
    if a[0] == 0:
        raise ValueError("a[0] is 0, which it must not be")
    return (b, a) if a[0] == 1 else (b / a[0], a / a[0])


def of_one_length(b: Host, a: Host) -> Host:
    """Both as rows, the shorter filled with zeros."""
    rows = np.zeros((2, max(len(b), len(a))), np.result_type(b, a))
    rows[0, : len(b)], rows[1, : len(a)] = b, a
    return rows


def sections(sos: Array) -> Host:
    rows = numbers("sos", sos)
    if rows.shape == (6,):
        rows = rows[None]
    if rows.ndim != 2 or rows.shape[1] != 6 or not len(rows):
        raise ValueError(f"sos has the shape {rows.shape}; it must be (sections, 6)")
    if (leading := rows[:, 3].tolist()).count(1) != len(rows):
        raise ValueError(f"sos[:, 3] is {leading}; it should be all ones, so divide each row by it")
    return rows


def factored(b: Host, a: Host) -> Host:
    """The sections of a real filter."""
    b, a = np.ascontiguousarray(b), np.ascontiguousarray(a)
    rows, count = np.empty((c.SGM_MAX_SECTIONS, 6)), np.empty(1, np.intc)
    c.sgm_tf2sos(b.ctypes.data, len(b), a.ctypes.data, len(a), count.ctypes.data, rows.ctypes.data)
    return rows[: count[0]]


def result_type(signal: DType, *others: Host | None) -> DType:
    """The signal decides the precision, and anything complex makes the result so."""
    dtype = compute_type(signal)
    for other in others:
        if other is not None and other.dtype.kind == "c":
            return complex_type(dtype)
    return dtype


def rate_of(fs: Any) -> float:
    if fs is None or np.ndim(fs) or not 0 < float(fs) < np.inf:
        raise ValueError(f"fs is {fs!r}; the sample rate must be a single number above 0")
    return float(fs)

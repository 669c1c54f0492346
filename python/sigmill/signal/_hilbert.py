"""The analytic signal."""

import operator

from .. import _c as c
from .._handle import Handle
from .._resize import with_length
from .._types import Array, complex_type
from .._work import begin, new_plan


def _make_plan(device: Handle, x: c.sgm_array, _length: int) -> Handle:
    return new_plan(c.sgm_analytic_plan, device, x, None)


def hilbert(x: Array, N: int | None = None, axis: int = -1, *, device: str | None = None) -> Array:
    """The analytic signal of a real one: `x`, plus i times its Hilbert transform.

    `x` is first cut or filled with zeros to `N` samples, and is taken to be periodic.
    """
    work = begin(device, x)
    signal = work.signal(x, axis)
    if signal.dtype.kind == "c":
        raise ValueError(f"x is {signal.dtype}; it must be real")
    length = signal.shape[-1] if N is None else operator.index(N)
    if not 1 <= length <= c.SGM_MAX_FFT_LENGTH:
        raise ValueError(f"N, or the length of x, is {length}; 1 to 2^28 are allowed")
    signal = with_length(work, signal, length)
    result = work.empty_like(signal, dtype=complex_type(signal.dtype))
    if result.size:
        work.run(work.plan(_make_plan, signal, length), (signal,), (result,))
    return work.give(result.swapaxes(axis, -1))

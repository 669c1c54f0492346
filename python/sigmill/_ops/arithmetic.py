"""Complex arithmetic and matrix products."""

from math import prod

import numpy as np

from .. import _c as c
from .._handle import Handle
from .._types import Array, DType, View, complex_type, compute_type, layout_of, real_type
from .._work import Work, begin, new_plan
from .arguments import computed, dense, give_numbers
from .samples import pointwise

_NUMBERS = (int, float, complex)


def complex_plan(device: Handle, x: c.sgm_array, function: int, *flags: bool) -> Handle:
    options = c.SGM_COMPLEX_DEFAULTS(function=function)
    if flags:
        options.conjugate, options.broadcast = flags
    return new_plan(c.sgm_complex_plan, device, x, options)


def _of_complex(work: Work, x: View, function: int, dtype: DType) -> Array:
    result = work.empty_like(x, dtype=dtype)
    work.run(work.plan(complex_plan, x, function), [x], [result])
    return work.give(result)


def _as_complex(work: Work, x: View) -> View:
    return work.cast(x, complex_type(compute_type(x.dtype)))


def _broadcast_shape(
    a: View, b: View, of_a: tuple[int, ...], of_b: tuple[int, ...]
) -> tuple[int, ...]:
    if of_a == of_b or not of_b:
        return of_a
    try:
        return np.broadcast_shapes(of_a, of_b)
    except ValueError:
        raise ValueError(f"a is {a.shape} and b is {b.shape}, which do not broadcast") from None


def _common_type(a: View, b: View) -> DType:
    return np.promote_types(compute_type(a.dtype), compute_type(b.dtype))


def _spread(work: Work, x: View, shape: tuple[int, ...], dtype: DType) -> View:
    return work.cast(x, dtype) if x.shape == shape else dense(work, x, shape, dtype)


def _factors(work: Work, left: View, right: View, dtype: DType) -> tuple[View, View, bool]:
    """The two with one type and shape, and whether the second is instead one shared channel."""
    shape = _broadcast_shape(left, right, left.shape, right.shape)
    is_shared = len(shape) > 1 and right.shape != shape and prod(right.shape[:-1]) == 1
    if is_shared and right.ndim > 1:
        right = right[(0,) * (right.ndim - 1)]
    right = _spread(work, right, shape[-1:] if is_shared else shape, dtype)
    return _spread(work, left, shape, dtype), right, is_shared


def multiply(a: Array, b: Array, *, conjugate: bool = False, device: str | None = None) -> Array:
    """The complex product a * b, or with `conjugate` a * conj(b), broadcast as in NumPy.

    It is fastest where b has the shape of a, or is one channel, such as a filter's spectrum.
    """
    work = begin(device, a, b)
    left, right = work.take(a), work.take(b)
    is_shared = False
    if not (left.shape == right.shape and left.dtype == right.dtype and left.dtype.char in "FD"):
        # As in NumPy, one of Python's own numbers does not widen the result.
        dtype = _common_type(
            right if type(a) in _NUMBERS else left, left if type(b) in _NUMBERS else right
        )
        left, right, is_shared = _factors(work, left, right, complex_type(dtype))
    result = work.empty_like(left)
    plan = work.plan(complex_plan, left, c.SGM_COMPLEX_MULTIPLY, bool(conjugate), is_shared)
    work.run(plan, [left, right], [result])
    return work.give(result)


def conjugate(x: Array, *, device: str | None = None) -> Array:
    """The complex conjugate of each element. A real array gives a copy."""
    work = begin(device, x)
    view = work.take(x)
    if view.dtype.kind != "c":
        return work.give(dense(work, view, view.shape, compute_type(view.dtype)))
    return _of_complex(work, computed(work, view), c.SGM_COMPLEX_CONJUGATE, view.dtype)


def magnitude(x: Array, *, device: str | None = None) -> Array:
    """|x|, which overflows only where the result does."""
    work = begin(device, x)
    view = computed(work, work.take(x))
    if view.dtype.kind != "c":
        return work.give(pointwise(work, view, view.dtype, c.SGM_POINTWISE_ABS))
    return _of_complex(work, view, c.SGM_COMPLEX_MAGNITUDE, real_type(view.dtype))


def power(x: Array, *, device: str | None = None) -> Array:
    """|x| squared, as a real array."""
    work = begin(device, x)
    view = _as_complex(work, work.take(x))
    return _of_complex(work, view, c.SGM_COMPLEX_POWER, real_type(view.dtype))


def phase(x: Array, *, device: str | None = None) -> Array:
    """The angle of each element from -pi to pi, as numpy.angle."""
    work = begin(device, x)
    view = computed(work, work.take(x))
    if view.dtype.kind != "c":
        return work.give(pointwise(work, view, view.dtype, c.SGM_POINTWISE_ANGLE))
    return _of_complex(work, view, c.SGM_COMPLEX_PHASE, real_type(view.dtype))


def _matmul_plan(device: Handle, a: c.sgm_array, *key: bytes | bool) -> Handle:
    """The key has the layouts of all three arrays, and whether each input is conjugated."""
    arrays = [c.sgm_array.from_buffer_copy(part) for part in key if isinstance(part, bytes)]
    left, right = (c.SGM_MATRIX_CONJUGATED if flag else c.SGM_MATRIX_PLAIN for flag in key[-2:])
    return new_plan(c.sgm_matmul_plan, device, *arrays, c.SGM_MATMUL_DEFAULTS(a=left, b=right))


def _batched(work: Work, x: View, batch: tuple[int, ...], dtype: DType) -> View:
    """One matrix that the whole batch shares, or [batch, rows, columns]."""
    if x.ndim == 2 or (x.ndim == 3 and x.shape[:1] == batch):
        return work.cast(x, dtype)
    if prod(x.shape[:-2]) == 1:
        return work.cast(x[(0,) * (x.ndim - 2)], dtype)
    return dense(work, x, batch + x.shape[-2:], dtype).reshape((prod(batch), *x.shape[-2:]))


def matmul(
    a: Array,
    b: Array,
    *,
    conjugate_a: bool = False,
    conjugate_b: bool = False,
    device: str | None = None,
) -> Array:
    """a @ b for real or complex matrices, with NumPy's rules for vectors and batches.

    Neither a transposed view nor a conjugated operand is copied.
    """
    work = begin(device, a, b)
    first, second = work.take(a), work.take(b)
    if not first.ndim or not second.ndim or first.shape[-1] != second.shape[-2:][0]:
        raise ValueError(
            f"a is {first.shape} and b is {second.shape}; they must end in M x K and K x N"
        )
    dtype = _common_type(first, second)
    left = first[None, :] if first.ndim == 1 else first
    right = second[:, None] if second.ndim == 1 else second
    batch = _broadcast_shape(first, second, left.shape[:-2], right.shape[:-2])
    rows, columns = left.shape[-2], right.shape[-1]
    product = work.empty((prod(batch), rows, columns), dtype)
    arrays = (_batched(work, left, batch, dtype), _batched(work, right, batch, dtype), product)
    layouts = [layout_of(dtype, x.shape, x.strides) for x in arrays]
    plan = work.plan(_matmul_plan, arrays[0], *layouts, bool(conjugate_a), bool(conjugate_b))
    work.run(plan, arrays[:2], arrays[2:])
    shape = batch + (rows,) * (first.ndim > 1) + (columns,) * (second.ndim > 1)
    return give_numbers(work, product.reshape(shape))

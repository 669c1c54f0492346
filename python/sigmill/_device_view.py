"""Views of a GPU's memory, which are indexed and reshaped as ndarrays are but touch no element."""

import operator
from collections.abc import Sequence
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from ._handle import Handle
from ._types import DType, real_type

if TYPE_CHECKING:
    from ._device_work import DeviceWork

Sizes = tuple[int, ...]


class Memory(NamedTuple):
    """A stretch of a GPU's memory."""

    work: "DeviceWork"
    buffer: Handle | None  # None if it is empty
    owner: Any  # the array that it belongs to
    is_ours: bool  # allocated for this call, rather than an argument


def dense_strides(shape: Sequence[int], itemsize: int) -> Sizes:
    """In bytes, for a row-major array."""
    strides = []
    for size in reversed(shape):
        strides.append(itemsize)
        itemsize *= size or 1
    return tuple(strides[::-1])


def _sizes(arguments: tuple[Any, ...]) -> Sizes:
    """What a method takes either as one sequence or as several numbers."""
    is_sequence = len(arguments) == 1 and not hasattr(arguments[0], "__index__")
    return tuple(map(operator.index, arguments[0] if is_sequence else arguments))


def _restride(view: "DeviceView", shape: Sizes) -> Sizes | None:
    """The strides with which the same elements have this shape, if there are any."""
    old = [axis for axis in zip(view.shape, view.strides, strict=True) if axis[0] != 1]
    strides = []
    left, stride = 1, view.itemsize  # of the run of evenly spaced elements that is being dealt out
    for size in reversed(shape):
        if left == 1 and size != 1:
            left, stride = old.pop()
        while left % size:
            outer, step = old.pop()
            if step != left * stride:
                return None
            left *= outer
        strides.append(stride)
        left, stride = left // size, stride * size
    return tuple(strides[::-1])


class DeviceView:
    """The part of an ndarray's interface that needs only shape and strides."""

    __slots__ = ("dtype", "itemsize", "memory", "ndim", "offset", "shape", "size", "strides")

    def __init__(
        self, memory: Memory, dtype: DType, shape: Sizes, strides: Sizes, offset: int = 0
    ) -> None:
        """`strides` and `offset` are in bytes."""
        self.memory, self.offset = memory, offset
        self.dtype, self.itemsize = dtype, dtype.itemsize
        self.shape, self.strides = shape, strides
        self.ndim, self.size = len(shape), prod(shape)

    def _with(self, shape: Sequence[int], strides: Sequence[int], shift: int = 0) -> "DeviceView":
        offset = self.offset + shift
        return DeviceView(self.memory, self.dtype, tuple(shape), tuple(strides), offset)

    def _axis(self, axis: int) -> int:
        if not -self.ndim <= axis < self.ndim:
            np.empty((0,) * self.ndim).swapaxes(axis, axis)  # raises NumPy's own AxisError
        return axis % self.ndim

    def __repr__(self) -> str:
        return f"<view of {self.dtype} {self.shape} on a GPU>"

    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError(f"NumPy cannot read a {self!r}")

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array without axes has no length")
        return self.shape[0]

    def __getitem__(self, index: Any) -> "DeviceView":
        items = index if isinstance(index, tuple) else (index,)
        others = self.ndim - sum(item is not None and item is not ... for item in items)
        if others < 0:
            raise IndexError(f"too many indices for an array of {self.ndim} axes")
        shape: list[int] = []
        strides: list[int] = []
        axis = shift = 0
        for item in items:
            if item is None:
                shape.append(1)
                strides.append(0)
            elif item is ...:
                shape += self.shape[axis : axis + others]
                strides += self.strides[axis : axis + others]
                axis += others
            else:
                taken = range(self.shape[axis])[item]
                if isinstance(taken, range):
                    shape.append(len(taken))
                    strides.append(self.strides[axis] * taken.step)
                    taken = taken.start if taken else 0
                shift += self.strides[axis] * taken
                axis += 1
        return self._with((*shape, *self.shape[axis:]), (*strides, *self.strides[axis:]), shift)

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def is_dense(self) -> bool:
        """Whether it is row-major, without gaps."""
        dense = dense_strides(self.shape, self.itemsize)
        axes = zip(self.shape, self.strides, dense, strict=True)
        return not self.size or all(size == 1 or a == b for size, a, b in axes)

    def transpose(self, *axes: Any) -> "DeviceView":
        order = [self._axis(axis) for axis in _sizes(axes)] if axes else range(self.ndim)[::-1]
        if sorted(order) != list(range(self.ndim)):
            raise ValueError(f"the axes are {axes}; each of {self.ndim} must come once")
        return self._with([self.shape[i] for i in order], [self.strides[i] for i in order])

    @property
    def T(self) -> "DeviceView":
        return self.transpose()

    def swapaxes(self, first: int, second: int) -> "DeviceView":
        i, j = self._axis(first), self._axis(second)
        shape, strides = list(self.shape), list(self.strides)
        shape[i], shape[j], strides[i], strides[j] = shape[j], shape[i], strides[j], strides[i]
        return self._with(shape, strides)

    def reshape(self, *sizes: Any) -> "DeviceView":
        """As with NumPy, this is a copy if it cannot be a view."""
        shape = _sizes(sizes)
        if shape.count(-1) == 1 and 0 not in shape:
            shape = tuple(self.size // -prod(shape) if size == -1 else size for size in shape)
        if prod(shape) != self.size or min(shape, default=0) < 0:
            raise ValueError(f"an array of the shape {self.shape} cannot have the shape {shape}")
        strides = _restride(self, shape) if self.size else dense_strides(shape, self.itemsize)
        return self.copy().reshape(shape) if strides is None else self._with(shape, strides)

    def copy(self) -> "DeviceView":
        """A row-major copy."""
        result: DeviceView = self.memory.work.empty(self.shape, self.dtype)
        self.memory.work.copy(self, result)
        return result

    def broadcast_to(self, shape: Sizes) -> "DeviceView":
        added = len(shape) - self.ndim
        axes = list(zip(self.shape, self.strides, shape[added:], strict=False))
        if added < 0 or any(size not in (1, wanted) for size, _, wanted in axes):
            raise ValueError(f"the shape {self.shape} cannot be broadcast to {shape}")
        strides = [stride if size == wanted else 0 for size, stride, wanted in axes]
        return self._with(shape, [0] * added + strides)

    def __array_function__(self, function: Any, _: Any, arguments: Any, named: Any) -> Any:
        """NumPy's functions that only rearrange axes."""
        if function is np.broadcast_to:
            return self.broadcast_to(_sizes(arguments[1:]))
        if function in (np.moveaxis, np.swapaxes, np.transpose):
            return function.__wrapped__(*arguments, **named)
        return NotImplemented

    def view(self, dtype: Any) -> "DeviceView":
        """The same bytes as another type. If its size differs, so does that of the last axis."""
        dtype = np.dtype(dtype)
        shape, strides = self.shape, self.strides
        if dtype.itemsize != self.itemsize:
            size, rest = divmod(shape[-1] * self.itemsize, dtype.itemsize)
            shape, strides = (*shape[:-1], size), (*strides[:-1], dtype.itemsize)
            has_gaps = self.shape[-1] > 1 and self.strides[-1] != self.itemsize
            if rest or has_gaps or any(n % dtype.itemsize for n in (self.offset, *strides)):
                raise ValueError(f"a {self!r} with the strides {self.strides} cannot be {dtype}")
        return DeviceView(self.memory, dtype, shape, strides, self.offset)

    def _part(self, index: int) -> "DeviceView":
        dtype = real_type(self.dtype)
        offset = self.offset + index * dtype.itemsize
        return DeviceView(self.memory, dtype, self.shape, self.strides, offset)

    @property
    def real(self) -> "DeviceView":
        return self._part(0) if self.dtype.kind == "c" else self

    @property
    def imag(self) -> "DeviceView":
        if self.dtype.kind == "c":
            return self._part(1)
        return self.memory.work.constant(0, self.dtype).broadcast_to(self.shape)

"""CuPy's arrays."""

from math import prod
from typing import Any

import cupy

from .._device_view import DeviceView, Sizes
from .._device_work import GpuArrays, Located
from .._types import FLOAT32, Array, DType

_BACKEND = "hip" if cupy.cuda.runtime.is_hip else "cuda"


def gpu_name(x: Array) -> str:
    return f"{_BACKEND}:{x.data.device_id}"


class Arrays(GpuArrays):
    """CuPy's current stream and its allocations are those of the current device."""

    def __init__(self, x: Array) -> None:
        self._index = x.data.device_id

    def stream(self) -> tuple[int, object]:
        with cupy.cuda.Device(self._index):
            stream = cupy.cuda.get_current_stream()
        return stream.ptr, stream

    def locate(self, x: Array) -> Located:
        is_half = x.itemsize == 2 and x.dtype.kind not in "iu"
        if is_half or any(n % x.itemsize for n in (x.data.ptr, *x.strides)):
            with cupy.cuda.Device(self._index):
                x = x.astype(FLOAT32 if is_half else x.dtype)
        return Located(x, x.data.ptr, x.dtype, x.shape, x.strides)

    def allocate(self, shape: Sizes, dtype: DType) -> tuple[Any, int]:
        with cupy.cuda.Device(self._index):
            pointer = cupy.cuda.alloc(prod(shape) * dtype.itemsize)
        return pointer, pointer.ptr

    def wrap(self, view: DeviceView) -> Array:
        pointer = view.memory.owner
        if view.offset and view.size:
            pointer = pointer + view.offset
        return cupy.ndarray(view.shape, view.dtype, pointer, view.strides)

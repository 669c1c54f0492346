"""Arrays that offer the DLPack protocol."""

import ctypes
from typing import Any

import numpy as np

from .._device_view import DeviceView, Sizes, dense_strides
from .._device_work import GpuArrays, Located
from .._handle import Handle
from .._types import Array, DType
from .._work import Work

_MAJOR_VERSION = 1
_CPU = 1  # a DLDeviceType

# The back end for each DLDeviceType that is a GPU's memory: CUDA, ROCm, and CUDA's managed memory.
BACKENDS = {2: "cuda", 10: "hip", 13: "cuda"}

# NumPy's letter for each DLDataTypeCode.
_KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}


class _Tensor(ctypes.Structure):
    """A DLTensor, which is how a DLManagedTensor begins."""

    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _VersionedTensor(ctypes.Structure):
    """A DLManagedTensorVersioned."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_address_in = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _export(x: Array) -> object:
    """Only DLPack 1 can describe a read-only array, and older producers do not know to offer it."""
    try:
        return x.__dlpack__(max_version=(_MAJOR_VERSION, 0))
    except TypeError:
        return x.__dlpack__()


def _tensor_in(capsule: object) -> _Tensor:
    if _name_of(capsule) != b"dltensor_versioned":
        return _Tensor.from_address(_address_in(capsule, b"dltensor"))
    versioned = _VersionedTensor.from_address(_address_in(capsule, b"dltensor_versioned"))
    if versioned.major != _MAJOR_VERSION:
        raise TypeError(
            f"the array offers only DLPack {versioned.major}, and Sigmill reads up to "
            f"{_MAJOR_VERSION}; pass another kind of array"
        )
    tensor: _Tensor = versioned.tensor
    return tensor


def locate(x: Array) -> Located:
    """The elements are ready for work on the default stream, and stay while the owner lives: a
    capsule that is never marked as used calls the producer's deleter when it goes."""
    capsule = _export(x)
    tensor = _tensor_in(capsule)
    if tensor.code not in _KINDS or tensor.lanes != 1 or tensor.bits % 8:
        raise TypeError(f"arrays of {x.dtype} are not supported; convert them to float32")
    dtype = np.dtype(f"{_KINDS[tensor.code]}{tensor.bits // 8}")
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = dense_strides(shape, dtype.itemsize)
    if tensor.strides:
        strides = tuple(step * dtype.itemsize for step in tensor.strides[: tensor.ndim])
    return Located(capsule, tensor.data + tensor.byte_offset, dtype, shape, strides)


class Arrays(GpuArrays):
    """Those of a library that follows the array API standard, which does not tell its streams."""

    has_streams = False

    def __init__(self, x: Array) -> None:
        self._namespace, self._device = x.__array_namespace__(), x.device

    def stream(self) -> tuple[int, object]:
        return 0, None

    def locate(self, x: Array) -> Located:
        located = locate(x)
        if located.dtype == np.float16:
            return locate(self._namespace.astype(x, self._namespace.float32))
        return located

    def _empty(self, shape: Sizes, dtype: DType) -> Array:
        xp = self._namespace
        return xp.empty(shape, dtype=getattr(xp, dtype.name), device=self._device)

    def allocate(self, shape: Sizes, dtype: DType) -> tuple[Any, int]:
        # A type that the library lacks is needed only on the way to a result.
        is_known = self.result_type(dtype) == dtype
        room = (shape, dtype) if is_known else ((*shape, dtype.itemsize), np.dtype(np.uint8))
        array = self._empty(*room)
        located = locate(array)
        return (array, located), located.address

    def wrap(self, view: DeviceView) -> Array | None:
        array, located = view.memory.owner
        is_whole = (view.shape, view.dtype, view.offset) == (located.shape, located.dtype, 0)
        return array if is_whole and view.is_dense else None


def gpu_name(x: Array) -> str | None:
    kind, index = x.__dlpack_device__()
    return f"{BACKENDS[kind]}:{index}" if kind in BACKENDS else None


def on_host(x: Array) -> Array:
    """The array API standard does not ask for `__array__`."""
    needs_dlpack = not hasattr(x, "__array__") and x.__dlpack_device__()[0] == _CPU
    return np.from_dlpack(x) if needs_dlpack else x


def host_work(device: Handle, x: Array) -> Work | None:
    """Results are NumPy's."""
    return None

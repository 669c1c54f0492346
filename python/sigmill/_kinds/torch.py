"""PyTorch's tensors."""

from math import prod
from typing import Any

import numpy as np
import torch

from .._device_view import DeviceView, Sizes
from .._device_work import GpuArrays, Located
from .._handle import Handle
from .._types import TYPES, Array, DType, View
from .._work import Work

# PyTorch calls an AMD GPU "cuda" too.
_BACKEND = "hip" if torch.version.hip else "cuda"

_TORCH_TYPES = {
    dtype: getattr(torch, dtype.name)
    for dtype in (*TYPES, np.dtype(bool))
    if hasattr(torch, dtype.name)
}
_NUMPY_TYPES = {theirs: ours for ours, theirs in _TORCH_TYPES.items()}

# Memory is allocated as bytes, in a number that can be viewed as any type.
_WIDEST_ELEMENT = 16


def gpu_name(x: Array) -> str | None:
    device = x.device
    if device.type not in ("cpu", "cuda"):
        raise ValueError(f"the tensor is on {device}; it must be on the CPU, or a CUDA or ROCm GPU")
    return None if device.type == "cpu" else f"{_BACKEND}:{device.index}"


def _plain(x: Array) -> Array:
    """The tensor with its values in its memory, in a type that NumPy has."""
    if x.requires_grad:
        if torch.is_grad_enabled():
            raise ValueError(
                "the tensor requires a gradient, which Sigmill does not compute; pass "
                "tensor.detach(), or call under torch.no_grad()"
            )
        x = x.detach()
    if x.layout != torch.strided:
        raise TypeError(f"the tensor's layout is {x.layout}; pass tensor.to_dense()")
    if x.dtype not in _NUMPY_TYPES:
        if not (x.is_complex() or x.is_floating_point()):
            raise TypeError(f"tensors of {x.dtype} are not supported; convert them to float32")
        x = x.to(torch.complex64 if x.is_complex() else torch.float32)
    return x.resolve_conj().resolve_neg()


def on_host(x: Array) -> Array:
    return _plain(x).numpy()


class _HostWork(Work):
    def give(self, view: View) -> Array:
        view = np.asarray(view)
        can_share = view.flags.writeable and min(view.strides, default=0) >= 0
        return torch.from_numpy(view if can_share else view.copy())


def host_work(device: Handle, x: Array) -> Work:
    return _HostWork(device)


class Arrays(GpuArrays):
    def __init__(self, x: Array) -> None:
        self._device = x.device

    def stream(self) -> tuple[int, object]:
        stream = torch.cuda.current_stream(self._device)
        return stream.cuda_stream, stream

    def locate(self, x: Array) -> Located:
        x = _plain(x)
        dtype = _NUMPY_TYPES[x.dtype]
        strides = tuple(step * dtype.itemsize for step in x.stride())
        return Located(x, x.data_ptr(), dtype, tuple(x.shape), strides)

    def allocate(self, shape: Sizes, dtype: DType) -> tuple[Any, int]:
        size = prod(shape) * dtype.itemsize
        memory = torch.empty(size + -size % _WIDEST_ELEMENT, dtype=torch.uint8, device=self._device)
        return memory, memory.data_ptr()

    def wrap(self, view: DeviceView) -> Array | None:
        dtype = _TORCH_TYPES[view.dtype]
        if not view.size:
            return torch.empty(view.shape, dtype=dtype, device=self._device)
        if min(view.strides, default=0) < 0:
            return None
        steps = [stride // view.itemsize for stride in view.strides]
        elements = view.memory.owner.view(dtype)
        return elements.as_strided(view.shape, steps, view.offset // view.itemsize)

"""JAX's arrays. A result is allocated by JAX, and written before anything else can read it."""

from collections.abc import Sequence
from math import prod

import jax
import jax.numpy as jnp
import numpy as np

from .._device_view import Sizes
from .._device_work import Located
from .._handle import Handle
from .._types import FLOAT32, Array, DType, View
from .._work import Work
from . import dlpack

# JAX takes over host memory without a copy if it starts at a multiple of this.
_ALIGNMENT = 64


def gpu_name(x: Array) -> str | None:
    if isinstance(x, jax.core.Tracer):
        raise TypeError(
            "the array is being traced by jit, grad or vmap, so it has no values; call Sigmill "
            "outside them, or through jax.pure_callback"
        )
    if len(x.devices()) > 1:
        raise ValueError(f"the array is spread over {len(x.devices())} devices; it must be on one")
    return dlpack.gpu_name(x)


def _widened(x: Array) -> Array:
    if x.dtype.itemsize < 4 and jnp.issubdtype(x.dtype, jnp.floating):
        with jax.ensure_compile_time_eval():
            return x.astype(FLOAT32)
    return x


def on_host(x: Array) -> Array:
    return _widened(x)


class _HostWork(Work):
    def __init__(self, device: Handle, x: Array) -> None:
        super().__init__(device)
        (self._place,) = x.devices()

    def empty(self, shape: Sequence[int], dtype: DType) -> View:
        size = prod(shape) * np.dtype(dtype).itemsize
        memory = np.empty(size + _ALIGNMENT, np.uint8)
        return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _ALIGNMENT)

    def give(self, view: View) -> Array:
        return jax.device_put(np.asarray(view), self._place)


def host_work(device: Handle, x: Array) -> Work:
    return _HostWork(device, x)


class Arrays(dlpack.Arrays):
    def __init__(self, x: Array) -> None:
        (self._device,) = x.devices()

    def locate(self, x: Array) -> Located:
        return dlpack.locate(_widened(x))

    def _empty(self, shape: Sizes, dtype: DType) -> Array:
        with jax.ensure_compile_time_eval(), jax.default_device(self._device):
            return jnp.zeros(shape, dtype, device=self._device)

    def result_type(self, dtype: DType) -> DType:
        """JAX has 64-bit types only with jax_enable_x64."""
        allowed: DType = np.dtype(jax.dtypes.canonicalize_dtype(dtype))
        return allowed

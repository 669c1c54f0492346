"""The kinds of array besides NumPy's. Each has a module, which is loaded when one is first seen."""

import sys
from functools import lru_cache
from importlib import import_module
from operator import attrgetter
from typing import Any, Protocol

import numpy as np

from .._device_view import DeviceView
from .._device_work import DeviceWork, GpuArrays
from .._devices import open_device
from .._handle import Handle
from .._types import Array
from .._work import Work


class Kind(Protocol):
    """What each of those modules has."""

    def gpu_name(self, x: Array) -> str | None:
        """The device that holds the array, or None for the host. This calls no driver."""

    def Arrays(self, x: Array) -> GpuArrays:
        """For the arrays like `x`, on its GPU."""

    def on_host(self, x: Array) -> Array:
        """A host array as something that NumPy takes without a copy."""

    def host_work(self, device: Handle, x: Array) -> Work | None:
        """Work whose results are host arrays like `x`, unless they are to be NumPy's."""


# For each module here, the classes in the package of the same name.
_CLASSES = {"cupy": ("ndarray",), "torch": ("Tensor",), "jax": ("Array", "core.Tracer")}


@lru_cache(maxsize=256)
def kind_of(cls: type) -> Kind | None:
    """None for what is left to NumPy."""
    for name, classes in _CLASSES.items():
        if (package := sys.modules.get(name)) and issubclass(cls, attrgetter(*classes)(package)):
            return import_module(f".{name}", __name__)
    is_standard = hasattr(cls, "__dlpack_device__") and hasattr(cls, "__array_namespace__")
    if is_standard and not issubclass(cls, np.ndarray | np.generic):
        return import_module(".dlpack", __name__)
    return None


def _place(x: Array) -> tuple[Kind | None, str | None]:
    kind = kind_of(x.__class__)
    return kind, kind.gpu_name(x) if kind else None


def _begin_on_gpu(device: str | None, x: Array, kind: Kind, name: str) -> Work:
    if device not in (None, "auto", name, name.partition(":")[0]):
        raise ValueError(
            f"device is {device!r}, but the array is on {name}; leave device out, or move the array"
        )

    def is_own(other: Array) -> bool:
        return _place(other) == (kind, name)

    # This comes first since it refuses an inherited GPU, on which the array's library may hang.
    opened = open_device(name)
    return DeviceWork(opened, kind.Arrays(x), is_own)


def begin(device: str | None, arrays: tuple[Array, ...]) -> Work:
    """The first array on a GPU decides, and else the first one that is not NumPy's."""
    places = [(x, *_place(x)) for x in arrays]
    on_gpus = [(x, kind, name) for x, kind, name in places if kind and name]
    for x, kind, name in on_gpus[1:]:
        if (kind, name) != on_gpus[0][1:]:
            first, _, first_name = on_gpus[0]
            raise ValueError(
                f"the arguments are a {type(first).__name__} on {first_name} and a "
                f"{type(x).__name__} on {name}; those on a GPU must be of one kind, on one device"
            )
    if on_gpus:
        return _begin_on_gpu(device, *on_gpus[0])
    for x, host_kind, _ in places:
        if isinstance(x, DeviceView):
            return x.memory.work
        if host_kind and (work := host_kind.host_work(open_device(device), x)):
            return work
    return Work(open_device(device))


def to_numpy(x: Array) -> np.ndarray[Any, Any]:
    """Any array on the host. Only one that is on a GPU is copied."""
    if isinstance(x, DeviceView):
        return x.memory.work.to_host(x)
    if isinstance(x, np.ndarray) and np.ma.is_masked(x):
        raise NotImplementedError(
            "an array has masked values, and masks are not supported; pass its filled(), with "
            "NaN for statistics and envelopes to skip them"
        )
    kind, name = _place(x)
    if kind and name:
        return _begin_on_gpu(None, x, kind, name).to_host(x)
    return np.asarray(kind.on_host(x) if kind else x)

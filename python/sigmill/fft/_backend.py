"""The back end that scipy.fft.set_backend() takes."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _one_axis, _several_axes

_TRANSFORMS: dict[str, Callable[..., Any]] = {
    name + ending: getattr(_several_axes if ending else _one_axis, name + ending)
    for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
    for ending in ("", "2", "n")
}

# Where `workers` stands among a transform's arguments.
_WORKERS = 5


def serve(method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Runs a call of scipy.fft, or leaves it to the next back end.

    The caller may be any library that was written for SciPy, so its result types are kept.
    """
    transform = _TRANSFORMS.get(method.__name__)
    if transform is None or kwargs.get("plan") is not None:
        return NotImplemented
    kwargs = dict(kwargs)
    x, *others = args or (kwargs.pop("x"),)
    if isinstance(x, np.ndarray) or not hasattr(x, "__dlpack__"):
        x = np.asarray(x)
        if x.dtype.kind in "biu":
            x = x.astype(np.float64)
        elif x.dtype.char not in "efdFD":
            return NotImplemented
        # SciPy's default of 1 cannot be told from a choice, and gives way to ours.
        workers = sys.modules["scipy.fft"].get_workers()
        if workers > 1 and len(args) <= _WORKERS and kwargs.get("workers") is None:
            kwargs["workers"] = workers
    return transform(x, *others, **kwargs)

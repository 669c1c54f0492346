"""Ownership of the library's objects."""

import ctypes
from collections.abc import Callable
from typing import Any


class Handle(ctypes.c_void_p):
    """A pointer that is freed with its last reference, so never while a thread is using it."""

    _free: Callable[..., Any]
    _kept: object

    def __del__(self) -> None:
        if self.value:
            self._free(self)


def create(
    function: Callable[..., None], free: Callable[..., Any], *arguments: Any, keep: object = None
) -> Handle:
    """Calls a function whose last parameter receives a new object, which `keep` outlives."""
    handle = Handle()
    handle._free, handle._kept = free, keep
    function(*arguments, ctypes.byref(handle))
    return handle

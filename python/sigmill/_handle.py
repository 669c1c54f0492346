"""Ownership of the library's objects."""

import ctypes
from collections.abc import Callable
from typing import Any

_Counter = ctypes.PYFUNCTYPE(None, ctypes.py_object)


class Handle(ctypes.c_void_p):
    """A pointer that is freed with its last reference, so never while a thread is using it."""

    _free: Callable[..., Any]
    _pinned: object = None

    # In the class, since a handle may outlast the module's names when Python exits.
    _pin = _Counter(("Py_IncRef", ctypes.pythonapi))
    _unpin = _Counter(("Py_DecRef", ctypes.pythonapi))

    @property
    def _kept(self) -> object:
        """What must outlive this, and must not lead back to it. The collector of cycles finalises
        all that it finds in any order, so this has a reference that the collector cannot see."""
        return self._pinned

    @_kept.setter
    def _kept(self, needed: object) -> None:
        if needed is not None:
            self._pin(needed)
        before, self._pinned = self._pinned, needed
        if before is not None:
            self._unpin(before)

    def __del__(self) -> None:
        if self.value:
            self._free(self)
        if self._pinned is not None:
            self._kept = None


def create(
    function: Callable[..., None], free: Callable[..., Any], *arguments: Any, keep: object = None
) -> Handle:
    """Calls a function whose last parameter receives a new object, which `keep` outlives."""
    handle = Handle()
    handle._free = free
    if keep is not None:
        handle._kept = keep
    function(*arguments, ctypes.byref(handle))
    return handle

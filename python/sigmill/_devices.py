"""The devices that calls run on. Each is opened on first use, and stays open."""

import operator
import os
from functools import lru_cache
from typing import Any, NamedTuple

from . import _c as c
from ._handle import Handle, create

_opened: dict[str | None, Handle] = {}
_threads = 0

# A child opens its own, so that it learns at once that its parent's GPUs do not work.
os.register_at_fork(after_in_child=lambda: _opened.clear())


class DeviceInfo(NamedTuple):
    """One entry of `devices()`."""

    name: str  # what `device=` takes
    backend: str
    model: str
    driver: str
    unavailable: str | None  # why it cannot be used, or None if it can
    is_gpu: bool
    has_float64: bool
    units: int  # threads or multiprocessors; 0 if the driver does not tell
    memory: int  # bytes; likewise


def _read_info(info: c.sgm_device_info) -> DeviceInfo:
    fields: list[Any] = [getattr(info, name) for name in DeviceInfo._fields]
    return DeviceInfo._make(f.decode() if isinstance(f, bytes) else f for f in fields)


def devices() -> list[DeviceInfo]:
    """Each device, and each back end that has none, with the reason. This starts every driver."""
    found: list[DeviceInfo] = []
    visitor = c.sgm_device_list.argtypes[0]  # type: ignore[attr-defined]
    c.sgm_device_list(visitor(lambda _, info: found.append(_read_info(info.contents))), None)
    return found


def _open(name: str, threads: int) -> Handle:
    options = c.SGM_DEVICE_DEFAULTS(threads=threads)
    return create(c.sgm_device_open_with, c.sgm_device_close, name.encode(), options)


def open_device(name: str | None) -> Handle:
    """The device of this name; None is the default one."""
    opened = _opened
    if (device := opened.get(name)) is None:
        if not isinstance(name, str | None):
            raise TypeError(f"device is {name!r}; it must be a name, such as 'cpu' or 'cuda:0'")
        device = opened.setdefault(name, _open("auto" if name is None else name, _threads))
    return device


def set_threads(count: int | None) -> None:
    """Sets how many of the CPU's threads later calls use. None is one for each processor."""
    global _opened, _threads
    if count is not None and not 0 < operator.index(count) < 2**31:
        raise ValueError(f"count is {count}; it must be at least 1, or None for all processors")
    threads = 0 if count is None else operator.index(count)
    if threads != _threads:
        cpu = _open("cpu", threads)  # a count that the library refuses changes nothing
        _threads = threads
        _opened = {"cpu": cpu}


def get_threads() -> int:
    """How many of the CPU's threads a call may use."""
    return int(c.sgm_device_describe(open_device("cpu")).contents.units)


@lru_cache(maxsize=8)
def open_with_threads(name: str | None, threads: int) -> Handle:
    """The same device as `open_device` gives, for a call that names its own number of threads."""
    return _open(c.sgm_device_describe(open_device(name)).contents.name.decode(), threads)

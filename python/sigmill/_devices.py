"""The devices that calls run on. Each is opened on first use, and stays open."""

from . import _c as c
from ._handle import Handle, create

_opened: dict[str | None, Handle] = {}


def open_device(name: str | None) -> Handle:
    """The device of this name; None is the default one."""
    if (device := _opened.get(name)) is None:
        if not isinstance(name, str | None):
            raise TypeError(f"device is {name!r}; it must be a name, such as 'cpu' or 'cuda:0'")
        text = b"auto" if name is None else name.encode()
        device = _opened.setdefault(name, create(c.sgm_device_open, c.sgm_device_close, text))
    return device

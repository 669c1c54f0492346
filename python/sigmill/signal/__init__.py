"""scipy.signal's functions, with its names, arguments and defaults, on any device."""

from ._windows import get_window

__all__ = [
    "get_window",
]

"""Loading libsigmill, and turning its statuses into exceptions."""

import ctypes
import os
import re
from collections.abc import Callable
from typing import Any, TypeVar

_library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libsigmill.so"))

_S = TypeVar("_S", bound="Struct")


class TooSmallError(ValueError):
    """An output has too little room. Callers within the package make more."""


class CancelledError(RuntimeError):
    """A progress callback asked to stop."""


# In the order of sgm_status, after SGM_OK.
EXCEPTIONS: tuple[type[Exception], ...] = (
    ValueError,  # argument
    ValueError,  # syntax
    ValueError,  # limit
    NotImplementedError,
    MemoryError,
    RuntimeError,  # device
    OSError,
    ValueError,  # format
    FileExistsError,
    TooSmallError,
    CancelledError,
)


class Struct(ctypes.Structure):
    """Without a __dict__, so that a misspelt field is an error."""

    __slots__ = ()

    def updated(self: _S, fields: dict[str, Any]) -> _S:
        for name, value in fields.items():
            setattr(self, name, value)
        return self


def declare(name: str, result: Any, parameters: list[Any]) -> Callable[..., Any]:
    """A function of the library. Like all that ctypes calls, it runs without the GIL."""
    function = _library[name]
    function.restype, function.argtypes = result, parameters
    return function


_last_error = declare("sgm_last_error", ctypes.c_char_p, [])


def in_python_terms(message: str) -> str:
    """The library's messages name the command line's options, which are arguments here."""
    names = "raw-offset|raw|channel-count|channels|rate|stream|time-axis|dtype|scale|memory-limit"
    names += "|separator|decimal|skip-lines|header-line|columns|time-column|time-unit|date-order"
    names += "|missing|empty-rows"

    def argument(found: re.Match[str]) -> str:
        word = found[3] and (found[3] if found[3].isdigit() else repr(found[3]))
        return found[1].replace("-", "_") + (found[2] or "=") + (word or "")

    follower = r"( is )| (comma|point|dmy|mdy|none|nan|0)\b| (?=TYPE|TEXT|N\b|int16)"
    message = re.sub(rf"(?<=[ (])--({names})\b(?:{follower})?", argument, message)
    return message.replace(" with --force", " with overwrite=True")


def _check(status: int) -> None:
    if status:
        raise EXCEPTIONS[status - 1](in_python_terms(_last_error().decode(errors="replace")))


def declare_checked(name: str, parameters: list[Any]) -> Callable[..., None]:
    """A function that returns a status, which is raised unless it is SGM_OK."""
    return declare(name, _check, parameters)

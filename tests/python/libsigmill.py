"""The shared library through ctypes, for tests that compare it with an oracle."""

import ctypes
import os
import sys
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SIGMILL_BUILD", REPOSITORY / "build"))

lib = ctypes.CDLL(str(BUILD / f"libsigmill.{'dylib' if sys.platform == 'darwin' else 'so'}"))
lib.sgm_last_error.restype = ctypes.c_char_p


class SigmillError(Exception):
    """A call failed; the text is the library's message."""


def check(status):
    if status != 0:
        raise SigmillError(lib.sgm_last_error().decode())


def pointer(array):
    return ctypes.c_void_p(array.ctypes.data)

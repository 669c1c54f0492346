"""The shared library through ctypes, for tests that compare it with an oracle.

The declarations are apart from the package's, so these tests also notice a change of the ABI.
"""

import ctypes
import os
import sys
from contextlib import ExitStack
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SIGMILL_BUILD", REPOSITORY / "build"))
TYPES = {"float32": 10, "float64": 11, "complex64": 12, "complex128": 13}

lib = ctypes.CDLL(str(BUILD / f"libsigmill.{'dylib' if sys.platform == 'darwin' else 'so'}"))
lib.sgm_last_error.restype = ctypes.c_char_p


class SigmillError(Exception):
    """A call failed; the text is the library's message."""


class Array(ctypes.Structure):
    _fields_ = (
        ("type", c_int),
        ("axes", c_int),
        ("size", c_int64 * 8),
        ("stride", c_int64 * 8),
        ("data", c_void_p),
        ("buffer", c_void_p),
        ("offset", c_int64),
    )


class Call(ctypes.Structure):
    """The start of an sgm_call, which is all that the library reads at this size."""

    _fields_ = (
        ("size", c_size_t),
        ("inputs", ctypes.POINTER(Array)),
        ("outputs", ctypes.POINTER(Array)),
        ("input_count", c_int),
        ("output_count", c_int),
    )


def check(status):
    if status != 0:
        raise SigmillError(lib.sgm_last_error().decode())


def pointer(array):
    return ctypes.c_void_p(array.ctypes.data)


def view(values):
    strides = tuple(stride // values.itemsize for stride in values.strides)
    return Array(TYPES[values.dtype.name], values.ndim, values.shape, strides, pointer(values))


def run_plan(device, operation, shapes, options, inputs, outputs):
    """Makes sgm_OPERATION_plan for arrays like `shapes`, and calls it once."""
    opened, plan = c_void_p(), c_void_p()
    with ExitStack() as stack:
        check(lib.sgm_device_open(device.encode(), byref(opened)))
        stack.callback(lib.sgm_device_close, opened)
        make = getattr(lib, f"sgm_{operation}_plan")
        like = [byref(view(shape)) for shape in shapes]
        check(make(opened, *like, options and byref(options), byref(plan)))
        stack.callback(lib.sgm_plan_free, plan)
        arrays = [(Array * len(side))(*map(view, side)) for side in (inputs, outputs)]
        call = Call(ctypes.sizeof(Call), *arrays, len(inputs), len(outputs))
        check(lib.sgm_submit(plan, byref(call)))


def noise(shape, dtype, seed=0):
    generator = np.random.default_rng(seed)
    values = generator.normal(size=shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * generator.normal(size=shape)
    return values.astype(dtype)


def widened(values):
    return values.astype(np.result_type(values, np.float64))

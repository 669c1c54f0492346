"""The context of one call: its device, its kind of array, and its plans.

A function takes views of its arguments, makes its results with `empty`, runs plans on them, and
gives them back. It thus serves every kind of array, wherever that lies.
"""

import ctypes
import os
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from . import _c as c
from ._devices import open_device
from ._handle import Handle, create
from ._interrupt import interruptible
from ._types import Array, DType, View, compute_type, describe

# Plans hold tables, on a GPU too, so only those that were used last are kept.
_KEPT_PLANS = 128

# A call on fewer values is over too soon to be worth watching for Ctrl-C.
_LONG_CALL = 1 << 16

# An operation may add two axes to a signal's.
_MOST_SIGNAL_AXES = c.SGM_MAX_AXES - 2

# What NumPy takes as it is. For other types, the module that knows them is loaded.
_PLAIN = frozenset({np.ndarray, list, tuple, int, float, complex, type(None)})

_plans: OrderedDict[Hashable, Handle] = OrderedDict()

# A plan for "auto" may be on a GPU, which a child cannot use.
os.register_at_fork(after_in_child=_plans.clear)


def to_host(x: Array) -> np.ndarray[Any, Any]:
    """An ndarray of any kind of array or view. Only one that is on a GPU is copied."""
    if type(x) in _PLAIN:
        return np.asarray(x)
    from . import _kinds

    return _kinds.to_numpy(x)


def new_plan(function: Callable[..., None], *arguments: Any) -> Handle:
    """The plan that one of the library's sgm_..._plan functions makes."""
    return create(function, c.sgm_plan_free, *arguments)


class Work:
    """Work on NumPy arrays."""

    def __init__(self, device: Handle) -> None:
        self.device = device
        self.queue: Handle | None = None

    # What depends on the kind of array.

    def take(self, x: Array) -> View:
        """A view of an argument. Only what the library cannot address is copied."""
        view = x if type(x) is np.ndarray else to_host(x)
        dtype = view.dtype
        if not (dtype.isnative and view.flags.aligned):
            return view.astype(dtype.newbyteorder("="))
        if dtype.kind == "c" and any(stride % dtype.itemsize for stride in view.strides):
            return view.copy()
        return view

    def empty(self, shape: Sequence[int], dtype: DType) -> View:
        """A view of a new row-major array."""
        return np.empty(shape, dtype)

    def give(self, view: View) -> Array:
        """A view of what `empty` made, as the caller's kind of array."""
        return view

    def copy(self, source: View, target: View) -> None:
        """Copies, with broadcasting and a change of type. `source` may always be an ndarray."""
        target[...] = source

    def fill(self, target: View, value: complex) -> None:
        target[...] = value

    def resident(self, key: Hashable, values: np.ndarray[Any, Any]) -> View:
        """Host values that calls keep copying from, as a view where that is cheap. It is only to
        be read, within this call, and `key` must stand for no other values."""
        return values

    def to_host(self, view: View) -> np.ndarray[Any, Any]:
        """For small things, such as coefficients."""
        return to_host(view)

    def describe(self, view: View) -> c.sgm_array:
        return describe(view)

    def wait(self) -> None:
        """Returns when the views hold their values, as they must for what ignores `queue`."""

    # What is built on that.

    def empty_like(self, x: View, samples: int | None = None, dtype: DType | None = None) -> View:
        """A result with the channels of `x`. It is interleaved if `x` is, which saves a pass."""
        shape = x.shape if samples is None else (*x.shape[:-1], samples)
        dtype = x.dtype if dtype is None else dtype
        if len(shape) == 2 and x.strides[0] == x.itemsize != x.strides[1]:
            return self.empty(shape[::-1], dtype).swapaxes(0, 1)
        return self.empty(shape, dtype)

    def cast(self, x: View, dtype: DType) -> View:
        """`x` itself if it has this type, and else a copy that has."""
        if x.dtype == dtype:
            return x
        result = self.empty_like(x, dtype=dtype)
        self.copy(x, result)
        return result

    def along(self, x: View, axis: int) -> View:
        """The view with `axis` and the last one swapped, which swapaxes(axis, -1) undoes."""
        if axis != -1 or not x.ndim:
            x = x.swapaxes(axis, -1)
        if x.ndim <= _MOST_SIGNAL_AXES:
            return x
        dense = self.empty(x.shape, x.dtype)
        self.copy(x, dense)
        return dense

    def signal(self, x: Array, axis: int = -1) -> View:
        """An argument with its time last, in the type that it is computed in."""
        view = self.along(self.take(x), axis)
        return self.cast(view, compute_type(view.dtype))

    def plan(self, make: Callable[..., Handle], x: View, *options: Hashable) -> Handle:
        """The plan make(device, sgm_array like x, *options), from the cache if it is there.

        The key has the channels, layout and type of `x`, but only the power of two of its length.
        A plan that fixes more, such as an FFT's, has that among its options. Arrays go as bytes.
        """
        shape = x.shape
        length_class = shape[-1].bit_length() if shape else 0
        is_planar = not shape or x.strides[-1] == x.itemsize
        key = (make, self.device.value, x.dtype, shape[:-1], length_class, is_planar, options)
        try:
            _plans.move_to_end(key)
            return _plans[key]
        except KeyError:
            pass
        plan = _plans[key] = make(self.device, self.describe(x), *options)
        plan._kept = plan._kept, self.device  # so that no other device gets the key's address
        with suppress(KeyError):  # another thread may have emptied it
            while len(_plans) > _KEPT_PLANS:
                _plans.popitem(last=False)
        return plan

    def run(
        self, plan: Handle, inputs: Sequence[View], outputs: Sequence[View], **fields: Any
    ) -> None:
        """Runs a plan. `fields` are of the sgm_call: positions, and the address of the counts."""
        is_short = inputs[0].size + outputs[0].size < _LONG_CALL
        if is_short and len(inputs) == len(outputs) == 1 and not fields:
            c.sgm_run(plan, describe(inputs[0]), describe(outputs[0]))
        elif is_short and len(inputs) == len(outputs) == len(fields) == 1 and "counts" in fields:
            c.sgm_run_counting(plan, describe(inputs[0]), describe(outputs[0]), fields["counts"])
        elif is_short:
            c.sgm_submit(plan, self._call(inputs, outputs, fields))
        else:
            with interruptible() as progress:
                c.sgm_submit(plan, self._call(inputs, outputs, {**fields, "progress": progress}))

    def _call(
        self, inputs: Sequence[View], outputs: Sequence[View], fields: dict[str, Any]
    ) -> c.sgm_call:
        count = len(inputs)
        arrays = (c.sgm_array * (count + len(outputs)))(*map(self.describe, (*inputs, *outputs)))
        call = c.sgm_call(
            ctypes.sizeof(c.sgm_call), arrays, ctypes.pointer(arrays[count]), count, len(outputs)
        )
        call.queue = self.queue
        return call.updated(fields)


def begin(device: str | None, *arrays: Array) -> Work:
    """The context for a call on these arguments, whose results will be of their kind."""
    for x in arrays:
        if type(x) not in _PLAIN:
            from . import _kinds

            return _kinds.begin(device, arrays)
    return Work(open_device(device))

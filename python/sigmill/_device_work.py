"""Work on arrays that lie on a GPU, in their own library's memory and on its stream."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from . import _c as c
from ._device_view import DeviceView, Memory, Sizes, dense_strides
from ._handle import Handle, create
from ._ops.samples import convert_plan
from ._types import TYPES, Array, DType, View, describe, layout_of
from ._work import Work

# Each queue holds scratch memory, so a thread keeps only those of the streams that it used last.
_KEPT_QUEUES = 8

# A queue is waited for, so that it can let go of them, when it has run more plans than this.
_KEPT_PLANS = 256

_KEPT_CONSTANTS = 64
_RESIDENT_BYTES = 1 << 20


class Located(NamedTuple):
    """Where an array's elements are. Strides are in bytes."""

    owner: object  # keeps them there
    address: int  # of the first element
    dtype: DType
    shape: Sizes
    strides: Sizes


class GpuArrays(ABC):
    """What is particular to one library's arrays on one GPU."""

    # Whether the library uses and recycles its memory in the order of `stream()`. If it does not,
    # each step is waited for.
    has_streams = True

    @abstractmethod
    def stream(self) -> tuple[int, object]:
        """The address of the current stream, and what keeps that alive."""

    @abstractmethod
    def locate(self, x: Array) -> Located: ...

    @abstractmethod
    def allocate(self, shape: Sizes, dtype: DType) -> tuple[Any, int]:
        """An owner and the address of memory for a row-major array."""

    @abstractmethod
    def wrap(self, view: DeviceView) -> Array | None:
        """A view of allocated memory as an array; None if only a dense copy can become one."""

    def result_type(self, dtype: DType) -> DType:
        return dtype

    def adopt_memory(self, device: Handle, address: int, size: int) -> Handle:
        return create(c.sgm_buffer_adopt, c.sgm_buffer_free, device, address, size)

    def adopt_stream(self, device: Handle, address: int) -> Handle:
        return create(c.sgm_queue_adopt, c.sgm_queue_free, device, address)


class _Queue:
    """A stream as a queue, with what the work on it may still be using."""

    def __init__(self, handle: Handle, *kept: object) -> None:
        self.handle = handle
        self.plans: dict[int, Handle] = {}
        self.constants: dict[Hashable, Handle] = {}
        handle._kept = (kept, self.plans, self.constants)

    def wait(self) -> None:
        c.sgm_queue_wait(self.handle)
        self.plans.clear()


class _Queues(threading.local):
    """A queue serves one thread at a time, so threads that share a stream each have their own."""

    def __init__(self) -> None:
        self.recent: dict[Hashable, _Queue] = {}

    def get(self, device: Handle, arrays: GpuArrays) -> _Queue:
        address, stream = arrays.stream()
        key = (device.value, address)
        queue = self.recent.pop(key, None) or _Queue(arrays.adopt_stream(device, address), stream)
        self.recent[key] = queue
        if len(self.recent) > _KEPT_QUEUES:
            del self.recent[next(iter(self.recent))]
        return queue


_queues = _Queues()


def _fewest_steps(source: View, target: View) -> tuple[View, View]:
    """The two with their axes in the order of the target's memory, so that those which can merge
    do. The library launches a kernel for each index of the axes before the last two, so the
    longest runs go there."""
    runs: list[list[int]] = []
    for axis in sorted(range(target.ndim), key=lambda i: -abs(target.strides[i])):
        if runs and all(
            x.strides[runs[-1][-1]] == x.strides[axis] * x.shape[axis] for x in (source, target)
        ):
            runs[-1].append(axis)
        else:
            runs.append([axis])
    sizes = [prod(target.shape[axis] for axis in run) for run in runs]
    by_size = sorted(range(len(runs)), key=sizes.__getitem__)
    order = by_size[:-2] + sorted(by_size[-2:])
    axes = [axis for i in order for axis in runs[i]]
    shape = [sizes[i] for i in order]
    return source.transpose(axes).reshape(shape), target.transpose(axes).reshape(shape)


class DeviceWork(Work):
    """Calls return when their work is queued. Host arrays may take part, and are waited for."""

    def __init__(self, device: Handle, arrays: GpuArrays, is_own: Callable[[Array], bool]) -> None:
        """`is_own` tells whether an argument is one of `arrays`."""
        self.device, self._arrays, self._is_own = device, arrays, is_own
        self._queue = _queues.get(device, arrays)
        self.queue = self._queue.handle

    def take(self, x: Array) -> View:
        if isinstance(x, DeviceView):
            return x
        if not self._is_own(x):
            return super().take(x)
        owner, address, dtype, shape, strides = self._arrays.locate(x)
        if 0 in shape:
            return DeviceView(Memory(self, None, owner, False), dtype, shape, strides)
        reaches = [(size - 1) * stride for size, stride in zip(shape, strides, strict=True)]
        before = -sum(reach for reach in reaches if reach < 0)
        size = sum(map(abs, reaches)) + dtype.itemsize
        buffer = self._arrays.adopt_memory(self.device, address - before, size)
        return DeviceView(Memory(self, buffer, owner, False), dtype, shape, strides, before)

    def empty(self, shape: Sequence[int], dtype: DType) -> View:
        shape, dtype = tuple(map(int, shape)), np.dtype(dtype)
        owner, address = self._arrays.allocate(shape, dtype)
        strides = dense_strides(shape, dtype.itemsize)
        size = shape[0] * strides[0] if shape else dtype.itemsize
        buffer = None if 0 in shape else self._arrays.adopt_memory(self.device, address, size)
        return DeviceView(Memory(self, buffer, owner, True), dtype, shape, strides)

    def give(self, view: View) -> Array:
        if not isinstance(view, DeviceView):
            view = np.asarray(view)
        dtype = self._arrays.result_type(view.dtype)
        if not self._arrays.has_streams:
            self.wait()
        if isinstance(view, DeviceView) and view.memory.is_ours and view.dtype == dtype:
            result = self._arrays.wrap(view)
            if result is not None:
                return result
        dense = self.empty(view.shape, dtype)
        self.copy(view, dense)
        return self._arrays.wrap(dense)

    def copy(self, source: View, target: View) -> None:
        if not isinstance(source, DeviceView):
            if not isinstance(target, DeviceView):
                target[...] = source
                return
            source = super().take(np.asarray(source).astype(target.dtype, copy=False))
        if source.shape != target.shape:
            source = np.broadcast_to(source, target.shape)
        if not target.size:
            return
        if source.dtype.kind == "b":
            source = source.view(np.uint8)
        if target.dtype.kind == "b":
            target = target.view(np.uint8)
        if target.ndim > 2:
            source, target = _fewest_steps(source, target)
        if source.dtype == target.dtype:
            c.sgm_copy(self.device, self.queue, self.describe(source), self.describe(target))
            self._submitted()
        elif target.dtype.kind == "c":
            self.copy(source.real, target.real)
            self.copy(source.imag, target.imag)
        else:
            plan = self.plan(convert_plan, source, TYPES[target.dtype], None, None)
            self.run(plan, [source], [target])

    def constant(self, value: complex, dtype: DType) -> DeviceView:
        """A view without axes."""
        element = np.array(value, dtype)
        return self._upload_once(element.tobytes(), element)

    def resident(self, key: Hashable, values: np.ndarray[Any, Any]) -> View:
        return self._upload_once(key, values) if 0 < values.nbytes <= _RESIDENT_BYTES else values

    def _upload_once(self, key: Hashable, values: np.ndarray[Any, Any]) -> DeviceView:
        """Each upload waits for the stream."""
        constants = self._queue.constants
        layout = values.dtype, values.shape, dense_strides(values.shape, values.itemsize)
        if (buffer := constants.get(key)) is None:
            if len(constants) >= _KEPT_CONSTANTS:
                self.wait()
                constants.clear()
            buffer = create(c.sgm_buffer_create, c.sgm_buffer_free, self.device, values.nbytes)
            self.copy(values, DeviceView(Memory(self, buffer, None, False), *layout))
            constants[key] = buffer
        return DeviceView(Memory(self, buffer, None, False), *layout)

    def fill(self, target: View, value: complex) -> None:
        is_on_gpu = isinstance(target, DeviceView)
        self.copy(self.constant(value, target.dtype) if is_on_gpu else value, target)

    def to_host(self, view: View) -> np.ndarray[Any, Any]:
        view = self.take(view)
        if not isinstance(view, DeviceView):
            return np.asarray(view)
        result = np.empty(view.shape, view.dtype)
        self.copy(view, result)
        return result

    def describe(self, view: View) -> c.sgm_array:
        if not isinstance(view, DeviceView):
            return describe(view)
        array = c.sgm_array.from_buffer_copy(layout_of(view.dtype, view.shape, view.strides))
        array.buffer, array.offset = view.memory.buffer, view.offset // view.itemsize
        return array

    def run(
        self, plan: Handle, inputs: Sequence[View], outputs: Sequence[View], **fields: Any
    ) -> None:
        # An adopted buffer may go before the work is done: only its memory is still needed.
        self._queue.plans[id(plan)] = plan
        c.sgm_submit(plan, self._call(inputs, outputs, fields))
        self._submitted()

    def _submitted(self) -> None:
        if not self._arrays.has_streams or len(self._queue.plans) > _KEPT_PLANS:
            self.wait()

    def wait(self) -> None:
        self._queue.wait()

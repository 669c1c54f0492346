"""The library's pipeline: stages made ready for one signal on one device."""

import ctypes
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _c as c
from ._background import Errand, run_in_background
from ._description import Description, from_signal
from ._handle import Handle, create
from ._interrupt import interruptible
from ._types import DTYPES, View
from ._work import Work

# What each fitted stage has learnt, by its place among the stages.
Fits: TypeAlias = Mapping[int, NDArray[np.float64]]

# Fills the sgm_array with the input from a sample on.
Reader: TypeAlias = Callable[[int, c.sgm_array], None]

# A run on fewer values keeps its stream for the next, and is over too soon to watch for Ctrl-C.
_SHORT_RUN = 1 << 20

_Read = dict(c.sgm_source._fields_)["read"]  # type: ignore[arg-type]


class Runner:
    """A stream for ranges of a signal. Its call is made once, since that takes microseconds."""

    def __init__(self, stream: Handle) -> None:
        self.stream = stream
        self._arrays = (c.sgm_array * 2)()
        self._call = c.SGM_CALL_DEFAULTS(
            inputs=self._arrays, outputs=ctypes.pointer(self._arrays[1])
        )
        self._address = ctypes.pointer(self._call)

    def run(self, work: Work, x: View, y: View, start: int, first: int) -> None:
        """Fills `y` with the outputs from `first` on. `x` holds their reach, from `start` on."""
        arrays, call = self._arrays, self._call
        arrays[0], arrays[1] = work.describe(x), work.describe(y)
        call.input_position, call.output_position, call.queue = start, first, work.queue
        if x.size + y.size < _SHORT_RUN:
            c.sgm_stream_run(self.stream, self._address)
            return
        watched = c.sgm_call.from_buffer_copy(call)
        with interruptible() as watched.progress:
            c.sgm_stream_run(self.stream, watched)


class Compiled:
    """Once it is fitted it never changes, so threads may share it."""

    def __init__(
        self, device: Handle, signal: Handle, stages: bytes, memory_limit: int, fits: Fits
    ) -> None:
        options = c.SGM_PIPELINE_DEFAULTS(memory_limit=memory_limit)
        self.handle = create(
            c.sgm_pipeline_create, c.sgm_pipeline_free, device, signal, stages, options, keep=device
        )
        for place, fit in sorted(fits.items()):
            c.sgm_pipeline_set_fit(self.handle, place, fit.ctypes.data, *fit.shape)
        output = c.sgm_pipeline_output(self.handle)
        self.channels: int = c.sgm_signal_channels(output)
        self.samples: int = c.sgm_signal_length(output)
        self.dtype = DTYPES[c.sgm_signal_type(output)]
        self.is_fitted: bool = self.next_to_fit() < 0
        self.idle_runners: list[Runner] = []

    @cached_property
    def output(self) -> Description:
        return from_signal(c.sgm_pipeline_output(self.handle))

    def reach(self, first: int, count: int) -> slice:
        """The input that these outputs depend on."""
        start, size = ctypes.c_int64(), ctypes.c_int64()
        c.sgm_pipeline_reach(self.handle, first, count, ctypes.byref(start), ctypes.byref(size))
        return slice(start.value, start.value + size.value)

    def usual_reach(self, count: int) -> int:
        """How many inputs so many outputs depend on, in the middle of the signal."""
        count = min(count, self.samples)
        inputs = self.reach((self.samples - count) // 2, count)
        return int(inputs.stop - inputs.start)

    def next_to_fit(self) -> int:
        return int(c.sgm_pipeline_next_to_fit(self.handle))

    def fits(self) -> Fits:
        found = {}
        rows, columns = ctypes.c_int64(), ctypes.c_int64()
        for place in range(c.SGM_MAX_STAGES):
            shape = ctypes.byref(rows), ctypes.byref(columns)
            if address := c.sgm_pipeline_get_fit(self.handle, place, *shape):
                values = ctypes.string_at(address, 8 * rows.value * columns.value)
                found[place] = np.frombuffer(values).reshape(rows.value, columns.value)
        return found

    def fit_view(self, work: Work, x: View) -> None:
        work.wait()  # a stream has a queue of its own
        c.sgm_pipeline_fit_array(self.handle, work.describe(x))
        self.is_fitted = True

    def fit_reader(self, read: Reader, layout: int = c.SGM_PLANAR) -> None:
        def call(errand: Errand) -> None:
            def fill(_: int, first: int, block: Any) -> int:
                try:
                    if errand.is_wanted:
                        read(first, block[0])
                        return c.SGM_OK
                except BaseException as error:
                    errand.fail(error)
                return c.SGM_ERROR_CANCELLED

            c.sgm_pipeline_fit(self.handle, c.SGM_SOURCE_DEFAULTS(read=_Read(fill), layout=layout))

        run_in_background(call)
        self.is_fitted = True

    def new_stream(self, **options: Any) -> Handle:
        chosen = c.SGM_STREAM_DEFAULTS(**options)
        return create(c.sgm_stream_create, c.sgm_stream_free, self.handle, chosen, keep=self.handle)

    def take_runner(self) -> Runner:
        """One that no other thread has. It may go back among the idle ones."""
        try:
            return self.idle_runners.pop()
        except IndexError:
            return Runner(self.new_stream())

    def run(self, work: Work, x: View, y: View, start: int, first: int) -> None:
        runner = self.take_runner()
        runner.run(work, x, y, start, first)
        if x.size + y.size < _SHORT_RUN:
            self.idle_runners.append(runner)

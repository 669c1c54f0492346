"""A signal that comes block by block."""

import ctypes
from threading import Lock
from typing import NamedTuple

import numpy as np

from . import _c as c
from ._apply import from_rows, to_rows
from ._compiled import Compiled
from ._handle import Handle
from ._library import TooSmallError
from ._ops.arguments import whole
from ._recipe import Recipe, take_stored
from ._types import Array, View
from ._work import Work, begin


class _Started(NamedTuple):
    compiled: Compiled
    stream: Handle


class Stream:
    """The state of one signal that passes through a pipeline; `Pipeline.stream()` makes it.

    The first block settles the type, the channels and the device. It may have no samples. Joined
    in order, the results of the pushes and the flush are what the pipeline gives for the whole.
    """

    def __init__(self, recipe: Recipe, axis: int, chunk: int | None) -> None:
        self._recipe, self._axis = recipe, axis
        self._chunk = 0 if chunk is None else whole("chunk", chunk, 1)
        self._lock = Lock()
        self._started: _Started | None = None
        self._last: tuple[Array, int] | None = None  # a result, for its kind; its block's axes
        self._produced = ctypes.c_int64()

    @property
    def latency(self) -> int | None:
        """The most input samples by which the output lags; None before the first block."""
        return None if self._started is None else int(c.sgm_stream_latency(self._started.stream))

    def push(self, block: Array) -> Array:
        """Takes the next samples, of any number, and gives the outputs that have become known."""
        work = begin(self._recipe.device, block)
        view = take_stored(work, block)
        if view.ndim > 2:
            raise ValueError(f"the block has shape {view.shape}; it must have one or two axes")
        rows = to_rows(view, self._axis)
        with self._lock:
            self._started = self._started or self._start(work, rows)
            return self._step(work, self._started, view.ndim, rows)

    def flush(self) -> Array:
        """Ends the signal, and gives the outputs that waited for later samples."""
        with self._lock:
            if self._started is None or self._last is None:
                return np.empty(0, np.float32)
            like, axes = self._last
            return self._step(begin(self._recipe.device, like), self._started, axes, None)

    def reset(self) -> None:
        """Forgets the signal, so that the next block starts another of the same type and shape."""
        with self._lock:
            if self._started is not None:
                c.sgm_stream_reset(self._started.stream)

    def _start(self, work: Work, rows: View) -> _Started:
        compiled = self._recipe.ready(work.device, rows.dtype, rows.shape[0], None)
        if not compiled.is_fitted:
            raise ValueError(
                f"stage {self._recipe.stages[compiled.next_to_fit()][:60]!r} learns from the data, "
                "which a stream has yet to see; call the pipeline's fit() before its stream()"
            )
        return _Started(compiled, compiled.new_stream(chunk=self._chunk))

    def _step(self, work: Work, started: _Started, axes: int, rows: View | None) -> Array:
        # Most pushes give as much as the last did, and one that needs more room takes nothing.
        try:
            y = self._fill(work, started, rows)
        except TooSmallError:
            y = self._fill(work, started, rows)
        if (count := self._produced.value) < y.shape[1]:
            roomy, y = y, work.empty((y.shape[0], count), y.dtype)
            work.copy(roomy[:, :count], y)
        result = work.give(from_rows(y, self._axis, axes))
        self._last = result, axes
        return result

    def _fill(self, work: Work, started: _Started, rows: View | None) -> View:
        compiled, stream = started
        y = work.empty((compiled.channels, self._produced.value), compiled.dtype)
        work.wait()  # a stream has a queue of its own
        if rows is None:
            c.sgm_stream_flush(stream, work.describe(y), ctypes.byref(self._produced))
        else:
            block = work.describe(rows)
            c.sgm_stream_push(stream, block, work.describe(y), ctypes.byref(self._produced))
        return y

    def __reduce__(self) -> str:
        raise TypeError("a Stream holds a signal's state, and cannot be pickled; its Pipeline can")

"""Pyramids, which give any stretch of a long signal as columns."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from . import _c as c
from ._background import Errand, Progress, run_in_background
from ._description import (
    Channels,
    Described,
    Description,
    find_channels,
    plain_pipeline,
    to_signal,
)
from ._devices import open_device
from ._handle import Handle, create
from ._jobs import MOST_COLUMNS, empty_columns
from ._lazy import LazySignal
from ._ops.arguments import whole
from ._timeline import Mark, marks_within
from ._types import Array, describe
from ._writer import to_host


class Overview(Described):
    """A signal that answers view queries, here or on another machine."""

    @property
    @abstractmethod
    def built(self) -> float:
        """The share of the pyramid that is built, from 0 to 1."""

    @abstractmethod
    def _fill(self, out: NDArray[Any], part: range, channels: list[int], exact: bool) -> None:
        """Fills [rows, columns, 2], which is not empty, and has no more columns than samples."""

    @abstractmethod
    def _marks(self, part: range) -> list[Mark]:
        """The annotations and gaps that touch these samples, by their onsets."""

    def query(
        self,
        width: int,
        *,
        start: int | None = None,
        stop: int | None = None,
        channels: Channels | None = None,
        exact: bool = False,
    ) -> NDArray[Any]:
        """The least and greatest values of [start:stop] in even columns, as [channels, width, 2].

        With fewer samples than `width`, there is a column for each. A complex channel takes two
        rows, the real part's first. Unless the query is `exact`, the edges may move by less than
        a quarter of a column, and the two outer ones only outwards. What the pyramid lacks is built
        on the way.
        """
        part, chosen = self._part(start, stop), find_channels(self.channel_names, channels)
        count = min(whole("width", width, 1, MOST_COLUMNS), len(part))
        columns = empty_columns(len(chosen), count, self.dtype)
        if columns.size:
            self._fill(columns, part, chosen, exact)
        return columns

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled; make one where it is needed")


def _array_source(values: NDArray[Any]) -> c.sgm_source:
    def read(_: object, first: int, pointer: Any) -> int:
        block = pointer.contents
        interface = {
            "version": 3,
            "typestr": values.dtype.str,
            "shape": tuple(block.size[:2]),
            "strides": tuple(stride * values.itemsize for stride in block.stride[:2]),
            "data": (block.data + block.offset * values.itemsize, False),
        }
        out = np.asarray(SimpleNamespace(__array_interface__=interface))
        out[...] = values[:, first : first + out.shape[1]]
        return c.SGM_OK

    source = c.SGM_SOURCE_DEFAULTS()
    source.read = type(source.read)(read)
    source.layout = c.SGM_PLANAR if values.strides[1] == values.itemsize else c.SGM_INTERLEAVED
    return source


class Pyramid(Overview):
    """The min/max pyramid of a recording, of a pipeline's lazy result, or of an array.

    From it, any stretch becomes columns in a time that depends on their number alone. That of a
    recording lies in the user's cache, which the command line shares, unless `cache` is false.
    An array's `rate` may be given. An ndarray is not copied, and must stay as it is. Threads may
    share a pyramid.
    """

    def __init__(
        self, signal: LazySignal | Array, *, rate: float | None = None, cache: bool = True
    ) -> None:
        options = c.SGM_PYRAMID_DEFAULTS(place=c.SGM_PYRAMID_IN_MEMORY)
        self._signal = signal if isinstance(signal, LazySignal) else None
        opener: Callable[..., None]
        parts: tuple[Any, Handle]
        if isinstance(signal, LazySignal):
            if rate is not None:
                raise ValueError("rate is for an array; give a recording's to sigmill.open")
            options.place = c.SGM_PYRAMID_IN_CACHE if cache else c.SGM_PYRAMID_IN_MEMORY
            self._description = signal.description
            opener, parts = c.sgm_pyramid_open, signal._job()
        else:
            values = to_host(signal, "signal")
            self._description = Description(
                len(values), rate=rate, samples=values.shape[1], stored_type=values.dtype
            )
            pipeline = plain_pipeline(open_device("cpu"), to_signal(self._description))
            opener, parts = c.sgm_pyramid_open_source, (_array_source(values), pipeline)
        self._handle = create(opener, c.sgm_pyramid_close, *parts, options, keep=parts)

    @property
    def description(self) -> Description:
        return self._description

    @property
    def built(self) -> float:
        """The share that is built, from 0 to 1."""
        return float(c.sgm_pyramid_built(self._handle))

    @property
    def path(self) -> str | None:
        """Its file in the cache; None if it is in memory."""
        path = c.sgm_pyramid_path(self._handle)
        return None if path is None else os.fsdecode(path)

    @property
    def nbytes(self) -> int:
        """Its size once it is whole."""
        return int(c.sgm_pyramid_bytes(self._handle))

    def build(self, progress: Progress | None = None) -> None:
        """Builds what is missing, in one pass. What is done stays done if this is interrupted."""
        run_in_background(
            lambda errand: c.sgm_pyramid_build(self._handle, errand.reporter(), None), progress
        )

    def _fill(self, out: NDArray[Any], part: range, channels: list[int], exact: bool) -> None:
        chosen = np.array(channels, np.int64)

        def call(errand: Errand) -> None:
            query = c.SGM_QUERY_DEFAULTS(
                first=part.start,
                count=len(part),
                channels=chosen.ctypes.data,
                channel_count=len(chosen),
                exact=exact,
                progress=errand.reporter(),
            )
            c.sgm_pyramid_query(self._handle, query, describe(out), None)

        run_in_background(call)

    def _marks(self, part: range) -> list[Mark]:
        if self._signal is None or not self.rate:
            return []
        marks: list[Mark] = [*self._signal.gaps, *self._signal.annotations]
        return marks_within(marks, part.start / self.rate, part.stop / self.rate)

    def __repr__(self) -> str:
        return f"<Pyramid of {self._summary()}, {self.built:.0%} built>"

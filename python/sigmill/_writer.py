"""Writing recordings, from arrays or from lazy signals."""

from __future__ import annotations

import ctypes
import os
import threading
import warnings
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _c as c
from ._background import Errand, Progress, run_in_background
from ._description import (
    Described,
    Description,
    file_type,
    from_signal,
    plain_pipeline,
    to_signal,
    type_code,
)
from ._devices import open_device
from ._files import Path, RecordingWarning, path_bytes
from ._handle import Handle, create
from ._indexing import block_length
from ._jobs import job_options
from ._library import in_python_terms
from ._ops.arguments import whole
from ._timeline import Annotations, set_timeline
from ._types import TYPES, Array, DType, compute_type, describe
from ._work import begin

if TYPE_CHECKING:
    from ._lazy import LazySignal


class Losses(NamedTuple):
    """What a file of integers could not hold. EDF and BDF tell of that only in warnings."""

    clipped: int  # values past its range
    nans: int  # written as 0


def _finish_file(writer: Handle) -> list[str]:
    """Gives the file its name, and says what its format could not hold."""
    c.sgm_writer_finish(writer)
    notes: list[str] = []
    while (text := c.sgm_writer_warning(writer, len(notes))) is not None:
        notes.append(in_python_terms(text.decode(errors="replace")))
    return notes


def _all_losses(writer: Handle, encoded: list[Losses]) -> Losses:
    """The writer's own, from jobs and complex integers, together with the encoders'."""
    clipped, nans = ctypes.c_int64(), ctypes.c_int64()
    c.sgm_writer_losses(writer, ctypes.byref(clipped), ctypes.byref(nans))
    each = [*encoded, Losses(clipped.value, nans.value)]
    return Losses(sum(one.clipped for one in each), sum(one.nans for one in each))


def _warn_of(losses: Losses, notes: list[str], path: Path, stacklevel: int) -> Losses:
    for note in notes:
        warnings.warn(note, RecordingWarning, stacklevel=stacklevel + 1)
    if any(losses):
        warnings.warn(
            f"{os.fsdecode(path)}: {losses.clipped} values were clipped, and {losses.nans} NaNs "
            "written as 0; a float dtype= would keep them",
            RecordingWarning,
            stacklevel=stacklevel + 1,
        )
    return losses


def _options(
    source: Handle | None, first: int, dtype: DTypeLike | None, scale: float | None, overwrite: bool
) -> c.sgm_writer_options:
    if scale is not None and not scale > 0:
        raise ValueError(f"scale is {scale}; it must be above 0")
    stored_type, datatype = file_type(dtype)
    return c.SGM_WRITER_DEFAULTS(
        type=stored_type,
        datatype=datatype,
        scale=scale or 0.0,
        source=source,
        overwrite=overwrite,
        first=first,
    )


def _open_writer(
    path: Path, signal: Any, length: int, options: c.sgm_writer_options, pyramid: bool
) -> Handle:
    writer = create(
        c.sgm_writer_open, c.sgm_writer_close, path_bytes(path), signal, length, options
    )
    if pyramid:
        try:
            c.sgm_writer_add_pyramid(writer, None)
        except BaseException:
            _close(writer)
            raise
    return writer


def _close(writer: Handle) -> None:
    """At once, since a traceback would hold on to an unfinished file."""
    value, writer.value = writer.value, None
    c.sgm_writer_close(value)


def write_job(
    self: LazySignal,
    path: Path,
    *,
    dtype: DTypeLike | None = None,
    scale: float | None = None,
    overwrite: bool = False,
    pyramid: bool = False,
    start: int | None = None,
    stop: int | None = None,
    annotations: Annotations | None = None,
    start_time: datetime | str | None = None,
    progress: Progress | None = None,
) -> Losses:
    """Writes the signal in the format that the path's extension names, as `sigmill run` does.

    A .npy file holds physical values, and others keep the recording's type and scale, unless
    `dtype` sets the stored type or `scale` the physical value of one stored unit. `pyramid` also
    builds the new file's pyramid. The file appears only when it is whole. An existing one needs
    `overwrite`, and the recording's own is never replaced.

    A format that holds them gets the recording's annotations and start time, or else those given:
    (onset, duration, text) in seconds, and a datetime or "" for none. Both count from the signal's
    first sample, and are shifted for `start`.
    """
    part = self._part(start, stop)
    recording, pipeline = self._job()
    options = _options(recording, part.start, dtype, scale, overwrite)
    set_timeline(options, annotations, start_time)
    notes: list[str] = []

    def call(errand: Errand) -> Losses:
        # EDF's last pass takes a share of the progress, and can be cancelled too.
        split = 0.7 if os.fsdecode(path).lower().endswith((".edf", ".bdf")) else 1.0
        options.progress = errand.reporter(split, 1.0)
        writer = _open_writer(path, c.sgm_pipeline_output(pipeline), len(part), options, pyramid)
        try:
            job = job_options(part, errand.reporter(0.0, split))
            c.sgm_job_write(recording, pipeline, job, writer)
            if errand.is_wanted:
                notes.extend(_finish_file(writer))
            return _all_losses(writer, [])
        finally:
            _close(writer)

    return _warn_of(run_in_background(call, progress), notes, path, 2)


def _scales(description: Description) -> list[tuple[float, float]]:
    return [(channel.gain, channel.offset) for channel in description.channels]


class _Encoder:
    """Turns blocks that `given` describes into the values that a writer stores."""

    def __init__(self, given: Description, writer: Handle) -> None:
        encoding = c.sgm_writer_signal(writer)
        stored = from_signal(encoding)
        self._given_type, self._stored_type = map(
            type_code, (given.stored_type, stored.stored_type)
        )
        self._dtype = stored.stored_dtype
        self._is_planar = c.sgm_writer_layout(writer) == c.SGM_PLANAR
        # A copy keeps every bit of a 64-bit integer, which physical values would not.
        self._is_copy = self._given_type == self._stored_type and _scales(given) == _scales(stored)
        pipeline = plain_pipeline(open_device("cpu"), to_signal(replace(given, samples=None)))
        options = c.SGM_STREAM_DEFAULTS(encoding=encoding)
        self._stream = create(
            c.sgm_stream_create, c.sgm_stream_free, pipeline, options, keep=pipeline
        )

    def write(self, block: NDArray[Any], writer: Handle) -> None:
        if not self._is_copy:
            encoded = np.empty(block.shape, self._dtype, "C" if self._is_planar else "F")
            output = describe(encoded).updated({"type": self._stored_type})
            produced = ctypes.c_int64()
            c.sgm_stream_push(self._stream, describe(block), output, ctypes.byref(produced))
            block = encoded[:, : produced.value]
        c.sgm_writer_write(writer, describe(block).updated({"type": self._stored_type}))

    def losses(self) -> Losses:
        clipped, nans = ctypes.c_int64(), ctypes.c_int64()
        c.sgm_stream_losses(self._stream, ctypes.byref(clipped), ctypes.byref(nans))
        return Losses(clipped.value, nans.value)


def to_host(x: Array, name: str) -> NDArray[Any]:
    """[channels, samples], or one channel's samples, as an ndarray that the library can address."""
    work = begin(None, x)
    values = work.to_host(work.take(x))
    if values.ndim not in (1, 2):
        raise ValueError(f"{name} has shape {values.shape}; it must be [channels, samples]")
    dtype = values.dtype if values.dtype in TYPES else compute_type(values.dtype)
    return np.atleast_2d(values.astype(dtype, copy=False))


class Writer:
    """A recording that is written block by block, in the format that the path's extension names.

    `like` gives the channels and the rate. A Description also gives the type and scale to keep, and
    so does a recording, or a pipeline's lazy result, after which SpikeGLX can be written too.
    `samples` is the length, if it is known. `start` is where in `like` the file begins, for
    formats that record that. The other arguments are those of a recording's `write`.

    The file appears when `finish` is called, or a `with` block ends without an exception.
    """

    def __init__(
        self,
        path: Path,
        like: Description | LazySignal,
        *,
        samples: int | None = None,
        start: int = 0,
        dtype: DTypeLike | None = None,
        scale: float | None = None,
        overwrite: bool = False,
        pyramid: bool = False,
        annotations: Annotations | None = None,
        start_time: datetime | str | None = None,
    ) -> None:
        if not isinstance(like, Description) and not hasattr(like, "_job"):
            raise TypeError(f"like is {like!r}; it must be a Description or a recording")
        self._like = like if isinstance(like, Description) else like.description
        source = None if isinstance(like, Description) else like._job()[0]
        length = c.SGM_UNKNOWN_LENGTH if samples is None else whole("samples", samples, 0)
        options = _options(source, whole("start", start, 0), dtype, scale, overwrite)
        set_timeline(options, annotations, start_time)
        self._path = os.fsdecode(path)
        self._writer = _open_writer(path, to_signal(self._like), length, options, pyramid)
        self._room = samples
        self._encoders: dict[DType, _Encoder] = {}
        self._lock = threading.RLock()

    def write(self, block: Array) -> None:
        """Appends [channels, n]. Floats are physical values, and integers the stored ones of
        `like`. After a failure other than a refused block, the file is discarded."""
        values = to_host(block, "block")
        with self._lock:
            self._check_open()
            self._check_shape(values.shape)
            encoder = self._encoder_for(values.dtype)
            step = block_length(len(values))
            try:
                for first in range(0, values.shape[1], step):
                    encoder.write(values[:, first : first + step], self._writer)
            except BaseException:
                self.discard()
                raise
            if self._room is not None:
                self._room -= values.shape[1]

    def finish(self) -> Losses:
        """Gives the file its name. If `samples` was given, all of them must have been written."""
        return self._finish()

    def discard(self) -> None:
        """Ends the writer and leaves no file, unless it was finished."""
        with self._lock:
            _close(self._writer)
            self._encoders.clear()

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None and self._writer:
                self._finish()
        finally:
            self.discard()

    def __del__(self) -> None:
        if getattr(self, "_writer", None):
            message = f"{self._path}: was not written, since its Writer was never finished"
            warnings.warn(message, RecordingWarning, stacklevel=2)

    def _finish(self) -> Losses:
        with self._lock:
            self._check_open()
            notes = _finish_file(self._writer)
            each = [encoder.losses() for encoder in self._encoders.values()]
            losses = _all_losses(self._writer, each)
            self.discard()
        return _warn_of(losses, notes, self._path, 3)

    def _check_open(self) -> None:
        if not self._writer:
            raise ValueError(f"{self._path}: the writer was finished or discarded")

    def _check_shape(self, shape: tuple[int, ...]) -> None:
        if shape[0] != (channels := len(self._like.channels)):
            raise ValueError(f"block has shape {shape}; it must be [{channels}, samples]")
        if self._room is not None and shape[1] > self._room:
            raise ValueError(f"block has {shape[1]} samples, and only {self._room} are left")

    def _encoder_for(self, dtype: DType) -> _Encoder:
        if dtype not in self._encoders:
            like = self._like
            is_integer = dtype.kind in "iu"
            kinds = dtype.kind == "c", like.dtype.kind == "c"
            if kinds[0] != kinds[1] or (is_integer and like.stored_dtype.kind not in "iu"):
                raise TypeError(
                    f"block is {dtype}, and the signal is described as {like.stored_type}; "
                    f"give {like.dtype}, or describe it with that stored_type"
                )
            physical = (replace(one, gain=1.0, offset=0.0) for one in like.channels)
            channels = like.channels if is_integer else tuple(physical)
            given = replace(like, channels=channels, stored_type=dtype.name)
            self._encoders[dtype] = _Encoder(given, self._writer)
        return self._encoders[dtype]


def write(
    path: Path,
    x: Array,
    *,
    rate: float | None = None,
    like: Description | LazySignal | None = None,
    start: int = 0,
    dtype: DTypeLike | None = None,
    scale: float | None = None,
    overwrite: bool = False,
    pyramid: bool = False,
    annotations: Annotations | None = None,
    start_time: datetime | str | None = None,
) -> Losses:
    """Writes an array of [channels, samples], or of one channel's samples, as a recording.

    Give its `rate` in Hz, or what it is `like`. The arguments are those of a Writer.
    """
    if isinstance(x, Described):
        raise TypeError(f"x is a {type(x).__name__}; call its own write(), which streams it")
    values = to_host(x, "x")
    if like is None:
        like = Description(len(values), rate=rate, stored_type=values.dtype)
    elif rate is not None:
        raise ValueError("rate and like both give the sample rate; leave one out")
    with Writer(
        path,
        like,
        samples=values.shape[1],
        start=start,
        dtype=dtype,
        scale=scale,
        overwrite=overwrite,
        pyramid=pyramid,
        annotations=annotations,
        start_time=start_time,
    ) as writer:
        writer.write(values)
        return writer._finish()

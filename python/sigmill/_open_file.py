"""The library's handle of a recording, and what is read through it."""

import ctypes
import os
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _c as c
from ._description import (
    Description,
    file_type,
    from_signal,
    plain_pipeline,
    to_bytes,
    to_text,
)
from ._devices import open_device
from ._files import RecordingWarning, path_bytes
from ._handle import Handle, create
from ._library import in_python_terms
from ._timeline import Annotation, Gap, read_annotations, read_gaps
from ._types import describe


class StreamInfo(NamedTuple):
    """The channels of a file that share a rate and a device."""

    name: str  # empty if the format has no names for streams
    channels: int
    samples: int
    rate: float | None


def _open(path: str, options: Mapping[str, Any]) -> Handle:
    stream, time_axis, raw = (options.get(name) for name in ("stream", "time_axis", "raw"))
    raw_type, raw_datatype = file_type(raw)
    asked = c.SGM_RECORDING_DEFAULTS(
        rate=options.get("rate", 0.0),
        stream=None if stream is None else to_bytes(stream, "stream"),
        time_axis=-1 if time_axis is None else time_axis,
        raw_type=raw_type,
        raw_datatype=raw_datatype,
        raw_channels=options.get("channel_count", 0),
        raw_offset=options.get("raw_offset", 0),
    )
    for name, value in options.get("table", {}).items():
        setattr(asked, name, to_bytes(value, name) if isinstance(value, str) else value)
    return create(c.sgm_recording_open, c.sgm_recording_close, path_bytes(path), asked)


def source_of(recording: Handle) -> c.sgm_source:
    source = c.SGM_SOURCE_DEFAULTS()
    c.sgm_recording_source(recording, source)
    return source


def identity_of(path: str) -> tuple[int, int]:
    facts = os.stat(path)
    return facts.st_dev, facts.st_ino


class OpenFile:
    """A recording that is open in one process."""

    def __init__(self, path: str, options: Mapping[str, Any]) -> None:
        self.process = os.getpid()
        self.identity = identity_of(path)
        self.handle = _open(path, options)
        if "centre" in options:
            c.sgm_recording_set_centre(self.handle, options["centre"])
        self.channel_count = c.sgm_signal_channels(c.sgm_recording_signal(self.handle))
        self._idle: list[tuple[Handle, Handle]] = []  # streams, each after its device
        self._timeline: tuple[tuple[Annotation, ...], tuple[Gap, ...]] | None = None

    def select(self, positions: list[int] | None) -> Description:
        if positions is not None:
            chosen = np.array(positions, np.int64)
            c.sgm_recording_select(self.handle, chosen.ctypes.data, len(chosen))
        return from_signal(c.sgm_recording_signal(self.handle))

    def pipeline(self, device: Handle) -> Handle:
        return plain_pipeline(device, c.sgm_recording_signal(self.handle))

    def read_physical(self, first: int, out: NDArray[Any]) -> None:
        """A stream serves one thread at a time, so each read takes one that is idle."""
        device = open_device("cpu")
        try:
            its_device, stream = self._idle.pop()
        except IndexError:
            its_device = None
        if its_device is not device:
            pipeline = self.pipeline(device)
            stream = create(c.sgm_stream_create, c.sgm_stream_free, pipeline, None, keep=pipeline)
        c.sgm_stream_read(stream, source_of(self.handle), first, describe(out))
        self._idle.append((device, stream))

    def warnings(self) -> list[str]:
        found: list[str] = []
        while (text := c.sgm_recording_warning(self.handle, len(found))) is not None:
            found.append(to_text(text))
        return found

    def streams(self) -> tuple[StreamInfo, ...]:
        found: list[StreamInfo] = []
        while pointer := c.sgm_recording_stream(self.handle, len(found)):
            one = pointer.contents
            found.append(StreamInfo(to_text(one.name), one.channels, one.length, one.rate or None))
        return tuple(found)

    def timeline(self) -> tuple[tuple[Annotation, ...], tuple[Gap, ...]]:
        if self._timeline is None:
            known = len(self.warnings())
            self._timeline = read_annotations(self.handle), read_gaps(self.handle)
            for text in self.warnings()[known:]:
                warnings.warn(in_python_terms(text), RecordingWarning, stacklevel=3)
        return self._timeline

    def details(self) -> dict[str, str]:
        found: list[tuple[str, str]] = []
        key, value = ctypes.c_char_p(), ctypes.c_char_p()
        while c.sgm_recording_detail(self.handle, len(found), key, value):
            found.append((to_text(key.value or b""), to_text(value.value or b"")))
        return dict(found)

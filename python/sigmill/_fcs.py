"""A cytometer's FCS files: their events, with their keywords."""

import ctypes
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _c as c
from ._description import to_bytes, to_text
from ._files import Path, RecordingWarning, path_bytes
from ._handle import create
from ._open_file import OpenFile
from ._types import DTYPES, describe


@dataclass(frozen=True)
class FCSChannel:
    """What an FCS file says of one column of its events."""

    name: str  # $PnN
    stain: str  # $PnS, or ""
    range: float  # $PnR; infinity if the file states none
    decades: float  # of a log amplifier, from $PnE; 0 for a linear one
    at_zero: float  # the linear value of a log amplifier's 0
    gain: float  # $PnG, or 1


@dataclass(frozen=True, eq=False)
class FCS:
    """A data set of an FCS file, as `read_fcs` gives it."""

    events: NDArray[Any] = field(repr=False)  # [events, channels], as they are stored
    channels: tuple[FCSChannel, ...]
    keywords: dict[str, str] = field(repr=False)  # the keys are in upper case, as "$CYT"
    version: str
    time_channel: int | None
    time_step: float | None  # that channel's unit, in seconds
    spillover: NDArray[np.float64] | None = field(repr=False)
    spillover_channels: tuple[int, ...]  # the columns that the matrix is for, in its order

    @property
    def channel_names(self) -> list[str]:
        """The name of each column."""
        return [channel.name for channel in self.channels]

    def linearized(self) -> NDArray[np.float64]:
        """The events with their log amplifiers ($PnE) and gains ($PnG) undone."""
        events = np.array(self.events, np.float64, order="F")
        for one, values in zip(self.channels, events.T, strict=True):
            scale = c.sgm_fcs_channel(None, None, 0, one.range, one.decades, one.at_zero, one.gain)
            c.sgm_fcs_linearize(scale, values.ctypes.data, len(values))
        return events

    def __repr__(self) -> str:
        # An older file's names need not be UTF-8, and could then not be printed.
        names = to_bytes(", ".join(self.channel_names), "names").decode(errors="backslashreplace")
        return f"<FCS {self.version}: {len(self.events)} events of {names}>"


def _copied(address: int | None, count: int, dtype: type[Any]) -> NDArray[Any]:
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(ctypes.string_at(address, size) if address else b"", dtype).copy()


def read_fcs(path: Path, *, stream: str | int | None = None) -> FCS:
    """Reads all the events of an FCS 2.0, 3.0 or 3.1 file. `stream` picks one of its data sets.

    What is odd about the file, such as a cut-off end, gives a RecordingWarning.
    """
    file = OpenFile(os.fsdecode(path), {} if stream is None else {"stream": str(stream)})
    found = ctypes.POINTER(c.sgm_fcs_header)()
    c.sgm_fcs_describe(file.handle, ctypes.byref(found))
    header = found.contents
    for text in file.warnings():
        warnings.warn(text, RecordingWarning, stacklevel=2)
    signal = c.sgm_recording_signal(file.handle)
    shape = c.sgm_signal_length(signal), header.channel_count
    events = np.empty(shape, DTYPES[c.sgm_signal_type(signal)])
    c.sgm_recording_read(file.handle, 0, describe(events.T))
    size = header.spillover_count
    matrix = _copied(header.spillover, size * size, np.float64).reshape(size, size)
    return FCS(
        events=events,
        channels=tuple(
            FCSChannel(
                to_text(one.name), to_text(one.stain), one.range, one.decades, one.at_zero, one.gain
            )
            for one in header.channels[: header.channel_count]
        ),
        keywords={
            to_text(one.key.upper()): to_text(one.value)
            for one in header.keywords[: header.keyword_count]
        },
        version=to_text(header.version),
        time_channel=header.time_channel if header.time_channel >= 0 else None,
        time_step=header.time_step or None,
        spillover=matrix if size else None,
        spillover_channels=tuple(_copied(header.spillover_channels, size, np.int64).tolist()),
    )


def _storable(events: NDArray[Any]) -> NDArray[Any]:
    """The same values in a type of FCS, which has no signed integers. Few readers take 64 bits."""
    kind, size = events.dtype.kind, events.dtype.itemsize
    if kind not in "buif" or size > 8:
        raise TypeError(f"events are {events.dtype}; FCS holds integers, float32 and float64")
    if kind == "f":
        return np.require(events, f"f{max(size, 4)}", "A")
    least, most = int(events.min(initial=0)), int(events.max(initial=0))
    if least >= 0:
        return np.require(events, f"u{min(size, 4) if most < 2**32 else 8}", "A")
    if max(-least, most) > 2**53:
        raise ValueError("events has negative integers, and others that float64 would round")
    return events.astype(np.float32 if size <= 2 else np.float64)


def write_fcs(
    path: Path,
    events: ArrayLike,
    names: Sequence[str] | None = None,
    *,
    keywords: Mapping[str, str] | None = None,
    overwrite: bool = False,
) -> None:
    """Writes [events, channels] as FCS 3.1, without changing a value. The file appears when whole.

    `names` are the channels', in place of those in `keywords`. Keywords that describe the file's
    layout are replaced, so those of `read_fcs` will do for any of its rows.
    """
    table = _storable(np.asarray(events))
    if table.ndim != 2:
        raise ValueError(f"events has the shape {table.shape}; it must be [events, channels]")
    pairs = list((keywords or {}).items())
    if names is not None:
        if isinstance(names, str) or len(names) != table.shape[1] or len(set(names)) < len(names):
            raise ValueError(f"names is {names!r}; it must be {table.shape[1]} different names")
        pairs[:0] = [(f"$P{number}N", name) for number, name in enumerate(names, 1)]
    listed = (c.sgm_fcs_keyword * len(pairs))(
        *(c.sgm_fcs_keyword(to_bytes(key, "a keyword"), to_bytes(text, key)) for key, text in pairs)
    )
    output = create(c.sgm_output_open, c.sgm_output_close, path_bytes(path), None, overwrite)
    c.sgm_fcs_write(output, describe(table.T), listed, len(listed))
    c.sgm_output_finish(output)

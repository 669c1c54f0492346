"""Recordings: files of samples, which are read as they are sliced."""

import os
import warnings
from collections.abc import Mapping, Sequence
from datetime import datetime
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _c as c
from ._description import (
    Channels,
    Description,
    check_version,
    file_type,
    from_state,
    some_channels,
    to_state,
    to_text,
    type_code,
    type_name,
)
from ._devices import open_device
from ._files import Path, RecordingWarning
from ._handle import Handle
from ._indexing import LazyArray, Positions
from ._lazy import LazySignal
from ._library import in_python_terms
from ._open_file import OpenFile, StreamInfo, identity_of
from ._ops.arguments import whole
from ._timeline import Annotation, Gap, read_start_time
from ._types import DType, describe

# Reading past so many values takes about as long as a call from Python.
_VALUES_A_CALL = 1 << 15

# Leaving so many values unread repays opening the file again for the other channels.
_VALUES_AN_OPENING = 1 << 21


def _outline(description: Description) -> dict[str, Any]:
    """What a file must still have when it is opened again."""
    return {
        "length": description.samples,
        "rate": description.rate,
        "stored type": description.stored_type,
        "channel names": description.channel_names,
    }


class Recording(LazySignal):
    """A file of [channels, samples], as `sigmill.open` gives it.

    Indexing reads physical values into a new array. A pickle holds the path and no samples.
    """

    def __init__(
        self,
        path: str,
        options: dict[str, Any],
        positions: list[int] | None,
        description: Description,
        file: OpenFile | None = None,
    ) -> None:
        self._path, self._options, self._positions = path, options, positions
        self._description = description
        self._file = file
        self._is_closed = False
        self._subset: tuple[list[int], Recording] | None = None  # the one that was read last

    @property
    def description(self) -> Description:
        """The channels, the rate, the length and the stored type."""
        return self._description

    @property
    def path(self) -> str:
        """The file's absolute path."""
        return self._path

    @property
    def format(self) -> str:
        """As `sigmill info` names it: "wav", "flac", "npy", "raw", "spikeglx" and so on."""
        return to_text(c.sgm_recording_format(self._opened().handle))

    @property
    def details(self) -> Mapping[str, str]:
        """Facts that are particular to the format, such as a probe's model."""
        return MappingProxyType(self._opened().details())

    @property
    def streams(self) -> tuple[StreamInfo, ...]:
        """All of the file's streams, of which this recording is one."""
        return self._opened().streams()

    @property
    def stream_index(self) -> int:
        """Which of them it is."""
        return int(c.sgm_recording_stream_index(self._opened().handle))

    @property
    def annotations(self) -> tuple[Annotation, ...]:
        return self._opened().timeline()[0]

    @property
    def gaps(self) -> tuple[Gap, ...]:
        return self._opened().timeline()[1]

    @property
    def start_time(self) -> datetime | None:
        return read_start_time(self._opened().handle)

    @property
    def tunings(self) -> tuple[tuple[int, float], ...]:
        """For a receiver that was retuned, the first sample and the centre of each tuning."""
        handle = self._opened().handle
        found: list[tuple[int, float]] = []
        while tuning := c.sgm_recording_tuning(handle, len(found)):
            found.append((tuning[0].first, tuning[0].centre))
        return tuple(found)

    @property
    def stored(self) -> LazyArray:
        """The values as the file holds them, before gains and offsets. Index it in the same way."""
        return _StoredValues(self)

    def select(self, channels: Channels) -> "Recording":
        """A recording of some of the channels, by name or position, in the order given."""
        chosen = some_channels(self._description, channels)
        positions = [self._positions[index] for index in chosen] if self._positions else chosen
        return Recording(self._path, self._options, positions, self._description.select(chosen))

    def close(self) -> None:
        """Closes the file, once the reads and pyramids that are using it have ended."""
        self._is_closed = True
        self._file = self._subset = None

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Recording {self._path!r}: {self._summary()}>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = {
            "path": self._path,
            "options": self._options,
            "channels": self._positions,
            "description": to_state(self._description),
        }
        return _restore, (1, state)

    def __dask_tokenize__(self) -> tuple[Any, ...]:
        """With the file's time, lest Dask give the results of an earlier file of this name."""
        changed = os.stat(self._path).st_mtime_ns if os.path.exists(self._path) else None
        return "sigmill.Recording", self._path, self._options, self._positions, self.shape, changed

    def _opened(self) -> OpenFile:
        """Each process opens the file for itself, since a fork may have caught a lock held."""
        file = self._file
        if self._is_closed:
            raise ValueError(f"{self._path}: the recording is closed")
        if file is None or file.process != os.getpid():
            file = OpenFile(self._path, self._options)
            found = _outline(file.select(self._positions))
            for name, value in _outline(self._description).items():
                if found[name] != value:
                    raise ValueError(
                        f"{self._path}: has changed in its {name} since it was first opened; "
                        "open it again"
                    )
            self._file = file
        return file

    def _job(self) -> tuple[Handle, Handle]:
        file = self._opened()
        return file.handle, file.pipeline(open_device(None))

    def _read(self, first: int, out: NDArray[Any]) -> None:
        self._opened().read_physical(first, out)

    def _longest_gap(self) -> int:
        file = self._opened()
        is_planar = c.sgm_recording_layout(file.handle) == c.SGM_PLANAR
        return _VALUES_A_CALL // (8 if is_planar else file.channel_count) + 1

    def _gather(self, channels: Positions, samples: Positions) -> NDArray[Any]:
        return LazyArray._gather(*self._narrowed(channels, samples), samples)

    def _narrowed(self, channels: Positions, samples: Positions) -> tuple["Recording", Positions]:
        """A recording of just these channels if that reads faster, and their places in it."""
        if not 0 < len(channels) <= len(self) // 2 or len(samples) == 0:
            return self, channels
        chosen, subset = [int(channel) for channel in channels], self._subset
        if subset is None or subset[0] != chosen:
            unwanted = (len(self) - len(chosen)) * len(samples)
            # Opening a table again would parse all of it.
            if unwanted < _VALUES_AN_OPENING or self.format == "csv" or not self._is_in_place():
                return self, channels
            subset = self._subset = chosen, self.select(chosen)
        return subset[1], range(len(chosen))

    def _is_in_place(self) -> bool:
        """An open file stays readable when it is renamed, replaced or removed."""
        identity = self._opened().identity
        return os.path.exists(self._path) and identity_of(self._path) == identity


class _StoredValues(LazyArray):
    def __init__(self, recording: Recording) -> None:
        self._recording = recording

    @property
    def shape(self) -> tuple[int, int]:
        return self._recording.shape

    @property
    def dtype(self) -> DType:
        return self._recording.description.stored_dtype

    def _read(self, first: int, out: NDArray[Any]) -> None:
        block = describe(out)
        block.type = type_code(self._recording.description.stored_type)
        c.sgm_recording_read(self._recording._opened().handle, first, block)

    def _longest_gap(self) -> int:
        return self._recording._longest_gap()

    def _gather(self, channels: Positions, samples: Positions) -> NDArray[Any]:
        recording, places = self._recording._narrowed(channels, samples)
        return LazyArray._gather(_StoredValues(recording), places, samples)

    def __repr__(self) -> str:
        return f"<stored {self._recording.description.stored_type} of {self._recording!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._recording, "stored")

    def __dask_tokenize__(self) -> tuple[Any, ...]:
        return "stored", *self._recording.__dask_tokenize__()


def _restore(version: int, state: dict[str, Any]) -> Recording:
    """Pickles name this function, so it stays here. It opens nothing, since a scheduler that
    passes the recording on may not see the file."""
    check_version("Recording", version, 1)
    description = from_state(state["description"])
    return Recording(state["path"], state["options"], state["channels"], description)


def open(
    path: Path,
    *,
    channels: Channels | None = None,
    stream: str | int | None = None,
    rate: float | None = None,
    centre: float | None = None,
    time_axis: int | None = None,
    raw: DTypeLike | None = None,
    channel_count: int | None = None,
    raw_offset: int = 0,
    separator: str | None = None,
    decimal: str | None = None,
    skip_lines: int | None = None,
    header_line: int | None = None,
    columns: str | Sequence[str | int] | None = None,
    time_column: str | int | None = None,
    time_unit: str | None = None,
    date_order: str | None = None,
    missing: str | float | None = None,
    empty_rows: str | None = None,
) -> Recording:
    """Opens a recording, whose format is told from its contents. Only its header is read.

    `channels` picks some by name or position, and `stream` one of a file's streams. `rate` is in
    Hz, for a file that states none. `time_axis` is that of a .npy array, by default the longer.

    A file without a header needs `raw`, the type of its little-endian, interleaved samples, and
    `channel_count`. `raw_offset` is the number of bytes before them. `raw` may also be a datatype
    such as "cu8" or "ri16_be", and there is then one channel by default. `centre` is the frequency
    that a radio capture was tuned to, in place of the file's.

    A table of text is parsed once, now. `details` shows what was understood of it, and the
    arguments from `separator` on override that, as the command line's options do: `skip_lines`
    counts all lines above the values, `header_line` counts from 1, and `columns` and `time_column`
    are names or positions from 0. A `time_column` of "none" and a `header_line` of 0 mean none.

    What is odd about the file, such as a cut-off end, gives a RecordingWarning. So does a file of
    several streams if none is named; it gives the one with most channels.
    """
    options: dict[str, Any] = {}
    if stream is not None:
        options["stream"] = str(stream)
    if rate is not None:
        options["rate"] = Description(0, rate=rate).rate
    if time_axis is not None:
        options["time_axis"] = whole("time_axis", time_axis, 0, 1)
    if centre is not None:
        options["centre"] = Description(0, centre=centre).centre or 0.0
    if isinstance(raw, str) and file_type(raw)[1]:
        options["raw"] = raw
    elif raw is not None:
        if raw != "int24" and np.dtype(raw).byteorder == ">":
            raise NotImplementedError(
                f"raw is {raw!r}; for big-endian samples, give 'ri16_be' or its like"
            )
        options["raw"] = type_name(raw)
    if channel_count is not None:
        options["channel_count"] = whole("channel_count", channel_count, 1, c.SGM_MAX_CHANNELS)
    if raw_offset:
        options["raw_offset"] = whole("raw_offset", raw_offset, 0)
    if columns is not None and not isinstance(columns, str):
        columns = ",".join(map(str, columns))
    words = {
        "separator": separator,
        "decimal": decimal,
        "columns": columns,
        "time_column": time_column,
        "time_unit": time_unit,
        "date_order": date_order,
        "missing": missing,
        "empty_rows": empty_rows,
    }
    table: dict[str, Any] = {name: str(word) for name, word in words.items() if word is not None}
    for name, line in ("skip_lines", skip_lines), ("header_line", header_line):
        if line is not None:
            table[name] = whole(name, line, 0)
    if table:
        options["table"] = table

    # Not abspath(), which would resolve ".." without regard to links.
    absolute = os.fsdecode(path)
    if not os.path.isabs(absolute):
        absolute = os.path.join(os.getcwd(), absolute)
    file = OpenFile(absolute, options)
    for text in file.warnings():
        warnings.warn(in_python_terms(text), RecordingWarning, stacklevel=2)
    if stream is None and len(streams := file.streams()) > 1:
        name = streams[c.sgm_recording_stream_index(file.handle)].name
        notice = f"{absolute}: has {len(streams)} streams; using {name!r}; stream= picks one"
        warnings.warn(notice, RecordingWarning, stacklevel=2)
    description = file.select(None)
    if channels is None:
        return Recording(absolute, options, None, description, file)
    positions = some_channels(description, channels)
    return Recording(absolute, options, positions, file.select(positions), file)

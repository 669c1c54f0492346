"""Recordings: files of samples, which are read as they are sliced."""

import ctypes
import os
import warnings
from collections.abc import Mapping, Sequence
from datetime import datetime
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _c as c
from ._description import (
    Channels,
    Description,
    check_version,
    file_type,
    from_signal,
    from_state,
    plain_pipeline,
    some_channels,
    to_bytes,
    to_state,
    to_text,
    type_code,
    type_name,
)
from ._devices import open_device
from ._files import Path, RecordingWarning, path_bytes
from ._handle import Handle, create
from ._indexing import LazyArray, Positions
from ._lazy import LazySignal
from ._library import in_python_terms
from ._ops.arguments import whole
from ._timeline import Annotation, Gap, read_annotations, read_gaps, read_start_time
from ._types import DType, describe

# Reading past so many values takes about as long as a call from Python.
_VALUES_A_CALL = 1 << 15

# Leaving so many values unread repays opening the file again for the other channels.
_VALUES_AN_OPENING = 1 << 21


class StreamInfo(NamedTuple):
    """The channels of a file that share a rate and a device."""

    name: str  # empty if the format has no names for streams
    channels: int
    samples: int
    rate: float | None


def _open_file(path: str, options: Mapping[str, Any]) -> Handle:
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


def _identity(path: str) -> tuple[int, int]:
    facts = os.stat(path)
    return facts.st_dev, facts.st_ino


class _File:
    """A recording that is open in one process."""

    def __init__(self, path: str, options: Mapping[str, Any]) -> None:
        self.process = os.getpid()
        self.identity = _identity(path)
        self.handle = _open_file(path, options)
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
        c.sgm_stream_read(stream, c.sgm_recording_source(self.handle), first, describe(out))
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
        file: _File | None = None,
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

    def _opened(self) -> _File:
        """Each process opens the file for itself, since a fork may have caught a lock held."""
        file = self._file
        if self._is_closed:
            raise ValueError(f"{self._path}: the recording is closed")
        if file is None or file.process != os.getpid():
            file = _File(self._path, self._options)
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
        return os.path.exists(self._path) and _identity(self._path) == identity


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
    file = _File(absolute, options)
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

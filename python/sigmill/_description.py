"""The description of a signal: everything about it but its samples."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import DTypeLike

from . import _c as c
from ._handle import Handle, create
from ._types import DTYPES, TYPES, DType

# In the order of sgm_channel_kind.
Kind = Literal["signal", "auxiliary", "digital"]
_KINDS: tuple[Kind, ...] = get_args(Kind)

# A channel's name or position, or several of them.
Channels = int | str | slice | Iterable[int | str]


def to_text(text: bytes) -> str:
    """Text from a file, whose bytes come back the same from to_bytes() even if not UTF-8."""
    return text.decode(errors="surrogateescape")


def to_bytes(text: str, name: str) -> bytes:
    """The argument `name` as a C string."""
    if not isinstance(text, str):
        raise TypeError(f"{name} is {text!r}; it must be a str")
    if "\0" in text:
        raise ValueError(f"{name} is {text!r}; it must have no null character")
    return text.encode(errors="surrogateescape")


def type_name(dtype: DTypeLike) -> str:
    """The library's name for a type of sample, which is NumPy's, or "int24"."""
    if isinstance(dtype, str) and dtype == "int24":
        return dtype
    native = np.dtype(dtype).newbyteorder("=")
    if native not in TYPES:
        raise TypeError(f"dtype is {native}; it must be an integer, float or complex of 8 bits up")
    return native.name


def type_code(dtype: DTypeLike) -> int:
    name = type_name(dtype)
    return c.SGM_I24 if name == "int24" else TYPES[np.dtype(name)]


def file_type(dtype: DTypeLike | None) -> tuple[int, bytes | None]:
    """A file's sample type: the library's code, or else a datatype such as "cu8"."""
    if isinstance(dtype, str) and c.sgm_is_datatype(name := to_bytes(dtype, "the type")):
        return c.SGM_NO_TYPE, name
    return c.SGM_NO_TYPE if dtype is None else type_code(dtype), None


@dataclass(frozen=True)
class Channel:
    """One channel. Its physical values, in `unit`, are the stored ones * `gain` + `offset`.

    An "auxiliary" channel (ECG beside EEG) is filtered but left out of references, and a "digital"
    one (sync, triggers) skips the stages. `position` is (x, y, z) in micrometres. `skew` is how
    late the channel is sampled, as a fraction of a sample.
    """

    name: str
    _: KW_ONLY
    unit: str = ""
    gain: float = 1.0
    offset: float = 0.0
    kind: Kind = "signal"
    position: tuple[float, ...] | None = None
    skew: float = 0.0
    shank: int = 0

    def __post_init__(self) -> None:
        if self.kind not in _KINDS:
            raise ValueError(f"kind is {self.kind!r}; it must be one of {_KINDS}")
        if self.position is not None:
            position = tuple(map(float, self.position))
            if not 1 <= len(position) <= 3:
                raise ValueError(f"position is {self.position!r}; it must have 1 to 3 coordinates")
            object.__setattr__(self, "position", (*position, 0.0, 0.0)[:3])


def _channel_from_c(channel: c.sgm_channel) -> Channel:
    return Channel(
        to_text(channel.name),
        unit=to_text(channel.unit),
        gain=channel.gain,
        offset=channel.offset,
        kind=_KINDS[channel.kind],
        position=channel.position if channel.has_position else None,
        skew=channel.skew,
        shank=channel.shank,
    )


def _channel_to_c(channel: Channel) -> c.sgm_channel:
    return c.SGM_CHANNEL_DEFAULTS(
        name=to_bytes(channel.name, "a channel's name"),
        unit=to_bytes(channel.unit, "a channel's unit"),
        gain=channel.gain,
        offset=channel.offset,
        kind=_KINDS.index(channel.kind),
        has_position=channel.position is not None,
        position=channel.position or (0.0, 0.0, 0.0),
        skew=channel.skew,
        shank=channel.shank,
    )


@dataclass(frozen=True, init=False, repr=False)
class Description:
    """A signal's channels, rate in Hz, length and stored type. What is unknown is None.

    `channels` is a count, or a name or a Channel for each. `stored_type` is a NumPy type or
    "int24". `history` has the stages that the signal has been through. `centre` is the radio
    frequency that 0 Hz stands for. Descriptions never change: dataclasses.replace() gives one that
    differs.
    """

    channels: tuple[Channel, ...]
    rate: float | None
    samples: int | None
    stored_type: str
    history: str
    centre: float | None

    def __init__(
        self,
        channels: int | Iterable[str | Channel],
        *,
        rate: float | None = None,
        samples: int | None = None,
        stored_type: DTypeLike = "float32",
        history: str = "",
        centre: float | None = None,
    ) -> None:
        if isinstance(channels, str):
            raise TypeError(f"channels is {channels!r}; it must be a count or a list")
        if not isinstance(channels, Iterable):
            if not 0 <= channels <= c.SGM_MAX_CHANNELS:
                raise ValueError(f"channels is {channels}; it must be 0 to {c.SGM_MAX_CHANNELS}")
            channels = (f"ch{index}" for index in range(channels))
        if isinstance(rate, str):
            raise TypeError(f"rate is {rate!r}; it must be a number of Hz, such as 48_000")
        if rate is not None and not 0 < rate < np.inf:
            raise ValueError(f"rate is {rate}; it must be above 0 Hz, or None if unknown")
        if samples is not None and not 0 <= samples < 1 << 63:
            raise ValueError(f"samples is {samples}; it must be 0 or more, or None if unknown")
        if centre is not None and not np.isfinite(centre):
            raise ValueError(f"centre is {centre}; it must be finite, or None if there is none")
        vars(self).update(
            channels=tuple(one if isinstance(one, Channel) else Channel(one) for one in channels),
            rate=None if rate is None else float(rate),
            samples=None if samples is None else operator.index(samples),
            stored_type=type_name(stored_type),
            history=history,
            centre=float(centre) if centre else None,
        )

    @property
    def stored_dtype(self) -> DType:
        """The NumPy type that holds the stored values: int32 for "int24"."""
        return DTYPES[type_code(self.stored_type)]

    @property
    def dtype(self) -> DType:
        """The type of the physical values."""
        return DTYPES[c.sgm_compute_type(type_code(self.stored_type))]

    @property
    def channel_names(self) -> tuple[str, ...]:
        return tuple(channel.name for channel in self.channels)

    @property
    def units(self) -> tuple[str, ...]:
        return tuple(channel.unit for channel in self.channels)

    def select(self, channels: Channels) -> "Description":
        """The description of some of the channels, by name or position, in the order given."""
        chosen = find_channels(self.channel_names, channels)
        return replace(self, channels=tuple(self.channels[index] for index in chosen))

    def __repr__(self) -> str:
        return (
            f"<Description of {len(self.channels)} channels: rate={self.rate}, "
            f"samples={self.samples}, stored_type={self.stored_type!r}>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (1, to_state(self))


class Described(ABC):
    """What follows from a signal's description."""

    @property
    @abstractmethod
    def description(self) -> Description:
        """The channels, the rate and the length."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.description.channels), self.description.samples or 0

    @property
    def dtype(self) -> DType:
        """The type of the physical values."""
        return self.description.dtype

    @property
    def rate(self) -> float | None:
        """In Hz; None if unknown."""
        return self.description.rate

    @property
    def centre(self) -> float | None:
        """The radio frequency that 0 Hz stands for; add it to a spectrum's. None if unknown."""
        return self.description.centre

    @property
    def duration(self) -> float | None:
        """In seconds; None if the rate is unknown."""
        return self.shape[1] / self.rate if self.rate else None

    @property
    def channel_names(self) -> tuple[str, ...]:
        return self.description.channel_names

    @property
    def units(self) -> tuple[str, ...]:
        return self.description.units

    def sample_at(self, seconds: float) -> int:
        """The sample that is nearest to a time, as the command line's --from and --to take it."""
        if self.rate is None:
            raise ValueError("the sample rate is unknown, so there are no times; give rate=")
        if not 0 <= seconds < np.inf:
            raise ValueError(f"seconds is {seconds}; it must be finite, and 0 or more")
        return int(seconds * self.rate + 0.5)

    def _part(self, start: int | None, stop: int | None) -> range:
        """The samples that [start:stop] takes."""
        for name, value in (("start", start), ("stop", stop)):
            if not isinstance(value, int | np.integer | None):
                raise TypeError(f"{name} is {value!r}; it must be a sample, as from sample_at()")
        return range(self.shape[1])[start:stop]

    def _summary(self) -> str:
        rate = f" at {self.rate:.10g} Hz" if self.rate else ""
        return f"{self.shape[0]} x {self.shape[1]} {self.dtype}{rate}"


def find_channels(names: Sequence[str], channels: Channels | None) -> list[int]:
    """The positions of channels that are given by name or position; all of them for None."""
    if channels is None or isinstance(channels, slice):
        return list(range(len(names))[channels or slice(None)])
    wanted = channels if isinstance(channels, Iterable) and np.iterable(channels) else [channels]
    positions = {name: index for index, name in reversed(list(enumerate(names)))}

    def find(channel: Any) -> int:
        if isinstance(channel, str):
            if channel not in positions:
                known = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
                raise KeyError(f"no channel is named {channel!r}; there are {known}")
            return positions[channel]
        if isinstance(channel, bool) or not isinstance(channel, int | np.integer):
            raise TypeError(f"a channel is {channel!r}; it must be a name or a position")
        if not -len(names) <= channel < len(names):
            raise IndexError(f"there is no channel {channel}; there are {len(names)}")
        return int(channel) % len(names)

    return [find(channels)] if isinstance(channels, str) else [find(one) for one in wanted]


def some_channels(description: Description, channels: Channels) -> list[int]:
    if not (chosen := find_channels(description.channel_names, channels)):
        raise ValueError(f"channels is {channels!r}; it must choose at least one")
    return chosen


def from_signal(signal: Any) -> Description:
    """A copy of the sgm_signal at this address."""
    count, length = c.sgm_signal_channels(signal), c.sgm_signal_length(signal)
    return Description(
        (_channel_from_c(c.sgm_signal_channel(signal, index)[0]) for index in range(count)),
        rate=c.sgm_signal_rate(signal) or None,
        samples=None if length == c.SGM_UNKNOWN_LENGTH else length,
        stored_type=c.sgm_type_name(c.sgm_signal_type(signal)).decode(),
        history=to_text(c.sgm_signal_history(signal)),
        centre=c.sgm_signal_centre(signal),
    )


def to_signal(description: Description) -> Handle:
    """A new sgm_signal."""
    signal = create(
        c.sgm_signal_create,
        c.sgm_signal_free,
        type_code(description.stored_type),
        len(description.channels),
        c.SGM_UNKNOWN_LENGTH if description.samples is None else description.samples,
        description.rate or 0.0,
    )
    for index, channel in enumerate(description.channels):
        c.sgm_signal_set_channel(signal, index, _channel_to_c(channel))
    c.sgm_signal_set_history(signal, to_bytes(description.history, "history"))
    c.sgm_signal_set_centre(signal, description.centre or 0.0)
    return signal


def plain_pipeline(device: Handle, signal: Any) -> Handle:
    """An sgm_pipeline without stages, which makes the values of an sgm_signal physical."""
    return create(
        c.sgm_pipeline_create, c.sgm_pipeline_free, device, signal, b"", None, keep=device
    )


def to_state(description: Description) -> dict[str, Any]:
    """As built-in types alone, which JSON can hold too. Later versions only add keys."""
    channels = [dict(vars(channel)) for channel in description.channels]
    return {**vars(description), "channels": channels}


def from_state(state: dict[str, Any]) -> Description:
    channels = [Channel(**channel) for channel in state["channels"]]
    return Description(**{**state, "channels": channels})


def check_version(what: str, version: int, newest: int) -> None:
    """Refuses a pickle that a later release made."""
    if version > newest:
        raise ValueError(
            f"this {what} was pickled in format {version}, and this Sigmill reads formats up to "
            f"{newest}; upgrade it"
        )


def _restore(version: int, state: dict[str, Any]) -> Description:
    """Pickles name this function, so it stays here."""
    check_version("Description", version, 1)
    return from_state(state)

"""When a recording began, what was noted during it, and where it was paused."""

import ctypes
from collections.abc import Callable, Iterable
from datetime import datetime, timezone
from typing import Any, NamedTuple

from . import _c as c
from ._description import to_bytes, to_text
from ._handle import Handle


class Annotation(NamedTuple):
    """A note on a stretch of a recording, in seconds from its first sample without any gaps."""

    onset: float
    duration: float  # 0 for an instant
    text: str


class Gap(NamedTuple):
    """Seconds that passed between two adjacent samples, beyond their usual step."""

    onset: float  # of the sample after it
    duration: float  # negative if the file's clock goes back


Mark = Annotation | Gap
Annotations = Iterable[tuple[float, float, str]]


def marks_within(marks: Iterable[Mark], start: float, stop: float) -> list[Mark]:
    """Those that touch the seconds, by their onsets. A gap takes none of them."""

    def touches(one: Mark) -> bool:
        lasts_into = isinstance(one, Annotation) and one.onset + one.duration > start
        return one.onset <= stop and (one.onset >= start or lasts_into)

    return sorted(filter(touches, marks), key=lambda one: one.onset)


def _listed(function: Callable[..., None], kind: Any, recording: Handle) -> Any:
    entries, count = ctypes.POINTER(kind)(), ctypes.c_int64()
    function(recording, ctypes.byref(entries), ctypes.byref(count))
    return entries[: count.value] if count.value else []


def read_annotations(recording: Handle) -> tuple[Annotation, ...]:
    entries = _listed(c.sgm_recording_annotations, c.sgm_annotation, recording)
    return tuple(Annotation(one.onset, one.duration, to_text(one.text)) for one in entries)


def read_gaps(recording: Handle) -> tuple[Gap, ...]:
    entries = _listed(c.sgm_recording_gaps, c.sgm_gap, recording)
    return tuple(Gap(one.onset, one.duration) for one in entries)


def read_start_time(recording: Handle) -> datetime | None:
    if (found := c.sgm_recording_start_time(recording)) is None:
        return None
    text = to_text(found)
    seconds, _, decimals = text.removesuffix("Z").partition(".")
    return datetime.fromisoformat(seconds).replace(
        microsecond=int(decimals.ljust(6, "0")[:6]),
        tzinfo=timezone.utc if text.endswith("Z") else None,
    )


def _entry(index: int, annotation: tuple[float, float, str]) -> c.sgm_annotation:
    try:
        onset, duration, text = annotation
        times = float(onset), float(duration)
    except (TypeError, ValueError):
        raise TypeError(
            f"annotation {index} is {annotation!r}; it must be (onset, duration, text)"
        ) from None
    return c.sgm_annotation(*times, to_bytes(text, f"the text of annotation {index}"))


def set_timeline(
    options: c.sgm_writer_options,
    annotations: Annotations | None,
    start_time: datetime | str | None,
) -> None:
    """What is None stays the source's. The options keep alive what they point to."""
    if annotations is not None:
        entries = [_entry(*each) for each in enumerate(annotations)]
        options.annotations = (c.sgm_annotation * max(len(entries), 1))(*entries)
        options.annotation_count = len(entries)
    if isinstance(start_time, datetime):
        is_aware = start_time.utcoffset() is not None
        start_time = (start_time.astimezone(timezone.utc) if is_aware else start_time).isoformat()
    if start_time is not None:
        options.start_time = to_bytes(start_time, "start_time")

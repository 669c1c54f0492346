"""Jobs that list a whole lazy signal's peaks and edges."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _c as c
from ._background import Errand, Progress, run_in_background
from ._description import Description, from_signal
from ._jobs import job_options
from ._library import CancelledError
from ._ops import events
from ._ops.arguments import choice
from ._work import begin

if TYPE_CHECKING:
    from ._lazy import LazySignal

Table = dict[str, NDArray[Any]]

# The share of the progress that the passes for the noise levels take.
_NOISE_SHARE = 0.7

# The bits that a digital channel is taken to have, if it is stored as a float.
_FLOAT_BITS = 32


def _collect(
    errand: Errand,
    job: Callable[..., None],
    arguments: tuple[Any, ...],
    names: tuple[str, ...],
    fields: Iterable[int],
) -> Table:
    """Runs a job whose last argument but its handler is the options that count its fields."""
    row_bytes, gathered = 8 * arguments[-1].fields, bytearray()

    def take(_: object, rows: int, count: int) -> int:
        try:
            gathered.extend((ctypes.c_char * (count * row_bytes)).from_address(rows or 0))
        except MemoryError as error:
            errand.fail(error)
            return c.SGM_ERROR_CANCELLED
        return c.SGM_OK

    job(*arguments, c.sgm_event_handler(take), None)
    table = np.frombuffer(gathered).reshape(-1, arguments[-1].fields)
    return {
        names[field]: table[:, field].astype(
            np.int64 if names[field] in events.WHOLE_COLUMNS else np.float64
        )
        for field in fields
    }


def peaks(
    self: LazySignal,
    *,
    polarity: str = "positive",
    plateau_size: Any = None,
    height: Any = None,
    sigmas: Any = None,
    threshold: Any = None,
    distance: float | None = None,
    prominence: Any = None,
    wlen: float | None = None,
    width: Any = None,
    rel_height: float = 0.5,
    exclusion: int | None = None,
    neighbours: int = 0,
    radius: float = 0.0,
    start: int | None = None,
    stop: int | None = None,
    progress: Progress | None = None,
) -> Table:
    """The columns that sigmill.peaks gives, ordered by sample and then by channel.

    Samples count from the recording's start. `radius` goes by the channels' own positions, and
    digital channels have no peaks. `sigmas` takes further passes. Without `wlen`, a prominence or a
    width holds all the samples in memory.
    """
    bounded = plateau_size, threshold, prominence, width
    options, fields = events.peak_conditions(
        polarity, bounded, distance, wlen, rel_height, exclusion, neighbours, radius
    )
    options["fields"] = max(fields) + 1
    if sigmas is not None and height is not None:
        raise ValueError("height and sigmas are both given; leave one out")
    name, bounds = ("height", height) if sigmas is None else ("sigmas", sigmas)
    work, part, handles = begin("cpu"), self._part(start, stop), self._job()
    if bounds is not None:
        options["heights"] = events.heights_of(work, name, bounds, (len(self),))

    def search(errand: Errand, reporter: Any) -> Table:
        arguments = *handles, job_options(part, reporter), events.peak_options(*options.items())
        return _collect(errand, c.sgm_job_peaks, arguments, events.PEAK_COLUMNS, fields)

    def call(errand: Errand) -> Table:
        if sigmas is None:
            return search(errand, errand.reporter())
        # What the search would refuse is said now, and not after the passes for the noise.
        with suppress(CancelledError):
            search(errand, c.sgm_progress(lambda *_: False))
        noise = np.empty(len(self))
        job = job_options(part, errand.reporter(0, _NOISE_SHARE))
        c.sgm_job_statistics(*handles, job, c.SGM_STATISTICS_DEFAULTS(noise=noise.ctypes.data))
        options["heights"] = events.heights_of(work, name, bounds, (len(self),), noise)
        return search(errand, errand.reporter(_NOISE_SHARE, 1))

    return run_in_background(call, progress)


def _watched_by_bits(
    signal: Description, stored: Description, level: Any, bits: Any
) -> NDArray[np.bool_]:
    """The digital channels, or all of them in a file that marks none."""
    is_digital = np.array([channel.kind == "digital" for channel in signal.channels])
    if is_digital.any():
        return is_digital
    if (level is None) == (bits is None):
        raise ValueError(
            "no channel is marked as digital; give either a level, or bits to take all as digital"
        )
    is_scaled = any((one.gain, one.offset) != (1, 0) for one in stored.channels)
    if bits is not None and (is_scaled or signal.history != stored.history):
        raise ValueError("bits need whole numbers, which a gain or a stage changes; give a level")
    return np.full(len(is_digital), bits is not None)


def _all_bits(stored: Description) -> range:
    if stored.stored_dtype.kind not in "iu":
        return range(_FLOAT_BITS)
    return range(24 if stored.stored_type == "int24" else 8 * stored.stored_dtype.itemsize)


def edges(
    self: LazySignal,
    level: Any = None,
    *,
    bits: Iterable[int] | None = None,
    direction: str = "both",
    start: int | None = None,
    stop: int | None = None,
    progress: Progress | None = None,
) -> Table:
    """The columns that sigmill.edges gives, ordered by sample and then by channel.

    It lists the changes of the digital channels' `bits`, by default all of them, and where the
    other channels cross `level`, if that is given. The "bit" of such a crossing is -1. In a file
    that marks no channel as digital, `bits` applies to all.
    """
    part, handles = self._part(start, stop), self._job()
    stored = from_signal(c.sgm_recording_signal(handles[0]))
    by_bits = _watched_by_bits(self.description, stored, level, bits)
    levels, watched = (
        np.nan if level is None else level,
        _all_bits(stored) if bits is None else bits,
    )
    triggers = events.triggers_of(begin("cpu"), levels, watched, by_bits.shape)
    triggers["bits"][~by_bits] = 0
    polarity = choice("direction", direction, events.DIRECTIONS)

    def call(errand: Errand) -> Table:
        each = ctypes.cast(triggers.ctypes.data, ctypes.POINTER(c.sgm_trigger))
        options = c.SGM_CROSSING_DEFAULTS(polarity=polarity, triggers=each)
        arguments = *handles, job_options(part, errand.reporter()), options
        fields = range(c.SGM_CROSSING_FIELDS)
        return _collect(errand, c.sgm_job_crossings, arguments, events.CROSSING_COLUMNS, fields)

    return run_in_background(call, progress)

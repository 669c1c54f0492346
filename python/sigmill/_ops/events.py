"""Peaks and crossings of many channels, as tables."""

import ctypes
from math import ceil, inf, isnan, prod
from typing import Any

import numpy as np

from .. import _c as c
from .._handle import Handle
from .._library import TooSmallError
from .._types import FLOAT64, Array, View
from .._work import Work, begin, new_plan
from .arguments import (
    INT64,
    address,
    choice,
    computed,
    dense,
    for_each_channel,
    pair,
    places,
    real_only,
    time_last,
    whole,
)
from .statistics import noise_level

# In the order of sgm_peak_field and sgm_crossing_field.
PEAK_COLUMNS = (
    *("channel", "sample", "amplitude", "sign", "plateau_size", "left_edge", "right_edge"),
    *("left_threshold", "right_threshold", "prominence", "left_base", "right_base"),
    *("width", "width_height", "left_ip", "right_ip"),
)
CROSSING_COLUMNS = ("channel", "sample", "amplitude", "sign", "bit")
WHOLE_COLUMNS = {"channel", "sample", "sign", "bit", *PEAK_COLUMNS[4:7], "left_base", "right_base"}

# The fields that each condition adds.
FIELDS_OF = {
    "plateau_size": range(c.SGM_PEAK_PLATEAU_SIZE, c.SGM_PEAK_LEFT_THRESHOLD),
    "threshold": range(c.SGM_PEAK_LEFT_THRESHOLD, c.SGM_PEAK_PROMINENCE),
    "prominence": range(c.SGM_PEAK_PROMINENCE, c.SGM_PEAK_WIDTH),
    "width": range(c.SGM_PEAK_PROMINENCE, c.SGM_PEAK_FIELDS),
}

_POLARITIES = {
    "positive": c.SGM_POLARITY_POSITIVE,
    "negative": c.SGM_POLARITY_NEGATIVE,
    "both": c.SGM_POLARITY_BOTH,
}
DIRECTIONS = dict(zip(("rising", "falling", "both"), _POLARITIES.values(), strict=True))

# A search whose table is too small is made again. The host's memory costs nothing until it is
# written, so there the first table can be much larger than on a GPU.
_FIRST_HOST_BYTES = 1 << 30
_FIRST_DEVICE_BYTES = 1 << 25

_FURTHEST = 1 << 53


def search(work: Work, plan: Handle, x: View, fields: int, likely_most: int) -> View:
    """The events that a plan finds, as [fields, count]."""
    first_bytes = _FIRST_HOST_BYTES if isinstance(x, np.ndarray) else _FIRST_DEVICE_BYTES
    room = min(likely_most, first_bytes // (8 * fields))
    count = ctypes.c_int64()
    while True:
        table = work.empty((fields, room), FLOAT64)
        try:
            work.run(plan, [x], [table.swapaxes(0, 1)], counts=ctypes.addressof(count))
            return table[:, : count.value]
        except TooSmallError:
            room = count.value


def column(work: Work, name: str, values: View) -> Array:
    """A copy, which does not keep the whole table alive."""
    return work.give(dense(work, values, values.shape, INT64 if name in WHOLE_COLUMNS else FLOAT64))


def _columns(work: Work, table: View, names: tuple[str, ...], fields: Any) -> dict[str, Array]:
    return {names[field]: column(work, names[field], table[field]) for field in fields}


def distance_of(distance: float | None) -> int:
    if distance is None:
        return 1
    if not distance >= 1:
        raise ValueError(f"`distance` is {distance!r}; it must be 1 or more")
    return ceil(min(distance, _FURTHEST))


def wlen_of(wlen: float | None) -> int:
    if wlen is None:
        return 0
    if not wlen > 1:
        raise ValueError(f"`wlen` is {wlen!r}; it must be larger than 1")
    return ceil(min(wlen, _FURTHEST))


def peak_options(*fields: tuple[str, Any]) -> c.sgm_peak_options:
    """The caller keeps the fields' bytes alive."""
    options = c.SGM_PEAK_DEFAULTS()
    for name, value in fields:
        if name == "heights":
            options.heights = ctypes.cast(value, ctypes.POINTER(c.sgm_bounds))
        else:
            setattr(options, name, address(value) if name == "positions" else value)
    return options


def _peak_plan(device: Handle, x: c.sgm_array, *fields: tuple[str, Any]) -> Handle:
    return new_plan(c.sgm_peak_plan, device, x, peak_options(*fields))


def peak_table(work: Work, x: View, fields: int, **options: Any) -> View:
    """`options` are those of sgm_peak_options, with pairs for bounds and bytes for arrays."""
    plan = work.plan(_peak_plan, x, ("fields", fields), *options.items())
    is_both = options.get("polarity") == c.SGM_POLARITY_BOTH
    return search(work, plan, x, fields, x.size if is_both else x.size // 2)


def _ends(name: str, bounds: Any) -> tuple[Any, Any]:
    """Only a tuple is a pair, so that two channels can have a list of their own bounds."""
    if not isinstance(bounds, tuple):
        return bounds, inf
    if len(bounds) != 2:
        raise ValueError(f"{name} is {bounds!r}; a tuple must be (least, most)")
    return -inf if bounds[0] is None else bounds[0], inf if bounds[1] is None else bounds[1]


def _scalar_bounds(name: str, bounds: Any) -> tuple[float, float]:
    least, most = _ends(name, bounds)
    try:
        return float(least), float(most)
    except TypeError:
        raise TypeError(f"{name} is {bounds!r}; give a number, or a tuple (least, most)") from None


def heights_of(
    work: Work, name: str, bounds: Any, channels: tuple[int, ...], unit: Any = 1.0
) -> bytes:
    heights = np.empty((*channels, 2))
    for i, end in enumerate(_ends(name, bounds)):
        heights[..., i] = for_each_channel(work, name, end, channels)
        np.multiply(heights[..., i], unit, out=heights[..., i], where=np.isfinite(heights[..., i]))
    return heights.tobytes()


def _signal(work: Work, x: Array, axis: int) -> View:
    return work.along(computed(work, real_only(time_last(work, x, axis))), -1)


def peak_conditions(
    polarity: str,
    bounded: tuple[Any, Any, Any, Any],
    distance: float | None,
    wlen: float | None,
    rel_height: float,
    exclusion: int | None,
    neighbours: int,
    radius: float,
) -> tuple[dict[str, Any], list[int]]:
    """The options but for heights, and the fields to give. `bounded` is in FIELDS_OF's order."""
    options: dict[str, Any] = {
        "polarity": choice("polarity", polarity, _POLARITIES),
        "distance": distance_of(distance),
        "wlen": wlen_of(wlen),
        "rel_height": float(rel_height),
        "exclusion": -1 if exclusion is None else whole("exclusion", exclusion, 0),
        "neighbours": whole("neighbours", neighbours, 0),
        "radius": float(radius),
    }
    fields = set(range(c.SGM_PEAK_SIGN + (polarity == "both")))
    for name, bounds in zip(FIELDS_OF, bounded, strict=True):
        if bounds is not None:
            options[name] = _scalar_bounds(name, bounds)
            fields.update(FIELDS_OF[name])
    return options, sorted(fields)


def peaks(
    x: Array,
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
    positions: Array = None,
    axis: int = -1,
    device: str | None = None,
) -> dict[str, Array]:
    """The peaks of every channel, by the conditions of scipy.signal.find_peaks.

    It gives the columns "channel", "sample" and "amplitude", and those of each condition, ordered
    by channel and then by sample. A bound is its least value, or a tuple (least, most).

    `polarity` "negative" finds the peaks of -x, and "both" either kind. `height` may have a number
    for each channel; `sigmas` gives it in units of each channel's noise_level(). With `exclusion`,
    a peak is dropped if a higher one lies within so many samples, on its own channel, one within
    `neighbours` places of it, or one within `radius` by the `positions`.
    """
    work = begin(device, x)
    view = _signal(work, x, axis)
    bounded = plateau_size, threshold, prominence, width
    options, fields = peak_conditions(
        polarity, bounded, distance, wlen, rel_height, exclusion, neighbours, radius
    )
    if positions is not None:
        if not radius:
            raise ValueError("positions are given, but no radius; give both, or neither")
        options["positions"] = places(work, positions, prod(view.shape[:-1])).tobytes()
    if sigmas is not None:
        if height is not None:
            raise ValueError("height and sigmas are both given; leave one out")
        levels = work.to_host(work.take(noise_level(x, axis=axis, device=device)))
        options["heights"] = heights_of(work, "sigmas", sigmas, view.shape[:-1], levels)
    elif isinstance(height, float | int) and not isnan(height):
        options["height"] = height, inf
    elif height is not None:
        options["heights"] = heights_of(work, "height", height, view.shape[:-1])
    table = peak_table(work, view, max(fields) + 1, **options)
    return _columns(work, table, PEAK_COLUMNS, fields)


def _crossing_plan(device: Handle, x: c.sgm_array, polarity: int, triggers: bytes) -> Handle:
    each = ctypes.cast(address(triggers) or 0, ctypes.POINTER(c.sgm_trigger))
    options = c.SGM_CROSSING_DEFAULTS(polarity=polarity, triggers=each)
    return new_plan(c.sgm_crossing_plan, device, x, options)


_TRIGGER = np.dtype(c.sgm_trigger)


def triggers_of(
    work: Work, level: Any, bits: Any, channels: tuple[int, ...]
) -> np.ndarray[Any, Any]:
    """An sgm_trigger for each channel, with the levels and the bits that are given."""
    triggers = np.zeros(channels, _TRIGGER)
    if bits is not None:
        triggers["bits"] = mask = sum({1 << whole("a bit", bit, 0, 63) for bit in bits})
        if not mask:
            raise ValueError("bits is empty; list the bits to watch, as in [0, 6]")
    if level is not None:
        levels = level if isinstance(level, tuple) else (level, level)
        for name, end in zip(("low", "high"), pair("level", levels), strict=True):
            triggers[name] = for_each_channel(work, "level", end, channels)
    return triggers


def edges(
    x: Array,
    level: Any = None,
    *,
    bits: Any = None,
    direction: str = "both",
    axis: int = -1,
    device: str | None = None,
) -> dict[str, Array]:
    """Where each channel crosses a `level`, or where one of its values' listed `bits` changes.

    It gives the columns "channel", "sample" (the first in the new state), "amplitude", "sign" (1
    for rising) and with bits "bit". A tuple (low, high) is a level with hysteresis: a channel turns
    high at `high` or more, and low below `low`. Each channel may have its own levels.
    """
    work = begin(device, x)
    view = _signal(work, x, axis)
    if (level is None) == (bits is None):
        raise TypeError("give either a level or bits")
    triggers = triggers_of(work, level, bits, view.shape[:-1])
    polarity = choice("direction", direction, DIRECTIONS)
    plan = work.plan(_crossing_plan, view, polarity, triggers.tobytes())
    table = search(work, plan, view, c.SGM_CROSSING_FIELDS, view.size)
    return _columns(work, table, CROSSING_COLUMNS, range(c.SGM_CROSSING_BIT + (level is None)))

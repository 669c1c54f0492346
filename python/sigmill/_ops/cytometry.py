"""Preparing a cytometer's events: margins, doublets, compensation and scales."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _c as c
from .._types import Array, View, describe
from .._work import Work, begin
from .arguments import Host, for_each_channel, give_from_host, integers, real_only, reals, whole


def table_of(work: Work, events: Array) -> View:
    """A view of [events, channels], in a type that the library reads."""
    view = real_only(work.take(events), "events")
    if view.ndim != 2:
        raise ValueError(f"events has the shape {view.shape}; it must be [events, channels]")
    return work.cast(view, np.dtype(np.float32)) if view.dtype.char in "?e" else view


def chosen_channels(work: Work, channels: Array | None, count: int) -> Host:
    if channels is None:
        return np.arange(count, dtype=np.int64)
    return integers(work, "channels", channels).reshape(-1)


def remove_margins(
    events: Array,
    channels: Array | None = None,
    *,
    min_range: Array | None = None,
    max_range: Array | None = None,
) -> Array:
    """The mask that keeps the events [events, channels] which lie at no channel's margin.

    In each of `channels` (column numbers; by default all), a raw value must lie strictly between
    max(min(min_range, 0), the least value) and min(max_range, the greatest value). Each range is
    one number, or one for each chosen channel. `min_range` defaults to -111, as R reads a linear
    channel. R's `max_range` is the file's $PnR - 1; the default is no limit.
    """
    work = begin(None, events)
    table = work.to_host(table_of(work, events))
    chosen = chosen_channels(work, channels, table.shape[1])
    options = c.SGM_MARGIN_DEFAULTS(channels=chosen.ctypes.data, channel_count=chosen.size)
    ranges = {
        name: for_each_channel(work, name, given, chosen.shape)
        for name, given in (("min_range", min_range), ("max_range", max_range))
        if given is not None
    }
    options.updated({name: values.ctypes.data for name, values in ranges.items()})
    good = np.empty(len(table), bool)
    c.sgm_remove_margins(describe(table.T), options, good.ctypes.data)
    return give_from_host(work, good)


def remove_doublets(
    events: Array, area: int, height: int, *, nmad: float = 4.0, b: float = 0.0
) -> Array:
    """The mask that keeps the events [events, channels] which are single cells.

    `area` and `height` are the columns of FSC-A and FSC-H. An event stays if its ratio
    area / (1e-10 + height + b) is less than the median ratio plus `nmad` MADs.
    """
    work = begin(None, events)
    table = work.to_host(table_of(work, events))
    options = c.SGM_DOUBLET_DEFAULTS(nmad=float(nmad), b=float(b))
    good = np.empty(len(table), bool)
    pair = whole("area", area), whole("height", height)
    c.sgm_remove_doublets(describe(table.T), *pair, options, good.ctypes.data)
    return give_from_host(work, good)


def _transformed(
    function: Callable[..., None], events: Array, channels: Array | None, setting: Any
) -> Array:
    """Calls a transform of the library on a float64 copy."""
    work = begin(None, events)
    view = real_only(work.take(events), "events")
    is_table = channels is not None or function is c.sgm_compensate
    given = work.to_host(table_of(work, events) if is_table else view)
    result = np.array(given, np.float64, order="K" if is_table else "C")
    table = result if is_table else result.reshape(-1, 1)
    chosen = chosen_channels(work, channels, table.shape[1])
    function(work.device, describe(table.T), chosen.ctypes.data, chosen.size, setting)
    return result if type(events) is np.ndarray else give_from_host(work, result)


def compensate(events: Array, spillover: Array, channels: Array | None = None) -> Array:
    """[events, channels] in float64, with `channels` multiplied by the inverse of `spillover`.

    Row i of that matrix is what dye i gives in each of `channels`, as in an FCS file. The channels
    are column numbers in the matrix's order, by default all; the others are copied.
    """
    work = begin(None, events)
    matrix = reals(work, "spillover", spillover)
    count = chosen_channels(work, channels, table_of(work, events).shape[1]).size
    if matrix.shape != (count, count):
        raise ValueError(
            f"spillover has the shape {matrix.shape}; {count} channels need {(count, count)}"
        )
    return _transformed(c.sgm_compensate, events, channels, matrix.ctypes.data)


def arcsinh(events: Array, cofactor: float = 150.0, channels: Array | None = None) -> Array:
    """asinh(events / cofactor) in float64. 150 suits fluorescence, and 5 mass cytometry.

    With `channels`, only those columns of [events, channels] change. Without, any shape will do.
    """
    return _transformed(c.sgm_arcsinh, events, channels, float(cofactor))


def logicle(
    events: Array,
    channels: Array | None = None,
    *,
    t: float = 262144.0,
    w: float = 0.5,
    m: float = 4.5,
    a: float = 0.0,
    inverse: bool = False,
) -> Array:
    """The logicle scale in float64, or with `inverse` the way back, as Gating-ML defines it.

    `t` is the top of the scale, which becomes 1. There are `m` decades, of which `w` are nearly
    linear, and `a` further ones of negative values. flowCore's values are these times `m`.
    With `channels`, only those columns of [events, channels] change. Without, any shape will do.
    """
    options = c.SGM_LOGICLE_DEFAULTS(
        t=float(t), w=float(w), m=float(m), a=float(a), inverse=bool(inverse)
    )
    return _transformed(c.sgm_logicle, events, channels, options)

"""Quality control of a cytometry run."""

import ctypes
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from .. import _c as c
from .._interrupt import interruptible
from .._types import Array
from .._work import Work, begin
from .arguments import Host, choice, give_from_host, whole
from .cytometry import chosen_channels, table_of

_MODES = {"all": c.SGM_PEACOQC_ALL, "IT": c.SGM_PEACOQC_IT_ONLY, "MAD": c.SGM_PEACOQC_MAD_ONLY}
_MODES |= {name.lower(): mode for name, mode in _MODES.items()}

_TRENDS = {c.SGM_TREND_INCREASING: "increasing", c.SGM_TREND_DECREASING: "decreasing"}


class PeakColumn(NamedTuple):
    """One cluster of a channel's peaks, followed through the bins."""

    channel: int
    cluster: int  # from 0, the lowest first
    peaks: Host  # for each bin
    found: Host  # False where the bin has no such peak, and the median stands in
    smoothed: Host  # by the MAD step; NaN for the bins that it did not see
    low: float  # the limits on those
    high: float
    percent_mad: float | None  # the events in the bins that pass them


class TreeNode(NamedTuple):
    """A node of the isolation tree. All but the first two fields are None in a leaf."""

    depth: int
    bin_count: int
    left: int | None = None  # the child with the bins up to `value`; the right one is next
    column: int | None = None
    value: float | None = None
    gain: float | None = None


@dataclass(frozen=True, eq=False)
class PeacoQC:
    """What peacoqc() gives. `good` is of the events' kind of array, and the rest is NumPy's.

    A step's percentage is of the events in the bins that it rejected, or None if it did not run.
    Bins overlap, so the three may add up to more than `percent_removed`.
    """

    good: Array = field(repr=False)  # True for each event to keep
    percent_removed: float
    percent_it: float | None
    percent_mad: float | None
    percent_consecutive: float
    events_per_bin: int
    bins: Host = field(repr=False)  # [bins, 2]: the first event, and one past the last
    rejected_it: Host = field(repr=False)  # these three: True for each bin that the step rejected
    rejected_mad: Host = field(repr=False)
    rejected_consecutive: Host = field(repr=False)
    channels: tuple[int, ...] = field(repr=False)
    medians: Host = field(repr=False)  # [bins, channels]
    trends: tuple[str | None, ...] = field(repr=False)  # "increasing" or "decreasing", by channel
    columns: tuple[PeakColumn, ...] = field(repr=False)
    tree: tuple[TreeNode, ...] = field(repr=False)  # the root first; empty if none was grown
    warnings: tuple[str, ...]


def _copied(address: int, count: int, dtype: Any) -> Host:
    values = np.empty(count, dtype)
    ctypes.memmove(values.ctypes.data, address, values.nbytes)
    return values


def _percent(value: float) -> float | None:
    return None if isnan(value) else value


def _column(own: Any, bins: int) -> PeakColumn:
    peaks, smoothed = _copied(own.peaks, bins, float), _copied(own.smoothed, bins, float)
    found, percent = _copied(own.found, bins, bool), _percent(own.percent_mad)
    return PeakColumn(own.channel, own.cluster, peaks, found, smoothed, own.low, own.high, percent)


def _node(own: Any) -> TreeNode:
    split = (own.left, own.column, own.value, own.gain) if own.left >= 0 else ()
    return TreeNode(own.depth, own.bin_count, *split)


def _result(work: Work, own: Any) -> PeacoQC:
    bins, channels = own.bin_count, own.channels[: own.channel_count]
    starts = np.arange(bins) * own.hop
    verdicts = _copied(own.verdicts, bins, np.uint8)
    return PeacoQC(
        good=give_from_host(work, _copied(own.good, own.event_count, bool)),
        percent_removed=own.percent_removed,
        percent_it=_percent(own.percent_it),
        percent_mad=_percent(own.percent_mad),
        percent_consecutive=own.percent_consecutive,
        events_per_bin=own.events_per_bin,
        bins=np.stack([starts, np.minimum(starts + own.events_per_bin, own.event_count)], axis=1),
        rejected_it=verdicts == c.SGM_BIN_ISOLATED,
        rejected_mad=verdicts == c.SGM_BIN_OUTLYING,
        rejected_consecutive=verdicts == c.SGM_BIN_SHORT_RUN,
        channels=tuple(channel.index for channel in channels),
        medians=np.stack([_copied(channel.medians, bins, float) for channel in channels], axis=1),
        trends=tuple(_TRENDS.get(channel.trend) for channel in channels),
        columns=tuple(_column(column, bins) for column in own.columns[: own.column_count]),
        tree=tuple(map(_node, own.nodes[: own.node_count])),
        warnings=tuple(line.decode(errors="replace") for line in own.warnings[: own.warning_count]),
    )


def _may_hold_text(array: Any) -> bool:
    return getattr(getattr(array, "dtype", None), "kind", None) in ("U", "O")


def _numbered(channels: Any, names: Sequence[str] | None) -> Any:
    """`channels`, with a number in place of each name."""
    if isinstance(channels, str):
        channels = [channels]
    if not isinstance(channels, list | tuple) and not _may_hold_text(channels):
        return channels
    known = [] if names is None else list(map(str, names))
    for name in channels:
        if isinstance(name, str) and name not in known:
            have = ", ".join(known) or "no names; give `names` too"
            raise ValueError(f"channels has {name!r}, but the events have {have}")
    return [known.index(one) if isinstance(one, str) else one for one in channels]


def _c_names(names: Sequence[str] | None, count: int) -> Any:
    if names is None:
        return None
    if len(names) != count:
        raise ValueError(f"there are {len(names)} names; the events have {count} channels")
    return (ctypes.c_char_p * count)(*(str(name).encode(errors="replace") for name in names))


def peacoqc(
    events: Array,
    channels: Array | None = None,
    *,
    names: Sequence[str] | None = None,
    determine_good_cells: str = "all",
    mad: float = 6.0,
    it_limit: float = 0.6,
    consecutive_bins: int = 5,
    min_cells: int = 150,
    max_bins: int = 500,
    step: int = 500,
    force_it: int = 150,
    peak_removal: float = 1 / 3,
    min_nr_bins_peakdetection: float = 10.0,
    remove_zeros: bool = False,
    device: str | None = None,
) -> PeacoQC:
    """Finds the stretches of a run, [events, channels], in which the channels' peaks shift.

    This is PeacoQC (Emmaneel et al. 2022), with the R package's parameters and results. The
    result's `good` is the mask of the events to keep. `channels` are the columns to judge by, by
    default all; with `names`, one for each column, they may be given by name. A data frame's
    names are its own.

    Events are cut into bins that overlap by half: about `max_bins` at most, whose size is a
    multiple of `step` and at least `min_cells`. A bin's peaks are those of its density that pass
    `peak_removal` times the highest, without zeros if `remove_zeros`. A channel is followed by as
    many as the most that over `min_nr_bins_peakdetection` percent of its bins have.

    With `force_it` bins or more, an isolation tree splits off bins at gains over `it_limit`. Then
    bins go whose smoothed peaks are over `mad` MADs from their median. `determine_good_cells` is
    "all", or "IT" or "MAD" for one of these steps alone. Last, runs of fewer than
    `consecutive_bins` good bins go.

    A channel that is constant or has no peaks is skipped with a RuntimeWarning. Input that leaves
    nothing to judge raises ValueError.
    """
    work = begin(device, events)
    table = table_of(work, events)
    if names is None:
        names = getattr(events, "columns", None)
    chosen = chosen_channels(work, _numbered(channels, names), table.shape[1])
    options = c.SGM_PEACOQC_DEFAULTS(
        channels=chosen.ctypes.data,
        channel_count=chosen.size,
        names=_c_names(names, table.shape[1]),
        determine_good_cells=choice("determine_good_cells", determine_good_cells, _MODES),
        mad=float(mad),
        it_limit=float(it_limit),
        consecutive_bins=whole("consecutive_bins", consecutive_bins),
        min_cells=whole("min_cells", min_cells),
        max_bins=whole("max_bins", max_bins),
        step=whole("step", step),
        force_it=whole("force_it", force_it),
        peak_removal=float(peak_removal),
        min_nr_bins_peakdetection=float(min_nr_bins_peakdetection),
        remove_zeros=bool(remove_zeros),
    )
    made = ctypes.POINTER(c.sgm_peacoqc_result)()
    work.wait()
    try:
        with interruptible() as options.progress:
            array = work.describe(table.swapaxes(0, 1))
            c.sgm_peacoqc(work.device, array, options, ctypes.byref(made))
        result = _result(work, made.contents)
    finally:
        c.sgm_peacoqc_result_free(made)
    for line in result.warnings:
        if line.endswith("is skipped"):
            warnings.warn(line, RuntimeWarning, stacklevel=2)
    return result

"""Statistics of each channel. NaN and infinities are left out of all of them."""

import threading
from math import prod
from typing import Any, NamedTuple

import numpy as np

from .. import _c as c
from .._handle import Handle
from .._types import FLOAT32, Array, View
from .._work import Work, begin, new_plan
from .arguments import (
    INT64,
    Host,
    address,
    computed,
    for_each_channel,
    give_from_host,
    give_numbers,
    merged_channels,
    pair,
    real_only,
    reals,
    reduce,
    time_last,
    whole,
)

# float32 holds every count up to this.
_EXACT_COUNT = 1 << 24


class Moments(NamedTuple):
    """One number for each channel. The variance divides by the count of finite values."""

    count: Array
    mean: Array
    variance: Array
    rms: Array
    min: Array
    max: Array


def _channels(work: Work, x: Array, axis: int) -> View:
    return computed(work, real_only(time_last(work, x, axis)))


def _moments_plan(device: Handle, x: c.sgm_array) -> Handle:
    return new_plan(c.sgm_moments_plan, device, x, None)


def moment_table(work: Work, x: View) -> View:
    return reduce(work, x, _moments_plan, (), x.dtype, (c.SGM_MOMENT_FIELDS,))[0]


def moments(x: Array, *, axis: int = -1, device: str | None = None) -> Moments:
    """Each channel's count, mean, variance, RMS, min and max, from one pass.

    An offset costs the variance no accuracy.
    """
    work = begin(device, x)
    view = _channels(work, x, axis)
    table = moment_table(work, view)
    count = work.cast(table[..., c.SGM_MOMENT_COUNT], INT64)
    if view.dtype == FLOAT32 and view.shape[-1] > _EXACT_COUNT:
        rest = work.to_host(table)[..., c.SGM_MOMENT_COUNT_REST].astype(INT64)
        work.copy(np.asarray(work.to_host(count) + rest), count)
    fields = range(c.SGM_MOMENT_MEAN, c.SGM_MOMENT_MAX + 1)
    return Moments(
        give_numbers(work, count), *[give_numbers(work, table[..., field]) for field in fields]
    )


class RunningMoments:
    """The moments of a signal that comes in blocks, which are summed up in float64."""

    def __init__(self, *, axis: int = -1, device: str | None = None) -> None:
        self._axis, self._device = axis, device
        self._shape: tuple[int, ...] | None = None
        self._sums: Any = None
        self._lock = threading.Lock()

    def add(self, block: Array) -> None:
        """Takes the next block, of any length. The first one fixes the channels."""
        work = begin(self._device, block)
        given = _channels(work, block, self._axis)
        view = merged_channels(work, given)
        plan = work.plan(_moments_plan, view)
        with self._lock:
            sums = self._sums_for(given.shape[:-1])
            c.sgm_moments_add(plan, work.queue, work.describe(view), sums)

    def merge(self, other: "RunningMoments") -> None:
        """Takes in all that `other` has seen."""
        with other._lock:
            if other._shape is None:
                return
            theirs = type(other._sums).from_buffer_copy(other._sums)
        with self._lock:
            sums = self._sums_for(other._shape)
            sums[:] = list(map(c.sgm_moments_merge, sums, theirs))

    def result(self) -> Moments:
        """The moments so far, as NumPy arrays."""
        with self._lock:
            if self._shape is None:
                raise ValueError("there are no moments yet; add a block first")
            table = np.frombuffer(self._sums, np.dtype(c.sgm_moments)).reshape(self._shape)
            seen = table["count"] > 0
            values = [np.where(seen, table[name], np.nan)[()] for name in Moments._fields[1:]]
            return Moments(table["count"].copy()[()], *values)

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:
            sums = None if self._shape is None else bytes(self._sums)
            return {"axis": self._axis, "device": self._device, "shape": self._shape, "sums": sums}

    def __setstate__(self, state: dict[str, Any]) -> None:
        RunningMoments.__init__(self, axis=state["axis"], device=state["device"])
        if state["shape"] is not None:
            self._sums = type(self._sums_for(state["shape"])).from_buffer_copy(state["sums"])

    def _sums_for(self, shape: tuple[int, ...]) -> Any:
        if self._shape is None:
            self._shape, self._sums = shape, (c.sgm_moments * prod(shape))()
        if shape != self._shape:
            raise ValueError(f"the channels have the shape {shape}; so far it was {self._shape}")
        return self._sums


def quantile_plan(device: Handle, x: c.sgm_array, kind: int, shares: bytes | None) -> Handle:
    count = len(shares or b"") // 8
    options = c.SGM_QUANTILE_DEFAULTS(kind=kind, shares=address(shares), share_count=count)
    return new_plan(c.sgm_quantile_plan, device, x, options)


def _level(x: Array, kind: int, axis: int, device: str | None) -> Array:
    work = begin(device, x)
    view = _channels(work, x, axis)
    (levels,) = reduce(work, view, quantile_plan, (kind, None), view.dtype, (1,))
    return give_numbers(work, levels[..., 0])


def median(x: Array, *, axis: int = -1, device: str | None = None) -> Array:
    """Each channel's exact median."""
    return _level(x, c.SGM_QUANTILES, axis, device)


def mad(x: Array, *, axis: int = -1, device: str | None = None) -> Array:
    """Each channel's median(|x - median(x)|), with no scale factor."""
    return _level(x, c.SGM_MAD, axis, device)


def noise_level(x: Array, *, axis: int = -1, device: str | None = None) -> Array:
    """Each channel's median(|x|) / 0.6745: its noise's deviation, whatever spikes ride on it."""
    return _level(x, c.SGM_NOISE, axis, device)


def quantile(x: Array, q: Array, *, axis: int = -1, device: str | None = None) -> Array:
    """Each channel's exact quantiles at the shares `q`, from 0 to 1.

    As in numpy.quantile, they are interpolated linearly, and the axis of `q` comes first.
    """
    work = begin(device, x)
    view = _channels(work, x, axis)
    shares = reals(work, "q", q)
    if shares.ndim > 1:
        raise ValueError(f"q has the shape {shares.shape}; it must be a number or a list")
    if shares.size == 0:
        return work.give(work.empty((0, *view.shape[:-1]), view.dtype))
    options = (c.SGM_QUANTILES, shares.tobytes())
    (table,) = reduce(work, view, quantile_plan, options, view.dtype, (shares.size,))
    for i in range(table.ndim - 1, 0, -1):
        table = table.swapaxes(i, i - 1)
    return give_numbers(work, table if shares.ndim else table[0, ...])


def _histogram_plan(device: Handle, x: c.sgm_array, bins: int, ranges: bytes) -> Handle:
    options = c.SGM_HISTOGRAM_DEFAULTS(bins=bins, ranges=address(ranges))
    return new_plan(c.sgm_histogram_plan, device, x, options)


def _ranges(work: Work, x: View, limits: Any) -> Host:
    """[channels..., 2]"""
    ranges = np.empty((*x.shape[:-1], 2))
    if limits is None:
        ranges[...] = work.to_host(moment_table(work, x))[..., c.SGM_MOMENT_MIN :][..., :2]
        ranges[np.isnan(ranges[..., 0])] = 0, 1
    else:
        for i, end in enumerate(pair("range", limits)):
            ranges[..., i] = for_each_channel(work, "range", end, x.shape[:-1])
    return ranges


def _edges(ranges: Host, bins: int) -> Host:
    margin = 0.5 * (ranges[..., :1] == ranges[..., 1:])
    low, high = ranges[..., :1] - margin, ranges[..., 1:] + margin
    edges: Host = np.arange(bins + 1) * ((high - low) / bins) + low
    edges[..., -1:] = high
    return edges


def histogram(
    x: Array,
    bins: int = 10,
    range: tuple[Array, Array] | None = None,
    *,
    axis: int = -1,
    device: str | None = None,
) -> tuple[Array, Array]:
    """Each channel's numpy.histogram: counts [channels..., bins] and float64 edges, one more each.

    The even bins cover `range`, whose ends are numbers or have one for each channel. Without it
    they go from each channel's min to its max.
    """
    work = begin(device, x)
    view = _channels(work, x, axis)
    if isinstance(bins, str | list | tuple) or getattr(bins, "ndim", 0) > 0:
        raise NotImplementedError("bins must be a count; edges and rules are not supported")
    bins = whole("bins", bins, 1, c.SGM_MAX_BINS)
    ranges = _ranges(work, view, range)
    (counts,) = reduce(work, view, _histogram_plan, (bins, ranges.tobytes()), INT64, (bins,))
    return work.give(counts), give_from_host(work, _edges(ranges, bins))

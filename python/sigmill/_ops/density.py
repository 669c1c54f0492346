"""Gaussian kernel density estimates."""

from collections.abc import Iterator
from functools import cached_property
from math import nan
from typing import Any

import numpy as np

from .. import _c as c
from .._handle import Handle
from .._types import Array, DType, View
from .._work import Work, begin, new_plan
from .arguments import (
    INT64,
    computed,
    give_from_host,
    give_numbers,
    pair,
    real_only,
    reduce,
    time_last,
    whole,
)


def _field(table: Array, field: int, dtype: DType | None = None) -> Array:
    work = begin(None, table)
    values = work.take(table)[..., field]
    return give_numbers(work, values if dtype is None else work.cast(values, dtype))


def _summary(field: int, doc: str) -> Any:
    return property(lambda self: _field(self._summaries, field), doc=doc)


class Density:
    """What kde() gives. It unpacks as `grid, density`.

    Each attribute begins with the axes of the sets. What is not defined is NaN.
    """

    def __init__(self, work: Work, summaries: View, curves: View, peaks: View | None) -> None:
        self.density: Array = work.give(curves)
        self._summaries: Array = work.give(summaries)
        self._peaks: Array = None if peaks is None else work.give(peaks)
        self._dtype = curves.dtype

    min = _summary(c.SGM_DENSITY_MIN, "The least value.")
    lower_quartile = _summary(c.SGM_DENSITY_LOWER_QUARTILE, "As numpy.quantile has it.")
    median = _summary(c.SGM_DENSITY_MEDIAN, "The median of the values.")
    upper_quartile = _summary(c.SGM_DENSITY_UPPER_QUARTILE, "As numpy.quantile has it.")
    max = _summary(c.SGM_DENSITY_MAX, "The greatest value.")
    mean = _summary(c.SGM_DENSITY_MEAN, "The mean of the values.")
    std = _summary(c.SGM_DENSITY_DEVIATION, "Their standard deviation, dividing by count - 1.")
    bandwidth = _summary(c.SGM_DENSITY_BANDWIDTH, "The Gaussian's standard deviation.")

    @cached_property
    def grid(self) -> Array:
        """[sets..., points]: where the density was evaluated."""
        work = begin(None, self._summaries)
        summaries, points = work.to_host(work.take(self._summaries)), self.density.shape[-1]
        first, last = (summaries[..., end, None] for end in (c.SGM_DENSITY_FROM, c.SGM_DENSITY_TO))
        steps = np.arange(points, dtype=summaries.dtype)
        return give_from_host(work, first + steps * ((last - first) / max(points - 1, 1)))

    @property
    def count(self) -> Array:
        """How many values were used. float32 rounds it past 2^24."""
        return _field(self._summaries, c.SGM_DENSITY_COUNT, INT64)

    @property
    def peak_count(self) -> Array:
        """How many peaks the curve has, which may be more than `max_peaks`."""
        return _field(self._summaries, c.SGM_DENSITY_PEAKS, INT64)

    @property
    def peak_positions(self) -> Array:
        """[sets..., max_peaks]: the peaks from left to right, and then NaN."""
        return self._of_peaks(c.SGM_DENSITY_PEAK_POSITION)

    @property
    def peak_heights(self) -> Array:
        """The density at each of `peak_positions`."""
        return self._of_peaks(c.SGM_DENSITY_PEAK_HEIGHT)

    def _of_peaks(self, field: int) -> Array:
        if self._peaks is None:
            raise AttributeError("no peaks were stored; call kde() with max_peaks")
        return _field(self._peaks, field)

    def __iter__(self) -> Iterator[Array]:
        return iter((self.grid, self.density))

    def __repr__(self) -> str:
        *sets, points = self.density.shape
        return f"<Density of sets {tuple(sets)} at {points} points, {self._dtype}>"


_OPTIONS = ("points", "bandwidth", "adjust", "from", "to", "cut", "segment", "hop", "skip_zeros")


def _plan(device: Handle, x: c.sgm_array, room: int, threshold: float, *values: Any) -> Handle:
    options = c.SGM_DENSITY_DEFAULTS(peak_room=room, peak_threshold=threshold)
    options.updated(dict(zip(_OPTIONS, values, strict=True)))
    return new_plan(c.sgm_density_plan, device, x, options)


def _ends(limits: Any) -> tuple[float, float]:
    low, high = (None, None) if limits is None else pair("range", limits)
    return nan if low is None else float(low), nan if high is None else float(high)


def _segments(samples: int, segment: int | None, hop: int | None) -> tuple[int, int, list[int]]:
    """The segment, the hop, and the axis of sets if there is one."""
    if segment is None:
        if hop is not None:
            raise ValueError(f"hop is {hop!r}, but there is no segment; give that too")
        return 0, 0, []
    segment = whole("segment", segment, 1)
    hop = segment if hop is None else whole("hop", hop, 1)
    return segment, hop, [-(-samples // hop)]


def kde(
    x: Array,
    points: int = 512,
    *,
    bandwidth: float | None = None,
    adjust: float = 1.0,
    range: tuple[float | None, float | None] | None = None,
    cut: float = 3.0,
    segment: int | None = None,
    hop: int | None = None,
    skip_zeros: bool = False,
    max_peaks: int = 0,
    peak_threshold: float = 0.0,
    axis: int = -1,
    device: str | None = None,
) -> Density:
    """The Gaussian kernel density of each channel's values, with the numbers of R's density().

    `bandwidth` is the Gaussian's standard deviation, by default R's bw.nrd0, and is multiplied by
    `adjust`. The curve has `points` even points over `range`; an end that is None lies `cut`
    bandwidths past the outermost value. NaN and infinities are left out, so NaN can pad short sets.

    With `segment`, a channel has one set of so many samples from every `hop`-th on; the last may be
    shorter. Up to `max_peaks` peaks are stored that pass `peak_threshold` times the highest.
    """
    work = begin(device, x)
    view = computed(work, real_only(time_last(work, x, axis)))
    points = whole("points", points, 1, c.SGM_MAX_DENSITY_POINTS)
    room = whole("max_peaks", max_peaks, 0, c.SGM_MAX_DENSITY_POINTS)
    if bandwidth is not None and not bandwidth > 0:
        raise ValueError(f"bandwidth is {bandwidth!r}; it must be above 0, or None for R's rule")
    segment, hop, sets = _segments(view.shape[-1], segment, hop)
    options = (room, float(peak_threshold), points, float(bandwidth or 0), float(adjust))
    more = (*_ends(range), float(cut), segment, hop, bool(skip_zeros))
    tails = [(*sets, c.SGM_DENSITY_FIELDS), (*sets, points)]
    if room:
        tails.append((*sets, room, c.SGM_DENSITY_PEAK_FIELDS))
    results = reduce(work, view, _plan, options + more, view.dtype, *tails)
    return Density(work, results[0], results[1], results[2] if room else None)

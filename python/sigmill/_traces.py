"""Matplotlib artists for a long signal, which ask a pyramid for just what is in view."""

from collections.abc import Iterator
from math import ceil, floor, log2, log10
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, Locator
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from ._description import Channel
from ._jobs import MOST_COLUMNS
from ._pyramid import Overview

Floats = NDArray[np.float64]

# Columns of the first look, by which the rows are placed and scaled.
_FITTING_COLUMNS = 1000

# The share of its row that a channel's usual range takes. Spikes reach into the next rows.
_ROW_SHARE = 0.8

# Up to so many rows are fitted to their peaks, and more to their usual values.
_FEW_ROWS = 4


def _plain(text: str) -> str:
    """Names come from files, and Matplotlib would take a pair of dollars for a formula."""
    return text.encode(errors="replace").decode().replace("$", r"\$")


def _round_down(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** floor(log10(value))
    return power * max(step for step in (1, 2, 5) if step == 1 or step * power <= value)


def _levels(columns: NDArray[Any], trim: float) -> tuple[float, float]:
    """A row's low and high level, which the share `trim` of its finite columns lie beyond."""
    lows, highs = (side[np.isfinite(side)].astype(np.float64) for side in columns.T)
    if not (lows.size and highs.size):
        return 0.0, 0.0
    return float(np.quantile(lows, trim)), float(np.quantile(highs, 1 - trim))


def _outlines(times: Floats, lows: Floats, highs: Floats, step: float) -> list[Floats]:
    """A polygon for each run of columns that have values. It is a line where they are samples."""
    bounds = np.flatnonzero(np.diff(~np.isnan(lows), prepend=False, append=False))
    polygons = []
    for first, end in bounds.reshape(-1, 2):
        x, low, high = times[first:end], lows[first:end], highs[first:end]
        if len(x) == 1:  # which would have no width
            x, low, high = x + np.array([-step, step]) / 2, low.repeat(2), high.repeat(2)
        polygons.append(np.column_stack([np.r_[x, x[::-1]], np.r_[high, low[::-1]]]))
    return polygons


class Traces(PolyCollection):
    """The artist that `plot` adds. Each time it is drawn, it takes a column for each pixel in view.

    Row i shows (value - centers[i]) * gains[i] about y = -i. Both arrays may be changed.
    """

    axes: Axes

    def __init__(self, source: Overview, channels: list[int], **style: Any) -> None:
        super().__init__([], **style)
        self.source = source
        self._channels = channels
        self._parts = ("real", "imag") if source.dtype.kind == "c" else ("",)
        self.centers: Floats = np.zeros(len(channels) * len(self._parts))
        self.gains: Floats = np.ones(len(self.centers))
        self._last: tuple[object, NDArray[Any]] | None = None

    def _rows(self) -> list[tuple[Channel, str]]:
        """Each row's channel and name."""
        channels = (self.source.description.channels[index] for index in self._channels)
        return [(one, f"{one.name} {part}".strip()) for one in channels for part in self._parts]

    def _fit(self, part: range) -> None:
        """Channels of one unit share a gain, and digital ones fill their rows. A row that is alone
        keeps its true values."""
        columns = self._columns(_FITTING_COLUMNS, part, range(len(self._channels)))
        if len(columns) == 1:
            return
        trim = 0.0 if len(columns) <= _FEW_ROWS else 0.05
        groups: dict[str | int, list[int]] = {}
        spans = np.zeros(len(columns))
        for row, (channel, _) in enumerate(self._rows()):
            is_digital = channel.kind == "digital"
            low, high = _levels(columns[row], 0.0 if is_digital else trim)
            self.centers[row], spans[row] = low / 2 + high / 2, high - low
            groups.setdefault(row if is_digital else channel.unit, []).append(row)
        for rows in groups.values():
            if (moving := spans[rows][(spans[rows] > 0) & np.isfinite(spans[rows])]).size:
                self.gains[rows] = _ROW_SHARE / (np.median(moving) if trim else moving.max())

    def _share_gains(self, other: "Traces") -> None:
        """For rows of the same unit, so that the scale bars hold for both."""
        for row, ((ours, _), (theirs, _)) in enumerate(
            zip(self._rows(), other._rows(), strict=True)
        ):
            if ours.unit == theirs.unit:
                self.gains[row] = other.gains[row]

    def _columns(self, width: int, part: range, channels: range) -> NDArray[Any]:
        key, last = (width, part, channels), self._last
        if last is None or last[0] != key:
            chosen = self._channels[channels.start : channels.stop]
            columns = self.source.query(width, start=part.start, stop=part.stop, channels=chosen)
            last = self._last = key, columns
        return last[1]

    def _samples_in_view(self) -> tuple[range, int]:
        """With one past each edge, so that lines reach it; and the pixels that they span."""
        left, right = sorted(end * (self.source.rate or 1.0) for end in self.axes.get_xlim())
        length = self.source.shape[1]
        part = range(floor(min(max(left, 0), length)), ceil(max(min(right + 1, length), 0)))
        pixels = self.axes.bbox.width * min(len(part) / max(right - left, 1), 1)
        return part, min(max(ceil(pixels), 1), MOST_COLUMNS)

    def _channels_in_view(self) -> range:
        """With a few beyond each edge, whose spikes may reach in."""
        if len(self.centers) == 1:
            return range(1)
        bottom, top = sorted(self.axes.get_ylim())
        first, last = (floor(row / len(self._parts)) for row in (-top - 3, -bottom + 3))
        return range(len(self._channels))[max(first, 0) : max(last + 1, 0)]

    def _polygons(self) -> list[Floats]:
        (part, width), channels = self._samples_in_view(), self._channels_in_view()
        columns = self._columns(width, part, channels).astype(np.float64)
        if columns.size == 0:
            return []
        rate, step = self.source.rate or 1.0, len(part) / columns.shape[1]
        times = (part.start + (np.arange(columns.shape[1]) + 0.5) * step - 0.5) / rate
        # Infinities are drawn as far values, since Matplotlib would leave them out.
        bottom, top = sorted(self.axes.get_ylim())
        reach = 1e3 * (top - bottom)
        polygons = []
        for row, values in enumerate(columns, channels.start * len(self._parts)):
            placed = (values - self.centers[row]) * self.gains[row] - row
            lows, highs = np.clip(placed, bottom - reach, top + reach).T
            polygons += _outlines(times, lows, highs, step / rate)
        return polygons

    def draw(self, renderer: RendererBase) -> None:
        if self.get_visible():
            # Marking the figure as stale would have it drawn again, without end.
            callback, self.stale_callback = self.stale_callback, None
            try:
                self.set_verts(self._polygons())
            finally:
                self.stale_callback = callback
        super().draw(renderer)


class _RowLocator(Locator):
    """A tick for each row whose name has room."""

    def __init__(self, axis: Axis, rows: int) -> None:
        self._axis, self._rows = axis, rows

    def __call__(self) -> list[float]:
        bottom, top = sorted(self._axis.get_view_interval())
        room = max(self._axis.get_tick_space() * 1.6, 1)  # it counts two lines for a label
        step = 2 ** max(ceil(log2((top - bottom) / room)), 0)
        return [-row for row in range(0, self._rows, step) if bottom <= -row <= top]


class _ScaleBars(Artist):
    """A bar for each unit, to the right of the axes, beside that unit's lowest row in view."""

    axes: Axes

    def __init__(self, traces: Traces) -> None:
        super().__init__()
        self._traces = traces
        self.set_clip_on(False)

    def _artists(self) -> Iterator[Artist]:
        traces, (bottom, top) = self._traces, sorted(self.axes.get_ylim())
        lowest = {
            channel.unit: row
            for row, (channel, _) in enumerate(traces._rows())
            if channel.kind != "digital" and bottom <= -row <= top
        }
        place = self.axes.get_yaxis_transform()
        for unit, row in lowest.items() if traces.get_visible() else ():
            gain = abs(traces.gains[row]) or 1.0
            size = _round_down(max((top - bottom) / 12, min(1, (top - bottom) / 3)) / gain)
            foot = max(-row - size * gain / 2, bottom)
            yield Line2D([1.01] * 2, [foot, foot + size * gain], color="0.3", transform=place)
            label = _plain(f"{size:g} {unit}".strip())
            yield Text(1.02, foot + size * gain / 2, label, va="center", transform=place)

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox | None:
        boxes = [artist.get_window_extent(renderer) for artist in self._placed()]
        return Bbox.union(boxes) if boxes else None

    def draw(self, renderer: RendererBase) -> None:
        for artist in self._placed():
            artist.draw(renderer)
        self.stale = False

    def _placed(self) -> Iterator[Artist]:
        for artist in self._artists():
            artist.set_figure(self.axes.figure)
            yield artist


def _show_one(traces: Traces, part: range) -> None:
    low, high = _levels(traces._columns(_FITTING_COLUMNS, part, range(1))[0], 0.0)
    ax, ((channel, name),) = traces.axes, traces._rows()
    ax.update_datalim([(0, low), (0, high)], updatex=False)
    ax.autoscale_view(scalex=False)
    ax.set_ylabel(_plain(f"{name} ({channel.unit})" if channel.unit else name))


def _show_stack(traces: Traces) -> None:
    ax, names = traces.axes, [_plain(name) for _, name in traces._rows()]

    def name_at(y: float, position: int | None) -> str:
        return names[-round(y)] if 0 <= -round(y) < len(names) else ""

    margin = 0.6 if len(names) <= _FEW_ROWS else max(1, len(names) / 100)
    ax.set_ylim(1 - len(names) - margin, margin)
    ax.yaxis.set_major_locator(_RowLocator(ax.yaxis, len(names)))
    ax.yaxis.set_major_formatter(FuncFormatter(name_at))
    ax.add_artist(_ScaleBars(traces))


def _sibling(ax: Axes, rows: int) -> Traces | None:
    """Traces that new ones are to be laid over."""
    other = next((one for one in ax.collections if isinstance(one, Traces)), None)
    if other and len(other.centers) != rows:
        raise ValueError(f"ax shows {len(other.centers)} rows, so {rows} cannot be laid over them")
    return other


def add_traces(
    ax: Axes, source: Overview, channels: list[int], part: range, style: dict[str, Any]
) -> Traces:
    defaults = {"color": f"C{len(ax.collections)}", "linewidth": 0.6, "joinstyle": "round"}
    traces = Traces(source, channels, **{**defaults, **normalize_kwargs(style, PolyCollection)})
    rows, rate = len(traces.centers), source.rate or 1.0
    other = _sibling(ax, rows)
    traces._fit(part)
    ax.add_collection(traces, autolim=False)
    if rows == 1:
        _show_one(traces, part)
    elif other:
        traces._share_gains(other)
    else:
        _show_stack(traces)
    if not other:
        ax.set_xlim(part.start / rate, max(part.stop - 1, part.start + 1) / rate)
        ax.set_xlabel("time (s)" if source.rate else "sample")
    return traces

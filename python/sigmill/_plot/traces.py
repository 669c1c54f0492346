"""The Matplotlib artist of a long signal, which asks a pyramid for just what is in view."""

from math import ceil, floor
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import PolyCollection
from numpy.typing import NDArray

from .._description import Channel
from .._jobs import MOST_COLUMNS
from .._pyramid import Overview
from .heat import heat_map

Floats = NDArray[np.float64]

# Columns of the first look, by which the rows are placed and scaled.
_FITTING_COLUMNS = 1000

# The share of its row that a channel's usual range takes. Spikes reach into the next rows.
_ROW_SHARE = 0.8

# Up to so many rows are fitted to their peaks, and more to their usual values.
FEW_ROWS = 4

# The share of the columns that lie beyond the usual values, to each side.
_RARE_SHARE = 0.05

# More rows than this in view are a heat map, as in the viewer.
_MOST_TRACES = 72

# In a column of more samples than this, the sign of the furthest value would be chance.
_MOST_SIGNED_SAMPLES = 48


def _extremes(columns: NDArray[Any]) -> tuple[float, float]:
    """A row's least and greatest finite value."""
    finite = columns[np.isfinite(columns)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def _middle_and_span(columns: NDArray[Any], to_peaks: bool) -> tuple[float, float]:
    """Of a row's peaks, or else of its usual values, unless those are all the same."""
    finite = columns[np.isfinite(columns).all(axis=1)].astype(np.float64)
    if finite.size and not to_peaks:
        lows, highs = np.sort(finite, axis=0).T
        rare = int(_RARE_SHARE * len(finite))
        if (span := highs[-1 - rare] - lows[rare]) > 0:
            return lows[len(lows) // 2] / 2 + highs[len(highs) // 2] / 2, span
    low, high = _extremes(columns)
    return low / 2 + high / 2, high - low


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

    def __init__(self, source: Overview, channels: list[int], kind: str, **style: Any) -> None:
        super().__init__([], **style)
        self.source = source
        self._channels, self._kind = channels, kind
        self._parts = ("real", "imag") if source.dtype.kind == "c" else ("",)
        self.centers: Floats = np.zeros(len(channels) * len(self._parts))
        self.gains: Floats = np.ones(len(self.centers))
        self._last: tuple[object, NDArray[Any]] | None = None

    def _rows(self) -> list[tuple[Channel, str]]:
        """Each row's channel and name."""
        channels = (self.source.description.channels[index] for index in self._channels)
        return [(one, f"{one.name} {part}".strip()) for one in channels for part in self._parts]

    def _has_true_values(self) -> bool:
        return len(self.centers) == 1 and self._kind != "heat"

    def _is_heat(self) -> bool:
        bottom, top = sorted(self.axes.get_ylim())
        is_crowded = min(top, 0) - max(bottom, -len(self.centers)) > _MOST_TRACES
        return self._kind == "heat" or (self._kind == "auto" and is_crowded)

    def _is_signed(self) -> bool:
        part, width = self._samples_in_view()
        return len(part) <= _MOST_SIGNED_SAMPLES * width

    def _extremes(self, part: range) -> tuple[float, float]:
        """The first row's least and greatest finite value."""
        return _extremes(self._columns(_FITTING_COLUMNS, part, range(1))[0])

    def _fit(self, part: range) -> None:
        """Channels of one unit share a gain, and digital ones fill their rows. A row that is alone
        keeps its true values."""
        columns = self._columns(_FITTING_COLUMNS, part, range(len(self._channels)))
        if self._has_true_values():
            return
        are_few = len(columns) <= FEW_ROWS
        groups: dict[str | int, list[int]] = {}
        spans = np.zeros(len(columns))
        for row, (channel, _) in enumerate(self._rows()):
            is_digital = channel.kind == "digital"
            self.centers[row], spans[row] = _middle_and_span(columns[row], are_few or is_digital)
            groups.setdefault(row if is_digital else channel.unit, []).append(row)
        for rows in groups.values():
            if (moving := spans[rows][(spans[rows] > 0) & np.isfinite(spans[rows])]).size:
                self.gains[rows] = _ROW_SHARE / (moving.max() if are_few else np.median(moving))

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
        return part, min(max(floor(pixels), 1), MOST_COLUMNS)

    def _channels_in_view(self) -> range:
        """With a few beyond each edge, whose spikes may reach in."""
        if self._has_true_values():
            return range(1)
        bottom, top = sorted(self.axes.get_ylim())
        first, last = (floor(row / len(self._parts)) for row in (-top - 3, -bottom + 3))
        return range(len(self._channels))[max(first, 0) : max(last + 1, 0)]

    def _polygons(self, scaled: Floats, first_row: int, part: range) -> list[Floats]:
        rate, step = self.source.rate or 1.0, len(part) / scaled.shape[1]
        times = (part.start + (np.arange(scaled.shape[1]) + 0.5) * step - 0.5) / rate
        # Infinities are drawn as far values, since Matplotlib would leave them out.
        bottom, top = sorted(self.axes.get_ylim())
        reach = 1e3 * (top - bottom)
        polygons = []
        for row, values in enumerate(scaled, first_row):
            lows, highs = np.clip(values - row, bottom - reach, top + reach).T
            polygons += _outlines(times, lows, highs, step / rate)
        return polygons

    def _take(self, polygons: list[Floats]) -> None:
        """Without marking the figure as stale, which would have it drawn again without end."""
        callback, self.stale_callback = self.stale_callback, None
        self.set_verts(polygons)
        self.stale_callback = callback

    def draw(self, renderer: RendererBase) -> None:
        if not self.get_visible():
            return
        (part, width), channels = self._samples_in_view(), self._channels_in_view()
        rows = slice(channels.start * len(self._parts), channels.stop * len(self._parts))
        columns = self._columns(width, part, channels)
        scaled = (columns - self.centers[rows, None, None]) * self.gains[rows, None, None]
        is_heat = self._is_heat()
        self._take(self._polygons(scaled, rows.start, part) if scaled.size and not is_heat else [])
        if scaled.size and is_heat:
            left, right = ((end - 0.5) / (self.source.rate or 1) for end in (part.start, part.stop))
            image = heat_map(self.axes, scaled, rows.start, (left, right), self._is_signed())
            image.set_alpha(self.get_alpha())
            image.draw(renderer)
        super().draw(renderer)

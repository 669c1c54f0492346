"""Setting up axes for traces: their limits, their names, and the key to their scale."""

from collections.abc import Iterator
from math import ceil, floor, log2, log10
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, Locator
from matplotlib.transforms import Bbox

from .._pyramid import Overview
from .heat import HEAT_LIMIT, colours
from .traces import FEW_ROWS, Traces

_KEY_COLOURS = 32


def _plain(text: str) -> str:
    """Names come from files, and Matplotlib would take a pair of dollars for a formula."""
    return text.encode(errors="replace").decode().replace("$", r"\$")


def _round_down(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** floor(log10(value))
    return power * max(step for step in (1, 2, 5) if step == 1 or step * power <= value)


class _RowLocator(Locator):
    """A tick for each row whose name has room."""

    def __init__(self, axis: Axis, rows: int) -> None:
        self._axis, self._rows = axis, rows

    def __call__(self) -> list[float]:
        bottom, top = sorted(self._axis.get_view_interval())
        room = max(self._axis.get_tick_space() * 1.6, 1)  # it counts two lines for a label
        step = 2 ** max(ceil(log2((top - bottom) / room)), 0)
        return [-row for row in range(0, self._rows, step) if bottom <= -row <= top]


class _Key(Artist):
    """To the right of the axes: a bar for each unit in view, or a heat map's colours."""

    axes: Axes

    def __init__(self, traces: Traces) -> None:
        super().__init__()
        self._traces = traces
        self.set_clip_on(False)

    def _units(self) -> Iterator[tuple[str, int, float]]:
        """Each unit, its lowest row in view, and that row's gain."""
        bottom, top = sorted(self.axes.get_ylim())
        lowest = {
            channel.unit: row
            for row, (channel, _) in enumerate(self._traces._rows())
            if channel.kind != "digital" and bottom <= -row <= top and self._traces.gains[row]
        }
        return ((unit, row, abs(self._traces.gains[row])) for unit, row in lowest.items())

    def _bars(self) -> Iterator[Artist]:
        (bottom, top), place = sorted(self.axes.get_ylim()), self.axes.get_yaxis_transform()
        for unit, row, gain in self._units():
            size = _round_down(max((top - bottom) / 12, min(1, (top - bottom) / 3)) / gain)
            foot = max(-row - size * gain / 2, bottom)
            ends = [foot, foot + size * gain]
            yield Line2D([1.01] * 2, ends, color="0.4", solid_capstyle="butt", transform=place)
            label = _plain(f"{size:g} {unit}".strip())
            yield Text(1.02, sum(ends) / 2, label, verticalalignment="center", transform=place)

    def _colours(self) -> Iterator[Artist]:
        is_signed, place = self._traces._is_signed(), self.axes.transAxes
        shades, height = colours(is_signed), 0.3 / _KEY_COLOURS
        for step in range(_KEY_COLOURS):
            shade = shades(step / (_KEY_COLOURS - 1))
            yield Rectangle((1.01, step * height), 0.012, height, color=shade, transform=place)

        def label(sign: str) -> str:
            ends = (f"{sign}{HEAT_LIMIT / gain:.3g} {unit}" for unit, _, gain in self._units())
            return _plain("\n".join(ends))

        low, high = (label("\N{MINUS SIGN}"), label("+")) if is_signed else ("0", label("±"))
        yield Text(1.03, 0, low, verticalalignment="bottom", transform=place)
        yield Text(1.03, 0.3, high, verticalalignment="top", transform=place)

    def _artists(self) -> Iterator[Artist]:
        traces = self._traces
        if self.get_visible() and traces.get_visible() and traces.axes is self.axes:
            for artist in self._colours() if traces._is_heat() else self._bars():
                artist.set_figure(self.axes.figure)
                yield artist

    def get_tightbbox(self, renderer: RendererBase | None = None) -> Bbox | None:
        boxes = [artist.get_window_extent(renderer) for artist in self._artists()]
        return Bbox.union(boxes) if boxes else None

    def draw(self, renderer: RendererBase) -> None:
        for artist in self._artists():
            artist.draw(renderer)
        self.stale = False


def _show_one(traces: Traces, part: range) -> None:
    low, high = traces._extremes(part)
    ax, ((channel, name),) = traces.axes, traces._rows()
    ax.update_datalim([(0, low), (0, high)], updatex=False)
    ax.autoscale_view(scalex=False)
    ax.set_ylabel(_plain(f"{name} ({channel.unit})" if channel.unit else name))


def _show_stack(traces: Traces) -> None:
    ax, names = traces.axes, [_plain(name) for _, name in traces._rows()]

    def name_at(y: float, position: int | None) -> str:
        return names[-round(y)] if 0 <= -round(y) < len(names) else ""

    margin = 0.6 if len(names) <= FEW_ROWS else 1
    ax.set_ylim(1 - len(names) - margin, margin)
    ax.yaxis.set_major_locator(_RowLocator(ax.yaxis, len(names)))
    ax.yaxis.set_major_formatter(FuncFormatter(name_at))
    ax.add_artist(_Key(traces))


def _sibling(ax: Axes, rows: int) -> Traces | None:
    """Traces that new ones are to be laid over."""
    other = next((one for one in ax.collections if isinstance(one, Traces)), None)
    if other and len(other.centers) != rows:
        raise ValueError(f"ax shows {len(other.centers)} rows, so {rows} cannot be laid over them")
    return other


def add_traces(
    ax: Axes, source: Overview, channels: list[int], part: range, kind: str, style: dict[str, Any]
) -> Traces:
    defaults = {"color": f"C{len(ax.collections)}", "linewidth": 0.6, "joinstyle": "round"}
    traces = Traces(
        source, channels, kind, **{**defaults, **normalize_kwargs(style, PolyCollection)}
    )
    rows, rate = len(traces.centers), source.rate or 1.0
    other = _sibling(ax, rows)
    traces._fit(part)
    ax.add_collection(traces, autolim=False)
    if traces._has_true_values():
        _show_one(traces, part)
    elif other:
        traces._share_gains(other)
    else:
        _show_stack(traces)
    if not other:
        ax.set_xlim(part.start / rate, max(part.stop - 1, part.start + 1) / rate)
        ax.set_xlabel("time (s)" if source.rate else "sample")
    return traces

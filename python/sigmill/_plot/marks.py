"""Annotations and gaps over a plot. Like traces, they are chosen anew for each view."""

from collections.abc import Iterator
from math import ceil, floor

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.text import Text

from .._pyramid import Overview
from .._timeline import Annotation, Mark

# As in the command line's pictures.
_COLOURS = ("#a86b00", "#0d8054", "#8045b3", "#007a94", "#b33885", "#617814")
_GAP_COLOUR = "#cc1f1a"

# With fewer points than this for each, marks are only ticks along the top.
_LEAST_SPACING = 6
_TICK_POINTS = 4

_LABEL_POINTS = 8
_LONGEST_LABEL = 40
_LABEL_ROWS = 3


def _label(mark: Mark) -> str:
    if not isinstance(mark, Annotation):
        return f"{'overlap' if mark.duration < 0 else 'gap'} of {abs(mark.duration):.3g} s"
    text = "".join(one if one.isprintable() else "?" for one in mark.text[: _LONGEST_LABEL + 1])
    return text if len(text) <= _LONGEST_LABEL else f"{text[:-2]}…"


class Marks(Artist):
    axes: Axes
    zorder = 2.5

    def __init__(self, source: Overview) -> None:
        super().__init__()
        self._source = source
        self._colours: dict[str, str] = {}
        self.set_in_layout(False)

    def _colour(self, mark: Mark) -> str:
        """Equal texts get one colour, in every view."""
        if not isinstance(mark, Annotation):
            return _GAP_COLOUR
        return self._colours.setdefault(mark.text, _COLOURS[len(self._colours) % len(_COLOURS)])

    def _in_view(self) -> list[Mark]:
        source, rate = self._source, self._source.rate or 1.0
        left, right = sorted(self.axes.get_xlim())
        part = range(max(floor(left * rate), 0), min(ceil(right * rate) + 1, source.shape[1]))
        return source._marks(part) if part else []

    def _lines(self, marks: list[Mark], foot: float) -> Artist:
        ends = [[(one.onset, foot), (one.onset, 1)] for one in marks]
        widths = [0.6 if isinstance(one, Annotation) else 1.4 for one in marks]
        colours, place = list(map(self._colour, marks)), self.axes.get_xaxis_transform()
        return LineCollection(ends, colors=colours, linewidths=widths, transform=place)

    def _tints(self, marks: list[Mark]) -> Artist:
        lasting = [one for one in marks if isinstance(one, Annotation) and one.duration > 0]
        corners = np.array([(0, 0), (0, 1), (1, 1), (1, 0)])
        return PolyCollection(
            [corners * (one.duration, 1) + (one.onset, 0) for one in lasting],
            facecolors=list(map(self._colour, lasting)),
            alpha=0.09,
            linewidths=0,
            transform=self.axes.get_xaxis_transform(),
        )

    def _labels(self, marks: list[Mark], xs: list[float], renderer: RendererBase) -> Iterator[Text]:
        """Each goes in the highest row that has room. Among many, a text is given once."""
        box, point = self.axes.bbox, self.axes.figure.dpi / 72
        taken, given = [box.x0] * _LABEL_ROWS, set()
        is_crowded = len(marks) * _LEAST_SPACING * point > box.width
        for x, mark in zip(xs, marks, strict=True):
            row = next((row for row, end in enumerate(taken) if end <= x), None)
            if row is None or (is_crowded and _label(mark) in given):
                continue
            given.add(_label(mark))
            y = box.y1 - point * (_TICK_POINTS + 2 + 1.4 * _LABEL_POINTS * row)
            text = Text(x + 2 * point, y, _label(mark), color=self._colour(mark), usetex=False)
            text.set(size=_LABEL_POINTS, verticalalignment="top", parse_math=False)
            text.set(bbox={"color": "white", "alpha": 0.8, "pad": 0.5}, figure=self.axes.figure)
            taken[row] = text.get_window_extent(renderer).x1 + 2 * point
            if taken[row] > box.x1:
                text.set(x=x - 2 * point, horizontalalignment="right")
            yield text

    def _artists(self, renderer: RendererBase) -> Iterator[Artist]:
        marks, box, point = self._in_view(), self.axes.bbox, self.axes.figure.dpi / 72
        if not marks:
            return
        places = self.axes.transData.transform([(one.onset, 0) for one in marks])
        xs = np.clip(places[:, 0], box.x0, box.x1)
        if len(marks) * _LEAST_SPACING * point <= box.width:
            yield self._tints(marks)
            yield self._lines(marks, 0)
        else:
            firsts = np.unique(xs.astype(int), return_index=True)[1]
            yield self._lines([marks[i] for i in firsts], 1 - _TICK_POINTS * point / box.height)
        yield from self._labels(marks, xs.tolist(), renderer)

    def draw(self, renderer: RendererBase) -> None:
        for artist in self._artists(renderer) if self.get_visible() else ():
            artist.set_figure(self.axes.figure)
            artist.set_clip_box(self.axes.bbox)
            artist.draw(renderer)
        self.stale = False

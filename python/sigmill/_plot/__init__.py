"""Plotting a long signal. Matplotlib is imported only when that is done."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._description import Channels, some_channels
from .._lazy import LazySignal
from .._pyramid import Overview, Pyramid
from .._types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from .traces import Traces


def plot(
    signal: LazySignal | Overview | Array,
    *,
    ax: Axes | None = None,
    channels: Channels | None = None,
    start: int | None = None,
    stop: int | None = None,
    kind: str = "auto",
    rate: float | None = None,
    annotations: bool = True,
    **style: Any,
) -> Traces:
    """Plots a signal's envelope with Matplotlib, and draws it anew for each zoom, pan or resize.

    `signal` is a recording, a pipeline's lazy result, a Pyramid, a RemoteViewer, or an array whose
    `rate` may be given. One channel is drawn at its true values. Several are stacked, each about
    its own middle, with a bar for the scale of each unit. [start:stop] is the first view, to which
    that scale is fitted.

    `kind` is "traces", "heat", or "auto" for a heat map while over 72 rows are in view. `style` is
    for a PolyCollection: color, alpha, linewidth, label and so on. The recording's annotations
    and gaps are drawn too, unless `annotations` is false or `ax` shows some already.

    It draws in `ax`, over any traces there, or else in a new figure. It gives the artist.
    """
    from .frame import add_traces
    from .marks import Marks

    if kind not in ("auto", "traces", "heat"):
        raise ValueError(f"kind is {kind!r}; it must be one of 'auto', 'traces', 'heat'")
    if isinstance(signal, Overview) and rate is not None:
        raise ValueError(f"rate is for an array, and a {type(signal).__name__} has its own")
    source = signal if isinstance(signal, Overview) else Pyramid(signal, rate=rate)
    chosen = some_channels(source.description, slice(None) if channels is None else channels)
    part = source._part(start, stop)
    if ax is None:
        from matplotlib.pyplot import subplots

        ax = subplots(figsize=(10, min(3 + len(chosen) / 4, 8)), layout="constrained")[1]
    traces = add_traces(ax, source, chosen, part, kind, style)
    is_first = not any(isinstance(one, Marks) for one in ax.get_children())
    if annotations and is_first and source._marks(range(source.shape[1])):
        ax.add_artist(Marks(source))
    return traces

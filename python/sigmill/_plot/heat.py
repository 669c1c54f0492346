"""Rows of columns as a heat map."""

from math import ceil

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize
from matplotlib.image import AxesImage
from numpy.typing import NDArray

# The colours end this far from a channel's middle, in the heights of a row that its trace takes.
HEAT_LIMIT = 1.0


def colours(is_signed: bool) -> Colormap:
    return colormaps["RdBu_r" if is_signed else "magma"].with_extremes(bad="0.6")


def heat_map(
    ax: Axes,
    scaled: NDArray[np.float64],
    first_row: int,
    span: tuple[float, float],
    is_signed: bool,
) -> AxesImage:
    """An image of [rows, columns, 2], in which a pixel has the value furthest from the middle."""
    # Rows that share a pixel are merged here, since resampling would drop or dilute a spike.
    bottom, top = sorted(ax.get_ylim())
    merged = min(max(ceil((top - bottom) / max(ax.bbox.height, 1)), 1), len(scaled))
    starts = np.arange(0, len(scaled), merged)
    lows = np.fmin.reduceat(scaled[..., 0], starts)
    highs = np.fmax.reduceat(scaled[..., 1], starts)
    furthest = np.where(highs >= -lows, highs, lows).clip(-HEAT_LIMIT, HEAT_LIMIT)

    upper = 0.5 - first_row
    image = AxesImage(
        ax,
        cmap=colours(is_signed),
        norm=Normalize(-HEAT_LIMIT if is_signed else 0, HEAT_LIMIT),
        interpolation="nearest",
        origin="upper",
        extent=(*span, upper - merged * len(starts), upper),
    )
    image.set_data(furthest if is_signed else np.abs(furthest))
    image.set_transform(ax.transData)
    image.set_figure(ax.figure)
    image.set_clip_path(ax.patch)
    return image

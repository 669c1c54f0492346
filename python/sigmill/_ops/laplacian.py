"""The surface Laplacian, which the library has as a stage."""

from functools import lru_cache

import numpy as np

from .._description import Channel
from .._pipeline import Pipeline
from .._types import Array
from .._work import begin
from .arguments import channel_numbers, choice, places, two_axes, whole


@lru_cache(maxsize=16)
def _pipeline(stage: str, positions: bytes, device: str | None) -> Pipeline:
    sites = np.frombuffer(positions).reshape(-1, 3)
    channels = [Channel(f"ch{i}", position=tuple(site)) for i, site in enumerate(sites)]
    return Pipeline(stage, channels=channels, device=device)


def laplacian(
    x: Array,
    positions: Array,
    method: str = "hjorth",
    *,
    exclude: Array = None,
    neighbours: int | None = None,
    stiffness: float | None = None,
    smoothing: float | None = None,
    radius: float | None = None,
    axis: int = -1,
    device: str | None = None,
) -> Array:
    """The surface Laplacian of [channels, samples], negated so that it is positive at a maximum.

    "hjorth" subtracts the mean of each channel's `neighbours` nearest ones (4), weighted by their
    nearness. "spline" is the current source density of scalp EEG, from a spherical spline with a
    `stiffness` (4) and a `smoothing` (1e-5), on a head of `radius` cm (10). The channels in
    `exclude` get their results from the others, and are no other's source.
    """
    work = begin(device, x)
    channels = two_axes(work, x, axis).shape[0]
    choice("method", method, {"hjorth": 0, "spline": 1})
    options = [f"method={method}"]
    if neighbours is not None:
        options.append(f"neighbours={whole('neighbours', neighbours)}")
    shape = {"stiffness": stiffness, "smoothing": smoothing, "radius": radius}
    options += [f"{name}={float(value):.17g}" for name, value in shape.items() if value is not None]
    if (
        exclude is not None
        and (left_out := channel_numbers(work, "exclude", exclude, channels)).size
    ):
        options.append("exclude=" + "+".join(map(str, left_out.flat)))
    sites = places(work, positions, channels).tobytes()
    return _pipeline("laplacian:" + ",".join(options), sites, device)(x, axis)

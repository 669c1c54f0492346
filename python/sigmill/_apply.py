"""A recipe on an array in memory, of any kind."""

from dataclasses import replace
from itertools import product
from typing import Any

from ._compiled import Compiled
from ._recipe import Recipe, take_stored
from ._types import Array, View
from ._work import Work, begin


def time_axis(axis: int, axes: int) -> int:
    if not -axes <= axis < axes:
        raise ValueError(f"axis is {axis}, and the signal has {axes} axes; one of them is time")
    return axis % axes


def to_rows(x: Any, axis: int) -> Any:
    """A view or a Dask array as [..., channels, samples]."""
    if x.ndim == 2 and axis == -1:
        return x
    for place in range(time_axis(axis, x.ndim), x.ndim - 1):
        x = x.swapaxes(place, place + 1)
    return x[None] if x.ndim == 1 else x


def from_rows(y: Any, axis: int, axes: int) -> Any:
    """Undoes to_rows() of a signal with so many axes, unless its one channel has become several."""
    if axes == 2 and axis == -1:
        return y
    if axes == 1:
        return y[0] if y.shape[0] == 1 else y
    for place in range(axes - 1, axis % axes, -1):
        y = y.swapaxes(place, place - 1)
    return y


def check_one_signal(shape: tuple[int, ...]) -> None:
    if len(shape) > 2:
        raise ValueError(
            f"the array holds {shape[:-2]} signals, and a pipeline is fitted on one; "
            "call fit() with an array of one or two axes"
        )


def run_each(compiled: Compiled, work: Work, x: View, start: int, first: int, count: int) -> View:
    """The outputs from `first` on, for each signal of `x`, which has its samples from `start`."""
    if x.ndim == 2:
        y = work.empty((compiled.channels, count), compiled.dtype)
        compiled.run(work, x, y, start, first)
        return y
    y = work.empty((*x.shape[:-2], compiled.channels, count), compiled.dtype)
    for index in product(*map(range, x.shape[:-2])):
        compiled.run(work, x[index], y[index], start, first)
    return y


def apply(recipe: Recipe, x: Array, axis: int) -> Array:
    work = begin(recipe.device, x)
    view = take_stored(work, x)
    rows = to_rows(view, axis)
    compiled = recipe.ready(work.device, rows.dtype, rows.shape[-2], rows.shape[-1])
    if not compiled.is_fitted:
        check_one_signal(rows.shape)
        compiled.fit_view(work, rows)
    y = run_each(compiled, work, rows, 0, 0, compiled.samples)
    return work.give(from_rows(y, axis, view.ndim))


def fit(recipe: Recipe, x: Array, axis: int) -> Recipe:
    work = begin(recipe.device, x)
    rows = to_rows(take_stored(work, x), axis)
    check_one_signal(rows.shape)
    compiled = recipe.ready(work.device, rows.dtype, *rows.shape)
    if compiled.is_fitted:
        return recipe
    compiled.fit_view(work, rows)
    return replace(recipe, fits=compiled.fits())

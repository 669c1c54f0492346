"""Pipelines, as users see them."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _apply
from ._description import Channel, Description
from ._devices import open_device
from ._lazy import LazySignal
from ._processed import Processed
from ._recipe import Recipe, from_state, make_recipe, to_state
from ._stages import shorten
from ._stream import Stream
from ._types import Array


def _is_dask(x: Any) -> bool:
    module = sys.modules.get("dask.array.core")
    return module is not None and isinstance(x, module.Array)


def _process(recipe: Recipe, signal: LazySignal, axis: int) -> Processed:
    if axis not in (-1, 1):
        raise ValueError(f"axis is {axis}; a recording's time is its last axis")
    return Processed(signal, recipe)


class Pipeline:
    """Stages that are applied in order, written as on the command line.

        clean = Pipeline("bandpass:300,6000 reference:median", rate=30_000)
        y = clean(x)

    `stages` is one text or a list of them; `stage()` writes one from arrays. `rate` is in Hz, and a
    recording brings its own. `channels` has a name or a Channel for each of the input's, for stages
    that go by names, kinds, positions or skews. `memory_limit` is the bytes that the buffers of one
    run may take, 2 GiB unless given. Threads may share a pipeline.
    """

    def __init__(
        self,
        stages: str | Iterable[str],
        rate: float | None = None,
        *,
        channels: Iterable[str | Channel] | None = None,
        device: str | None = None,
        memory_limit: int | None = None,
    ) -> None:
        self._recipe = make_recipe(stages, rate, channels, device, memory_limit, {})

    @property
    def stages(self) -> tuple[str, ...]:
        return self._recipe.stages

    @property
    def rate(self) -> float | None:
        """Of the input, in Hz. `describe()` gives the output's."""
        return self._recipe.rate

    @property
    def channels(self) -> tuple[Channel, ...] | None:
        return self._recipe.channels

    @property
    def device(self) -> str | None:
        return self._recipe.device

    @property
    def fits(self) -> dict[int, NDArray[np.float64]]:
        """A copy of what each fitted stage has learnt, by its place in `stages`."""
        return {place: fit.copy() for place, fit in self._recipe.fits.items()}

    @overload
    def __call__(self, x: LazySignal, axis: int = -1) -> LazySignal: ...
    @overload
    def __call__(self, x: Array, axis: int = -1) -> Array: ...
    def __call__(self, x: Array, axis: int = -1) -> Array:
        """The whole result, of the kind that `x` is: at once for an array in memory, and lazily
        for a recording or a Dask array.

        `axis` is time, the last of the other axes is the channels, and any before it hold separate
        signals. Stages that learn are fitted on `x` for this call alone, unless `fit()` came first.
        """
        if type(x) is not np.ndarray:
            if isinstance(x, LazySignal):
                return _process(self._recipe, x, axis)
            if _is_dask(x):
                from . import _dask

                return _dask.apply(self._recipe, x, axis)
        return _apply.apply(self._recipe, x, axis)

    def fit(self, x: Array, axis: int = -1) -> "Pipeline":
        """Fits the stages that learn on a sample of `x`, for all later calls, and gives this
        pipeline. Streams and lazy results that exist already stay as they were."""
        recipe = replace(self._recipe, fits={})
        if isinstance(x, LazySignal):
            whole = _process(recipe, x, axis)._recipe
            earlier = len(whole.stages) - len(recipe.stages)
            fits = {place - earlier: fit for place, fit in whole.fits.items() if place >= earlier}
            self._recipe = replace(recipe, fits=fits)
        elif _is_dask(x):
            from . import _dask

            self._recipe = _dask.fit(recipe, x, axis)
        else:
            self._recipe = _apply.fit(recipe, x, axis)
        return self

    def stream(self, axis: int = -1, *, chunk: int | None = None) -> Stream:
        """A new stream, for a signal that comes in blocks. `chunk` is how many samples pass
        through the stages at once, which sets speed, memory and latency, but not the results."""
        return Stream(self._recipe, axis, chunk)

    def describe(
        self, channels: int | None = None, samples: int | None = None, dtype: DTypeLike = "float32"
    ) -> Description:
        """What comes out for an array of so many channels (by default the described ones, or one)
        and samples: its channels, rate, length and type."""
        recipe = self._recipe
        count = (len(recipe.channels or ()) or 1) if channels is None else channels
        given = Description(count, samples=samples, stored_type=dtype)
        return recipe.ready(open_device("cpu"), given.stored_dtype, count, given.samples).output

    def with_device(self, device: str | None) -> "Pipeline":
        """A copy, with its fits, that runs on another device."""
        return _wrap(replace(self._recipe, device=device))

    def to_dict(self) -> dict[str, Any]:
        """All of the pipeline, with its fits, as types that JSON can hold. Every later release
        reads it."""
        return to_state(self._recipe)

    @staticmethod
    def from_dict(state: dict[str, Any]) -> "Pipeline":
        """The pipeline that `to_dict()` gave this for."""
        return _restore(state)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.to_dict(),)

    def __repr__(self) -> str:
        shown = {"rate": self.rate, "device": self.device}
        options = "".join(f", {name}={value!r}" for name, value in shown.items() if value)
        return f"Pipeline({shorten(self.stages)!r}{options})"


def _wrap(recipe: Recipe) -> Pipeline:
    pipeline = Pipeline.__new__(Pipeline)
    pipeline._recipe = recipe
    return pipeline


def _restore(state: dict[str, Any]) -> Pipeline:
    """Pickles name this function, so it stays here."""
    return _wrap(from_state(state))

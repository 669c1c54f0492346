"""A lazy signal through a pipeline."""

from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _c as c
from ._compiled import Compiled
from ._description import Description, to_signal
from ._devices import open_device
from ._handle import Handle
from ._indexing import block_length
from ._lazy import LazySignal
from ._open_file import source_of
from ._recipe import Recipe, from_state, to_state
from ._recording import Recording
from ._stages import shorten
from ._timeline import Annotation, Gap
from ._types import describe
from ._work import Work

# Each read works through the stages' reach again, so it should be this many times as long, as far
# as so many values allow.
_REACHES_A_READ, _MOST_VALUES = 8, 1 << 27


def _physical(description: Description) -> Description:
    channels = tuple(replace(one, gain=1.0, offset=0.0) for one in description.channels)
    return replace(description, channels=channels, stored_type=description.dtype.name)


class Processed(LazySignal):
    """What a Pipeline gives for a recording. It computes the samples that are asked for, and reads
    only those that they depend on."""

    _source: LazySignal
    _recipe: Recipe

    def __init__(self, source: LazySignal, recipe: Recipe) -> None:
        if isinstance(source, Processed) and source._can_extend(recipe):
            recipe = source._recipe.then(recipe)
            source = source._source
        self._source = source
        own = source.description
        self._input = recipe.for_recording(own if isinstance(source, Recording) else _physical(own))
        # On the CPU, since the device may only be where the signal is computed.
        cpu = open_device("cpu")
        self._outline = recipe.compile(cpu, to_signal(self._input))
        self._recipe = self._fitted(recipe)
        self._compiled = {cpu.value: self._outline}

    def _can_extend(self, recipe: Recipe) -> bool:
        """Whether later stages can join these, in one pass over the source."""
        is_short = len(self._recipe.stages) + len(recipe.stages) <= c.SGM_MAX_STAGES
        return is_short and recipe.for_recording(self.description) == self.description

    def _fitted(self, recipe: Recipe) -> Recipe:
        source, outline = self._source, self._outline
        if outline.is_fitted or not isinstance(source, Recording):
            return recipe.fitted_by(outline, lambda first, end: source[:, first:end])
        recording = source._opened().handle
        outline.fit_reader(
            lambda first, block: c.sgm_recording_read(recording, first, block),
            c.sgm_recording_layout(recording),
        )
        return replace(recipe, fits=outline.fits())

    def _on(self, device: Handle) -> Compiled:
        if device.value not in self._compiled:
            self._compiled[device.value] = self._recipe.compile(device, to_signal(self._input))
        return self._compiled[device.value]

    @property
    def description(self) -> Description:
        return self._outline.output

    @property
    def annotations(self) -> tuple[Annotation, ...]:
        return self._source.annotations

    @property
    def gaps(self) -> tuple[Gap, ...]:
        return self._source.gaps

    @property
    def start_time(self) -> datetime | None:
        return self._source.start_time

    def _span(self) -> int:
        outline, inputs = self._outline, max(self._source.shape[1], 1)
        reach = outline.usual_reach(1) * outline.samples // inputs
        # With a falling rate, a read takes in many more values than it gives.
        usual = min(super()._span(), block_length(len(self._source)) * outline.samples // inputs)
        return max(usual, min(_REACHES_A_READ * reach, _MOST_VALUES // len(self)), 1)

    def _read(self, first: int, out: NDArray[Any]) -> None:
        device = self._recipe.open_device()
        compiled = self._on(device)
        if not isinstance(self._source, Recording):
            inputs = compiled.reach(first, out.shape[1])
            x = np.asarray(self._source[:, inputs])
            compiled.run(Work(device), x, out, inputs.start, first)
            return
        recording = self._source._opened().handle
        # A stream that is kept continues where it stopped, if the next slice starts there.
        runner, source = compiled.take_runner(), source_of(recording)
        c.sgm_stream_read(runner.stream, source, first, describe(out))
        compiled.idle_runners.append(runner)

    def _job(self) -> tuple[Handle, Handle]:
        if not isinstance(self._source, Recording):
            return super()._job()
        return self._source._opened().handle, self._on(self._recipe.open_device()).handle

    def __repr__(self) -> str:
        return f"<{self._summary()}: {shorten(self._recipe.stages)!r} of {self._source!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._source, to_state(self._recipe))

    def __dask_tokenize__(self) -> str:
        """By the source's token, which tells a file from an earlier one of its name."""
        from dask.base import tokenize

        return str(tokenize(self._source, to_state(self._recipe)))


def _restore(source: LazySignal, state: dict[str, Any]) -> Processed:
    """Pickles name this function, so it stays here."""
    return Processed(source, from_state(state))

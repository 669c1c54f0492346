"""Pipelines and lazy signals as Dask arrays.

A chunk of the result is one task, which is told its position and given just the input that it
depends on. No task needs another's state, so any may run anywhere, and again if its worker dies.
"""

import pickle
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise, product
from typing import Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph
from dask.utils import parse_bytes

from ._apply import check_one_signal, from_rows, run_each, to_rows
from ._compiled import Compiled
from ._devices import open_device
from ._lazy import LazySignal
from ._ops.arguments import whole
from ._recipe import Recipe, from_state, sharing_cpu, stored_type, take_stored, to_state
from ._types import Array
from ._work import Work, begin


def _cut(part: slice, chunk: Array) -> Array:
    """A task of its own, so that only a neighbour's margin crosses the network. A view would keep
    all of the neighbour in memory."""
    return chunk[..., part].copy()


def _compute(length: int, start: int, outputs: range, recipe: Recipe, *pieces: Array) -> Array:
    x = pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=-1)
    with sharing_cpu():
        work = Work(recipe.open_device()) if isinstance(x, np.ndarray) else begin(recipe.device, x)
    view = take_stored(work, x)
    compiled = recipe.ready(work.device, view.dtype, view.shape[-2], length)
    return work.give(run_each(compiled, work, view, start, outputs.start, len(outputs)))


def _outline(recipe: Recipe, rows: Any) -> tuple[Recipe, Compiled]:
    """The fitted recipe, and its sizes. The device may be one that only the workers have."""
    if any(np.isnan(size) for size in rows.shape):
        raise ValueError(
            f"the Dask array has shape {rows.shape}; call its compute_chunk_sizes() first"
        )
    outline = recipe.ready(open_device("cpu"), stored_type(rows.dtype), *rows.shape[-2:])
    if not outline.is_fitted:
        check_one_signal(rows.shape)
    return recipe.fitted_by(outline, lambda first, end: rows[:, first:end].compute()), outline


def fit(recipe: Recipe, x: Any, axis: int) -> Recipe:
    rows = to_rows(x, axis)
    check_one_signal(rows.shape)
    return _outline(recipe, rows)[0]


def _output_bounds(bounds: Sequence[int], outline: Compiled) -> list[int]:
    """Where the input's chunks end, at the output's rate. One that is shorter than the overlap
    joins the next, or most of the work would be repeated."""
    overlap, kept, last = outline.usual_reach(1) - 1, [0], 0
    for bound in bounds[1:-1]:
        place = bound * outline.samples // bounds[-1]
        if bound - last >= overlap and kept[-1] < place < outline.samples:
            kept.append(place)
            last = bound
    return [*kept, outline.samples]


def _pieces(bounds: Sequence[int], inputs: slice) -> Iterator[tuple[int, slice | None]]:
    """Each chunk that has some of these samples, and which; None is all of it. Even no samples
    take a chunk, for their shape."""
    first = min(bisect_right(bounds, inputs.start), len(bounds) - 1) - 1
    for index in range(first, max(bisect_left(bounds, inputs.stop), first + 1)):
        start, stop = bounds[index : index + 2]
        part = slice(max(inputs.start - start, 0), min(inputs.stop, stop) - start)
        yield index, None if part == slice(0, stop - start) else part


def _tasks(
    name: str, rows: Any, bounds: Sequence[int], ends: Sequence[int], outline: Compiled
) -> Iterator[tuple[Any, Any]]:
    for place, (first, end) in enumerate(pairwise(ends)):
        inputs = outline.reach(first, end - first)
        compute = partial(_compute, bounds[-1], inputs.start, range(first, end))
        for outer in product(*map(range, rows.numblocks[:-1])):
            keys = []
            for index, part in _pieces(bounds, inputs):
                key = (rows.name, *outer, index)
                if part is not None:
                    entire, key = key, (f"margin-{name}", *outer, place, index)
                    yield key, (partial(_cut, part), entire)
                keys.append(key)
            yield (name, *outer, place), (compute, f"stages-{name}", *keys)


def apply(recipe: Recipe, x: Any, axis: int) -> Any:
    rows = to_rows(x, axis)
    recipe, outline = _outline(recipe, rows)
    rows = rows.rechunk({rows.ndim - 2: -1})
    bounds = list(accumulate(rows.chunks[-1], initial=0))
    ends = _output_bounds(bounds, outline)
    state = to_state(recipe)
    name = f"sigmill-{tokenize(rows, state)}"
    # One key, so that a worker gets the fits and designs the filters once.
    layer: dict[Any, Any] = {f"stages-{name}": (partial(from_state, state),)}
    layer.update(_tasks(name, rows, bounds, ends, outline))
    chunks = (*rows.chunks[:-2], (outline.channels,), tuple(b - a for a, b in pairwise(ends)))
    graph = HighLevelGraph.from_collections(name, layer, dependencies=[rows])
    meta = np.empty_like(rows._meta, dtype=outline.dtype)
    return from_rows(da.Array(graph, name, chunks, meta=meta), axis, x.ndim)


def _read(samples: slice, signal: LazySignal) -> Any:
    with sharing_cpu():
        return signal[:, samples]


def from_signal(signal: LazySignal, chunk: int | None) -> Any:
    channels, samples = signal.shape
    if chunk is None:
        usual = parse_bytes(dask.config.get("array.chunk-size"))
        chunk = max(usual // max(channels * signal.dtype.itemsize, 1), signal._span())
    chunk = whole("chunk", chunk, 1)
    parts = [slice(first, min(first + chunk, samples)) for first in range(0, samples or 1, chunk)]
    # A file may change under its name, so the same pickle need not mean the same samples.
    name = f"sigmill-{uuid4().hex}"
    # As bytes, so that the scheduler, which unpacks the graph, does not need to see the file.
    layer: dict[Any, Any] = {f"signal-{name}": (partial(pickle.loads, pickle.dumps(signal)),)}
    for place, part in enumerate(parts):
        layer[name, 0, place] = partial(_read, part), f"signal-{name}"
    chunks = (channels,), tuple(part.stop - part.start for part in parts)
    graph = HighLevelGraph.from_collections(name, layer)
    return da.Array(graph, name, chunks, meta=np.empty((0, 0), signal.dtype))

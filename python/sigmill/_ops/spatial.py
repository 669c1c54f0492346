"""Operations across the channels of [channels, samples]."""

from typing import Any, NamedTuple

import numpy as np

from .. import _c as c
from .._handle import Handle
from .._types import Array, View, real_type
from .._work import Work, begin, new_plan
from .arguments import (
    Host,
    address,
    channel_numbers,
    channels_and_samples,
    choice,
    integers,
    pair,
    places,
    real_only,
    reals,
)
from .samples import run_on_parts

_STATISTICS = {"mean": c.SGM_REFERENCE_MEAN, "median": c.SGM_REFERENCE_MEDIAN}

# In the order of sgm_channel_state.
_STATES = np.array(["good", "skipped", "dead", "noisy", "non-finite"])


def _across(work: Work, make: Any, options: tuple[Any, ...], x: View, rows: int) -> View:
    """Runs a real plan that gives `rows` channels, which are interleaved if those of `x` are."""
    if x.strides[0] == x.itemsize != x.strides[1]:
        result = work.empty((x.shape[1], rows), x.dtype).swapaxes(0, 1)
    else:
        result = work.empty((rows, x.shape[1]), x.dtype)
    target = result
    # Each instant is worked on by itself, so adjacent parts can pass for twice as many samples.
    if x.dtype.kind == "c" and isinstance(x, np.ndarray) and x.strides[1] == x.itemsize:
        x, target = x.view(real_type(x.dtype)), result.view(real_type(x.dtype))
    run_on_parts(work, make, options, x, target)
    return result


def _reference_plan(device: Handle, x: c.sgm_array, statistic: int, *more: Any) -> Handle:
    options = c.SGM_REFERENCE_DEFAULTS(statistic=statistic)
    options.groups, options.excluded, options.positions = map(address, more[:3])
    options.inner, options.outer = more[3:]
    return new_plan(c.sgm_reference_plan, device, x, options)


def _groups(work: Work, groups: Array, channels: int) -> bytes:
    numbers = integers(work, "groups", groups)
    if numbers.shape != (channels,):
        raise ValueError(f"groups has the shape {numbers.shape}; there are {channels} channels")
    return numbers.tobytes()


def _excluded(work: Work, exclude: Array, channels: int) -> bytes:
    mask = np.zeros(channels, bool)
    mask[channel_numbers(work, "exclude", exclude, channels)] = True
    return mask.tobytes()


def reference(
    x: Array,
    statistic: str = "median",
    *,
    exclude: Array = None,
    groups: Array = None,
    ring: tuple[float, float] | None = None,
    positions: Array = None,
    axis: int = -1,
    device: str | None = None,
) -> Array:
    """Subtracts the "median" or the "mean" of the channels at each instant.

    The channels listed in `exclude` enter no reference, but have theirs subtracted. `groups` has a
    number for each channel, such as its shank: a reference stays within a group, and -1 leaves a
    channel alone. With `ring`, it comes from the channels whose `positions` are further away than
    the first distance, and no further than the second.
    """
    work = begin(device, x)
    view = channels_and_samples(work, x, axis)
    channels = view.shape[0]
    if (ring is None) != (positions is None):
        raise ValueError("ring and positions go together; give both, or neither")
    options = (
        choice("statistic", statistic, _STATISTICS),
        None if groups is None else _groups(work, groups, channels),
        None if exclude is None else _excluded(work, exclude, channels),
        None if positions is None else places(work, positions, channels).tobytes(),
        *map(float, (0, 0) if ring is None else pair("ring", ring)),
    )
    return work.give(_across(work, _reference_plan, options, view, channels).swapaxes(axis, -1))


def _matrix_plan(
    device: Handle, x: c.sgm_array, rows: int, weights: bytes, *sparse: bytes
) -> Handle:
    options = c.SGM_CHANNEL_MATRIX_DEFAULTS(rows=rows, weights=address(weights))
    if sparse:
        options.starts, options.columns = map(address, sparse)
    return new_plan(c.sgm_channel_matrix_plan, device, x, options)


def weigh(work: Work, x: View, rows: int, *matrix: Host) -> View:
    """`matrix` is the float64 weights, and if they are sparse their int64 starts and columns."""
    if rows == 0:
        return work.empty((0, x.shape[1]), x.dtype)
    return _across(work, _matrix_plan, (rows, *[part.tobytes() for part in matrix]), x, rows)


def _sparse(work: Work, weights: Any) -> list[Host]:
    rows = weights.tocsr()
    values = reals(work, "weights", rows.data)
    starts, columns = (integers(work, "weights", part) for part in (rows.indptr, rows.indices))
    if starts.shape != (rows.shape[0] + 1,) or starts.max() > min(values.size, columns.size):
        raise ValueError("the index arrays of the sparse weights do not fit their values")
    return [values, starts, columns]


def apply_matrix(x: Array, weights: Array, *, axis: int = -1, device: str | None = None) -> Array:
    """weights @ x, for real weights of [outputs, channels], dense or one of SciPy's sparse arrays.

    A weight of 0 is no weight, so a NaN spoils only the outputs that use its channel.
    """
    work = begin(device, x)
    view = channels_and_samples(work, x, axis)
    is_sparse = hasattr(weights, "tocsr")
    if not is_sparse:
        weights = reals(work, "weights", weights)
    if weights.shape[1:] != view.shape[:1]:
        raise ValueError(
            f"weights has the shape {weights.shape}; it must be [outputs, {view.shape[0]}], with a "
            "column for each channel"
        )
    matrix = _sparse(work, weights) if is_sparse else [weights]
    return work.give(weigh(work, view, weights.shape[0], *matrix).swapaxes(axis, -1))


def bipolar(x: Array, pairs: Array = None, *, axis: int = -1, device: str | None = None) -> Array:
    """x[i] - x[j] for each of the `pairs` (i, j). By default, each channel minus the next."""
    work = begin(device, x)
    view = channels_and_samples(work, x, axis)
    if pairs is None:
        columns = np.arange(view.shape[0] - 1, dtype=np.int64)[:, None] + (0, 1)
    else:
        columns = channel_numbers(work, "pairs", pairs, view.shape[0])
    if columns.shape[1:] != (2,):
        raise ValueError(f"pairs has the shape {columns.shape}; it must be [outputs, 2]")
    weights = np.ones(columns.shape)
    weights[:, 1] = -1
    starts = np.arange(0, columns.size + 1, 2, dtype=np.int64)
    return work.give(weigh(work, view, len(columns), weights, starts, columns).swapaxes(axis, -1))


class ChannelHealth(NamedTuple):
    """NumPy arrays with an entry for each channel."""

    state: Host  # "good", "dead", "noisy", or "non-finite" for a NaN or an infinity
    level: Host  # a standard deviation that spikes, offsets and brief artefacts hardly move
    ratio: Host  # the level over the channels' median level

    @property
    def bad(self) -> Host:
        """The numbers of the channels to exclude."""
        return np.flatnonzero(np.isin(self.state, _STATES[c.SGM_CHANNEL_DEAD :]))


def judge_channels(
    x: Array,
    *,
    dead_below: float = 0.3,
    noisy_above: float = 3.0,
    axis: int = -1,
    device: str | None = None,
) -> ChannelHealth:
    """Finds dead and noisy channels, by the ratio of each one's level to the usual one.

    It looks at 20 even stretches of 10,000 samples, or at all of a shorter signal.
    """
    work = begin(device, x)
    view = real_only(channels_and_samples(work, x, axis))
    limits = c.SGM_HEALTH_DEFAULTS(dead_below=float(dead_below), noisy_above=float(noisy_above))
    states = np.empty(view.shape[0], np.intc)
    levels, ratios = np.empty((2, view.shape[0]))
    health = c.SGM_CHANNEL_HEALTH_DEFAULTS(
        states=states.ctypes.data, levels=levels.ctypes.data, ratios=ratios.ctypes.data
    )
    work.wait()  # that function has a queue of its own
    c.sgm_judge_channels(work.device, work.describe(view), None, limits, health)
    return ChannelHealth(_STATES[states], levels, ratios)

"""lfilter and sosfilt, and their initial states."""

from typing import Any

import numpy as np

from .._ops.arguments import Host
from .._types import Array, View
from .._work import Work, begin, to_host
from . import _sections
from ._coefficients import (
    normalized,
    numbers,
    of_one_length,
    real_if_possible,
    result_type,
    sections,
    vector,
)
from ._transfer import filtered, transfer_of


def signal_for(work: Work, x: Array, axis: int, *others: Host | None) -> View:
    """A signal with its time last, in the type of its result."""
    view = work.along(work.take(x), axis)
    return work.cast(view, result_type(view.dtype, *others))


def _state_shape(x: View, axis: int, size: int) -> tuple[int, ...]:
    shape = list(x.swapaxes(axis, -1).shape)
    shape[axis] = size
    return tuple(shape)


def lfilter(
    b: Array, a: Array, x: Array, axis: int = -1, zi: Array = None, *, device: str | None = None
) -> Any:
    """Filters `x` so that sum(a[k] y[t - k]) = sum(b[k] x[t - k]).

    With a state `zi` it gives (y, zf), where zf is the `zi` of the next block. A state has the
    shape of `x` with max(len(a), len(b)) - 1 values along `axis`; other axes may have the size 1.
    """
    b, a = vector("b", b), vector("a", a)
    own, state = transfer_of(b, a), None if zi is None else numbers("zi", zi)
    work = begin(device, x)
    view = signal_for(work, x, axis, b, a, state)
    if state is None:
        return work.give(filtered(work, own, view)[0].swapaxes(axis, -1))
    shape = _state_shape(view, axis, own.order)
    if state.shape != shape:
        fits = all(size in (1, wanted) for size, wanted in zip(state.shape, shape, strict=False))
        if not (fits and state.ndim == len(shape) and state.shape[axis] == own.order):
            raise ValueError(f"zi has the shape {state.shape}; it must be {shape}")
        state = np.broadcast_to(state, shape)
    y, zf = filtered(work, own, view, state.swapaxes(axis, -1))
    assert zf is not None
    return work.give(y.swapaxes(axis, -1)), work.give(zf.swapaxes(axis, -1))


def cascade(work: Work, rows: Host, x: View, state: Host | None) -> tuple[View, Host | None]:
    """Runs sections that may be complex. States are [sections, channels..., 2]."""
    rows = real_if_possible(rows)
    if rows.dtype.kind != "c":
        if state is None:
            return _sections.causal(work, rows, x), None
        return _sections.resumed(work, rows, x, state)
    last = []
    for i, row in enumerate(rows):
        x, zf = filtered(
            work, transfer_of(row[:3], row[3:]), x, None if state is None else state[i]
        )
        last.append(zf)
    return x, None if state is None else np.array(last)


def sosfilt(
    sos: Array, x: Array, axis: int = -1, zi: Array = None, *, device: str | None = None
) -> Any:
    """Filters `x` by second-order sections, each a row b0 b1 b2 1 a1 a2.

    With a state `zi` it gives (y, zf), where zf is the `zi` of the next block. A state has an axis
    of sections, and then the shape of `x` with 2 values along `axis`.
    """
    rows, state = sections(sos), None if zi is None else numbers("zi", zi)
    work = begin(device, x)
    view = signal_for(work, x, axis, rows, state)
    if state is None:
        return work.give(cascade(work, rows, view, None)[0].swapaxes(axis, -1))
    if state.shape != (shape := (len(rows), *_state_shape(view, axis, 2))):
        raise ValueError(f"Invalid zi shape {state.shape}; for these sections and x it is {shape}")
    of_state = axis % view.ndim + 1
    y, zf = cascade(work, rows, view, state.swapaxes(of_state, -1))
    assert zf is not None
    return work.give(y.swapaxes(axis, -1)), work.give(zf.swapaxes(of_state, -1))


def steady_state(b: Host, a: Host) -> Host:
    """Each delay holds what the later coefficients make of the constant input and output."""
    b, a = of_one_length(*normalized(b, a))
    if a.sum() == 0:
        raise ValueError("the filter has a pole at 1, so it has no steady state")
    return np.cumsum((b - a * (b.sum() / a.sum()))[:0:-1])[::-1].copy()


def steady_states(rows: Host) -> Host:
    """Each section's input is the steady output of those before it."""
    states = np.array([steady_state(row[:3], row[3:]) for row in rows])
    states[1:] *= np.cumprod(rows[:-1, :3].sum(axis=1) / rows[:-1, 3:].sum(axis=1))[:, None]
    return states


def _like_coefficients(state: Host, *coefficients: Array) -> Host:
    dtype = np.result_type(*map(to_host, coefficients))
    return state.astype(dtype) if dtype.char in "fF" else state


def lfilter_zi(b: Array, a: Array) -> Host:
    """The state of `lfilter` after an endless input of ones. Scale it by a signal's first sample
    to start without a transient."""
    return _like_coefficients(steady_state(vector("b", b), vector("a", a)), b, a)


def sosfilt_zi(sos: Array) -> Host:
    """The state of `sosfilt` after an endless input of ones, as [sections, 2]."""
    return _like_coefficients(steady_states(sections(sos)), sos)


def lfiltic(b: Array, a: Array, y: Array, x: Array = None) -> Host:
    """The state of `lfilter` after these outputs and inputs, each with the latest first. What is
    not given is 0."""
    b, a = of_one_length(*normalized(vector("b", b), vector("a", a)))
    order, state = len(b) - 1, np.zeros(len(b) - 1)
    for weights, past in ((b, numbers("x", [] if x is None else x)), (-a, numbers("y", y))):
        if past := past[:order].tolist():
            state = state + np.convolve(weights, past[::-1])[len(past) :]
    return state

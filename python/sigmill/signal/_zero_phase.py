"""filtfilt and sosfiltfilt."""

from collections.abc import Callable

import numpy as np

from .. import _c as c
from .._handle import Handle
from .._ops.arguments import Host, address, choice, whole
from .._ops.samples import run_on_parts
from .._types import FLOAT64, Array, View
from .._work import Work, begin, new_plan
from . import _sections
from ._causal import cascade, signal_for, steady_state, steady_states
from ._coefficients import real_if_possible, sections, vector
from ._edges import extended
from ._transfer import Transfer, add_from_host, filtered, transfer_of

_PADTYPES = {"odd": c.SGM_EDGE_ODD, "even": c.SGM_EDGE_MIRROR, "constant": c.SGM_EDGE_NEAREST}
_MODES = {c.SGM_EDGE_ODD: "antireflect", c.SGM_EDGE_MIRROR: "reflect", c.SGM_EDGE_NEAREST: "edge"}


def _padding(padtype: str | None, padlen: int | None, usual: int) -> tuple[int, int]:
    """The library's edge, and how many samples it adds."""
    if padtype is None:
        return c.SGM_EDGE_ODD, 0
    edge = choice("padtype", padtype, _PADTYPES)
    return edge, usual if padlen is None else whole("padlen", padlen, 0, 2**59)


def _reversed(work: Work, x: View) -> View:
    y = work.empty_like(x)
    work.copy(x[..., ::-1], y)
    return y


def _in_two_passes(
    work: Work, x: View, edge: int, width: int, one_way: Callable[[View, Host], View]
) -> View:
    """`one_way` filters a signal from the steady state for these first samples."""
    if not x.size:
        return work.empty_like(x)
    samples = x.shape[-1]
    width = min(width, samples - 1)
    y = extended(work, x, width, _MODES[edge])
    y = one_way(y, work.to_host(y[..., :1]))[..., ::-1]
    y = one_way(y, work.to_host(y[..., :1]))
    return _reversed(work, y[..., width : width + samples])


def _both_ways_plan(device: Handle, x: c.sgm_array, taps: bytes, edge: int) -> Handle:
    """Taps that run forwards and backwards are their own correlation, centred."""
    values = np.frombuffer(taps)
    both = np.correlate(values, values, "full").tobytes()
    options = c.SGM_FIR_DEFAULTS(
        taps=address(both), tap_count=len(both) // 8, phase=c.SGM_CENTRED, edge=edge
    )
    return new_plan(c.sgm_fir_plan, device, x, options)


def both_ways(work: Work, own: Transfer, x: View, edge: int, width: int) -> View:
    if own.sections is not None:
        return _sections.zero_phase(work, own.sections, x, edge, width)
    hides_start = len(own.b) - 1 <= min(width, x.shape[-1] - 1)
    if len(own.a) == 1 and own.b.dtype == FLOAT64 and hides_start:
        y = work.empty_like(x)
        run_on_parts(work, _both_ways_plan, (own.b.tobytes(), edge), x, y)
        return y
    steady = steady_state(own.b, np.pad(own.a, (0, own.order + 1 - len(own.a))))
    return _in_two_passes(
        work, x, edge, width, lambda y, first: filtered(work, own, y, steady * first)[0]
    )


def _state_responses(own: Transfer, samples: int) -> tuple[Host, Host]:
    """What each value of a state leads to, as columns; and those, reversed and filtered again.
    They end where they have died away."""
    host, dtype = begin("cpu"), np.result_type(own.b, own.a)
    length = min(samples, 16 * (own.order + 1))
    while True:
        silence = np.zeros((own.order, length), dtype)
        once = filtered(host, own, silence, np.eye(own.order))[0]
        if length == samples or np.abs(once[:, length // 2 :]).max() < 1e-17 * np.abs(once).max():
            return once.T, filtered(host, own, once[:, ::-1])[0].T
        length = min(samples, 2 * length)


def _gustafsson(work: Work, own: Transfer, x: View, irlen: int | None) -> View:
    """Picks the states at both ends with which the order of the two passes matters least. The
    result is linear in them, so it is a correction to the one from rest."""

    def one_way(y: View) -> View:
        return filtered(work, own, y)[0]

    samples = x.shape[-1]
    y = _reversed(work, one_way(one_way(x)[..., ::-1]))
    if not (own.order and x.size):
        return y
    other = one_way(one_way(x[..., ::-1])[..., ::-1])
    once, twice = _state_responses(own, irlen if irlen and 2 * irlen < samples else samples)
    count = len(once)
    if 2 * count < samples:
        fits = [
            (slice(count), twice[::-1], once),
            (slice(samples - count, None), once[::-1], twice),
        ]
    else:
        head, tail = ((0, samples - count), (0, 0)), ((samples - count, 0), (0, 0))
        ours = np.hstack([np.pad(twice[::-1], head), np.pad(once[::-1], tail)])
        fits = [(slice(None), ours, np.hstack([np.pad(once, head), np.pad(twice, tail)]))]
    for part, on_ours, on_other in fits:
        gap = work.to_host(other[..., part]) - work.to_host(y[..., part])
        columns = gap.reshape(-1, gap.shape[-1]).T
        states = np.linalg.lstsq(on_ours - on_other, columns, np.finfo(float).eps)[0]
        add_from_host(work, (on_ours @ states).T.reshape(gap.shape), y[..., part])
    return y


def filtfilt(
    b: Array,
    a: Array,
    x: Array,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    method: str = "pad",
    irlen: int | None = None,
    *,
    device: str | None = None,
) -> Array:
    """Filters `x` forwards and then backwards, which squares the gain and leaves no delay.

    With method="pad", each end is first extended by `padlen` samples, 3 * max(len(a), len(b))
    unless given, as `padtype` says: "odd", "even", "constant" or None. Gustafsson's method, "gust",
    fits the initial states instead, to `irlen` samples at each end if that is given.
    """
    b, a = vector("b", b), vector("a", a)
    own, work = transfer_of(b, a), begin(device, x)
    view = signal_for(work, x, axis, b, a)
    if choice("method", method, {"pad": False, "gust": True}):
        y = _gustafsson(work, own, view, None if irlen is None else whole("irlen", irlen, 1))
    else:
        y = both_ways(work, own, view, *_padding(padtype, padlen, 3 * (own.order + 1)))
    return work.give(y.swapaxes(axis, -1))


def sosfiltfilt(
    sos: Array,
    x: Array,
    axis: int = -1,
    padtype: str | None = "odd",
    padlen: int | None = None,
    *,
    device: str | None = None,
) -> Array:
    """As `filtfilt`, by second-order sections, which stay accurate at high orders and low
    cut-offs."""
    given, work = sections(sos), begin(device, x)
    view, rows = signal_for(work, x, axis, given), real_if_possible(given)
    short = min(rows[:, 2].tolist().count(0), rows[:, 5].tolist().count(0))
    edge, width = _padding(padtype, padlen, 3 * (2 * len(rows) + 1 - short))
    if rows.dtype == FLOAT64 and len(rows) <= c.SGM_MAX_SECTIONS:
        y = _sections.zero_phase(work, rows, view, edge, width)
    else:
        steady = steady_states(rows).reshape(len(rows), *[1] * (view.ndim - 1), 2)
        y = _in_two_passes(
            work, view, edge, width, lambda y, first: cascade(work, rows, y, steady * first)[0]
        )
    return work.give(y.swapaxes(axis, -1))

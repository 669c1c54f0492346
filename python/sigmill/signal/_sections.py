"""Running real second-order sections along the last axis, on a real or a complex signal."""

import numpy as np

from .. import _c as c
from .._handle import Handle
from .._ops.arguments import Host, address, merged_channels
from .._ops.samples import run_on_parts
from .._types import View
from .._work import Work, new_plan

_SECTION_BYTES = 48

# In one plan. Longer cascades run in parts.
_MOST = c.SGM_MAX_SECTIONS


def _options(rows: bytes, **fields: int) -> c.sgm_iir_options:
    count = len(rows) // _SECTION_BYTES
    return c.SGM_IIR_DEFAULTS(
        sections=address(rows), section_count=count, allows_unstable=True, **fields
    )


def _causal_plan(device: Handle, x: c.sgm_array, rows: bytes, has_state: bool) -> Handle:
    start = c.SGM_START_GIVEN if has_state else c.SGM_START_ZEROS
    return new_plan(c.sgm_iir_plan, device, x, _options(rows, start=start, gives_state=has_state))


def _zero_phase_plan(device: Handle, x: c.sgm_array, rows: bytes, edge: int, width: int) -> Handle:
    options = _options(rows, zero_phase=True, edge=edge, padding=width)
    return new_plan(c.sgm_iir_plan, device, x, options)


def causal(work: Work, rows: Host, x: View) -> View:
    """From rest."""
    y = work.empty_like(x)
    for first in range(0, len(rows), _MOST):
        group = rows[first : first + _MOST].tobytes()
        run_on_parts(work, _causal_plan, (group, False), y if first else x, y)
    return y


def _resume(work: Work, rows: Host, x: View, y: View, state: Host) -> None:
    if x.dtype.kind == "c":
        _resume(work, rows, x.real, y.real, state.real)
        _resume(work, rows, x.imag, y.imag, state.imag)
    elif len(rows) > _MOST:
        _resume(work, rows[:_MOST], x, y, state[:_MOST])
        _resume(work, rows[_MOST:], y, y, state[_MOST:])
    else:
        work.run(work.plan(_causal_plan, x, rows.tobytes(), True), [x, state], [y, state])


def resumed(work: Work, rows: Host, x: View, state: Host) -> tuple[View, Host]:
    """The outputs and the last state. States are [sections, channels..., 2]."""
    if (flat := merged_channels(work, x)) is not x:
        y, last = resumed(work, rows, flat, state.reshape(len(rows), flat.shape[0], 2))
        return y.reshape(x.shape), last.reshape(state.shape)
    y = work.empty_like(x)
    state = np.array(state, complex if x.dtype.kind == "c" else float, order="C")
    _resume(work, rows, x, y, state)
    return y, state


def zero_phase(work: Work, rows: Host, x: View, edge: int, width: int) -> View:
    y = work.empty_like(x)
    run_on_parts(work, _zero_phase_plan, (rows.tobytes(), edge, width), x, y)
    return y

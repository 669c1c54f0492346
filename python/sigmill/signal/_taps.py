"""Running a kernel that all channels share, along the last axis."""

from .. import _c as c
from .._handle import Handle
from .._ops.arguments import Host, address, merged_channels
from .._types import View, complex_type
from .._work import Work, new_plan


def _plan(
    device: Handle, x: c.sgm_array, taps: bytes, is_complex: bool, mode: int, direct: bool
) -> Handle:
    count = len(taps) // (16 if is_complex else 8)
    options = c.SGM_CONVOLVE_DEFAULTS(
        taps=address(taps), tap_count=count, complex_taps=is_complex, mode=mode
    )
    plan = new_plan(c.sgm_convolve_plan, device, x, options)
    if not (direct and c.sgm_plan_choice(plan).startswith(b"fft")):
        return plan
    # The simplest come first, so the last that makes no transforms is the most refined.
    index = 0
    while candidate := c.sgm_plan_candidate(plan, index):
        if not (candidate[0].declined or candidate[0].name.startswith(b"fft")):
            options.candidate = candidate[0].name
        index += 1
    return new_plan(c.sgm_convolve_plan, c.sgm_plan_device(plan), x, options)


def run_taps(
    work: Work,
    taps: Host,
    x: View,
    y: View,
    first: int = 0,
    mode: int = c.SGM_CONVOLVE_FULL,
    direct: bool = False,
) -> None:
    """Fills `y` with the mode's results from `first` on. `direct` rules out transforms."""
    if x.ndim > c.SGM_MAX_AXES:
        x = merged_channels(work, x)
        rows = work.empty((x.shape[0], y.shape[-1]), y.dtype)
        run_taps(work, taps, x, rows, first, mode, direct)
        work.copy(rows.reshape(y.shape), y)
        return
    plan = work.plan(_plan, x, taps.tobytes(), taps.dtype.kind == "c", mode, direct)
    if first:
        work.run(plan, [x], [y], output_position=first)
    else:
        work.run(plan, [x], [y])


def convolved(work: Work, taps: Host, x: View, count: int, first: int = 0) -> View:
    """`count` of the full convolution's results."""
    y = work.empty_like(x, count, complex_type(x.dtype) if taps.dtype.kind == "c" else x.dtype)
    run_taps(work, taps, x, y, first)
    return y

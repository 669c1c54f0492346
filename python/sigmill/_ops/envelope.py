"""Min/max envelopes."""

import numpy as np

from .. import _c as c
from .._handle import Handle
from .._types import Array, compute_type
from .._work import begin, new_plan
from .arguments import computed, real_only, reduce, time_last, whole


def _plan(device: Handle, x: c.sgm_array, start: int, width: int, length: int, size: int) -> Handle:
    options = c.SGM_ENVELOPE_DEFAULTS(start=start, columns=width, length=length, bucket=size)
    return new_plan(c.sgm_envelope_plan, device, x, options)


def envelope(
    x: Array,
    width: int | None = None,
    *,
    bucket: int | None = None,
    start: int = 0,
    stop: int | None = None,
    axis: int = -1,
    device: str | None = None,
) -> Array:
    """The least and the greatest sample in each column of a plot, as [channels..., width, 2].

    `width` columns share the samples from `start` to `stop`: column i begins at
    start + i * (stop - start) // width. With `bucket` instead, each has that many samples but for
    the last. `start` and `stop` are positions, which may lie outside the signal, as a plot's limits
    may. NaN is skipped, and a column without a value is [NaN, NaN].
    """
    work = begin(device, x)
    view = real_only(time_last(work, x, axis))
    start = whole("start", start)
    end = max(view.shape[-1], start) if stop is None else whole("stop", stop, start)
    if (width is None) == (bucket is None):
        raise TypeError(f"width is {width!r} and bucket is {bucket!r}; give one of the two")
    if bucket is None:
        columns = whole("width", width, 1, 2**31 - 1)
        options = (start, columns, -1 if stop is None and end > start else end - start, 0)
    else:
        size = whole("bucket", bucket, 1)
        columns, options = -((start - end) // size), (start, 0, -1, size)
        view = view[..., : max(end, 0)]
    if view.dtype != np.int16:
        view = computed(work, view)
    (result,) = reduce(work, view, _plan, options, compute_type(view.dtype), (columns, 2))
    return work.give(result)

"""Explicit padding, for what the library's edge modes do not cover."""

import numpy as np

from .._ops.arguments import Host
from .._types import View
from .._work import Work

# upfirdn's modes that are numpy.pad's, whose "odd" reflection is SciPy's "antireflect".
_OF_NUMPY = ("edge", "wrap", "symmetric", "reflect")
MODES = ("constant", *_OF_NUMPY, "antireflect", "antisymmetric", "smooth", "line")


def _padded(ends: Host, samples: int, width: int, mode: str) -> Host:
    """`ends` is the signal, perhaps without a middle that the padding does not depend on."""
    count = ends.shape[-1]
    widths = [(0, 0)] * (ends.ndim - 1) + [(width, width)]
    if mode in _OF_NUMPY:
        return np.asarray(np.pad(ends, widths, mode))  # type: ignore[call-overload]
    if mode == "antireflect":
        return np.pad(ends, widths, "reflect", reflect_type="odd")
    t = np.arange(-width, count + width)
    if mode == "antisymmetric":
        return np.asarray(np.pad(ends, widths, "symmetric") * (1 - 2 * (t // count % 2)))
    first, last = ends[..., :1], ends[..., -1:]
    if mode == "smooth" and count > 1:
        before, after = ends[..., 1:2] - first, last - ends[..., -2:-1]
    else:
        before = after = (last - first) / max(samples - 1, 1)
    return np.asarray(np.where(t < 0, first + before * t, last + after * (t - count + 1)))


def extended(work: Work, x: View, width: int, mode: str, cval: complex = 0) -> View:
    """A signal that is not empty, with `width` more samples at each end."""
    samples = x.shape[-1]
    result = work.empty_like(x, samples + 2 * width)
    work.copy(x, result[..., width : width + samples])
    head, tail = result[..., :width], result[..., width + samples :]
    if mode == "constant":
        work.fill(head, cval)
        work.fill(tail, cval)
    elif width:
        parts = [x] if samples <= 2 * width + 2 else [x[..., : width + 1], x[..., -width - 1 :]]
        padded = _padded(np.concatenate(list(map(work.to_host, parts)), -1), samples, width, mode)
        work.copy(padded[..., :width], head)
        work.copy(padded[..., -width:], tail)
    return result

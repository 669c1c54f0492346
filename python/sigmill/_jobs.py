"""Jobs that fold a whole lazy signal into an envelope or statistics."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _c as c
from ._background import Errand, Progress, run_in_background
from ._ops.arguments import whole
from ._types import DType, describe, real_type

if TYPE_CHECKING:
    from ._lazy import LazySignal

MOST_COLUMNS = 1 << 20


def job_options(part: range, reporter: Any) -> c.sgm_job_options:
    return c.SGM_JOB_DEFAULTS(first=part.start, count=len(part), progress=reporter)


def run_job(
    job: Callable[..., None],
    signal: LazySignal,
    part: range,
    progress: Progress | None,
    *arguments: Any,
    keep: object,
) -> None:
    """Runs one of the library's sgm_job_... functions, whose own arguments come last.

    `keep` is the memory that those point to. The job holds it, since it outlives its caller after a
    second Ctrl-C.
    """
    held = signal._job(), keep

    def call(errand: Errand) -> None:
        job(*held[0], job_options(part, errand.reporter()), *arguments)

    run_in_background(call, progress)


def row_count(channels: int, dtype: DType) -> int:
    """A complex channel takes two rows."""
    return channels * (2 if dtype.kind == "c" else 1)


def empty_columns(channels: int, width: int, dtype: DType) -> NDArray[Any]:
    return np.empty((row_count(channels, dtype), width, 2), real_type(dtype))


def envelope(
    self: LazySignal,
    width: int,
    *,
    start: int | None = None,
    stop: int | None = None,
    progress: Progress | None = None,
) -> NDArray[Any]:
    """The least and greatest value in each of `width` even columns, as [channels, width, 2].

    NaN is skipped, and a column without a value is NaN. A complex channel takes two rows, the real
    part's first. All samples are read; a Pyramid is faster for more than one look.
    """
    columns = empty_columns(len(self), whole("width", width, 1, MOST_COLUMNS), self.dtype)
    part = self._part(start, stop)
    run_job(c.sgm_job_envelope, self, part, progress, describe(columns), keep=columns)
    return columns


@dataclass(frozen=True, eq=False)
class Statistics:
    """Arrays with an entry for each channel, of its finite values. What was not asked for is None.

    A complex channel has two entries, the real part's first.
    """

    count: NDArray[np.int64]
    mean: NDArray[np.float64]
    variance: NDArray[np.float64]  # divided by the count
    rms: NDArray[np.float64]
    min: NDArray[np.float64]
    max: NDArray[np.float64]
    median: NDArray[np.float64] | None = None
    mad: NDArray[np.float64] | None = None  # median(|x - median(x)|)
    noise: NDArray[np.float64] | None = None  # median(|x|) / 0.6745
    quantiles: NDArray[np.float64] | None = None  # [channels, shares]
    histogram: NDArray[np.int64] | None = None  # [channels, bins]
    bin_edges: NDArray[np.float64] | None = None  # [channels, bins + 1]


# The results that sgm_statistics has other names for.
_FIELDS = {"median": "medians", "mad": "mads", "histogram": "counts", "bin_edges": "edges"}


def statistics(
    self: LazySignal,
    *,
    median: bool = False,
    mad: bool = False,
    noise: bool = False,
    quantiles: ArrayLike | None = None,
    bins: int | None = None,
    range: tuple[float, float] | None = None,
    start: int | None = None,
    stop: int | None = None,
    progress: Progress | None = None,
) -> Statistics:
    """Each channel's count, mean, variance, RMS, min and max, in one pass.

    The exact `median`, `mad`, `noise` level and `quantiles` (shares from 0 to 1) take further
    passes. `bins` adds a histogram, which covers `range` or else each channel's min to max.
    """
    rows = row_count(len(self), self.dtype)
    wanted = c.SGM_STATISTICS_DEFAULTS()
    flags = {"median": median, "mad": mad, "noise": noise}
    extras: dict[str, NDArray[Any]] = {name: np.empty(rows) for name in flags if flags[name]}
    shares = np.array(() if quantiles is None else quantiles, np.float64, ndmin=1)
    if quantiles is not None:
        if shares.ndim != 1 or shares.size == 0:
            raise ValueError(f"quantiles is {quantiles!r}; it must be a list of shares")
        wanted.shares, wanted.share_count = shares.ctypes.data, len(shares)
        extras["quantiles"] = np.empty((rows, len(shares)))
    if bins is not None:
        wanted.bins = whole("bins", bins, 1, c.SGM_MAX_BINS)
        wanted.low, wanted.high = (np.nan, np.nan) if range is None else range
        extras["histogram"] = np.empty((rows, bins), np.int64)
        extras["bin_edges"] = np.empty((rows, bins + 1))
    elif range is not None:
        raise ValueError("range is that of a histogram; add bins=")
    wanted.updated({_FIELDS.get(name, name): one.ctypes.data for name, one in extras.items()})
    wanted.moments = moments = (c.sgm_moments * rows)()

    part = self._part(start, stop)
    run_job(c.sgm_job_statistics, self, part, progress, wanted, keep=(shares, extras))
    names = ("count", "mean", "variance", "rms", "min", "max")
    found = {name: np.array([getattr(row, name) for row in moments]) for name in names}
    return Statistics(**found, **extras)

"""The operations that have no name in SciPy, and peaks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.signal
import scipy.stats
import sigmill
from operations import PEAK_DISTANCE, PEAK_HEIGHT
from python_row import Row

COLUMNS = 2048
SHARES = (0.05, 0.5, 0.95)
BINS, RANGE = 100, (-5, 5)


def plain_envelope(x: Any) -> Any:
    starts = np.arange(COLUMNS) * x.shape[-1] // COLUMNS
    return np.stack([ufunc.reduceat(x, starts, -1) for ufunc in (np.minimum, np.maximum)], -1)


def plain_moments(x: Any) -> Any:
    return x.mean(-1), x.var(-1), x.min(-1), x.max(-1)


def by_channel(function: Callable[..., Any], **options: Any) -> Callable[[Any], Any]:
    return lambda x: [function(row, **options) for row in (x if x.ndim > 1 else [x])]


def scipy_peaks(name: str, **options: Any) -> Row:
    ours, peer = sigmill.signal.find_peaks, scipy.signal.find_peaks
    return Row(name, by_channel(ours, **options), by_channel(peer, **options))


SPIKES: dict[str, Any] = {"height": PEAK_HEIGHT, "distance": PEAK_DISTANCE}

ROWS = [
    Row(
        "envelope", partial(sigmill.envelope, width=COLUMNS), plain_envelope, c_row="envelope-2048"
    ),
    Row("multiply", lambda x: sigmill.multiply(x, x), lambda x: x * x, is_complex=True),
    Row("magnitude", sigmill.magnitude, np.abs, is_complex=True),
    Row("phase", sigmill.phase, np.angle, is_complex=True),
    Row(
        "moments",
        sigmill.moments,
        plain_moments,
        c_row="moments",
        part_of_ours=lambda m: (m.mean, m.variance, m.min, m.max),
    ),
    Row("median", sigmill.median, partial(np.median, axis=-1), c_row="channel-median"),
    Row("quantile", partial(sigmill.quantile, q=SHARES), partial(np.quantile, q=SHARES, axis=-1)),
    Row("mad", sigmill.mad, partial(scipy.stats.median_abs_deviation, axis=-1)),
    Row(
        "histogram",
        partial(sigmill.histogram, bins=BINS, range=RANGE),
        by_channel(np.histogram, bins=BINS, range=RANGE),
    ),
    Row(
        "covariance",
        sigmill.covariance,
        lambda x: np.cov(x, ddof=0, dtype=x.dtype),
        needs_channels=True,
        c_row="covariance-384",
    ),
    Row(
        "reference",
        sigmill.reference,
        lambda x: x - np.median(x, 0),
        needs_channels=True,
        c_row="reference-median-384",
    ),
    Row(
        "peaks",
        partial(sigmill.peaks, **SPIKES),
        by_channel(scipy.signal.find_peaks, **SPIKES),
        needs_channels=True,
        c_row="peaks",
        part_of_ours=lambda table: table["amplitude"],
        part_of_peers=lambda found: [measures["peak_heights"] for _, measures in found],
    ),
    scipy_peaks("find_peaks"),
    scipy_peaks("find_peaks, height and distance", **SPIKES),
    scipy_peaks("find_peaks, prominence", prominence=1),
    scipy_peaks("find_peaks, width", width=2),
]

"""The covariance of channels, principal components and whitening."""

import threading
from typing import NamedTuple

import numpy as np

from .. import _c as c
from .._handle import Handle, create
from .._types import FLOAT32, Array, View
from .._work import Work, begin, new_plan
from .arguments import Host, channels_and_samples, places, real_only, reals, whole
from .spatial import weigh


def _plan(device: Handle, x: c.sgm_array, ddof: int) -> Handle:
    return new_plan(
        c.sgm_covariance_plan, device, x, c.SGM_COVARIANCE_DEFAULTS(ddof=ddof, means=True)
    )


def _covariance(work: Work, x: View, ddof: int) -> tuple[View, View]:
    """The matrix, and each channel's mean as the sum of two numbers."""
    plan = work.plan(_plan, x, whole("ddof", ddof, 0))
    channels = x.shape[0]
    outputs = work.empty((channels, channels), x.dtype), work.empty((channels, 2), x.dtype)
    work.run(plan, [x], outputs)
    return outputs


def covariance(x: Array, *, ddof: int = 0, axis: int = -1, device: str | None = None) -> Array:
    """The covariance [channels, channels] of n samples, divided by n - ddof; numpy.cov has ddof=1.

    An offset costs no accuracy, and a NaN spoils only its channel's row and column.
    """
    work = begin(device, x)
    return work.give(_covariance(work, real_only(channels_and_samples(work, x, axis)), ddof)[0])


class RunningCovariance:
    """The covariance of a signal that comes in blocks, which are summed up in float64."""

    def __init__(self, *, ddof: int = 0, axis: int = -1, device: str | None = None) -> None:
        self._ddof, self._axis, self._device = whole("ddof", ddof, 0), axis, device
        self._sums: Handle | None = None
        self._lock = threading.Lock()

    def add(self, block: Array) -> None:
        """Takes the next block, of any length. The first one fixes the channels and the type."""
        work = begin(self._device, block)
        view = real_only(channels_and_samples(work, block, self._axis), "the block")
        array = work.describe(view)
        with self._lock:
            c.sgm_covariance_add(self._sums_for(work.device, array), work.queue, array)

    def merge(self, other: "RunningCovariance") -> None:
        """Takes in all that `other` has seen."""
        if other is self:
            raise ValueError("a covariance cannot be merged with itself")
        first, second = sorted((self._lock, other._lock), key=id)
        with first, second:
            if other._sums is not None:
                c.sgm_covariance_merge(self._sums_for(*other._made_for), other._sums)

    @property
    def count(self) -> int:
        """The samples of a channel so far."""
        with self._lock:
            return 0 if self._sums is None else int(c.sgm_covariance_count(self._sums))

    def result(self) -> tuple[Host, Host]:
        """The covariance and the channels' means so far, as NumPy arrays."""
        with self._lock:
            if self._sums is None:
                raise ValueError("there is no covariance yet; add a block first")
            channels = self._made_for[1].size[0]
            matrix, means = np.empty((channels, channels)), np.empty(channels)
            c.sgm_covariance_read(self._sums, matrix.ctypes.data, means.ctypes.data)
        return matrix, means

    def _sums_for(self, device: Handle, block: c.sgm_array) -> Handle:
        if self._sums is None:
            like = c.sgm_array(block.type, block.axes, block.size, block.stride)
            options = c.SGM_COVARIANCE_DEFAULTS(ddof=self._ddof)
            self._sums = create(
                c.sgm_covariance_create, c.sgm_covariance_free, device, like, options
            )
            self._made_for = device, like
        return self._sums


class PrincipalComponents(NamedTuple):
    """NumPy arrays of float64, which scikit-learn's PCA has under longer names."""

    components: Host  # [count, channels]
    variances: Host
    ratios: Host  # each variance's share of the total
    means: Host  # of the channels


def pca(
    x: Array, count: int | None = None, *, axis: int = -1, device: str | None = None
) -> PrincipalComponents:
    """The first `count` principal components of the channels, or all. apply_matrix() projects."""
    work = begin(device, x)
    view = real_only(channels_and_samples(work, x, axis))
    channels = view.shape[0]
    count = channels if count is None else whole("count", count, 1, channels)
    matrix, means = (work.to_host(y).astype(np.float64) for y in _covariance(work, view, 1))
    results = np.empty((count, channels)), np.empty(count), np.empty(count)
    c.sgm_pca(matrix.ctypes.data, channels, count, *(y.ctypes.data for y in results))
    return PrincipalComponents(*results, means.sum(axis=1))


def _neighbours(count: int | None, positions: Array) -> int | None:
    if (count is None) != (positions is None):
        raise ValueError("neighbours and positions go together; give both, or neither")
    return None if count is None else whole("neighbours", count, 1, c.SGM_MAX_WHITENING_NEIGHBOURS)


def _whitening(
    work: Work, matrix: View, epsilon: float, neighbours: int | None, positions: Array
) -> Host:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"the covariance has the shape {matrix.shape}; it must be square")
    precision = c.SGM_F32 if matrix.dtype == FLOAT32 else c.SGM_F64
    options = c.SGM_WHITENING_DEFAULTS(epsilon=float(epsilon), precision=precision)
    if neighbours is not None:
        sites = places(work, positions, matrix.shape[0])
        options.neighbours, options.positions = neighbours, sites.ctypes.data
    given, result = reals(work, "the covariance", work.to_host(matrix)), np.empty(matrix.shape)
    c.sgm_whitening_matrix(given.ctypes.data, len(given), options, result.ctypes.data)
    return result


def whitening_matrix(
    covariance: Array,
    *,
    epsilon: float = 1e-6,
    neighbours: int | None = None,
    positions: Array = None,
) -> Host:
    """The ZCA whitening for a covariance, as a NumPy array for apply_matrix().

    `epsilon` times the channels' mean variance is added to each eigenvalue. With `neighbours`, a
    channel's row comes from whitening so many nearest channels by their `positions`.
    """
    neighbours = _neighbours(neighbours, positions)
    work = begin(None, covariance)
    return _whitening(work, work.take(covariance), epsilon, neighbours, positions)


def whiten(
    x: Array,
    *,
    epsilon: float = 1e-6,
    neighbours: int | None = None,
    positions: Array = None,
    axis: int = -1,
    device: str | None = None,
) -> Array:
    """x times the whitening_matrix() of its own covariance. The channels' means are not removed."""
    work = begin(device, x)
    view = real_only(channels_and_samples(work, x, axis))
    channels, samples = view.shape
    neighbours = _neighbours(neighbours, positions)
    together = min(neighbours or channels, channels)
    if samples <= together:
        raise ValueError(f"x has {samples} samples; whitening {together} channels needs more")
    weights = _whitening(work, _covariance(work, view, 0)[0], epsilon, neighbours, positions)
    return work.give(weigh(work, view, channels, weights).swapaxes(axis, -1))

"""The inverse of the short-time Fourier transform, and whether a window allows one."""

import warnings
from functools import lru_cache
from typing import Any

import numpy as np

from .. import _c as c
from .._ops.arguments import choice
from .._resize import resized
from .._types import Array, View, complex_type, compute_type, real_type
from .._work import Work, begin
from ._coefficients import rate_of
from ._segments import (
    STFT_SCALINGS,
    Spectrum,
    make_plan,
    read_fft_length,
    read_overlap,
    read_segment,
    read_window,
    times,
    window_values,
    with_few_axes,
)
from ._windows import Values

# Squared windows of peak 1 that sum to no more than this leave a sample undetermined.
_LEAST_OVERLAP = 1e-10


def _by_hops(values: Values, hop: int) -> Values:
    """A row for each hop of a segment, with zeros after the last value."""
    return np.pad(values, (0, -len(values) % hop)).reshape(-1, hop)


def _read_hop(noverlap: float | None, segment: int) -> int:
    if (overlap := read_overlap(noverlap, segment, segment // 2)) < 0:
        raise ValueError(f"noverlap is {noverlap}; segments with gaps between them have no inverse")
    return segment - overlap


def _overlapped(window: Any, nperseg: int, noverlap: int, power: int) -> Values:
    """The sum of all the windows that meet at each sample of a hop."""
    segment = read_segment(nperseg)
    hop = _read_hop(noverlap, segment)
    values = window_values(*read_window(begin(None, window), window, segment))
    return np.asarray(_by_hops(values**power, hop).sum(0))


def check_COLA(window: Any, nperseg: int, noverlap: int, tol: float = 1e-10) -> bool:
    """Whether overlapping windows add up to a constant, within `tol`."""
    sums = _overlapped(window, nperseg, noverlap, 1)
    return bool(np.abs(sums - np.median(sums)).max() < tol)


def check_NOLA(window: Any, nperseg: int, noverlap: int, tol: float = 1e-10) -> bool:
    """Whether the squares of overlapping windows add up to more than `tol`, as `istft` needs."""
    return bool(_overlapped(window, nperseg, noverlap, 2).min() > tol)


@lru_cache(maxsize=32)
def _loses_ends(spectrum: Spectrum, count: int) -> bool:
    """Whether no window reaches some sample near an end, where fewer of them overlap."""
    squares = window_values(spectrum.window, spectrum.segment) ** 2
    hops = _by_hops(squares, spectrum.hop)
    sums = np.zeros((count + len(hops) - 1, spectrum.hop))
    for first in range(count):
        sums[first : first + len(hops)] += hops
    end = (count - 1) * spectrum.hop + spectrum.segment - spectrum.margin
    return bool((sums.ravel()[spectrum.margin : end] <= _LEAST_OVERLAP * squares.max()).any())


def _read_axes(ndim: int, time_axis: int, freq_axis: int) -> tuple[int, int]:
    if ndim < 2:
        raise ValueError(f"Zxx has {ndim} axes; it needs one for time and one for frequency")
    time, freq = int(time_axis), int(freq_axis)
    if not (-ndim <= time < ndim and -ndim <= freq < ndim):
        raise IndexError(f"time_axis is {time} and freq_axis {freq}, but Zxx has {ndim} axes")
    if time % ndim == freq % ndim:
        raise ValueError(f"time_axis is {time} and freq_axis {freq}; they must be different axes")
    return time % ndim, freq % ndim


def _inverse(work: Work, spectra: View, spectrum: Spectrum) -> View:
    """From [channels..., segments, bins] to [channels..., samples]."""
    *channels, count, bins = spectra.shape
    dtype = complex_type(compute_type(spectra.dtype))
    samples = (count - 1) * spectrum.hop + spectrum.segment - 2 * spectrum.margin if count else 0
    x = work.empty((*channels, samples), dtype if spectrum.two_sided else real_type(dtype))
    if not x.size:
        return x
    is_ready = spectra.dtype == dtype and spectra.strides[-1] == spectra.itemsize
    if not is_ready or bins != spectrum.bins or spectra.ndim > c.SGM_MAX_AXES:
        spectra = resized(work, spectra, (*channels, count, spectrum.bins), dtype)
    signal, spectra = with_few_axes(x, spectra)
    work.run(work.plan(make_plan, signal, "sgm_istft_plan", spectrum), (spectra,), (signal,))
    # Once all the windows that can overlap do, more segments change nothing at the ends.
    if _loses_ends(spectrum, min(count, -(-spectrum.segment // spectrum.hop))):
        warnings.warn(
            "NOLA condition failed: no window reaches some samples at the ends, which are lost; "
            "a boundary keeps them",
            stacklevel=3,
        )
    return x


def istft(
    Zxx: Array,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
    *,
    device: str | None = None,
) -> tuple[Array, Array]:
    """The times, and the signal whose `stft` with these arguments is nearest to `Zxx`.

    `nperseg` and `nfft` follow from the number of bins, so give them if they were odd or differed.
    `boundary` says whether the ends were extended. The signal is real if `input_onesided` is true.
    Windows whose overlap leaves gaps are refused: see `check_NOLA`.
    """
    work = begin(device, Zxx)
    spectra = work.take(Zxx)
    time, freq = _read_axes(spectra.ndim, time_axis, freq_axis)
    implied = 2 * (spectra.shape[freq] - 1) if input_onesided else spectra.shape[freq]
    window, segment = read_window(
        work, window, read_segment(implied if nperseg is None else nperseg)
    )
    if nfft is None and not (input_onesided and segment == implied + 1):
        nfft = implied
    spectrum = Spectrum(
        window,
        segment,
        segment - _read_hop(noverlap, segment),
        read_fft_length(nfft, segment),
        rate_of(fs),
        not input_onesided,
        choice("scaling", scaling, STFT_SCALINGS),
        centred=bool(boundary),
    )
    channels = [axis for axis in range(spectra.ndim) if axis not in (time, freq)]
    x = _inverse(work, spectra.transpose((*channels, time, freq)), spectrum)
    order = list(range(len(channels)))
    order.insert(time - (freq < time), len(channels))
    return times(work, 0, x.shape[-1], 1, spectrum.rate), work.give(x.transpose(order))

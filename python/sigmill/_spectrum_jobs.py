"""Jobs that give a whole lazy signal's spectra."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _c as c
from ._background import Progress
from ._jobs import MOST_COLUMNS, run_job
from ._ops.arguments import choice, whole
from ._types import describe, real_type
from ._work import begin

if TYPE_CHECKING:
    from ._lazy import LazySignal
    from .signal._segments import Spectrum

Floats = NDArray[np.float64]


def _spectrum(
    signal: LazySignal,
    part: range,
    window: Any,
    nperseg: int | None,
    noverlap: int | None,
    nfft: int | None,
    detrend: str | bool | None,
    return_onesided: bool,
    scaling: str,
    average: str,
) -> Spectrum:
    from .signal import _segments as segments

    if callable(detrend) or (noverlap is not None and noverlap < 0):
        raise NotImplementedError(
            "a function as detrend, or a negative noverlap, is supported only for arrays"
        )
    if not part:
        raise ValueError("start and stop leave no samples, and a spectrum needs some")
    window, length = segments.fit_window(begin("cpu"), window, nperseg, len(part), depth=2)
    return segments.Spectrum(
        window,
        length,
        segments.read_overlap(noverlap, length, length // 2),
        segments.read_fft_length(nfft, length),
        signal.rate or 1.0,
        not return_onesided or signal.dtype.kind == "c",
        choice("scaling", scaling, segments.SCALINGS),
        segments.read_detrend(detrend),
        choice("average", average, segments.AVERAGES),
    )


def _check_memory(signal: LazySignal, spectrum: Spectrum, columns: int) -> None:
    """The job checks its own buffers, but only once the result and the window have been made."""
    values = len(signal) * columns * spectrum.bins
    needed = values * real_type(signal.dtype).itemsize + 8 * spectrum.segment
    if needed > (limit := c.sgm_pipeline_memory_limit(signal._job()[1])):
        raise ValueError(
            f"the spectra take {-(-needed >> 20)} MiB, and the memory limit is {limit >> 20} MiB; "
            "raise the pipeline's memory_limit, or ask for fewer channels, columns or frequencies"
        )


def _compute(
    signal: LazySignal, part: range, spectrum: Spectrum, columns: int, progress: Progress | None
) -> tuple[Floats, NDArray[Any]]:
    """The frequencies, and [channels, columns, bins]."""
    from .signal._segments import frequencies, window_values

    _check_memory(signal, spectrum, columns)
    window = window_values(spectrum.window, spectrum.segment)
    options = c.SGM_SPECTRUM_DEFAULTS(**{**spectrum._asdict(), "window": window.ctypes.data})
    power = np.empty((len(signal), columns, spectrum.bins), real_type(signal.dtype))
    arguments = options, describe(power)
    run_job(c.sgm_job_spectrogram, signal, part, progress, *arguments, keep=(window, power))
    return frequencies(begin("cpu"), spectrum), power


def welch(
    self: LazySignal,
    *,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool | None = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    average: str = "mean",
    start: int | None = None,
    stop: int | None = None,
    progress: Progress | None = None,
) -> tuple[Floats, NDArray[Any]]:
    """The frequencies and [channels, bins], as sigmill.signal.welch gives them at this rate.

    A median holds all segments at once, and is refused if they pass the memory limit.
    """
    part = self._part(start, stop)
    options = window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, average
    bins, power = _compute(self, part, _spectrum(self, part, *options), 1, progress)
    return bins, power[:, 0]


def spectrogram(
    self: LazySignal,
    width: int,
    *,
    window: Any = "hann",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool | None = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    average: str = "mean",
    start: int | None = None,
    stop: int | None = None,
    progress: Progress | None = None,
) -> tuple[Floats, Floats, NDArray[Any]]:
    """The frequencies, the times and [channels, bins, width]: `welch` in each of `width` columns.

    With fewer segments than that, each has its own column. A time is the middle of its column's
    segments, in seconds from the recording's start, or in samples if the rate is unknown.
    """
    part = self._part(start, stop)
    options = window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, average
    spectrum = _spectrum(self, part, *options)
    count = spectrum.count(len(part))
    columns = min(whole("width", width, 1, MOST_COLUMNS), count)
    bins, power = _compute(self, part, spectrum, columns, progress)
    edges = np.array([column * count // columns for column in range(columns + 1)], np.float64)
    middles = (edges[:-1] + edges[1:] - 1) / 2 * spectrum.hop + spectrum.segment / 2
    return bins, (part.start + middles) / spectrum.rate, power.swapaxes(1, 2)

"""scipy.signal's functions, with its names, arguments and defaults, on any device."""

from ._hilbert import hilbert
from ._istft import check_COLA, check_NOLA, istft
from ._peaks import find_peaks, peak_prominences, peak_widths
from ._stft import spectrogram, stft
from ._welch import coherence, csd, periodogram, welch
from ._windows import get_window

__all__ = [
    "check_COLA",
    "check_NOLA",
    "coherence",
    "csd",
    "find_peaks",
    "get_window",
    "hilbert",
    "istft",
    "peak_prominences",
    "peak_widths",
    "periodogram",
    "spectrogram",
    "stft",
    "welch",
]

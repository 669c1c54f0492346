"""scipy.signal's functions, with its names, arguments and defaults, on any device."""

from ._hilbert import hilbert
from ._istft import check_COLA, check_NOLA, istft
from ._stft import spectrogram, stft
from ._welch import coherence, csd, periodogram, welch
from ._windows import get_window

__all__ = [
    "check_COLA",
    "check_NOLA",
    "coherence",
    "csd",
    "get_window",
    "hilbert",
    "istft",
    "periodogram",
    "spectrogram",
    "stft",
    "welch",
]

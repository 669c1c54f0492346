"""scipy.signal's functions, with its names, arguments and defaults, on any device."""

from ._causal import lfilter, lfilter_zi, lfiltic, sosfilt, sosfilt_zi
from ._convolve import convolve, correlate, correlation_lags, fftconvolve, oaconvolve
from ._firwin import firwin, kaiser_atten, kaiser_beta, kaiserord
from ._hilbert import hilbert
from ._iirfilter import bessel, butter, cheby1, cheby2, ellip, iirfilter, iirnotch, iirpeak, tf2sos
from ._istft import check_COLA, check_NOLA, istft
from ._medfilt import medfilt, medfilt2d
from ._peaks import find_peaks, peak_prominences, peak_widths
from ._resample import decimate, resample_poly, upfirdn
from ._responses import freqz, freqz_sos, sosfreqz
from ._stft import spectrogram, stft
from ._welch import coherence, csd, periodogram, welch
from ._windows import get_window
from ._zero_phase import filtfilt, sosfiltfilt

__all__ = [
    "bessel",
    "butter",
    "cheby1",
    "cheby2",
    "check_COLA",
    "check_NOLA",
    "coherence",
    "convolve",
    "correlate",
    "correlation_lags",
    "csd",
    "decimate",
    "ellip",
    "fftconvolve",
    "filtfilt",
    "find_peaks",
    "firwin",
    "freqz",
    "freqz_sos",
    "get_window",
    "hilbert",
    "iirfilter",
    "iirnotch",
    "iirpeak",
    "istft",
    "kaiser_atten",
    "kaiser_beta",
    "kaiserord",
    "lfilter",
    "lfilter_zi",
    "lfiltic",
    "medfilt",
    "medfilt2d",
    "oaconvolve",
    "peak_prominences",
    "peak_widths",
    "periodogram",
    "resample_poly",
    "sosfilt",
    "sosfilt_zi",
    "sosfiltfilt",
    "sosfreqz",
    "spectrogram",
    "stft",
    "tf2sos",
    "upfirdn",
    "welch",
]

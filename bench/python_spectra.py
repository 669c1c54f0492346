"""Transforms and spectra in Python, beside SciPy's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import scipy.fft
import scipy.signal
import sigmill.fft
import sigmill.signal
from python_row import Row

SEGMENT = 1024


def both(name: str, family: str, call: Callable[[Any, Any], Any], **fields: Any) -> Row:
    """`call` takes the module, ours or SciPy's, and the signal."""
    ours, peer = getattr(sigmill, family), getattr(scipy, family)
    return Row(name, partial(call, ours), partial(call, peer), **fields)


def frames(x: Any) -> Any:
    return x.reshape(-1, SEGMENT)


def round_trip(module: Any, x: Any) -> Any:
    return module.istft(module.stft(x, nperseg=SEGMENT)[2])[1]


def pair(name: str) -> Callable[[Any, Any], Any]:
    """Of a signal and itself a sample later."""
    return lambda m, x: getattr(m, name)(x[..., 1:], x[..., :-1], nperseg=SEGMENT)[1]


ROWS = [
    both("fft", "fft", lambda m, x: m.fft(x), is_complex=True),
    both("fft, 1,024", "fft", lambda m, x: m.fft(frames(x)), is_complex=True, c_row="fft-1024"),
    both("fft2", "fft", lambda m, x: m.fft2(frames(x)), is_complex=True),
    both("rfft", "fft", lambda m, x: m.rfft(x)),
    both("irfft", "fft", lambda m, x: m.irfft(x, x.shape[-1]), is_complex=True),
    both("hilbert", "signal", lambda m, x: m.hilbert(x)),
    both(
        "welch, 1,024",
        "signal",
        lambda m, x: m.welch(x, nperseg=SEGMENT)[1],
        target=4,
        c_row="welch-1024",
    ),
    both("periodogram", "signal", lambda m, x: m.periodogram(x)[1]),
    both("csd, 1,024", "signal", pair("csd")),
    both("coherence, 1,024", "signal", pair("coherence")),
    both("spectrogram, 1,024", "signal", lambda m, x: m.spectrogram(x, nperseg=SEGMENT)[2]),
    both("stft, 1,024", "signal", lambda m, x: m.stft(x, nperseg=SEGMENT)[2], c_row="stft-1024"),
    both("stft and istft, 1,024", "signal", round_trip),
]

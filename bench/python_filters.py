"""Filters, convolutions and resampling. Each peer is the same call of SciPy's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.signal
import sigmill.signal
from python_row import Row

SOS = scipy.signal.butter(3, [300, 6000], "bandpass", fs=30000, output="sos")
B, A = scipy.signal.sos2tf(SOS)
TAPS = {count: scipy.signal.firwin(count, 0.2) for count in (9, 33, 129, 513, 2049)}


def row(
    name: str, call: Callable[[Any, Any], Any], c_row: str | None = None, target: float = 4
) -> Row:
    ours, peer = partial(call, sigmill.signal), partial(call, scipy.signal)
    return Row(name, ours, peer, target=target, c_row=c_row)


def kernel(count: int, x: Any) -> Any:
    """In the signal's precision, or SciPy would work in float64."""
    taps = TAPS[count].astype(np.float32 if x.itemsize == 4 else np.float64)
    return taps.reshape((1,) * (x.ndim - 1) + (count,))


def fir(count: int, signal: Any, x: Any) -> Any:
    taps = kernel(count, x).ravel()
    return signal.lfilter(taps, np.ones(1, taps.dtype), x)


def in_blocks(count: int, signal: Any, x: Any) -> Any:
    return signal.oaconvolve(x, kernel(count, x), "same", axes=-1)


ROWS = [
    row("sosfilt, 3 sections", lambda s, x: s.sosfilt(SOS, x), "sosfilt-3"),
    row("sosfilt, with a state", lambda s, x: s.sosfilt(SOS, x, zi=np.ones((3, *x.shape[:-1], 2)))),
    row("sosfiltfilt, 3 sections", lambda s, x: s.sosfiltfilt(SOS, x), "sosfiltfilt-3"),
    row("lfilter, order 6", lambda s, x: s.lfilter(B, A, x)),
    row("lfilter, with a state", lambda s, x: s.lfilter(B, A, x, zi=np.ones((*x.shape[:-1], 6)))),
    row("filtfilt, order 6", lambda s, x: s.filtfilt(B, A, x)),
    *[row(f"lfilter, {count} taps", partial(fir, count), f"fir-{count}") for count in (9, 33)],
    *[
        row(f"oaconvolve, {count} taps", partial(in_blocks, count), f"fir-{count}")
        for count in (129, 513, 2049)
    ],
    row("upfirdn, 3/2, 129 taps", lambda s, x: s.upfirdn(kernel(129, x).ravel(), x, 3, 2)),
    row("resample_poly, 1/12", lambda s, x: s.resample_poly(x, 1, 12, axis=-1), "resample-1-12"),
    row(
        "resample_poly, 160/147",
        lambda s, x: s.resample_poly(x, 160, 147, axis=-1),
        "resample-160-147",
    ),
    row("decimate, 4", lambda s, x: s.decimate(x, 4)),
    row("medfilt, 9", lambda s, x: s.medfilt(x, (1,) * (x.ndim - 1) + (9,))),
    row("fftconvolve, two signals", lambda s, x: s.fftconvolve(x, x, axes=-1), target=1),
]

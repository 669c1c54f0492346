"""Spectra of each of a signal's segments."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _c as c
from .._ops.arguments import choice
from .._ops.arithmetic import complex_plan
from .._types import FLOAT64, Array, View, complex_type, real_type
from .._work import Work, begin
from ._segments import (
    SCALINGS,
    STFT_SCALINGS,
    Detrend,
    Spectrum,
    cut_on_host,
    fit_window,
    frequencies,
    make_plan,
    read_detrend,
    read_spectrum,
    require_host,
    times,
    with_few_axes,
)

_BOUNDARIES = {
    "zeros": c.SGM_EDGE_ZEROS,
    "constant": c.SGM_EDGE_NEAREST,
    "even": c.SGM_EDGE_MIRROR,
    "odd": c.SGM_EDGE_ODD,
    None: c.SGM_EDGE_ZEROS,
}

# What a spectrogram makes of the STFT's values.
_MODES = {
    "psd": None,
    "complex": None,
    "magnitude": c.SGM_COMPLEX_MAGNITUDE,
    "angle": c.SGM_COMPLEX_PHASE,
    "phase": c.SGM_COMPLEX_PHASE,
}


def _is_two_sided(x: View, return_onesided: bool) -> bool:
    if return_onesided and x.dtype.kind == "c":
        warnings.warn("x is complex, so return_onesided is taken to be False", stacklevel=3)
        return True
    return not return_onesided


def _along(detrend: Callable[[Any], Any], axis: int) -> Callable[[NDArray[Any]], Any]:
    """The function gets all segments at once, with their samples along the caller's axis."""

    def change(segments: NDArray[Any]) -> Any:
        order = list(range(segments.ndim - 1))
        order[axis], order[-1] = order[-1], order[axis]  # the channels as the caller has them
        order.append(order.pop(axis))
        order.insert(axis % segments.ndim, segments.ndim - 1)
        return np.transpose(detrend(segments.transpose(order)), np.argsort(order))

    return change


def _segments(
    work: Work, x: View, spectrum: Spectrum, detrend: Detrend, axis: int, is_power: bool
) -> tuple[Array, Array, View]:
    """The frequencies, the times, and [channels..., segments, bins]."""
    count = spectrum.count(x.shape[-1])
    timing = 0.0 if spectrum.centred else spectrum.segment / 2, count, spectrum.hop, spectrum.rate
    if callable(detrend) or spectrum.overlap < 0:
        x, spectrum = cut_on_host(x, spectrum, _along(detrend, axis) if callable(detrend) else None)
    dtype = real_type(x.dtype) if is_power else complex_type(x.dtype)
    result = work.empty((*x.shape[:-1], count, spectrum.bins), dtype)
    function = "sgm_spectrogram_plan" if is_power else "sgm_stft_plan"
    x, spectra = with_few_axes(x, result)
    work.run(work.plan(make_plan, x, function, spectrum), (x,), (spectra,))
    return frequencies(work, spectrum), times(work, *timing), result


def _arranged(work: Work, result: View, axis: int) -> Array:
    """With the bins in the place of the signal's time, and the segments last."""
    result = result.swapaxes(-1, -2)
    return work.give(result if axis == -1 else result.swapaxes(axis % (result.ndim - 1), -2))


def _nothing(work: Work, x: View, axis: int, is_real: bool) -> tuple[Array, Array, Array]:
    """As in SciPy, all the results of an empty signal have its shape."""
    shape = x.swapaxes(axis, -1).shape
    dtype = real_type(x.dtype) if is_real else complex_type(x.dtype)
    f, t, result = (work.give(work.empty(shape, each)) for each in (FLOAT64, FLOAT64, dtype))
    return f, t, result


def _real_function(work: Work, values: View, function: int) -> View:
    flat = values.reshape(-1)
    result = work.empty(flat.shape, real_type(flat.dtype))
    work.run(work.plan(complex_plan, flat, function), (flat,), (result,))
    return result.reshape(values.shape)


def stft(
    x: Array,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
    *,
    device: str | None = None,
) -> tuple[Array, Array, Array]:
    """The frequencies, the times of the segments' centres, and the short-time Fourier transform.

    The bins take the place of `axis`, and the segments are a new last axis. `boundary` extends both
    ends by half a segment, with "zeros", a "constant", or an "even" or "odd" mirror image; None
    leaves them. `padded` then adds zeros to fill the last segment. `scaling` is "spectrum", where a
    tone keeps its amplitude, or "psd". A function as `detrend` gets all segments at once. The other
    arguments are those of `welch`.
    """
    work = begin(device, x)
    signal = work.signal(x, axis)
    if not signal.size:
        return _nothing(work, signal, axis, False)
    window, segment = fit_window(work, window, nperseg, signal.shape[-1], depth=1)
    spectrum = read_spectrum(
        window,
        segment,
        noverlap,
        nfft,
        fs,
        _is_two_sided(signal, return_onesided),
        choice("scaling", scaling, STFT_SCALINGS),
        read_detrend(detrend),
        c.SGM_AVERAGE_MEAN,
        boundary is not None,
        bool(padded),
        choice("boundary", boundary, _BOUNDARIES),
    )
    f, t, result = _segments(work, signal, spectrum, detrend, axis, False)
    return f, t, _arranged(work, result, axis)


def spectrogram(
    x: Array,
    fs: float = 1.0,
    window: Any = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
    *,
    device: str | None = None,
) -> tuple[Array, Array, Array]:
    """The frequencies, the times of the segments' centres, and each segment's spectrum.

    The axes are as in `stft`, and the arguments as in `welch`, but segments overlap by an eighth.
    `mode` is "psd" for the power, "complex" for the transform, or its "magnitude", its "angle", or
    its "phase", which is the angle unwrapped along the bins.
    """
    work = begin(device, x)
    signal = work.signal(x, axis)
    function = choice("mode", mode, _MODES)
    if mode == "phase":
        require_host(signal, "mode='phase'")
    if not signal.size:
        return _nothing(work, signal, axis, mode != "complex")
    window, segment = fit_window(work, window, nperseg, signal.shape[-1], depth=1)
    spectrum = read_spectrum(
        window,
        segment,
        segment // 8 if noverlap is None else noverlap,
        nfft,
        fs,
        _is_two_sided(signal, return_onesided),
        choice("scaling", scaling, SCALINGS),
        read_detrend(detrend),
    )
    f, t, result = _segments(work, signal, spectrum, detrend, axis, mode == "psd")
    if function is not None:
        result = _real_function(work, result, function)
    if mode == "phase":
        work.copy(np.unwrap(result), result)
    return f, t, _arranged(work, result, axis)

"""Spectra that are averaged over a signal's segments."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._ops.arguments import choice
from .._resize import with_length
from .._types import FLOAT64, Array, DType, View, complex_type, real_type
from .._work import Work, begin
from ._segments import (
    AVERAGES,
    SCALINGS,
    Detrend,
    cut_on_host,
    fit_window,
    frequencies,
    make_plan,
    read_detrend,
    read_spectrum,
)


def _one_at_a_time(detrend: Callable[[Any], Any]) -> Callable[[NDArray[Any]], Any]:
    return lambda segments: np.stack([detrend(one) for one in np.moveaxis(segments, -2, 0)], -2)


def _average(
    work: Work,
    function: str,
    signals: Sequence[View],
    fs: float,
    window: Any,
    nperseg: int | None,
    noverlap: int | None,
    nfft: int | None,
    detrend: Detrend,
    return_onesided: bool = True,
    scaling: str = "density",
    average: str = "mean",
) -> tuple[Array | None, View]:
    """The frequencies, if there is any signal, and [channels..., bins] by a plan of the library."""
    x = signals[0]
    dtype = complex_type(x.dtype) if function == "sgm_csd_plan" else real_type(x.dtype)
    if not x.size:
        return None, work.empty(x.shape, dtype)
    window, segment = fit_window(work, window, nperseg, x.shape[-1], depth=2)
    spectrum = read_spectrum(
        window,
        segment,
        noverlap,
        nfft,
        fs,
        not return_onesided or x.dtype.kind == "c",
        choice("scaling", scaling, SCALINGS),
        read_detrend(detrend),
        choice("average", average, AVERAGES),
    )
    if callable(detrend) or spectrum.overlap < 0:
        change = _one_at_a_time(detrend) if callable(detrend) else None
        cuts = [cut_on_host(signal, spectrum, change) for signal in signals]
        signals, spectrum = [signal for signal, _ in cuts], cuts[0][1]
    result = work.empty((*x.shape[:-1], spectrum.bins), dtype)
    work.run(work.plan(make_plan, signals[0], function, spectrum), signals, (result,))
    return frequencies(work, spectrum), result


def _results(work: Work, f: Array | None, result: View) -> tuple[Array, Array]:
    """As in SciPy, the frequencies of an empty signal have its shape."""
    return work.give(work.empty(result.shape, FLOAT64)) if f is None else f, work.give(result)


def _time_last(work: Work, x: Array, axis: int) -> View:
    """Unlike `work.signal`, it leaves the channels' axes in their order, for broadcasting."""
    view = work.take(x)
    if not -view.ndim <= axis < view.ndim:
        raise IndexError(f"axis is {axis}, but a signal has only {view.ndim} axes")
    if axis != -1:
        view = np.moveaxis(view, axis, -1)
    return work.signal(view)


def _restore(result: View, axis: int) -> View:
    """Undoes `_time_last`."""
    return result if axis == -1 else np.moveaxis(result, -1, axis)


def _alike(work: Work, x: View, channels: tuple[int, ...], length: int, dtype: DType) -> View:
    x = with_length(work, x, length)
    if x.shape[:-1] == channels and x.dtype == dtype:
        return x
    result = work.empty((*channels, length), dtype)
    work.copy(x, result)
    return result


def _paired(work: Work, x: View, y: View) -> Sequence[View]:
    """Two signals with the same channels, length and type."""
    if x.shape == y.shape and x.dtype == y.dtype:
        return x, y
    try:
        channels = np.broadcast_shapes(x.shape[:-1], y.shape[:-1])
    except ValueError:
        raise ValueError(
            f"x and y cannot be broadcast: their channels are {x.shape[:-1]} and {y.shape[:-1]}"
        ) from None
    lengths, dtype = (x.shape[-1], y.shape[-1]), np.promote_types(x.dtype, y.dtype)
    return [_alike(work, each, channels, min(lengths) and max(lengths), dtype) for each in (x, y)]


def welch(
    x: Array,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
    *,
    device: str | None = None,
) -> tuple[Array, Array]:
    """The frequencies, and the power at each, averaged over overlapping segments.

    `fs` is the sample rate. `window` is what `get_window` takes, or the values. A segment has
    `nperseg` samples (256, or the window's length), shares `noverlap` (half) with the next, and is
    filled with zeros to `nfft`. `detrend` is "constant", "linear", False, or a function of one
    segment. `scaling` is "density" for power a hertz, or "spectrum"; `average` is "mean" or
    "median". The spectrum of a complex signal is always two-sided. Its bins take the place of
    `axis`. `device` names where to compute.
    """
    work = begin(device, x)
    options = fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, average
    f, power = _average(work, "sgm_welch_plan", (work.signal(x, axis),), *options)
    return _results(work, f, power.swapaxes(axis, -1))


def periodogram(
    x: Array,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    *,
    device: str | None = None,
) -> tuple[Array, Array]:
    """`welch` with the whole signal as one segment, which is cut or filled with zeros to `nfft`."""
    work = begin(device, x)
    signal = work.signal(x, axis)
    if nfft is not None and nfft > 0:
        signal = signal[..., : int(nfft)]
    window = "boxcar" if window is None else window
    options = fs, window, signal.shape[-1], 0, nfft, detrend, return_onesided, scaling
    f, power = _average(work, "sgm_welch_plan", (signal,), *options)
    return _results(work, f, power.swapaxes(axis, -1))


def csd(
    x: Array,
    y: Array,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
    *,
    device: str | None = None,
) -> tuple[Array, Array]:
    """The frequencies, and the cross-spectrum: conj(X) Y, averaged over segments as in `welch`.

    The channels of `x` and `y` are broadcast, and the shorter signal is filled with zeros. The
    result is complex, unless `y` is the very same object as `x`.
    """
    work = begin(device, x, y)
    options = fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, average
    first = _time_last(work, x, axis)
    if y is x:
        f, result = _average(work, "sgm_welch_plan", (first,), *options)
    else:
        signals = _paired(work, first, _time_last(work, y, axis))
        f, result = _average(work, "sgm_csd_plan", signals, *options)
    return _results(work, f, _restore(result, axis))


def coherence(
    x: Array,
    y: Array,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    axis: int = -1,
    *,
    device: str | None = None,
) -> tuple[Array, Array]:
    """The frequencies, and the squared magnitude of `csd` over the two signals' `welch`."""
    work = begin(device, x, y)
    options = fs, window, nperseg, noverlap, nfft, detrend
    first, second = _time_last(work, x, axis), _time_last(work, y, axis)
    signals = _paired(work, first, second)
    lengths = first.shape[-1], second.shape[-1]
    if lengths[0] == lengths[1] or not signals[0].size:
        f, result = _average(work, "sgm_coherence_plan", signals, *options)
        return _results(work, f, _restore(result, axis))

    # Each power is that of a signal without its zeros. Spectra are small enough for the host.
    f, cross = _average(work, "sgm_csd_plan", signals, *options)
    ratio = np.abs(work.to_host(cross)) ** 2
    for signal, length in zip(signals, lengths, strict=True):
        _, power = _average(work, "sgm_welch_plan", (signal[..., :length],), *options)
        if power.shape != cross.shape:
            raise ValueError(f"x and y have {lengths} samples; nperseg must not exceed either")
        ratio /= work.to_host(power)
    work.copy(ratio, power)
    return _results(work, f, _restore(power, axis))

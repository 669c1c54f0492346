"""How the spectral functions cut a signal into segments, and what they make of their options."""

import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import _c as c
from .._handle import Handle
from .._ops.arguments import choice
from .._types import FLOAT64, Array, View
from .._work import Work, new_plan
from ._coefficients import rate_of
from ._windows import Values, get_window

Detrend: TypeAlias = str | bool | Callable[[Any], Any] | None

# What get_window takes, or else the bytes of the float64 values. Either can key a cache.
WindowKey: TypeAlias = str | tuple[Any, ...] | bytes

DEFAULT_SEGMENT = 256

# More times than these are not worth the memory that keeping them takes.
_REMEMBERED_TIMES = 1 << 17

AVERAGES = {"mean": c.SGM_AVERAGE_MEAN, "median": c.SGM_AVERAGE_MEDIAN}
SCALINGS = {"density": c.SGM_SCALING_DENSITY, "spectrum": c.SGM_SCALING_SPECTRUM}
STFT_SCALINGS = {"spectrum": c.SGM_SCALING_SPECTRUM, "psd": c.SGM_SCALING_DENSITY}
_DETRENDS = {
    False: c.SGM_DETREND_NONE,
    None: c.SGM_DETREND_NONE,
    "constant": c.SGM_DETREND_CONSTANT,
    "c": c.SGM_DETREND_CONSTANT,
    "linear": c.SGM_DETREND_LINEAR,
    "l": c.SGM_DETREND_LINEAR,
}

# numpy.pad's words for the library's edges.
_PADS: dict[int, dict[str, Any]] = {
    c.SGM_EDGE_ZEROS: {"mode": "constant"},
    c.SGM_EDGE_NEAREST: {"mode": "edge"},
    c.SGM_EDGE_MIRROR: {"mode": "reflect"},
    c.SGM_EDGE_ODD: {"mode": "reflect", "reflect_type": "odd"},
}


class Spectrum(NamedTuple):
    """The fields of an sgm_spectrum_options, but the overlap may be negative."""

    window: WindowKey
    segment: int
    overlap: int
    fft_length: int
    rate: float
    two_sided: bool
    scaling: int
    detrend: int = c.SGM_DETREND_NONE
    average: int = c.SGM_AVERAGE_MEAN
    centred: bool = False
    padded: bool = False
    edge: int = c.SGM_EDGE_ZEROS

    @property
    def hop(self) -> int:
        return self.segment - self.overlap

    @property
    def margin(self) -> int:
        return self.segment // 2 if self.centred else 0

    @property
    def bins(self) -> int:
        return self.fft_length if self.two_sided else self.fft_length // 2 + 1

    def count(self, samples: int) -> int:
        """The segments of a signal of this length."""
        rest = samples + 2 * self.margin - self.segment
        return 1 + (rest + (-rest % self.hop % self.segment if self.padded else 0)) // self.hop


def read_detrend(detrend: Detrend) -> int:
    """A function is not the library's to apply: see `cut_on_host`."""
    return c.SGM_DETREND_NONE if callable(detrend) else choice("detrend", detrend, _DETRENDS)


def read_segment(nperseg: float) -> int:
    if not 1 <= (segment := int(nperseg)) <= c.SGM_MAX_FFT_LENGTH:
        raise ValueError(f"nperseg is {nperseg}; 1 to 2^28 are allowed")
    return segment


def read_window(work: Work, window: Any, segment: int | None) -> tuple[WindowKey, int]:
    """The window and its length. A named one needs a `segment`, and values must agree with it."""
    if isinstance(window, str | tuple) and segment is not None:
        if isinstance(window, str) or all(map(np.isscalar, window)):
            return window, segment
        window = get_window(window, segment)
    values = window if isinstance(window, np.ndarray) else work.to_host(work.take(window))
    if values.ndim != 1:
        raise ValueError(f"window has {values.ndim} axes; it must have one, or be a name")
    if values.dtype.kind == "c":
        raise NotImplementedError(f"window is {values.dtype}; only real windows are supported")
    if segment not in (None, len(values)):
        raise ValueError(f"nperseg is {segment}, but the window has {len(values)} values")
    return values.astype(FLOAT64, copy=False).tobytes(), read_segment(len(values))


def fit_window(
    work: Work, window: Any, nperseg: int | None, samples: int, depth: int
) -> tuple[WindowKey, int]:
    """As `read_window`, for a signal. The public function is `depth` calls above this one."""
    segment = None if nperseg is None else read_segment(nperseg)
    if isinstance(window, str | tuple) and (segment := segment or DEFAULT_SEGMENT) > samples:
        warnings.warn(
            f"nperseg={segment} is greater than the signal's length, so {samples} is used",
            stacklevel=depth + 2,
        )
        segment = samples
    key, segment = read_window(work, window, segment)
    if segment > samples:
        raise ValueError(f"the window has {segment} values, and the signal only {samples}")
    return key, segment


def window_values(window: WindowKey, segment: int) -> Values:
    values: Values = (
        np.frombuffer(window) if isinstance(window, bytes) else get_window(window, segment)
    )
    return np.ascontiguousarray(values)


def read_overlap(noverlap: float | None, segment: int, default: int) -> int:
    if (overlap := default if noverlap is None else int(noverlap)) >= segment:
        raise ValueError(f"noverlap is {noverlap}; it must be less than nperseg, {segment}")
    return overlap


def read_fft_length(nfft: float | None, segment: int) -> int:
    if not segment <= (length := segment if nfft is None else int(nfft)) <= c.SGM_MAX_FFT_LENGTH:
        raise ValueError(f"nfft is {nfft}; it must be from nperseg, {segment}, to 2^28")
    return length


@lru_cache(maxsize=128)
def _spectrum(
    window: WindowKey,
    segment: int,
    noverlap: int | None,
    nfft: int | None,
    fs: float,
    two_sided: bool,
    *codes: Any,
) -> Spectrum:
    overlap = read_overlap(noverlap, segment, segment // 2)
    length = read_fft_length(nfft, segment)
    return Spectrum(window, segment, overlap, length, rate_of(fs), two_sided, *codes)


def read_spectrum(*fields: Any) -> Spectrum:
    """From the fields of a Spectrum, of which the overlap, length and rate are as the caller gave
    them. Checking those anew would be a good part of a small call's time."""
    try:
        return _spectrum(*fields)
    except TypeError:  # NumPy's arrays have no hash, even if they hold one number
        return _spectrum.__wrapped__(*fields)


def make_plan(device: Handle, x: c.sgm_array, function: str, spectrum: Spectrum) -> Handle:
    """`function` names one of the library's plans of spectra."""
    values = window_values(spectrum.window, spectrum.segment)
    fields = {**spectrum._asdict(), "window": values.ctypes.data}
    return new_plan(getattr(c, function), device, x, c.SGM_SPECTRUM_DEFAULTS(**fields))


def with_few_axes(signal: View, spectra: View) -> tuple[View, View]:
    """Merges the channels' axes if the library cannot take them all. Both must then be dense."""
    if spectra.ndim <= c.SGM_MAX_AXES:
        return signal, spectra
    return signal.reshape((-1, signal.shape[-1])), spectra.reshape((-1, *spectra.shape[-2:]))


def require_host(x: View, what: str) -> None:
    if not isinstance(x, np.ndarray):
        raise NotImplementedError(f"{what} is supported only for arrays in host memory")


def cut_on_host(
    x: View, spectrum: Spectrum, change: Callable[[NDArray[Any]], Any] | None
) -> tuple[View, Spectrum]:
    """For what the library cannot cut by itself: a signal of the segments laid end to end, and the
    options for that. `change` gets them first, as [channels..., segments, samples]."""
    require_host(x, "a function as detrend, or a negative noverlap,")
    count, channels = spectrum.count(x.shape[-1]), [(0, 0)] * (x.ndim - 1)
    if spectrum.centred:
        x = np.pad(x, [*channels, (spectrum.margin, spectrum.margin)], **_PADS[spectrum.edge])
    if (missing := (count - 1) * spectrum.hop + spectrum.segment - x.shape[-1]) > 0:
        x = np.pad(x, [*channels, (0, missing)])
    sliding = np.lib.stride_tricks.sliding_window_view(x, spectrum.segment, -1)
    segments = sliding[..., :: spectrum.hop, :].copy()
    if change:
        changed = np.asarray(change(segments))
        if changed.shape != segments.shape:
            raise ValueError("detrend must give an array of the shape that it is given")
        np.copyto(segments, changed)
    joined = segments.reshape(*x.shape[:-1], count * spectrum.segment)
    return joined, spectrum._replace(overlap=0, centred=False, padded=False)


def _frequencies(length: int, rate: float, two_sided: bool) -> Values:
    return np.asarray((np.fft.fftfreq if two_sided else np.fft.rfftfreq)(length, 1 / rate))


def _times(first: float, count: int, step: int, rate: float) -> Values:
    values = np.arange(first, first + count * step, step, dtype=FLOAT64)
    values /= rate
    return values


@lru_cache(maxsize=8)
def _scale_values(make: Callable[..., Values], *arguments: float) -> Values:
    return make(*arguments)


def _scale(work: Work, *key: Any) -> Array:
    values = _scale_values(*key)
    result = work.empty(values.shape, FLOAT64)
    work.copy(work.resident(key, values), result)
    return work.give(result)


def frequencies(work: Work, spectrum: Spectrum) -> Array:
    """Of the bins, as the caller's kind of array."""
    return _scale(work, _frequencies, spectrum.fft_length, spectrum.rate, spectrum.two_sided)


def times(work: Work, first: float, count: int, step: int, rate: float) -> Array:
    """Of evenly spaced samples, in seconds."""
    if count > _REMEMBERED_TIMES:
        return work.give(_times(first, count, step, rate))
    return _scale(work, _times, first, count, step, rate)

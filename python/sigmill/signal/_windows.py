"""get_window: the library's windows, and those of SciPy's that only Python offers."""

import inspect
import numbers
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _c as c
from .._types import Array

Values: TypeAlias = NDArray[np.float64]
Window: TypeAlias = str | float | tuple[Any, ...]


def _of_library(kind: int, count: int, parameter: float = 0.0, /) -> Values:
    values = np.empty(count)
    c.sgm_window(kind, float(parameter), False, count, values.ctypes.data)
    return values


def _plain(kind: int) -> Callable[[int], Values]:
    return lambda count: _of_library(kind, count)


def _from_centre(count: int) -> Values:
    return np.abs(np.arange(count, dtype=float) - (count - 1) / 2)


def _reach(count: int) -> Values:
    """0 at the centre, and 1 at both ends."""
    return _from_centre(count) / ((count - 1) / 2)


def _general_cosine(count: int, a: ArrayLike) -> Values:
    angle, total = np.pi * _reach(count), np.zeros(count)
    for k, weight in enumerate(np.asarray(a, float)):
        total += weight * np.cos(k * angle)
    return total


def _barthann(count: int) -> Values:
    x = _reach(count)
    return 0.62 - 0.24 * x + 0.38 * np.cos(np.pi * x)


def _bohman(count: int) -> Values:
    x = _reach(count)
    return np.where(x < 1, (1 - x) * np.cos(np.pi * x) + np.sin(np.pi * x) / np.pi, 0)


def _parzen(count: int) -> Values:
    x = _from_centre(count) / (count / 2)
    return np.where(x <= 0.5, 1 - 6 * x**2 * (1 - x), 2 * (1 - x) ** 3)


def _exponential(count: int, center: float | None = None, tau: float = 1.0) -> Values:
    distance = _from_centre(count) if center is None else np.abs(np.arange(count) - center)
    return np.exp(-distance / tau)


def _general_gaussian(count: int, p: float, sig: float) -> Values:
    return np.exp(-0.5 * (_from_centre(count) / abs(sig)) ** (2 * p))


def _kaiser_bessel_derived(count: int, beta: float) -> Values:
    sums = np.cumsum(_of_library(c.SGM_WINDOW_KAISER, count // 2 + 1, beta))
    rising = np.sqrt(sums[:-1] / sums[-1])
    return np.concatenate([rising, rising[::-1]])


def _chebwin(count: int, at: float) -> Values:
    """Its spectrum is a Chebyshev polynomial, which is sampled and transformed back."""
    if abs(at) < 45:
        warnings.warn(
            f"a Chebyshev window of {abs(at)} dB is poor for spectra; use 45 dB or more",
            stacklevel=3,
        )
    degree, angle = count - 1, np.pi * np.arange(count) / count
    x = np.cosh(np.arccosh(10 ** (abs(at) / 20)) / degree) * np.cos(angle)
    spectrum = np.cos(degree * np.arccos(x + 0j)).real
    values = np.fft.ifft(spectrum * np.exp(-1j * degree * angle)).real
    values += values[::-1]
    return np.asarray(values / values.max())


def _taylor(count: int, nbar: int = 4, sll: float = 30, norm: bool = True) -> Values:
    """A cosine series whose first nulls are moved to those of a Chebyshev pattern."""
    spread = (np.arccosh(10 ** (sll / 20)) / np.pi) ** 2
    terms = np.arange(1, nbar)
    nulls = nbar**2 * (spread + (terms - 0.5) ** 2) / (spread + (nbar - 0.5) ** 2)
    weights = np.array(
        [
            (-1) ** (m + 1) * np.prod(1 - m**2 / nulls) / np.prod(1 - (m / terms[terms != m]) ** 2)
            for m in terms
        ]
    )
    values = 1 + weights @ np.cos(2 * np.pi * np.outer(terms, _from_centre(count)) / count)
    return np.asarray(values / (1 + weights.sum()) if norm else values)


def _solve_tridiagonal(diagonal: Values, beside: Values, right: Values) -> Values:
    pivots, x, links = diagonal.tolist(), right.tolist(), beside.tolist()
    for i, link in enumerate(links):
        pivots[i + 1] -= link * link / pivots[i]
        x[i + 1] -= link * x[i] / pivots[i]
    x[-1] /= pivots[-1] or np.finfo(float).eps
    for i in reversed(range(len(links))):
        x[i] = (x[i] - links[i] * x[i + 1]) / pivots[i]
    return np.array(x)


def _dpss(count: int, NW: float) -> Values:
    """The top eigenvector of Slepian's tridiagonal matrix. A Kaiser window is so near to it that
    a few steps of Rayleigh quotient iteration reach it."""
    if not 0 < NW < count / 2:
        raise ValueError(f"NW is {NW}; it must be above 0 and below half the window's length")
    diagonal = _from_centre(count) ** 2 * np.cos(2 * np.pi * NW / count)
    beside = np.arange(1, count) * np.arange(count - 1, 0, -1) / 2
    values = _of_library(c.SGM_WINDOW_KAISER, count, np.pi * NW)
    for _ in range(6):
        values /= np.linalg.norm(values)
        quotient = diagonal @ values**2 + 2 * beside @ (values[1:] * values[:-1])
        values = np.abs(_solve_tridiagonal(diagonal - quotient, beside, values))
    # With an even length the peak lies between two samples.
    return np.asarray(values / values.max() * (1 if count % 2 else count**2 / (count**2 + NW)))


# Each takes a length of 2 or more and then the window's parameters, and gives the symmetric form.
_WINDOWS: dict[str, Callable[..., Values]] = {
    "barthann|brthan|bth": _barthann,
    "bartlett|bart|brt": _plain(c.SGM_WINDOW_BARTLETT),
    "blackman|black|blk": _plain(c.SGM_WINDOW_BLACKMAN),
    "blackmanharris|blackharr|bkh": _plain(c.SGM_WINDOW_BLACKMANHARRIS),
    "bohman|bman|bmn": _bohman,
    "boxcar|box|ones|rect|rectangular": _plain(c.SGM_WINDOW_BOXCAR),
    "chebwin|cheb": _chebwin,
    "cosine|halfcosine": _plain(c.SGM_WINDOW_COSINE),
    "dpss": _dpss,
    "exponential|poisson": _exponential,
    "flattop|flat|flt": _plain(c.SGM_WINDOW_FLATTOP),
    "gaussian|gauss|gss": lambda count, std: _of_library(c.SGM_WINDOW_GAUSSIAN, count, abs(std)),
    "general_cosine": _general_cosine,
    "general_gaussian|general_gauss|ggs": _general_gaussian,
    "general_hamming": lambda count, alpha: _general_cosine(count, [alpha, 1 - alpha]),
    "hamming|hamm|ham": _plain(c.SGM_WINDOW_HAMMING),
    "hann|han": _plain(c.SGM_WINDOW_HANN),
    "kaiser|ksr": lambda count, beta: _of_library(c.SGM_WINDOW_KAISER, count, beta),
    "kaiser_bessel_derived|kbd": _kaiser_bessel_derived,
    "lanczos|sinc": lambda count: np.sinc(_reach(count)),
    "nuttall|nutl|nut": _plain(c.SGM_WINDOW_NUTTALL),
    "parzen|parz|par": _parzen,
    "taylor|taylorwin": _taylor,
    "triang|triangle|tri": _plain(c.SGM_WINDOW_TRIANG),
    "tukey|tuk": lambda count, alpha=0.5: _of_library(c.SGM_WINDOW_TUKEY, count, alpha),
}
_BY_NAME = {name: shape for names, shape in _WINDOWS.items() for name in names.split("|")}


def _parse(window: Window, periodic: bool) -> tuple[Callable[..., Values], list[Any], bool]:
    """The window's function, its parameters, and whether it is periodic."""
    if isinstance(window, numbers.Real):
        window = ("kaiser", window)
    parts = (window,) if isinstance(window, str) else window
    if not (isinstance(parts, tuple) and parts and isinstance(parts[0], str)):
        raise ValueError(
            f"window is {window!r}; it must be a name, a tuple of a name and parameters, or the "
            "beta of a Kaiser window"
        )
    name, *parameters = parts
    if name.endswith(("_periodic", "_symmetric")):
        name, _, form = name.rpartition("_")
        periodic = form == "periodic"
    if (shape := _BY_NAME.get(name.replace(" ", "_"))) is None:
        known = ", ".join(names.partition("|")[0] for names in _WINDOWS)
        raise ValueError(f"{name!r} is not a window; use one of {known}")
    wanted = list(inspect.signature(shape).parameters.values())[1:]
    if not sum(p.default is p.empty for p in wanted) <= len(parameters) <= len(wanted):
        takes = ", ".join(p.name for p in wanted) or "no parameters"
        raise ValueError(f"window is {window!r}, but {name} takes {takes}")
    return shape, parameters, periodic


def designed(values: NDArray[Any], xp: Any, device: Any) -> Array:
    """A design as an array of the namespace `xp`, on a device of that namespace."""
    if xp is None or xp is np:
        if device not in (None, "cpu"):
            raise ValueError(f"device is {device!r}; a design is in host memory unless xp is given")
        return values
    return xp.asarray(values) if device is None else xp.asarray(values, device=device)


def get_window(
    window: Window, Nx: int, fftbins: bool = True, *, xp: Any = None, device: Any = None
) -> Array:
    """`Nx` values of a window, in float64.

    `window` is a name ("hann"), a name with its parameters (("kaiser", 8)), or a number, which is
    a Kaiser window's beta. It is periodic, as spectra want, unless `fftbins` is false or the name
    ends in "_symmetric". `xp` and `device` say what kind of array to give, as in SciPy.
    """
    if not isinstance(Nx, numbers.Integral) or not 0 < Nx <= c.SGM_MAX_FFT_LENGTH:
        raise ValueError(f"Nx is {Nx!r}; it must be an integer from 1 to 2^28")
    if not isinstance(fftbins, bool | np.bool_):
        raise ValueError(f"fftbins is {fftbins!r}; it must be True or False")
    shape, parameters, periodic = _parse(window, bool(fftbins))
    if shape is _kaiser_bessel_derived and (periodic or Nx % 2):
        raise ValueError("a Kaiser-Bessel derived window must be symmetric and of even length")
    if shape is _exponential and not periodic and parameters and parameters[0] is not None:
        raise ValueError("a symmetric exponential window's center must be None")
    values = np.ones(1) if Nx == 1 else shape(int(Nx) + periodic, *parameters)[:Nx]
    return designed(values, xp, device)

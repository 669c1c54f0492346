"""Transforms along several axes."""

from .._types import Array
from ._transform import FFT, HFFT, IFFT, IHFFT, IRFFT, RFFT, Integers, along_axes


def fftn(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The discrete Fourier transform along `axes`, or else along the last len(s) axes, or all.

    `x` is cut or filled with zeros to the lengths `s`, where -1 keeps an axis as it is. The other
    arguments are those of `fft`.
    """
    return along_axes(FFT, x, s, axes, norm, overwrite_x, workers, plan, device)


def ifftn(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The inverse of `fftn`, whose arguments it has."""
    return along_axes(IFFT, x, s, axes, norm, overwrite_x, workers, plan, device)


def rfftn(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The `fftn` of real values, with the bins 0 to n // 2 of the last of the axes."""
    return along_axes(RFFT, x, s, axes, norm, overwrite_x, workers, plan, device)


def irfftn(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The real values of the lengths `s` whose `rfftn` is `x`."""
    return along_axes(IRFFT, x, s, axes, norm, overwrite_x, workers, plan, device)


def hfftn(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The real `fftn` of a Hermitian signal, of which `x` holds half along the last axis listed."""
    return along_axes(HFFT, x, s, axes, norm, overwrite_x, workers, plan, device)


def ihfftn(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = None,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The inverse of `hfftn`."""
    return along_axes(IHFFT, x, s, axes, norm, overwrite_x, workers, plan, device)


def fft2(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """`fftn`, by default along the last two axes."""
    return along_axes(FFT, x, s, axes, norm, overwrite_x, workers, plan, device)


def ifft2(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """`ifftn`, by default along the last two axes."""
    return along_axes(IFFT, x, s, axes, norm, overwrite_x, workers, plan, device)


def rfft2(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """`rfftn`, by default along the last two axes."""
    return along_axes(RFFT, x, s, axes, norm, overwrite_x, workers, plan, device)


def irfft2(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """`irfftn`, by default along the last two axes."""
    return along_axes(IRFFT, x, s, axes, norm, overwrite_x, workers, plan, device)


def hfft2(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """`hfftn`, by default along the last two axes."""
    return along_axes(HFFT, x, s, axes, norm, overwrite_x, workers, plan, device)


def ihfft2(
    x: Array,
    s: Integers | None = None,
    axes: Integers | None = (-2, -1),
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """`ihfftn`, by default along the last two axes."""
    return along_axes(IHFFT, x, s, axes, norm, overwrite_x, workers, plan, device)

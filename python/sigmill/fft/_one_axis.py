"""Transforms along one axis."""

from .._types import Array
from ._transform import FFT, HFFT, IFFT, IHFFT, IRFFT, RFFT, along_axis


def fft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The discrete Fourier transform along one axis.

    `x` is cut or filled with zeros to `n` values first. `norm` names the direction that is divided
    by `n`: "backward" (the default), "forward", or "ortho" for both by its root. `overwrite_x` lets
    the result take the memory of `x`. `workers` is the most CPU threads to use, in place of
    `sigmill.get_threads()`. `plan` must be None. `device` names where to compute.
    """
    return along_axis(FFT, x, n, axis, norm, overwrite_x, workers, plan, device)


def ifft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The inverse of `fft`, whose arguments it has."""
    return along_axis(IFFT, x, n, axis, norm, overwrite_x, workers, plan, device)


def rfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The bins 0 to n // 2 of the `fft` of real values, which imply the others."""
    return along_axis(RFFT, x, n, axis, norm, overwrite_x, workers, plan, device)


def irfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The `n` real values whose `rfft` is `x`. Without `n`, they are 2 * (bins - 1)."""
    return along_axis(IRFFT, x, n, axis, norm, overwrite_x, workers, plan, device)


def hfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The `n` real bins of the `fft` of a Hermitian signal, whose first half is `x`."""
    return along_axis(HFFT, x, n, axis, norm, overwrite_x, workers, plan, device)


def ihfft(
    x: Array,
    n: int | None = None,
    axis: int = -1,
    norm: str | None = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: None = None,
    device: str | None = None,
) -> Array:
    """The inverse of `hfft`: the values 0 to n // 2 of the `ifft` of real values."""
    return along_axis(IHFFT, x, n, axis, norm, overwrite_x, workers, plan, device)

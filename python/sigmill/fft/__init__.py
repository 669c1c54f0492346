"""scipy.fft's Fourier transforms, with its names, arguments and defaults, on any device.

The module is also a back end for SciPy: `with scipy.fft.set_backend(sigmill.fft): ...`
"""

from ._backend import serve as __ua_function__
from ._bins import fftfreq, fftshift, ifftshift, next_fast_len, prev_fast_len, rfftfreq
from ._one_axis import fft, hfft, ifft, ihfft, irfft, rfft
from ._several_axes import (
    fft2,
    fftn,
    hfft2,
    hfftn,
    ifft2,
    ifftn,
    ihfft2,
    ihfftn,
    irfft2,
    irfftn,
    rfft2,
    rfftn,
)

__ua_domain__ = "numpy.scipy.fft"

__all__ = [
    "__ua_domain__",
    "__ua_function__",
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "hfft2",
    "hfftn",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "next_fast_len",
    "prev_fast_len",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

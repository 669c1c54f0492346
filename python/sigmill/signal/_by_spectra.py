"""Convolution as a product of whole spectra, for two arrays that are both large."""

from .. import _c as c
from .._ops.arguments import dense
from .._ops.arithmetic import complex_plan
from .._resize import resized
from .._types import DType, View, complex_type
from .._work import Work
from ..fft._transform import Job, transformed
from ._extents import Extents, Sizes

_KINDS = {"cc": c.SGM_FFT_COMPLEX, "fc": c.SGM_FFT_FROM_REAL, "cf": c.SGM_FFT_TO_REAL}


def _transform(
    work: Work, x: View, axes: Sizes, inverse: bool, shape: list[int], dtype: DType
) -> View:
    """A complex `x` may be overwritten."""
    kind = _KINDS[x.dtype.kind + dtype.kind]
    job = Job(kind, inverse, c.SGM_NORM_BACKWARD, axes, x.shape, x.dtype, tuple(shape), dtype)
    return transformed(work, job, x, True)


def _lengths(extents: Extents) -> list[int]:
    """Results may wrap around onto those that are not kept. Even lengths suit real transforms."""
    lengths = list(extents.full)
    for i in extents.axes:
        least = max(extents.full[i] - extents.first[i], extents.first[i] + extents.shape[i])
        lengths[i] = 2 * c.sgm_fft_fast_length(-(-least // 2))
    return lengths


def _spectrum(work: Work, x: View, lengths: list[int], axes: Sizes, dtype: DType) -> View:
    """Broadcast along the other axes."""
    own = [n if i in axes else x.shape[i] for i, n in enumerate(lengths)]
    spectrum = resized(work, x, own, dtype)
    if axes and dtype.kind != "c":
        own[axes[-1]] = own[axes[-1]] // 2 + 1
    if axes:
        spectrum = _transform(work, spectrum, axes, False, own, complex_type(dtype))
    shape = tuple(own[i] if i in axes else n for i, n in enumerate(lengths))
    if spectrum.shape == shape and spectrum.dtype.kind == "c":
        return spectrum
    return dense(work, spectrum, shape, complex_type(dtype))


def by_spectra(work: Work, one: View, other: View, extents: Extents, dtype: DType) -> View:
    axes, lengths = extents.axes, _lengths(extents)
    product, factor = (_spectrum(work, x, lengths, axes, dtype) for x in (one, other))
    plan = work.plan(complex_plan, product, c.SGM_COMPLEX_MULTIPLY)
    work.run(plan, [product, factor], [product])
    del factor
    if axes:
        y = _transform(work, product, axes, True, lengths, dtype)
    else:
        y = product if dtype.kind == "c" else product.real
    return dense(work, y[extents.kept], extents.shape, dtype)

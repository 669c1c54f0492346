"""Convolution as a product of whole spectra, for two arrays that are both large."""

import ctypes

from .. import _c as c
from .._handle import Handle
from .._ops.arguments import dense
from .._resize import resized
from .._types import DType, View, complex_type, layout_of
from .._work import Work, new_plan
from ._extents import Extents, Sizes


def _transform_plan(
    device: Handle, x: c.sgm_array, y: bytes, kind: int, inverse: bool, axes: Sizes, _: int
) -> Handle:
    listed = (ctypes.c_int * len(axes))(*axes)
    options = c.SGM_FFT_DEFAULTS(
        kind=kind, inverse=inverse, axes=ctypes.addressof(listed), axis_count=len(axes)
    )
    return new_plan(c.sgm_fft_plan, device, x, c.sgm_array.from_buffer_copy(y), options)


def _transform(work: Work, x: View, y: View, axes: Sizes, inverse: bool) -> None:
    kinds = {"cc": c.SGM_FFT_COMPLEX, "fc": c.SGM_FFT_FROM_REAL, "cf": c.SGM_FFT_TO_REAL}
    key = (layout_of(y.dtype, y.shape, y.strides), kinds[x.dtype.kind + y.dtype.kind], inverse)
    work.run(work.plan(_transform_plan, x, *key, axes, x.shape[-1]), [x], [y])


def _product_plan(device: Handle, x: c.sgm_array) -> Handle:
    return new_plan(c.sgm_complex_plan, device, x, c.SGM_COMPLEX_DEFAULTS())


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
    spectrum = padded = resized(work, x, own, dtype)
    if axes and dtype.kind != "c":
        own[axes[-1]] = own[axes[-1]] // 2 + 1
        spectrum = work.empty(own, complex_type(dtype))
    if axes:
        _transform(work, padded, spectrum, axes, False)
    shape = tuple(own[i] if i in axes else n for i, n in enumerate(lengths))
    if spectrum.shape == shape and spectrum.dtype.kind == "c":
        return spectrum
    return dense(work, spectrum, shape, complex_type(dtype))


def by_spectra(work: Work, one: View, other: View, extents: Extents, dtype: DType) -> View:
    axes, lengths = extents.axes, _lengths(extents)
    product, factor = (_spectrum(work, x, lengths, axes, dtype) for x in (one, other))
    work.run(work.plan(_product_plan, product), [product, factor], [product])
    del factor
    y = product if dtype.kind == "c" else product.real
    if axes:
        y = y if dtype.kind == "c" else work.empty(lengths, dtype)
        _transform(work, product, y, axes, True)
    return dense(work, y[extents.kept], extents.shape, dtype)

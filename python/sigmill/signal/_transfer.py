"""Running a filter that is given as polynomials b and a, in powers of the delay.

SciPy's state `zi` is one more polynomial: the output is (b x + zi) / a. Most filters run as
sections, whose states map to `zi` and back. The others run as that formula, in float64.
"""

from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np

from .. import _c as c
from .._ops.arguments import Host
from .._resize import with_length
from .._types import COMPLEX128, FLOAT64, View
from .._work import Work, begin
from . import _sections
from ._coefficients import factored, normalized, real_if_possible
from ._taps import convolved

# A longer numerator, if the denominator is shorter too, is faster and more accurate as taps.
_MOST_FACTORED_TAPS = 17

_MOST_POLES = 2 * c.SGM_MAX_SECTIONS

# States keep their sections in one order, in which more of them than this may round badly.
_MOST_RESUMED_SECTIONS = 8

# What may be lost, of a state's size, on its way to the sections and back.
_MOST_STATE_ERROR = 1e-8


class Transfer(NamedTuple):
    """a[0] is 1, and `a` does not end in zeros."""

    b: Host
    a: Host
    order: int  # the length of a state
    sections: Host | None  # None if it has no poles, or is not to be factored


def _without_last_zeros(values: Host) -> Host:
    return values[: np.flatnonzero(values).max(initial=0) + 1]


@lru_cache(maxsize=64)
def _analysed(b_bytes: bytes, b_type: str, a_bytes: bytes, a_type: str) -> Transfer:
    b, a = np.frombuffer(b_bytes, b_type), np.frombuffer(a_bytes, a_type)
    for name, values in (("b", b), ("a", a)):
        if not np.isfinite(values).all():
            raise ValueError(f"{name} holds a NaN or an infinity; coefficients must be finite")
    order = max(len(b), len(a)) - 1
    b, a = map(real_if_possible, normalized(b, _without_last_zeros(a)))
    if len(a) > 1:
        _check_poles(a)
    is_real = b.dtype == a.dtype == FLOAT64
    is_short = len(b) <= max(len(a), _MOST_FACTORED_TAPS) and len(a) <= _MOST_POLES + 1
    return Transfer(b, a, order, factored(b, a) if len(a) > 1 and is_real and is_short else None)


def transfer_of(b: Host, a: Host) -> Transfer:
    if len(b) > c.SGM_MAX_TAPS:
        raise ValueError(f"b has {len(b)} taps; up to 2^24 are allowed")
    return _analysed(b.tobytes(), b.dtype.char, a.tobytes(), a.dtype.char)


@lru_cache(maxsize=64)
def _state_maps(section_bytes: bytes, order: int) -> tuple[Host, Host] | None:
    """Matrices from `zi` to the sections' states and back, unless a pole cancels a zero of a later
    section, or nearly so. A state is divided by its own section's a, and passes the later ones."""
    rows = np.frombuffer(section_bytes).reshape(-1, 6)
    if len(rows) > _MOST_RESUMED_SECTIONS:
        return None
    back = np.zeros((2 * len(rows), max(2 * len(rows), order)))
    for i in range(len(rows)):
        product = reduce(np.convolve, [*rows[:i, 3:], *rows[i + 1 :, :3]], np.ones(1))
        back[2 * i, : len(product)] = back[2 * i + 1, 1 : len(product) + 1] = product
    sizes = np.abs(back).max(axis=1)
    if not sizes.all():
        return None
    forth = np.linalg.pinv(back / sizes[:, None])[:order] / sizes
    error = np.abs(forth @ back - np.eye(order, back.shape[1])).max()
    return (forth, back[:, :order].copy()) if error <= _MOST_STATE_ERROR else None


def _resume_sections(
    work: Work, rows: Host, maps: tuple[Host, Host], x: View, zi: Host
) -> tuple[View, Host]:
    forth, back = maps
    state = zi.reshape(-1, len(forth)).dot(forth).reshape(-1, len(rows), 2).swapaxes(0, 1)
    y, state = _sections.resumed(work, rows, x, state.reshape(len(rows), *x.shape[:-1], 2))
    state = state.reshape(len(rows), -1, 2).swapaxes(0, 1).reshape(-1, len(back))
    return y, state.dot(back).reshape(zi.shape)


def add_from_host(work: Work, values: Host, y: View) -> None:
    """For a few samples of each channel."""
    work.copy(work.to_host(y) + values, y)


def _overhang(work: Work, taps: Host, x: View, order: int) -> Host:
    """The `order` results of a convolution that come after the signal's end. Like all work on
    states, this is done on the host in float64."""
    last = work.to_host(x[..., max(x.shape[-1] - len(taps) + 1, 0) :])
    result = np.zeros((*x.shape[:-1], order), np.result_type(taps, last))
    if len(taps) > 1:
        host, last = begin("cpu"), last.astype(result.dtype)
        result[..., : len(taps) - 1] = convolved(host, taps, last, len(taps) - 1, last.shape[-1])
    return result


def _check_poles(a: Host) -> None:
    step = int(np.gcd.reduce(np.flatnonzero(a)))
    if len(a[::step]) - 1 > (_MOST_POLES // 2 if a.dtype.kind == "c" else _MOST_POLES):
        raise NotImplementedError(
            f"the filter has {len(a) - 1} poles; up to {_MOST_POLES} are supported, or half as "
            "many with complex coefficients"
        )


def _divided(work: Work, a: Host, x: View) -> View:
    """x / a, from rest."""
    samples = x.shape[-1]
    if a.dtype.kind == "c":
        x, a = convolved(work, a.conj(), x, samples), np.convolve(a, a.conj()).real
    # A comb filter is a short one on each of so many interleaved signals.
    step = int(np.gcd.reduce(np.flatnonzero(a)))
    rows = factored(np.ones(1), a[::step])
    if step == 1:
        return _sections.causal(work, rows, x)
    length = -(-samples // step) * step
    strands = with_length(work, x, length).reshape(-1, length // step, step).swapaxes(1, 2)
    y = _sections.causal(work, rows, strands).swapaxes(1, 2)
    return y.reshape(*x.shape[:-1], length)[..., :samples]


def _by_formula(work: Work, own: Transfer, x: View, zi: Host | None) -> tuple[View, Host | None]:
    samples, has_poles = x.shape[-1], len(own.a) > 1
    # The poles would amplify the rounding of b x in float32.
    wide = work.cast(x, COMPLEX128 if x.dtype.kind == "c" else FLOAT64) if has_poles else x
    y = convolved(work, own.b, wide, samples)
    if zi is not None:
        add_from_host(work, zi[..., :samples], y[..., : own.order])
    if has_poles:
        y = _divided(work, own.a, y)
    if zi is None:
        return work.cast(y, x.dtype), None
    zf = _overhang(work, own.b, wide, own.order)
    if has_poles:
        zf = zf - _overhang(work, own.a, y, own.order)
    zf[..., : max(own.order - samples, 0)] += zi[..., samples:]
    return work.cast(y, x.dtype), zf


def filtered(
    work: Work, own: Transfer, x: View, zi: Host | None = None
) -> tuple[View, Host | None]:
    """The outputs, and the last state if a first one is given as [channels..., order]. `x` must be
    complex if the filter or the state is."""
    if not x.size:
        return work.empty_like(x), None if zi is None else zi.copy()
    if own.sections is not None:
        if zi is None:
            return _sections.causal(work, own.sections, x), None
        if maps := _state_maps(own.sections.tobytes(), own.order):
            return _resume_sections(work, own.sections, maps, x, zi)
    return _by_formula(work, own, x, zi)

"""Each function on the forms that an array in host memory can take."""

import numpy as np
import pytest
import scipy.signal
import sigmill as sm
from array_calls import CALLS, SOS, TAPS, A, B, arrays_in
from numpy.testing import assert_allclose, assert_array_equal
from program import noise
from sigmill import signal


def backwards(x):
    return np.flip(np.flip(x).copy())


def unaligned(x):
    """As a field of packed records."""
    records = np.zeros(x.shape, [("flag", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


FORMS = {
    "other byte order": lambda x: x.astype(x.dtype.newbyteorder()),
    "read-only": lambda x: np.broadcast_to(x.copy(), x.shape),
    "backwards": backwards,
    "unaligned": unaligned,
    "list": np.ndarray.tolist,
    "nothing masked": lambda x: np.ma.array(x, mask=False, copy=True),
}


@pytest.mark.parametrize("name", CALLS)
def test_each_form_gives_the_same_and_stays_as_it_was(name):
    expected = [np.asarray(y) for y in arrays_in(CALLS[name](np.array))]
    for form, make in FORMS.items():
        given = []

        def argument(x, make=make, given=given):
            given.append((make(x), x))
            return given[-1][0]

        for result, wanted in zip(arrays_in(CALLS[name](argument)), expected, strict=True):
            assert np.shape(result) == wanted.shape, form
            if wanted.dtype.kind in "fc":
                assert np.linalg.norm(result - wanted) <= 1e-5 * np.linalg.norm(wanted), form
            else:
                assert_array_equal(result, wanted, form)
            assert not any(np.may_share_memory(result, passed) for passed, _ in given), form
        for passed, original in given:
            assert_array_equal(passed, original, form)


@pytest.mark.parametrize("name", CALLS)
def test_a_mask_is_never_ignored(name):
    with pytest.raises(NotImplementedError, match="masked values"):
        CALLS[name](lambda x: np.ma.array(x, mask=x == x.flat[0]))


def state_for(x, size):
    return x[..., :size] / 2


WITH_MANY_AXES = {
    "lfilter": lambda s, x: s.lfilter(B, A, x, zi=state_for(x, 2)),
    "sosfilt": lambda s, x: s.sosfilt(SOS, x, zi=np.stack([state_for(x, 2)] * 2)),
    "mean": lambda s, x: s.resample_poly(x, 2, 3, axis=-1, padtype="mean"),
    "median": lambda s, x: s.resample_poly(x, 2, 3, axis=-1, padtype="median"),
    "two signals": lambda s, x: s.fftconvolve(x, x[::-1], axes=(0, -1)),
    "complex signals": lambda s, x: s.fftconvolve(x, 1j * x[::-1], "same", axes=-1),
    "box": lambda s, x: s.fftconvolve(x, x[:2, ..., :1, :3], "same", axes=(0, -1)),
    "taps": lambda s, x: s.oaconvolve(x, TAPS.reshape(*[1] * (x.ndim - 1), -1), axes=-1),
}


@pytest.mark.parametrize("name", WITH_MANY_AXES)
@pytest.mark.parametrize("axes", [7, 8, 9, 11])
def test_more_axes_than_the_library_has(name, axes):
    x = noise(12, 40, np.float64).reshape(2, 1, 3, *[1] * (axes - 5), 2, 40).swapaxes(0, 2)
    results, expected = (arrays_in(WITH_MANY_AXES[name](s, x)) for s in (signal, scipy.signal))
    for result, wanted in zip(results, expected, strict=True):
        assert_allclose(result, wanted, atol=1e-10, strict=True)


def test_running_moments_of_many_axes():
    x, moments = noise(6, 40, np.float64).reshape(2, *[1] * 6, 3, 40), sm.RunningMoments()
    moments.add(x)
    assert_allclose(moments.result().mean, x.mean(axis=-1), strict=True)

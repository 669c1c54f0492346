"""The FFT against scipy.fft, and the analytic signal against scipy.signal, in float64."""

import ctypes
import itertools
import os
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t

import numpy as np
import pytest
from libsigmill import SigmillError, lib, noise, run_plan, widened
from program import assert_accurate
from scipy import fft, signal

COMPLEX, FROM_REAL, TO_REAL = range(3)
NORMS = ["backward", "ortho", "forward"]
PRECISIONS = ["float32", "float64"]

# SciPy's name, with the kind and whether it is the inverse.
TRANSFORMS = {
    "fft": (COMPLEX, False),
    "ifft": (COMPLEX, True),
    "rfft": (FROM_REAL, False),
    "ihfft": (FROM_REAL, True),
    "hfft": (TO_REAL, False),
    "irfft": (TO_REAL, True),
}


class Options(ctypes.Structure):
    _fields_ = (
        *[("size", c_size_t), ("candidate", c_char_p), ("tune", c_int)],
        *[("kind", c_int), ("norm", c_int), ("inverse", c_bool)],
        *[("axes", POINTER(c_int)), ("axis_count", c_int)],
    )


def options_for(name, norm="backward", axes=(-1,)):
    kind, inverse = TRANSFORMS[name]
    listed = (c_int * len(axes))(*axes)
    size = ctypes.sizeof(Options)
    return Options(size, None, 0, kind, NORMS.index(norm), inverse, listed, len(axes))


def complex_type(precision):
    return np.result_type(precision, np.complex64)


def assert_close(got, wanted, lengths, case):
    """A transform is held to a tighter bound than other sums."""
    smooth = all(pow(2 * 3 * 5 * 7 * 11 * 13, 28, length) == 0 for length in lengths)
    bound = 1e-13 if got.real.dtype == np.float64 else 5e-7 if smooth else 1e-6
    assert np.linalg.norm(got - wanted) <= bound * np.linalg.norm(wanted), case


def assert_as_scipy(device, name, shape, precision, norm="backward", axes=(-1,), order="C"):
    """`shape` is that of the side that is not halved. A half spectrum is noise throughout, with
    imaginary parts where no real signal's has any."""
    kind, _ = TRANSFORMS[name]
    lengths = [shape[axis] for axis in axes]
    input_shape = list(shape)
    if kind == TO_REAL:
        input_shape[axes[-1]] = lengths[-1] // 2 + 1
    x = noise(input_shape, precision if kind == FROM_REAL else complex_type(precision)).copy(order)
    before = x.copy()
    wanted = getattr(fft, f"{name}n")(widened(x), lengths, axes, norm)
    y = np.empty(wanted.shape, precision if kind == TO_REAL else complex_type(precision), order)
    run_plan(device, "fft", [x, y], options_for(name, norm, axes), [x], [y])
    assert_close(y, wanted, lengths, (name, shape, precision, norm, axes, order))
    np.testing.assert_array_equal(x, before)


@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize("precision", PRECISIONS)
def test_each_kind_and_norm(name, precision):
    for length, norm in itertools.product([1, 2, 3, 17, 64, 210, 1001, 1009, 2018, 4096], NORMS):
        assert_as_scipy("cpu", name, (5, length), precision, norm)


@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize("precision", PRECISIONS)
def test_every_choice_of_axes(name, precision):
    choices = [axes for count in (1, 2, 3) for axes in itertools.permutations((0, -2, 3), count)]
    for (axes, order), norm in zip(itertools.product(choices, "CF"), itertools.cycle(NORMS)):
        assert_as_scipy("cpu", name, (12, 2, 17, 9), precision, norm, axes, order)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize("length", [65537, 3**11, 2**19])
def test_long_transforms(name, length):
    for precision in PRECISIONS:
        assert_as_scipy("cpu", name, (length,), precision)


def test_each_device(device):
    """A GPU compiles kernels for each case, so it takes few."""
    cases = [("rfft", (12, 10), (0, 1))]
    if os.environ.get("SIGMILL_TEST_FULL"):
        shapes = [(3, 1009), (24, 50)]
        cases = itertools.product(TRANSFORMS, shapes, [(-1,), (1, 0)])
    for (name, shape, axes), norm in zip(cases, itertools.cycle(NORMS)):
        assert_as_scipy(device, name, shape, "float32", norm, axes)


def test_no_options_are_the_defaults_of_scipy_and_work_in_place():
    x = noise((3, 1000), "complex128")
    wanted = fft.fft(x)
    run_plan("cpu", "fft", [x, x], None, [x], [x])
    assert_accurate(x, wanted)


def test_separate_real_and_imaginary_arrays():
    x = noise((2, 30, 49), "float32")
    y = np.empty_like(x)
    run_plan("cpu", "fft", [x[0], y[0]], options_for("fft", axes=(0, 1)), x, y)
    assert_close(y[0] + 1j * y[1], fft.fft2(widened(x[0] + 1j * x[1])), x.shape, "separate")


@pytest.mark.parametrize("axes", [(0,), (2,), (0, 1, 2)])
def test_the_parts_of_a_complex_array_serve_as_separate_arrays(axes):
    x = noise((5, 14, 21), "complex128")[::-1, 1:, :18:2]
    wanted = fft.fftn(x, axes=axes)
    parts = [x.real, x.imag]
    run_plan("cpu", "fft", [x.real, x.real], options_for("fft", axes=axes), parts, parts)
    assert_accurate(x, wanted)


def test_arrays_that_share_an_element_are_refused():
    """Slices of one array, with NumPy's exact test as the oracle."""
    generator = np.random.default_rng(1)
    whole = np.empty((4, 6, 8), "complex128")

    def some_slice():
        steps = generator.choice([1, 1, 2, -1], 3)
        part = whole[tuple(slice(None, None, step) for step in steps)]
        starts = generator.integers(np.array(part.shape) - (1, 1, 2))
        return part[tuple(map(slice, starts, np.add(starts, (2, 2, 3))))]

    served = 0
    for _ in range(500):
        whole[...] = noise(whole.shape, whole.dtype)
        x, y = some_slice(), some_slice()
        wanted = fft.fft(x)
        if x.__array_interface__ != y.__array_interface__ and np.shares_memory(x, y):
            with pytest.raises(SigmillError, match="overlaps"):
                run_plan("cpu", "fft", [x, y], None, [x], [y])
        elif x.strides == y.strides:
            run_plan("cpu", "fft", [x, y], None, [x], [y])
            assert_accurate(y, wanted)
            served += 1
    assert served > 10


def test_a_real_signal_in_a_complex_transform_is_told_its_kind():
    x, y = noise(100, "float32"), np.empty(100, "complex64")
    with pytest.raises(SigmillError, match="SGM_FFT_FROM_REAL"):
        run_plan("cpu", "fft", [x, y], None, [x], [y])


@pytest.mark.parametrize("length", [100, 101])
def test_all_bins_of_a_real_signal(length):
    x = noise((3, length), "float64")
    y = np.empty(x.shape, "complex128")
    run_plan("cpu", "fft", [x, y], options_for("rfft"), [x], [y])
    assert_accurate(y, fft.fft(x))


def test_an_input_is_never_padded_to_the_output():
    x, y = noise(100, "complex64"), np.empty(128, "complex64")
    with pytest.raises(SigmillError, match="128"):
        run_plan("cpu", "fft", [x, y], None, [x], [y])


def test_fast_lengths_have_no_factor_over_7():
    lib.sgm_fft_fast_length.argtypes, lib.sgm_fft_fast_length.restype = [c_int64], c_int64
    fast = [length for length in range(1, 2049) if pow(2 * 3 * 5 * 7, 11, length) == 0]
    for length in range(1, 2049):
        assert lib.sgm_fft_fast_length(length) == fast[np.searchsorted(fast, length)]


def assert_analytic(device, x):
    y = np.empty(x.shape, complex_type(x.dtype))
    run_plan(device, "analytic", [x], None, [x], [y])
    assert_accurate(y, signal.hilbert(widened(x)))


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("length", [1, 2, 3, 4, 100, 101, 1024, 1009, 65537, 100_000])
def test_the_analytic_signal(precision, length):
    assert_analytic("cpu", noise((2, 3, length), precision))
    assert_analytic("cpu", noise((length, 3), precision).T[::-1])


def test_the_analytic_signal_on_each_device(device):
    assert_analytic(device, noise((3, 60), "float32"))

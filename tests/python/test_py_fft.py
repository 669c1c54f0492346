"""sigmill.fft against scipy.fft in float64."""

import inspect
import pickle

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from sigmill import fft
from sigmill.fft import _transform
from spectra_cases import ROUNDS, SEED, assert_agrees, noise, pick, widened

FAMILIES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
NORMS = [None, "backward", "ortho", "forward"]
BOUND = 1e-6


def types_for(name):
    real = ["int16", "int32", "float32", "float64"]
    return real if name.startswith(("rfft", "ihfft")) else [*real, "complex64", "complex128"]


def check(name, x, device=None, **options):
    got = getattr(fft, name)(x, **options, device=device)
    expected = getattr(scipy.fft, name)(widened(x), **options)
    assert_agrees(got, expected, x.dtype, BOUND, (name, x.shape, x.strides, x.dtype, options))
    assert got.flags.c_contiguous


@pytest.mark.parametrize("name", [name for name in fft.__all__ if name[0] != "_"])
def test_arguments_are_scipys(name):
    ours = inspect.signature(getattr(fft, name)).parameters
    theirs = inspect.signature(getattr(scipy.fft, name)).parameters
    assert list(ours) in (list(theirs), [*theirs, "device"])
    for key, parameter in theirs.items():
        assert (ours[key].default, ours[key].kind) == (parameter.default, parameter.kind)
    assert pickle.loads(pickle.dumps(getattr(fft, name))) is getattr(fft, name)


@pytest.mark.parametrize("name", FAMILIES)
def test_one_axis_of_any_array(name):
    rng = np.random.default_rng(SEED)
    for _ in range(60 * ROUNDS):
        shape = list(rng.integers(1, 6, rng.integers(1, 5)))
        axis = int(rng.integers(-len(shape), len(shape)))
        shape[axis] = pick(rng, [2, 3, 16, 30, 67, 255, 1009])
        n = pick(rng, [None, None, 1, 2, 17, 64, 300])
        x = noise(rng, shape, pick(rng, types_for(name)))
        check(name, x, n=n, axis=axis, norm=pick(rng, NORMS))


@pytest.mark.parametrize("name", FAMILIES)
def test_several_axes_of_any_array(name):
    rng = np.random.default_rng(SEED)
    for _ in range(40 * ROUNDS):
        shape = rng.integers(2, 10, rng.integers(2, 5))
        x = noise(rng, shape, pick(rng, types_for(name)))
        count = rng.integers(1, x.ndim + 1)
        axes = pick(rng, [None, list(rng.permutation(x.ndim)[:count] - pick(rng, [0, x.ndim]))])
        s = pick(rng, [None, [pick(rng, [-1, 1, 4, 7, 12]) for _ in range(count)]])
        check(name + "n", x, s=s, axes=axes, norm=pick(rng, NORMS))
        check(name + "2", x)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("count", [7, 8, 9, 11])
def test_many_axes(name, count):
    x = noise(np.random.default_rng(SEED), [2] * (count - 2) + [1, 3], "float64")
    check(name, x, axis=1)
    check(name + "n", x, s=[3, 2, 5], axes=[-1, 0, 2], norm="ortho")
    check(name + "n", x)


def test_on_each_device(device):
    x = noise(np.random.default_rng(SEED), (3, 20), "float32")
    check("rfft", x, device, n=16)


def test_an_impulse_at_a_prime_length():
    assert fft.fft(np.eye(1, 1009, 3)[0])[1] == pytest.approx(0.99982551 - 0.01868034j)


def test_empty_arrays():
    assert fft.rfft(np.empty((0, 8), np.float32)).shape == (0, 5)
    assert fft.ifftn(np.empty((4, 0, 2)), axes=(0, 2)).shape == (4, 0, 2)
    assert fft.fft([], 3).tolist() == [0, 0, 0]


def test_overwriting_is_only_by_leave():
    x = noise(np.random.default_rng(SEED), (4, 64), "complex128")
    expected = scipy.fft.fft(x)
    own = x.copy()
    assert not np.shares_memory(fft.fft(own), own)
    assert np.array_equal(own, x)
    result = fft.fft(own, overwrite_x=True)
    assert np.shares_memory(result, own)
    assert_agrees(result, expected, x.dtype)
    frozen = x.copy()
    frozen.flags.writeable = False
    assert_agrees(fft.fft(frozen, overwrite_x=True), expected, x.dtype)
    assert np.array_equal(frozen, x)


@pytest.fixture
def threads_asked(monkeypatch):
    asked, original = [], _transform.open_with_threads
    monkeypatch.setattr(_transform.os, "cpu_count", lambda: 4)
    monkeypatch.setattr(
        _transform, "open_with_threads", lambda name, n: asked.append(n) or original(name, n)
    )
    return asked


def test_workers_choose_the_threads(threads_asked):
    x = noise(np.random.default_rng(SEED), (8, 64), "float64")
    for workers in (None, 1, 3, 99, -1, -4):
        assert_agrees(fft.fft(x, workers=workers), scipy.fft.fft(x), x.dtype)
    assert threads_asked == [1, 3, 4, 4, 1]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: fft.fft([]), ValueError, "length of 0"),
        (lambda: fft.fft([1], -1), ValueError, "length of -1"),
        (lambda: fft.fft([1], 2**40), ValueError, r"2\^28"),
        (lambda: fft.fft([1], 2.0), TypeError, "integer"),
        (lambda: fft.fft(1.0), IndexError, "0 axes"),
        (lambda: fft.fft([1], axis=1), IndexError, "axis is 1"),
        (lambda: fft.fft([1], norm="both"), ValueError, "norm is 'both'"),
        (lambda: fft.fft([1], workers=0), ValueError, "workers is 0"),
        (lambda: fft.fft([1], plan=object()), NotImplementedError, "plan"),
        (lambda: fft.fft([1], device="abacus"), ValueError, "abacus"),
        (lambda: fft.fft(np.ones(2, np.longdouble)), TypeError, "not supported"),
        (lambda: fft.rfft([1j]), TypeError, "must be a real"),
        (lambda: fft.irfft([1j]), ValueError, "length of 0"),
        (lambda: fft.fft2([1, 2]), ValueError, "only 1 axes"),
        (lambda: fft.fftn([[1]], axes=(0, -2)), ValueError, "twice"),
        (lambda: fft.fftn([[1]], s=(1, 1, 1)), ValueError, "3 lengths"),
        (lambda: fft.fftn([[1]], s=(1, 1), axes=0), ValueError, "as many"),
        (lambda: fft.fftn([[1]], s=(1.5, 1)), ValueError, "integer"),
        (lambda: fft.rfftn([[1]], axes=()), ValueError, "one axis"),
        (lambda: fft.fftshift([1], 1), IndexError, "only 1 axes"),
        (lambda: fft.next_fast_len(-1), ValueError, "target is -1"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
def test_shifts(name):
    rng = np.random.default_rng(SEED)
    for _ in range(40):
        x = noise(rng, rng.integers(0, 6, rng.integers(1, 4)), pick(rng, types_for("fft")))
        axes = pick(rng, [None, -1, [0], [0, -1]])
        got, expected = getattr(fft, name)(x, axes), getattr(np.fft, name)(x, axes)
        assert got.dtype == x.dtype
        assert np.array_equal(got, expected)


@pytest.mark.parametrize("real", [False, True])
def test_fast_lengths(real):
    for target in [*range(300), *np.random.default_rng(SEED).integers(2**32, size=10)]:
        assert fft.next_fast_len(target, real) == scipy.fft.next_fast_len(target, real)
        assert fft.prev_fast_len(target, real) == scipy.fft.prev_fast_len(target, real)


@pytest.mark.parametrize("dtype", ["bool", "int16", "float16", "float32", "complex128"])
def test_back_end_keeps_scipys_results(dtype):
    x = noise(np.random.default_rng(SEED), (6, 10), dtype)
    for name in ("fft", "ifft2", "irfftn"):
        expected = getattr(scipy.fft, name)(x, norm="ortho")
        with scipy.fft.set_backend(fft, only=True):
            got = getattr(scipy.fft, name)(x=x, norm="ortho")
        assert got.dtype == expected.dtype
        assert_agrees(got, widened(expected), got.dtype)


def test_back_end_serves_scipys_own_functions(threads_asked):
    x = noise(np.random.default_rng(SEED), (500,), "float64")
    with scipy.fft.set_backend(fft, only=True), scipy.fft.set_workers(3):
        got = scipy.signal.fftconvolve(x, x[:40])
    assert threads_asked == [3, 3, 3]
    assert_agrees(got, np.convolve(x, x[:40]), x.dtype)


def test_back_end_leaves_the_rest_to_scipy():
    x = np.arange(8.0)
    for call in (lambda: scipy.fft.dct(x), lambda: scipy.fft.fft(x.astype(np.longdouble))):
        expected = call()
        with scipy.fft.set_backend(fft):
            assert np.array_equal(call(), expected)
        with scipy.fft.set_backend(fft, only=True), pytest.raises(NotImplementedError):
            call()

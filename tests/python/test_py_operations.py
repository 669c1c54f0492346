"""The Python package's envelopes, densities, arithmetic and functions of samples."""

from itertools import pairwise

import numpy as np
import pytest
import scipy.ndimage
import scipy.stats
import sigmill
from numpy.testing import assert_allclose, assert_array_equal
from operation_cases import LAYOUTS, assert_near, noise

NAN = np.nan


def plain_envelope(x, starts):
    result = np.full((*x.shape[:-1], len(starts) - 1, 2), NAN)
    for i, (first, end) in enumerate(pairwise(starts)):
        if (part := x[..., max(first, 0) : max(end, 0)].astype(float)).shape[-1]:
            result[..., i, 0], result[..., i, 1] = (
                np.fmin.reduce(part, -1),
                np.fmax.reduce(part, -1),
            )
    return result


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["i1", "i2", "u2", "i4", "f2", "f4", ">f4", "f8"])
def test_envelopes_of_any_span(layout, dtype):
    rng = np.random.default_rng(1)
    x = layout(noise((3, 1001), dtype))
    assert sigmill.envelope(x, 7).dtype == ("f8" if dtype in ("i4", "f8") else "f4")
    for width in (1, 7, 1001, 1500):
        starts = [i * 1001 // width for i in range(width + 1)]
        assert_array_equal(sigmill.envelope(x, width), plain_envelope(x, starts))
    for _ in range(5):
        start, stop = sorted(map(int, rng.integers(-300, 1400, 2)))
        size = int(rng.integers(1, 60))
        starts = [start + i * (stop - start) // size for i in range(size + 1)]
        found = sigmill.envelope(x, size, start=start, stop=stop)
        assert_array_equal(found, plain_envelope(x, starts))
        found = sigmill.envelope(x, bucket=size, start=start, stop=stop)
        assert_array_equal(found, plain_envelope(x, [*range(start, stop, size), stop]))


def test_an_envelope_keeps_spikes_and_skips_nan(device):
    x = np.float32([[0, 0, 0, -4, 0, 0, 0, 0, 0, 7]])
    assert sigmill.envelope(x, 4, device=device).tolist() == [[[0, 0], [-4, 0], [0, 0], [0, 7]]]
    gaps = np.float32([NAN, 2, -1, NAN, NAN, NAN, 5, NAN, NAN])
    found = sigmill.envelope(gaps, bucket=3, device=device)
    assert_array_equal(found, [[-1, 2], [NAN, NAN], [5, 5]])


@pytest.mark.parametrize("shape", [(4, 3, 5), (2, 1, 2, 1, 2, 1, 2, 1, 3)])
def test_results_keep_the_order_of_the_other_axes(shape):
    x = noise(shape, "f8")
    for axis in (0, 1, -1):
        assert_array_equal(sigmill.envelope(x, 1, axis=axis)[..., 0, 1], x.max(axis))
        assert_allclose(sigmill.kde(x, 4, axis=axis, max_peaks=1).median, np.median(x, axis))


def test_empty_signals():
    assert_array_equal(sigmill.envelope(np.zeros((2, 0)), 3), np.full((2, 3, 2), NAN))
    assert sigmill.envelope(np.zeros((2, 0)), bucket=3).shape == (2, 0, 2)
    assert sigmill.envelope(np.zeros((0, 9)), 3).shape == (0, 3, 2)
    assert np.isnan(sigmill.kde([]).density).all()
    for shape in [(0,), (2, 0), (0, 5)]:
        x = np.zeros(shape, "c8")
        for function in (sigmill.magnitude, sigmill.conjugate, sigmill.fm, sigmill.teager):
            assert function(x).shape == shape
        assert sigmill.multiply(x, x).shape == sigmill.delay(x, 0.5).shape == shape
        assert sigmill.running_median(x, 3).shape == sigmill.mix(x, 1, 8).shape == shape
        assert sigmill.convert(x.real, "i2", gain=2).shape == shape


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_density_is_a_sum_of_gaussians(dtype):
    x = noise((3, 700), dtype) * np.float32([[1], [2], [5]])
    found = sigmill.kde(x)
    grid, density = found
    assert grid.dtype == density.dtype == dtype
    spread = np.minimum(x.std(1, ddof=1), scipy.stats.iqr(x, 1) / 1.34)
    bandwidth = 0.9 * spread * 700**-0.2
    assert_allclose(found.bandwidth, bandwidth, 1e-5)
    assert_near(grid, np.linspace(x.min(1) - 3 * bandwidth, x.max(1) + 3 * bandwidth, 512, axis=1))
    summed = scipy.stats.norm.pdf(grid[..., None], x[:, None], bandwidth[:, None, None]).mean(-1)
    assert_allclose(density, summed, atol=1e-3 * summed.max())
    quartiles = [found.min, found.lower_quartile, found.median, found.upper_quartile, found.max]
    assert_allclose(quartiles, np.quantile(x, np.linspace(0, 1, 5), 1), 1e-5)
    assert_allclose([found.mean, found.std], [x.mean(1), x.std(1, ddof=1)], atol=1e-5)


def test_densities_of_segments_and_their_peaks():
    x = noise(1000, "f8") + np.tile([-6, 6], 500)
    x[:10], x[10:15] = NAN, 0
    options = {"bandwidth": 0.5, "adjust": 2, "range": (-12, None), "cut": 1, "skip_zeros": True}
    found = sigmill.kde(x, 200, segment=400, hop=300, max_peaks=3, peak_threshold=0.5, **options)
    assert found.count.tolist() == [385, 400, 400, 100]
    assert found.peak_count.tolist() == [2] * 4
    assert_allclose(found.peak_positions, [[-6, 6, NAN]] * 4, atol=0.5)
    assert_array_equal(np.nanmax(found.peak_heights, 1), found.density.max(1))
    assert_allclose(found.grid[2, [0, -1]], [-12, x[600:].max() + 1])
    alone = sigmill.kde(x[600:], 200, **options)
    assert_near(found.density[2], alone.density)
    assert not hasattr(alone, "peak_heights")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["c8", "c16", "f4", "i4"])
def test_complex_functions(layout, dtype):
    x = layout(noise((3, 131), dtype))
    wide = x.astype(np.result_type(x, "f8"))
    assert_near(sigmill.magnitude(x), abs(wide))
    assert_near(sigmill.power(x), abs(wide) ** 2)
    assert_near(sigmill.phase(x), np.angle(wide))
    assert_array_equal(sigmill.conjugate(x), wide.conj())
    assert sigmill.power(x).dtype == ("f4" if dtype in ("c8", "f4") else "f8")


@pytest.mark.parametrize("first", [(), (9,), (3, 9), (2, 3, 9), (3, 1)])
@pytest.mark.parametrize("second", [(), (1,), (9,), (1, 9), (3, 9), (3, 1), (1, 1, 1, 9)])
def test_products_broadcast(first, second):
    a, b = noise(first, "c8"), noise(second, "c8", seed=1)
    assert_near(sigmill.multiply(a, b), a * b)
    assert_near(sigmill.multiply(np.array(a, order="F"), b), a * b)
    assert_near(sigmill.multiply(a, b, conjugate=True), a * b.conj())


def test_the_type_of_a_product():
    a = noise(5, "c8")
    assert sigmill.multiply(a, 0.5).dtype == sigmill.multiply(1j, a).dtype == "c8"
    assert sigmill.multiply(a, np.ones(5)).dtype == sigmill.matmul(a, np.ones(5)).dtype == "c16"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((5,), (5,)),
        ((5,), (2, 5, 3)),
        ((19, 5), (5,)),
        ((19, 33), (33, 21)),
        ((7, 4, 4), (7, 4, 4)),
        ((7, 3, 2), (2, 5)),
        ((1, 3, 2), (7, 2, 5)),
        ((2, 1, 3, 4), (3, 4, 2)),
        ((3, 0), (0, 2)),
        ((0, 3), (3, 2)),
        ((0, 3, 3), (3, 3)),
    ],
)
@pytest.mark.parametrize("dtype", ["f4", "c8", "c16"])
def test_matrix_products(first, second, dtype):
    a, b = noise(first, dtype), noise(second, dtype, seed=1)
    assert_near(sigmill.matmul(a, b), a @ b)
    assert_near(sigmill.matmul(np.asfortranarray(a), b, conjugate_a=True), a.conj() @ b)
    assert_near(sigmill.matmul(a, np.asfortranarray(b), conjugate_b=True), a @ b.conj())


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_functions_of_samples(layout, dtype):
    x = layout(noise((3, 257), dtype))
    wide = x.astype(np.result_type(x, "f8"))

    def by_parts(function):
        return function(x.real) + 1j * function(x.imag) if dtype[0] == "c" else function(x)

    wave = np.exp(2j * np.pi * ((2**40 + np.arange(257)) * 3 % 16) / 16)
    assert_near(sigmill.mix(x, 3000, 16000, start=2**40), wide * wave)
    assert_near(sigmill.mix(x.T, 3, 16, axis=0), (wide * wave).T)
    assert_array_equal(sigmill.clip(x, -0.5, 1), by_parts(lambda part: part.clip(-0.5, 1)))
    assert_array_equal(sigmill.clip(x, high=0), by_parts(lambda part: part.clip(None, 0)))
    padded = np.pad(wide, [(0, 0), (1, 1)], "reflect")
    energy = abs(wide) ** 2 - (padded[:, :-2] * padded[:, 2:].conj()).real
    assert_near(sigmill.teager(x, edge="mirror"), energy)
    medians = by_parts(lambda part: scipy.ndimage.median_filter(part, (1, 7)))
    assert_array_equal(sigmill.running_median(x.T, 7, axis=0), medians.T)
    if dtype[0] == "c":
        turns = np.angle(wide[:, 1:] * wide[:, :-1].conj())
        assert_near(sigmill.fm(x), np.pad(turns, [(0, 0), (1, 0)]))


@pytest.mark.parametrize("axis", [0, 1, 2, -2])
def test_each_channel_gets_its_own_delay_and_gain(axis):
    each = np.arange(6).reshape(2, 3) / 4 - 0.5
    time = np.arange(200)
    x = np.moveaxis(np.sin(time / 3 + np.zeros((2, 3, 1))), -1, axis)
    delayed = np.moveaxis(sigmill.delay(x, each, axis=axis), axis, -1)
    assert_allclose(delayed[..., 20:-20], np.sin((time[20:-20] - each[..., None]) / 3), atol=5e-5)
    scaled = sigmill.convert(x, "f8", gain=each, offset=1, axis=axis)
    assert_near(scaled, x * np.expand_dims(each, axis) + 1)


def test_a_whole_delay_copies():
    assert sigmill.delay([1, 2, 3], 1).tolist() == [0, 1, 2]
    assert sigmill.delay([1j, 2, 3], -1, edge="nearest").tolist() == [2, 3, 3]


def test_integers_round_and_saturate():
    x = [-1.5, -0.7, 0.5, 0.7, 2.5, 11.98, 32767.6, 40000, -40000, NAN]
    result, clipped = sigmill.convert(x, np.int16, return_clipped=True)
    assert result.tolist() == [-2, -1, 0, 1, 2, 12, 32767, 32767, -32768, 0]
    assert (result.dtype, clipped) == (np.int16, 3)


def test_arithmetic_on_each_device(device):
    a, b = noise((3, 100), "c8"), noise(100, "c8", seed=1)
    assert_near(sigmill.multiply(a, b, device=device), a * b)
    assert_near(sigmill.magnitude(a, device=device), abs(a))


X = np.zeros((2, 20))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: sigmill.envelope(X), TypeError, "give one of the two"),
        (lambda: sigmill.envelope(X, 0), ValueError, "width is 0"),
        (lambda: sigmill.envelope(X, 2**64 + 3), ValueError, "or less"),
        (lambda: sigmill.envelope(X, 2.5), TypeError, "whole number"),
        (lambda: sigmill.envelope(X, 2, start=5, stop=4), ValueError, "stop is 4"),
        (lambda: sigmill.envelope(X, 2, axis=2), ValueError, "axis is 2"),
        (lambda: sigmill.envelope(X + 1j, 2), TypeError, "must be real"),
        (lambda: sigmill.envelope(3.0, 2), ValueError, "one number"),
        (lambda: sigmill.envelope(["a"], 2), TypeError, "not supported"),
        (lambda: sigmill.kde(X, bandwidth=0), ValueError, "bandwidth is 0"),
        (lambda: sigmill.kde(X, hop=3), ValueError, "no segment"),
        (lambda: sigmill.kde(X, range=3), ValueError, "a pair"),
        (lambda: sigmill.kde(X, adjust=-1), ValueError, "adjust"),
        (lambda: sigmill.multiply(X, X.T), ValueError, "do not broadcast"),
        (lambda: sigmill.matmul(X, X), ValueError, "M x K and K x N"),
        (lambda: sigmill.clip(X, 2, 1), ValueError, "low"),
        (lambda: sigmill.fm(X), ValueError, "complex"),
        (lambda: sigmill.mix(X, 1, 0), ValueError, "rate"),
        (lambda: sigmill.teager(X, edge="wrap"), ValueError, "'reflect'"),
        (lambda: sigmill.delay(X, [1, 2, 3]), ValueError, "one for each channel"),
        (lambda: sigmill.running_median(X, 4), ValueError, "odd"),
        (lambda: sigmill.convert(X, complex), TypeError, "dtype is complex128"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()

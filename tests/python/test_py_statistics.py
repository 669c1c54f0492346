"""The Python package's statistics and its operations across channels."""

import pickle

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.stats
import sigmill
from numpy.testing import assert_allclose, assert_array_equal
from operation_cases import LAYOUTS, assert_near, noise

NAN = np.nan


def plain_moments(x):
    x = x[np.isfinite(x)].astype(float)
    return x.size, x.mean(), x.var(), np.sqrt(np.mean(x**2)), x.min(), x.max()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_statistics_of_each_channel(layout, dtype):
    x = layout(noise((2, 3, 1001), dtype) + 3)
    wide = x.astype(float)
    wanted = np.apply_along_axis(plain_moments, -1, x)
    for found, values in zip(sigmill.moments(x), np.moveaxis(wanted, -1, 0), strict=True):
        assert_near(found, values)
    assert_array_equal(sigmill.median(x), np.median(x, -1))
    assert_near(sigmill.mad(x), scipy.stats.median_abs_deviation(wide, -1))
    assert_near(sigmill.noise_level(x.T, axis=0), np.median(abs(wide), -1).T / 0.6745)
    for shares in (0.3, [1, 0.0125, 0], []):
        assert_near(sigmill.quantile(x, shares), np.quantile(wide, shares, -1))


@pytest.mark.parametrize("limits", [None, (-1, 2.5), (2, 2), ([0, -1, -2], 1)])
@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_histograms(limits, dtype):
    x = noise((3, 999), dtype)
    x[2] = 2
    counts, edges = sigmill.histogram(x, 7, limits)
    assert counts.dtype == np.int64
    for i, row in enumerate(x.astype(float)):
        own = limits and [np.broadcast_to(end, 3)[i] for end in limits]
        assert_array_equal(counts[i], np.histogram(row, 7, own)[0])
        assert_array_equal(edges[i], np.histogram(row, 7, own)[1])


def test_what_is_not_finite_is_left_out(device):
    x = np.float32([[1, NAN, 4, np.inf, 2], [NAN] * 5])
    found = sigmill.moments(x, device=device)
    assert_allclose(np.transpose(found), [plain_moments(x[0]), [0] + [NAN] * 5], 1e-6)
    assert_array_equal(sigmill.median(x), [2, NAN])
    counts, edges = sigmill.histogram(x, 2)
    assert (counts.tolist(), edges.tolist()) == ([[2, 1], [0, 0]], [[1, 2.5, 4], [0, 0.5, 1]])


def test_one_channel_gives_scalars():
    results = [
        *sigmill.moments([1, 2, 6]),
        sigmill.median([1, 2, 6]),
        sigmill.quantile([1, 3], 0.5),
    ]
    assert all(isinstance(result, np.generic) for result in results)
    assert sigmill.moments([]).count == 0
    assert np.isnan(sigmill.median([]))
    assert sigmill.histogram([], 2)[0].tolist() == [0, 0]


def test_a_count_past_the_digits_of_float32():
    x = np.broadcast_to(np.float32(1), 2**24 + 1)
    assert sigmill.moments(x).count == 2**24 + 1


def test_sums_of_blocks_merge():
    x = noise((3, 1000), "f4") + 1000
    sums = [
        (sigmill.RunningMoments(axis=0), sigmill.RunningCovariance(ddof=1, axis=0))
        for _ in range(3)
    ]
    for i, block in enumerate(np.split(x.T, [1, 1, 300, 777])):
        for each in sums[i % 2]:
            each.add(block)
    for whole, first, second in zip(sums[2], *sums[:2], strict=True):
        with pytest.raises(ValueError, match="add a block first"):
            whole.result()
        first.merge(whole)
        whole.merge(first)
        whole.merge(second)
        with pytest.raises(ValueError, match="channels"):
            whole.add(x.T[:, :2])
    moments, covariance = sums[2]
    empty, sent = pickle.loads(pickle.dumps([sigmill.RunningMoments(axis=0), moments]))
    empty.add(x.T)
    sent.merge(empty)
    assert_allclose(np.transpose(sent.result()), [plain_moments(np.tile(r, 2)) for r in x], 2e-6)
    assert_allclose(np.transpose(moments.result()), [plain_moments(row) for row in x], 2e-6)
    assert covariance.count == 1000
    assert_allclose(covariance.result()[0], np.cov(x), atol=2e-6)
    assert_allclose(covariance.result()[1], x.mean(1, float), 1e-9)


def test_integers_have_their_covariance():
    x = np.int16([[300, 100], [-300, 100], [300, -100], [-300, -100]])
    assert sigmill.covariance(x, axis=0).tolist() == [[90000, 0], [0, 10000]]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_components_and_whitening(layout, dtype):
    x = layout(((noise((5, 5), "f8") + 4 * np.eye(5)) @ noise((5, 3000), "f8") + 2).astype(dtype))
    assert_near(sigmill.covariance(x, ddof=1), np.cov(x))
    found = sigmill.pca(x, 2)
    _, singular, directions = np.linalg.svd((x - x.mean(1, float)[:, None]).T, full_matrices=False)
    assert_allclose(abs(found.components), abs(directions[:2]), atol=1e-4)
    assert_allclose(found.variances, singular[:2] ** 2 / 2999, 1e-5)
    assert_allclose(found.ratios, singular[:2] ** 2 / sum(singular**2), 1e-5)
    assert_allclose(found.means, x.mean(1, float), 1e-6)
    matrix = np.cov(x, ddof=0)
    wanted = np.linalg.inv(scipy.linalg.sqrtm(matrix + 0.01 * matrix.trace() / 5 * np.eye(5)))
    assert_near(sigmill.whitening_matrix(matrix, epsilon=0.01), wanted)
    assert_allclose(sigmill.whiten(x.T, epsilon=0.01, axis=0).T, wanted @ x, atol=1e-4)
    local = sigmill.whitening_matrix(matrix, epsilon=0, neighbours=2, positions=[0, 1, 3, 6, 10])
    assert_near(local[4], np.pad(np.linalg.inv(scipy.linalg.sqrtm(matrix[3:, 3:]))[1], (3, 0)))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["i2", "f4", "f8", "c8"])
def test_operators_across_channels(layout, dtype):
    x = layout(noise((6, 203), dtype))
    wide = x.astype(np.result_type(x, "f8"))
    middle = np.median(wide.real, 0) + (1j * np.median(wide.imag, 0) if dtype == "c8" else 0)
    assert_near(sigmill.reference(x), wide - middle)
    assert_near(sigmill.reference(x.T, "mean", exclude=[0, 5], axis=0).T, wide - wide[1:5].mean(0))
    wanted = np.vstack([wide[:2] - wide[:2].mean(0), wide[2], wide[3:] - wide[3:].mean(0)])
    assert_near(sigmill.reference(x, "mean", groups=[4, 4, -1, 0, 0, 0]), wanted)
    rings = sigmill.reference(x, "mean", ring=(10, 20), positions=[(0, 10 * i) for i in range(6)])
    assert_near(rings[2], wide[2] - (wide[0] + wide[4]) / 2)
    weights = noise((4, 6), "f8") * (noise((4, 6), "f8", seed=1) > 0)
    for form in (np.asfortranarray, np.ndarray.tolist, scipy.sparse.coo_array):
        assert_near(sigmill.apply_matrix(x, form(weights)), weights @ wide)
    assert_near(sigmill.bipolar(x), wide[:-1] - wide[1:])
    assert_near(sigmill.bipolar(x.T, [(5, 0), (1, 3)], axis=0).T, wide[[5, 1]] - wide[[0, 3]])


def test_laplacians():
    x = noise((4, 50), "f8")
    found = sigmill.laplacian(x.T, [0, 1, 3, 4], neighbours=2, axis=0).T
    assert_near(found[1], x[1] - (x[0] + x[2] / 2) / 1.5)
    found = sigmill.laplacian(x, [0, 1, 3, 4], neighbours=2, exclude=[0])
    assert_near(found[1], x[1] - (x[2] / 2 + x[3] / 3) / (1 / 2 + 1 / 3))
    # On a sphere of radius r, the Laplacian of a coordinate is -2 / r**2 times that coordinate.
    sites = noise((60, 3), "f8")
    sites /= np.linalg.norm(sites, axis=1, keepdims=True)
    found = sigmill.laplacian(sites, sites, "spline", radius=2, stiffness=3, smoothing=1e-9)
    assert_allclose(found, sites / 2, atol=0.01)
    with pytest.raises(ValueError, match="stiffness"):
        sigmill.laplacian(x, [0, 1, 3, 4], stiffness=3)


def test_a_weight_of_zero_keeps_nan_out():
    assert sigmill.apply_matrix([[1, 2], [NAN, 3]], [[2, 0]]).tolist() == [[2, 4]]
    assert sigmill.apply_matrix([[NAN]], scipy.sparse.csr_array((2, 1))).tolist() == [[0], [0]]
    assert sigmill.bipolar([[1, 2]]).shape == (0, 2)
    assert sigmill.reference(np.zeros((3, 0))).shape == (3, 0)


def test_bad_channels_are_found_and_can_be_excluded():
    x = noise((7, 3000), "f4") * np.float32([[1], [0.01], [1], [9], [1], [1], [1]])
    x[5, 7] = NAN
    health = sigmill.judge_channels(x)
    assert health.state.tolist() == ["good", "dead", "good", "noisy", "good", "non-finite", "good"]
    assert_allclose([health.level[3], health.ratio[3]], 9, 0.1)
    assert_near(sigmill.reference(x, exclude=health.bad)[0], x[0] - np.median(x[::2], 0))
    assert sigmill.judge_channels(x, dead_below=0, noisy_above=20).bad.tolist() == [5]


X = noise((3, 20), "f8")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: sigmill.moments(X + 1j), TypeError, "must be real"),
        (lambda: sigmill.quantile(X, 50), ValueError, "50"),
        (lambda: sigmill.quantile(X, [[0.5]]), ValueError, "q has the shape"),
        (lambda: sigmill.histogram(X, [0, 1]), NotImplementedError, "count"),
        (lambda: sigmill.histogram(X, 0), ValueError, "bins is 0"),
        (lambda: sigmill.histogram(X, 3, (2, 1)), ValueError, "2"),
        (lambda: sigmill.covariance(X[0]), ValueError, r"\[channels, samples\]"),
        (lambda: sigmill.covariance(X, ddof=20), ValueError, "ddof"),
        (lambda: sigmill.pca(X, 4), ValueError, "count is 4"),
        (lambda: sigmill.whitening_matrix(X), ValueError, "square"),
        (lambda: sigmill.whiten(X, neighbours=2), ValueError, "positions"),
        (lambda: sigmill.whiten(X.T), ValueError, "needs more"),
        (lambda: sigmill.reference(X, "mode"), ValueError, "'median'"),
        (lambda: sigmill.reference(X, exclude=[3]), ValueError, "channel 3"),
        (lambda: sigmill.reference(X, exclude=[True, False, False]), TypeError, "whole numbers"),
        (lambda: sigmill.reference(X, groups=[0, 0]), ValueError, "3 channels"),
        (lambda: sigmill.reference(X, ring=(0, 1), positions=[0]), ValueError, "3 channels"),
        (lambda: sigmill.apply_matrix(X, X), ValueError, r"\[outputs, 3\]"),
        (lambda: sigmill.apply_matrix(X, np.eye(3) * 1j), TypeError, "real numbers"),
        (lambda: sigmill.bipolar(X, [0, 1]), ValueError, r"\[outputs, 2\]"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()

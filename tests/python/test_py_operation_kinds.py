"""Each operation gives for a GPU's arrays what it gives for NumPy's, as the caller's kind."""

import numpy as np
import pytest
import sigmill
from array_kinds import ON_GPU, kind_named
from numpy.testing import assert_allclose
from operation_cases import noise
from sigmill import signal

X, Z = noise((4, 301), "f4"), noise((4, 301), "c8")
ROW, FLOOR = X[0], np.linspace(-1, 2, 301, dtype="f4")
SAMPLES = np.int32([5, 200, 17])


def density(x):
    found = sigmill.kde(x, 64, segment=200, max_peaks=2)
    return *found, found.count, found.median, found.peak_count, found.peak_heights


def widths(x, samples):
    bases = signal.peak_prominences(x, samples)
    return bases, signal.peak_widths(x, samples, prominence_data=bases)


CALLS = {
    "envelope": (lambda x: sigmill.envelope(x, bucket=7, stop=100), (X * 99).astype("i2")),
    "kde": (density, X),
    "multiply": (lambda a, b: (sigmill.multiply(a, b), sigmill.multiply(a, 2j)), Z, Z[:1]),
    "parts": (lambda x: (sigmill.conjugate(x), sigmill.power(x), sigmill.phase(x)), Z),
    "real parts": (lambda x: (sigmill.conjugate(x), sigmill.power(x), sigmill.magnitude(x)), X),
    "matmul": (
        lambda a, b: (sigmill.matmul(a, b), sigmill.matmul(b, b)),
        Z.reshape(2, 2, 1, -1),
        ROW,
    ),
    "radio": (lambda x: (sigmill.mix(x, 1, 7, start=5), sigmill.fm(x), sigmill.teager(x)), Z),
    "samples": (lambda x: (sigmill.clip(x, 0), sigmill.running_median(x, 3, axis=0)), Z),
    "delay": (sigmill.delay, X, np.float32([0, 0.5, 1, -2])),
    "convert": (lambda x: sigmill.convert(x, "i1", gain=64, return_clipped=True), X),
    "moments": (sigmill.moments, ROW),
    "quantiles": (lambda x: (sigmill.quantile(x, [0.1, 0.9]), sigmill.mad(x)), X),
    "histogram": (sigmill.histogram, X),
    "covariance": (lambda x: (sigmill.covariance(x), sigmill.whiten(x)), X),
    "reference": (lambda x: (sigmill.reference(x, exclude=[1]), sigmill.bipolar(x)), Z),
    "apply_matrix": (lambda x, w: sigmill.apply_matrix(x, w, axis=0), X.T.copy(), X[:2, :4]),
    "laplacian": (lambda x: sigmill.laplacian(x, [0, 1, 2, 4], neighbours=2), X),
    "events": (lambda x: (sigmill.peaks(x, sigmas=1, width=1), sigmill.edges(x, 1)), X),
    "no peaks": (lambda x: signal.find_peaks(x, 99), ROW),
    "find_peaks": (lambda x, low: signal.find_peaks(x, low, distance=9, prominence=1), ROW, FLOOR),
    "peak_widths": (widths, ROW, SAMPLES),
}


@pytest.fixture(params=["cupy-mock", *ON_GPU])
def kind(request, monkeypatch):
    yield from kind_named(request.param, monkeypatch)


def arrays_in(result):
    if isinstance(result, tuple | dict):
        parts = result.values() if isinstance(result, dict) else result
        return [array for part in parts for array in arrays_in(part)]
    return [] if isinstance(result, int) else [result]


@pytest.mark.parametrize("name", CALLS)
def test_results_are_of_the_callers_kind(kind, name):
    call, *arguments = CALLS[name]
    found = arrays_in(call(*map(kind.make, arguments)))
    for ours, wanted in zip(found, arrays_in(call(*arguments)), strict=True):
        assert kind.holds(ours)
        assert kind.read(ours).shape == wanted.shape
        assert kind.is_narrow or kind.read(ours).dtype == wanted.dtype
        assert_allclose(kind.read(ours), wanted, 1e-4, 1e-4)


def test_what_is_learnt_comes_to_the_host(kind):
    x = kind.make(X)
    moments, covariance = sigmill.RunningMoments(), sigmill.RunningCovariance()
    moments.add(x)
    covariance.add(x)
    assert_allclose(moments.result().variance, X.var(1), 1e-5)
    assert_allclose(covariance.result()[0], np.cov(X, ddof=0), atol=1e-5)
    assert_allclose(sigmill.pca(x).variances, np.linalg.eigvalsh(np.cov(X))[::-1], 1e-5)
    assert sigmill.judge_channels(x).state.tolist() == ["good"] * 4

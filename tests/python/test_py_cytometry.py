"""Margins, doublets, compensation and the scales, against NumPy, SciPy and their definitions."""

from decimal import Decimal, localcontext

import numpy as np
import pytest
import sigmill
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import median_abs_deviation

SIZES = [1, 2, 255, 257, 10_001]


def raw(count, channels=5):
    values = np.random.default_rng(count).normal(300, 300, (count, channels))
    return np.clip(values.round(), [-500, -40, 0, 20, -111][:channels], 1023)


@pytest.mark.parametrize("count", SIZES)
@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
def test_margins(count, dtype):
    events, chosen = raw(count).astype(dtype), [3, 0, 1]
    x = events[:, chosen]
    as_r_reads = np.minimum(0, np.maximum(-111, x.min(0)))
    for least, most in ((None, None), (50, 900), ([-20, -1000, 0], [2000, 800, 1023])):
        low = np.maximum(np.minimum(as_r_reads if least is None else least, 0), x.min(0))
        high = np.minimum(np.inf if most is None else most, x.max(0))
        good = sigmill.remove_margins(events, chosen, min_range=least, max_range=most)
        assert_array_equal(good, ((low < x) & (x < high)).all(1))


@pytest.mark.parametrize("count", SIZES)
@pytest.mark.parametrize("settings", [{}, {"nmad": 0}, {"nmad": 1.5, "b": 30}])
def test_doublets(count, settings):
    events = raw(count)
    ratios = events[:, 3] / (1e-10 + events[:, 2] + settings.get("b", 0))
    limit = np.median(ratios) + settings.get("nmad", 4) * 1.4826 * median_abs_deviation(ratios)
    assert_array_equal(sigmill.remove_doublets(events, 3, 2, **settings), ratios < limit)


def test_the_filters_remove_nan_and_judge_the_rest_without_it():
    events = raw(1000)
    spoilt = np.insert(events, 500, np.nan, axis=0)
    for keep in (sigmill.remove_margins, lambda x: sigmill.remove_doublets(x, 3, 2)):
        assert_array_equal(keep(spoilt), np.insert(keep(events), 500, False))


def test_no_events_give_empty_results():
    events = np.empty((0, 2))
    assert sigmill.remove_margins(events).shape == (0,)
    assert sigmill.remove_doublets(events, 0, 1).shape == (0,)
    assert sigmill.compensate(events, np.eye(2)).shape == (0, 2)
    assert sigmill.arcsinh(events).shape == sigmill.logicle(events).shape == (0, 2)


@pytest.mark.parametrize("count", SIZES)
@pytest.mark.parametrize("order", "CF")
def test_compensation(count, order):
    """The zero on the diagonal needs pivoting."""
    events, chosen = raw(count).astype(np.float32, order), [4, 0, 2]
    spillover = np.array([[0, 1, 0.2], [1, 0.3, 0.01], [0.1, -0.05, 1]])
    expected = events.astype(float)
    expected[:, chosen] = np.linalg.solve(spillover.T, expected[:, chosen].T).T
    assert_allclose(sigmill.compensate(events, spillover, chosen), expected, 1e-13, 1e-12)
    assert_array_equal(events, raw(count))


@pytest.mark.parametrize("count", SIZES)
def test_arcsinh(count):
    events = raw(count)
    assert_allclose(sigmill.arcsinh(events), np.arcsinh(events / 150), 1e-15)
    expected = np.where([0, 1, 0, 1, 0], np.arcsinh(events / 5), events)
    assert_allclose(sigmill.arcsinh(events.astype(np.int16), 5, [3, 1]), expected, 1e-15)


def biexponential(places, t, w, m, a):
    """The inverse of the logicle scale by Gating-ML's formulae, in 50 digits."""
    with localcontext() as context:
        context.prec = 50
        t, w, m, a = map(Decimal, (t, w, m, a))
        width, x2 = w / (m + a), a / (m + a)
        x1, x0, b = x2 + width, x2 + 2 * width, (m + a) * Decimal(10).ln()
        low, d = Decimal(0), b
        for _ in range(120):
            middle = (low + d) / 2
            is_below = 2 * (middle / b).ln() + width * (b + middle) < 0
            low, d = (middle, d) if is_below else (low, middle)

        def unscaled(y):
            return (b * y).exp() - (x0 * (b + d)).exp() * (-d * y).exp()

        def above_zero(y):
            return t * (unscaled(y) - unscaled(x1)) / (unscaled(Decimal(1)) - unscaled(x1))

        places = map(Decimal, places)
        return np.double([above_zero(y) if y >= x1 else -above_zero(2 * x1 - y) for y in places])


@pytest.mark.parametrize(
    "scale",
    [
        (262144, 0.5, 4.5, 0),
        (1000, 1, 4, 1),
        (1, 0, 4.5, 0),
        (1e7, 2, 4, 0),
        (1e4, 1, 7, -1),
        (1e30, 10, 50, 30),
    ],
)
def test_logicle(scale):
    settings = dict(zip("twma", scale, strict=True))
    places = np.linspace(-0.5, 1.5, 101) + 0.001
    values = biexponential(places, *scale)
    assert_allclose(sigmill.logicle(values, **settings), places, 0, 1e-14)
    assert_allclose(sigmill.logicle(places, inverse=True, **settings), values, 1e-12)
    t, w, m, a = scale
    assert_allclose(sigmill.logicle([0, t], **settings), [(w + a) / (m + a), 1], 0, 1e-15)


@pytest.mark.parametrize("seed", range(20))
def test_logicle_undoes_its_inverse_between_and_past_its_nodes(seed):
    random = np.random.default_rng(seed)
    m = random.uniform(1, 50 if seed % 4 == 0 else 8)
    w = random.uniform(0, m / 2)
    scale = {"t": 10 ** random.uniform(0, 9), "w": w, "m": m, "a": random.uniform(-w, m - 2 * w)}
    places = random.uniform(-1, 3, 20_001)
    values = sigmill.logicle(places, inverse=True, **scale)
    assert_allclose(sigmill.logicle(values, **scale), places, 0, 2e-15)


def test_logicle_keeps_the_digits_of_small_values():
    """Without linear decades it is an arcsinh."""
    values, b = np.geomspace(1e-200, 1e9, 5001), 4.5 * np.log(10)
    assert_allclose(sigmill.logicle(values, t=1, w=0), np.arcsinh(values * np.sinh(b)) / b, 4e-15)


def test_logicle_takes_any_number():
    values = [-np.inf, -1e300, -1e-300, 1e300, np.inf, np.nan]
    for t in (262144, 1):
        places = sigmill.logicle(values, t=t)
        assert (np.diff(places[:-1]) > 0).all()
        assert_array_equal(places[[0, -2, -1]], [-np.inf, np.inf, np.nan])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: sigmill.remove_margins(x, [5]), "channel 5 is chosen"),
        (lambda x: sigmill.remove_margins(x, max_range=[1, 2]), "max_range has the shape"),
        (lambda x: sigmill.remove_margins(x, min_range=np.nan), "min_range is nan"),
        (lambda x: sigmill.remove_doublets(x, 1, 1), "channel 1 is chosen twice"),
        (lambda x: sigmill.remove_doublets(x, 0, 1, nmad=-1), "nmad is -1"),
        (lambda x: sigmill.compensate(x, np.eye(2)), "5 channels need"),
        (lambda x: sigmill.compensate(x, [[1, 2], [2, 4]], [0, 1]), "has no inverse"),
        (lambda x: sigmill.compensate(x, [[np.inf]], [0]), "spillover is inf"),
        (lambda x: sigmill.arcsinh(x, 0), "cofactor is 0"),
        (lambda x: sigmill.logicle(x, t=0), "t is 0"),
        (lambda x: sigmill.logicle(x, w=3), "w is 3; it must be 0 to 2.25"),
        (lambda x: sigmill.logicle(x, a=4), "a is 4; it must be -0.5 to 3.5"),
    ],
)
def test_bad_arguments_are_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call(raw(10))

"""Signals and comparisons for the tests of the Python package's operations."""

import numpy as np
import pytest

# Each gives the same values with other strides.
LAYOUTS = [
    pytest.param(np.ascontiguousarray, id="planar"),
    pytest.param(np.asfortranarray, id="interleaved"),
    pytest.param(lambda x: np.repeat(x[..., ::-1], 2, -1)[..., ::-2], id="backwards"),
]


def noise(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    kind = np.dtype(dtype).kind
    if kind in "iu":
        return rng.integers(0 if kind == "u" else -100, 100, shape).astype(dtype)
    values = rng.standard_normal(shape)
    return np.asarray(values + 1j * rng.standard_normal(shape) if kind == "c" else values, dtype)


def assert_near(found, wanted):
    """Within the accuracy of the type that was found, in norm."""
    assert np.shape(found) == np.shape(wanted)
    assert np.iscomplexobj(found) == np.iscomplexobj(wanted)
    bound = 2e-6 if found.dtype.char in "fF" else 1e-13
    assert np.linalg.norm(found - wanted) <= bound * np.linalg.norm(wanted)

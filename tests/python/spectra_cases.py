"""Random arrays in awkward layouts, and their comparison with SciPy's results in float64."""

import os

import numpy as np

ROUNDS = 10 if os.environ.get("SIGMILL_TEST_FULL") == "1" else 1
SEED = int(os.environ.get("SIGMILL_TEST_SEED", "1"))


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def noise(rng, shape, dtype):
    """With its axes in any order in memory, some of them reversed or with gaps."""
    order = rng.permutation(len(shape))
    steps = [pick(rng, [1, 1, 1, -1, 2]) for _ in shape]
    room = [shape[axis] * abs(steps[axis]) for axis in order]
    values = 100 * rng.standard_normal(room)
    if np.dtype(dtype).kind == "c":
        values = values + 100j * rng.standard_normal(room)
    whole = values.astype(dtype).transpose(np.argsort(order))
    x = whole[tuple(slice(None, None, step) for step in steps)]
    x.flags.writeable = False
    return x


def widened(x):
    return x.astype(np.result_type(x, np.float64))


def assert_agrees(got, expected, signal_type, bound=2e-6, case=None):
    """In shape and kind, in the precision that the signal's type calls for, and in norm."""
    single = np.dtype(signal_type).name in ("int16", "float32", "complex64")
    precision = np.complex64 if expected.dtype.kind == "c" else np.float32
    assert got.shape == expected.shape, case
    assert got.dtype == (precision if single else expected.dtype), case
    error = np.linalg.norm((got - expected).ravel())
    assert error <= (bound if single else 1e-13) * np.linalg.norm(expected.ravel()), case

"""sigmill.signal.get_window against SciPy's."""

import numpy as np
import pytest
import scipy.signal
from sigmill import signal

WINDOWS = [
    *["barthann", "bartlett", "blackman", "blackmanharris", "bohman", "boxcar", "cosine"],
    *["exponential", "flattop", "hamming", "hann", "lanczos", "nuttall", "parzen", "taylor"],
    *["triang", "tukey", "rect", 6.5, ("kaiser", 14), ("gaussian", 3.5), ("tukey", 0.2)],
    *[("chebwin", 80), ("dpss", 0.9), ("exponential", None, 4), ("general cosine", [1, 0.5, 0.1])],
    *[("general_gaussian", 1.5, 7), ("general_hamming", 0.7), ("taylor", 6, 50, False)],
]


@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_windows_are_scipys(window):
    for count in (1, 2, 3, 16, 257):
        for periodic in (True, False):
            expected = scipy.signal.get_window(window, count, periodic)
            np.testing.assert_allclose(
                signal.get_window(window, count, periodic), expected, atol=1e-12, strict=True
            )


@pytest.mark.parametrize(
    ("window", "count"),
    [(("kbd", 4), 32), (("dpss", 4), 2000), (("dpss", 30), 64), (("dpss", 0.01), 99)],
)
def test_symmetric_windows(window, count):
    expected = scipy.signal.get_window(window, count, False)
    np.testing.assert_allclose(signal.get_window(window, count, False), expected, atol=1e-10)


def test_a_suffix_decides_the_symmetry():
    assert signal.get_window("hann_symmetric", 3).tolist() == [0, 1, 0]
    assert signal.get_window("hann_periodic", 2, False).tolist() == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("hanning", 8), "not a window; use one of"),
        (("kaiser", 8), "takes beta"),
        ((("hann", 1), 8), "takes no parameters"),
        ((["hann"], 8), "must be a name"),
        (("hann", 8.0), "Nx is 8.0"),
        ((("kbd", 4), 8), "symmetric"),
    ],
)
def test_bad_windows(arguments, words):
    with pytest.raises(ValueError, match=words):
        signal.get_window(*arguments)

"""The library's principal variances, against scikit-learn. test_cli_fit.py has the components."""

from ctypes import c_int64

import numpy as np
from libsigmill import check, lib, pointer
from program import assert_accurate, noise


def test_the_variances_are_scikit_learns():
    from sklearn.decomposition import PCA  # here, since it takes a second

    samples = noise(7, 7, np.float64) @ noise(7, 4000, np.float64) + 3
    oracle = PCA(4, svd_solver="full").fit(samples.T)
    covariance, results = np.cov(samples), [np.empty((4, 7)), np.empty(4), np.empty(4)]
    check(lib.sgm_pca(pointer(covariance), c_int64(7), c_int64(4), *map(pointer, results)))
    assert_accurate(results[1], oracle.explained_variance_)
    assert_accurate(results[2], oracle.explained_variance_ratio_)

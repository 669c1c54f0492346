"""`fit`, and the stages `whiten` and `pca`, against NumPy, SciPy and scikit-learn."""

import numpy as np
import pytest
import scipy.linalg
from program import assert_accurate, filtered, noise, refused, sigmill, sigmill_json
from spikeglx_files import probe_keys, write_pair


def mixed(channels, samples, dtype=np.float32):
    """Correlated channels, whose principal variances lie well apart."""
    turn = np.linalg.qr(noise(channels, channels, np.float64))[0]
    sources = np.linspace(1, 3, channels)[:, None] * noise(channels, samples, np.float64)
    return (turn @ sources).astype(dtype)


def fitted(samples, *words):
    np.save("in.npy", samples)
    sigmill("fit", "in.npy", "matrix.npy", "--time-axis", 1, "--force", *words)
    return np.load("matrix.npy")


def covariance_of(samples):
    return np.cov(samples.astype(np.float64), ddof=0)


def zca(covariance, epsilon=1e-6):
    ridge = epsilon * covariance.diagonal().mean() * np.eye(len(covariance))
    return scipy.linalg.inv(scipy.linalg.sqrtm(covariance + ridge))


def assert_close(result, reference, bound=2e-6):
    assert result.shape == reference.shape
    assert np.linalg.norm(result - reference) <= bound * np.linalg.norm(reference)


def test_integers_do_not_overflow():
    samples = np.array([[300, -300, 300, -300], [100, 100, -100, -100]], np.int16)
    np.testing.assert_array_equal(fitted(samples, "--kind", "covariance"), np.diag([90000, 10000]))


@pytest.mark.parametrize(("dtype", "bound"), [(np.float32, 2e-6), (np.float64, 1e-13)])
@pytest.mark.parametrize("how", ["--chunk 7", "--threads 3", "--chunk 5000 --threads 1"])
def test_covariance_of_a_part_is_numpys_under_an_offset(dtype, bound, how):
    samples = mixed(21, 30000, dtype) + dtype(30000)
    words = f"--kind covariance --ddof 1 --rate 1k --from 1 --to 29 {how}".split()
    assert_close(fitted(samples, *words), np.cov(samples[:, 1000:29000].astype(float)), bound)


def test_whitening_is_the_inverse_square_root(device):
    samples = mixed(9, 5000)
    white = filtered(samples, "whiten", "--device", device)
    assert_accurate(white, zca(covariance_of(samples)) @ samples)
    np.testing.assert_allclose(covariance_of(white), np.eye(9), atol=1e-5)


def test_float64_is_whitened_to_its_own_precision():
    samples = mixed(140, 3000, np.float64)
    assert_accurate(filtered(samples, "whiten:epsilon=0"), zca(covariance_of(samples), 0) @ samples)


@pytest.mark.parametrize(
    ("stage", "options"),
    [
        ("whiten:epsilon=0.1,exclude=0+2", "--epsilon 0.1 --exclude 0,2"),
        ("pca:2,exclude=1", "--kind pca --components 2 --exclude 1"),
    ],
)
def test_a_saved_matrix_gives_the_stages_result(stage, options):
    samples = mixed(5, 250_000) * np.linspace(1, 5, 250_000, dtype=np.float32)
    fitted(samples, "gaussian:1", *options.split())
    again = filtered(samples, "gaussian:1", "matrix:@matrix.npy")
    assert_accurate(again, filtered(samples, "gaussian:1", stage))


def test_a_long_part_is_fitted_on_twenty_stretches():
    samples = mixed(3, 400_000) * np.linspace(1, 5, 400_000, dtype=np.float32)
    firsts = 50_000 + np.arange(20) * 340_000 // 19
    seen = np.hstack([samples[:, first : first + 10_000] for first in firsts])
    assert_close(fitted(samples, "--rate", 1000, "--from", 50), zca(covariance_of(seen)))


def test_a_mean_reference_and_a_dead_channel_are_regularised():
    samples = mixed(8, 6000)
    samples[3] = 500
    white = filtered(samples, "whiten")
    assert not white[3].any()
    np.testing.assert_allclose(covariance_of(np.delete(white, 3, 0)), np.eye(7), atol=1e-5)
    for scale in (1e-6, 1e6):
        white = filtered(mixed(8, 6000) * np.float32(scale), "reference:mean", "whiten")
        np.testing.assert_allclose(covariance_of(white), np.eye(8) - 1 / 8, atol=1e-3)


def test_local_whitening_takes_the_nearest_and_leaves_the_sync_channel():
    counts = write_pair("probe.imec0.ap", probe_keys(2, saved=range(10, 22)), length=2000)
    name = "probe.imec0.ap.bin"
    sigmill("run", name, "plain.npy")
    sigmill("run", name, "white.npy", "whiten:neighbours=4")
    sigmill("fit", name, "matrix.npy", "--neighbours", 4)
    sigmill("run", name, "again.npy", "matrix:@matrix.npy")
    plain, white = np.load("plain.npy"), np.load("white.npy")
    covariance = covariance_of(plain[:12])
    places = np.array([(c % 2 * 32, c // 2 * 15) for c in range(12)])
    wanted = np.eye(13)
    for channel, place in enumerate(places):
        near = np.argsort(((places - place) ** 2).sum(1), kind="stable")[:4]
        wanted[channel, near] = zca(covariance[np.ix_(near, near)])[0]
    assert_close(np.load("matrix.npy")[:12], wanted[:12])
    assert_accurate(white[:12], wanted[:12] @ plain)
    np.testing.assert_array_equal(white[12], counts[12])
    np.testing.assert_array_equal(np.load("again.npy")[12], counts[12])
    assert_accurate(np.load("again.npy")[:12], white[:12])


def test_whitened_integers_get_a_scale_that_suits_them():
    write_pair("probe.imec0.ap", probe_keys(2, saved=range(6)), length=2000)
    sigmill("run", "probe.imec0.ap.bin", "white.npy", "whiten")
    sigmill("run", "probe.imec0.ap.bin", "white.imec0.ap.bin", "whiten")
    sigmill("run", "white.imec0.ap.bin", "back.npy")
    np.testing.assert_allclose(np.load("back.npy"), np.load("white.npy"), atol=0.01)
    assert sigmill_json("info", "white.imec0.ap.bin")["channels"] == 7


def test_a_whitened_pair_keeps_unequal_gains_and_its_reference_site():
    counts = write_pair("in.imec0.ap", probe_keys(1, saved=range(188, 195)), length=2000)
    sigmill("run", "in.imec0.ap.bin", "white.npy", "whiten")
    sigmill("run", "in.imec0.ap.bin", "white.imec0.ap.bin", "whiten")
    stored = np.fromfile("white.imec0.ap.bin", np.int16).reshape(-1, 8).T
    np.testing.assert_array_equal(stored[[3, 7]], counts[[3, 7]])
    units = np.array(["sd"] * 3 + ["uV"] + ["sd"] * 3 + [""])
    for channels in [list(range(8)), [3, 7], [0, 1]]:
        picked = ["--channels", ",".join(map(str, channels)), "--force"]
        sigmill("run", "white.imec0.ap.bin", "copy.imec0.ap.bin", *picked)
        assert sigmill_json("info", "copy.imec0.ap.bin")["units"] == list(units[channels])
        sigmill("run", "copy.imec0.ap.bin", "back.npy", "--force")
        np.testing.assert_allclose(np.load("back.npy"), np.load("white.npy")[channels], atol=0.004)


def test_rows_keep_their_order_around_a_reference_site():
    write_pair("in.imec0.ap", probe_keys(1, saved=range(188, 195)), length=200)
    sigmill("run", "in.imec0.ap.bin", "plain.npy")
    sigmill("fit", "in.imec0.ap.bin", "pca.npy", "--kind", "pca")
    np.save("turn.npy", np.eye(8)[[1, 2, 3, 4, 5, 6, 0, 7]])
    np.save("pick.npy", np.eye(8)[[3, 0, 7]])
    for name in ["pca.npy", "turn.npy", "pick.npy"]:
        sigmill("run", "in.imec0.ap.bin", "out.npy", f"matrix:@{name}", "--force")
        assert_accurate(np.load("out.npy"), np.load(name) @ np.load("plain.npy"))


def test_pca_is_scikit_learns():
    from sklearn.decomposition import PCA  # here, since it takes a second

    samples = mixed(7, 4000, np.float64) + 3
    oracle = PCA(4, svd_solver="full").fit(samples.T)
    assert_close(fitted(samples, "--kind", "pca", "--components", 4), oracle.components_, 1e-12)
    scores = filtered(samples, "pca:4")
    assert_close(scores.T - scores.mean(1), oracle.transform(samples.T), 1e-12)


@pytest.mark.parametrize(
    ("words", "status", "naming"),
    [
        ("run short.npy out.npy whiten", 1, "too few samples: there are 4"),
        ("run empty.npy out.npy whiten", 1, "too few samples: there are 0"),
        ("fit short.npy out.npy --kind pca", 1, "too few samples"),
        ("fit short.npy out.npy --kind covariance --ddof 4", 1, "too few samples"),
        ("run in.npy out.npy reference:mean whiten:epsilon=0", 1, "singular"),
        ("run in.npy out.npy gain:0 whiten", 1, "constant"),
        ("run nan.npy out.npy whiten", 1, "exclude=2"),
        ("run in.npy out.npy whiten:neighbours=2", 1, "positions:@FILE"),
        ("run in.npy out.npy whiten:epsilon=-1", 1, "epsilon"),
        ("run in.npy out.npy whiten:exclude=0-3", 1, "every channel"),
        ("run in.npy out.npy pca:5", 1, "1 to 4"),
        ("run in.npy out.npy hilbert whiten", 1, "real"),
        ("fit in.npy out.npy hilbert --kind covariance", 1, "real"),
        ("run in.npy out.npy whiten:exclude=bad", 2, "sigmill channels"),
        ("fit in.npy out.npy --epsilon 2", 2, "--epsilon"),
        ("fit in.npy out.npy --exclude ch1", 2, "--exclude"),
        ("fit in.npy out.csv", 2, ".npy"),
        ("fit in.npy out.npy --components 2", 2, "--kind pca"),
    ],
)
def test_what_cannot_be_fitted_is_refused(words, status, naming):
    samples = mixed(4, 100)
    np.save("in.npy", samples)
    np.save("short.npy", samples[:, :4])
    np.save("empty.npy", samples[:, :0])
    samples[2, 50] = np.nan
    np.save("nan.npy", samples)
    refused(*words.split(), "--time-axis", 1, status=status, naming=naming)

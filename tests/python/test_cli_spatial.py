"""The spatial stages against NumPy, and what becomes of outputs that have other channels."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from numpy.polynomial.legendre import legval
from program import assert_accurate, filtered, noise, peak_megabytes, refused, sigmill, sigmill_json
from scipy import signal
from viewer import envelope, viewing

PROBE = "rec.imec0.ap.bin"


def probe(channels=9):
    """Its physical values, with the sync channel last."""
    sigmill("synth", PROBE, "--channel-count", channels, "--seconds", 0.6)
    return result()


def result(*stages):
    sigmill("run", PROBE, "out.npy", "--force", *stages)
    return np.load("out.npy")


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("rows", [1, 40, 67])
def test_a_matrix_is_numpys_product(rows, dtype):
    x, weights = noise(40, 3001, dtype), noise(rows, 40, np.float64)
    np.save("w.npy", weights)
    assert_accurate(filtered(x, "matrix:@w.npy", "--chunk", 777), weights @ x)


def test_a_montage_between_filters_on_each_device(device):
    x = noise(5, 2000)
    got = filtered(x, "gain:2", "bipolar", "gain:0.5", "--device", device)
    np.testing.assert_array_equal(got, x[:-1] - x[1:])


def test_each_form_of_file_gives_the_same_matrix():
    x, weights = noise(3, 50), np.array([[1, 0, -2], [0, 3, 1]])
    np.save("fortran.npy", np.asfortranarray(weights))
    np.save("row.npy", weights[0])
    Path("w.csv").write_text("# two rows\n1,0,-2\n\n0, 3, 1  # the last\n")
    for stage in ["matrix:@fortran.npy", "matrix:@w.csv", "matrix:1,0,-2,0,3,1"]:
        assert_accurate(filtered(x, stage), weights @ x)
    assert_accurate(filtered(x, "matrix:@row.npy"), weights[:1] @ x)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff1,0,-2.5\r\n0,3,1\r\n,,\r\n",
        "\ufeff# x;y;z\r1;0;-2.5;\r0;3;1;\r",
        ',"1","0","-2.5"\n,"0","3","1"',
    ],
)
def test_a_spreadsheets_matrix_is_read(text):
    x = noise(3, 50)
    Path("w.csv").write_bytes(text.encode())
    assert_accurate(filtered(x, "matrix:@w.csv"), np.array([[1, 0, -2.5], [0, 3, 1]]) @ x)


@pytest.mark.parametrize(
    ("text", "naming"),
    [
        ("1,0,2\r#DIV/0!,3,1", "line 2: '#DIV/0!'"),
        ("1,5\t2\n0,5\t3", "line 1: has commas beside"),
        ("1,5;2\n0,5;3", "line 1: has commas beside"),
        ('"1,5",2', "'\"1,5\"'"),
        ("1,,2,3\n1,2,,3", "line 1: has an empty cell"),
        ("1,2,3,\n,1,2,3", "line 2: starts in another column"),
    ],
)
def test_text_that_could_be_misread_is_refused(text, naming):
    np.save("in.npy", noise(3, 50))
    Path("w.csv").write_bytes(text.encode())
    refused("run", "in.npy", "out.npy", "matrix:@w.csv", status=1, naming=naming)


def test_a_large_file_keeps_its_order():
    x, weights = noise(400, 20), noise(400, 400)
    np.save("w.npy", weights)
    assert_accurate(filtered(x, "matrix:@w.npy"), weights.astype(float) @ x)


def test_bad_matrices_are_refused():
    np.save("in.npy", noise(3, 50))
    np.save("turned.npy", np.ones((3, 2)))
    np.save("complex.npy", np.ones((3, 3), complex))
    Path("ragged.txt").write_text("1 2 3\n4 5\n")
    for name, naming in [
        ("turned.npy", "2 columns, and 3 channels"),
        ("complex.npy", "complex"),
        ("ragged.txt", "line 2: has 2 numbers"),
    ]:
        refused("run", "in.npy", "out.npy", f"matrix:@{name}", status=1, naming=naming)
    refused("run", "in.npy", "out.npy", "laplacian", status=1, naming="put positions:@FILE")


def test_the_sync_channel_passes_with_or_without_a_column():
    x = probe()
    for rows in [3, 8]:
        weights = noise(rows, 8, np.float64)
        whole = np.pad(weights, (0, 1))
        whole[-1, -1] = 1
        for given in [weights, whole, whole[:-1]]:
            np.save("w.npy", given)
            y = result("matrix:@w.npy")
            assert_accurate(y[:-1], weights @ x[:-1])
            np.testing.assert_array_equal(y[-1], x[-1])


def test_a_laplacian_on_a_grid_is_the_five_point_stencil():
    grid = np.mgrid[:5, :6].reshape(2, -1).T
    np.savetxt("grid.txt", 0.1 * grid)
    x = noise(30, 100, np.float64)
    y = filtered(x, "positions:@grid.txt", "laplacian").reshape(5, 6, -1)
    x = x.reshape(5, 6, -1)
    around = x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]
    assert_accurate(y[1:-1, 1:-1], x[1:-1, 1:-1] - around / 4)


def test_a_laplacian_takes_a_probes_own_positions():
    x = probe(33)
    at = np.array(sigmill_json("info", PROBE)["positions"][:-1], float)
    distances = np.linalg.norm(at[:, None] - at, axis=2) + np.diag(np.full(32, np.inf))
    near = (distances <= np.sort(distances)[:, 5:6]) / distances
    wanted = x[:-1] - near / near.sum(axis=1, keepdims=True) @ x[:-1]
    assert_accurate(result("laplacian:neighbours=6")[:-1], wanted)


def cap(count):
    """Directions that are spread evenly over the upper two thirds of a sphere."""
    z, angle = np.linspace(0.99, -0.3, count), 2.4 * np.arange(count)
    return np.column_stack([np.cos(angle), np.sin(angle), 0 * z]) * np.sqrt(1 - z**2)[
        :, None
    ] + np.outer(z, [0, 0, 1])


def test_a_spline_solves_perrins_equations_without_the_excluded_channel():
    at, x = cap(32), noise(32, 50, np.float64)
    np.save("sites.npy", 90 * at + [5, -20, 40])
    x[7] = np.nan
    good, n = np.arange(32) != 7, np.arange(1, 51)
    g, h = (
        legval(at @ at[good].T, np.r_[0, (2 * n + 1) / (4 * np.pi * (n * (n + 1.0)) ** order)])
        for order in (3, 2)
    )
    system = np.pad(g[good] + 1e-4 * np.eye(31), (0, 1), constant_values=1)
    system[-1, -1] = 0
    coefficients = np.linalg.solve(system, np.pad(x[good], [(0, 1), (0, 0)]))[:-1]
    stage = "laplacian:method=spline,stiffness=3,smoothing=1e-4,radius=9,exclude=7"
    wanted = h @ coefficients / 81
    error = np.linalg.norm(filtered(x, "positions:@sites.npy", stage) - wanted)
    # Neither solution of the system is better than its condition allows.
    assert error <= np.linalg.cond(system) * np.finfo(float).eps * np.linalg.norm(wanted)


def test_a_spline_scales_a_spherical_harmonic_by_its_eigenvalue():
    at = cap(128)
    np.save("sites.npy", at)
    x = (at[:, 0] * at[:, 1])[:, None]  # of degree 2
    y = filtered(x, "positions:@sites.npy", "laplacian:method=spline,smoothing=1e-8")
    np.testing.assert_allclose(y, 2 * 3 * x / 10**2, atol=3e-4)


def test_long_filters_run_in_groups_ahead_of_fewer_channels():
    x = noise(16, 60_000)
    stages = ["highpass:1,order=2", "bipolar", "--rate", 1000, "--memory-limit", "1M"]
    slow = signal.sosfiltfilt(signal.butter(2, 1, "highpass", fs=1000, output="sos"), x)
    np.testing.assert_allclose(filtered(x, *stages), slow[:-1] - slow[1:], atol=1e-4)


def test_raw_files_keep_counts_and_sync_with_other_channels():
    probe()
    counts = np.fromfile(PROBE, np.int16).reshape(-1, 9)
    sigmill("run", PROBE, "out.dat", "bipolar:pairs=AP0-AP3+5-1")
    wanted = [counts[:, 0] - counts[:, 3], counts[:, 5] - counts[:, 1], counts[:, 8]]
    np.testing.assert_array_equal(np.fromfile("out.dat", np.int16).reshape(-1, 3).T, wanted)
    refused("run", PROBE, "out.imec0.ap.bin", "bipolar", status=1, naming="write .dat")


def test_whitened_values_keep_their_digits_as_integers():
    x = probe()
    np.save("w.npy", np.eye(8) / 20)
    sigmill("run", PROBE, "white.imec0.ap.bin", "matrix:@w.npy,unit=sd")
    assert sigmill_json("info", "white.imec0.ap.bin")["units"] == ["sd"] * 8 + [""]
    sigmill("run", "white.imec0.ap.bin", "back.npy")
    np.testing.assert_allclose(np.load("back.npy")[:-1], x[:-1] / 20, atol=1 / 500)
    np.testing.assert_array_equal(np.load("back.npy")[-1], x[-1])
    refused("run", PROBE, "out.imec0.ap.bin", "whiten:exclude=3", status=1, naming="one unit")


def test_memory_goes_by_the_most_channels_of_any_stage():
    np.save("in.npy", noise(1, 100_000))
    np.save("w.npy", np.ones((1000, 1)))
    words = ["envelope", "in.npy", "out.npy", "matrix:@w.npy", "--width", 4, "--device", "cpu"]
    assert peak_megabytes(*words) < 100


def test_audio_keeps_its_type_with_other_channels():
    stereo = 2 * noise(2, 1000, np.int16)
    soundfile.write("in.wav", stereo.T, 8000)
    sigmill("run", "in.wav", "out.wav", "matrix:1,0,0.5,0.5,0,1")
    assert soundfile.info("out.wav").subtype == "PCM_16"
    wanted = [stereo[0], stereo.sum(axis=0) // 2, stereo[1]]
    np.testing.assert_array_equal(soundfile.read("out.wav", dtype="int16")[0].T, wanted)


def test_other_commands_see_the_new_channels():
    probe()
    stage = "bipolar:pairs=0-1+AP7-AP2"
    wanted = envelope(result(stage), 30)
    sigmill("envelope", PROBE, "columns.npy", stage, "--width", 30)
    np.testing.assert_array_equal(np.load("columns.npy"), wanted)
    assert "AP0-AP1,AP7-AP2" in sigmill("psd", PROBE, "-", stage).stdout.partition("\n")[0]
    for kind in ["trace", "psd", "spectrogram"]:
        sigmill("plot", PROBE, f"{kind}.png", stage, "--kind", kind)
    with viewing(PROBE) as viewer:
        channels = viewer.json("info", stages=stage)["channels"]
        assert [channel["name"] for channel in channels] == ["AP0-AP1", "AP7-AP2", "SY0"]
        np.testing.assert_array_equal(viewer.view(stages=stage, width=30, exact=1), wanted)
        stage = "reference:median,exclude=bad"
        wanted = envelope(result(stage), 30)
        np.testing.assert_array_equal(viewer.view(stages=stage, width=30, exact=1), wanted)

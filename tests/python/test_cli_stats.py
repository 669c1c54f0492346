"""sigmill stats, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.stats
from program import filtered, noise, peak_megabytes, refused, sigmill, sigmill_json, sparse_file

SHARES = [0.99, 0, 0.25, 1]
WORDS = ["--quantiles", ",".join(map(str, SHARES)), "--bins", 12]


def assert_matches(entry, row, bin_range=None):
    kept = row[np.isfinite(row)]
    wide = kept.astype(np.float64)
    bound = 2e-6 if row.dtype == np.float32 else 1e-13
    assert (entry["count"], entry["non_finite"]) == (kept.size, row.size - kept.size)
    assert (entry["min"], entry["max"]) == (wide.min(), wide.max())
    assert entry["median"] == np.median(wide)
    assert row.dtype.type(entry["mad"]) == scipy.stats.median_abs_deviation(kept)
    assert entry["noise"] == np.median(np.abs(wide)) / 0.6745
    assert abs(entry["mean"] - wide.mean()) <= bound * wide.std() + 1e-15 * abs(wide.mean())
    assert entry["variance"] == pytest.approx(wide.var(), rel=bound, abs=0)
    assert entry["rms"] == pytest.approx(np.sqrt(np.mean(wide**2)), rel=bound, abs=0)
    np.testing.assert_allclose(entry["quantiles"], np.quantile(wide, SHARES), rtol=1e-15)
    counts, edges = np.histogram(wide, 12, bin_range)
    outside = kept.size - counts.sum()
    assert entry["histogram"] == {"edges": list(edges), "counts": list(counts), "outside": outside}


def test_every_statistic():
    values = noise(5, 40_000)
    values[1] += 1e6
    values[2] = np.round(values[2] * 3)
    values[3, ::7] = [np.nan, np.inf, -np.inf] * 1905
    values[4] = 7
    np.save("in.npy", values)
    found = sigmill_json("stats", "in.npy", *WORDS, "--chunk", 15_000)
    assert (found["samples"], found["shares"]) == (40_000, SHARES)
    for entry, row in zip(found["stats"], values, strict=True):
        assert_matches(entry, row)


def test_stages_a_part_and_a_range():
    result = filtered(noise(3, 5000, np.float64), "fir:1,-2,1", "abs")
    part = ["--rate", 1000, "--from", 1, "--to", 4.001, "--channels", "2,0", "--range", "0.1,3"]
    stats = sigmill_json("stats", "in.npy", "fir:1,-2,1", "abs", *WORDS, *part)["stats"]
    assert [entry["name"] for entry in stats] == ["ch2", "ch0"]
    for entry, row in zip(stats, result[[2, 0], 1000:4001], strict=True):
        assert_matches(entry, row, (0.1, 3))


def test_a_complex_channel_has_two_rows():
    values = noise(2, 300, np.complex64)
    np.save("in.npy", values)
    stats = sigmill_json("stats", "in.npy", *WORDS)["stats"]
    assert [entry["name"] for entry in stats] == ["ch0 real", "ch0 imag", "ch1 real", "ch1 imag"]
    assert_matches(stats[1], values[0].imag)
    assert_matches(stats[2], values[1].real)


@pytest.mark.parametrize("values", [np.zeros(0), np.full(3, np.nan)])
def test_a_channel_without_values(values):
    np.save("in.npy", values)
    [entry] = sigmill_json("stats", "in.npy", "--bins", 2)["stats"]
    assert entry["histogram"] == {"edges": [0, 0.5, 1], "counts": [0, 0], "outside": 0}
    assert [entry[key] for key in ("count", "mean", "max", "median", "mad")] == [0] + [None] * 4


def test_the_table():
    np.save("in.npy", np.array([1, np.nan, 7, -1, 1]))
    text = sigmill("stats", "in.npy", "--quantiles", 0.75, "--bins", 2, "--range", "0,8").stdout
    assert [" ".join(line.split()) for line in text.splitlines()] == [
        "channel unit mean variance rms min max median mad noise q0.75",
        "ch0 2 9 3.60555 -1 7 1 1 1.48258 2.5 (1 not finite)",
        "",
        "ch0 (1 outside the bins)",
        "from to count",
        "0 4 2 " + "#" * 40,
        "4 8 1 " + "#" * 20,
    ]
    assert "median" not in sigmill("stats", "in.npy", "--moments").stdout


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        (["--quantiles", "0.5,50"], "'50'"),
        (["--quantiles", "0.5,"], "from 0 to 1"),
        (["--quantiles", ",".join(["0"] * 1025)], "1024"),
        (["--range", "0,1"], "--bins"),
        (["--bins", 65537], "65536"),
    ],
)
def test_wrong_usage(words, naming):
    np.save("in.npy", noise(1, 4))
    refused("stats", "in.npy", *words, status=2, naming=naming)


def test_memory_does_not_grow_with_the_length():
    sparse_file("in.dat", 100_000_000)
    assert peak_megabytes("stats", "in.dat", "--raw", "int16", "--channel-count", 4) < 80

"""sigmill channels, exclude=bad, and the faults and spikes that synth gives them to find."""

import numpy as np
import pytest
from program import filtered, noise, refused, sigmill, sigmill_json
from scipy.stats import median_abs_deviation

PROBE = "rec.imec0.ap.bin"


def judged(samples, *words):
    np.save("in.npy", samples)
    return sigmill_json("channels", "in.npy", *words)


def column(report, key):
    return [channel[key] for channel in report["channels"]]


@pytest.mark.parametrize("length", [500, 25_000, 300_007])
def test_a_level_is_the_median_of_the_stretches_deviations(length):
    x = noise(3, length, np.float64) * np.linspace(1, 3, length) + 1000
    starts = (
        np.arange(20) * (length - 10_000) // 19 if length > 200_000 else range(0, length, 10_000)
    )
    levels = [median_abs_deviation(x[:, at : at + 10_000], axis=1) / 0.6745 for at in starts]
    wanted = np.median(levels, axis=0)
    for chunk in [[], ["--chunk", 777]]:
        report = judged(x, *chunk)
        np.testing.assert_allclose(column(report, "level"), wanted, rtol=1e-12)
        np.testing.assert_allclose(column(report, "ratio"), wanted / np.median(wanted), rtol=1e-12)


def test_the_limits_and_the_part_can_be_chosen():
    x = noise(5, 4000) * np.float32([[1], [0.5], [1], [2], [1]])
    x[4, 3000] = np.nan
    assert column(judged(x), "state") == ["good"] * 4 + ["non-finite"]
    report = judged(x, "--dead-below", 0.6, "--noisy-above", 1.5, "--rate", 1000, "--to", 2)
    assert column(report, "state") == ["good", "dead", "good", "noisy", "good"]
    assert sigmill("channels", "in.npy", "--channels", "0-3").stdout.endswith("no bad channels\n")


def test_a_reference_excludes_what_the_command_lists():
    sigmill(
        "synth", PROBE, "--channel-count", 25, "--seconds", 1, "--dead", "3,9-10", "--noisy", 11
    )
    report = sigmill_json("channels", PROBE, "highpass:300")
    assert (report["bad"], report["exclude"]) == ([3, 9, 10, 11], "3+9-11")
    assert column(report, "state")[-1] == "skipped"
    assert sigmill("channels", PROBE, "highpass:300").stdout.endswith(": exclude=3+9-11\n")
    for name, listed in [("found.npy", "bad+20"), ("listed.npy", "3+9-11+20")]:
        sigmill("run", PROBE, name, "highpass:300", f"reference:mean,exclude={listed}")
    np.testing.assert_array_equal(np.load("found.npy"), np.load("listed.npy"))


def test_a_channel_with_gaps_spoils_no_reference(device):
    x = noise(4, 300)
    x[1, 7] = np.nan
    got = filtered(x, "reference:median,exclude=bad", "--device", device)
    np.testing.assert_array_equal(got, x - np.median(x[[0, 2, 3]], axis=0))


def test_what_cannot_be_judged_is_refused():
    np.save("short.npy", noise(2, 15))
    np.save("complex.npy", noise(2, 50, np.complex64))
    np.save("flat.npy", np.zeros((2, 50)))
    stage = "reference:mean,exclude=bad"
    refused("channels", "short.npy", status=1, naming="15 samples")
    refused("channels", "complex.npy", status=1, naming="add real, imag or abs")
    refused("channels", "flat.npy", "--dead-below", 1, status=2, naming="--dead-below")
    refused("channels", "flat.npy", "--noisy-above", 1, status=2, naming="--noisy-above")
    refused("run", "flat.npy", "out.npy", stage, status=1, naming="exclude=bad")
    raw = ["--raw", "int16", "--channel-count", 2]
    refused("run", "-", "out.npy", stage, *raw, input="0" * 400, status=1, naming="a pipe")


def synth(*words):
    sigmill("synth", "out.npy", "--force", "--channel-count", 8, "--seconds", 2, *words)
    return np.load("out.npy")


def test_faults_change_only_their_channels():
    plain, faulty = synth(), synth("--dead", 1, "--noisy", 6)
    np.testing.assert_array_equal(np.delete(faulty, [1, 6], 0), np.delete(plain, [1, 6], 0))
    np.testing.assert_allclose([faulty[1].std(), (faulty - plain)[6].std()], [1, 100], rtol=0.02)
    np.testing.assert_array_equal(synth("--dead", 1, "--noisy", 6, "--chunk", 77), faulty)
    refused("synth", "a.npy", "--dead", "3,32", status=2, naming="from 0 to 31")
    refused("synth", "a.npy", "--dead", 3, "--noisy", "2-4", status=2, naming="channel 3")
    refused("synth", "a.npy", "--spikes", "a.txt", status=2, naming=".csv")


def test_the_listed_spikes_are_in_the_samples():
    x = synth("--spikes", "true.csv")
    np.testing.assert_array_equal(x, synth())
    refused("synth", "a.npy", "--spikes", "true.csv", status=1, naming="true.csv")
    spikes = np.genfromtxt("true.csv", delimiter=",", names=True, dtype=None)
    assert len(spikes) > 30
    assert np.all(np.diff(spikes["sample"]) >= 0)
    np.testing.assert_allclose(spikes["time"], spikes["sample"] / 30_000)
    spikes = spikes[spikes["sample"] >= 20]
    channels, at = np.char.lstrip(spikes["channel"], "ch").astype(int), spikes["sample"]
    depths = x[channels, at] - x[channels, at - 20]
    assert np.median(np.abs(depths - spikes["amplitude"])) < 20

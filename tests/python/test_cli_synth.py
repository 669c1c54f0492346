"""sigmill synth: repeatable, the same in every format, and like a real recording."""

import numpy as np
import pytest
import soundfile
from program import sigmill
from scipy import signal


def synth(*words):
    sigmill("synth", "out.npy", "--force", *words)
    return np.load("out.npy")


@pytest.mark.parametrize("channels", [1, 7])
def test_samples_depend_on_the_seed_alone(channels):
    shape = ["--channel-count", channels, "--rate", "20k"]
    whole = synth(*shape, "--seconds", 1)
    assert (whole.shape, whole.dtype) == ((channels, 20_000), np.float32)
    for chunk in [1, 77]:
        np.testing.assert_array_equal(synth(*shape, "--seconds", 1, "--chunk", chunk), whole)
    np.testing.assert_array_equal(synth(*shape, "--seconds", 0.25), whole[:, :5000])
    assert np.mean(synth(*shape, "--seconds", 1, "--seed", 2) == whole) < 0.01


@pytest.mark.parametrize("name", ["out.dat", "out.wav", "out.flac"])
def test_other_formats_hold_the_same_recording_in_counts(name):
    shape = ["--channel-count", 5, "--seconds", 0.5]
    sigmill("synth", name, *shape)
    if name == "out.dat":
        counts = np.fromfile(name, np.int16).reshape(-1, 5)
    else:
        counts, rate = soundfile.read(name, dtype="int16")
        assert rate == 30_000
    assert np.abs(counts.T - synth(*shape) / 0.195).max() <= 0.501


@pytest.mark.parametrize("mains", [50, 60])
def test_the_spectrum_has_hum_over_coloured_noise(mains):
    samples = synth("--channel-count", 4, "--rate", "10k", "--seconds", 20, "--mains", mains)
    power = signal.welch(samples, 10_000, nperseg=10_000)[1].mean(axis=0)  # a bin for each Hz
    assert power[mains] > 5 * power[110 - mains]
    assert power[10:40].mean() > 3 * power[200:400].mean() > 6 * power[4000:].mean()


def test_spikes_are_rare_negative_and_shared_with_neighbours():
    sections = signal.butter(3, 300, "highpass", fs=30_000, output="sos")
    fast = signal.sosfiltfilt(sections, synth("--channel-count", 32, "--seconds", 4))
    deviation = np.median(np.abs(fast)) / 0.6745
    assert 5 < deviation < 20
    channel = fast.min(axis=1)[1:-1].argmin() + 1
    times = signal.find_peaks(-fast[channel], -0.6 * fast[channel].min(), distance=30)[0]
    assert 5 < len(times) < 200
    footprint = fast[:, times].mean(axis=1)
    assert footprint[channel] < -6 * deviation
    assert footprint[[channel - 1, channel + 1]].min() < footprint[channel] / 3
    assert abs(footprint[(channel + 16) % 32]) < 2 * deviation


def test_the_baseline_drifts():
    seconds = synth("--rate", 250, "--seconds", 60).reshape(32, 60, 250)
    assert np.median(np.ptp(seconds.mean(axis=2), axis=1)) > 40


@pytest.mark.parametrize(
    ("channels", "rate", "seconds"), [(3, 30_000, 0), (65_536, 1000, 0.01), (2, 0.5, 100)]
)
def test_extreme_shapes(channels, rate, seconds):
    samples = synth("--channel-count", channels, "--rate", rate, "--seconds", seconds)
    assert samples.shape == (channels, rate * seconds)
    assert (np.abs(samples) < 2000).all()

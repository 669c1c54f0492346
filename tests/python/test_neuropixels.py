"""A Neuropixels recording from file to file, against NumPy and SciPy."""

import subprocess

import numpy as np
import pytest
from program import (
    command,
    peak_megabytes,
    recording,
    refused,
    sigmill,
    sigmill_json,
    slow,
    sparse_file,
)
from scipy import signal
from spikeglx_files import probe_keys, read_counts, read_meta, write_pair

STAGES = ["deskew", "bandpass:300,6000,order=3", "reference:median"]

# Half a count of rounding, and what parts a finite filter's delay from the ideal one.
COUNTS_APART = 0.52


def cleaned(counts, rate, unused=()):
    """The first channels of a Neuropixels 1.0 probe, with each one's skew undone exactly."""
    length = counts.shape[1]
    skews = np.arange(len(counts))[:, None] // 2 % 12 / 13
    spectra = np.fft.rfft(np.hstack([counts, counts[:, ::-1]]))
    turns = np.exp(-2j * np.pi * np.fft.rfftfreq(2 * length) * skews)
    aligned = np.fft.irfft(spectra * turns)[:, :length]
    sections = signal.butter(3, [300, 6000], "bandpass", fs=rate, output="sos")
    result = signal.sosfiltfilt(sections, aligned)
    used = np.setdiff1d(np.arange(len(counts)), unused)
    result[used] -= np.median(result[used], axis=0)
    return result


def assert_cleaned(stem, source, rate, unused=()):
    """The ends are left out: there, the padding magnifies what a delay does near half the rate."""
    result = read_counts(stem)
    np.testing.assert_array_equal(result[-1], source[-1])
    error = result[:-1] - cleaned(source[:-1], rate, unused)
    assert np.abs(error[:, 300:-300]).max() < COUNTS_APART


@pytest.mark.parametrize(
    "device",
    ["cpu", "cuda", "hip", *(pytest.param(name, marks=slow) for name in ("opencl", "webgpu"))],
)
def test_a_made_up_recording_is_cleaned_as_scipy_would(device):
    channels = 385 if device == "cpu" else 26
    sigmill("synth", "in.ap.bin", "--seconds", 0.6, "--channel-count", channels)
    sigmill("run", "in.ap.bin", "out.ap.bin", *STAGES, "--device", device)
    assert_cleaned("out.ap", read_counts("in.ap"), 30000)


def test_a_public_recording_is_too():
    source = recording("spikeglx/p5_g0_t0.imec0.ap.bin")
    sigmill("run", source, "out.ap.bin", *STAGES)
    assert_cleaned("out.ap", read_counts(source.with_suffix("")), 30000, unused=[191])


def test_the_skew_is_undone_only_once():
    write_pair("in", probe_keys(1, range(24)), 500)
    sigmill("run", "in.bin", "once.bin", *STAGES)
    sigmill("run", "once.bin", "copy.bin")
    assert read_meta("copy.meta")["sigmillStages"] == " ".join(STAGES)
    assert not any(sigmill_json("info", "copy.bin")["skews"])
    refused("run", "copy.bin", "twice.bin", "deskew", status=1, naming="skew")


def test_resampling_records_the_true_rate_and_keeps_the_skews_in_time():
    write_pair("in", probe_keys(1, range(24), imSampRate=30000.06), 1200)
    sigmill("run", "in.bin", "half.bin", "resample:15k")
    sigmill("run", "half.bin", "out.bin", "resample:2500", "--from", 0.004)
    before, after = (sigmill_json("info", name) for name in ("in.bin", "out.bin"))
    assert after["sample_rate"] == pytest.approx(30000.06 / 12, rel=1e-15)
    assert (after["samples"], after["first_sample"]) == (90, 110)
    assert after["skews"] == pytest.approx(np.divide(before["skews"], 12))


@pytest.mark.parametrize("stages", [["bandpass:300,6000,order=3"], ["highpass:5", "resample:20k"]])
def test_zero_phase_stages_are_right_to_the_end_of_a_pipe(stages):
    samples = np.random.default_rng(1).integers(0, 1000, (50_001, 3), dtype=np.int16)
    words = ["--raw", "int16", "--channel-count", 3, "--rate", "30k", *stages]
    subprocess.run(command("run", "-", "out.npy", *words), input=samples.tobytes(), check=True)
    if len(stages) == 1:
        sections = signal.butter(3, [300, 6000], "bandpass", fs=30000, output="sos")
        wanted = signal.sosfiltfilt(sections, samples.T)
    else:
        sections = signal.butter(4, 5, "highpass", fs=30000, output="sos")
        wanted = signal.resample_poly(signal.sosfiltfilt(sections, samples.T), 2, 3, axis=1)
    np.testing.assert_allclose(np.load("out.npy"), wanted, rtol=0, atol=1e-5 * 1000)


def test_memory_does_not_grow_with_the_recording():
    peaks = []
    for seconds in (2, 8):
        write_pair("in", probe_keys(fileSizeBytes=seconds * 30000 * 770))
        sparse_file("in.bin", seconds * 30000 * 770)
        words = ["--force", "--device", "cpu", "--threads", 2]
        peaks.append(peak_megabytes("run", "in.bin", "out.bin", *STAGES, *words))
    assert peaks[1] < min(400, peaks[0] + 10)

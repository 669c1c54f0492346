"""The pointwise and radio stages, against NumPy and SciPy."""

import numpy as np
import pytest
import soundfile
from program import assert_accurate, filtered, noise, refused, sigmill
from scipy import signal

RATE = 2_400_000


def mixed(x, frequency, first=0):
    positions = first + np.arange(x.shape[-1])
    return x * np.exp(2j * np.pi * (positions * frequency % RATE / RATE))


def demodulated(x):
    return np.pad(np.angle(x[:, 1:] * x[:, :-1].conj()), ((0, 0), (1, 0)))


def energy(x, mode="symmetric"):
    padded = np.pad(x, ((0, 0), (1, 1)), mode)
    return abs(x) ** 2 - (padded[:, :-2] * padded[:, 2:].conj()).real


def clipped(x):
    return x.clip(-1, 0.5) if np.isrealobj(x) else clipped(x.real) + 1j * clipped(x.imag)


STAGES = {
    "clip:-1,0.5": clipped,
    "abs": np.abs,
    "real": np.real,
    "imag": np.imag,
    "angle": np.angle,
    "mix:-123457": lambda x: mixed(x, -123457),
    "teager": energy,
    "teager:edge=mirror": lambda x: energy(x, "reflect"),
}


@pytest.mark.parametrize("dtype", [np.float32, np.complex64, np.complex128])
@pytest.mark.parametrize("stage", STAGES)
def test_each_stage(stage, dtype):
    x = noise(3, 3001, dtype)
    result = filtered(x, stage, "--rate", RATE, "--chunk", 700, "--device", "cpu")
    assert result.dtype == STAGES[stage](x[:, :9]).dtype or stage.startswith("mix")
    assert_accurate(result, STAGES[stage](x.astype(np.result_type(x, float))))


def test_a_chain_that_changes_type(device):
    x = noise(2, 3001, np.complex64)
    stages = ["mix:100k", "fm", "teager", "--rate", RATE, "--chunk", 700]
    wanted = energy(demodulated(mixed(x, 100_000)))
    assert_accurate(filtered(x, *stages, "--device", device), wanted)


def test_a_part_is_mixed_as_the_whole_is():
    x = noise(1, 30000, np.float64)
    result = filtered(x, "mix:123457", "--rate", RATE, "--from", 0.01)
    assert_accurate(result, mixed(x[:, 24000:], 123457, first=24000))


def periodic_noise(low, length):
    """Within the band from `low` of the rate. SciPy takes any signal as periodic."""
    spectrum = np.fft.rfft(noise(2, length, np.float64))
    spectrum[:, abs(np.fft.rfftfreq(length) - 0.25) > 0.25 - low] = 0
    return np.fft.irfft(spectrum).astype(np.float32)


def assert_analytic(x, result, margin):
    np.testing.assert_array_equal(result.real, x)
    error = (result - signal.hilbert(x.astype(float)))[:, margin:-margin]
    assert np.linalg.norm(error) <= 1e-4 * np.linalg.norm(x[:, margin:-margin])


def test_hilbert(device):
    x = periodic_noise(0.1, 2000)
    result = filtered(x, "hilbert:low=100", "--rate", "1k", "--chunk", 700, "--device", device)
    assert_analytic(x, result, margin=20)


def test_hilbert_needs_no_rate_for_its_usual_band():
    x = periodic_noise(0.001, 10000)
    assert_analytic(x, filtered(x, "hilbert"), margin=1502)


@pytest.mark.parametrize(
    ("stages", "subtype"),
    [("hilbert abs", "PCM_16"), ("hilbert angle", "FLOAT"), ("teager", "FLOAT")],
)
def test_a_new_unit_is_written_as_floats(stages, subtype):
    soundfile.write("in.wav", noise(1, 500, np.int16).T, 8000)
    sigmill("run", "in.wav", "out.wav", *stages.split())
    assert soundfile.info("out.wav").subtype == subtype


@pytest.mark.parametrize(
    ("stages", "naming"),
    [
        ("fm", "takes a complex signal"),
        ("hilbert hilbert", "takes real signals"),
        ("clip:1,0", "lower one first"),
        ("mix:5", "--rate"),
        ("hilbert:low=5", "--rate"),
        ("hilbert:low=25 --rate 100", "quarter of the rate"),
    ],
)
def test_refusals(stages, naming):
    np.save("in.npy", noise(1, 100))
    refused("run", "in.npy", "out.npy", *stages.split(), status=1, naming=naming)

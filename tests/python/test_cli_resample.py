"""The stages resample, delay and deskew, against SciPy and against tones."""

import numpy as np
import pytest
import soundfile
from program import assert_accurate, filtered, noise, refused, sigmill, sigmill_json
from scipy import signal

PADS = {
    "zeros": "constant",
    "nearest": "edge",
    "reflect": "symmetric",
    "mirror": "reflect",
    "odd": "antireflect",
}


def resampled(samples, up, down, edge="zeros"):
    wide = samples.astype(np.result_type(samples, np.float64))
    return signal.resample_poly(wide, up, down, axis=1, padtype=PADS[edge])


@pytest.mark.parametrize(
    ("rate", "up", "down", "dtype"),
    [(48000, 160, 147, np.float32), (3675, 1, 12, np.float64), (44100, 1, 1, np.float32)],
)
def test_resampling_is_scipys(device, rate, up, down, dtype):
    samples = noise(3, 20000, dtype)
    result = filtered(samples, f"resample:{rate}", "--rate", "44.1k", "--device", device)
    assert_accurate(result, resampled(samples, up, down))


@pytest.mark.parametrize("edge", PADS)
@pytest.mark.parametrize(("up", "down", "length"), [(3, 2, 300), (2, 7, 301), (5, 3, 4)])
@pytest.mark.parametrize("chunk", [1, 37, "1M"])
def test_edges_do_not_depend_on_the_chunk(edge, up, down, length, chunk):
    samples = noise(2, length, np.float64)
    result = filtered(samples, f"resample:{up},edge={edge}", "--rate", down, "--chunk", chunk)
    assert_accurate(result, resampled(samples, up, down, edge))


def test_a_complex_signal_is_resampled():
    samples = noise(2, 9000, np.complex64)
    result = filtered(samples, "resample:48k", "--rate", "2.4M")
    assert_accurate(result, resampled(samples, 1, 50))


def test_a_part_is_that_part_of_the_whole():
    samples = noise(2, 44100)
    result = filtered(samples, "resample:48k", "--rate", 44100, "--from", 0.25, "--to", 0.5)
    assert_accurate(result, resampled(samples, 160, 147)[:, 12000:24000])


@pytest.mark.parametrize(
    ("old", "new", "up", "down"),
    [
        (30000.06, 2500, 1, 12),
        (29999.757, 1000, 1, 30),
        (30000.06, 1, 1, 30000),
        (2500.0325, 1000, 2, 5),
        (44100, 44101, 44101, 44100),
        (30000.5, 2500, 1, 12),
        (30000.06, 30000, 1, 1),
        (24414.0625, 25000, 128, 125),
        (1000, 999.9, 9999, 10000),
        (11025, 192000, 2560, 147),
    ],
)
def test_the_ratio_is_exact_or_the_simplest_nearby(old, new, up, down):
    samples = noise(1, 15000 * min(up, down) // up)
    result = filtered(samples, f"resample:{new}", "--rate", old)
    assert_accurate(result, resampled(samples, up, down))


def test_the_true_rate_is_recorded():
    soundfile.write("in.wav", noise(1, 9000)[0] / 10, 44100, "FLOAT")
    for asked, true in [(48000, 48000), (22051.01, 22050)]:
        sigmill("run", "in.wav", "out.wav", f"resample:{asked}", "--force")
        assert sigmill_json("info", "out.wav")["sample_rate"] == true


@pytest.mark.parametrize(("old", "new"), [(48000, 44100), (44100, 48000), (30000, 2500)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_high_quality_keeps_tones_and_rejects_aliases(old, new, dtype):
    kept = np.linspace(0, 0.455 * min(old, new), 20)
    removed = np.linspace(new / 2, old / 2, 60 if new < old else 0)
    tones = np.cos(2 * np.pi * np.outer([*kept, *removed], np.arange(old // 5) / old))
    result = filtered(tones.astype(dtype), f"resample:{new},quality=high", "--rate", old)
    middle = np.arange(150, new // 5 - 150)
    wanted = np.cos(2 * np.pi * np.outer(kept, middle / new))
    assert np.abs(result[: len(kept), middle] - wanted).max() < 3e-6
    assert np.all(np.sqrt(2 * np.mean(result[len(kept) :, middle] ** 2, axis=1)) < 1e-6 * 2**0.5)


@pytest.mark.parametrize("delay", [0.3, -7.75, 100.5])
def test_a_delay_moves_tones(device, delay):
    frequencies, times = np.linspace(0, 0.4, 3)[:, None], np.arange(3000)
    tones = np.exp(2j * np.pi * frequencies * times).astype(np.complex64)
    result = filtered(tones, f"delay:{delay}", "--device", device, "--chunk", 1000)
    wanted = np.exp(2j * np.pi * frequencies * (times - delay))
    assert np.abs(result - wanted)[:, 120:-30].max() < 5e-5


@pytest.mark.parametrize("delay", [0, 3, -40, 5000])
def test_a_whole_delay_is_exact(delay):
    samples = noise(2, 500)
    samples[0, 200] = np.inf
    wanted = np.pad(samples, ((0, 0), (5000, 5000)))[:, 5000 - delay :][:, :500]
    assert np.array_equal(filtered(samples, f"delay:{delay}", "--chunk", 64), wanted)


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        ("resample:1k", "--rate"),
        ("resample:0 --rate 48k", "above 0"),
        ("resample:0.001 --rate 48k", "too far"),
        ("resample:48G --rate 48k", "too far"),
        ("delay:5M", "4194304"),
        ("deskew", "deskewed already"),
    ],
)
def test_bad_stages_are_refused(words, naming):
    np.save("in.npy", noise(2, 100))
    refused("run", "in.npy", "out.npy", *words.split(), status=1, naming=naming)

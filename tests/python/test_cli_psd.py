"""sigmill psd, against scipy.signal.welch."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from program import assert_accurate, noise, recording, refused, sigmill, slow, sparse_file
from scipy import fft, signal


def psd(samples, *words):
    np.save("in.npy", samples)
    sigmill("psd", "in.npy", "out.npy", "--time-axis", 1, "--force", *words)
    return np.load("out.npy")


def welch(samples, rate=1, **options):
    """In float64, with the frequencies rising."""
    wide = samples.astype(np.result_type(samples, np.float64))
    if np.iscomplexobj(samples):
        both = signal.welch(wide, rate, return_onesided=False, **options)
        return [fft.fftshift(values, axes=-1) for values in both]
    return signal.welch(wide, rate, **options)


def table(name="out.csv"):
    heading = Path(name).read_text().partition("\n")[0]
    columns = np.loadtxt(name, delimiter=",", skiprows=1, ndmin=2).T
    return heading, columns[0], columns[1:]


@pytest.mark.parametrize("dtype", [np.int16, np.complex64])
def test_the_defaults_are_scipys(device, dtype):
    samples = noise(3, 20_000, dtype)
    result = psd(samples, "--rate", "8k", "--device", device)
    assert result.dtype == np.float32
    assert_accurate(result, welch(samples, 8000)[1])


@pytest.mark.parametrize("length", [3, 255])
def test_a_short_signal_is_one_segment(length):
    samples = noise(2, length)
    assert_accurate(psd(samples, "--device", "cpu"), welch(samples, nperseg=length)[1])


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("--segment 1k", {"nperseg": 1000}),
        ("--segment 101 --overlap 0", {"nperseg": 101, "noverlap": 0}),
        ("--segment 64 --overlap 63", {"nperseg": 64, "noverlap": 63}),
        ("--segment 5003", {"nperseg": 5003}),
        ("--segment 1 --detrend none", {"nperseg": 1, "detrend": False}),
        ("--fft-length 777", {"nfft": 777}),
        ("--window kaiser:8", {"window": ("kaiser", 8)}),
        ("--window flattop --scaling spectrum", {"window": "flattop", "scaling": "spectrum"}),
        ("--detrend linear", {"detrend": "linear"}),
        ("--average median", {"average": "median"}),
    ],
)
def test_options(dtype, words, options):
    samples = noise(2, 5003, dtype) + np.linspace(0, 2, 5003, dtype=np.float32)
    assert_accurate(psd(samples, "--rate", 500, *words.split()), welch(samples, 500, **options)[1])


def test_a_part_of_some_channels_after_the_stages():
    samples = noise(4, 30_000)
    part = ["--rate", "1k", "--from", 5, "--to", 20, "--channels", "3,1"]
    filtered = signal.lfilter([1, 2, 3], 1, samples[[3, 1]].astype(float))
    assert_accurate(psd(samples, "fir:1,2,3", *part), welch(filtered[:, 5000:20_000], 1000)[1])


def test_chunks_and_threads_change_no_bit():
    samples = noise(5, 600_000)
    usual = psd(samples, "--device", "cpu")
    assert_accurate(usual, welch(samples)[1])
    for words in ["--chunk 97", "--chunk 1M", "--threads 1", "--threads 7"]:
        np.testing.assert_array_equal(psd(samples, "--device", "cpu", *words.split()), usual)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_table_holds_every_digit(dtype):
    samples = noise(40, 3000, dtype)
    options = ["--rate", 44100, "--segment", 1500]
    array = psd(samples, *options)
    sigmill("psd", "in.npy", "out.CSV", *options)
    heading, frequencies, powers = table("out.CSV")
    assert heading == ",".join(["frequency", *(f"ch{i}" for i in range(40))])
    np.testing.assert_allclose(frequencies, welch(samples, 44100, nperseg=1500)[0], rtol=1e-14)
    np.testing.assert_array_equal(powers.astype(dtype), array)


@pytest.mark.parametrize("segment", [256, 255])
def test_a_complex_tone_lies_on_its_own_side_of_the_centre(segment):
    tone = np.exp(-2j * np.pi * 0.25 * np.arange(4000))
    np.save("in.npy", tone)
    sigmill("psd", "in.npy", "out.csv", "--rate", "2M", "--centre", "1090M", "--segment", segment)
    _, frequencies, powers = table()
    np.testing.assert_allclose(
        frequencies - 1090e6, welch(tone, 2e6, nperseg=segment)[0], atol=1e-5
    )
    assert frequencies[powers[0].argmax()] == pytest.approx(1089.5e6, abs=1e6 / segment)


def test_nan_spoils_its_own_channel_and_silence_is_zero():
    samples = noise(3, 5000)
    samples[0, 1234] = np.nan
    samples[1] = 0
    np.save("in.npy", samples)
    sigmill("psd", "in.npy", "out.csv")
    powers = table()[2]
    assert np.isnan(powers[0]).all()
    assert not powers[1].any()
    assert_accurate(powers[2].astype(np.float32), welch(samples[2])[1])


def test_the_type_and_scale_of_an_array():
    samples = noise(2, 3000)
    result = psd(samples, "--dtype", "int32", "--scale", 1e-3)
    assert result.dtype == np.int32
    np.testing.assert_allclose(result, welch(samples)[1] * 1000, atol=0.51)


@pytest.mark.parametrize(
    ("words", "status", "naming"),
    [
        ("out.txt", 2, ".csv or .npy"),
        ("out.csv --dtype int16", 2, "--dtype"),
        ("out.csv --segment 0", 2, "from 1 to 268435456"),
        ("out.csv --segment 268435457", 2, "from 1 to 268435456"),
        ("out.csv --overlap 256", 2, "--overlap"),
        ("out.csv --fft-length 255", 2, "--fft-length"),
        ("out.csv --window kaiser", 2, "kaiser:NUMBER"),
        ("out.csv --window round", 2, "hamming, hann"),
        ("out.csv --detrend cubic", 2, "--detrend"),
        ("out.csv --segment 1001", 1, "--segment 1000 or less"),
        ("out.csv --segment 268435456", 1, "--segment 1000 or less"),
        ("out.csv --rate 1k --to 0.1 --segment 256", 1, "--segment 100 or less"),
        ("out.csv --rate 1k --from 1", 1, "no samples"),
        ("out.csv --rate 1k --centre 1M", 1, "--centre"),
        ("out.csv --fft-length 268435456", 1, "--memory-limit"),
        ("out.csv --average median --memory-limit 20k", 1, "take the mean"),
        ("in.npy --force", 1, "in.npy"),
    ],
)
def test_refusals(words, status, naming):
    np.save("in.npy", noise(3, 1000))
    refused("psd", "in.npy", *words.split(), status=status, naming=naming)


def test_a_long_median_is_refused_at_once():
    sparse_file("in.dat", 2 * 10**10)
    raw = ["--raw", "int16", "--channel-count", 1]
    refused("psd", "in.dat", "out.csv", *raw, "--average", "median", status=1, naming="2048 MiB")


@slow
def test_a_tone_keeps_its_power_over_hours(device):
    """Three hours at 48 kHz, in which every segment is the same."""
    second = np.tile(noise(1, 128, np.int16)[0], 375)
    with open("in.dat", "wb") as file:
        for _ in range(3 * 3600):
            second.tofile(file)
    raw = ["--raw", "int16", "--channel-count", 1, "--rate", "48k", "--device", device]
    sigmill("psd", "in.dat", "out.npy", *raw)
    Path("in.dat").unlink()
    assert_accurate(np.load("out.npy")[0], welch(second[:256], 48000)[1])


def test_real_audio():
    path = recording("flac/21-stereo-22050Hz.flac")
    sigmill("psd", path, "out.npy", "--segment", 2048)
    samples, rate = soundfile.read(path)
    assert_accurate(np.load("out.npy"), welch(samples.T, rate, nperseg=2048)[1])


def test_real_radio():
    path = recording("sigmf/adsb_offair_2m.sigmf-data")
    sigmill("psd", path, "out.npy", "--raw", "complex64", "--channel-count", 1, "--rate", "2M")
    assert_accurate(np.load("out.npy")[0], welch(np.fromfile(path, np.complex64), 2e6)[1])


@pytest.mark.parametrize("words", ["psd", "envelope --width 9"])
def test_integers_that_would_all_be_zeros_are_refused_with_a_scale_that_fits(words):
    np.save("in.npy", noise(2, 4000) / 100)
    words = [*words.split(), "in.npy", "out.npy", "--dtype", "int16"]
    refused(*words, status=1, naming="rounded to 0")
    scale = sigmill(*words, status=1).stderr.split()[-1]
    assert "warning" not in sigmill(*words, "--scale", scale).stderr
    assert 25_000 < np.abs(np.load("out.npy")).max() < 32_767


def test_integers_that_are_mostly_zeros_get_a_warning():
    np.save("in.npy", np.sin(np.arange(4000)))
    assert "most values" in sigmill("psd", "in.npy", "out.npy", "--dtype", "int16").stderr

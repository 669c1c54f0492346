"""sigmill run, against SciPy."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from program import assert_accurate, devices, filtered, noise, recording, refused, sigmill
from scipy import ndimage, signal

PADS = {
    "zeros": {"mode": "constant"},
    "nearest": {"mode": "edge"},
    "reflect": {"mode": "symmetric"},
    "mirror": {"mode": "reflect"},
    "odd": {"mode": "reflect", "reflect_type": "odd"},
}


def convolved(samples, taps, phase="zero", edge="zeros"):
    after = (len(taps) - 1) // 2 if phase == "zero" else 0
    reach = (len(taps) - 1 - after, after)
    rows = samples.astype(np.result_type(samples, np.float64))
    return np.array([np.convolve(np.pad(row, reach, **PADS[edge]), taps, "valid") for row in rows])


def firwin(count, cutoffs, rate, **options):
    return signal.firwin(count, cutoffs, fs=rate, **options)


@pytest.mark.parametrize(
    ("stage", "taps", "phase"),
    [
        ("lowpass:2k,taps=32", firwin(32, 2000, 16000), "zero"),
        ("highpass:300,taps=129", firwin(129, 300, 16000, pass_zero=False), "zero"),
        (
            "bandpass:300,6000,taps=65,phase=causal,window=hann",
            firwin(65, [300, 6000], 16000, pass_zero=False, window="hann"),
            "causal",
        ),
        (
            "bandstop:1k,2k,taps=51,window=kaiser:8",
            firwin(51, [1000, 2000], 16000, window=("kaiser", 8)),
            "zero",
        ),
    ],
)
def test_designed_filters(device, stage, taps, phase):
    samples = noise(3, 5000)
    result = filtered(samples, stage, "--rate", "16k", "--device", device)
    assert result.dtype == np.float32
    assert_accurate(result, convolved(samples, taps, phase))


@pytest.mark.parametrize("edge", PADS)
@pytest.mark.parametrize(("phase", "length"), [("zero", 300), ("causal", 4)])
def test_edges(device, edge, phase, length):
    samples, taps = noise(2, length, np.float64), np.arange(1.0, 13)
    stage = f"fir:{','.join(map(str, taps))},phase={phase},edge={edge}"
    result = filtered(samples, stage, "--device", device)
    assert result.dtype == np.float64
    assert_accurate(result, convolved(samples, taps, phase, edge))


@pytest.mark.parametrize(
    "chunk", [pytest.param(1, marks=pytest.mark.compiles_much), 37, 1000, "1M"]
)
def test_a_chain_does_not_depend_on_the_chunk(device, chunk):
    samples = noise(5, 1500, np.int16)
    stages = ["highpass:0.1,taps=101", "gaussian:1.5 gain:-0.5", "fir:1,2"]
    wanted = convolved(samples, firwin(101, 0.1, 2, pass_zero=False))
    wanted = signal.lfilter([1, 2], 1, -0.5 * ndimage.gaussian_filter1d(wanted, 1.5))
    words = ["--rate", 2, "--chunk", chunk, "--device", device]
    assert_accurate(filtered(samples, *stages, *words), wanted)


@pytest.mark.parametrize("threads", [1, 3])
def test_every_instruction_set(threads):
    samples = noise(7, 30_000)
    wanted = ndimage.gaussian_filter1d(samples.astype(np.float64), 2)
    names = [e["name"] for e in devices() if e["backend"] == "cpu" and e["available"]]
    assert names
    for name in names:
        assert_accurate(
            filtered(samples, "gaussian:2", "--device", name, "--threads", threads), wanted
        )


@pytest.mark.parametrize(
    ("words", "part"),
    [
        ("--from 0.29 --to 5.7", slice(29, 570)),
        ("--to 0.01", slice(0, 1)),
        ("--from 9.5 --to 1e9", slice(950, None)),
        ("--from 3 --to 3", slice(0, 0)),
        ("--from 10", slice(0, 0)),
    ],
)
def test_a_part_equals_that_part_of_the_whole(device, words, part):
    samples = noise(4, 1000)
    options = ["--rate", 100, "--channels", "3,0-1", "--device", device, *words.split()]
    result = filtered(samples, "lowpass:20,taps=41", *options)
    assert_accurate(result, convolved(samples[[3, 0, 1]], firwin(41, 20, 100))[:, part])


def test_taps_from_files():
    samples, taps = noise(2, 200, np.float64), np.array([0.1, -2e-3, 1 / 3, 4])
    Path("my taps.txt").write_text(f"# a filter, 4 taps\r\n0.1,-2e-3 # two\n\t{1 / 3!r},\n4")
    np.save("taps.npy", taps.astype(">f8"))
    np.save("counts.npy", np.array([3, -1], np.int8))
    result = filtered(samples, "fir:@my taps.txt fir:@taps.npy,phase=zero", "fir:2,@counts.npy")
    wanted = convolved(convolved(samples, taps, "causal"), taps)
    assert_accurate(result, convolved(wanted, [2, 3, -1], "causal"))


@pytest.mark.parametrize(
    ("text", "naming"),
    [("1\n2\nthree", "line 3"), ("# none", "no numbers"), ("1 inf", "'inf'"), ("1 gain:2", "gain")],
)
def test_bad_files_of_taps(text, naming):
    np.save("in.npy", noise(1, 10))
    Path("taps").write_text(text)
    refused("run", "in.npy", "out.npy", "fir:@taps", status=1, naming=naming)


@pytest.mark.parametrize(
    ("samples", "stage", "wanted"),
    [
        ([1, 2, 4, 8, 16], "fir:1,10,100,1000,phase=zero", [12, 124, 1248, 2496, 4960]),
        ([3, 5], "fir:1,2,3,4,5,phase=zero", [19, 27]),
        ([], "gaussian:3", []),
    ],
    ids=["even-length centre", "short signal", "empty signal"],
)
def test_small_cases(device, samples, stage, wanted):
    assert filtered(np.float32([samples]), stage, "--device", device).tolist() == [wanted]


def test_nan_spoils_just_what_its_taps_touch(device):
    samples = np.ones((2, 20_000), np.float32)
    samples[0, 7000] = np.nan
    np.save("mean.npy", np.full(101, 1 / 101))
    result = filtered(samples, "fir:@mean.npy,phase=zero", "--chunk", 7010, "--device", device)
    assert np.flatnonzero(np.isnan(result)).tolist() == list(range(6950, 7051))


def test_integer_output_rounds_saturates_and_says_so(device):
    np.save("in.npy", [-1.5, -0.7, 0.5, 0.7, 2.5, 11.98, 32767.6, 40000, -40000, np.nan])
    done = sigmill("run", "in.npy", "out.npy", "--dtype", "int16", "--quiet", "--device", device)
    assert np.load("out.npy").tolist() == [[-2, -1, 0, 1, 2, 12, 32767, 32767, -32768, 0]]
    clipped, nans = done.stderr.splitlines()
    assert "3 values clipped" in clipped
    assert "1 NaN written as 0" in nans


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_values_beside_a_tie_round_to_the_nearest(device, dtype):
    ties = np.array([*np.arange(-4.5, 5), 2**22 + 0.5, -(2**22) - 1.5], dtype)
    values = np.concatenate([np.nextafter(ties, ties - 1), ties, np.nextafter(ties, ties + 1)])
    result = filtered(values[None], "--dtype", "int32", "--device", device)
    np.testing.assert_array_equal(result[0], np.rint(values))


def test_scale_is_the_value_of_a_stored_unit():
    result = filtered(np.float32([[1, -2.5, 100]]), "--dtype", "int16", "--scale", 0.25)
    assert (result.dtype, result.tolist()) == (np.int16, [[4, -10, 400]])


@pytest.mark.parametrize(("name", "subtype"), [("in.wav", "PCM_16"), ("in.flac", "PCM_24")])
def test_audio_keeps_its_type_and_scale(device, name, subtype):
    soundfile.write(name, noise(2, 3000).T / 8, 44100, subtype)
    sigmill("run", name, "out.wav", "gain:-1", "--device", device)
    result, rate = soundfile.read("out.wav")
    assert (rate, soundfile.info("out.wav").subtype) == (44100, subtype)
    np.testing.assert_array_equal(result, -soundfile.read(name)[0])


def test_raw_to_raw_on_a_probe(device):
    counts = noise(385, 3000, np.int16)
    counts.T.tofile("in.dat")
    raw = ["--raw", "int16", "--channel-count", 385, "--rate", "30k", "--device", device]
    sigmill("run", "in.dat", "out.dat", "highpass:300,taps=129", *raw)
    result = np.fromfile("out.dat", np.int16).reshape(-1, 385).T
    wanted = convolved(counts, firwin(129, 300, 30000, pass_zero=False))
    assert np.abs(result - wanted).max() <= 0.51


def test_real_audio(device):
    path = recording("wav/guitar_16k.wav")
    sigmill("run", path, "out.npy", "bandpass:300,6000,taps=129", "--device", device)
    values, rate = soundfile.read(path, always_2d=True)
    taps = firwin(129, [300, 6000], rate, pass_zero=False)
    assert_accurate(np.load("out.npy"), convolved(values.T, taps))


def test_the_summary_gives_the_speed_unless_quiet():
    np.save("in.npy", noise(2, 100))
    done = sigmill("run", "in.npy", "out.npy", "--rate", 50)
    assert done.stdout == ""
    assert "2 channels of 100 samples on cpu" in done.stderr
    assert "x real time" in done.stderr
    assert sigmill("run", "in.npy", "out.npy", "--quiet", "--force").stderr == ""


@pytest.mark.parametrize("channels", [1, 3])
def test_complex_signals_are_filtered(device, channels):
    samples = noise(channels, 3000, np.complex64)
    stages = ["lowpass:100,taps=21,edge=odd", "gain:-3", "--rate", "1k", "--chunk", 700]
    result = filtered(samples, *stages, "--device", device)
    assert result.dtype == np.complex64
    assert_accurate(result, -3 * convolved(samples, signal.firwin(21, 100, fs=1000), edge="odd"))


@pytest.mark.parametrize("channels", [1, 5])
def test_raw_complex_files_keep_or_change_their_type(channels):
    samples = noise(channels, 1000, np.complex128)
    samples.T.tofile("in.dat")
    raw = ["--raw", "complex128", "--channel-count", channels]
    sigmill("run", "in.dat", "same.dat", *raw)
    assert Path("same.dat").read_bytes() == Path("in.dat").read_bytes()
    sigmill("run", "in.dat", "out.dat", *raw, "fir:1,2", "--dtype", "complex64", "--scale", 0.5)
    result = np.fromfile("out.dat", np.complex64).reshape(-1, channels).T
    assert_accurate(result, 2 * convolved(samples, [1, 2], "causal"))


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        ("run in.npy out.wav --rate 8k", ".cf32, .npy or .dat"),
        ("run in.npy out.npy --dtype float32", "complex --dtype"),
    ],
)
def test_what_cannot_take_a_complex_signal_says_so(words, naming):
    np.save("in.npy", noise(1, 100, np.complex64))
    refused(*words.split(), status=1, naming=naming)


@pytest.mark.parametrize("dtype", ["int16", "uint8", "int64"])
def test_a_signal_that_rounding_wipes_out_gets_a_warning(dtype):
    samples = np.abs(noise(2, 999)) / 100
    np.save("in.npy", samples)
    words = ["run", "in.npy", "out.npy", "--dtype", dtype, "--force", "--quiet"]
    assert "next to nothing" in sigmill(*words).stderr
    assert not np.load("out.npy").any()
    assert sigmill(*words, "--scale", 1e-3).stderr == ""
    samples[1, -1] = 2
    np.save("in.npy", samples)
    assert sigmill(*words, "--chunk", 100).stderr == ""

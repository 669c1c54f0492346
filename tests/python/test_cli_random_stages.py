"""Random pipelines, in random chunks, parts and memory limits, against SciPy."""

import os
from fractions import Fraction

import numpy as np
import pytest
from program import filtered, peak_megabytes, sigmill, slow, sparse_file
from scipy import ndimage, signal
from spikeglx_files import probe_keys, write_pair

RATE = 1200
SEED = int(os.environ.get("SIGMILL_TEST_SEED", 0))
CASES = 300 if os.environ.get("SIGMILL_TEST_FULL") == "1" else 40
NDIMAGE_MODES = {
    "zeros": "constant",
    "nearest": "nearest",
    "reflect": "reflect",
    "mirror": "mirror",
}

# Each maker below takes a random generator, a signal and its rate. It returns a stage's text, what
# SciPy makes of the signal, and perhaps a new rate.


def band(random, rate):
    kind = random.choice(["lowpass", "highpass", "bandpass", "bandstop"])
    low = round(rate * random.uniform(0.004, 0.15), 2)
    cutoffs = [low, 2 * low] if kind.startswith("band") else [low]
    return f"{kind}:{','.join(map(str, cutoffs))}", kind, np.squeeze(cutoffs)


def either_phase(random, text, sections, x):
    if random.integers(2):
        return f"{text},phase=causal", signal.sosfilt(sections, x)
    return f"{text},phase=zero", signal.sosfiltfilt(sections, x)


def recursive(random, x, rate):
    text, kind, cutoffs = band(random, rate)
    order, family = random.integers(1, 7), random.choice(["butter", "bessel"])
    sections = signal.iirfilter(order, cutoffs, btype=kind, ftype=family, fs=rate, output="sos")
    return either_phase(random, f"{text},order={order},family={family}", sections, x)


def notch(random, x, rate):
    sections = np.concatenate(signal.iirnotch(rate / 8, 10, rate))[None]
    return either_phase(random, f"notch:{rate / 8},q=10", sections, x)


def designed_fir(random, x, rate):
    text, kind, cutoffs = band(random, rate)
    count, edge = 2 * random.integers(1, 200) + 1, random.choice(list(NDIMAGE_MODES))
    taps = signal.firwin(count, cutoffs, pass_zero=kind, fs=rate)
    return f"{text},taps={count},edge={edge}", ndimage.convolve1d(x, taps, mode=NDIMAGE_MODES[edge])


def given_fir(random, x, _rate):
    taps = random.integers(-8, 9, random.integers(1, 9)) / 16
    return f"fir:{','.join(map(str, taps))}", signal.lfilter(taps, 1, x)


def gaussian(random, x, _rate):
    sigma = random.integers(1, 40) / 4
    return f"gaussian:{sigma}", ndimage.gaussian_filter1d(x, sigma)


def resample(random, x, rate):
    target = int(random.choice([400, 450, 800, 1200, 1600]))
    ratio = Fraction(target, rate)
    return f"resample:{target}", signal.resample_poly(x, *ratio.as_integer_ratio(), axis=1), target


def delay(random, x, _rate):
    count = random.integers(-60, 60)
    return f"delay:{count}", np.pad(x, ((0, 0), (60, 60)))[:, 60 - count :][:, : x.shape[1]]


def reference(random, x, _rate):
    name = random.choice(["mean", "median"])
    return f"real reference:{name}", x.real - getattr(np, name)(x.real, axis=0)


def running_median(random, x, _rate):
    width = 2 * random.integers(1, 40) + 1
    return f"real median:{width}", np.array([ndimage.median_filter(row, width) for row in x.real])


def mix(random, x, rate):
    frequency = random.integers(-150, 150)
    return f"mix:{frequency}", x * np.exp(2j * np.pi * frequency * np.arange(x.shape[1]) / rate)


def pointwise(random, x, rate):
    pole = np.exp(-1 / (0.01 * rate))
    padded = np.pad(x, ((0, 0), (1, 1)), "symmetric")
    choices = [
        ("gain:-1.5", -1.5 * x),
        ("abs", abs(x)),
        ("real clip:-0.3,0.6", x.real.clip(-0.3, 0.6)),
        ("teager", abs(x) ** 2 - (padded[:, :-2] * padded[:, 2:].conj()).real),
        ("deemphasis:0.01", signal.lfilter([1 - pole], [1, -pole], x)),
    ]
    return choices[random.integers(len(choices))]


MAKERS = [recursive, recursive, notch, designed_fir, given_fir, gaussian, resample, delay]
MAKERS += [reference, running_median, mix, pointwise, pointwise]


def random_options(random, rate, length):
    """Returns the words, and the outputs that they ask for."""
    words = [["--chunk", random.integers(20, 2000)], ["--memory-limit", "200k"], []]
    first, end = sorted(random.choice(length // 50, 2, replace=False) * 50)
    part = ["--from", first / rate, "--to", end / rate] if random.integers(2) else []
    return words[random.integers(3)] + part, slice(first, end) if part else slice(None)


@pytest.mark.parametrize("case", range(CASES))
def test_a_random_pipeline_gives_scipys_numbers(case):
    random = np.random.default_rng([SEED, case])
    dtype = random.choice([np.float32, np.float64])
    samples = random.uniform(-0.7, 1, (random.integers(2, 7), random.integers(900, 3000)))
    samples = samples.astype(dtype)
    x, rate, stages, peak = samples.astype(float), RATE, [], 1.0
    for maker in random.choice(MAKERS, random.integers(1, 5)):
        text, x, rate = (*maker(random, x, rate), rate)[:3]
        stages += text.split()
        peak = max(peak, abs(x).max())
    words, part = random_options(random, rate, x.shape[1])

    result = filtered(samples, *stages, "--rate", RATE, "--device", "cpu", *words)
    bound = len(stages) * peak * (1e-5 if dtype == np.float32 else 1e-8)
    np.testing.assert_allclose(result, x[:, part], rtol=0, atol=bound, err_msg=f"{stages} {words}")


def test_chunks_leave_no_seams(device):
    x = 100 * np.sin(2 * np.pi * 3.3 * np.arange(100000) / 2500)[None]
    words = ["bandpass:1,300,order=5", "--rate", 2500, "--chunk", 2500, "--device", device]
    result = filtered(x.astype(np.float32), *words)
    sections = signal.butter(5, [1, 300], "bandpass", fs=2500, output="sos")
    assert result[0, 50100] == pytest.approx(73.750962, abs=1e-3)
    assert abs(result - signal.sosfiltfilt(sections, x)).max() <= 1e-3


def test_a_probe_in_groups_equals_the_whole():
    """Of the groups, the first has no skew and the last is just the sync channel."""
    write_pair("in.imec0.ap", probe_keys(saved=range(6)), length=40000)
    stages = ["deskew", "highpass:30", "resample:10k", "reference:median", "--device", "cpu"]
    sigmill("run", "in.imec0.ap.bin", "whole.npy", *stages)
    sigmill("run", "in.imec0.ap.bin", "groups.npy", *stages, "--memory-limit", "300k")
    whole, groups = np.load("whole.npy"), np.load("groups.npy")
    np.testing.assert_array_equal(groups[-1], whole[-1])
    assert abs(groups - whole).max() <= 1e-5 * abs(whole[:-1]).max()


@slow
def test_half_a_hertz_on_a_probe_stays_within_the_memory_limit():
    sparse_file("in.dat", 2 * 385 * 30000 * 60)
    words = ["--raw", "int16", "--channel-count", 385, "--rate", "30k", "--width", 100]
    assert peak_megabytes("envelope", "in.dat", "out.npy", "highpass:0.5", *words) < 1500

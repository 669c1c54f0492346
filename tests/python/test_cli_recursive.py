"""The stages that are recursive filters, against SciPy."""

import numpy as np
import pytest
from program import filtered, noise, refused
from scipy import signal

RATE = 1000


def design(order, cutoffs, band, family="butter", **options):
    return signal.iirfilter(
        order, cutoffs, btype=band, ftype=family, fs=RATE, output="sos", **options
    )


def assert_near(result, reference, samples):
    bound = 1e-8 if result.real.dtype == np.float64 else 1e-5
    assert result.shape == reference.shape
    assert np.abs(result - reference).max() <= bound * np.abs(samples).max()


def notches(count):
    return np.array(
        [np.concatenate(signal.iirnotch(50 * k, 20, RATE)) for k in range(1, count + 1)]
    )


def steady(sections, x):
    return signal.sosfilt(sections, x, zi=signal.sosfilt_zi(sections)[:, None] * x[:, :1])[0]


POLE = np.exp(-1 / (0.01 * RATE))
STAGES = {
    "lowpass:40": lambda x: signal.sosfiltfilt(design(4, 40, "low"), x),
    "highpass:5,order=3,phase=causal": lambda x: signal.sosfilt(design(3, 5, "high"), x),
    "bandstop:45,55,order=2": lambda x: signal.sosfiltfilt(design(2, (45, 55), "bandstop"), x),
    "lowpass:9,phase=causal,start=steady": lambda x: steady(design(4, 9, "low"), x),
    "lowpass:90,order=5,family=cheby1,ripple=0.5": lambda x: signal.sosfiltfilt(
        design(5, 90, "low", "cheby1", rp=0.5), x
    ),
    "highpass:90,family=cheby2,attenuation=40,edge=mirror": lambda x: signal.sosfiltfilt(
        design(4, 90, "high", "cheby2", rs=40), x, padtype="even"
    ),
    "lowpass:30,family=bessel,edge=nearest,padding=200": lambda x: signal.sosfiltfilt(
        design(4, 30, "low", "bessel"), x, padtype="constant", padlen=200
    ),
    "lowpass:30,padding=0": lambda x: signal.sosfiltfilt(design(4, 30, "low"), x, padtype=None),
    "notch:50,q=20,harmonics=3": lambda x: signal.sosfiltfilt(notches(3), x),
    "deemphasis:0.01": lambda x: signal.lfilter([1 - POLE], [1, -POLE], x),
    "sos:2,1,0,2,-1,0.5": lambda x: signal.lfilter([2, 1], [2, -1, 0.5], x),
}


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("dtype", [np.int16, np.float64, np.complex64])
def test_a_stage_gives_scipys_numbers(stage, dtype):
    x = noise(3, 9001, dtype) + dtype(7)
    y = filtered(x, stage, "--rate", RATE, "--chunk", 700, "--device", "cpu")
    assert_near(y, STAGES[stage](x.astype(np.result_type(x, float))), x)


@pytest.mark.parametrize(
    ("phase", "oracle"), [("zero", signal.sosfiltfilt), ("causal", signal.sosfilt)]
)
def test_a_part_equals_that_part_of_the_whole(device, phase, oracle):
    x = noise(5, 20000) + np.float32(3)
    words = ["--rate", RATE, "--from", 7, "--to", 19.9, "--chunk", 3000, "--device", device]
    y = filtered(x, f"bandpass:10,200,order=3,phase={phase}", *words)
    assert_near(y, oracle(design(3, (10, 200), "band"), x.astype(float))[:, 7000:19900], x)


@pytest.mark.parametrize(
    ("stage", "sections"),
    [
        ("bandstop:10,450,order=16", design(16, (10, 450), "bandstop")),
        ("lowpass:200,order=64,family=cheby1,ripple=1", design(64, 200, "low", "cheby1", rp=1)),
    ],
    ids=["wide", "steep"],
)
def test_a_filter_that_scipys_order_of_sections_ruins_is_right(stage, sections):
    """The reference is the frequency response, taken on a circle wider than the unit one, so that
    what wraps around has died away."""
    x, length = noise(1, 4000, np.float64), 1 << 14
    damping = 1e-13 ** (np.arange(length) / length)
    damped = sections * np.tile(damping[:3], 2)
    response = signal.sosfreqz(damped, 2 * np.pi * np.fft.rfftfreq(length))[1]
    spectrum = np.fft.rfft(x * damping[:4000], length) * response
    wanted = (np.fft.irfft(spectrum) / damping)[:, :4000]
    assert_near(filtered(x, f"{stage},phase=causal", "--rate", RATE, "--device", "cpu"), wanted, x)


def test_integers_are_padded_as_their_values():
    x = np.array([[30000] + 29 * [-30000]], np.int16)
    y = filtered(x, "lowpass:5,order=8", "--rate", 100)
    assert y[0, 0] == pytest.approx(30015.86, abs=0.02)


@pytest.mark.parametrize("length", [1, 2, 10])
def test_a_short_signal_is_padded_less(length):
    x = noise(2, length)
    wanted = signal.sosfiltfilt(design(4, 100, "low"), x.astype(float), padlen=length - 1)
    assert_near(filtered(x, "lowpass:100", "--rate", RATE), wanted, x)


@pytest.mark.parametrize("order", [2, 16])
@pytest.mark.parametrize("name", ["sections.npy", "sections.txt"])
def test_sections_come_from_a_file(order, name):
    sections, x = design(order, 100, "low"), noise(2, 500)
    (np.save if name.endswith("npy") else np.savetxt)(name, sections)
    assert_near(filtered(x, f"sos:@{name}"), signal.sosfilt(sections, x.astype(float)), x)


@pytest.mark.parametrize(
    ("stage", "status", "naming"),
    [
        ("lowpass:500", 1, "500"),
        ("lowpass:10,order=65", 1, "64"),
        ("lowpass:10,order=2,taps=9", 2, "order is only for"),
        ("lowpass:10,window=hann", 2, "taps=N"),
        ("lowpass:10,family=cheby1", 2, "ripple=DB"),
        ("lowpass:10,ripple=1", 2, "family=cheby1"),
        ("lowpass:10,start=steady", 2, "phase=causal"),
        ("lowpass:10,phase=causal,edge=odd", 2, "phase=zero"),
        ("notch:200,harmonics=3", 1, "harmonic 3"),
        ("sos:1,0,0,1,0,0,1", 2, "7 numbers"),
        ("sos:1,0,0,1,-2,1.1", 1, "unstable"),
        ("sos:@in.npy", 1, "[sections, 6]"),
        ("deemphasis:0", 1, "positive"),
    ],
)
def test_a_bad_stage_is_refused(stage, status, naming):
    np.save("in.npy", noise(2, 50))
    refused("run", "in.npy", "out.npy", stage, "--rate", RATE, status=status, naming=naming)

"""Writing EDF and BDF, as MNE and pyEDFlib read them."""

import os
from datetime import datetime
from pathlib import Path

import mne
import numpy as np
import pyedflib
import pytest
from edf_files import Signal, annotations_of, clock, noise, samples_of, write_edf
from program import recording, refused, sigmill, sigmill_json


class Written:
    """A file as pyEDFlib reads it. MNE must agree."""

    def __init__(self, path):
        with pyedflib.EdfReader(path) as file:
            self.headers = file.getSignalHeaders()
            self.values = np.array([file.readSignal(i) for i in range(len(self.headers))])
            self.stored = np.array(
                [file.readSignal(i, digital=True) for i in range(len(self.headers))]
            )
            self.rate = file.getSampleFrequency(0)
            self.record_seconds = file.datarecord_duration
            self.start = file.getStartdatetime().replace(microsecond=file.starttime_subsecond // 10)
            self.annotations = [
                (round(onset, 6), round(max(duration, 0), 6), text)
                for onset, duration, text in zip(*file.readAnnotations(), strict=True)
            ]
        self.steps = np.array(
            [
                [abs(h["physical_max"] - h["physical_min"]) / (h["digital_max"] - h["digital_min"])]
                for h in self.headers
            ]
        )
        raw = mne.io.read_raw(path, stim_channel=None, verbose="error")
        scales = [[{"uV": 1e6, "mV": 1e3}.get(one["dimension"], 1)] for one in self.headers]
        assert raw.info["sfreq"] == pytest.approx(self.rate, rel=1e-12)
        assert np.all(np.abs(raw.get_data() * scales - self.values) <= 0.01 * self.steps)
        assert sorted(raw.annotations.description) == sorted(one[2] for one in self.annotations)
        onsets = sorted(one[0] for one in self.annotations)
        np.testing.assert_allclose(raw.annotations.onset, onsets, rtol=0, atol=2e-6)

    def assert_holds(self, wanted):
        """To half a step, and float32's rounding."""
        error = np.abs(self.values[:, : wanted.shape[1]] - wanted)
        assert np.all(error <= 0.501 * self.steps + 3e-7 * np.abs(wanted).max(1, keepdims=True))


def write(values, path, *words, rate=100):
    np.save("in.npy", values)
    words = ("--time-axis", 1, "--rate", rate, "--force", "--quiet", *words)
    return sigmill("run", "in.npy", path, *words).stderr


@pytest.mark.parametrize(
    ("rate", "length", "seconds", "most_padding"),
    [
        (256, 2560, 1, 0),
        (256, 2564, 1 / 64, 0),
        (256, 2561, None, 8),
        (250, 2501, 0.244, 0),
        (1000, 1009, 0.001, 0),
        (999, 2997, 1, 0),
        (999, 3000, 1, 996),
        (12.8, 1408, None, 0),
        (0.1, 7, 10, 0),
        (100 / 3, 1000, None, 0),
        (44100, 50_000, None, 441),
        (2.4e6, 24_000, None, 0),
        (100, 1, 0.01, 0),
    ],
)
def test_records_suit_the_rate_and_the_length(rate, length, seconds, most_padding):
    path = "día 1.EDF" if length % 3 else "día 1.Bdf"
    values = np.random.default_rng(length).standard_normal((2, length)).astype(np.float32)
    warnings = write(values, path, rate=rate)
    file = Written(path)
    file.assert_holds(values)
    assert file.rate == sigmill_json("info", path)["sample_rate"] == rate
    assert seconds in (None, file.record_seconds)
    padding = file.values.shape[1] - length
    assert padding <= most_padding
    assert np.all(file.stored[:, length:] == file.stored[:, length - 1 : length])
    marks = [(round(length / rate, 6), round(padding / rate, 6), "BAD_ACQ_SKIP")]
    assert file.annotations == (marks if padding else [])
    assert ("the last is repeated" in warnings) if padding else not warnings


@pytest.mark.parametrize(("rate", "length"), [(173.61, 4097), (30000.06, 45_000), (np.pi, 100_003)])
def test_a_rate_that_no_record_states_drifts_by_a_fraction_of_a_sample(rate, length):
    warnings = write(np.arange(length, dtype=np.float32)[None], "a.bdf", rate=rate)
    file = Written("a.bdf")
    error = abs(file.rate / rate - 1)
    assert error < min(1e-6, 0.05 / length)
    assert ("states a rate of" in warnings) == (error > 1e-9)
    assert length <= file.values.shape[1] < 1.01 * length


@pytest.mark.parametrize("path", ["a.edf", "a.bdf"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_range_fits_its_values(path, dtype):
    sizes = np.array([[1e-12], [1e-5], [1], [3e4], [1e7], [1e20]])
    values = (np.random.default_rng(0).uniform(-1, 1, (6, 500)) * sizes).astype(dtype)
    assert not write(values, path)
    file = Written(path)
    file.assert_holds(values)
    assert np.all(file.steps * 2 ** (16 if path == "a.edf" else 24) < 2 * 4 * sizes)


def test_constants_and_whole_numbers_are_exact():
    values = np.zeros((5, 100))
    values[1], values[2], values[3], values[4] = 2.5, -1e9, np.arange(100), np.arange(100) % 2
    assert not write(values, "a.edf")
    np.testing.assert_allclose(Written("a.edf").values, values, rtol=1e-12, atol=1e-9)


def test_losses_are_counted():
    values = np.array([[5, np.nan, np.inf, -np.inf, 7, 5000]])
    warnings = write(values, "a.edf")
    assert "2 of its values were clipped" in warnings
    assert "1 of its values were NaN" in warnings
    assert Written("a.edf").values.tolist() == [[5, 0, 32767, -32768, 7, 5000]]
    assert "3 of its values were clipped" in write(values, "a.edf", "--scale", 0.1)
    assert Written("a.edf").stored.tolist() == [[50, 0, 32767, -32768, 70, 32767]]


@pytest.mark.parametrize(
    "name", ["MB0400FU.EDF", "test.bdf", "test_edf_overlapping_annotations.edf", "test_reduced.edf"]
)
def test_a_copy_of_an_example_is_exact(name):
    source, path = recording(f"edf/{name}"), "copy" + Path(name).suffix
    sigmill("run", source, path)
    Written(path).assert_holds(samples_of(source))
    np.testing.assert_array_equal(samples_of(path), samples_of(source))
    before, after = (sigmill_json("info", one) for one in (source, path))
    for key in ("channel_names", "units", "kinds", "sample_rate", "start_time", "annotations"):
        assert after.get(key) == before.get(key)


def test_names_times_and_annotations_carry_over():
    signals = [noise("Fz", 6, 100), noise("ECG", 6, 100, unit="mV"), noise("Cz", 6, 100)]
    lists = {0: "+0.25\x14Early\x14\0+1.25\x152\x14Apnée\x14\0+4.5\x14Two\nlines\x14\0".encode()}
    write_edf("in.edf", [*signals, clock([0.25, 1.25, 2.25, 3.25, 10, 11], lists)], variant="EDF+D")
    words = ("gain:1000", "--from", 1.5, "--channels", "Cz,ECG")
    assert "is continuous" in sigmill("run", "in.edf", "a.edf", *words).stderr
    file = Written("a.edf")
    file.assert_holds(1000 * np.array([signals[2].values, signals[1].values])[:, 150:])
    assert [(h["label"], h["dimension"]) for h in file.headers] == [("Cz", "uV"), ("ECG", "mV")]
    assert file.start == datetime(2024, 3, 9, 14, 5, 1, 750_000)
    wanted = [(0, 1.5, "Apnée"), (2.5, 0, "Two lines"), (2.5, 0, "Gap of 5.75 s")]
    assert file.annotations == annotations_of("a.edf") == wanted


def test_many_annotations_at_one_time_are_all_kept():
    crowd = b"".join(f"+3.5\x14Event {i}\x14\0".encode() for i in range(500))
    write_edf("in.edf", [noise("Cz", 20, 50), clock(range(20), {3: crowd})])
    sigmill("run", "in.edf", "a.edf")
    assert Written("a.edf").annotations == [(3.5, 0, f"Event {i}") for i in range(500)]
    assert os.path.getsize("a.edf") < 2 * len(crowd)
    sigmill("run", "in.edf", "b.edf", "--no-annotations")
    assert Written("b.edf").annotations == []


@pytest.mark.parametrize(("path", "mask"), [("a.bdf", 0xFFFFFF), ("a.edf", 0xFFFF)])
def test_mne_finds_the_triggers(path, mask):
    codes = np.full((2, 1000), 0x980000 - 2**24)
    codes[0, 130:132] += 64
    codes[1, 500:520] += 200
    eeg = noise("Cz", 2, 1000, 24)
    write_edf("in.bdf", [eeg, Signal("Status", codes, "Boolean", eeg.digital, eeg.digital)], 24)
    done = sigmill("run", "in.bdf", path, "highpass:1", "resample:100")
    assert ("low 16 bits" in done.stderr) == (path == "a.edf")
    assert set(Written(path).values[1].astype(int) & mask) == set(codes.ravel() & mask)
    raw = mne.io.read_raw(path, verbose="error")
    events = mne.find_events(raw, shortest_event=1, mask=0xFFFF, verbose="error")
    assert events[:, [0, 2]].tolist() == [[13, 64], [150, 200]]
    assert sigmill_json("info", path)["kinds"] == ["signal", "digital"]


def test_a_name_that_is_not_ascii_is_changed_with_a_warning():
    write_edf("in.edf", [noise("D\xe9riv\xe9e", 1, 10)])
    assert "were changed" in sigmill("run", "in.edf", "a.edf").stderr
    assert Written("a.edf").headers[0]["label"] == "D_riv_e"


def test_a_pipe_of_unknown_length():
    values = np.arange(600, dtype=np.int16).reshape(300, 2)
    values.tofile("in.dat")
    with open("in.dat") as pipe:
        sigmill(
            "run", "-", "a.edf", "--raw", "int16", "--channel-count", 2, "--rate", 100, stdin=pipe
        )
    np.testing.assert_array_equal(Written("a.edf").values, values.T)
    assert sorted(os.listdir()) == ["a.edf", "in.dat"]


def test_refusals():
    np.save("in.npy", np.ones((2, 10)))
    np.save("wide.npy", np.ones((9999, 1)))
    np.save("complex.npy", np.ones(10, complex))
    refused("run", "in.npy", "a.edf", status=1, naming="needs a sample rate")
    for words, cause in [
        (("in.npy", "a.edf", "--dtype", "float32"), "EDF cannot hold float32"),
        (("complex.npy", "a.bdf"), "BDF cannot hold a complex signal"),
        (("wide.npy", "a.edf", "--time-axis", 1), "holds 9998 channels"),
    ]:
        refused("run", *words, "--rate", 10, status=1, naming=cause)

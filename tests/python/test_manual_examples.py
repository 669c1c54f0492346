"""Every example of the manual runs, and those of some pages give what an oracle does."""

import shlex
from pathlib import Path

import edfio
import numpy as np
import pytest
import scipy.fft
import soundfile
from manual import PAGES, Reader, blocks, stands_alone, text_of
from manual_inputs import make_inputs
from matplotlib import pyplot
from program import sigmill
from radio_files import validated
from scipy import signal

CHECKS = {}


def checks(page):
    def register(function):
        assert f"docs/{page}" in PAGES
        CHECKS[f"docs/{page}"] = function

    return register


@pytest.fixture
def _shared_state(tmp_path, monkeypatch):
    """What examples change for the whole process."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")
    scipy.fft.set_global_backend("scipy", try_last=True)


@pytest.mark.usefixtures("_shared_state")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_the_examples(page):
    if not stands_alone(page):
        make_inputs("".join(b.code for b in blocks(page) if b.runs and b.language == "sh"))
    with Reader(page) as reader:
        reader.follow()
        if page in CHECKS:
            CHECKS[page](reader, reader.names)


def assert_scores_are_those_of(label, reader):
    cells = reader.text.partition(f"| {label} |")[2].partition("|\n")[0]
    true, found, recall, precision = map(float, cells.replace(",", "").split("|"))
    assert len(reader.names["true"]) == true
    # Another processor's rounding may move a few troughs across the threshold.
    assert len(reader.names["found"]) == pytest.approx(found, abs=5)
    assert reader.names["recall"] == pytest.approx(recall, abs=0.003)
    assert reader.names["precision"] == pytest.approx(precision, abs=0.003)


@checks("examples/electrophysiology.md")
def the_bad_channels_and_the_spikes_are_found(reader, _):
    assert f"\n    {reader.printed.splitlines()[-1]}\n" in reader.text
    assert_scores_are_those_of("as above", reader)
    *_, search, scoring = blocks(reader.page)
    words = search.code.replace("\\\n", "").split()[1:]
    sigmill(*(word for word in words if not word.startswith("whiten")), "--force")
    reader.python(scoring.code)
    assert_scores_are_those_of("without `whiten`", reader)


@checks("examples/eeg.md")
def the_eeg_is_scipys(_, names):
    raw, clean = (edfio.read_edf(name).signals for name in ("eeg.edf", "clean.edf"))
    band = signal.butter(4, [0.5, 40], "bandpass", fs=500, output="sos")
    wanted = signal.sosfiltfilt(band, [channel.data for channel in raw])
    wanted = signal.resample_poly(wanted - wanted.mean(0), 1, 4, axis=1)
    for channel, values in zip(clean, wanted, strict=True):
        step = np.ptp(channel.physical_range) / (channel.digital_max - channel.digital_min)
        assert channel.sampling_frequency == 125
        assert np.all(np.abs(channel.data - values) < 0.6 * step)
    power = signal.welch(wanted, 125, nperseg=500)[1]
    np.testing.assert_allclose(names["alpha"], power[:, 32:52].sum(axis=1) / 4, rtol=1e-3)


@checks("examples/audio.md")
def the_sweep_is_left(*_):
    sound, rate = soundfile.read("clean.flac")
    assert (soundfile.info("clean.flac").subtype, rate, len(sound)) == ("PCM_24", 48000, 240_000)
    t = np.arange(len(sound)) / rate
    sweep = 0.5 * np.sin(2 * np.pi * (500 * t + 1900 * t**2))
    assert np.abs(sound - np.outer(sweep, [1, 0.5]))[rate:-rate].max() < 1e-3
    np.testing.assert_allclose(
        soundfile.read("mono.wav")[0], 0.75 * sweep[rate : 3 * rate], atol=1e-3
    )


@checks("examples/radio.md")
def the_station_plays_its_tone(_, names):
    for name in ("station.wav", "live.wav"):
        sound, rate = soundfile.read(name)
        assert (len(sound), rate) == (48000, 48000)
        amplitudes = abs(np.fft.rfft(sound[1200:3600])) / 1200
        deemphasis = 1 / np.hypot(1, 2 * np.pi * 1000 * 75e-6)
        assert amplitudes[50] == pytest.approx(0.8 * 1.9635 * deemphasis * 0.4, rel=0.01)
        assert np.delete(amplitudes, 50).max() < 1e-3 * amplitudes[50]
    for name in ("station.sigmf-meta", "tuned.sigmf-meta"):
        written = validated(name)
        assert written.get_captures()[0]["core:frequency"] == 100.3e6
        assert abs(written.read_samples()).mean() == pytest.approx(0.3 * 127.5, abs=1)
    assert names["middle"] == pytest.approx(100.3e6, abs=500)


@checks("examples/cytometry.md")
def the_command_removes_what_the_functions_do(_, names):
    reference = text_of("docs/cytometry.md")
    for column in Path("qc/summary.csv").read_text().splitlines()[0].split(","):
        assert f"`{column}`" in reference

    package, run, judged = names["sigmill"], names["run"], [0, 2, 3]
    tops = [run.channels[index].range - 1 for index in judged]
    good = package.remove_margins(run.events, judged, max_range=tops)
    good[good] = package.remove_doublets(run.events[good], 0, 1)
    unmixed = package.compensate(run.events[good], run.spillover, run.spillover_channels)
    good[good] = package.peacoqc(package.logicle(unmixed, [2, 3]), judged).good
    np.testing.assert_array_equal(names["good"], good)


@checks("python-recordings.md")
def the_jobs_give_what_the_program_does(_, names):
    stages = "highpass:300", "reference:median"
    sigmill("run", "rec.imec0.ap.bin", "run.dat", *stages)
    written, expected = (np.fromfile(name, "i2") for name in ("clean.imec0.ap.bin", "run.dat"))
    np.testing.assert_array_equal(written, expected)
    conditions = shlex.split("--polarity negative --sigmas 5 --exclusion 15 --radius 75")
    table = sigmill("peaks", "rec.imec0.ap.bin", "-", *stages, *conditions).stdout.splitlines()
    assert len(table) > 10
    assert names["spikes"]["sample"].tolist() == [int(row.split(",")[1]) for row in table[1:]]
    assert names["columns"].shape == (17, 1000, 2)


@checks("peacoqc.md")
def the_clog_is_removed(_, names):
    assert not names["result"].good[41_000]
    assert len(names["clean"]) > 75_000


@checks("python-operations.md")
def the_shapes_are_as_stated(_, names):
    assert (names["columns"].shape, names["modes"].shape) == ((32, 1920, 2), (32, 15, 4))


@checks("python-signal.md")
def the_last_block_is_filtered(_, names):
    assert names["y"].shape == (32, 6000)


@checks("viewer.md")
def the_columns_come(_, names):
    assert names["columns"].shape == (4, 1000, 2)


@checks("library.md")
def the_program_prints_the_means(reader, _):
    assert reader.printed == "6 5\n"

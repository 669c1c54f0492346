"""`sigmill peaks` against scipy.signal.find_peaks, and `sigmill edges` against NumPy."""

import csv
import io
from pathlib import Path

import numpy as np
import pytest
from program import noise, peak_megabytes, refused, sigmill, sparse_file
from scipy import signal
from spikeglx_files import probe_keys, write_pair

pytestmark = pytest.mark.filterwarnings("ignore:some peaks have")


def table(name, path, *words):
    done = sigmill(name, path, "-", "--quiet", *words)
    return list(csv.DictReader(io.StringIO(done.stdout)))


def found(name, samples, *words):
    np.save("in.npy", samples)
    return table(name, "in.npy", "--time-axis", 1, *words)


def places(rows):
    return [(int(row["sample"]), int(row["channel"].removeprefix("ch"))) for row in rows]


def words_for(conditions):
    for key, value in conditions.items():
        ends = value if isinstance(value, tuple) else (value,)
        yield f"--{key.replace('_', '-')}=" + ",".join("" if v is None else str(v) for v in ends)


def scipy_places(samples, heights, **conditions):
    return sorted(
        (sample, channel)
        for channel, values in enumerate(samples)
        for sample in signal.find_peaks(values, heights[channel], **conditions)[0]
    )


def stepped(channels, length):
    """Plateaus of all lengths, whose heights differ: SciPy leaves ties to an unstable sort."""
    random = np.random.default_rng(length)
    lengths = np.where(random.random(length) < 0.01, 90, random.integers(1, 4, length))
    return np.repeat(noise(channels, length), lengths, axis=1)[:, :length]


def assert_as_scipy(samples, conditions, *words, sign=1):
    rows = found("peaks", samples, *words_for(conditions), *words)
    assert len(rows) > 10
    assert places(rows) == sorted(places(rows))
    for channel, values in enumerate(samples):
        own = [row for row in rows if row["channel"] == f"ch{channel}"]
        peaks, properties = signal.find_peaks(sign * values, **conditions)
        assert [int(row["sample"]) for row in own] == list(peaks)
        assert [values.dtype.type(row["amplitude"]) for row in own] == list(values[peaks])
        properties.pop("peak_heights", None)
        assert set(rows[0]) - {"channel", "sample", "time", "amplitude"} == {
            name[:-1] for name in properties
        }
        for name, wanted in properties.items():
            got = np.array([float(row[name[:-1]]) for row in own])
            np.testing.assert_allclose(got * (sign if name == "width_heights" else 1), wanted, 1e-8)


EVERYTHING = {"height": 0.1, "threshold": 0, "distance": 4, "plateau_size": 1, "width": 1.5}


@pytest.mark.parametrize(
    "conditions",
    [
        {},
        {"height": (0.5, 2), "distance": 25},
        {"threshold": (0.1, 2), "plateau_size": (None, 3)},
        {"prominence": 1, "distance": 9},
        {"prominence": (0, 2), "wlen": 2},
        {"width": (2, 40), "rel_height": 1, "wlen": 30},
        EVERYTHING | {"wlen": 301, "rel_height": 0.8},
    ],
)
@pytest.mark.parametrize("chunk", [1, 37, 100_000])
def test_peaks_are_scipys_for_every_chunk(conditions, chunk):
    assert_as_scipy(stepped(3, 2500), conditions, "--chunk", chunk)


def test_troughs_on_every_device(device):
    words = ("--polarity", "negative", "--chunk", 700, "--device", device)
    assert_as_scipy(stepped(3, 3000), EVERYTHING | {"wlen": 400}, *words, sign=-1)


def test_float64_with_gaps():
    samples = stepped(2, 3000).astype(np.float64) / 3
    samples[:, ::211] = np.nan
    assert_as_scipy(samples, EVERYTHING)


@pytest.mark.parametrize("chunk", [1, 50, 100_000])
def test_the_later_of_tied_peaks_wins_along_a_whole_signal(chunk):
    samples = np.float32([[0, 4] * 3000 + [0], [0, 0, 0, 1, 0] + [0] * 5996])
    rows = found("peaks", samples, "--distance", 3, "--chunk", chunk)
    assert places(rows) == [(3, 0), (3, 1), *((sample, 0) for sample in range(7, 6000, 4))]


def test_a_part_after_stages_has_the_recordings_times():
    samples = noise(2, 1000)
    rows = found("peaks", samples, "gain:-2", "--rate", 100, "--from", 2, "--to", 7, "--height", 3)
    wanted = scipy_places(-2 * samples[:, 200:700], [3, 3])
    assert places(rows) == [(sample + 200, channel) for sample, channel in wanted]
    assert [float(row["time"]) for row in rows] == [(sample + 200) / 100 for sample, _ in wanted]


def test_a_height_in_units_of_each_channels_noise():
    samples = noise(3, 20001) * np.float32([[1], [50], [0.01]])
    levels = np.median(np.abs(samples), axis=1).astype(np.float64) / 0.6745
    rows = found("peaks", samples, "--sigmas", 3, "--distance", 30)
    assert places(rows) == scipy_places(samples, 3 * levels, distance=30)
    assert {row["channel"] for row in rows} == {"ch0", "ch1", "ch2"}


@pytest.mark.parametrize("chunk", [1, 23, 100_000])
def test_exclusive_peaks_of_both_polarities(chunk):
    samples = noise(6, 2000)
    both = sorted(scipy_places(samples, [1.5] * 6) + scipy_places(-samples, [1.5] * 6))
    times, channels = np.transpose(both)
    heights = np.abs(samples[channels, times])
    near = (abs(times - times[:, None]) <= 5) & (abs(channels - channels[:, None]) <= 2)
    kept = ~(near & (heights > heights[:, None])).any(axis=1)
    words = ("--height", 1.5, "--polarity", "both", "--exclusion", 5, "--neighbours", 2)
    rows = found("peaks", samples, *words, "--chunk", chunk)
    assert places(rows) == [place for place, keep in zip(both, kept, strict=True) if keep]
    assert [int(row["sign"]) for row in rows] == list(np.sign(samples[channels, times])[kept])


def test_a_radius_takes_the_probes_positions_and_the_sync_channel_has_no_peaks():
    counts = np.zeros_like(write_pair("run.ap", probe_keys(saved=range(0, 40, 2))))
    counts[[0, 1, 12, 20], [10, 11, 10, 30]] = [100, 200, 50, 64]
    counts.T.tofile("run.ap.bin")
    for radius, wanted in [(10, ["AP0", "AP24", "AP2"]), (50, ["AP24", "AP2"]), (999, ["AP2"])]:
        rows = table("peaks", "run.ap.bin", "--exclusion", 1, "--radius", radius)
        assert [row["channel"] for row in rows] == wanted


@pytest.mark.parametrize("words", [["peaks"], ["edges", "--level", 0]])
def test_a_name_cannot_become_a_formula(words):
    keys = probe_keys(saved=[0])
    write_pair("run.ap", keys | {"~snsChanMap": keys["~snsChanMap"].replace("AP0", "=1+1")})
    names = {row["channel"] for row in table(words[0], "run.ap.bin", *words[1:])}
    assert names - {"SY0"} == {"'=1+1"}


def test_no_events_give_a_heading():
    np.save("in.npy", np.zeros((1, 100), np.float32))
    assert "0 peaks" in sigmill("peaks", "in.npy", "out.csv").stderr
    assert Path("out.csv").read_text() == "channel,sample,time,amplitude\n"


def test_memory_does_not_grow_with_the_length():
    sparse_file("in.dat", 200_000_000)
    words = ("--raw", "int16", "--channel-count", 4, "--device", "cpu", "--threads", 2)
    assert peak_megabytes("peaks", "in.dat", "out.csv", "--width=1", "--wlen=999", *words) < 80


def test_the_peaks_of_a_part_that_is_held_go_out_in_batches():
    np.save("in.npy", np.tile(np.float32([0, 1]), (1, 400_000)) * noise(1, 800_000) ** 2)
    words = ("--width=9", "--memory-limit", "4M", "--device", "cpu", "--threads", 1)
    unmeasured = peak_megabytes("peaks", "in.npy", "few.csv", "--height=99", *words)
    assert peak_megabytes("peaks", "in.npy", "out.csv", *words) < unmeasured + 15


def test_batches_change_no_peak():
    assert_as_scipy(stepped(3, 2500), EVERYTHING, "--chunk", 99, "--memory-limit", "200k")


def test_a_long_exclusion_along_a_decay_is_quick():
    samples = np.tile(np.float32([0, 1]), (1, 200_000)) * np.float32(np.arange(400_000, 0, -1))
    assert places(found("peaks", samples, "--exclusion", "1M", "--neighbours", 0)) == [(1, 0)]


def test_the_channel_that_peaks_wait_for_is_named():
    np.save("in.npy", np.float32([[0, 1] * 50_000, [0] + [1] * 99_999]))
    words = ("--memory-limit", "500k", "--chunk", 99)
    refused("peaks", "in.npy", "out.csv", *words, status=1, naming="channel ch1")


@pytest.mark.parametrize("chunk", [1, 100_000])
def test_crossings_with_hysteresis(chunk):
    samples = np.float32([[0.5, 1, 0.5, 1, 0, -0.1, np.nan, 0.9, 1, 2, -5], [-1] * 10 + [3]])
    rows = found("edges", samples, "--level", "0,1", "--chunk", chunk)
    assert [list(row.values()) for row in rows] == [
        ["ch0", "5", "", "-0.100000001", "-1", ""],
        ["ch0", "8", "", "1", "1", ""],
        ["ch0", "10", "", "-5", "-1", ""],
        ["ch1", "10", "", "3", "1", ""],
    ]


def test_the_edges_of_a_sync_channels_bits(device):
    word = write_pair("run.ap", probe_keys(saved=[0, 1]), length=300)[-1]
    steps = np.diff(word[:, None] >> np.arange(16) & 1, axis=0)
    wanted = [(t + 1, bit, steps[t, bit]) for t, bit in zip(*np.nonzero(steps), strict=True)]

    def edges(*words):
        rows = table("edges", "run.ap.bin", "--chunk", 70, "--device", device, *words)
        return [(int(row["sample"]), int(row["bit"]), int(row["sign"])) for row in rows]

    assert edges() == wanted
    assert edges("--bits", "1-2,15", "--direction", "falling") == [
        edge for edge in wanted if edge[1] in (1, 2, 15) and edge[2] < 0
    ]


def test_bits_of_a_file_that_marks_no_channel_as_digital():
    rows = found("edges", np.uint8([[0, 0, 5, 4]]), "--bits", "0-7")
    assert [row["sample"] + row["bit"] + row["sign"] for row in rows] == ["201", "221", "30-1"]


@pytest.mark.parametrize(
    ("words", "status", "naming"),
    [
        ("peaks in.npy out.npy", 2, ".csv"),
        ("peaks in.npy out.csv --height 3,2", 2, "--height"),
        ("peaks in.npy out.csv --width ,", 2, "--width"),
        ("peaks in.npy out.csv --height 1 --sigmas 1", 2, "--sigmas"),
        ("peaks in.npy out.csv --wlen 9", 2, "--prominence"),
        ("peaks in.npy out.csv --radius 50", 2, "--exclusion"),
        ("peaks in.npy out.csv --exclusion 5", 2, "--neighbours"),
        ("peaks in.npy out.csv --exclusion 5 --radius 50 --sigmas 4", 1, "ch0 has none"),
        ("peaks in.npy out.csv --prominence 1 --memory-limit 500k --chunk 99", 1, "wlen"),
        ("peaks in.npy out.csv --distance 3 --memory-limit 500k --chunk 99", 1, "peaks wait"),
        ("peaks in.npy out.csv --exclusion 1M --neighbours 0 --memory-limit 1M", 1, "exclusion"),
        ("peaks in.npy out.csv hilbert --rate 1", 1, "abs"),
        ("edges in.npy out.csv", 2, "--level"),
        ("edges in.npy out.csv --bits 3,99", 2, "--bits"),
        ("edges in.npy out.csv gain:0.5 --bits 0", 2, "stages"),
        ("edges in.npy out.csv --level 2,1", 2, "--level"),
    ],
)
def test_refusals(words, status, naming):
    np.save("in.npy", np.float32([[0, 1] * 100_000]))
    refused(*words.split(), status=status, naming=naming)

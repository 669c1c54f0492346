"""Open Ephys recordings, and through them what the commands do with streams and annotations."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from openephys_files import FIRST, Stream, electrodes, write_recording
from PIL import Image
from program import assert_accurate, recording, refused, sigmill, sigmill_json
from viewer import envelope, viewing

NODE = "día 1/Record Node 101"
RECORDING = f"{NODE}/experiment1/recording1"


def samples_of(*words):
    sigmill("run", words[0], "out.npy", "--force", "--device", "cpu", *words[1:])
    return np.load("out.npy")


def annotations_of(*words):
    return [tuple(one.values()) for one in sigmill_json("info", *words)["annotations"]]


@pytest.mark.parametrize("example", ["np_multistream_exp1", "rhythm_mixed"])
def test_examples(example):
    folder = recording(f"openephys/{example}")
    files = json.loads(recording("expected.json").read_text())["files"]
    for name in files[f"openephys/{example}/structure.oebin"]["see"]:
        wanted = files[name]
        info = sigmill_json("info", folder, "--stream", name.split("/")[-2], "--stats")
        for key in ("channels", "samples", "sample_rate", "channel_names"):
            assert info[key] == wanted[key]
        # The manual says that these inputs are in volts, whatever the file calls them.
        is_input = [one.startswith(("ADC", "AI")) for one in wanted["channel_names"]]
        assert info["units"] == np.where(is_input, "V", wanted["units"]).tolist()
        for got, stats in zip(info["stats"], wanted["stats"], strict=False):
            assert {key: got[key] for key in stats} == pytest.approx(stats, rel=1e-6)
        assert not info["warnings"]


@pytest.mark.parametrize("version", ["0.4.5", "0.5.5", "0.6.7", "1.0.2"])
def test_samples_events_and_start(version):
    edges = [(10, -2), (100, 1), (150, 3), (400, -1), (500, 1), (600, 1), (700, -1)]
    stream = Stream(edges=edges)
    write_recording("rec", [stream], version, [(250, "Reiz ü".encode()), (100, b"first")])
    assert_accurate(
        samples_of("rec", "--from", 0.5, "--channels", "CH3,0"), stream.physical[[2, 0], 500:]
    )
    info = sigmill_json("info", "rec")
    assert (info["format"], info["app_version"], info["first_sample"]) == (
        "openephys",
        version,
        FIRST,
    )
    assert info["start_time"] == (None if version < "0.6" else "2024-03-09T14:05:00.25Z")
    assert (info["gaps"], info["warnings"]) == ([], [])
    assert annotations_of("rec") == [
        (0, 0.01, "TTL 2"),
        (0.1, pytest.approx(0.3), "TTL 1"),
        (0.1, 0, "first"),
        (0.15, 1.85, "TTL 3"),
        (0.25, 0, "Reiz ü"),
        (0.5, 0, "TTL 1"),
        (0.6, pytest.approx(0.1), "TTL 1"),
    ]
    assert [one[2] for one in annotations_of("rec", "--from", 0.2, "--to", 0.3)] == [
        "TTL 1",
        "TTL 3",
        "Reiz ü",
    ]


def test_any_level_of_the_tree_may_be_named():
    stream = Stream()
    write_recording(RECORDING, [stream])
    deepest = Path(RECORDING, "continuous", stream.folder, "continuous.dat")
    for path in [deepest, *deepest.parents[:-1], f"{RECORDING}/", f"{RECORDING}/structure.oebin"]:
        assert sigmill_json("info", path)["stream"] == stream.folder
    for name in (".", "structure.oebin"):
        assert "1 kHz" in sigmill("info", name, cwd=RECORDING).stdout
    os.rename(f"{RECORDING}/structure.oebin", f"{RECORDING}/STRUCTURE.OEBIN")
    deepest = deepest.rename(deepest.with_suffix(".DAT"))
    assert_accurate(samples_of(NODE), stream.physical)
    assert sigmill_json("info", deepest, "--raw", "int16", "--channel-count", 2)["samples"] == 3000
    refused("run", NODE, deepest, "--force", status=1, naming="input")
    os.mkdir("empty")
    refused("info", "empty", status=1, naming="empty: is a directory without")


def test_streams_are_listed_and_chosen():
    streams = [
        Stream("PXIe-6341", electrodes(2), edges=[(5, 1), (6, -1)]),
        Stream("ProbeA-LFP", rate=250, length=500, edges=[(25, 2), (50, -2)]),
        Stream("ProbeA-AP"),
    ]
    write_recording("rec", streams, messages=[(7, b"go")])
    done = sigmill("info", "rec", "--json")
    info = json.loads(done.stdout)
    assert [tuple(one.values()) for one in info["streams"]] == [
        (one.folder, len(one.channels), one.length, one.rate) for one in streams
    ]
    assert (info["stream_index"], info["annotations"]) == (2, [])
    assert f"3 streams; using '{streams[2].folder}'" in done.stderr
    assert not sigmill("info", "rec", "--quiet").stderr
    assert not sigmill("info", "rec", "--stream", 2).stderr
    assert "    * 2         3         2000" in sigmill("info", "rec").stdout
    for wanted in (1, "ProbeA-LFP", streams[1].folder):
        assert_accurate(samples_of("rec", "--stream", wanted), streams[1].physical)
    assert annotations_of(f"rec/continuous/{streams[1].folder}") == [(0.1, 0.1, "TTL 2")]
    assert [one[2] for one in annotations_of("rec", "--stream", 0)] == ["TTL 1", "go"]
    for wanted in (3, "9" * 30, "AP", ""):
        refused(
            "info",
            "rec",
            "--stream",
            wanted,
            status=1,
            naming=f"0 to 2, or one of '{streams[0].folder}'",
        )


@pytest.mark.parametrize(
    "words",
    [
        ("stats",),
        ("channels",),
        ("pyramid",),
        ("psd", "out.csv"),
        ("peaks", "out.csv"),
        ("edges", "out.csv", "--level", 1),
        ("fit", "out.npy"),
        ("plot", "out.png"),
    ],
    ids=lambda words: words[0],
)
def test_every_command_takes_a_stream(words):
    """The same as it does with a recording that has no other."""
    results = []
    for streams, chosen in ([Stream("b")], ()), ([Stream("a"), Stream("b")], ("--stream", "b")):
        shutil.rmtree("rec", ignore_errors=True)
        write_recording("rec", streams)
        titled = ("--title", "") if words[0] == "plot" else ()
        done = sigmill(words[0], "rec", *words[1:], *chosen, *titled, "--force", "--device", "cpu")
        results.append(Path(words[1]).read_bytes() if words[1:] else done.stdout)
    assert results[0] == results[1] or words[0] == "pyramid"


def test_several_recordings_are_one_list_of_streams():
    for number in (10, 2):
        write_recording(f"{NODE}/experiment1/recording{number}", [Stream("a", seed=number)])
    names = [one["name"] for one in sigmill_json("info", "día 1")["streams"]]
    assert names == [f"recording{number}/{Stream('a').folder}" for number in (2, 10)]
    assert_accurate(samples_of("día 1"), Stream("a", seed=2).physical)
    assert_accurate(samples_of("día 1", "--stream", names[1]), Stream("a", seed=10).physical)
    refused("info", "día 1", "--stream", "a", status=1, naming="no single stream called 'a'")


def test_each_stream_has_its_own_pyramid():
    streams = [Stream(name, length=200_000) for name in "ab"]
    write_recording("rec", streams)
    for one in streams:
        sigmill("pyramid", "rec", "--stream", one.name)
    for one in streams:
        sigmill("envelope", "rec", "out.npy", "--width", 3, "--stream", one.name, "--force")
        assert_accurate(np.load("out.npy"), envelope(one.physical, 3))


def test_units_and_kinds():
    cases = [
        ({"channel_name": "CH1", "bit_volts": 0.195, "units": ""}, "uV", "signal"),
        ({"channel_name": "A_AUX1", "bit_volts": 3.74e-5, "units": "mV"}, "V", "auxiliary"),
        ({"channel_name": "AUX2", "bit_volts": 0.0374, "units": "mV"}, "mV", "auxiliary"),
        ({"channel_name": "ADC1", "bit_volts": 1.5e-4, "units": "uV"}, "V", "auxiliary"),
        ({"channel_name": "lick", "bit_volts": 3e-4, "units": "", "type": 2}, "V", "auxiliary"),
        ({"channel_name": "MEM", "bit_volts": 1, "units": "%", "type": 1}, "%", "auxiliary"),
        ({"channel_name": "AP_SYNC", "bit_volts": 0.195, "units": "uV"}, "", "digital"),
    ]
    write_recording("rec", [Stream(channels=[one[0] for one in cases])], "1.0.2")
    info = sigmill_json("info", "rec")
    assert list(zip(info["units"], info["kinds"], strict=True)) == [one[1:] for one in cases]
    assert info["gains"] == [one[0]["bit_volts"] for one in cases[:-1]] + [1]


def test_gaps_are_reported_and_events_stay_with_their_samples():
    random = np.random.default_rng(1)
    jumps = np.zeros(2000, int)
    jumps[[1, 1999, *random.integers(2, 1999, 20)]] = random.integers(1, 500, 22)
    numbers = np.arange(2000) + np.cumsum(jumps)
    positions = np.sort([0, 1, 1998, 1999, *random.integers(0, 2000, 20)])
    write_recording(
        "rec", [Stream(numbers=numbers)], messages=[(n, b"x") for n in numbers[positions]]
    )
    info = sigmill_json("info", "rec")
    assert f"has gaps: its sample numbers jump by {jumps.sum()}" in info["warnings"][0]
    assert info["gaps"] == [
        {"onset": i / 1000, "duration": jumps[i] / 1000} for i in jumps.nonzero()[0]
    ]
    assert [one["onset"] for one in info["annotations"]] == (positions / 1000).tolist()


def test_samples_that_an_old_gui_left_as_zeros_are_no_gap():
    numbers = np.delete(np.arange(2000), slice(100, 200))
    write_recording("rec", [Stream(numbers=numbers)], "0.5.5", [(1500, b"x")])
    info = sigmill_json("info", "rec")
    assert (info["gaps"], info["warnings"], info["annotations"][0]["onset"]) == ([], [], 1.5)


def test_a_long_recording_gives_its_annotations_when_asked():
    write_recording(
        "rec", [Stream(channels=electrodes(64))], messages=[(i, b"\x1b\xff") for i in range(12)]
    )
    text = sigmill("info", "rec").stdout
    assert (text.count("  ??\n"), "and 2 more" in text) == (10, True)
    os.truncate(f"rec/continuous/{Stream().folder}/continuous.dat", 2**40)
    assert sigmill_json("info", "rec")["annotations"] is None
    assert "not read (--annotations" in sigmill("info", "rec").stdout
    assert sigmill("info", "rec", "--annotations").stdout.count("  ??\n") == 12


def test_what_a_crash_or_a_partial_copy_leaves():
    a, b = Stream("a", edges=[(1, 1), (2, -1)]), Stream("b")
    write_recording("rec", [a, b], messages=[(5, b"kept")])
    states = Path(f"rec/events/{a.folder}/TTL/states.npy")
    states.write_bytes(states.read_bytes().replace(b"(2,)", b"(0,)"))
    assert len(annotations_of("rec")) == 2
    for size, cause in (6001, "1 spare bytes"), (6000, "1000 of its 2000"):
        os.truncate(f"rec/continuous/{a.folder}/continuous.dat", size)
        (warning,) = sigmill_json("info", "rec")["warnings"]
        assert "is truncated" in warning
        assert cause in warning
    assert_accurate(samples_of("rec"), a.physical[:, :1000])
    np.save(states, np.array([1.0, -1.0]))
    assert "states.npy: has the dtype '<f8'" in sigmill_json("info", "rec")["warnings"][1]
    assert annotations_of("rec") == [(0.005, 0, "kept")]

    shutil.rmtree(f"rec/continuous/{a.folder}")
    assert "continuous.dat: is missing" in sigmill_json("info", "rec")["warnings"][0]
    assert_accurate(samples_of("rec"), b.physical)
    shutil.rmtree("rec/continuous")
    assert [one["samples"] for one in sigmill_json("info", "rec")["streams"]] == [0, 0]
    refused("stats", "rec", status=1, naming="its samples are missing")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"continuous": [', '"continuous": {', "is damaged in line 4"),
        ('"continuous"', '"other"', "lists no continuous stream"),
        ('"num_channels": 3', '"num_channels": 4', "num_channels that agrees"),
        ('"channels"', '"other"', "1 to 65536 channels"),
        ("1000.0", "-1", "sample_rate above 0"),
        ("0.195", '"0.195"', "channel 0 of"),
        ('"Acq', '"../Acq', "folder_name inside the recording"),
        ("{", "{" + " " * 2**24, "16 MiB"),
    ],
    ids=range(8),
)
def test_a_damaged_structure_is_refused(old, new, cause):
    path = write_recording("rec", [Stream()]) / "structure.oebin"
    path.write_text(path.read_text().replace(old, new, 1))
    refused("info", "rec", status=1, naming=cause)


def picture(*words):
    sigmill("plot", "rec", "out.png", "--force", "--width", 800, "--height", 400, *words)
    return np.asarray(Image.open("out.png").convert("RGB")).astype(int)


def columns_of(pixels, colour):
    """Those that have the colour over most of the picture's height."""
    return np.nonzero((np.abs(pixels - colour).max(axis=2) <= 2).mean(axis=0) > 0.4)[0]


@pytest.mark.parametrize("kind", ["trace", "spectrogram"])
def test_plots_show_annotations_and_gaps_where_they_are(kind):
    numbers = np.arange(2000) + 300 * (np.arange(2000) >= 1750)
    stream = Stream(channels=electrodes(1), numbers=numbers)
    write_recording("rec", [stream], messages=[(n, b"<%s&\xff") for n in (100, 1000, 1250)])
    pixels = picture("--kind", kind, "--from", 0.5)
    first, second = columns_of(pixels, (168, 107, 0))
    assert columns_of(pixels, (204, 31, 26))[0] == pytest.approx(
        first + 3 * (second - first), abs=3
    )
    assert 0.12 < (second - first) / 800 < 1 / 6
    assert len(columns_of(picture("--kind", kind, "--no-annotations"), (168, 107, 0))) == 0


def test_crowded_annotations_leave_the_picture_clear():
    write_recording("rec", [Stream()], messages=[(n, b"x") for n in range(2000)])
    pixels = picture()
    assert len(columns_of(pixels, (168, 107, 0))) == 0
    assert (np.abs(pixels - (168, 107, 0)).max(axis=2) <= 2).mean(axis=1).max() > 0.7


def test_the_viewer_serves_annotations_by_range():
    numbers = np.arange(2000) + 300 * (np.arange(2000) >= 1750)
    stream = Stream(numbers=numbers, edges=[(0, 1), (900, -1)])
    write_recording("rec", [stream], messages=[(n, b"<i>") for n in range(1000, 1500)])
    with viewing("rec/", "--device", "cpu") as viewer:
        assert viewer.json("info")["name"] == "rec"
        whole = viewer.json("annotations")
        assert whole["total"] == len(whole["annotations"]) == 502
        assert whole["annotations"][-1] == {"onset": 1.75, "duration": 0.3, "text": None}
        part = viewer.json("annotations", stages="resample:500", first=400, count=100)
        assert [one["text"] for one in part["annotations"]] == ["TTL 1", "<i>"]
        thin = viewer.json("annotations", limit=8)
        assert (thin["total"], [one["onset"] for one in thin["annotations"]]) == (
            502,
            [0, 1, 1.25, 1.75],
        )
        assert "limit" in viewer.json("annotations", status=400, limit=0)["error"]

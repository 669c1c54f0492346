"""SigMF, read and written by the program."""

import json
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest
import sigmf
import soundfile
from openephys_files import Stream, write_recording
from program import RECORDINGS, noise, recording, refused, sigmill, sigmill_json
from radio_files import (
    DATATYPES,
    in_core,
    part_type,
    random_parts,
    tone,
    validated,
    values_of,
    write_sigmf,
)


def read(*words):
    sigmill("run", words[0], "read.npy", "--force", *words[1:])
    return np.load("read.npy")


def metadata(stem):
    return json.loads(Path(f"{stem}.sigmf-meta").read_text())


@pytest.mark.parametrize("name", ["0x0", "adsb_offair_2m", "sigmf_logo"])
@pytest.mark.parametrize("extension", ["meta", "data"])
def test_public_examples(name, extension):
    info = sigmill_json("info", recording(f"sigmf/{name}.sigmf-{extension}"), "--stats")
    expected = json.loads((RECORDINGS / "expected.json").read_text())["files"]
    expected = expected[f"sigmf/{name}.sigmf-data"]
    for key in ("channels", "samples", "sample_rate", "datatype", "captures"):
        assert info[key] == expected[key]
    assert info["centre"] == expected["center_frequency"]
    assert len(info["annotations"]) == expected["annotations"]
    stats = [info["stats"][0], info["stats"][0]["imag"]] if expected["complex"] else info["stats"]
    for found, wanted in zip(stats, expected["stats"], strict=True):
        assert (found["min"], found["max"]) == (wanted["min"], wanted["max"])
        assert found["mean"] == pytest.approx(wanted["mean"], abs=1e-8 * wanted["max"])


@pytest.mark.parametrize("datatype", DATATYPES)
def test_each_datatype_is_read_and_written(datatype):
    parts = random_parts(datatype, 3, 9001)
    name = write_sigmf("in", parts.tobytes(), datatype, num_channels=3, sample_rate=1000)
    part = read(name, "--from", 0.007, "--channels", "2,0")
    assert np.array_equal(part, values_of(parts)[[2, 0], 7:])
    sigmill("run", name, "out.sigmf-data", *["--dtype", datatype] * datatype.endswith("_be"))
    assert Path("out.sigmf-data").read_bytes() == parts.tobytes()
    assert metadata("out")["global"]["core:datatype"] == datatype
    assert "sigmill:channels" not in metadata("out")["global"]


@pytest.mark.parametrize("name", ["out.sigmf-meta", "out.sigmf", "é " + "long" * 55 + ".sigmf"])
@pytest.mark.parametrize("datatype", ["cf32_le", "ci16_le", "ri16_be", "rf64_le", "ci8"])
def test_the_sigmf_package_reads_outputs(name, datatype):
    values = values_of(random_parts(datatype[0] + "i8", 1, 777))
    np.save("in.npy", values)
    sigmill("run", "in.npy", name, "--rate", "2.4M", "--centre", "433.92M", "--dtype", datatype)
    file = validated(name)
    assert np.array_equal(file.read_samples(), values[0])
    assert file.get_global_field("core:sample_rate") == 2.4e6
    assert file.get_captures() == [in_core(sample_start=0, frequency=433.92e6)]
    assert np.array_equal(read(name), values)


@pytest.mark.parametrize("name", ["theirs.sigmf", "theirs.sigmf-meta"])
def test_what_the_sigmf_package_writes_is_read(name):
    x = tone(3, 100, 1001)
    x.tofile("theirs.sigmf-data")
    fields = in_core(datatype="cf32_le", sample_rate=100)
    file = sigmf.SigMFFile(data_file="theirs.sigmf-data", global_info=fields)
    file.add_capture(0, in_core(frequency=7e6))
    file.add_annotation(50, 25, in_core(label="burst"))
    file.tofile(name)
    info = sigmill_json("info", name)
    assert (info["centre"], info["warnings"]) == (7e6, [])
    assert info["annotations"] == [{"onset": 0.5, "duration": 0.25, "text": "burst"}]
    assert np.array_equal(read(name), [x])


def test_names_units_and_gains_come_back():
    sound = noise(2, 500, np.int16)
    soundfile.write("in.wav", sound.T, 8000)
    sigmill("run", "in.wav", "copy.sigmf-meta", "--channels", "1,0")
    assert np.array_equal(validated("copy.sigmf-meta").read_samples(), sound[::-1].T)
    info = sigmill_json("info", "copy.sigmf-meta")
    assert (info["channel_names"], info["units"]) == (["ch1", "ch0"], ["FS", "FS"])
    sigmill("run", "copy.sigmf-meta", "half.sigmf-meta", "gain:0.5")
    assert np.array_equal(validated("half.sigmf-meta").read_samples(), sound[::-1].T / 65536)
    assert sigmill_json("info", "half.sigmf-meta")["stages"] == "gain:0.5"


@pytest.mark.parametrize("seed", range(4))
def test_header_and_trailing_bytes_are_left_out(seed):
    random = np.random.default_rng(seed)
    parts = random_parts("ci16_be", 2, 1000)
    starts = [0, *sorted(random.integers(0, 1000, 12).tolist())]
    skips = random.choice([0, 0, 1, 7, 64], 13).tolist()
    pieces = zip(skips, np.split(parts, starts[1:]), strict=True)
    data = b"".join(b"h" * skip + piece.tobytes() for skip, piece in pieces) + b"end"
    captures = [
        {"sample_start": 50 + start, "header_bytes": skip}
        for start, skip in zip(starts, skips, strict=True)
    ]
    fields = {"num_channels": 2, "sample_rate": 1, "trailing_bytes": 3, "offset": 50}
    name = write_sigmf("in", data, "ci16_be", captures, dataset="other.bin", **fields)
    os.rename("in.sigmf-data", "other.bin")
    assert sigmill_json("info", name)["warnings"] == []
    assert np.array_equal(read(name), values_of(parts))
    assert np.array_equal(read(name, "--from", 333, "--chunk", 37), values_of(parts)[:, 333:])


def eventful():
    """3 s, with a pause of 2 s after the first, and a new tuning for the last."""
    captures = [
        {"frequency": 100e6, "datetime": "2024-03-09T14:05:00.000Z"},
        {"sample_start": 1000, "frequency": 100e6, "datetime": "2024-03-09T14:05:03.000Z"},
        {"sample_start": 2000, "frequency": 101e6, "datetime": "2024-03-09T14:05:04.000Z"},
    ]
    band = {"freq_lower_edge": 1e8, "freq_upper_edge": 1.1e8}
    annotations = [
        {"sample_start": 100, "sample_count": 100, "comment": "early"},
        {"sample_start": 400, "sample_count": 200, "label": "ping", "comment": "weak", **band},
        {"sample_start": 1500, "label": "to the capture's end"},
        {"sample_start": 2900, "sample_count": 0, "label": "late"},
    ]
    data = tone(125, 1000, 3000).tobytes()
    fields = {"sample_rate": 1000, "author": "Zoë", "sha512": "0" * 128}
    return write_sigmf("in", data, "cf32_le", captures, annotations, **fields)


def test_captures_and_annotations_are_read():
    info = sigmill_json("info", eventful())
    assert info["start_time"] == "2024-03-09T14:05:00Z"
    assert info["gaps"] == [{"onset": 1, "duration": 2}]
    assert "1 gap" in info["warnings"][0]
    assert info["tunings"] == [{"first": 0, "centre": 100e6}, {"first": 2000, "centre": 101e6}]
    assert [tuple(one.values()) for one in info["annotations"]] == [
        (0.1, 0.1, "early"),
        (0.4, 0.2, "ping"),
        (1.5, 0.5, "to the capture's end"),
        (2.9, 0, "late"),
    ]


def test_captures_and_annotations_move_with_the_samples():
    words = ["--from", "0.5", "--to", "2.5", "mix:-125", "resample:500"]
    sigmill("run", eventful(), "out.sigmf-meta", *words)
    file = validated("out.sigmf-meta")
    assert file.get_global_field("core:author") == "Zoë"
    assert file.get_captures() == [
        in_core(sample_start=0, frequency=100e6 + 125, datetime="2024-03-09T14:05:00.500000Z"),
        in_core(sample_start=250, frequency=100e6 + 125, datetime="2024-03-09T14:05:03.000000Z"),
        in_core(sample_start=750, frequency=101e6 + 125, datetime="2024-03-09T14:05:04.000000Z"),
    ]
    band = {"freq_lower_edge": 1e8, "freq_upper_edge": 1.1e8}
    assert file.get_annotations() == [
        in_core(sample_start=0, sample_count=50, label="ping", comment="weak", **band),
        in_core(sample_start=500, sample_count=250, label="to the capture's end"),
    ]


def test_another_formats_events_become_annotations():
    long = "a message that is too long for a label, µ"
    messages = [(5, b"bad \xff"), (7, long.encode())]
    write_recording("rec", [Stream(edges=[(10, 1), (30, -1)])], messages=messages)
    sigmill("run", "rec", "out.sigmf-meta")
    file = validated("out.sigmf-meta")
    assert file.get_captures()[0]["core:datetime"] == "2024-03-09T14:05:00.250000Z"
    assert file.get_annotations() == [
        in_core(sample_start=5, sample_count=0, label="bad ?"),
        in_core(sample_start=7, sample_count=0, comment=long),
        in_core(sample_start=10, sample_count=20, label="TTL 1"),
    ]


def test_lost_samples_are_a_gap_and_a_coarse_clock_is_none():
    counted = [{"global_index": 70}, {"sample_start": 50, "global_index": 150}]
    write_sigmf("lost", bytes(800), captures=counted, sample_rate=100)
    sigmill("run", "lost.sigmf-meta", "out.sigmf-meta")
    for name in ("lost.sigmf-meta", "out.sigmf-meta"):
        assert sigmill_json("info", name)["gaps"] == [{"onset": 0.5, "duration": 0.3}]
    timed = [
        {"datetime": "2024-03-09T14:05:00Z"},
        {"sample_start": 50, "datetime": "2024-03-09T14:05:01Z"},
    ]
    write_sigmf("coarse", bytes(800), captures=timed, sample_rate=100)
    assert sigmill_json("info", "coarse.sigmf-meta")["gaps"] == []


@pytest.mark.parametrize(
    ("words", "peak"),
    [
        ("--to 2", 100e6 + 125),
        ("--from 2", 101e6 + 125),
        ("--from 2 mix:-250 resample:500", 101e6 + 125),
        ("--centre 0", 125),
        ("--centre 5M mix:250", 5e6 + 125),
        ("real", 125),
    ],
)
def test_a_spectrum_has_the_radio_frequencies(words, peak):
    assert "retuned" not in sigmill("psd", eventful(), "out.csv", *words.split()).stderr
    table = np.loadtxt("out.csv", delimiter=",", skiprows=1)
    assert table[table[:, 1].argmax(), 0] == peak


def test_a_spectrum_across_tunings_is_warned_of():
    assert "retuned at 2 s" in sigmill("psd", eventful(), "out.csv").stderr


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT])
def test_an_archives_recordings_are_streams(form):
    parts = {"one": random_parts("ci8", 1, 100), "two": random_parts("ci8", 2, 301)}
    with tarfile.open("all.sigmf", "w", format=form) as archive:
        for stem, own in parts.items():
            write_sigmf(stem, own.tobytes(), "ci8", num_channels=own.shape[1])
            archive.add(f"{stem}.sigmf-data", f"._{stem}.sigmf-meta")
            for name in (f"{stem}.sigmf-meta", f"{stem}.sigmf-data"):
                archive.add(name, f"{'folder' * 20}/{name}")
    assert np.array_equal(read("all.sigmf"), values_of(parts["two"]))
    assert np.array_equal(read("all.sigmf", "--stream", "one"), values_of(parts["one"]))
    with tarfile.open("all.sigmf") as archive:
        os.truncate("all.sigmf", archive.getmembers()[-1].offset_data + 40)
    info = sigmill_json("info", "all.sigmf")
    assert info["samples"] == 10
    assert "truncated" in info["warnings"][0]


def test_names_in_any_case():
    write_sigmf("a", bytes(80))
    os.rename("a.sigmf-meta", "Zoë 1.2.SIGMF-META")
    os.rename("a.sigmf-data", "Zoë 1.2.sigmf-Data")
    for name in os.listdir():
        assert sigmill_json("info", name)["samples"] == 10


@pytest.mark.parametrize(
    ("size", "annotations"), [(83, []), (80, [{"sample_start": 5, "sample_count": 6}])]
)
def test_a_truncated_file_gives_what_is_there(size, annotations):
    info = sigmill_json("info", write_sigmf("in", bytes(size), annotations=annotations))
    assert info["samples"] == 10
    assert "truncated" in info["warnings"][0]


@pytest.mark.parametrize(
    ("fields", "naming"),
    [
        ({"datatype": "ci12_le"}, 'core:datatype is "ci12_le"'),
        ({"num_channels": 0}, "core:num_channels is 0"),
        ({"num_channels": 2**40}, "1 to 65536"),
        ({"sample_rate": "fast"}, "core:sample_rate"),
        ({"version": "2.0.0"}, "core:version"),
        ({"dataset": "../other"}, "no folder"),
        ({"dataset": "absent.bin"}, "put absent.bin beside it"),
        ({"captures": [{"sample_start": 5}, {"sample_start": 4}]}, "capture before"),
        ({"captures": [{"header_bytes": -1}]}, "core:header_bytes is -1"),
        ({"annotations": [{"sample_start": 0.5}]}, "core:sample_start is 0.5"),
        ({"extensions": [{"name": "sigmill", "version": "2.0.0"}]}, "upgrade"),
        ({"description": "x" * 2**24}, "16 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_metadata_is_refused(fields, naming):
    refused("run", write_sigmf("in", bytes(80), **fields), "out.npy", status=1, naming=naming)


@pytest.mark.parametrize(
    ("name", "naming"),
    [
        ("in.sigmf-meta", "not JSON"),
        ("in.sigmf-data", "put in.sigmf-meta beside it"),
        ("in.sigmf", "no tar header"),
        ("in.sigmf.gz", "unpack it"),
        ("in.sigmf-collection", "name the .sigmf-meta"),
    ],
)
def test_other_files_are_refused(name, naming):
    Path(name).write_text("{" * 600)
    refused("info", name, status=1, naming=naming)


def test_metadata_alone_is_described():
    name = write_sigmf("in", b"", sample_rate=5)
    os.remove("in.sigmf-data")
    assert sigmill_json("info", name)["sample_rate"] == 5


def test_neither_file_of_a_pair_is_lost():
    name = write_sigmf("in", bytes(80))
    refused("run", "in.sigmf-data", name, "--force", status=1, naming="is the input")
    Path("out.sigmf-meta").write_text("mine")
    refused("run", name, "out.sigmf-data", status=1, naming="--force")


def test_a_pyramid_follows_the_metadata():
    parts = np.tile(random_parts("ci16_le", 1, 1000), (400, 1, 1))
    name = write_sigmf("in", parts.tobytes(), "ci16_le")
    text = Path(name).read_text()
    pictures = []
    for datatype in ("ci16_le", "ci16_be"):
        Path(name).write_text(text.replace("ci16_le", datatype))
        pictures.append(sigmill("pyramid", name).stdout)
        assert read(name).real.max() == parts.view(part_type(datatype))[..., 0].max()
    assert pictures[0] != pictures[1]

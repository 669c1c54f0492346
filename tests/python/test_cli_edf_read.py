"""Reading EDF and BDF: public examples, and files made from the specifications."""

import json
import os
import subprocess
from pathlib import Path

import edfio
import numpy as np
import pytest
from edf_files import Signal, Text, annotations_of, clock, noise, samples_of, write_edf
from PIL import Image
from program import (
    assert_accurate,
    command,
    peak_megabytes,
    recording,
    refused,
    sigmill,
    sigmill_json,
)
from viewer import viewing

EXAMPLES = [
    "MB0400FU.EDF",
    "duplicate_channel_labels.edf",
    "test.bdf",
    "test_edf_overlapping_annotations.edf",
    "test_edf_stim_channel.edf",
    "test_generator.bdf",
    "test_reduced.edf",
    "test_uneven_samp.edf",
]


def values_of(signals):
    return np.array([one.values for one in signals])


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name):
    path = recording(f"edf/{name}")
    wanted = json.loads(recording("expected.json").read_text())["files"][f"edf/{name}"]
    rates = np.broadcast_to(wanted["sample_rate"], wanted["channels"])
    lengths = np.broadcast_to(wanted["samples"], wanted["channels"])
    signals = (edfio.read_bdf if name.endswith("bdf") else edfio.read_edf)(path).signals
    for stream, rate in enumerate(dict.fromkeys(rates)):
        info = sigmill_json("info", path, "--stream", stream, "--stats")
        own = np.flatnonzero(rates == rate)
        assert (info["sample_rate"], info["samples"]) == (rate, lengths[own[0]])
        assert len(info["streams"]) == len(set(rates))
        for key in ("channel_names", "units"):
            assert info[key] == [wanted[key][i] for i in own]
        for got, stats in zip(
            info["stats"], [wanted["stats"][i] for i in own[own < 8]], strict=False
        ):
            size = stats["max"] - stats["min"]
            assert {key: got[key] for key in stats} == pytest.approx(stats, 1e-6, 1e-6 * size)
        for got, index in zip(samples_of(path, "--stream", stream), own, strict=True):
            error = np.abs(got - signals[index].data).max()
            assert error <= 2e-7 * np.abs(signals[index].physical_range).max()
    found = [[onset, text] for onset, _, text in annotations_of(path)]
    assert (len(found), found[:5]) == (wanted["annotation_count"], wanted["first_annotations"])
    assert info["gaps"] == []
    assert ["omit a separator" in one for one in info["warnings"]] == [True] * ("MB04" in name)


@pytest.mark.parametrize("bits", [16, 24])
@pytest.mark.parametrize(
    ("channels", "records", "samples"),
    [(5, 7, 13), (7, 300, 1), (3, 200, 3), (40, 30, 200), (3, 2, 150_001), (70, 2, 2500)]
    + [(3, 140, samples) for samples in (2, 4, 5, 8, 63)],
)
def test_any_range_of_any_channels(bits, channels, records, samples):
    signals = [noise(f"C{i}", records, samples, bits) for i in range(channels)]
    other = noise("slow", records, samples + 1, bits)
    write_edf("a.edf", [signals[0], clock(range(records)), other, *signals[1:]], bits)
    wanted = values_of(signals)
    assert_accurate(samples_of("a.edf"), wanted)
    random = np.random.default_rng(samples)
    for order in (np.sort, np.array):
        chosen = order(random.choice(channels, channels // 2 + 1, replace=False))
        first, end = np.sort(random.choice(records * samples, 2, replace=False))
        words = ("--channels", ",".join(map(str, chosen)), "--from", first / samples)
        got = samples_of("a.edf", *words, "--to", end / samples, "--chunk", 1 + (end - first) // 3)
        assert_accurate(got, wanted[chosen, first:end])


def test_each_rate_is_a_stream():
    signals = [noise("Resp", 4, 3), noise("Fz", 4, 75), noise("Cz", 4, 75), noise("x", 4, 0)]
    write_edf("a.edf", signals, duration=0.3)
    info = sigmill_json("info", "a.edf")
    assert [tuple(one.values()) for one in info["streams"]] == [
        ("10Hz", 1, 12, 10),
        ("250Hz", 2, 300, 250),
    ]
    assert info["channel_names"] == ["Fz", "Cz"]
    assert "such as 'x', are left out" in info["warnings"][0]
    assert_accurate(samples_of("a.edf", "--stream", "10Hz"), values_of(signals[:1]))


@pytest.mark.parametrize("name", ["día 1.EDF", "a.Bdf", "night.rec", "no extension"])
@pytest.mark.parametrize("bits", [16, 24])
def test_the_contents_tell_the_format(name, bits):
    signal = noise("Cz", 2, 5, bits)
    write_edf(name, [signal], bits)
    assert sigmill_json("info", name)["format"] == ("edf" if bits == 16 else "bdf")
    assert_accurate(samples_of(name), values_of([signal]))


def test_ranges_in_every_spelling():
    stored = np.array([[0, 50, 100]])
    ranges = [("10", "-10"), ("-1,5", "+2,5"), ("  -1E-3", "1.0e+3"), (".5", "2."), ("7", "7")]
    write_edf("a.edf", [Signal("a", stored, "\xb5V", one, (0, 100)) for one in ranges])
    wanted = [[10, 0, -10], [-1.5, 0.5, 2.5], [-1e-3, 499.9995, 1e3], [0.5, 1.25, 2], [0, 50, 100]]
    np.testing.assert_allclose(samples_of("a.edf"), wanted, rtol=1e-6, atol=1e-6)
    info = sigmill_json("info", "a.edf")
    assert info["units"] == ["uV"] * 4 + [""]
    assert "read as stored" in info["warnings"][0]


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        ({}, "2024-03-09T14:05:00"),
        ({"recording": "", "date": "31.12.85"}, "1985-12-31T14:05:00"),
        ({"recording": "", "date": " 1. 2.84", "time": "01:02:03"}, "2084-02-01T01:02:03"),
        ({"recording": "Startdate 02-AUG-2091 X X X", "date": "02.08.yy"}, "2091-08-02T14:05:00"),
        ({"recording": "Startdate X X X X", "date": "01.01.85"}, None),
        ({"recording": "", "date": "30.02.20"}, None),
    ],
)
def test_start_time(changes, start):
    write_edf("a.edf", [noise("Cz", 1, 4)], **changes)
    assert sigmill_json("info", "a.edf")["start_time"] == start


def test_annotations():
    """They count from the first record, which may start within a second."""
    lists = {
        0: "+2.25\x151.5\x14Apnée\x14Second\x14\0-0.75\x14Before\x14\0".encode(),
        2: b"+0.5\x14Late in the file\x14\0?\x14Lost\x14\0",
    }
    second = Text([b"", b"+1.25\x14Other signal\x14\0", b""])
    times = clock([0.25, 1.25, 2.25], lists)
    times.records[1] = b"+1.25\x14\x14With the time\x14\0"
    write_edf("a.edf", [noise("Cz", 3, 10), times, second])
    assert annotations_of("a.edf") == [
        (-1, 0, "Before"),
        (0.25, 0, "Late in the file"),
        (1, 0, "With the time"),
        (1, 0, "Other signal"),
        (2, 1.5, "Apnée"),
        (2, 1.5, "Second"),
    ]
    info = sigmill_json("info", "a.edf")
    assert (info["start_time"], info["channels"]) == ("2024-03-09T14:05:00.25", 1)
    assert "1 of its annotations have no readable onset" in info["warnings"][0]


@pytest.mark.parametrize("variant", ["EDF+D", "EDF+C"])
def test_gaps_are_reported(variant):
    signal = noise("Cz", 5, 10)
    lists = {0: b"+1.5\x159\x14Across\x14\0+5\x14Inside\x14\0+20.75\x14After\x14\0"}
    write_edf("a.edf", [signal, clock([0, 1, 10, 11, 20.5], lists)], variant=variant)
    assert "has gaps of 16.5 s" in sigmill("run", "a.edf", "out.npy", "--quiet").stderr
    assert_accurate(np.load("out.npy"), values_of([signal]))
    gaps = sigmill_json("info", "a.edf")["gaps"]
    assert gaps == [{"onset": 2, "duration": 8}, {"onset": 4, "duration": 8.5}]
    assert annotations_of("a.edf") == [(1.5, 1, "Across"), (2, 0, "Inside"), (4.25, 0, "After")]


def test_rounded_times_are_no_gaps():
    times = [round(i * 0.333333, 3) for i in range(30)]
    write_edf("a.edf", [noise("Cz", 30, 10), clock(times)], variant="EDF+D", duration=0.333333)
    info = sigmill_json("info", "a.edf")
    assert (info["gaps"], info["warnings"]) == ([], [])


def test_annotations_and_gaps_are_drawn():
    signal = noise("Cz", 4, 100)
    pictures = []
    for lists in ({}, {1: b"+0.5\x151\x14<Eyes> closed\x14\0"}):
        write_edf("a.edf", [signal, clock([0, 1, 2, 9], lists)], variant="EDF+D")
        sigmill("plot", "a.edf", "a.png", "--force")
        pictures.append(np.asarray(Image.open("a.png")))
    assert not np.array_equal(*pictures)
    with viewing("a.edf") as viewer:
        assert viewer.json("annotations")["annotations"] == [
            {"onset": 0.5, "duration": 1, "text": "<Eyes> closed"},
            {"onset": 3, "duration": 6, "text": None},
        ]


@pytest.mark.parametrize(
    ("stated", "cut", "records", "warning"),
    [
        (-1, 0, 4, "states no number of records"),
        (-1, 3, 3, "and not the 17 bytes after them"),
        (4, 3, 3, "is truncated"),
        (0, 0, 4, "is longer than its header says"),
        (99999999, 80, 0, "is truncated"),
    ],
)
def test_the_size_gives_the_records(stated, cut, records, warning):
    signal = noise("Cz", 4, 10)
    write_edf("a.edf", [signal], records=stated)
    os.truncate("a.edf", os.path.getsize("a.edf") - cut)
    assert warning in sigmill("run", "a.edf", "out.npy").stderr
    assert_accurate(np.load("out.npy"), values_of([signal])[:, : 10 * records])


def test_records_without_a_duration_take_a_rate():
    write_edf("a.edf", [noise("RR", 9, 1)], duration=0)
    assert sigmill_json("info", "a.edf")["sample_rate"] is None
    assert sigmill_json("info", "a.edf", "--rate", 3)["seconds"] == 3


def test_status_passes_through_and_references_leave_out_other_sources():
    eeg = [noise(name, 4, 10, 24) for name in ("Fz", "EEG Cz", "Pz")]
    others = [
        noise("EOG left", 4, 10, 24),
        noise("ECG1", 4, 10, 24),
        noise("T", 4, 10, 24, unit="degC"),
    ]
    codes = np.zeros(40, int)
    codes[13:15] = 64
    status = Signal("Status", codes.reshape(4, 10), "Boolean", (-262144, 262143), eeg[0].digital)
    write_edf("a.bdf", [*eeg, *others, status], 24, variant="24BIT")
    assert sigmill_json("info", "a.bdf")["kinds"] == ["signal"] * 3 + ["auxiliary"] * 3 + [
        "digital"
    ]
    table = sigmill("info", "a.bdf").stdout
    assert "digital" in table
    assert "skew" not in table
    got = samples_of("a.bdf", "reference:mean")
    assert_accurate(got[:3], values_of(eeg) - values_of(eeg).mean(0))
    assert_accurate(got[3:6], values_of(others))
    assert samples_of("a.bdf", "lowpass:2", "resample:1")[6].tolist() == [0, 64, 0, 0]


def test_a_scaled_trigger_gives_its_codes():
    stored = np.array([[-32768, -32767, 0, 32767]])
    triggers = [Signal("TRIG", stored, "", (0, 65535)), Signal("Sync", stored, "V", (0, 5))]
    write_edf("a.edf", [noise("Cz", 1, 4), *triggers])
    assert sigmill_json("info", "a.edf")["kinds"] == ["signal", "digital", "auxiliary"]
    got = samples_of("a.edf")
    assert got[1].tolist() == [0, 1, 32768, 65535]
    assert_accurate(got[[0, 2]], values_of([noise("Cz", 1, 4), triggers[1]]))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"count": 0}, "the number of signals as '0'"),
        ({"count": "ab"}, "the number of signals as 'ab'"),
        ({"count": 9999}, "ends inside its EDF header"),
        ({"duration": -1}, "a record's duration as '-1'"),
        ({"version": "SR_RESEA", "patient": "RCH_1000FILE"}, "EyeLink"),
    ],
)
def test_refusals(changes, cause):
    write_edf("a.edf", [noise("Cz", 2, 10)], **changes)
    refused("info", "a.edf", status=1, naming=cause)


def test_a_hypnogram_holds_no_signal():
    write_edf("a.edf", [clock([0], {0: b"+0\x1530\x14Sleep stage W\x14\0"})], duration=0)
    refused("info", "a.edf", status=1, naming="a.edf: holds no signal, but only annotations")


def test_damage_is_read_or_refused():
    lists = {1: b"+1.5\x152\x14Text\x14\0"}
    write_edf("a.edf", [noise("Cz", 3, 4), noise("TRIG", 3, 4), clock([0, 1, 5], lists)])
    whole = np.frombuffer(Path("a.edf").read_bytes(), np.uint8)
    random = np.random.default_rng(0)
    for _ in range(25):
        damaged = whole.copy()
        places = random.choice(np.flatnonzero(whole != ord(" ")), 3)
        damaged[places] = random.choice(list(b"09-+.E \0\x14\xff"), 3)
        damaged.tofile("a.edf")
        done = subprocess.run(command("run", "a.edf", "b.edf", "--force"), capture_output=True)
        assert done.returncode in (0, 1), done.stderr
        assert all(line.startswith(b"sigmill: ") for line in done.stderr.splitlines()[:-1])


def test_a_huge_file_is_not_gone_through():
    """All but its first record are a hole, which would take minutes to read."""
    signals = [noise(f"C{i}", 1, 500) for i in range(8)]
    write_edf("a.edf", [*signals, Text([b"+0\x14\x14\0\0"])], records=30_000_000)
    os.truncate("a.edf", 2560 + 8006 * 30_000_000)
    info = sigmill_json("info", "a.edf")
    assert (info["samples"], info["annotations"]) == (15_000_000_000, None)
    assert samples_of("a.edf", "--from", 29_999_999).shape == (8, 500)


def test_memory_does_not_grow_with_length():
    peaks = []
    for records in (300, 900):
        write_edf("a.edf", [noise(f"C{i}", 1, 1000) for i in range(64)], records=records)
        os.truncate("a.edf", 256 * 65 + 128_000 * records)
        peaks.append(peak_megabytes("run", "a.edf", "b.edf", "--force", "--device", "cpu"))
    assert peaks[1] < peaks[0] + 10

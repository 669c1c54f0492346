"""Reading SpikeGLX: gains, sites and skews of each kind of stream, and files that are damaged."""

import json
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
from program import RECORDINGS, command, recording, refused, sigmill, sigmill_json, sparse_file
from spikeglx_files import probe_keys, table, write_pair

SUBSET = [0, 1, 2, 23, 24, 100, 383]


def described(keys):
    write_pair("a", keys)
    return sigmill_json("info", "a.bin")


@pytest.mark.parametrize(
    ("generation", "band", "slots", "cycles", "gains"),
    [
        (1, "AP", [0, 0, 1, 11, 0, 2, 11], 13, [2.34375, 4.6875]),
        (1, "LF", [0, 0, 1, 11, 0, 2, 11], 12, [4.6875, 9.375]),
        (2, "AP", [0, 0, 1, 11, 12, 2, 15], 16, [0.762939453125] * 2),
    ],
)
def test_a_subset_has_its_original_channels_gains_and_skews(generation, band, slots, cycles, gains):
    counts = write_pair("a", probe_keys(generation, SUBSET, band))
    info = sigmill_json("info", "a.bin")
    assert info["warnings"] == []
    assert info["channel_names"] == [*(f"{band}{c}" for c in SUBSET), "SY0"]
    assert info["kinds"] == ["signal"] * 7 + ["digital"]
    assert info["skews"] == pytest.approx([slot / cycles for slot in [*slots, 0]])
    scale = np.array([*(gains[c % 2] for c in SUBSET), 1])
    sigmill("run", "a.meta", "a.npy")
    np.testing.assert_allclose(np.load("a.npy"), counts * scale[:, None], rtol=1e-7)


def test_the_files_own_tables_come_before_the_models():
    slots = [" ".join(map(str, range(24 * slot, 24 * slot + 24))) for slot in range(16)]
    sites = [f"{i % 4}:{i + 0.5}:{10 * i}:{int(i != 2)}" for i in range(7)]
    tables = {"~muxTbl": table("24,16", slots), "~snsGeomMap": table("NP9,4,300,70", sites)}
    keys = probe_keys(2, SUBSET, imDatPrb_pn="NP9", imDatPrb_type=9000, imChan0apGain=50)
    info = described(keys | tables)
    assert info["gains"][0] == 0.5e6 / 8192 / 50
    assert info["skews"][:7] == [c // 24 / 16 for c in SUBSET]
    assert info["positions"] == [*([i % 4 * 300 + i + 0.5, 10 * i, 0] for i in range(7)), None]
    assert info["shanks"][:7] == [0, 1, 2, 3, 0, 1, 2]
    assert info["kinds"][1:4] == ["signal", "auxiliary", "signal"]


@pytest.mark.parametrize("has_map", [True, False])
def test_older_files_get_their_sites_from_the_model(has_map):
    dropped = {} if has_map else {"~snsShankMap": None}
    staggered = described(probe_keys(1) | dropped)
    assert staggered["positions"][:4] == [[27, 0, 0], [59, 0, 0], [11, 20, 0], [43, 20, 0]]
    assert [i for i, kind in enumerate(staggered["kinds"]) if kind == "auxiliary"] == [191]
    four = described(probe_keys(2) | dropped)
    assert four["shanks"][:384] == [c // 96 for c in range(384)]
    assert four["positions"][195] == [500 + 59, 15, 0]


def test_an_unknown_probe_without_tables_gets_no_guesses():
    info = described(probe_keys(1, SUBSET, imDatPrb_pn="NP1999"))
    assert (info["positions"], info["skews"]) == ([None] * 8, [0] * 8)
    assert len(info["warnings"]) == 2


@pytest.mark.parametrize(
    ("key", "words", "aligned"),
    [
        ("catGTCmdline0", "-ap -gblcar", True),
        ("catGTCmdline0", "-ap -no_tshift", False),
        ("catGTCmdline", "-ap -tshift", True),
        ("catGTCmdline", "-ap -aphipass=300", False),
    ],
)
def test_channels_that_catgt_has_shifted_have_no_skew(key, words, aligned):
    info = described(probe_keys(1, SUBSET) | {key: f"<CatGT -dir=x {words}>"})
    assert any(info["skews"]) != aligned


def test_ni_and_onebox_streams_are_in_volts():
    common = {"snsSaveChanSubset": "all", "nSavedChans": 5}
    card = {"typeThis": "nidq", "niSampRate": 25000.5, "niAiRangeMax": 5, "niMNGain": 200}
    card |= {"niMAGain": 2, "acqMnMaXaDw": "4,1,2,1", "snsMnMaXaDw": "2,1,1,1"}
    info = described(common | card | {"snsSaveChanSubset": "1:2,4,6:7"})
    assert info["channel_names"] == ["MN1", "MN2", "MA0", "XA1", "XD0"]
    assert info["gains"] == [5 / 32768 / gain for gain in (200, 200, 2, 1)] + [1]
    assert info["kinds"] == ["signal", "signal", "auxiliary", "auxiliary", "digital"]
    box = {"typeThis": "obx", "obSampRate": 30303, "obAiRangeMax": 10, "obMaxInt": 32768}
    info = described(common | box | {"acqXaDwSy": "3,1,1", "snsXaDwSy": "3,1,1"})
    assert (info["sample_rate"], info["gains"]) == (30303, [10 / 32768] * 3 + [1, 1])
    assert info["units"] == ["V"] * 3 + ["", ""]
    assert info["kinds"] == ["signal"] * 3 + ["digital"] * 2


@pytest.mark.parametrize("named", ["my run.BIN", "my run.Meta"])
def test_case_line_ends_marks_and_spaces_make_no_difference(named):
    plain = described(probe_keys(1, SUBSET))
    lines = [line.replace("=", " = ", 1) for line in Path("a.meta").read_text().splitlines()]
    Path("my run.Meta").write_text("\ufeff" + " \r\n\r\n".join(lines), encoding="utf-8")
    Path("a.bin").rename("my run.BIN")
    assert sigmill_json("info", named) == plain | {"path": named}


@pytest.mark.parametrize(
    ("size", "stated", "words"),
    [(100, 800, "is truncated"), (0, 800, "is truncated"), (960, 800, "has 960 bytes"),
     (803, 803, "3 spare bytes"), (800, None, "states no size")],
)  # fmt: skip
def test_a_size_that_disagrees_gives_what_is_there(size, stated, words):
    write_pair("a", probe_keys(1, SUBSET, fileSizeBytes=stated))
    sparse_file("a.bin", size)
    info = sigmill_json("info", "a.bin")
    assert info["samples"] == size // 16
    assert [words in warning for warning in info["warnings"]] == [True]


def test_a_header_alone_can_be_described_but_not_read():
    write_pair("a", probe_keys(1, SUBSET))
    Path("a.bin").rename("b.bin")
    assert "a.bin: is missing" in sigmill_json("info", "a.meta")["warnings"][0]
    refused("run", "a.meta", "out.npy", status=1, naming="put a.bin beside it")
    refused("info", "b.bin", status=1, naming="no SpikeGLX .meta beside it")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"typeThis": None}, "has no typeThis"),
        ({"nSavedChans": 65537}, "from 1 to 65536"),
        ({"nSavedChans": 9}, "nSavedChans is 9, but snsApLfSy has 8"),
        ({"snsSaveChanSubset": "0:9"}, "but snsSaveChanSubset has 10"),
        ({"snsSaveChanSubset": "0:99999999999999999999"}, "channels below 769"),
        ({"snsSaveChanSubset": "384:390,768"}, "channel 384 of snsSaveChanSubset"),
        ({"imSampRate": "30000,06"}, "imSampRate is '30000,06'"),
        ({"imAiRangeMax": 0}, "imAiRangeMax is '0'"),
        ({"~imroTbl": None}, "has no ~imroTbl"),
        ({"~imroTbl": "(0,384)(0 0 0 500 250 1)(1 0"}, "~imroTbl is cut short"),
        ({"~imroTbl": "(0,384)(0 0 0 0 250 1)"}, "gains of 0"),
        ({"~muxTbl": "(32,12)(0 1 2)"}, "each acquired channel a slot"),
        ({"~snsShankMap": table("1,2,480", ["0:x:0:1"] * 7)}, "the entry (0:x:0:1)"),
        ({"userNotes": "\nimSampRate=20000"}, "gives imSampRate twice"),
        ({"userNotes": "\0"}, "damaged or in UTF-16"),
        ({"userNotes": "x" * 2**24}, "may have 16 MiB"),
        ({"sigmillKeysVersion": 2}, "get a newer one"),
    ],
)
def test_a_damaged_header_is_refused_by_its_key(changes, words):
    write_pair("a", probe_keys(1, SUBSET) | changes)
    refused("info", "a.bin", status=1, naming=words)


def test_random_damage_never_ends_the_program():
    write_pair("a", probe_keys(2, SUBSET, **{"~imroTbl": None}))
    sound = Path("a.meta").read_bytes()
    chance = random.Random(1)
    for _ in range(60):
        at = chance.randrange(len(sound))
        patch = chance.choice([b"", b"9", b"-", b"1e300", b")", b"(", b",", b":", b"\n", b"\xff"])
        Path("a.meta").write_bytes(sound[:at] + patch + sound[at + chance.choice([0, 1, 9, 999]) :])
        done = subprocess.run(command("run", "a.bin", "b.bin", "--force"), capture_output=True)
        assert done.returncode == 0 or done.stderr.splitlines()[-1].startswith(b"sigmill: error")


def test_raw_reads_the_samples_without_their_header():
    write_pair("a", probe_keys(1, SUBSET, typeThis=None))
    info = sigmill_json("info", "a.bin", "--raw", "int16", "--channel-count", 8)
    assert (info["format"], info["samples"], info["warnings"]) == ("raw", 50, [])


@pytest.mark.parametrize(
    "name", sorted(path.name for path in RECORDINGS.glob("spikeglx/*.meta")) or ["any.meta"]
)
def test_public_recordings_agree_with_another_reader(name):
    path = recording(f"spikeglx/{name}")
    files = json.loads(recording("expected.json").read_text())["files"]
    expected = files[files[f"spikeglx/{name}"].get("see", f"spikeglx/{name}")]
    has_samples = path.with_suffix(".bin").exists()
    info = sigmill_json("info", path, *["--stats"] * has_samples)
    for key in ("channels", "sample_rate", "channel_names"):
        assert info[key] == expected[key]
    assert all(".bin: is " in warning for warning in info["warnings"])
    assert info["kinds"][-1] == "digital"
    if "imec" in name:
        assert info["gains"][0] == pytest.approx(expected["uV_per_count_channel0_from_header"])
        sites = [tuple(at) for at in info["positions"] if at]
        assert len(set(sites)) == len(sites) == len(info["kinds"]) - info["kinds"].count("digital")
        assert 0.8 < max(info["skews"]) < 1
    if has_samples:
        assert info["samples"] == expected["samples"]
        for found, wanted in zip(info["stats"][:-1], expected["stats"], strict=False):
            assert {key: found[key] for key in wanted} == pytest.approx(wanted)

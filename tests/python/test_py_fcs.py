"""FCS files, against FlowIO, the example recordings, and files that are made byte by byte."""

import json
import os
import warnings
from pathlib import Path

import numpy as np
import pytest
import sigmill
from fcs_files import fcs_bytes, read_by_flowio, save_fcs, text_of
from numpy.testing import assert_allclose, assert_array_equal
from program import RECORDINGS, recording, sigmill_json, slow
from program import sigmill as run

EXAMPLES = sorted(f"fcs/{path.name}" for path in RECORDINGS.glob("fcs/*.fcs")) or ["fcs/111.fcs"]
LAYOUT = ("$BEGIN", "$END", "$BYTEORD", "$NEXTDATA", "$TOT")
SMALL = np.arange(60, dtype=np.uint16).reshape(20, 3) * 7


@pytest.fixture(autouse=True)
def _without_warnings():
    warnings.simplefilter("error", sigmill.RecordingWarning)
    # One example has had the names in its SPILL crossed out. Its DET_SPILL stands in.
    warnings.filterwarnings("ignore", ".*SPILL is ignored: 'xxxx")


def read(content, **options):
    Path("a.fcs").write_bytes(content)
    return sigmill.read_fcs("a.fcs", **options)


def statistics(events):
    return [{"min": x.min(), "max": x.max(), "mean": x.mean()} for x in events.T[:8].astype(float)]


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_as_expected(name):
    wanted = json.loads(recording("expected.json").read_text())["files"][name]
    file = sigmill.read_fcs(recording(name))
    info = sigmill_json("info", recording(name), "--stats")
    for key in ("channels", "samples", "sample_rate", "channel_names", "stain_names"):
        assert info[key] == wanted[key]
    for got, ours, theirs in zip(
        info["stats"], statistics(file.events), wanted["stats"], strict=False
    ):
        assert ours == pytest.approx(theirs, rel=1e-12)
        assert {key: got[key] for key in theirs} == pytest.approx(theirs, rel=1e-6)
    for ours, theirs in zip(
        statistics(file.linearized()), wanted.get("stats_scaled", []), strict=False
    ):
        assert ours == pytest.approx(theirs, rel=1e-12)
    assert (file.version, file.time_channel) == (wanted["fcs_version"], wanted["time_channel0"])
    assert (file.spillover is not None) == wanted["has_spillover"]
    assert info["keywords"].get("$TIMESTEP") == wanted["timestep"]
    assert_array_equal(file.events, read_by_flowio(recording(name))[1])
    assert_array_equal(sigmill.open(recording(name))[:], file.events.T)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_written_with_its_keywords(name):
    file = sigmill.read_fcs(recording(name))
    sigmill.write_fcs("b.fcs", file.events[::2], keywords=file.keywords)
    again = sigmill.read_fcs("b.fcs")
    theirs, events = read_by_flowio("b.fcs")
    assert_array_equal(events, file.events[::2])
    assert (theirs.version, theirs.pnn_labels) == ("3.1", file.channel_names)
    assert again.channels == file.channels
    for key, value in file.keywords.items():
        if not key.startswith(LAYOUT) and not (key.startswith("$P") and key[-1] in "BE"):
            assert again.keywords[key] == value
            assert not value.isascii() or theirs.text[key.lower().replace("$", "")] == value


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    "bits", [[8], [16] * 3, [32] * 2, [64], [24, 24], [8, 32, 16], [40, 8, 56], [16, 8]], ids=str
)
def test_integers_are_masked_to_their_range(bits, order):
    random = np.random.default_rng(sum(bits))
    events = np.stack([random.integers(0, 2**b, 1001, np.uint64) for b in bits], 1)
    assert_array_equal(read(fcs_bytes(events, bits=bits, order=order)).events, events)
    for stated, mask in ((100, 127), (128, 127), (129, 255), (None, 2 ** bits[0] - 1)):
        file = read(fcs_bytes(events, {"$P1R": stated}, bits=bits, order=order))
        assert_array_equal(file.events[:, 0], events[:, 0] & np.uint64(mask))
        assert_array_equal(file.events[:, 1:], events[:, 1:])
    part = sigmill.open("a.fcs", channels=[len(bits) - 1]).stored[0, 333:777]
    assert_array_equal(part, events[333:777, -1])


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", "fd")
def test_floats_are_not_masked(dtype, order):
    events = np.array([[-1.5, np.nan], [1e30, -np.inf], [0.1, 5e5]], dtype)
    assert_array_equal(read(fcs_bytes(events, order=order)).events, events, strict=True)


@pytest.mark.parametrize("delimiter", "/|\\\f")
def test_delimiters_are_escaped_and_values_may_be_empty(delimiter):
    d = delimiter
    given = {"$COM": f"a{d}b{d}{d}c{d}", f"A{d}B": "é", "$SRC": "", "X": "1", "Y": "", "$OP": "me"}
    given |= {"$cyt": "byte \udcaa", "LAST": ""}
    keywords = read(fcs_bytes(SMALL, given, delimiter=d)).keywords
    assert {key: keywords[key.upper()] for key in given} == given


@pytest.mark.parametrize(
    "layout",
    [
        {"text_end": 1},
        {"text_end": -1},
        {"data_end": 1},
        {"data_end": -1},
        {"header_data": (0, 0)},
        {"header_data": ("", "")},
        {"keywords": {"$TOT": None, "$BEGINDATA": None, "$ENDDATA": None}, "version": "2.0"},
        {"keywords": {"$TOT": None}, "data_end": -1},
        {"keywords": {"$TOT": " 020 ", "$BYTEORD": "1,2", "$DATATYPE": "i", "$MODE": None}},
        {"keywords": {"$ENDDATA": 0}},
        {"version": "3.2"},
    ],
    ids=str,
)
def test_usual_faults_do_no_harm(layout):
    file = read(fcs_bytes(SMALL, **layout))
    assert_array_equal(file.events, SMALL)
    assert file.channels[2].range == 65536


@pytest.mark.parametrize(
    ("content", "count", "naming"),
    [
        (fcs_bytes(SMALL)[:-7], 18, "truncated: it has 18 of its 20"),
        (fcs_bytes(SMALL, {"$TOT": 15}), 15, r"\$TOT is 15"),
        (fcs_bytes(SMALL, {"$TOT": 2**53}), 20, "reading 20"),
        (fcs_bytes(SMALL, header_data=(300, 310)), 20, r"using \$BEGINDATA"),
        (fcs_bytes(SMALL, {"$BEGINDATA": 300, "$ENDDATA": 310}), 20, "using the header"),
        (fcs_bytes(SMALL, {"$NEXTDATA": 9999}), 20, "data set 1 cannot be read"),
        (fcs_bytes(SMALL, {"$p1n": "other"}), 20, "several values"),
        (fcs_bytes(SMALL, {"$BEGINSTEXT": 900, "$ENDSTEXT": 999}), 20, "supplemental"),
        (fcs_bytes(SMALL, {"SPILL": "2,C1,C9,1,0,0,1"}), 20, "'C9' does not name"),
        (fcs_bytes(SMALL, {"SPILL": "2,C1,C1,1,0,0,1"}), 20, "'C1' does not name"),
        (fcs_bytes(SMALL, {"SPILL": "2,C1,C2,1,0,0"}), 20, "SPILL is ignored"),
        (fcs_bytes(SMALL, {"SPILL": "2,C1,C2,1,0,x,1"}), 20, "entry 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_odd_gives_a_warning(content, count, naming):
    with pytest.warns(sigmill.RecordingWarning, match=f"a.fcs: .*{naming}"):
        file = read(content)
    assert_array_equal(file.events, SMALL[:count])
    assert file.spillover is None


@pytest.mark.parametrize(
    ("content", "naming"),
    [
        (b"FCS3.1    ", "ends inside its FCS header"),
        (bytes(100), "has no FCS header"),
        (fcs_bytes(SMALL, version="1.0"), "is FCS 1.0"),
        (fcs_bytes(SMALL)[:150], "truncated inside its keywords"),
        (fcs_bytes(SMALL, {"$MODE": "C"}), "MODE is 'C'"),
        (fcs_bytes(SMALL, {"$DATATYPE": "A"}), "DATATYPE is 'A'"),
        (fcs_bytes(SMALL, {"$DATATYPE": "F"}), "P1B is '16', not 32"),
        (fcs_bytes(SMALL, {"$P2DATATYPE": "F"}), "P2DATATYPE"),
        (fcs_bytes(SMALL, {"$BYTEORD": "3,4,1,2"}), "BYTEORD is '3,4,1,2'"),
        (fcs_bytes(SMALL, {"$BYTEORD": None}), "lacks the keyword .BYTEORD"),
        (fcs_bytes(SMALL, {"$P2B": 10}), "P2B is '10'"),
        (fcs_bytes(SMALL, {"$PAR": 4}), "lacks the keyword .P4B"),
        (fcs_bytes(SMALL, {"$PAR": 70000}), "PAR is '70000'"),
        (fcs_bytes(SMALL, {"$P1E": "4,0", "$P1R": None}), "P1R"),
        (fcs_bytes(SMALL, header_data=(400, 519)), "at byte 400 by its header"),
        (fcs_bytes(SMALL, {"$BEGINDATA": 0}, header_data=(70, 189)), "inside its header"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, naming):
    with pytest.raises((ValueError, NotImplementedError), match=f"a.fcs: .*{naming}"):
        read(content)


@pytest.mark.parametrize("stride", [3, pytest.param(1, marks=slow)])
def test_damage_anywhere_gives_events_or_an_error(stride):
    sound = fcs_bytes(SMALL, {"SPILL": "2,C1,C2,1,0,0,1", "$DATE": "1-MAY-05", "$BTIM": "1:2:3"})
    random = np.random.default_rng(1)
    sizes, errors = [], []
    warnings.simplefilter("ignore")
    for at in range(0, len(sound) - SMALL.nbytes, stride):
        changed = sound[:at] + bytes([random.choice(list(b"/09-,$ \0"))]) + sound[at + 1 :]
        for content in (changed, sound[:at]):
            try:
                sizes.append(read(content).events.size)
            except (ValueError, NotImplementedError) as error:
                errors.append(str(error))
    assert len(sizes) > 50 / stride
    assert max(sizes) == SMALL.size
    assert all("a.fcs: " in error for error in errors)


@pytest.mark.parametrize("key", ["$SPILLOVER", "SPILL", "SPILLOVER", "$SPILL"])
@pytest.mark.parametrize("channels", ["C3, C1", "3,1"])
def test_the_spillover_has_several_keywords(key, channels):
    file = read(fcs_bytes(SMALL, {key: f"2,{channels},1,0.25,5e-1,1"}))
    assert file.spillover_channels == (2, 0)
    assert file.spillover.tolist() == [[1, 0.25], [0.5, 1]]


def test_amplifiers_and_gains_are_undone_only_on_request():
    given = {"$P1E": "4,0", "$P1R": 1024, "$P1G": 9, "$P2E": "2,0.5", "$P2R": 512, "$P3G": 8}
    file = read(fcs_bytes(SMALL, given))
    assert_array_equal(file.events, SMALL)
    x = SMALL.T.astype(float)
    wanted = [10 ** (4 * x[0] / 1024), 0.5 * 10 ** (2 * x[1] / 512), x[2] / 8]
    assert_allclose(file.linearized().T, wanted, 1e-14)


def test_supplemental_keywords_and_further_data_sets():
    more = text_of({"EXTRA": "yes"}, "/")
    first = fcs_bytes(SMALL, {"$BEGINSTEXT": 700, "$ENDSTEXT": 699 + len(more), "$NEXTDATA": 800})
    other = np.ones((5, 4), np.float32)
    content = (first.ljust(700) + more).ljust(800) + fcs_bytes(other, order=">")
    assert_array_equal(read(content).events, other)
    file = read(content, stream=0)
    assert_array_equal(file.events, SMALL)
    assert file.keywords["EXTRA"] == "yes"


def test_events_may_lie_past_4_gib():
    begin = 5 * 2**30
    offsets = {"$BEGINDATA": begin, "$ENDDATA": begin + SMALL.nbytes - 1}
    with open(save_fcs("a.fcs", SMALL, offsets, header_data=(0, 0)), "r+b") as file:
        file.seek(begin)
        file.write((SMALL + 1).tobytes())
    assert_array_equal(sigmill.read_fcs("a.fcs").events, SMALL + 1)
    os.remove("a.fcs")


def test_info_shows_the_stains_and_the_start():
    given = {"$P2S": "CD4", "$DATE": "18-May-05", "$BTIM": "17:54:22:30", "$CYT": "FACScan"}
    save_fcs("a.fcs", SMALL, given)
    text = run("info", "a.fcs", "--channels", "C2").stdout
    for shown in ("FCS 3.0", "FACScan", "2005-05-18", "17:54:22", "  stain\n", "  CD4\n"):
        assert shown in text


@pytest.mark.parametrize(
    ("date", "day"),
    [
        (" 13-MAR-2008 ", "2008-03-13"),
        ("2013-Feb-28", "2013-02-28"),
        ("2013-02-01", "2013-02-01"),
        ("01/02/2013", None),
        ("13-02-01", None),
        ("30-FEB-2008", None),
    ],
)
def test_a_date_counts_only_if_it_is_beyond_doubt(date, day):
    start = sigmill.open(save_fcs("a.fcs", SMALL, {"$DATE": date, "$BTIM": "1:2:3"})).start_time
    assert (start and start.isoformat()) == (day and f"{day}T01:02:03")


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u4", "i2", "i8", "f2", "f4", ">f8", "?"])
@pytest.mark.parametrize("count", [0, 1, 100_003])
def test_flowio_reads_what_is_written(dtype, count):
    events = np.random.default_rng(count).uniform(0, 255, (3, count)).astype(dtype).T
    sigmill.write_fcs("a.fcs", events, ["a", "b/c", "é"], keywords={"$COM": "x|y", "EMPTY": ""})
    theirs, values = read_by_flowio("a.fcs")
    assert_array_equal(values, events)
    assert (theirs.pnn_labels, theirs.text["com"]) == (["a", "b/c", "é"], "x|y")
    assert_array_equal(sigmill.read_fcs("a.fcs").events, events)


def test_no_value_or_keyword_is_changed_by_writing():
    every = "a|/\f!~\x1e\\\x1e"
    for events in ([[-3, 2**40]], [[2**63 - 1, 0]], [[np.inf, 1e308]]):
        sigmill.write_fcs("a.fcs", events, keywords={"$COM": every}, overwrite=True)
        file = sigmill.read_fcs("a.fcs")
        assert (file.events.tolist(), file.keywords["$COM"]) == (events, every)


@slow
def test_a_large_file_has_its_offsets_in_the_text_alone():
    events = np.arange(26_000_000, dtype=np.float32).reshape(-1, 4)
    sigmill.write_fcs("a.fcs", events)
    with open("a.fcs", "rb") as file:
        assert file.read(42)[26:].split() == [b"0", b"0"]
    assert_array_equal(read_by_flowio("a.fcs")[1], events)


@pytest.mark.parametrize(
    ("events", "options", "naming"),
    [
        (SMALL, {"keywords": {"$P2R": "256"}}, "drop the high bits"),
        (SMALL, {"keywords": {"$PAR": "4"}}, "PAR is 4"),
        (SMALL, {"keywords": {"": "4"}}, "keyword 0"),
        (SMALL, {"names": ["a", "a", "b"]}, "3 different names"),
        (SMALL[0], {}, "shape"),
        (SMALL[:, :0], {}, "0 channels"),
        ([[-1, 2**60 + 1]], {}, "would round"),
    ],
)
def test_a_refused_write_leaves_no_file(events, options, naming):
    with pytest.raises(ValueError, match=naming):
        sigmill.write_fcs("a.fcs", events, **options)
    assert os.listdir() == []


def test_a_file_with_names_in_another_encoding_can_be_printed():
    save_fcs("a.fcs", np.ones((3, 2), np.float32), names=["5\udcb5m", "TCR\u03b4"])
    assert repr(sigmill.read_fcs("a.fcs")) == "<FCS 3.0: 3 events of 5\\xb5m, TCR\u03b4>"


def test_an_existing_file_stays():
    save_fcs("a.fcs", SMALL)
    with pytest.raises(FileExistsError):
        sigmill.write_fcs("a.fcs", SMALL + 1)
    assert_array_equal(sigmill.read_fcs("a.fcs").events, SMALL)

"""Writing SpikeGLX: the samples, what the .meta says of them, and the safety of both files."""

import hashlib
import os
import resource
from pathlib import Path

import numpy as np
import pytest
from program import RECORDINGS, recording, refused, sigmill, sigmill_json, slow
from spikeglx_files import probe_keys, read_counts, read_meta, write_pair

SUBSET = [0, 1, 2, 23, 24, 100, 383]
OUT = "out.imec0.ap"


def contents():
    return {name: Path(name).read_bytes() for name in os.listdir()}


@pytest.mark.parametrize(("length", "extension"), [(0, "bin"), (7, "meta"), (4000, "bin")])
def test_a_copy_has_the_same_samples_and_keys(length, extension):
    counts = write_pair("in", probe_keys(), length)
    sigmill("run", "in.bin", f"{OUT}.{extension}")
    np.testing.assert_array_equal(read_counts(OUT), counts)
    written = read_meta(f"{OUT}.meta")
    assert float(written.pop("fileTimeSecs")) == length / 30000
    assert written == read_meta("in.meta") | {
        "fileName": f"{OUT}.bin",
        "fileSHA1": hashlib.sha1(Path(f"{OUT}.bin").read_bytes()).hexdigest().upper(),
        "snsSaveChanSubset": "0:383,768",
        "sigmillKeysVersion": "1",
        "sigmillStages": "",
    }


def test_stages_round_to_counts_and_leave_the_sync_word(device):
    counts = write_pair("in", probe_keys(1, SUBSET), 500)
    sigmill("run", "in.bin", "once.bin", "fir:0.7,0.2", "--device", device)
    exact = 0.7 * counts + 0.2 * np.pad(counts, ((0, 0), (1, 0)))[:, :-1]
    assert np.abs(read_counts("once") - exact)[:-1].max() <= 0.5001
    np.testing.assert_array_equal(read_counts("once")[-1], counts[-1])


def test_the_stages_of_each_run_are_added_and_long_ones_cut():
    write_pair("in", probe_keys(1, SUBSET))
    taps = "fir:" + ",".join(["0.01"] * 100)
    sigmill("run", "in.bin", "once.bin", "fir:1,phase=zero\ngaussian:2")
    sigmill("run", "once.bin", "twice.bin", taps)
    stages = f"fir:1,phase=zero gaussian:2 {taps[:200]}..."
    assert read_meta("twice.meta")["sigmillStages"] == stages
    assert sigmill_json("info", "twice.bin")["stages"] == stages


@pytest.mark.parametrize(("band", "generation"), [("AP", 1), ("LF", 1), ("AP", 2)])
@pytest.mark.parametrize("picked", ["1-3,5,SY0", "2,6", "SY0"])
def test_a_part_reads_back_as_that_part(band, generation, picked):
    write_pair("in", probe_keys(generation, SUBSET, band), 100)
    start = 12 / sigmill_json("info", "in.bin")["sample_rate"]
    part = ["--channels", picked, "--from", start]
    sigmill("run", "in.bin", "out.bin", *part)
    wanted = sigmill_json("info", "in.bin", "--stats", *part)
    found = sigmill_json("info", "out.bin", "--stats")
    stream = {"name": ""} | {key: wanted[key] for key in ("channels", "samples", "sample_rate")}
    assert found == wanted | {"path": "out.bin", "first_sample": 1212, "streams": [stream]}


def test_a_finer_scale_is_recorded_in_the_range():
    counts = write_pair("in", probe_keys(2, SUBSET))
    sigmill("run", "in.bin", "out.bin", "--scale", 0.762939453125 / 4)
    np.testing.assert_array_equal(read_counts("out"), counts * np.array([[4]] * 7 + [[1]]))
    assert read_meta("out.meta")["imAiRangeMax"] == "0.125"


def test_a_new_unit_is_recorded_with_its_scale():
    write_pair("in", probe_keys(2, SUBSET))
    sigmill("run", "in.bin", "out.bin", "teager", "--scale", 20)
    sigmill("run", "out.bin", "back.npy")
    sigmill("run", "in.bin", "direct.npy", "teager")
    np.testing.assert_allclose(np.load("back.npy"), np.load("direct.npy"), rtol=0, atol=10.1)
    assert sigmill_json("info", "out.bin")["units"] == ["uV²"] * 7 + [""]


@pytest.mark.parametrize(
    "name", ["out", "a b.imec0.ap", "a=b.imec0.ap", "a\nnSavedChans=1.imec0.ap", "out.imec0.lf"]
)
def test_a_name_that_would_mislead_readers_stays_out_of_the_meta(name):
    write_pair("in", probe_keys(1, SUBSET))
    sigmill("run", "in.bin", f"{name}.bin")
    assert read_meta(f"{name}.meta")["fileName"] == read_meta("in.meta")["fileName"]


@pytest.mark.parametrize(
    ("words", "naming"),
    [
        (["--channels", "3,1"], "rising order"),
        (["--channels", "1,1"], "once each"),
        (["--dtype", "float32"], "cannot hold float32"),
        (["--scale", 1], "scale all channels' gains alike"),
    ],
)
def test_what_the_format_cannot_say_is_refused(words, naming):
    write_pair("in", probe_keys(1, SUBSET))
    refused("run", "in.bin", "out.bin", *words, status=1, naming=naming)
    sigmill("run", "in.bin", "out.dat", *words)
    assert not Path("out.meta").exists()


def test_without_a_spikeglx_input_a_bin_is_raw():
    np.save("in.npy", np.arange(6, dtype=np.int16))
    sigmill("run", "in.npy", f"{OUT}.bin")
    assert sorted(os.listdir()) == ["in.npy", f"{OUT}.bin"]
    refused("run", "in.npy", "other.meta", status=1, naming="from a SpikeGLX input")


@pytest.mark.parametrize("existing", ["out.bin", "out.meta", "out.META"])
def test_either_existing_file_needs_force(existing):
    write_pair("in", probe_keys(1, SUBSET))
    Path(existing).write_text("old")
    refused("run", "in.bin", "out.bin", status=1, naming=f"{existing}: exists already")
    sigmill("run", "in.bin", "out.bin", "--force")
    assert sigmill_json("info", "out.bin")["samples"] == 50
    assert len(os.listdir()) == 4


def test_neither_input_file_is_overwritten():
    write_pair("in", probe_keys(1, SUBSET))
    os.link("in.meta", "linked.meta")
    os.symlink("in.meta", "linked.npy")
    before = contents()
    for source in ("in.bin", "in.meta"):
        for target in ("in.bin", "in.meta", "linked.bin", "linked.npy"):
            refused("run", source, target, "--force", status=1, naming="is the input")
    assert contents() == before


@pytest.mark.parametrize("room", [100, 2000])
def test_a_failure_in_either_file_leaves_the_old_pair(room):
    write_pair("in", probe_keys(1, SUBSET))
    write_pair("out", probe_keys(2, SUBSET))
    before = contents()
    refused(
        *("run", "in.bin", "out.bin", "--force"),
        status=1,
        naming="out.bin" if room < 800 else "out.meta",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert contents() == before


def test_synth_makes_a_skewed_probe_with_a_sync_channel():
    sigmill("synth", f"{OUT}.bin", "--seconds", 1, "--channel-count", 25)
    info = sigmill_json("info", f"{OUT}.meta")
    assert (info["warnings"], info["gains"][0], info["channel_names"][-1]) == ([], 2.34375, "SY0")
    counts = read_counts(OUT)
    np.testing.assert_array_equal(counts[-1], np.repeat([0, 64], 15000))
    tone = counts[:-1] @ np.exp(-2j * np.pi * 0.0913 * np.arange(30000))
    lateness = np.angle(tone / tone[0]) / (2 * np.pi * 0.0913)
    np.testing.assert_allclose(lateness, info["skews"][:-1], atol=0.06)


@slow
@pytest.mark.parametrize("name", [None, *sorted(RECORDINGS.glob("spikeglx/*imec*.ap.bin"))])
def test_spikeinterface_and_the_ibl_read_what_is_written(name):
    extractors = pytest.importorskip("spikeinterface.extractors")
    ibl = pytest.importorskip("spikeglx")
    if name is None:
        sigmill("synth", "in.ap.bin", "--seconds", 0.1)
    os.mkdir("result")
    stem = "result/run_g0_t0.imec0.ap"
    words = ["--channels", "10-99,200-300,384", "--from", 0.001, "fir:0.5,0.5", "--scale", 0.25]
    sigmill("run", recording(name) if name else "in.ap.bin", f"{stem}.bin", *words)
    sigmill("run", f"{stem}.bin", "values.npy")
    values = np.load("values.npy")[:-1].T
    sites = np.array(sigmill_json("info", f"{stem}.bin")["positions"][:-1])[:, :2]

    found = extractors.read_spikeglx("result", stream_id="imec0.ap")
    np.testing.assert_allclose(found.get_traces(return_in_uV=True), values, rtol=1e-6)
    located = found.get_channel_locations()
    np.testing.assert_allclose(located - located[0], sites - sites[0])
    with ibl.Reader(f"{stem}.bin", sort=False) as reader:
        assert reader.verify_hash()
        np.testing.assert_allclose(reader[:, :-1] * 1e6, values, rtol=1e-5)

"""Each command and format under a full disk, a kill and a shrinking input, at step after step."""

import os
import random
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from fcs_files import save_fcs
from openephys_files import Stream, write_recording
from program import cap, command, noise, sigmill
from spikeglx_files import probe_keys, write_pair
from viewer import envelope, viewing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the faults need LD_PRELOAD")

IS_FULL = os.environ.get("SIGMILL_TEST_FULL") == "1"
RAW = "--raw int16 --channel-count 2 --rate 8k"
AUDIO = ["wav", "flac", "aiff", "w64", "caf", "ogg"]
FORMATS = [*AUDIO, "npy", "dat", "edf", "bdf", "csv", "sigmf-meta", "sigmf"]
PAIRS = (".bin", ".sigmf-meta")
OLD = b"an earlier result"

# Their outputs are in the folder `out`.
SETS = [
    "run in.ap.bin out/a.ap.bin",
    "run in.wav out/a.sigmf-meta",
    "synth out/a.ap.bin --channel-count 3 --seconds 0.1 --spikes out/a.csv",
    "peacoqc in.fcs --out out --figure svg",
]
WRITERS = [
    *SETS,
    *(f"run in.wav out/a.{extension}" for extension in FORMATS if extension != "sigmf-meta"),
    "run in.wav out/a.cs16 hilbert --channels 0",
    "run in.wav out/a.dat --pyramid",
    "run in.csv out/a.npy",
    *(f"plot in.wav out/a.{form} --width 200 --height 150" for form in ("png", "svg", "pdf")),
    "envelope in.wav out/a.npy --width 9",
    "psd in.wav out/a.csv",
    "psd in.wav out/a.npy",
    "peaks in.wav out/a.csv --height 0.05",
    "edges in.ap.bin out/a.csv",
    "fit in.wav out/a.npy",
]
READERS = [
    *(f"run in.{extension} out/a.npy" for extension in FORMATS if extension != "dat"),
    f"run in.dat out/a.npy {RAW}",
    *(f"run {name} out/a.npy" for name in ("in.ap.bin", "in.fcs", "ephys")),
    "run in.edf out/a.edf whiten",
    *(word for word in WRITERS if not word.startswith(("run", "synth"))),
    *("info in.edf --stats", "stats in.wav", "channels in.wav"),
]


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    """A folder with the library that brings the faults, and the inputs."""
    folder = tmp_path_factory.mktemp("bad_disk")
    source = Path(__file__).with_name("bad_disk.c")
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", folder / "bad.so", "-ldl"], check=True)
    inputs = folder / "inputs"
    inputs.mkdir()
    noise(2, 9000, np.int16).T.tofile(inputs / "in.dat")
    for extension in set(FORMATS) - {"dat"}:
        sigmill("run", "in.dat", f"in.{extension}", *RAW.split(), cwd=inputs)
    write_pair(inputs / "in.ap", probe_keys(saved=range(3)), length=2000)
    save_fcs(inputs / "in.fcs", noise(3000, 2))
    write_recording(inputs / "ephys", [Stream(edges=[(5, 1)])])
    return folder


def outputs():
    return {path.name: path.read_bytes() for path in Path("out").iterdir()}


def attempt(bench, words, fault, step=0, old=(), named=False):
    """Runs from a fresh start. Gives how it ended, and the steps that it took."""
    for folder in ("out", "cache"):
        shutil.rmtree(folder, ignore_errors=True)
    os.mkdir("out")
    for name in old:
        Path("out", name).write_bytes(OLD)
    name = Path(words.split()[1])
    for path in (bench / "inputs").glob(name.stem + "*" if name.suffix in PAIRS else name.name):
        (partial(shutil.copytree, dirs_exist_ok=True) if path.is_dir() else shutil.copy)(
            path, path.name
        )
    quick = [] if words.startswith("synth") else ["--device", "cpu", "--threads", 1]
    return run_under(bench, [*words.split(), "--force", *quick], fault, step, named)


def environment(bench, fault, step):
    return os.environ | {
        "LD_PRELOAD": str(bench / "bad.so"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "XDG_CACHE_HOME": os.path.abspath("cache"),
        "FAULT": fault,
        "FAULT_STEP": str(step or 2**30),
        "FAULT_LOG": "steps",
    }


def run_under(bench, words, fault, step, named=False):
    settings = environment(bench, fault, step) | ({"FAULT_NAMED": "1"} if named else {})
    done = subprocess.run(
        command(*words), env=settings, capture_output=True, text=True, preexec_fn=cap
    )
    return done, os.path.getsize("steps")


def some_steps(words, count, last=0):
    """The last ones, in which files get their names, and a seeded sample of the others."""
    earlier = range(1, max(count - last, 0) + 1)
    chooser = random.Random(os.environ.get("SIGMILL_TEST_SEED", "1") + words)
    sample = chooser.sample(earlier, min(len(earlier), 30 if IS_FULL else 1))
    return [*sample, *range(len(earlier) + 1, count + 1)]


def assert_same(found, whole):
    """Ogg has a random serial number, and PDF and tar the time."""
    assert found.keys() == whole.keys()
    for name, data in found.items():
        if name.endswith((".ogg", ".pdf", ".sigmf")):
            assert abs(len(data) - len(whole[name])) < 16
        else:
            assert data == whole[name], name


def assert_told(done, cause):
    errors = [line for line in done.stderr.splitlines() if line.startswith("sigmill: error: ")]
    assert done.returncode == 1
    assert errors
    assert cause in errors[0]


def without_summary(files):
    """A batch's summary tells of the files that failed too."""
    return {name: data for name, data in files.items() if name != "summary.csv"}


def check_kill(old, whole, named):
    found = without_summary(outputs())
    shown = {name: data for name, data in found.items() if name in whole}
    is_new = {data != OLD for data in shown.values()}
    assert len(is_new) <= 1, "old and new files are mixed"
    if True in is_new:
        assert_same(shown, {name: whole[name] for name in shown})
    if is_new != {True} or len(shown) < len(whole):
        assert sum(data == OLD for data in found.values()) >= len(without_summary(old))
    if len(whole) == 1 and not named:  # even a hidden one is whole
        for data in set(found.values()) - {OLD}:
            assert_same(dict.fromkeys(whole, data), whole)


def check_full_disk(done, old, whole):
    found = without_summary(outputs())
    if done.returncode != 0:
        assert_told(done, "the disk is full")
    if done.returncode == 0 or ("summary.csv" in done.stderr.splitlines()[-1] and found != old):
        assert_same(found, whole)
    else:
        assert found == old


def situations(words):
    """Whether files are replaced, and whether they have temporary names."""
    every = [(True, False), (False, True), (False, False), (True, True)]
    return every if IS_FULL else every[:1] if words in SETS else [every[len(words) % 4]]


def sampled(cases, always):
    """The usual run takes a seeded half."""
    seed = os.environ.get("SIGMILL_TEST_SEED", "1")
    return [
        one for one in cases if IS_FULL or one in always or random.Random(seed + one).randrange(2)
    ]


@pytest.mark.parametrize("words", sampled(WRITERS, always=SETS))
def test_a_full_disk_or_a_kill_loses_nothing(bench, words):
    assert attempt(bench, words, "once")[0].returncode == 0
    names, whole = list(outputs()), without_summary(outputs())
    for replaces, named in situations(words):
        old = dict.fromkeys(names if replaces else (), OLD)
        count = attempt(bench, words, "once", 0, old, named)[1]
        last = 4 * len(names) if IS_FULL or words in SETS else 1
        for step in some_steps(words, count, last):
            for fault in ("full", "once") if IS_FULL else ("full",):
                done, _ = attempt(bench, words, fault, step, old, named)
                check_full_disk(done, without_summary(old), whole)
            done, _ = attempt(bench, words, "kill", step, old, named)
            assert done.returncode == -signal.SIGKILL
            check_kill(old, whole, named)


@pytest.mark.parametrize("words", sampled(READERS, always=["run in.caf out/a.npy"]))
def test_an_input_that_shrinks_is_an_error(bench, words):
    sound, count = attempt(bench, words, "shrink")
    assert sound.returncode == 0, sound.stderr
    whole = outputs()
    # libsndfile parses CAF's chunks in a loop, which a failed read must end.
    for step in some_steps(words, count, last=count if "caf" in words else 1):
        done, _ = attempt(bench, words, "shrink", step)
        if done.returncode == 0:  # only annotations or times were lost
            assert "ephys" in words or (words.startswith("info") and "shrank" in done.stderr)
            assert outputs() == whole
            continue
        assert_told(done, "shrank")
        assert not without_summary(outputs())


@pytest.mark.parametrize("fault", ["full", "kill"])
def test_a_pyramid_that_was_cut_off_is_finished_later(bench, fault):
    samples = noise(2, 600_000, np.int16)
    samples.T.tofile("long.dat")
    words = ["pyramid", "long.dat", *RAW.split(), "--threads", 1]
    done, count = run_under(bench, words, fault, 0)
    path = Path(done.stdout.strip())
    whole = path.read_bytes()
    for step in some_steps(fault, count, last=3):
        path.unlink()
        done, _ = run_under(bench, words, fault, step)
        assert done.returncode in (0, 1, -signal.SIGKILL), done.stderr
        # With the disk still full, what there is serves or is passed over.
        asked = ["envelope", "long.dat", "out.npy", "--width", 3, "--force", *words[2:]]
        assert run_under(bench, asked, "once", 2)[0].returncode in (0, 1)
        assert run_under(bench, asked, fault, 0)[0].returncode == 0
        np.testing.assert_array_equal(np.load("out.npy")[..., 1], samples.reshape(2, 3, -1).max(2))
        assert run_under(bench, words, fault, 0)[0].returncode == 0
        assert path.read_bytes() == whole


def test_the_viewer_goes_on_in_memory_when_the_cache_fills(bench):
    samples = noise(2, 600_000, np.int16)
    samples.T.tofile("long.dat")
    words = ["long.dat", *RAW.split(), "--device", "cpu"]
    done, count = run_under(bench, ["pyramid", *words], "full", 0)
    os.remove(done.stdout.strip())
    # First the builder meets the full disk, and then a request, in a file that was made before.
    for step, stages in ((count - 1, ""), (count + 5, "gain:2")):
        shutil.rmtree("cache")
        with viewing(*words, env=environment(bench, "full", step)) as viewer:
            viewer.await_pyramid()
            columns = viewer.view(width=3, exact=1, stages=stages)
            np.testing.assert_array_equal(columns, envelope(samples * (2 if stages else 1), 3))
            viewer.process.terminate()
            assert viewer.process.stderr.read().count("goes on with one in memory") == 1


@pytest.mark.parametrize("fault", ["full", "kill"])
def test_a_choice_that_was_cut_off_is_not_stored(bench, fault):
    words = "tune fir-9 --device cpu --threads 1 --channel-count 2 --samples 999 --layout planar"
    words += " --dtype float32"
    count = run_under(bench, words.split(), fault, 0)[1]
    (entry,) = Path("cache/sigmill/choices").iterdir()
    entry.write_bytes(OLD)
    for step in some_steps(fault, count, last=1):
        done, _ = run_under(bench, words.split(), fault, step)
        assert done.returncode in (0, 1, -signal.SIGKILL)
        assert entry.read_bytes() == OLD
        assert fault == "kill" or list(entry.parent.iterdir()) == [entry]
    assert run_under(bench, words.split(), fault, 0)[0].returncode == 0
    assert entry.read_bytes().startswith(b"SGMCACH")

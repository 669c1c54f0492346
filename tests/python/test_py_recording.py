"""sigmill.open: descriptions, indexing, pickles, threads and forks."""

import dataclasses
import json
import multiprocessing
import os
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import sigmill
import soundfile
from program import noise, sigmill_json, sparse_file
from program import sigmill as run
from sigmill import _indexing, _recording
from spikeglx_files import probe_keys, write_pair


def saved(x, name="in.npy", **options):
    np.save(name, x)
    return sigmill.open(name, time_axis=1, **options)


@pytest.fixture
def small_blocks(monkeypatch):
    """So that small files take every path that large ones do."""
    monkeypatch.setattr(_indexing, "_BLOCK_VALUES", 60)
    monkeypatch.setattr(_recording, "_VALUES_A_CALL", 24)
    monkeypatch.setattr(_recording, "_VALUES_AN_OPENING", 100)


def random_index(random, size):
    def end():
        return random.choice([None, int(random.integers(-size - 3, size + 3))])

    return [
        lambda: int(random.integers(-size - 1, size + 1)),
        lambda: np.int8(random.integers(-3, 3)),
        lambda: slice(end(), end(), random.choice([None, 1, -1, 2, -3, 11, -40])),
        lambda: slice(end(), end()),
        lambda: random.integers(-size, size, random.choice([0, 1, 3])).tolist(),
        lambda: random.integers(0, size, (2, 3), np.uint8),
        lambda: np.array(random.integers(size)),
        lambda: random.random(size) < 0.3,
    ][random.integers(8)]()


def random_key(random, shape):
    key = [random_index(random, size) for size in shape][: random.integers(1, 4)]
    for extra in (None, ..., True, False):
        if random.random() < (0.05 if isinstance(extra, bool) else 0.2):
            key.insert(random.integers(len(key) + 1), extra)
    return key[0] if len(key) == 1 else tuple(key)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("order", "CF")
def test_any_index_gives_what_numpy_does(order):
    x = np.asarray(noise(7, 101, np.int16), order=order)
    recording, random = saved(x), np.random.default_rng(ord(order))
    for _ in range(200):
        key = random_key(random, x.shape)
        for lazy, array in ((recording, x.astype(np.float32)), (recording.stored, x)):
            try:
                expected = array[key]
            except IndexError:
                with pytest.raises(IndexError):
                    lazy[key]
                continue
            result = lazy[key]
            assert type(result) is type(expected), key
            np.testing.assert_array_equal(result, expected, str(key), strict=True)
    np.testing.assert_array_equal(recording[x > 0], x[x > 0])
    np.testing.assert_array_equal(list(recording), x)
    np.testing.assert_array_equal(np.asarray(recording, np.float64), x.astype(float), strict=True)


@pytest.mark.parametrize(
    "key", [1.5, "ch0", (0, 0, 0), (..., ...), 2**70, [0.5], np.ones(4, bool), (0, [10])], ids=str
)
def test_a_bad_index_is_an_index_error(key):
    with pytest.raises(IndexError):
        saved(noise(3, 10))[key]


@pytest.mark.parametrize(
    ("stored", "physical"),
    [("u1", "f4"), (">i2", "f4"), ("i4", "f8"), ("f8", "f8"), ("c8", "c8"), ("c16", "c16")],
)
def test_values_have_the_type_that_they_are_computed_in(stored, physical):
    x = noise(3, 1001, np.dtype(stored).type).astype(stored)
    np.testing.assert_array_equal(saved(x)[:], x.astype(physical), strict=True)


@pytest.mark.parametrize(("name", "subtype"), [("é a.wav", "PCM_16"), ("in.flac", "PCM_24")])
def test_audio_is_at_full_scale(name, subtype):
    soundfile.write(name, noise(2, 9001).T / 8, 8000, subtype)
    expected = soundfile.read(name, dtype="float32")[0].T
    with sigmill.open(Path(name)) as recording:
        assert (recording.shape, recording.rate, recording.units) == ((2, 9001), 8000, ("FS", "FS"))
        assert (recording.duration, recording.sample_at(0.5)) == (9001 / 8000, 4000)
        assert recording.format == name.split(".")[1]
        assert recording.description.stored_type == "int" + subtype[4:]
        np.testing.assert_array_equal(recording[:, 8000:100:-7], expected[:, 8000:100:-7])
        np.testing.assert_array_equal(recording.stored[:], expected * 2 ** (int(subtype[4:]) - 1))
    with pytest.raises(ValueError, match="closed"):
        recording[0]


def test_a_probe_is_described_as_the_program_does():
    write_pair("in.imec0.ap", probe_keys())
    recording, info = sigmill.open(b"in.imec0.ap.meta"), sigmill_json("info", "in.imec0.ap.bin")
    assert list(recording.channel_names) == info["channel_names"]
    assert list(recording.units) == info["units"]
    assert recording.rate == info["sample_rate"]
    assert recording.details
    channels = recording.description.channels
    assert (channels[2].skew, channels[-1].kind, channels[-1].position) == (1 / 13, "digital", None)
    run("run", "in.imec0.ap.bin", "out.npy")
    expected = np.load("out.npy")
    np.testing.assert_array_equal(recording[:], expected)

    some = sigmill.open("in.imec0.ap.bin", channels=["SY0", 5, -3, 5]).select(slice(0, 3))
    assert some.description.channels == (channels[384], channels[5], channels[382])
    np.testing.assert_array_equal(some[:], expected[[384, 5, 382]])
    np.testing.assert_array_equal(some.select("AP5")[0], expected[5])


def test_raw_samples_are_described_by_arguments():
    x = noise(3, 50, np.int16)
    Path("in.dat").write_bytes(b"12345" + x.T.tobytes())
    recording = sigmill.open("in.dat", raw=np.int16, channel_count=3, raw_offset=5, rate=100)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(recording))[:], x)


@pytest.mark.parametrize(
    ("path", "options", "kind", "naming"),
    [
        ("absent.wav", {}, FileNotFoundError, "absent.wav"),
        (".", {}, OSError, "directory"),
        ("in.npy\0.wav", {}, ValueError, "null"),
        ("in.dat", {}, ValueError, "with raw=TYPE channel_count=N"),
        ("in.dat", {"raw": "i2", "channel_count": 384}, ValueError, "20 spare.*channel_count="),
        ("in.dat", {"raw": "i2", "channel_count": 2**64 + 1}, ValueError, "channel_count is"),
        ("in.dat", {"raw": "i2", "channel_count": 1, "raw_offset": 9999}, ValueError, "offset is"),
        ("in.dat", {"raw": ">i2", "channel_count": 1}, NotImplementedError, "ri16_be"),
        ("in.dat", {"raw": "U1", "channel_count": 1}, TypeError, "U1"),
        ("in.npy", {"rate": 0}, ValueError, "rate is 0"),
        ("in.npy", {"time_axis": 2}, ValueError, "time_axis is 2"),
        ("in.npy", {"stream": "lfp"}, ValueError, "leave out stream="),
        ("in.npy", {"channels": ["Cz"]}, KeyError, "'Cz'; there are ch0, ch1"),
        ("in.npy", {"channels": 2}, IndexError, "no channel 2"),
        ("in.npy", {"channels": [True, False]}, TypeError, "name or a position"),
        ("in.npy", {"channels": []}, ValueError, "at least one"),
    ],
)
def test_bad_input_is_named(path, options, kind, naming):
    np.save("in.npy", noise(2, 10))
    Path("in.dat").write_bytes(bytes(7700))
    with pytest.raises(kind, match=naming):
        sigmill.open(path, **options)


def test_a_cut_off_file_gives_what_is_there_and_warns():
    x = noise(2, 100)
    np.save("in.npy", np.asfortranarray(x))
    os.truncate("in.npy", os.path.getsize("in.npy") - 20)
    with pytest.warns(sigmill.RecordingWarning, match="in.npy") as caught:
        recording = sigmill.open("in.npy")
    assert caught[0].filename == __file__
    np.testing.assert_array_equal(recording[:], x[:, :97])


def test_a_recording_without_samples_is_empty():
    recording = saved(np.empty((2, 0), np.float32))
    assert recording[:].shape == recording[:, []].shape == (2, 0)


def test_samples_past_32_bits_are_reached_in_little_memory():
    sparse_file("in.dat", 2**34)
    with open("in.dat", "ab") as file:
        file.write(np.int16([3, -4]).tobytes())
    recording = sigmill.open("in.dat", raw="int16", channel_count=2)
    tracemalloc.start()
    coarse, scattered = recording[:, :: 2**24], recording[1, [2**32, 5]]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (coarse.shape, coarse[:, -1].tolist()) == ((2, 257), [3, -4])
    assert scattered.tolist() == [-4, 0]
    assert peak < 1e6


@pytest.mark.usefixtures("small_blocks")
def test_an_open_file_stays_readable_when_it_is_replaced():
    x = noise(8, 200)
    recording = saved(x)
    np.save("other.npy", -x)
    os.replace("other.npy", "in.npy")
    np.testing.assert_array_equal(recording[3], x[3])
    os.remove("in.npy")
    np.testing.assert_array_equal(recording[4], x[4])


def test_a_pickle_opens_the_file_when_it_is_read():
    x = noise(5, 100_000)
    pickled = pickle.dumps(saved(x, rate=10, channels=[4, 1]))
    assert len(pickled) < 1000
    os.rename("in.npy", "away.npy")
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    recording = pickle.loads(pickled)
    assert (recording.shape, recording.rate) == ((2, 100_000), 10)
    with pytest.raises(FileNotFoundError):
        recording[0]
    np.save("../in.npy", x[:, :-1])
    with pytest.raises(ValueError, match="changed in its length"):
        recording[0]
    os.replace("../away.npy", "../in.npy")
    np.testing.assert_array_equal(recording[:], x[[4, 1]])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(recording.stored))[1], x[1])


def stored_pickle(module, version, state):
    """Spelled out, so that it stays as the first release wrote it."""
    arguments = pickle.dumps((version, json.loads(state)), 0)[:-1]
    return f"csigmill.{module}\n_restore\n".encode() + arguments + b"R."


DESCRIPTION_1 = """{"rate": 10.0, "samples": 3, "stored_type": "int16", "history": "", "channels": [
    {"name": "ch1", "unit": "", "gain": 1.0, "offset": 0.0, "kind": "signal", "position": null,
     "skew": 0.0, "shank": 0}]}"""
RECORDING_1 = f"""{{"path": "in.dat", "channels": [1], "description": {DESCRIPTION_1},
    "options": {{"rate": 10.0, "raw": "int16", "channel_count": 2}}}}"""


def test_pickles_of_the_first_format_load_and_later_ones_are_refused():
    np.arange(6, dtype=np.int16).tofile("in.dat")
    recording = pickle.loads(stored_pickle("_recording", 1, RECORDING_1))
    assert recording[:].tolist() == [[1, 3, 5]]
    assert pickle.loads(stored_pickle("_description", 1, DESCRIPTION_1)) == recording.description
    for module in ("_recording", "_description"):
        with pytest.raises(ValueError, match=r"format 2.*upgrade"):
            pickle.loads(stored_pickle(module, 2, "{}"))


def test_a_description_survives_the_library_and_a_pickle():
    from sigmill._description import from_signal, to_signal

    odd = sigmill.Channel(
        "\udcffé", unit="µV", gain=2, offset=-1, position=(1, 2), skew=0.5, shank=3
    )
    description = sigmill.Description(
        ["a", odd, sigmill.Channel("b", kind="digital")], stored_type="int24", history="abs"
    )
    assert from_signal(to_signal(description)) == description
    assert pickle.loads(pickle.dumps(description)) == description
    assert (description.dtype, description.stored_dtype) == (np.float32, np.int32)
    assert dataclasses.replace(description, rate=5).select("b").rate == 5


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("name", ["in.flac", "in.wav"])
def test_threads_share_a_recording(name):
    soundfile.write(name, noise(4, 20_000).T / 8, 8000)
    expected, recording = soundfile.read(name, dtype="float32")[0].T, sigmill.open(name)

    def read(seed):
        random = np.random.default_rng(seed)
        for first in random.integers(20_000, size=10):
            key = random.choice([slice(None), seed % 4]), slice(first, first + 100)
            np.testing.assert_array_equal(recording[key], expected[key])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(read, range(8)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_reads_an_inherited_recording():
    x = noise(3, 1000)
    recording = saved(x)
    recording[:]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.save("out.npy", recording[:]), daemon=True
    )
    child.start()
    child.join(60)
    np.testing.assert_array_equal(np.load("out.npy"), x)

"""Reading and writing files, against NumPy, soundfile and the public example recordings."""

import ctypes
import json
import os
import wave
from contextlib import closing
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pytest
import soundfile
from libsigmill import REPOSITORY, Array, SigmillError, check, lib, pointer

EXAMPLES = Path(os.environ.get("SIGMILL_RECORDINGS", REPOSITORY.parent / "shared" / "recordings"))


class ChannelStart(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("unit", c_char_p),
        ("gain", c_double),
        ("offset", c_double),
    )


class RecordingOptions(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("rate", c_double),
        ("stream", c_char_p),
        ("time_axis", c_int),
        ("raw_type", c_int),
        ("raw_channels", c_int64),
        ("raw_offset", c_int64),
    )


class WriterOptions(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("type", c_int))


lib.sgm_recording_signal.restype = c_void_p
lib.sgm_recording_format.restype = c_char_p
lib.sgm_recording_warning.restype = c_char_p
lib.sgm_type_name.restype = c_char_p
lib.sgm_signal_channels.restype = c_int64
lib.sgm_signal_length.restype = c_int64
lib.sgm_signal_rate.restype = c_double
lib.sgm_signal_channel.restype = POINTER(ChannelStart)


def type_code(name):
    code = c_int()
    check(lib.sgm_type_parse(name.encode(), byref(code)))
    return code.value


def dtype_of(name):
    return np.dtype("int32" if name == "int24" else name)


def describe(values, type_name=None):
    strides = [stride // values.itemsize for stride in values.strides]
    code = type_code(type_name or values.dtype.name)
    return byref(Array(code, values.ndim, values.shape, tuple(strides), pointer(values)))


class Recording:
    def __init__(self, path, time_axis=-1, raw=None, channels=0, offset=0):
        size = ctypes.sizeof(RecordingOptions)
        raw_type = type_code(raw) if raw else 0
        options = RecordingOptions(size, 0, None, time_axis, raw_type, channels, offset)
        self.handle = c_void_p()
        check(lib.sgm_recording_open(bytes(path), byref(options), byref(self.handle)))
        signal = c_void_p(lib.sgm_recording_signal(self.handle))
        self.type = lib.sgm_type_name(lib.sgm_signal_type(signal)).decode()
        self.shape = (lib.sgm_signal_channels(signal), lib.sgm_signal_length(signal))
        self.rate = lib.sgm_signal_rate(signal)
        channel = lib.sgm_signal_channel(signal, c_int64(0)).contents
        self.gain, self.offset = channel.gain, channel.offset
        self.format = lib.sgm_recording_format(self.handle).decode()
        self.warning = (lib.sgm_recording_warning(self.handle, 0) or b"").decode()

    def close(self):
        lib.sgm_recording_close(self.handle)

    def stored(self, first=0, count=None, order="C"):
        shape = (self.shape[0], self.shape[1] - first if count is None else count)
        block = np.empty(shape, dtype_of(self.type), order)
        check(lib.sgm_recording_read(self.handle, c_int64(first), describe(block, self.type)))
        return block

    def physical(self, first=0, count=None):
        block = self.stored(first, count)
        return block.astype(np.result_type(block, float)) * self.gain + self.offset


def opened(path, **options):
    return closing(Recording(path, **options))


def write(path, values, type_name):
    code = type_code(type_name)
    channels, length = map(c_int64, values.shape)
    signal, writer = c_void_p(), c_void_p()
    check(lib.sgm_signal_create(code, channels, length, c_double(48000), byref(signal)))
    options = WriterOptions(ctypes.sizeof(WriterOptions), code)
    try:
        check(lib.sgm_writer_open(bytes(path), signal, length, byref(options), byref(writer)))
        check(lib.sgm_writer_write(writer, describe(values, type_name)))
        check(lib.sgm_writer_finish(writer))
    finally:
        lib.sgm_writer_close(writer)
        lib.sgm_signal_free(signal)


def noise(shape, type_name):
    """Values over an integer's whole range, or within -1 to 1."""
    random = np.random.default_rng(1)
    dtype = dtype_of(type_name)
    if dtype.kind in "iu":
        values = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, True)
        return values >> 8 if type_name == "int24" else values
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    values = random.uniform(-1, 1, shape)
    return (values + 1j * random.uniform(-1, 1, shape) if dtype.kind == "c" else values).astype(
        dtype
    )


def examples():
    index = EXAMPLES / "expected.json"
    if not index.exists():
        return [pytest.param("", {}, marks=pytest.mark.skip(reason=f"{index} is absent"))]
    files = json.loads(index.read_text())["files"]
    ours = [name for name in files if name.split("/")[0] in ("wav", "flac", "npy", "raw")]
    return [pytest.param(name, files[name], id=name) for name in ours]


REFUSALS = {
    "wav/test-44100Hz-le-1ch-4bytes-incomplete-chunk.wav": "No 'data' chunk",
    "wav/test-8000Hz-le-3ch-5S-64bit.wav": "unimplemented format",
    "npy/py3-objarr.npy": "pickled Python objects",
}


def assert_statistics(values, wanted):
    got = {"min": values.min(), "max": values.max(), "mean": values.mean()}
    assert got == pytest.approx(wanted, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize(("name", "wanted"), examples())
def test_example(name, wanted):
    if name in REFUSALS:
        with pytest.raises(SigmillError, match=f"{name}: .*{REFUSALS[name]}"):
            Recording(EXAMPLES / name)
        return
    folder = name.split("/")[0]
    options = {"raw": "int16", "channels": wanted["channels"]} if folder == "raw" else {}
    if len(wanted.get("shape", ())) == 2:
        options = {"time_axis": 0}
    with opened(EXAMPLES / name, **options) as recording:
        values = recording.physical()
    assert recording.format == folder
    assert recording.rate == (wanted["sample_rate"] if folder in ("wav", "flac") else 0)
    assert ("truncated" in recording.warning) if "early-eof" in name else not recording.warning
    if wanted["channels"] is None:
        assert_statistics(values.real, wanted.get("all") or wanted["all_real"])
        np.testing.assert_array_equal(values.reshape(wanted["shape"]), np.load(EXAMPLES / name))
        return
    assert values.shape == (wanted["channels"], wanted["samples"])
    for channel, statistics in zip(values[:8], wanted["stats"], strict=True):
        assert_statistics(channel, statistics)


NUMPY_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
NUMPY_TYPES += ["float32", "float64", "complex64", "complex128"]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("endianness", "<>")
@pytest.mark.parametrize("type_name", [*NUMPY_TYPES, "float16", "bool"])
def test_reads_npy(tmp_path, type_name, endianness, order):
    path = tmp_path / "a.npy"
    for version, shape in enumerate([(50,), (3, 50), (50, 3), (4, 4), (2, 3, 4, 5), (3, 0)]):
        values = noise(shape, type_name)
        with path.open("wb") as file:
            saved = values.astype(values.dtype.newbyteorder(endianness), order)
            np.lib.format.write_array(file, saved, (version % 3 + 1, 0))
        channels = int(np.prod(shape[:-1]))
        wanted = values.T if shape == (50, 3) else values.reshape(channels, shape[-1])
        with opened(path) as recording:
            np.testing.assert_array_equal(recording.stored(), wanted, strict=False)
            np.testing.assert_array_equal(recording.stored(order="F"), wanted)
            assert recording.shape == wanted.shape
            assert not recording.warning


def test_every_float16_widens_exactly(tmp_path):
    values = np.arange(2**16, dtype=np.uint16).view(np.float16)
    np.save(tmp_path / "a.npy", values)
    with opened(tmp_path / "a.npy") as recording:
        got = recording.stored()[0]
    np.testing.assert_array_equal(got, values.astype(np.float32))
    np.testing.assert_array_equal(np.signbit(got), np.signbit(values))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.zeros(3, [("t", "f8"), ("v", "i2")]), "structured"),
        (np.array([{}, 1], object), "pickled"),
        (np.array(["a"]), "dtype '<U1'"),
        (np.zeros(3, "datetime64[s]"), "dtype '<M8"),
        (np.float32(1), "single number"),
        (np.zeros((300, 300, 1), "i1"), "1 to 65536 channels"),
    ],
)
def test_refuses_npy_without_a_signal(tmp_path, values, cause):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(SigmillError, match=cause):
        Recording(tmp_path / "a.npy")


def test_refuses_npz(tmp_path):
    np.savez(tmp_path / "a.npz", np.ones(3))
    with pytest.raises(SigmillError, match="unzip"):
        Recording(tmp_path / "a.npz")


@pytest.mark.parametrize("type_name", NUMPY_TYPES)
def test_numpy_loads_what_is_written(tmp_path, type_name):
    values = noise((3, 1001), type_name)
    write(tmp_path / "a.npy", values, type_name)
    write(tmp_path / "a.dat", values, type_name)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), values, strict=True)
    assert (tmp_path / "a.dat").read_bytes() == values.T.tobytes()


def test_raw_int24_is_three_packed_bytes(tmp_path):
    values = noise((3, 20001), "int24")
    packed = values.T.copy().view(np.uint8).reshape(-1, 4)[:, :3].tobytes()
    write(tmp_path / "a.raw", values, "int24")
    assert (tmp_path / "a.raw").read_bytes() == packed
    (tmp_path / "b").write_bytes(b"extra" + packed)
    with opened(tmp_path / "b", raw="int24", channels=3, offset=5) as recording:
        np.testing.assert_array_equal(recording.stored(), values)


@pytest.mark.parametrize(
    "values",
    [
        noise((5,), "float64"),
        noise((3, 7, 2), "float32"),
        noise((3, 0, 2), "int16"),
        noise((4, 5, 6, 7), "complex64").transpose(2, 0, 3, 1)[::-2],
        noise((3, 200_001), "int16")[:, ::2],
    ],
)
def test_whole_arrays_of_any_shape(tmp_path, values):
    output = c_void_p()
    check(lib.sgm_output_open(bytes(tmp_path / "a.npy"), None, c_bool(False), byref(output)))
    check(lib.sgm_output_write_npy(output, describe(values)))
    check(lib.sgm_output_finish(output))
    lib.sgm_output_close(output)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), values, strict=True)


SUBTYPES = {
    "uint8": "PCM_U8",
    "int8": "PCM_S8",
    "int16": "PCM_16",
    "int24": "PCM_24",
    "int32": "PCM_32",
    "float32": "FLOAT",
    "float64": "DOUBLE",
}
AUDIO = [
    (container, type_name)
    for container in ("wav", "w64", "aiff", "caf", "flac")
    for type_name, subtype in SUBTYPES.items()
    if soundfile.check_format(container, subtype) and not (container == "aiff" and "8" in subtype)
]


@pytest.mark.parametrize("shape", [(1, 1), (1, 1001), (3, 20001)])
@pytest.mark.parametrize(("container", "type_name"), AUDIO)
def test_audio_is_exact_and_full_scale(tmp_path, container, type_name, shape):
    path = tmp_path / f"a.{container}"
    values = noise(shape, type_name)
    write(path, values, type_name)
    wanted, rate = soundfile.read(path, always_2d=True)
    assert (rate, soundfile.info(path).subtype) == (48000, SUBTYPES[type_name])
    with opened(path) as recording:
        assert (recording.format, recording.type, recording.warning) == (container, type_name, "")
        np.testing.assert_array_equal(recording.stored(), values)
        np.testing.assert_array_equal(recording.physical(), wanted.T)


def test_the_standard_library_reads_our_wav(tmp_path):
    values = noise((6, 99), "int16")
    write(tmp_path / "a.wav", values, "int16")
    with wave.open(str(tmp_path / "a.wav")) as file:
        assert file.readframes(1000) == values.T.tobytes()


def tone(channels=1):
    return 0.5 * np.sin(np.outer(np.arange(200_000) ** 1.1, np.arange(1, channels + 1)) / 50)


def test_vorbis_output_sounds_like_its_input(tmp_path):
    values = tone(2).T.astype(np.float32)
    write(tmp_path / "a.ogg", values, "float32")
    decoded, _ = soundfile.read(tmp_path / "a.ogg")
    assert np.linalg.norm(decoded.T - values) < 0.05 * np.linalg.norm(values)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *[("wav", name) for name in ("ALAW", "IMA_ADPCM", "MS_ADPCM", "GSM610", "G721_32")],
        *[("caf", name) for name in ("ALAC_16", "ALAC_20", "ALAC_24")],
        ("flac", "PCM_24"),
        ("au", "PCM_16"),
        ("nist", "PCM_16"),
        ("ogg", "VORBIS"),
        ("ogg", "OPUS"),
        ("mp3", "MPEG_LAYER_III"),
    ],
)
def test_coded_audio_reads_the_same_from_any_position(tmp_path, container, subtype):
    path = tmp_path / f"a.{container}"
    soundfile.write(path, tone(), 48000, subtype)
    with soundfile.SoundFile(path) as file:
        wanted = file.read(file.frames, always_2d=True).T
    with opened(path) as recording:
        assert (recording.shape, recording.warning) == (wanted.shape, "")
        for first in (0, 150_001, 777, 1000, 61_234, 198_000, 0, 199_000):
            got = recording.physical(first, 1000)
            np.testing.assert_allclose(got, wanted[:, first : first + 1000], rtol=0, atol=1e-6)


@pytest.mark.parametrize("container", ["wav", "rf64", "w64", "aiff", "au", "caf", "flac", "ogg"])
def test_truncated_audio_gives_what_is_there(tmp_path, container):
    path = tmp_path / f"a.{container}"
    soundfile.write(path, tone(2), 48000)
    whole = soundfile.read(path)[0].T
    os.truncate(path, path.stat().st_size * 3 // 4)
    with opened(path) as recording:
        length = recording.shape[1]
        assert "truncated" in recording.warning
        assert 0.4 < length / whole.shape[1] < 0.9
        for first in (0, length - 9):
            # soundfile may bring its own Vorbis decoder, which rounds differently.
            got = recording.physical(first)
            np.testing.assert_allclose(got, whole[:, first:length], rtol=0, atol=1e-6)


def test_flac_that_states_no_length(tmp_path):
    path = tmp_path / "a.flac"
    values = noise((2, 30000), "int16")
    write(path, values, "int16")
    data = bytearray(path.read_bytes())
    data[22:26] = bytes(4)  # the low bits of STREAMINFO's sample count
    path.write_bytes(data)
    with opened(path) as recording:
        assert not recording.warning
        np.testing.assert_array_equal(recording.stored(12345), values[:, 12345:])

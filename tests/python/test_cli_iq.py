"""Raw IQ in files and pipes, and complex signals through each command."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from program import assert_accurate, command, refused, sigmill, sigmill_json
from radio_files import part_type, random_parts, tone, validated, values_of, write_sigmf
from scipy import signal
from viewer import envelope, viewing

KINDS = [("cu8", "cu8", 127.5), ("cs8", "ci8", 0), ("cs16", "ci16", 0), ("cf32", "cf32", 0)]


def piped(data, *words):
    return subprocess.run(command(*words), input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize(("name", "datatype", "middle"), [*KINDS, ("cu16", "cu16", 32767.5)])
def test_by_extension_by_option_and_from_a_pipe(name, datatype, middle):
    parts = random_parts(datatype, 1, 30011)
    parts.tofile(f"in.{name.upper()}")
    parts.tofile("in.dat")
    sigmill("run", f"in.{name.upper()}", "0.npy")
    sigmill("run", "in.dat", "1.npy", "--raw", name)
    piped(parts.tobytes(), "run", "-", "2.npy", "--raw", name, "--chunk", 999)
    for i in range(3):
        assert np.array_equal(np.load(f"{i}.npy"), values_of(parts) - middle * (1 + 1j))
    sigmill("run", "0.npy", f"out.{name}")
    assert Path(f"out.{name}").read_bytes() == parts.tobytes()
    assert piped(parts.tobytes(), "run", "-", "-", "--raw", name) == parts.tobytes()


def test_channels_offsets_and_byte_orders():
    parts = random_parts("ci16_be", 3, 101)
    Path("in.dat").write_bytes(b"abc" + parts.tobytes())
    words = ["--raw", "ci16_be", "--channel-count", "3", "--raw-offset", "3", "--channels", "2,1"]
    sigmill("run", "in.dat", "file.npy", *words)
    piped(b"abc" + parts.tobytes(), "run", "-", "pipe.npy", *words)
    for name in ("file.npy", "pipe.npy"):
        assert np.array_equal(np.load(name), values_of(parts)[[2, 1]])


def test_copies_between_types_lose_no_bit():
    codes = np.arange(256, dtype=np.uint8)
    codes.tofile("in.cu8")
    sigmill("run", "in.cu8", "signed.cs8")
    assert np.array_equal(np.fromfile("signed.cs8", np.int8), codes.astype(int) - 128)
    sigmill("run", "in.cu8", "float.cf32")
    assert np.array_equal(np.fromfile("float.cf32", np.float32), codes - 127.5)
    sigmill("run", "in.cu8", "pair.sigmf-meta")
    assert validated("pair.sigmf-meta").get_global_field("core:datatype") == "cu8"
    assert sigmill_json("info", "pair.sigmf-meta")["offsets"] == [-127.5]
    stored = write_sigmf("stored", codes, "cu8")
    assert "--raw cu8" in sigmill_json("info", stored)["warnings"][0]
    for name in ("signed.cs8", "float.cf32", "pair.sigmf-meta", stored):
        sigmill("run", name, "back.cu8", "--force")
        assert Path("back.cu8").read_bytes() == codes.tobytes()


def test_integers_are_rounded_and_losses_counted():
    values = np.array([-1.5, -0.7, 0.5, 2.5, 32767.4, 32767.6, np.inf, -4e4, np.nan, 9], "f4")
    values.tofile("in.cf32")
    done = sigmill("run", "in.cf32", "out.cs16")
    wanted = [-2, -1, 0, 2, 32767, 32767, 32767, -32768, 0, 9]
    assert np.fromfile("out.cs16", np.int16).tolist() == wanted
    assert "3 values clipped" in done.stderr
    assert "1 NaN written as 0" in done.stderr


@pytest.mark.parametrize("name", ["cu8", "ci8", "cu16", "ci16", "cu32", "ci32"])
def test_each_integer_type_rounds_and_saturates_as_numpy_does(name):
    limits = np.iinfo(part_type(name))
    span = float(limits.max) - limits.min
    parts = np.round(np.random.default_rng(2).uniform(-0.6, 0.6, 2 * 15001) * span * 2) / 2
    parts.tofile("in.cf64")
    done = sigmill("run", "in.cf64", f"out.{name}")
    whole = np.rint(parts + (span / 2 if limits.min == 0 else 0))
    wanted = whole.clip(limits.min, limits.max)
    assert np.array_equal(np.fromfile(f"out.{name}", limits.dtype), wanted)
    assert f"{np.count_nonzero(wanted != whole)} values clipped" in done.stderr


@pytest.mark.parametrize("name", ["out.cu8", "out.cs16"])
def test_floats_at_full_scale_need_a_scale(name):
    x = tone(1, 37, 500) * np.float32(0.9)
    x.tofile("in.cf32")
    assert "--scale" in sigmill("run", "in.cf32", name).stderr
    assert "warning" not in sigmill("run", "in.cf32", name, "--scale", 0.008, "--force").stderr
    sigmill("run", name, "back.npy", "gain:0.008")
    assert abs(np.load("back.npy") - x).max() < 0.0057


def test_a_cut_off_sample_is_left_out():
    Path("in.cs16").write_bytes(bytes(43))
    info = sigmill_json("info", "in.cs16")
    assert (info["samples"], info["datatype"]) == (10, "ci16_le")
    assert "truncated" in info["warnings"][0]


def test_a_file_that_reads_as_one_channel_takes_no_more():
    np.save("in.npy", np.ones((2, 9), np.complex64))
    refused("run", "in.npy", "out.cf32", status=1, naming="holds one channel")
    sigmill("run", "in.npy", "out.fc32", "--channels", 1)
    assert sigmill_json("info", "out.fc32")["samples"] == 9


def test_stages_match_scipy(device):
    parts = random_parts("cu8", 1, 6000)
    parts.tofile("in.cu8")
    stages = ["mix:-300k", "lowpass:400k,taps=31", "resample:960k"]
    sigmill("run", "in.cu8", "out.sigmf-meta", "--rate", "2.4M", "--device", device, *stages)
    x = (values_of(parts)[0] - 127.5 * (1 + 1j)) * np.exp(-0.25j * np.pi * np.arange(6000))
    x = signal.convolve(x, signal.firwin(31, 400e3, fs=2.4e6), "same")
    assert_accurate(np.fromfile("out.sigmf-data", np.complex64), signal.resample_poly(x, 2, 5))


@pytest.mark.parametrize(
    ("words", "status", "naming"),
    [
        ("run in.cu8 out.wav", 1, "end the stages with fm"),
        ("run in.cu8 out.cs16 abs", 1, "the signal is real"),
        ("run in.cu8 out.cs16 --dtype cf32", 1, "stands for ci16_le"),
        ("run in.cu8 out.npy --dtype cs16", 1, "cannot hold cs16"),
        ("run in.cu8 out.dat --dtype int16", 1, "cs16"),
        ("run in.cu8 out.dat --dtype cs16 abs", 1, "real signal"),
        ("run in.cu8 out.cs8 --pyramid", 1, "from the finished file"),
        ("run in.cu8 out.dat --raw cu12", 2, "cu8, cs8"),
        ("run in.cu8 out.sigmf --centre 2e12", 1, "1e12"),
        ("envelope in.cu8 out.npy --width 4 --dtype cs16", 2, "float32"),
        ("peaks in.cu8 out.csv", 1, "abs"),
    ],
)
def test_refusals(words, status, naming):
    Path("in.cu8").write_bytes(bytes(2000))
    refused(*words.split(), "--rate", "1k", status=status, naming=naming)


def test_the_viewer_shows_unsigned_iq_centred():
    parts = random_parts("cu8", 1, 300_000)
    parts[:, 0, 1] //= 2
    parts.tofile("in.cu8")
    x = values_of(parts)[0] - 127.5 * (1 + 1j)
    with viewing("in.cu8", "--rate", "2.4M", "--centre", "100M", "--device", "cpu") as viewer:
        viewer.await_pyramid()
        assert np.array_equal(
            viewer.view(width=7, exact=1), envelope(np.stack([x.real, x.imag]), 7)
        )
        for stages, centre in ("", 100e6), ("mix:-300k", 100.3e6), ("fm", None):
            assert viewer.json("info", stages=stages)["centre"] == centre

"""sigmill info."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile
from program import noise, recording, sigmill, sigmill_json


def assert_stats(stats, values):
    assert [entry["min"] for entry in stats] == list(values.min(axis=1))
    assert [entry["max"] for entry in stats] == list(values.max(axis=1))
    means = values.mean(axis=1, dtype=np.float64)
    np.testing.assert_allclose([entry["mean"] for entry in stats], means, rtol=1e-10, atol=1e-14)


def test_audio_is_at_full_scale():
    counts = noise(2, 200_000, np.int16)
    soundfile.write("in.wav", counts.T, 8000)
    info = sigmill_json("info", "in.wav", "--stats")
    assert (info["format"], info["dtype"], info["sample_rate"]) == ("wav", "int16", 8000)
    assert (info["channels"], info["samples"], info["seconds"]) == (2, 200_000, 25)
    assert (info["channel_names"], info["units"]) == (["ch0", "ch1"], ["FS", "FS"])
    assert_stats(info["stats"], counts / 32768)


def test_the_text_form_has_the_same_facts():
    np.save("in.npy", np.array([[1, 2, 6], [np.nan, -4, 8]]))
    text = sigmill("info", "in.npy", "--stats", "--rate", "2k").stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    for line in ["channels 2", "samples 3", "sample rate 2 kHz", "duration 1.5 ms"]:
        assert line in lines
    assert lines[-2:] == ["0 ch0 1 1 6 3", "1 ch1 1 -4 8 2 (1 not finite)"]


@pytest.mark.parametrize(("words", "axis"), [((), 0), (("--time-axis", 1), 1)])
def test_time_axis_and_unknown_rate(words, axis):
    np.save("in.npy", noise(40, 3))
    info = sigmill_json("info", "in.npy", *words)
    assert (info["time_axis"], info["samples"]) == (axis, (40, 3)[axis])
    assert info["sample_rate"] is None
    assert "stats" not in info


def test_stats_follow_the_selection(device):
    counts = noise(5, 1000, np.int32)
    Path("in.dat").write_bytes(b"header" + counts.T.tobytes())
    raw = ["--raw", "int32", "--channel-count", 5, "--raw-offset", 6, "--rate", 100]
    part = ["--channels", "ch4,1-2", "--from", 1, "--to", 2.5, "--chunk", 7]
    info = sigmill_json("info", "in.dat", "--stats", *raw, *part, "--device", device)
    assert (info["channel_names"], info["samples"]) == (["ch4", "ch1", "ch2"], 150)
    assert_stats(info["stats"], counts[[4, 1, 2], 100:250])


def test_stats_leave_out_what_is_not_finite():
    np.save("in.npy", np.array([[1, np.inf, 3, np.nan], [np.nan] * 4, [1e308] * 4]))
    assert sigmill_json("info", "in.npy", "--stats")["stats"] == [
        {"min": 1, "max": 3, "mean": 2, "non_finite": 2},
        {"min": None, "max": None, "mean": None, "non_finite": 4},
        {"min": 1e308, "max": 1e308, "mean": 1e308, "non_finite": 0},
    ]


def test_stats_of_complex_and_empty_signals():
    values = (noise(2, 30) + 1j * noise(2, 31)[:, 1:]).astype(np.complex64)
    np.save("in.npy", values)
    stats = sigmill_json("info", "in.npy", "--stats")["stats"]
    assert_stats(stats, values.real)
    assert_stats([entry["imag"] for entry in stats], values.imag)
    np.save("in.npy", np.zeros(0))
    assert sigmill_json("info", "in.npy", "--stats")["stats"][0]["mean"] is None


def test_json_is_valid_whatever_the_name():
    name = b'"\x1b\xff\xed\xa0\x80\xc2\xb5.npy'
    np.save(os.fsdecode(name), noise(1, 4))
    text = sigmill("info", name, "--json").stdout
    assert text.isascii()
    assert json.loads(text)["path"] == '"\x1b????\N{MICRO SIGN}.npy'


def test_a_truncated_file_gives_what_is_there():
    soundfile.write("in.wav", noise(2, 1000, np.int16).T, 8000)
    os.truncate("in.wav", os.path.getsize("in.wav") - 400)
    done = sigmill("info", "in.wav", "--json", "--quiet")
    assert done.stderr.startswith("sigmill: warning: in.wav")
    info = json.loads(done.stdout)
    assert (info["samples"], len(info["warnings"])) == (900, 1)


@pytest.mark.parametrize(
    "name", ["wav/guitar_16k.wav", "wav/test-8000Hz-le-2ch-1byteu.wav", "flac/43-8ch.flac"]
)
def test_real_recordings(name):
    values, rate = soundfile.read(recording(name), always_2d=True)
    info = sigmill_json("info", recording(name), "--stats")
    assert (info["samples"], info["channels"], info["sample_rate"]) == (*values.shape, rate)
    assert_stats(info["stats"], values.T)

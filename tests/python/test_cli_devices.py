"""sigmill devices, tune and bench, and the cache behind them."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from program import assert_accurate, command, devices, noise, refused, sigmill, sigmill_json, slow
from scipy import ndimage

SMALL = ["--channel-count", 5, "--samples", 4099]
TRANSFERS = ["upload", "download", "host-fir-33"]


def test_devices_lists_every_back_end_with_a_reason_if_absent():
    text = sigmill("devices").stdout
    assert {"cpu", "cuda", "hip", "opencl", "webgpu"} <= {entry["backend"] for entry in devices()}
    for entry in devices():
        assert entry["available"] == (entry["reason"] is None)
        assert re.search(f"^{entry['name']} ", text, re.MULTILINE)
        assert (entry["reason"] or entry["model"]) in text


def test_bench_reports_every_row_against_the_copy(device):
    """The rows are the same code on any device, and a software driver is slow to compile them."""
    some = [] if device == "cpu" else ["fir-9", "fir-129", "envelope", "convert", *TRANSFERS]
    report = sigmill_json("bench", *some, "--device", device, *SMALL)
    rows = {row["name"]: row for row in report["rows"]}
    assert report["device"]["backend"] == device
    assert report["workload"] == {
        "channels": 5,
        "samples": 4099,
        "dtype": "float32",
        "layout": "planar",
    }
    assert min(report["cold_start"].values()) > 0
    assert {"fir-9", "fir-129", "envelope-1", "envelope-samples", "convert-to-int16"} <= set(rows)
    assert [name in rows for name in TRANSFERS] == [device != "cpu"] * 3
    copy, envelope = rows["copy"], rows["envelope-2048"]
    assert (copy["bytes"], envelope["bytes"]) == (8 * 5 * 4099, 4 * 5 * (4099 + 2 * 2048))
    floor = copy["seconds"] * envelope["bytes"] / copy["bytes"]
    assert envelope["times_floor"] == pytest.approx(envelope["seconds"] / floor)
    assert envelope["times_copy"] == pytest.approx(envelope["seconds"] / copy["seconds"])


def test_bench_has_transforms_of_any_size():
    names = ["fft-1009", "real-fft-30", "single-fft-97", "stft-63", "welch-64"]
    _, *rows = sigmill_json("bench", *names, "--device", "cpu", *SMALL)["rows"]
    assert [row["name"] for row in rows] == names
    assert [row["bytes"] for row in rows[:3]] == [16 * 4 * 1009, 273 * (120 + 128), 16 * 97]
    assert min(row["plan_seconds"] for row in rows) > 0


@pytest.mark.compiles_much
def test_bench_times_each_candidate(device):
    words = [
        "bench",
        "fir-17",
        "--device",
        device,
        *SMALL,
        "--layout=interleaved",
        "--dtype=float64",
    ]
    _, *rows = sigmill_json(*words, "--all-candidates")["rows"]
    names = [row["candidate"] for row in rows]
    assert len(set(names)) == len(names) > 1
    assert sum(row["chosen"] for row in rows) == 1
    forced = sigmill(*words, "--candidate", names[-1]).stdout.splitlines()[-1].split()
    assert (forced[0], forced[6]) == ("fir-17", names[-1])


def test_bench_refuses_a_candidate_that_no_row_has():
    words = ["bench", "fir-9", "--device", "cpu", *SMALL, "--candidate", "guess"]
    refused(*words, status=1, naming="guess")


@slow
def test_bench_on_its_own_workload(device):
    if device != "cpu" and not any(e["backend"] == device and e["is_gpu"] for e in devices()):
        pytest.skip("a software driver would take a quarter of an hour")
    report = sigmill_json("bench", "--device", device)
    assert report["workload"]["channels"] == (384 if report["device"]["is_gpu"] else 64)


@pytest.mark.compiles_much
def test_tune_stores_its_choice(device, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.delenv("SIGMILL_TUNE", raising=False)
    words = ["fir-33", "--device", device, "--threads", 1, *SMALL, "--dtype", "float32"]
    text = sigmill("tune", *words).stdout
    assert re.findall(r"float32, (\w+)", text) == ["planar", "interleaved"]
    choice = re.search(r"fir-33: (\S+)", text)[1]
    assert re.search(rf"{choice} +[\d.]+ ms", text)
    assert any((tmp_path / "sigmill").iterdir())
    assert sigmill_json("bench", *words)["rows"][1]["candidate"] == choice


def smooth_in_processes(device, count):
    samples = noise(4, 2000)
    np.save("in.npy", samples)
    words = ["gaussian:2", "--device", device, "--quiet", "--force"]
    started = [subprocess.Popen(command("run", "in.npy", f"{i}.npy", *words)) for i in range(count)]
    assert [process.wait(600) for process in started] == [0] * count
    for i in range(count):
        assert_accurate(np.load(f"{i}.npy"), ndimage.gaussian_filter1d(np.float64(samples), 2))


def test_a_cold_damaged_or_unusable_cache_is_only_a_miss(device, monkeypatch, tmp_path):
    # PoCL's cache follows the same variables, and is not what is tested.
    monkeypatch.setenv("POCL_CACHE_DIR", os.path.join(os.environ["XDG_CACHE_HOME"], "pocl"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    smooth_in_processes(device, 8 if device == "cpu" else 3)

    sigmill("tune", "fir-17", "--device", device, *SMALL, "--dtype=float32", "--layout=planar")
    entries = [path for path in Path("sigmill").rglob("*") if path.is_file()]
    assert entries
    for path in entries:
        os.truncate(path, path.stat().st_size // 2)
    smooth_in_processes(device, 1)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "in.npy"))  # not even root can write there
    smooth_in_processes(device, 1)
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.delenv("HOME", raising=False)
    smooth_in_processes(device, 1)

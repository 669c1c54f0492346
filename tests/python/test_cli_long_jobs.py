"""Long work: progress, interruption, full disks, memory and sizes past 32 bits."""

import os
import pty
import re
import resource
import select
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from program import command, noise, peak_megabytes, refused, sigmill, slow, sparse_file

PROBE = ["--raw", "int16", "--channel-count", 385, "--rate", "30k", "--device", "cpu"]
SECOND = 385 * 30_000 * 2  # bytes
HEAVY = "lowpass:300,taps=4001"

# Each takes far longer than a test waits, and writes little in the meantime.
ENDLESS = {
    "run": ["run", "in.dat", "out.flac", "--channels", "0-7", HEAVY, *PROBE],
    "plot": ["plot", "in.dat", "out.png", *PROBE],
    "envelope": ["envelope", "in.dat", "out.npy", "--width", 9, *PROBE],
    "psd": ["psd", "in.dat", "out.csv", *PROBE],
    "info": ["info", "in.dat", "--stats", *PROBE],
    "synth": ["synth", "out.flac", "--channel-count", 1, "--seconds", "100k"],
}


@contextmanager
def on_a_terminal(words):
    sparse_file("in.dat", 3600 * SECOND)
    ours, theirs = pty.openpty()
    process = subprocess.Popen(command(*words), stderr=theirs)
    try:
        yield process, ours
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def read_until(terminal, ending):
    text = ""
    while ending not in text:
        assert select.select([terminal], [], [], 60)[0], f"no {ending!r} after {text!r}"
        text += os.read(terminal, 4096).decode()
    return text


@pytest.mark.parametrize("name", ENDLESS)
def test_progress_shows_and_ctrl_c_leaves_nothing(name):
    with on_a_terminal(ENDLESS[name]) as (process, terminal):
        assert re.search(r"\d+%, [\d.]+x real time, .+ left", read_until(terminal, "left"))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT
    assert os.listdir() == ["in.dat"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_kill_leaves_the_old_output(number):
    Path("out.flac").write_text("old")
    with on_a_terminal([*ENDLESS["run"], "--force"]) as (process, terminal):
        read_until(terminal, "left")
        process.send_signal(number)
        assert process.wait(60) == -number
    assert Path("out.flac").read_text() == "old"


def test_no_progress_off_a_terminal():
    sparse_file("in.dat", 3600 * SECOND)
    with pytest.raises(subprocess.TimeoutExpired) as stopped:
        subprocess.run(command(*ENDLESS["plot"]), capture_output=True, timeout=1)
    assert not stopped.value.stderr


@pytest.mark.parametrize(
    "words",
    [
        "run in.npy out.wav --rate 8k",
        "plot in.npy out.png",
        "plot in.npy out.svg",
        "envelope in.npy out.npy --width 9k",
        "psd in.npy out.csv --segment 4096",
        "plot in.npy out.pdf --kind spectrogram",
        "synth out.dat",
    ],
)
def test_a_full_disk_leaves_nothing(words):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    np.save("in.npy", noise(4, 100_000))
    refused(*words.split(), status=1, naming="out.", preexec_fn=limit_files)


@pytest.mark.parametrize(
    "words",
    [
        "run in.dat out.dat",
        "run in.dat out.npy",
        "plot in.dat out.png",
        "psd in.dat out.csv",
        "plot --kind spectrogram in.dat out.png",
    ],
)
def test_memory_does_not_grow_with_the_length(words):
    peaks = []
    for seconds in [3, 15]:
        sparse_file("in.dat", seconds * SECOND)
        peaks.append(peak_megabytes(*words.split(), "bandpass:300,6000,taps=129", *PROBE))
        os.remove(words.split()[-1])
    assert max(peaks) < 300
    assert peaks[1] < peaks[0] + 20


def test_synth_is_not_held_in_memory():
    assert peak_megabytes("synth", "out.dat", "--channel-count", 385, "--seconds", 10) < 100
    assert os.path.getsize("out.dat") == 10 * SECOND
    os.remove("out.dat")


def write_past_32_bits():
    sparse_file("in.dat", 2**32 + 997)
    with open("in.dat", "ab") as file:
        file.write(bytes([5, 0, 9]))
    return ["--raw", "int8", "--channel-count", 1, "--rate", 1]


def test_positions_past_32_bits(device):
    raw = write_past_32_bits()
    sigmill("run", "in.dat", "out.npy", "fir:1,10", *raw, "--from", 2**32 + 996, "--device", device)
    assert np.load("out.npy").tolist() == [[0, 5, 50, 9]]


@slow
def test_an_envelope_of_more_than_2_to_the_32_samples(device):
    raw = write_past_32_bits()
    sigmill("envelope", "in.dat", "out.npy", "fir:1,10", *raw, "--width", 3, "--device", device)
    assert np.load("out.npy").tolist() == [[[0, 0], [0, 0], [0, 50]]]

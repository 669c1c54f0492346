"""An IN or OUT of -: raw samples and WAV of unknown length, and what can go wrong with a pipe."""

import io
import json
import os
import pty
import shutil
import signal
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from program import assert_accurate, command, noise, peak_megabytes, refused, sigmill, slow

RAW = ["--raw", "int16", "--channel-count", 3, "--rate", "8k"]


def piped(data, *words, status=0):
    done = subprocess.run(command(*words), input=data, capture_output=True, timeout=600)
    assert done.returncode == status, done.stderr
    return done.stdout, done.stderr.decode()


def started(*words, **options):
    pipe = subprocess.PIPE
    return subprocess.Popen(command(*words), stdin=pipe, stdout=pipe, stderr=pipe, **options)


def wav_bytes(samples, subtype="PCM_16", form="WAV"):
    file = io.BytesIO()
    soundfile.write(file, samples.T, 8000, subtype, format=form)
    return file.getvalue()


def with_sizes(wav, size):
    at = wav.index(b"data") + 4
    field = struct.pack("<I", size)
    return wav[:4] + field + wav[8:at] + field + wav[at + 4 :]


@pytest.mark.parametrize("length", [0, 5, 30_001])
@pytest.mark.parametrize(
    "words",
    [[], ["--chunk", 97], ["--channels", "2,0", "--to", 2], ["--from", 0.0005, "--to", 9]],
)
def test_a_pipe_gives_what_the_file_gives(length, words):
    data = noise(3, length, np.int16).T.tobytes()
    Path("in.dat").write_bytes(data)
    words = [*RAW, "lowpass:900,taps=31,edge=odd", "gaussian:3", *words[: 4 * (length > 0)]]
    sigmill("run", "in.dat", "file.npy", *words)
    piped(data, "run", "-", "pipe.npy", *words)
    assert_accurate(np.load("pipe.npy"), np.load("file.npy"))
    for source in ("-", "in.dat"):
        result, _ = piped(data, "run", source, "-", "--dtype", "float32", *words)
        wanted = np.load("file.npy")
        assert_accurate(np.frombuffer(result, np.float32).reshape(-1, len(wanted)).T, wanted)


def test_every_back_end_takes_a_pipe(device):
    samples = noise(3, 5000, np.int16)
    result, _ = piped(samples.T.tobytes(), "run", "-", "-", *RAW, "fir:0,1", "--device", device)
    np.testing.assert_array_equal(np.frombuffer(result, np.int16)[3:], samples.T[:-1].ravel())


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
@pytest.mark.parametrize("form", ["WAV", "WAVEX", "RF64"])
def test_wav_keeps_its_samples_in_every_direction(subtype, form):
    data = wav_bytes(noise(3, 1001) / 8, subtype, form)
    Path("in.wav").write_bytes(data)
    piped(data, "run", "-", "out.wav")
    results = [piped(data, "run", source, "-")[0] for source in ("-", "in.wav")]
    for result in [*map(io.BytesIO, results), "out.wav"]:
        with soundfile.SoundFile(result) as file:
            assert (file.subtype, file.samplerate) == (subtype, 8000)
            np.testing.assert_array_equal(file.read(), soundfile.read("in.wav")[0])
    for whole in (results[1], Path("out.wav").read_bytes()):
        assert struct.unpack_from("<I", whole, 4)[0] == len(whole) - 8


@pytest.mark.parametrize("name", ["out.flac", "out.aiff", "out.caf", "out.w64"])
def test_other_audio_files_need_no_length_in_advance(name):
    samples = noise(2, 3001, np.int16)
    piped(wav_bytes(samples), "run", "-", name)
    np.testing.assert_array_equal(soundfile.read(name, dtype="int16")[0].T, samples)


@pytest.mark.parametrize("size", [0, 0x7FFFEFFC, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_a_made_up_size_means_until_the_end(size):
    samples = noise(3, 100, np.int16)
    words = ["run", "-", "-", "--format", "raw", "--quiet"]
    assert piped(with_sizes(wav_bytes(samples), size), *words) == (samples.T.tobytes(), "")


@pytest.mark.parametrize(
    ("damage", "length", "words"),
    [
        (lambda wav: wav + b"LIST\4\0\0\0INFO", 100, None),
        (lambda wav: wav + bytes(100_000), 100, "goes on after the 100 samples"),
        (lambda wav: wav[:-9], 98, "is truncated, with 98 of its 100 samples"),
        (lambda wav: with_sizes(wav, 0xFFFFFFFF)[:-2], 99, "4 spare bytes"),
    ],
)
def test_an_end_other_than_the_stated_one_is_warned_of(damage, length, words):
    samples = noise(3, 100, np.int16)
    result, said = piped(damage(wav_bytes(samples)), "run", "-", "-", "--format", "raw", "--quiet")
    assert result == samples.T[:length].tobytes()
    assert words in said if words else said == ""


def test_only_what_is_written_counts_as_clipped():
    data = np.full((8000, 3), 30000, np.int16).tobytes()
    _, said = piped(data, "run", "-", "-", *RAW, "fir:2", "--from", 0.25, "--to", 0.375)
    assert "3000 values clipped" in said


def test_raw_samples_may_have_an_offset_and_a_cut_off_end():
    result, said = piped(bytes(range(20)), "run", "-", "-", *RAW, "--raw-offset", 3)
    assert result == bytes(range(3, 15))
    assert "warning: the standard input: ends inside an instant, whose 5 spare bytes" in said
    assert "ended before --from 2" in piped(bytes(60), "run", "-", "-", *RAW, "--from", 2)[1]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (bytes(100), "has no WAV header"),
        (wav_bytes(np.zeros((1, 9)))[:30], "ends before any sample"),
        (wav_bytes(np.zeros((1, 9)), "ULAW"), "compressed"),
        (b"RIFF\0\0\0\0WAVEdata\0\0\0\0", "no channels"),
        (b"RIFF\0\0\0\0WAVEJUNK\0\0\0\2", "16 MiB"),
    ],
)
def test_what_is_not_plain_wav_is_refused(data, words):
    assert words in piped(data, "run", "-", "out.wav", status=1)[1]
    assert os.listdir() == []


def test_commands_that_need_a_length_spool_the_pipe():
    data = wav_bytes(noise(2, 5000) / 8, "PCM_24")
    Path("in.wav").write_bytes(data)
    found = json.loads(piped(data, "info", "-", "--json", "--stats", "--channels", 1)[0])
    wanted = json.loads(sigmill("info", "in.wav", "--json", "--stats", "--channels", 1).stdout)
    assert (found["samples"], found["stats"]) == (5000, wanted["stats"])
    sigmill("psd", "in.wav", "file.csv")
    assert piped(data, "psd", "-", "-")[0] == Path("file.csv").read_bytes()


def test_synth_writes_to_a_pipe():
    sigmill("synth", "out.dat", "--seconds", 0.1)
    assert piped(b"", "synth", "-", "--seconds", 0.1)[0] == Path("out.dat").read_bytes()


def test_results_leave_before_the_input_ends():
    with started("run", "-", "-", *RAW, "fir:2") as process:
        for value in (1, 2):
            process.stdin.write(struct.pack("<3h", value, 0, -value))
            process.stdin.flush()
            assert struct.unpack("<3h", process.stdout.read(6)) == (2 * value, 0, -2 * value)


def test_a_reader_that_hangs_up_ends_the_program():
    for restores, status, words in [(True, -signal.SIGPIPE, b""), (False, 1, b"has hung up")]:
        with started("synth", "-", "--seconds", "1k", restore_signals=restores) as process:
            process.stdout.read(10)
            process.stdout.close()
            assert process.wait(60) == status
            assert words in process.stderr.read()


def test_an_interrupt_is_heard_while_the_pipe_is_silent():
    with started("run", "-", "out.dat", *RAW) as process:
        process.stdin.write(bytes(6_000_000))  # more than the pipe holds, so the job has begun
        process.stdin.flush()
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == -signal.SIGTERM
    assert os.listdir() == []


def test_a_terminal_is_refused_at_either_end():
    master, terminal = pty.openpty()
    refused("run", "-", "out.wav", status=2, naming="input is a terminal", stdin=terminal)
    done = subprocess.run(command("synth", "-"), stdout=terminal, stderr=subprocess.PIPE)
    assert (done.returncode, b"output is a terminal" in done.stderr) == (2, True)
    os.close(master)
    os.close(terminal)
    refused("synth", "out.dat", "--format", "wav", status=2, naming="--format is for an OUT of -")


def test_a_redirected_input_is_never_overwritten():
    Path("in.dat").write_bytes(bytes(60))
    with open("in.dat", "r+b") as file:
        refused("run", "-", "in.dat", *RAW, "--force", status=1, naming="is the input", stdin=file)
        done = subprocess.run(command("run", "in.dat", "-", *RAW, "fir:1"), stdout=file)
    assert done.returncode == 1


@pytest.mark.skipif(not shutil.which("sox"), reason="SoX is absent")
def test_sox_at_both_ends():
    samples = noise(2, 4000, np.int16)
    form = ["-t", "raw", "-r", "8k", "-e", "signed", "-b", "16", "-c", "2"]
    options = {"capture_output": True, "check": True}
    wav = subprocess.run(
        ["sox", *form, "-", "-t", "wav", "-"], input=samples.T.tobytes(), **options
    )
    result, said = piped(wav.stdout, "run", "-", "-", "--quiet")
    back = subprocess.run(["sox", "-t", "wav", "-", *form, "-"], input=result, **options)
    assert (back.stdout, said) == (samples.T.tobytes(), "")


@pytest.mark.parametrize("size", [2**28, pytest.param(2**32 + 2**20, marks=slow)])
def test_memory_does_not_grow_with_the_pipe(size):
    header = with_sizes(wav_bytes(np.zeros((2, 0))), 0x7FFFF000)
    write = f"import os\nfor part in [{header}] + [bytes(2**20)] * {size >> 20}: os.write(1, part)"
    with subprocess.Popen([sys.executable, "-c", write], stdout=subprocess.PIPE) as source:
        assert peak_megabytes("run", "-", "out.wav", "--device", "cpu", stdin=source.stdout) < 100
    assert soundfile.info("out.wav").frames == size // 4
    os.remove("out.wav")

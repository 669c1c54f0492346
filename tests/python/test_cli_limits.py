"""Each stated limit, just past it and far past it, with little memory and time to spare."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from fcs_files import save_fcs
from program import cap, command, is_sanitized, noise, refused, sigmill, slow, sparse_file

RAW = "--raw int16 --rate 30k --channel-count"
LONG = f"long.dat {RAW} 384"
FAR = 10**12


def npy(name, *shape):
    with open(name, "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.truncate(file.tell() + 4 * np.prod(shape))


def padded(name, start, size):
    Path(name).write_text(start)
    os.truncate(name, size)


def make_inputs(words):
    """All are sparse, and far too large to be read within the cap."""
    sparse_file("long.dat", 384 * 2 * 2**29)
    sparse_file("wide.dat", 4097 * 2 * 2**20)
    sparse_file("wider.dat", 10_000 * 2 * 2**20)
    sparse_file("widest.dat", 65537 * 2 * 2**10)
    npy("wide.npy", 65537, 70_000)
    npy("taps.npy", 2**24 + 1)
    npy("many.npy", 2**31)
    np.save("sites.npy", noise(384, 2))
    npy("sections.npy", 65, 6)
    npy("matrix.npy", 2**24 // 384 + 1, 384)
    for name in ("big.ap.meta", "big.sigmf-meta", "taps.txt"):
        padded(name, "{", 2**32)
    os.mkdir("ephys")
    padded("ephys/structure.oebin", "{", 2**32)
    for name in ("big.ap.bin", "big.sigmf-data"):
        sparse_file(name, 2**20)
    if "wide.csv" in words:
        Path("wide.csv").write_text((",".join("1" * 65538) + "\n") * 3)
    if "line.csv" in words:
        Path("line.csv").write_text("1" * (2**24 + 9))
    if "wide.sigmf" in words:
        core = {"core:datatype": "ri8", "core:version": "1.2.0", "core:num_channels": 65537}
        Path("wide.sigmf-meta").write_text(json.dumps({"global": core}))
        sparse_file("wide.sigmf-data", 65537 * 99)
    save_fcs("wide.fcs", noise(9, 2), {"$PAR": 65537})


# The words, with {} for a number; the limit; and how the error states that.
NUMBERS = [
    (f"info widest.dat {RAW} {{}}", 65536, "65536"),
    ("synth out.dat --channel-count {}", 65536, "65536"),
    (f"run {LONG} out.dat lowpass:300,taps={{}}", 2**24, "16777216"),
    (f"run {LONG} out.dat lowpass:300,order={{}}", 64, "64"),
    (f"run {LONG} out.dat median:{{}}", 2**20, "1048575"),
    (f"run {LONG} out.dat delay:{{}}", 2**22, "4194304"),
    (f"run {LONG} out.dat resample:{{}}", 4096 * 30_000, "122880000"),
    (f"run {LONG} out.dat gaussian:{{}}", 2**22, "taps"),
    (f"run {LONG} out.dat notch:0.01,harmonics={{}}", 64, "64"),
    (f"run {LONG} out.dat whiten:neighbours={{}}", 256, "256"),
    (f"run {LONG} out.dat positions:@sites.npy laplacian:neighbours={{}}", 64, "64"),
    (f"run {LONG} out.dat --chunk {{}}", 2**24, "memory"),
    (f"pyramid {LONG} --chunk {{}}", 2**24, "memory"),
    (f"stats {LONG} --chunk {{}}", 2**24, "memory"),
    (f"peaks {LONG} out.csv --chunk {{}}", 2**24, "memory"),
    (f"envelope {LONG} out.npy --width {{}}", 2**20, "1048576"),
    (f"plot {LONG} out.png --width {{}}", 16384, "16384"),
    (f"plot {LONG} out.png --height {{}}", 16384, "16384"),
    (f"psd {LONG} out.npy --segment {{}}", 2**28, "268435456"),
    (f"psd {LONG} out.npy --fft-length {{}}", 2**28, "268435456"),
    (f"stats {LONG} --bins {{}}", 65536, "65536"),
    (f"fit {LONG} out.npy --neighbours {{}}", 256, "256"),
]
OTHERS = [
    ("info wide.npy", "65536"),
    ("info wide.csv", "65536"),
    ("info wide.sigmf-meta", "65536"),
    ("info wide.fcs", "65536"),
    ("info line.csv", "16 MiB"),
    ("info big.ap.bin", "16 MiB"),
    ("info big.sigmf-meta", "16 MiB"),
    ("info ephys", "16 MiB"),
    (f"run {LONG} out.dat" + " abs" * 257, "256"),
    (f"run {LONG} out.dat fir:@taps.npy", "16777216"),
    (f"run {LONG} out.dat fir:@many.npy", "16777216"),
    (f"run {LONG} out.dat fir:@taps.txt", "taps.txt"),
    (f"run {LONG} out.dat sos:@sections.npy", "384 numbers"),
    (f"run {LONG} out.dat sos:@many.npy", "many.npy"),
    (f"run {LONG} out.dat matrix:@matrix.npy", "16777216"),
    (f"run {LONG} out.dat resample:0.4", "0.457764"),
    (f"run {LONG} out.dat hilbert:low=1e-4", "taps"),
    (f"run {LONG} out.dat reference:mean highpass:0.01", "memory limit"),
    (f"run {LONG} out.dat reference:mean lowpass:300,taps=16000001", "memory limit"),
    (f"run {LONG} out.flac", "8"),
    (f"run {LONG} out.aiff", "4 GiB"),
    (f"run wide.dat {RAW} 4097 out.wav", "1024"),
    (f"run wider.dat {RAW} 10000 out.edf", "9998"),
    (f"run wide.dat {RAW} 4097 out.dat whiten", "4096"),
    (f"fit wide.dat {RAW} 4097 out.npy --kind covariance", "4096"),
    (f"fit wide.dat {RAW} 4097 out.npy --kind pca", "4096"),
    (f"psd {LONG} out.npy --average median", "memory limit"),
    (f"psd {LONG} out.npy --segment {2**28}", "memory limit"),
    (f"plot {LONG} out.png --kind psd --segment {2**28}", "memory limit"),
    (f"plot {LONG} out.png --kind spectrogram --segment {2**26}", "memory limit"),
    (f"peaks {LONG} out.csv --prominence 1", "memory limit"),
    (f"stats {LONG} --quantiles " + ",".join(["0.5"] * 1025), "1024"),
]
CASES = [
    *OTHERS,
    *((words.format(most + 1), naming) for words, most, naming in NUMBERS),
    *(pytest.param(words.format(FAR), naming, marks=slow) for words, _, naming in NUMBERS),
]


@pytest.mark.parametrize(("words", "naming"), CASES, ids=lambda text: text[:99])
def test_a_limit_refuses_at_once(words, naming):
    make_inputs(words)
    quick = [] if words.startswith("synth") else ["--device", "cpu", "--threads", 1]
    done = subprocess.run(
        command(*words.split(), *quick), capture_output=True, text=True, preexec_fn=cap
    )
    assert done.returncode in (1, 2)
    assert done.stderr.count("\n") == 1
    assert "out of memory" not in done.stderr
    stated = done.stderr.replace(",", "")
    stated = re.sub(r"2\^(\d+)", lambda power: str(2 ** int(power[1])), stated)
    assert naming in stated
    assert not list(Path().glob("out.*"))


def test_statistics_bound_a_huge_chunk_themselves():
    sparse_file("in.dat", 2**27)
    words = f"info in.dat {RAW} 2 --stats --chunk {FAR} --device cpu --threads 1"
    sigmill(*words.split(), preexec_fn=cap)


def test_taps_that_outgrow_the_memory_are_not_cut_short():
    if is_sanitized():
        pytest.skip("a sanitizer cannot run under a cap on memory")
    np.save("in.npy", noise(1, 9))
    np.save("taps.npy", np.full(6_000_000, -1e-101 / 3))  # 150 MB as text
    words = "run in.npy out.npy fir:@taps.npy --device cpu --threads 1"
    refused(*words.split(), status=1, naming="memory for the stages", preexec_fn=lambda: cap(150))

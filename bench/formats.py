"""Times opening and reading each file format, beside a plain read of the same bytes and pandas.

The files are in memory, and one thread reads them in blocks into the same array. Speeds are the
file's bytes over the least processor time of several runs. `info` is the whole program, on the
clock. Memory is the peak of `sigmill stats`, for the file and for one an eighth as long.
"""

import argparse
import ctypes
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas
import sigmill
from report import milliseconds, print_rows
from sigmill import _c as c
from sigmill._types import describe

CHANNELS, RATE = 64, 2048
BLOCK_BYTES = 1 << 22
TABLE_CHANNELS = 8

# Each makes a file of about that many bytes in a folder, and gives its name and its samples' file.
Maker = Callable[[Path, int], tuple[Path, Path]]


def counts(channels: int, values: int) -> np.typing.NDArray[np.int16]:
    """Whole seconds of interleaved noise."""
    samples = max(values // channels // RATE, 1) * RATE
    return np.random.default_rng(0).integers(-3000, 3000, (samples, channels), np.int16)


def written(name: str, value_bytes: int, data: str = "", dtype: str | None = None) -> Maker:
    def make(folder: Path, size: int) -> tuple[Path, Path]:
        values = counts(CHANNELS, size // value_bytes).T
        sigmill.write(folder / name, values, rate=RATE, dtype=dtype)
        return folder / name, folder / (data or name)

    return make


def raw_iq(name: str) -> Maker:
    def make(folder: Path, size: int) -> tuple[Path, Path]:
        counts(2, size // 2).tofile(folder / name)
        return folder / name, folder / name

    return make


def open_ephys(folder: Path, size: int) -> tuple[Path, Path]:
    channels = [{"channel_name": f"CH{i}", "bit_volts": 0.195, "units": "uV"} for i in range(384)]
    stream = {"folder_name": "probe/", "sample_rate": 30000, "channels": channels}
    (folder / "structure.oebin").write_text(json.dumps({"continuous": [stream]}))
    data = folder / "continuous/probe/continuous.dat"
    data.parent.mkdir(parents=True)
    counts(len(channels), size // 2).tofile(data)
    return folder, data


def numbers(form: str, scale: float) -> Callable[[Path, int], None]:
    def write(path: Path, size: int) -> None:
        values = counts(TABLE_CHANNELS, size // len(form % (-2999 * scale))) * scale
        rows = np.column_stack([np.arange(len(values)) / 1000, values])
        header = ",".join(["time", *(f"ch{i}" for i in range(TABLE_CHANNELS))])
        np.savetxt(path, rows, ["%.3f", *[form] * TABLE_CHANNELS], ",", header=header, comments="")

    return write


def dated(path: Path, size: int) -> None:
    frame = pandas.DataFrame(counts(2, size // 22) / 77, columns=["a", "b"]).assign(state="ok")
    frame.index = pandas.date_range("2024-01-01", periods=len(frame), freq="10ms", name="date")
    frame.to_csv(path, float_format="%.3f")


# Each writes about that many bytes, with a time in each row.
TABLES = {
    "4 decimals": numbers("%.4f", 1 / 77),
    "19 digits": numbers("%.18e", 1 / 77),
    "short integers": numbers("%d", 0.1),
    "dates and text": dated,
}

BINARY: dict[str, Maker] = {
    "wav": written("a.wav", 2),
    "npy": written("a.npy", 2, dtype="int16"),
    "edf": written("a.edf", 2),
    "bdf": written("a.bdf", 3),
    "openephys": open_ephys,
    "sigmf": written("a.sigmf-meta", 2, "a.sigmf-data", "int16"),
    "cu8": raw_iq("a.cu8"),
    "cs16": raw_iq("a.cs16"),
}


def least(work: Callable[[], object], repeats: int, clock: Callable[[], float]) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def plain_reader(path: Path) -> Callable[[], None]:
    block = bytearray(BLOCK_BYTES)

    def read() -> None:
        with path.open("rb", buffering=0) as file:
            while file.readinto(block):
                pass

    return read


def library_reader(path: Path) -> Callable[[], None]:
    """It opens the file too. Stored values go into a block of the layout that the file has."""
    dtype = sigmill.open(path).description.stored_dtype
    memory = np.zeros(BLOCK_BYTES // dtype.itemsize, dtype)

    def read() -> None:
        handle = ctypes.c_void_p()
        c.sgm_recording_open(os.fsencode(path), None, ctypes.byref(handle))
        signal = c.sgm_recording_signal(handle)
        channels, length = c.sgm_signal_channels(signal), c.sgm_signal_length(signal)
        is_planar, step = c.sgm_recording_layout(handle) == c.SGM_PLANAR, len(memory) // channels
        for first in range(0, length, step):
            flat = memory[: channels * min(step, length - first)]
            block = describe(
                flat.reshape(channels, -1) if is_planar else flat.reshape(-1, channels).T
            )
            block.type = c.sgm_signal_type(signal)
            c.sgm_recording_read(handle, first, block)
        c.sgm_recording_close(handle)

    return read


def peak_megabytes(program: Path, path: Path) -> str:
    """A child's peak starts from its parent's, so a small Python stands between."""
    measure = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    words = [str(program), "stats", str(path), "--device", "cpu", "--threads", "1", "--quiet"]
    peak = int(subprocess.check_output([sys.executable, "-c", measure, *words]).split()[-1])
    return f"{peak * (1 if sys.platform == 'darwin' else 1024) / 1e6:.0f}"


def speed(work: Callable[[], object], data: Path, repeats: int) -> float:
    return data.stat().st_size / least(work, repeats, time.process_time) / 1e6


def binary_row(name: str, asked: argparse.Namespace) -> list[str]:
    with tempfile.TemporaryDirectory(dir=asked.folder) as folder:
        small, _ = BINARY[name](Path(folder), asked.megabytes * 10**6 // 8)
        small_peak = peak_megabytes(asked.program, small)
    with tempfile.TemporaryDirectory(dir=asked.folder) as folder:
        path, data = BINARY[name](Path(folder), asked.megabytes * 10**6)
        words = [asked.program, "info", path]
        info = least(lambda: subprocess.check_output(words), asked.repeats, time.perf_counter)
        plain = speed(plain_reader(data), data, asked.repeats)
        ours = speed(library_reader(path), data, asked.repeats)
        peaks = f"{small_peak}, {peak_megabytes(asked.program, path)}"
    return [name, milliseconds(info), f"{ours:.0f}", f"{plain:.0f}", f"{ours / plain:.2f}", peaks]


def table_row(name: str, asked: argparse.Namespace) -> list[str]:
    with tempfile.TemporaryDirectory(dir=asked.folder) as folder:
        path = Path(folder) / "a.csv"
        TABLES[name](path, asked.megabytes * 10**6 // 8)
        dates = ["date"] if TABLES[name] is dated else None
        readers = library_reader(path), lambda: pandas.read_csv(path, parse_dates=dates)
        return [name, *(f"{speed(read, path, asked.repeats):.0f}" for read in readers)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", help=f"of {' '.join(BINARY)} csv; by default all")
    parser.add_argument("--program", type=Path, default=Path("build/sigmill"))
    parser.add_argument("--folder", help="where the files are made")
    parser.add_argument("--megabytes", type=int, default=400, help="a table has an eighth")
    parser.add_argument("--repeats", type=int, default=5)
    asked = parser.parse_args()
    names = asked.formats or [*BINARY, "csv"]
    if unknown := set(names) - {*BINARY, "csv"}:
        parser.error(f"there is no format {unknown.pop()}")
    sigmill.set_threads(1)
    if rows := [binary_row(name, asked) for name in names if name in BINARY]:
        heading = ["format", "info (ms)", "read (MB/s)", "plain (MB/s)", "ratio", "memory (MB)"]
        print_rows([heading, *rows])
    if "csv" in names:
        print()
        heading = ["table", "read (MB/s)", "pandas.read_csv (MB/s)"]
        print_rows([heading, *(table_row(name, asked) for name in TABLES)])


if __name__ == "__main__":
    main()

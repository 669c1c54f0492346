#!/usr/bin/env python3
"""Times the Python package, and prints a table.

On the CPU it runs from NumPy to NumPy on one thread, beside SciPy: on 64 channels of 2^19 samples,
and on one of 16,384. On CUDA it runs from CuPy to CuPy, beside the same job in `sigmill bench`.
Outputs are checked first, and figures are medians. The rows are in the python_*.py files here.
"""

import argparse
import importlib
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sigmill
from python_row import Row
from report import milliseconds, print_rows
from threadpoolctl import threadpool_limits

HERE = Path(__file__).resolve().parent
CPU_SHAPE = (64, 2**19)
GPU_SHAPE = (384, 2**19)
SHORT_LENGTH = 16384
FEW_CHANNELS = 4

# The C rows for complex samples have a third as many values as those for real ones.
GPU_COMPLEX_SHAPE = (128, 2**19)

# Loose, since the peer computes in float32 too. The tests hold the real bounds.
AGREEMENT = 1e-3

# Short calls are timed in batches that last this long.
BATCH_SECONDS = 0.02


def all_rows() -> Iterator[Row]:
    for path in sorted(HERE.glob("python_*.py")):
        yield from getattr(importlib.import_module(path.stem), "ROWS", ())


def noise(random: Any, shape: tuple[int, ...], is_complex: bool) -> Any:
    if is_complex:
        return noise(random, (*shape[:-1], 2 * shape[-1]), False).view("complex64")
    return random.default_rng(0).standard_normal(shape, dtype="float32")


def seconds(call: Callable[[], Any], repeats: int, wait: Callable[[], Any] = lambda: None) -> float:
    def batch(count: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(count):
            call()
        wait()
        return (time.perf_counter() - start) / count

    call()
    count = int(BATCH_SECONDS / batch(1)) + 1
    return statistics.median(batch(count) for _ in range(repeats))


def numbers_in(result: Any) -> Any:
    """All of them in a row, on the host."""
    if isinstance(result, dict):
        result = [result[key] for key in sorted(result)]
    if isinstance(result, list | tuple):
        return np.concatenate([[], *map(numbers_in, result)])
    return np.ravel(result.get() if hasattr(result, "get") else result)


def check(row: Row, ours: Any, theirs: Any) -> None:
    ours, theirs = numbers_in(row.part_of_ours(ours)), numbers_in(row.part_of_peers(theirs))
    if ours.size != theirs.size:
        sys.exit(f"{row.name}: the result has {ours.size} numbers, not {theirs.size}")
    if not np.linalg.norm(ours - theirs) <= AGREEMENT * np.linalg.norm(theirs):
        sys.exit(f"{row.name}: the result differs from the peer's")


def short_signal(row: Row) -> Any:
    shape = (FEW_CHANNELS, SHORT_LENGTH) if row.needs_channels else (SHORT_LENGTH,)
    return noise(np.random, shape, row.is_complex)


def cpu_table(rows: list[Row], repeats: int) -> list[list[str]]:
    table = [["function", "ms", "SciPy", "speed-up", "target", "short, ms", "SciPy", "speed-up"]]
    workloads = {kind: noise(np.random, CPU_SHAPE, kind) for kind in (False, True)}
    for row in rows:
        short = short_signal(row)
        check(row, row.ours(short), row.peer(short))
        cells = []
        for x in (workloads[row.is_complex], short):
            ours, peer = (seconds(partial(f, x), repeats) for f in (row.ours, row.peer))
            cells += [milliseconds(ours), milliseconds(peer), f"{peer / ours:.1f}"]
        table.append([row.name, *cells[:3], f"{row.target:g}", *cells[3:]])
    return table


def c_seconds(program: Path, device: str, names: list[str]) -> dict[str, float]:
    command = [str(program), "bench", "--json", "--device", device, *names]
    rows = json.loads(subprocess.check_output(command))["rows"]
    return {row["name"]: row["seconds"] for row in rows}


def gpu_table(rows: list[Row], repeats: int, in_c: dict[str, float]) -> list[list[str]]:
    import cupy

    table = [["function", "from CuPy, ms", "in C", "ratio"]]
    wait = cupy.cuda.get_current_stream().synchronize
    for row in (row for row in rows if row.c_row):
        short = short_signal(row)
        check(row, row.ours(cupy.asarray(short)), row.peer(short))
        x = noise(cupy.random, GPU_COMPLEX_SHAPE if row.is_complex else GPU_SHAPE, row.is_complex)
        ours = seconds(partial(row.ours, x), repeats, wait)
        c = in_c[str(row.c_row)]
        table.append([row.name, milliseconds(ours), milliseconds(c), f"{ours / c:.2f}"])
    return table


def print_fixed_costs(repeats: int) -> None:
    """A call on 64 samples is nearly all overhead: in C it takes under a microsecond."""
    x, taps = noise(np.random, (64,), False), np.ones(9, "float32")
    sections = sigmill.signal.butter(4, 0.2, output="sos")
    calls = {
        "lfilter": partial(sigmill.signal.lfilter, taps, 1.0, x),
        "sosfilt": partial(sigmill.signal.sosfilt, sections, x),
        "rfft": partial(sigmill.fft.rfft, x),
        "envelope": partial(sigmill.envelope, x, 8),
    }
    for name, call in calls.items():
        print(f"{name} of 64 samples: {1e6 * seconds(call, repeats):.1f} µs")
    for module in ("sigmill", "sigmill.signal"):
        script = f"import numpy, time; t = time.time(); import {module}; print(time.time() - t)"
        times = [float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(7)]
        print(f"import {module}, beyond NumPy: {milliseconds(statistics.median(times))} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--sigmill", type=Path, default=HERE.parent / "build" / "sigmill")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the rows that start so")
    parser.add_argument("--repeats", type=int, default=5, help="timings for each median")
    arguments = parser.parse_args()
    rows = [row for row in all_rows() if row.name.startswith(tuple(arguments.only or [""]))]
    if arguments.device == "cuda":
        in_c = c_seconds(arguments.sigmill, "cuda", [row.c_row for row in rows if row.c_row])
        print_rows(gpu_table(rows, arguments.repeats, in_c))
        return
    sigmill.set_threads(1)
    with threadpool_limits(1):
        print_fixed_costs(arguments.repeats)
        print()
        print_rows(cpu_table(rows, arguments.repeats))


if __name__ == "__main__":
    main()

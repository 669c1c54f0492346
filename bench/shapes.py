#!/usr/bin/env python3
"""Times the shapes that benchmarks flatter, and the choice of candidate for each.

The first table gives a sample's time over its time in the usual workload. Rows of an odd length are
not aligned. With --tune, a second gives the chosen candidate's time over the fastest one's, for the
rule of thumb and for `sigmill tune`, whose choices stay in the cache.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from report import print_rows

# The rows that a live stream runs on short blocks, and those that need a long signal.
STREAMED = ["fir-33", "fir-513", "sosfilt-3", "resample-1-12", "resample-160-147", "median-31"]
STREAMED += ["convert-to-float", "moments"]
ROWS = [*STREAMED, "sosfiltfilt-3", "envelope-2048", "stft-1024", "welch-1024", "channel-median"]
ROWS += ["peaks"]

BLOCK = 256

# Checking a longer channel against plain loops takes too long. This is 25 minutes of audio.
LONGEST = 2**26


@dataclass(frozen=True)
class Shape:
    channels: int
    samples: int
    layout: str = "planar"
    dtype: str = "float32"

    @property
    def flags(self) -> list[str]:
        size = ["--channel-count", str(self.channels), "--samples", str(self.samples)]
        return [*size, "--layout", self.layout, "--dtype", self.dtype]


@dataclass
class Timing:
    """Of one row in one shape."""

    seconds: dict[str, float]  # a sample's, for each candidate
    usual: str = ""
    tuned: str = ""

    def over_best(self, candidate: str) -> float:
        return self.seconds[candidate] / min(self.seconds.values())


def shapes_around(usual: Shape) -> dict[str, Shape]:
    total = usual.channels * usual.samples
    stereo = Shape(2, min(total, LONGEST) // 2)
    probe = Shape(385, total // 385 // 1024 * 1024)
    return {
        "usual": usual,
        "1 channel": Shape(1, min(total, LONGEST)),
        "2": stereo,
        "2, interleaved": replace(stereo, layout="interleaved"),
        "385": probe,
        "385, interleaved": replace(probe, layout="interleaved"),
        "odd length": replace(usual, samples=usual.samples - 1),
        "float64": replace(usual, dtype="float64"),
        f"blocks of {BLOCK}": replace(usual, samples=BLOCK),
    }


def output_of(arguments: argparse.Namespace, command: str, shape: Shape, *flags: str) -> str:
    rows = [row for row in arguments.only if shape.samples > BLOCK or row in STREAMED]
    words = [arguments.sigmill, command, "--device", arguments.device, *shape.flags, *flags]
    if arguments.device.startswith("cpu"):
        words += ["--threads", "1"]
    untuned = {"SIGMILL_TUNE": "off"} if command == "bench" else {}
    done = subprocess.run(
        [*words, *(rows or ["copy"])], stdout=subprocess.PIPE, env=os.environ | untuned, check=False
    )
    if done.returncode != 0:
        sys.exit(f"sigmill {command} ended with status {done.returncode} on {shape}")
    return done.stdout.decode()


def time_shape(arguments: argparse.Namespace, shape: Shape) -> dict[str, Timing]:
    flags = ["--json", "--seconds", str(arguments.seconds), *["--all-candidates"] * arguments.tune]
    timings: dict[str, Timing] = {}
    for row in json.loads(output_of(arguments, "bench", shape, *flags))["rows"]:
        timing = timings.setdefault(row["name"], Timing({}))
        timing.seconds[row["candidate"]] = row["seconds"] / (shape.channels * shape.samples)
        if row["chosen"]:
            timing.usual = row["candidate"]
    return timings


def measure(arguments: argparse.Namespace, shape: Shape) -> dict[str, Timing]:
    timings = time_shape(arguments, shape)
    if arguments.tune:
        choices = re.findall(r"^  (\S+): (\S+)$", output_of(arguments, "tune", shape), re.MULTILINE)
        for row, candidate in choices:
            timings[row].tuned = candidate
    print(shape, timings, file=sys.stderr)
    return timings


def print_shapes(rows: Sequence[str], timings: dict[str, dict[str, Timing]]) -> None:
    table = [["row", *timings]]
    for row in rows:
        usual = timings["usual"][row].seconds[timings["usual"][row].usual]
        times = [of[row].seconds[of[row].usual] if row in of else 0 for of in timings.values()]
        ratios = [f"{time / usual:.2f}" if time else "" for time in times[1:]]
        table.append([row, f"{1e12 * usual:.2f} ps", *ratios])
    print_rows(table)


def print_choices(timings: dict[str, dict[str, Timing]]) -> None:
    table = [["row and shape", "rule of thumb", "tuned", "the fastest"]]
    choices = 0
    for label, rows in timings.items():
        for row, timing in rows.items():
            if len(timing.seconds) < 2:
                continue
            choices += 1
            picked = timing.usual, timing.tuned
            if max(map(timing.over_best, picked)) > 1.1:
                cells = [f"{name} {timing.over_best(name):.2f}" for name in picked]
                table.append([f"{row}, {label}", *cells, min(timing.seconds, key=timing.over_best)])
    print(f"\nOf {choices} choices, these are over 10% slower than the fastest candidate:\n")
    print_rows(table, ends_in_text=True)


def parse_arguments() -> argparse.Namespace:
    program = Path(__file__).resolve().parents[1] / "build" / "sigmill"
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--device", default="cpu", help="cpu (the default), or any other")
    parser.add_argument("--sigmill", type=Path, default=program, help="the program to time")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=ROWS, metavar="ROW")
    parser.add_argument("--samples", type=int, default=2**19, help="of the usual workload's rows")
    parser.add_argument("--seconds", type=float, default=0.2, help="for each row and candidate")
    parser.add_argument("--tune", action="store_true", help="time every candidate, and the tuner")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    on_cpu = arguments.device.startswith("cpu")
    shapes = shapes_around(Shape(64 if on_cpu else 384, arguments.samples))
    timings = {label: measure(arguments, shape) for label, shape in shapes.items()}
    print_shapes(arguments.only, timings)
    if arguments.tune:
        print_choices(timings)


if __name__ == "__main__":
    main()

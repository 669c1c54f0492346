#!/usr/bin/env python3
"""Times Sigmill and other libraries on the same work, in one run, and prints a table.

Each peer's output is checked first, and its fastest method is reported, as a median. The floor is
the time that an operation's bytes take at the speed of the fastest copy in the run.

To add an operation, give its reference in operations.py, a method of the same name to each peer
that has it, and its cases below.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cpu_peers import CPU_PEERS
from gpu_peers import GPU_PEERS
from operations import AbsentError, Method, Peer, Samples, check

LENGTH = 2**19
CPU_CHANNELS = 64
GPU_CHANNELS = 384

# A method whose first timing is this many times the best so far is not timed again.
HOPELESS = 2


@dataclass(frozen=True)
class Case:
    operation: str
    size: int
    label: str


COPY = Case("copy", 0, "copy")
CASES = [
    COPY,
    *(Case("fir", n, f"FIR, {n} taps") for n in (9, 33, 129)),
    *(Case("envelope", n, f"envelope, width {n:,}") for n in (1, 2048, 32768)),
    Case("multiply", 0, "complex multiply"),
    *(Case("matmul", n, f"complex products, n = {n}") for n in (2, 4, 8, 16, 32, 64)),
    Case("channel_matrix", 384, "384 x 384 channel matrix"),
]


@dataclass(frozen=True)
class Timing:
    seconds: float
    method: str
    bytes_moved: int = 0  # known for Sigmill's


Timings = dict[Case, Timing]


def time_sigmill(program: Path, device: str, channels: int, cases: Sequence[Case]) -> Timings:
    names = {
        f"{case.operation}-{case.size}".removesuffix("-0").replace("_", "-"): case for case in cases
    }
    command = [str(program), "bench", "--json", "--device", device, *names]
    command += ["--channel-count", str(channels), "--samples", str(LENGTH)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"{program} bench ended with status {done.returncode}")
    rows = {row["name"]: row for row in json.loads(done.stdout)["rows"]}
    return {
        case: Timing(rows[name]["seconds"], rows[name]["candidate"] or "", rows[name]["bytes"])
        for name, case in names.items()
    }


def time_method(peer: Peer, method: Method, repeats: int, best: Timing | None) -> Timing:
    times = [peer.seconds(method.run)]
    if best is None or times[0] < HOPELESS * best.seconds:
        times += [peer.seconds(method.run) for _ in range(repeats - 1)]
    return Timing(statistics.median(times), method.name)


def time_peer(
    peer: Peer, samples: Samples, cases: Sequence[Case], repeats: int, notes: list[str]
) -> Timings:
    best: Timings = {}
    for case in (case for case in cases if hasattr(peer, case.operation)):
        for method in getattr(peer, case.operation)(case.size):
            try:
                check(peer, case.operation, case.size, method, samples)  # also the warm-up
            except (ValueError, RuntimeError, MemoryError) as error:
                notes.append(f"{peer.name}, {case.label}, {method.name} is left out: {error}")
                continue
            timing = time_method(peer, method, repeats, best.get(case))
            if case not in best or timing.seconds < best[case].seconds:
                best[case] = timing
    return best


def time_peers(
    on_cpu: bool, channels: int, cases: Sequence[Case], repeats: int, notes: list[str]
) -> dict[str, Timings]:
    samples = np.random.default_rng(0).standard_normal((channels, LENGTH), np.float32)
    timings = {}
    for kind in CPU_PEERS if on_cpu else GPU_PEERS:
        start: Callable[[Samples], Peer] = kind
        try:
            peer = start(samples)
        except (AbsentError, ImportError) as error:
            notes.append(f"{kind.name} is absent: {error}")
            continue
        print(f"timing {peer.name}", file=sys.stderr)
        timings[peer.name] = time_peer(peer, samples, cases, repeats, notes)
    return timings


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.{3 if seconds < 1e-3 else 2 if seconds < 1e-2 else 1}f}"


def table_row(case: Case, copy: float, ours: Timings, peers: dict[str, Timings]) -> list[str]:
    floor = copy * ours[case].bytes_moved / ours[COPY].bytes_moved
    seconds = ours[case].seconds
    row = [case.label, milliseconds(floor), milliseconds(seconds)]
    row += [f"{seconds / floor:.2f}", f"{seconds / copy:.2f}"]
    row += [milliseconds(peer[case].seconds) if case in peer else "" for peer in peers.values()]
    rivals = [(peer[case], name) for name, peer in peers.items() if case in peer]
    if not rivals:
        return [*row, "", ""]
    fastest, name = min(rivals, key=lambda rival: rival[0].seconds)
    return [*row, f"{fastest.seconds / seconds:.2f}", f"{name} {fastest.method}"]


def print_table(ours: Timings, peers: dict[str, Timings]) -> None:
    copy = min(each[COPY].seconds for each in (ours, *peers.values()) if COPY in each)
    head = ["operation, ms", "floor", "Sigmill", "/ floor", "/ copy", *peers]
    head += ["best peer / Sigmill", "best peer"]
    rows = [head, *(table_row(case, copy, ours, peers) for case in ours)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = "<" + ">" * (len(head) - 2) + "<"
    rule = [f"{':':{'->' if s == '>' else '-<'}{w}}" for s, w in zip(sides, widths, strict=True)]
    for row in (head, rule, *rows[1:]):
        cells = (f"{c:{s}{w}}" for c, s, w in zip(row, sides, widths, strict=True))
        print("|", " | ".join(cells), "|")


def parse_arguments() -> argparse.Namespace:
    program = Path(__file__).resolve().parents[1] / "build" / "sigmill"
    operations = sorted({case.operation for case in CASES})
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--device", default="cpu", help="cpu (the default), or any other")
    parser.add_argument("--sigmill", type=Path, default=program, help="the program to time")
    parser.add_argument("--ipp", help="IPP's prefix; by default $IPPROOT, or this Python's")
    parser.add_argument(
        "--only",
        choices=operations,
        nargs="+",
        default=operations,
        help="these operations, beside the copy",
    )
    parser.add_argument("--repeats", type=int, default=7, help="timings for each peer's median")
    arguments = parser.parse_args()
    if arguments.device == "auto":
        parser.error("--device must name a device, since that decides who the peers are")
    if not arguments.sigmill.is_file():
        parser.error(f"there is no {arguments.sigmill}; run make, or give --sigmill")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    if arguments.ipp:
        os.environ["IPPROOT"] = arguments.ipp
    on_cpu = arguments.device.startswith("cpu")
    channels = CPU_CHANNELS if on_cpu else GPU_CHANNELS
    cases = [case for case in CASES if case == COPY or case.operation in arguments.only]
    notes: list[str] = []
    ours = time_sigmill(arguments.sigmill.resolve(), arguments.device, channels, cases)
    peers = time_peers(on_cpu, channels, cases, arguments.repeats, notes)
    where = "one thread" if on_cpu else "on the device"
    print(f"{arguments.device}, {where}: {channels} channels of {LENGTH:,} float32 samples\n")
    print_table(ours, peers)
    for note in notes:
        print(f"\n{note}")


if __name__ == "__main__":
    main()

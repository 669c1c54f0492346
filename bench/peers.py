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
from report import milliseconds, print_rows

LENGTH = 2**19
CPU_CHANNELS = 64
GPU_CHANNELS = 384
FFT_LENGTHS = [64, 256, 1000, 1009, 1024, 3000, 4096, 4099, 8192, 16384, 30000, 44100, 65536, 65537]
FFT_LENGTHS += [2**20, 2**24]

# A method whose first timing is this many times the best so far is not timed again.
HOPELESS = 2


@dataclass(frozen=True)
class Case:
    operation: str
    size: int
    label: str

    @property
    def row(self) -> str:
        """Its name in `sigmill bench`."""
        return f"{self.operation}-{self.size}".removesuffix("-0").replace("_", "-")

    def is_named(self, name: str) -> bool:
        return f"{self.row}-".startswith(f"{name}-")


COPY = Case("copy", 0, "copy")
CASES = [
    COPY,
    *(Case("fir", n, f"FIR, {n:,} taps") for n in (9, 33, 129, 513, 2049, 33001)),
    Case("sosfilt", 3, "sosfilt, 3 sections"),
    Case("sosfiltfilt", 3, "sosfiltfilt, 3 sections"),
    Case("resample_1", 12, "resampling by 1/12"),
    Case("resample_160", 147, "resampling by 160/147"),
    *(Case("envelope", n, f"envelope, width {n:,}") for n in (1, 2048, 32768)),
    Case("reference_mean", 384, "mean reference"),
    Case("reference_median", 384, "median reference"),
    Case("reference_ring", 384, "median reference, rings of 16"),
    *(Case("median", n, f"running median, width {n:,}") for n in (5, 31, 1001)),
    Case("moments", 0, "mean, variance, min and max"),
    Case("channel_median", 0, "each channel's median"),
    Case("peaks", 0, "peaks by height and distance"),
    Case("covariance", 384, "covariance of 384 channels"),
    Case("chain", 2048, "int16, band-pass, median, envelope"),
    Case("multiply", 0, "complex multiply"),
    Case("mix", 0, "mix"),
    Case("fm", 0, "FM demodulation"),
    Case("teager", 0, "Teager-Kaiser energy"),
    *(Case("matmul", n, f"complex products, n = {n}") for n in (2, 4, 8, 16, 32, 64)),
    Case("channel_matrix", 384, "384 x 384 channel matrix"),
    *(Case("fft", n, f"FFT, {n:,}") for n in FFT_LENGTHS),
    *(Case("single_fft", n, f"one FFT, {n:,}") for n in FFT_LENGTHS),
    Case("stft", 1024, "STFT, 1,024"),
    Case("welch", 1024, "Welch, 1,024"),
]


@dataclass(frozen=True)
class Timing:
    seconds: float
    method: str
    # These are known for Sigmill's.
    bytes_moved: int = 0
    plan_seconds: float = 0


Timings = dict[Case, Timing]


def time_sigmill(arguments: argparse.Namespace, channels: int, cases: Sequence[Case]) -> Timings:
    program = arguments.sigmill.resolve()
    names = {case.row: case for case in cases}
    command = [str(program), "bench", "--json", "--device", arguments.device, *names]
    command += ["--channel-count", str(channels), "--samples", str(LENGTH)]
    command += ["--seconds", str(arguments.seconds)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        sys.exit(f"{program} bench ended with status {done.returncode}")
    return {
        names[row["name"]]: Timing(
            row["seconds"], row["candidate"] or "", row["bytes"], row["plan_seconds"]
        )
        for row in json.loads(done.stdout)["rows"]
    }


def time_method(peer: Peer, method: Method, repeats: int, best: Timing | None) -> Timing:
    times = [peer.seconds(method.run)]
    if best is None or times[0] / method.repeats < HOPELESS * best.seconds:
        times += [peer.seconds(method.run) for _ in range(repeats - 1)]
    return Timing(statistics.median(times) / method.repeats, method.name)


def time_peer(
    peer: Peer, samples: Samples, cases: Sequence[Case], repeats: int, notes: list[str]
) -> Timings:
    best: Timings = {}
    for case in (case for case in cases if hasattr(peer, case.operation)):
        for method in getattr(peer, case.operation)(case.size):
            try:
                method.prepare()
                check(peer, case.operation, case.size, method, samples)  # also the warm-up
            except (ValueError, RuntimeError, MemoryError) as error:
                notes.append(f"{peer.name}, {case.label}, {method.name} is left out: {error}")
                continue
            timing = time_method(peer, method, repeats, best.get(case))
            if case not in best or timing.seconds < best[case].seconds:
                best[case] = timing
        if case in best:
            print(
                f"{peer.name}, {case.label}: {milliseconds(best[case].seconds)} ms", file=sys.stderr
            )
    return best


def time_peers(
    kinds: Sequence[type[Peer]],
    channels: int,
    cases: Sequence[Case],
    repeats: int,
    notes: list[str],
) -> dict[str, Timings]:
    samples = np.random.default_rng(0).standard_normal((channels, LENGTH), np.float32)
    timings = {}
    for kind in (kind for kind in kinds if any(hasattr(kind, case.operation) for case in cases)):
        start: Callable[..., Peer] = kind
        try:
            peer = start(samples)
        except (AbsentError, ImportError, OSError) as error:
            notes.append(f"{kind.name} is absent: {error}")
            continue
        timings[peer.name] = time_peer(peer, samples, cases, repeats, notes)
    return timings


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
    print_rows([head, *(table_row(case, copy, ours, peers) for case in ours)], ends_in_text=True)


def print_summary(operation: str, ours: Timings, peers: dict[str, Timings]) -> None:
    """Sigmill's time over each peer's, across an operation's sizes."""
    for name, theirs in peers.items():
        cases = [case for case in theirs if case.operation == operation]
        ratios = {case.size: ours[case].seconds / theirs[case].seconds for case in cases}
        if len(ratios) > 1:
            worst = max(ratios, key=ratios.__getitem__)
            mean = statistics.geometric_mean(ratios.values())
            print(f"\n{operation}, Sigmill / {name} over {len(ratios)} lengths: ", end="")
            print(f"geometric mean {mean:.2f}, worst {ratios[worst]:.2f} at {worst:,}")
    plans = [
        f"{milliseconds(timing.plan_seconds)} at {case.size:,}"
        for case, timing in ours.items()
        if case.operation == operation
    ]
    if plans:
        print(f"\n{operation}, Sigmill's planning in ms:", "; ".join(plans))


def parse_arguments() -> argparse.Namespace:
    program = Path(__file__).resolve().parents[1] / "build" / "sigmill"
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--device", default="cpu", help="cpu (the default), or any other")
    parser.add_argument("--sigmill", type=Path, default=program, help="the program to time")
    parser.add_argument("--ipp", help="IPP's prefix; by default $IPPROOT, or this Python's")
    parser.add_argument(
        "--only",
        nargs="+",
        metavar="ROW",
        help="these rows beside the copy, as fft or fir-513; by default all",
    )
    parser.add_argument("--peers", nargs="+", metavar="NAME", help="these peers; by default all")
    parser.add_argument("--repeats", type=int, default=7, help="timings for each peer's median")
    parser.add_argument("--seconds", type=float, default=1, help="for each of Sigmill's rows")
    arguments = parser.parse_args()
    if arguments.device == "auto":
        parser.error("--device must name a device, since that decides who the peers are")
    if not arguments.sigmill.is_file():
        parser.error(f"there is no {arguments.sigmill}; run make, or give --sigmill")
    for name in arguments.only or ():
        if not any(case.is_named(name) for case in CASES):
            parser.error(f"{name} names no row; there are {', '.join(c.row for c in CASES)}")
    arguments.on_cpu = arguments.device.startswith("cpu")
    known = {kind.name: kind for kind in (CPU_PEERS if arguments.on_cpu else GPU_PEERS)}
    if not set(arguments.peers or ()) <= set(known):
        parser.error(f"the peers on this device are {', '.join(known)}")
    arguments.peers = [known[name] for name in arguments.peers or known]
    return arguments


def is_wanted(case: Case, names: Sequence[str] | None, on_cpu: bool) -> bool:
    if names:
        return case == COPY or any(map(case.is_named, names))
    return on_cpu or case.operation != "single_fft"  # a GPU would show only its launch


def main() -> None:
    arguments = parse_arguments()
    if arguments.ipp:
        os.environ["IPPROOT"] = arguments.ipp
    on_cpu = arguments.on_cpu
    channels = CPU_CHANNELS if on_cpu else GPU_CHANNELS
    cases = [case for case in CASES if is_wanted(case, arguments.only, on_cpu)]
    notes: list[str] = []
    ours = time_sigmill(arguments, channels, cases)
    for case, timing in ours.items():
        print(f"Sigmill, {case.label}: {milliseconds(timing.seconds)} ms", file=sys.stderr)
    peers = time_peers(arguments.peers, channels, cases, arguments.repeats, notes)
    where = "one thread" if on_cpu else "on the device"
    print(f"{arguments.device}, {where}: {channels} channels of {LENGTH:,} float32 samples\n")
    print_table(ours, peers)
    for operation in ("fft", "single_fft"):
        print_summary(operation, ours, peers)
    for note in notes:
        print(f"\n{note}")


if __name__ == "__main__":
    main()

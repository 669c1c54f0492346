#!/usr/bin/env python3
"""Times PeacoQC from a host array to its mask, beside the package peacoqc-rs if that is installed.

The run is synthetic, with a clog and a drift. Times are the least of several calls after a first
one. A GPU is set beside one core, whose mask it must give.
"""

import argparse
import importlib
import os
import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sigmill
from numpy.typing import NDArray
from report import milliseconds, print_rows

Events = NDArray[np.floating[Any]]
Call = Callable[[], Any]

# As shares of the run.
CLOG = (0.30, 0.32)
DRIFT_FROM = 0.9

# The run is made in small blocks, so that making it does not raise the peak of memory.
BLOCK = 4096


def synthetic_run(count: int, channels: int, dtype: str) -> Events:
    """Each channel has one to three populations, on a scale like arcsinh's."""
    random = np.random.default_rng(0)
    events = np.empty((count, channels), dtype)
    populations = 1 + np.arange(channels) % 3
    for first in range(0, count, BLOCK):
        block = events[first : first + BLOCK]
        at = (first + np.arange(len(block))) / count
        block[:] = random.normal(2 * random.integers(populations, size=block.shape), 0.35)
        block[(at >= CLOG[0]) & (at < CLOG[1]), ::2] -= 0.8
        block[:, -1] += 5 * np.maximum(at - DRIFT_FROM, 0)
    return events


def own_call(events: Events, device: str) -> Any:
    return sigmill.peacoqc(events, device=device).good


def peer_call(events: Events, threads: int) -> Call | None:
    """Its table is made beforehand, and is not timed."""
    os.environ["RAYON_NUM_THREADS"] = os.environ["POLARS_MAX_THREADS"] = str(threads)
    sys.path.remove(os.path.dirname(os.path.realpath(__file__)))  # this file has its name
    try:
        peer, polars = importlib.import_module("peacoqc"), importlib.import_module("polars")
    except ImportError:
        print("peacoqc-rs is not installed, and is left out.\n")
        return None
    names = [f"FL{number}-A" for number in range(events.shape[1])]
    table = polars.DataFrame(dict(zip(names, np.ascontiguousarray(events.T), strict=True)))
    ranges = dict.fromkeys(names, (float(events.min()), float(events.max())))
    return lambda: peer.run_qc(table, names, ranges).good_cells


def peak_bytes() -> int:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def timed(call: Call) -> tuple[float, float]:
    """On the clock, and of the processor."""
    start, used = time.perf_counter(), time.process_time()
    call()
    return time.perf_counter() - start, time.process_time() - used


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=1, help="to compute, or to feed a GPU")
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--channels", type=int, default=15)
    parser.add_argument("--dtype", choices=["float64", "float32"], default="float64")
    parser.add_argument("--repeats", type=int, default=7)
    return parser.parse_args()


def row_of(label: str, call: Call, threads: int, repeats: int, expected: Any) -> list[str]:
    sigmill.set_threads(threads)
    good = np.asarray(call())
    times = np.min([timed(call) for _ in range(repeats)], axis=0)
    removed, differing = f"{100 - 100 * good.mean():.2f}", f"{(good != expected).sum():,}"
    return [label, str(threads), *map(milliseconds, times), removed, differing]


def main() -> None:
    asked = arguments()
    events = synthetic_run(asked.events, asked.channels, asked.dtype)
    own = partial(own_call, events, asked.device)
    sigmill.set_threads(asked.threads)
    sigmill.peacoqc(events[:BLOCK], device=asked.device)  # loads the library and any driver
    before = peak_bytes()
    good = own()
    added = peak_bytes() - before
    if good[round(np.mean(CLOG) * asked.events)]:
        sys.exit("the clog was not found")

    calls: list[tuple[str, Call, int]] = [(f"Sigmill, {asked.device}", own, asked.threads)]
    if not asked.device.startswith("cpu"):
        calls.append(("Sigmill, cpu", partial(own_call, events, "cpu"), 1))
        if (calls[-1][1]() != good).any():
            sys.exit(f"the masks of {asked.device} and of the CPU differ")
    if peer := peer_call(events, asked.threads):
        calls.append(("peacoqc-rs", peer, asked.threads))
    print(f"{asked.events:,} events of {asked.channels} channels in {asked.dtype}\n")
    heading = ["program", "threads", "ms", "CPU ms", "removed, %", "events judged otherwise"]
    print_rows([heading, *(row_of(*call, asked.repeats, good) for call in calls)])
    print(
        f"\nSigmill added {added / 1e6:.0f} MB of memory to the events' {events.nbytes / 1e6:.0f}."
    )


if __name__ == "__main__":
    main()

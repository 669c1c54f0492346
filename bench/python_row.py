"""One row of the Python package's benchmark. Each bench/python_NAME.py lists some in ROWS."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Row:
    name: str
    ours: Callable[[Any], Any]  # of noise of [channels, samples], or of one channel's samples
    peer: Callable[[Any], Any]  # the same with SciPy or NumPy
    is_complex: bool = False
    needs_channels: bool = False  # it makes no sense for one channel
    target: float = 1.0  # times the peer's speed, on the CPU workload
    c_row: str | None = None  # the row of `sigmill bench` that does the same job
    # For the check alone, where the two results are not arranged alike.
    part_of_ours: Callable[[Any], Any] = lambda result: result
    part_of_peers: Callable[[Any], Any] = lambda result: result

"""What is measured: the operations, their right results, and how a peer offers them."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Call = Callable[[], Any]

# Looser than Sigmill's own bound, so that no peer loses its fastest method to rounding.
TOLERANCE = 1e-5


class AbsentError(Exception):
    """A peer cannot run here; the text says why."""


@dataclass(frozen=True)
class Method:
    """One way in which a peer does an operation. Only `run` is timed."""

    name: str
    run: Call
    # Turns what `run` returns into the operation's usual shape.
    arrange: Callable[[Any], Any] = lambda result: result
    # A FIR may be centred or causal, as the work is the same.
    centred: bool = False


Methods = Iterator[Method]


class Peer:
    """Another library. It has a generator of methods named after each operation that it can do."""

    name: str

    def seconds(self, run: Call) -> float:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)


def fir_taps(count: int) -> Samples:
    """Symmetric taps, which some peers run faster."""
    taps = np.hamming(count)
    return np.asarray(taps / taps.sum(), np.float32)


def fir_reference(row: NDArray[np.float64], count: int, method: Method) -> NDArray[Any]:
    first = (count - 1) // 2 if method.centred else 0
    return np.convolve(row, fir_taps(count))[first : first + len(row)]


def envelope_reference(row: NDArray[np.float64], columns: int, _: Method) -> NDArray[Any]:
    split = row.reshape(columns, -1)
    return np.stack([split.min(axis=1), split.max(axis=1)], axis=1)


@dataclass(frozen=True)
class Operation:
    """The right result for one channel, and the error that is allowed."""

    reference: Callable[[NDArray[np.float64], int, Method], NDArray[Any]]
    tolerance: float = 0


OPERATIONS = {
    "copy": Operation(lambda row, _size, _method: row),
    "fir": Operation(fir_reference, TOLERANCE),
    "envelope": Operation(envelope_reference),
}


def check(peer: Peer, operation: str, size: int, method: Method, samples: Samples) -> None:
    """Runs the method once, and raises ValueError unless three of its channels are right."""
    result = method.arrange(method.run())
    for channel in (0, len(samples) // 2, len(samples) - 1):
        wanted = OPERATIONS[operation].reference(samples[channel].astype(np.float64), size, method)
        got = peer.to_host(result[channel])
        if got.shape != wanted.shape:
            raise ValueError(f"a channel has shape {got.shape}, not {wanted.shape}")
        error = np.linalg.norm(got - wanted) / np.linalg.norm(wanted)
        if not error <= OPERATIONS[operation].tolerance:
            raise ValueError(f"channel {channel} has a relative error of {error:.1e}")

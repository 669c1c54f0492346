"""What is measured: the operations, their right results, and how a peer offers them."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.ndimage
import scipy.signal
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Call = Callable[[], Any]

# Looser than Sigmill's own bound, so that no peer loses its fastest method to rounding.
TOLERANCE = 1e-5

# CuPy's recursive filters lose 2e-4 in float32, and are timed all the same.
RECURSIVE_TOLERANCE = 1e-3

# Past this many taps no direct filter wins, and some take minutes.
MOST_DIRECT_TAPS = 256

# The chain's filter, and how many of its columns are checked, since SciPy takes long over them all.
SPIKE_BAND = scipy.signal.butter(3, [300, 6000], "bandpass", fs=30000, output="sos")
CHECKED_COLUMNS = 64

# The GPU peers sort each window of a running median, which past this width takes them too long.
MOST_SORTED_WIDTH = 127


# In the noise's standard deviations, and in samples.
PEAK_HEIGHT = 3
PEAK_DISTANCE = 30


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
    # What takes less time than a call from Python is done many times in one `run`.
    repeats: int = 1
    # Is called once, before `run`, and is not timed.
    prepare: Call = lambda: None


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


class ArrayPeer(Peer):
    """A library with NumPy's interface, whose `x` holds the samples."""

    x: Any
    numpy: Any
    signal: Any

    def product(self, name: str, a: Any, b: Any) -> Method:
        function = getattr(self.numpy, name)
        return Method(name, partial(function, a, b, out=function(a, b)))

    def multiply(self, _: int) -> Methods:
        yield self.product("multiply", *complex_operands(self.x))

    def mix(self, _: int) -> Methods:
        """The oscillator is made beforehand, in the peer's favour."""
        x = complex_operands(self.x)[0]
        wave = oscillator(self.numpy, 0, x.size).astype(np.complex64).reshape(x.shape)
        yield self.product("multiply", x, wave)

    def fm(self, _: int) -> Methods:
        yield Method("angle", partial(demodulated, self.numpy, complex_operands(self.x)[0]))

    def teager(self, _: int) -> Methods:
        yield Method("slices", partial(inner_energy, self.x))

    def matmul(self, side: int) -> Methods:
        yield self.product("matmul", *complex_operands(self.x, side))

    def channel_matrix(self, channels: int) -> Methods:
        yield self.product("matmul", *mixing_operands(self.x, channels))

    def recursive(self, name: str, count: int) -> Methods:
        """float32 sections keep the arithmetic in float32, which is the faster."""
        sections = self.numpy.asarray(spike_band(count), "float32")
        yield Method(name, partial(getattr(self.signal, name), sections, self.x))

    def sosfilt(self, count: int) -> Methods:
        return self.recursive("sosfilt", count)

    def sosfiltfilt(self, count: int) -> Methods:
        return self.recursive("sosfiltfilt", count)

    def resample(self, up: int, down: int) -> Methods:
        yield Method("resample_poly", partial(self.signal.resample_poly, self.x, up, down, axis=1))

    def resample_1(self, down: int) -> Methods:
        return self.resample(1, down)

    def resample_160(self, down: int) -> Methods:
        return self.resample(160, down)

    def chain(self, columns: int) -> Methods:
        numpy, counts = self.numpy, probe_operand(self.x)
        sections = numpy.asarray(SPIKE_BAND, np.float32)

        def run(median: Callable[[Any], Any]) -> Any:
            x = numpy.ascontiguousarray(counts.T, np.float32)
            y = self.signal.sosfiltfilt(sections, x[:-1])
            y -= median(y)
            splits = (part.reshape(len(part), columns, -1) for part in (y, x[-1:]))
            return numpy.concatenate([numpy.stack([s.min(2), s.max(2)], 2) for s in splits])

        for name, median in self.medians():
            yield Method(
                f"sosfiltfilt, {name}, min, max",
                partial(run, median),
                lambda result: result[:, :CHECKED_COLUMNS],
            )

    def medians(self) -> Iterator[tuple[str, Callable[[Any], Any]]]:
        """The ways to take a median across channels."""
        yield "median", partial(self.numpy.median, axis=0)

    def referenced(self, statistic: str, channels: int) -> Method:
        x, function = regrouped(self.x, channels), getattr(self.numpy, statistic)
        y = self.numpy.zeros_like(x)
        return Method(statistic, lambda: self.numpy.subtract(x, function(x, axis=0), out=y))

    def reference_mean(self, channels: int) -> Methods:
        yield self.referenced("mean", channels)

    def reference_median(self, channels: int) -> Methods:
        yield self.referenced("median", channels)

    def reference_ring(self, channels: int) -> Methods:
        x = regrouped(self.x, channels)
        y = self.numpy.zeros_like(x)
        members = [self.numpy.asarray(ring) for ring in rings(channels)]

        def run() -> Any:
            for row, ring, out in zip(x, members, y, strict=True):
                self.numpy.subtract(row, self.numpy.median(x[ring], axis=0), out=out)
            return y

        yield Method("median", run)

    def moments(self, _: int) -> Methods:
        x = self.x
        stacked = partial(self.numpy.stack, axis=1)
        yield Method("four calls", lambda: (x.mean(1), x.var(1), x.min(1), x.max(1)), stacked)

    def channel_median(self, _: int) -> Methods:
        yield Method("median", partial(self.numpy.median, self.x, axis=1, keepdims=True))

    def peaks(self, _: int) -> Methods:
        find = partial(self.signal.find_peaks, height=PEAK_HEIGHT, distance=PEAK_DISTANCE)
        yield Method("find_peaks", lambda: [find(row)[0] for row in self.x])

    def covariance(self, channels: int) -> Methods:
        """The bare product is what BLAS does of it, and is right only for means near 0."""
        x = regrouped(self.x, channels)
        yield Method("product, not centred", lambda: x @ x.T, lambda y: y / x.shape[1])

    def stft(self, segment: int) -> Methods:
        run = partial(self.signal.stft, self.x, nperseg=segment)
        yield Method("stft", run, lambda result: result[2].swapaxes(1, 2))

    def welch(self, segment: int) -> Methods:
        run = partial(self.signal.welch, self.x, nperseg=segment)
        yield Method("welch", run, lambda result: result[1])


def fir_taps(count: int) -> Samples:
    """Symmetric taps, which some peers run faster."""
    taps = np.hamming(count)
    return np.asarray(taps / taps.sum(), np.float32)


def spike_band(sections: int) -> NDArray[np.float64]:
    return np.asarray(scipy.signal.butter(sections, (300, 6000), "band", fs=30000, output="sos"))


def complex_count(values: int) -> int:
    """As in `sigmill bench`: a third of the workload, rounded down to a power of two."""
    return 1 << (values // 3).bit_length() - 1


def complex_operands(samples: Any, side: int = 0) -> tuple[Any, Any]:
    """The two ends of a NumPy or CuPy workload, as complex rows or square matrices."""
    numbers = samples.reshape(-1).view(np.complex64)
    count = complex_count(samples.size) // (4 if side else 1)
    shape = (-1, side, side) if side else (-1, 2**16)
    return numbers[:count].reshape(shape), numbers[-count:].reshape(shape)


def fft_operand(samples: Any, length: int) -> Any:
    """The start of a NumPy or CuPy workload, as complex rows of that length."""
    rows = max(complex_count(samples.size) // length, 1)
    return samples.reshape(-1).view(np.complex64)[: rows * length].reshape(rows, length)


def regrouped(samples: Any, channels: int) -> Any:
    """The workload as that many channels."""
    flat = samples.reshape(-1)
    return flat[: len(flat) // channels * channels].reshape(channels, -1)


def mixing_operands(samples: Any, channels: int) -> tuple[Any, Any]:
    """A channel matrix, and the workload as that many channels."""
    matrix = samples.reshape(-1)[-(channels**2) :].reshape(channels, channels)
    return matrix, regrouped(samples, channels)


def rings(channels: int) -> list[NDArray[np.intp]]:
    """As in `sigmill bench`: those 30 to 100 micrometres from each site of two columns."""
    sites = 32 * (np.arange(channels) % 2) + 20j * (np.arange(channels) // 2)
    distances = np.abs(sites - sites[:, None])
    return [np.flatnonzero((row > 30) & (row <= 100)) for row in distances]


def probe_operand(samples: Any) -> Any:
    """A NumPy or CuPy workload as interleaved int16, with its first channel again as the sync."""
    rows = [*range(len(samples)), 0]
    return (1000 * samples[rows]).astype(np.int16).T.copy(order="C")


def oscillator(numpy: Any, first: int, count: int) -> Any:
    """123,457 Hz at 2.4 MHz, as in `sigmill bench`."""
    turns = numpy.arange(first, first + count) * 123457 % 2400000 / 2400000
    return numpy.exp(2j * np.pi * turns)


def demodulated(numpy: Any, x: Any) -> Any:
    """Without each row's first value, which would cost the peer a copy."""
    return numpy.angle(x[..., 1:] * x[..., :-1].conj())


def inner_energy(x: Any) -> Any:
    """Likewise without the two ends."""
    return x[..., 1:-1] * x[..., 1:-1] - x[..., :-2] * x[..., 2:]


def fir_reference(samples: Samples, row: int, count: int, method: Method) -> NDArray[Any]:
    first = (count - 1) // 2 if method.centred else 0
    full = scipy.signal.convolve(samples[row].astype(np.float64), fir_taps(count).astype(float))
    return np.asarray(full[first : first + samples.shape[1]])


def recursive_reference(samples: Samples, row: int, count: int, method: Method) -> NDArray[Any]:
    run = getattr(scipy.signal, method.name)
    return np.asarray(run(spike_band(count), samples[row].astype(np.float64)))


def resample_reference(up: int, samples: Samples, row: int, down: int, _: Method) -> NDArray[Any]:
    return np.asarray(scipy.signal.resample_poly(samples[row].astype(np.float64), up, down))


def envelope_reference(samples: Samples, row: int, columns: int, _: Method) -> NDArray[Any]:
    split = samples[row].reshape(columns, -1)
    return np.stack([split.min(axis=1), split.max(axis=1)], axis=1)


def chain_reference(samples: Samples, row: int, columns: int, method: Method) -> NDArray[Any]:
    checked = samples.shape[1] // columns * CHECKED_COLUMNS
    x = probe_operand(samples[:, : 2 * checked]).T.astype(np.float64)
    y = scipy.signal.sosfiltfilt(SPIKE_BAND, x[:-1])
    x[:-1] = y - np.median(y, axis=0)
    return envelope_reference(x[:, :checked], row, CHECKED_COLUMNS, method)


def common_reference(
    statistic: Any, samples: Samples, row: int, channels: int, _: Method
) -> NDArray[Any]:
    x = regrouped(samples, channels)
    return np.asarray(x[row] - statistic(x, axis=0))


def ring_reference(samples: Samples, row: int, channels: int, _: Method) -> NDArray[Any]:
    x = regrouped(samples, channels)
    return np.asarray(x[row] - np.median(x[rings(channels)[row]], axis=0))


def median_reference(samples: Samples, row: int, width: int, _: Method) -> NDArray[Any]:
    return np.asarray(scipy.ndimage.median_filter(samples[row], width, mode="constant"))


def moments_reference(samples: Samples, row: int, _size: int, _: Method) -> NDArray[Any]:
    x = samples[row].astype(np.float64)
    return np.array([x.mean(), x.var(), x.min(), x.max()])


def middle_reference(samples: Samples, row: int, _size: int, _: Method) -> NDArray[Any]:
    return np.asarray(np.median(samples[row].astype(np.float64), keepdims=True))


def peaks_reference(samples: Samples, row: int, _size: int, _: Method) -> NDArray[Any]:
    return np.asarray(scipy.signal.find_peaks(samples[row], PEAK_HEIGHT, None, PEAK_DISTANCE)[0])


def product_reference(samples: Samples, row: int, channels: int, _: Method) -> NDArray[Any]:
    x = regrouped(samples, channels)
    return np.asarray(np.einsum("t,kt", x[row], x, dtype=np.float64) / x.shape[1])


def multiply_reference(samples: Samples, row: int, _size: int, _: Method) -> NDArray[Any]:
    a, b = complex_operands(samples)
    return np.asarray(a[row].astype(np.complex128) * b[row])


def mix_reference(samples: Samples, row: int, _size: int, _: Method) -> NDArray[Any]:
    x = complex_operands(samples)[0]
    return np.asarray(x[row] * oscillator(np, row % len(x) * x.shape[1], x.shape[1]))


def fm_reference(samples: Samples, row: int, _size: int, _: Method) -> NDArray[Any]:
    return np.asarray(demodulated(np, complex_operands(samples)[0][row].astype(np.complex128)))


def teager_reference(samples: Samples, row: int, _size: int, _: Method) -> NDArray[Any]:
    return np.asarray(inner_energy(samples[row].astype(np.float64)))


def matmul_reference(samples: Samples, row: int, side: int, _: Method) -> NDArray[Any]:
    a, b = complex_operands(samples, side)
    return np.asarray(a[row].astype(np.complex128) @ b[row])


def mixing_reference(samples: Samples, row: int, channels: int, _: Method) -> NDArray[Any]:
    matrix, signals = mixing_operands(samples, channels)
    return np.asarray(np.einsum("k,kt", matrix[row], signals, dtype=np.float64))


def fft_reference(samples: Samples, row: int, length: int, _: Method) -> NDArray[Any]:
    return np.fft.fft(fft_operand(samples, length)[row].astype(np.complex128))


def single_fft_reference(samples: Samples, _row: int, length: int, method: Method) -> NDArray[Any]:
    return fft_reference(samples, 0, length, method)


def stft_reference(samples: Samples, row: int, segment: int, _: Method) -> NDArray[Any]:
    return np.asarray(scipy.signal.stft(samples[row].astype(np.float64), nperseg=segment)[2].T)


def welch_reference(samples: Samples, row: int, segment: int, _: Method) -> NDArray[Any]:
    return np.asarray(scipy.signal.welch(samples[row].astype(np.float64), nperseg=segment)[1])


@dataclass(frozen=True)
class Operation:
    """The right result for one index of the first axis, and the error that is allowed."""

    reference: Callable[[Samples, int, int, Method], NDArray[Any]]
    tolerance: float = 0


OPERATIONS = {
    "copy": Operation(lambda samples, row, _size, _method: np.asarray(samples[row])),
    "fir": Operation(fir_reference, TOLERANCE),
    "sosfilt": Operation(recursive_reference, RECURSIVE_TOLERANCE),
    "sosfiltfilt": Operation(recursive_reference, RECURSIVE_TOLERANCE),
    "resample_1": Operation(partial(resample_reference, 1), TOLERANCE),
    "resample_160": Operation(partial(resample_reference, 160), TOLERANCE),
    "envelope": Operation(envelope_reference),
    "reference_mean": Operation(partial(common_reference, np.mean), TOLERANCE),
    "reference_median": Operation(partial(common_reference, np.median), TOLERANCE),
    "reference_ring": Operation(ring_reference, TOLERANCE),
    "median": Operation(median_reference),
    "moments": Operation(moments_reference, TOLERANCE),
    "channel_median": Operation(middle_reference, TOLERANCE),
    "peaks": Operation(peaks_reference),
    "covariance": Operation(product_reference, TOLERANCE),
    "chain": Operation(chain_reference, RECURSIVE_TOLERANCE),
    "multiply": Operation(multiply_reference, TOLERANCE),
    "mix": Operation(mix_reference, TOLERANCE),
    "fm": Operation(fm_reference, TOLERANCE),
    "teager": Operation(teager_reference, TOLERANCE),
    "matmul": Operation(matmul_reference, TOLERANCE),
    "channel_matrix": Operation(mixing_reference, TOLERANCE),
    "fft": Operation(fft_reference, TOLERANCE),
    "single_fft": Operation(single_fft_reference, TOLERANCE),
    "stft": Operation(stft_reference, TOLERANCE),
    "welch": Operation(welch_reference, TOLERANCE),
}


def check(peer: Peer, operation: str, size: int, method: Method, samples: Samples) -> None:
    """Runs the method once, and raises ValueError unless its first and last rows are right."""
    result = method.arrange(method.run())
    for row in (0, -1):
        wanted = OPERATIONS[operation].reference(samples, row, size, method)
        got = peer.to_host(result[row])
        if got.shape != wanted.shape:
            raise ValueError(f"a row has shape {got.shape}, not {wanted.shape}")
        error = np.linalg.norm(got - wanted) / np.linalg.norm(wanted)
        if not error <= OPERATIONS[operation].tolerance:
            raise ValueError(f"row {row} has a relative error of {error:.1e}")

"""The peers on one CPU thread."""

import os
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from compiled import Compiled
from operations import (
    MOST_DIRECT_TAPS,
    AbsentError,
    ArrayPeer,
    Method,
    Methods,
    Peer,
    Samples,
    complex_operands,
    fft_operand,
    fir_taps,
)

# A single transform is repeated until it has covered this many values.
REPEATED_VALUES = 2**20


def blank(*shape: int) -> Samples:
    """An output of NaNs, so that nothing passes by leaving it alone, aligned to a cache line."""
    count = int(np.prod(shape))
    room = np.full(count + 16, np.nan, np.float32)
    first = -room.ctypes.data % 64 // room.itemsize
    return room[first : first + count].reshape(shape)


class SciPy(ArrayPeer):
    name = "SciPy/NumPy"
    numpy = np

    def __init__(self, samples: Samples) -> None:
        self.x = samples
        self.signal = import_module("scipy.signal")
        self.fourier = import_module("scipy.fft")
        self.ndimage = import_module("scipy.ndimage")
        import_module("threadpoolctl").threadpool_limits(1)

    def copy(self, _: int) -> Methods:
        y = blank(*self.x.shape)
        yield Method("copyto", lambda: np.copyto(y, self.x), lambda _: y)

    def fir(self, count: int) -> Methods:
        x, taps, y = self.x, fir_taps(count), blank(*self.x.shape)

        def each_row(convolve: Any) -> Samples:
            for row, out in zip(x, y, strict=True):
                out[:] = convolve(row, taps, "same")
            return y

        convolve1d = partial(self.ndimage.convolve1d, x, taps, output=y, mode="constant")
        if count <= MOST_DIRECT_TAPS:
            yield Method("ndimage.convolve1d", convolve1d, centred=True)
            yield Method("numpy.convolve", partial(each_row, np.convolve), centred=True)
        yield Method("oaconvolve", partial(each_row, self.signal.oaconvolve), centred=True)

    def envelope(self, columns: int) -> Methods:
        split = self.x.reshape(len(self.x), columns, -1)
        starts = np.arange(columns) * split.shape[2]
        pairs = partial(np.stack, axis=2)
        yield Method("min, max", lambda: (split.min(axis=2), split.max(axis=2)), pairs)
        yield Method(
            "reduceat",
            lambda: [pick.reduceat(self.x, starts, axis=1) for pick in (np.minimum, np.maximum)],
            pairs,
        )

    def median(self, width: int) -> Methods:
        # SciPy's fast method takes only arrays of one axis.
        y = blank(*self.x.shape)

        def run() -> Samples:
            for row, out in zip(self.x, y, strict=True):
                self.ndimage.median_filter(row, width, output=out, mode="constant")
            return y

        yield Method("ndimage.median_filter", run)

    def fft(self, length: int) -> Methods:
        yield Method("fft", partial(self.fourier.fft, fft_operand(self.x, length)))

    def single_fft(self, length: int) -> Methods:
        x, repeats = fft_operand(self.x, length)[:1], max(REPEATED_VALUES // length, 1)

        def run() -> Any:
            for _ in range(repeats):
                y = self.fourier.fft(x)
            return y

        yield Method("fft", run, repeats=repeats)


class TsDownsample(Peer):
    name = "tsdownsample"

    def __init__(self, samples: Samples) -> None:
        self.x = samples
        self.sampler = import_module("tsdownsample").MinMaxDownsampler()

    def envelope(self, columns: int) -> Methods:
        # It finds the positions of the extremes. Looking up their values is not counted.
        flat, channels = self.x.ravel(), len(self.x)
        yield Method(
            "MinMaxDownsampler",
            partial(self.sampler.downsample, flat, n_out=2 * channels * columns),
            lambda positions: np.sort(flat[positions].reshape(channels, columns, 2)),
        )


class Native(Peer):
    """A C library."""

    def __init__(self, samples: Samples, source: str, flags: list[str]) -> None:
        self.x = samples
        self.library = Compiled([os.environ.get("CC", "cc"), "-O2", "-fPIC"], source, flags)

    def call(self, function: str, y: Samples, *arguments: int | Samples) -> Samples:
        values = (self.x, y, *arguments)
        self.library.call(function, *(v if isinstance(v, int) else v.ctypes.data for v in values))
        return y

    def filter(self, name: str, function: str, count: int, *settings: int) -> Method:
        y, taps = blank(*self.x.shape), fir_taps(count)
        return Method(name, partial(self.call, function, y, *y.shape, taps, count, *settings))


class Ipp(Native):
    name = "IPP"

    def __init__(self, samples: Samples) -> None:
        prefix = os.environ.get("IPPROOT", sys.prefix)
        archives = [f"{prefix}/lib/lib{name}.a" for name in ("ipps", "ippvm", "ippcore")]
        if not Path(archives[0]).exists():
            raise AbsentError(f"not in {prefix}; install ipp-devel and ipp-static, or give --ipp")
        super().__init__(samples, "ipp.c", [f"-I{prefix}/include", *archives])

    def fir(self, count: int) -> Methods:
        if count <= MOST_DIRECT_TAPS:
            yield self.filter("FIRSR direct", "fir", count, 1)
        yield self.filter("FIRSR FFT", "fir", count, 2)

    def envelope(self, columns: int) -> Methods:
        channels, length = self.x.shape
        y = blank(channels, columns, 2)
        run = partial(self.call, "envelope", y, channels * columns, length // columns)
        yield Method("MinMax", run)


class Volk(Native):
    name = "VOLK"

    def __init__(self, samples: Samples) -> None:
        super().__init__(samples, "volk.c", ["-lvolk"])

    def fir(self, count: int) -> Methods:
        if count > MOST_DIRECT_TAPS:
            return
        for multiple in (1, 16, 32):
            yield self.filter(f"dot_prod, taps padded to {multiple}", "fir_dot", count, multiple)
        yield self.filter("multiply and add", "fir_blocks", count, 2048)

    def multiply(self, _: int) -> Methods:
        a, b = complex_operands(self.x)
        y = blank(len(a), 2 * a.shape[1])
        run = partial(self.call, "multiply", y, b, a.size)
        yield Method("multiply_32fc", run, lambda y: y.view(np.complex64))


class Liquid(Native):
    name = "liquid-dsp"

    def __init__(self, samples: Samples) -> None:
        super().__init__(samples, "liquid.c", ["-lliquid"])

    def fir(self, count: int) -> Methods:
        if count <= MOST_DIRECT_TAPS:
            yield self.filter("firfilt", "fir_direct", count)
        for block in [2**n for n in range(7, 20, 2) if 2**n >= count - 1][:3]:
            yield self.filter(f"fftfilt, blocks of {block}", "fir_fft", count, block)


class Fftw(Native):
    name = "FFTW"

    def __init__(self, samples: Samples) -> None:
        super().__init__(samples, "fftw.c", ["-lfftw3f"])

    def transform(self, name: str, values: Any, rows_a_plan: int, repeats: int = 1) -> Method:
        rows, length = values.shape
        x, y = (blank(rows, 2 * length).view(np.complex64) for _ in range(2))
        call = partial(self.library.call, "run", x.ctypes.data, y.ctypes.data)
        steps = (repeats, 0) if repeats > 1 else (rows // rows_a_plan, rows_a_plan * length)

        def prepare() -> None:
            self.library.call("plan", x.ctypes.data, y.ctypes.data, rows_a_plan, length)
            x[:], y[:] = values, np.nan

        return Method(name, partial(call, *steps), lambda _: y, repeats=repeats, prepare=prepare)

    def fft(self, length: int) -> Methods:
        values = fft_operand(self.x, length)
        yield self.transform("measured, all rows", values, len(values))
        # A plan serves only rows that are aligned as its own was.
        if len(values) > 1 and length % 2 == 0:
            yield self.transform("measured, row by row", values, 1)

    def single_fft(self, length: int) -> Methods:
        repeats = max(REPEATED_VALUES // length, 1)
        yield self.transform("measured", fft_operand(self.x, length)[:1], 1, repeats)


CPU_PEERS = (SciPy, Fftw, Ipp, Volk, Liquid, TsDownsample)

"""The peers on one CPU thread."""

import ctypes
import os
import subprocess
import sys
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from operations import (
    AbsentError,
    ArrayPeer,
    Method,
    Methods,
    Peer,
    Samples,
    complex_operands,
    fir_taps,
)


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
    """A C library, behind a file in native/ that is compiled for the run."""

    def __init__(self, samples: Samples, source: str, flags: list[str]) -> None:
        self.x = samples
        path = Path(__file__).parent / "native" / source
        with tempfile.TemporaryDirectory() as folder:
            library = f"{folder}/peer.so"
            command = [os.environ.get("CC", "cc"), "-O2", "-shared", "-fPIC", str(path), *flags]
            done = subprocess.run(
                [*command, "-o", library], capture_output=True, text=True, check=False
            )
            if done.returncode != 0:
                errors = (line for line in done.stderr.splitlines() if "error" in line)
                raise AbsentError(next(errors, done.stderr).rpartition("error: ")[2])
            self.library = ctypes.CDLL(library)

    def call(self, function: str, y: Samples, *arguments: int | Samples) -> Samples:
        passed = [
            ctypes.c_int64(value) if isinstance(value, int) else ctypes.c_void_p(value.ctypes.data)
            for value in (self.x, y, *arguments)
        ]
        status = self.library[function](*passed)
        if status != 0:
            raise RuntimeError(f"{function} returned {status}")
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
        yield self.filter("firfilt", "fir_direct", count)
        for block in (size for size in (128, 512, 2048) if size >= count - 1):
            yield self.filter(f"fftfilt, blocks of {block}", "fir_fft", count, block)


CPU_PEERS = (SciPy, Ipp, Volk, Liquid, TsDownsample)

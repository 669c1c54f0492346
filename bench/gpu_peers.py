"""The peers on a CUDA device. Their input is on the device, and their output stays there.

A timed call is queued behind another, so that its launch is hidden as those of `sigmill bench` are.
"""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from compiled import Compiled
from numpy.typing import NDArray
from operations import (
    MOST_DIRECT_TAPS,
    MOST_SORTED_WIDTH,
    AbsentError,
    ArrayPeer,
    Call,
    Method,
    Methods,
    Peer,
    Samples,
    complex_operands,
    fft_operand,
    fir_taps,
    mixing_operands,
    regrouped,
    rings,
)


class OnCuPy(Peer):
    """A peer that works on CuPy's arrays."""

    def __init__(self, samples: Samples) -> None:
        self.cupy = import_module("cupy")
        if not self.cupy.cuda.is_available():
            raise AbsentError("it finds no CUDA device")
        self.x = self.cupy.asarray(samples)

    def seconds(self, run: Call) -> float:
        start, end = self.cupy.cuda.Event(), self.cupy.cuda.Event()
        run()
        start.record()
        run()
        end.record()
        end.synchronize()
        return float(self.cupy.cuda.get_elapsed_time(start, end)) / 1000

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())

    def fft_arrays(self, length: int) -> tuple[Any, Any]:
        x = fft_operand(self.x, length)
        return x, self.cupy.zeros_like(x)


class CuPy(OnCuPy, ArrayPeer):
    name = "CuPy"

    def __init__(self, samples: Samples) -> None:
        super().__init__(samples)
        self.numpy = self.cupy
        self.signal = import_module("cupyx.scipy.signal")
        self.ndimage = import_module("cupyx.scipy.ndimage")

    def copy(self, _: int) -> Methods:
        y = self.cupy.zeros_like(self.x)
        yield Method("copyto", lambda: self.cupy.copyto(y, self.x), lambda _: y)

    def fir(self, count: int) -> Methods:
        x, taps = self.x, self.cupy.asarray(fir_taps(count))
        y = self.cupy.zeros_like(x)
        convolve1d = partial(self.ndimage.convolve1d, x, taps, axis=1, output=y, mode="constant")
        if count <= MOST_DIRECT_TAPS:
            yield Method("ndimage.convolve1d", convolve1d, centred=True)
        for name in ("oaconvolve", "fftconvolve"):
            run = partial(getattr(self.signal, name), x, taps[None], mode="same", axes=1)
            yield Method(name, run, centred=True)

    def median(self, width: int) -> Methods:
        if width <= MOST_SORTED_WIDTH:
            settings = {"output": self.cupy.zeros_like(self.x), "mode": "constant"}
            run = partial(self.ndimage.median_filter, self.x, (1, width), **settings)
            yield Method("ndimage.median_filter", run)

    def envelope(self, columns: int) -> Methods:
        split = self.x.reshape(len(self.x), columns, -1)
        pairs = partial(self.cupy.stack, axis=2)
        yield Method("min, max", lambda: (split.min(axis=2), split.max(axis=2)), pairs)

    def medians(self) -> Iterator[tuple[str, Callable[[Any], Any]]]:
        yield from super().medians()
        if not find_spec("torch"):
            return
        torch = import_module("torch")

        # PyTorch's median is the lower of the middle two. The upper is the least value above it,
        # unless more than half are no greater.
        def median(y: Any) -> Any:
            values = torch.from_dlpack(self.cupy.ascontiguousarray(y))
            lower = values.median(dim=0).values
            above = values > lower
            upper = values.where(above, torch.inf).amin(dim=0)
            is_split = above.sum(dim=0) * 2 == len(values)
            return self.cupy.from_dlpack(torch.where(is_split, (lower + upper) / 2, lower))

        yield "PyTorch's median", median


class CuFft(OnCuPy):
    name = "cuFFT"

    def fft(self, length: int) -> Methods:
        cufft = import_module("cupy.cuda.cufft")
        x, y = self.fft_arrays(length)
        plan = cufft.Plan1d(length, cufft.CUFFT_C2C, len(x))
        yield Method("C2C", partial(plan.fft, x, y, cufft.CUFFT_FORWARD), lambda _: y)


class VkFft(OnCuPy):
    name = "VkFFT"

    def __init__(self, samples: Samples) -> None:
        super().__init__(samples)
        # Its host code only writes kernels, and would take a minute to optimise.
        compiler = ["nvcc", "-O0", "-Xcompiler", "-fPIC"]
        self.library = Compiled(compiler, "vkfft.c", ["-lcuda", "-lnvrtc"])

    def transform(self, name: str, length: int, tabled: bool) -> Method:
        x, y = self.fft_arrays(length)
        plan = partial(self.library.call, "plan", x.data.ptr, y.data.ptr, *x.shape, tabled)
        return Method(name, partial(self.library.call, "run"), lambda _: y, prepare=plan)

    def fft(self, length: int) -> Methods:
        yield self.transform("computed twiddles", length, False)
        yield self.transform("tabled twiddles", length, True)


class PyTorch(Peer):
    name = "PyTorch"

    def __init__(self, samples: Samples) -> None:
        self.torch = import_module("torch")
        if not self.torch.cuda.is_available():
            raise AbsentError("it finds no CUDA device")
        self.torch.backends.cudnn.benchmark = True
        # TensorFloat-32 keeps ten bits of each sample, and would fail the check.
        self.torch.backends.cudnn.allow_tf32 = False
        self.samples = samples
        self.x = self.torch.from_numpy(samples).cuda()

    def seconds(self, run: Call) -> float:
        start, end = (self.torch.cuda.Event(enable_timing=True) for _ in range(2))
        run()
        start.record()
        run()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1000

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.cpu().numpy())

    def copy(self, _: int) -> Methods:
        yield Method("copy_", partial(self.torch.zeros_like(self.x).copy_, self.x))

    def fir(self, count: int) -> Methods:
        if count <= MOST_DIRECT_TAPS:
            yield from self.direct_fir(count)
        for multiple in (2, 4, 8):
            yield self.overlap_save(count, multiple << max((count - 2).bit_length(), 9))

    def overlap_save(self, count: int, block: int) -> Method:
        fft, length, step = self.torch.fft, self.x.shape[1], block - count + 1
        response = fft.rfft(self.torch.from_numpy(fir_taps(count)).cuda(), block)

        def run() -> Any:
            padded = self.torch.nn.functional.pad(self.x, (count - 1, -length % step))
            blocks = fft.irfft(fft.rfft(padded.unfold(1, block, step)).mul_(response))
            return blocks[..., count - 1 :].flatten(1)[:, :length]

        return Method(f"rfft and irfft, blocks of {block}", run)

    def direct_fir(self, count: int) -> Methods:
        # conv1d correlates, so the taps go in backwards.
        x, channels = self.x, len(self.x)
        taps = self.torch.from_numpy(fir_taps(count)).flip(0).reshape(1, 1, count).cuda()
        conv1d = partial(self.torch.nn.functional.conv1d, padding=count // 2)
        depthwise = partial(conv1d, x[None], taps.repeat(channels, 1, 1), groups=channels)
        yield Method("conv1d, depthwise", depthwise, lambda y: y[0], centred=True)
        batched = partial(conv1d, x[:, None], taps)
        yield Method("conv1d, batched", batched, lambda y: y[:, 0], centred=True)

    def envelope(self, columns: int) -> Methods:
        split = self.x.reshape(len(self.x), columns, -1)
        yield Method(
            "aminmax",
            partial(self.torch.aminmax, split, dim=2),
            lambda pair: self.torch.stack(tuple(pair), dim=2),
        )

    def product(self, name: str, *operands: Any) -> Method:
        function = getattr(self.torch, name)
        a, b = (self.torch.from_numpy(operand).cuda() for operand in operands)
        return Method(name, partial(function, a, b, out=function(a, b)))

    def multiply(self, _: int) -> Methods:
        yield self.product("mul", *complex_operands(self.samples))

    def matmul(self, side: int) -> Methods:
        yield self.product("bmm", *complex_operands(self.samples, side))

    def channel_matrix(self, channels: int) -> Methods:
        yield self.product("mm", *mixing_operands(self.samples, channels))

    def reference_mean(self, channels: int) -> Methods:
        x = regrouped(self.x, channels)
        yield Method("mean", lambda: x - x.mean(0))

    def middle(self, x: Any) -> Any:
        """PyTorch's own median is the lower of the middle two."""
        return x.sort(0).values[(len(x) - 1) // 2 : len(x) // 2 + 1].mean(0)

    def reference_median(self, channels: int) -> Methods:
        x = regrouped(self.x, channels)
        yield Method("sort", lambda: x - self.middle(x))
        yield Method("median twice", lambda: x - (x.median(0).values - (-x).median(0).values) / 2)

    def reference_ring(self, channels: int) -> Methods:
        x = regrouped(self.x, channels)
        members = [self.torch.from_numpy(ring).cuda() for ring in rings(channels)]
        yield Method("sort", lambda: x - self.torch.stack([self.middle(x[r]) for r in members]))

    def median(self, width: int) -> Methods:
        def run() -> Any:
            padded = self.torch.nn.functional.pad(self.x, (width // 2, width // 2))
            return self.torch.cat(
                [x.unfold(1, width, 1).median(2).values for x in padded.split(16)]
            )

        if width <= MOST_SORTED_WIDTH:
            yield Method("unfold and median", run)

    def moments(self, _: int) -> Methods:
        def run() -> Any:
            variance, mean = self.torch.var_mean(self.x, 1, correction=0)
            return mean, variance, *self.torch.aminmax(self.x, dim=1)

        yield Method("var_mean, aminmax", run, partial(self.torch.stack, dim=1))

    def channel_median(self, _: int) -> Methods:
        x = self.x
        yield Method(
            "median twice",
            lambda: (x.median(1, True).values - (-x).median(1, True).values) / 2,
        )

    def stft(self, segment: int) -> Methods:
        window = self.torch.hann_window(segment).cuda()
        settings = {"window": window / window.sum(), "pad_mode": "constant", "return_complex": True}
        run = partial(self.torch.stft, self.x, segment, segment // 2, **settings)
        yield Method("stft", run, lambda y: y.transpose(1, 2))

    def welch(self, segment: int) -> Methods:
        window = self.torch.hann_window(segment).cuda()
        frames = self.x.unfold(1, segment, segment // 2)
        scale = self.torch.ones(segment // 2 + 1).cuda() / window.square().sum() / frames.shape[1]
        scale[1:-1] *= 2

        def run() -> Any:
            spectra = self.torch.fft.rfft((frames - frames.mean(2, keepdim=True)).mul_(window))
            return self.torch.linalg.vector_norm(spectra, dim=1).square_().mul_(scale)

        yield Method("rfft and vector_norm", run)


GPU_PEERS = (CuFft, CuPy, PyTorch, VkFft)

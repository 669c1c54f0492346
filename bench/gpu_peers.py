"""The peers on a CUDA device. Their input is on the device, and their output stays there."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray
from operations import (
    AbsentError,
    ArrayPeer,
    Call,
    Method,
    Methods,
    Peer,
    Samples,
    complex_operands,
    fir_taps,
    mixing_operands,
)


class CuPy(ArrayPeer):
    name = "CuPy"

    def __init__(self, samples: Samples) -> None:
        self.cupy = self.numpy = import_module("cupy")
        if not self.cupy.cuda.is_available():
            raise AbsentError("it finds no CUDA device")
        self.signal = import_module("cupyx.scipy.signal")
        self.ndimage = import_module("cupyx.scipy.ndimage")
        self.x = self.cupy.asarray(samples)

    def seconds(self, run: Call) -> float:
        start, end = self.cupy.cuda.Event(), self.cupy.cuda.Event()
        start.record()
        run()
        end.record()
        end.synchronize()
        return float(self.cupy.cuda.get_elapsed_time(start, end)) / 1000

    def to_host(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())

    def copy(self, _: int) -> Methods:
        y = self.cupy.zeros_like(self.x)
        yield Method("copyto", lambda: self.cupy.copyto(y, self.x), lambda _: y)

    def fir(self, count: int) -> Methods:
        x, taps = self.x, self.cupy.asarray(fir_taps(count))
        y = self.cupy.zeros_like(x)
        convolve1d = partial(self.ndimage.convolve1d, x, taps, axis=1, output=y, mode="constant")
        yield Method("ndimage.convolve1d", convolve1d, centred=True)
        oaconvolve = partial(self.signal.oaconvolve, x, taps[None], mode="same", axes=1)
        yield Method("oaconvolve", oaconvolve, centred=True)

    def envelope(self, columns: int) -> Methods:
        split = self.x.reshape(len(self.x), columns, -1)
        pairs = partial(self.cupy.stack, axis=2)
        yield Method("min, max", lambda: (split.min(axis=2), split.max(axis=2)), pairs)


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


GPU_PEERS = (CuPy, PyTorch)

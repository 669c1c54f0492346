"""The kinds of array that the package takes, and stand-ins for them where there is no GPU."""

import ctypes
import sys
from contextlib import nullcontext
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from math import prod
from types import SimpleNamespace

import numpy as np
from program import absent, devices
from sigmill import _c as c
from sigmill import _kinds
from sigmill._device_view import dense_strides
from sigmill._device_work import GpuArrays, Located
from sigmill._devices import open_device
from sigmill._handle import create

ON_GPU = ["cupy", "torch-gpu", "jax-gpu"]
ON_HOST = ["torch-cpu", "jax-cpu"]

# These take a GPU's path through the package. The first three lie in memory that the CPU adopts.
STAND_INS = ["cupy-mock", "torch-adopted", "jax-adopted", "opencl-buffers"]


def need(package):
    try:
        return import_module(package)
    except ImportError as error:
        return absent(package, error)


class Kind(SimpleNamespace):
    """make(ndarray), read(array), holds(array), address(array), and the device that computes."""

    device = None
    is_narrow = False  # it has no 64-bit types


def cupy_kind():
    cupy = need("cupy")
    if not cupy.cuda.is_available():
        absent("cupy", "it finds no GPU")
    return Kind(
        make=cupy.asarray,
        read=cupy.asnumpy,
        holds=lambda x: type(x) is cupy.ndarray,
        address=lambda x: x.data.ptr,
        device="hip:0" if cupy.cuda.runtime.is_hip else "cuda:0",
    )


def torch_kind(place):
    torch = need("torch")
    if place == "cuda" and not torch.cuda.is_available():
        absent("torch-gpu", "PyTorch finds no GPU")
    return Kind(
        make=lambda x: torch.from_numpy(x.copy(order="K")).to(place),
        read=lambda x: x.cpu().numpy(),
        holds=lambda x: isinstance(x, torch.Tensor) and x.device.type == place,
        address=lambda x: x.data_ptr(),
        device=None if place == "cpu" else "hip:0" if torch.version.hip else "cuda:0",
    )


def jax_kind(platform, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the GPU is shared
    jax = need("jax")
    try:
        place = jax.devices(platform)[0]
    except RuntimeError:
        absent("jax-gpu", "JAX finds no GPU")
    return Kind(
        make=lambda x: jax.device_put(x.copy(), place),
        read=np.asarray,
        holds=lambda x: isinstance(x, jax.Array) and x.devices() == {place},
        address=lambda x: x.unsafe_buffer_pointer(),
        device=_kinds.kind_of(jax.Array).gpu_name(jax.device_put(0.0, place)),
        is_narrow=True,
    )


def own_queue(self, device, address):
    return create(c.sgm_queue_create, c.sgm_queue_free, device)


def adopted(kind, module, monkeypatch):
    monkeypatch.setattr(module, "gpu_name", lambda x: "cpu")
    monkeypatch.setattr(module.Arrays, "adopt_stream", own_queue)
    if module.__name__.endswith("torch"):
        monkeypatch.setattr(module.Arrays, "stream", lambda self: (0, None))
    kind.device = "cpu"
    return kind


class MockPointer:
    device_id = 0

    def __init__(self, memory, offset=0):
        self.memory, self.offset, self.ptr = memory, offset, memory.ctypes.data + offset

    def __add__(self, offset):
        return MockPointer(self.memory, self.offset + offset)


class MockCupyArray:
    """What the package uses of cupy.ndarray. NumPy cannot read it."""

    def __init__(self, shape, dtype, memptr, strides):
        self.data, self.itemsize, self.ndim = memptr, dtype.itemsize, len(shape)
        self.shape, self.dtype, self.strides = shape, dtype, strides

    @staticmethod
    def allocate(size):
        return MockPointer(np.full(size, 0xFF, np.uint8))  # NaNs show what was never written

    @classmethod
    def of(cls, x):
        strides = x.copy(order="K").strides
        made = cls(x.shape, x.dtype, cls.allocate(x.nbytes), strides)
        made.get()[...] = x
        return made

    def get(self):
        return np.ndarray(self.shape, self.dtype, self.data.memory, self.data.offset, self.strides)

    def astype(self, dtype):
        return self.of(self.get().astype(dtype))

    def __getitem__(self, index):
        view = self.get()[... if index == () else index]
        pointer = self.data + (view.ctypes.data - self.data.ptr)
        return MockCupyArray(view.shape, view.dtype, pointer, view.strides)

    def __array__(self, *_, **__):
        raise TypeError("NumPy cannot read a GPU's memory")


def also_know(cls, module, monkeypatch):
    known = _kinds.kind_of
    monkeypatch.setattr(_kinds, "kind_of", lambda other: module if other is cls else known(other))


def mock_cupy_kind(monkeypatch):
    cuda = SimpleNamespace(
        Device=nullcontext,
        alloc=MockCupyArray.allocate,
        get_current_stream=lambda: SimpleNamespace(ptr=0),
        runtime=SimpleNamespace(is_hip=False),
    )
    mock = SimpleNamespace(cuda=cuda, ndarray=MockCupyArray)
    spec = find_spec("sigmill._kinds.cupy")
    module = module_from_spec(spec)  # apart from the one that real CuPy may be using
    with monkeypatch.context() as importing:
        importing.setitem(sys.modules, "cupy", mock)
        spec.loader.exec_module(module)
    kind = Kind(
        make=MockCupyArray.of,
        read=MockCupyArray.get,
        holds=lambda x: isinstance(x, MockCupyArray),
        address=lambda x: x.data.ptr,
        cuda=cuda,
    )
    also_know(MockCupyArray, module, monkeypatch)
    return adopted(kind, module, monkeypatch)


class BufferArray(SimpleNamespace):
    """A row-major array in one of the library's own buffers."""

    def __getitem__(self, index):
        assert index == ()
        return self


def buffers_kind(name, monkeypatch):
    """A device that has memory of its own, and really runs behind the host."""
    if not any(entry["backend"] == name and entry["available"] for entry in devices()):
        absent(name, "there is no such device")
    buffers = []  # an address is a place in this list, which keeps them until the test is over
    device = open_device(name)

    class Arrays(GpuArrays):
        adopt_stream = own_queue

        def __init__(self, x):
            pass

        def stream(self):
            return 0, None

        def locate(self, x):
            strides = dense_strides(x.shape, x.dtype.itemsize)
            return Located(x, x.address, x.dtype, x.shape, strides)

        def allocate(self, shape, dtype):
            size = prod(shape) * dtype.itemsize
            buffers.append(create(c.sgm_buffer_create, c.sgm_buffer_free, device, size))
            return len(buffers) - 1, len(buffers) - 1

        def adopt_memory(self, device, address, size):
            return buffers[address]

        def wrap(self, view):
            if view.offset or not view.is_dense:
                return None
            return BufferArray(
                address=view.memory.owner, shape=view.shape, dtype=view.dtype, ndim=view.ndim
            )

    def make(x):
        address = Arrays(x).allocate(x.shape, x.dtype)[1]
        made = BufferArray(address=address, shape=x.shape, dtype=x.dtype, ndim=x.ndim)
        work = _kinds.begin(None, (made,))
        work.copy(x, work.take(made))
        return made

    module = SimpleNamespace(Arrays=Arrays, gpu_name=lambda x: name)
    also_know(BufferArray, module, monkeypatch)
    return Kind(
        make=make, read=_kinds.to_numpy, holds=lambda x: isinstance(x, BufferArray), device=name
    )


def kind_named(name, monkeypatch):
    """A generator, for a fixture."""
    package, _, place = name.partition("-")
    if package == "cupy":
        kind = mock_cupy_kind(monkeypatch) if place else cupy_kind()
    elif package == "torch":
        kind = torch_kind("cuda" if place == "gpu" else "cpu")
    elif package == "jax":
        kind = jax_kind("gpu" if place == "gpu" else "cpu", monkeypatch)
    else:
        kind = buffers_kind(package, monkeypatch)
    if place == "adopted":
        adopted(kind, import_module(f"sigmill._kinds.{package}"), monkeypatch)
    yield kind
    if place == "buffers":
        kind.read(kind.make(np.zeros(1)))  # waits for the queue, before the buffers go


def traffic(device):
    """The bytes that have crossed to and from a device."""
    up, down = ctypes.c_int64(), ctypes.c_int64()
    c.sgm_device_traffic(open_device(device), ctypes.byref(up), ctypes.byref(down))
    return up.value + down.value

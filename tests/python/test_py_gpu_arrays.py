"""CuPy, PyTorch and JAX arrays. The reference is the result for a NumPy array."""

import inspect
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import sigmill as sm
from array_calls import CALLS, GIVE_NUMPY, RARE_CALLS, TAKE_NO_SIGNAL, X, Z, arrays_in
from array_kinds import ON_GPU, ON_HOST, STAND_INS, kind_named, need, traffic
from program import REPOSITORY, noise
from sigmill import _work, fft, signal

HOLD_ADDRESSES = [name for name in ON_GPU + ON_HOST + STAND_INS if name != "opencl-buffers"]


@pytest.fixture(params=ON_GPU + ON_HOST + STAND_INS)
def kind(request, monkeypatch):
    yield from kind_named(request.param, monkeypatch)


def on(*names):
    return pytest.mark.parametrize("kind", names, indirect=True)


def assert_close(result, expected):
    assert result.shape == expected.shape
    if expected.dtype.kind in "fc":
        assert np.linalg.norm(result - expected) <= 1e-5 * np.linalg.norm(expected)
    else:
        np.testing.assert_array_equal(result, expected)


@cache
def from_numpy(name):
    return [np.asarray(array) for array in arrays_in(CALLS[name](np.asarray))]


def test_no_function_with_a_device_is_left_out():
    functions = {name: getattr(m, name) for m in (sm, fft, signal) for name in m.__all__}
    with_device = {
        name
        for name, function in functions.items()
        if callable(function)
        and not (inspect.isclass(function) and issubclass(function, Exception))
        and "device" in inspect.signature(function).parameters
    }
    assert with_device - TAKE_NO_SIGNAL - set(CALLS) == set()


@pytest.mark.parametrize("name", CALLS)
def test_each_function_gives_the_callers_kind(kind, name):
    if name in RARE_CALLS and kind.device == "opencl" and os.getenv("SIGMILL_TEST_FULL") != "1":
        pytest.skip("its kernels are slow to compile; set SIGMILL_TEST_FULL=1")
    results = arrays_in(CALLS[name](kind.make))
    for result, expected in zip(results, from_numpy(name), strict=True):
        assert kind.holds(result) != (name in GIVE_NUMPY)
        result = kind.read(result) if kind.holds(result) else np.asarray(result)
        assert result.dtype == expected.dtype or (kind.is_narrow and expected.itemsize >= 8)
        assert_close(result, expected)


@on(*ON_GPU, *ON_HOST)
def test_what_a_density_works_out_later(kind):
    result, expected = sm.kde(kind.make(X)), sm.kde(X)
    for name in ("grid", "median", "bandwidth"):
        assert_close(kind.read(getattr(result, name)), getattr(expected, name))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int16", "int32", "float64", "complex64"])
def test_each_type_of_signal(kind, dtype):
    x = (np.arange(90).reshape(3, 30) % 7).astype(dtype)
    assert_close(kind.read(fft.fft(kind.make(x))), np.fft.fft(x.astype(complex)))


@on(*HOLD_ADDRESSES)
def test_half_precision_is_computed_in_float32(kind):
    x = X.astype(np.float16)
    result = kind.read(fft.rfft(kind.make(x)))
    assert result.dtype == np.complex64
    assert_close(result, np.fft.rfft(x.astype(float)))


@on(*HOLD_ADDRESSES)
@pytest.mark.parametrize("part", [np.s_[1:3, 5:-6:3], np.s_[2], np.s_[:0], np.s_[None, :, 1:]])
@pytest.mark.parametrize("order", "CF")
def test_any_slice(kind, part, order):
    x = noise(4, 99, np.int16).copy(order)
    assert_close(kind.read(fft.rfft(kind.make(x)[part])), np.fft.rfft(x[part]))


@on("cupy", "cupy-mock")
def test_negative_strides(kind):
    assert_close(kind.read(fft.fft(kind.make(Z)[::-1, ::-2])), np.fft.fft(Z[::-1, ::-2]))


@on(*HOLD_ADDRESSES)
def test_arguments_and_results_are_not_copied(kind):
    x = kind.make(X)
    work = _work.begin(None, x)
    taken, made = work.take(x), work.empty(X.shape, X.dtype)
    given = work.give(made)

    def address(view):
        if isinstance(view, np.ndarray):
            return view.ctypes.data
        owner = view.memory.owner
        if isinstance(owner, tuple):
            return owner[1].address
        return getattr(owner, "ptr", None) or kind.address(owner)

    assert address(made) == kind.address(given)
    if isinstance(taken, np.ndarray):
        assert address(taken) == kind.address(x)
    else:
        assert work._arrays.locate(x).address == kind.address(x)


@on(*ON_GPU, "opencl-buffers")
def test_a_warm_call_moves_no_signal_between_host_and_device(kind):
    x = kind.make(noise(4, 5000))
    fft.rfft(x, 8192)
    before = traffic(kind.device)
    fft.rfft(x, 8192)
    assert traffic(kind.device) == before


@on(*ON_GPU, "cupy-mock")
def test_another_device_than_the_arrays_is_refused(kind):
    x = kind.make(X)
    for name in ("auto", kind.device, kind.device.partition(":")[0]):
        assert kind.holds(fft.rfft(x, device=name))
    with pytest.raises(ValueError, match=f"'webgpu', but the array is on {kind.device}"):
        fft.rfft(x, device="webgpu")


def test_numpy_arguments_join_in(kind):
    for a, b in ((kind.make(Z), Z), (Z, kind.make(Z))):
        assert_close(kind.read(sm.multiply(a, b)), Z * Z)


@on("cupy-mock")
def test_arrays_in_two_places_are_refused(kind, monkeypatch):
    other = next(kind_named("opencl-buffers", monkeypatch))
    with pytest.raises(ValueError, match="on cpu and a BufferArray on opencl"):
        sm.multiply(kind.make(Z), other.make(Z))


@on(*ON_GPU, *ON_HOST, "cupy-mock")
def test_threads_share_an_array_and_a_stream(kind):
    x = kind.make(X)
    lengths = [64, 100, 700, 1009] * 6
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda n: fft.rfft(x, n), lengths))
    for result, n in zip(results, lengths, strict=True):
        assert_close(kind.read(result), np.fft.rfft(X, n))


# Streams. The signal is written behind a kernel that only waits, on a stream that waits for no
# other, so work on any other stream would read zeros.

STALL_CYCLES = 1_000_000_000


def cupy_streams():
    cupy = need("cupy")
    source = """extern "C" __global__ void stall(long long cycles) {
        for (long long start = clock64(); clock64() - start < cycles;) {}
    }"""
    kernel = cupy.RawKernel(source, "stall")
    return SimpleNamespace(
        new=lambda: cupy.cuda.Stream(non_blocking=True),
        using=lambda stream: stream,
        stall=lambda cycles: kernel((1,), (1,), (np.int64(cycles),)),
        is_done=lambda stream: stream.done,
    )


def torch_streams():
    cuda = need("torch").cuda
    return SimpleNamespace(
        new=cuda.Stream,
        using=cuda.stream,
        stall=cuda._sleep,
        is_done=lambda stream: stream.query(),
    )


STREAMS = [("cupy", cupy_streams), ("torch-gpu", torch_streams)]


@pytest.mark.parametrize(("kind", "streams"), STREAMS, indirect=["kind"])
@pytest.mark.parametrize("name", ["rfft", "envelope", "sosfiltfilt", "welch"])
def test_work_joins_the_callers_stream_and_is_not_waited_for(kind, streams, name):
    streams = streams()
    stream = streams.new()
    with streams.using(stream):
        x, late, zeros = kind.make(X), kind.make(X), kind.make(X * 0)
        late[...] = x  # the first use of a kernel may wait for the device
        late[...] = zeros
        CALLS[name](lambda _: late)  # compiles, and allocates
        streams.stall(1)
        stream.synchronize()
        streams.stall(STALL_CYCLES)
        late[...] = x
        result = arrays_in(CALLS[name](lambda _: late))[-1]
        assert not streams.is_done(stream)
        stream.synchronize()
        assert_close(kind.read(result), from_numpy(name)[-1])


@pytest.mark.parametrize(("kind", "streams"), STREAMS, indirect=["kind"])
def test_a_pipeline_waits_for_the_callers_stream(kind, streams):
    streams, pipeline = streams(), sm.Pipeline("gain:2")
    with streams.using(streams.new()):
        x, late = kind.make(X), kind.make(X * 0)
        pipeline(late)
        streams.stall(STALL_CYCLES)
        late[...] = x
        assert_close(kind.read(pipeline(late)), 2 * X)


@pytest.mark.parametrize(("kind", "streams"), STREAMS, indirect=["kind"])
def test_streams_may_come_and_go(kind, streams):
    streams = streams()
    for scale in range(1, 20):
        stream = streams.new()
        with streams.using(stream):
            result = fft.rfft(kind.make(X * scale), 1000)
            stream.synchronize()
            assert_close(kind.read(result), np.fft.rfft(X * scale, 1000))


@on("cupy-mock")
def test_each_stream_has_its_own_queue(kind):
    x, queues = kind.make(X), []
    for stream in (5, 6, 5):
        kind.cuda.get_current_stream = lambda stream=stream: SimpleNamespace(ptr=stream)
        queues.append(_work.begin(None, x).queue)
    assert queues[0] is queues[2] is not queues[1]


@on("jax-gpu", "jax-cpu", "jax-adopted")
def test_jax_arrays_that_are_still_being_computed(kind):
    jax = need("jax")
    slowly = jax.jit(lambda x: jax.lax.fori_loop(0, 3001, lambda _, x: -x[::-1], x))
    assert_close(kind.read(fft.rfft(slowly(kind.make(X)))), np.fft.rfft(-X[::-1]))


@on("jax-gpu", "jax-cpu", "jax-adopted")
def test_jax_results_are_not_written_again(kind):
    first, second = (sm.median(kind.make(x)) for x in (X[0], X[1]))
    np.testing.assert_allclose([kind.read(first), kind.read(second)], np.median(X[:2], 1), 1e-6)


@on("jax-gpu", "jax-cpu", "jax-adopted")
def test_jax_inside_jit(kind):
    jax = need("jax")
    x = kind.make(X)
    assert_close(kind.read(jax.jit(lambda gain: gain * sm.magnitude(x))(2)), 2 * abs(X))


@on("jax-gpu", "jax-cpu")
def test_a_traced_array_needs_a_callback(kind):
    jax = need("jax")
    with pytest.raises(TypeError, match="pure_callback"):
        jax.jit(sm.magnitude)(kind.make(X))


@on("torch-gpu", "torch-cpu", "torch-adopted")
def test_tensors_with_more_than_their_memory(kind):
    torch = need("torch")
    assert_close(kind.read(fft.fft(kind.make(Z).conj())), np.fft.fft(Z.conj()))
    assert_close(kind.read(fft.fft(kind.make(Z).conj().imag)), np.fft.fft(-Z.imag))
    brief = kind.make(X).to(torch.bfloat16)
    assert_close(kind.read(sm.magnitude(brief)), abs(kind.read(brief.float())))
    with pytest.raises(TypeError, match="to_dense"):
        fft.fft(kind.make(X).to_sparse())

    learnt = kind.make(X).requires_grad_()
    with pytest.raises(ValueError, match="detach"):
        sm.magnitude(learnt)
    with torch.no_grad():
        assert_close(kind.read(sm.magnitude(learnt)), abs(X))


@on("jax-adopted")
def test_any_library_with_dlpack_and_a_namespace(kind, monkeypatch):
    from sigmill._kinds import dlpack, jax

    class Standard(dlpack.Arrays):
        adopt_stream = jax.Arrays.adopt_stream

    monkeypatch.setattr(jax, "Arrays", Standard)
    assert_close(kind.read(fft.rfft(kind.make(X.T), axis=0)), np.fft.rfft(X).T)


FORKING = """
import os, signal, sys
import numpy as np, pytest, sigmill
from array_kinds import kind_named

kind = next(kind_named(sys.argv[1], pytest.MonkeyPatch()))
x = kind.make(np.full(8, -1, np.float32))
if sys.argv[2] == "used":
    sigmill.magnitude(x)
if (child := os.fork()) == 0:
    signal.alarm(60)
    with pytest.raises(RuntimeError, match="unavailable"):
        sigmill.magnitude(x)
    os._exit(int(sigmill.magnitude(np.float32([-2]))[0]))
assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2
assert kind.read(sigmill.magnitude(x)).sum() == 8
"""


@pytest.mark.parametrize("state", ["used", "unused"])
@on(*ON_GPU)
def test_an_inherited_array_gives_an_error(kind, state, request):
    words = [sys.executable, "-c", FORKING, request.node.callspec.params["kind"], state]
    subprocess.run(words, check=True, timeout=300, cwd=REPOSITORY / "tests" / "python")

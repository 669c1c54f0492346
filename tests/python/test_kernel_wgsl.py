"""Kernels go through Slang to WGSL, and are launched by wgpu just as their export says."""

import importlib.util
import runpy
from functools import cache

import numpy as np
import pytest
from kernel_forms import export, kernels, needs_float64, some_forms_of, words_for
from program import REPOSITORY, absent, assert_accurate, noise, sigmill_json
from scipy import signal

EXAMPLE = runpy.run_path(str(REPOSITORY / "examples" / "to_wgsl.py"))


@cache
def open_gpu():
    import wgpu

    adapters = [
        one for one in wgpu.gpu.enumerate_adapters_sync() if one.info["backend_type"] != "OpenGL"
    ]
    return adapters[0].request_device_sync() if adapters else None


@pytest.fixture
def gpu():
    if not all(importlib.util.find_spec(package) for package in ("slangpy", "wgpu")):
        absent("wgsl", "it needs `pip install slangpy wgpu`")
    return open_gpu() or absent("wgsl", "wgpu finds no adapter")


def has_atomics(name, options):
    """Integers are counted as they clip, and those of 8 or 16 bits share their words."""
    if name in ("density_ranks", "density_bins", "quantile_digits", "histogram_bins"):
        return True
    if name == "convert":
        return "int" in options["output-dtype"]
    return name == "repack" and options["dtype"] in ("int8", "uint8", "int16", "uint16")


def make_pipeline(gpu, source):
    module = gpu.create_shader_module(code=EXAMPLE["to_wgsl"](source))
    return gpu.create_compute_pipeline(layout="auto", compute={"module": module})


def launch(gpu, name, options, contents, result):
    """`contents` has an array for each slot that is read; `result` is the slot to return."""
    kernel = sigmill_json("kernels", name, "--target", "slang", *words_for(options))
    assert kernel["launches"] == 1
    buffers = {}
    for slot in (*contents, result):
        size = kernel["buffers"][slot]["bytes"]
        data = (contents[slot].tobytes() if slot in contents else b"").ljust(size, b"\0")
        buffers[slot] = gpu.create_buffer_with_data(data=data, usage="STORAGE|COPY_SRC")
    arguments = np.array(kernel["arguments"], np.uint32)
    buffers[len(kernel["buffers"])] = gpu.create_buffer_with_data(data=arguments, usage="UNIFORM")

    pipeline = make_pipeline(gpu, kernel["source"])
    entries = [{"binding": slot, "resource": {"buffer": one}} for slot, one in buffers.items()]
    group = gpu.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    encoder = gpu.create_command_encoder()
    work = encoder.begin_compute_pass()
    work.set_pipeline(pipeline)
    work.set_bind_group(0, group)
    work.dispatch_workgroups(kernel["groups"])
    work.end()
    gpu.queue.submit([encoder.finish()])
    return gpu.queue.read_buffer(buffers[result])


def assert_holds(memory, dtype, reference):
    assert_accurate(
        np.frombuffer(memory, dtype, reference.size).reshape(reference.shape), reference
    )


def complex_noise(rows, columns):
    return noise(rows, 2 * columns).view(np.complex64)


@pytest.mark.parametrize("name", kernels())
def test_each_form_becomes_valid_wgsl_unless_it_has_atomics(gpu, name):
    for options in some_forms_of(name):
        if needs_float64(name, options):
            continue
        source = export(name, "slang", options).decode()
        if has_atomics(name, options):
            with pytest.raises(EXAMPLE["TranslationError"], match="Interlocked"):
                EXAMPLE["to_wgsl"](source)
        else:
            gpu.create_shader_module(code=EXAMPLE["to_wgsl"](source))


@pytest.mark.parametrize("name", ["fir_tiled", "fir_direct"])
def test_a_filter(gpu, name):
    x, taps = noise(3, 7001), noise(1, 65)[0]
    options = {"size": 65, "channel-count": 3, "samples": 7001}
    y = launch(gpu, name, options, {0: x, 2: taps[::-1]}, 1)
    assert_holds(y, np.float32, signal.lfilter(taps.astype(float), 1, x.astype(float)))


def test_an_envelope(gpu):
    x = noise(5, 9000, np.int16)
    options = {"dtype": "int16", "size": 100, "channel-count": 5, "samples": 9000}
    columns = x.reshape(5, 90, 100).astype(float)
    y = launch(gpu, "envelope", options, {0: x}, 1)
    assert_holds(y, np.float32, np.stack([columns.min(-1), columns.max(-1)], -1))


def test_a_product_of_spectra(gpu):
    a, b = complex_noise(3, 1001), complex_noise(1, 1001)
    options = {"operation": "multiply-broadcast", "channel-count": 3, "samples": 1001}
    y = launch(gpu, "complex_map", options, {0: a, 1: b}, 2)
    assert_holds(y, np.complex64, a.astype(complex) * b)


@pytest.mark.parametrize(("name", "m", "n", "k"), [("small", 4, 4, 4), ("tiled", 37, 70, 21)])
def test_matrix_products(gpu, name, m, n, k):
    a, b = complex_noise(9, m * k).reshape(9, m, k), complex_noise(10, k * n)[1:].reshape(9, k, n)
    options = {"dtype": "complex64", "size": f"{m}x{n}x{k}", "channel-count": 9}
    c = launch(gpu, f"matmul_{name}", options, {0: a, 1: b}, 2)
    assert_holds(c, np.complex64, a.astype(complex) @ b)

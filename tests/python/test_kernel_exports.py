"""The catalogue's forms compile for every target. tests/c/test_hiprtc.c sees to HIP."""

import ctypes
import re

import pytest
from kernel_forms import (
    export,
    kernels,
    needs_float64,
    run_tool,
    some_forms_of,
    words_for,
)
from program import REPOSITORY, absent, refused

CLANG = ["-fsyntax-only", "-Werror"]


@pytest.fixture(params=kernels())
def name(request):
    return request.param


def assert_accepted(done, options):
    assert done.returncode == 0, f"{options}: {done.stderr.decode()}"


def check_metal(source):
    words = ["-x", "clcpp", "-cl-std=clc++", "-cl-no-stdinc", "-Wno-unknown-attributes", *CLANG]
    return run_tool("clang", *words, "-I", REPOSITORY / "tests" / "metal", "-", given=source)


def load_nvrtc():
    for file in ("libnvrtc.so.13", "libnvrtc.so.12"):
        try:
            return ctypes.CDLL(file)
        except OSError:
            continue
    return absent("nvrtc", "libnvrtc is not on the library path")


def test_every_kernel_in_the_sources_is_listed():
    texts = [path.read_text() for path in (REPOSITORY / "src").rglob("*.kernel")]
    written = {found for text in texts for found in re.findall(r"^KERNEL\((\w+)\)", text, re.M)}
    assert written == set(kernels()), "src/catalogue/examples needs a problem for each kernel"


def test_cuda_compiles_with_nvrtc(name):
    nvrtc = load_nvrtc()
    for options in some_forms_of(name):
        program = ctypes.c_void_p()
        source = export(name, "cuda", options)
        assert (
            nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernel", 0, None, None) == 0
        )
        result = nvrtc.nvrtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"-arch=sm_90"))
        size = ctypes.c_size_t()
        nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        nvrtc.nvrtcGetProgramLog(program, log)
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        assert result == 0, f"{options}: {log.value.decode()}"


def test_opencl_compiles_with_clang(name):
    for options in some_forms_of(name):
        source = export(name, "opencl", options)
        done = run_tool("clang", "-x", "cl", "-cl-std=CL1.2", *CLANG, "-", given=source)
        assert_accepted(done, options)


def test_metal_passes_the_stand_in_or_is_refused(name):
    for options in some_forms_of(name):
        if needs_float64(name, options):
            words = ["kernels", name, "--target", "metal", *words_for(options)]
            refused(*words, status=1, naming="has no float64")
        else:
            assert_accepted(check_metal(export(name, "metal", options)), options)


@pytest.mark.parametrize(
    "mistake",
    ["thread uint *own = &y[0];", "x[0] = 0u;", "min(THREAD, 1);", "double d;", "get_local_id(0);"],
)
def test_the_stand_in_refuses_what_metal_would(mistake):
    source = export("repack", "metal", {})
    assert_accepted(check_metal(source), "without the mistake")
    assert check_metal(source.replace(b"\nEND", f"\n{mistake}\nEND".encode())).returncode != 0


def test_spirv_is_valid_and_crosses_to_metal(name):
    """SPIR-V is compiled from the GLSL export, so this covers both."""
    for options in some_forms_of(name):
        code = export(name, "spirv", options)
        assert_accepted(run_tool("spirv-val", "--target-env", "vulkan1.1", given=code), options)
        if not needs_float64(name, options):
            words = ["--msl", "--msl-version", 20000, "-"]
            assert_accepted(run_tool("spirv-cross", *words, given=code), options)

"""Our declarations of the drivers' functions and constants, against their makers' headers."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from program import REPOSITORY, absent

SOURCES = REPOSITORY / "src"
INSTALLED = ["/usr/include", "/usr/local/include", "/opt/rocm/include", "/usr/local/cuda/include"]
UNPACKED = ["hip-headers/*/usr/include", "nvrtc/nvidia/*/include", "webgpu/conda/include"]
HEADERS = {"cuda": "cuda.h", "hip": "hip/hiprtc.h", "opencl": "CL/cl.h", "webgpu": "wgpu.h"}


def folders_for(interface):
    folders = [Path(folder) for folder in INSTALLED]
    folders += [found for pattern in UNPACKED for found in (REPOSITORY / "build").glob(pattern)]
    folders = [folder for folder in folders if (folder / HEADERS[interface]).exists()]
    if not folders or not shutil.which("c++"):
        absent(f"{interface}-headers", f"{HEADERS[interface]} and a C++ compiler are needed")
    return folders


def compare(interface, folder, sources=SOURCES):
    names = re.findall(r"\bSGM_(CL_\w+) =", (sources / "backends/opencl/api.h").read_text())
    constants = " ".join(f"X({name})" for name in names)
    words = ["c++", "-std=c++17", "-fsyntax-only", f"-DCONSTANTS(X)={constants}"]
    words += ["-I", sources, "-I", REPOSITORY / "include", "-I", folder]
    check = REPOSITORY / "tests" / "headers" / f"{interface}.cpp"
    return subprocess.run([*words, check], capture_output=True, text=True)


@pytest.mark.parametrize("interface", HEADERS)
def test_declarations_agree_with_the_makers(interface):
    for folder in folders_for(interface):
        done = compare(interface, folder)
        assert done.returncode == 0, f"{folder}: {done.stderr}"


@pytest.mark.parametrize(
    ("interface", "right", "wrong", "complaint"),
    [
        ("hip", "(size_t * bytes,", "(int *bytes,", "hipDeviceTotalMem is called differently"),
        ("hip", "PerBlock, 56", "PerBlock, 1", "hipDeviceAttributeMaxThreadsPerBlock differs"),
        ("cuda", "cuMemAlloc_v2", "cuMemAlloc", "cuMemAlloc is now cuMemAlloc_v2"),
        ("opencl", "= 0x102b", "= 0x102c", "CL_DEVICE_NAME differs"),
        ("webgpu", "uint64_t usage, size;", "uint64_t size, usage;", "usage"),
        ("webgpu", "uint64_t mode,", "uint32_t mode,", "BufferMapAsync"),
    ],
)
def test_a_planted_mistake_is_found(interface, right, wrong, complaint):
    ours = Path(shutil.copytree(SOURCES / "backends", "backends"))
    api = ours / ("cuda" if interface == "hip" else interface) / "api.h"
    api.write_text(api.read_text().replace(right, wrong))
    assert complaint in compare(interface, folders_for(interface)[0], Path.cwd()).stderr

"""Which NVRTC serves which driver and GPU. The libraries are stand-ins that only describe."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from program import REPOSITORY, sigmill

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="CUDA is loaded only on Linux")

API = (REPOSITORY / "src/backends/cuda/api.h").read_text()

DRIVER = """
int cuDriverGetVersion(int *version) { *version = VERSION * 1000; return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGetAttribute(int *value, int which, int device)
{
    *value = which == 75 ? CAPABILITY / 10 : which == 76 ? CAPABILITY % 10 : 1024;
    return 0;
}
"""

COMPILER = """
static const int targets[] = {VERSION < 13 ? 61 : 75, 90};
int nvrtcVersion(int *major, int *minor) { *major = VERSION; *minor = 0; return 0; }
int nvrtcGetNumSupportedArchs(int *count) { *count = 2; return 0; }
int nvrtcGetSupportedArchs(int *list) { list[0] = targets[0]; list[1] = targets[1]; return 0; }
"""


def build(file, source, prefix, **defines):
    """The functions that the source lacks do nothing, and succeed."""
    for name in set(re.findall(rf", ({prefix}[A-Z]\w+),", API)):
        if f" {name}(" not in source:
            source += f"int {name}(void) {{ return 0; }}\n"
    words = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", file]
    words += [f"-D{name}={value}" for name, value in defines.items()]
    subprocess.run(words, input=source, text=True, check=True)


@pytest.mark.parametrize(
    ("driver", "capability", "expected"),
    [
        (13, 90, "NVRTC 13.0, sm_90"),
        (12, 90, "NVRTC 12.0, sm_90"),
        (13, 61, "NVRTC 12.0, sm_61"),
        (13, 120, "NVRTC 13.0, compute_90"),
        (11, 90, "install one for 12 or later"),
    ],
)
def test_the_compiler_suits_both_the_driver_and_the_gpu(driver, capability, expected):
    build("libcuda.so.1", DRIVER, "cu", VERSION=driver, CAPABILITY=capability)
    for version in (12, 13):
        build(f"libnvrtc.so.{version}", COMPILER, "nvrtc", VERSION=version)
    # This also hides OpenCL and WebGPU, which are slow to start.
    hidden = dict.fromkeys(("LD_LIBRARY_PATH", "OCL_ICD_VENDORS"), str(Path.cwd()))
    listed = json.loads(sigmill("devices", "--json", env=os.environ | hidden).stdout)
    (cuda,) = [entry for entry in listed if entry["backend"] == "cuda"]
    assert expected in (cuda["reason"] or cuda["driver"])

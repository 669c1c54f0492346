"""What the program says when wgpu-native is not the one that it needs."""

import os
import subprocess
import sys

import pytest
from program import sigmill

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it uses Linux's library names")


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("unsigned wgpuGetVersion(void) { return 29 << 24; }", "version 29"),
        ("int other;", "no wgpu-native"),
    ],
)
def test_an_unsuitable_library_is_named(source, complaint, monkeypatch):
    build = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", "libwgpu_native.so"]
    subprocess.run(build, input=source, text=True, check=True)
    monkeypatch.setenv("LD_LIBRARY_PATH", os.getcwd(), prepend=os.pathsep)
    error = sigmill("bench", "--device", "webgpu", status=1).stderr
    assert complaint in error
    assert "install version 27" in error
    assert error.count("\n") == 1

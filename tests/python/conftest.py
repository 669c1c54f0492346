import os

import pytest

pytest.register_assert_rewrite("program")

from program import BUILD, devices  # noqa: E402

os.environ["XDG_CACHE_HOME"] = str(BUILD / "cache")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_runtest_call(item):
    """An absent back end skips, unless SIGMILL_TEST_REQUIRE names it. From here, unlike from the
    fixture, all its skips are reported as one line."""
    name = item.funcargs.get("device")
    found = [entry for entry in devices() if entry["backend"] == name] if name else []
    if name and not any(entry["available"] for entry in found):
        required = name in os.environ.get("SIGMILL_TEST_REQUIRE", "").split(",")
        (pytest.fail if required else pytest.skip)(f"{name} is absent: {found[0]['reason']}")


@pytest.fixture(params=["cpu", "opencl", "cuda", "hip", "webgpu"])
def device(request):
    """Each back end."""
    return request.param

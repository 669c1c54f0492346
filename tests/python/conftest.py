import os
import signal
import sys
import zlib

import pytest

pytest.register_assert_rewrite("program")

from program import BUILD, devices  # noqa: E402

os.environ["XDG_CACHE_HOME"] = str(BUILD / "cache")

# A shell's background jobs ignore SIGINT, and would pass that on to the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The package as it was built, for the processes that tests start too.
sys.path.insert(0, str(BUILD / "python"))
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(BUILD / "python"), os.environ.get("PYTHONPATH")])
)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def is_sampled(item):
    """Software drivers are slow to compile, so the usual run gives each a seeded half of the
    tests' cases, and the other driver the rest. The C tests run each operation on both."""
    name = item.callspec.params.get("device") if hasattr(item, "callspec") else None
    if name not in ("opencl", "webgpu") or os.environ.get("SIGMILL_TEST_FULL") == "1":
        return True
    if not any(e["backend"] == name and e["available"] and not e["is_gpu"] for e in devices()):
        return True
    if item.get_closest_marker("compiles_much"):
        return False
    case = os.environ.get("SIGMILL_TEST_SEED", "1") + item.name.replace(name, "")
    return (name == "opencl") == (zlib.crc32(case.encode()) % 2 == 0)


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not is_sampled(item)])
    items[:] = filter(is_sampled, items)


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

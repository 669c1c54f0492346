"""The package within a process: importing it, threads, Ctrl-C and fork."""

import ast
import gc
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
import sigmill as sm
from program import assert_accurate, noise, sigmill, sigmill_json
from sigmill import _c as c
from sigmill import _work, fft
from sigmill._library import CancelledError


def run_python(script, *arguments):
    subprocess.run([sys.executable, "-c", script, *arguments], check=True, timeout=300)


@pytest.fixture
def threads():
    yield
    sm.set_threads(None)


def test_type_checkers_see_the_names_that_are_loaded():
    tree = ast.parse(Path(sm.__file__).read_text())
    (checking,) = (node for node in tree.body if isinstance(node, ast.If))
    imports = [node for node in checking.body if isinstance(node, ast.ImportFrom)]
    declared = {alias.asname: node.module for node in imports for alias in node.names}
    assert declared == sm._MODULES | dict.fromkeys(sm._SUBMODULES)
    assert all(hasattr(sm, name) for name in dir(sm))
    assert not hasattr(sm, "envelop")


def test_the_version_and_the_devices_are_the_programs():
    assert sm.__version__ in sigmill("--version").stdout.split()
    listed = [(entry["name"], entry["available"]) for entry in sigmill_json("devices")]
    assert [(device.name, device.unavailable is None) for device in sm.devices()] == listed


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_importing_and_small_calls_load_no_driver_and_no_optional_package():
    run_python("""
import re, sys
import sigmill
assert "numpy" not in sys.modules
from sigmill import *
sigmill.envelope(sigmill.fft.rfft([1.0] * 64).real, 4)
assert not {"scipy", "dask", "matplotlib", "spikeinterface", "torch", "jax"} & set(sys.modules)
with __builtins__.open("/proc/self/maps") as maps:
    assert not re.search("libcuda|nvrtc|amdhip|OpenCL|wgpu", maps.read())
""")


@pytest.mark.parametrize("count", [1, 3])
def test_the_number_of_threads_reaches_cached_plans(threads, count):
    fft.rfft(noise(2, 64))
    sm.set_threads(count)
    fft.rfft(noise(2, 64))
    used = c.sgm_plan_device(next(reversed(_work._plans.values())))
    assert sm.get_threads() == c.sgm_device_describe(used).contents.units == count


@pytest.mark.parametrize(
    ("count", "error"),
    [(0, ValueError), (10**6, ValueError), (2**32, ValueError), (1.5, TypeError)],
)
def test_a_bad_number_of_threads_changes_nothing(threads, count, error):
    sm.set_threads(3)
    with pytest.raises(error):
        sm.set_threads(count)
    assert sm.get_threads() == 3


def test_a_bad_device_is_named():
    with pytest.raises(ValueError, match="'gpu' is not a device"):
        fft.fft([1.0], device="gpu")
    with pytest.raises(TypeError, match="device is 0"):
        fft.fft([1.0], device=0)
    with pytest.raises(RuntimeError, match="cuda:99 is unavailable"):
        fft.fft([1.0], device="cuda:99")


def test_threads_share_plans_while_they_are_evicted(threads, monkeypatch):
    monkeypatch.setattr(_work, "_KEPT_PLANS", 2)
    x = noise(8, 20000)

    def check(index):
        if index % 25 == 0:
            sm.set_threads(1 + index % 3)
        n = (64, 1000, 20000)[index % 3]
        assert_accurate(fft.rfft(x, n), np.fft.rfft(x.astype(float), n))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(100)))


@pytest.mark.parametrize("error", [KeyboardInterrupt, TimeoutError])
def test_another_thread_runs_during_a_call_and_its_signal_stops_it(error):
    # Minutes of work in 8 MB: each of the rows is the same memory.
    rows = np.broadcast_to(noise(1, 2_000_000), (60_000, 2_000_000))
    median, expected, caller = sm.median, np.median(rows[0]), threading.get_ident()

    def handle(*_):
        raise error

    def interrupt():
        """After the planning, and by the processor's time, so that the call has begun however
        busy the machine is."""
        while sys._current_frames()[caller].f_code is not _work.Work.run.__code__:
            time.sleep(0.01)
        start = time.process_time()
        while time.process_time() < start + 0.2:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, handle)
    thread = threading.Thread(target=interrupt, daemon=True)
    try:
        thread.start()
        with pytest.raises(error) as raised:
            median(rows, device="cpu")
    finally:
        thread.join(10)
        signal.signal(signal.SIGUSR1, before)
    assert isinstance(raised.value.__context__, CancelledError)
    assert median(rows[0]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "call",
    [
        sm.median,
        sm.moments,
        sm.kde,
        lambda x, **where: sm.envelope(x, 1, **where),
        lambda x, **where: sm.signal.resample_poly(x, 1, 5000, -1, np.ones(5000), **where),
    ],
)
def test_a_long_call_with_a_small_result_can_stop_early(call, threads, monkeypatch):
    shares = []

    def stop(_, share):
        shares.append(share)
        return False

    monkeypatch.setattr(_work, "interruptible", lambda: nullcontext(c.sgm_progress(stop)))
    sm.set_threads(1)
    with pytest.raises(CancelledError):
        call(np.broadcast_to(noise(1, 1_000_000), (4000, 1_000_000)), device="cpu")
    assert 0 < shares[0] < 0.25


def test_what_the_collector_finds_in_a_cycle_is_freed_before_what_it_needs():
    """As when a figure holds a plot, or a traceback a stream."""
    np.save("x.npy", x := noise(2, 999))
    stream = sm.Pipeline("median:3").stream()
    stream.push(x)
    pyramid = sm.Pyramid(sm.open("x.npy"), cache=False)
    handles = {
        "stream": stream._started.stream,
        "pipeline": stream._started.compiled.handle,
        "pyramid": pyramid._handle,
        "recording": pyramid._handle._kept[0],
    }
    freed = []
    for name, handle in handles.items():
        handle._free = lambda own, name=name, free=handle._free: (freed.append(name), free(own))
    cycle = [stream, pyramid]
    cycle.append(cycle)
    del stream, pyramid, handles, handle, cycle
    gc.collect()
    assert freed.index("stream") < freed.index("pipeline")
    assert freed.index("pyramid") < freed.index("recording")


def test_children_compute_whatever_other_threads_were_doing():
    run_python("""
import os, signal, threading
import numpy as np, sigmill

x, square = np.ones((8, 1 << 14), np.float32), np.ones((256, 256), np.float32)
def is_right():
    return sigmill.fft.rfft(x)[7, 0] == 1 << 14 and sigmill.matmul(square, square)[0, 0] == 256
def keep_busy():
    while not stop.is_set():
        is_right()
assert is_right()
stop, thread = threading.Event(), threading.Thread(target=keep_busy)
thread.start()
try:
    for _ in range(8):
        if (child := os.fork()) == 0:
            signal.alarm(60)
            os._exit(int(not is_right()))
        assert os.waitpid(child, 0)[1] == 0
finally:
    stop.set()
""")


def test_an_inherited_device_works_or_gives_an_error(device):
    run_python(
        """
import os, signal, sys
import numpy as np, sigmill

def result(device):
    try:
        return sigmill.magnitude(x, device=device)[0]
    except RuntimeError as error:
        return "refused" if "forked" in str(error) else error

x, device = np.float32([-5]), sys.argv[1]
assert result(device) == 5
if (child := os.fork()) == 0:
    signal.alarm(60)
    os._exit(bool(result(device) != (5 if device == "cpu" else "refused") or result("auto") != 5))
assert os.waitpid(child, 0)[1] == 0
assert result(device) == 5
""",
        device,
    )

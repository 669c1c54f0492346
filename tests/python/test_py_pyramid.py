"""View queries, of a pyramid here and of a viewer over HTTP."""

import os
import pickle
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import sigmill
from program import assert_accurate, noise
from program import sigmill as run
from sigmill import _remote
from viewer import envelope, viewing

SAMPLES = noise(5, 100_003, np.int16)


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("pyramid") / "in.npy"
    np.save(path, SAMPLES)
    return path


@pytest.fixture(scope="module")
def viewer(path):
    with viewing(path, "--rate", 1000, env=os.environ | {"XDG_CACHE_HOME": str(path.parent)}) as it:
        yield it


@pytest.fixture(params=["recording", "array", "interleaved", "remote"])
def source(request, path):
    if request.param == "remote":
        return sigmill.RemoteViewer(request.getfixturevalue("viewer").address)
    if request.param == "recording":
        return sigmill.Pyramid(sigmill.open(path, rate=1000))
    return sigmill.Pyramid(np.asarray(SAMPLES, order="CF"[request.param != "array"]), rate=1000)


def test_exact_queries_are_the_envelope_from_any_thread(source):
    assert (source.shape, source.rate, source.dtype) == (SAMPLES.shape, 1000, np.float32)

    def check(seed):
        random = np.random.default_rng(seed)
        start = random.integers(100_000)
        stop, width = start + int(10 ** random.uniform(0, 5)), random.integers(1, 300)
        channels = random.integers(5, size=random.integers(1, 6))
        part = SAMPLES[channels, start:stop].astype(np.float32)
        found = source.query(width, start=start, stop=stop, channels=channels, exact=True)
        np.testing.assert_array_equal(found, envelope(part, min(width, part.shape[1])), strict=True)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(24)))


def test_a_quick_query_loses_no_extreme(source):
    columns = source.query(50, channels="ch3")
    assert columns.shape == (1, 50, 2)
    assert (columns.min(), columns.max()) == (SAMPLES[3].min(), SAMPLES[3].max())
    assert source.query(50, start=7, stop=7).shape == (5, 0, 2)
    assert 0 < source.built <= 1
    with pytest.raises(ValueError, match="width is 0"):
        source.query(0)
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(source)


def test_a_complex_channel_takes_two_rows():
    x = noise(2, 999, np.complex128)
    np.save("in.npy", x)
    expected = envelope(np.stack([x[1].real, x[1].imag]), 10)
    with viewing("in.npy") as viewer:
        for source in (sigmill.Pyramid(x), sigmill.RemoteViewer(viewer.address)):
            np.testing.assert_array_equal(source.query(10, channels=1, exact=True), expected)


def test_the_cache_is_shared_with_the_program(path):
    with sigmill.open(path) as recording:
        pyramid = sigmill.Pyramid(recording)
        assert sigmill.Pyramid(recording, cache=False).path is None
        recording.write("out.npy", pyramid=True)
    assert pyramid.built == 0
    pyramid.build()
    assert os.path.getsize(pyramid.path) == pyramid.nbytes
    assert run("pyramid", path).stdout.strip() == pyramid.path
    assert sigmill.Pyramid(sigmill.open(path)).built == 1
    assert sigmill.Pyramid(sigmill.open("out.npy")).built == 1


def test_a_remote_query_is_put_together_from_parts_and_drafts(viewer, monkeypatch):
    monkeypatch.setattr(_remote, "_MOST_CELLS", 2000)
    monkeypatch.setattr(_remote, "_WAIT_MILLISECONDS", 1)
    remote = sigmill.RemoteViewer(viewer.address, stages="median:301,edge=nearest gain:+2")
    expected = [2 * scipy.ndimage.median_filter(row, 301, mode="nearest") for row in SAMPLES]
    np.testing.assert_array_equal(remote.query(999, exact=True), envelope(np.array(expected), 999))


def test_a_remote_spectrum_is_scipys(viewer):
    bins, power = sigmill.RemoteViewer(viewer.address).welch(100, stop=5000, channels=[4, 0, 1])
    expected = scipy.signal.welch(SAMPLES[[4, 0, 1], :5000].astype(float), 1000, nperseg=100)
    np.testing.assert_allclose(bins, expected[0])
    assert_accurate(power, expected[1])


def test_the_viewers_refusals_are_exceptions_without_the_token(viewer):
    assert viewer.token not in repr(sigmill.RemoteViewer(viewer.address))
    for address, stages, kind, naming in [
        (viewer.address + "0", None, PermissionError, "token is missing or wrong"),
        (viewer.address, "abs&width=1", ValueError, "abs&width"),
        (viewer.address.removeprefix("http://"), None, ValueError, "as 'sigmill view' printed"),
        (viewer.address.split("?")[0], None, ValueError, "token=TOKEN"),
    ]:
        with pytest.raises(kind, match=naming) as caught:
            sigmill.RemoteViewer(address, stages=stages)
        assert viewer.token not in str(caught.value)


def test_a_closed_or_silent_tunnel_is_named():
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{own.getsockname()[1]}/?token=0"
        with pytest.raises(ConnectionError, match="tunnel"):
            sigmill.RemoteViewer(address)
        own.listen()
        with pytest.raises(TimeoutError, match=r"silent for 0\.05"):
            sigmill.RemoteViewer(address, timeout=0.05)


def test_another_program_on_the_port_is_named():
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(ConnectionError, match="another program"):
            sigmill.RemoteViewer(f"http://127.0.0.1:{server.server_port}/?token=0")

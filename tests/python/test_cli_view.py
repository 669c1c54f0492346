"""The viewer's HTTP interface."""

import json
import os
import random
import re
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
from program import noise, refused, sparse_file
from scipy import signal
from viewer import envelope, viewing

RAW = ["--raw", "int16", "--channel-count", 8, "--rate", "10k"]
HUGE = ["huge.dat", "--raw", "int16", "--channel-count", 385, "--rate", "30k"]
SAMPLES = noise(8, 500_000, np.int16)


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("view")
    SAMPLES.T.tofile(folder / "in.dat")
    with viewing(folder / "in.dat", *RAW, env=os.environ | {"XDG_CACHE_HOME": str(folder)}) as own:
        yield own


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def high_passed(cutoff):
    sections = signal.butter(4, cutoff, "highpass", fs=10000, output="sos")
    return signal.sosfiltfilt(sections, SAMPLES.astype(float))


def test_info_describes_the_signal_after_the_stages(viewer):
    info = viewer.json("info")
    assert (info["name"], info["samples"], info["sample_rate"]) == ("in.dat", 500_000, 10000)
    assert info["channels"][7] == {"name": "ch7", "unit": "", "kind": "signal"}
    info = viewer.json("info", stages="resample:1k hilbert")
    assert (info["samples"], info["sample_rate"], info["dtype"]) == (50_000, 1000, "complex64")
    assert "bandpass" in {stage["name"] for stage in viewer.json("stages")}


def test_views_are_envelopes_or_samples(viewer):
    got = viewer.view(channels="6,1-2", first=999, count=400_001, width=333, exact=1)
    np.testing.assert_array_equal(got, envelope(SAMPLES[[6, 1, 2], 999:401_000], 333))
    got = viewer.view(first=499_990, width=500)
    np.testing.assert_array_equal(got, np.repeat(SAMPLES[:, -10:, None], 2, axis=2))
    got = viewer.view(stages="highpass:500", first=5, count=300_000, width=50, exact=1)
    np.testing.assert_allclose(got, envelope(high_passed(500)[:, 5:300_005], 50), atol=0.05)
    assert viewer.view(stages="mix:100", channels=3, width=7).shape == (2, 7, 2)


def test_a_spectrum_is_welchs(viewer):
    got, headers = viewer.array("spectrum", channels="5,0", first=100, count=90_000, segment=500)
    _, wanted = signal.welch(SAMPLES[[5, 0], 100:90_100].astype(float), 10000, nperseg=500)
    np.testing.assert_allclose(got, wanted, rtol=1e-4)
    assert headers["Sigmill-Segments"] == "359"


def test_a_slow_view_comes_in_parts(viewer):
    request = {"stages": "highpass:300", "width": 20_000, "exact": 1}
    got, column, replies = np.empty((8, 20_000, 2)), 0, 0
    while column < 20_000:
        part, headers = viewer.array("view", **request, wait=1, column=column)
        got[:, column:] = part[:, column:]
        column, replies = int(headers["Sigmill-Finished"]), replies + 1
    assert replies > 1
    np.testing.assert_allclose(got, envelope(high_passed(300), 20_000), atol=0.05)


@pytest.mark.parametrize("route", ["/", "/main.js", "/api/info", "/api/view", "/missing"])
def test_every_request_needs_the_token_and_our_own_host(viewer, route):
    path = viewer.path(route)
    wrong = "01"[viewer.token[-1] == "0"]
    for other in (route, f"{route}?token=", path[:-1], path[:-1] + wrong, path + "0"):
        assert viewer.fetch(other)[0].status == 403
    for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com:80", ""):
        assert viewer.fetch(path, {"Host": host})[0].status == 403
    for origin in ("http://example.com", "null", "http://127.0.0.1:1"):
        assert viewer.fetch(path, {"Origin": origin})[0].status == 403
    tunnel = {"Host": "localhost:1234", "Origin": "http://localhost:1234"}
    assert viewer.fetch(path, tunnel)[0].status == (404 if route == "/missing" else 200)
    assert viewer.fetch(path, method="POST", body=b"x")[0].status == 405


def test_the_cookies_of_other_local_servers_do_no_harm(viewer):
    cookies = "; ".join(f"notebook-{port}={'x' * 4000}" for port in range(8888, 8900))
    assert viewer.fetch(viewer.path("/api/info"), {"Cookie": cookies})[0].status == 200


def test_it_listens_on_loopback_alone_and_says_how_to_get_there(viewer):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[0-9a-f]{32}", viewer.address)
    advice = viewer.process.stdout.readline() + viewer.process.stdout.readline()
    assert f"ssh -N -L {viewer.port}:127.0.0.1:{viewer.port} " in advice
    sockets = Path("/proc/net/tcp").read_text()
    assert re.findall(rf"(\w+):{viewer.port:04X} 0+:0000 0A", sockets) == ["0100007F"]
    SAMPLES.T.tofile("in.dat")
    refused("view", "in.dat", *RAW, "--port", viewer.port, "--channels", 9, status=1, naming="9")
    Path("sigmill").mkdir()
    refused("view", "in.dat", *RAW, "--port", viewer.port, status=1, naming="in use")


@pytest.mark.parametrize(
    ("route", "parameters", "naming"),
    [
        ("view", {"width": 2**20 + 1}, "1048576"),
        ("view", {"width": 0}, "width"),
        ("view", {"width": "1e3"}, "whole number"),
        ("view", {"width": 500_000, "channels": "0-7,0"}, "4194304"),
        ("view", {"first": 500_000}, "499999"),
        ("view", {"first": 1, "count": 500_000}, "499999"),
        ("view", {"count": 10**30}, "count"),
        ("view", {"channels": "8"}, "0 to 7"),
        ("view", {"channels": "1,,2"}, "channels"),
        ("view", {"column": 1001}, "column"),
        ("view", {"file": "in.dat"}, "'file'"),
        ("view", {"stages": "smooth"}, "smooth"),
        ("view", {"stages": "gain:1\0"}, "stages"),
        ("info", {"stages": "lowpass:9k"}, "lowpass"),
        ("info", {"stages": "gain:1 " * 600}, "4096"),
        ("info", {"stages": "abs " * 257}, "256"),
        ("info", {"stages": "gaussian:1e5 lowpass:100,taps=300001"}, "1048576"),
        ("spectrum", {"count": 100, "segment": 101}, "segment"),
    ],
)
def test_a_bad_request_is_told_why(viewer, route, parameters, naming):
    assert naming in viewer.json(route, status=400, **parameters)["error"]


def test_a_request_names_no_file_but_as_the_command_line_did():
    SAMPLES.T.tofile("in.dat")
    Path("my taps.txt").write_text("2")
    Path("other.txt").write_text("3")
    with viewing("in.dat", "fir:@my taps.txt", *RAW) as viewer:
        Path("my taps.txt").write_text("5")
        assert viewer.json("info")["stages"] == "fir:@my taps.txt"
        got = viewer.view(stages="gain:-1 fir:@my taps.txt abs", count=5)
        np.testing.assert_array_equal(got[..., 0], abs(2.0 * SAMPLES[:, :5]))
        for stages in ("fir:@other.txt", "fir:@my taps.txt2", "sos:@my taps.txt"):
            assert "file" in viewer.json("info", status=400, stages=stages)["error"]
        assert viewer.fetch(viewer.path("/../in.dat"))[0].status == 404


def threads_of(viewer):
    return len(os.listdir(f"/proc/{viewer.process.pid}/task"))


def test_costly_requests_are_refused_and_a_hang_up_cancels(monkeypatch):
    sparse_file("huge.dat", 770 * 30000 * 3600)
    monkeypatch.setenv("SIGMILL_PYRAMID_LIMIT", "1M")
    with viewing(*HUGE, "--threads", 1) as viewer:
        assert "2^30" in viewer.json("view", status=400, stages="abs")["error"]
        assert "limit" in viewer.json("spectrum", status=400)["error"]
        assert "2^30" in viewer.json("info", status=400, stages="highpass:0.01")["error"]
        draft, headers = viewer.array("view", stages="abs", channels=0, wait=0)
        assert np.isnan(draft).all()
        assert headers["Sigmill-Finished"] == "0"

        with viewer.connect() as connection:
            connection.request("GET", viewer.path("/api/view", stages="abs", wait=60000))
            time.sleep(0.2)
            busy = threads_of(viewer)
        deadline = time.monotonic() + 30
        while threads_of(viewer) >= busy:
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.mark.parametrize("name", ["in.dat", "in.flac"])
def test_eight_clients_get_right_answers_while_others_hang_up(name):
    SAMPLES.T.tofile("in.dat")
    soundfile.write("in.flac", SAMPLES.T, 10000)
    scale = 1.0 if name == "in.dat" else 2**-15

    def ask(viewer, seed):
        pick = random.Random(seed)
        for _ in range(12):
            first, gain = pick.randrange(400_000), pick.randrange(8)
            request = {"first": first, "count": pick.randrange(3000, 100_000), "exact": 1}
            request |= {"width": pick.choice([3, 200, 3000]), "stages": f"gain:{gain}" * (gain > 1)}
            if pick.random() < 0.3:
                path = viewer.path("/api/view", **request | {"count": 99_000, "width": 99_000})
                with socket.create_connection(("127.0.0.1", viewer.port)) as rude:
                    rude.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    rude.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
                    rude.recv(pick.choice([0, 1000]))
            part = SAMPLES[:, first : first + request["count"]] * (scale * max(gain, 1.0))
            np.testing.assert_array_equal(viewer.view(**request), envelope(part, request["width"]))

    with viewing(name, *(RAW if name == "in.dat" else [])) as viewer, ThreadPoolExecutor(8) as pool:
        list(pool.map(ask, [viewer] * 8, range(8)))


def test_a_pipe_a_cut_pyramid_and_a_shrinking_file():
    SAMPLES.T.tofile("in.dat")
    wanted = envelope(SAMPLES, 10)
    with open("in.dat") as pipe, viewing("-", *RAW, stdin=pipe) as viewer:
        np.testing.assert_array_equal(viewer.view(width=10, exact=1), wanted)
    assert not Path("sigmill/pyramids").exists()
    with viewing("in.dat", *RAW) as viewer:
        viewer.await_pyramid()
        os.truncate(next(Path("sigmill/pyramids").iterdir()), 0)
        np.testing.assert_array_equal(viewer.view(width=10, exact=1), wanted)
        os.truncate("in.dat", 0)
        reply, body = viewer.fetch(viewer.path("/api/view", count=10))
        assert (reply.status, "shrank" in json.loads(body)["error"]) == (500, True)
    refused("view", "in.dat", *RAW, status=1, naming="no samples")

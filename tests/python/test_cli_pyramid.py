"""Pyramids' files: their format, and what they outlive."""

import fcntl
import os
import resource
import signal
import struct
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import xxhash
from program import command, noise, refused, sigmill, sparse_file
from scipy import signal as scipy_signal
from spikeglx_files import probe_keys, write_pair
from viewer import envelope

HEADER = struct.Struct("<8s8s4q4QQQ")
RAW = ["--raw", "int16", "--channel-count", 6, "--rate", 1000]
CACHE = Path("cache/sigmill/pyramids")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    for name, folder in [("POCL_CACHE_DIR", "pocl/kcache"), ("MESA_SHADER_CACHE_DIR", "")]:
        monkeypatch.setenv(name, os.path.join(os.environ["XDG_CACHE_HOME"], folder))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def samples():
    values = noise(6, 400_003, np.int16)
    values.T.tofile("in.dat")
    return values


def build(*words):
    return Path(sigmill("pyramid", *words).stdout.strip())


def columns_of(*words, width=100):
    sigmill("envelope", words[0], "out.npy", *words[1:], "--width", width, "--force")
    return np.load("out.npy")


class Pyramid:
    """A reader written from docs/pyramids.md."""

    def __init__(self, path):
        self.bytes = data = bytearray(path.read_bytes())
        magic, dtype, rows, length, self.span, per_page, *rest = HEADER.unpack_from(data)
        *self.stamp, text_size, checksum = rest
        self.text = bytes(data[HEADER.size : HEADER.size + text_size])
        assert magic == b"SGMPYRA1"
        seed = xxhash.xxh3_64_intdigest(data[: HEADER.size - 8])
        assert checksum == xxhash.xxh3_64_intdigest(self.text, seed)
        counts = [-(-length // self.span)]
        while counts[-1] > per_page:
            counts.append(-(-counts[-1] // 4))
        table = -(-(HEADER.size + text_size) // 8) * 8
        self.checksums = np.frombuffer(data, "<u8", sum(-(-n // per_page) for n in counts), table)
        start = -(-(table + self.checksums.nbytes) // 64) * 64
        buckets = np.frombuffer(data, dtype.rstrip(b"\0").decode(), offset=start)
        self.levels = np.split(buckets.reshape(sum(counts), 2, rows), np.cumsum(counts)[:-1])
        self.pages = [b[i : i + per_page] for b in self.levels for i in range(0, len(b), per_page)]

    def checksum(self, index):
        return xxhash.xxh3_64_intdigest(self.pages[index].tobytes(), index) | 1

    def is_whole(self):
        return all(self.checksum(i) == stated for i, stated in enumerate(self.checksums))

    def assert_of(self, values, tolerance=0):
        assert self.is_whole()
        for level, buckets in enumerate(self.levels):
            starts = np.arange(0, values.shape[1], self.span * 4**level)
            for end, reduce in enumerate([np.fmin.reduceat, np.fmax.reduceat]):
                wanted = reduce(values, starts, axis=1)
                np.testing.assert_allclose(buckets[:, end].T, wanted, rtol=0, atol=tolerance)


def test_the_file_is_as_documented(samples, device):
    path = build("in.dat", *RAW, "--device", device)
    pyramid = Pyramid(path)
    assert path.parent == CACHE.resolve()
    assert pyramid.levels[0].dtype == np.int16
    assert len(pyramid.bytes) <= 0.07 * samples.nbytes
    assert f"source: {Path('in.dat').resolve()}\n".encode() in pyramid.text
    pyramid.assert_of(samples)


def test_each_set_of_stages_has_its_own(samples):
    path = build("in.dat", "highpass:100", "gain:2", *RAW)
    assert path == build("in.dat", " highpass:100  gain:2", *RAW)
    others = [build("in.dat", "highpass:101", "gain:2", *RAW), build("in.dat", *RAW)]
    others.append(build("in.dat", "highpass:100", "gain:2", *RAW[:-1], 2000))
    others.append(build("in.dat", "highpass:100", "gain:2", *RAW, "--channels", "1-5,0"))
    assert len({path, *others}) == 5

    pyramid = Pyramid(path)
    sections = scipy_signal.butter(4, 100, "highpass", fs=1000, output="sos")
    wanted = 2 * scipy_signal.sosfiltfilt(sections, samples.astype(float))
    assert b"stages: highpass:100 gain:2\n" in pyramid.text
    assert len(pyramid.bytes) <= 0.07 * samples.nbytes
    pyramid.assert_of(wanted, tolerance=0.1)
    got = columns_of("in.dat", "highpass:100", "gain:2", *RAW)
    np.testing.assert_allclose(got, envelope(wanted, 100), atol=0.1)


@pytest.mark.parametrize(("words", "row"), [([], 4), (["--channels", "4,1"], 0)])
def test_envelope_and_plot_use_one_that_exists(samples, words, row):
    """A maximum that only the pyramid has shows that."""
    sigmill("plot", "in.dat", "before.png", *RAW, *words, "--width", 200)
    assert not CACHE.exists()
    path = build("in.dat", *RAW)
    sigmill("plot", "in.dat", "same.png", *RAW, *words, "--width", 200)
    assert Path("same.png").read_bytes() == Path("before.png").read_bytes()
    part = samples[[4, 1] if words else slice(None), 1234:399_000]
    got = columns_of("in.dat", *RAW, *words, "--from", 1.234, "--to", 399, width=777)
    np.testing.assert_array_equal(got, envelope(part, 777))

    pyramid = Pyramid(path)
    for buckets in pyramid.levels:
        buckets[:, 1, 4] = 32000
    pyramid.checksums[:] = [pyramid.checksum(i) for i in range(len(pyramid.pages))]
    path.write_bytes(pyramid.bytes)
    assert (columns_of("in.dat", *RAW, *words)[row, :, 1] == 32000).all()
    sigmill("plot", "in.dat", "after.png", *RAW, *words, "--width", 200)
    assert Path("after.png").read_bytes() != Path("before.png").read_bytes()


def test_a_stale_one_is_replaced_even_if_the_source_kept_its_size_and_date(samples):
    path = build("in.dat", *RAW)
    before = os.stat("in.dat")
    samples[2, 200_000] = 30000
    with open("in.dat", "r+b") as file:
        file.write(samples.T.tobytes())
    os.utime("in.dat", ns=(before.st_atime_ns, before.st_mtime_ns))
    np.testing.assert_array_equal(columns_of("in.dat", *RAW), envelope(samples, 100))
    assert build("in.dat", *RAW) == path
    Pyramid(path).assert_of(samples)


@pytest.mark.parametrize("seed", range(8))
def test_damage_anywhere_is_mended(samples, seed):
    path = build("in.dat", *RAW)
    data = bytearray(path.read_bytes())
    random = np.random.default_rng(seed)
    if seed < 2:
        del data[len(data) // 2 * seed :]
    for at in random.integers(0, [100, 400, len(data) + 1][seed % 3], 5) if seed >= 2 else []:
        data[at - 1] ^= 0x7F
    path.write_bytes(data)
    for width in (3, 1000):
        got = columns_of("in.dat", *RAW, width=width)
        np.testing.assert_array_equal(got, envelope(samples, width))
    Pyramid(build("in.dat", *RAW)).assert_of(samples)


def test_builders_may_be_killed_or_race():
    samples = noise(6, 3_000_000, np.int16)
    samples.T.tofile("in.dat")
    words = ["in.dat", "median:101", *RAW, "--threads", 1]
    with subprocess.Popen(command("pyramid", *words)) as killed:
        while killed.poll() is None and not any(
            path.stat().st_blocks > 200 for path in CACHE.glob("*")
        ):
            time.sleep(0.002)
        killed.kill()
    racers = [subprocess.Popen(command("pyramid", *words)) for _ in range(3)]
    assert [racer.wait() for racer in racers] == [0] * 3
    (path,) = CACHE.iterdir()
    sigmill("run", words[0], "whole.npy", *words[1:])
    Pyramid(path).assert_of(np.load("whole.npy"))


def has_open(process, path):
    with suppress(FileNotFoundError):  # it may close a file meanwhile
        return any(path.samefile(link) for link in Path(f"/proc/{process.pid}/fd").iterdir())


def test_one_who_finds_a_stale_file_too_late_leaves_its_successor(samples):
    path = build("in.dat", *RAW)
    path.rename("successor")
    path.write_text("stale")
    with open(path) as stale, open("successor") as successor:
        fcntl.flock(stale, fcntl.LOCK_EX)
        with subprocess.Popen(command("pyramid", "in.dat", *RAW)) as late:
            while late.poll() is None and not has_open(late, path):
                time.sleep(0.002)
            Path("successor").replace(path)
            stale.close()
        assert late.returncode == 0
        assert os.fstat(successor.fileno()).st_nlink == 1


def test_the_least_recently_opened_make_room(samples, monkeypatch):
    for name in "abc":
        os.link("in.dat", f"{name}.dat")
    first, second = build("a.dat", *RAW), build("b.dat", *RAW)
    monkeypatch.setenv("SIGMILL_PYRAMID_LIMIT", str(2.5 * first.stat().st_size))
    os.utime(second, (time.time() - 10,) * 2)
    os.utime(first, (time.time() - 20,) * 2)
    columns_of("a.dat", *RAW)
    third = build("c.dat", *RAW)
    assert set(CACHE.resolve().iterdir()) == {first, third}

    monkeypatch.setenv("SIGMILL_PYRAMID_LIMIT", "30k")
    coarse = build("b.dat", *RAW)
    assert list(CACHE.resolve().iterdir()) == [coarse]
    assert coarse.stat().st_size <= 30000
    Pyramid(coarse).assert_of(samples)
    monkeypatch.setenv("SIGMILL_PYRAMID_LIMIT", "plenty")
    refused("pyramid", "a.dat", *RAW, status=1, naming="SIGMILL_PYRAMID_LIMIT")


def test_one_that_grows_makes_room_again(samples, monkeypatch):
    """`envelope` fills in a pyramid that was left unfinished, after another has taken its room."""
    os.link("in.dat", "other.dat")
    first = build("in.dat", *RAW)
    size = first.stat().st_size
    with open(first, "r+b") as file:
        start = 96 + -(-int.from_bytes(file.read(88)[80:], "little") // 8) * 8
        file.truncate(start)
        file.truncate(size)
    monkeypatch.setenv("SIGMILL_PYRAMID_LIMIT", str(1.5 * size))
    second = build("other.dat", *RAW)
    assert set(CACHE.resolve().iterdir()) == {first, second}
    np.testing.assert_array_equal(columns_of("in.dat", *RAW), envelope(samples, 100))
    assert list(CACHE.resolve().iterdir()) == [first]


@pytest.mark.parametrize("stages", [[], ["gain:1"]])
def test_the_chunk_changes_no_result(samples, stages):
    Pyramid(build("in.dat", *stages, *RAW, "--chunk", 777)).assert_of(samples)
    words = ["--chunk", "300k", "--memory-limit", "1M"]
    refused("pyramid", "in.dat", *stages, *RAW, *words, status=1, naming="smaller chunk")


def test_a_cache_that_takes_nothing_is_reported_or_passed_over(samples, monkeypatch):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000))

    CACHE.mkdir(parents=True)
    refused("pyramid", "in.dat", *RAW, status=1, naming="cache", preexec_fn=limit_files)
    assert not list(CACHE.iterdir())
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("in.dat").resolve()))
    refused("pyramid", "in.dat", *RAW, status=1, naming="cache")
    sigmill("run", "in.dat", "out.dat", *RAW, "--pyramid")
    assert Path("out.dat").read_bytes() == samples.T.tobytes()


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("out.dat", "int16"), ("out.npy", "float32"), ("out.wav", "int24"), ("out.flac", "int16")],
)
def test_run_leaves_that_of_its_output(samples, name, dtype):
    sigmill("run", "in.dat", name, "gaussian:1", *RAW, "--dtype", dtype, "--pyramid")
    (path,) = CACHE.resolve().iterdir()
    made = path.read_bytes()
    path.unlink()
    assert build(name, *(RAW if name == "out.dat" else [])) == path
    if name != "out.flac":  # whose own is coarser, since the file has turned out smaller
        assert path.read_bytes() == made


def test_run_leaves_that_of_a_spikeglx_pair():
    counts = write_pair("in.ap", probe_keys(saved=range(9)), length=50000)
    sigmill("run", "in.ap.bin", "out.ap.meta", "--pyramid")
    (path,) = CACHE.resolve().iterdir()
    inode = path.stat().st_ino
    Pyramid(path).assert_of(counts)
    with open(path):  # so that a new file could not get its inode
        assert build("out.ap.bin").stat().st_ino == inode


def test_what_cannot_have_one_is_refused(samples):
    refused("run", "in.dat", "-", *RAW, "--pyramid", status=1, naming="pipe")
    refused("run", "in.dat", "out.ogg", *RAW[:-1], 8000, "--pyramid", status=1, naming="samples")
    refused("pyramid", "in.dat", *RAW, "--to", 3, status=2, naming="--to")
    sparse_file("tiny.dat", 1200)
    refused("pyramid", "tiny.dat", *RAW, status=1, naming="too small")

"""Times the viewer on a long recording of a Neuropixels probe, and its pyramid beside tsdownsample.

    python bench/viewer.py [--minutes 10] [--folder DIR]

The folder needs 1.45 GB a minute, and the machine as much memory, since the file's pages are to be
cached. A view's time is that of a whole request from Python, with the reply read. The first picture
is the page's first request, from the start of the process, with no pyramid yet. This needs Linux.
"""

import argparse
import http.client
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np

CHANNELS = 385
RATE = 30000
RAW = ["--raw", "int16", "--channel-count", str(CHANNELS), "--rate", str(RATE)]
WIDTH = 2000
REPEATED_SECONDS = 10
VIEWS = 400
FILTER = "bandpass:300,6000 reference:median"


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def make_recording(program: str, path: Path, minutes: float) -> int:
    """Gives its length. No time depends on the values, so a short stretch is repeated."""
    words = ["--channel-count", str(CHANNELS), "--seconds", str(REPEATED_SECONDS), "--quiet"]
    stretch = subprocess.check_output([program, "synth", "-", *words])
    with path.open("wb") as file:
        for _ in range(round(minutes * 60 / REPEATED_SECONDS)):
            file.write(stretch)
        os.fsync(file)
    return path.stat().st_size // (2 * CHANNELS)


def read_through(path: Path) -> None:
    block = bytearray(256 * 1024)
    with path.open("rb", buffering=0) as file:
        while file.readinto(block):
            pass


class Viewer:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdout
        address = urlsplit(process.stdout.readline().strip())
        self.connection = http.client.HTTPConnection(address.netloc)
        self.token = address.query
        self.status = Path(f"/proc/{process.pid}/status")

    def view(self, **parameters: object) -> float:
        start = time.perf_counter()
        self.connection.request("GET", f"/api/view?{self.token}&{urlencode(parameters)}")
        reply = self.connection.getresponse()
        body = reply.read()
        seconds = time.perf_counter() - start
        if reply.status != 200:
            raise RuntimeError(body)
        return seconds

    def private_megabytes(self) -> float:
        words = self.status.read_text().split()
        return int(words[words.index("RssAnon:") + 1]) * 1.024e-3


@contextmanager
def viewing(program: str, path: Path) -> Iterator[Viewer]:
    command = [program, "view", str(path), *RAW, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Viewer(process)
        finally:
            process.terminate()


def report(label: str, times: list[float]) -> None:
    median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(
        f"{label}: median {1e3 * median:.1f} ms, 95th percentile {1e3 * high:.1f} ms, "
        f"longest {1e3 * max(times):.1f} ms"
    )


def time_views(viewer: Viewer, length: int) -> None:
    """Spans are spread evenly on a logarithmic scale, from a sample a column to everything."""
    pick = random.Random(1)
    for channels in (64, CHANNELS):
        times = []
        for _ in range(VIEWS):
            count = round(WIDTH * (length / WIDTH) ** pick.random())
            low = pick.randint(0, CHANNELS - channels)
            where = {"first": pick.randint(0, length - count), "count": count}
            times.append(viewer.view(channels=f"{low}-{low + channels - 1}", width=WIDTH, **where))
        report(f"{channels} channels at any zoom", times)
    starts = [pick.randint(0, length - RATE) for _ in range(VIEWS // 10)]
    report(
        f"one second of {FILTER}",
        [viewer.view(stages=FILTER, first=at, count=RATE, width=WIDTH) for at in starts],
    )
    print(f"private memory: {viewer.private_megabytes():.0f} MB")


def time_envelopes(program: str) -> None:
    """One channel, which is all that tsdownsample takes; both from memory, on one thread."""
    samples = np.random.default_rng(0).standard_normal(2**27, np.float32)
    peer = import_module("tsdownsample").MinMaxDownsampler()
    theirs = [seconds_of(lambda: peer.downsample(samples, n_out=2 * WIDTH)) for _ in range(7)]
    print(f"tsdownsample, 2^27 float32 samples: {1e3 * statistics.median(theirs):.1f} ms")
    words = ["--device", "cpu", "--channel-count", "1", "--samples", str(len(samples))]
    table = subprocess.check_output([program, "bench", f"envelope-{WIDTH}", *words])
    print(f"Sigmill's envelope of as many: {float(table.splitlines()[-1].split()[1]):.1f} ms")


def measure(program: str, folder: Path, minutes: float) -> None:
    path, cache = folder / "recording.dat", folder / "cache"
    os.environ["XDG_CACHE_HOME"] = str(cache)
    length = make_recording(program, path, minutes)
    start = time.perf_counter()
    with viewing(program, path) as viewer:
        viewer.view(count=RATE, width=WIDTH, wait=200)
        print(f"first picture: {time.perf_counter() - start:.3f} s")

    reads, builds = [], []
    build = [program, "pyramid", str(path), *RAW, "--quiet"]
    for _ in range(3):
        shutil.rmtree(cache)
        reads.append(seconds_of(lambda: read_through(path)))
        builds.append(seconds_of(lambda: subprocess.check_output(build)))
    share = sum(each.stat().st_size for each in cache.rglob("pyramids/*")) / path.stat().st_size
    print(
        f"reading the file: {statistics.median(reads):.2f} s; building its pyramid: "
        f"{statistics.median(builds):.2f} s, which takes {share:.1%} of its size"
    )
    with viewing(program, path) as viewer:
        time_views(viewer, length)
    path.unlink()
    time_envelopes(program)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", default=str(Path(__file__).parents[1] / "build" / "sigmill"))
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--folder", help="where the recording goes; by default a temporary one")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=asked.folder) as folder:
        measure(asked.program, Path(folder), asked.minutes)


if __name__ == "__main__":
    main()

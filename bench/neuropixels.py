"""Times the cleaning of a Neuropixels recording, file to file, by Sigmill and by SpikeInterface.

    python bench/neuropixels.py [--seconds 10 100] [--device cpu] [--folder /dev/shm] [--json]

Both undo the skew, filter from 300 to 6,000 Hz with zero phase, subtract the median and write
int16. The folder needs room for twice 23.1 MB a second. Sigmill's time is that of its whole
process; SpikeInterface's leaves out starting Python and importing, and is the best over its
settings, which are tried on the first length. It writes no sync channel and no checksum. Memory is
the peak of the proportional set size, over all of a tool's processes, so this needs Linux.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

STAGES = ["deskew", "bandpass:300,6000,order=3", "reference:median"]
SITES = 384
SAMPLING_SECONDS = 0.02

# What SpikeInterface is tried with: its kinds of workers, and the seconds in a chunk.
SETTINGS = list(itertools.product(["process", "thread"], ["0.1", "0.3", "1"]))


@dataclass
class Result:
    tool: str
    signal_seconds: float
    seconds: float
    peak_megabytes: float
    # The root mean square of the difference from Sigmill's output, in counts.
    counts_apart: float = 0


@dataclass
class Trial:
    """One recording, alone in its folder as SpikeInterface wants it, and where results go."""

    source: Path
    folder: Path
    seconds: float
    repeats: int


def megabytes_of(process: int) -> float:
    """The memory of a process and its descendants, with shared pages counted once."""
    folder = Path(f"/proc/{process}")
    try:
        words = (folder / "smaps_rollup").read_text().split()
        lists = [path.read_text() for path in folder.glob("task/*/children")]
        own = int(words[words.index("Pss:") + 1]) * 1024 / 1e6
    except (OSError, ValueError):  # it has just ended
        return 0
    return own + sum(megabytes_of(int(child)) for child in " ".join(lists).split())


def timed(words: list[str]) -> float:
    """The seconds that a command prints, or else those that it takes."""
    start = time.perf_counter()
    printed = subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout
    return float(printed.split()[-1]) if printed else time.perf_counter() - start


def peak_megabytes(words: list[str]) -> float:
    peak = 0.0
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, megabytes_of(process.pid))
            time.sleep(SAMPLING_SECONDS)
    return peak


def measure(tool: str, words: list[str], output: Path, trial: Trial) -> Result:
    """Memory has a run of its own, since watching it takes processor time."""
    times = []
    peak = peak_megabytes(words)
    for _ in range(trial.repeats):
        output.unlink()
        times.append(timed(words))
    return Result(tool, trial.seconds, min(times), peak)


def clean_with_spikeinterface(source: str, output: str, engine: str, chunk: str) -> None:
    """Runs in a process of its own, and prints its time."""
    core = import_module("spikeinterface.core")
    extractors = import_module("spikeinterface.extractors")
    steps = import_module("spikeinterface.preprocessing")
    import_module("scipy.signal")
    start = time.perf_counter()
    signal = extractors.read_spikeglx(Path(source).parent, stream_id="imec0.ap")
    signal = steps.phase_shift(signal, dtype="float32")
    signal = steps.bandpass_filter(signal, 300, 6000, filter_order=3)
    signal = steps.common_reference(signal, operator="median")
    core.write_binary_recording(
        steps.astype(signal, "int16", round=True),
        file_paths=[output],
        n_jobs=len(os.sched_getaffinity(0)),
        pool_engine=engine,
        chunk_duration=float(chunk),
        progress_bar=False,
    )
    print(time.perf_counter() - start)


def peer_command(trial: Trial, setting: tuple[str, str]) -> list[str]:
    output = trial.folder / "peer.raw"
    return [sys.executable, __file__, "--peer", str(trial.source), str(output), *setting]


def one_second(path: Path, channels: int) -> np.typing.NDArray[np.float64]:
    """From the middle of the file, without the sync channel."""
    samples = np.memmap(path, np.int16, "r").reshape(-1, channels)
    return np.array(samples[len(samples) // 2 :][:30000, :SITES], np.float64)


def compare(asked: argparse.Namespace, folder: Path) -> Iterator[Result]:
    source = folder / "input" / "run_g0_t0.imec0.ap.bin"
    source.parent.mkdir()
    output = folder / "out.imec0.ap.bin"
    best = None
    for seconds in asked.seconds:
        trial = Trial(source, folder, seconds, asked.repeats)
        quietly = ["--force", "--quiet"]
        timed([asked.program, "synth", str(source), "--seconds", str(seconds), *quietly])
        words = [asked.program, "run", str(source), str(output), *STAGES, *quietly]
        yield measure(f"Sigmill, {asked.device}", [*words, "--device", asked.device], output, trial)
        ours = one_second(output, SITES + 1)
        output.unlink()
        if not asked.alone:
            best = best or min(SETTINGS, key=lambda setting: timed(peer_command(trial, setting)))
            name = f"SpikeInterface, a {best[0]} a core, chunks of {best[1]} s"
            result = measure(name, peer_command(trial, best), folder / "peer.raw", trial)
            theirs = one_second(folder / "peer.raw", SITES)
            result.counts_apart = float(np.sqrt(np.mean((theirs - ours) ** 2)))
            (folder / "peer.raw").unlink()
            yield result
        source.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", default=str(Path(__file__).parents[1] / "build" / "sigmill"))
    parser.add_argument("--seconds", type=float, nargs="+", default=[10, 100])
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--folder", default="/dev/shm", help="one that is in memory")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--alone", action="store_true", help="leave out SpikeInterface")
    parser.add_argument("--json", action="store_true", help="print an object for each result")
    parser.add_argument("--peer", nargs=4, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.peer:
        clean_with_spikeinterface(*asked.peer)
        return
    if not asked.alone and not find_spec("spikeinterface"):
        parser.error("SpikeInterface is absent; install bench/requirements.txt, or add --alone")
    with tempfile.TemporaryDirectory(dir=asked.folder) as folder:
        for result in compare(asked, Path(folder)):
            line = (
                f"{result.signal_seconds:5g} s  {result.signal_seconds / result.seconds:6.1f}x real"
                f" time  {result.peak_megabytes:6.0f} MB  {result.counts_apart:5.3f} counts apart"
                f"  {result.tool}"
            )
            print(json.dumps(asdict(result)) if asked.json else line, flush=True)


if __name__ == "__main__":
    main()

"""Runs each command on a recording and on one ten times as long, with the files in memory.

Time is the least processor time of several runs, on one thread. It should grow by ten times at
most, and the peak of memory should not grow.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from report import print_rows

FORMATS = ["npy", "wav", "flac", "edf", "sigmf", "csv"]
FEW = {"flac": " --channels 0-7", "csv": " --channels 0-3"}
JOBS = [
    "synth in.ap.bin --channel-count 65 --seconds {seconds}",
    "run in.ap.bin out.ap.bin deskew bandpass:300,6000 reference:median",
    "run in.ap.bin out.dat highpass:300 whiten resample:2500",
    "run in.ap.bin out.dat --pyramid",
    *(f"run in.ap.bin in.{name} --dtype int16{FEW.get(name, '')}" for name in FORMATS[:-1]),
    f"run in.ap.bin in.csv{FEW['csv']}",
    *(f"stats in.{name} --moments" for name in FORMATS),
    "info in.ap.bin --stats",
    "stats in.ap.bin",
    "channels in.ap.bin",
    "peaks in.ap.bin out.csv highpass:300 --sigmas 4 --exclusion 9 --neighbours 2",
    "edges in.ap.bin out.csv --level 20",
    "fit in.ap.bin out.npy --kind covariance",
    "envelope in.ap.bin out.npy --width 2000",
    "psd in.ap.bin out.csv",
    "plot in.ap.bin out.png",
    "plot in.ap.bin out.png --kind spectrogram --channels 0-3",
    "pyramid in.ap.bin",
    "pyramid in.ap.bin gaussian:2",
]


def measure(program: Path, job: str, folder: Path) -> tuple[float, float]:
    """Processor seconds, and megabytes."""
    shutil.rmtree(folder / "cache", ignore_errors=True)
    words = [str(program), *job.split(), "--force", "--quiet"]
    words += [] if job.startswith("synth") else ["--device", "cpu", "--threads", "1"]
    settings = os.environ | {"XDG_CACHE_HOME": str(folder / "cache"), "SIGMILL_TUNE": "off"}
    process = subprocess.Popen(words, cwd=folder, env=settings, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"'{job}' failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/sigmill"))
    parser.add_argument("--seconds", type=float, default=10, help="of the shorter recording")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--folder", default="/dev/shm")
    asked = parser.parse_args()
    found: dict[str, list[tuple[float, float]]] = {job: [] for job in JOBS}
    for seconds in (asked.seconds, 10 * asked.seconds):
        with tempfile.TemporaryDirectory(dir=asked.folder) as folder:
            for job, results in found.items():
                words = asked.program.resolve(), job.format(seconds=seconds), Path(folder)
                results.append(min(measure(*words) for _ in range(asked.runs)))
    rows = [["command", "seconds", "growth", "MB", "MB at 10 times"]]
    for job, ((short, little), (long, much)) in found.items():
        rows.append([job, f"{short:.2f}", f"{long / short:.1f}", f"{little:.0f}", f"{much:.0f}"])
    print_rows(rows)


if __name__ == "__main__":
    main()

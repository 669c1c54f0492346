"""Resamples audio from file to file with Sigmill and with SoX, and prints the time and the quality.

Times are the least of several runs on one thread, with the files in memory. The quality is measured
on tones that go through the same commands.
"""

import argparse
import resource
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.io import wavfile

Signal = NDArray[np.float64]
Command = Callable[[Path, Path, int], list[str]]

CONVERSIONS = [(44100, 48000), (48000, 44100)]
HIGHEST_HEARD = 20000
LEVEL = 0.5


def sigmill(program: Path) -> Command:
    options = ["--force", "--quiet", "--device", "cpu", "--threads", "1"]
    return lambda source, target, rate: [
        *(str(program), "run", str(source), str(target), f"resample:{rate},quality=high"),
        *options,
    ]


def sox(source: Path, target: Path, rate: int) -> list[str]:
    """Its default quality, without the dither that Sigmill does not add either."""
    return ["sox", "-V1", "--no-dither", str(source), str(target), "rate", "-h", str(rate)]


def seconds(words: list[str], repeats: int) -> tuple[float, float]:
    """On the clock, and of the processor."""
    times = []
    for _ in range(repeats):
        start, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run(words, check=True)
        used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
        times.append((time.perf_counter() - start, used))
    return min(clock for clock, _ in times), min(used for _, used in times)


def tones(frequencies: Signal, rate: int) -> Signal:
    """A second of each, as [samples, channels]."""
    return LEVEL * np.sin(2 * np.pi * np.outer(np.arange(rate) / rate, frequencies))


def decibels(error: Signal) -> float:
    """The worst channel's power against a tone's."""
    return float(10 * np.log10(np.mean(error**2, axis=0).max() / (LEVEL**2 / 2)))


def quality(command: Command, folder: Path, old: int, new: int) -> tuple[float, float]:
    """The error of tones that can be heard, and all that is new in the output of higher ones."""
    heard = np.linspace(20, HIGHEST_HEARD, 40).round()
    higher = np.linspace(HIGHEST_HEARD + 25, old / 2 - 25, 80).round()
    source, target = folder / "tones.wav", folder / "resampled.wav"
    wavfile.write(source, old, tones(np.r_[heard, higher], old).astype(np.float32))
    subprocess.run(command(source, target, new), check=True)
    middle = slice(new // 10, -new // 10)
    result = wavfile.read(target)[1][middle].astype(np.float64)
    error = result[:, : len(heard)] - tones(heard, new)[middle]

    # Those that the new rate can hold may be weakened by any amount.
    rest, kept = result[:, len(heard) :], tones(higher, new)[middle]
    gains = (rest * kept).sum(axis=0) / (kept**2).sum(axis=0) * (higher < new / 2)
    return decibels(error), decibels(rest - gains * kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sigmill", type=Path, default=Path("build/sigmill"), help="the program")
    parser.add_argument("--seconds", type=int, default=300, help="of audio")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--folder", default="/dev/shm", help="a folder in memory")
    asked = parser.parse_args()
    warnings.simplefilter("ignore", wavfile.WavFileWarning)  # on chunks that it does not know
    commands = {"Sigmill": sigmill(asked.sigmill), "SoX": sox}

    print("| Hz | program | mono, s (CPU) | stereo, s (CPU) | error to 20 kHz, dB | aliases, dB |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=asked.folder) as name:
        folder = Path(name)
        for old, new in CONVERSIONS:
            sources = [folder / "mono.wav", folder / "stereo.wav"]
            for channels, source in enumerate(sources, 1):
                shape = (asked.seconds * old, channels)
                noise = np.random.default_rng(0).integers(-8000, 8000, shape, np.int16)
                wavfile.write(source, old, noise)
            for label, command in commands.items():
                runs = (command(source, folder / "out.wav", new) for source in sources)
                cells = ["{:.3f} ({:.3f})".format(*seconds(run, asked.repeats)) for run in runs]
                cells += [f"{level:.0f}" for level in quality(command, folder, old, new)]
                print(f"| {old:,} to {new:,} | {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

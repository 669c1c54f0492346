"""Small files under the names that the manual's reference pages give their inputs."""

import edfio
import numpy as np
from openephys_files import Stream, write_recording
from program import noise, sigmill


def synthetic(options):
    return lambda name: sigmill("synth", name, *options.split())


def array(values):
    return lambda name: np.save(name, values)


def text(values, **options):
    return lambda name: np.savetxt(name, values, comments="", **options)


def table(step, heading):
    values = np.column_stack([np.arange(500) * step, noise(500, 4)])
    return text(values, delimiter=",", header=f"{heading},a,b,c,d")


def night(name):
    signals = [edfio.EdfSignal(noise(1, 10 * rate, float)[0], rate) for rate in (100, 1)]
    edfio.Edf(signals).write(name)


def session(name):
    write_recording(f"{name}/Record Node 101/experiment1/recording1", [Stream("ProbeA-LFP")])


INPUTS = {
    "in.wav": synthetic("--channel-count 2 --seconds 0.5"),
    "stereo.wav": synthetic("--channel-count 2 --seconds 0.1"),
    "in.dat": synthetic("--channel-count 4 --seconds 0.1"),
    "probe.dat": synthetic("--channel-count 385 --seconds 0.01"),
    "rec.imec0.ap.bin": synthetic("--seconds 0.1"),
    "other.imec0.ap.bin": synthetic("--seconds 0.1 --seed 2"),
    "in.npy": array(noise(3, 1000)),
    "eeg.npy": array(noise(8, 5000)),
    "weights.npy": array(noise(4, 384)),
    "taps.txt": text([0.25, 0.5, 0.25]),
    "sites.txt": text(noise(8, 2)),
    "scope.csv": table(1e-8, "time"),
    "logger.txt": table(10, "t"),
    "capture.cu8": lambda name: np.random.default_rng(0).integers(0, 256, 9000, "u1").tofile(name),
    "night.edf": night,
    "2024-03-09_14-05-00": session,
}


def make_inputs(commands):
    """Those that the text names, unless it makes them itself."""
    for name, make in INPUTS.items():
        if name in commands and f"synth {name}" not in commands:
            make(name)

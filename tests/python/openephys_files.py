"""Open Ephys recordings, made as the GUI's manual describes them."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

FIRST = 70_000
START = "Software Time (milliseconds since midnight Jan 1st 1970 UTC): 1709993100250\r\n"


def electrodes(count, **keys):
    return [
        {"channel_name": f"CH{i + 1}", "bit_volts": 0.195, "units": "uV"} | keys
        for i in range(count)
    ]


@dataclass
class Stream:
    name: str = "Rhythm Data"
    channels: list = field(default_factory=lambda: electrodes(3))
    rate: float = 1000.0
    length: int = 2000
    source: str = "Acquisition Board"
    numbers: np.ndarray | None = None
    edges: tuple = ()  # of (sample number after the first, +-line)
    seed: int = 0

    @property
    def folder(self):
        return f"{self.source.replace(' ', '_')}-100.{self.name}"

    @property
    def counts(self):
        random = np.random.default_rng([self.seed, *self.name.encode()])
        return random.integers(-3000, 3000, (self.length, len(self.channels)), np.int16).T

    @property
    def physical(self):
        return self.counts * np.array([[one["bit_volts"]] for one in self.channels])


def save_times(folder, numbers, rate, is_old):
    folder.mkdir(parents=True, exist_ok=True)
    numbers = FIRST + np.asarray(numbers, np.int64)
    np.save(folder / ("timestamps.npy" if is_old else "sample_numbers.npy"), numbers)
    np.save(
        folder / ("synchronized_timestamps.npy" if is_old else "timestamps.npy"), numbers / rate
    )


def write_recording(folder, streams, version="0.6.7", messages=()):
    """`messages` are (sample number after the first, bytes), on the first stream."""
    folder, is_old = Path(folder), version < "0.6"
    structure = {"GUI version": version, "continuous": [], "events": [], "spikes": []}

    def add(group, place, stream, numbers, **keys):
        named = {} if is_old else {"stream_name": stream.name}
        structure[group].append(
            {"folder_name": f"{place}/", "sample_rate": stream.rate} | named | keys
        )
        save_times(folder / group / place, numbers, stream.rate, is_old)
        return folder / group / place

    for one in streams:
        numbers = np.arange(one.length) if one.numbers is None else one.numbers
        keys = {"num_channels": len(one.channels), "channels": one.channels}
        place = add(
            "continuous", one.folder, one, numbers, source_processor_name=one.source, **keys
        )
        one.counts.T.tofile(place / "continuous.dat")
        numbers, states = np.array(one.edges, np.int64).reshape(-1, 2).T
        ttl = f"{one.folder}/TTL{'_1' * is_old}"
        place = add("events", ttl, one, numbers, channel_name="TTL Input", type="int16")
        np.save(place / f"{'channel_' * is_old}states.npy", states.astype(np.int16))
    name = "Message_Center-904.0/TEXT_group_1" if is_old else "MessageCenter"
    numbers = [number for number, _ in messages]
    place = add("events", name, streams[0], numbers, channel_name="Messages", type="string")
    np.save(place / "text.npy", np.array([text for _, text in messages], "S512"))
    (folder / "sync_messages.txt").write_text("Software time: 912@1000000Hz\n" if is_old else START)
    (folder / "structure.oebin").write_text(json.dumps(structure, indent=2))
    return folder

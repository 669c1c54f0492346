"""EDF and BDF files made field by field from the specifications, faults included."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from program import sigmill, sigmill_json


@dataclass
class Signal:
    label: str
    stored: np.ndarray  # [records, samples a record]
    unit: str = "uV"
    physical: tuple = (-500, 700.5)
    digital: tuple = (-32768, 32767)
    transducer: str = ""

    @property
    def values(self):
        return np.interp(self.stored.ravel(), self.digital, self.physical)

    def record(self, index, width):
        words = self.stored[index].astype("<i4").view(np.uint8).reshape(-1, 4)
        return words[:, :width].tobytes()


@dataclass
class Text:
    """An annotation signal, with the bytes of each record."""

    records: list
    label = "EDF Annotations"
    unit = transducer = ""
    physical, digital = (-1, 1), (-32768, 32767)

    def record(self, index, width):
        size = -(-max(map(len, self.records)) // width) * width
        return self.records[index].ljust(size, b"\0")


def clock(times, lists=None):
    """Each record's time, and then `lists[record]`."""
    lists = lists or {}
    return Text([f"+{t}\x14\x14\0".encode() + lists.get(i, b"") for i, t in enumerate(times)])


def noise(label, records, samples, bits=16, **fields):
    limit = 2 ** (bits - 1)
    random = np.random.default_rng([records, samples, *label.encode()])
    stored = random.integers(-limit, limit, (records, samples))
    return Signal(label, stored, digital=(-limit, limit - 1), **fields)


def write_edf(path, signals, bits=16, **changes):
    """`changes` replace the header's fields."""
    width = bits // 8
    first = signals[0]
    records = len(first.records if isinstance(first, Text) else first.stored)
    fields = {
        "version": (8, "0" if bits == 16 else "\xffBIOSEMI"),
        "patient": (80, "X X X X"),
        "recording": (80, "Startdate 09-MAR-2024 X X X"),
        "date": (8, "09.03.24"),
        "time": (8, "14.05.00"),
        "header_bytes": (8, 256 * (len(signals) + 1)),
        "variant": (44, "EDF+C" if any(isinstance(one, Text) for one in signals) else ""),
        "records": (8, records),
        "duration": (8, 1),
        "count": (4, len(signals)),
    }
    header = [(size, changes.pop(name, value)) for name, (size, value) in fields.items()]
    assert not changes
    rows = [
        (
            *(one.label, one.transducer, one.unit, *one.physical, *one.digital, ""),
            *(len(one.record(0, width)) // width, ""),
        )
        for one in signals
    ]
    for column, size in enumerate((16, 80, 8, 8, 8, 8, 8, 80, 8, 32)):
        header += [(size, row[column]) for row in rows]
    text = "".join(str(value).ljust(size) for size, value in header).encode("latin-1")
    assert len(text) == 256 * (len(signals) + 1)
    body = b"".join(one.record(i, width) for i in range(records) for one in signals)
    Path(path).write_bytes(text + body)


def samples_of(path, *words):
    sigmill("run", path, "out.npy", "--force", "--device", "cpu", *words)
    return np.load("out.npy")


def annotations_of(path, *words):
    found = sigmill_json("info", path, "--annotations", *words)["annotations"]
    return [(round(one["onset"], 7), round(one["duration"], 7), one["text"]) for one in found]

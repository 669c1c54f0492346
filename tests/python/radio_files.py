"""Radio captures, made from SigMF's specification without Sigmill."""

import json
import warnings
from pathlib import Path

import numpy as np
import sigmf

PARTS = ["f32", "f64", "i32", "i16", "u32", "u16"]
DATATYPES = [
    *(kind + part + order for kind in "cr" for part in PARTS for order in ("_le", "_be")),
    *(kind + part for kind in "cr" for part in ("i8", "u8")),
]


def part_type(datatype):
    name, _, order = datatype.partition("_")
    return np.dtype(f"{'>' if order == 'be' else '<'}{name[1]}{int(name[2:]) // 8}")


def random_parts(datatype, channels, samples):
    """[samples, channels, parts] as a file holds them, with the ends of an integer's range."""
    dtype, shape = part_type(datatype), (samples, channels, 2 if datatype[0] == "c" else 1)
    random = np.random.default_rng(samples)
    if dtype.kind == "f":
        return random.standard_normal(shape).astype(dtype)
    limits = np.iinfo(dtype)
    parts = random.integers(limits.min, limits.max, shape, endpoint=True)
    parts[0], parts[-1] = limits.min, limits.max
    return parts.astype(dtype)


def values_of(parts):
    """[channels, samples]."""
    return (parts.astype(float) @ ([1, 1j] if parts.shape[2] == 2 else [1])).T


def in_core(**fields):
    return {f"core:{key}": value for key, value in fields.items()}


def write_sigmf(stem, data, datatype="cf32_le", captures=({},), annotations=(), **fields):
    metadata = {
        "global": in_core(**{"datatype": datatype, "version": "1.2.0", **fields}),
        "captures": [in_core(**{"sample_start": 0, **capture}) for capture in captures],
        "annotations": [in_core(**annotation) for annotation in annotations],
    }
    Path(f"{stem}.sigmf-meta").write_text(json.dumps(metadata))
    Path(f"{stem}.sigmf-data").write_bytes(bytes(data))
    return f"{stem}.sigmf-meta"


def validated(path):
    """The file as the sigmf package reads it. An undeclared extension fails too."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        file = sigmf.fromfile(path, autoscale=False)
        file.validate()
    return file


def tone(frequency, rate, samples):
    return np.exp(2j * np.pi * frequency / rate * np.arange(samples)).astype(np.complex64)


def as_cu8(x):
    """As an RTL-SDR gives values in -1 to 1."""
    return np.rint(np.stack([x.real, x.imag], -1) * 127.5 + 127.5).astype(np.uint8)

"""Made-up SpikeGLX pairs, written from the format's description and not by Sigmill."""

from pathlib import Path

import numpy as np


def table(header, rows):
    return "".join(f"({entry})" for entry in [header, *rows])


def probe_keys(generation=1, saved=range(384), band="AP", **changes):
    """A probe as SpikeGLX described it before 2023. In 1.0, the odd channels have half the gain."""
    saved = list(saved)
    first = 384 if band == "LF" else 0
    sync = 768 if generation == 1 else 384
    keys = {
        "typeThis": "imec",
        "fileName": f"D:/run_g0_t0.imec0.{band.lower()}.bin",
        "firstSample": 1200,
        "imSampRate": 2500 if band == "LF" else 30000,
        "nSavedChans": len(saved) + 1,
        "snsApLfSy": f"0,{len(saved)},1" if band == "LF" else f"{len(saved)},0,1",
        "snsSaveChanSubset": ",".join(str(c + first) for c in saved) + f",{sync}",
        "userNotes": "depth=3 mm; (left)",
        "~snsChanMap": table(
            f"384,{sync - 384},1",
            [*(f"{band}{c};{c + first}:{c + first}" for c in saved), f"SY0;{sync}:{sync}"],
        ),
    }
    if generation == 1:
        settings = [f"{c} 0 0 {500 >> c % 2} {250 >> c % 2} 1" for c in range(384)]
        sites = [f"0:{c % 2}:{c // 2}:{int(c != 191)}" for c in saved]
        keys |= {
            "acqApLfSy": "384,384,1",
            "imAiRangeMax": 0.6,
            "imDatPrb_pn": "PRB_1_4_0480_1",
            "imDatPrb_type": 0,
            "~imroTbl": table("0,384", settings),
            "~snsShankMap": table("1,2,480", sites) if band == "AP" else None,
        }
    else:
        keys |= {
            "acqApLfSy": "384,0,1",
            "imAiRangeMax": 0.5,
            "imDatPrb_pn": "NP2010",
            "imDatPrb_type": 24,
            "imMaxInt": 8192,
            "~imroTbl": table("24,384", [f"{c} {c // 96} 0 0 {c % 96}" for c in range(384)]),
            "~snsShankMap": table("4,2,640", [f"{c // 96}:{c % 2}:{c % 96 // 2}:1" for c in saved]),
        }
    return keys | changes


def write_pair(stem, keys, length=50):
    """Returns the stored samples as [channels, samples]. A key whose value is None is left out."""
    random = np.random.default_rng(length)
    channels = keys["nSavedChans"] if keys["nSavedChans"] in range(1, 2000) else 1
    counts = random.integers(-500, 500, (length, channels), dtype=np.int16)
    counts[:, -1] = random.integers(-32768, 32768, length)
    counts.tofile(f"{stem}.bin")
    keys = {"fileSizeBytes": counts.nbytes} | keys
    lines = [f"{key}={value}\n" for key, value in keys.items() if value is not None]
    Path(f"{stem}.meta").write_text("".join(lines))
    return counts.T


def read_meta(path):
    return dict(line.split("=", 1) for line in Path(path).read_text("utf-8").splitlines())


def read_counts(stem):
    channels = int(read_meta(f"{stem}.meta")["nSavedChans"])
    return np.fromfile(f"{stem}.bin", np.int16).reshape(-1, channels).T

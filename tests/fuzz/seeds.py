"""Usage: seeds.py FOLDER

Writes each target's seeds to FOLDER/TARGET, and its dictionary to FOLDER/TARGET.dict. They come
from the program's own writers, and from the helpers in tests/python, which must be on the path.
"""

import contextlib
import io
import re
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from edf_files import Text, clock, write_edf
from edf_files import noise as edf_noise
from fcs_files import fcs_bytes
from openephys_files import Stream, electrodes, write_recording
from program import REPOSITORY, command, noise, sigmill
from radio_files import random_parts, write_sigmf
from spikeglx_files import probe_keys, write_pair

PART = b"\n--part--\n"


def joined(*paths):
    return PART.join(Path(path).read_bytes() if Path(path).exists() else b"" for path in paths)


def written(name, *words, dtype=np.int16, **options):
    np.save("in.npy", noise(2, 20, dtype))
    sigmill("run", "in.npy", name, "--rate", 10, "--force", "--device", "cpu", *words, **options)
    return joined(name)


def cache():
    for mends in 0, 1:
        for edits in b"", b"\x10\0\2", b"\x24\0x":
            yield b"lanes" + PART + bytes([mends, 0]) + edits


def pyramid():
    for mends in 0, 1:
        for exact in 0, 1:
            for edits in b"", b"\x20\0\xc8", b"\0\x20x\0\x50y":
                yield bytes([mends, 0, exact, 9, 77, 0, 0, 5, 0, 0]) + edits


def edf():
    yield written("a.edf")
    yield written("a.bdf")
    notes = {1: b"+1.5\x150.25\x14blink\x14caf\xc3\xa9\x14\0"}
    mixed = [edf_noise("EEG Fz", 3, 4), edf_noise("ECG", 3, 2), clock([0.5, 1.5, 7], notes)]
    for changes in {}, {"variant": "EDF+D"}, {"records": -1, "duration": 0.1}:
        write_edf("a.edf", mixed, **changes)
        yield joined("a.edf")
    write_edf("a.bdf", [edf_noise(name, 2, 4, 24) for name in ("A1", "Status")], 24)
    yield joined("a.bdf")
    run_together = Text([b"+0\x14\x14+0.5\x14tap\x14\0", b"+1\x14\x14\0"])
    write_edf("a.edf", [edf_noise("Trigger", 2, 4, physical=(0, 65535)), run_together])
    yield joined("a.edf")


def fcs():
    events = np.arange(12).reshape(4, 3)
    keywords = {"$SPILLOVER": "2,A,B,1,0.1,0.2,1", "$TIMESTEP": 0.01, "$P1S": "CD4/8", "$P2G": 2}
    keywords |= {"$DATE": "09-MAR-2024", "$BTIM": "14:05:00.25", "$P1E": "4,1"}
    for dtype, order, version in ("f4", "<", "3.1"), ("f8", ">", "3.0"), ("u2", ">", "2.0"):
        names = ["A", "B", "Time"]
        yield fcs_bytes(events.astype(dtype), keywords, names=names, order=order, version=version)
    counts = events.astype("u4")
    yield fcs_bytes(counts, {"$P1R": 100}, bits=[8, 24, 32], header_data=(0, 0), delimiter="\f")
    yield fcs_bytes(counts, {"$NEXTDATA": 600}).ljust(600) + fcs_bytes(counts, data_end=1)
    more = fcs_bytes(counts, {"$BEGINSTEXT": 600, "$ENDSTEXT": 607, "$TOT": None})
    yield more.ljust(600) + b"/$CYT/x/"


def npy():
    yield written("a.npy")
    for dtype, version in (">i2", (1, 0)), ("c8", (2, 0)), ("u1", (3, 0)), (">f8", (1, 0)):
        for values in noise(2, 9, np.dtype(dtype)).T, np.ones(5, dtype):
            with open("a.npy", "wb") as file:
                np.lib.format.write_array(file, values, version)
            yield joined("a.npy")


def openephys():
    paths = re.findall('"(.*)"', (Path(__file__).parent / "openephys.files").read_text())
    numbers = np.array([0, 1, 2, 3, 9, 10])
    first = Stream("a", electrodes(2), 1000, 6, "A", numbers, edges=((1, 1), (3, -1), (9, 2)))
    second = Stream("b", electrodes(1, channel_name="ADC1", units="V"), 100, 3, "A")
    for version, streams in ("0.6.7", [first]), ("0.5.5", [first]), ("1.0.0", [first, second]):
        write_recording("in", streams, version, messages=[(2, b"start")])
        yield joined(*paths)
        shutil.rmtree("in")


def sigmf():
    written("a.sigmf-meta", "positions:0,1", "gain:2", dtype=np.complex64)
    yield joined("a.sigmf-meta", "a.sigmf-data")
    captures = [
        {"frequency": 1e8, "datetime": "2024-03-09T14:05:00.25Z", "global_index": 5},
        {"sample_start": 4, "frequency": 2e8, "global_index": 20},
        {"sample_start": 6, "datetime": "2024-03-09T14:05:01Z"},
    ]
    notes = [{"sample_start": 2, "sample_count": 3, "label": "burst", "freq_lower_edge": 9e7}]
    padded = [{"header_bytes": 4}, {"sample_start": 3, "header_bytes": 8}]
    for datatype, parts, fields in (
        ("cu8", captures, {"sample_rate": 1e3, "num_channels": 2}),
        ("ci16_be", captures, {"sample_rate": 1e3, "offset": 0}),
        ("rf32_le", padded, {"dataset": "a.sigmf-data", "trailing_bytes": 4}),
    ):
        write_sigmf("a", random_parts(datatype, 2, 8).tobytes(), datatype, parts, notes, **fields)
        yield joined("a.sigmf-meta", "a.sigmf-data")


def sigmf_archive():
    yield written("a.sigmf", dtype=np.complex64).rstrip(b"\0")
    write_sigmf("a", bytes(range(32)), sample_rate=100)
    for form, stems in (
        (tarfile.USTAR_FORMAT, ["a/a", "b" * 99 + "/b"]),
        (tarfile.GNU_FORMAT, ["a" * 120]),
        (tarfile.PAX_FORMAT, ["é/é"]),
    ):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", format=form) as archive:
            for name in (f"{stem}.sigmf-{kind}" for stem in stems for kind in ("meta", "data")):
                contents = joined("a" + Path(name).suffix)
                member = tarfile.TarInfo(name)
                member.size, member.pax_headers = len(contents), {"size": str(len(contents))}
                archive.addfile(member, io.BytesIO(contents))
        yield packed.getvalue().rstrip(b"\0")


def spikeglx():
    geometry = {"~snsGeomMap": "(NP2010,4,250,70)(0:27:0:1)(0:59:0:1)(1:27:15:0)"}
    geometry |= {"~muxTbl": "(2,2)(0 1)(2 3)", "fileCreateTime": "2024-03-09T14:05:00"}
    card = {"typeThis": "nidq", "niSampRate": 1000, "nSavedChans": 4, "snsMnMaXaDw": "1,1,1,1"}
    card |= {"niAiRangeMax": 5, "niMNGain": 200, "niMAGain": 1, "acqMnMaXaDw": "1,1,1,1"}
    card |= {"snsSaveChanSubset": "all"}
    probes = probe_keys(1, range(3)), probe_keys(1, [0, 2], "LF"), probe_keys(2, range(3))
    small = {"acqApLfSy": "4,0,1", "snsSaveChanSubset": "0:2,4", "imStdby": "1:2"}
    unmapped = [one | small | {"~snsShankMap": None, "~snsChanMap": None} for one in probes[::2]]
    for keys in *probes, *unmapped, probes[2] | geometry, card:
        if "~imroTbl" in keys:  # whose hundreds of rows would draw most of the mutations
            keys["~imroTbl"] = ")".join(keys["~imroTbl"].split(")")[:5]) + ")"
        write_pair("a.ap", keys, 4)
        yield joined("a.ap.meta", "a.ap.bin")
    sigmill("run", "a.ap.bin", "b.ap.bin", "--device", "cpu")
    yield joined("b.ap.meta", "b.ap.bin")


def stages():
    texts = """lowpass:40,family=cheby1,ripple=0.5 highpass:20,phase=causal,start=steady
        bandpass:50,200,taps=31,window=kaiser:8 bandstop:50,60,family=cheby2,attenuation=40
        lowpass:9,family=bessel,order=3,padding=5,edge=mirror notch:50,harmonics=3,q=20
        sos:1,0,0,1,-0.5,0 deemphasis:75e-4 fir:1,2,1,phase=zero gaussian:2,truncate=3 gain:2k
        clip:-1,1 abs teager hilbert:low=50|angle mix:100|fm mix:1|real mix:1|imag deskew
        resample:300 resample:2k,quality=high delay:1.5 reference:median,exclude=1+3-4
        reference:mean,by=shank,exclude=bad reference:mean,ring=10-60 bipolar:pairs=ch0-ch1+2-3
        matrix:1,0,0,0,0,1,columns=6,unit=V bipolar laplacian:neighbours=2 median:5|pca:2
        laplacian:method=spline,stiffness=3,smoothing=1e-4,radius=9 whiten:neighbours=3
        positions:0,1,2,3,4,5,columns=1 whiten:epsilon=1e-3,exclude=0"""
    for index, text in enumerate(texts.split()):
        yield text.replace("|", " ").encode() + PART + bytes([index % 3, 0, 0])


def table():
    yield written("a.csv", dtype=np.float32)
    yield written("a.tsv")
    for text in (
        '\ufeffScope\r\n# note\r\nTime;"U; a";I\r\ns;mV;A\r\n0,0;1,5;;\r\n\r\n0,1;2e3;-4;\r\n0,2;',
        "date,T (°C),state\n2024-03-09T14:05:00Z,1.5,on\n2024-03-09T14:05:01Z,NaN,off\n",
        "Date\tTime\tx [V]\r13/03/2024\t1:05:00 PM\t1\r13/03/2024\t1:05:02 PM\t2\r",
        "1,5,2,25\n3,5,4,75\n",
        "n;a\n1;1.000\n2;2.500\n\n3;1,250\n",
        "Sample rate: 2 kHz\nx,y\n1,2\n,\n3,4\n",
        "t/ms  a  b\n---  --  --\n0  1  inf\n1  2  3\n2  3  4\n9  0x1  5%\n",
        'sep=|\nX|CH1|Start|Increment|\nSequence|Volt|-1e-3|1e-6\n0|"1,000.5"|\n1|2|\n',
    ):
        yield text.encode()
    yield "time\ta\n00:01.5\t1\n00:02.5\t2\n".encode("utf-16")
    options = b"comma point 1-2,c t ms dmy -999 nan \3\2".split()
    yield PART.join([b"t,a,b,c\nms,V,V,V\n0,1,2,3\n\n2,-999,5,6\n", *options])


def wav_stream():
    for dtype in np.uint8, np.int16, np.float32, np.float64:
        yield written("a.wav", dtype=dtype)
    words = command("run", "a.wav", "-", "--device", "cpu")
    yield subprocess.run(words, capture_output=True, check=True).stdout
    sizes = b"ds64" + struct.pack("<I3QI", 28, 0, 60, 10, 0)
    form = b"fmt " + struct.pack("<I2H2I4HIH14x", 40, 0xFFFE, 2, 8000, 48000, 6, 24, 22, 24, 3, 1)
    yield b"RF64\xff\xff\xff\xffWAVE" + sizes + form + b"data\xff\xff\xff\xff" + bytes(range(70))


# The sources whose short strings are a target's dictionary.
TARGETS = {
    cache: [],
    edf: ["io/edf/*"],
    fcs: ["io/fcs/*"],
    npy: ["io/npy/*"],
    openephys: ["io/openephys/*", "io/npy/header.c"],
    pyramid: [],
    sigmf: ["io/sigmf/*", "io/datatype.c"],
    sigmf_archive: ["io/sigmf/*"],
    spikeglx: ["io/spikeglx/*"],
    stages: ["pipeline/stages/*", "design/window*"],
    table: ["io/table/*", "io/moment.c"],
    wav_stream: ["io/pipe/wav.c"],
}


def dictionary(patterns):
    words = {PART.decode()}
    for source in (one for pattern in patterns for one in (REPOSITORY / "src").glob(pattern)):
        code = re.sub("#include.*", "", source.read_text())
        strings = re.findall(r'"((?:[^"\\\n]|\\.)*)"', code)
        words |= {one for one in strings if re.fullmatch(r"[^%\\ ]{1,30}", one)}
    escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in sorted(words))
    return "".join(f'"{word}"\n' for word in escaped)


def main(folder):
    for target, patterns in TARGETS.items():
        seeds = folder / target.__name__
        shutil.rmtree(seeds, ignore_errors=True)
        seeds.mkdir(parents=True)
        seeds.with_suffix(".dict").write_text(dictionary(patterns))
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            for index, seed in enumerate(target()):
                (seeds / str(index)).write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

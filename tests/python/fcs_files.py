"""FCS files made byte by byte, as instruments and the standard make them, and read by FlowIO."""

import warnings

import numpy as np
from program import absent


def packed(events, bits, order):
    if events.dtype.kind == "f":
        return events.astype(events.dtype.newbyteorder(order)).tobytes()
    octets = events.astype("<u8", order="C").view("u1").reshape(*events.shape, 8)
    step = 1 if order == "<" else -1
    return np.hstack([octets[:, i, : b // 8][:, ::step] for i, b in enumerate(bits)]).tobytes()


def text_of(keywords, delimiter):
    words = (str(word) for pair in keywords.items() if pair[1] is not None for word in pair)
    escaped = (word.replace(delimiter, 2 * delimiter) + delimiter for word in words)
    return (delimiter + "".join(escaped)).encode(errors="surrogateescape")


def fcs_bytes(events, keywords=None, *, names=None, bits=None, order="<", **layout):
    """A keyword of None is left out. `text_end` and `data_end` are added to those offsets, and
    `header_data` is what the HEADER says of DATA instead of the truth."""
    count, channels = events.shape
    bits = bits or [8 * events.itemsize] * channels
    kind = {"f": "F", "d": "D"}.get(events.dtype.char, "I")
    own = {"$BYTEORD": "1,2,3,4" if order == "<" else "4,3,2,1", "$DATATYPE": kind, "$MODE": "L"}
    own |= {"$PAR": channels, "$TOT": count, "$NEXTDATA": 0}
    for n, width in enumerate(bits, 1):
        own |= {f"$P{n}N": names[n - 1] if names else f"C{n}", f"$P{n}B": width, f"$P{n}E": "0,0"}
        own[f"$P{n}R"] = 2**width if kind == "I" else 262144
    data = packed(events, bits, order)

    def text(begin, end):
        offsets = {"$BEGINDATA": f"{begin:12}", "$ENDDATA": f"{end:012}"}
        return text_of(offsets | own | (keywords or {}), layout.get("delimiter", "/"))

    begin = 58 + len(text(0, 0))
    end = begin + len(data) - 1 + layout.get("data_end", 0)
    stated = layout.get("header_data", (begin, end))
    offsets = 58, begin - 1 + layout.get("text_end", 0), *stated, 0, 0
    header = f"FCS{layout.get('version', '3.0')}    " + "".join(f"{one:8}" for one in offsets)
    return header.encode() + text(begin, end) + data


def save_fcs(path, *arguments, **options):
    with open(path, "wb") as file:
        file.write(fcs_bytes(*arguments, **options))
    return path


def read_by_flowio(path):
    """Its description of the file, and the stored [events, channels]."""
    try:
        import flowio
    except ImportError as error:
        absent("flowio", error)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        file = flowio.FlowData(str(path))
    return file, np.array(file.events).reshape(-1, file.channel_count)

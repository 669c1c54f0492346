"""The benchmark's rows for Pipeline."""

from typing import Any

import numpy as np
import sigmill
from python_row import Row
from scipy import signal

RATE = 30_000
SECTIONS = signal.butter(4, [300, 6000], "bandpass", fs=RATE, output="sos")


def clean_with_scipy(x: Any) -> Any:
    y = signal.sosfiltfilt(SECTIONS, x)
    return y - np.median(y, axis=0)


ROWS = [
    Row(
        "Pipeline: band-pass, median reference",
        sigmill.Pipeline("bandpass:300,6000 reference:median", RATE),
        clean_with_scipy,
        needs_channels=True,
    ),
]

"""Each stated limit refuses a call before its arrays are copied or its result is made."""

import json
import os
import re
import subprocess
import sys

import pytest
from program import cap

# Arrays of any shape take no memory here, and a copy of most would pass the cap.
SCRIPT = """
import json, os, sys
import numpy as np
import sigmill
from sigmill import fft, signal

def ones(*shape, dtype="f4"):
    return np.broadcast_to(np.ones(1, dtype), shape)

sigmill.set_threads(1)
x = ones(4, 2**29)
with open("long.dat", "wb") as file:
    file.truncate(384 * 2**30)
long = sigmill.open("long.dat", raw="int16", channel_count=384, rate=30_000)
for call in json.load(sys.stdin):
    if os.fork() == 0:  # so that each has the cap to itself
        try:
            eval(call)
        except Exception as error:
            print(json.dumps([call, f"{type(error).__name__}: {error}"]), flush=True)
        os._exit(0)
    os.wait()
"""

# The call, with {} for a number, and the most that it may be.
NUMBERS = [
    ("sigmill.write('out.npy', ones({}, 2**14))", 65536),
    ("sigmill.open('long.dat', raw='int8', channel_count={})", 65536),
    ("sigmill.Pipeline('abs')(ones({}, 2**14))", 65536),
    ("sigmill.Pipeline('lowpass:300,taps={}', rate=30_000)(x)", 2**24),
    ("sigmill.running_median(x, {})", 2**20),
    ("sigmill.delay(x, {})", 2**22),
    ("sigmill.envelope(x, {})", 2**31 - 1),
    ("sigmill.histogram(x, {})", 65536),
    ("sigmill.quantile(x, ones({}))", 1024),
    ("sigmill.kde(x, points={})", 65536),
    ("sigmill.covariance(ones({}, 2**18))", 4096),
    ("sigmill.pca(ones({}, 2**18))", 4096),
    ("sigmill.whiten(ones({}, 2**18))", 4096),
    ("sigmill.whiten(ones(384, 2**22), neighbours={}, positions=ones(384, 2))", 256),
    ("sigmill.whitening_matrix(ones(*[{}] * 2))", 4096),
    ("sigmill.compensate(ones(9, n := {}), ones(n, n))", 1024),
    ("sigmill.stage('fir', ones({}))", 2**24),
    ("signal.firwin({}, 0.1)", 2**24),
    ("signal.lfilter(ones({}), 1, x)", 2**24),
    ("signal.lfilter(1, ones({}), x)", 129),
    ("signal.filtfilt(ones({}), 1, x)", 2**24),
    ("signal.upfirdn(ones({}), x)", 2**24),
    ("signal.butter({}, 0.1)", 64),
    ("signal.ellip({}, 1, 60, 0.1)", 64),
    ("signal.resample_poly(x, {}, 3, axis=1)", 2**20),
    ("signal.resample_poly(x, 3, {}, axis=1)", 2**20),
    ("signal.medfilt(x[0], {} | 1)", 2**20),
    ("signal.hilbert(x, {})", 2**28),
    ("signal.welch(ones(2**41), nperseg={})", 2**28),
    ("signal.stft(x, nfft={})", 2**28),
    ("signal.periodogram(ones({}))", 2**28),
    ("fft.fft(x, {})", 2**28),
    ("fft.rfft(ones({}))", 2**28),
    ("fft.irfft(x, {})", 2**28),
    ("fft.fft2(ones(2, {}))", 2**28),
    ("long.envelope({})", 2**20),
    ("long.spectrogram({})", 2**20),
    ("long.welch(nperseg={})", 2**27),
]
CALLS = [
    *(call.format(most + 1) for call, most in NUMBERS),
    # No user has an array that is far past a limit, but any can mistype a number.
    *(call.format(10**12) for call, _ in NUMBERS if not re.search(r"ones\([^)]*{}", call)),
    "sigmill.Pipeline(['abs'] * 257)(x)",
    "sigmill.Pipeline('reference:mean highpass:0.01', rate=30_000)(ones(384, 2**29))",
    "long.welch(average='median')",
    "long.spectrogram(2**20)",
    "long.write('out.aiff')",
]


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        input=json.dumps(CALLS),
        capture_output=True,
        text=True,
        cwd=tmp_path_factory.mktemp("limits"),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: cap(megabytes=700, seconds=4),
    )
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.parametrize("call", CALLS)
def test_a_limit_refuses_at_once(answers, call):
    assert answers.get(call, "it was not refused").startswith(("ValueError", "NotImplementedError"))

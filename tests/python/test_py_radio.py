"""SigMF and raw IQ in Python."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import sigmill
from radio_files import random_parts, tone, validated, values_of, write_sigmf


def test_iq_is_sliced_and_pickled():
    parts = random_parts("cu8", 1, 500)
    parts.tofile("in.dat")
    opened = sigmill.open("in.dat", raw="cu8", rate=1e6, centre=433e6)
    for recording in (opened, pickle.loads(pickle.dumps(opened))):
        assert np.array_equal(recording.stored[:, 5:], values_of(parts)[:, 5:])
        assert np.array_equal(recording[:, 5:], values_of(parts)[:, 5:] - 127.5 * (1 + 1j))
        assert recording.centre == 433e6
    opened.write("out.sigmf-meta")
    assert Path("out.sigmf-data").read_bytes() == parts.tobytes()
    assert sigmill.open("out.sigmf-data").description == opened.description


def test_floats_like_an_unsigned_capture_stay_centred():
    random_parts("cu8", 1, 50).tofile("in.cu8")
    recording = sigmill.open("in.cu8")
    for like in (recording, recording.description):
        sigmill.write("out.cf32", recording[:], like=like, overwrite=True)
        assert np.array_equal(np.fromfile("out.cf32", np.complex64), recording[0])


def test_every_fact_of_a_channel_comes_back():
    channels = [
        sigmill.Channel('"µ", 1', unit="µV", gain=0.1, offset=-3, position=(1, 2), skew=0.25),
        sigmill.Channel("sync", kind="digital", shank=2),
    ]
    like = sigmill.Description(channels, rate=30000.06, samples=7, stored_type="uint16")
    counts = np.arange(65000, 65014, dtype=np.uint16).reshape(2, 7)
    sigmill.write("out.sigmf", counts, like=like)
    validated("out.sigmf")
    assert sigmill.open("out.sigmf").description == like
    assert np.array_equal(sigmill.open("out.sigmf").stored[:], counts)


def test_losses_of_integer_iq_are_counted():
    x = tone(1, 4, 8)
    with pytest.warns(sigmill.RecordingWarning, match="clipped"):
        assert sigmill.write("loud.sigmf-meta", x * 200, dtype="ci8") == (8, 0)
    with pytest.warns(sigmill.RecordingWarning, match="scale="):
        sigmill.write("faint.cs16", x / 3)


def test_tunings():
    captures = [{"frequency": 1e6}, {"sample_start": 4, "frequency": 2e6}]
    name = write_sigmf("in", bytes(80), captures=captures)
    assert sigmill.open(name).tunings == ((0, 1e6), (4, 2e6))
    assert sigmill.open(name, centre=5).tunings == ()

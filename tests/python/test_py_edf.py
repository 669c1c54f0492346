"""EDF from Python."""

from datetime import datetime

import numpy as np
import pyedflib
import pytest
import sigmill


def test_an_array_is_written_with_its_annotations():
    volts = 1e-5 * np.random.default_rng(0).standard_normal((3, 1000))
    start = datetime(2024, 3, 9, 14, 5)
    notes = [(1.5, 2.0, "Augen geöffnet")]
    sigmill.write("a.edf", volts, rate=250, annotations=notes, start_time=start)
    with pyedflib.EdfReader("a.edf") as file:
        assert list(zip(*file.readAnnotations(), strict=True)) == notes
        assert file.getStartdatetime() == start
        np.testing.assert_allclose(file.readSignal(2), volts[2], rtol=0, atol=3e-9)
    recording = sigmill.open("a.edf")
    np.testing.assert_allclose(recording[:, 123:789], volts[:, 123:789], rtol=0, atol=3e-9)
    assert [tuple(one) for one in recording.annotations] == notes


def test_what_the_file_cannot_hold_is_a_warning():
    with pytest.warns(sigmill.RecordingWarning, match="a.bdf: 1 of its values were NaN"):
        sigmill.write("a.bdf", np.append(np.ones(511), np.nan), rate=256)
    with pytest.warns(sigmill.RecordingWarning, match="b.edf: .* the last is repeated"):
        sigmill.open("a.bdf").write("b.edf", stop=511)

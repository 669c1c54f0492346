"""Streams, annotations, gaps and start times in Python."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone

import numpy as np
import pytest
import sigmill
from openephys_files import Stream, electrodes, write_recording
from program import assert_accurate

pytestmark = pytest.mark.filterwarnings("error::sigmill.RecordingWarning")


def test_streams():
    slow, fast = Stream("slow", electrodes(2), 250, 500), Stream("fast")
    write_recording("rec", [slow, fast])
    with pytest.warns(sigmill.RecordingWarning, match=f"2 streams; using '{fast.folder}'"):
        assert sigmill.open("rec").stream_index == 1
    recording = pickle.loads(pickle.dumps(sigmill.open("rec", stream="slow").select("CH2")))
    assert recording.streams == ((slow.folder, 2, 500, 250), (fast.folder, 3, 2000, 1000))
    assert_accurate(recording[0], slow.physical[1])
    with pytest.raises(ValueError, match="give stream= an index from 0 to 1"):
        sigmill.open("rec", stream=2)


def test_a_plain_file_has_one_stream_and_no_times():
    np.save("a.npy", np.zeros((2, 9)))
    recording = sigmill.open("a.npy")
    assert recording.streams == (sigmill.StreamInfo("", 2, 9, None),)
    assert (recording.annotations, recording.gaps, recording.start_time) == ((), (), None)


def test_annotations_gaps_and_start_pass_through_pipelines():
    numbers = np.arange(2000) + 250 * (np.arange(2000) >= 1000)
    write_recording("rec", [Stream(numbers=numbers)], messages=[(1750, "ü".encode())])
    with pytest.warns(sigmill.RecordingWarning, match="has gaps"):
        recording = sigmill.open("rec")
    for signal in recording, sigmill.Pipeline("resample:500")(recording):
        assert signal.annotations == (sigmill.Annotation(1.5, 0, "ü"),)
        assert signal.gaps == (sigmill.Gap(1, 0.25),)
        assert signal.start_time == datetime(2024, 3, 9, 14, 5, 0, 250_000, timezone.utc)


def test_threads_may_be_the_first_to_ask_together():
    write_recording("rec", [Stream()], messages=[(n, b"%d" % n) for n in range(2000)])
    recording = sigmill.open("rec")
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: recording.annotations, range(4)):
            assert found == tuple((n / 1000, 0, str(n)) for n in range(2000))

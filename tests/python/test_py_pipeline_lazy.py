"""Pipeline on recordings and other lazy signals."""

import os
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sigmill
from pipeline_cases import CASES, RATE, Counted, assert_close, bandpass, mixed_noise, noise, zca
from scipy.io import wavfile
from sigmill import Channel, Pipeline


def saved(x, **options):
    np.save("x.npy", x)
    return sigmill.open("x.npy", **{"rate": RATE, **options})


@pytest.mark.parametrize("make", [saved, Counted])
@pytest.mark.parametrize("stages", CASES)
def test_any_slice_is_that_of_the_whole_result(stages, make):
    x = noise(4, 5003)
    y, wanted = Pipeline(stages)(make(x)), CASES[stages](x)
    assert (y.shape, y.dtype) == (wanted.shape, wanted.dtype)
    keys = np.s_[:, :10], np.s_[:, 10:900], np.s_[1, -7:], np.s_[[2, 0], 1200:300:-3], np.s_[...]
    with ThreadPoolExecutor(3) as pool:
        for key, got in zip(keys * 3, pool.map(y.__getitem__, keys * 3), strict=True):
            assert_close(got, wanted[key])
    assert_close(pickle.loads(pickle.dumps(y))[:, 700:800], wanted[:, 700:800])


def test_only_the_reach_is_read():
    source = Counted(noise(2, 100_000))
    y = Pipeline("fir:1,2,3,4,5,phase=zero")(source)
    assert source.reads == []
    y[:, 500:600]
    assert source.reads == [(498, 602)]


def test_a_recording_brings_its_rate_and_scale():
    x = noise(2, 900, dtype="int16")
    wavfile.write("x.wav", RATE, x.T)
    recording = sigmill.open("x.wav")
    channels = ["left", Channel("right", gain=5)]
    y = Pipeline("bandpass:50,200", RATE + 0.05, channels=channels)(recording)
    assert (y.rate, y.channel_names, y.units) == (RATE, ("left", "right"), ("FS", "FS"))
    assert_close(y[...], bandpass(x / 32768), 0.01)
    with pytest.raises(ValueError, match="is for 2000 Hz, and the signal has 1000 Hz"):
        Pipeline("abs", 2000)(recording)
    with pytest.raises(ValueError, match="axis is 0"):
        Pipeline("abs")(recording, axis=0)
    recording.close()
    with pytest.raises(ValueError, match="closed"):
        y[0, 0]


def test_a_pipeline_gives_its_rate_to_a_recording_without_one():
    assert Pipeline("resample:250", RATE)(saved(noise(2, 40), rate=None)).duration == 0.04


@pytest.mark.parametrize("make", [saved, Counted])
def test_a_long_signal_is_fitted_on_the_same_sample_as_an_array(make):
    x = mixed_noise(3, 250_000) * np.linspace(1, 3, 250_000)
    starts = [240_000 * i // 19 for i in range(20)]
    wanted = zca(np.hstack([x[:, start : start + 10_000] for start in starts]))
    for source in x, make(x):
        assert_close(Pipeline("whiten").fit(source).fits[0], wanted, 1e-3)


@pytest.mark.parametrize("make", [saved, Counted])
@pytest.mark.parametrize("channels", [None, ["a", "b", "c"]])
def test_results_go_through_further_pipelines(make, channels):
    x = mixed_noise(3, 3000)
    first = Pipeline("whiten bandpass:50,200")(make(x))
    second = Pipeline("gain:2 whiten", channels=channels).fit(first)
    middle = 2 * bandpass(zca(x) @ x)
    assert list(second.fits) == [1]
    y = second(first)
    second.fit(x)
    assert_close(y[...], zca(middle) @ middle, 10)
    assert y.description.history == "whiten bandpass:50,200 gain:2 whiten"


def test_jobs_and_cached_pyramids_go_by_the_fit(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    x = mixed_noise(3, 100_000)
    recording = saved(x)
    for scale in 1, 4:
        y, wanted = Pipeline("whiten").fit(x * scale)(recording), zca(x) @ x / scale
        y.write(f"{scale}.npy")
        assert_close(np.load(f"{scale}.npy"), wanted, 10)
        pyramid = sigmill.Pyramid(y)
        pyramid.build()
        assert_close(pyramid.query(1)[:, 0, 1], wanted.max(axis=1), 10)


def test_a_sources_error_ends_a_fit():
    class Failing(Counted):
        def _read(self, first, out):
            raise ConnectionError("gone")

    with pytest.raises(ConnectionError, match="gone"):
        Pipeline("whiten").fit(Failing(noise(2, 100)))


def test_ctrl_c_ends_a_fit():
    struck = threading.Event()

    class Interrupting(Counted):
        def _read(self, first, out):
            if len(self.reads) == 1:
                os.kill(os.getpid(), signal.SIGUSR1)
                assert struck.wait(30)
            super()._read(first, out)

    def interrupt(*_):
        struck.set()
        raise KeyboardInterrupt

    pipeline, before = Pipeline("whiten"), signal.signal(signal.SIGUSR1, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            pipeline.fit(Interrupting(noise(2, 300_000)))
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert pipeline.fits == {}

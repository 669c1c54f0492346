"""Pipeline on arrays and streams, against SciPy."""

import signal as signals
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
import sigmill
from array_kinds import ON_GPU, ON_HOST, STAND_INS, kind_named, traffic
from pipeline_cases import CASES, RATE, assert_close, bandpass, butter, mixed_noise, noise, zca
from program import slow
from scipy import signal
from sigmill import Channel, Pipeline, stage


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64", ">f4", "float16", "int64"])
@pytest.mark.parametrize("stages", CASES)
def test_a_call_gives_scipys_numbers(stages, dtype):
    x = noise(5, 1237, dtype=dtype)
    y = Pipeline(stages, rate=RATE)(x)
    assert y.real.dtype == (np.float64 if dtype.endswith("64") else np.float32)
    assert_close(y, CASES[stages](x.astype(float)))


def test_each_device_runs_and_streams(device):
    x, taps = noise(3, 700, dtype="float32"), [1, -2, 0.5]
    pipeline = Pipeline(stage("fir", taps), device=device)
    wanted, stream = signal.lfilter(taps, 1, x), pipeline.stream()
    assert_close(pipeline(x), wanted)
    assert_close(np.hstack([stream.push(x[:, :350]), stream.push(x[:, 350:])]), wanted)


@pytest.fixture(
    params=[
        pytest.param(name, marks=[slow] if name.startswith("opencl") else [])
        for name in ON_GPU + ON_HOST + STAND_INS
    ]
)
def kind(request, monkeypatch):
    yield from kind_named(request.param, monkeypatch)


def test_each_kind_of_array_stays_where_it_is(kind):
    x, taps = noise(3, 20_000, dtype="int16"), [1, -2, 0.5]
    whole, blocks = kind.make(x.T), [kind.make(part) for part in np.split(x, [0, 700, 710], 1)]
    pipeline = Pipeline(stage("fir", kind.make(np.float32(taps)), phase="zero"))
    stream, before = pipeline.stream(), traffic(kind.device)
    results = [pipeline(whole, axis=0), *map(stream.push, blocks), stream.flush()]
    assert traffic(kind.device) - before < x.nbytes / 10
    assert all(map(kind.holds, results))
    y, *parts = map(kind.read, results)
    for got in y.T, np.hstack(parts):
        assert_close(got, signal.convolve(x, [taps], "same"))


def test_a_fit_is_made_where_the_array_is(kind):
    x = noise(3, 20_000, dtype="float32")
    there, before = kind.make(x), traffic(kind.device)
    pipeline = Pipeline("whiten").fit(there)
    assert traffic(kind.device) - before < x.nbytes / 10
    np.testing.assert_allclose(pipeline.fits[0], zca(x), atol=1e-7)


@pytest.mark.parametrize("axis", range(-4, 4))
def test_time_may_be_any_axis_and_the_last_other_has_the_channels(axis):
    stages = "bandpass:50,200 reference:median"
    x = noise(2, 3, 10, 301)[:, ::-1, ::2]
    y = Pipeline(stages, RATE)(np.moveaxis(x, -1, axis), axis=axis)
    assert_close(np.moveaxis(y, axis, -1), CASES[stages](x))


def test_one_channel_needs_no_axis_until_it_becomes_several():
    assert Pipeline("gain:2")([1.0, 2.0]).tolist() == [2, 4]
    assert Pipeline(stage("matrix", [[1], [3]]))([1.0, 2.0]).tolist() == [[1, 2], [3, 6]]


def test_empty_input_gives_empty_output():
    pipeline = Pipeline("bandpass:50,200 resample:500", RATE)
    assert pipeline(np.empty((3, 0))).shape == (3, 0)
    assert pipeline(np.empty((0, 3, 10))).shape == (0, 3, 5)


def test_calls_leave_no_state_whatever_the_length_or_thread():
    pipeline, x = Pipeline("highpass:20,phase=causal", RATE), noise(2, 600)
    wanted, lengths = signal.sosfilt(butter(20, "highpass"), x), [*range(570, 600)] * 4
    with ThreadPoolExecutor(4) as pool:
        for y in pool.map(lambda n: pipeline(x[:, :n]), sorted(lengths) + lengths):
            assert_close(y, wanted[:, : y.shape[1]])


def test_a_reach_too_long_for_all_channels_goes_in_groups():
    x = noise(32, 9000)
    pipeline = Pipeline("highpass:3", RATE, memory_limit=500_000)
    assert_close(pipeline(x), signal.sosfiltfilt(butter(3, "highpass"), x))
    with pytest.raises(ValueError, match="memory limit"):
        pipeline.stream().push(x)


def test_ctrl_c_ends_a_long_call():
    """It would take minutes. The timer counts the processor's time, so it strikes in the call."""

    def interrupt(*_):
        raise KeyboardInterrupt

    pipeline = Pipeline("resample:1 resample:0.001", RATE, device="cpu")
    endless = np.broadcast_to(np.float32(1), 10**12)
    pipeline.describe(1, len(endless))
    before = signals.signal(signals.SIGVTALRM, interrupt)
    try:
        signals.setitimer(signals.ITIMER_VIRTUAL, 0.1)
        with pytest.raises(KeyboardInterrupt):
            pipeline(endless)
    finally:
        signals.setitimer(signals.ITIMER_VIRTUAL, 0)
        signals.signal(signals.SIGVTALRM, before)


def test_described_channels_are_scaled_named_and_passed_around():
    channels = [Channel("a", gain=2, offset=1), "b", Channel("sync", kind="digital")]
    pipeline = Pipeline("bipolar:pairs=a-b gain:10", RATE, channels=channels)
    assert pipeline(np.array([[1, 2], [5, 3], [0, 64]], "int16")).tolist() == [[-20, 20], [0, 64]]
    assert pipeline.describe().channel_names == ("a-b", "sync")
    with pytest.raises(ValueError, match="has 2 channels, and the pipeline describes 3"):
        pipeline(noise(2, 5))


def test_describe_tells_the_outputs_rate_length_and_type():
    result = Pipeline("hilbert resample:300", RATE).describe(4, 101, "int16")
    assert (len(result.channels), result.rate, result.samples) == (4, 300, 31)
    assert result.dtype == np.complex64


def test_a_call_fits_on_its_own_input_until_fit_is_called():
    a, b = mixed_noise(4, 3000), mixed_noise(4, 2000, seed=5)
    pipeline = Pipeline("bandpass:50,200 whiten", RATE)
    for x in a, b:
        assert_close(pipeline(x), zca(bandpass(x)) @ bandpass(x), 10)
    assert pipeline.fits == {}
    for x, other in (a, b), (b, a):
        assert pipeline.fit(x.T, axis=0) is pipeline
        assert_close(pipeline.fits[1], zca(bandpass(x)), 1)
        assert_close(pipeline(other), zca(bandpass(x)) @ bandpass(other), 10)
    with pytest.raises(ValueError, match=r"\[4, 4\], and this signal needs \[3, 3\]"):
        pipeline(a[:3])


def test_bad_channels_stay_as_they_were_found():
    x = noise(6, 2000)
    pipeline = Pipeline("reference:mean,exclude=bad+5").fit(x * [[1], [0], [1], [20], [1], [1]])
    assert pipeline.fits[0].tolist() == [[0, 1, 0, 1, 0, 1]]
    assert_close(pipeline(x), x - x[::2].mean(axis=0))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("stages", CASES)
def test_a_stream_gives_the_whole_result_within_its_latency(stages, axis):
    x, pipeline = noise(4, 3000), Pipeline(stages, RATE)
    wanted, stream = CASES[stages](x), pipeline.stream(axis)
    assert stream.latency is None
    for seed in range(2):
        ends = [0, 0, 1, *np.sort(np.random.default_rng(seed).integers(1, 3000, 25)), 3000]
        parts = []
        for first, end in pairwise(ends):
            parts.append(stream.push(x[:, first:end].swapaxes(axis, 1)))
            assert parts[-1].swapaxes(axis, 1).flags.c_contiguous
            out = sum(part.shape[axis] for part in parts)
            assert out >= (end - stream.latency) * wanted.shape[1] // 3000
        assert_close(np.concatenate([*parts, stream.flush()], axis).swapaxes(axis, 1), wanted)
        with pytest.raises(ValueError, match="reset it first"):
            stream.push(x.swapaxes(axis, 1))
        stream.reset()


def test_a_refused_block_leaves_the_stream_as_it_was():
    stream = Pipeline("fir:1,1").stream()
    assert stream.flush().size == 0
    assert stream.push([1.0, 2.0]).tolist() == [1, 3]
    for block in noise(2, 3), noise(3, dtype="int16"), noise(1, 1, 3):
        with pytest.raises(ValueError, match="the block"):
            stream.push(block)
    assert stream.push([4.0]).tolist() == [6]


def test_a_stream_needs_a_fit():
    x, pipeline = mixed_noise(3, 500), Pipeline("whiten")
    with pytest.raises(ValueError, match=r"'whiten' learns from the data.*fit\(\)"):
        pipeline.stream().push(x)
    assert_close(pipeline.fit(x).stream().push(x), zca(x) @ x, 10)


def test_stage_writes_values_with_all_their_digits():
    taps, sos, x = noise(9) * 1e20, butter(100, "lowpass"), noise(2, 50)
    assert Pipeline([stage("fir", taps)])(np.eye(9)[0]).tolist() == taps.tolist()
    assert_close(Pipeline(stage("sos", sos, phase="zero"))(x), signal.sosfiltfilt(sos, x))
    written = stage("reference", "mean", exclude=np.array([1, 3]), by=None, ring=[])
    assert written == "reference:mean,exclude=1+3"
    assert stage("matrix", np.eye(2, 3, dtype=int)) == "matrix:1,0,0,0,1,0,columns=3"


def test_the_table_has_each_stage_with_its_options():
    table = {info.name: info for info in sigmill.stages()}
    assert table["bandpass"].arguments == "LO,HI"
    defaults = {option.name: option.default for option in table["whiten"].options}
    assert defaults == {"neighbours": None, "epsilon": "1e-6", "exclude": None}


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda: Pipeline("lowpas:3"), ValueError, "no stage 'lowpas'; the stages are lowpass"),
        (lambda: Pipeline("fir:@taps.txt"), ValueError, r"sigmill.stage\('fir'"),
        (lambda: Pipeline("abs\0 gain:2"), ValueError, "null character"),
        (lambda: Pipeline(["abs"] * 257), ValueError, "the limit is 256"),
        (lambda: Pipeline(3), TypeError, "a stage is 3"),
        (lambda: Pipeline("abs", rate=-1), ValueError, "rate is -1"),
        (lambda: Pipeline("abs", rate="1k"), TypeError, "number of Hz"),
        (lambda: Pipeline("abs", memory_limit=0), ValueError, "memory_limit is 0"),
        (lambda: Pipeline("abs", device=0), TypeError, "device is 0"),
        (lambda: Pipeline("abs", device="abacus")([1.0]), ValueError, "abacus"),
        (lambda: Pipeline("lowpass:10")([1.0]), ValueError, "rate"),
        (lambda: Pipeline("lowpass:600", RATE)([1.0]), ValueError, "stage 'lowpass:600'"),
        (lambda: Pipeline("abs")(1.0), ValueError, "has 0 axes"),
        (lambda: Pipeline("abs")([1.0], axis=1), ValueError, "axis is 1"),
        (lambda: Pipeline("abs")(["a"]), TypeError, "not supported"),
        (lambda: Pipeline("abs").stream(chunk=0), ValueError, "chunk is 0"),
        (lambda: Pipeline("whiten")(noise(2, 3, 50)), ValueError, "fitted on one"),
        (lambda: Pipeline("whiten").fit(noise(5, 3)), ValueError, "too few samples"),
        (lambda: stage("fir", [1j]), TypeError, "real numbers"),
        (lambda: stage("fir", [np.nan]), ValueError, "finite"),
        (lambda: stage("fir", np.eye(2)), ValueError, r"shape \(2, 2\)"),
        (lambda: stage("matrix", 1, unit="V gain:2"), ValueError, "one word"),
    ],
)
def test_bad_input_is_named(action, error, message):
    with pytest.raises(error, match=message):
        action()

"""The preprocessor, against SpikeInterface's own and SciPy."""

import pickle

import numpy as np
import pytest
from pipeline_cases import CASES, RATE, assert_close, bandpass, mixed_noise, noise, zca
from program import slow
from sigmill import Pipeline

GAINS, OFFSETS = np.array([0.5, 0.5, 0.25, 2, 1, 1]), np.array([0, 10, 0, -5, 0, 0])


@pytest.fixture
def si():
    return pytest.importorskip("spikeinterface.core")


@pytest.fixture
def apply_pipeline(si):
    from sigmill.spikeinterface import apply_pipeline

    return apply_pipeline


@pytest.fixture
def recording(si):
    """Two segments of int16 in files, with all that the stages go by."""
    for index, samples in enumerate([1500, 4001]):
        mixed_noise(6, samples, seed=index).T.astype("int16").tofile(f"{index}.raw")
    made = si.read_binary(
        ["0.raw", "1.raw"],
        RATE,
        "int16",
        num_channels=6,
        channel_ids=list("abcdef"),
        t_starts=[2, 9],
    )
    made.set_dummy_probe_from_locations([[0, 20 * i] for i in range(6)])
    made.set_channel_gains(GAINS)
    made.set_channel_offsets(OFFSETS)
    made.set_channel_groups([7, 7, 7, 3, 3, 3])
    made.set_property("inter_sample_shift", np.arange(6) / 13)
    return made


def microvolts(recording, segment=1):
    return recording.get_traces(segment, return_in_uV=True).T


@pytest.mark.parametrize("stages", [stages for stages in CASES if "mix" not in stages])
def test_any_frames_are_those_of_scipys_whole_result(recording, apply_pipeline, stages):
    result = apply_pipeline(
        recording, stages.replace("bipolar", "bipolar:pairs=a-b+b-c+c-d+d-e+e-f")
    )
    assert result.get_dtype() == np.float32
    for segment in range(2):
        wanted = CASES[stages](microvolts(recording, segment).astype(float))
        assert_close(microvolts(result, segment), wanted)
        ids = result.channel_ids[[3, 0]]
        for first, end in (0, 1), (200, 333), (50, 50), (400, 10**6):
            got = result.get_traces(segment, first, end, channel_ids=ids)
            assert_close(got.T, wanted[[3, 0], first:end])


def test_it_agrees_with_spikeinterfaces_own_steps(recording, apply_pipeline):
    from spikeinterface import preprocessing as pre

    filtered = pre.bandpass_filter(
        pre.scale_to_uV(recording), 150, 400, filter_order=4, margin_ms=500, dtype="float32"
    )
    for stage, options in [
        ("reference:median,by=shank", {"groups": [list("abc"), list("def")]}),
        (
            "reference:median,ring=0-45",
            {"reference": "local", "local_radius": (0, 45), "min_local_neighbors": 1},
        ),
    ]:
        ours = apply_pipeline(recording, ["bandpass:150,400", stage])
        theirs = pre.common_reference(filtered, operator="median", **options)
        assert_close(ours.get_traces(1, 1000, 2000), theirs.get_traces(1, 1000, 2000))
    assert ours.is_filtered()
    np.testing.assert_array_equal(ours.get_channel_locations(), recording.get_channel_locations())


def test_deskew_undoes_the_inter_sample_shifts_once(si, apply_pipeline):
    shifts, n = np.arange(4) / 13, np.arange(500)[:, None]
    recording = si.NumpyRecording([np.sin(0.3 * (n + shifts))], RATE)
    recording.set_property("inter_sample_shift", shifts)
    result = apply_pipeline(recording, "deskew")
    assert np.abs(result.get_traces() - np.sin(0.3 * n))[50:-50].max() < 5e-5
    with pytest.raises(ValueError, match="skew"):
        apply_pipeline(result, "deskew")


def test_integers_keep_the_gains_and_round(recording, apply_pipeline):
    recording.set_property("gain_to_physical_unit", GAINS * 1e-6)
    recording.set_property("offset_to_physical_unit", OFFSETS * 1e-6)
    result = apply_pipeline(recording, "bandpass:50,200", dtype="int16")
    wanted = bandpass(microvolts(recording).astype(float))
    assert result.get_traces(1).dtype == np.int16
    assert np.all(np.abs(microvolts(result) - wanted) <= 0.501 * GAINS[:, None])
    np.testing.assert_allclose(result.get_property("gain_to_physical_unit"), GAINS * 1e-6)
    floats = apply_pipeline(recording, "abs")
    np.testing.assert_allclose(floats.get_property("gain_to_physical_unit"), 1e-6)
    np.testing.assert_allclose(floats.get_property("offset_to_physical_unit"), 0, atol=1e-18)
    np.testing.assert_array_equal(recording.get_channel_gains(), GAINS)


def test_times_follow_the_rate(recording, apply_pipeline):
    slower = apply_pipeline(recording, "resample:250")
    assert slower.sampling_frequency == 250
    np.testing.assert_allclose(slower.get_times(1), recording.get_times(1)[::4])
    recording.set_times(times := 5 + np.arange(4001) / 1001, 1)
    np.testing.assert_array_equal(apply_pipeline(recording, "abs").get_times(1), times)
    faster = apply_pipeline(recording, "resample:2000")
    np.testing.assert_allclose(faster.get_times(1), 5 + np.arange(8002) / 2002, atol=1e-6)


def test_the_longest_segment_gives_the_fit_unless_there_is_one(recording, apply_pipeline):
    short, long = (microvolts(recording, segment).astype(float) for segment in range(2))
    result = apply_pipeline(recording, "whiten")
    np.testing.assert_allclose(result.pipeline.fits[0], zca(long), rtol=1e-3, atol=1e-6)
    assert_close(microvolts(result, 0), result.pipeline.fits[0] @ short, 100)
    fitted = Pipeline("whiten").fit(short)
    assert_close(microvolts(apply_pipeline(recording, fitted)), zca(short) @ long, 100)


@pytest.mark.parametrize("form", ["dict", "pickle", "dump.json", "dump.pkl"])
def test_it_is_serialised_with_its_fits(si, recording, apply_pipeline, form):
    result = apply_pipeline(recording, "deskew highpass:50 whiten:neighbours=3 resample:500")
    if form == "dict":
        again = si.load(result.to_dict(recursive=True))
    elif form == "pickle":
        again = pickle.loads(pickle.dumps(result))
    else:
        result.dump(form, relative_to=True)
        again = si.load(form, base_folder=".")
    wanted = result.get_traces(0)
    noise(4001, 6, dtype="int16").tofile("1.raw")  # so a new fit would differ
    np.testing.assert_array_equal(again.get_traces(0), wanted)
    np.testing.assert_array_equal(again.get_times(0), result.get_times(0))


@pytest.mark.parametrize(
    "jobs",
    [
        {"pool_engine": "thread"},
        {"pool_engine": "process", "mp_context": "fork"},
        pytest.param({"pool_engine": "process", "mp_context": "spawn"}, marks=slow),
    ],
    ids=["thread", "fork", "spawn"],
)
def test_saving_in_parallel_gives_the_whole_result(recording, apply_pipeline, jobs):
    result = apply_pipeline(recording, "deskew bandpass:50,200 reference:median whiten")
    wanted = [result.get_traces(segment) for segment in range(2)]
    saved = result.save(folder="saved", n_jobs=2, chunk_size=700, progress_bar=False, **jobs)
    for segment in range(2):
        assert_close(saved.get_traces(segment), wanted[segment], 100)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (["hilbert"], ValueError, "complex"),
        (["abs", "uint16"], TypeError, "signed integer"),
        (["whiten", "int16"], ValueError, "use float32"),
        ([Pipeline("abs", 30_000)], ValueError, "30000 Hz"),
    ],
)
def test_what_it_cannot_hold_is_refused(recording, apply_pipeline, arguments, error, message):
    with pytest.raises(error, match=message):
        apply_pipeline(recording, *arguments)

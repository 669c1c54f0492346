"""Writing recordings, and the jobs over them."""

import os
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
import sigmill
import soundfile
from program import assert_accurate, noise, sparse_file
from program import sigmill as run
from spikeglx_files import probe_keys, read_counts, read_meta, write_pair
from viewer import envelope


def saved(x, **options):
    np.save("in.npy", x)
    return sigmill.open("in.npy", time_axis=1, **options)


def probe(length=3001):
    write_pair("in.imec0.ap", probe_keys(saved=range(8)), length)
    return sigmill.open("in.imec0.ap.bin")


def endless():
    """Long enough that no job on it ends by itself during a test."""
    sparse_file("in.dat", 2**38)
    return sigmill.open("in.dat", raw="int16", channel_count=4, rate=1000)


@pytest.mark.parametrize(
    ("name", "given", "dtype", "subtype"),
    [
        ("out.wav", np.int16, None, "PCM_16"),
        ("out.wav", np.float32, None, "FLOAT"),
        ("out.wav", np.float64, "int16", "PCM_16"),
        ("out.flac", np.float32, None, "PCM_24"),
        ("out.aiff", np.float16, "int24", "PCM_24"),
    ],
)
def test_audio_is_read_back_by_another_reader(name, given, dtype, subtype):
    counts = noise(3, 5001, np.int16) // 16
    x = counts if given == np.int16 else (counts / 32768).astype(given)
    assert sigmill.write(name, x[::-1], rate=8000, dtype=dtype) == (0, 0)
    values, rate = soundfile.read(name)
    assert (rate, soundfile.info(name).subtype) == (8000, subtype)
    np.testing.assert_array_equal(values.T, counts[::-1] / 32768)


@pytest.mark.parametrize("shape", [(7,), (2, 0), (3, 300_001)])
@pytest.mark.parametrize("dtype", [np.float64, np.complex64])
def test_an_array_is_loaded_by_numpy(shape, dtype):
    x = noise(1, np.prod(shape), dtype).reshape(shape)
    sigmill.write(Path("out.npy"), x)
    np.testing.assert_array_equal(np.load("out.npy"), np.atleast_2d(x), strict=True)


def test_wide_integers_keep_every_bit():
    sigmill.write("out.dat", [2**62 + 1, -(2**62) - 3])
    assert np.fromfile("out.dat", np.int64).tolist() == [2**62 + 1, -(2**62) - 3]


def test_integers_are_rounded_and_their_losses_reported():
    x = np.array([-1.5, -0.7, 0.5, 0.7, 2.5, 11.98, 32767.6, 40000, -40000, np.nan])
    for write in (saved(x[None]).write, lambda path, **options: sigmill.write(path, x, **options)):
        with pytest.warns(sigmill.RecordingWarning, match="3 values were clipped") as caught:
            losses = write("out.dat", dtype=np.int16, overwrite=True)
        assert (losses.clipped, losses.nans, caught[0].filename) == (3, 1, __file__)
        expected = [-2, -1, 0, 1, 2, 12, 32767, 32767, -32768, 0]
        assert np.fromfile("out.dat", np.int16).tolist() == expected


@pytest.mark.parametrize("samples", [None, 1000])
@pytest.mark.parametrize("name", ["out.npy", "out.wav", "out.flac"])
def test_a_writer_takes_blocks_of_any_size(name, samples):
    x = noise(2, 1000, np.int16) / np.float32(32768)
    with sigmill.Writer(name, sigmill.Description(2, rate=100), samples=samples) as writer:
        for block in np.split(x, [0, 1, 1, 700], axis=1):
            writer.write(block if block.size > 2 else block.astype(np.float64))
        assert not os.path.exists(name)
    result = np.load(name) if name == "out.npy" else soundfile.read(name)[0].T
    np.testing.assert_array_equal(result, x)
    with pytest.raises(ValueError, match="finished"):
        writer.write(x)


def test_a_refused_block_loses_nothing_and_an_unfinished_file_never_appears():
    writer = sigmill.Writer("out.npy", sigmill.Description(2), samples=4)
    writer.write(np.ones((2, 3)))
    for block, kind, naming in [
        (np.ones((3, 1)), ValueError, r"\[2, samples\]"),
        (np.ones((2, 2)), ValueError, "only 1"),
        (np.ones((2, 1, 1)), ValueError, "shape"),
        (np.ones((2, 1), complex), TypeError, "complex128"),
        (np.ones((2, 1), np.int16), TypeError, "stored_type"),
    ]:
        with pytest.raises(kind, match=naming):
            writer.write(block)
    with pytest.raises(ValueError, match="3 of its 4"):
        writer.finish()
    writer.write(np.zeros((2, 1)))
    writer.finish()
    assert np.load("out.npy").tolist() == [[1, 1, 1, 0]] * 2

    with pytest.raises(ZeroDivisionError), sigmill.Writer("other.npy", sigmill.Description(1)):
        raise ZeroDivisionError
    with pytest.warns(sigmill.RecordingWarning, match="never finished"):
        sigmill.Writer("other.npy", sigmill.Description(1)).write([1.0])
    assert os.listdir() == ["out.npy"]


def test_no_file_is_replaced_unasked_and_the_source_never():
    recording = saved(noise(2, 10))
    Path("out.npy").write_text("kept")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        recording.write("out.npy")
    with pytest.raises(FileExistsError):
        sigmill.write("out.npy", [1.0])
    with pytest.raises(ValueError, match="input"):
        recording.write("in.npy", overwrite=True)
    with pytest.raises(NotImplementedError, match="give one with rate="):
        recording.write("out.wav")
    assert (Path("out.npy").read_text(), len(os.listdir())) == ("kept", 2)


def test_a_part_of_a_probe_is_written_in_each_way_as_by_the_program():
    recording = probe().select([1, 2, 8])
    start = recording.sample_at(0.01)
    run("run", "in.imec0.ap.bin", "a.imec0.ap.bin", "--channels", "1,2,8", "--from", 0.01)
    expected = Path("a.imec0.ap.meta").read_text()
    for write in (
        lambda name, **more: recording.write(name, **more),
        lambda name, **more: sigmill.write(name, recording[:, start:], like=recording, **more),
        lambda name, **more: sigmill.write(
            name, recording.stored[:, start:], like=recording, **more
        ),
    ):
        write("a.imec0.ap.bin", start=start, overwrite=True)
        assert Path("a.imec0.ap.meta").read_text() == expected  # which has the samples' checksum
    counts = read_counts("in.imec0.ap")
    np.testing.assert_array_equal(read_counts("a.imec0.ap"), counts[[1, 2, 8], start:])
    assert read_meta("a.imec0.ap.meta")["nSavedChans"] == "3"


@pytest.mark.parametrize("dtype", [np.int16, np.float64, np.complex64])
def test_envelope_and_statistics_are_numpys(dtype):
    x = noise(3, 20_011, dtype)
    recording, part = saved(x), x[:, 7:-100]
    rows = np.stack([part.real, part.imag], 1).reshape(6, -1) if dtype == np.complex64 else part
    np.testing.assert_array_equal(recording.envelope(37, start=7, stop=-100), envelope(rows, 37))

    extras = {"median": True, "mad": True, "noise": True, "quantiles": [0.9, 0.1], "bins": 5}
    found, rows = recording.statistics(start=7, stop=-100, **extras), rows.astype(np.float64)
    median = np.median(rows, 1)
    histograms = [np.histogram(row, 5) for row in rows]
    for name, expected in {
        "count": [rows.shape[1]] * len(rows),
        "mean": rows.mean(1),
        "variance": rows.var(1),
        "rms": np.sqrt((rows**2).mean(1)),
        "min": rows.min(1),
        "max": rows.max(1),
        "median": median,
        "mad": np.median(abs(rows - median[:, None]), 1),
        "noise": np.median(abs(rows), 1) / 0.6745,
        "quantiles": np.quantile(rows, [0.9, 0.1], 1).T,
        "histogram": [counts for counts, _ in histograms],
        "bin_edges": [edges for _, edges in histograms],
    }.items():
        tolerance = 0 if name in ("count", "histogram") else 2e-6 * rows.std()
        np.testing.assert_allclose(getattr(found, name), expected, 2e-6, tolerance, err_msg=name)
    assert recording.statistics().median is None


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        (np.float32, {}),
        (np.float64, {"window": ("kaiser", 5), "nperseg": 101, "noverlap": 7, "nfft": 128}),
        (np.float32, {"window": np.hamming(64), "scaling": "spectrum", "average": "median"}),
        (np.complex64, {"detrend": "linear", "return_onesided": False}),
    ],
)
def test_welch_is_scipys(dtype, options):
    x = noise(3, 10_007, dtype)
    bins, power = saved(x, rate=500).welch(start=3, **options)
    expected = scipy.signal.welch(x[:, 3:].astype(np.result_type(dtype, float)), 500, **options)
    np.testing.assert_allclose(bins, expected[0])
    assert_accurate(power, expected[1])


def test_a_spectrogram_averages_scipys_segments_in_columns():
    x = noise(2, 3000, np.float64)
    recording = saved(x, rate=100)
    _, times, power = scipy.signal.spectrogram(x[:, 50:], 100, "hann", 64, 32)
    for width in (7, 10**6):
        _, found_times, found = recording.spectrogram(width, nperseg=64, start=50)
        columns = min(width, len(times))
        runs = np.split(np.arange(len(times)), np.arange(1, columns) * len(times) // columns)
        assert_accurate(found, np.stack([power[..., run].mean(-1) for run in runs], -1))
        np.testing.assert_allclose(found_times, [0.5 + times[run].mean() for run in runs])


def test_peaks_are_scipys_in_the_order_of_time():
    x = noise(3, 5003, np.float64)
    conditions = {"distance": 9, "width": (1, 3), "wlen": 41}
    found = saved(x).peaks(polarity="negative", sigmas=1.5, start=100, **conditions)
    assert (np.diff(found["sample"] * 3 + found["channel"]) > 0).all()
    for channel, row in enumerate(x[:, 100:]):
        height = 1.5 * np.median(abs(row)) / 0.6745
        samples, properties = scipy.signal.find_peaks(-row, height, **conditions)
        own = found["channel"] == channel
        np.testing.assert_array_equal(found["sample"][own], samples + 100, strict=True)
        np.testing.assert_array_equal(found["left_base"][own], properties["left_bases"] + 100)
        np.testing.assert_array_equal(found["amplitude"][own], row[samples])
        np.testing.assert_allclose(found["width"][own], properties["widths"])
    assert saved(x).peaks(height=[99, 99, 99])["sample"].shape == (0,)


def test_peaks_are_excluded_by_the_probes_positions():
    recording = probe()
    options = {"height": 0, "exclusion": 3, "radius": 30}
    positions = [channel.position for channel in recording.description.channels[:8]]
    found = recording.select(slice(8)).peaks(**options)
    expected = sigmill.peaks(recording[:8], positions=positions, **options)
    order = np.lexsort([expected["channel"], expected["sample"]])
    assert 0 < len(order) < len(recording.peaks(height=0)["sample"])
    np.testing.assert_equal(found, {name: column[order] for name, column in expected.items()})


def test_edges_are_those_of_digital_bits_and_of_levels():
    recording = probe(200)
    x, sync = recording[:], recording.stored[8]
    changes = np.unpackbits((sync[1:] ^ sync[:-1]).view(np.uint8), bitorder="little")
    samples, bits = np.divmod(np.flatnonzero(changes), 16)
    found = recording.edges()
    np.testing.assert_equal([found["sample"], found["bit"]], [samples + 1, bits])

    found = recording.edges(0.5, bits=[6], direction="rising")
    is_high = np.vstack([x[:8] >= 0.5, sync & 64 > 0])
    samples, channels = np.nonzero((is_high[:, 1:] & ~is_high[:, :-1]).T)
    np.testing.assert_equal([found["sample"], found["channel"]], [samples + 1, channels])
    np.testing.assert_array_equal(found["bit"], np.where(channels == 8, 6, -1))
    assert saved(np.int16([[0, 4, 5, 1]])).edges(bits=[2])["sample"].tolist() == [1, 3]


@pytest.mark.parametrize(
    ("job", "options", "kind", "naming"),
    [
        ("envelope", {"width": 0}, ValueError, "width is 0"),
        ("envelope", {"width": 2**20 + 1}, ValueError, "1048576"),
        ("envelope", {"width": 5, "start": 0.5}, TypeError, "sample_at"),
        ("statistics", {"quantiles": [1.5]}, ValueError, "1.5"),
        ("statistics", {"range": (0, 1)}, ValueError, "add bins"),
        ("welch", {"detrend": abs}, NotImplementedError, "only for arrays"),
        ("welch", {"stop": 0}, ValueError, "no samples"),
        ("peaks", {"height": 1, "sigmas": 1}, ValueError, "both"),
        ("peaks", {"sigmas": 1, "exclusion": 1, "radius": 5}, ValueError, "position"),
        ("edges", {}, ValueError, "no channel is marked as digital"),
        ("write", {"path": "out.npy", "scale": 0}, ValueError, "scale is 0"),
        ("write", {"path": "out.xyz"}, NotImplementedError, "out.xyz"),
    ],
)
def test_a_bad_job_is_refused_before_it_reads(job, options, kind, naming):
    with pytest.raises(kind, match=naming):
        getattr(endless(), job)(**options)


def test_progress_rises_on_the_callers_thread_and_can_cancel():
    shares = []

    def progress(share):
        shares.append((share, threading.current_thread()))
        if 0 < share < 1:
            raise LookupError

    recording = endless()
    recording.envelope(5, stop=1, progress=lambda share: shares.append(share))
    assert (shares[0], shares[-1]) == (0, 1)
    with pytest.raises(LookupError):
        recording.write("out.flac", progress=progress)
    assert shares[-1][1] is threading.current_thread()
    assert os.listdir() == ["in.dat"]


@pytest.mark.parametrize(
    "job",
    [
        lambda recording: recording.peaks(),
        lambda recording: recording[0, ::4000],
        lambda recording: sigmill.Pyramid(recording, cache=False).query(10),
    ],
)
def test_ctrl_c_stops_a_job(job):
    recording, threads = endless(), threading.active_count()
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            job(recording)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert threading.active_count() == threads


def test_a_jobs_own_thread_reaches_every_device(device):
    x = noise(3, 5003)
    doubled = sigmill.Pipeline("gain:2", device=device)(saved(x))
    doubled.write("out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), 2 * x)
    columns = sigmill.Pyramid(doubled, cache=False).query(9, exact=True)
    np.testing.assert_array_equal(columns, envelope(2 * x, 9))

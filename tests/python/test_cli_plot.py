"""sigmill plot: what is drawn is found again in the pixels."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from program import noise, recording, refused, sigmill


def plot(samples, *words):
    np.save("in.npy", samples)
    sigmill("plot", "in.npy", "out.png", "--time-axis", 1, "--force", *words)
    return pixels()


def pixels():
    with Image.open("out.png") as image:
        return np.asarray(image.convert("RGB")).astype(int)


def blue(picture):
    """Where traces, or a map's low values, are. Text and axes are grey."""
    return picture[..., 2] - picture[..., 0] > 60


def red(picture):
    return picture[..., 0] - picture[..., 2] > 100


def gap(picture):
    return (picture == (253, 230, 227)).all(axis=-1)


def runs(mask):
    return np.count_nonzero(np.diff(mask.astype(int), prepend=0) == 1)


def place(mask, within):
    """The middle of a mask of columns or rows, from 0 to 1 along another."""
    first, last = np.flatnonzero(within)[[0, -1]]
    return (np.flatnonzero(mask).mean() - first) / (last - first)


@pytest.mark.parametrize("channels", [1, 4, 32, 100])
def test_each_channel_has_a_trace(channels):
    offsets = 1e3 * np.arange(channels)[:, None]
    drawn = blue(plot(offsets + np.sin(np.linspace(0, 60, 5000)), "--width", 800))
    assert drawn.shape[1] == 800
    assert runs(drawn.any(axis=1)) == channels
    assert drawn.any(axis=0).mean() > 0.8


def test_a_complex_channel_has_two_traces():
    assert runs(blue(plot(np.exp(1j * np.linspace(0, 60, 5000))[None])).any(axis=1)) == 2


def test_one_sample_in_a_million_is_seen_in_its_place(device):
    samples = np.zeros((1, 1_000_000), np.float32)
    samples[0, 700_000] = 1
    drawn = blue(plot(samples, "--device", device))
    tall = drawn.sum(axis=0) > drawn.shape[0] / 2
    assert tall.sum() == 1
    assert place(tall, drawn.any(axis=0)) == pytest.approx(0.7, abs=0.002)
    assert place(drawn.sum(axis=1) > 100, drawn.any(axis=1)) > 0.99  # the spike points up


def test_a_part_fills_the_picture():
    samples = np.zeros((1, 100_000))
    samples[0, [10_000, 30_000]] = -1
    drawn = blue(plot(samples, "--rate", "1k", "--from", 20, "--to", 60))
    tall = drawn.sum(axis=0) > drawn.shape[0] / 2
    assert place(tall, drawn.any(axis=0)) == pytest.approx(0.25, abs=0.002)


@pytest.mark.parametrize(("channels", "height"), [(385, 900), (5000, 400)])
def test_a_map_keeps_a_spike(channels, height):
    samples = noise(channels, 400).clip(-1, 1)
    samples[channels // 4, 300] = -50
    picture = plot(samples, "--height", height, "--width", 1000)
    tinted = picture[..., 0] - picture[..., 2] > 20
    map_end = np.flatnonzero(np.diff(tinted.any(axis=0)))[1] + 1  # the colour bar follows
    tinted, spike = tinted[:, :map_end], blue(picture)[:, :map_end]
    assert picture.shape[0] == height
    assert 0 < spike.sum() < 12
    assert place(spike.any(axis=1), tinted.any(axis=1)) == pytest.approx(0.25, abs=0.01)
    assert place(spike.any(axis=0), tinted.any(axis=0)) == pytest.approx(0.75, abs=0.005)


def test_few_samples_are_joined_by_lines():
    drawn = blue(plot(np.array([[0.0, 1, 2, 3]])))
    columns = np.flatnonzero(drawn.any(axis=0))
    heights = [np.flatnonzero(drawn[:, x]).mean() for x in columns]
    assert runs(drawn.any(axis=0)) == 1
    assert np.corrcoef(columns, heights)[0, 1] < -0.999


def test_nan_is_a_gap_and_infinity_a_mark():
    samples = noise(1, 10_000)
    samples[0, 2000:4000] = np.nan
    samples[0, 8000] = np.inf
    picture = plot(samples)
    span = blue(picture).any(axis=0)
    assert runs(span) == 2
    assert place(gap(picture).any(axis=0), span) == pytest.approx(0.3, abs=0.003)
    assert place(red(picture).any(axis=0), span) == pytest.approx(0.8, abs=0.003)


def test_an_outsized_channel_does_not_flatten_or_bury_the_rest():
    samples = np.tile(np.sin(np.linspace(0, 60, 5000)), (20, 1))
    usual = plot(samples)
    samples[7] *= 1e6
    picture = plot(samples)
    assert runs(red(picture).any(axis=1)) == 1
    assert blue(picture).any(axis=1).sum() > 0.9 * blue(usual).any(axis=1).sum()


@pytest.mark.parametrize("channels", [1, 20, 300])
@pytest.mark.parametrize(
    "row",
    [[0] * 9, [5], [1e308, -1.7e308, 0], [5e-324, 0], [1e9, 1e9 + 1e-6], [np.inf, -np.inf]],
    ids=["constant", "one sample", "huge", "subnormal", "offset", "infinite"],
)
def test_awkward_values_are_drawn(channels, row):
    picture = plot(np.tile(np.float64(row), (channels, 1)), "--width", 400)
    assert (blue(picture) | red(picture)).any()


@pytest.mark.parametrize("channels", [1, 20, 300])
def test_an_empty_signal_gives_axes_alone(channels):
    picture = plot(np.zeros((channels, 0)), "--width", 600)[:, :480]
    assert (picture < 128).any()
    assert not blue(picture).any()


def test_any_title_fits_the_smallest_picture():
    small = ["--width", 200, "--height", 150]
    titled = plot(noise(3, 100), *small, "--title", b"<b>\xff\x1b\xef\xbf\xbf" + b"\xc2\xb5" * 500)
    plain = plot(noise(3, 100), *small, "--title", "")
    changed = (titled != plain).any(axis=-1)
    assert changed[:40].any()
    assert not changed[40:].any()
    assert not changed[:, -10:].any()


@pytest.mark.parametrize("channels", [4, 385])
def test_vector_formats(channels):
    np.save("in.npy", noise(channels, 2000))
    for name in ["out.svg", "out.PDF"]:
        sigmill("plot", "in.npy", name, "--width", 640, "--height", 480, "--title", "a < b & c")
    assert ElementTree.parse("out.svg").getroot().get("viewBox") == "0 0 640 480"
    document = Path("out.PDF").read_bytes()
    assert document.startswith(b"%PDF")
    assert document.rstrip().endswith(b"%%EOF")


def test_an_existing_picture_needs_force():
    np.save("in.npy", noise(1, 10))
    Path("out.png").write_text("precious")
    refused("plot", "in.npy", "out.png", status=1, naming="--force")
    assert Path("out.png").read_text() == "precious"


def test_a_real_recording(device):
    raw = ["--raw", "int16", "--channel-count", 4, "--rate", 20000, "--device", device]
    sigmill("plot", recording("raw/test-4ch-1s.dat"), "out.png", *raw, "highpass:300,taps=129")
    assert runs(blue(pixels()).any(axis=1)) == 4

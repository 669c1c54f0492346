"""sigmill plot --kind psd and spectrogram: powers are found again in the pixels."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from program import noise, recording, refused, sigmill
from scipy import ndimage, signal

KINDS = ["psd", "spectrogram"]
GREY = (168, 176, 186)  # of axes, and of NaN


def plot(kind, samples, *words):
    np.save("in.npy", samples)
    options = ["--kind", kind, "--time-axis", 1, "--width", 700, "--force"]
    sigmill("plot", "in.npy", "out.png", *options, *words)
    return pixels()


def pixels():
    with Image.open("out.png") as image:
        return np.asarray(image.convert("RGB")).astype(int)


def blocks(picture):
    """The tiles row by row, and the colour bar: all that is solidly filled."""
    solid = ndimage.grey_opening((picture != 255).any(axis=-1), size=(11, 11))
    found = ndimage.find_objects(ndimage.label(solid)[0])
    bar = max(found, key=lambda block: block[1].start)
    return [picture[block] for block in found if block != bar], picture[bar][::-1, 7]


def levels(tile, bar):
    """Each pixel's place on the bar from 0 to 1, with the lowest frequency first."""
    codes = (tile @ [1 << 16, 1 << 8, 1]).ravel()
    _, first, index = np.unique(codes, return_index=True, return_inverse=True)
    nearest = abs(tile.reshape(-1, 3)[first, None] - bar).sum(axis=-1).argmin(axis=1)
    return ((nearest + 0.5) / len(bar))[index.reshape(tile.shape[:2])][::-1]


def chart(picture):
    """What lies inside the two axes of a plot of lines."""
    rule = (picture == GREY).all(axis=-1)
    left, bottom = rule.sum(axis=0).argmax(), rule.sum(axis=1).argmax()
    top, right = np.flatnonzero(rule[:, left])[0], np.flatnonzero(rule[bottom])[-1]
    return picture[top : bottom + 1, left : right + 1]


def summit(mask):
    """The highest point of a line, from 0 to 1 across and upwards."""
    row = np.flatnonzero(mask.any(axis=1))[0]
    return (np.flatnonzero(mask[row]).mean() + 0.5) / mask.shape[1], 1 - row / mask.shape[0]


def blue(picture):
    return picture[..., 2] - picture[..., 0] > 40


def orange(picture):
    return picture[..., 0] - picture[..., 2] > 60


def tone(frequency, samples=32768, rate=1000):
    return np.sin(2 * np.pi * frequency / rate * np.arange(samples))


def test_lines_peak_at_their_frequencies_and_powers():
    samples = np.sqrt(2) * np.array([10 * tone(125), tone(375)])
    scale = ["--scaling", "spectrum", "--decibels", "-40,40"]
    inside = chart(plot("psd", samples, "--rate", "1k", *scale))
    assert summit(blue(inside)) == pytest.approx((0.25, 0.75), abs=0.006)
    assert summit(orange(inside)) == pytest.approx((0.75, 0.5), abs=0.006)


@pytest.mark.parametrize(
    ("words", "place"),
    [
        ("--frequencies 90,140", 0.2),
        ("--frequencies 1,500 --frequency-axis log", np.emath.logn(500, 100)),
    ],
)
def test_the_frequency_axis(words, place):
    inside = chart(plot("psd", tone(100)[None], "--rate", "1k", *words.split()))
    assert summit(blue(inside))[0] == pytest.approx(place, abs=0.01)


def test_a_peak_narrower_than_a_pixel_is_kept():
    samples = noise(1, 2**18) + tone(200.5, 2**18)
    words = ["--rate", "1k", "--segment", 65536]
    assert summit(blue(chart(plot("psd", samples, *words))))[0] == pytest.approx(0.401, abs=0.004)
    (tile,), bar = blocks(plot("spectrogram", samples, *words))
    assert (levels(tile, bar).max(axis=1) > 0.97).sum() == 1


def test_a_complex_signal_has_two_sides():
    samples = np.exp(-2j * np.pi * 0.2 * np.arange(20_000))[None] + noise(1, 20_000, complex) / 100
    words = ["--rate", "2M", "--centre", "100M"]
    assert summit(blue(chart(plot("psd", samples, *words))))[0] == pytest.approx(0.3, abs=0.004)
    (tile,), bar = blocks(plot("spectrogram", samples, *words, "--frequencies", "99M,100M"))
    assert levels(tile, bar).mean(axis=1).argmax() / len(tile) == pytest.approx(0.6, abs=0.005)


def test_a_tone_draws_no_false_carrier_at_the_centre():
    samples = np.exp(2j * np.pi * 0.2 * np.arange(20_000))[None] + noise(1, 20_000, complex) / 1e4

    def rise_at_the_centre(*words):
        (tile,), bar = blocks(plot("spectrogram", samples, "--segment", 128, *words))
        rows = levels(tile, bar).mean(axis=1)
        return rows[len(rows) // 2] - np.median(rows)

    assert abs(rise_at_the_centre()) < 0.03
    assert rise_at_the_centre("--detrend", "constant") > 0.3


def test_a_spectrogram_has_scipys_numbers(device):
    samples = noise(1, 1408)
    words = ["--rate", 100, "--segment", 256, "--decibels", "-50,0", "--device", device]
    (tile,), bar = blocks(plot("spectrogram", samples, *words))
    frequencies, times, power = signal.spectrogram(samples[0], 100, "hann", 256, 128)
    rows = (frequencies / 50 * len(tile)).astype(int).clip(max=len(tile) - 1)
    shown = levels(tile, bar)[np.ix_(rows, (times / 14.08 * tile.shape[1]).astype(int))]
    np.testing.assert_allclose(50 * shown - 50, (10 * np.log10(power)).clip(-50, 0), atol=0.4)


def test_a_long_signal_is_averaged_and_keeps_its_times():
    samples = noise(1, 3_000_000)
    samples[0, 2_000_000:2_250_000] *= 10
    words = ["--rate", 2, "--from", 500_000, "--segment", 16, "--decibels", "-10,30"]
    (tile,), bar = blocks(plot("spectrogram", samples, *words))
    shown = 40 * levels(tile, bar)[len(tile) // 2] - 10
    loud = np.flatnonzero(shown > 10) / len(shown)
    assert (loud[0], loud[-1]) == pytest.approx((0.5, 0.625), abs=0.004)
    assert abs(shown[: len(shown) // 3]).max() < 1


def test_the_colours_rise_evenly_in_lightness():
    light = blocks(plot("spectrogram", noise(1, 1000)))[1] / 255
    light = np.where(light > 0.04045, ((light + 0.055) / 1.055) ** 2.4, light / 12.92)
    luminance = light @ [0.2126, 0.7152, 0.0722]
    cie = np.where(luminance > 0.008856, 116 * np.cbrt(luminance) - 16, 903.3 * luminance)
    assert (np.diff(cie[::4]) > 0).all()
    np.testing.assert_allclose(cie, np.linspace(cie[0], cie[-1], len(cie)), atol=5)
    assert cie[-1] - cie[0] > 90


@pytest.mark.parametrize("channels", [4, 30, 385])
def test_each_channel_has_a_tile_in_order(channels):
    samples = noise(channels, 2000)
    samples[channels // 3] *= 100
    samples[-1] = 0
    samples[0, 1000:] = np.nan
    tiles, bar = blocks(plot("spectrogram", samples, "--width", 1600, "--height", 700))
    assert len(tiles) == channels
    assert np.argmax([levels(tile, bar).mean() for tile in tiles[1:]]) + 1 == channels // 3
    assert (tiles[-1] == bar[0]).all()
    assert (tiles[0] == GREY).all(axis=-1).mean() == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("channels", [385, 3000])
def test_many_spectra_are_a_map(channels):
    samples = noise(channels, 1024)
    samples[channels // 4] += 30 * tone(400, 1024)
    found, bar = blocks(plot("psd", samples, "--rate", "1k"))
    shown = levels(found[-1], bar)[::-1]
    place = np.argwhere(shown > 0.97).mean(axis=0) / shown.shape
    assert place == pytest.approx((0.25, 0.8), abs=0.006)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("channels", [2, 20])
@pytest.mark.parametrize(
    "row",
    [[], [5], [1, 2, 4], [0] * 300, [np.nan] * 300, [1e200, -1e200, 0], [1e-160, 0, 0]],
    ids=["empty", "one", "three", "silent", "NaN", "huge", "tiny"],
)
def test_awkward_signals_get_a_picture(kind, channels, row):
    words = ["--frequency-axis", "log" if channels == 2 else "linear", "--height", 300]
    picture = plot(kind, np.tile(np.float64(row), (channels, 1)), *words)
    assert (picture[-45:] < 128).any()  # the axis has its labels


@pytest.mark.parametrize("kind", KINDS)
def test_the_smallest_picture_of_the_most_channels(kind):
    picture = plot(kind, noise(65536, 8), "--width", 200, "--height", 150)
    assert (np.ptp(picture[62:100, 88:102], axis=-1) > 20).any()


@pytest.mark.parametrize("kind", KINDS)
def test_vector_formats_keep_text_as_text(kind):
    np.save("in.npy", noise(12, 2000))
    for name in ["out.svg", "out.pdf"]:
        sigmill("plot", "in.npy", name, "--kind", kind, "--title", "</g><script>a & b</script>")
    tags = {node.tag.partition("}")[2] for node in ElementTree.parse("out.svg").iter()}
    assert "image" in tags
    assert "script" not in tags
    assert Path("out.pdf").read_bytes().rstrip().endswith(b"%%EOF")


@pytest.mark.parametrize(
    ("words", "status", "naming"),
    [
        ("--segment 64", 2, "--kind psd"),
        ("--decibels 0,1", 2, "--kind psd"),
        ("--kind psd --segment 0", 2, "--segment"),
        ("--kind psd --decibels 5", 2, "two numbers"),
        ("--kind psd --frequencies 2,1", 2, "lower first"),
        ("--kind psd --frequencies 60,70 --rate 100", 1, "from -50 to 50"),
        ("--kind psd --frequency-axis log", 1, "negative frequencies"),
        ("--kind psd --centre 1M", 1, "--rate"),
        ("--kind spectrogram --segment 101", 1, "--segment 100 or less"),
    ],
)
def test_refusals(words, status, naming):
    np.save("in.npy", noise(1, 100, np.complex64))
    refused("plot", "in.npy", "out.png", *words.split(), status=status, naming=naming)


def test_real_speech_is_louder_than_its_pauses():
    path = recording("wav/cmu_arctic_us_aew_a0001.wav")
    sigmill("plot", path, "out.png", "--kind", "spectrogram")
    (tile,), bar = blocks(pixels())
    loudness = levels(tile, bar).mean(axis=0)
    assert loudness[len(loudness) // 8] > 2 * loudness[len(loudness) // 100]

"""sigmill.plot, by the pixels that it draws."""

import io
import subprocess
import sys

import numpy as np
import pytest
import sigmill
from openephys_files import Stream, write_recording
from program import noise
from spikeglx_files import probe_keys, write_pair
from viewer import viewing

pyplot = pytest.importorskip("matplotlib.pyplot")
pyplot.switch_backend("agg")

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def ax():
    """Axes that fill 400 x 200 pixels, and draw nothing of their own."""
    figure = pyplot.figure(figsize=(4, 2), dpi=100)
    ax = figure.add_axes((0, 0, 1, 1))
    ax.set_axis_off()
    yield ax
    pyplot.close(figure)


def pixels(ax):
    ax.figure.canvas.draw()
    return np.array(ax.figure.canvas.buffer_rgba())[::-1, :, :3].astype(int)


def inked(ax):
    """The x and y, in data, of each pixel that is not white."""
    rows, columns = np.nonzero(pixels(ax).min(axis=2) < 230)
    return ax.transData.inverted().transform(np.column_stack([columns, rows]) + 0.5).T


def svg_of(ax):
    text = io.StringIO()
    ax.set_axis_on()
    with pyplot.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(text, format="svg", bbox_inches="tight")
    return text.getvalue()


@pytest.mark.parametrize("half_view", [1000, 10, 0.01])
def test_one_sample_stands_out_in_its_place_at_any_zoom(ax, half_view):
    x = np.zeros(2_000_000, np.float32)
    x[1_234_567] = 5
    sigmill.plot(x, ax=ax, rate=1000)
    ax.set_xlim(1234.567 - half_view * 1.2, 1234.567 + half_view * 0.8)
    times, values = inked(ax)
    assert values.max() == pytest.approx(5, abs=0.15)
    assert times[values > 4.8] == pytest.approx(1234.567, abs=half_view / 100)


def test_columns_follow_the_pixels_and_then_the_samples(ax):
    x = noise(1, 100_000)[0]
    traces = sigmill.plot(x, ax=ax)

    def outline():
        ax.figure.canvas.draw()
        (path,) = traces.get_paths()
        return path.vertices[: len(path) // 2]

    assert len(outline()) == 400
    assert not ax.figure.stale
    ax.figure.set_dpi(50)
    assert len(outline()) == 200
    ax.set_xlim(120.5, 100.5)
    np.testing.assert_array_equal(outline().T, [np.arange(100, 122), x[100:122]])
    for limits in ((-9, -5), (1e6, 1e30)):
        ax.set_xlim(limits)
        assert inked(ax).size == 0


def test_nan_is_a_gap_and_infinity_leaves_the_view(ax):
    x = np.zeros(40_000)
    x[10_000:30_000], x[20_000], x[35_000] = np.nan, 0, np.inf
    sigmill.plot(x, ax=ax)
    ax.set_ylim(-1, 1)
    samples, values = inked(ax)
    in_gap = samples[abs(samples - 20_000) < 9500]
    assert in_gap.size
    assert in_gap == pytest.approx(20_000, abs=300)
    assert samples[values > 0.98] == pytest.approx(35_000, abs=300)
    assert values.max() > 0.98


def test_rows_of_one_unit_share_a_scale_that_the_bar_states(ax):
    wave = np.sin(np.arange(5000) / 10)
    traces = sigmill.plot([3 * wave + 1000, 0.75 * wave - 7, 0 * wave], ax=ax)
    values = inked(ax)[1]
    for row, reach in enumerate([0.4, 0.1, 0]):
        own = values[abs(values + row) < 0.5] + row
        assert (own.min(), own.max()) == pytest.approx((-reach, reach), abs=0.03)
    assert ">5</text>" in svg_of(ax)
    over = sigmill.plot([wave, wave, wave], ax=ax)
    np.testing.assert_array_equal(over.gains, traces.gains)
    with pytest.raises(ValueError, match="shows 3 rows"):
        sigmill.plot(wave, ax=ax)


def test_many_rows_are_a_heat_map_that_keeps_a_spike_until_zoomed_in(ax):
    x = np.tile(np.float32([-1, 1]), (700, 20))
    x[333, 30], x[500:600, :10] = -50, np.nan
    traces = sigmill.plot(x, ax=ax)
    image = pixels(ax)
    darkest = np.argwhere(image.sum(axis=2) < 200)[:, ::-1].mean(axis=0) + 0.5
    assert ax.transData.inverted().transform(darkest) == pytest.approx((30, -333), abs=4)
    column, row = ax.transData.transform((5, -550)).astype(int)
    assert (image[row, column].tolist(), traces.get_paths()) == ([153] * 3, [])
    ax.set_ylim(-340, -330)
    pixels(ax)
    assert 11 <= len(traces.get_paths()) <= 20


def test_a_recording_gets_a_figure_with_its_names_and_units():
    write_pair("in.imec0.ap", probe_keys(saved=range(6)), 3000)
    recording = sigmill.open("in.imec0.ap.bin")
    ax = sigmill.plot(recording, channels=["AP4", 0, "SY0"], start=300, stop=601).axes
    pyplot.close(ax.figure)
    assert ax.get_xlim() == pytest.approx((300 / recording.rate, 600 / recording.rate))
    text = svg_of(ax)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["AP4", "AP0", "SY0"]
    assert "time (s)" in text
    assert " uV</text>" in text


@pytest.mark.parametrize("channels", [1, 2])
def test_names_stay_text(ax, channels):
    source = sigmill.Pyramid(noise(channels, 10))
    odd = sigmill.Channel(r"$\no{$", unit=r"$\such$")
    source._description = sigmill.Description([odd] * channels, samples=10)
    sigmill.plot(source, ax=ax)
    assert r"$\no{$" in svg_of(ax)


@pytest.mark.parametrize("x", [np.zeros((2, 0)), [[3.0]], np.full((6, 9), np.nan)])
@pytest.mark.parametrize("kind", ["traces", "heat"])
def test_a_signal_without_a_range_is_drawn_with_finite_limits(ax, x, kind):
    sigmill.plot(x, ax=ax, kind=kind)
    pixels(ax)
    assert np.isfinite(ax.axis()).all()


def test_matplotlib_is_imported_only_to_plot():
    code = "import sys, sigmill; sigmill.plot, sigmill.open; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_annotations_are_drawn_in_place_and_stay_text(ax):
    write_recording("rec", [Stream(edges=[(1500, 1), (1900, -1)])], messages=[(500, b"$x^$ \xff")])
    recording = sigmill.open("rec")
    with viewing("rec", "--device", "cpu") as viewer:
        for signal in (
            sigmill.Pipeline("resample:500")(recording),
            sigmill.RemoteViewer(viewer.address),
        ):
            ax.clear()
            ax.set_axis_off()
            sigmill.plot(signal, ax=ax).set_visible(False)
            ax.set_xlim(0.25, 1.25)
            (columns,) = np.nonzero(pixels(ax)[50].min(axis=1) < 230)
            assert set(columns) in ({99}, {100}, {99, 100})
            assert "$x^$ ?" in svg_of(ax)
            assert "TTL 1" not in svg_of(ax)
            ax.set_xlim(1.6, 1.7)
            assert "TTL 1" in svg_of(ax)
    ax.clear()
    sigmill.plot(recording, ax=ax, annotations=False)
    assert "TTL 1" not in svg_of(ax)

"""The viewer's page, in headless Chromium."""

import io
import os
import re
import shutil
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from openephys_files import Stream, write_recording
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from program import absent
from spikeglx_files import probe_keys, table, write_pair
from viewer import viewing

MARKUP = "<img src=x>"
LENGTH = 300_000
SPIKE_SECONDS = 7.5
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    names = ("chromium-headless-shell", "chromium", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        absent("chromium", "`scripts/setup browser` installs it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    """Eight channels of a 1 kHz tone, and the sync. Channel 2 has one sample that stands out."""
    folder = tmp_path_factory.mktemp("page")
    names = [f"{MARKUP if c == 2 else f'AP{c}'};{c}:{c}" for c in range(8)]
    keys = probe_keys(saved=range(8))
    keys["~snsChanMap"] = table("384,384,1", [*names, "SY0;768:768"])
    stem = folder / "<b>rec.ap"
    write_pair(stem, keys, LENGTH)
    counts = np.zeros((LENGTH, 9), np.int16)
    counts[:, :8] = np.round(10 * np.sin(2 * np.pi * np.arange(LENGTH) / 30))[:, None]
    counts[round(SPIKE_SECONDS * 30000), 2] = 60
    counts.tofile(f"{stem}.bin")
    with viewing(f"{stem}.bin", env=os.environ | {"XDG_CACHE_HOME": str(folder)}) as own:
        yield own


class Tab:
    def __init__(self, page):
        self.page = page

    def settle(self):
        expect(self.page.locator("body")).to_have_attribute("aria-busy", "false")

    def fields(self):
        """The address follows the view after a moment."""
        self.settle()
        self.page.wait_for_timeout(250)
        return dict(parse_qsl(urlsplit(self.page.url).fragment, keep_blank_values=True))

    def times(self):
        fields = self.fields()
        return float(fields["from"]), float(fields["to"])

    def place(self, across, row, rows=9):
        """A point in the picture, between its margins."""
        box = self.page.locator("#plot").bounding_box()
        left = 16 + 7 * len(MARKUP)
        x = left + across * (box["width"] - left - 76)
        return x, box["y"] + 8 + (row + 0.5) / rows * (box["height"] - 34)

    def picture(self):
        self.settle()
        return np.asarray(Image.open(io.BytesIO(self.page.screenshot())).convert("L"))

    def enter(self, box, text):
        self.page.fill(box, text)
        self.page.press(box, "Enter")


@pytest.fixture
def tab(browser, viewer):
    """It must load nothing from elsewhere, and raise no error."""
    page = browser.new_page(viewport={"width": 1169, "height": 700})
    errors, requests = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(viewer.address)
    own = Tab(page)
    own.settle()
    yield own
    page.close()
    assert not errors
    assert all(url.startswith(f"http://127.0.0.1:{viewer.port}/") for url in requests)
    assert all(viewer.token in url for url in requests)


def test_one_sample_shows_among_all_and_names_stay_text(tab):
    assert tab.times() == (0, 10)
    x, y = map(round, tab.place(SPIKE_SECONDS / 10, 1.5))
    between_rows = tab.picture()[y, x - 300 : x + 200]
    (dark,) = np.nonzero(between_rows < 150)
    assert len(dark) == 1
    assert abs(dark[0] - 300) <= 1

    tab.page.mouse.move(x + dark[0] - 300 + 0.5, tab.place(0, 2)[1])
    wanted = f"{MARKUP}   \N{MINUS SIGN}23.438 to 140.63 µV"
    expect(tab.page.locator("#readout")).to_contain_text(wanted)
    expect(tab.page.locator("h1")).to_have_text("<b>rec.ap.bin")
    tab.enter("#channels", MARKUP)
    tab.settle()
    tab.page.keyboard.type("ac3")  # fits the gain, and begins to choose another channel
    tab.page.keyboard.press("Escape")
    fields = tab.fields()
    assert fields["channels"] == "2"
    assert float(fields["scale"]) == pytest.approx(1.05 * 140.625, rel=0.001)
    tab.enter("#stages", MARKUP)
    expect(tab.page.locator("#stage-hint")).to_contain_text("<img")
    assert tab.page.locator("img, b").count() == 0


def test_the_wheel_drags_and_keys_move_the_view(tab):
    mouse, keys = tab.page.mouse, tab.page.keyboard
    mouse.move(*tab.place(0.75, 2))
    mouse.wheel(0, -480)
    assert tab.times() == pytest.approx((5.625, 8.125), abs=0.02)
    mouse.down()
    mouse.move(*tab.place(0.25, 2), steps=4)
    mouse.up()
    assert tab.times() == pytest.approx((6.875, 9.375), abs=0.02)
    for key in ("Home", "Shift+ArrowRight", "+"):
        keys.press(key)
    assert tab.times() == pytest.approx((3.125, 4.375))
    strip = tab.page.locator("#strip").bounding_box()
    mouse.click(0.8 * strip["width"], strip["y"] + 20)
    assert tab.times() == pytest.approx((7.375, 8.625), abs=0.02)

    tab.enter("#span", "1 ms")
    tab.enter("#start", "7.4995")
    mouse.move(*tab.place(0.5, 2))
    wanted = f"7.50000 s   sample 225000   {MARKUP}   140.63 µV"
    expect(tab.page.locator("#readout")).to_have_text(wanted)

    # A view that finds no server is asked for again.
    tab.page.route("**/api/view?*", lambda route: route.abort())
    keys.press("End")
    expect(tab.page.locator("#trouble")).to_contain_text("does not answer")
    tab.page.unroute("**/api/view?*")
    mouse.move(*tab.place(1, 2))
    wanted = f"9.99997 s   sample {LENGTH - 1}   {MARKUP}   \N{MINUS SIGN}4.6875 µV"
    expect(tab.page.locator("#readout")).to_have_text(wanted)
    expect(tab.page.locator("#trouble")).to_be_hidden()


def test_stages_apply_as_they_are_typed_and_a_bad_one_changes_nothing(tab):
    scale = float(tab.fields()["scale"])
    tab.page.fill("#stages", "gain:100")
    expect(tab.page).to_have_url(re.compile("stages=gain:100"))
    assert float(tab.fields()["scale"]) == pytest.approx(100 * scale, rel=0.01)
    before = tab.picture()
    tab.enter("#stages", "gain:100 lowpass:20k")
    expect(tab.page.locator("#stage-hint")).to_contain_text("15000")
    expect(tab.page.locator("#stages")).to_have_attribute("aria-invalid", "true")
    assert tab.fields()["stages"] == "gain:100"
    np.testing.assert_array_equal(tab.picture()[150:], before[150:])
    tab.enter("#stages", "clip:100,1000")  # which leaves the spike alone to fit the gain to
    expect(tab.page).to_have_url(re.compile(r"clip:100,1000&scale=52\.81"))
    tab.enter("#stages", "resample:5k hilbert")
    expect(tab.page.locator("#facts")).to_have_text("9 channels · 5 kHz · 10 s")
    assert tab.times() == (0, 10)


def test_the_address_restores_the_view_with_its_heat_map_and_spectrum(tab):
    tab.enter("#stages", "highpass:300")
    tab.enter("#channels", "1-5")
    tab.page.mouse.click(*tab.place(0.5, 0, rows=5))
    for key in "+]hs":
        tab.page.keyboard.press(key)
    side = tab.page.locator("#side")
    tab.settle()
    share = np.log(1000 / (2 * 30000 / 4096)) / np.log(1024)
    side.hover(position={"x": 42 + share * (side.bounding_box()["width"] - 65), "y": 99})
    expect(tab.page.locator("#readout")).to_have_text(re.compile(r"(1\.0\d+ kHz|9\d\d.* Hz)   AP1"))
    tab.page.mouse.move(0, 0)
    fields, before = tab.fields(), tab.picture()
    assert (fields["form"], fields["marked"], fields["spectrum"]) == ("heat", "1", "1")
    tab.page.reload()
    assert tab.fields() == fields
    assert np.mean(abs(tab.picture().astype(int) - before) > 8) < 0.001


def test_long_stages_of_the_command_line_and_a_large_offset(browser):
    np.save("in.npy", 1e9 + np.arange(10) / 4)
    with viewing("in.npy", "fir:1" + ",0.000000" * 500) as own, browser.new_page() as page:
        page.goto(own.address)
        Tab(page).settle()
        page.mouse.move(48 + 0.3 * (page.viewport_size["width"] - 48 - 76), 300)
        expect(page.locator("#readout")).to_have_text("sample 3   ch0   1000000000.75")


def test_annotations_are_drawn_read_out_and_visited(browser):
    """With so many pulses in the first seconds, the page asks for each view's annotations."""
    edges = [(n, -1 if n % 2 else 1) for n in range(10_000)]
    messages = [(40_000, MARKUP.encode()), (70_000, b"second")]
    write_recording("rec", [Stream(length=100_000, edges=edges)], messages=messages)
    with viewing("rec", "--from", 20, "--to", 24, "--device", "cpu") as viewer:
        tab = Tab(browser.new_page(viewport={"width": 1000, "height": 500}))
        errors = []
        tab.page.on("pageerror", lambda error: errors.append(error))
        tab.page.goto(viewer.address)
        tab.settle()
        for key, start in ("n", 39), ("n", 69), ("p", 39):
            tab.page.keyboard.press(key)
            assert tab.times() == pytest.approx((start, start + 4))
        x, top = 48 + (1000 - 48 - 76) // 4, round(tab.page.locator("#plot").bounding_box()["y"])
        assert tab.picture()[top + 12 : top + 200, x].max() < 160
        tab.page.mouse.move(x, top + 200)
        expect(tab.page.locator("#readout")).to_contain_text(MARKUP)
        assert tab.page.locator("img").count() == 0
        tab.page.keyboard.press("t")
        assert tab.fields()["annotations"] == "0"
        expect(tab.page.locator("#readout")).not_to_contain_text(MARKUP)
        tab.page.close()
    assert not errors

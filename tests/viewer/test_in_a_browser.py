"""The page, as a user works it. With no Chromium these fail, as tests do with no OpenCL."""

import http.server
import re
import threading
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np
import OpenImageIO
import pytest
from playwright.sync_api import expect

import sunlit
from sunlit.images.reading import read_pixels
from sunlit.rendering.live import LiveRenderer, Stale
from support.viewing import FLOOR, HOSTILE, SCENE, Tunnel, eventually, save_by_renaming
from tools.browser import PATIENCE_MS, chromium, frames_shown, spot, wait_until

BALL = 0.5, 0.5
PIXELS = """() => {
  const canvas = document.querySelector("canvas");
  const { width, height } = canvas;
  const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
  return [[...data], [height, width, 4]];
}"""

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def open_page(browser):
    """No page may raise an error, break its policy, or ask for anything from elsewhere."""
    contexts = []
    faults = []

    def open_(url, width=1280, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 720}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("console", lambda each: "Policy" in each.text and faults.append(each.text))
        page.on("request", lambda each: each.url.startswith(url) or faults.append(each.url))
        page.goto(url)
        wait_until(page, "Done")
        return page

    yield open_
    for each in contexts:
        each.close()
    assert faults == []


@pytest.fixture
def page(viewer, open_page):
    return open_page(viewer.url)


def shown(page):
    values, shape = page.evaluate(PIXELS)
    return np.reshape(values, shape)[..., :3]


def until(page, condition):
    return eventually(condition, lambda seconds: page.wait_for_timeout(1000 * seconds))


def until_shown(page, scene, **saving):
    """Until the page has come to rest on the picture of that scene."""
    sunlit.render(scene, device="cpu").save("expected.png", **saving)
    expected = read_pixels(Path("expected.png")).astype(int)

    def is_there():
        found = shown(page)
        return found.shape == expected.shape and np.abs(found - expected).mean() < 1.5

    until(page, is_there)
    wait_until(page, "Done")


def ball_color(page):
    pixels = shown(page)
    return "rgb"[pixels[len(pixels) // 2, pixels.shape[1] // 2].argmax()]


def drag(page, start, end, **button):
    page.mouse.move(*spot(page, *start))
    page.mouse.down(**button)
    page.mouse.move(*spot(page, *end), steps=4)
    page.mouse.up(**button)


def enter(page, label, value):
    field = page.get_by_label(label, exact=True).filter(visible=True)
    field.fill(str(value))
    field.press("Enter")


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def download(page, label):
    with page.expect_download() as started:
        page.get_by_label(label).click()
    assert started.value.url.startswith("blob:")
    started.value.save_as(started.value.suggested_filename)
    return Path(started.value.suggested_filename)


def all_channels(path):
    file = OpenImageIO.ImageInput.open(str(path))
    pixels = file.read_image()
    file.close()
    return pixels


def eye(viewer):
    return viewer.scene.camera.to_world[:3, 3]


def test_it_converges_to_the_render_saves_it_and_rests(viewer, page):
    scene = sunlit.load("scene.xml")
    until_shown(page, scene)
    expect(page.locator("#figures")).to_have_text(re.compile("20 of 20 spp"))
    count = frames_shown(page)
    assert np.array_equal(
        read_pixels(download(page, "Save PNG")), read_pixels(Path("expected.png"))
    )
    assert np.array_equal(
        read_pixels(download(page, "Save EXR")), sunlit.render(scene, device="cpu").rgb
    )
    assert frames_shown(page) == count


def test_orbit_pan_zoom_and_reset(viewer, page):
    home = viewer.scene
    drag(page, (0.5, 0.5), (0.7, 0.5))
    until(page, lambda: eye(viewer)[0] < -2)
    assert eye(viewer)[1] == pytest.approx(2, abs=1e-4)
    drag(page, (0.5, 0.5), (0.5, 0.7), button="right")
    until(page, lambda: eye(viewer)[1] > 2.4)
    before = np.linalg.norm(eye(viewer))
    page.mouse.wheel(0, 300)
    until(page, lambda: np.linalg.norm(eye(viewer)) > 1.2 * before)
    until_shown(page, viewer.scene)
    page.get_by_label("Reset view").click()
    until_shown(page, home)
    page.locator("#stage").press("ArrowLeft")
    until(page, lambda: eye(viewer)[0] > 0.2)


def test_a_phone_fits_the_page_and_takes_taps_and_pinches(viewer, open_page):
    page = open_page(viewer.url, 360, has_touch=True, is_mobile=True)
    assert page.evaluate("document.body.scrollWidth") == 360
    page.touchscreen.tap(*spot(page, *BALL))
    expect(page.get_by_role("heading", name="paint")).to_be_in_viewport()
    session = page.context.new_cdp_session(page)
    for kind, gap in ("touchStart", 0.1), ("touchMove", 0.15), ("touchMove", 0.25):
        places = (spot(page, 0.5 + side * gap, 0.5) for side in (-1, 1))
        points = [{"x": x, "y": y} for x, y in places]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    until(page, lambda: eye(viewer)[2] < 4.5)
    tab(page, "Objects")
    expect(page.get_by_role("option", name="ball")).to_have_attribute("aria-selected", "true")


def test_select_edit_and_copy_as_python(viewer, open_page):
    page = open_page(viewer.url, permissions=["clipboard-read", "clipboard-write"])
    other = open_page(viewer.url)

    def outlined():
        red, green, blue = shown(page).T
        return ((red > 140) & (green > blue + 45) & (red > green + 25)).sum()

    assert outlined() == 0
    page.mouse.click(*spot(page, *BALL))
    until(page, lambda: outlined() > 30)
    expect(other.get_by_role("option", name="ball")).to_have_attribute("aria-selected", "true")
    page.get_by_label("Albedo", exact=True).fill("#0000ff")
    until(other, lambda: ball_color(other) == "b")
    page.get_by_label("Revert Albedo").click()
    until(page, lambda: ball_color(page) == "r")
    enter(page, "Albedo, G", 7)
    expect(page.locator("#toast")).to_contain_text("from 0 to 1")
    expect(page.get_by_label("Albedo, G", exact=True)).to_have_value("0.05")
    page.locator("#stage").focus()
    page.get_by_label("Albedo, G", exact=True).hover()
    page.mouse.down()
    page.mouse.move(*spot(page, *BALL), steps=2)
    page.mouse.up()
    until(page, lambda: viewer.scene.find("paint").albedo[1] == 0)
    page.get_by_label("Albedo, G", exact=True).click()
    page.keyboard.type("0.9\n")
    tab(page, "Lights")
    page.get_by_role("slider", name="Radiance").press("PageDown")
    drag(page, (0.5, 0.5), (0.6, 0.55))
    page.keyboard.press("Escape")
    until(page, lambda: outlined() == 0)
    edited = viewer.scene
    assert edited.find("paint").albedo == pytest.approx((0.8, 0.9, 0.05))
    assert edited.objects[2].light.radiance[0] < 20

    page.get_by_label("Copy as Python").click()
    expect(page.locator("#copied")).to_contain_text("Copied")
    names = {}
    exec(page.evaluate("navigator.clipboard.readText()"), names)
    pictures = (sunlit.render(each, device="cpu").rgb for each in (names["scene"], edited))
    assert np.array_equal(*pictures)
    until_shown(page, names["scene"])


def test_a_click_focuses_the_lens(viewer, page):
    page.get_by_label("Focus", exact=True).click()
    page.mouse.click(*spot(page, *BALL))
    camera = until(page, lambda: viewer.scene.camera.aperture_radius and viewer.scene.camera)
    assert camera.focus_distance == pytest.approx(np.hypot(1, 6) - 1, abs=0.02)
    expect(page.get_by_label("Focus distance, value")).to_have_value(re.compile(r"5\.0"))


def test_exposure_view_passes_and_denoising_need_no_new_render(viewer, page, monkeypatch):
    scene = viewer.scene
    monkeypatch.delattr(LiveRenderer, "refine")
    monkeypatch.delattr(LiveRenderer, "sketch")
    tab(page, "Picture")
    enter(page, "Exposure, value", -2)
    page.get_by_label("View transform", exact=True).select_option("aces")
    until_shown(page, scene, view="aces", exposure=-2)

    expected = sunlit.render(scene, device="cpu", passes="depth", denoise=True)
    page.get_by_label("Denoise", exact=True).check()
    page.get_by_label("Show", exact=True).select_option("depth")
    until(page, lambda: np.ptp(shown(page), axis=2).max() < 3)
    wanted = np.dstack([expected.rgb, expected.passes["depth"]])
    until(page, lambda: np.array_equal(all_channels(download(page, "Save EXR")), wanted))
    expect(page.locator("#error")).to_be_hidden()


def test_a_saved_file_is_reloaded_and_a_broken_one_is_survived(viewer, page):
    drag(page, (0.5, 0.5), (0.52, 0.5))
    tab(page, "Lights")
    enter(page, "Radiance, value", 30)
    until(page, lambda: viewer.scene.objects[2].light.radiance == (30, 30, 30))
    place = eye(viewer)

    green = "\n\n".join(SCENE.replace("0.8, 0.05", "0.05, 0.8").splitlines())
    save_by_renaming("scene.xml", green)
    until(page, lambda: ball_color(page) == "g")
    assert np.array_equal(eye(viewer), place)
    assert viewer.scene.objects[2].light.radiance == (30, 30, 30)

    Path("scene.xml").write_text(green.replace('"sphere"', '"spere"'))
    expect(page.locator("#error")).to_contain_text(
        re.compile(r"last good.*scene\.xml:\d+.*spere", re.S)
    )
    drag(page, (0.5, 0.5), (0.52, 0.5))
    until(page, lambda: not np.array_equal(eye(viewer), place))
    until_shown(page, viewer.scene)
    assert ball_color(page) == "g"

    Path("scene.xml").write_text(green.replace("floor.obj", "later.obj"))
    expect(page.locator("#error")).to_contain_text("later.obj")
    Path("later.obj").write_text(FLOOR)
    expect(page.locator("#error")).to_be_hidden()
    save_by_renaming("later.obj", FLOOR.replace("4 0", "1 0"))
    until(page, lambda: viewer.scene.find("floor").positions[:, 0].max() == 1)
    until_shown(page, viewer.scene)


def test_a_drag_and_an_edit_go_on_while_the_render_is_held_up(viewer, page, monkeypatch):
    """As it is by the compiler."""
    is_held = threading.Event()
    may_go_on = threading.Event()

    def held_up(*_):
        is_held.set()
        may_go_on.wait()
        raise Stale

    monkeypatch.setattr(LiveRenderer, "refine", held_up)
    try:
        drag(page, (0.5, 0.5), (0.52, 0.5))
        until(page, is_held.is_set)
        page.mouse.click(*spot(page, *BALL))
        page.get_by_label("Albedo", exact=True).fill("#0000ff")
        until(page, lambda: ball_color(page) == "b")
        count = frames_shown(page)
        drag(page, (0.5, 0.5), (0.52, 0.5))
        until(page, lambda: frames_shown(page) > count)
    finally:
        may_go_on.set()


def test_names_stay_text(viewer, page):
    renamed = SCENE.replace('"paint"', quoteattr(HOSTILE))
    save_by_renaming("scene.xml", renamed.replace('"ball"', quoteattr(f"<b>{HOSTILE}")))
    page.get_by_role("option", name=f"<b>{HOSTILE}").click()
    expect(page.get_by_role("heading", name=HOSTILE, exact=True)).to_be_visible()
    enter(page, "Albedo, B", 1)
    until(page, lambda: viewer.scene.find(HOSTILE).albedo[2] == 1)
    page.get_by_label("Copy as Python").click()
    expect(page.locator("#code pre")).to_contain_text(repr(HOSTILE))
    save_by_renaming("scene.xml", SCENE.replace('"sphere"', quoteattr(HOSTILE)))
    expect(page.locator("#error")).to_contain_text("<img src=x")
    assert page.locator("body img, body b").count() == 1
    assert page.evaluate("window.pwned") is None


def test_it_reconnects_through_a_tunnel_and_says_when_the_viewer_has_closed(viewer, open_page):
    with Tunnel(viewer.url) as tunnel:
        page = open_page(tunnel.url)
        tunnel.cut()
        expect(page.locator("#connection")).to_contain_text("Trying again")
        viewer.scene = viewer.scene.edit("paint", albedo=(0, 0, 1))
        tunnel.is_up = True
        expect(page.locator("#connection")).to_be_hidden()
        until(page, lambda: ball_color(page) == "b")
        drag(page, (0.5, 0.5), (0.6, 0.5))
        until(page, lambda: eye(viewer)[0] < -1)
        viewer.close()
        expect(page.locator("#connection")).to_contain_text("has closed")


class Elsewhere(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<!doctype html><body>Another page")

    def log_message(self, *_):
        pass


@pytest.fixture
def elsewhere(browser):
    """A page of another origin."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        with browser.new_page() as page:
            page.set_default_timeout(PATIENCE_MS)
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            yield page
        server.shutdown()


def test_another_origin_gets_nothing_even_with_the_token(viewer, elsewhere):
    attempts = """async (url) => {
      const outcome = (thing, success) => new Promise((resolve) => {
        thing.addEventListener(success, () => resolve("allowed"));
        thing.addEventListener("error", () => resolve("refused"));
      });
      return [
        await outcome(new WebSocket(url.replace("http", "ws") + "socket"), "open"),
        await outcome(Object.assign(new Image(), { src: url + "picture.png" }), "load"),
        await fetch(url + "python").then(() => "allowed", () => "refused"),
      ];
    }"""
    assert elsewhere.evaluate(attempts, viewer.url) == ["refused"] * 3
    elsewhere.set_content(f'<iframe src="{viewer.url}"></iframe>')
    assert not elsewhere.frames[1].url.startswith(viewer.url)

    assert elsewhere.goto(viewer.url.rsplit("/", 2)[0]).status == 403
    assert elsewhere.goto(viewer.url).status == 200
    assert elsewhere.evaluate(attempts, viewer.url) == ["allowed"] * 3


def test_a_notebooks_frame_opens_once_and_holds_no_token(viewer, elsewhere):
    output = viewer._repr_html_()
    assert viewer.url.split("/")[-2] not in output + repr(viewer)
    elsewhere.set_content(output)
    wait_until(elsewhere.frames[1], "Done")
    elsewhere.set_content(output)
    expect(elsewhere.frames[1].locator("body")).to_contain_text("opens only once")


def test_a_browser_is_started_without_the_token_in_its_arguments(viewer, elsewhere, monkeypatch):
    opened = []
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("webbrowser.open", opened.append)
    viewer.announce(opens_browser=True)
    [address] = eventually(lambda: opened)
    assert viewer.url.split("/")[-2] not in address
    folder = Path(address.removeprefix("file://")).parent
    assert folder.stat().st_mode & 0o077 == 0
    elsewhere.goto(address, wait_until="commit")
    wait_until(elsewhere, "Done")
    viewer.close()
    assert not folder.exists()

"""Counts the frames a second that the viewer's page shows while it is dragged.

python -m benchmarks.viewer [NAME] [--seconds 8]

A headless Chromium runs on the same cores. The mouse moves up to 60 times a second, and a frame
counts when the page has drawn it and it differs from the one before.
"""

import itertools
import math
import statistics
import sys
import time

import click
from playwright.sync_api import Page

import sunlit
from benchmarks.scenes import data_folder
from tools.browser import PATIENCE_MS, chromium, spot, wait_until

LEAST_RATE = 10

_RECORD = """() => {
  window.drawn = [];
  const canvas = document.querySelector("canvas");
  let last = "";
  new MutationObserver(() => {
    const { width, height } = canvas;
    const row = canvas.getContext("2d").getImageData(0, height >> 1, width, 1).data.join();
    if (row !== last) drawn.push([performance.now() / 1000, width, height]);
    last = row;
  }).observe(canvas, { attributeFilter: ["data-frames"] });
}"""


def drag(page: Page, place: tuple[float, float], seconds: float) -> list[list[float]]:
    """Each frame's time, width and height. It starts while the whole picture is being rendered."""
    page.locator("#figures", has_text="spp").wait_for(timeout=PATIENCE_MS)
    x, y = place
    page.mouse.move(x, y)
    page.mouse.down()
    page.evaluate("drawn.length = 0")
    start = time.perf_counter()
    while (now := time.perf_counter() - start) < seconds:
        page.mouse.move(x + 40 * math.sin(2 * now), y + 20 * (1 - math.cos(2 * now)))
        time.sleep(max(0, start + now + 1 / 60 - time.perf_counter()))
    frames: list[list[float]] = page.evaluate("drawn")
    page.mouse.up()
    page.get_by_label("Reset view").click()
    return frames


def report(title: str, frames: list[list[float]], seconds: float) -> bool:
    times, widths, heights = zip(*frames, strict=True)
    rate = len(frames) / seconds
    gap = max(later - earlier for earlier, later in itertools.pairwise(times))
    size = f"{statistics.median_low(widths)}x{statistics.median_low(heights)}"
    print(f"{title:18}{rate:5.1f} frames/s, typically {size}; longest gap {1000 * gap:.0f} ms")
    return rate >= LEAST_RATE


@click.command()
@click.argument("name", default="kitchen")
@click.option("--seconds", default=8.0)
def main(name: str, seconds: float) -> None:
    file = data_folder() / "scenes/mitsuba" / name / "scene.xml"
    with sunlit.view(file, block=False, browser=False) as viewer, chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(viewer.url)
        page.evaluate(_RECORD)
        wait_until(page, "Rendering")
        middle = spot(page, 0.5, 0.5)
        holds = report("Orbit", drag(page, middle, seconds), seconds)
        page.mouse.click(*spot(page, 0.5, 0.8))
        holds &= report("With a selection", drag(page, middle, seconds), seconds)
        page.get_by_role("tab", name="Lights").click()
        box = page.locator(".glow [type=range]:visible").first.bounding_box()
        assert box, "the scene has no lamp"
        slider = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        holds &= report("A lamp's slider", drag(page, slider, seconds), seconds)
    sys.exit(not holds)


if __name__ == "__main__":
    main()

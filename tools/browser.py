"""A headless Chromium, for the viewer's tests, its benchmark and its screenshot."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

PATIENCE_MS = 120_000  # An empty kernel cache on a busy machine.

_NAMES = "chromium", "chromium-browser", "google-chrome"


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's own, or else the one that `playwright install chromium` fetches."""
    path = next(filter(None, map(shutil.which, _NAMES)), None)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path) as browser,
    ):
        yield browser


def wait_until(page: Page, activity: str, patience_ms: int = PATIENCE_MS) -> None:
    page.locator(f"body[data-activity={activity}]").wait_for(timeout=patience_ms)


def frames_shown(page: Page) -> int:
    return int(page.locator("canvas").get_attribute("data-frames") or 0)


def spot(page: Page, x: float, y: float) -> tuple[float, float]:
    """A place on the screen, from shares of the picture's sides."""
    box = page.locator("canvas").bounding_box()
    assert box
    return box["x"] + x * box["width"], box["y"] + y * box["height"]

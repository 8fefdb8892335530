"""Remakes the picture of the viewer in docs/viewer.md.

python -m tools.screenshot [--spp 48]
"""

from pathlib import Path

import click

import sunlit
from tools.browser import PATIENCE_MS, chromium, spot, wait_until
from tools.pictures import IMAGES

SCENE = Path(__file__).parents[1] / "examples/room/room.glb"


@click.command()
@click.option("--spp", default=48)
def main(spp: int) -> None:
    settings = {"spp": spp, "width": 804, "denoise": True}
    with (
        sunlit.view(SCENE, block=False, browser=False, **settings) as viewer,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1440, "height": 744})
        page.goto(viewer.url)
        wait_until(page, "Rendering")
        page.mouse.click(*spot(page, 0.75, 0.55))
        wait_until(page, "Done", 10 * PATIENCE_MS)
        page.screenshot(path=IMAGES / "viewer.jpg", quality=88)


if __name__ == "__main__":
    main()

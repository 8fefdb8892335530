"""Remakes the picture of the viewer in docs/viewer.md.

python -m tools.screenshot [--spp 64]
"""

from pathlib import Path

import click

import sunlit
from tools.browser import chromium, spot, wait_until
from tools.pictures import IMAGES

SCENE = Path(__file__).parents[1] / "examples/brass/scene.xml"


@click.command()
@click.option("--spp", default=64)
def main(spp: int) -> None:
    settings = {"spp": spp, "width": 804, "denoise": True}
    with (
        sunlit.view(SCENE, block=False, browser=False, **settings) as viewer,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1440, "height": 680})
        page.goto(viewer.url)
        wait_until(page, "Rendering")
        page.mouse.click(*spot(page, 0.36, 0.5))
        wait_until(page, "Done")
        page.screenshot(path=IMAGES / "viewer.jpg", quality=88)


if __name__ == "__main__":
    main()

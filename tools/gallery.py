"""Remakes the pictures of docs/gallery.md.

python -m tools.gallery [--spp 128]
"""

import click

import sunlit
from benchmarks.scenes import data_folder
from tools.pictures import IMAGES

HEIGHT = 270
SCENES = (
    *("mitsuba/kitchen", "mitsuba/living-room", "mitsuba/staircase", "mitsuba/veach-ajar"),
    *("mitsuba/water-caustic", "pbrt/coffee", "pbrt/dining-room", "pbrt/veach-bidir"),
)


@click.command()
@click.option("--spp", default=128)
def main(spp: int) -> None:
    for name in SCENES:
        ending = "xml" if name.startswith("mitsuba") else "pbrt"
        scene = sunlit.load(data_folder() / "scenes" / name / f"scene.{ending}")
        picture = sunlit.render(scene, height=HEIGHT, spp=spp, denoise=True)
        picture.save(IMAGES / f"{name.replace('/', '-')}.jpg")


if __name__ == "__main__":
    main()

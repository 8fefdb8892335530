"""Remakes the example's assets, and the pictures of materials in docs/images.

python -m tools.pictures [--spp 256]
"""

import contextlib
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from numpy.typing import NDArray

import sunlit
from sunlit import Diffuse, Kiss
from sunlit.images.writing import write_image
from tools import example_assets, recipes
from tools.glassware import pool

IMAGES = Path(__file__).parents[1] / "docs/images"

RED = (0.6, 0.05, 0.03)
BLUE = (0.02, 0.06, 0.3)
STRIPS = {
    "roughness": Kiss((0.9, 0.6, 0.25), metallic=1),
    "metallic": Kiss((0.9, 0.45, 0.1), roughness=0.3),
    "specular": Kiss(BLUE, roughness=0.25, specular_tint=0),
    "specular_tint": Kiss(RED, roughness=0.3, specular=1),
    "clearcoat": Kiss(BLUE, roughness=0.8, clearcoat_roughness=0),
    "clearcoat_roughness": Kiss(0.02, specular=0, clearcoat=1),
    "sheen": Kiss((0.004, 0.002, 0.01), roughness=1, specular=0, sheen_tint=0),
    "sheen_tint": Kiss((0.02, 0.003, 0.001), roughness=1, specular=0, sheen=1),
}
OTHERS = [
    sunlit.Mirror(),
    sunlit.Glass(),
    sunlit.RoughGlass(0.4),
    sunlit.RoughMetal(0.4),
    sunlit.RoughPlastic(BLUE, 0.3),
    sunlit.Principled((0.1, 0.4, 0.15), clearcoat=1),
]
DENTS = sunlit.ImageTexture(np.random.default_rng(0).random((24, 48), np.float32))
MORE = [
    sunlit.RoughMetal.named("copper", roughness=0.35, anisotropy=0.8, distribution="ggx"),
    sunlit.Plastic(RED),
    sunlit.CoatedMetal.named("brass", roughness=0.45),
    sunlit.ThinGlass(),
    sunlit.Translucent((0.2, 0.4, 0.1), (0.3, 0.5, 0.1)),
    sunlit.Blend(
        sunlit.Plastic(BLUE),
        sunlit.RoughMetal(0.3, height_map=DENTS, height_scale=0.03),
        sunlit.Checker(0, 1, 0.6),
    ),
]
VELVET = sunlit.Principled((0.05, 0.01, 0.02), roughness=1, specular=0, sheen_color=(1, 0.4, 0.5))
LAYERS = [
    *(replace(VELVET, sheen_roughness=each) for each in (0.2, 0.5, 1)),
    sunlit.Principled(0.01, roughness=0.15, iridescence=1, iridescence_ior=1.8),
    sunlit.Principled(0.5, 1, 0.25, iridescence=1, iridescence_ior=1.6, iridescence_thickness=330),
    sunlit.Principled(1, roughness=0, ior=1, transmission=1, iridescence=1),
]


def row_of_balls(
    materials: list[sunlit.Material], spp: int, *, backlit: bool = False
) -> NDArray[np.float32]:
    """Each ball is rendered alone, so that all have the same light."""
    view = sunlit.Camera(sunlit.look_at((0, 2.6, 7), (0, 0.95, 0)), 20, 130, 130)
    floor = sunlit.Polyhedron([[0, 1, 0, 0]], Diffuse(sunlit.Checker(0.2, 0.27, 0.7)))
    lights = [sunlit.SunLight((x, -0.4, 1), 6) for x in (-0.7, 0.7) if backlit]
    balls = (sunlit.Sphere((0, 1, 0), 1, each) for each in materials)
    scenes = (sunlit.Scene([floor, ball], view, lights, "studio") for ball in balls)
    return np.hstack([sunlit.render(scene, spp=spp).rgb for scene in scenes])


def patterned_lamps() -> sunlit.Scene:
    hills = sunlit.displaced(
        sunlit.Rectangle(size=12, normal=(0, 1, 0)), sunlit.Noise(-0.2, 0.2, size=1.2), 0.05
    )
    wall = sunlit.Rectangle((0, 2, -3), 12, material=Diffuse(0.7))
    photo = sunlit.ImageTexture(IMAGES / "pool.jpg", wrap="black")
    holes = sunlit.UvTransform(sunlit.Dots((1, 0.6, 0.25), 0.02), (24, 12), offset=0.5)
    slide = sunlit.UvTransform(photo, (1.3, 1.7), offset=(-0.15, -0.35))
    lights = [
        sunlit.SpotLight((-1.5, 1.8, 3), (0, 0, -1), 250, 17, 17, pattern=slide),
        sunlit.PointLight((2.3, 1.3, -1.7), 12, radius=0.005, pattern=holes),
    ]
    view = sunlit.Camera(sunlit.look_at((0, 2.2, 6), (0, 1.2, -3)), 55, 640, 300)
    return sunlit.Scene([hills, wall], view, lights, sunlit.Environment(0.02))


@click.command()
@click.option("--spp", default=256)
def main(spp: int) -> None:
    example_assets.main()
    for name, material in STRIPS.items():
        steps = [replace(material, **{name: value}) for value in (0, 0.5, 1)]
        strip = row_of_balls(steps, spp, backlit="sheen" in name)
        write_image(IMAGES / f"kiss-{name.replace('_', '-')}.jpg", strip)
    write_image(IMAGES / "materials.jpg", row_of_balls(OTHERS, spp))
    write_image(IMAGES / "more-materials.jpg", row_of_balls(MORE, spp))
    write_image(IMAGES / "principled-layers.jpg", row_of_balls(LAYERS, spp))
    sunlit.render(patterned_lamps(), spp=spp).save(IMAGES / "patterns.jpg")
    room = sunlit.load(example_assets.EXAMPLES / "room/room.glb")
    sunlit.render(room, spp=spp, denoise=True).save(IMAGES / "room.jpg")
    sunlit.render(pool(), spp=64).save(IMAGES / "pool.jpg")
    brass = sunlit.load(example_assets.EXAMPLES / "brass/scene.xml")
    sunlit.render(brass, spp=spp, denoise=True).save(IMAGES / "brass.jpg")
    with contextlib.chdir(IMAGES):
        for page in recipes.PAGES:
            recipes.run_recipes(page)
        recipes.run_as_script("checking")


if __name__ == "__main__":
    main()

"""Remakes the contact sheet of docs/procedural.md.

python -m tools.patterns [--spp 64]
"""

from pathlib import Path

import click
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import sunlit
from sunlit import (
    Adjusted,
    Bricks,
    Coordinates,
    Diffuse,
    FractalNoise,
    Gradient,
    Plastic,
    Ramp,
    Sphere,
    Triplanar,
    Voronoi,
    Waves,
)
from sunlit.scene.color import encode_srgb

IMAGES = Path(__file__).parents[1] / "docs/images"
SIDE = 140
CAPTION = 22
COLUMNS = 7

WORLD = Coordinates()
SWATCHES = {
    "fbm": FractalNoise(size=0.4, octaves=6),
    "turbulence": FractalNoise(size=0.5, octaves=6, kind="turbulence"),
    "ridged": FractalNoise(size=0.6, octaves=6, kind="ridged"),
    "colored": FractalNoise(-0.5, 1.5, 0.4, colored=True),
    "distortion": FractalNoise(-0.3, 1.3, 0.6, distortion=2),
    "Bricks": Bricks(coordinates=Coordinates(transform=sunlit.scale(0.4))),
    "jitter, bevel": Bricks(
        (0.5, 0.28, 0.1),
        (0.2, 0.09, 0.03),
        0.01,
        1.2,
        0.22,
        jitter=1,
        bevel=0.03,
        coordinates=WORLD,
    ),
    "Voronoi": Voronoi(size=0.35, dimensions=2) ** 2,
    "second": Voronoi(size=0.35, dimensions=2, output="second") ** 2,
    "edge": Voronoi(0, 2, 0.35, dimensions=2, output="edge"),
    "color": Voronoi(size=0.35, dimensions=2, output="color"),
    "manhattan": Voronoi(size=0.35, dimensions=2, output="color", metric="manhattan"),
    "chebyshev": Voronoi(size=0.35, dimensions=2, metric="chebyshev") ** 2,
    "jitter=0.3": Voronoi(size=0.35, dimensions=2, output="cell", jitter=0.3),
    "Gradient": Gradient(start=(-1, 0, 0)),
    "radial": Gradient(shape="radial", curve="quadratic"),
    "square": Gradient(shape="square", curve="smooth"),
    "angular": Gradient(shape="angular"),
    "Waves": Waves(size=0.4),
    "rings, saw": Waves(size=0.25, shape="rings", profile="saw", axis=(0, 0, 1)),
    "distortion=2": Waves(size=0.3, distortion=2, axis=(1, 1, 0)),
}


def solids() -> dict[str, sunlit.Mesh | Sphere]:
    rings = Waves(size=0.12, shape="rings", profile="saw", axis=(0.2, 0.1, 1), distortion=0.8)
    wood = Ramp(rings, (0.55, 0.3, 0.11), (0.17, 0.06, 0.02))
    veins = Waves(size=0.8, axis=(1, 1, 0), distortion=3, distortion_size=1, octaves=7) ** 0.25
    marble = Ramp(veins, (0.02, 0.04, 0.04), (0.8, 0.8, 0.75))
    dents = Voronoi(size=0.25) ** 2
    crags = FractalNoise(-0.25, 0.15, 0.9, 5, kind="ridged")
    bricks = Bricks(width=0.5, height=0.2, joint=0.03)
    courses = Bricks(0, 0, -0.04, 0.5, 0.2, joint=0.02, bevel=0.02)
    return {
        "wood": sunlit.Box(size=1.3, material=Plastic(wood, 0.35)),
        "marble": Sphere(material=Plastic(marble)),
        "Triplanar": Sphere(material=Diffuse(Triplanar(bricks))),
        "Adjusted": Sphere(material=Diffuse(Triplanar(Adjusted(bricks, hue=190, value=1.4)))),
        "height_map": Sphere(material=sunlit.RoughMetal(0.3, height_map=dents, height_scale=0.1)),
        "displaced": sunlit.displaced(Sphere(material=Diffuse((0.3, 0.26, 0.22))), crags),
        "displaced box": sunlit.displaced(sunlit.Box(size=1.3, material=Diffuse(bricks)), courses),
    }


def scenes() -> dict[str, sunlit.Scene]:
    head_on = sunlit.Camera(sunlit.look_at((0, 0, 3), (0, 0, 0)), 40, SIDE, SIDE, ortho_width=2)
    askew = sunlit.Camera(sunlit.look_at((3.5, 2.6, 5), (0, 0, 0)), 20, SIDE, SIDE)
    cards = {
        name: sunlit.Rectangle(size=3, material=sunlit.Unlit(each))
        for name, each in SWATCHES.items()
    }
    flat = {name: sunlit.Scene(each, head_on) for name, each in cards.items()}
    return flat | {name: sunlit.Scene(each, askew) for name, each in solids().items()}


@click.command()
@click.option("--spp", default=64)
def main(spp: int) -> None:
    tiles = scenes()
    rows = -(-len(tiles) // COLUMNS)
    sheet = Image.new("RGB", (COLUMNS * (SIDE + 4) - 4, rows * (SIDE + CAPTION)), "white")
    pen = ImageDraw.Draw(sheet)
    for number, (name, scene) in enumerate(tiles.items()):
        left = number % COLUMNS * (SIDE + 4)
        top = number // COLUMNS * (SIDE + CAPTION)
        rgb = sunlit.render(scene, spp=spp, integrator="path_mis").rgb
        sheet.paste(Image.fromarray(np.uint8(255 * encode_srgb(rgb.clip(0, 1)) + 0.5)), (left, top))
        pen.text((left + SIDE / 2, top + SIDE + 3), name, "black", ImageFont.load_default(13), "ma")
    sheet.save(IMAGES / "procedural.jpg", quality=88, subsampling=0)


if __name__ == "__main__":
    main()

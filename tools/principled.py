"""Remakes the strips of docs/principled.md.

python -m tools.principled [--spp 64] [INPUT ...]
"""

from dataclasses import replace
from typing import Any, NamedTuple

import click
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import sunlit
from sunlit import Diffuse, Principled
from sunlit.scene.color import encode_srgb
from tools.figurines import queen
from tools.pictures import BLUE, IMAGES, RED

SIDE = 150
CAPTION = 20
SHARES = 0, 0.25, 0.5, 0.75, 1


class Strip(NamedTuple):
    material: Principled
    values: tuple[Any, ...] = SHARES
    subject: str = "ball"


def dents() -> sunlit.ImageTexture:
    """A normal map of round hollows."""
    u, v = np.mgrid[0:1:512j, 0:1:1024j][::-1]
    slopes = 0.3 * np.sin(np.dstack([24 * u, 12 * v]) * 2 * np.pi)
    return sunlit.ImageTexture(np.dstack([0.5 + slopes / 2, np.ones(u.shape)]).astype(np.float32))


GOLD = Principled((0.9, 0.6, 0.25), metallic=1, roughness=0.3)
INK = Principled(0.01, roughness=0.15)
GLASS = Principled(1, roughness=0, transmission=1)
LACQUER = Principled((0.25, 0.01, 0.01), metallic=1, roughness=0.6, clearcoat=1)
VELVET = Principled((0.05, 0.01, 0.02), roughness=1, specular=0, sheen_color=(1, 0.4, 0.5))
FILM = Principled(0.3, metallic=1, roughness=0.25, iridescence=1, iridescence_ior=1.6)
LEAF = Principled((0.15, 0.35, 0.05), diffuse_transmission_color=(0.4, 0.7, 0.1))
WAX = Principled((0.9, 0.75, 0.55), roughness=0.35, subsurface=1, subsurface_radius=(1, 0.45, 0.2))
BRUSHED = Principled(0.8, metallic=1, roughness=0.15, anisotropy=0.7)

STRIPS = {
    "base_color": Strip(Principled(roughness=0.3), ("white", "gold", "tomato", "teal", "black")),
    "metallic": Strip(replace(GOLD, base_color=(0.9, 0.45, 0.1))),
    "roughness": Strip(GOLD),
    "ior": Strip(GLASS, (1.05, 1.2, 1.33, 1.5, 2.4)),
    "specular": Strip(replace(INK, base_color=(0.005, 0.015, 0.08))),
    "specular_color": Strip(replace(INK, ior=2.5), ("white", "gold", "tomato", "cyan", "black")),
    "transmission": Strip(Principled((0.8, 0.9, 1), roughness=0)),
    "thin_walled": Strip(GLASS, (False, True)),
    "attenuation_color": Strip(
        replace(GLASS, attenuation_distance=2), ("white", "gold", "tomato", "skyblue", "seagreen")
    ),
    "attenuation_distance": Strip(
        replace(GLASS, attenuation_color="sandybrown"), (16, 8, 2, 0.8, 0.3)
    ),
    "clearcoat": Strip(LACQUER),
    "clearcoat_roughness": Strip(replace(LACQUER, base_color=BLUE), (0, 0.1, 0.2, 0.35, 0.6)),
    "clearcoat_normal_strength": Strip(
        replace(LACQUER, clearcoat_normal_map=dents()), (0, 0.1, 0.25, 0.5, 1)
    ),
    "sheen_color": Strip(VELVET, ("black", "gray", "white", "hotpink", "gold")),
    "sheen_roughness": Strip(VELVET, (0.1, 0.25, 0.5, 0.75, 1)),
    "iridescence": Strip(FILM),
    "iridescence_ior": Strip(FILM, (1.1, 1.3, 1.6, 2, 2.6)),
    "iridescence_thickness": Strip(FILM, (100, 200, 300, 400, 800)),
    "diffuse_transmission": Strip(LEAF, subject="sheet"),
    "diffuse_transmission_color": Strip(
        Principled(diffuse_transmission=0.6),
        ("white", "gold", "tomato", "skyblue", "black"),
        "sheet",
    ),
    "subsurface": Strip(WAX, subject="queen"),
    "subsurface_radius": Strip(
        replace(WAX, base_color=(0.4, 0.8, 0.5)), (0, 0.1, 0.3, 1, 3), "queen"
    ),
    "subsurface_anisotropy": Strip(WAX, (-0.8, -0.4, 0, 0.4, 0.8), "queen"),
    "anisotropy": Strip(BRUSHED),
    "anisotropy_rotation": Strip(BRUSHED, (0, 30, 60, 90, 135)),
}


def scene_of(material: Principled, subject: str) -> sunlit.Scene:
    """What lets light through diffusely is lit from behind."""
    camera = sunlit.Camera(sunlit.look_at((0, 2.6, 7), (0, 0.95, 0)), 20, SIDE, SIDE)
    floor = sunlit.Polyhedron([[0, 1, 0, 0]], Diffuse(sunlit.Checker(0.15, 0.3, 0.7)))
    if subject == "ball":
        return sunlit.Scene([floor, sunlit.Sphere((0, 1.001, 0), 1, material)], camera)
    if subject == "sheet":
        behind = sunlit.Sphere((0.35, 1.6, -1), 0.4, Diffuse(RED))
        things = [sunlit.Rectangle((0, 0.9, 0), 1.8, material=material), behind]
    else:
        figure = queen(material)
        things = [figure.moved(sunlit.scale(2.05 / figure.positions[:, 1].max()))]
    sun = sunlit.SunLight((-0.4, -0.5, 1), 4, angle=8)
    return sunlit.Scene([floor, *things], camera, [sun], sunlit.Environment(0.25))


def picture_of(name: str, spp: int) -> Image.Image:
    material, values, subject = STRIPS[name]
    sheet = Image.new("RGB", (len(values) * (SIDE + 2) - 2, SIDE + CAPTION), "white")
    pen = ImageDraw.Draw(sheet)
    for number, value in enumerate(values):
        scene = scene_of(replace(material, **{name: value}), subject)
        rgb = sunlit.render(scene, spp=spp, denoise=True, progress=False).rgb
        left = number * (SIDE + 2)
        sheet.paste(Image.fromarray(np.uint8(255 * encode_srgb(rgb.clip(0, 1)) + 0.5)), (left, 0))
        pen.text((left + SIDE / 2, SIDE + 2), str(value), "black", ImageFont.load_default(14), "ma")
    return sheet


def file_of(name: str) -> str:
    return f"principled-{name.replace('_', '-')}.jpg"


@click.command()
@click.option("--spp", default=64)
@click.argument("names", nargs=-1, type=click.Choice([*STRIPS]))
def main(spp: int, names: tuple[str, ...]) -> None:
    for name in names or STRIPS:
        picture_of(name, spp).save(IMAGES / file_of(name), quality=88)


if __name__ == "__main__":
    main()

"""Rendering many small scenes with one compiled kernel."""

import functools
from dataclasses import replace

import numpy as np

from sunlit.formats import unit_shapes
from sunlit.formats.projectors import projector
from sunlit.scene import materials, textures
from sunlit.scene.lights import AreaLight, Environment, PointLight, SpotLight, SunLight
from sunlit.scene.shapes import Sphere
from sunlit.scene.transforms import scale, translate
from support.scenes import picture
from tools.shapes import sphere

_FAINT = 1e-6
_AWAY = 0, -30, 0
_LIGHTS = (
    PointLight(_AWAY, _FAINT),
    SpotLight(_AWAY, (0, -1, 0), _FAINT, falloff="linear"),
    projector(translate(_AWAY), _FAINT, 1.0, 0.1, 0.1),
    SunLight((0, -1, 0), _FAINT),
)


@functools.cache
def _specks():
    """One of everything, too small and far to matter."""
    image = textures.ImageTexture(np.full((2, 2), 0.5, np.float32))
    graph = textures.Power(textures.Add(image, 0.1), 2)
    kinds = [
        materials.Diffuse(graph, back=materials.Diffuse(0), opacity=image),
        materials.Diffuse(normal_map=image, height_map=image, bump_shadows="soft"),
        materials.Blend(materials.Mirror(), materials.Metal()),
        materials.RoughMetal(anisotropy=0.5, distribution="ggx"),
        materials.Glass(relative=True),
        materials.RoughGlass(relative=True),
        materials.ThinGlass(),
        materials.Plastic(roughness=0.5),
        materials.Disney(metallic=0.5, sheen=1, flatness=1, clearcoat=1),
    ]
    places = (translate((x, -29, 0)) @ scale(0.01) for x in range(99))
    cards = [replace(unit_shapes.rectangle(), material=m, to_world=next(places)) for m in kinds]
    lamp = replace(
        cards[0], light=AreaLight(textures.Multiply(image, _FAINT)), to_world=next(places)
    )
    balls = [sphere(6, gap=1e-6).moved(next(places)), Sphere(next(places)[:3, 3], 0.01)]
    return [*cards, lamp, *balls]


def with_ballast(scene):
    return replace(
        scene,
        objects=[*_specks(), *scene.objects],
        lights=[*_LIGHTS, *scene.lights],
        integrator="path_mis",
        environment=scene.environment or Environment(_FAINT),
    )


def draw(scene):
    """By plain path tracing, which like Mitsuba's finds no point light through glass."""
    return picture(with_ballast(scene), threads=1)

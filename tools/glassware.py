"""Scenes with caustics, for the manual, the benchmarks and the tests."""

from typing import Any

import numpy as np

import sunlit
from sunlit import AreaLight, Camera, Diffuse, Glass, Mesh, Scene, look_at, rotate, scale, translate
from tools.shapes import Array, cube, quad, surface

_GLASS = Glass(1.5)
_WAVES = np.array([(7.0, 2.0), (-3.0, 8.0), (5.0, -6.0), (11.0, 7.0), (-12.0, 4.0)])


def ball_under_a_lamp(
    material: sunlit.Material = _GLASS, lamp_size: float = 0.15, **fields: Any
) -> Scene:
    """A caustic that camera paths can find too, if slowly."""
    floor = quad(to_world=rotate((1, 0, 0), -90) @ scale(4))
    overhead = translate((-1.5, 3, 0)) @ rotate((1, 0, 0), 90) @ scale(lamp_size)
    lamp = quad(material=Diffuse(0), light=AreaLight(2 / lamp_size**2), to_world=overhead)
    camera = Camera(look_at((1, 2.5, 4), (0.3, 0.3, 0)), 35, 32, 24, sunlit.BoxFilter())
    return Scene([floor, sunlit.Sphere((0, 0.8, 0), 0.5, material), lamp], camera, **fields)


def waves(half_width: float, cells: int = 128, **fields: Any) -> Mesh:
    """An open sheet around Y = 0."""
    heights = 1.1 / np.square(_WAVES).sum(axis=1)

    def point(u: Array, v: Array) -> tuple[Array, Array]:
        place = np.stack([2 * u - 1, 1 - 2 * v], -1) * half_width
        phases = place @ _WAVES.T
        slopes = np.cos(phases) * heights @ _WAVES
        positions = np.stack([place[:, 0], np.sin(phases) @ heights, place[:, 1]], -1)
        return positions, np.stack([-slopes[:, 0], np.ones_like(u), -slopes[:, 1]], -1)

    return surface(point, cells, cells, **fields)


def pool() -> Scene:
    """Waves under a point light, seen from above the water."""
    tiles = Diffuse(sunlit.Checker((0.25, 0.6, 0.75), (0.35, 0.7, 0.8), size=0.5))
    sides = cube(inward=True, material=tiles, to_world=translate((0, -0.6, 0)) @ scale((2, 0.8, 2)))
    is_lid = (sides.positions[sides.triangles][..., 1] > 0).all(axis=1)
    basin = Mesh(sides.positions, sides.triangles[~is_lid], material=tiles, to_world=sides.to_world)
    camera = Camera(look_at((0, 3.2, 2.2), (0, -0.7, -0.1)), 44, 640, 400)
    lamp = sunlit.PointLight((1.5, 6, 1), 110)
    return Scene([basin, waves(2.1, material=Glass(1.33))], camera, [lamp])

"""Scenes whose pictures are known exactly. Each check fails on a bias of 1%."""

import numpy as np

import sunlit
from sunlit import (
    AreaLight,
    Diffuse,
    ImageTexture,
    Mesh,
    Mirror,
    PointLight,
    Scene,
    ShadowCatcher,
    rotate,
    translate,
)
from support.caustics import clear, floor_under, from_above, sun_at
from support.glassware import block
from support.optics import reflectance, through_faces
from support.scenes import camera, floor, lamp, picture
from tools.shapes import cube

TOLERANCE = 0.003


def polygon_irradiance(corners, point, normal):
    """Lambert's formula, for unit radiance."""
    a = (corners - point) / np.linalg.norm(corners - point, axis=1, keepdims=True)
    b = np.roll(a, -1, axis=0)
    sines = np.linalg.norm(np.cross(a, b), axis=1)
    return abs(np.arctan2(sines, np.vecdot(a, b)) / sines @ np.cross(a, b) @ normal) / 2


class Biased(AssertionError):  # noqa: N818
    """A closed form does not hold. Its text is the name of the check."""


def _check(name, found, expected, tolerance=TOLERANCE):
    if not np.allclose(found, expected, rtol=tolerance, atol=0):
        raise Biased(f"{name}: found {found}, not {expected}")


def check_lamp_over_floor(device, integrator):
    angles = np.arange(5) * 2 * np.pi / 5
    outline = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]) * 1.5
    outline = outline @ rotate((0, 0, 1), 15)[:3, :3].T + (0.4, 1.2, 0.2)
    fan = [[0, 1, 2], [0, 2, 3], [0, 3, 4]]
    lamp = Mesh(outline, fan, material=Diffuse(0), light=AreaLight(3, visible=False))
    scene = Scene([floor(Diffuse(0.6)), lamp], camera((0, 5, 1), fov=0.01, size=(16, 16)))
    expected = 0.6 / np.pi * 3 * polygon_irradiance(outline, np.zeros(3), (0, 1, 0))
    found = picture(scene, device, spp=256, integrator=integrator).mean(dtype=float)
    _check("lamp over floor", found, expected)


def check_furnace(device, integrator, max_depth=None):
    """In a room whose walls glow and reflect alike, radiance is a geometric series."""
    albedo = np.array([0.3, 0.5, 0.7])
    room = cube(inward=True, material=Diffuse(albedo), light=AreaLight(1))
    scene = Scene([room], camera((0.1, 0.2, 0.3), (1, 0.5, -1), fov=100, size=(32, 32)))
    expected = (1 - albedo ** (np.inf if max_depth is None else max_depth + 1)) / (1 - albedo)
    found = picture(scene, device, spp=256, integrator=integrator, max_depth=max_depth)
    _check("furnace", found.mean(axis=(0, 1), dtype=float), expected)


def _facing_down(material, height, size):
    return floor(material, size).moved(translate((0, height, 0)) @ rotate((1, 0, 0), 180))


def check_lamp_in_a_mirror(device):
    """A shaded lamp lights the floor as its image would, and by photons alone."""
    objects = [_facing_down(Mirror(0.7), 2, 5), _facing_down(Diffuse(0), 0.9, 0.4)]
    objects[1] = objects[1].moved(translate((-2, 0, 0)))
    found = floor_under(objects, PointLight((-2, 1, 0)), device, 512).mean(dtype=float)
    image = floor_under([], PointLight((-2, 3, 0), 0.7), device).mean(dtype=float)
    _check("lamp in a mirror", found, image)


def check_sun_through_a_pane(device, roughness=0.08):
    pane = block((9, 0.02, 9), (0, 1, 0), clear(roughness=roughness))
    found, bare = (floor_under(each, sun_at(30), device).mean(dtype=float) for each in ([pane], []))
    _check("sun through a pane", found / bare, through_faces(*[reflectance(1.5, 30)] * 2))


def check_caught_shadow(device):
    """Of two lamps, one is hidden. Their textures mislead the choice between them."""
    spot = np.zeros((1, 8, 3), np.float32)
    spot[0, 3:5] = 4
    lamps = [lamp((-3, 3, 0), ImageTexture(spot), 0.01), lamp((3, 3, 0), 1, 0.01)]
    screen = block((0.5, 0.01, 0.5), (-1.5, 1.5, 0), Diffuse(0))
    objects = [floor(ShadowCatcher()), screen, *lamps]
    scene = Scene(objects, from_above(0.3, 1e-3, 32), transparent=True)
    _check("caught shadow", sunlit.render(scene, device=device, spp=2048).alpha.mean(), 0.5, 0.005)

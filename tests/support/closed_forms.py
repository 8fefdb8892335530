"""Scenes whose pictures are known exactly. Each check fails on a bias of 1%."""

import numpy as np

from sunlit import AreaLight, Diffuse, Mesh, Scene, rotate
from support.scenes import camera, floor, picture
from tools.shapes import cube

TOLERANCE = 0.003


def polygon_irradiance(corners, point, normal):
    """Lambert's formula, for unit radiance."""
    a = (corners - point) / np.linalg.norm(corners - point, axis=1, keepdims=True)
    b = np.roll(a, -1, axis=0)
    sines = np.linalg.norm(np.cross(a, b), axis=1)
    return abs(np.arctan2(sines, np.vecdot(a, b)) / sines @ np.cross(a, b) @ normal) / 2


def check_lamp_over_floor(device, integrator):
    angles = np.arange(5) * 2 * np.pi / 5
    outline = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]) * 1.5
    outline = outline @ rotate((0, 0, 1), 15)[:3, :3].T + (0.4, 1.2, 0.2)
    fan = [[0, 1, 2], [0, 2, 3], [0, 3, 4]]
    lamp = Mesh(outline, fan, material=Diffuse(0), light=AreaLight(3, visible=False))
    scene = Scene([floor(Diffuse(0.6)), lamp], camera((0, 5, 1), fov=0.01, size=(16, 16)))
    expected = 0.6 / np.pi * 3 * polygon_irradiance(outline, np.zeros(3), (0, 1, 0))
    found = picture(scene, device, spp=256, integrator=integrator).mean(dtype=float)
    assert abs(found / expected - 1) < TOLERANCE


def check_furnace(device, integrator, max_depth=None):
    """In a room whose walls glow and reflect alike, radiance is a geometric series."""
    albedo = np.array([0.3, 0.5, 0.7])
    room = cube(inward=True, material=Diffuse(albedo), light=AreaLight(1))
    scene = Scene([room], camera((0.1, 0.2, 0.3), (1, 0.5, -1), fov=100, size=(32, 32)))
    expected = (1 - albedo ** (np.inf if max_depth is None else max_depth + 1)) / (1 - albedo)
    found = picture(scene, device, spp=256, integrator=integrator, max_depth=max_depth)
    np.testing.assert_allclose(found.mean(axis=(0, 1), dtype=float), expected, rtol=TOLERANCE)

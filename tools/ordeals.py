"""Scenes whose paths are very long, or in which a single step of a path is."""

import math

import numpy as np

import sunlit
from sunlit import (
    Camera,
    Diffuse,
    Environment,
    Glass,
    Medium,
    Mesh,
    Mirror,
    Point,
    PointLight,
    Principled,
    Scene,
    Sphere,
    SunLight,
    Volume,
    look_at,
    rotate,
    scale,
    translate,
)
from tools.shapes import cube, quad, sphere

_CENTRED = scale(2) @ translate((-0.5, -0.5, -0.5))
_SUN = SunLight((-1, -2, -1), 3)


def light_pipe() -> Scene:
    """Light bounces about 1,000 times along a glass rod."""
    rod = cube(material=Glass(), to_world=translate((0, 0, -1000)) @ scale((0.5, 0.5, 1000)))
    view = Camera(look_at((2, 0, 2), (0, 0, 0)), ortho_width=0.1, width=32, height=32)
    return Scene([rod], view, [], Environment(1))


def hall_of_mirrors() -> Scene:
    """Paths go on for thousands of bounces, or until they find a small lamp."""
    room = cube(inward=True, material=Mirror(1))
    lamp = Sphere((0.3, 0.5, -0.2), 0.02, Diffuse(0), light=sunlit.AreaLight(1))
    return Scene([room, lamp], _camera((0.1, 0.2, 0.9)), integrator="path_mis")


def dense_cloud() -> Scene:
    """It absorbs nothing, and is about 1,000 free paths across."""
    z, y, x = np.mgrid[-1:1:64j, -1:1:64j, -1:1:64j]
    billows = 0.15 * np.sin(9 * x) * np.sin(8 * y + 1) * np.sin(10 * z + 2)
    density = np.clip(8 * (0.8 + billows - np.sqrt(x**2 + y**2 + z**2)), 0, 1)
    cloud = Volume(density.astype(np.float32), Medium(scattering=700, anisotropy=0.8), _CENTRED)
    return Scene([cloud], _camera((0, 0.5, 3)), [_SUN], Environment(0.2))


def specks(depth: float = 2000) -> Scene:
    """Opaque voxels in clear air. A ray past them has about 16 times `depth` null collisions."""
    density = np.zeros((16, 16, 16), np.float32)
    density[1::4, 1::4, 1::4] = 8 * depth
    medium = Medium(absorption=0.5, scattering=0.5)
    dust = Volume(density, medium, _CENTRED, interpolation="nearest")
    return Scene([dust], _camera((0.6, 0.5, 4)), [_SUN], Environment(0.2))


def veils(count: int = 5000) -> Scene:
    """Rays and shadow rays cross a stack of nearly clear sheets."""
    square = quad()
    shifts = np.linspace((0, 0, -1), (0, 0, 1), count)[:, None]
    positions = (square.positions + shifts).reshape(-1, 3)
    firsts = len(square.positions) * np.arange(count)[:, None, None]
    triangles = (square.triangles + firsts).reshape(-1, 3)
    stack = Mesh(positions, triangles, material=Diffuse(0.8, opacity=1 / count))
    return Scene([stack], _camera((0.3, 0.2, 4)), [SunLight((0, -0.1, -1), 3)], Environment(0.2))


def candle() -> Scene:
    """Walks of thousands of steps look for a lamp that is sunk in white wax."""
    wax = Principled(0.999, subsurface=1, subsurface_radius=0.1, subsurface_anisotropy=0.9)
    lights = [PointLight((0, 0.7, 0), 2)]
    return Scene([sphere(12, material=wax)], _camera((0, 1, 4)), lights, Environment(0.2))


def gem() -> Scene:
    """Photons are trapped in it for hundreds of bounces."""
    stone = cube(material=Glass(ior=4), to_world=rotate((1, 1, 0), 40) @ scale(0.6))
    floor = quad(to_world=translate((0, -1.1, 0)) @ rotate((1, 0, 0), -90) @ scale(4))
    lights = [PointLight((0.1, 0.1, 0), 2), PointLight((1, 3, 0), 20)]
    return Scene([stone, floor], _camera((0, 2, 5)), lights)


@sunlit.texture
def _churned(at: Point, laps: int = 1) -> float:
    shade = at.uv.x
    for _ in range(laps):
        shade = 3.9 * shade * (1.0 - shade)
    return shade


def slow_shader(laps: int = 900_000) -> Scene:
    ball = Sphere(material=Diffuse(_churned(laps=laps)))
    return Scene([ball], _camera((0, 0, 3)), [], Environment(1))


@sunlit.texture
def _rippled(at: Point) -> float:
    shade = at.uv.x
    for lap in range(1000):
        shade = 0.5 + 0.4 * math.sin(7 * shade + lap) * math.cos(3 * shade) * math.exp(-shade)
    return shade


def cliff() -> Scene:
    """Open sky earns the largest budget. The picture's last rows then have a costly shader."""
    wall = quad(material=Diffuse(_rippled()), to_world=translate((0, -4.9, 0)) @ scale(4))
    view = Camera(look_at((0, 0, 3), (0, 0, 0)), ortho_width=2, width=32, height=32)
    return Scene([wall], view, [], Environment(1))


def _camera(origin: tuple[float, float, float]) -> Camera:
    return Camera(look_at(origin, (0, 0, 0)), 40, 32, 32)

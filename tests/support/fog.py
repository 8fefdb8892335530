"""Scenes with media that are alike in kind, and so share their compiled code."""

import numpy as np

from sunlit import (
    Box,
    Camera,
    Environment,
    Glass,
    Medium,
    PointLight,
    Scene,
    Sphere,
    SunLight,
    Volume,
    look_at,
    scale,
    translate,
)
from support.scenes import floor, lamp, picture

_FAR = np.array([700.0, 900, -800])
_DIM = 1e-12
_MIST = Medium(scattering=1, emission=_DIM)
BALLAST = (
    Volume(np.ones((1, 1, 1)), _MIST, translate(_FAR) @ scale(0.1)),
    Sphere(_FAR + 1, 0.1, interior=_MIST, exterior=Medium()),
    Box(_FAR + 2, 0.1, material=Glass()),
    floor(size=0.1).moved(translate(_FAR + 3)),
    lamp(_FAR + 4, _DIM, 0.1),
)


def foggy(objects, view, lights=(), sky=_DIM, **fields):
    lights = [*lights, PointLight(_FAR + 5, _DIM), SunLight((0, -1, 0), _DIM)]
    fields.setdefault("integrator", "path_mis")
    return Scene([*objects, *BALLAST], view, lights, Environment(sky), **fields)


def peephole(origin, target, width=1e-4):
    """A camera whose rays all run along one line, or nearly."""
    return Camera(look_at(origin, target), width=4, height=4, ortho_width=width)


def mean_of(scene, device="cpu", spp=4096, **settings):
    return picture(scene, device, spp=spp, **settings).mean((0, 1), dtype=float)


def points_along(origin, target, count=20_001):
    """The middles of equal steps, and the length of one."""
    shares = (np.arange(count)[:, None] + 0.5) / count
    offset = np.subtract(target, origin)
    return origin + shares * offset, np.linalg.norm(offset) / count


def sampled(grid, to_world, points, is_nearest=False):
    """A grid's red, green and blue at these points, by the sum of each voxel's own weight."""
    local = (points - to_world[:3, 3]) @ np.linalg.inv(to_world[:3, :3]).T
    weights = []
    for count, place in zip(grid.shape, local.T[::-1], strict=False):
        gaps = np.abs((place * count - 0.5).clip(0, count - 1)[:, None] - np.arange(count))
        weights.append(gaps < 0.5 if is_nearest else (1 - gaps).clip(0))
    values = np.einsum("nz,ny,nx,zyxc->nc", *weights, grid.reshape(*grid.shape[:3], -1))
    return values * ((local >= 0) & (local <= 1)).all(axis=1, keepdims=True)


def through(extinction, step):
    """The transmittance up to each of `points_along`."""
    return np.exp(-step * (np.cumsum(extinction, axis=0) - extinction / 2))

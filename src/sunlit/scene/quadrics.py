"""Quadrics about +Z, whole or in part, with the UVs that pbrt gives them.

u runs around the axis from +X, over `phi_max` degrees. Each mesh has its size in its `to_world`, so
that all of one form share their arrays.
"""

import functools
import math
from dataclasses import dataclass, field, replace

import numpy as np

from sunlit.scene import checks
from sunlit.scene.checks import MAX_COORDINATE, Triple
from sunlit.scene.faces import area_vectors
from sunlit.scene.shapes import Mesh
from sunlit.scene.tessellation import SEGMENTS, filled_circle, revolved, steps
from sunlit.scene.transforms import scale, translate

_RINGS = 16  # Flat triangles bend the lines of constant u, and less so in shorter cells.
_ROWS = SEGMENTS // 2

_length = checks.number(0, MAX_COORDINATE)
_coordinate = checks.number(-MAX_COORDINATE, MAX_COORDINATE)
_number = checks.number()


@dataclass(frozen=True, eq=False)
class Quadric(Mesh):
    """A mesh that knows what can stand in for it where nothing reads its UVs.

    `plain` is the same surface in fewer triangles, and `lamp` a coarser one of the same area.
    One that `is_ball` is the whole unit sphere, facing out.
    """

    unhashed = *Mesh.unhashed, "plain", "lamp", "is_ball"

    plain: Mesh | None = field(default=None, repr=False)
    lamp: Mesh | None = field(default=None, repr=False)
    is_ball: bool = False


def sphere(
    radius: float = 1, z_min: float = -math.inf, z_max: float = math.inf, phi_max: float = 360
) -> Mesh:
    """v follows the latitude, from the lower end up."""
    size = _length("radius", radius)
    ends = sorted([_number("z_min", z_min), _number("z_max", z_max)])
    low, high = (min(max(z, -size), size) / (size or 1) for z in ends)
    return _sphere(low, high, _sweep(phi_max)).moved(scale(size))


def disk(
    radius: float = 1, inner_radius: float = 0, height: float = 0, phi_max: float = 360
) -> Mesh:
    """It faces +Z, and v runs from the rim inward."""
    size = _length("radius", radius)
    hole = checks.number(0, size)("inner_radius", inner_radius) / (size or 1)
    place = translate((0, 0, _coordinate("height", height))) @ scale(size)
    return _disk(hole, _sweep(phi_max)).moved(place)


def cylinder(radius: float = 1, z_min: float = -1, z_max: float = 1, phi_max: float = 360) -> Mesh:
    """It has no caps, and v runs up."""
    size = _length("radius", radius)
    low, high = sorted([_coordinate("z_min", z_min), _coordinate("z_max", z_max)])
    place = translate((0, 0, low)) @ scale((size, size, high - low))
    return _cylinder(_sweep(phi_max)).moved(place)


def cone(radius: float = 1, height: float = 1, phi_max: float = 360) -> Mesh:
    """It stands open on z = 0, and v runs up to its tip."""
    size = _length("radius", radius)
    return _cone(_sweep(phi_max)).moved(scale((size, size, _length("height", height))))


def paraboloid(radius: float = 1, z_min: float = 0, z_max: float = 1, phi_max: float = 360) -> Mesh:
    """A bowl on the origin that has `radius` at its upper end. v follows z."""
    size = _length("radius", radius)
    low, high = sorted([_coordinate("z_min", z_min), _coordinate("z_max", z_max)])
    top = checks.number(1 / MAX_COORDINATE, MAX_COORDINATE)("z_max", high)
    return _paraboloid(low / top, _sweep(phi_max)).moved(scale((size, size, top)))


def hyperboloid(first: Triple, second: Triple, phi_max: float = 360) -> Mesh:
    """What the line between two points sweeps. v runs along it, and it faces out if that is up."""
    start = tuple(checks.point("first", first).tolist())
    end = tuple(checks.point("second", second).tolist())
    return _hyperboloid(start, end, _sweep(phi_max))


def _sweep(phi_max: float) -> float:
    return min(max(float(_number("phi_max", phi_max)), 0.0), 360.0)


@functools.lru_cache(maxsize=64)
def _sphere(low: float, high: float, degrees: float) -> Quadric:
    coarse = _zone(low, high, degrees, SEGMENTS // 2)
    area = np.linalg.norm(area_vectors(coarse.positions[coarse.triangles]), axis=1).sum()
    growth = round(math.sqrt(math.radians(degrees) * (high - low) / area), 9) if area else 1
    lamp = replace(coarse, positions=coarse.positions * growth)
    is_ball = (low, high, degrees) == (-1, 1, 360)
    return Quadric(**vars(_zone(low, high, degrees, SEGMENTS)), lamp=lamp, is_ball=is_ball)


def _zone(low: float, high: float, degrees: float, segments: int) -> Mesh:
    south = math.asin(low)
    span = math.asin(high) - south
    v = np.linspace(0, 1, steps(math.degrees(span), segments) + 1)
    latitudes = south + span * v
    points = np.round(np.column_stack([np.cos(latitudes), 0 * v, np.sin(latitudes)]), 10)
    return revolved(points, points, v, degrees, segments)


@functools.lru_cache(maxsize=64)
def _disk(hole: float, degrees: float) -> Quadric:
    def in_rings(count: int) -> Mesh:
        v = np.linspace(0, 1, count + 1)
        return revolved(np.outer(1 - v + hole * v, (1, 0, 0)), None, v, degrees)

    is_whole = hole == 0 and degrees == 360
    return Quadric(**vars(in_rings(_RINGS)), plain=filled_circle() if is_whole else in_rings(1))


@functools.lru_cache(maxsize=64)
def _cylinder(degrees: float) -> Mesh:
    return revolved([(1, 0, 0), (1, 0, 1)], [(1, 0, 0), (1, 0, 0)], (0, 1), degrees)


@functools.lru_cache(maxsize=64)
def _cone(degrees: float) -> Mesh:
    v = np.linspace(0, 1, _RINGS + 1)
    points = np.column_stack([1 - v, 0 * v, v])
    return revolved(points, np.tile((math.sqrt(0.5), 0, math.sqrt(0.5)), (len(v), 1)), v, degrees)


@functools.lru_cache(maxsize=64)
def _paraboloid(low: float, degrees: float) -> Mesh:
    r = np.linspace(math.sqrt(max(low, 0)), 1, _ROWS + 1)
    normals = np.column_stack([2 * r, 0 * r, -np.ones_like(r)]) / np.hypot(2 * r, 1)[:, None]
    v = (r**2 - low) / (1 - low or 1)
    return revolved(np.column_stack([r, 0 * r, r**2]), normals, v, degrees)


@functools.lru_cache(maxsize=64)
def _hyperboloid(start: tuple[float, ...], end: tuple[float, ...], degrees: float) -> Mesh:
    v = np.linspace(0, 1, _ROWS + 1)
    points = np.outer(1 - v, start) + np.outer(v, end)
    normals = np.cross(np.cross((0, 0, 1), points), np.subtract(end, start))
    lengths = np.linalg.norm(normals, axis=1, keepdims=True)
    return revolved(points, normals / np.where(lengths > 0, lengths, 1), v, degrees)

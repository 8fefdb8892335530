"""Simple shapes, named like the classes that they stand beside.

Each is a `Mesh` of unit size that its `to_world` puts in place, so that all of a kind share their
arrays and can be instances. `motion` says what the argument `to_world` becomes.
"""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sunlit.errors import FieldError
from sunlit.scene import checks, quadrics, transforms
from sunlit.scene.checks import MAX_COORDINATE, Color, Triple
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Material
from sunlit.scene.media import Filling
from sunlit.scene.motion import checked_motion
from sunlit.scene.shapes import Mesh
from sunlit.scene.tessellation import filled_circle, joined, squares
from sunlit.scene.transforms import Matrix, look_at, scale, translate

_ORIGIN = 0, 0, 0
_length = checks.number(1 / MAX_COORDINATE, MAX_COORDINATE)


def Rectangle(
    center: Triple = _ORIGIN, size: float | tuple[float, float] = 1.0, normal: Triple = (0, 0, 1),
    *, material: Material | None = None, light: AreaLight | None = None,
    color: Color | None = None, to_world: Matrix | None = None, name: str = "",
    motion: ArrayLike | None = None,
) -> Mesh:  # fmt: skip
    """A mesh of a rectangle whose front faces `normal`. `size` is its width and its height.

    A picture on it stands upright; on a floor or a ceiling, its top is toward -Z.
    """
    width, height = checks.pair(_length)("size", size)
    place = _facing(center, normal) @ scale((width, height, min(width, height)))
    return _placed(
        _square(), place, to_world, motion, material=material, light=light, name=name, color=color
    )


def Box(
    center: Triple = _ORIGIN, size: float | Triple = 1.0,
    *, material: Material | None = None, light: AreaLight | None = None,
    color: Color | None = None, to_world: Matrix | None = None, name: str = "",
    priority: int = 0, interior: Filling | None = None, motion: ArrayLike | None = None,
) -> Mesh:  # fmt: skip
    """A mesh of a box whose edges are `size` long, along X, Y and Z.

    Each face has the UVs of a `Rectangle` that faces the same way.
    """
    edges = checks.channels(MAX_COORDINATE, low=1 / MAX_COORDINATE)("size", size)
    place = translate(checks.point("center", center)) @ scale(edges)
    return _placed(
        _cube(), place, to_world, motion, material=material, light=light, name=name,
        priority=priority, interior=interior, color=color,
    )  # fmt: skip


def Disk(
    center: Triple = _ORIGIN, radius: float = 1.0, normal: Triple = (0, 0, 1),
    *, material: Material | None = None, light: AreaLight | None = None,
    color: Color | None = None, to_world: Matrix | None = None, name: str = "",
    motion: ArrayLike | None = None,
) -> Mesh:  # fmt: skip
    """A mesh of a disk whose front faces `normal`, with the UVs of the `Rectangle` around it."""
    place = _facing(center, normal) @ scale(_length("radius", radius))
    return _placed(
        _disk(), place, to_world, motion, material=material, light=light, name=name, color=color
    )


def Cylinder(
    start: Triple = _ORIGIN, end: Triple = (0, 1, 0), radius: float = 1.0,
    *, capped: bool = True, material: Material | None = None, light: AreaLight | None = None,
    color: Color | None = None, to_world: Matrix | None = None, name: str = "",
    priority: int = 0, interior: Filling | None = None, motion: ArrayLike | None = None,
) -> Mesh:  # fmt: skip
    """A mesh of a cylinder between the centres of its ends. One that is not `capped` is a tube.

    u runs around it, and v from `start` to `end`. Each cap has the UVs of a `Disk`.
    """
    axis = checks.point("end", end) - checks.point("start", start)
    if not axis.any():
        raise FieldError("end", "apart from start", tuple(np.ravel(end).tolist()))
    size = _length("radius", radius)
    place = _facing(start, axis) @ scale((size, size, math.hypot(*axis)))
    unit = _can() if checks.boolean("capped", capped) else _tube()
    return _placed(
        unit, place, to_world, motion, material=material, light=light, name=name,
        priority=priority, interior=interior, color=color,
    )  # fmt: skip


def _placed(
    unit: Mesh, place: Matrix, to_world: Matrix | None, motion: ArrayLike | None, **fields: Any
) -> Mesh:
    start = transforms.identity() if to_world is None else transforms.affine("to_world", to_world)
    if (keys := checked_motion(start, motion)) is not None:
        fields["motion"] = keys @ place
    if to_world is not None:
        place = start @ place
    given = {name: value for name, value in fields.items() if value is not None}
    return replace(unit, to_world=place, **given)


def _facing(center: Triple, normal: Triple) -> Matrix:
    turn = look_at(_ORIGIN, checks.direction("normal", normal))
    return translate(checks.point("center", center)) @ turn


@functools.cache
def _square() -> Mesh:
    return squares(_ORIGIN, (0.5, 0, 0), (0, 0.5, 0))


@functools.cache
def _cube() -> Mesh:
    frames = np.array([_facing(_ORIGIN, normal)[:3, :3] for normal in (*np.eye(3), *-np.eye(3))])
    across, along, outward = frames.transpose(2, 0, 1) / 2
    return squares(outward, across, along)


@functools.cache
def _disk() -> Mesh:
    return filled_circle()


@functools.cache
def _tube() -> Mesh:
    return quadrics.cylinder(z_min=0)


@functools.cache
def _can() -> Mesh:
    bottom = replace(_disk(), positions=_disk().positions * (-1, 1, 1) + 0.0)
    top = replace(_disk(), positions=np.add(_disk().positions, (0, 0, 1)))
    return joined([_tube(), bottom, top])

"""The gprims that a few numbers describe."""

import functools
import math
from dataclasses import replace

import numpy as np

from sunlit.files.sources import blaming
from sunlit.formats import unit_shapes
from sunlit.formats.usd.prims import Prim
from sunlit.formats.usd.timing import Moment
from sunlit.scene import quadrics
from sunlit.scene.shapes import Mesh
from sunlit.scene.tessellation import joined, revolved
from sunlit.scene.transforms import scale

SOLIDS = "Cube", "Sphere", "Plane", "Cone", "Cylinder", "Cylinder_1", "Capsule", "Capsule_1"

_SEGMENTS = 128
_Z_TO = {"X": np.eye(4)[[2, 0, 1, 3]], "Y": np.eye(4)[[1, 2, 0, 3]], "Z": np.eye(4)}


def read_solid(now: Moment, prim: Prim) -> list[Mesh | None]:
    """Solids of one form share their arrays."""

    def length(name: str) -> float:
        return abs(prim.number(now, name))

    kind = prim.usd.GetTypeName()
    axis = prim.get(now, "axis")
    size: tuple[float, ...]
    if kind == "Cube":
        mesh, size = unit_shapes.cube(), (length("size") / 2,) * 3
    elif kind == "Sphere":
        mesh, size = quadrics.sphere(), (length("radius"),) * 3
    elif kind == "Plane":
        mesh, size = unit_shapes.rectangle(), (length("width") / 2, length("length") / 2, 1)
        size = size if axis == "Z" else (size[1], size[0], 1)
    else:
        names = ("radiusBottom", "radiusTop") if kind.endswith("_1") else ("radius", "radius")
        bottom, top = map(length, names)
        widest = max(bottom, top)
        if not 0 < widest < math.inf:
            return [None]
        ends = bottom / widest, 0 if kind == "Cone" else top / widest
        if kind.startswith("Capsule"):
            mesh, size = _capsule(*ends, length("height") / 2 / widest), (widest,) * 3
        else:
            mesh, size = _frustum(*ends), (widest, widest, length("height") / 2)
    with blaming(prim):
        return [replace(mesh, to_world=_Z_TO.get(axis, _Z_TO["Z"]) @ scale(size))]


@functools.lru_cache(maxsize=64)
def _frustum(bottom: float, top: float) -> Mesh:
    """From z = -1 to 1, with caps."""
    outline = np.array([[0, 0, -1], [bottom, 0, -1], [top, 0, 1], [0, 0, 1]])
    normals = (0, 0, -1), (2, 0, bottom - top), (0, 0, 1)
    bands = [
        revolved(outline[band : band + 2], [normal] * 2, (0, 1), 360, _SEGMENTS)
        for band, normal in enumerate(normals)
        if outline[band : band + 2, 0].any()
    ]
    return joined(bands)


@functools.lru_cache(maxsize=64)
def _capsule(bottom: float, top: float, half_height: float) -> Mesh:
    """The hull of two balls, whose centres are `half_height` from the middle."""
    seam = math.asin(np.clip((bottom - top) / (2 * half_height or 1e-30), -1, 1))
    rows = _SEGMENTS // 4
    latitudes = np.linspace([-math.pi / 2, seam], [seam, math.pi / 2], rows).T.ravel()
    normals = np.column_stack([np.cos(latitudes), 0 * latitudes, np.sin(latitudes)])
    normals[[0, -1], 0] = 0
    outline = normals * np.repeat([bottom, top], rows)[:, None]
    outline[:, 2] += np.repeat([-half_height, half_height], rows)
    return revolved(outline, normals, np.linspace(0, 1, 2 * rows), 360, _SEGMENTS)

"""Whether any walk under a surface has to look for lamps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.lights.records import LightKind
from sunlit.kernels.world import World
from sunlit.pack import bounds
from sunlit.pack.faces import corners_of
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.motion import moving_rows
from sunlit.pack.overlaps import balls_cross, find_overlaps
from sunlit.scene.faces import area_vectors


def may_bury_lamps(world: World, packed: PackedGeometry) -> bool:
    """Whether a lamp reaches into the box of an object that has subsurface scattering."""
    geometry = world.geometry
    materials = geometry.objects.array["material"]
    is_flesh = world.materials.table.array["has_subsurface"][materials].astype(bool)
    nodes = world.lights.tree.array
    leaves = nodes[nodes["child"] < 0]
    if not (is_flesh.any() and len(leaves)):
        return False
    boxes = packed.object_boxes[is_flesh]
    boxes = bounds.with_margins(boxes[np.isfinite(boxes).all(axis=(1, 2))])
    lamps = leaves["centre"][:, None] + leaves["half_size"][:, None] * np.array([[-1.0], [1.0]])
    lights = world.lights.sources.array[~leaves["child"]]
    is_ball = _are_still(geometry, lights, LightKind.SPHERE)
    is_flat = _are_still(geometry, lights, LightKind.TRIANGLE)
    others = find_overlaps(lamps[~(is_ball | is_flat)], boxes)
    return (
        bool(len(others.queries) or others.is_crowded.any())
        or balls_cross(lamps[is_ball], boxes)
        or _planes_cross(corners_of(geometry, lights["primitive"][is_flat]), boxes)
    )


def _are_still(geometry: Geometry, lights: NDArray[Any], kind: LightKind) -> NDArray[np.bool_]:
    """Which lights are of that kind of surface, and do not move."""
    rows = np.flatnonzero(lights["kind"] == kind)
    primitives = lights["primitive"][rows]
    if kind == LightKind.SPHERE:
        objects = geometry.spheres.array["object"][primitives - geometry.first_sphere]
    else:
        objects = geometry.triangles.array["object"][primitives]
    return np.isin(np.arange(len(lights)), np.delete(rows, moving_rows(geometry, objects)))


def _planes_cross(corners: NDArray[Any], boxes: bounds.Boxes) -> bool:
    """Whether both a triangle's box and its plane meet a box."""
    first, second, is_crowded = find_overlaps(bounds.boxes_around(corners), boxes)
    normals = area_vectors(corners[first].astype(float))
    heights = np.vecdot(normals, boxes[second].mean(axis=1) - corners[first, 0])
    reaches = np.vecdot(np.abs(normals), boxes[second, 1] - boxes[second, 0]) / 2
    return bool(is_crowded.any() or (np.abs(heights) <= reaches).any())

"""The order of objects whose faces lie on one another.

Small things lie on large ones: a rug on a floor, a label on a bottle, a lamp in a ceiling. The
order is one of whole objects, so rounding can never speckle a face.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.geometry.records import Geometry, Lift
from sunlit.pack.faces import Faces, corners_of, mesh_instances
from sunlit.pack.hosts import Touching, smallest_hosts
from sunlit.pack.meshes import area_normals
from sunlit.scene.groups import distinct_rows
from sunlit.scene.vectors import unit_or_zero

_AREA_STEPS = 64  # In each doubling. Areas that are closer than that count as equal.
_NORMAL_STEPS = 16
_LEVEL_STEPS = 1024  # In the median object's distance from the origin.


def lifts_by_index(count: int) -> Buffer[Lift]:
    """Any order serves to find out which faces touch at all."""
    ranks = np.arange(1, count + 1)
    return _as_buffer(ranks, -ranks)


def lifts_by_size(
    geometry: Geometry, placed: Faces, prototypes: list[Faces], shape_areas: NDArray[np.float64],
    traits: NDArray[Any], touching: Touching,
) -> Buffer[Lift]:  # fmt: skip
    """Among equals, what lets rays through lies on top, then what glows, and then what is later.

    For each object, `traits` has its `Traits`, and `shape_areas` zero unless it is an exact shape.
    """
    corners, multiples = _largest_faces(geometry, placed, prototypes)
    own = 0.5 * np.linalg.norm(area_normals(corners), axis=1) * multiples + shape_areas
    # Lamps and veils are put there to be seen, so they may overhang what they lie on.
    is_overlay = (traits["is_veil"] | traits["glows"]) != 0
    groups = _tilings(geometry, corners, is_tile=(traits["is_clear"] | traits["glows"]) == 0)
    totals = np.bincount(groups, own)
    group_sizes = np.bincount(groups, np.where(is_overlay, own / 2, own))
    hosts = smallest_hosts(geometry, touching, groups, totals, traits["glows_both_ways"])
    # What is larger than a thing that bears it is spread over many, and goes on top of them all.
    is_spread = totals > totals[hosts]
    # What else is borne rises too, or windows would sink under their frames; but not on an overlay.
    is_raised = is_spread | ((totals < totals[hosts]) & (group_sizes == totals)[hosts])
    sizes = np.minimum(group_sizes, np.where(is_raised, group_sizes[hosts] / 2, np.inf))[groups]
    # A lamp's back is ranked too. It shines through only what is clearly larger than the lamp.
    back_sizes = np.where(is_spread[groups], sizes, 2 * own)
    both = np.flatnonzero(traits["glows_both_ways"] & (traits["is_clear"] == 0))
    sides = np.r_[: len(own), both]
    areas = np.maximum([own[sides], np.r_[sizes, back_sizes[both]]], 1e-300)
    steps = np.rint(_AREA_STEPS * np.log2(areas))
    order = np.lexsort([traits["glows"][sides], traits["is_clear"][sides], *-steps])
    ranks = np.argsort(order) + 1
    fronts = np.where(traits["is_drawn_back"], -len(ranks) - ranks[: len(own)], ranks[: len(own)])
    backs = -fronts
    backs[both] = ranks[len(own) :]
    return _as_buffer(fronts, backs)


def _largest_faces(
    geometry: Geometry, placed: Faces, prototypes: list[Faces]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each mesh's, in world space, and how many of those would make up its area."""
    count = len(geometry.objects)
    owners = placed.owners(geometry)
    largest = np.full(count, np.finfo(np.float32).tiny)
    np.maximum.at(largest, owners, placed.areas)
    is_largest = placed.areas == largest[owners]
    corners = np.zeros((count, 3, 3))
    corners[owners[is_largest]] = corners_of(geometry, placed.primitives[is_largest])
    multiples = placed.areas_by_object(geometry) / largest.astype(float)
    if prototypes:
        instances = mesh_instances(geometry)
        chosen = np.array([each.primitives[each.areas.argmax()] for each in prototypes])
        shares = np.array([each.areas.sum(dtype=float) / each.areas.max() for each in prototypes])
        axes = np.stack([instances["axes"][axis] for axis in "xyz"], axis=1, dtype=float)
        turned = corners_of(geometry, chosen[instances["prototype"]]) @ axes
        corners[instances["object"]] = turned + instances["position"][:, None]
        multiples[instances["object"]] = shares[instances["prototype"]]
    return corners, multiples


def _tilings(
    geometry: Geometry, corners: NDArray[np.float64], is_tile: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """A group for each object. Tiles of one material in one plane share one, as a floor."""
    normals = unit_or_zero(area_normals(corners))
    points = corners.mean(axis=1)
    unit = np.median(np.abs(points).max(axis=1)) / _LEVEL_STEPS or 1
    planes = np.column_stack([normals * _NORMAL_STEPS, np.vecdot(normals, points) / unit])
    kinds = np.where(is_tile, geometry.objects.array["material"], ~np.arange(len(is_tile)))
    return distinct_rows(np.column_stack([np.rint(planes), kinds]))[1]


def _as_buffer(fronts: NDArray[Any], backs: NDArray[Any]) -> Buffer[Lift]:
    lifts = types.zeros(Lift, len(fronts))
    lifts.array["front"] = fronts
    lifts.array["back"] = backs
    return lifts

"""The order of objects whose faces lie on one another.

Small things lie on large ones: a rug on a floor, a label on a bottle, a lamp in a ceiling. The
order is one of whole objects, so rounding can never speckle a face.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.geometry.records import Geometry, Lift
from sunlit.pack.bounds import prototype_owners
from sunlit.pack.box_trees import BoxTree, face_areas
from sunlit.pack.chunks import mesh_areas
from sunlit.pack.faces import corners_of, mesh_instances
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.hosts import smallest_hosts
from sunlit.pack.meshes import area_normals
from sunlit.scene.groups import distinct_rows
from sunlit.scene.vectors import unit_or_zero

_AREA_STEPS = 64  # In each doubling. Areas that are closer than that count as equal.
_NORMAL_STEPS = 16
_LEVEL_STEPS = 1024  # In the median object's distance from the origin.


class ObjectAreas(NamedTuple):
    """For each object: its area, the corners of its largest face, and the area that is placed."""

    whole: NDArray[np.float64]
    corners: NDArray[np.float64]
    placed: NDArray[np.float64]


def lifts_by_size(
    geometry: Geometry, areas: ObjectAreas, traits: NDArray[Any], touching: BoxTree,
) -> Buffer[Lift]:  # fmt: skip
    """Among equals, what lets rays through lies on top, then what glows, and then what is later.

    For each object, `traits` has its `Traits`.
    """
    own, corners, _ = areas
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
    ranked = np.maximum([own[sides], np.r_[sizes, back_sizes[both]]], 1e-300)
    steps = np.rint(_AREA_STEPS * np.log2(ranked))
    order = np.lexsort([traits["glows"][sides], traits["is_clear"][sides], *-steps])
    ranks = np.argsort(order) + 1
    fronts = np.where(traits["is_drawn_back"], -len(ranks) - ranks[: len(own)], ranks[: len(own)])
    backs = -fronts
    backs[both] = ranks[len(own) :]
    return _as_buffer(fronts, backs)


def measure_objects(packed: PackedGeometry, exact: Mapping[int, int]) -> ObjectAreas:
    """`exact` has the object of each exact shape. The area of its box is near enough."""
    geometry = packed.buffers
    stored = packed.stored
    shown = np.flatnonzero(stored.sizes)
    areas = mesh_areas(geometry, stored, shown)
    owners = stored.owners[shown]
    corners = np.zeros((len(geometry.objects), 3, 3))
    multiples, placed = np.zeros((2, len(corners)))
    corners[owners] = corners_of(geometry, areas.largest)
    largest = np.maximum(face_areas(geometry, areas.largest), np.finfo(np.float32).tiny)
    multiples[owners] = areas.totals / largest
    placed[owners] = areas.totals * (shown < stored.placed)

    instances = mesh_instances(geometry)
    originals = prototype_owners(geometry)[: len(instances)]
    axes = np.stack([instances["axes"][axis] for axis in "xyz"], axis=1, dtype=float)
    corners[instances["object"]] = corners[originals] @ axes + instances["position"][:, None]
    multiples[instances["object"]] = multiples[originals]

    whole = 0.5 * np.linalg.norm(area_normals(corners), axis=1) * multiples
    boxes = packed.shape_bounds[np.array([*exact], int) - geometry.first_sphere]
    sizes = boxes["upper"].astype(float) - boxes["lower"]
    whole[[*exact.values()]] = 2 * np.vecdot(sizes, np.roll(sizes, 1, axis=1))
    return ObjectAreas(whole, corners, placed)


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

"""The order of objects whose faces lie on one another.

Small things lie on large ones: a rug on a floor, a label on a bottle, a lamp in a ceiling. The
order is one of whole objects, so rounding can never speckle a face.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.geometry.records import Geometry, Lift
from sunlit.pack.meshes import area_normals, unit_or_zero

_AREA_STEPS = 64  # In each doubling. Areas that are closer than that count as equal.
_NORMAL_STEPS = 16
_LEVEL_STEPS = 1024  # In the median object's distance from the origin.


class Faces(NamedTuple):
    """Some triangles, by their numbers."""

    primitives: NDArray[np.int32]
    areas: NDArray[np.float32]

    def areas_by_object(self, geometry: Geometry) -> NDArray[Any]:
        owners = geometry.triangles.array["object"][self.primitives]
        return np.bincount(owners, self.areas, len(geometry.objects))


def lifts_by_index(count: int) -> Buffer[Lift]:
    """Any order serves to find out which faces touch at all."""
    ranks = np.arange(1, count + 1)
    return _as_buffer(ranks, -ranks)


def lifts_by_size(
    geometry: Geometry, placed: Faces, prototypes: list[Faces], shape_areas: NDArray[np.float64],
    traits: NDArray[Any],
) -> Buffer[Lift]:  # fmt: skip
    """Among equals, what lets rays through lies on top, then what glows, and then what is later.

    For each object, `traits` has its `Traits`, and `shape_areas` zero unless it is an exact shape.
    """
    corners, multiples = _largest_faces(geometry, placed, prototypes)
    own = 0.5 * np.linalg.norm(area_normals(corners), axis=1) * multiples + shape_areas
    # Lamps and veils are put there to be seen, so they may overhang what they lie on.
    is_overlay = (traits["is_clear"] | traits["glows"]) != 0
    sizes = np.where(is_overlay, own / 2, _tiled_areas(geometry, corners, own * ~is_overlay))
    # A lamp's back is ranked too. It shines through only what is clearly larger than the lamp.
    both = np.flatnonzero(traits["glows_both_ways"] & (traits["is_clear"] == 0))
    sides = np.r_[: len(own), both]
    areas = np.maximum([own[sides], np.r_[sizes, 2 * own[both]]], 1e-300)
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
    owners = geometry.triangles.array["object"][placed.primitives]
    largest = np.full(count, np.finfo(np.float32).tiny)
    np.maximum.at(largest, owners, placed.areas)
    is_largest = placed.areas == largest[owners]
    corners = np.zeros((count, 3, 3))
    corners[owners[is_largest]] = corners_of(geometry, placed.primitives[is_largest])
    multiples = placed.areas_by_object(geometry) / largest.astype(float)
    if prototypes:
        instances = geometry.instances.array
        chosen = np.array([each.primitives[each.areas.argmax()] for each in prototypes])
        shares = np.array([each.areas.sum(dtype=float) / each.areas.max() for each in prototypes])
        axes = np.stack([instances["axes"][axis] for axis in "xyz"], axis=1, dtype=float)
        turned = corners_of(geometry, chosen[instances["prototype"]]) @ axes
        corners[instances["object"]] = turned + instances["position"][:, None]
        multiples[instances["object"]] = shares[instances["prototype"]]
    return corners, multiples


def _tiled_areas(
    geometry: Geometry, corners: NDArray[np.float64], areas: NDArray[np.float64]
) -> NDArray[Any]:
    """A floor of tiles is large, so objects of one material in one plane count together."""
    normals = unit_or_zero(area_normals(corners))
    points = corners.mean(axis=1)
    unit = np.median(np.abs(points).max(axis=1)) / _LEVEL_STEPS or 1
    planes = np.column_stack([normals * _NORMAL_STEPS, np.vecdot(normals, points) / unit])
    keys = np.column_stack([np.rint(planes) + 0.0, geometry.objects.array["material"]])
    groups = np.unique(keys, axis=0, return_inverse=True)[1].reshape(-1)
    return np.bincount(groups, areas)[groups]


def corners_of(geometry: Geometry, primitives: NDArray[Any]) -> NDArray[Any]:
    """The (n, 3, 3) positions of some triangles, as they are stored."""
    triangles = geometry.triangles.array[primitives]
    vertices = np.column_stack([triangles[corner] for corner in "abc"])
    return np.asarray(geometry.vertices.array["position"][vertices])


def _as_buffer(fronts: NDArray[Any], backs: NDArray[Any]) -> Buffer[Lift]:
    lifts = types.zeros(Lift, len(fronts))
    lifts.array["front"] = fronts
    lifts.array["back"] = backs
    return lifts

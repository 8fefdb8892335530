"""The solids that paths can be inside: their order, and what lies in or against each."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.materials.lobes import NEARLY_MATCHED
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.media.records import VACUUM, Solid
from sunlit.pack import bounds
from sunlit.pack.bodies import Bodies
from sunlit.pack.bounds import Boxes, diagonals, joined_boxes, with_margins
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.overlaps import find_overlaps
from sunlit.pack.pieces import marked
from sunlit.pack.shapes import polyhedron_volume

FILLING = np.dtype([("index", "f8"), ("absorption", "f8", 3), ("priority", "f8"), ("medium", "f8")])
"""What an object is full of, if it is a solid. The index is NaN if it is no glass."""

_PIECE = np.dtype(
    [
        ("body", np.intp),
        ("box", "f8", (2, 3)),
        ("is_filled", "?"),  # Unlike the wall of a cavity.
        ("is_pinched", "?"),  # It may touch itself.
        ("is_ball", "?"),
    ]
)
_LONGEST = 1e30
_MOST_PIECES = 4096  # A solid with more counts as one piece that touches itself.
_MOST_COPIED_PIECES = 1 << 18  # Likewise, over all instances.
_VOLUME_STEPS = 4096  # To a doubling. Volumes that differ by rounding alone are equal.
_ENDLESS = 1e200  # Times any volume, it is more than any other.


class PackedSolids(NamedTuple):
    """`pieces` has the box of each filled piece of a solid, and `piece_solids` its solid's row.

    The objects in `nested` are solids that overlap or touch a solid, be it themselves. That is
    judged by boxes, except between spheres. Those in `leaky` are solids although they have holes.
    """

    rows: Buffer[Solid]
    columns: dict[str, NDArray[Any]]  # Of the table of objects.
    thicknesses: NDArray[np.float64]  # Roughly, however they are turned.
    pieces: Boxes
    piece_solids: NDArray[np.intp]
    nested: list[int]
    leaky: list[int]
    has_equal_neighbours: bool  # Two that are nested have the same index.


NO_SOLIDS = PackedSolids(
    types.zeros(Solid, 0), {}, np.zeros(0), np.zeros((0, 2, 3)), np.zeros(0, np.intp), [], [], False
)


class _Solids:
    """What is known of the solids, each under the number of its first object."""

    def __init__(self, count: int) -> None:
        self.of_object = np.arange(count)
        self.volumes = np.zeros(count)
        self.lengths = np.zeros(count)  # Of a round rod with a mesh's area and volume.
        self.is_miswound = np.zeros(count, bool)
        self.is_leaky = np.zeros(count, bool)


def may_be_solid(fillings: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(fillings["index"]) | (fillings["medium"] != NONE))


def pack_solids(
    packed: PackedGeometry, meshes: Bodies | None, fillings: NDArray[Any]
) -> PackedSolids:
    """`fillings` is by object."""
    may_fill = may_be_solid(fillings)
    bodies = _Solids(len(fillings))
    pieces = _add_shapes(bodies, packed, may_fill)
    if meshes:
        pieces = np.concatenate([pieces, _add_meshes(bodies, packed.buffers, meshes, may_fill)])
    if not len(pieces):
        return NO_SOLIDS
    pieces["box"] = with_margins(pieces["box"])

    order = _ranked(np.unique(pieces["body"]), bodies, fillings["priority"])
    row_of = np.full(len(fillings), NONE)
    row_of[order] = np.arange(len(order))
    solids = row_of[bodies.of_object]
    rows = types.zeros(Solid, len(order))
    boxes = joined_boxes(pieces["box"], row_of[pieces["body"]], len(order))
    rows.array["box"]["lower"] = boxes[:, 0]
    rows.array["box"]["upper"] = boxes[:, 1]
    rows.array["length"] = np.maximum(bodies.lengths[order], diagonals(boxes)).clip(max=_LONGEST)
    rows.array["is_bare"] = np.isnan(fillings["index"][order])
    rows.array["index"] = np.nan_to_num(fillings["index"][order], nan=1)
    rows.array["medium"] = fillings["medium"][order].clip(VACUUM)
    rows.array["absorption"] = fillings["absorption"][order]
    rows.array["is_miswound"] = bodies.is_miswound[order]
    rows.array["object"] = order

    filled = pieces[pieces["is_filled"]]
    others = np.concatenate([pieces[~pieces["is_filled"]], _other_objects(packed, solids)])
    reach, is_nested, has_equals = _neighbours(filled, others, fillings["index"])
    return PackedSolids(
        rows,
        {"solid": solids, "reach": reach[bodies.of_object]},
        bodies.volumes[order] / diagonals(boxes) ** 2,
        np.ascontiguousarray(filled["box"]),
        row_of[filled["body"]],
        np.flatnonzero(is_nested[bodies.of_object]).tolist(),
        np.flatnonzero(bodies.is_leaky[bodies.of_object]).tolist(),
        has_equals,
    )


def _add_shapes(bodies: _Solids, packed: PackedGeometry, may_fill: NDArray[Any]) -> NDArray[Any]:
    """Note the volumes of spheres, clouds and polyhedra, and return their pieces."""
    geometry = packed.buffers
    owners, boxes = bounds.shape_boxes(geometry, packed.shape_bounds)
    balls = len(geometry.spheres)
    volumes = np.zeros(len(owners))
    volumes[:balls] = 4 / 3 * np.pi * geometry.spheres.array["radius"].astype(float) ** 3
    volumes[balls:] = _polyhedron_volumes(geometry, boxes[balls:], may_fill[owners[balls:]])
    rows = np.flatnonzero(may_fill[owners] & (volumes > 0))
    bodies.volumes += np.bincount(owners[rows], volumes[rows], len(may_fill))
    pieces = _new_pieces(owners[rows], boxes[rows])
    pieces["is_ball"] = rows < balls
    return _thinned(pieces, _MOST_PIECES)


def _polyhedron_volumes(geometry: Geometry, boxes: Boxes, wanted: NDArray[Any]) -> NDArray[Any]:
    """Endless ones are compared by their parts near the scene, and are larger than all others."""
    stored = geometry.planes.array
    planes = np.column_stack([stored["normal"], stored["offset"]]).astype(float)
    is_endless = bounds.are_unbounded(boxes)
    near = 2 * np.abs(planes[:, 3]).max(initial=1)
    limits = np.where(is_endless, near, 2 * np.abs(boxes).max(axis=(1, 2)))
    volumes = np.zeros(len(boxes))
    for row in np.flatnonzero(wanted):
        first, count, _ = geometry.polyhedra.array[row]
        volumes[row] = polyhedron_volume(planes[first : first + count], limits[row])
    return np.where(is_endless, _ENDLESS * np.maximum(volumes, 1e-30), volumes)


def _add_meshes(
    bodies: _Solids, geometry: Geometry, found: Bodies, may_fill: NDArray[Any]
) -> NDArray[Any]:
    """Note what is known of the solid meshes, and return their pieces."""
    instances = geometry.instances.array
    meshes = found.enclosures
    stored = found.of_object.copy()
    stored[instances["object"]] = bounds.prototype_owners(geometry)
    is_solid = may_fill & meshes.is_solid[stored]
    axes = np.stack([instances["axes"][axis] for axis in "xyz"], axis=1, dtype=float)
    scales = np.ones(len(stored))
    scales[instances["object"]] = np.linalg.det(axes)
    bodies.of_object = found.of_object
    bodies.volumes += is_solid * meshes.volumes[stored] * scales
    rods = meshes.areas**2 / (4 * np.pi * meshes.volumes.clip(np.finfo(np.float32).tiny))
    bodies.lengths += is_solid * rods[stored] * np.cbrt(scales)
    bodies.is_miswound |= is_solid & meshes.is_miswound[stored]
    bodies.is_leaky |= is_solid & meshes.is_leaky[stored]

    hulls = _new_pieces(meshes.hulls.bodies, meshes.hulls.boxes)
    hulls["is_filled"] = meshes.hulls.is_filled
    hulls["is_pinched"] = meshes.hulls.is_pinched
    hulls = _thinned(hulls, _MOST_PIECES)
    is_instanced = marked(len(stored), instances["object"])[hulls["body"]]
    solid_instances = instances[is_solid[instances["object"]]]
    copies = _copied(geometry, hulls[is_instanced], solid_instances, stored)
    return np.concatenate([hulls[is_solid[hulls["body"]] & ~is_instanced], copies])


def _copied(
    geometry: Geometry, pieces: NDArray[Any], instances: NDArray[Any], stored: NDArray[Any]
) -> NDArray[Any]:
    """The pieces of each instance, from those of the bodies that are `stored` for them."""
    pieces = _thinned(pieces, max(1, _MOST_COPIED_PIECES // max(1, len(instances))))
    pieces = pieces[np.argsort(pieces["body"], kind="stable")]
    wanted = stored[instances["object"]]
    starts = np.searchsorted(pieces["body"], wanted)
    counts = np.searchsorted(pieces["body"], wanted, "right") - starts
    shifts = starts - (np.cumsum(counts) - counts)
    copies = pieces[np.arange(counts.sum()) + np.repeat(shifts, counts)]
    placements = np.repeat(instances, counts)
    copies["body"] = placements["object"]
    copies["box"] = bounds.placed_boxes(geometry, placements, copies["box"])
    return np.asarray(copies)


def _new_pieces(bodies: NDArray[Any], boxes: Boxes) -> NDArray[Any]:
    pieces = np.zeros(len(bodies), _PIECE)
    pieces["body"] = bodies
    pieces["box"] = boxes
    pieces["is_filled"] = True
    return pieces


def _thinned(pieces: NDArray[Any], most: int) -> NDArray[Any]:
    """With one piece for each body that had more than `most`."""
    is_many = np.bincount(pieces["body"])[pieces["body"]] > most
    bodies, groups = np.unique(pieces["body"][is_many], return_inverse=True)
    merged = _new_pieces(bodies, joined_boxes(pieces["box"][is_many], groups, len(bodies)))
    merged["is_pinched"] = True
    return np.concatenate([pieces[~is_many], merged])


def _ranked(solids: NDArray[Any], bodies: _Solids, priorities: NDArray[Any]) -> NDArray[np.intp]:
    """From the one that yields to all others to the one that yields to none."""
    sizes = np.rint(_VOLUME_STEPS * np.log2(bodies.volumes[solids]))
    return np.asarray(solids[np.lexsort([solids, -sizes, priorities[solids]])])


def _other_objects(packed: PackedGeometry, solids: NDArray[Any]) -> NDArray[Any]:
    """One piece for each object that is no solid."""
    boxes = packed.object_boxes
    others = np.flatnonzero((solids == NONE) & np.isfinite(boxes[:, 0, 0]))
    return _new_pieces(others, with_margins(boxes[others]))


def _neighbours(
    filled: NDArray[Any], others: NDArray[Any], indices: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.bool_], bool]:
    """By body, its reach and whether it is nested; and whether equal indices meet."""
    pieces = np.concatenate([filled, others])
    first, second, is_crowded = find_overlaps(pieces["box"], filled["box"])
    is_other = (first != second) | filled["is_pinched"][second]
    first = first[is_other]
    second = second[is_other]
    spans = diagonals(filled["box"])
    reach = np.zeros(len(indices))
    np.maximum.at(reach, pieces["body"][first], spans[second])
    reach[pieces["body"][is_crowded]] = spans.max()

    meets = first < len(filled)
    meets[meets] = ~_are_apart(filled, first[meets], second[meets])
    ours = filled["body"][first[meets]]
    theirs = filled["body"][second[meets]]
    crowded = filled["body"][is_crowded[: len(filled)]]
    is_equal = np.abs(indices[ours] / indices[theirs] - 1) < NEARLY_MATCHED
    is_nested = marked(len(indices), np.concatenate([ours, crowded]))
    return reach, is_nested, bool(is_equal.any() or len(crowded))


def _are_apart(pieces: NDArray[Any], first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    """Which pairs are of spheres that do not meet, although their boxes do."""
    boxes = pieces["box"]
    centres = boxes.mean(axis=1)
    radii = (boxes[:, 1] - boxes[:, 0]).max(axis=1) / 2
    gaps = np.linalg.norm(centres[first] - centres[second], axis=1) - radii[first] - radii[second]
    return np.asarray(pieces["is_ball"][first] & pieces["is_ball"][second] & (gaps > 0))

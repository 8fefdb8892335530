"""Whether welded faces enclose a volume."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.pack.bounds import Boxes, joined_boxes, lie_within
from sunlit.pack.pieces import Surface, marked, renumbered, sums_by

_WIDEST_OPENING = 0.25  # Of the area. A cube with no bottom has a fifth, a hemisphere a half.
_ROUNDING = 2.0**-23  # Of the largest coordinate. A volume that is no thicker may be none.


class Hulls(NamedTuple):
    """The closed pieces. All open pieces of a body count as one, which has the body's box."""

    bodies: NDArray[np.intp]
    boxes: Boxes
    is_filled: NDArray[np.bool_]  # Unlike the wall of a cavity.
    is_pinched: NDArray[np.bool_]  # It touches itself.


class Enclosures(NamedTuple):
    """All but the `hulls` are by the number of a body."""

    hulls: Hulls
    is_solid: NDArray[np.bool_]
    is_miswound: NDArray[np.bool_]
    is_leaky: NDArray[np.bool_]
    areas: NDArray[Any]
    volumes: NDArray[Any]


class _Measures(NamedTuple):
    """Of groups of faces, each turned to agree with those around it."""

    boxes: Boxes
    areas: NDArray[Any]
    fluxes: NDArray[np.float64]  # The sums of the area vectors, which are zero if it is closed.
    volumes: NDArray[Any]

    @property
    def is_closed(self) -> NDArray[np.bool_]:
        return np.asarray(np.linalg.norm(self.fluxes, axis=1) <= _WIDEST_OPENING * self.areas)

    @property
    def noise(self) -> NDArray[np.float64]:
        return np.asarray(_ROUNDING * self.areas * np.abs(self.boxes).max(axis=(1, 2)))


def find_enclosures(
    surface: Surface, is_full: NDArray[np.bool_]
) -> tuple[Enclosures, NDArray[np.intp]]:
    """With the hull of each face. A body that `is_full` is a solid even if it is inside out."""
    count = len(is_full)
    measures = _measure(surface, surface.pieces)
    is_loose = ~measures.is_closed[surface.pieces]
    face_hulls = renumbered(np.where(is_loose, surface.bodies, count + surface.pieces))
    if not np.array_equal(face_hulls, surface.pieces):
        measures = _measure(surface, face_hulls)
    owners = np.zeros(len(measures.areas), np.intp)
    owners[face_hulls] = surface.bodies

    def any_face(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return marked(len(owners), face_hulls[mask])

    is_miswound = any_face(surface.is_miswound)
    is_flipped = _flipped_hulls(measures, owners, is_miswound, count)
    volumes = np.where(is_flipped, -measures.volumes, measures.volumes)
    is_inside_out = (is_full & (np.bincount(owners, volumes, count) < 0))[owners]
    volumes[is_inside_out] *= -1
    whole = _Measures(
        joined_boxes(measures.boxes, owners, count),
        np.bincount(owners, measures.areas, count),
        sums_by(owners, measures.fluxes, count),
        np.bincount(owners, volumes, count),
    )
    is_rest = any_face(is_loose)
    hulls = Hulls(
        owners,
        np.where(is_rest[:, None, None], whole.boxes[owners], measures.boxes),
        (volumes > measures.noise) | (is_rest & (volumes >= -measures.noise)),
        any_face(surface.is_pinched),
    )
    enclosures = Enclosures(
        hulls,
        is_solid=whole.is_closed & (whole.volumes > np.bincount(owners, measures.noise, count)),
        is_miswound=marked(count, owners[is_miswound | is_flipped | is_inside_out]),
        is_leaky=marked(count, surface.bodies[surface.is_border.any(axis=1)]),
        areas=whole.areas,
        volumes=whole.volumes,
    )
    return enclosures, face_hulls


def _measure(surface: Surface, groups: NDArray[np.intp]) -> _Measures:
    """Volumes are those of the cones from each group's centroid, which suits an open one too."""
    areas = np.bincount(groups, surface.areas)
    centres = surface.centres
    centroids = sums_by(groups, centres * surface.areas[:, None]) / areas[:, None]
    vectors = surface.vectors * surface.signs[:, None]
    volumes = np.bincount(groups, np.vecdot(centres - centroids[groups], vectors)) / 3
    boxes = joined_boxes(surface.boxes, groups, len(areas))
    return _Measures(boxes, areas, sums_by(groups, vectors), volumes)


def _flipped_hulls(
    hulls: _Measures, owners: NDArray[np.intp], is_miswound: NDArray[np.bool_], count: int
) -> NDArray[np.bool_]:
    """Those that are inside out by mistake, being neither a cavity nor part of a bubble."""
    is_positive = hulls.volumes > hulls.noise
    is_negative = hulls.is_closed & (hulls.volumes < -hulls.noise)
    filled = joined_boxes(hulls.boxes[is_positive], owners[is_positive], count)[owners]
    hollow = joined_boxes(hulls.boxes[is_negative], owners[is_negative], count)[owners]
    is_cavity = lie_within(hulls.boxes, filled)
    is_bubble = lie_within(filled, hollow) & ~is_miswound
    return np.asarray(is_negative & ~is_cavity & ~is_bubble)

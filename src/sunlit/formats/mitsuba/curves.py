"""The shapes that are strands."""

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.mitsuba.adapters import BSDFS
from sunlit.formats.mitsuba.curve_files import read_curves, read_hair
from sunlit.formats.mitsuba.needs import needs_of
from sunlit.formats.mitsuba.nodes import NUMBER, Node
from sunlit.formats.mitsuba.sides import GREY
from sunlit.scene.materials import Material
from sunlit.scene.shapes import Curves

_SUFFIXES = ".txt", ".hair", ".mitshair"
_BASES = {"linearcurve": ("linear", 1), "bsplinecurve": ("bspline", 3)}  # With their degrees.


def curves(node: Node) -> list[Curves]:
    """Their transform moves the points, and leaves the radii as they are."""
    basis, degree = _BASES[node.kind]
    rows, counts = node.file(_SUFFIXES, read_curves)
    if not len(counts):
        raise node.error("has no points in its file")
    if counts.min() <= degree:
        which = f"strand {counts.argmin() + 1:,} has {counts.min()}"
        raise node.error(f"needs {degree + 1} or more points in each strand, but {which}")
    to_world = node.transform()
    material = _material(node)
    has_uvs = needs_of(node, material, None).uvs
    if has_uvs:
        node.note("has a texture, which varies only along its strands")
    made = node.create(
        Curves,
        points=rows[:, :3] @ to_world[:3, :3].T + to_world[:3, 3],
        radius=rows[:, 3],
        counts=counts,
        material=material,
        basis=basis,
        uvs=_uvs(counts, degree) if has_uvs else None,
        name=node.label(),
    )
    return [made]


def hair(node: Node) -> list[Curves]:
    """0.6's. Its `reduction` trades strands for thickness, only to save memory."""
    node.ignore("angle_threshold", "reduction")
    points, counts = node.file(_SUFFIXES, read_hair)
    is_strand = counts > 1
    if not is_strand.any():
        raise node.error("has no strands in its file")
    made = node.create(
        Curves,
        points=points[np.repeat(is_strand, counts)],
        radius=node.get_or("radius", NUMBER, 0.025),
        counts=counts[is_strand],
        material=_material(node),
        to_world=node.transform(),
        name=node.label(),
    )
    return [made]


def _material(node: Node) -> Material:
    node.ignore("silhouette_sampling_weight")
    if node.take_children("emitter") or node.take_children("medium"):
        raise node.error("is not supported with an emitter or a medium")
    return node.child("bsdf", BSDFS) or GREY


def _uvs(counts: NDArray[np.intp], degree: int) -> NDArray[np.float64]:
    """Mitsuba's v runs from 0 to 1 over the spans of all the strands together."""
    strands = np.repeat(np.arange(len(counts)), counts)
    spans = np.arange(len(strands)) - degree * strands - (degree - 1) / 2
    along = spans / (len(strands) - degree * len(counts))
    return np.column_stack([np.full_like(along, 0.5), 1 - along])

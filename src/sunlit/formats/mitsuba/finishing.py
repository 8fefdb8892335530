"""What depends on a mesh's final place, after any instancing."""

from dataclasses import replace

import numpy as np

from sunlit.formats.mitsuba.nodes import Workshop
from sunlit.formats.mitsuba.sides import is_opaque
from sunlit.formats.placing import simplest
from sunlit.formats.tangents import right_handed
from sunlit.scene.shapes import NO_SURFACE, Curves, Mesh, Shape

_RAY_EPSILON = 1500 * 2.0**-24
_MOST_GAP = 0.01  # Of a mesh's size. Beyond that, Mitsuba's own picture is broken.


def finished(mesh: Mesh | Curves, workshop: Workshop, *, hides_emitters: bool) -> Shape:
    if isinstance(mesh, Curves):
        return mesh
    if mesh.light and hides_emitters:
        mesh = replace(mesh, light=replace(mesh.light, visible=False))
    shape = simplest(right_handed(mesh))
    if not isinstance(shape, Mesh) or shape.material is NO_SURFACE:
        return shape
    if shape.material.total_opacity() == 1 and is_opaque(shape.material):
        return shape
    return replace(shape, gap=_ray_offset(shape, workshop))


def _ray_offset(mesh: Mesh, workshop: Workshop) -> float:
    """How far off a surface Mitsuba starts a ray. Its authors never see what lies closer."""
    points = mesh.positions
    if not len(points):
        return 0.0
    _, low, high = workshop.once(
        (_ray_offset, id(points)), lambda: (points, points.min(axis=0), points.max(axis=0))
    )
    linear = mesh.to_world[:3, :3]
    centre = linear @ (low + high) / 2 + mesh.to_world[:3, 3]
    offset = _RAY_EPSILON * (1 + float(np.abs(centre).max()))
    return offset if offset < _MOST_GAP * (np.abs(linear) @ (high - low)).max() else 0.0

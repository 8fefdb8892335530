"""From the triangles of a file to those that Mitsuba would shade."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import quote
from sunlit.formats.mitsuba import normals
from sunlit.formats.mitsuba.needs import Needs
from sunlit.formats.mitsuba.textures import Attribute
from sunlit.formats.placing import inside_out
from sunlit.formats.tangents import with_tangents
from sunlit.scene import transforms
from sunlit.scene.normals import smooth_normals
from sunlit.scene.shapes import Mesh, unwelded
from sunlit.scene.spectra import LUMINANCE_WEIGHTS
from sunlit.scene.transforms import Matrix
from sunlit.scene.vectors import unit_or_zero

_CORNER_UVS = np.array([[0, 1], [1, 1], [0, 0]], np.float32)
_EVEN = 1e-4


@dataclass(frozen=True, eq=False)
class Geometry:
    """A bare mesh. `attribute` gives a row for each vertex or each triangle."""

    mesh: Mesh
    attribute: Callable[[Attribute], NDArray[Any] | None] = lambda _: None
    is_curved: bool = False


class Treatment(NamedTuple):
    """All that decides a mesh's arrays, so that equal ones can be shared as instances."""

    needs: Needs = Needs()
    flips_v: bool = True
    is_inside_out: bool = False
    is_faceted: bool = False
    gets_normals: bool = False
    welds_equal_vertices: bool = False
    crease_degrees: float | None = None
    distortion: tuple[float, ...] | None = None
    is_turned_by_mirrors: bool = True


def placed_treatment(treatment: Treatment, mesh: Mesh, to_world: Matrix) -> Treatment:
    """Mitsuba works out the normals that a file does not give after it has placed the mesh."""
    if mesh.normals is not None and not treatment.is_faceted and treatment.crease_degrees is None:
        return treatment
    linear = to_world[:3, :3]
    squares = linear.T @ linear
    is_even = np.abs(squares - squares[0, 0] * np.eye(3)).max() <= _EVEN * squares[0, 0]
    is_mirrored = bool(np.linalg.det(linear) < 0) and bool(transforms.mirrors(linear[None])[0])
    return treatment._replace(
        is_inside_out=treatment.is_inside_out != (is_mirrored and treatment.is_turned_by_mirrors),
        gets_normals=not treatment.is_faceted,
        distortion=None if is_even or treatment.is_faceted else tuple(linear.flat),
    )


def treat(geometry: Geometry, treatment: Treatment) -> Mesh:
    needs = treatment.needs
    mesh = _painted(geometry.mesh, geometry, needs, "vertex_")
    if treatment.is_faceted:
        mesh = replace(mesh, normals=None)
    elif treatment.gets_normals:
        mesh = _smoothed(mesh, treatment)
    mesh = _painted(mesh, geometry, needs, "face_")
    if needs.uvs and mesh.uvs is None:  # Each triangle is then half of the unit square.
        mesh = unwelded(mesh, uvs=np.tile(_CORNER_UVS, (len(mesh.triangles), 1)))
    elif treatment.flips_v and mesh.uvs is not None:
        mesh = replace(mesh, uvs=np.column_stack([mesh.uvs[:, 0], 1 - mesh.uvs[:, 1]]))
    if treatment.is_inside_out:
        mesh = inside_out(mesh)
    return with_tangents(mesh, is_curved=geometry.is_curved) if needs.tangents else mesh


def _smoothed(mesh: Mesh, treatment: Treatment) -> Mesh:
    linear = None if treatment.distortion is None else np.reshape(treatment.distortion, (3, 3))
    if treatment.crease_degrees is not None:
        return normals.creased(mesh, treatment.crease_degrees)
    owners = normals.equal_vertices(mesh) if treatment.welds_equal_vertices else None
    if linear is None or not np.linalg.det(linear):
        return replace(mesh, normals=smooth_normals(mesh.positions, mesh.triangles, owners))
    placed = smooth_normals(mesh.positions @ linear.T, mesh.triangles, owners)
    unplaced = unit_or_zero(placed @ linear * np.sign(np.linalg.det(linear)))
    return replace(mesh, normals=unplaced.astype(np.float32))


def _painted(mesh: Mesh, geometry: Geometry, needs: Needs, prefix: str) -> Mesh:
    """With those of the needed attributes whose names start so."""
    for attribute, channels in (needs.color, slice(3)), (needs.number, slice(3, 4)):
        if attribute is None or not attribute.name.startswith(prefix):
            continue
        if (values := geometry.attribute(attribute)) is None:
            raise SceneError(f"the mesh has no attribute {quote(attribute.name)}")
        if channels.start and values.shape[1] == 3:
            values = (values @ LUMINANCE_WEIGHTS)[:, None]
        if prefix == "face_":
            mesh = unwelded(mesh)
            values = np.repeat(values, 3, axis=0)
        colors = (
            np.ones((len(values), 4), np.float32) if mesh.colors is None else mesh.colors.copy()
        )
        colors[:, channels] = values
        mesh = replace(mesh, colors=colors)
    return mesh

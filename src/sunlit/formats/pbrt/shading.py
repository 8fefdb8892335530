"""What a material needs of the mesh that it is on, to shade as it does in pbrt."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sunlit.errors import SceneError
from sunlit.formats.pbrt.geometry import Tessellation
from sunlit.formats.placing import needs_uvs
from sunlit.formats.tangents import with_tangents
from sunlit.pack.needs import needs_of
from sunlit.scene.inputs import nodes_of
from sunlit.scene.materials import Blend, Material
from sunlit.scene.quadrics import Quadric
from sunlit.scene.shapes import Mesh, unwelded
from sunlit.scene.textures import Atlas


class Wants(NamedTuple):
    uvs: bool = False
    tangents: bool = False
    atlas_cells: int = 0  # The fewest that any of its Ptex textures has.


NOTHING = Wants()


def wants_of(material: Material) -> Wants:
    if not needs_uvs(material):
        return NOTHING
    counts = (len(each.cells) for each in nodes_of(material) if isinstance(each, Atlas))
    has_normal_map = any(each.normal_map for each in material.parts())
    return Wants(True, has_normal_map, min(counts, default=0))


def furnished(made: Tessellation, wants: Wants) -> Mesh:
    mesh = made.mesh
    if wants.tangents and mesh.tangents is None:
        mesh = with_tangents(mesh, is_curved=isinstance(mesh, Quadric))
    if not wants.atlas_cells:
        return mesh
    if made.face_numbers is None:
        return replace(mesh, second_uvs=np.zeros((len(mesh.positions), 2), np.float32))
    for number in made.face_numbers.min(), made.face_numbers.max():
        if not 0 <= number < wants.atlas_cells:
            raise SceneError(f"there is no face {number} in a Ptex file of {wants.atlas_cells:,}")
    middles = np.repeat(made.face_numbers + 0.5, 3 * made.triangles_in_piece)
    return unwelded(mesh, second_uvs=np.column_stack([middles, np.zeros_like(middles)]))


def has_sides(material: Material) -> bool:
    """Whether its back looks different from its front."""
    return needs_of(material).transmits or any(each.height_map for each in material.parts())


def on_smooth_triangles(material: Material, version: int) -> Material:
    """pbrt makes such a triangle's frame square. pbrt-v3 also normalizes and negates its axes."""
    changes: dict[str, Any] = {}
    if isinstance(material, Blend):
        halves = "first", "second"
        changes = {name: on_smooth_triangles(getattr(material, name), version) for name in halves}
    if needs_uvs(material.height_map):
        changes["height_frame"] = "tangent"
        if version < 4:
            changes |= {"height_in_uvs": True, "height_scale": -material.height_scale}
    return replace(material, **changes) if changes else material

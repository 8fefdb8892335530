"""The `displacement` of a `plymesh`."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sunlit.errors import SceneError
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.formats.pbrt.settings import Settings
from sunlit.pack.displacement import only_translated, raised_apart
from sunlit.pack.heights import Heights
from sunlit.pack.vertex_normals import with_normals
from sunlit.scene import checks
from sunlit.scene.refinement import MAX_REFINED, refined
from sunlit.scene.shapes import Mesh
from sunlit.scene.textures import NumberInput
from sunlit.scene.transforms import Matrix

_edge_length = checks.number(1 / checks.MAX_COORDINATE)


class Displacement(NamedTuple):
    height: NumberInput
    edge_length: float


def read_displacement(parameters: Parameters) -> Displacement:
    edge_length = _edge_length("edgelength", parameters.number("edgelength", 1.0))
    return Displacement(parameters.number_or_texture("displacement", 0.0), edge_length)


class Displacer:
    """For a whole scene, whose triangles add up toward one limit."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._left = MAX_REFINED
        origin = settings.rendering_space[:3, 3]
        self._heights = functools.cache(lambda height: Heights(height, origin))

    def displace(self, mesh: Mesh, displacement: Displacement, to_world: Matrix) -> Mesh:
        if mesh.uvs is None:
            raise SceneError('a mesh with a "displacement" needs UVs, as in pbrt')
        edge_length = displacement.edge_length * self._settings.edge_scale
        fine = refined(replace(with_normals(mesh), to_world=to_world), edge_length, self._left)
        self._left -= len(fine.triangles)
        # pbrt hands a solid texture the mesh's own points, as if they had already been placed.
        space = self._settings.rendering_space
        unplaced = only_translated(replace(fine, to_world=space))
        moved = raised_apart(unplaced, self._heights(displacement.height).at_vertices(unplaced))
        return moved.moved(np.linalg.inv(space).astype(np.float64))

"""Finding out ahead what the first edit of a mesh would otherwise have to."""

import numpy as np

from sunlit.pack.bodies import judge_all_meshes
from sunlit.pack.casters import cut_all_meshes
from sunlit.pack.chunks import mesh_areas, mesh_boxes
from sunlit.pack.world import PackedScene


def anticipate_edits(scene: PackedScene) -> None:
    """What it finds stays with each mesh, until that mesh's vertices change."""
    geometry = scene.world.geometry
    shown = np.flatnonzero(scene.stored.sizes)
    mesh_boxes(geometry, scene.stored, shown)
    mesh_areas(geometry, scene.stored, shown)
    cut_all_meshes(scene)
    judge_all_meshes(geometry, scene.stored)

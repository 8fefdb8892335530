"""The list of lights, and the tree over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_native
from sunlit.kernels.buffers import Light, LightNode, Lights
from sunlit.kernels.hierarchy import ORIENTED, Emission
from sunlit.kernels.lights.bounds import LightTree, build_light_tree
from sunlit.pack.hierarchy import new_hierarchy
from sunlit.pack.meshes import PackedMesh, area_normals, unit_or_zero
from sunlit.scene.lights import AreaLight

_FAINTEST = 1e-18  # Relative to the strongest. Every light keeps some chance.


@dataclass(frozen=True)
class Emitters:
    """Some lights, a row each, and what the tree needs to know of them."""

    sources: NDArray[Any]
    corners: NDArray[np.float32]  # Three points whose box holds the light.
    facing: NDArray[np.float64]
    intensity: NDArray[np.float64]


def glowing_triangles(mesh: PackedMesh, light: AreaLight, first_primitive: int) -> Emitters:
    sources = np.zeros(len(mesh.triangles), types.dtype_of(Light))
    sources["radiance"] = light.radiance
    sources["primitive"] = first_primitive + np.arange(len(sources))
    corners = mesh.corners()
    normals = area_normals(corners)
    areas = np.linalg.norm(normals, axis=1) / 2
    return Emitters(sources, corners, unit_or_zero(normals), areas * np.mean(light.radiance))


def pack_lights(groups: Sequence[Emitters]) -> Lights:
    if not groups:
        return Lights(types.zeros(Light, 0), types.zeros(LightNode, 0))
    sources = np.concatenate([group.sources for group in groups])
    corners = np.concatenate([group.corners for group in groups])
    intensity = np.concatenate([group.intensity for group in groups])
    emissions = types.zeros(Emission, len(sources))
    emissions.array["facing"] = np.concatenate([group.facing for group in groups])
    emissions.array["power"] = np.maximum(intensity / intensity.max(), _FAINTEST)
    hierarchy = new_hierarchy(corners.min(axis=1), corners.max(axis=1), emissions, max_leaf_size=1)
    tree = LightTree(Buffer(corners.reshape(-1, 3)), types.zeros(LightNode, len(hierarchy.nodes)))
    compile_native(build_light_tree, [ORIENTED])(hierarchy, tree)
    sources["leaf"][hierarchy.items.array["id"]] = np.arange(len(sources))
    return Lights(Buffer(sources), tree.nodes)

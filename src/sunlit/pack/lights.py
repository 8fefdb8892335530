"""The list of lights, and the tree over them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_native
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.lights.records import Lamp, Light, LightKind, LightNode, Sun
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import ZERO, Vec3
from sunlit.kernels.precompute.hierarchy import ORIENTED, Emission
from sunlit.kernels.precompute.light_tree import LightTree, build_light_tree
from sunlit.kernels.textures.records import Textures
from sunlit.pack.hierarchy import new_hierarchy
from sunlit.pack.meshes import area_normals, unit_or_zero
from sunlit.pack.textures import bake
from sunlit.scene.lights import AreaLight, PointLight, SpotLight, SunLight

_FAINTEST = 1e-18  # Relative to the strongest. Every light keeps some chance.
_PATTERN_SAMPLES = np.array([[2, 2, 2], [4, 1, 1], [1, 4, 1], [1, 1, 4]]) / 6
_DARKEST_PATTERN = 0.05  # Relative to the mean, since a few samples can miss a bright spot.


@dataclass(frozen=True)
class Emitters:
    """Some lights, a row each, and what the tree needs to know of them."""

    sources: NDArray[Any]
    corners: NDArray[Any]  # Three points whose box holds the light.
    facing: NDArray[Any]
    intensity: NDArray[Any]


def glowing_primitives(
    geometry: Geometry, primitives: range, light: AreaLight, textures: Textures, texture: int
) -> Emitters:
    """An object's triangles, or its one sphere."""
    sources = np.zeros(len(primitives), types.dtype_of(Light))
    sources["radiance"] = light.radiance if texture == NONE else 1
    sources["primitive"] = np.arange(primitives.start, primitives.stop)
    sources["two_sided"] = light.two_sided
    sources["texture"] = texture
    brightness = sources["radiance"].mean(axis=1, dtype=float)
    if primitives.start >= geometry.first_sphere:
        sources["kind"] = LightKind.SPHERE
        sphere = geometry.spheres.array[primitives.start - geometry.first_sphere]
        radius = float(sphere["radius"])
        centre = sphere["anchor"] + radius * sphere["inward"].astype(float)
        corners = np.array([[centre - radius, centre + radius, centre]])
        return Emitters(sources, corners, np.zeros((1, 3)), math.pi * radius**2 * brightness)
    triangles = geometry.triangles.array[primitives.start : primitives.stop]
    indices = np.column_stack([triangles[corner] for corner in "abc"])
    if texture != NONE:
        brightness = _pattern_brightness(geometry, indices, textures, texture)
    corners = geometry.vertices.array["position"][indices]
    normals = area_normals(corners)
    facing = np.zeros_like(normals) if light.two_sided else unit_or_zero(normals)
    return Emitters(sources, corners, facing, np.linalg.norm(normals, axis=1) / 2 * brightness)


def pack_lamps(
    lights: Sequence[PointLight | SpotLight], origin: NDArray[np.float64]
) -> tuple[Buffer[Lamp], Emitters]:
    lamps = types.buffer_of(Lamp, (_lamp(light, origin) for light in lights))
    sources = np.zeros(len(lights), types.dtype_of(Light))
    sources["radiance"] = np.reshape([light.intensity for light in lights], (-1, 3))
    sources["kind"] = LightKind.LAMP
    sources["primitive"] = range(len(lights))
    sources["texture"] = NONE
    corners = np.repeat(lamps.array["position"][:, None], 3, axis=1)
    return lamps, Emitters(
        sources, corners, lamps.array["direction"], sources["radiance"].mean(axis=1)
    )


def pack_suns(lights: Sequence[SunLight]) -> Buffer[Sun]:
    suns = (
        Sun(Vec3(*np.negative(each.direction)), Vec3(*np.ravel(each.irradiance))) for each in lights
    )
    return types.buffer_of(Sun, suns)


def pack_light_tree(groups: Sequence[Emitters]) -> tuple[Buffer[Light], Buffer[LightNode]]:
    sources = np.concatenate([group.sources for group in groups])
    if not len(sources):
        return Buffer(sources), types.zeros(LightNode, 0)
    corners = np.concatenate([group.corners for group in groups], dtype=np.float32)
    intensity = np.concatenate([group.intensity for group in groups])
    emissions = types.zeros(Emission, len(sources))
    emissions.array["facing"] = np.concatenate([group.facing for group in groups])
    emissions.array["power"] = np.maximum(intensity / (intensity.max() or 1), _FAINTEST)
    hierarchy = new_hierarchy(corners.min(axis=1), corners.max(axis=1), emissions, max_leaf_size=1)
    tree = LightTree(Buffer(corners.reshape(-1, 3)), types.zeros(LightNode, len(hierarchy.nodes)))
    compile_native(build_light_tree, [ORIENTED])(hierarchy, tree)
    sources["leaf"][hierarchy.items.array["id"]] = np.arange(len(sources))
    return Buffer(sources), tree.nodes


def _lamp(light: PointLight | SpotLight, origin: NDArray[np.float64]) -> Lamp:
    position = Vec3(*(light.position - origin))
    if isinstance(light, PointLight):
        return Lamp(position, ZERO, 0, 1)
    inner, outer = np.cos(np.radians([light.inner_angle, light.outer_angle]))
    rate = 1 / max(inner - outer, 1e-5)
    return Lamp(position, Vec3(*light.direction), rate, -outer * rate)


def _pattern_brightness(
    geometry: Geometry, indices: NDArray[Any], textures: Textures, texture: int
) -> NDArray[np.float64]:
    vertices = geometry.vertices.array[indices]
    extras = geometry.extras.array[indices] if len(geometry.extras) else None
    brightness = np.zeros(len(indices))
    for weights in _PATTERN_SAMPLES:
        points = np.zeros(len(indices), types.dtype_of(TexturePoint))
        points["position"] = weights @ vertices["position"]
        points["first"]["uv"] = weights @ vertices["uv"]
        points["color"] = 1 if extras is None else weights @ extras["color"]
        points["second"]["uv"] = weights @ (
            vertices["uv"] if extras is None else extras["second_uv"]
        )
        brightness += bake(textures, texture, points).mean(axis=1) / len(_PATTERN_SAMPLES)
    return np.maximum(brightness, _DARKEST_PATTERN * (float(brightness.mean()) or 1.0))

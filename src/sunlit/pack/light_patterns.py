"""How bright a light's texture is on the whole, which sets how often the light is chosen."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.geometry.records import Geometry
from sunlit.scene import lights as scene
from sunlit.scene import transforms

Bake: TypeAlias = Callable[[int, NDArray[Any]], NDArray[np.float32]]

_PATTERN_SAMPLES = np.array([[2, 2, 2], [4, 1, 1], [1, 4, 1], [1, 1, 4]]) / 6
_DARKEST_PATTERN = 0.05  # Relative to the mean, since a few samples can miss a bright spot.
_ALL_AROUND = scene.SpotLight((0, 0, 0), (0, 0, 1), outer_angle=180)
_BEAM_SAMPLES = 2048
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def surface_brightness(
    geometry: Geometry, indices: NDArray[Any], texture: int, bake: Bake
) -> NDArray[np.float64]:
    """The texture's mean on each triangle, from a few points."""
    vertices = geometry.vertices.array[indices]
    extras = geometry.extras.array[indices] if len(geometry.extras) else None
    second_uvs = vertices["uv"] if extras is None else extras["second_uv"]
    brightness = np.zeros(len(indices))
    for weights in _PATTERN_SAMPLES:
        points = np.zeros(len(indices), types.dtype_of(TexturePoint))
        points["position"] = weights @ vertices["position"]
        points["first"]["uv"] = weights @ vertices["uv"]
        points["color"] = 1 if extras is None else weights @ extras["color"]
        points["second"]["uv"] = weights @ second_uvs
        brightness += bake(texture, points).mean(axis=1) / len(_PATTERN_SAMPLES)
    return np.maximum(brightness, _DARKEST_PATTERN * (float(brightness.mean()) or 1.0))


def beam_brightness(lamp: scene.Light, pattern: int, bake: Bake) -> float:
    """The pattern's mean, over a Fibonacci lattice on the lamp's cone."""
    cone = lamp if isinstance(lamp, scene.SpotLight) else _ALL_AROUND
    steps = np.arange(_BEAM_SAMPLES) + 0.5
    cosines = 1 - steps / _BEAM_SAMPLES * (1 - np.cos(np.radians(cone.outer_angle)))
    around = np.sqrt(1 - cosines**2) * np.exp(1j * _GOLDEN_ANGLE * steps)
    axes = transforms.look_at((0, 0, 0), cone.direction)[:3, :3]
    directions = np.column_stack([around.real, around.imag, cosines]) @ axes.T
    points = np.zeros(_BEAM_SAMPLES, types.dtype_of(TexturePoint))
    points["position"] = points["normal"] = directions
    points["color"] = 1
    return float(bake(pattern, points).mean(dtype=float))

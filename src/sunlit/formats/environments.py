"""Other renderers' environment maps as Sunlit's, and several environments as one.

Each `to_world` is the light's transform as its own format means it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import blaming
from sunlit.images import panoramas, texels
from sunlit.images.reading import read_pixels
from sunlit.scene.checks import Color
from sunlit.scene.lights import Environment, orientation
from sunlit.scene.sky import Sky
from sunlit.scene.textures import ImageTexture, Texture
from sunlit.scene.transforms import Matrix

# pbrt's maps have +Z at the top. They start at +X, and have +Y a quarter across.
_TO_PBRT = np.array([[0, 0, -1, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
_HEIGHTS = 256, 4096


def from_mitsuba(
    image: ImageTexture, intensity: Color = 1.0, to_world: Matrix | None = None
) -> Environment:
    """Mitsuba 3's `envmap`. It has Sunlit's axes and columns, but its rows reach the poles."""
    return Environment(image, intensity, to_world=_checked(to_world), rows_at_poles=True)


def from_pbrt_v3(
    image: ImageTexture, intensity: Color = 1.0, to_world: Matrix | None = None
) -> Environment:
    """pbrt-v3's latitude-longitude map."""
    return Environment(image, intensity, to_world=_checked(to_world) @ _TO_PBRT)


def from_equal_area(
    image: ImageTexture, intensity: Color = 1.0, to_world: Matrix | None = None
) -> Environment:
    """pbrt-v4's square map: +Z is in its middle, +X to the right, and +Y toward its last row.

    It is resampled to pbrt-v3's layout, with all its light.
    """
    with blaming(image.origin):
        square = linear_pixels(image)
        check_equal_area(image, square.shape[1], len(square))
    # Half floats take half the memory, and this power of two puts the brightest near their top.
    unit = 2.0 ** (math.frexp(float(square.max()))[1] - 15)
    height = int(np.clip(len(square), *_HEIGHTS))
    pixels = np.empty((height, 2 * height, 3), np.float16)
    for index, row in enumerate(panoramas.unfold_equal_area(square, height)):
        pixels[index] = row / unit
    del square
    unfolded = ImageTexture(pixels, origin=image.origin)
    return from_pbrt_v3(unfolded, np.multiply(intensity, unit), to_world)


def check_equal_area(image: ImageTexture, width: int, height: int) -> None:
    if width != height:
        raise SceneError(
            f"{_name(image)} is {width}x{height}, but an equal-area map is square; pbrt's "
            "`imgtool makeequiarea` converts a latitude-longitude one"
        )


def combined(environments: Sequence[Environment | Sky]) -> Environment | Sky | None:
    """Their sum. Each is a colour or an image. The largest image sets the axes and the size."""
    shining = [each for each in environments if np.any(each.intensity)]
    if len(shining) < 2:
        return next(iter(shining), None)
    if any(np.size(getattr(each, "portals", ())) for each in shining):
        return _through_all_portals(shining)
    maps = [(each, _tinted_pixels(each)) for each in shining if isinstance(each, Environment)]
    if len(maps) < len(shining):
        raise SceneError("a sun or a sky must be the only environment of its scene")
    even = np.sum([np.zeros(3), *(each[0, 0] for _, each in maps if each.size == 3)], axis=0)
    maps = sorted((each for each in maps if each[1].size > 3), key=lambda each: -each[1].size)
    if not maps:
        return Environment(even)
    base, total = maps[0]
    shape = max(len(total), _HEIGHTS[0]), max(total.shape[1], 2 * _HEIGHTS[0])
    if len(maps) > 1 and (base.rows_at_poles or shape != total.shape[:2]):
        total = panoramas.turned(total, base.rows_between_poles(len(total)), np.eye(3), shape)
        base = replace(base, rows_at_poles=False)
    for other, pixels in maps[1:]:
        span = other.rows_between_poles(len(pixels))
        total += panoramas.turned(pixels, span, other.axes().T @ base.axes(), shape)
    total += even
    return replace(base, radiance=ImageTexture(total), intensity=1.0)


def _through_all_portals(environments: Sequence[Any]) -> Environment:
    first: Environment = environments[0]
    if not all(np.size(each.portals) and _are_alike(each, first) for each in environments):
        raise SceneError(
            "an infinite light with a portal can be joined only by others that differ in nothing "
            "but their portals"
        )
    return replace(first, portals=np.concatenate([each.portals for each in environments]))


def _are_alike(first: Environment, second: Environment) -> bool:
    def parts(each: Environment) -> tuple[Any, ...]:
        return getattr(each.radiance, "source", each.radiance), each.intensity, each.axes()

    return all(map(np.array_equal, parts(first), parts(second)))


def _checked(to_world: Matrix | None) -> Matrix:
    return np.eye(4) if to_world is None else orientation("to_world", to_world)


def _tinted_pixels(environment: Environment) -> NDArray[np.float32]:
    radiance: Any = environment.radiance
    if isinstance(radiance, ImageTexture):
        with blaming(radiance.origin):
            pixels = linear_pixels(radiance)
    elif isinstance(radiance, Texture):
        raise SceneError(f"an environment that is a {type(radiance).__name__} cannot join others")
    else:
        pixels = np.array([[radiance]], np.float32)
    pixels *= np.array(environment.intensity, np.float32)
    return pixels


def linear_pixels(image: ImageTexture) -> NDArray[np.float32]:
    """A new (height, width, 3) array, of the light that the image gives as an environment."""
    source: Any = image.source
    stored = texels.repaired(read_pixels(source), _name(image), is_light=True)
    space = texels.space_meant(image.colorspace, stored.dtype, is_color=True)
    values = texels.to_linear(texels.in_working_space(stored, space), is_srgb=space == "srgb")
    return values[..., :3] if values.shape[2] >= 3 else values[..., [0, 0, 0]]


def _name(image: ImageTexture) -> str:
    return str(getattr(image.source, "name", "an array"))

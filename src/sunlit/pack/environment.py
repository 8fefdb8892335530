"""The environment's image, and the tables for sampling it."""

import functools
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.images import texels
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.lights import records
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.vectors import ZERO, Vec3
from sunlit.kernels.textures.records import Image, Storage, Textures
from sunlit.pack.image_files import dtype_of
from sunlit.pack.images import ImageKey
from sunlit.pack.textures import BY_DIRECTION, RADIANCE, TexturePacker
from sunlit.scene.inputs import nodes_of
from sunlit.scene.lights import Environment
from sunlit.scene.memo import Memo
from sunlit.scene.textures import ImageTexture, Texture

_LEAST_BAKED_SIZE = 1024, 512
_BAND_PIXELS = 1 << 18

_NO_IMAGE = Image(0, 1, 1, 0, Storage.FLOAT, 4, False)
_NO_TABLE = types.zeros(float, 0)
_NO_PORTALS = types.zeros(records.Portal, 0)
NO_ENVIRONMENT = records.Environment(
    _NO_IMAGE,
    ZERO,
    Frame(ZERO, ZERO, ZERO),
    1.0,
    0.5,
    False,
    _NO_TABLE,
    _NO_TABLE,
    _NO_TABLE,
    _NO_PORTALS,
)


@dataclass(frozen=True)
class _Baking:
    texture: int
    width: int
    height: int


class Panorama(NamedTuple):
    """An environment's image, and what tells its texels from any others."""

    image: Image
    version: object


def environment_texture(environment: Environment) -> Texture:
    """A colour is always the same image, so that an update finds its texel where it was."""
    radiance: Any = environment.radiance
    return radiance if isinstance(radiance, Texture) else _plain_image(radiance)


def request_environment(radiance: Texture, packer: TexturePacker) -> ImageKey | _Baking:
    """A plain image is used as it is. Any other texture will be baked to one."""
    if isinstance(radiance, ImageTexture):
        source: Any = radiance.source
        key = packer.request(radiance, source, RADIANCE)
        packer.images.keep_resident(source)
        return key
    # A whole multiple of its largest image's size keeps that image's texels where they are.
    texture = packer.add(radiance, BY_DIRECTION)
    sizes = [(header.width, header.height) for header in packer.images_of(texture)] or [(1, 1)]
    width, height = max(sizes, key=lambda size: size[0] * size[1])
    least_width, least_height = _LEAST_BAKED_SIZE
    return _Baking(texture, width * -(-least_width // width), height * -(-least_height // height))


def finish_environment(
    radiance: Texture, requested: ImageKey | _Baking, packer: TexturePacker, textures: Textures,
    rows: dict[ImageKey, int], memo: Memo,
) -> tuple[Panorama, Textures]:  # fmt: skip
    """Once the `packer` has finished. A baked image is added to the textures."""
    if not isinstance(requested, _Baking):
        image = Image(*textures.images.array[rows[requested]].tolist())
        return Panorama(image, requested[0].version), textures
    sources = (each.source for each in nodes_of(radiance) if isinstance(each, ImageTexture))
    version = radiance, packer.images.versions_of(sources), requested.width, requested.height
    pixels = memo.call(_bake_image, version, packer=packer, textures=textures, baking=requested)
    image = Image(len(textures.texels), requested.width, len(pixels), 0, Storage.FLOAT, 4, False)
    memory = np.concatenate([textures.texels.array, pixels.view(np.uint32).ravel()])
    packer.images.move_to(memory)
    return Panorama(image, version), replace(textures, texels=Buffer(memory))


def pack_environment(
    environment: Environment, panorama: Panorama, textures: Textures, origin: NDArray[np.float64],
    memo: Memo,
) -> records.Environment:  # fmt: skip
    """`NO_ENVIRONMENT` if it is black."""
    image = panorama.image
    span = environment.rows_between_poles(image.height)
    top = (image.height + 1 - span) / 2
    layout = replace(image, start=0)
    tables = memo.call(
        _tables, panorama.version, layout, span, top, environment.sampled,
        words=textures.texels.array[image.start :],
    )  # fmt: skip
    if tables is None or not np.any(environment.intensity):
        return NO_ENVIRONMENT
    axes = Frame(*(Vec3(*axis) for axis in environment.axes().T))
    scale = Vec3(*np.broadcast_to(environment.intensity, 3))
    portals = _portals(environment, origin)
    fields = image, scale, axes, span, top, environment.visible, *tables, portals
    return records.Environment(*fields)


@functools.lru_cache(maxsize=16)
def _plain_image(color: tuple[float, ...]) -> ImageTexture:
    return ImageTexture(np.array([[color]], np.float32))


def _tables(
    _version: object, image: Image, span: float, top: float, is_sampled: bool, *,
    words: NDArray[np.uint32],
) -> tuple[Buffer[float], Buffer[float], Buffer[float]] | None:  # fmt: skip
    """`None` if the image is black."""
    brightness = _brightness(words, image)
    if not brightness.any():
        return None
    return _distributions(brightness, span, top) if is_sampled else (_NO_TABLE,) * 3


def _portals(environment: Environment, origin: NDArray[np.float64]) -> Buffer[records.Portal]:
    corners = np.reshape(environment.portals, (-1, 4, 3))
    portals = types.zeros(records.Portal, len(corners))
    portals.array["corner"] = corners[:, 0] - origin
    portals.array["first_side"] = corners[:, 1] - corners[:, 0]
    portals.array["second_side"] = corners[:, 3] - corners[:, 0]
    return portals


def _bake_image(
    _version: object, *, packer: TexturePacker, textures: Textures, baking: _Baking
) -> NDArray[np.float32]:
    texture = baking.texture
    width = baking.width
    pixels = np.ones((baking.height, width, 4), np.float32)
    for rows in np.array_split(
        np.arange(len(pixels)), min(len(pixels), 1 + pixels.size // _BAND_PIXELS)
    ):
        u, v = np.meshgrid((np.arange(width) + 0.5) / width, 1 - (rows + 0.5) / len(pixels))
        ring = np.sin(np.pi * v)
        turn = 2 * np.pi * u
        points = np.zeros(u.shape, types.dtype_of(TexturePoint))
        points["position"] = np.dstack(
            [ring * np.sin(turn), -np.cos(np.pi * v), -ring * np.cos(turn)]
        )
        points["first"]["uv"] = points["second"]["uv"] = np.dstack([u, v])
        points["color"] = 1
        pixels[rows, :, :3] = packer.bake(textures, texture, points.ravel()).reshape(-1, width, 3)
    return pixels


def _brightness(words: NDArray[np.uint32], image: Image) -> NDArray[np.float32]:
    shape = image.height, image.width, image.channels
    stored = words.view(dtype_of(image))
    pixels = stored[: np.prod(shape)].reshape(shape)[..., :3]
    bands = np.array_split(pixels, min(image.height, 1 + pixels.size // _BAND_PIXELS))
    weights = np.full(pixels.shape[2], 1 / pixels.shape[2], np.float32)
    return np.concatenate(
        [texels.to_linear(band, is_srgb=image.is_srgb) @ weights for band in bands]
    )


def _distributions(
    brightness: NDArray[np.float32], span: float, top: float
) -> tuple[Buffer[float], Buffer[float], Buffer[float]]:
    """Cumulative tables over the rows of patches, and over each row."""
    height, width = brightness.shape
    edged = np.pad(brightness + np.roll(brightness, -1, axis=1), [(1, 1), (0, 0)], "edge")
    patches = edged[:-1] + edged[1:]
    edges = np.clip(np.arange(height + 2) - top, 0, span)
    sines = np.sin(np.pi * (0.5 * (edges[:-1] + edges[1:])) / span) * (np.diff(edges) > 0)
    # Material sampling already finds the even part of the light, so leave that to it (Karlík et al.
    # 2019). A patch with little above the mean is left to it whole.
    excess = patches - np.float32(np.average(patches.mean(axis=1, dtype=float), weights=sines))
    excess[excess < 0.2 * patches] = 0
    excess[sines == 0] = 0
    if not excess.any():
        return _NO_TABLE, _NO_TABLE, _NO_TABLE
    totals = excess.sum(axis=1, dtype=float)
    columns = np.zeros((height + 1, width + 1), np.float32)
    for rows in np.array_split(np.flatnonzero(totals), 1 + excess.size // _BAND_PIXELS):
        columns[rows, 1:] = np.cumsum(excess[rows], axis=1, dtype=float) / totals[rows, None]
    by_row = np.concatenate([[0], np.cumsum(totals * sines)])
    milestones = columns[:, : -1 : records.MILESTONE].flatten()
    starts = (by_row / by_row[-1]).astype(np.float32)
    return Buffer(starts), Buffer(columns.ravel()), Buffer(milestones)

"""Telling from its pixels what a texture is meant as, where a model's file does not say."""

from pathlib import Path
from typing import Any

import numpy as np

from sunlit.images.reading import read_header, read_pixels, read_thumbnail
from sunlit.scene.textures import Channel, EncodedImage, Texture

BUMP_HEIGHT = 0.005
"""Of the image's width, for formats that give heights no unit."""


def has_transparency(file: Path | EncodedImage) -> bool:
    """A grey mask is often saved with an alpha channel that says nothing."""
    if read_header(file).channels not in (2, 4):
        return False
    alpha = read_pixels(file)[..., -1]
    return bool(alpha.min() < alpha.max() or alpha.max() < _full_scale(alpha.dtype))


def is_normal_map(file: Path | EncodedImage) -> bool:
    """Normals lean every way about +Z, so their mean is clearly blue."""
    header = read_header(file)
    if header.channels < 3:
        return False
    if header.has_levels and isinstance(file, Path):  # Any level has the same mean.
        pixels = read_thumbnail(file, header)
    else:
        pixels = read_pixels(file)
    red, green, blue = pixels[::4, ::4, :3].mean(axis=(0, 1), dtype=float)
    return bool(blue - (red + green) / 2 > 0.1 * _full_scale(pixels.dtype))


def relief(file: Path | EncodedImage, texture: Texture, strength: float = 1) -> dict[str, Any]:
    """A material's inputs for a bump map, which may hold normals or heights."""
    if is_normal_map(file):
        return {"normal_map": texture, "normal_strength": strength}
    height = {"height_scale": BUMP_HEIGHT * strength, "height_in_uvs": True}
    return {"height_map": Channel(texture, "r"), **height}


def matte(file: Path | EncodedImage, texture: Texture, is_color_too: bool) -> Texture | None:
    """The opacity that an image gives. The colour's own image has none unless it has alpha."""
    if has_transparency(file):
        return Channel(texture, "a")
    return None if is_color_too else Channel(texture, "r")


def _full_scale(dtype: np.dtype[Any]) -> int:
    return np.iinfo(dtype).max if dtype.kind == "u" else 1

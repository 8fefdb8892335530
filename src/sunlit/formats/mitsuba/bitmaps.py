"""Image files, and the transforms of UVs.

Mitsuba's v runs down a picture and Sunlit's runs up, so meshes are given 1 - v.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sunlit.formats.assets import IMAGE_SUFFIXES
from sunlit.formats.mitsuba.nodes import Node
from sunlit.images.header import ImageHeader
from sunlit.images.reading import read_header
from sunlit.images.texels import space_of
from sunlit.scene.spectra import space_with
from sunlit.scene.textures import ColorSpace, ImageTexture
from sunlit.scene.transforms import Matrix

FLIP_V = np.array([[1.0, 0, 0], [0, -1, 1], [0, 0, 1]])

_FILTERS = "bilinear", "nearest", "trilinear", "ewa"
_WRAPS = {
    "repeat": "repeat",
    "mirror": "mirror",
    "clamp": "clamp",
    "zero": "black",
    "black": "black",
}
_SRGB_GAMMA = -1


def read_image(node: Node, *, is_raw: bool = False) -> tuple[ImageTexture, ImageHeader]:
    """Whole numbers are sRGB, even where they give no colour, unless they are raw."""
    path, header = node.file((*IMAGE_SUFFIXES, ".pfm", ".rgbe"), _with_header)
    colorspace: ColorSpace = "srgb" if header.dtype.kind == "u" and not is_raw else "linear"
    if header.chromaticities:
        colorspace = space_of(node.create(space_with, chromaticities=header.chromaticities))
    if node.is_legacy:
        node.ignore("cache")
        if gamma := node.number("gamma", 0, _SRGB_GAMMA, 10):
            colorspace = {_SRGB_GAMMA: "srgb", 1.0: "linear"}.get(gamma, f"gamma {gamma:g}")
    image = ImageTexture(path, colorspace, origin=str(node.location))
    return replace(image, unpremultiply=False) if header.is_premultiplied else image, header


def read_sampling(node: Node) -> dict[str, object]:
    """The fields of an `ImageTexture` that say how it is looked up."""
    node.ignore("accel", "format", "max_anisotropy")
    wraps = [node.word("wrap_mode", _WRAPS, "repeat")] * 2
    if node.is_legacy:
        wraps = [node.word(f"wrap_mode_{axis}", _WRAPS, wraps[0]) for axis in "uv"]
    is_nearest = node.word("filter_type", _FILTERS, "bilinear") == "nearest"
    return {"wrap": [_WRAPS[each] for each in wraps], "nearest": is_nearest}


def read_uv_transform(node: Node) -> Matrix:
    """The 3x3 matrix that takes a mesh's UVs, as Sunlit has them, to the texture's own."""
    matrix = node.transform("to_uv")[np.ix_([0, 1, 3], [0, 1, 3])]
    matrix[2] = 0, 0, 1
    if node.is_legacy:  # It moves them after scaling, though Mitsuba 3's upgrade does so before.
        both = node.number("uvscale", 1)
        u_row = node.number("uscale", both), 0, node.number("uoffset", 0)
        v_row = 0, node.number("vscale", both), node.number("voffset", 0)
        matrix = np.array([u_row, v_row, (0, 0, 1)]) @ matrix
    return np.asarray(matrix @ FLIP_V)


def _with_header(path: Path) -> tuple[Path, ImageHeader]:
    return path, read_header(path)

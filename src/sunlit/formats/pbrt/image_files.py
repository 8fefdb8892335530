"""What all of pbrt's uses of an image file share."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.files.sources import blaming
from sunlit.formats.environments import linear_pixels
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.images.header import ImageHeader
from sunlit.images.reading import read_header
from sunlit.images.texels import space_of
from sunlit.scene.spectra import space_with
from sunlit.scene.textures import ImageTexture


class ImageFile(NamedTuple):
    image: ImageTexture
    header: ImageHeader


def read_image_file(parameters: Parameters, name: str) -> ImageFile | None:
    if (path := parameters.image(name)) is None:
        return None
    where = parameters.where(name)
    with blaming(where):
        header = read_header(path)
    image = ImageTexture(path, origin=str(where), unpremultiply=not header.is_premultiplied)
    return ImageFile(image, header)


def read_light_image(parameters: Parameters) -> ImageFile | None:
    """pbrt-v3 decodes sRGB only in textures. pbrt-v4 writes its own skies in ACES."""
    file = read_image_file(parameters, "filename" if parameters.version > 3 else "mapname")
    if file is None:
        return None
    space = "linear" if parameters.version < 4 else stated_space(file, is_light=True) or "auto"
    return file._replace(image=replace(file.image, colorspace=space, wrap="clamp"))


def stated_space(file: ImageFile, *, is_light: bool) -> str | None:
    """A white surface is white in any space, but a white light has that space's own colour."""
    if file.header.chromaticities is None:
        return None
    with blaming(file.image.origin):
        matrix = space_with(file.header.chromaticities)
        return space_of(matrix if is_light else matrix / matrix.sum(axis=1, keepdims=True))


def mean_color(image: ImageTexture, weights: ArrayLike = 1.0) -> NDArray[np.float64]:
    """Of its light, times a weight for each pixel."""
    with blaming(image.origin):
        weighted = linear_pixels(image) * np.asarray(weights, np.float32)[..., None]
    return np.asarray(weighted.mean(axis=(0, 1), dtype=np.float64))

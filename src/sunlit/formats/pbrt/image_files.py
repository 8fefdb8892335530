"""What all of pbrt's uses of an image file share."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import blaming
from sunlit.formats.environments import linear_pixels
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.images.header import ImageHeader
from sunlit.images.reading import read_header
from sunlit.images.texels import space_of
from sunlit.scene.spectra import space_with
from sunlit.scene.textures import ColorSpace, ImageTexture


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


def stated_space(file: ImageFile, *, is_light: bool) -> ColorSpace | None:
    """A white surface is white in any space, but a white light has that space's own colour."""
    if file.header.chromaticities is None:
        return None
    with blaming(file.image.origin):
        matrix = space_with(file.header.chromaticities)
        return space_of(matrix if is_light else matrix / matrix.sum(axis=1, keepdims=True))


def mean_color(
    parameters: Parameters, image: ImageTexture, half_size: tuple[float, float] = (0, 0)
) -> NDArray[np.float64]:
    """Of its light. On a slide of this size, each pixel counts by its solid angle."""

    def find() -> NDArray[np.float64]:
        with blaming(image.origin):
            pixels = linear_pixels(image)
        x, y = (
            half * ((2 * np.arange(count) + 1) / count - 1)
            for half, count in zip(half_size, pixels.shape[1::-1], strict=True)
        )
        pixels *= ((1 + x**2 + y[:, None] ** 2) ** -1.5)[..., None]
        return np.asarray(pixels.mean(axis=(0, 1), dtype=np.float64))

    return parameters.scope.once((str(image.source), image.colorspace, half_size), find)

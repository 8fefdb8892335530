"""Image files for the tests of paging."""

import numpy as np
import OpenImageIO

from sunlit import TextureBudget

TINY = TextureBudget(0.3)
FULL_SCALE = {"uint8": 255, "uint16": 65535, "float16": 1, "float32": 1}


def noise(height, width, channels, dtype="uint8", seed=1):
    values = np.random.default_rng(seed).random((height, width, channels))
    return (values * FULL_SCALE[dtype]).astype(dtype)


def plain(path, pixels):
    image = OpenImageIO.ImageBuf(pixels)
    if path.suffix == ".png":
        image.specmod().attribute("oiio:UnassociatedAlpha", 1)
    assert image.write(str(path)), image.geterror()
    return path


def mipmapped(path, pixels, tile=64):
    """As maketx writes it."""
    config = OpenImageIO.ImageSpec()
    config.tile_width = config.tile_height = tile
    config.attribute("maketx:checknan", 0)
    mode = OpenImageIO.MakeTxTexture
    image = OpenImageIO.ImageBuf(pixels)
    assert OpenImageIO.ImageBufAlgo.make_texture(mode, image, str(path), config)
    return path

"""pbrt's `ptex` texture."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.pbrt.image_maps import read_encoding
from sunlit.formats.pbrt.parameters import Parameters
from sunlit.formats.texture_arithmetic import MEAN, luminance, multiply
from sunlit.scene import checks
from sunlit.scene.textures import Atlas, ImageTexture

_gamma = checks.number(0.01, 99)


def read_ptex(parameters: Parameters, *, is_float: bool) -> Any:
    if (path := parameters.file("filename", (".ptx", ".ptex"))) is None:
        raise parameters.location.error('a ptex texture needs a "string filename"')
    where = parameters.where("filename")
    sheet = parameters.scope.ptex(path, where)
    decode = _decoding_of_v3 if parameters.version < 4 else _decoding_of_v4
    pixels, colorspace = decode(parameters, sheet.pixels)
    atlas = Atlas(ImageTexture(pixels, colorspace, origin=str(where)), sheet.cells())
    is_averaged = is_float and pixels.shape[2] > 1
    return multiply(
        parameters.number("scale", 1.0), luminance(atlas, MEAN) if is_averaged else atlas
    )


def _decoding_of_v3(parameters: Parameters, pixels: NDArray[Any]) -> tuple[NDArray[Any], str]:
    """It leaves alone what is not from 0 to 1."""
    gamma = _gamma("gamma", parameters.number("gamma", 2.2))
    if pixels.dtype.kind == "u":
        return pixels, f"gamma {gamma:f}"
    return np.where((pixels > 0) & (pixels < 1), np.abs(pixels) ** gamma, pixels), "linear"


def _decoding_of_v4(parameters: Parameters, pixels: NDArray[Any]) -> tuple[NDArray[Any], str]:
    """It clamps whatever it decodes."""
    encoding = read_encoding(parameters, "gamma 2.2")
    is_clamped = encoding != "linear" and pixels.dtype.kind == "f"
    return pixels.clip(0, 1) if is_clamped else pixels, encoding

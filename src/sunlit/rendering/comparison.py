"""How far one picture is from another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.scene.color import encode_srgb

_BLOCK = 5


@dataclass(frozen=True)
class Comparison:
    """The `block` figures are in 8-bit sRGB levels, on averages of squares, which hides noise."""

    rmse: float
    relative_mse: float
    brightness_ratio: float
    block_mean: float
    block_p99: float


def compare(
    picture: NDArray[np.float32], reference: NDArray[np.float32], block: int = _BLOCK
) -> Comparison:
    if picture.shape != reference.shape:
        sizes = [f"{image.shape[1]}x{image.shape[0]}" for image in (picture, reference)]
        raise SceneError(f"the pictures differ in size: {sizes[0]} and {sizes[1]}")
    with np.errstate(all="ignore"):
        squares = np.square(picture - reference, dtype=np.float64)
        ours, theirs = (encode_srgb(_blocks(each, block)) for each in (picture, reference))
        levels = 255 * np.abs(ours - theirs)
        return Comparison(
            float(np.sqrt(squares.mean())),
            float((squares / (np.square(reference, dtype=np.float64) + 0.01)).mean()),
            float(picture.mean(dtype=np.float64) / reference.mean(dtype=np.float64)),
            float(levels.mean()),
            float(np.percentile(levels, 99)),
        )


def _blocks(picture: NDArray[np.float32], side: int) -> NDArray[np.float64]:
    means = picture.astype(np.float64)
    for axis in (0, 1):
        starts = np.arange(0, means.shape[axis], side)
        sizes = np.diff(starts, append=means.shape[axis])
        means = np.add.reduceat(means, starts, axis) / np.expand_dims(sizes, (1 - axis, 2))
    return means

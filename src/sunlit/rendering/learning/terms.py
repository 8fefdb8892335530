"""When a render learns, and from which pixels.

A term is a run of whole rounds that follow one lesson. Terms depend on the picture's size alone.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.scene import MAX_SPP

_MOST_TILES = 1 << 16
# A render that ends within its first term is too short to repay any learning.
_FEWEST_SAMPLES = 16
_FEWEST_PATHS = 1 << 19
_FEWEST_TERMS = 3
_MOST_PATHS = 1 << 22


@dataclass(frozen=True)
class Tiling:
    """Squares that share a rate of sampling. The paths of one pixel in each take notes."""

    width: int
    height: int

    @property
    def side(self) -> int:
        side = max(1, math.isqrt(self.width * self.height // _MOST_TILES))
        while math.ceil(self.width / side) * math.ceil(self.height / side) > _MOST_TILES:
            side += 1
        return side

    @property
    def shape(self) -> tuple[int, int]:
        return math.ceil(self.height / self.side), math.ceil(self.width / self.side)

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def tiles_of(self, pixels: NDArray[Any]) -> NDArray[Any]:
        if self.side == 1:
            return pixels
        rows, columns = np.divmod(pixels, self.width)
        return np.asarray(rows // self.side * self.shape[1] + columns // self.side)

    def scribes(self) -> NDArray[np.intp]:
        """For each tile, the pixel that takes notes. They rise."""
        rows, columns = (
            np.minimum(np.arange(count) * self.side + self.side // 2, size - 1)
            for count, size in zip(self.shape, (self.height, self.width), strict=True)
        )
        return np.ravel(rows[:, None] * self.width + columns)

    def areas(self) -> NDArray[np.intp]:
        rows, columns = (
            np.minimum(self.side, size - np.arange(count) * self.side)
            for count, size in zip(self.shape, (self.height, self.width), strict=True)
        )
        return np.outer(rows, columns).ravel()

    def terms(self) -> list[range]:
        """Each is as long as all before it. The last has no end, and no notes."""
        end = _FEWEST_SAMPLES
        while end * self.width * self.height < _FEWEST_PATHS:
            end *= 2
        terms = [range(end), range(end, 2 * end)]
        while len(terms) < _FEWEST_TERMS or len(terms[-1]) * self.count <= _MOST_PATHS:
            terms.append(range(terms[-1].stop, 2 * terms[-1].stop))
        return [*terms[:-1], range(terms[-1].start, MAX_SPP)]

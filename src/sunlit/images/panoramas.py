"""Resampling pictures of all directions. Pixels are linear (height, width, 3) arrays.

A latitude-longitude picture has the layout that `Environment` states.
"""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BAND_PIXELS = 1 << 16
_LEAST_SIDE = 256


def unfold_equal_area(square: NDArray[Any], height: int) -> Iterator[NDArray[np.float64]]:
    """The rows of a latitude-longitude picture, from an octahedral one (Clarberg 2008).

    The square's middle becomes the top row. Columns start at its right, and pass by its bottom.
    Its texels lie evenly on rings of one latitude, so each can be shared out exactly: first among
    the columns, and then among the rows.
    """
    side = len(square)
    split = 1 if side % 2 == 0 and side >= _LEAST_SIDE else 2 * -(-_LEAST_SIDE // (2 * side))
    half = side * split // 2
    rings = np.arange(1, 2 * half)
    counts = np.minimum(rings, rings[::-1])
    ring_edges = np.append(0, np.cumsum(counts)) / half**2
    # As shares of the sphere. Rounding hides the digits of a cosine that differ between machines.
    row_edges = np.round(np.sin(np.pi / 2 * np.arange(height + 1) / height) ** 2, 11)

    @functools.lru_cache(maxsize=1)
    def ring(index: int) -> NDArray[np.float64]:
        rows, columns = _ring_texels(index + 1, half)
        return _rebinned(square[rows // split, columns // split], 2 * height)

    for top, bottom in itertools.pairwise(row_edges):
        shares = np.diff(np.clip(ring_edges, top, bottom)) / (bottom - top)
        yield np.sum([shares[index] * ring(index) for index in np.flatnonzero(shares)], axis=0)


def turned(
    pixels: NDArray[Any], span: int, turn: NDArray[np.float64], shape: tuple[int, int]
) -> NDArray[np.float32]:
    """A picture of this `shape` that shows, in each direction, what lies at `turn` times that.

    `pixels` have `span` rows between their poles. The result has as much light in all.
    """
    height, width = shape
    result = np.empty((height, width, 3), np.float32)
    step = 1 + _BAND_PIXELS // width
    for top in range(0, height, step):
        # Four samples in each texel, so that a sun of one texel cannot slip between them.
        down = (np.arange(2 * top, 2 * min(top + step, height)) + 0.5) / (2 * height)
        across = (np.arange(2 * width) + 0.5) / (2 * width)
        seen = _look(pixels, span, directions(across, down) @ turn.T)
        result[top : top + step] = seen.reshape(-1, 2, width, 2, 3).mean(axis=(1, 3))
    found = mean_radiance(result, height)
    result *= np.divide(mean_radiance(pixels, span), found, out=np.ones(3), where=found > 0)
    return result


def directions(across: NDArray[Any], down: NDArray[Any]) -> NDArray[np.float64]:
    """The (rows, columns, 3) unit vectors at these shares of a picture's width and height."""
    polar = np.pi * down[:, None]
    azimuth = 2 * np.pi * across
    ring = np.sin(polar)
    parts = ring * np.sin(azimuth), np.cos(polar), -ring * np.cos(azimuth)
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def mean_radiance(pixels: NDArray[Any], span: int) -> NDArray[np.float64]:
    """Over the sphere, of the interpolated picture."""
    down = (np.arange(16 * len(pixels) + 64) + 0.5) / (16 * len(pixels) + 64)
    means = pixels.mean(axis=1, dtype=float, keepdims=True)
    rows = _interpolated(means, np.zeros_like(down), _row_at(down, len(pixels), span))
    return np.asarray(np.average(rows, axis=0, weights=np.sin(np.pi * down)))


def _ring_texels(ring: int, half: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Their rows and columns by rising longitude, in a square whose side is twice `half`."""
    down = np.arange(max(0, ring - half), min(ring, half))
    right = ring - 1 - down
    rows = half + down, half + down[::-1], half - 1 - down, half - 1 - down[::-1]
    columns = half + right, half - 1 - right[::-1], half - 1 - right, half + right[::-1]
    return np.concatenate(rows), np.concatenate(columns)


def _rebinned(values: NDArray[Any], count: int) -> NDArray[np.float64]:
    """The means of a step function, over `count` equal parts of it."""
    sums = np.cumsum(values, axis=0, dtype=float)
    cell, part = np.divmod(np.arange(1, count + 1) * len(values) - 1, count)
    reached = sums[cell] - values[cell] * (1 - (part[:, None] + 1) / count)
    return np.asarray(np.diff(reached, axis=0, prepend=0).clip(0) * (count / len(values)))


def _look(pixels: NDArray[Any], span: int, toward: NDArray[np.float64]) -> NDArray[np.float64]:
    x, y, z = np.moveaxis(toward, -1, 0)
    columns = np.arctan2(x, -z) / (2 * np.pi) * pixels.shape[1] - 0.5
    down = np.arctan2(np.hypot(x, z), y) / np.pi
    return _interpolated(pixels, columns, _row_at(down, len(pixels), span))


def _row_at(down: NDArray[Any], height: int, span: int) -> NDArray[np.float64]:
    return np.asarray(np.clip((down - 0.5) * span + (height - 1) / 2, 0, height - 1))


def _interpolated(
    pixels: NDArray[Any], columns: NDArray[Any], rows: NDArray[Any]
) -> NDArray[np.float64]:
    height, width = pixels.shape[:2]
    left = np.floor(columns).astype(int)
    upper = rows.astype(int)
    across = (columns - left)[..., None]
    down = (rows - upper)[..., None]
    above, below = (
        (1 - across) * pixels[row, left % width] + across * pixels[row, (left + 1) % width]
        for row in (upper, np.minimum(upper + 1, height - 1))
    )
    return np.asarray((1 - down) * above + down * below)

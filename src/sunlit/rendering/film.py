"""The sums that make a picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

_FARTHEST_STAND_IN = 4  # Pixels.


class Film:
    """For each pixel, the sums over its first `counts` samples. Pixels run along rows."""

    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.counts = np.zeros(width * height, np.int32)
        self.radiance = np.zeros((width * height, 3))
        self.weight = np.zeros(width * height)
        self.coverage = np.zeros(width * height)

    def spp(self) -> float:
        mean = float(self.counts.mean())
        return int(mean) if mean.is_integer() else mean

    def add(self, assignments: NDArray[Any], tallies: NDArray[Any]) -> None:
        """Take in the results for some pixels, which are in rising order."""
        where = pixels_of(assignments)
        arrays: list[NDArray[Any]] = [self.radiance, self.weight, self.coverage, self.counts]
        terms = tallies["radiance"], tallies["weight"], tallies["coverage"], assignments["samples"]
        before = [array[where].copy() for array in arrays]
        try:
            for array, term in zip(arrays, terms, strict=True):
                array[where] += term
        except KeyboardInterrupt:  # A checkpoint follows, and must not hold half an update.
            for array, old in zip(arrays, before, strict=True):
                array[where] = old
            raise

    def rgb(self) -> NDArray[np.float32]:
        return self._mean(self.radiance)

    def picture(
        self, page: Sequence[float] | None
    ) -> tuple[NDArray[np.float32], NDArray[np.float32] | None]:
        """The colours, and the alpha if there is a page. A caustic that brightens it is added."""
        rgb = self.rgb()
        if page is None:
            return rgb, None
        coverage = self._mean(self.coverage[:, None])
        # The negative lobes of a filter take from the colours too.
        excess = np.where((rgb >= 0).all(axis=2, keepdims=True), -coverage, 0).clip(0)
        return rgb + excess * np.array(page, np.float32), coverage[..., 0].clip(0, 1)

    def _mean(self, sums: NDArray[np.float64]) -> NDArray[np.float32]:
        sums = sums.reshape(self.height, self.width, -1)
        weight = self.weight.reshape(self.height, self.width, 1)
        # Under a filter with negative lobes, a few samples can cancel. Neighbours then stand in.
        for _ in range(_FARTHEST_STAND_IN):
            cancelled = (weight == 0) & (self.counts.reshape(weight.shape) > 0)
            if not cancelled.any():
                break
            sums, weight = (np.where(cancelled, _around(each), each) for each in (sums, weight))
        means = np.empty(sums.shape, np.float32)
        np.divide(sums, np.where(weight == 0, np.inf, weight), out=means)
        return means


def _around(image: NDArray[np.float64]) -> NDArray[np.float64]:
    windows = sliding_window_view(np.pad(image, [(1, 1), (1, 1), (0, 0)]), (3, 3), axis=(0, 1))
    return np.asarray(windows.sum(axis=(3, 4)))


def pixels_of(assignments: NDArray[Any]) -> slice | NDArray[Any]:
    """Nearly always a slice, which is far quicker to index with."""
    pixels: NDArray[Any] = assignments["pixel"]
    first = int(pixels[0])
    last = int(pixels[-1])
    return slice(first, last + 1) if last - first + 1 == len(pixels) else pixels

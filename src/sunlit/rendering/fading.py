"""Shadows that die away toward a picture's edges, so that on a page it shows no frame."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sunlit.kernels.transport.view import Quantity, View
from sunlit.rendering.result import Result

MAX_REACH = 0.5

_MAX_SAMPLES = 64


def surface_coverage(
    view: View, spp: int, expose: Callable[[View, int], NDArray[np.float32]]
) -> NDArray[np.float32]:
    """At any hit, the barycentrics add up to 1."""
    shares = expose(replace(view, quantity=Quantity.BARYCENTRICS), min(spp, _MAX_SAMPLES))
    return np.asarray(shares.sum(axis=2).clip(0, 1))


def faded(result: Result, coverage: NDArray[np.float32], reach: float) -> Result:
    """`coverage` is the share of each pixel that shows a surface, and that share stays.

    `reach` is a share of the picture's width, and of its height.
    """
    if page := result.page:
        return faded(result.lifted(), coverage, reach).over(page.color)
    if result.alpha is None:
        return result
    rows, columns = (_ramp(size, reach) for size in coverage.shape)
    loss = (1 - np.outer(rows, columns)).astype(np.float32)
    alpha = result.alpha - loss * (result.alpha - coverage).clip(0)
    rgb = result.rgb * np.where(coverage > 0, 1, 1 - loss)[..., None]
    return replace(result, rgb=rgb, alpha=alpha)


def _ramp(size: int, reach: float) -> NDArray[np.float64]:
    inward = np.minimum(np.arange(size), np.arange(size)[::-1])
    share = np.minimum(inward / (reach * size), 1)
    return np.asarray(share**2 * (3 - 2 * share))

"""Shadows that die away toward a picture's edges, so that on a page it shows no frame."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sunlit.rendering.result import Result


def faded(result: Result, coverage: NDArray[np.float32], reach: float) -> Result:
    """`coverage` is about the share of each pixel that shows a surface, and that share stays.

    `reach` is a share of the picture's width, and of its height.
    """
    if page := result.page:
        lifted = replace(result, rgb=result.rgb - page.light(), alpha=page.cover, page=None)
        return faded(lifted, coverage, reach).over(page.color)
    if result.alpha is None:
        return result
    rows, columns = (_ramp(size, reach) for size in coverage.shape)
    # Coverage is too low at creases, so it only tells about pixels that are mostly bare.
    is_bare = (coverage < 0.5) & (result.alpha < 1)
    loss = np.where(is_bare, 1 - np.outer(rows, columns), 0).astype(np.float32)
    alpha = result.alpha - loss * (result.alpha - coverage).clip(0)
    rgb = result.rgb * np.where(coverage > 0, 1, 1 - loss)[..., None]
    return replace(result, rgb=rgb, alpha=alpha)


def _ramp(size: int, reach: float) -> NDArray[np.float64]:
    inward = np.minimum(np.arange(size), np.arange(size)[::-1])
    share = np.minimum(inward / (reach * size), 1)
    return np.asarray(share**2 * (3 - 2 * share))

"""Pixel filters as tables to draw from."""

import functools

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.kernels.transport.view import FilterCell
from sunlit.scene.camera import (
    BoxFilter,
    GaussianFilter,
    LanczosFilter,
    MitchellFilter,
    PixelFilter,
    TentFilter,
)

_CELLS = 1024
_LANCZOS_CELLS = 8192  # A cell has one sign, so each of its many zeros costs part of a cell.
_STEPS = 16  # For each cell.


@functools.lru_cache(maxsize=8)
def pack_filter(pixel_filter: PixelFilter) -> Buffer[FilterCell]:
    """Cut the filter's profile into cells of equal absolute weight."""
    count = _LANCZOS_CELLS if isinstance(pixel_filter, LanczosFilter) else _CELLS
    steps = np.linspace(-pixel_filter.radius, pixel_filter.radius, _STEPS * count + 1)
    weights = np.abs(profile(pixel_filter, (steps[1:] + steps[:-1]) / 2))
    cumulative = np.concatenate([[0], np.cumsum(weights)])
    # Trimming the ends keeps the outermost cells off any stretch where the filter has died out.
    edges = np.interp(np.linspace(1e-7, 1 - 1e-7, count + 1), cumulative / cumulative[-1], steps)
    cells = types.zeros(FilterCell, count)
    cells.array["start"] = edges[:-1]
    cells.array["width"] = np.diff(edges)
    cells.array["sign"] = np.where(profile(pixel_filter, (edges[1:] + edges[:-1]) / 2) < 0, -1, 1)
    if isinstance(pixel_filter, LanczosFilter):  # Side by side, negative cells are well stratified.
        cells.array.sort(order=["sign", "start"])
    return cells


def profile(pixel_filter: PixelFilter, offsets: NDArray[np.float64]) -> NDArray[np.float64]:
    """The filter's weight along one axis, within its radius."""
    x: NDArray[np.float64] = np.abs(offsets)
    match pixel_filter:
        case BoxFilter():
            return np.ones_like(x)
        case TentFilter(radius):
            return radius - x
        case GaussianFilter(radius, stddev):
            return np.exp(-0.5 * (x / stddev) ** 2) - float(np.exp(-0.5 * (radius / stddev) ** 2))
        case MitchellFilter(radius, b, c):
            x = 2 * x / radius
            inner = [12 - 9 * b - 6 * c, -18 + 12 * b + 6 * c, 0, 6 - 2 * b]
            outer = [-b - 6 * c, 6 * b + 30 * c, -12 * b - 48 * c, 8 * b + 24 * c]
            return np.where(x < 1, np.polyval(inner, x), np.polyval(outer, x))
        case LanczosFilter(_, tau):
            return np.sinc(x) * np.sinc(x / tau)

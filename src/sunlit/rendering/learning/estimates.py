"""From each cell's `Sums` to what it advises. Cells with few notes lean on their districts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_WEIGHT, _SQUARED_WEIGHT, _LIGHT, _SQUARED_LIGHT, _COST = range(5)
# A cell that has not met its rare, bright rays hears of its neighbours', at this weight.
_HEARSAY = 0.015
# What is known of the whole scene counts as this many rays in a district, and that in a cell.
_SCENE_RAYS = 0.2
_DISTRICT_RAYS = 0.5
_TINY = 1e-300
_HUGE = 1e30


def set_demands(
    demands: NDArray[Any], sums: NDArray[Any], districts: NDArray[Any], price: float
) -> None:
    """Where nothing is known, paths neither end nor split."""
    pooled = sums + _HEARSAY * _by_district(sums, districts)
    means = pooled / pooled[:, [_WEIGHT]].clip(_TINY)
    square = means[:, _SQUARED_LIGHT]
    variance = (square - means[:, _LIGHT] ** 2).clip(0)
    price_here = price / np.sqrt(means[:, _COST].clip(1))
    survival = np.where(pooled[:, _WEIGHT] > 0, np.sqrt(square) * price_here, _HUGE)
    demands["survival"] = np.fmin(survival, _HUGE)
    demands["splitting"] = np.fmin(np.sqrt(variance) * price_here, _HUGE)


def gains_of(sums: NDArray[Any], districts: NDArray[Any]) -> NDArray[np.float32]:
    """For each cell and option, a root mean square. Only their ratios within a cell count."""
    sums = np.fmin(sums, _HUGE, dtype=float)
    whole = sums.sum(axis=0)
    squares = whole[:, _SQUARED_LIGHT] / whole[:, _WEIGHT].clip(_TINY)
    for each, rays in (_by_district(sums, districts), _SCENE_RAYS), (sums, _DISTRICT_RAYS):
        totals = each.sum(axis=1, keepdims=True)
        one_ray = totals[..., _SQUARED_WEIGHT] / totals[..., _WEIGHT].clip(_TINY)
        prior = rays * one_ray + _TINY**0.5
        squares = (each[..., _SQUARED_LIGHT] + prior * squares) / (each[..., _WEIGHT] + prior)
    gains = np.sqrt(squares)
    return np.asarray(gains / gains.max(axis=1, keepdims=True, initial=_TINY), np.float32).ravel()


def _by_district(sums: NDArray[Any], districts: NDArray[Any]) -> NDArray[np.float64]:
    """For each cell, the sums of its whole district."""
    totals = np.zeros((districts.max() + 1, *sums.shape[1:]))
    np.add.at(totals, districts, sums.astype(float))
    return totals.take(districts, axis=0)

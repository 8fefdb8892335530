"""Grouping rows that are equal, and nodes that are linked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def connected(count: int, first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.intp]:
    """For each of `count` nodes, the least one that these edges link it to.

    Trees are hooked together and then flattened, in rounds (Shiloach and Vishkin 1982).
    """
    roots = np.arange(count)
    while (is_open := first != second).any():
        first, second = (each[is_open] for each in (first, second))
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(higher := roots[roots], roots):
            roots = higher
        first, second = (roots[each] for each in (first, second))
    return roots


def connected_vertices(count: int, triangles: NDArray[Any]) -> NDArray[np.intp]:
    """For each of `count` vertices, the least one of its connected piece."""
    return connected(count, triangles[:, [0, 0]].ravel(), triangles[:, 1:].ravel())


def distinct_rows(rows: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """As `numpy.unique` along the first axis with its inverse, in a fraction of the time."""
    order = np.lexsort(rows.T)
    ordered = rows[order]
    is_new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    numbers = np.empty(len(rows), np.intp)
    numbers[order] = np.cumsum(is_new) - 1
    return ordered[is_new], numbers


def sort_in_place(keys: NDArray[np.int64]) -> NDArray[np.int64]:
    """And give their stable order, several times as quickly as `argsort`.

    No key may be negative, and each must leave bits enough for an index beside it.
    """
    bits = len(keys).bit_length()
    keys <<= bits
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & (1 << bits) - 1
    keys >>= bits
    return order


def boxes_by_group(
    corners: NDArray[np.float64], groups: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The lower and upper bounds of each group, given a group's number for each row of corners."""
    lower = np.full((3, groups.max() + 1), np.inf)
    upper = -lower
    for axis, corner in np.ndindex(3, corners.shape[1]):
        np.minimum.at(lower[axis], groups, corners[:, corner, axis])
        np.maximum.at(upper[axis], groups, corners[:, corner, axis])
    return lower.T, upper.T

"""Accessors as arrays."""

import functools
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.storage import Storage

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4"}
_FLOAT = {5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessors:
    """Reads each accessor once. The arrays are shared, so they must not be written to."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._array = functools.cache(self._read)

    def read(
        self, user: Entry, key: str, widths: Collection[int], count: int | None = None
    ) -> NDArray[Any]:
        """The rows of the accessor that `user` names at `key`."""
        return shaped(self._array(user.target(key, "accessors")), user, key, widths, count)

    def _read(self, accessor: Entry) -> NDArray[Any]:
        dtype = np.dtype(accessor.choice("componentType", _COMPONENTS | _FLOAT))
        shape = accessor.integer("count"), accessor.choice("type", _WIDTHS)
        stored = self._rows(accessor, dtype, *shape) if "bufferView" in accessor else None
        sparse = accessor.child("sparse")
        places, values = self._changes(sparse, dtype, *shape) if sparse else (None, None)
        self.storage.reserve(shape[0] * shape[1], accessor)
        rows = np.zeros(shape, dtype) if stored is None else stored.copy()
        if places is not None:
            rows[places] = values
        return normalized(rows, accessor)

    def _changes(
        self, sparse: Entry, dtype: np.dtype[Any], count: int, width: int
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        indices = sparse.child("indices")
        changed = sparse.integer("count")
        index_type = np.dtype(indices.choice("componentType", _COMPONENTS))
        places = self._rows(indices, index_type, changed, 1)[:, 0]
        check_indices(places, count, indices, "elements")
        return places, self._rows(sparse.child("values"), dtype, changed, width)

    def _rows(self, user: Entry, dtype: np.dtype[Any], count: int, width: int) -> NDArray[Any]:
        content = self.storage.view(user)
        size = width * dtype.itemsize
        view = user.target("bufferView", "bufferViews")
        start = user.integer("byteOffset", 0)
        stride = view.integer("byteStride", 0) or size
        if stride < size:
            raise user.error(f"its elements have {size} bytes, but lie only {stride} apart")
        if count == 0:
            return np.zeros((0, width), dtype)
        if (end := start + (count - 1) * stride + size) > len(content):
            raise user.error(
                f"its {count:,} elements end at byte {end:,}, "
                f"but {view.place} has only {len(content):,}"
            )
        return np.ndarray((count, width), dtype, content, start, (stride, dtype.itemsize))


def normalized(rows: NDArray[Any], accessor: Entry) -> NDArray[Any]:
    """Whole numbers as fractions, if the accessor says so."""
    return as_fractions(rows) if accessor.flag("normalized") else rows


def as_fractions(rows: NDArray[Any]) -> NDArray[Any]:
    if rows.dtype.kind == "f":
        return rows
    fractions: NDArray[Any] = np.maximum(rows / np.float32(np.iinfo(rows.dtype).max), -1)
    return fractions


def shaped(
    rows: NDArray[Any], user: Entry, key: str, widths: Collection[int], count: int | None
) -> NDArray[Any]:
    """Check that `rows` have one of the `widths`, and that there are `count` if that is given."""
    if rows.shape[1] not in widths:
        needed = " or ".join(map(str, widths))
        raise user.error(f"{key} must have {needed} components, not {rows.shape[1]}")
    if count not in (None, len(rows)):
        raise user.error(f"{key} must have {count:,} elements, not {len(rows):,}")
    return rows


def check_indices(indices: NDArray[Any], count: int, user: Entry, things: str) -> None:
    if indices.dtype.kind == "f":
        raise user.error(f"indices of {things} must be whole numbers")
    for index in indices.min(initial=0), indices.max(initial=0):
        if indices.size and not 0 <= int(index) < count:
            raise user.error(f"index {index} is out of range: there are {count:,} {things}")

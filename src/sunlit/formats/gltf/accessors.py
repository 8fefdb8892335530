"""Accessors as arrays."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.storage import Storage

_INTEGERS: dict[int, np.dtype[Any]] = {
    5120: np.dtype("i1"),
    5121: np.dtype("u1"),
    5122: np.dtype("<i2"),
    5123: np.dtype("<u2"),
    5124: np.dtype("<i4"),
    5125: np.dtype("<u4"),
}
_COMPONENTS = _INTEGERS | {5126: np.dtype("<f4")}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessors:
    """Reads each accessor once. The arrays are shared, so they must not be written to."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._arrays: dict[Entry, NDArray[Any]] = {}

    def read(
        self, user: Entry, key: str, widths: Collection[int], count: int | None = None
    ) -> NDArray[Any]:
        """The rows of the accessor that `user` names at `key`."""
        accessor = user.target(key, "accessors")
        if (rows := self._arrays.get(accessor)) is None:
            rows = self._arrays[accessor] = self._read(accessor)
        return shaped(rows, user, key, widths, count)

    def _read(self, accessor: Entry) -> NDArray[Any]:
        dtype = accessor.choice("componentType", _COMPONENTS)
        count = accessor.integer("count")
        width = accessor.choice("type", _WIDTHS)
        stored = self._rows(accessor, dtype, count, width) if "bufferView" in accessor else None
        changes = None
        if "sparse" in accessor and (sparse := accessor.child("sparse")):
            changes = self._changes(sparse, dtype, count, width)
        self.storage.reserve(count * width, accessor)
        rows = np.zeros((count, width), dtype) if stored is None else stored
        if changes is not None:
            places, values = changes
            rows = rows.copy()
            rows[places] = values
        return normalized(rows, accessor)

    def _changes(
        self, sparse: Entry, dtype: np.dtype[Any], count: int, width: int
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        indices = sparse.child("indices")
        changed = sparse.integer("count")
        index_type = indices.choice("componentType", _INTEGERS)
        places = self._rows(indices, index_type, changed, 1)[:, 0]
        check_indices(places, count, indices, "elements")
        return places, self._rows(sparse.child("values"), dtype, changed, width)

    def _rows(self, user: Entry, dtype: np.dtype[Any], count: int, width: int) -> NDArray[Any]:
        view = user.target("bufferView", "bufferViews")
        content = self.storage.content(view)
        size = width * dtype.itemsize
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
    least = 0 if indices.dtype.kind == "u" else indices.min(initial=0)
    for index in least, indices.max(initial=0):
        if indices.size and not 0 <= int(index) < count:
            raise user.error(f"index {index} is out of range: there are {count:,} {things}")

"""A NanoVDB grid of floats as an array (Museth 2021).

Under its root are nodes of 32³ slots, then nodes of 16³, then leaves of 8³ voxels. A slot holds
one value for all of its space, or where a child lies, counted in bytes from its parent.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.formats.grids.grid import Grid, adopted, around_indices, check_shape
from sunlit.scene import transforms

_TREE = 672  # Bytes of the grid's header.
_LEAF_SIDE = 8
_ROOT_SLOT_SIDE = 4096


def _layout(size: int, **fields: tuple[int, Any]) -> np.dtype[Any]:
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype({"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": size})


def _node(side: int) -> np.dtype[Any]:
    mask_size = side**3 // 8
    table = 64 + 2 * mask_size
    slots = _layout(8, value=(0, "<f4"), child=(0, "<i8")), (side,) * 3
    children = 32 + mask_size, ("u1", mask_size)
    return _layout(table + 8 * side**3, children=children, slots=(table, slots))


_HEADER = _layout(
    _TREE + 64, linear=(384, ("<f8", (3, 3))), shift=(528, ("<f8", 3)), root=(_TREE + 24, "<i8")
)
_ROOT = _layout(64, bounds=(0, ("<i4", (2, 3))), count=(24, "<u4"), background=(28, "<f4"))
_ROOT_SLOT = _layout(32, key=(0, "<u8"), child=(8, "<i8"), value=(20, "<f4"))
_UPPER = _node(32)
_LOWER = _node(16)
_LEAF_VALUES = 96  # Bytes into a leaf.
_LEAF_SIZE = _LEAF_VALUES + 4 * _LEAF_SIDE**3
_DAMAGED = "the grid's tree is damaged"


def dense(data: bytes) -> Grid:
    tree = _Tree(data)
    [header] = tree.records(0, _HEADER)
    values, low, high = tree.unpacked(_TREE + int(header["root"]))
    index_to_world = transforms.identity()
    index_to_world[:3, :3] = header["linear"]
    index_to_world[:3, 3] = header["shift"]
    with np.errstate(all="ignore"):  # A `Volume` refuses what is not finite.
        return Grid(adopted(values), index_to_world @ around_indices(low, high))


class _Tree:
    """Places are (x, y, z), in leaves from the array's corner."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._unread = len(data)
        self._blocks = np.empty((0,) * 6, np.float32)  # By leaf, and then by voxel; x is first.

    def records(self, offset: int, layout: np.dtype[Any], count: int = 1) -> NDArray[Any]:
        """No more is read than the grid holds, so nodes that share a child cannot multiply work."""
        size = layout.itemsize * count
        self._unread -= size
        if self._unread < 0 or not 0 <= offset <= len(self._data) - size:
            raise SceneError(_DAMAGED)
        return np.frombuffer(self._data, layout, count, offset)

    def unpacked(self, offset: int) -> tuple[NDArray[np.float32], NDArray[Any], NDArray[Any]]:
        """The [z, y, x] values of whole leaves, and the indices of the first and the last."""
        [root] = self.records(offset, _ROOT)
        bounds = root["bounds"].astype(np.int64)
        if (bounds[0] > bounds[1]).any():  # No voxel is active.
            bounds[:] = 1
        first, last = np.add(bounds, [[-1], [1]]) // _LEAF_SIDE
        x, y, z = (last - first + 1).tolist()
        shape = [each * _LEAF_SIDE for each in (z, y, x)]
        check_shape(shape)
        values = np.full(shape, root["background"], np.float32)
        split = values.reshape(z, _LEAF_SIDE, y, _LEAF_SIDE, x, _LEAF_SIDE)
        self._blocks = split.transpose(4, 2, 0, 5, 3, 1)
        slots = self.records(offset + _ROOT.itemsize, _ROOT_SLOT, int(root["count"]))
        side = _ROOT_SLOT_SIDE // _LEAF_SIDE
        for key, child, value in {each[0]: each for each in slots.tolist()}.values():
            corner = _corner_of(key) // _LEAF_SIDE - first
            if child:
                self._upper(offset + child, corner)
            else:
                self._fill(corner, side, value)
        return values, first * _LEAF_SIDE, (last + 1) * _LEAF_SIDE - 1

    def _upper(self, offset: int, corner: NDArray[Any]) -> None:
        slots, is_child, places = self._slots(offset, _UPPER, corner, 16)
        for slot, has_child, place in zip(slots, is_child, places, strict=True):
            if has_child:
                self._lower(offset + int(slot["child"]), place)
            else:
                self._fill(place, 16, slot["value"])

    def _lower(self, offset: int, corner: NDArray[Any]) -> None:
        slots, is_child, places = self._slots(offset, _LOWER, corner, 1)
        self._blocks[*places[~is_child].T] = slots["value"][~is_child, None, None, None]
        self._blocks[*places[is_child].T] = self._leaves(slots["child"][is_child], offset)

    def _slots(
        self, offset: int, layout: np.dtype[Any], corner: NDArray[Any], side: int
    ) -> tuple[NDArray[Any], NDArray[np.bool_], NDArray[Any]]:
        """Those of a node that reach into the array, whether each has a child, and their places."""
        [node] = self.records(offset, layout)
        places = corner + side * np.indices(node["slots"].shape).reshape(3, -1).T
        is_inside = ((places > -side) & (places < self._blocks.shape[:3])).all(axis=1)
        is_child = np.unpackbits(node["children"], bitorder="little").astype(bool)
        return node["slots"].ravel()[is_inside], is_child[is_inside], places[is_inside]

    def _leaves(self, children: NDArray[Any], parent: int) -> NDArray[np.float32]:
        is_right = (children >= -parent) & (children <= len(self._data) - _LEAF_SIZE - parent)
        if not is_right.all() or ((children + parent) % 4).any():
            raise SceneError(_DAMAGED)
        floats = np.frombuffer(self._data, "<f4", len(self._data) // 4)
        runs = np.lib.stride_tricks.sliding_window_view(floats, _LEAF_SIDE**3)
        starts = (children + parent + _LEAF_VALUES) // 4
        return np.reshape(runs[starts], (-1, _LEAF_SIDE, _LEAF_SIDE, _LEAF_SIDE))

    def _fill(self, corner: NDArray[Any], side: int, value: float) -> None:
        spans = np.maximum([corner, corner + side], 0).T.tolist()
        self._blocks[*(slice(*each) for each in spans)] = value


def _corner_of(key: int) -> NDArray[np.int64]:
    """A root's slot is named by the top 20 bits of each of its indices."""
    tops = np.array([key >> 42, key >> 21, key], np.uint64) & np.uint64(2**20 - 1)
    return (tops.astype(np.uint32) << 12).view(np.int32).astype(np.int64)

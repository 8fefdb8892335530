"""Undoing the filters, which leave an element's size as it is."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.formats.meshopt.streams import Bytes


def _octahedral(rows: Bytes) -> Bytes:
    stored = _quadruples(rows, "i", 4, 8)
    flat = stored[:, :2] / np.maximum(stored[:, 2:3], np.float32(1))
    height = 1 - np.abs(flat).sum(axis=1, keepdims=True)
    vectors = np.hstack([flat - np.copysign(np.minimum(height, 0), flat), height])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.hstack([_quantized(vectors, stored.dtype), stored[:, 3:]]).view(np.uint8)


def _quaternion(rows: Bytes) -> Bytes:
    """The largest component is left out, and the last number says which that is."""
    stored = _quadruples(rows, "i", 8)
    others = stored[:, :3] / (np.float32(math.sqrt(2)) * (stored[:, 3:] | 3))
    largest = np.sqrt(np.maximum(1 - np.vecdot(others, others), 0))
    order = (np.arange(4) - stored[:, 3:]) % 4
    components = np.take_along_axis(np.column_stack([largest, others]), order, axis=1)
    return _quantized(components, stored.dtype).view(np.uint8)


def _exponential(rows: Bytes) -> Bytes:
    if rows.shape[1] % 4:
        raise SceneError("byteStride must be a multiple of 4")
    words = rows.view("<i4")
    with np.errstate(over="ignore"):
        return np.asarray(np.ldexp((words << 8 >> 8).astype("<f4"), words >> 24)).view(np.uint8)


def _color(rows: Bytes) -> Bytes:
    """From YCoCg. The highest bit of alpha marks the scale of all four."""
    stored = _quadruples(rows, "u", 4, 8)
    luma, marked = stored[:, [0, 3]].T.astype(np.int32)
    orange, green = _quadruples(rows, "i", 4, 8)[:, 1:3].T
    full = np.maximum((1 << np.frexp(marked)[1]) - 1, 1)
    alpha = marked & full >> 1
    colors = [luma + orange - green, luma + green, luma - orange - green, alpha << 1 | alpha & 1]
    return _quantized(np.column_stack(colors) / full[:, None], stored.dtype).view(np.uint8)


def _quadruples(rows: Bytes, kind: str, *strides: int) -> NDArray[Any]:
    if (stride := rows.shape[1]) not in strides:
        raise SceneError(f"byteStride must be {' or '.join(map(str, strides))}, not {stride}")
    return rows.view(f"<{kind}{stride // 4}")


def _quantized(fractions: NDArray[Any], kind: np.dtype[Any]) -> NDArray[Any]:
    limits = np.iinfo(kind)
    return np.ascontiguousarray(np.rint(fractions * limits.max).clip(limits.min, limits.max), kind)


FILTERS: dict[str, Callable[[Bytes], Bytes]] = {
    "NONE": lambda rows: rows,
    "OCTAHEDRAL": _octahedral,
    "QUATERNION": _quaternion,
    "EXPONENTIAL": _exponential,
    "COLOR": _color,
}

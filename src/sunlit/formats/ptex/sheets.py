"""A Ptex file as one image."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.ptex.files import PtexFile

# The corners of a face, from which its edges start. The first comes again.
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
_OUTWARD = np.array([(0, -1), (1, 0), (0, 1), (-1, 0)])


class Sheet(NamedTuple):
    """`corners` and `sizes` place each face in `pixels`, whose rows run with v."""

    pixels: NDArray[Any]
    corners: NDArray[np.int64]
    sizes: NDArray[np.int64]

    def cells(self) -> NDArray[np.int32]:
        """As an `Atlas` takes them."""
        return np.hstack([self.corners, self.sizes], dtype=np.int32)


def sheet_of(file: PtexFile) -> Sheet:
    """Each face has a margin of one texel from its neighbours, so that filtering leaves no seam."""
    corners, (width, height) = _shelved(file.sizes + 2)
    sheet = Sheet(np.zeros((height, width, file.channels), file.dtype), corners + 1, file.sizes)
    for (x, y), texels in zip(sheet.corners.tolist(), file.texels(), strict=True):
        square = _unfolded(texels) if file.has_triangles else texels
        sheet.pixels[y : y + len(square), x : x + square.shape[1]] = square
    for edge in range(4):
        _fill_margins(sheet, file, edge)
    return sheet


def _shelved(sizes: NDArray[np.int64]) -> tuple[NDArray[np.int64], tuple[int, int]]:
    """The corners of boxes that are packed in rows of one height, and the size of the whole."""
    width = max(math.isqrt(int(sizes.prod(axis=1).sum())), int(sizes[:, 0].max()))
    corners = np.empty_like(sizes)
    top = 0
    for height in np.unique(sizes[:, 1]).tolist():
        members = np.flatnonzero(sizes[:, 1] == height)
        widths = sizes[members, 0]
        shelves, lefts = np.divmod(np.cumsum(widths) - widths, width)
        corners[members] = np.column_stack([lefts, top + shelves * height])
        top += (int(shelves[-1]) + 1) * height
    return corners, (int((corners + sizes)[:, 0].max()), top)


def _unfolded(texels: NDArray[Any]) -> NDArray[Any]:
    """Each square is two of a triangle's texels, which are stored mirrored about its long edge."""
    mean = (texels.astype(np.float32) + texels[::-1, ::-1].swapaxes(0, 1)) / 2
    return np.asarray(np.rint(mean) if texels.dtype.kind == "u" else mean)


def _fill_margins(sheet: Sheet, file: PtexFile, edge: int) -> None:
    """Along one edge of each face, and at the corner where it ends."""
    lengths = file.sizes[:, edge % 2] + 1
    faces = np.repeat(np.arange(len(lengths)), lengths)
    steps = np.arange(len(faces)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    shares = (steps + 0.5) / (lengths[faces] - 1)
    x, y = (_at_edge(sheet, faces, edge, shares) + _OUTWARD[edge]).T
    is_corner = shares > 1
    x[is_corner] += _OUTWARD[(edge + 1) % 4, 0]
    y[is_corner] += _OUTWARD[(edge + 1) % 4, 1]
    is_joined = _is_joined(file, edge)[faces]
    columns, rows = _at_edge(
        sheet,
        np.where(is_joined, file.neighbours[faces, edge], faces),
        np.where(is_joined, file.neighbour_edges[faces, edge], edge),
        np.where(is_joined, 1 - shares, shares),
    ).T
    sheet.pixels[y, x] = sheet.pixels[rows, columns]


def _is_joined(file: PtexFile, edge: int) -> NDArray[np.bool_]:
    """Which faces blend into their neighbours. One texel that stands for many must not."""
    others = file.neighbours[:, edge]
    is_whole = (file.sizes == file.stated_sizes).all(axis=1)
    is_alike = file.is_subface == file.is_subface[others]
    return np.asarray((others >= 0) & is_whole & is_alike & (not file.has_triangles))


def _at_edge(
    sheet: Sheet, faces: NDArray[Any], edges: Any, shares: NDArray[np.float64]
) -> NDArray[np.int64]:
    """The texels that lie these shares of the way along some edges."""
    uvs = _CORNERS[edges] + (_CORNERS[edges + 1] - _CORNERS[edges]) * shares[:, None]
    sizes = sheet.sizes[faces]
    return np.asarray(sheet.corners[faces] + np.clip((uvs * sizes).astype(np.int64), 0, sizes - 1))

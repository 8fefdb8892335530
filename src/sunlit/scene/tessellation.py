"""Triangles for flat faces and for surfaces of revolution."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.scene.shapes import Mesh

SEGMENTS = 128
"""To a whole turn. An outline is then within 0.03% of its circle: 0.3 pixels in 1,000."""

_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_HALVES = np.array([[0, 1, 2], [0, 2, 3]])


def squares(centres: ArrayLike, across: ArrayLike, along: ArrayLike) -> Mesh:
    """A square for each row, which reaches from its centre by `across` in u and `along` in v.

    Each faces away from the origin or, if it lies through that, has u to the right and v up.
    """
    middle, u, v = (np.reshape(each, (-1, 1, 3)) for each in (centres, across, along))
    corners = middle + (2 * _SQUARE[:, :1] - 1) * u + (2 * _SQUARE[:, 1:] - 1) * v
    is_mirrored = np.vecdot(np.cross(u, v), middle)[..., None] < 0
    halves = np.where(is_mirrored, _HALVES[:, ::-1], _HALVES)
    triangles: NDArray[Any] = halves + 4 * np.arange(len(corners))[:, None, None]
    uvs: NDArray[Any] = np.tile(_SQUARE, (len(corners), 1))
    face_ids = np.arange(len(corners), dtype=np.int32).repeat(2)
    return Mesh(corners.reshape(-1, 3), triangles.reshape(-1, 3), uvs=uvs, face_ids=face_ids)


def filled_circle() -> Mesh:
    """The unit disk, facing +Z, in the square of UVs around it.

    Each round of triangles halves the edges of the last, so a few hold nearly all the area.
    """
    outline = _circle(360, SEGMENTS)[:-1]
    strides = 2 ** np.arange(SEGMENTS.bit_length() - 3, -1, -1)
    rounds = [np.arange(0, SEGMENTS, 2 * step)[:, None] + step * np.arange(3) for step in strides]
    positions = np.column_stack([outline.real, outline.imag, np.zeros(SEGMENTS)])
    triangles = np.concatenate(rounds, dtype=np.int32) % np.int32(SEGMENTS)
    uvs = (positions[:, :2] + 1) / 2
    return Mesh(positions, triangles, uvs=uvs.astype(np.float32), face_ids=0 * triangles[:, 0])


def revolved(
    points: ArrayLike, normals: ArrayLike | None, v: ArrayLike, degrees: float,
    segments: int = SEGMENTS,
) -> Mesh:  # fmt: skip
    """A curve of (n, 3) points, turned about +Z while u goes from 0 to 1.

    Its front is the side from which u runs to the right while the curve runs up.
    """
    turns = _circle(degrees, segments)
    curve = np.asarray(points, np.float64)
    grid = np.arange(len(curve) * len(turns), dtype=np.int32).reshape(len(curve), -1)
    cells = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1)
    has_length = np.hypot(curve[:, 0], curve[:, 1]) > 0  # Unlike the edges at a pole.
    lower = cells[has_length[:-1]][..., _HALVES[0]]
    upper = cells[has_length[1:]][..., _HALVES[1]]
    numbers = cells[..., 0]
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, len(turns)), v), axis=-1, dtype=np.float32)
    return Mesh(
        _turned(curve, turns),
        np.concatenate([lower, upper]).reshape(-1, 3),
        None if normals is None else _turned(np.asarray(normals), turns).astype(np.float32),
        uvs.reshape(-1, 2),
        face_ids=np.append(numbers[has_length[:-1]], numbers[has_length[1:]]),
    )


def joined(parts: Sequence[Mesh]) -> Mesh:
    """One mesh from some that have UVs and `face_ids`. Those without normals stay flat."""
    starts = np.cumsum([0, *(len(each.positions) for each in parts)])
    triangles = [each.triangles + start for each, start in zip(parts, starts, strict=False)]
    face_ids = [each.face_ids + start for each, start in zip(parts, starts, strict=False)]
    normals = [0 * each.positions if each.normals is None else each.normals for each in parts]
    return Mesh(
        np.concatenate([each.positions for each in parts]),
        np.concatenate(triangles),
        np.concatenate(normals, dtype=np.float32),
        np.concatenate([np.asarray(each.uvs) for each in parts]),
        face_ids=np.concatenate(face_ids),
    )


def steps(degrees: float, segments: int = SEGMENTS) -> int:
    """How many segments an arc takes."""
    return max(1, math.ceil(segments * degrees / 360 - 1e-9))


def _circle(degrees: float, segments: int) -> NDArray[np.complex128]:
    """Rounded, so that a whole turn ends on its start and all machines hash it alike."""
    angles = np.linspace(0, math.radians(degrees), steps(degrees, segments) + 1)
    return np.asarray(np.round(np.exp(1j * angles), 10) + 0.0)


def _turned(vectors: NDArray[Any], turns: NDArray[np.complex128]) -> NDArray[np.float64]:
    x, y, z = vectors.T[..., None]
    around = (x + 1j * y) * turns + 0.0
    return np.stack(np.broadcast_arrays(around.real, around.imag, z), axis=-1).reshape(-1, 3)

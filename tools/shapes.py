"""Simple meshes, for examples and tests."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit import Mesh

Array = NDArray[np.float64]


def quad(**fields: Any) -> Mesh:
    """The square from -1 to 1 in X and Y, facing +Z."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    positions = np.pad(2 * corners - 1, [(0, 0), (0, 1)])
    return Mesh(positions, [[0, 1, 2], [0, 2, 3]], uvs=corners, **fields)


def cube(*, inward: bool = False, **fields: Any) -> Mesh:
    """The flat-shaded cube from -1 to 1."""
    positions = 2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1
    lower = np.array([[0, 1, 3, 2], [0, 4, 5, 1], [0, 2, 6, 4]])
    faces = np.concatenate([lower, 7 - lower[:, ::-1]])
    triangles = np.concatenate([faces[:, [0, 1, 2]], faces[:, [0, 2, 3]]])
    return Mesh(positions, triangles[:, ::-1] if inward else triangles, **fields)


def sphere(rings: int = 24, **fields: Any) -> Mesh:
    """The smooth unit sphere, with u around Y and v from bottom to top."""

    def point(u: Array, v: Array) -> tuple[Array, Array]:
        radius = np.sin(np.pi * np.minimum(v, 1 - v))
        turn = 2 * np.pi * (u % 1)
        position = np.stack(
            [-radius * np.sin(turn), -np.cos(np.pi * v), -radius * np.cos(turn)], -1
        )
        return position, position

    return surface(point, 2 * rings, rings, **fields)


def backdrop(**fields: Any) -> Mesh:
    """A floor at Y = 0 that sweeps up into a wall at Z = -6."""

    def point(u: Array, v: Array) -> tuple[Array, Array]:
        angle = np.pi / 2 * np.clip(1.125 * v - 0.0625, 0, 1)
        y = 3 - 3 * np.cos(angle) + 12 * (v == 1)
        z = -3 - 3 * np.sin(angle) + 15 * (v == 0)
        return np.stack([40 * u - 20, y, z], -1), np.stack(
            [0 * u, np.cos(angle), np.sin(angle)], -1
        )

    return surface(point, 1, 18, **fields)


def surface(
    point: Callable[[Array, Array], tuple[Array, Array]], columns: int, rows: int, **fields: Any
) -> Mesh:
    """A grid of the positions and normals that `point` gives over the unit square."""
    u, v = np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1))
    positions, normals = point(u.ravel(), v.ravel())
    first = np.arange(u.size).reshape(u.shape)[:-1, :-1].reshape(-1, 1, 1)
    triangles = (first + np.array([[0, 1, columns + 2], [0, columns + 2, columns + 1]])).reshape(
        -1, 3
    )
    return Mesh(positions, triangles, normals, np.column_stack([u.ravel(), v.ravel()]), **fields)


def write_obj(path: Path, mesh: Mesh, number: str = "%.5g") -> None:
    columns = {"v": mesh.positions, "vt": mesh.uvs, "vn": mesh.normals}
    corner = "/".join("" if rows is None else "%d" for rows in columns.values()).rstrip("/")
    with path.open("w", newline="\n") as file:
        for keyword, rows in columns.items():
            if rows is not None:
                np.savetxt(
                    file, rows.round(9) + 0.0, " ".join([keyword, *[number] * rows.shape[1]])
                )
        indices = np.repeat(mesh.triangles + 1, corner.count("%"), axis=1)
        np.savetxt(file, indices, " ".join(["f", *[corner] * 3]))

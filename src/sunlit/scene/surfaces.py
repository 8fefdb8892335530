"""A surface through a grid of points."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sunlit.errors import SceneError
from sunlit.scene.attributes import flat_colors
from sunlit.scene.shapes import Mesh
from sunlit.scene.vectors import unmasked


def Surface(
    x: ArrayLike, y: ArrayLike, z: ArrayLike, *, colors: Any = None, angle: float | None = 60,
    **fields: Any,
) -> Mesh:  # fmt: skip
    """A mesh of quads through a grid of points, as for Matplotlib's `plot_surface`.

    `x`, `y` and `z` are broadcast to one shape of rows and columns, and `colors` has that shape
    too. If `x` and `y` are both flat, they are the places of `z`'s columns and rows.

    A point that is not finite or is masked leaves a hole. u runs along the rows, and v from the
    first row to the last. The mesh is `smoothed` by `angle`, unless that is `None`. `fields` are
    those of `Mesh`.
    """
    grid = _grid(x, y, z)
    rows, columns, _ = grid.shape
    positions = grid.reshape(-1, 3)
    numbers = np.arange(len(positions)).reshape(rows, columns)
    corners = numbers[:-1, :-1], numbers[:-1, 1:], numbers[1:, 1:], numbers[1:, :-1]
    quads = np.dstack(corners).reshape(-1, 4)
    is_known = np.isfinite(positions).all(axis=1)
    positions[~is_known] = np.nan_to_num(positions[is_known.argmax()], posinf=0, neginf=0)
    uvs = np.dstack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows)))
    if isinstance(colors, np.ndarray) and colors.dtype.kind == "U":
        colors = colors.ravel()
    elif isinstance(colors, np.ndarray) and colors.shape[:-1] == (rows, columns):
        colors = flat_colors(colors)
    fields = {"uvs": uvs.reshape(-1, 2), "colors": colors} | fields
    mesh = Mesh(positions, quads[is_known[quads].all(axis=1)], **fields)
    return mesh if angle is None or mesh.normals is not None else mesh.smoothed(angle)


def _grid(x: Any, y: Any, z: Any) -> Any:
    requirement = "x, y and z must be numbers that broadcast to at least 2 rows and 2 columns"
    try:
        x, y, z = (np.asarray(unmasked(each)) for each in (x, y, z))
        if x.ndim == y.ndim == 1 and z.ndim != 1:  # Three flat ones are points, and no grid.
            y = y[:, None]
        grid = np.stack(np.broadcast_arrays(x, y, z), axis=-1, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise SceneError(f"{requirement}: {error}") from None
    if grid.ndim != 3 or min(grid.shape) < 2:
        raise SceneError(f"{requirement}, not to the shape {grid.shape[:-1]}")
    return grid

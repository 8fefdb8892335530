"""`<volume>`: the inputs of a medium, which may vary in space."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sunlit.formats.grids.grid import Grid, box
from sunlit.formats.grids.vol import read_vol
from sunlit.formats.mitsuba.colors import SPECTRA, read_color
from sunlit.formats.mitsuba.nodes import Builders, Node
from sunlit.scene import arrays, transforms
from sunlit.scene.transforms import Matrix

_INTERPOLATIONS = {"trilinear": "linear", "nearest": "nearest"}


class Field(NamedTuple):
    """A grid, or with no `interpolation` a constant, whose grid is its colour in one cell."""

    grid: Grid
    interpolation: str | None = None

    @property
    def color(self) -> NDArray[np.float64]:
        """Of a constant."""
        return np.array(self.grid.values[0, 0, 0], float)


def field(node: Node, name: str, default: ArrayLike, most: float) -> Field:
    """An input that is from 0 to `most` everywhere."""
    found = node.child("volume", _VOLUMES, name)
    found = found or _constant(_color(node, name, default), transforms.identity())
    for extreme in arrays.extremes(found.grid.values):
        if not 0 <= extreme <= most:
            raise node.error(f'must have its "{name}" from 0 to {most:g}, not {extreme:g}')
    return found


def _color(node: Node, name: str, default: ArrayLike) -> Any:
    written = read_color(node, name, is_bounded=False) or node.child("texture", SPECTRA, name)
    return default if written is None else written.value


def _constant(color: ArrayLike, to_world: Matrix) -> Field:
    return Field(Grid(np.broadcast_to(np.asarray(color, float), (1, 1, 1, 3)), to_world))


def _place(node: Node) -> Matrix:
    to_world = node.transform()
    if np.linalg.matrix_rank(to_world[:3, :3]) < 3:
        raise node.error("has no volume, as its transform flattens it")
    return to_world


def _constant_volume(node: Node) -> Field:
    return _constant(_color(node, "value", 1.0), _place(node))


def _grid_volume(node: Node) -> Field:
    node.ignore("raw", "accel", "max_value", "send_data")
    node.word("wrap_mode", ("clamp", "repeat", "mirror"), "clamp")
    interpolation = _INTERPOLATIONS[node.word("filter_type", _INTERPOLATIONS, "trilinear")]
    grid = node.file((".vol",), read_vol)
    if node.is_legacy:
        grid = _on_corners(node, grid)
    elif not node.flag("use_grid_bbox"):
        grid = grid._replace(to_world=transforms.identity())
    return Field(grid.moved(_place(node)), interpolation)


def _on_corners(node: Node, grid: Grid) -> Grid:
    """0.6 puts the outer values on the faces of the box, so their cells reach half out of it."""
    low = node.vector("min")
    high = node.vector("max")
    if low and high:
        if not np.less(low.value, high.value).all():
            raise high.error('above "min" along each axis')
        grid = grid._replace(to_world=box(low.value, high.value))
    steps = np.array(grid.values.shape[2::-1]) - 1
    margin = np.where(steps, 0.5 / np.maximum(steps, 1), 0)
    return grid._replace(to_world=grid.to_world @ box(-margin, 1 + margin))


def _cache(node: Node) -> Field:
    """0.6's, which only makes another volume faster."""
    if (nested := node.child("volume", _VOLUMES)) is None:
        raise node.error("needs a <volume>")
    node.ignore("block_size", "voxel_width", "memory_limit")
    return nested._replace(grid=nested.grid.moved(_place(node)))


_VOLUMES: Builders[Field] = {
    "gridvolume": _grid_volume,
    "constvolume": _constant_volume,
    "volcache": _cache,
}

"""Volumes: their voxels, and the coarse cells that bound them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.errors import SceneError
from sunlit.kernels.media import records
from sunlit.kernels.media.records import CELL_MARGIN, Cell, Stop
from sunlit.scene.media import MAX_VOXELS, Volume

MAX_CONTRAST = 1e4
"""The most by which the optical depth of a voxel may differ from that of those around it."""

_FINEST_CELL = 4  # In voxels.
_MOST_CELLS = 64  # Along each axis.
_GLOW_SAMPLES = 16  # At least, along a glowing volume's diagonal.


class PackedVolumes(NamedTuple):
    volumes: Buffer[records.Volume]
    voxels: Buffer[float]
    cells: Buffer[Cell]
    stops: Buffer[Stop]


class _Range(NamedTuple):
    """For each cell."""

    least: NDArray[Any]
    most: NDArray[Any]


def pack_volumes(volumes: Sequence[Volume], origin: NDArray[np.float64]) -> PackedVolumes:
    """Volumes that share an array share its voxels."""
    grids = {id(grid): grid for each in volumes for grid in _grids_of(each).values()}
    ends = np.cumsum([0, *(grid.size for grid in grids.values())])
    if ends[-1] > MAX_VOXELS:
        raise SceneError(f"the volumes hold {ends[-1]:,} numbers; the limit is {MAX_VOXELS:,}")
    firsts = dict(zip(grids, ends, strict=False))
    table = types.zeros(records.Volume, len(volumes))
    cells = _Shelf(Cell)
    stops = _Shelf(Stop)
    for row, volume in zip(table.array, volumes, strict=True):
        row["corner"] = volume.to_world[:3, 3] - origin
        row["inverse"] = tuple(np.linalg.inv(volume.to_world[:3, :3]).T)
        row["is_nearest"] = volume.interpolation == "nearest"
        for name, grid in _grids_of(volume).items():
            row[name] = grid.shape[2::-1], firsts[id(grid)], 3 if grid.ndim == 4 else 1
        bounds = _cells_of(volume)
        row["cells"] = bounds.shape[::-1]
        row["first_cell"] = cells.add(bounds.ravel())
        row["first_stop"] = stops.add(_stops_of(volume))
        row["stops"] = len(volume.transfer or ())
    voxels = [grid.ravel() for grid in grids.values()] or [np.zeros(0, np.float32)]
    joined = voxels[0] if len(voxels) == 1 else np.concatenate(voxels)
    return PackedVolumes(table, Buffer(joined), cells.buffer(), stops.buffer())


class _Shelf:
    """Rows that are added run by run. Equal runs are stored once."""

    def __init__(self, kind: type) -> None:
        self._dtype = types.dtype_of(kind)
        self._starts: dict[bytes, int] = {}
        self._count = 0

    def add(self, rows: NDArray[Any]) -> int:
        start = self._starts.setdefault(rows.tobytes(), self._count)
        self._count = max(self._count, start + len(rows))
        return start

    def buffer(self) -> Buffer[Any]:
        return Buffer(np.frombuffer(bytearray().join(self._starts), self._dtype))


def _grids_of(volume: Volume) -> dict[str, NDArray[np.float32]]:
    grids = {"density": volume.density, "color": volume.color, "emission": volume.emission}
    return {name: grid for name, grid in grids.items() if grid is not None}


def _stops_of(volume: Volume) -> NDArray[Any]:
    rows = [(value, density, color) for value, color, density in volume.transfer or ()]
    return np.array(rows, types.dtype_of(Stop))


def _cells_of(volume: Volume) -> NDArray[Any]:
    """As a [z, y, x] array."""
    voxels = np.max([grid.shape[:3] for grid in _grids_of(volume).values()], axis=0)
    counts = np.minimum(-(-voxels // _FINEST_CELL), _MOST_CELLS)
    density = _range_of(volume.density, counts)
    if volume.transfer:
        density = _transferred(density, _stops_of(volume))
    medium = volume.medium
    extinction = np.add(medium.absorption, medium.scattering).max()
    residual = extinction * (density.most - density.least)
    sides = np.linalg.norm(volume.to_world[:3, :3], axis=0)[::-1]
    _check_contrast(volume, residual.max() * (sides / voxels).max())

    majorant = extinction * density.most
    if np.any(medium.emission):
        glow = density if volume.emission is None else _range_of(volume.emission, counts)
        rate = max(1 / (sides / counts).mean(), _GLOW_SAMPLES / np.linalg.norm(sides))
        majorant = np.maximum(majorant, rate * (glow.most > 0))
    cells = np.zeros(counts, types.dtype_of(Cell))
    cells["majorant"] = majorant
    cells["residual"] = residual
    cells["least"] = density.least
    cells["clearance"] = _clearances(majorant == 0)
    return cells


def _check_contrast(volume: Volume, depth: float) -> None:
    """Null collisions take time in proportion to it."""
    if depth > MAX_CONTRAST:
        name = f"the volume {volume.name!r}" if volume.name else "a volume"
        raise SceneError(
            f"{name} has voxels with an optical depth of {depth:.3g} beside thinner ones; the"
            f" limit is {MAX_CONTRAST:g}, and 10 is opaque. Scale down its density or its medium"
        )


def _range_of(grid: NDArray[np.float32], counts: NDArray[Any]) -> _Range:
    return _Range(_reduced(np.minimum, grid, counts), _reduced(np.maximum, grid, counts))


def _reduced(extreme: np.ufunc, grid: NDArray[Any], counts: NDArray[Any]) -> NDArray[Any]:
    """Over all voxels that a point of each cell may be interpolated from."""
    for axis, count in enumerate(counts):
        slabs = np.moveaxis(grid, axis, 0)
        scale = len(slabs) / count
        starts = np.floor((np.arange(count) - CELL_MARGIN) * scale - 0.5).astype(int).clip(0)
        ends = np.floor((np.arange(count) + 1 + CELL_MARGIN) * scale + 1.5).astype(int)
        runs = zip(starts, ends, strict=True)
        grid = np.stack([extreme.reduce(slabs[start:end]) for start, end in runs], axis)
    return np.asarray(extreme.reduce(grid, 3) if grid.ndim == 4 else grid, float)


def _transferred(field: _Range, stops: NDArray[Any]) -> _Range:
    """A piecewise linear function has its extremes at the ends of a range, or at stops within."""
    ends = [np.interp(each, stops["value"], stops["density"]) for each in field]
    least = np.minimum(*ends)
    most = np.maximum(*ends)
    for value, density, _ in stops:
        is_within = (field.least <= value) & (value <= field.most)
        np.minimum(least, density, out=least, where=is_within)
        np.maximum(most, density, out=most, where=is_within)
    return _Range(least, most)


def _clearances(is_empty: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Chebyshev's distance to a cell that is not empty, less one."""
    clearances = np.zeros(is_empty.shape, np.int32)
    for _ in range(max(is_empty.shape)):
        for axis in range(3):
            padded = np.pad(np.moveaxis(is_empty, axis, 0), [(1, 1), (0, 0), (0, 0)], "edge")
            is_empty = np.moveaxis(padded[:-2] & padded[1:-1] & padded[2:], 0, axis)
        if not is_empty.any():
            break
        clearances += is_empty
    return clearances

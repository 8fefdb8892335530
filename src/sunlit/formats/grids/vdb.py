"""OpenVDB's files, through its own Python module, which conda-forge and Debian have."""

import importlib
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from sunlit.errors import SceneError
from sunlit.files.sources import blaming, excerpt, reading
from sunlit.formats.binary import skip, unpack
from sunlit.formats.grids.grid import (
    MAX_GRID_BYTES,
    Grid,
    adopted,
    around_indices,
    check_shape,
    chosen_name,
)
from sunlit.scene import transforms

_MAGIC = b" BDV"
_OLDEST = 222
_MODULES = "openvdb", "pyopenvdb"  # Its name changed with version 12.
_CHANNELS = {"float": (), "double": (), "vec3s": (3,)}
_SLAB = 8  # Voxels, the side of a leaf.


def read_vdb(path: Path, name: str | None = None) -> Grid:
    """The box around its active voxels, with a border of the background."""
    with reading(path, MAX_GRID_BYTES) as file, blaming(path):
        _check_whole(file)
        openvdb = _openvdb()
        try:
            names = [each.name for each in openvdb.readAllGridMetadata(str(path))]
            return _dense(openvdb.read(str(path), chosen_name(names, name)))
        except (OSError, RuntimeError, LookupError, TypeError, MemoryError, UnicodeError) as error:
            raise SceneError(f"OpenVDB cannot read it: {excerpt(str(error))}") from None


def _check_whole(file: BinaryIO) -> None:
    """Follow its table of grids, since OpenVDB spends gigabytes on a file that is cut short."""
    if file.read(len(_MAGIC)) != _MAGIC:
        raise SceneError("not an OpenVDB file")
    version, has_offsets = unpack(file, "<4xI8x?36x")
    if version < _OLDEST:
        raise SceneError(f"version {version} is not supported; Sunlit reads {_OLDEST} and later")
    if not has_offsets:  # It was written as a stream.
        return
    for _ in range(*unpack(file, "<I")):
        _skip_strings(file, 3)  # A name, a type and a value of metadata.
    for _ in range(*unpack(file, "<I")):
        _skip_strings(file, 3)  # A grid's name, its type and its parent.
        (end,) = unpack(file, "<16xQ")
        skip(file, end - file.tell())


def _skip_strings(file: BinaryIO, count: int) -> None:
    for _ in range(count):
        skip(file, *unpack(file, "<I"))


def _openvdb() -> Any:
    for name in _MODULES:
        with suppress(ImportError):
            return importlib.import_module(name)
    raise SceneError(
        "reading it needs OpenVDB's Python module: install openvdb from conda-forge, "
        "or python3-openvdb from Debian"
    )


def _dense(sparse: Any) -> Grid:
    if sparse.valueTypeName not in _CHANNELS:
        raise SceneError(f"the grid holds {sparse.valueTypeName}; Sunlit reads floats and colours")
    if not sparse.transform.isLinear:
        raise SceneError("a grid with a frustum transform is not supported")
    bounds = sparse.evalActiveVoxelBoundingBox() if sparse.activeVoxelCount() else np.zeros((2, 3))
    low, high = np.add(bounds, [[-1], [1]]).astype(np.int64)
    x, y, z = (high - low + 1).tolist()
    channels = _CHANNELS[sparse.valueTypeName]
    check_shape((z, y, x, *channels))
    values = np.empty((z, y, x, *channels), np.float32)
    for start in range(0, z, _SLAB):  # OpenVDB fills arrays as [x, y, z].
        slab = np.empty((x, y, min(_SLAB, z - start), *channels), np.float32)
        sparse.copyToArray(slab, np.add(low, (0, 0, start)).tolist())
        values[start : start + _SLAB] = slab.swapaxes(0, 2)
    origin, *ends = (sparse.transform.indexToWorld(each) for each in np.eye(4, 3, -1).tolist())
    index_to_world = transforms.identity()
    index_to_world[:3] = np.column_stack([*np.subtract(ends, origin), origin])
    return Grid(adopted(values), index_to_world @ around_indices(low, high))

"""A file of voxels as a `Volume`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sunlit.errors import SceneError
from sunlit.files.sources import blaming
from sunlit.formats.grids.grid import Grid
from sunlit.formats.grids.npy import read_npy
from sunlit.formats.grids.nvdb import read_nvdb
from sunlit.formats.grids.vdb import read_vdb
from sunlit.formats.grids.vol import read_vol
from sunlit.formats.text.names import printable
from sunlit.scene import checks
from sunlit.scene.media import Medium, Volume

_WHITE_SMOKE = Medium(scattering=1.0)
_WITH_ONE_GRID: dict[str, Callable[[Path], Grid]] = {".vol": read_vol, ".npy": read_npy}
_WITH_NAMED_GRIDS: dict[str, Callable[[Path, str | None], Grid]] = {
    ".vdb": read_vdb,
    ".nvdb": read_nvdb,
}


def load_volume(
    path: str | os.PathLike[str],
    medium: Medium = _WHITE_SMOKE,
    *,
    grid: str | None = None,
    **fields: Any,
) -> Volume:
    """Read a grid of densities (.vol, .npy, .vdb, .nvdb), which scale a `medium`.

    The volume is where the file puts it, or else in the unit cube. `grid` names one of a file's
    several grids; by default it is "density", or the only one. `fields` are those of `Volume`.
    """
    checks.optional(checks.text)("grid", grid)
    file = Path(path)
    found = _read_grid(file, grid)
    with blaming(file):
        defaults: dict[str, Any] = {"to_world": found.to_world, "name": printable(file.stem)}
        return Volume(found.values, medium, **defaults | fields)


def _read_grid(file: Path, name: str | None) -> Grid:
    suffix = file.suffix.lower()
    if suffix in _WITH_NAMED_GRIDS:
        return _WITH_NAMED_GRIDS[suffix](file, name)
    if suffix not in _WITH_ONE_GRID:
        known = ", ".join([*_WITH_ONE_GRID, *_WITH_NAMED_GRIDS])
        raise SceneError(f"{file}: unknown volume format; expected a file ending in {known}")
    if name is not None:
        raise SceneError(f"{file}: a {suffix} file has one grid, with no name")
    return _WITH_ONE_GRID[suffix](file)

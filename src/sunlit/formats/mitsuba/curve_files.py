"""The files of `linearcurve`, `bsplinecurve` and 0.6's `hair`."""

from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import Location, blaming, reading
from sunlit.formats.binary import check_left, unpack
from sunlit.formats.text.blocks import MAX_FILE_BYTES, Block, split_blocks
from sunlit.formats.text.words import Statements
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.curves import MAX_POINTS

_BINARY_HAIR = b"BINARY_HAIR"
_TOO_MANY = f"the strands pass the limit of {MAX_POINTS:,} points"


class Strands(NamedTuple):
    """A row for each point, and how many points each strand has."""

    rows: NDArray[np.float64]
    counts: NDArray[np.intp]


def read_curves(path: Path) -> Strands:
    """x, y, z and a radius on each line. An empty line ends a strand."""
    with reading(path, MAX_FILE_BYTES) as file:
        return _read_text(file, path, 4)


def read_hair(path: Path) -> Strands:
    """The same with no radius, as text or in binary."""
    with reading(path, MAX_FILE_BYTES) as file:
        if file.read(len(_BINARY_HAIR)) == _BINARY_HAIR:
            with blaming(path):
                return _read_binary(file)
        file.seek(0)
        return _read_text(file, path, 3)


def _read_text(file: BinaryIO, path: Path, width: int) -> Strands:
    rows = [np.empty((0, width))]
    lines = [np.empty(0, np.intp)]
    total = 0
    for block in split_blocks(file, Location(path, 1)):
        values, numbers = _points_of(block, width)
        rows.append(values)
        lines.append(numbers)
        total += len(values)
        if total > MAX_POINTS:
            raise block.start.error(_TOO_MANY)
    starts = np.flatnonzero(np.diff(np.concatenate(lines), prepend=-1) > 1)
    return Strands(np.concatenate(rows), np.diff(starts, append=total))


def _points_of(block: Block, width: int) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """With the number of each one's line."""
    lines = Statements.of(block)
    lines.whole().refuse(lines.counts < width - 1, f"a point needs {width} numbers, not {{}}")
    words = lines.words[(lines.firsts[:, None] + np.arange(width)).ravel()]
    values, is_number = words.floats()
    is_right = is_number & (np.abs(values) <= MAX_COORDINATE)
    words.refuse(~is_right, f"expected a number within ±{MAX_COORDINATE:g}, but found {{}}")
    return values.reshape(-1, width), block.lines(lines.words.starts[lines.firsts])


def _read_binary(file: BinaryIO) -> Strands:
    """An infinity stands before the first point of a strand."""
    (count,) = unpack(file, "<I")
    if count > MAX_POINTS:
        raise SceneError(_TOO_MANY)
    check_left(file, 12 * count)
    data = file.read(16 * count)
    values = np.frombuffer(data, "<f4", len(data) // 4)
    is_mark = np.isinf(values)
    coordinates = values[~is_mark][: 3 * count]
    marks = np.flatnonzero(is_mark)
    starts, misplaced = np.divmod(marks - np.arange(len(marks)), 3)
    if len(coordinates) < 3 * count or misplaced.any() or np.isnan(coordinates).any():
        raise SceneError("the file is cut short, or damaged")
    starts = np.union1d(starts[starts < count], np.arange(min(count, 1)))
    return Strands(coordinates.reshape(-1, 3).astype(float), np.diff(starts, append=count))

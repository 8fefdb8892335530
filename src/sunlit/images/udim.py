"""Finding the tiles of a UDIM set."""

import re
from pathlib import Path

from sunlit.files.folders import Folder
from sunlit.files.sources import UnreadableFileError

_TOKEN = re.compile(r"<udim>|%\(udim\)d", re.IGNORECASE)
_FIRST = 1001


def find_tiles(path: Path) -> dict[int, Path] | None:
    """The files that a name with `<UDIM>` stands for, by tile from 0; `None` for any other name."""
    before, *after = _TOKEN.split(path.name, maxsplit=1)
    if not after:
        return None
    pattern = re.compile(f"{re.escape(before)}(1[0-9]{{3}}){re.escape(after[0])}")
    names = Folder(path.parent).search(pattern.pattern, is_pattern=True)
    matches = ((pattern.fullmatch(name), path.parent / name) for name in names)
    tiles = {
        int(match[1]) - _FIRST: file for match, file in matches if match and int(match[1]) >= _FIRST
    }
    if not tiles:
        raise UnreadableFileError(path, "no tile of this UDIM set was found")
    return tiles

"""An item's folder, and the records that tell which of its files are results.

Only what a record names is ever removed, for users keep masks and models of their own there.
"""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from sunlit.files.atomic import remove_all_drafts, replacing

MANIFEST = "transforms.json"
"""Written last, so that it marks a finished item."""

_OUTDATED = "outdated.json"
_PLANNED = ".unfinished"  # Lists the results before any is written, in case the run is killed.
_RESULT = re.compile(r"(\w+/)*\w+\.\w+", re.ASCII)
_PICTURE = re.compile(r"[0-9]{3,}\.(png|jpg|ppm|exr)")
# Gaussian splatting makes the second from the first, and then never reads the first again.
_DERIVED = {"sparse/0/points3D.txt": "sparse/0/points3D.ply"}


def begin(folder: Path, files: Collection[str]) -> None:
    """Make the folder ready for these files, without the results of an earlier order."""
    if wrong := [name for name in files if not _RESULT.fullmatch(name)]:
        raise OSError(0, "not the name of a result", wrong[0])
    folder.mkdir(exist_ok=True)
    _clear(folder)
    _plan(folder, files)
    for each in _folders_of(files):
        (folder / each).mkdir(parents=True, exist_ok=True)


def finish(folder: Path, manifest: dict[str, Any], warnings: list[str]) -> None:
    """Mark an item whose results are in place as finished."""
    complete = manifest | {"sizes": sizes_of(folder, _planned(folder)), "warnings": warnings}
    with replacing(folder / MANIFEST) as draft:
        draft.write_text(json.dumps(complete, indent=1))
    (folder / _PLANNED).unlink()


def withdraw(folder: Path) -> None:
    """After a failure. Earlier results may be all that is left of an input, so they stay."""
    with suppress(OSError):
        if (folder / MANIFEST).exists():
            (folder / MANIFEST).replace(folder / _OUTDATED)
        elif not (folder / _OUTDATED).exists():
            _clear(folder)
            folder.rmdir()


def collect(folder: Path) -> dict[str, bytes]:
    """The results of an item that is all but finished."""
    return {name: (folder / name).read_bytes() for name in _planned(folder)}


def store(folder: Path, files: dict[str, bytes]) -> None:
    begin(folder, files)
    for name, content in files.items():
        with replacing(folder / name) as draft:
            draft.write_bytes(content)


def sizes_of(folder: Path, files: Collection[str]) -> dict[str, int]:
    return {name: (folder / name).stat().st_size for name in files}


def _clear(folder: Path) -> None:
    recorded = [*_planned(folder), *_recorded(folder / MANIFEST), *_recorded(folder / _OUTDATED)]
    files = {name for name in recorded if _RESULT.fullmatch(name)}
    files |= {_DERIVED[name] for name in files & _DERIVED.keys()}
    files |= {each.name for each in folder.iterdir() if _PICTURE.fullmatch(each.name)}
    if files:
        _plan(folder, sorted(files))
    for name in MANIFEST, _OUTDATED, *files:
        (folder / name).unlink(missing_ok=True)
    for each in sorted(_folders_of(files), reverse=True):
        remove_all_drafts(folder / each)
        with suppress(OSError):  # It holds something else.
            (folder / each).rmdir()
    (folder / _PLANNED).unlink(missing_ok=True)


def _plan(folder: Path, files: Collection[str]) -> None:
    with replacing(folder / _PLANNED) as draft:
        draft.write_text("\n".join(files))


def _planned(folder: Path) -> list[str]:
    with suppress(FileNotFoundError):
        return (folder / _PLANNED).read_text(errors="replace").split()
    return []


def _recorded(manifest: Path) -> list[str]:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        return [*json.loads(manifest.read_bytes())["sizes"].keys()]
    return []


def _folders_of(files: Collection[str]) -> set[PurePosixPath]:
    return {each for name in files for each in PurePosixPath(name).parents[:-1]}

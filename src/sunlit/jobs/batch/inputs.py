"""What an item was made from, as its manifest holds it, and whether that is still so."""

import functools
import os
from pathlib import Path
from typing import Any

from sunlit.files.folders import Folder
from sunlit.files.provenance import Provenance, file_digest

_UNKNOWN = "changed while it was read"


def list_inputs(provenance: Provenance, source: Path) -> dict[str, Any]:
    """Plain data, with paths from the source's folder, so that the two can move together."""
    digests = provenance.digests | dict.fromkeys(provenance.changed_files(), _UNKNOWN)
    named = source.absolute().parent
    real = Path(os.path.realpath(named))

    def place(path: Path) -> str:
        """Links on the way are kept, since they may lead elsewhere next time."""
        return (
            path.relative_to(named).as_posix() if path.is_relative_to(named) else route(path, real)
        )

    return {
        "files": {place(path): digest for path, digest in digests.items()},
        "searches": [
            [place(folder), query, is_pattern, found]
            for (folder, query, is_pattern), found in provenance.searches.items()
        ],
    }


class InputChecker:
    """For one run of a batch, whose items often share folders and files."""

    def __init__(self) -> None:
        self._digest = functools.lru_cache(4096)(file_digest)
        self._folder = functools.lru_cache(64)(Folder)

    def are_unchanged(self, inputs: dict[str, Any], source: Path) -> bool:
        def locate(place: str) -> Path:
            return Path(os.path.realpath(source.parent / place))

        return all(
            self._folder(locate(folder)).search(query, is_pattern=is_pattern) == found
            for folder, query, is_pattern, found in inputs["searches"]
        ) and all(self._digest(locate(file)) == digest for file, digest in inputs["files"].items())


def route(path: Path, folder: Path) -> str:
    """The way from a folder to a path, which is the whole path if that is on another drive."""
    return (
        path if path.anchor != folder.anchor else Path(os.path.relpath(path, folder))
    ).as_posix()

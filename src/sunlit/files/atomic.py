"""Replacing a file so that no reader, and no crash, ever sees half of it."""

import collections
import os
import secrets
import shutil
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PATIENCE_SECONDS = 5.0 if sys.platform == "win32" else 0.0
"""Windows replaces no file that is open, as one briefly is in a viewer or a virus scanner."""

_DRAFT = ".sunlit-"
_RETRY_SECONDS = 0.05


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a new, empty file that takes the place of `path` if the block succeeds."""
    target = Path(os.path.realpath(path))  # Write through a link, as open() would.
    draft = new_draft(target, path.suffix)
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        _replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def new_draft(target: Path, suffix: str = "") -> Path:
    """Make an empty file beside `target`, which `remove_drafts` will know."""
    draft = target.with_name(f"{_draft_prefix(target)}{secrets.token_hex(8)}{suffix}")
    draft.touch(exist_ok=False)
    return draft


@contextmanager
def scratch_file(folder: Path) -> Iterator[BinaryIO]:
    """Where Windows refuses a `TemporaryFile`, that takes the name to be in use, and tries on."""
    draft = new_draft(folder / "scratch")
    try:
        with draft.open("rb+") as file:
            yield file
    finally:
        draft.unlink()


def remove_drafts(*paths: Path) -> None:
    """Clear away what killed processes left while they were replacing these files."""
    prefixes = collections.defaultdict[Path, list[str]](list)
    for target in (Path(os.path.realpath(each)) for each in paths):
        prefixes[target.parent].append(_draft_prefix(target))
    for folder, own in prefixes.items():
        _remove(folder, *own)


def remove_all_drafts(folder: Path) -> None:
    """The same for every file in a folder that no other process writes to."""
    _remove(folder, _DRAFT)


def _replace(draft: Path, target: Path) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(_RETRY_SECONDS)
    draft.replace(target)


def _remove(folder: Path, *prefixes: str) -> None:
    for draft in (each for each in folder.glob(f"{_DRAFT}*") if each.name.startswith(prefixes)):
        with suppress(OSError):
            draft.unlink()


def _draft_prefix(target: Path) -> str:
    return f"{_DRAFT}{zlib.crc32(os.fsencode(target.name)):08x}-"

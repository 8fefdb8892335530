"""Replacing a file so that no reader, and no crash, ever sees half of it."""

import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_DRAFT = ".sunlit-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a new, empty file that takes the place of `path` if the block succeeds."""
    target = Path(os.path.realpath(path))  # Write through a link, as open() would.
    draft = target.with_name(f"{_draft_prefix(target)}{secrets.token_hex(8)}{path.suffix}")
    draft.touch(exist_ok=False)
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Clear away what killed processes left while they were replacing `path`."""
    target = Path(os.path.realpath(path))
    _remove(target.parent, _draft_prefix(target))


def remove_all_drafts(folder: Path) -> None:
    """The same for every file in a folder that no other process writes to."""
    _remove(folder, _DRAFT)


def _remove(folder: Path, prefix: str) -> None:
    for draft in folder.glob(f"{prefix}*"):
        with suppress(OSError):
            draft.unlink()


def _draft_prefix(target: Path) -> str:
    return f"{_DRAFT}{zlib.crc32(os.fsencode(target.name)):08x}-"

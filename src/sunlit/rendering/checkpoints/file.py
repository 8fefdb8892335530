"""A film on disk, with what it is a picture of. docs/long-jobs.md defines the format."""

import json
import math
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sunlit.errors import SceneError
from sunlit.files.atomic import replacing
from sunlit.files.sources import excerpt, reading
from sunlit.rendering.checkpoints.identity import Identity
from sunlit.rendering.checkpoints.lessons import MAX_LESSON_BYTES, lesson_entries, read_lesson
from sunlit.rendering.checkpoints.looks import Change
from sunlit.rendering.film import Film
from sunlit.rendering.learning.lesson import Lesson
from sunlit.scene import checks
from sunlit.scene.camera import MAX_PIXELS
from sunlit.scene.scene import VIEWS

FORMAT = "sunlit checkpoint"
VERSION = 2

_ARRAYS = {"counts": "<i4", "radiance": "<f8", "weight": "<f8", "coverage": "<f8"}
_MAX_HEADER_BYTES = 16 << 20
_BYTES_PER_PIXEL = 44


@dataclass(frozen=True)
class Checkpoint:
    """`seeds` has several entries once checkpoints have been merged."""

    film: Film
    identity: Identity
    seeds: list[int]
    view: str
    lesson: Lesson | None = None

    def write(self, path: Path) -> None:
        """A failure raises `OSError`, and leaves the old file as it was."""
        header = {"format": FORMAT, **_identity_entries(self.identity)}
        header |= {"seeds": self.seeds, "view": self.view}
        arrays = {name: np.asarray(getattr(self.film, name), of) for name, of in _ARRAYS.items()}
        if self.lesson and self.lesson.number:
            header["lesson"], learned = lesson_entries(self.lesson)
            arrays |= learned
        with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            archive.writestr("header.json", json.dumps(header, indent=1))
            for name, array in arrays.items():
                archive.writestr(name, array.ravel().view(np.uint8).data)


def read_checkpoint(path: Path) -> Checkpoint:
    with reading(
        path, MAX_PIXELS * _BYTES_PER_PIXEL + _MAX_HEADER_BYTES + MAX_LESSON_BYTES
    ) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                header = _read_header(archive)
                if header["version"] in range(1, VERSION + 1):
                    return _read_rest(archive, header, path.stat().st_size)
        except (
            zipfile.BadZipFile,
            zlib.error,
            LookupError,
            TypeError,
            ValueError,
            EOFError,
            RuntimeError,
        ) as error:
            raise SceneError(
                f"{path}: not a checkpoint, or a damaged one ({excerpt(str(error))})"
            ) from None
    version = excerpt(str(header["version"]))
    raise SceneError(
        f"{path}: this checkpoint has format version {version}; it needs a newer Sunlit"
    )


def resume(path: Path, identity: Identity, seed: int) -> Checkpoint | None:
    """The render so far, if there is one."""
    if not path.exists():
        return None
    stored = read_checkpoint(path)
    cause = stored.identity.difference(identity)
    if cause is None and stored.seeds != [seed]:
        cause = (
            f"its seed is {stored.seeds[0]}, not {seed}"
            if len(stored.seeds) == 1
            else "it is a merge"
        )
    if cause:
        raise SceneError(f"{path} is from another render: {cause}. Name another checkpoint file")
    return stored


def merge(paths: Sequence[Path]) -> Checkpoint:
    """The sum of renders of one scene with different seeds."""
    total = read_checkpoint(paths[0])
    owners = dict.fromkeys(total.seeds, paths[0])
    identity = total.identity
    for path in paths[1:]:
        other = read_checkpoint(path)
        if cause := other.identity.difference(identity):
            raise SceneError(f"{path} is not of the same render as {paths[0]}: {cause}")
        if shared := owners.keys() & other.seeds:
            seed = min(shared)
            raise SceneError(
                f"{path} and {owners[seed]} both have seed {seed}, so the same samples"
            )
        identity = max(identity, other.identity, key=lambda each: (each.version, each.look))
        owners |= dict.fromkeys(other.seeds, path)
        for name in _ARRAYS:
            getattr(total.film, name)[:] += getattr(other.film, name)
    return Checkpoint(total.film, identity, [*owners], total.view)


def _read_header(archive: zipfile.ZipFile) -> dict[str, Any]:
    with archive.open("header.json") as file:
        header: dict[str, Any] = json.loads(file.read(_MAX_HEADER_BYTES))
    if header["format"] != FORMAT:
        raise ValueError("another format")
    return header


def _identity_entries(identity: Identity) -> dict[str, Any]:
    """A merge of version 1 files is one too, for nothing else is known of its scene."""
    entries = {"version": identity.version, "identity": identity.latest}
    if identity.version > 1:
        entries["version 1 identity"] = identity.parts[1]
        entries["look"] = identity.look
        entries["changes"] = [each._asdict() for each in identity.changes]
    return entries


def _read_identity(header: dict[str, Any]) -> Identity:
    if header["version"] == 1:
        return Identity({1: dict(header["identity"])}, 1, [])
    look = checks.integer(1, 2**31)
    return Identity(
        {2: dict(header["identity"]), 1: dict(header["version 1 identity"])},
        look("look", header["look"]),
        [Change(look("look", each["look"]), str(each["what"])) for each in header["changes"]],
    )


def _read_rest(archive: zipfile.ZipFile, header: dict[str, Any], file_bytes: int) -> Checkpoint:
    size = [
        checks.integer(1, MAX_PIXELS)(side, header["identity"][side])
        for side in ("width", "height")
    ]
    if math.prod(size) * _BYTES_PER_PIXEL > file_bytes:
        raise ValueError("too short for its picture")
    film = Film(*size)
    for name, dtype in _ARRAYS.items():
        array = getattr(film, name)
        with archive.open(
            name
        ) as file:  # Asking for more makes it reach the end, and check the CRC.
            array[:] = np.frombuffer(file.read(array.nbytes + 1), dtype).reshape(array.shape)
    if film.counts.min() < 0:
        raise ValueError("a negative count")
    seeds = checks.each(checks.integer(0, 2**32 - 1))("seeds", header["seeds"])
    view = checks.one_of(VIEWS)("view", header["view"])
    lesson = read_lesson(archive, header["lesson"], film) if "lesson" in header else None
    return Checkpoint(film, _read_identity(header), [*seeds], view, lesson)

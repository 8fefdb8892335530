"""What is left to chance. It follows from the seed and the input, and from nothing else."""

import enum
import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from sunlit.errors import SceneError
from sunlit.files.sources import reading
from sunlit.images.reading import read_header
from sunlit.scene.lights import Environment

_PANORAMAS = ".exr", ".hdr", ".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff"
_LINEAR = ".exr", ".hdr"
_MAX_LIST_BYTES = 64 << 20


class Choice(enum.IntEnum):
    """Each has a stream of its own, so that asking for one does not change another."""

    ENVIRONMENT = 0
    DIRECTION = 1
    DISTANCE = 2


class Draws:
    """An input counts by its name and bytes: many are called model.obj, and any may be moved."""

    def __init__(self, name: str, digest: str | None, seed: int) -> None:
        identity = os.fsencode(f"{name}/{digest}")
        self._entropy = [seed, int.from_bytes(hashlib.sha256(identity).digest())]

    def stream(self, choice: Choice, part: int = 0) -> np.random.Generator:
        return np.random.default_rng(
            np.random.SeedSequence(self._entropy, spawn_key=(choice, part))
        )

    def environment(
        self, files: Sequence[Path], rotation: float | None
    ) -> tuple[Path, Environment]:
        """One of the `files`, turned at random unless it is given a `rotation`."""
        random = self.stream(Choice.ENVIRONMENT)
        drawn = round(360 * random.random(), 3)
        file = files[int(random.integers(len(files)))]
        return file, Environment(file, rotation=drawn if rotation is None else rotation)


def find_environments(paths: Iterable[Path]) -> tuple[Path, ...]:
    """From images, folders of them, and text files that list either. Order does not count."""
    files = {file.absolute() for path in paths for file in _expand(path)}
    for file in files:
        read_header(file)
    return tuple(sorted(files, key=lambda file: (file.name, file)))


def _expand(path: Path) -> list[Path]:
    if path.suffix.lower() != ".txt":
        return _images_in(path)
    with reading(path, _MAX_LIST_BYTES) as file:
        lines = [*map(str.strip, file.read().decode("utf-8-sig", "surrogateescape").splitlines())]
    if not any(lines):
        raise SceneError(f"{path}: it lists no environment")
    return [file for line in lines if line for file in _images_in(path.parent / line)]


def _images_in(path: Path) -> list[Path]:
    """Beside pictures with a high dynamic range, the others are their previews."""
    if not os.path.isdir(path):  # noqa: PTH112
        return [path]
    files = [each for each in path.rglob("[!.]*") if each.is_file()]
    for suffixes in _LINEAR, _PANORAMAS:
        if found := [each for each in files if each.suffix.lower() in suffixes]:
            return found
    raise SceneError(f"{path}: it holds no image to be an environment")

"""What users may say about how a file is to be read."""

import os
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import numpy as np

from sunlit.errors import SceneError, SceneWarning
from sunlit.formats.gltf import LIGHT_UNITS
from sunlit.scene import checks, transforms


class ReadOptions(TypedDict, total=False):
    """Each has a row in `_OPTIONS`. One that is `None` counts as not given."""

    light_units: str
    """Of a glTF file's lights: "gltf", "blender" or "blender-raw". "auto" goes by its writer."""
    defines: Mapping[str, object] | None
    """Values for the `$name` parameters of a Mitsuba scene, or a USD stage's variant sets."""
    project_root: str | os.PathLike[str] | None
    """A folder under which a USD stage may read any layer or image."""
    clip: str | int | Sequence[str | int] | None
    """Which of a glTF file's animations play: by name or number, "all" or "none"."""
    variant: str | None
    """The name of one of a glTF file's sets of materials."""
    up: str | None
    """Which axis of the file is up, "y" or "z". Its coordinates stay as they are."""


class _Option(NamedTuple):
    check: Callable[[str, Any], Any]
    if_unused: str | None = None  # The warning for a format that has no use for it.


def _as_texts(field: str, defines: Mapping[str, object]) -> dict[str, str] | None:
    checks.instance_of(Mapping, "a dictionary")(field, defines)
    if not all(isinstance(name, str) and name for name in defines):
        raise SceneError(f"each name in {field} must be text that is not empty")
    texts = {
        name: " ".join(map(str, value))
        if isinstance(value, tuple | list | np.ndarray)
        else str(value)
        for name, value in defines.items()
    }
    return texts or None


def _as_clips(field: str, clip: Any) -> tuple[str | int, ...]:
    key = checks.instance_of(str | int, "names or numbers")
    keys: tuple[str | int, ...] = checks.each(key)(
        field, clip if isinstance(clip, list | tuple) else [clip]
    )
    return keys


def _as_folder(field: str, value: Any) -> Path:
    folder = Path(checks.instance_of(str | os.PathLike, "a folder")(field, value))
    if not os.path.isdir(folder):  # noqa: PTH112
        raise SceneError(f"{folder}: the project's root must be a folder")
    return folder


_OPTIONS = {
    "project_root": _Option(_as_folder),
    "clip": _Option(_as_clips, "only glTF files have clips; the choice is ignored"),
    "up": _Option(transforms.up_axis),
    "light_units": _Option(checks.one_of(LIGHT_UNITS)),
    "variant": _Option(checks.text, "only glTF files have material variants; the name is ignored"),
    "defines": _Option(
        _as_texts, "only Mitsuba and USD scenes have parameters; the given values are ignored"
    ),
}


def arguments_for(path: Path, taken: Collection[str], given: Mapping[str, Any]) -> dict[str, Any]:
    """Check all that are `given`, and return those that the reader of `path` takes."""
    arguments = {}
    for name, raw in given.items():
        if name not in _OPTIONS:
            raise TypeError(f"unknown option {name!r}; files are read with {', '.join(_OPTIONS)}")
        if raw is None or (value := _OPTIONS[name].check(name, raw)) is None:
            continue
        if name in taken:
            arguments[name] = value
        elif cause := _OPTIONS[name].if_unused:
            warnings.warn(f"{path}: {cause}", SceneWarning, 3)
    return arguments

"""From files to scenes."""

import logging
import os
import pkgutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Unpack

from sunlit.errors import SceneError
from sunlit.formats.nori import read_nori
from sunlit.formats.options import ReadOptions, arguments_for
from sunlit.formats.xml.elements import Element, parse
from sunlit.scene.animation import Animation
from sunlit.scene.scene import Scene


class _Reader(NamedTuple):
    """A function from a path to a `Scene` or an `Animation`, imported when a file needs it."""

    function: str  # Within this package.
    options: tuple[str, ...] = ()  # It gets those that users give, by keyword.


_GLTF = _Reader("gltf:read_gltf", ("light_units", "clip", "variant"))
_PBRT = _Reader("pbrt:read_pbrt")
_USD = _Reader("usd:read_usd", ("defines", "project_root", "up"))

_READERS = {
    ".xml": _Reader("_read_xml", ("defines",)),
    ".pbrt": _PBRT,
    ".pbrt.gz": _PBRT,
    ".in": _Reader("cltracer:read_cltracer"),
    ".gltf": _GLTF,
    ".glb": _GLTF,
    **dict.fromkeys([".usd", ".usda", ".usdc", ".usdz"], _USD),
    ".obj": _Reader("obj:read_obj_scene"),
    ".ply": _Reader("ply:read_ply"),
    ".stl": _Reader("stl:read_stl"),
    ".off": _Reader("off:read_off"),
    ".3mf": _Reader("threemf:read_3mf"),
    ".fbx": _Reader("fbx:read_fbx"),
    ".dae": _Reader("collada:read_collada"),
}
SUFFIXES = frozenset(_READERS)

_log = logging.getLogger(__name__)


def load(path: str | os.PathLike[str], time: float = 0.0, **options: Unpack[ReadOptions]) -> Scene:
    """Read a scene or a model, as it is `time` seconds into its animation.

    The format goes by the file's ending. `ReadOptions` describes the `options`.
    """
    return load_animation(path, **options).at(time)


def load_still(path: str | os.PathLike[str], **options: Unpack[ReadOptions]) -> Scene:
    """For a user who has said nothing of time, and is told if the file has an animation."""
    animation = load_animation(path, **options)
    if animation.duration:
        _log.warning(
            "%s is animated, for %.3g s; this is frame 0. "
            "`sunlit render --frames all` or `sunlit.render_animation` renders the rest",
            path, animation.duration,
        )  # fmt: skip
    return animation.at(0)


def load_animation(path: str | os.PathLike[str], **options: Unpack[ReadOptions]) -> Animation:
    """Read a file with all of its animation. A still file gives one of no duration."""
    file = Path(path)
    if (reader := _READERS.get(suffix_of(file))) is None:
        cause = "is a folder" if os.path.isdir(file) else "unknown scene format"  # noqa: PTH112
        raise SceneError(f"{file}: {cause}; expected a file ending in {', '.join(_READERS)}")
    arguments = arguments_for(file, reader.options, options)
    found = pkgutil.resolve_name(f"{__name__}.{reader.function}")(file, **arguments)
    animation = found if isinstance(found, Animation) else Animation.still(found)
    if up := options.get("up"):
        return replace(animation, pose=lambda time: replace(animation.pose(time), up=up))
    return animation


def is_mitsuba(root: Element) -> bool:
    """Its root states a version. One that has lost that is told by tags that Nori lacks."""
    return "version" in root.attributes or any(
        each.tag in ("sensor", "shape") for each in root.children
    )


def _read_xml(path: Path, defines: Mapping[str, str] | None = None) -> Scene:
    root = parse(path)
    if is_mitsuba(root):
        from sunlit.formats.mitsuba import read_mitsuba  # Slow to import.

        return read_mitsuba(root, defines or {})
    arguments_for(path, (), {"defines": defines})  # Nori has no use for them.
    return read_nori(root)


def suffix_of(path: Path) -> str:
    """The ending that tells a file's format, in lower case. With `.gz` it has two parts."""
    return path.name[len(stem_of(path)) :].lower()


def stem_of(path: Path) -> str:
    """A file's name without that ending."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem

"""Files to scenes and images, and back."""

import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from sunlit.errors import SceneError, SceneWarning
from sunlit.formats.cltracer import read_cltracer
from sunlit.formats.gltf import LIGHT_UNITS, read_gltf
from sunlit.formats.nori import read_nori
from sunlit.formats.obj import read_obj_scene
from sunlit.formats.ply import read_ply
from sunlit.formats.xml.elements import Element, parse
from sunlit.scene import checks
from sunlit.scene.scene import Scene


def is_mitsuba(root: Element) -> bool:
    """Its root states a version. One that has lost that is told by tags that Nori lacks."""
    return "version" in root.attributes or any(
        each.tag in ("sensor", "shape") for each in root.children
    )


def _read_xml(path: Path, defines: Mapping[str, str] | None = None) -> Scene:
    root = parse(path)
    if is_mitsuba(root):
        from sunlit.formats.mitsuba import read_mitsuba  # Slow to import, as is pbrt's.

        return read_mitsuba(root, defines or {})
    _warn_of(defines, path)
    return read_nori(root)


def _read_pbrt(path: Path) -> Scene:
    from sunlit.formats.pbrt import read_pbrt

    return read_pbrt(path)


_READERS: dict[str, Callable[[Path], Scene]] = {
    ".xml": _read_xml,
    ".pbrt": _read_pbrt,
    ".pbrt.gz": _read_pbrt,
    ".in": read_cltracer,
    ".gltf": read_gltf,
    ".glb": read_gltf,
    ".obj": read_obj_scene,
    ".ply": read_ply,
}
SUFFIXES = frozenset(_READERS)


def load(
    path: str | os.PathLike[str],
    *,
    light_units: str = "auto",
    defines: Mapping[str, object] | None = None,
) -> Scene:
    """Read a scene (.xml, .pbrt, .pbrt.gz, .in) or a model (.gltf, .glb, .obj, .ply).

    `light_units` is for the lights of a glTF file: "gltf", "blender" or "blender-raw". With "auto",
    it goes by the program that wrote the file. `defines` gives values to the `$name` parameters of
    a Mitsuba scene.
    """
    checks.one_of(LIGHT_UNITS)("light_units", light_units)
    file = Path(path)
    read = _READERS.get(suffix_of(file))
    texts = _as_texts(defines or {})
    if read is _read_xml:
        return _read_xml(file, texts)
    _warn_of(texts, file)
    if read is read_gltf:
        return read_gltf(file, light_units)
    if read is not None:
        return read(file)
    cause = "is a folder" if os.path.isdir(file) else "unknown scene format"  # noqa: PTH112
    raise SceneError(f"{file}: {cause}; expected a file ending in {', '.join(_READERS)}")


def _as_texts(defines: Mapping[str, object]) -> dict[str, str]:
    checks.instance_of(Mapping, "a dictionary")("defines", defines)
    if not all(isinstance(name, str) and name for name in defines):
        raise SceneError("each name in defines must be text that is not empty")
    return {
        name: " ".join(map(str, value))
        if isinstance(value, tuple | list | np.ndarray)
        else str(value)
        for name, value in defines.items()
    }


def _warn_of(defines: Mapping[str, str] | None, path: Path) -> None:
    if defines:
        cause = "only Mitsuba scenes have parameters; the values that were given are ignored"
        warnings.warn(f"{path}: {cause}", SceneWarning, 3)


def suffix_of(path: Path) -> str:
    """The ending that tells a file's format, in lower case. With `.gz` it has two parts."""
    return path.name[len(stem_of(path)) :].lower()


def stem_of(path: Path) -> str:
    """A file's name without that ending."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem

"""Files to scenes and images, and back."""

import os
from collections.abc import Callable
from pathlib import Path

from sunlit.errors import SceneError
from sunlit.formats.cltracer import read_cltracer
from sunlit.formats.gltf import LIGHT_UNITS, read_gltf
from sunlit.formats.nori import read_nori
from sunlit.formats.obj import read_obj_scene
from sunlit.formats.pbrt import read_pbrt
from sunlit.formats.ply import read_ply
from sunlit.scene import checks
from sunlit.scene.scene import Scene

_READERS: dict[str, Callable[[Path], Scene]] = {
    ".xml": read_nori,
    ".pbrt": read_pbrt,
    ".pbrt.gz": read_pbrt,
    ".in": read_cltracer,
    ".gltf": read_gltf,
    ".glb": read_gltf,
    ".obj": read_obj_scene,
    ".ply": read_ply,
}
SUFFIXES = frozenset(_READERS)


def load(path: str | os.PathLike[str], *, light_units: str = "auto") -> Scene:
    """Read a scene (.xml, .pbrt, .pbrt.gz, .in) or a model (.gltf, .glb, .obj, .ply).

    `light_units` is for the lights of a glTF file: "gltf", "blender" or "blender-raw". With "auto",
    it goes by the program that wrote the file.
    """
    checks.one_of(LIGHT_UNITS)("light_units", light_units)
    file = Path(path)
    read = _READERS.get(suffix_of(file))
    if read is read_gltf:
        return read_gltf(file, light_units)
    if read is not None:
        return read(file)
    cause = "is a folder" if os.path.isdir(file) else "unknown scene format"  # noqa: PTH112
    raise SceneError(f"{file}: {cause}; expected a file ending in {', '.join(_READERS)}")


def suffix_of(path: Path) -> str:
    """The ending that tells a file's format, in lower case. With `.gz` it has two parts."""
    return path.name[len(stem_of(path)) :].lower()


def stem_of(path: Path) -> str:
    """A file's name without that ending."""
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem

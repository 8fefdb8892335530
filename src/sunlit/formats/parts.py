"""Telling the scenes in a folder from the includes and meshes that they are made of."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sunlit.errors import SceneError, SceneWarning
from sunlit.files.sources import files_read
from sunlit.formats import is_mitsuba, suffix_of
from sunlit.formats.mitsuba.document import Document, Plugin
from sunlit.formats.pbrt.mentions import mentioned_files
from sunlit.formats.usd import layers_of
from sunlit.formats.xml.elements import parse
from sunlit.formats.xml.values import STRING


def without_parts(
    files: Sequence[Path],
    defines: Mapping[str, str],
    project_root: str | os.PathLike[str] | None = None,
) -> list[Path]:
    """Those that no scene or stage among them reads. Of a loop of includes, one stays."""
    real = {file: os.path.realpath(file) for file in files}
    parts = set[str]()
    # Scenes mostly lie above their parts, which then need no search of their own.
    for file in sorted(files, key=lambda each: len(each.parts)):
        if real[file] not in parts:
            found = _parts_of(file, defines, Path(project_root) if project_root else None)
            parts |= {os.path.realpath(each) for each in found} - {real[file]}
    return [file for file in files if real[file] not in parts]


def _parts_of(file: Path, defines: Mapping[str, str], project_root: Path | None) -> set[Path]:
    match suffix_of(file):
        case ".usd" | ".usda" | ".usdc":
            return layers_of(file, project_root)
        case ".pbrt" | ".pbrt.gz":
            return mentioned_files(file)
        case ".xml":
            return _mitsuba_parts(file, defines)
    return set()


def _mitsuba_parts(file: Path, defines: Mapping[str, str]) -> set[Path]:
    """What is wrong with the scene is reported when it is rendered."""
    meshes = set[Path]()
    with files_read() as includes, suppress(SceneError), warnings.catch_warnings():
        warnings.simplefilter("ignore", SceneWarning)
        if is_mitsuba(root := parse(file)):
            meshes.update(_mesh_files(Document(root, defines).scene))
    return includes | meshes


def _mesh_files(plugin: Plugin) -> Iterator[Path]:
    if plugin.tag == "shape" and (element := plugin.properties.get("filename")):
        with suppress(SceneError):
            name = STRING.read("filename", element.attribute("value"), element.location)
            yield plugin.search_path.find(name, (".obj", ".ply"))
    for child in plugin.children:
        if child.plugin:
            yield from _mesh_files(child.plugin)

"""The includes and meshes that a scene names, found without building it."""

import re
from contextlib import suppress
from pathlib import Path

from sunlit.errors import SceneError
from sunlit.files.sources import Location
from sunlit.formats.pbrt.scanner import COMMENT, STRING, decoded_name
from sunlit.formats.pbrt.sources import Sources

_STRINGS = re.compile(rb"%b|%b" % (COMMENT, STRING))
_INCLUDES = b'.pbrt"', b'.pbrt.gz"'
_MESHES = b'.ply"', b'.ply.gz"'


def mentioned_files(scene: Path) -> set[Path]:
    """At any depth. What is missing or damaged is passed over."""
    sources = Sources(scene)
    found = set()
    waiting = [scene]
    while waiting:
        path = waiting.pop()
        for quoted in _file_names(sources, path):
            is_include = quoted.lower().endswith(_INCLUDES)
            suffix = ".pbrt" if is_include else ".ply"
            with suppress(SceneError):
                file = sources.find(decoded_name(quoted), (suffix,), Location(path, 1))
                if is_include and file not in found:
                    waiting.append(file)
                found.add(file)
    return found


def _file_names(sources: Sources, path: Path) -> set[bytes]:
    try:
        text = sources.contents(path)
    except SceneError:
        return set()
    strings = (match[0] for match in _STRINGS.finditer(text))
    return {
        each
        for each in strings
        if each.lower().endswith(_INCLUDES + _MESHES) and each.startswith(b'"')
    }

"""Opening a 3MF package, which is a ZIP file.

The library gets a checked copy. On its own, it takes XML that is cut short for a whole model, and
refuses flaws that slicers let pass: missing thumbnails, repeated UUIDs and triangles with no area.
"""

import lzma
import posixpath
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree import ElementTree

from sunlit.errors import SceneError
from sunlit.files.sources import blaming, excerpt, reading
from sunlit.formats.binary import CUT_SHORT, bytes_left
from sunlit.formats.limits import MAX_INFLATED_BYTES, Inflater, check_object_count
from sunlit.formats.models import WholeFile
from sunlit.formats.xml.trees import check_xml, tree_of

_UUID = re.compile(rb':UUID="[^"]*"')
_COLLAPSED = re.compile(rb'<triangle\s+v1="(\d+)"\s+v2="(?:\1"|(\d+)"\s+v3="(?:\1|\2)")[^<>]*/>')
_NESTING = re.compile(rb"""<(object|component)\b[^<>]*?\s(?:object)?id\s*=\s*["'](\d+)""")
_SLICERS_PAINT = b" paint_color=", b":mmu_segmentation="
_HARMLESS = {32935, 32942, 32944, 32946}  # Its warnings of attributes, metadata and UUIDs.
_ZIP_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, RuntimeError, ValueError),
)


def open_package(place: WholeFile, copy: Path) -> Any:
    """The library's model."""
    import lib3mf

    _repack(place, copy)
    model = lib3mf.get_wrapper().CreateModel()
    reader = model.QueryReader("3mf")
    reader.SetStrictModeActive(False)
    try:
        reader.ReadFromFile(str(copy))
    except lib3mf.ELib3MFException as error:
        reason = excerpt(error.get_error_message().strip())
        raise place.error(f"the model is damaged ({reason})") from None
    for code, text in dict(map(reader.GetWarning, range(reader.GetWarningCount()))).items():
        if code not in _HARMLESS:
            place.warn(f"part of the model is not understood, and left out ({excerpt(text)})")
    return model


def _repack(place: WholeFile, copy: Path) -> None:
    parts = dict(_parts(place))
    is_painted = False
    with zipfile.ZipFile(copy, "w") as archive:
        for name, content in parts.items():
            inner = Path(f"{place.path}/{excerpt(name)}")
            if name.lower().endswith(".rels"):
                content = _without_dead_ends(tree_of(content, inner), name, parts)
            elif name.lower().endswith(".model"):
                check_xml(content, inner)
                _check_size(content, place)
                is_painted |= any(each in content for each in _SLICERS_PAINT)
                content = _COLLAPSED.sub(b"", _UUID.sub(b':unread=""', content))
            archive.writestr(name, content)
    if is_painted:
        place.warn("the colours that were painted in a slicer are not read")


def _parts(place: WholeFile) -> Iterator[tuple[str, bytes]]:
    """Each is as large as it says, and has its checksum."""
    with reading(place.path, MAX_INFLATED_BYTES) as file, blaming(place):
        size = bytes_left(file)
        try:
            archive = zipfile.ZipFile(file)
            parts = [each for each in archive.infolist() if not each.filename.endswith("/")]
            Inflater().count(size, sum(each.file_size for each in parts))
            for each in parts:
                with archive.open(each) as part:
                    yield each.filename, part.read(each.file_size)
        except SceneError:
            raise
        except _ZIP_ERRORS as error:
            raise SceneError(f"{CUT_SHORT}, or damaged ({excerpt(str(error))})") from None


def _check_size(model: bytes, place: WholeFile) -> None:
    """The library visits each copy of each component, however many that makes."""
    sizes = {b"": 1}
    current = b""
    for tag, number in _NESTING.findall(model) if b"<component" in model else ():
        if tag == b"object":
            current = number
            sizes[current] = 1
        else:
            sizes[current] += sizes.get(number, 1)
            check_object_count(sizes[current], place)


def _without_dead_ends(links: ElementTree.Element, name: str, parts: Collection[str]) -> bytes:
    """A missing model is still an error, when a component names it."""
    folder = posixpath.dirname(posixpath.dirname(name))
    known = {unquote(each).lower() for each in parts}

    def is_live(link: ElementTree.Element) -> bool:
        target = posixpath.normpath(posixpath.join(folder, link.get("Target", "")))
        return unquote(target).lstrip("/").lower() in known

    links[:] = filter(is_live, links)
    return bytes(ElementTree.tostring(links, "utf-8", xml_declaration=True))

"""Polygons and lines, rewritten as the triangles that a `Part` holds. Errors name no place."""

import re
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import quote
from sunlit.formats.assimp import triangle_corners
from sunlit.scene.polygons import Points, fans

_NO_INDEX = re.compile(r"[^-0-9 \t\r\n]+")
_REWRITTEN = "polylist", "polygons", "trifans", "lines", "linestrips"


def prepare_mesh(mesh: Element) -> None:
    _check_arrays(mesh)
    for primitive in [each for each in mesh if each.tag in _REWRITTEN]:
        try:
            rows = _triangle_rows(primitive, mesh)
        except SceneError:
            raise
        except (ValueError, OverflowError, IndexError):
            raise SceneError(f"its <{primitive.tag}> is damaged") from None
        primitive.tag = "triangles"
        primitive.set("count", str(len(rows)))
        primitive[:] = primitive.findall("input")
        SubElement(primitive, "p").text = " ".join(map(str, rows.ravel().tolist()))


def _check_arrays(mesh: Element) -> None:
    """Assimp sets memory aside by their counts, and never gets past a word among indices."""
    for indices in *mesh.iter("p"), *mesh.iter("vcount"):
        if word := _NO_INDEX.search(indices.text or ""):
            raise SceneError(f"it has {quote(word[0])} among its indices")
    for array in mesh.iter("float_array"):
        count = len((array.text or "").split())
        stated = array.get("count", "").strip()
        if not stated.isdecimal() or len(stated) > 18 or int(stated) > count:
            raise SceneError(f"an array states {quote(stated)} numbers, but has {count:,}")
    if mesh.find("polygons/ph") is not None:
        raise SceneError("polygons with holes are not supported; export them as triangles")


def _triangle_rows(primitive: Element, mesh: Element) -> NDArray[Any]:
    """(triangles, 3, indices of a corner)."""
    inputs = primitive.findall("input")
    width = 1 + max(int(each.get("offset", "0")) for each in inputs)
    lists = [(each.text or "").split() for each in primitive.findall("p")]
    corners = np.array([word for each in lists for word in each], int).reshape(-1, width)
    sizes = np.array([*map(len, lists)], int) // width
    if primitive.tag == "polylist":
        sizes = np.array(primitive.findtext("vcount", "").split(), int)
    if sizes.sum() != len(corners) or (sizes < 0).any():
        raise ValueError
    if primitive.tag == "lines":
        sizes = np.full(len(corners) // 2, 2)
    if primitive.tag.startswith("line"):
        starts = np.setdiff1d(np.arange(sizes.sum()), np.cumsum(sizes) - 1)
        return np.asarray(corners[starts[:, None] + (0, 1, 1)])
    if primitive.tag == "trifans":
        return np.asarray(corners[fans(sizes)])
    (vertex,) = (each for each in inputs if each.get("semantic") == "VERTEX")
    vertices = corners[:, int(vertex.get("offset", "0"))]
    return np.asarray(corners[triangle_corners(_positions(mesh), vertices, sizes)[0]])


def _positions(mesh: Element) -> Points:
    (user,) = mesh.findall("vertices/input[@semantic='POSITION']")
    name = user.get("source", "").removeprefix("#")
    (source,) = (each for each in mesh.findall("source") if each.get("id") == name)
    (accessor,) = source.findall("technique_common/accessor")
    words = source.findtext("float_array", "").replace(",", ".").split()
    numbers = np.array(words[int(accessor.get("offset", "0")) :], float)
    return numbers.reshape(-1, int(accessor.get("stride", "3")))[:, [0, 1, 2]]

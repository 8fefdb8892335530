"""Wireframes of whatever can be rendered."""

import reprlib
from typing import Any

from sunlit.errors import FieldError
from sunlit.formats.subjects import Subject, as_scene
from sunlit.scene.lines import wires_of
from sunlit.scene.shapes import Curves, Mesh, is_hidden


def Wireframe(
    mesh: Subject, radius: float | None = None, *, angle: float | None = None, **fields: Any
) -> Curves:
    """The edges of a mesh's faces, without the diagonals that cut its polygons into triangles.

    `mesh` may be anything that `render` takes, and then all the meshes in it are drawn.

    With `angle`, only borders and the edges that bend by at least so many degrees are drawn. The
    wires are dark, unless `fields`, which are those of `Lines`, say otherwise. Any `colors` are for
    the vertices.
    """
    meshes = [each for each in as_scene(mesh).objects if isinstance(each, Mesh)]
    if not (shown := [each for each in meshes if not is_hidden(each)]):
        raise FieldError("mesh", "a mesh, or something that holds one", reprlib.repr(mesh))
    return wires_of(shown, radius, angle, **fields)

"""Reading an OBJ file as one mesh, or as a scene with materials."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from sunlit.files.sources import Location
from sunlit.formats.models import model_scene
from sunlit.formats.obj.faces import Faces, known_colors
from sunlit.formats.obj.geometry import Geometry, Vertices
from sunlit.formats.obj.library import Library
from sunlit.formats.obj.parts import Part, Parts, Runs
from sunlit.formats.points import usable_points
from sunlit.formats.text.blocks import read_blocks
from sunlit.formats.text.names import printable
from sunlit.formats.text.words import Statements, Words
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh, PointCloud
from sunlit.scene.spacing import point_radius

_KNOWN_KEYWORDS = [
    *(b"v", b"vt", b"vn", b"f", b"p"),
    *(b"o", b"g", b"s", b"mg", b"usemtl", b"mtllib", b"usemap", b"maplib"),  # Groups, materials.
    *(b"l", b"vp"),  # Elements without area.
    *(b"lod", b"bevel", b"c_interp", b"d_interp", b"shadow_obj", b"trace_obj"),  # Display hints.
]
_FREE_FORM = [b"curv", b"surf"]
_NO_FACES = 'the file has no faces ("f" statements)'
_NAMED = "o|g|usemtl|mtllib"


def read_obj(path: Path, *, as_fans: bool = False) -> Mesh:
    """Read all the faces of an OBJ file as one mesh, named after the file, with no colours.

    `as_fans` cuts polygons as Mitsuba does, which fills the notch of a concave one.
    """
    faces = replace(_read_geometry(path).faces(as_fans=as_fans), colors=None)
    (arrays,) = faces.split(np.zeros(faces.corners.shape[1], np.int32))
    return Mesh(**arrays, name=printable(path.stem))


def read_obj_parts(path: Path) -> tuple[dict[str, Mesh], Callable[[], Library]]:
    """A bare mesh for each name in `usemtl`, and a function that reads the MTL files once.

    Polygons are cut as fans.
    """
    parts = Parts()
    geometry = _read_geometry(path, parts)
    if not geometry.triangle_count:
        raise Location(path, 1).error(_NO_FACES)
    faces = replace(geometry.faces(as_fans=True), colors=None)
    found, labels = parts.triangles.labels(str)
    names, numbers = np.unique([each.material for each in found], return_inverse=True)
    arrays = faces.split(numbers.astype(np.int32)[labels])
    meshes = [Mesh(**each, name=printable(path.stem)) for each in arrays]
    library = functools.cache(lambda: Library(path, parts.libraries, parts.first_uses))
    return dict(zip(names.tolist(), meshes, strict=True)), library


def read_obj_scene(path: Path) -> Scene:
    """Read an OBJ file and its MTL files, as a mesh for each material of each object or group.

    A file with no faces gives point clouds.
    """
    parts = Parts()
    geometry = _read_geometry(path, parts)
    library = Library(path, parts.libraries, parts.first_uses)
    if geometry.triangle_count:
        return model_scene([*_meshes(path, geometry.faces(), parts.triangles, library)])
    return Scene([*_clouds(path, geometry.points(), parts.points, library)])


def _meshes(path: Path, faces: Faces, runs: Runs, library: Library) -> Iterator[Mesh]:
    if not faces.has_normals and (groups := runs.smoothing_groups()).any():
        faces = faces.smoothed(groups)
    parts, labels = runs.labels(library.resolve)
    for part, arrays in zip(parts, faces.split(labels), strict=True):
        surface = library.surface(part.material, arrays["colors"] is not None)
        yield Mesh(**arrays, **surface, name=printable(part.name or path.stem))


def _clouds(path: Path, vertices: Vertices, runs: Runs, library: Library) -> Iterator[PointCloud]:
    if not runs.parts:
        runs.add(len(vertices.positions), Part("", ""), 0)
    parts, labels = runs.labels(library.resolve)
    usable = np.flatnonzero(usable_points(vertices.positions, Location(path, 1)))
    radius = point_radius(vertices.positions[usable])
    in_order = usable[np.argsort(labels[usable], kind="stable")]
    members = np.split(in_order, np.cumsum(np.bincount(labels[usable]))[:-1])
    for part, rows in zip(parts, members, strict=False):
        if len(rows):
            colors = None if vertices.colors is None else known_colors(vertices.colors[rows])
            surface = library.surface(part.material, colors is not None)
            material = {"material": surface["material"]} if surface else {}
            name = printable(part.name or path.stem)
            yield PointCloud(vertices.positions[rows], radius, colors, **material, name=name)


def _read_geometry(path: Path, parts: Parts | None = None) -> Geometry:
    """A scene, which has `parts`, may be of points alone. A single mesh may not."""
    geometry = Geometry()
    unknown: Words | None = None
    not_points: Words | None = None
    may_be_points = parts is not None
    for block in read_blocks(path, _NAMED):
        statements = Statements.of(block)
        keywords = statements.keywords()
        geometry.add(statements, keywords)
        if parts is not None:
            parts.add(statements, keywords)
        if not (is_known := np.isin(keywords, _KNOWN_KEYWORDS)).all():
            unknown = unknown or statements[~is_known].whole()
            may_be_points &= not np.isin(keywords, _FREE_FORM).any()  # Those are control points.
        if not_points is None and (is_other := (keywords == b"l") | (keywords == b"vt")).any():
            not_points = statements[is_other].whole()
    if not geometry.triangle_count:
        if not (may_be_points and geometry.vertex_count):
            if unknown is None:
                raise Location(path, 1).error(_NO_FACES)
            raise unknown.error(0, "the file has no faces, and {} is unknown")
        if not_points is not None:  # A wireframe, or a mesh that is cut short.
            not_points.warn(0, "the file has {} but no faces; only its points are drawn")
    if unknown is not None:
        unknown.warn(0, "unknown statements are skipped, first {}")
    return geometry

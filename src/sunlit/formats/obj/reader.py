"""Reading an OBJ file as one mesh, or as a scene with materials."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sunlit.files.sources import Location
from sunlit.formats.models import model_scene
from sunlit.formats.obj.faces import Faces
from sunlit.formats.obj.geometry import Geometry
from sunlit.formats.obj.library import Library
from sunlit.formats.obj.parts import Parts
from sunlit.formats.text.blocks import read_blocks
from sunlit.formats.text.words import Statements, Words
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh

_KNOWN_KEYWORDS = [
    *(b"v", b"vt", b"vn", b"f"),
    *(b"o", b"g", b"s", b"mg", b"usemtl", b"mtllib", b"usemap", b"maplib"),  # Groups, materials.
    *(b"l", b"p", b"vp"),  # Elements without area.
    *(b"lod", b"bevel", b"c_interp", b"d_interp", b"shadow_obj", b"trace_obj"),  # Display hints.
]


def read_obj(path: Path) -> Mesh:
    """Read all the faces of an OBJ file as one mesh, named after the file, with no colours."""
    return replace(_read_faces(path), colors=None).mesh(slice(None), path.stem)


def read_obj_scene(path: Path) -> Scene:
    """Read an OBJ file and its MTL files, as a mesh for each material of each object or group."""
    parts = Parts()
    faces = _read_faces(path, parts)
    if not faces.has_normals and (groups := parts.smoothing_groups()).any():
        faces = faces.smoothed(groups)
    library = Library(path, parts.libraries)
    objects = []
    for (name, material_name), triangles in parts.split():
        mesh = faces.mesh(triangles, name or path.stem)
        if material_name in library:
            material, light = library.surface(material_name, mesh.colors is not None)
            mesh = replace(mesh, material=material, light=light)
        elif material_name:
            library.report_missing(material_name, parts.first_uses[material_name])
        objects.append(mesh)
    return model_scene(objects)


def _read_faces(path: Path, parts: Parts | None = None) -> Faces:
    geometry = Geometry()
    unknown: Words | None = None
    for block in read_blocks(path):
        statements = Statements.of(block)
        keywords = statements.keywords()
        geometry.add(statements, keywords)
        if parts is not None:
            parts.add(statements, keywords)
        if unknown is None and not (known := np.isin(keywords, _KNOWN_KEYWORDS)).all():
            unknown = statements[~known].whole()
    if not geometry.triangle_count:
        if unknown is None:
            raise Location(path, 1).error('the file has no faces ("f" statements)')
        raise unknown.locate(0).error(f"the file has no faces, and {unknown.quote(0)} is unknown")
    faces = geometry.finish()
    if unknown is not None:
        unknown.locate(0).warn(f"unknown statements are skipped, first {unknown.quote(0)}")
    return faces

"""The geometry of a Shape statement."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import blaming
from sunlit.formats.pbrt.geometry import Faces, Geometry, Needs, Tessellation, Triangles, kept
from sunlit.formats.pbrt.parameters import Parameters, unsupported
from sunlit.formats.pbrt.patches import Patches
from sunlit.formats.pbrt.ply_meshes import read_ply_mesh
from sunlit.formats.pbrt.sources import Sources
from sunlit.formats.pbrt.subdivision import MAX_SUBDIVIDED, Subdivision
from sunlit.scene import checks, quadrics
from sunlit.scene.arrays import extremes
from sunlit.scene.shapes import Mesh

_MESHES = "trianglemesh", "plymesh", "bilinearmesh", "loopsubdiv", "heightfield"
_QUADRICS: dict[str, tuple[Callable[..., Mesh], dict[str, float]]] = {
    "sphere": (quadrics.sphere, {"radius": 1, "zmin": -math.inf, "zmax": math.inf}),
    "disk": (quadrics.disk, {"radius": 1, "innerradius": 0, "height": 0}),
    "cylinder": (quadrics.cylinder, {"radius": 1, "zmin": -1, "zmax": 1}),
    "cone": (quadrics.cone, {"radius": 1, "height": 1}),
    "paraboloid": (quadrics.paraboloid, {"radius": 1, "zmin": 0, "zmax": 1}),
}
_side = checks.integer(2, 2**31 - 1)
_levels = checks.integer(0, int(math.log(MAX_SUBDIVIDED, 4)))


@dataclass(frozen=True, slots=True)
class Quadric:
    make: Callable[..., Mesh]
    arguments: tuple[Any, ...]

    def tessellate(self, needs: Needs) -> Tessellation:
        mesh = self.make(*self.arguments)
        return Tessellation(mesh, len(mesh.triangles))


class ShapeReader:
    """A PLY file is read once, however many shapes name it."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._ply_files: dict[tuple[Path, bool], list[Geometry]] = {}

    def read(self, kind: str, parameters: Parameters, *, is_displaced: bool) -> list[Geometry]:
        if parameters.version < 4:  # Its scenes still have this from pbrt-v2.
            parameters.ignore("discarddegenerateUVs")
        if kind in ("trianglemesh", "bilinearmesh") and _is_empty(parameters):
            parameters.location.warn("the mesh is empty, and is left out")
            parameters.ignore(*parameters.unused())
            return []
        match kind:
            case "trianglemesh":
                return [Triangles(_with_attributes(parameters, _faces(parameters, 3)))]
            case "bilinearmesh":
                # pbrt uses that image only to choose points on a light.
                parameters.ignore("emissionfilename")
                return [Patches(_with_attributes(parameters, _faces(parameters, 4)))]
            case "loopsubdiv":
                parameters.ignore("scheme")
                older = parameters.integer("nlevels", 3) if parameters.version < 4 else 3
                levels = _levels("levels", parameters.integer("levels", older))
                return [Subdivision(_faces(parameters, 3), levels)]
            case "heightfield":
                return [Triangles(_height_field(parameters))]
            case "plymesh":
                return self._ply(parameters, parameters.version > 3 and not is_displaced)
        return [_quadric(kind, parameters)]

    def _ply(self, parameters: Parameters, has_patches: bool) -> list[Geometry]:
        parameters.ignore("edgelength")
        path = parameters.file("filename", (".ply",))
        if path is None:
            raise parameters.error("filename", "is missing")
        key = path, has_patches
        if key not in self._ply_files:
            contents = self._sources.contents(path, parameters.location)
            with blaming(parameters.location):
                self._ply_files[key] = read_ply_mesh(contents, path, has_patches=has_patches)
        return self._ply_files[key]


def _quadric(kind: str, parameters: Parameters) -> Quadric:
    sweep = min(parameters.number("phimax", 360.0), 360)
    if kind == "hyperboloid":
        ends = parameters.vector("p1", (0, 0, 0)), parameters.vector("p2", (1, 1, 1))
        first, second = (tuple(each.tolist()) for each in ends)
        return Quadric(
            quadrics.hyperboloid, (first, second, sweep) if second[2] else (second, first, sweep)
        )
    if kind not in _QUADRICS:
        raise unsupported(
            parameters.location, "shape", kind, [*_MESHES, *_QUADRICS, "hyperboloid", "curve"]
        )
    make, defaults = _QUADRICS[kind]
    return Quadric(make, (*map(parameters.number, defaults, defaults.values()), sweep))


def _is_empty(parameters: Parameters) -> bool:
    points = parameters.find("P", "point3")
    return points is not None and isinstance(points.text, bytes) and not points.text.strip()


def _faces(parameters: Parameters, corners: int) -> Faces:
    """A single face needs no indices."""
    positions = parameters.rows("P", 3, np.float64, "point3")
    if positions is None or not len(positions):
        raise parameters.error("P", "is missing")
    indices = parameters.rows("indices", corners, np.int32, "integer")
    if indices is None and len(positions) == corners:
        indices = np.arange(corners)[None]
    if indices is None or not len(indices):
        raise parameters.error("indices", "is missing")
    faces = Faces(kept(positions, np.float64), kept(indices, np.int32))
    for index in extremes(faces.indices):
        if not 0 <= index < len(positions):
            raise parameters.error(
                "indices", f"has {index}, but there are {len(positions):,} points"
            )
    if max(map(abs, extremes(faces.positions))) > checks.MAX_COORDINATE:
        raise parameters.error("P", f"must be within ±{checks.MAX_COORDINATE:g}")
    return faces


def _height_field(parameters: Parameters) -> Faces:
    """A grid of heights over the unit square, row by row."""
    columns, rows = (_side(name, parameters.integer(name, None)) for name in ("nu", "nv"))
    heights = parameters.rows("Pz", 1, np.float64, "float")
    if heights is None or len(heights) != columns * rows:
        raise parameters.error("Pz", f"must have {columns * rows:,} heights")
    grid = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))
    uvs = np.dstack(grid).reshape(-1, 2)
    cells = np.arange(len(heights), dtype=np.int32).reshape(rows, columns)[:-1, :-1]
    halves = np.array([0, 1, columns + 1, 0, columns + 1, columns], np.int32)
    return Faces(
        kept(np.hstack([uvs, heights]), np.float64),
        kept((cells.reshape(-1, 1) + halves).reshape(-1, 3), np.int32),
        uvs=kept(uvs, np.float32),
    )


def _with_attributes(parameters: Parameters, faces: Faces) -> Faces:
    def attribute(name: str, width: int, *types: str) -> NDArray[np.float32] | None:
        rows = parameters.rows(name, width, np.float32, *types)
        if rows is None or not len(rows):
            return None
        if len(rows) != len(faces.positions):
            counts = f"{len(rows):,} values for {len(faces.positions):,} points"
            if parameters.version < 4 and width == 2 and len(rows) > len(faces.positions):
                return kept(rows[: len(faces.positions)], np.float32)
            parameters.where(name).warn(f'"{name}" has {counts}, and is left out, as pbrt does')
            return None
        return kept(rows, np.float32)

    uv_name = "st" if parameters.version < 4 and "uv" not in parameters else "uv"
    normals = attribute("N", 3, "point3")
    uvs = attribute(uv_name, 2, "point2", "float")
    along = attribute("S", 3, "point3") if faces.indices.shape[1] == 3 else None
    tangents = None if along is None else np.insert(along, 3, 1, axis=1)
    numbers = _face_numbers(parameters, len(faces.indices))
    return Faces(faces.positions, faces.indices, normals, uvs, tangents, numbers)


def _face_numbers(parameters: Parameters, count: int) -> NDArray[np.int32] | None:
    numbers = parameters.rows("faceIndices", 1, np.int32, "integer")
    if numbers is not None and len(numbers) not in (0, count):
        cause = f'"faceIndices" has {len(numbers):,} values for {count:,} faces'
        parameters.where("faceIndices").warn(f"{cause}, and is left out, as pbrt does")
    return numbers.ravel() if numbers is not None and len(numbers) == count else None

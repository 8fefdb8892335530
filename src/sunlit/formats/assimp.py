"""Meshes and their places from the Assimp library, which reads FBX and COLLADA for Sunlit.

Assimp gets only a checked copy of a file, in an empty folder, and only in a child process.
"""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.files.sources import blaming, excerpt, quote
from sunlit.formats.models import model_scene, product
from sunlit.formats.ply.reader import finite_uvs
from sunlit.formats.thickness import Drawn, with_radii
from sunlit.formats.vertex_colors import linear_colors
from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Diffuse, Material, Principled, Unlit
from sunlit.scene.polygons import MAX_CORNERS, Points, face_ids, triangulate
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Curves, Mesh
from sunlit.scene.textures import Texture, VertexColor
from sunlit.scene.transforms import Matrix

_Paint: TypeAlias = Literal["nothing", "multiply", "replace"]

NOT_PLAYED = "its animation is not read, and it is shown still; export glTF or USD to play it"
NO_MESHES = "the file has no meshes to show"

_VERTEX_COLOR = VertexColor()


@dataclass(frozen=True, eq=False)
class Part:
    """The triangles of a mesh that share a material.

    The binding takes no other faces, so a line passes as a triangle that repeats its end.
    """

    positions: NDArray[Any]
    faces: NDArray[Any]
    normals: NDArray[Any] | None
    uv_sets: list[NDArray[Any]]
    colors: NDArray[Any] | None
    material: int


class Placement(NamedTuple):
    node: str
    to_world: Matrix
    part: Part


class Model(NamedTuple):
    placements: list[Placement]
    materials: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class Finish:
    """A file's material, before it meets a mesh that may have colours of its own."""

    color: Any = field(default_factory=lambda: Diffuse().albedo)
    shared: dict[str, Any] = field(default_factory=dict)  # Inputs that any material has.
    gloss: dict[str, Any] | None = None  # Those of `Principled`, if it is not matte.
    radiance: Any = (0, 0, 0)
    is_unlit: bool = False

    def paint(self, colors: NDArray[Any] | None) -> _Paint:
        """What vertex `colors`, as they are stored, do to its own.

        A grey is only what the exporter left there, and trimesh leaves the commonest of them.
        """
        if colors is None or isinstance(self.color, Texture):
            return "nothing"
        is_among = np.isclose(colors, self.color, atol=1e-5).all(axis=1).any()
        return "multiply" if np.ptp(self.color) and not is_among else "replace"

    def material(self, paint: _Paint) -> Material:
        color = self.color
        if paint != "nothing":
            color = product(color, _VERTEX_COLOR) if paint == "multiply" else _VERTEX_COLOR
        if self.is_unlit:
            return Unlit(color, **self.shared)
        if self.gloss is None:
            return Diffuse(color, **self.shared)
        return Principled(color, **self.gloss, **self.shared)

    def light(self) -> AreaLight | None:
        is_lit = isinstance(self.radiance, Texture) or any(self.radiance)
        return AreaLight(self.radiance, two_sided=True) if is_lit else None


class Dressed(NamedTuple):
    placement: Placement
    name: str
    finish: Finish
    uv_set: int = 0


def triangle_corners(
    positions: Points, corners: NDArray[Any], sizes: NDArray[Any]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Triangles as (n, 3) places in `corners`, and the polygon of each. Errors name no place.

    Assimp would lose parts of small polygons, and its binding refuses those of under three corners.
    """
    if len(corners) and not 0 <= corners.min() <= corners.max() < len(positions):
        raise SceneError("it is damaged: a polygon has a vertex that is not there")
    if sizes.max(initial=0) > MAX_CORNERS:
        raise SceneError(f"a polygon passes the limit of {MAX_CORNERS:,} corners")
    polygons = np.flatnonzero(sizes >= 3)
    places = np.flatnonzero((sizes >= 3).repeat(sizes))
    kept = sizes[polygons].astype(np.int32)
    return places[triangulate(positions, corners[places], kept)], polygons[face_ids(kept)]


def import_model(copy: Path, root: Matrix | None = None) -> Model:
    """`root` takes the place of the root's transform. Errors name no place."""
    import assimp_py

    steps = assimp_py.Process_ValidateDataStructure | assimp_py.Process_Triangulate
    try:
        scene: Any = assimp_py.import_file(str(copy), steps)
    except (RuntimeError, ValueError) as error:
        reason = re.sub(r"^Assimp error loading '.*?': ", "", str(error).replace(str(copy), ""))
        raise SceneError(f"the file is damaged ({excerpt(reason)})") from None
    parts = [*map(_part, scene.meshes)]
    top = np.array(scene.root_node.transformation) if root is None else root
    return Model([*_placements(scene.root_node, top, parts)], scene.materials)


def scene_of(dressed: Iterable[Dressed]) -> Scene:
    """Placements of one part share their arrays. Errors name no file."""
    shape_of = functools.cache(_shape)
    paint_of = functools.cache(lambda finish, part: finish.paint(part.colors))
    material_of = functools.cache(Finish.material)
    light_of = functools.cache(Finish.light)
    objects: list[Drawn] = []
    for (_, to_world, part), name, finish, uv_set in dressed:
        with blaming(quote(name)):
            shape = shape_of(part, uv_set)
            material = material_of(finish, paint_of(finish, part))
            glow: dict[str, Any] = {"light": light_of(finish)} if isinstance(shape, Mesh) else {}
            objects.append(replace(shape, material=material, to_world=to_world, name=name, **glow))
    if not objects:
        raise SceneError(NO_MESHES)
    return model_scene(with_radii(objects))


def _part(mesh: Any) -> Part:
    """Equal corners are joined here, since Assimp would also join those that are merely near."""

    def rows(view: memoryview) -> NDArray[Any]:
        return np.asarray(view).reshape(mesh.num_vertices, -1)

    views = mesh.vertices, mesh.normals, *(mesh.texcoords or ()), *(mesh.colors or ())[:1]
    table = np.hstack([rows(each) for each in views if each])
    keys = table.view(f"V{table[0].nbytes}").ravel()
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts)  # Neighbours in the file stay neighbours in memory.
    kept = firsts[order]
    return Part(
        rows(mesh.vertices)[kept],
        np.argsort(order)[numbers[np.asarray(mesh.indices)]].reshape(-1, 3),
        rows(mesh.normals)[kept] if mesh.normals else None,
        [rows(each)[kept, :2] for each in mesh.texcoords or ()],
        _if_painted(rows(mesh.colors[0])[kept, :3]) if mesh.colors else None,
        mesh.material_index,
    )


def _placements(root: Any, to_world: Matrix, parts: list[Part]) -> Iterator[Placement]:
    stack = [(root, to_world)]
    while stack:
        node, to_world = stack.pop()
        for index in node.mesh_indices or ():
            yield Placement(node.name, to_world, parts[index])
        for child in reversed(node.children or ()):
            stack.append((child, to_world @ np.array(child.transformation)))


def _shape(part: Part, uv_set: int) -> Mesh | Curves:
    colors = None if part.colors is None else linear_colors(part.colors)
    if np.array_equal(part.faces[:, 1], part.faces[:, 2]):
        ends = part.faces[:, :2]
        return Curves(part.positions[ends], 1, colors=None if colors is None else colors[ends])
    uvs = finite_uvs(part.uv_sets[uv_set % len(part.uv_sets)]) if part.uv_sets else None
    return Mesh(part.positions, part.faces, part.normals, uvs, colors=colors)


def _if_painted(colors: NDArray[Any]) -> NDArray[Any] | None:
    """A layer that is all black or all white was never painted."""
    return colors if colors.any() and (colors != 1).any() else None

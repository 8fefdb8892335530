"""A scene's objects as numbered primitives."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.kernels.geometry import records
from sunlit.kernels.geometry.records import (
    CURVES,
    GAPS,
    INSTANCES,
    MOTION,
    SHAPES,
    Contacts,
    Geometry,
    Instance,
    Object,
    Plane,
    Triangle,
)
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec4
from sunlit.pack import shapes
from sunlit.pack.curves import has_textures, pack_curves
from sunlit.pack.instances import Family, Placeable, families_of, instances_of, matrices_of
from sunlit.pack.meshes import PackedMeshes, pack_meshes
from sunlit.pack.motion import moving_rows, pack_motions, swept_spheres
from sunlit.pack.needs import needs_tangents, normal_maps
from sunlit.pack.tangents import TangentRequest, corner_tangents
from sunlit.pack.textures import uv_matrix
from sunlit.scene.extents import unit_planes
from sunlit.scene.materials import Material
from sunlit.scene.shapes import (
    Curves,
    Mesh,
    PointCloud,
    Polyhedron,
    Shape,
    Sphere,
    is_hidden,
    keys_of,
    moves,
)
from sunlit.scene.textures import ImageTexture, UvTransform
from sunlit.scene.transforms import Matrix, translate


@dataclass(frozen=True)
class PackedGeometry:
    """The triangles in world space are `placed`. Each of the `prototypes` is in its own space.

    Prototypes of curves come after those of triangles. `shape_bounds` hold over the whole frame.
    """

    buffers: Geometry
    placed: range
    prototypes: list[range]
    shape_bounds: NDArray[Any]
    primitives: dict[int, range]  # By object.
    flags: set[Flag]


class _Layout(NamedTuple):
    """What is stored of meshes, or of curves: the `single` ones, and then the prototypes."""

    single: list[int]
    families: list[Family]
    matrices: NDArray[np.float64]

    @property
    def firsts(self) -> list[int]:
        return self.single + [each.members[0] for each in self.families]

    def primitives(self, starts: Sequence[int]) -> dict[int, range]:
        """By object, given where each stored shape starts."""
        groups = [[index] for index in self.single] + [each.members for each in self.families]
        runs = zip(groups, itertools.starmap(range, itertools.pairwise(starts)), strict=True)
        return {index: rows for group, rows in runs for index in group}


def pack_geometry(
    objects: Mapping[int, Shape], origin: NDArray[np.float64], bulbs: int = 0
) -> PackedGeometry:
    """Each object's key is its row in the table, whose materials, lights and solids come later.

    The last `bulbs` objects are the spheres of lamps.
    """
    meshes = {index: each for index, each in objects.items() if isinstance(each, Mesh)}
    layout = _lay_out(meshes, origin)
    packed = pack_meshes([meshes[index] for index in layout.firsts], layout.matrices)
    primitives = layout.primitives(packed.starts)
    owners = packed.triangles[:, 3]
    owners[:] = np.array(layout.firsts, np.int32)[owners]

    spheres, sphere_bounds = _spheres(objects, origin, len(packed.triangles), primitives)
    polyhedra, planes, polyhedron_bounds = _polyhedra(objects, origin)
    bounds = np.concatenate([np.zeros(0, shapes.BOUNDS), *sphere_bounds, *polyhedron_bounds])

    strands = {index: each for index, each in objects.items() if isinstance(each, Curves)}
    strand_layout = _lay_out(strands, origin)
    curves, starts = pack_curves(
        [strands[index] for index in strand_layout.firsts],
        strand_layout.matrices,
        is_textured=any(map(has_textures, strands.values())),
    )
    first_curve = len(packed.triangles) + len(bounds)
    primitives |= strand_layout.primitives([first_curve + start for start in starts])
    owners = curves.segments.array["object"]
    owners[:] = np.array(strand_layout.firsts, np.int32)[owners]

    families = [f for f in layout.families + strand_layout.families if primitives[f.members[0]]]
    prototypes = [primitives[each.members[0]] for each in families]
    instances = _instances(families, prototypes, {**meshes, **strands}, origin)
    spaces = _moving_spaces(objects, families, origin)
    motions, keys = pack_motions(objects, spaces, instances.array, origin)

    table = types.zeros(Object, max(objects, default=-1) + 1)
    table.array["first_light"] = table.array["first_tangent"] = table.array["solid"] = NONE
    table.array["gap"][[*meshes]] = [each.gap for each in meshes.values()]
    tangents, first_tangents = _tangents(meshes, packed, primitives)
    table.array["first_tangent"][[*first_tangents]] = [*first_tangents.values()]
    table.array["first_primitive"][[*primitives]] = [rows.start for rows in primitives.values()]
    geometry = Geometry(
        vertices=Buffer(packed.vertices),
        extras=Buffer(packed.extras),
        tangents=tangents,
        triangles=Buffer(packed.triangles.view(types.dtype_of(Triangle))[:, 0]),
        contacts=types.emptied(Contacts),
        spheres=spheres,
        polyhedra=polyhedra,
        planes=planes,
        curves=curves,
        instances=instances,
        motions=motions,
        keys=keys,
        objects=table,
        first_hidden=packed.starts[sum(not is_hidden(meshes[index]) for index in layout.single)],
        first_sphere=len(packed.triangles),
        first_bulb=len(packed.triangles) + len(spheres) - bulbs,
        first_polyhedron=len(packed.triangles) + len(spheres),
        first_curve=first_curve,
    )
    moving = moving_rows(geometry, spheres.array["object"])
    bounds["lower"][moving], bounds["upper"][moving] = swept_spheres(geometry, moving)
    present = {
        SHAPES: len(bounds),
        CURVES: len(curves.segments),
        INSTANCES: len(prototypes),
        MOTION: len(keys),
        GAPS: table.array["gap"].any(),
    }
    flags = {flag for flag, count in present.items() if count}
    placed = range(packed.starts[len(layout.single)])
    return PackedGeometry(geometry, placed, prototypes, bounds, primitives, flags)


def _lay_out(kin: Mapping[int, Placeable], origin: NDArray[np.float64]) -> _Layout:
    families = families_of(kin)
    instanced = {index for each in families for index in each.members}
    single = [index for index in kin if index not in instanced]
    single.sort(key=lambda index: is_hidden(kin[index]))
    to_world = matrices_of([kin[index] for index in single])
    to_world[:, :3, 3] -= origin
    to_prototypes = np.reshape([each.to_prototype for each in families], (-1, 4, 4))
    return _Layout(single, families, np.concatenate([to_world, to_prototypes]))


def _instances(
    families: list[Family], prototypes: list[range], placeable: Mapping[int, Placeable],
    origin: NDArray[np.float64],
) -> Buffer[Instance]:  # fmt: skip
    parts = [instances_of(each, placeable, origin) for each in families]
    for number, rows in enumerate(parts):
        rows["prototype"] = number
        rows["first_primitive"] = prototypes[number].start
    return _join(Instance, parts)


def _moving_spaces(
    objects: Mapping[int, Shape], families: list[Family], origin: NDArray[np.float64]
) -> dict[int, Matrix]:
    """For each object that moves, the matrix from its own space to that in which it is stored."""
    spaces = {
        index: each.to_prototype
        for each in families
        for index in each.members
        if moves(objects[index])
    }
    for index, shape in objects.items():
        if isinstance(shape, Sphere | PointCloud) and moves(shape):
            spaces[index] = translate(-origin) @ keys_of(shape)[0]
    return spaces


def _tangents(
    meshes: Mapping[int, Mesh], packed: PackedMeshes, primitives: Mapping[int, range]
) -> tuple[Buffer[Vec4], dict[int, int]]:
    """The buffer, and the first row of each object that needs tangents."""
    materials = {id(mesh.material): mesh.material for mesh in meshes.values()}
    mappings = {
        key: _tangent_mapping(each) for key, each in materials.items() if needs_tangents(each)
    }
    starts: dict[TangentRequest, int] = {}
    first_tangents = {}
    end = 0
    for index, mesh in meshes.items():
        if primitives[index] and (mapping := mappings.get(id(mesh.material))):
            request = TangentRequest(primitives[index], mesh.tangents is not None, *mapping)
            if request not in starts:
                starts[request] = end
                end += 3 * len(request.triangles)
            first_tangents[index] = starts[request]
    return Buffer(corner_tangents(packed, [*starts])), first_tangents


def _tangent_mapping(material: Material) -> tuple[int, tuple[float, ...]]:
    """Which UVs the normal map reads, and the matrix that turns or mirrors them on the way."""
    maps = (each for part in material.parts() for each, _ in normal_maps(part).values())
    texture: Any = next(maps, getattr(material, "anisotropy_map", None))
    matrix = np.eye(3)
    while texture is not None and not isinstance(texture, ImageTexture):
        if isinstance(texture, UvTransform):
            matrix = uv_matrix(texture) @ matrix
        texture = getattr(texture, "source", None)
    return 0 if texture is None else int(texture.uv_set), tuple(matrix[:2, :2].flat)


def _spheres(
    objects: Mapping[int, Shape],
    origin: NDArray[np.float64],
    first: int,
    primitives: dict[int, range],
) -> tuple[Buffer[records.Sphere], list[NDArray[Any]]]:
    """The buffer and its bounds. Adds to `primitives`, counting from `first`."""
    parts = []
    bounds = []
    for index, shape in objects.items():
        if isinstance(shape, Sphere | PointCloud):
            rows, boxes = shapes.pack_spheres(shape, origin)
            rows["object"] = index
            boxes["is_hidden"] = is_hidden(shape)
            primitives[index] = range(first, first + len(rows))
            first += len(rows)
            parts.append(rows)
            bounds.append(boxes)
    return _join(records.Sphere, parts), bounds


def _polyhedra(
    objects: Mapping[int, Shape], origin: NDArray[np.float64]
) -> tuple[Buffer[records.Polyhedron], Buffer[Plane], list[NDArray[Any]]]:
    rows = []
    parts = []
    bounds = []
    first = 0
    for index, shape in objects.items():
        if isinstance(shape, Polyhedron):
            planes = unit_planes(shape, origin)
            rows.append(records.Polyhedron(first, len(planes), index))
            first += len(planes)
            parts.append(planes.astype("f4").view(types.dtype_of(Plane))[:, 0])
            bounds.append(shapes.polyhedron_bounds(planes))
    return types.buffer_of(records.Polyhedron, rows), _join(Plane, parts), bounds


def _join(kind: type, parts: Sequence[NDArray[Any]]) -> Buffer[Any]:
    empty = types.zeros(kind, 0).array
    # Naming the type spares NumPy a comparison of each part's fields.
    return Buffer(np.concatenate([empty, *parts], dtype=empty.dtype))

"""A scene's objects as numbered primitives."""

import collections
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.kernels.geometry import records
from sunlit.kernels.geometry.bvh import BOX_MARGIN
from sunlit.kernels.geometry.records import (
    GAPS,
    INSTANCES,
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
from sunlit.pack.meshes import PackedMeshes, pack_meshes, vertex_key
from sunlit.pack.needs import needs_tangents, normal_maps
from sunlit.pack.optics import makes_smooth_panes
from sunlit.pack.tangents import TangentRequest, corner_tangents
from sunlit.pack.textures import uv_matrix
from sunlit.scene.extents import unit_planes
from sunlit.scene.materials import Material
from sunlit.scene.shapes import Mesh, PointCloud, Polyhedron, Shape, Sphere, is_hidden
from sunlit.scene.textures import ImageTexture, UvTransform
from sunlit.scene.transforms import Matrix, identity, mirrors

# Copies trace faster than instances, so they are made for as long as they take little memory.
MAX_COPIED_TRIANGLES = 250_000
_MAX_INSTANCE_CONDITION = 100
_SMALLEST_INSTANCE_SCALE = 1e-12  # Its inverse, squared, must fit a 32-bit float.


@dataclass(frozen=True)
class PackedGeometry:
    """The triangles in world space are `placed`. Each of the `prototypes` is in its own space."""

    buffers: Geometry
    placed: range
    prototypes: list[range]
    shape_bounds: NDArray[Any]
    primitives: dict[int, range]  # By object.
    flags: set[Flag]


def pack_geometry(
    objects: Mapping[int, Shape], origin: NDArray[np.float64], bulbs: int = 0
) -> PackedGeometry:
    """Each object's key is its row in the table, whose materials, lights and solids come later.

    The last `bulbs` objects are the spheres of lamps.
    """
    meshes = {index: each for index, each in objects.items() if isinstance(each, Mesh)}
    shared = _shared_meshes(meshes)
    instanced = {index for group in shared for index in group}
    single = [index for index in meshes if index not in instanced]
    single.sort(key=lambda index: is_hidden(meshes[index]))
    # Each stored mesh serves one group of objects.
    groups = [[index] for index in single] + shared
    stored = [meshes[group[0]] for group in groups]
    to_world = _matrices(stored[: len(single)])
    to_world[:, :3, 3] -= origin
    to_prototypes = _prototype_spaces(stored[len(single) :])
    packed = pack_meshes(stored, np.concatenate([to_world, to_prototypes]))
    primitives = {i: packed.rows_of(number) for number, group in enumerate(groups) for i in group}
    used = [(g, m) for g, m in zip(shared, to_prototypes, strict=True) if primitives[g[0]]]
    prototypes = [primitives[group[0]] for group, _ in used]
    instances = [
        _instances({index: meshes[index] for index in group}, to_prototype, origin)
        for group, to_prototype in used
    ]
    for number, rows in enumerate(instances):
        rows["prototype"] = number
        rows["first_triangle"] = prototypes[number].start

    table = types.zeros(Object, max(objects, default=-1) + 1)
    table.array["first_light"] = table.array["first_tangent"] = table.array["solid"] = NONE
    table.array["gap"][[*meshes]] = [each.gap for each in meshes.values()]
    tangents, first_tangents = _tangents(meshes, packed, primitives)
    table.array["first_tangent"][[*first_tangents]] = [*first_tangents.values()]
    owners = packed.triangles[:, 3]
    owners[:] = np.array([group[0] for group in groups], np.int32)[owners]

    spheres, sphere_bounds = _spheres(objects, origin, len(packed.triangles), primitives)
    polyhedra, planes, polyhedron_bounds = _polyhedra(objects, origin)
    bounds = np.concatenate([np.zeros(0, shapes.BOUNDS), *sphere_bounds, *polyhedron_bounds])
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
        instances=_join(Instance, instances),
        objects=table,
        first_hidden=packed.starts[sum(not is_hidden(meshes[index]) for index in single)],
        first_sphere=len(packed.triangles),
        first_bulb=len(packed.triangles) + len(spheres) - bulbs,
        first_polyhedron=len(packed.triangles) + len(spheres),
    )
    present = {SHAPES: len(bounds), INSTANCES: len(prototypes), GAPS: table.array["gap"].any()}
    flags = {flag for flag, count in present.items() if count}
    placed = range(packed.starts[len(single)])
    return PackedGeometry(geometry, placed, prototypes, bounds, primitives, flags)


def instance_bounds(
    instances: NDArray[Any], lower: NDArray[Any], upper: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The corners of each instance's box, from those of each prototype's."""
    lower = lower.astype(float)[instances["prototype"]]
    upper = upper.astype(float)[instances["prototype"]]
    axes = np.stack([instances["axes"][axis] for axis in "xyz"], axis=-1)
    centre = instances["position"] + np.einsum("nij,nj->ni", axes, (lower + upper) / 2)
    reach = np.einsum("nij,nj->ni", np.abs(axes), (upper - lower) * (0.5 + BOX_MARGIN))
    return centre - reach, centre + reach


def _shared_meshes(meshes: Mapping[int, Mesh]) -> list[list[int]]:
    """The groups of meshes that will be instances of one prototype."""
    groups: dict[Hashable, list[int]] = collections.defaultdict(list)
    linear = _matrices([*meshes.values()])[:, :3, :3]
    most, _, least = np.linalg.svd(linear, compute_uv=False).T
    usable = (most < _MAX_INSTANCE_CONDITION * least) & (least > _SMALLEST_INSTANCE_SCALE)
    facts = zip(meshes.items(), mirrors(linear).tolist(), usable.tolist(), strict=True)
    # Panes are marked on the stored triangles, so all who share those must agree.
    materials = {id(mesh.material): mesh.material for mesh in meshes.values()}
    is_clear = {key: makes_smooth_panes(each) for key, each in materials.items()}
    for (index, mesh), is_mirrored, is_usable in facts:
        if is_usable and len(mesh.triangles) and not mesh.light:
            key = is_mirrored, is_clear[id(mesh.material)], id(mesh.triangles), vertex_key(mesh)
            groups[key].append(index)
    shared = [group for group in groups.values() if len(group) > 1]
    copied = sum(len(meshes[group[0]].triangles) * (len(group) - 1) for group in shared)
    return shared if copied > MAX_COPIED_TRIANGLES else []


def _matrices(meshes: Sequence[Mesh]) -> NDArray[np.float64]:
    return np.array([mesh.to_world for mesh in meshes]).reshape(-1, 4, 4)


def _prototype_spaces(meshes: Sequence[Mesh]) -> NDArray[np.float64]:
    """Matrices that centre each mesh, and mirror it if its instances would."""
    distinct = {id(mesh.positions): mesh.positions for mesh in meshes}
    centres = {key: positions.mean(axis=0) for key, positions in distinct.items()}
    matrices = np.tile(identity(), (len(meshes), 1, 1))
    matrices[:, :3, 3] = -np.reshape([centres[id(mesh.positions)] for mesh in meshes], (-1, 3))
    matrices[mirrors(_matrices(meshes)[:, :3, :3]), 0] *= -1
    return matrices


def _instances(
    group: Mapping[int, Mesh], to_prototype: Matrix, origin: NDArray[np.float64]
) -> NDArray[Any]:
    matrices = _matrices([*group.values()]) @ np.linalg.inv(to_prototype)
    instances = np.zeros(len(group), types.dtype_of(Instance))
    instances["position"] = matrices[:, :3, 3] - origin
    instances["object"] = [*group]
    linear = matrices[:, :3, :3]
    for name, matrix in ("axes", linear), ("inverse", np.linalg.inv(linear)):
        for column, axis in enumerate("xyz"):
            instances[name][axis] = matrix[..., column]
    return instances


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

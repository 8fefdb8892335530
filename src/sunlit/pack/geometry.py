"""A scene's objects as numbered primitives."""

import collections
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.errors import SceneError
from sunlit.kernels.geometry import records
from sunlit.kernels.geometry.records import (
    FILTERED_HITS,
    INSTANCES,
    SHAPES,
    Geometry,
    Instance,
    Object,
    Plane,
    Triangle,
    Vertex,
    VertexExtra,
)
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec4
from sunlit.pack import contacts, shapes
from sunlit.pack.materials import needs_tangents, normal_maps, transmits
from sunlit.pack.meshes import PackedMesh, pack_mesh
from sunlit.pack.tangents import corner_tangents
from sunlit.pack.textures import uv_matrix
from sunlit.pack.twins import find_twins
from sunlit.scene.extents import unit_planes
from sunlit.scene.shapes import (
    MAX_TRIANGLES,
    Mesh,
    PointCloud,
    Polyhedron,
    Shape,
    Sphere,
    is_hidden,
)
from sunlit.scene.textures import ImageTexture, UvTransform
from sunlit.scene.transforms import identity

# Copies trace faster than instances, so they are made for as long as they take little memory.
MAX_COPIED_TRIANGLES = 250_000
_MAX_INSTANCE_CONDITION = 100


@dataclass(frozen=True)
class PackedGeometry:
    """The triangles in world space are `placed`. Each of the `prototypes` is in its own space."""

    buffers: Geometry
    placed: range
    prototypes: list[range]
    shape_bounds: NDArray[Any]
    primitives: dict[int, range]  # By object.
    flags: set[Flag]


def pack_geometry(objects: Mapping[int, Shape], origin: NDArray[np.float64]) -> PackedGeometry:
    """Each object's key is its row in the table, whose materials and lights are left to fill in."""
    packer = _Packer(max(objects, default=-1) + 1, origin)
    meshes = {index: each for index, each in objects.items() if isinstance(each, Mesh)}
    shared = _shared_meshes(meshes)
    instanced = {index for group in shared for index in group}
    ends = []
    for hidden in (False, True):
        for index, mesh in meshes.items():
            if index not in instanced and is_hidden(mesh) == hidden:
                packer.place(index, mesh)
        ends.append(packer.counts[Triangle])
    prototypes = [rows for group in shared if (rows := packer.instantiate(group))]
    for index, shape in objects.items():
        if isinstance(shape, Sphere | PointCloud):
            packer.add_spheres(index, shape)
    for index, shape in objects.items():
        if isinstance(shape, Polyhedron):
            packer.add_polyhedron(index, shape)
    geometry = packer.finish(ends[0], [range(ends[1]), *prototypes])
    bounds = np.concatenate(packer.bounds)
    present = {SHAPES: len(bounds), INSTANCES: len(prototypes), FILTERED_HITS: len(geometry.twins)}
    flags = {flag for flag, count in present.items() if count}
    return PackedGeometry(geometry, range(ends[1]), prototypes, bounds, packer.primitives, flags)


def _shared_meshes(meshes: Mapping[int, Mesh]) -> list[dict[int, Mesh]]:
    """The groups of meshes that will be instances of one prototype."""
    groups: dict[Hashable, dict[int, Mesh]] = collections.defaultdict(dict)
    linear = np.array([mesh.to_world[:3, :3] for mesh in meshes.values()]).reshape(-1, 3, 3)
    mirrored = np.linalg.det(linear) < 0
    stretches = np.linalg.svd(linear, compute_uv=False)
    usable = stretches[:, 0] < _MAX_INSTANCE_CONDITION * stretches[:, 2]
    for (index, mesh), is_mirrored, is_usable in zip(meshes.items(), mirrored, usable, strict=True):
        if is_usable and len(mesh.triangles) and not mesh.light:
            names = "positions", "triangles", "normals", "uvs", "second_uvs", "colors", "tangents"
            groups[is_mirrored, *(id(getattr(mesh, name)) for name in names)][index] = mesh
    shared = [group for group in groups.values() if len(group) > 1]
    copied = sum(len(mesh.triangles) for group in shared for mesh in [*group.values()][1:])
    return shared if copied > MAX_COPIED_TRIANGLES else []


class _Packer:
    """Gathers each buffer in parts. Triangles come first, then spheres, then polyhedra."""

    def __init__(self, object_count: int, origin: NDArray[np.float64]) -> None:
        self._origin = origin
        self._objects = types.zeros(Object, object_count)
        self._objects.array["first_light"] = self._objects.array["first_tangent"] = NONE
        self._parts: dict[type, list[NDArray[Any]]] = collections.defaultdict(list)
        self._extras: dict[int, NDArray[Any]] = {}
        self._swelling: list[tuple[slice, slice]] = []
        self._prototypes = 0
        self.counts: collections.Counter[type] = collections.Counter()
        self.bounds = [np.zeros(0, shapes.BOUNDS)]
        self.primitives: dict[int, range] = {}

    def place(self, index: int, mesh: Mesh) -> None:
        to_world = mesh.to_world.copy()
        to_world[:3, 3] -= self._origin
        self._add_mesh({index: mesh}, pack_mesh(mesh, to_world))

    def instantiate(self, group: dict[int, Mesh]) -> range:
        mesh = next(iter(group.values()))
        to_prototype = identity()
        to_prototype[0, 0] = np.sign(np.linalg.det(mesh.to_world))
        to_prototype[:3, 3] = -to_prototype[:3, :3] @ mesh.positions.mean(axis=0)
        if rows := self._add_mesh(group, pack_mesh(mesh, to_prototype)):
            matrices = np.array([each.to_world for each in group.values()]) @ np.linalg.inv(
                to_prototype
            )
            instances = np.zeros(len(group), types.dtype_of(Instance))
            instances["position"] = matrices[:, :3, 3] - self._origin
            instances["object"] = [*group]
            linear = matrices[:, :3, :3]
            for name, matrix in ("axes", linear), ("inverse", np.linalg.inv(linear)):
                for column, axis in enumerate("xyz"):
                    instances[name][axis] = matrix[..., column]
            instances["prototype"] = self._prototypes
            instances["first_triangle"] = rows.start
            self._append(Instance, instances)
            self._prototypes += 1
        return rows

    def add_spheres(self, index: int, shape: Sphere | PointCloud) -> None:
        rows, bounds = shapes.pack_spheres(shape, self._origin)
        rows["object"] = index
        bounds["is_hidden"] = is_hidden(shape)
        self._number(index, self.counts[Triangle] + self._append(records.Sphere, rows), len(rows))
        self.bounds.append(bounds)

    def add_polyhedron(self, index: int, shape: Polyhedron) -> None:
        planes = unit_planes(shape, self._origin)
        first = self._append(Plane, planes.astype("f4").view(types.dtype_of(Plane))[:, 0])
        row = types.buffer_of(records.Polyhedron, [records.Polyhedron(first, len(planes), index)])
        self._append(records.Polyhedron, row.array)
        self.bounds.append(shapes.polyhedron_bounds(planes))

    def finish(self, first_hidden: int, spaces: list[range]) -> Geometry:
        vertices = self._join(Vertex)
        triangles = self._join(Triangle)
        extras = types.zeros(VertexExtra, len(vertices) if self._extras else 0)
        if self._extras:
            extras.array["color"] = 1
            extras.array["second_uv"] = vertices.array["uv"]
        for first, rows in self._extras.items():
            extras.array[first : first + len(rows)] = rows
        indices = triangles.array.view(np.int32).reshape(-1, 4)[:, :3]
        twins = Buffer[int](self._settle_contacts(vertices.array["position"], indices, spaces))
        shape_tables = map(self._join, (records.Sphere, records.Polyhedron, Plane))
        spheres, polyhedra, planes = shape_tables
        return Geometry(
            vertices, extras, self._join(Vec4), triangles, twins, spheres, polyhedra, planes,
            self._join(Instance), self._objects,
            first_hidden, len(triangles), len(triangles) + len(spheres),
        )  # fmt: skip

    def _settle_contacts(
        self, positions: NDArray[np.float32], indices: NDArray[Any], spaces: list[range]
    ) -> NDArray[np.int32]:
        """Find the twins within each space, and part the other faces that need it."""
        twins = np.full(len(indices), NONE, np.int32)
        for rows in spaces:
            corners = indices[rows.start : rows.stop]
            first = corners.min(initial=len(positions))
            found = find_twins(positions[first : corners.max(initial=0) + 1], corners - first)
            twins[rows.start : rows.start + len(found)] = np.where(
                found == NONE, NONE, found + rows.start
            )
        for vertices, faces in self._swelling:
            if (twins[faces] == NONE).all():
                contacts.swell(positions[vertices], indices[faces] - vertices.start)
        return twins if (twins != NONE).any() else twins[:0]

    def _add_mesh(self, users: dict[int, Mesh], mesh: PackedMesh) -> range:
        if self.counts[Triangle] + len(mesh.triangles) > MAX_TRIANGLES:
            raise SceneError(
                f"with its copies, the scene passes the limit of {MAX_TRIANGLES:,} triangles"
            )
        is_solid = len(mesh.triangles) and any(transmits(user.material) for user in users.values())
        if is_solid:
            contacts.shrink(mesh.vertices["position"])
        first_vertex = self._append(Vertex, mesh.vertices)
        if mesh.extras is not None:
            self._extras[first_vertex] = mesh.extras
        rows = np.full((len(mesh.triangles), 4), next(iter(users)), np.int32)
        rows[:, :3] = mesh.triangles + first_vertex
        first = self._append(Triangle, rows.view(types.dtype_of(Triangle))[:, 0])
        # Instances of two meshes can lie back to back, where no table of twins can tell.
        is_overlay = len(users) > 1 or any(user.material.opacity != 1 for user in users.values())
        if is_overlay and len(rows) and not is_solid:
            vertices = slice(first_vertex, first_vertex + len(mesh.vertices))
            self._swelling.append((vertices, slice(first, first + len(rows))))
        tangents: dict[object, int] = {}
        for index, user in users.items():
            self._number(index, first, len(rows))
            if len(rows) and needs_tangents(user.material):
                if (mapping := _tangent_mapping(user)) not in tangents:
                    tangents[mapping] = self._append(Vec4, corner_tangents(mesh, *mapping))
                self._objects.array["first_tangent"][index] = tangents[mapping]
        return range(first, first + len(rows))

    def _number(self, index: int, first: int, count: int) -> None:
        self._objects.array["first_primitive"][index] = first
        self.primitives[index] = range(first, first + count)

    def _append(self, kind: type, rows: NDArray[Any]) -> int:
        self._parts[kind].append(rows)
        self.counts[kind] += len(rows)
        return self.counts[kind] - len(rows)

    def _join(self, kind: type) -> Buffer[Any]:
        return Buffer(np.concatenate([types.zeros(kind, 0).array, *self._parts.pop(kind, [])]))


def _tangent_mapping(mesh: Mesh) -> tuple[int, tuple[float, ...]]:
    """Which UVs the normal map reads, and the matrix that turns or mirrors them on the way."""
    texture: Any = next((texture for texture, _ in normal_maps(mesh.material).values()), None)
    matrix = np.eye(3)
    while texture is not None and not isinstance(texture, ImageTexture):
        if isinstance(texture, UvTransform):
            matrix = uv_matrix(texture) @ matrix
        texture = getattr(texture, "source", None)
    return 0 if texture is None else int(texture.uv_set), tuple(matrix[:2, :2].flat)

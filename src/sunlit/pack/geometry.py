"""A scene's objects as numbered primitives."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.kernels.geometry import records
from sunlit.kernels.geometry.palettes import Palettes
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
from sunlit.pack import bounds, shapes
from sunlit.pack.carrying import Mobility, drift_of
from sunlit.pack.curves import PackedCurves, has_textures, pack_curves
from sunlit.pack.instances import Family, Placeable, families_of, instances_of, matrices_of
from sunlit.pack.motion import moving_rows, pack_motions, swept_spheres
from sunlit.pack.needs import needs_tangents, normal_maps
from sunlit.pack.optics import optics_of
from sunlit.pack.storage import Request, Storage, store_meshes
from sunlit.pack.stored import StoredMeshes
from sunlit.pack.tangents import TangentRequest, store_tangents
from sunlit.pack.textures import uv_matrix
from sunlit.scene.extents import unit_planes
from sunlit.scene.materials import Material
from sunlit.scene.memo import Memo
from sunlit.scene.moulds import mould_of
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


@dataclass(frozen=True, eq=False)
class PackedGeometry:
    """The triangles in world space are `placed`. Each of the `prototypes` is in its own space.

    Prototypes of curves come after those of triangles. `shape_bounds` hold over the whole frame.
    The table of objects still lacks their materials, lights and solids.
    """

    stored: StoredMeshes
    buffers: Geometry
    placed: range
    prototypes: list[range]
    shape_bounds: NDArray[Any]
    primitives: dict[int, range]  # By object.
    flags: set[Flag]

    @functools.cached_property
    def object_boxes(self) -> bounds.Boxes:
        return bounds.object_boxes(self.buffers, self.stored, self.shape_bounds)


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
    objects: Mapping[int, Shape], origin: NDArray[np.float64], bulbs: int = 0,
    may_carry: bool = False, movable: frozenset[int] = frozenset(), *,
    memo: Memo | None = None,
) -> PackedGeometry:  # fmt: skip
    """Each object's key is its row in the table. The last `bulbs` are the spheres of lamps.

    If nothing in it differs from the last result in the `memo`, it is that very result.
    """
    memo = memo or Memo()
    meshes = {index: each for index, each in objects.items() if isinstance(each, Mesh)}
    strands = {index: each for index, each in objects.items() if isinstance(each, Curves)}
    placeable: dict[int, Placeable] = {**meshes, **strands}
    families = families_of(placeable, movable, memo)
    layout = _lay_out(meshes, families, origin)
    storage = _store(meshes, layout, may_carry, memo)
    packed = storage.packed
    primitives = layout.primitives(packed.starts)

    balls = {i: each for i, each in objects.items() if isinstance(each, Sphere | PointCloud)}
    stored_spheres = memo.revise(shapes.store_spheres, balls, origin)
    spheres = Buffer[records.Sphere](stored_spheres.rows)
    for index, rows in zip(balls, stored_spheres.places.values(), strict=True):
        primitives[index] = range(rows.start + packed.starts[-1], rows.stop + packed.starts[-1])
    polyhedra, planes, polyhedron_bounds = _polyhedra(objects, origin)
    shape_bounds = stored_spheres.bounds
    if polyhedron_bounds:
        shape_bounds = np.concatenate([shape_bounds, *polyhedron_bounds])

    strand_layout = _lay_out(strands, families, origin)
    curves, starts = _store_curves(strands, strand_layout, memo)
    first_curve = len(packed.triangles) + len(shape_bounds)
    primitives |= strand_layout.primitives([first_curve + start for start in starts])

    families = [f for f in layout.families + strand_layout.families if primitives[f.members[0]]]
    prototypes = [primitives[each.members[0]] for each in families]
    instances = _instances(families, prototypes, placeable, origin)
    spaces = _moving_spaces(objects, families, origin)
    motions, keys = pack_motions(objects, spaces, instances.array, origin)

    table = types.zeros(Object, max(objects, default=-1) + 1)
    table.array["first_light"] = table.array["first_tangent"] = table.array["solid"] = NONE
    table.array["gap"][[*meshes]] = [each.gap for each in meshes.values()]
    tangents, first_tangents = _tangents(meshes, storage, primitives, memo)
    table.array["first_tangent"][[*first_tangents]] = [*first_tangents.values()]
    table.array["first_primitive"][[*primitives]] = [rows.start for rows in primitives.values()]
    geometry = Geometry(
        vertices=Buffer(packed.vertices),
        extras=Buffer(packed.extras),
        palettes=types.emptied(Palettes),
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
        drifts=_drifts(storage.stored, len(table)),
        first_hidden=packed.starts[sum(not is_hidden(meshes[index]) for index in layout.single)],
        first_sphere=len(packed.triangles),
        first_bulb=len(packed.triangles) + len(spheres) - bulbs,
        first_polyhedron=len(packed.triangles) + len(spheres),
        first_curve=first_curve,
    )
    if len(moving := moving_rows(geometry, spheres.array["object"])):
        shape_bounds = shape_bounds.copy()
        swept = swept_spheres(geometry, moving)
        shape_bounds["lower"][moving], shape_bounds["upper"][moving] = swept
    present = {
        SHAPES: len(shape_bounds),
        CURVES: len(curves.segments),
        INSTANCES: len(prototypes),
        MOTION: len(keys),
        GAPS: table.array["gap"].any(),
    }
    flags = {flag for flag, count in present.items() if count}
    placed = range(packed.starts[len(layout.single)])
    return memo.call(
        PackedGeometry,
        storage.stored,
        geometry,
        placed,
        prototypes,
        shape_bounds,
        primitives,
        flags,
    )


def with_columns(geometry: Geometry, **columns: NDArray[Any]) -> Geometry:
    """With a copy of its table of objects, in which these are filled in."""
    table = geometry.objects.array.copy()
    for name, column in columns.items():
        table[name] = column
    return replace(geometry, objects=Buffer(table))


def _lay_out(
    kin: Mapping[int, Placeable], families: list[Family], origin: NDArray[np.float64]
) -> _Layout:
    families = [each for each in families if each.members[0] in kin]
    instanced = {index for each in families for index in each.members}
    single = [index for index in kin if index not in instanced]
    single.sort(key=lambda index: is_hidden(kin[index]))
    to_world = matrices_of([kin[index] for index in single])
    to_world[:, :3, 3] -= origin
    to_prototypes = np.array([each.to_prototype for each in families]).reshape(-1, 4, 4)
    return _Layout(single, families, np.concatenate([to_world, to_prototypes]))


def _store(meshes: Mapping[int, Mesh], layout: _Layout, may_carry: bool, memo: Memo) -> Storage:
    firsts = layout.firsts
    chosen = [meshes[index] for index in firsts]
    inputs = [*map(mould_of, chosen)], layout.matrices, np.array(firsts), len(layout.single)
    return memo.revise(_stored, *inputs, may_carry, chosen=chosen, memo=memo)


def _stored(
    earlier: Storage | None, _moulds: object, matrices: NDArray[np.float64],
    owners: NDArray[np.intp], placed: int, may_carry: bool, *, chosen: list[Mesh], memo: Memo,
) -> Storage:  # fmt: skip
    materials = memo.each(_fill_solids, [each.material for each in chosen])
    may_fill = [fills or bool(m.interior) for fills, m in zip(materials, chosen, strict=True)]
    filling = Mobility.IF_CLOSED if sum(may_fill) > 1 else Mobility.ALWAYS
    # A lamp's samples aim at its stored faces, which a tracer must then have to the bit.
    mobilities = [
        Mobility.NEVER if mesh.light or not may_carry else filling if fills else Mobility.ALWAYS
        for mesh, fills in zip(chosen, may_fill, strict=True)
    ]
    return store_meshes(earlier, Request(chosen, matrices, owners.tolist(), mobilities, placed))


def _fill_solids(materials: Sequence[Material]) -> list[bool]:
    return [optics_of(each).fills_solids for each in materials]


def _drifts(stored: StoredMeshes, objects: int) -> Buffer[float]:
    meshes = zip(stored.owners.tolist(), stored.meshes, strict=True)
    carried = {owner: drift_of(each.pose) for owner, each in meshes if each.pose is not None}
    drifts = types.zeros(float, objects if carried else 0)
    drifts.array[[*carried]] = [*carried.values()]
    return drifts


def _store_curves(strands: Mapping[int, Curves], layout: _Layout, memo: Memo) -> PackedCurves:
    chosen = [strands[index] for index in layout.firsts]
    forms = [(s.points, s.counts, s.radius, s.basis, s.colors, s.uvs) for s in chosen]
    is_textured = any(map(has_textures, strands.values()))
    return memo.call(_own_curves, forms, layout.matrices, layout.firsts, is_textured, chosen=chosen)


def _own_curves(
    _forms: object, matrices: NDArray[np.float64], objects: list[int], is_textured: bool, *,
    chosen: list[Curves],
) -> PackedCurves:  # fmt: skip
    packed = pack_curves(chosen, matrices, is_textured=is_textured)
    owners = packed.buffers.segments.array["object"]
    owners[:] = np.array(objects, np.int32)[owners]
    return packed


def _instances(
    families: list[Family], prototypes: list[range], placeable: Mapping[int, Placeable],
    origin: NDArray[np.float64],
) -> Buffer[Instance]:  # fmt: skip
    rows = instances_of(families, placeable, origin)
    rows["first_primitive"] = np.array([each.start for each in prototypes])[rows["prototype"]]
    return Buffer(rows)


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
    meshes: Mapping[int, Mesh], storage: Storage, primitives: Mapping[int, range], memo: Memo
) -> tuple[Buffer[Vec4], dict[int, int]]:
    """The buffer, and the first row of each object that needs tangents."""
    mappings = memo.each(_tangent_mappings, [each.material for each in meshes.values()])
    starts: dict[TangentRequest, int] = {}
    first_tangents = {}
    end = 0
    for (index, mesh), mapping in zip(meshes.items(), mappings, strict=True):
        if mapping and primitives[index]:
            request = TangentRequest(primitives[index], mesh.tangents is not None, *mapping)
            if request not in starts:
                starts[request] = end
                end += 3 * len(request.triangles)
            first_tangents[index] = starts[request]
    return Buffer(memo.revise(store_tangents, storage, [*starts]).rows), first_tangents


def _tangent_mappings(materials: Sequence[Material]) -> list[tuple[int, tuple[float, ...]] | None]:
    return [_tangent_mapping(each) if needs_tangents(each) else None for each in materials]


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


def _polyhedra(
    objects: Mapping[int, Shape], origin: NDArray[np.float64]
) -> tuple[Buffer[records.Polyhedron], Buffer[Plane], list[NDArray[Any]]]:
    rows = []
    parts = []
    boxes = []
    first = 0
    for index, shape in objects.items():
        if isinstance(shape, Polyhedron):
            planes = unit_planes(shape, origin)
            rows.append(records.Polyhedron(first, len(planes), index))
            first += len(planes)
            parts.append(planes.astype("f4").view(types.dtype_of(Plane))[:, 0])
            boxes.append(shapes.polyhedron_bounds(planes))
    return types.buffer_of(records.Polyhedron, rows), _join(Plane, parts), boxes


def _join(kind: type, parts: Sequence[NDArray[Any]]) -> Buffer[Any]:
    empty = types.zeros(kind, 0).array
    # Naming the type spares NumPy a comparison of each part's fields.
    return Buffer(np.concatenate([empty, *parts], dtype=empty.dtype))

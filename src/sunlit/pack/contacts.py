"""Which faces may lie on one another, and in what order they then stack."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.compiler.native import NativeKernel, compile_native
from sunlit.kernels.geometry.records import COINCIDENT, LAYERED, Contacts, Geometry, Run
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.precompute.contacts import (
    SortKey,
    Survey,
    build_box_tree,
    mark_contacts,
    measure_members,
)
from sunlit.pack.geometry import PackedGeometry, instance_bounds
from sunlit.pack.meshes import area_normals, unit_or_zero
from sunlit.pack.needs import needs_of
from sunlit.scene.materials import Material, ShadowCatcher
from sunlit.scene.shapes import Shape, Sphere, is_hidden, light_of

_AREA_STEPS = 64  # In each doubling. Areas that are closer than that count as equal.
_SCALE_SAMPLES = 1000
_BLOCK = 1 << 16


def with_contacts(
    packed: PackedGeometry, objects: Mapping[int, Shape], materials: list[Material]
) -> tuple[Geometry, set[Flag]]:
    """The buffers, and their flags. The table of objects must have its rows of `materials`."""
    geometry = packed.buffers
    prototypes = [_Tree(geometry, np.arange(rows.start, rows.stop)) for rows in packed.prototypes]
    exact = _exact_shapes(packed, objects)
    members = np.r_[
        packed.placed.start : packed.placed.stop, [*exact], ~np.arange(len(geometry.instances))
    ]
    world = _Tree(geometry, members, _bounds(packed, prototypes))

    rows = geometry.objects.array["material"]

    def by_object(values: Iterable[bool]) -> NDArray[np.bool_]:
        table = np.zeros(len(rows), bool)
        table[[*objects]] = [*values]
        return table

    clear_materials = np.array([*map(lets_rays_through, materials)], bool)
    is_clear = by_object(clear_materials[rows[[*objects]]])
    glows = by_object(light_of(each) is not None for each in objects.values())
    ranks = _ranks(_areas(packed, world, prototypes, exact), rows, is_clear, glows)
    for tree in world, *prototypes:
        tree.mark(ranks)
    if not any(tree.marks.any() for tree in (world, *prototypes)):
        return geometry, set()

    is_one_sided = by_object(each.material.one_sided for each in objects.values())
    covers = _covers(geometry, world, prototypes, is_clear, is_one_sided)
    trees = _trees_to_search(geometry, world, prototypes)
    counts = [len(tree.members) for tree in trees]
    contacts = Contacts(
        covers,
        Buffer(ranks),
        Buffer(by_object(map(is_hidden, objects.values())).astype(np.int32)),
        Buffer(np.concatenate([tree.members for tree in trees])),
        Buffer(np.concatenate([tree.boxes() for tree in trees])),
        types.buffer_of(Run, map(Run, np.cumsum([0, *counts]), counts)),
    )
    geometry = replace(geometry, contacts=contacts)
    is_layered = (is_clear | glows)[objects_in_contact(geometry)].any()
    return geometry, {COINCIDENT, LAYERED} if is_layered else {COINCIDENT}


def objects_in_contact(geometry: Geometry) -> list[int]:
    """Those with a face that may lie on another."""
    contacts = geometry.contacts
    members = contacts.members.array[: contacts.runs.array["count"][:1].sum()]
    tables = geometry.triangles, geometry.spheres, geometry.polyhedra
    owners = np.concatenate([each.array["object"] for each in tables])
    placed = geometry.instances.array["object"][~members[members < 0]]
    return [*map(int, np.union1d(owners[members[members >= 0]], placed))]


class _Tree:
    """Members in the order of their keys, with their `areas`, and `marks` for front and back."""

    def __init__(
        self, geometry: Geometry, members: NDArray[Any], bounds: NDArray[Any] | None = None
    ) -> None:
        self._geometry = geometry
        self._bounds = types.zeros(Box, 0) if bounds is None else Buffer[Box](bounds)
        self.members = members.astype(np.int32)
        self._scale = _scale_of(geometry, self.members)
        keys = types.zeros(SortKey, len(members))
        areas = types.zeros(float, len(members))
        self._run(measure_members, keys=keys, areas=areas)
        order = np.argsort(keys.array.view("<u8"), kind="stable")
        self.members = self.members[order]
        self.areas = areas.array[order]
        self.marks = np.zeros((len(members), 2), np.int32)

    def boxes(self) -> NDArray[Any]:
        boxes = types.zeros(Box, 2 * len(self.members))
        self._run(build_box_tree, boxes=boxes)
        return boxes.array

    def mark(self, ranks: NDArray[np.int32]) -> None:
        marks = Buffer[int](self.marks.reshape(-1))
        self._run(mark_contacts, boxes=Buffer(self.boxes()), ranks=Buffer(ranks), marks=marks)

    def keep(self, is_kept: NDArray[np.bool_]) -> None:
        self.members = self.members[is_kept]

    def _run(self, entry: Callable[..., None], **buffers: Any) -> None:
        survey = types.emptied(
            Survey, members=Buffer(self.members), scale=self._scale, bounds=self._bounds, **buffers
        )
        _compiled(entry)(self._geometry, survey)


def _scale_of(geometry: Geometry, members: NDArray[np.int32]) -> float:
    """A few times the median size of their coordinates, which a vast floor does not change."""
    some = members[:: 1 + len(members) // _SCALE_SAMPLES]
    triangles = geometry.triangles.array[some[(some >= 0) & (some < geometry.first_sphere)]]
    sizes = np.abs(geometry.vertices.array["position"][triangles["a"]]).max(axis=1)
    return 4 * float(np.quantile(sizes, 0.5, method="lower")) if len(sizes) else 0


def _exact_shapes(packed: PackedGeometry, objects: Mapping[int, Shape]) -> dict[int, int]:
    """From primitive to object. The points of a cloud are left out, since they only cross."""
    spheres = {
        packed.primitives[i].start: i for i, each in objects.items() if isinstance(each, Sphere)
    }
    geometry = packed.buffers
    return spheres | dict(
        enumerate(geometry.polyhedra.array["object"].tolist(), geometry.first_polyhedron)
    )


def _bounds(packed: PackedGeometry, prototypes: list[_Tree]) -> NDArray[Any]:
    instances = packed.buffers.instances.array
    shapes = packed.shape_bounds
    bounds = np.zeros(len(shapes) + len(instances), types.dtype_of(Box))
    bounds["lower"][: len(shapes)] = shapes["lower"]
    bounds["upper"][: len(shapes)] = shapes["upper"]
    if prototypes:
        leaves = [tree.boxes()[::2] for tree in prototypes]
        lower = np.array([each["lower"].min(axis=0) for each in leaves])
        upper = np.array([each["upper"].max(axis=0) for each in leaves])
        placed = bounds[len(shapes) :]
        placed["lower"], placed["upper"] = instance_bounds(instances, lower, upper)
    return bounds


def _areas(
    packed: PackedGeometry, world: _Tree, prototypes: list[_Tree], exact: dict[int, int]
) -> NDArray[np.float64]:
    """For each object. That of an exact shape's box or of a stretched instance is near enough."""
    geometry = packed.buffers
    is_triangle = (world.members >= 0) & (world.members < geometry.first_sphere)
    owners = geometry.triangles.array["object"][world.members[is_triangle]]
    areas = np.bincount(owners, world.areas[is_triangle], len(geometry.objects)).astype(float)
    boxes = packed.shape_bounds[np.array([*exact], int) - geometry.first_sphere]
    sizes = boxes["upper"].astype(float) - boxes["lower"]
    areas[[*exact.values()]] = 2 * np.vecdot(sizes, np.roll(sizes, 1, axis=1))
    instances = geometry.instances.array
    volumes = np.linalg.det(
        np.stack([instances["axes"][axis] for axis in "xyz"], axis=1, dtype=float)
    )
    originals = np.array([tree.areas.sum(dtype=float) for tree in prototypes])
    areas[instances["object"]] = originals[instances["prototype"]] * np.cbrt(volumes) ** 2
    return areas


def _ranks(
    areas: NDArray[np.float64],
    materials: NDArray[Any],
    is_clear: NDArray[np.bool_],
    glows: NDArray[np.bool_],
) -> NDArray[np.int32]:
    """Small things lie on large ones: a rug on a floor, a label on a bottle, a lamp in a ceiling.

    A floor of many tiles is large, so size is first that of all that shares a material. Among
    equals, what lets rays through lies on top, then what glows, and then what comes later.
    """
    looks = 2 * materials + glows
    shared = np.bincount(looks, areas)[looks]
    own_size, shared_size = np.rint(_AREA_STEPS * np.log2(np.maximum([areas, shared], 1e-300)))
    order = np.lexsort([glows, is_clear, -own_size, -shared_size])
    return (np.argsort(order) + 1).astype(np.int32)


def lets_rays_through(material: Material) -> bool:
    """From either side, unlike one that is only `one_sided`."""
    is_hollow = material.opacity != 1 or material.camera_only
    return is_hollow or isinstance(material, ShadowCatcher) or needs_of(material).transmits


def _covers(
    geometry: Geometry,
    world: _Tree,
    prototypes: list[_Tree],
    is_clear: NDArray[np.bool_],
    is_one_sided: NDArray[np.bool_],
) -> Buffer[Vec4]:
    count = geometry.first_polyhedron + len(geometry.polyhedra)
    covers = types.zeros(Vec4, count + len(geometry.instances))
    for tree in prototypes:
        covers.array[tree.members[tree.marks.any(axis=1)], 3] = 1
    members = world.members[world.marks.any(axis=1)]
    covers.array[np.where(members < 0, count + ~members, members), 3] = 1
    partly = np.flatnonzero(world.marks.sum(axis=1) == 1)  # These are all triangles.
    for block in np.split(partly, range(_BLOCK, len(partly), _BLOCK)):
        primitives = world.members[block]
        triangles = geometry.triangles.array[primitives]
        corners = geometry.vertices.array["position"][
            np.column_stack([triangles[each] for each in "abc"])
        ]
        at_front = world.marks[block, 0] == 1
        toward = unit_or_zero(area_normals(corners)) * np.where(at_front, 1, -1)[:, None]
        # A ray that may pass through from the bare side needs the rest of the stack.
        passes = is_clear[triangles["object"]] | (is_one_sided[triangles["object"]] & at_front)
        covers.array[primitives[~passes]] = np.pad(toward[~passes], [(0, 0), (0, 1)])
    return covers


def _trees_to_search(geometry: Geometry, world: _Tree, prototypes: list[_Tree]) -> list[_Tree]:
    """Cut down to the members that a ray can find in a stack."""
    is_kept = world.marks.sum(axis=1) > 0
    is_instance = world.members < 0
    prototype = geometry.instances.array["prototype"][~world.members[is_instance]]
    touch_others = {*prototype[is_kept[is_instance]].tolist()}
    is_kept[is_instance] |= np.array([tree.marks.any() for tree in prototypes], bool)[prototype]
    world.keep(is_kept)
    for number, tree in enumerate(prototypes):
        tree.keep((tree.marks.sum(axis=1) > 0) | (number in touch_others))
    return [world, *prototypes]


@functools.cache
def _compiled(entry: Callable[..., None]) -> NativeKernel:
    return compile_native(entry)

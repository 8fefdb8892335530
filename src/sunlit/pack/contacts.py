"""Which faces may lie on one another, so that only they pay for it."""

import functools
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.compiler.native import compile_once
from sunlit.kernels.geometry.records import COINCIDENT, LAYERED, Contacts, Geometry, Lift, Run
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.precompute.contacts import (
    Survey,
    Traits,
    build_box_tree,
    mark_contacts,
    measure_members,
)
from sunlit.kernels.precompute.morton import SortKey
from sunlit.pack.faces import Faces, corners_of, mesh_instances
from sunlit.pack.geometry import PackedGeometry
from sunlit.pack.hosts import Touching
from sunlit.pack.instances import instance_bounds
from sunlit.pack.lifts import lifts_by_index, lifts_by_size
from sunlit.pack.meshes import area_normals
from sunlit.pack.needs import is_unlit, needs_of, passes_light
from sunlit.scene.materials import Material, ShadowCatcher
from sunlit.scene.shapes import Shape, Sphere, is_hidden, light_of, moves
from sunlit.scene.vectors import unit_or_zero

_SCALE_SAMPLES = 1000
_SHEET = 0.6  # A solid cannot have this share of its area on one side.
_BLOCK = 1 << 16
_RUNS_FOR_THREADS = 4


class PackedContacts(NamedTuple):
    """The geometry with its `Contacts`, and the objects with a face that may lie on another.

    `has_decals` tells that a face shows in the place of another, unlike the underside of a box.
    """

    buffers: Geometry
    flags: set[Flag]
    touching: list[int]
    has_decals: bool


def with_contacts(
    packed: PackedGeometry, objects: Mapping[int, Shape], materials: list[Material]
) -> PackedContacts:
    """The table of objects must have its rows of `materials`."""
    geometry = packed.buffers
    meshes = [rows for rows in packed.prototypes if rows.start < geometry.first_sphere]
    prototypes = [_Tree(geometry, np.arange(rows.start, rows.stop)) for rows in meshes]
    exact = _exact_shapes(packed, objects)
    members = np.r_[
        packed.placed.start : packed.placed.stop,
        [*exact],
        ~np.arange(len(mesh_instances(geometry))),
    ]
    world = _Tree(geometry, members, _bounds(packed, prototypes))
    count = len(geometry.objects)
    for tree in world, *prototypes:
        tree.mark(lifts_by_index(count), types.zeros(Traits, count).array)
    if not any(tree.marks.any() for tree in (world, *prototypes)):
        return PackedContacts(geometry, set(), [], False)

    placed = world.faces()
    originals = [tree.faces() for tree in prototypes]
    trees = _trees_to_search(geometry, world, prototypes)
    traits = _traits(geometry, objects, materials, world)
    lifts = lifts_by_size(
        geometry, placed, originals, _areas(packed, exact), traits, world.touching()
    )
    world.mark(lifts, traits)  # Now that the order is known, for the sides.

    hidden = types.zeros(bool, count)
    hidden.array[[*objects]] = [*map(is_hidden, objects.values())]
    counts = [len(tree.members) for tree in trees]
    contacts = Contacts(
        _covers(geometry, world, prototypes, traits),
        lifts,
        hidden,
        Buffer(np.concatenate([tree.members for tree in trees])),
        Buffer(np.concatenate([tree.boxes() for tree in trees])),
        types.buffer_of(Run, map(Run, np.cumsum([0, *counts]), counts)),
    )
    touching = _owners(geometry, world.members)
    is_layered = (traits["is_clear"] | traits["glows"])[touching].any()
    is_sheet = world.faces().areas_by_object(geometry) > _SHEET * placed.areas_by_object(geometry)
    against, alike = world.overlays.T
    return PackedContacts(
        replace(geometry, contacts=contacts),
        {COINCIDENT, LAYERED} if is_layered else {COINCIDENT},
        touching,
        bool((is_sheet & against | alike).any()),
    )


def _traits(
    geometry: Geometry, objects: Mapping[int, Shape], materials: list[Material], world: "_Tree"
) -> NDArray[Any]:
    rows = geometry.objects.array["material"]
    traits = types.zeros(Traits, len(rows)).array
    traits[[*objects]] = types.buffer_of(Traits, map(_traits_of, objects.values())).array
    traits["is_clear"] = np.array([*map(lets_rays_through, materials)])[rows]
    is_glass = np.array([needs_of(each).transmits for each in materials])[rows]
    if is_glass.any() and traits["glows"].any():
        world.mark(lifts_by_index(len(rows)), traits)
        against, alike = world.meets_glow.T
        # Glass that wetted a lamp would trap over half of its light.
        traits["is_drawn_back"] |= is_glass & against
        traits["is_veil"] |= is_glass & alike
    return traits


def _traits_of(shape: Shape) -> Traits:
    """Those that need no look at its recipe."""
    light = light_of(shape)
    return Traits(
        is_clear=False,
        is_veil=shape.material.total_opacity() != 1,
        is_one_sided=shape.material.one_sided,
        glows=light is not None or is_unlit(shape.material),
        glows_both_ways=light is not None and light.two_sided,
        is_drawn_back=isinstance(shape.material, ShadowCatcher),
    )


def _owners(geometry: Geometry, members: NDArray[np.int32]) -> list[int]:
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

    def faces(self) -> Faces:
        is_triangle = (self.members >= 0) & (self.members < self._geometry.first_sphere)
        return Faces(self.members[is_triangle], self.areas[is_triangle])

    def touching(self) -> Touching:
        return Touching(self.faces(), self.members, self.boxes(), self._scale)

    def mark(self, lifts: Buffer[Lift], traits: NDArray[Any]) -> None:
        """Also sets `meets_glow` and `overlays`, as `Survey` explains them."""
        self.marks.fill(0)
        self.meets_glow, self.overlays = np.zeros((2, len(traits), 2), np.int32)
        search = functools.partial(
            self._run,
            mark_contacts,
            boxes=Buffer(self.boxes()),
            lifts=lifts,
            traits=Buffer(traits),
            meets_glow=Buffer(self.meets_glow.reshape(-1)),
            overlays=Buffer(self.overlays.reshape(-1)),
            marks=Buffer(self.marks.reshape(-1)),
        )
        count = len(self.members)
        runs = [Run(first, min(_BLOCK, count - first)) for first in range(0, count, _BLOCK)]
        if len(runs) < _RUNS_FOR_THREADS:
            search()
            return
        compile_once(mark_contacts)  # Once, and not in each thread.
        with ThreadPoolExecutor() as threads:  # They only ever set marks, so order is no matter.
            [*threads.map(lambda run: search(searchers=run), runs)]

    def is_marked(self) -> NDArray[np.bool_]:
        return np.asarray((self.marks[:, 0] | self.marks[:, 1]) != 0)

    def keep(self, is_kept: NDArray[np.bool_]) -> None:
        self.members = self.members[is_kept]
        self.areas = self.areas[is_kept]
        self.marks = self.marks[is_kept]

    def _run(self, entry: Callable[..., None], **buffers: Any) -> None:
        buffers.setdefault("searchers", Run(0, len(self.members)))
        survey = types.emptied(
            Survey, members=Buffer(self.members), scale=self._scale, bounds=self._bounds, **buffers
        )
        compile_once(entry)(self._geometry, survey)


def _scale_of(geometry: Geometry, members: NDArray[np.int32]) -> float:
    """A few times the median size of their coordinates, which a vast floor does not change."""
    some = members[:: 1 + len(members) // _SCALE_SAMPLES]
    triangles = geometry.triangles.array[some[(some >= 0) & (some < geometry.first_sphere)]]
    sizes = np.abs(geometry.vertices.array["position"][triangles["a"]]).max(axis=1)
    return 4 * float(np.quantile(sizes, 0.5, method="lower")) if len(sizes) else 0


def _exact_shapes(packed: PackedGeometry, objects: Mapping[int, Shape]) -> dict[int, int]:
    """From primitive to object. Clouds and moving spheres are left out: they only cross."""
    spheres = {
        packed.primitives[i].start: i
        for i, each in objects.items()
        if isinstance(each, Sphere) and not moves(each)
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
        meshes = mesh_instances(packed.buffers)
        placed = bounds[len(shapes) :][: len(meshes)]
        placed["lower"], placed["upper"] = instance_bounds(packed.buffers, meshes, lower, upper)
    return bounds


def _areas(packed: PackedGeometry, exact: dict[int, int]) -> NDArray[np.float64]:
    """For each object that is an exact shape, that of its box, which is near enough."""
    areas = np.zeros(len(packed.buffers.objects))
    boxes = packed.shape_bounds[np.array([*exact], int) - packed.buffers.first_sphere]
    sizes = boxes["upper"].astype(float) - boxes["lower"]
    areas[[*exact.values()]] = 2 * np.vecdot(sizes, np.roll(sizes, 1, axis=1))
    return areas


def lets_rays_through(material: Material) -> bool:
    """From either side, unlike one that is only `one_sided`."""
    is_hollow = material.total_opacity() != 1 or material.camera_only
    return is_hollow or isinstance(material, ShadowCatcher) or passes_light(material)


def _covers(
    geometry: Geometry, world: _Tree, prototypes: list[_Tree], traits: NDArray[Any]
) -> Buffer[Vec4]:
    count = geometry.first_polyhedron + len(geometry.polyhedra)
    covers = types.zeros(Vec4, count + len(geometry.instances))
    for tree in prototypes:
        covers.array[tree.members[tree.is_marked()], 3] = 1
    members = world.members[world.is_marked()]
    covers.array[np.where(members < 0, count + ~members, members), 3] = 1
    partly = np.flatnonzero(world.marks.sum(axis=1) == 1)  # These are all triangles.
    for block in np.split(partly, range(_BLOCK, len(partly), _BLOCK)):
        primitives = world.members[block]
        owners = traits[geometry.triangles.array["object"][primitives]]
        normals = unit_or_zero(area_normals(corners_of(geometry, primitives)))
        at_front = world.marks[block, 0] == 1
        toward = normals * np.where(at_front, 1, -1)[:, None]
        # A ray that may pass through from the bare side needs the rest of the stack.
        passes = (owners["is_clear"] | (owners["is_one_sided"] & at_front)) != 0
        covers.array[primitives[~passes]] = np.pad(toward[~passes], [(0, 0), (0, 1)])
    return covers


def _trees_to_search(geometry: Geometry, world: _Tree, prototypes: list[_Tree]) -> list[_Tree]:
    """Cut down to the members that a ray can find in a stack."""
    is_kept = world.is_marked()
    is_instance = world.members < 0
    prototype = geometry.instances.array["prototype"][~world.members[is_instance]]
    touch_others = {*prototype[is_kept[is_instance]].tolist()}
    is_kept[is_instance] |= np.array([tree.marks.any() for tree in prototypes], bool)[prototype]
    world.keep(is_kept)
    for number, tree in enumerate(prototypes):
        tree.keep(tree.is_marked() | (number in touch_others))
    return [world, *prototypes]

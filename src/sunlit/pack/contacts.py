"""Which faces may lie on one another, so that only they pay for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.kernels.geometry.records import (
    BESIDE_INSTANCES,
    COINCIDENT,
    LAYERED,
    Contacts,
    Geometry,
    Lift,
    Run,
)
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.vectors import Vec4
from sunlit.kernels.precompute.contacts import Traits
from sunlit.pack.box_trees import BoxTree, Marks
from sunlit.pack.faces import corners_of, mesh_instances
from sunlit.pack.geometry import PackedGeometry, with_columns
from sunlit.pack.lifts import lifts_by_size, measure_objects
from sunlit.pack.meshes import area_normals
from sunlit.pack.needs import is_unlit, needs_of, passes_light
from sunlit.pack.roster import Roster
from sunlit.pack.touching import Prototype, Touches, find_touches, prototype_meshes
from sunlit.scene.materials import Material, ShadowCatcher
from sunlit.scene.memo import Memo
from sunlit.scene.shapes import Shape, Sphere, is_hidden, moves
from sunlit.scene.vectors import unit_or_zero

_SHEET = 0.6  # A solid cannot have this share of its area on one side.
_BLOCK = 1 << 16


class PackedContacts(NamedTuple):
    """`touching` has the objects with a face that may lie on another.

    `has_decals` tells that a face shows in the place of another, unlike the underside of a box.
    """

    buffers: Contacts
    flags: set[Flag]
    touching: list[int]
    has_decals: bool


def pack_contacts(
    packed: PackedGeometry, roster: Roster, memo: Memo, kept: frozenset[Flag] = frozenset(),
    movable: frozenset[int] = frozenset(),
) -> PackedContacts:  # fmt: skip
    """Flags that are `kept` stay, so that lifting a box off a floor compiles nothing.

    The prototypes of `movable` objects likewise keep their trees, whatever they touch just now.
    """
    exact = _exact_shapes(packed, roster.objects)
    touches = memo.revise(find_touches, packed, exact)
    kept &= {COINCIDENT, LAYERED}
    if not len(touches.world.members):
        return memo.call(_no_contacts, packed, kept, memo=memo)
    traits, is_glass = _traits(roster, memo)
    hidden = np.zeros(len(traits), np.int32)
    hidden[[*roster.lamps]] = [is_hidden(roster.objects[index]) for index in roster.lamps]
    inputs = touches, exact, roster.rows, traits, is_glass, hidden, movable
    contacts = memo.call(_order_stacks, *inputs, memo=memo)
    return contacts._replace(flags=contacts.flags | kept)


def lets_rays_through(material: Material) -> bool:
    """From either side, unlike one that is only `one_sided`."""
    is_hollow = material.total_opacity() != 1 or not (material.blocks_light() and material.visible)
    return is_hollow or isinstance(material, ShadowCatcher) or passes_light(material)


def _no_contacts(packed: PackedGeometry, flags: frozenset[Flag], *, memo: Memo) -> PackedContacts:
    if not flags:
        return PackedContacts(types.emptied(Contacts), set(), [], False)
    count = len(packed.buffers.objects)
    contacts = types.emptied(
        Contacts,
        covers=memo.call(_bare_covers, packed.buffers.first_curve),
        meets_others=types.zeros(bool, len(packed.buffers.instances)),
        lifts=types.zeros(Lift, count),
        is_hidden=types.zeros(bool, count),
        runs=types.zeros(Run, len(packed.prototypes)),
    )
    return PackedContacts(contacts, {*flags}, [], False)


def _order_stacks(
    touches: Touches, exact: Mapping[int, int], materials: NDArray[np.intp], traits: NDArray[Any],
    is_glass: NDArray[np.bool_], hidden: NDArray[np.int32], movable: frozenset[int], *, memo: Memo,
) -> PackedContacts:  # fmt: skip
    geometry = with_columns(touches.packed.buffers, material=materials)
    world = replace(touches.world, geometry=geometry)
    if is_glass.any() and traits["glows"].any():
        is_party = (is_glass | (traits["glows"] != 0))[_owners(geometry, world.members)]
        against, alike = world.keeping(is_party).marks(traits=traits).meets_glow.T
        traits = traits.copy()
        # Glass that wetted a lamp would trap over half of its light.
        traits["is_drawn_back"] |= is_glass & against
        traits["is_veil"] |= is_glass & alike
    areas = measure_objects(touches.packed, exact)
    lifts = lifts_by_size(geometry, areas, traits, world)
    marks = world.marks(lifts, traits)  # Now that the order is known, for the sides.

    stored = touches.packed.stored
    starts = stored.starts[prototype_meshes(stored)]
    is_whole = touches.meets_others.copy()
    instances = mesh_instances(geometry)
    is_whole[instances["prototype"][np.isin(instances["object"], [*movable])]] = True
    trees = memo.call(_join_trees, touches.prototypes, starts, is_whole, touches=touches)
    marked = _marked_covers(world, marks, lifts, traits)
    covers = memo.call(_covers, geometry.first_curve, touches.prototypes, starts, *marked)
    meets_others = types.zeros(bool, len(geometry.instances))
    meets_others.array[~world.members[marks.is_marked() & (world.members < 0)]] = True
    members = Buffer[int](world.members)
    touching = np.unique(_owners(geometry, world.members)).tolist()
    is_layered = (traits["is_clear"] | traits["glows"])[touching].any()
    is_sheet = world.faces().areas_by_object(geometry) > _SHEET * areas.placed
    against, alike = marks.overlays.T
    return PackedContacts(
        Contacts(covers, meets_others, lifts, Buffer(hidden), members, Buffer(world.boxes), *trees),
        {COINCIDENT, LAYERED} if is_layered else {COINCIDENT},
        touching,
        bool((is_sheet & against | alike).any()),
    )


def _traits(roster: Roster, memo: Memo) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """For each object, its `Traits`, and whether it is glass."""
    rows = np.array(memo.each(_traits_of, roster.materials), np.int32)[roster.rows]
    traits = np.ascontiguousarray(rows[:, :-1]).view(types.dtype_of(Traits))[:, 0]
    is_absent = np.ones(len(traits), bool)
    is_absent[[*roster.objects]] = False
    for name in "is_veil", "is_one_sided", "glows", "is_drawn_back":
        traits[name][is_absent] = False
    traits["glows"][[*roster.glows]] = True
    traits["glows_both_ways"][[*roster.glows]] = [each.two_sided for each in roster.glows.values()]
    return traits, rows[:, -1] != 0


def _traits_of(materials: Sequence[Material]) -> list[tuple[bool, ...]]:
    traits = (
        Traits(
            is_clear=lets_rays_through(each),
            is_veil=each.total_opacity() != 1,
            is_one_sided=each.one_sided,
            glows=is_unlit(each),
            glows_both_ways=False,
            is_drawn_back=isinstance(each, ShadowCatcher),
        )
        for each in materials
    )
    pairs = zip(traits, materials, strict=True)
    return [(*vars(own).values(), needs_of(each).transmits) for own, each in pairs]


def _owners(geometry: Geometry, members: NDArray[np.int32]) -> NDArray[np.int32]:
    """The object of each member."""
    owners = np.empty_like(members)
    owners[members < 0] = geometry.instances.array["object"][~members[members < 0]]
    for first, table in (
        (0, geometry.triangles),
        (geometry.first_sphere, geometry.spheres),
        (geometry.first_polyhedron, geometry.polyhedra),
    ):
        is_in_it = (members >= first) & (members < first + len(table))
        owners[is_in_it] = table.array["object"][members[is_in_it] - first]
    return owners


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


def _join_trees(
    prototypes: list[Prototype], starts: NDArray[np.intp], is_whole: NDArray[np.bool_], *,
    touches: Touches,
) -> tuple[Buffer[int], Buffer[Any], Buffer[Run]]:  # fmt: skip
    """Each prototype's, which has all its faces if others may lie on them."""
    stored = touches.packed.stored
    facts = [stored.meshes[index].facts for index in prototype_meshes(stored).tolist()]
    members = [np.zeros(0, np.int32)]
    boxes = [np.zeros(0, np.float32)]
    for own, prototype, start, has_all in zip(facts, prototypes, starts, is_whole, strict=True):
        order = prototype.order if has_all else prototype.order[prototype.is_marked]
        members.append(order + np.int32(start))
        known = own.get("tree")
        if known is None or len(known) != 2 * len(order):
            known = replace(touches.world, members=members[-1], scale=prototype.scale).boxes
        boxes.append(known.view(np.float32))
    counts = [*map(len, members[1:])]
    firsts = np.cumsum([0, *counts])
    joined = np.concatenate(boxes).view(types.dtype_of(Box))
    for own, first, end in zip(facts, firsts, firsts[1:], strict=False):
        own["tree"] = joined[2 * first : 2 * end]  # With no second copy.
    runs = np.column_stack([firsts[:-1], counts]).astype(np.int32).view(types.dtype_of(Run))[:, 0]
    return Buffer(np.concatenate(members)), Buffer(joined), Buffer(runs)


def _bare_covers(count: int) -> Buffer[Vec4]:
    return types.zeros(Vec4, count)


def _covers(
    count: int, prototypes: list[Prototype], starts: NDArray[np.intp], marked: NDArray[np.int32],
    rows: NDArray[np.float32],
) -> Buffer[Vec4]:  # fmt: skip
    covers = _bare_covers(count)
    for start, each in zip(starts, prototypes, strict=True):
        if each.has_marks:
            covers.array[start + each.order[each.is_marked], 3] = 1
    covers.array[marked] = rows
    return covers


def _marked_covers(
    world: BoxTree, marks: Marks, lifts: Buffer[Lift], traits: NDArray[Any]
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """The world's primitives, and their covers."""
    geometry = world.geometry
    is_placed = world.members >= 0
    members = world.members[is_placed]
    sides = all_sides = marks.sides[is_placed]
    if not is_placed.all():
        sides = world.keeping(is_placed).marks(lifts, traits).sides
    rows = np.zeros((len(members), 4), np.float32)
    rows[:, 3] = sides[:, 0] | sides[:, 1]
    partly = np.flatnonzero(sides[:, 0] != sides[:, 1])  # These are all triangles.
    for block in np.split(partly, range(_BLOCK, len(partly), _BLOCK)):
        primitives = members[block]
        owners = traits[geometry.triangles.array["object"][primitives]]
        normals = unit_or_zero(area_normals(corners_of(geometry, primitives)))
        at_front = sides[block, 0] == 1
        toward = normals * np.where(at_front, 1, -1)[:, None]
        # A ray that may pass through from the bare side needs the rest of the stack.
        passes = (owners["is_clear"] | (owners["is_one_sided"] & at_front)) != 0
        rows[block[~passes]] = np.pad(toward[~passes], [(0, 0), (0, 1)])
    rows[(rows[:, 3] == 0) & (sides != all_sides).any(axis=1), 3] = BESIDE_INSTANCES
    return members, rows

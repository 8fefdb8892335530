"""Walking a stage's prims: their transforms, purpose and visibility, and both kinds of instance.

A prototype is walked once, as a scope of its own, and its contents are then put in many places.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from pxr import Sdf, Usd, UsdGeom, UsdLux

from sunlit.files.sources import excerpt
from sunlit.formats.isolation import note_progress
from sunlit.formats.limits import check_object_count
from sunlit.formats.usd.frames import Group, Matrices
from sunlit.formats.usd.gprims import GPRIMS, Gprims, Piece
from sunlit.formats.usd.instancers import Entry, instances_of, repeated
from sunlit.formats.usd.lux import LIGHTS, is_ever_on, read_emitter, turn_of_dome
from sunlit.formats.usd.materials import Conventions
from sunlit.formats.usd.networks import Networks
from sunlit.formats.usd.prims import Prim
from sunlit.formats.usd.solids import SOLIDS
from sunlit.formats.usd.timing import Moment, Timed
from sunlit.scene.transforms import Matrix

MAX_DEPTH = 256
MAX_PRIMS = 5_000_000

_CHILDREN = Usd.TraverseInstanceProxies(Usd.PrimIsActive & Usd.PrimHasDefiningSpecifier)
_NOT_DRAWN = frozenset({"Material", "Shader", "NodeGraph", "GeomSubset", "PortalLight"})
_PROGRESS_EVERY = 1000


class _Place(NamedTuple):
    matrix: Matrix
    is_shown: bool = True

    def shown(self) -> Matrix:
        return self.matrix if self.is_shown else self.matrix * (0, 0, 0, 1)


@dataclass
class _Scope:
    """What lies under a root, in that root's space and with names that start from it."""

    root: str
    origin: Timed[_Place]
    leaves: list[Timed[list[Entry]]] = field(default_factory=list)
    instances: dict[object, list[tuple[Timed[_Place], str]]] = field(default_factory=dict)


class _Inherited(NamedTuple):
    """`look` is equal for prims that inherit the same materials and primvars."""

    place: Timed[_Place]
    is_drawn: bool = True
    look: object = None
    has_collections: bool = False
    depth: int = 0


class Hierarchy:
    def __init__(
        self, root: Prim, to_world: Matrix, networks: Networks, conventions: Conventions,
        start: float,
    ) -> None:  # fmt: skip
        self._networks = networks
        self._conventions = conventions
        self._start = start
        self._gprims = Gprims(networks, conventions, start)
        self._prototypes: dict[object, Timed[list[Entry]] | None] = {}
        self._visits = 0
        self.has_lights = False
        scope = _Scope("", Timed(lambda _: _Place(to_world)))
        self._visit_children(root, _Inherited(scope.origin), scope)
        self._entries = self._contents(root, scope)

    def groups(self, now: Moment) -> list[Group]:
        return [each.group for each in now.of(self._entries)]

    def _visit_children(self, prim: Prim, inherited: _Inherited, scope: _Scope) -> None:
        for child in prim.usd.GetFilteredChildren(_CHILDREN):
            if child.GetSpecifier() != Sdf.SpecifierClass:
                self._visit(prim.other(child), inherited, scope)

    def _visit(self, prim: Prim, above: _Inherited, scope: _Scope) -> None:
        kind = prim.usd.GetTypeName()
        if kind in _NOT_DRAWN or (inherited := self._passed_on(prim, above, scope)) is None:
            return
        self._count_visit()
        if self._visits > MAX_PRIMS:
            raise prim.error(f"the stage passes the limit of {MAX_PRIMS:,} prims")
        name = str(prim.usd.GetPath())[len(scope.root) :]
        if kind == "SkelRoot":
            self._gprims.skins.add(prim)
        if kind == "PointInstancer":
            self._add_instancer(prim, inherited, name, scope)
            return
        if inherited.is_drawn:
            self._add_leaf(prim, inherited.place, name, scope)
        if not prim.usd.IsInstance() or self._gprims.skins.by_path:
            self._visit_children(prim, inherited, scope)
            return
        look = prim.usd.GetPath() if inherited.has_collections else _look(prim, above)
        key = prim.usd.GetPrototype().GetPath(), inherited.is_drawn, look
        if key not in self._prototypes:
            inner = _Scope(str(prim.usd.GetPath()), _ORIGIN)
            self._visit_children(prim, inherited._replace(place=_ORIGIN), inner)
            self._prototypes[key] = self._contents(prim, inner)
        scope.instances.setdefault(key, []).append((inherited.place, name))

    def _passed_on(self, prim: Prim, above: _Inherited, scope: _Scope) -> _Inherited | None:
        """`None` for a prim that is never visible."""
        if above.depth > MAX_DEPTH:
            raise prim.error(f"prims are nested past the limit of {MAX_DEPTH}")
        names = prim.usd.GetAuthoredPropertyNames()
        place, is_drawn, look, has_collections, depth = above
        visibility = prim.usd.GetAttribute("visibility") if "visibility" in names else None
        if visibility and not visibility.ValueMightBeTimeVarying():
            if visibility.Get(self._start) == "invisible":
                return None
            visibility = None
        xformable = UsdGeom.Xformable(prim.usd) if "xformOpOrder" in names else None
        if xformable or visibility:
            place = Timed(_place_of, xformable, visibility, place, scope.origin)
        if "purpose" in names and prim.has("purpose"):
            is_drawn = prim.usd.GetAttribute("purpose").Get() not in ("proxy", "guide")
        if any(each.startswith(("primvars:", "material:binding")) for each in names):
            look = prim.usd.GetPath()
            has_collections |= any(each.startswith("material:binding:coll") for each in names)
        return _Inherited(place, is_drawn, look, has_collections, depth + 1)

    def _add_leaf(self, prim: Prim, place: Timed[_Place], name: str, scope: _Scope) -> None:
        kind = prim.usd.GetTypeName()
        is_light = prim.usd.HasAPI(UsdLux.LightAPI)
        if is_light and (kind == "Mesh" or kind in LIGHTS or kind in SOLIDS):
            self.has_lights |= is_ever_on(prim, self._start)
        if kind in GPRIMS:
            if skin := self._gprims.skins.by_path.get(prim.usd.GetPath()):
                place = Timed(_place_of_skin, prim.usd, skin.placed_by, place)
            scope.leaves.append(Timed(self._placed, self._gprims.pieces(prim), place, name))
        elif kind in LIGHTS:
            if kind.startswith("Dome"):
                place = Timed(_turned, place, turn_of_dome(prim, self._conventions))
            scope.leaves.append(Timed(self._placed, Timed(self._light, prim), place, name))
        elif prim.usd.IsA(UsdGeom.Gprim) or is_light:
            prim.warn(f"prims of the type {excerpt(kind)} are not drawn")

    def _light(self, now: Moment, prim: Prim) -> list[Piece]:
        return [Piece(read_emitter(now, prim, self._networks, self._conventions))]

    def _placed(
        self, now: Moment, pieces: Timed[list[Piece]], place: Timed[_Place], name: str
    ) -> list[Entry]:
        self._count_visit()
        places = now.of(place).shown()[None]
        found = now.of(pieces)
        moves = place.varies or pieces.varies
        return [Entry(Group(each.thing, places, [name + each.name], moves), each) for each in found]

    def _add_instancer(self, prim: Prim, inherited: _Inherited, name: str, scope: _Scope) -> None:
        prototypes = []
        for path in UsdGeom.PointInstancer(prim.usd).GetPrototypesRel().GetForwardedTargets():
            key = path, inherited.is_drawn
            if key not in self._prototypes:
                self._prototypes[key] = None
                inner = _Scope(str(path.GetParentPath()).rstrip("/"), _ORIGIN)
                if root := prim.usd.GetStage().GetPrimAtPath(path):
                    above = inherited._replace(place=_ORIGIN, look=path)
                    self._visit(prim.other(root), above, inner)
                else:
                    prim.warn(f"its prototype {excerpt(str(path))} is missing")
                self._prototypes[key] = self._contents(prim, inner)
            if (contents := self._prototypes[key]) is None:
                raise prim.error(f"it is within its own prototype {excerpt(str(path))}")
            prototypes.append(contents)
        own = Timed(instances_of, prim, prototypes)
        scope.leaves.append(Timed(_repeated, prim, own, [(inherited.place, name)]))

    def _contents(self, prim: Prim, scope: _Scope) -> Timed[list[Entry]]:
        shared = [
            Timed(_repeated, prim, self._prototypes[key], places)
            for key, places in scope.instances.items()
        ]
        return Timed(_gathered, prim, [*scope.leaves, *shared])

    def _count_visit(self) -> None:
        self._visits += 1
        if not self._visits % _PROGRESS_EVERY:
            note_progress()


_ORIGIN = Timed(lambda _: _Place(np.eye(4)))


def _place_of(
    now: Moment, xformable: Any, visibility: Any, parent: Timed[_Place], origin: Timed[_Place]
) -> _Place:
    matrix, is_shown = now.of(parent)
    if xformable:
        steps = xformable.GetOrderedXformOps()
        read = functools.partial(xformable.GetLocalTransformation, steps)
        own = now.watch(read, xformable.TransformMightBeTimeVarying(steps))
        base = now.of(origin).matrix if xformable.GetResetXformStack() else matrix
        matrix = base @ np.array(own).T
    return _Place(matrix, is_shown and now.get(visibility) != "invisible")


def _turned(now: Moment, place: Timed[_Place], turn: Matrix) -> _Place:
    matrix, is_shown = now.of(place)
    return _Place(matrix @ turn, is_shown)


def _place_of_skin(now: Moment, mesh: Any, skeleton: Any, place: Timed[_Place]) -> _Place:
    """Skinned points are in their skeleton's space."""

    def offset(time: float) -> Any:
        cache = UsdGeom.XformCache(time)
        to_mesh = cache.GetLocalToWorldTransform(mesh).GetInverse()
        return cache.GetLocalToWorldTransform(skeleton) * to_mesh

    lineage = {*mesh.GetPath().GetPrefixes()} ^ {*skeleton.GetPath().GetPrefixes()}
    between = (UsdGeom.Xformable(mesh.GetStage().GetPrimAtPath(each)) for each in lineage)
    may_vary = any(each.TransformMightBeTimeVarying() for each in between)
    return _turned(now, place, np.array(now.watch(offset, may_vary)).T)


def _look(instance: Prim, above: _Inherited) -> object:
    """Equal for instances of one prototype whose contents get the same materials and primvars."""
    path = instance.usd.GetPath()
    own: list[object] = []
    for name in instance.usd.GetAuthoredPropertyNames():
        if name.startswith("primvars:"):
            primvar = instance.usd.GetAttribute(name)
            is_sampled = primvar.GetNumTimeSamples() > 0
            own += name, path if is_sampled else str(primvar.Get())
        elif name.startswith("material:binding") and (bond := instance.usd.GetRelationship(name)):
            own += name, bond.GetMetadata("bindMaterialAs")
            own += (each.ReplacePrefix(path, "/_") for each in bond.GetTargets())
    return above.look, *own


def _repeated(
    now: Moment,
    prim: Prim,
    contents: Timed[list[Entry]],
    places: Sequence[tuple[Timed[_Place], str]],
) -> list[Entry]:
    matrices: Matrices = np.array([now.of(place).shown() for place, _ in places])
    moves = any(place.varies for place, _ in places)
    return repeated(now.of(contents), matrices, [name for _, name in places], moves, prim)


def _gathered(now: Moment, prim: Prim, leaves: Sequence[Timed[list[Entry]]]) -> list[Entry]:
    entries: list[Entry] = []
    count = 0
    for leaf in leaves:
        found = now.of(leaf)
        count += sum(len(each.group.names) for each in found)
        check_object_count(count, prim)
        entries += found
    return entries

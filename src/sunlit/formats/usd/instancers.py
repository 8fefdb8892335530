"""Putting the contents of a prototype in many places, as a PointInstancer does."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pxr import UsdGeom

from sunlit.formats.limits import check_object_count
from sunlit.formats.usd.frames import Group, Matrices
from sunlit.formats.usd.gprims import Piece
from sunlit.formats.usd.prims import Prim
from sunlit.formats.usd.timing import Moment, Timed
from sunlit.scene.groups import distinct_rows

_PLACING = "positions", "orientations", "orientationsf", "scales"


class Entry(NamedTuple):
    """A group, and the piece that its thing came from."""

    group: Group
    piece: Piece


def repeated(
    contents: Sequence[Entry], places: Matrices, names: Sequence[str], moves: bool, owner: Prim
) -> list[Entry]:
    check_object_count(len(places) * sum(len(each.group.names) for each in contents), owner)
    entries = []
    for group, piece in contents:
        matrices = (places[:, None] @ group.places).reshape(-1, 4, 4)
        labels = [outer + inner for outer in names for inner in group.names]
        entries.append(Entry(Group(group.thing, matrices, labels, moves or group.moves), piece))
    return entries


def instances_of(now: Moment, prim: Prim, prototypes: Sequence[Timed[list[Entry]]]) -> list[Entry]:
    """In the instancer's own space, with names that follow its own."""
    kinds = prim.array(now, "protoIndices", np.int64)
    if not len(kinds) or not prototypes:
        return []
    if not 0 <= kinds.min() <= kinds.max() < len(prototypes):
        raise prim.error(f"protoIndices must be from 0 to {len(prototypes) - 1}")
    places = _places(now, prim, len(kinds))
    ids = prim.array(now, "ids", np.int64)
    ids = ids if len(ids) == len(kinds) else np.arange(len(kinds))
    inactive = prim.usd.GetMetadata("inactiveIds")
    is_kept = ~np.isin(ids, inactive.ApplyOperations([]) if inactive else [])
    is_hidden = np.isin(ids, prim.array(now, "invisibleIds", np.int64))
    if prim.usd.GetAttribute("invisibleIds").ValueMightBeTimeVarying():
        places[is_hidden] *= 0, 0, 0, 1
    else:
        is_kept &= ~is_hidden
    moves = bool(now.watched)
    primvar = functools.cache(lambda name: _by_instance(now, prim, name, len(kinds)))
    entries: list[Entry] = []
    count = 0
    for kind in np.unique(kinds[is_kept]).tolist():
        chosen = np.flatnonzero(is_kept & (kinds == kind))
        contents = now.of(prototypes[kind])
        count += len(chosen) * sum(len(each.group.names) for each in contents)
        check_object_count(count, prim)
        for entry in contents:
            given = {name: primvar(name) for name in sorted(entry.piece.reads)}
            given = {name: rows for name, rows in given.items() if rows is not None}
            for painted, alike in _by_paint(entry, given, chosen):
                names = [f"[{each}]" for each in ids[alike].tolist()]
                entries += repeated([painted], places[alike], names, moves, prim)
    return entries


def _places(now: Moment, prim: Prim, count: int) -> Matrices:
    instancer = UsdGeom.PointInstancer(prim.usd)
    attributes = filter(None, map(prim.usd.GetAttribute, _PLACING))
    may_vary = any(each.ValueMightBeTimeVarying() for each in attributes)
    may_vary |= prim.has("velocities") or prim.has("angularVelocities")

    def read(time: float) -> Any:
        rules = instancer.ExcludeProtoXform, instancer.IgnoreMask
        return instancer.ComputeInstanceTransformsAtTime(time, time, *rules)

    found = now.watch(read, may_vary)
    if len(found) != count:
        raise prim.error(f"positions, and any orientations and scales, must number {count:,}")
    return np.array(found).transpose(0, 2, 1).copy()


def _by_instance(now: Moment, prim: Prim, name: str, count: int) -> NDArray[Any] | None:
    counts = dict.fromkeys(["uniform", "vertex", "varying", "faceVarying"], count)
    primvar = prim.fitted(name, prim.primvar(now, f"primvars:{name}"), counts)
    return primvar and primvar.values


def _by_paint(
    entry: Entry, primvars: dict[str, Any], chosen: NDArray[np.intp]
) -> Iterator[tuple[Entry, NDArray[np.intp]]]:
    """The entry in each of the looks that its instances have, with those that have it."""
    group, piece = entry
    if not primvars or piece.repainted is None:
        yield entry, chosen
        return
    _, looks = distinct_rows(np.hstack([*primvars.values()])[chosen])
    in_order = chosen[np.argsort(looks, kind="stable")]
    for alike in np.split(in_order, np.cumsum(np.bincount(looks))[:-1]):
        thing = piece.repainted({name: tuple(v[alike[0]].tolist()) for name, v in primvars.items()})
        yield Entry(Group(thing, group.places, group.names, group.moves), Piece(thing)), alike

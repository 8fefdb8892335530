"""Which of Embree's trees an updated scene can go on using.

A fresh load builds one flat tree, which traces fastest. Its items are cut into blocks, each with a
bit of Embree's mask. After an update, rays mask out the blocks that have changed, and go through a
second, small tree of those. A block that was carried whole stays in its tree, and rays are taken
back to it. Each such pass is a layer. No tree is ever changed, so earlier renders keep theirs.
"""

import enum
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.devices.embree import Tree
from sunlit.scene.transforms import Matrix, are_alike

LEAST_KEPT = 20_000
"""Work, in triangles. Less than this is as quick to build again as to trace in a layer."""

_MOST_BLOCKS = 31  # A mask is a signed word.
_LEAST_BLOCK = 1024
_MOST_STILL_LAYERS = 4
_MOST_CARRIED_LAYERS = 12  # These cost less, since rays outside their boxes skip them.
# Rays wade through the blocks that are masked. So a layer keeps this share of its tree, unless it
# would be this many times `LEAST_KEPT` to build again.
_LEAST_SHARE = 1 / 8
_SLOW_TO_BUILD = 4


class Kind(enum.IntEnum):
    TRIANGLES = 0
    HIDDEN_TRIANGLES = 1
    CURVES = 2
    INSTANCES = 3
    HIDDEN_INSTANCES = 4

    @property
    def is_hidden(self) -> bool:
        """From the camera."""
        return self in (Kind.HIDDEN_TRIANGLES, Kind.HIDDEN_INSTANCES)

    @property
    def is_instanced(self) -> bool:
        return self >= Kind.INSTANCES


class Cargo(NamedTuple):
    """The items that are to be traced, with a row for each.

    Equal `tokens` stand for the same geometry. `forms` are the tokens that items had before their
    `poses` carried them. An item is `counts` primitives, or one instance, from `firsts` on.
    """

    tokens: list[Hashable]
    forms: list[Hashable]
    poses: list[Matrix | None]
    kinds: NDArray[np.intp]
    firsts: NDArray[np.intp]
    counts: NDArray[np.intp]
    work: NDArray[np.intp]

    def only(self, items: NDArray[np.intp]) -> "Cargo":
        lists: Any = ([each[item] for item in items.tolist()] for each in self[:3])
        return Cargo(*lists, *(each[items] for each in self[3:]))


class Block(NamedTuple):
    tokens: list[Hashable]
    kind: Kind
    work: int
    first_geometry: int


@dataclass(frozen=True, eq=False)
class Load:
    """A tree, and what it was built of. A block's number is its bit."""

    tree: Tree
    blocks: list[Block]

    @property
    def work(self) -> int:
        return sum(each.work for each in self.blocks)


class Cover(NamedTuple):
    """Some blocks of a tree, by number, with the items that each stands for once it is carried."""

    load: Load
    items: dict[int, NDArray[np.intp]]
    pose: Matrix | None

    @property
    def work(self) -> int:
        return sum(self.load.blocks[number].work for number in self.items)


def reuse(cargo: Cargo, loads: Sequence[Load]) -> tuple[list[Cover], NDArray[np.intp]]:
    """The layers that are worth keeping, from the largest down, and the items that they lack."""
    places = {token: item for item, token in enumerate(cargo.forms)} if loads else {}
    places |= {token: item for item, token in enumerate(cargo.tokens)} if loads else {}
    is_left = np.ones(len(cargo.kinds), bool)
    covers = []
    for load in loads:
        for cover in _matches(cargo, load, places, is_left):
            items = np.concatenate([*cover.items.values()])
            if _is_worth_keeping(cover) and len(np.unique(items)) == len(items):
                is_left[items] = False
                covers.append(cover)
    covers.sort(key=lambda each: -each.work)
    least = LEAST_KEPT if is_left.any() else 0  # A small tree joins the one that is to be built.
    still = [each for each in covers if each.pose is None and each.work >= least]
    carried = [each for each in covers if each.pose is not None]
    covers = still[:_MOST_STILL_LAYERS] + carried[:_MOST_CARRIED_LAYERS]
    is_left[:] = True
    for cover in covers:
        is_left[np.concatenate([*cover.items.values()])] = False
    return covers, np.flatnonzero(is_left)


def cut_into_blocks(
    cargo: Cargo, items: NDArray[np.intp], *, in_runs: bool
) -> list[NDArray[np.intp]] | None:
    """As finely as the mask allows, or `None` if it has too few bits. A large item stays alone.

    With `in_runs`, the triangles of a block follow on from one another.
    """
    if not len(items):
        return []
    items = items[np.argsort(cargo.kinds[items], kind="stable")]
    kinds = cargo.kinds[items]
    is_cut = np.diff(kinds) != 0
    if in_runs:
        is_cut |= (np.diff(items) != 1) & (kinds[1:] < Kind.CURVES)
    ends = np.append(np.flatnonzero(is_cut) + 1, len(items))
    if len(ends) > _MOST_BLOCKS:
        return None
    totals = np.append(0, np.cumsum(cargo.work[items]))
    size = float(_LEAST_BLOCK)
    large = cargo.work[items] > totals[-1] / _MOST_BLOCKS
    size = max(size, cargo.work[items][~large].sum() / _MOST_BLOCKS)
    while (cuts := _cuts(totals, ends, size)) is None:
        size *= 1.2
    return np.split(items, cuts[:-1])


def _cuts(totals: NDArray[Any], ends: NDArray[np.intp], size: float) -> list[int] | None:
    """Where blocks of up to this size end. One also does at each of the `ends`."""
    cuts = [0]
    for end in ends.tolist():
        while cuts[-1] < end:
            if len(cuts) > _MOST_BLOCKS:
                return None
            fitting = int(totals.searchsorted(totals[cuts[-1]] + size, "right")) - 1
            cuts.append(min(end, max(fitting, cuts[-1] + 1)))
    return cuts[1:]


def _matches(
    cargo: Cargo, load: Load, places: dict[Hashable, int], is_left: NDArray[np.bool_]
) -> Iterator[Cover]:
    """The tree's blocks whose items are all still there and in order, by how they were carried."""
    still = Cover(load, {}, None)
    carried: list[Cover] = []
    for number, block in enumerate(load.blocks):
        if (first := places.get(block.tokens[0])) is None:
            continue
        rows = slice(first, first + len(block.tokens))
        if not (is_left[rows].all() and (cargo.kinds[rows] == block.kind).all()):
            continue
        if cargo.tokens[rows] == block.tokens:
            still.items[number] = np.arange(rows.start, rows.stop)
        elif (
            cargo.forms[rows] == block.tokens and (pose := _one_pose(cargo.poses[rows])) is not None
        ):
            cover = next((each for each in carried if _are_alike(each.pose, pose)), None)
            if cover is None:
                carried.append(cover := Cover(load, {}, pose))
            cover.items[number] = np.arange(rows.start, rows.stop)
    return (each for each in (still, *carried) if each.items)


def _one_pose(poses: Sequence[Matrix | None]) -> Matrix | None:
    return poses[0] if all(_are_alike(poses[0], each) for each in poses) else None


def _are_alike(first: Matrix | None, second: Matrix | None) -> bool:
    return first is not None and second is not None and are_alike(first, second)


def _is_worth_keeping(cover: Cover) -> bool:
    if cover.pose is not None:
        return cover.work >= 2 * LEAST_KEPT
    if len(cover.items) == len(cover.load.blocks):
        return True
    share = np.clip(_LEAST_SHARE * cover.load.work, LEAST_KEPT, _SLOW_TO_BUILD * LEAST_KEPT)
    return bool(cover.work >= share)

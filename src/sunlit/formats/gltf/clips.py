"""A file's animations, here called clips: which of them play, and what their channels drive."""

import logging
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sunlit.files.sources import quote
from sunlit.formats.gltf.accessors import Accessors
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.lights import EXTENSION
from sunlit.formats.gltf.samplers import Sampler, read_sampler

VISIBLE = "extensions/KHR_node_visibility/visible"

_MOST_LISTED = 40
_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, VISIBLE: 1}
_PATHS = {name: name for name in ("translation", "rotation", "scale", "weights", "pointer")}
_POINTER = re.compile(
    rf"/(nodes|cameras|materials|extensions/{EXTENSION}/lights)/([0-9]{{1,9}})/([\w/]+)", re.ASCII
)
_WEIGHT = re.compile(r"weights(?:/([0-9]{1,9}))?")

_log = logging.getLogger(__name__)


class Target(NamedTuple):
    """A property of a node, a camera, a light or a material, by its path within that."""

    table: str
    owner: Entry
    path: str


def read_clips(
    root: Entry, accessors: Accessors, wanted: Sequence[str | int] | None
) -> dict[Target, Sampler]:
    """The channels of the clips that play. Where two drive one property, the later one holds."""
    clips = root.children("animations")
    if wanted is None:
        chosen = _compatible(clips)
    else:
        chosen = {clip: _channels(clip) for key in wanted for clip in _named(root, clips, key)}
    channels = {target: entry for each in chosen.values() for target, entry in each.items()}
    return {target: _read(target, entry, accessors) for target, entry in channels.items()}


def morph_count(node: Entry) -> int:
    primitives = node.optional_target("mesh", "meshes").children("primitives")
    return max((len(each.children("targets")) for each in primitives), default=0)


def weight_places(target: Target) -> slice | None:
    """Which of a node's morph weights it is, if any."""
    if target.table != "nodes" or not (found := _WEIGHT.fullmatch(target.path)):
        return None
    return slice(None) if found[1] is None else slice(int(found[1]), int(found[1]) + 1)


def _compatible(clips: Sequence[Entry]) -> dict[Entry, dict[Target, Entry]]:
    """Each that drives nothing which an earlier one does.

    Blender writes a clip for each object, and all belong together. A character's clips are
    alternatives, and drive the same joints.
    """
    chosen = {}
    taken = set[Target]()
    for clip in clips:
        if taken.isdisjoint(channels := _channels(clip)):
            chosen[clip] = channels
            taken.update(channels)
    if len(chosen) < len(clips):
        listings = _listing(clips, chosen), _listing(clips, {*clips})
        _log.info("%s plays %s; --clip chooses among %s", clips[0].root.path, *listings)
    return chosen


def _named(root: Entry, clips: list[Entry], key: str | int) -> list[Entry]:
    if found := [each for each in clips if each.values.get("name") == key]:
        return found
    if key in ("all", "none"):
        return clips if key == "all" else []
    if re.fullmatch("[0-9]{1,9}", str(key)) and int(key) < len(clips):
        return [clips[int(key)]]
    known = f"its clips are {_listing(clips, {*clips})}" if clips else "it has no animation"
    raise root.error(f"there is no clip {quote(str(key))}; {known}")


def _listing(clips: Sequence[Entry], chosen: Collection[Entry]) -> str:
    labels = [
        f"{number} {quote(each.name)}" if each.name else str(number)
        for number, each in enumerate(clips)
        if each in chosen
    ]
    return ", ".join(labels[:_MOST_LISTED]) + ", ..." * (len(labels) > _MOST_LISTED)


def _channels(clip: Entry) -> dict[Target, Entry]:
    """The sampler of each."""
    return {
        target: channel.target("sampler", "samplers", clip)
        for channel in clip.children("channels")
        if (target := _target(channel.child("target")))
    }


def _target(entry: Entry) -> Target | None:
    path = entry.choice("path", _PATHS)
    target = None
    if path == "pointer":
        target = _pointed_at(entry.extension("KHR_animation_pointer"))
    elif "node" in entry:  # Otherwise it belongs to some other extension.
        target = Target("nodes", entry.target("node", "nodes"), path)
    if target and (places := weight_places(target)):
        count = morph_count(target.owner)
        if not count:
            entry.warn("its node has no morph targets, so the channel is ignored")
            return None
        if not range(count)[places]:
            raise entry.error(f"{target.path} is out of range: there are {count} morph targets")
    return target


def _pointed_at(entry: Entry) -> Target | None:
    pointer = entry.text("pointer")
    found = _POINTER.fullmatch(pointer)
    if not found or (
        found[1] == "nodes" and found[3] not in _WIDTHS and not _WEIGHT.fullmatch(found[3])
    ):
        entry.warn(f"{quote(pointer)} cannot be animated, and stays as it is")
        return None
    table = found[1].rpartition("/")[2]
    rows = (entry.root.extension(EXTENSION) if table == "lights" else entry.root).children(table)
    if int(found[2]) >= len(rows):
        raise entry.error(f"{quote(pointer)} is out of range: there are {len(rows)} {table}")
    return Target(table, rows[int(found[2])], found[3])


def _read(target: Target, sampler: Entry, accessors: Accessors) -> Sampler:
    if target.table != "nodes":
        return read_sampler(sampler, accessors, None)
    places = weight_places(target)
    width = len(range(morph_count(target.owner))[places]) if places else _WIDTHS[target.path]
    return read_sampler(sampler, accessors, width, is_rotation=target.path == "rotation")

"""The state of a file's nodes at any time, and the values of its other animated properties."""

import collections
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.gltf.clips import VISIBLE, Target, morph_count, weight_places
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.nodes import Hierarchy, compose, rest_weights
from sunlit.formats.gltf.samplers import Sampler, Samplers
from sunlit.scene.motion import poses_of

_COMMON_RATES = 24, 25, 30, 50, 60
_ON_A_FRAME = 1e-3


class State(NamedTuple):
    """`local` and `is_visible` have a row for each node. The others have what channels drive."""

    local: NDArray[np.float64]
    is_visible: NDArray[np.bool_]
    weights: dict[Entry, NDArray[np.float64]]
    properties: dict[Target, list[float]]


class Timeline:
    """`blinking` has the nodes whose visibility may change."""

    def __init__(self, hierarchy: Hierarchy, channels: Mapping[Target, Sampler]) -> None:
        self._hierarchy = hierarchy
        self.targets = [*channels]
        of_nodes = [each for each in channels if each.table == "nodes"]
        moved = {each.owner for each in of_nodes if each.path in hierarchy.parts}
        self.blinking = hierarchy.under([each.owner for each in of_nodes if each.path == VISIBLE])
        self._carried = hierarchy.under(moved)
        self._morphed = {each.owner for each in of_nodes if weight_places(each)}
        self._moved = np.array([hierarchy.numbers[each] for each in moved], np.intp)
        self._parts = _parts_at_rest(hierarchy, moved)
        self._is_visible = hierarchy.visibility()
        kin = collections.defaultdict[Any, list[Target]](list)
        for target, sampler in channels.items():
            kind = target.table, target.path, sampler.interpolation, sampler.keys.shape[2]
            kin[kind].append(target)
        self._groups = [
            (targets, self._rows_of(targets), Samplers([channels[each] for each in targets]))
            for targets in kin.values()
        ]
        changing = [each for each in channels.values() if not each.is_constant()]
        end = max(each.times[-1] for each in channels.values()) if changing else 0
        self.duration = max(float(end), 0)
        self.loops = all(each.ends_as_it_begins() for each in changing)
        self.fps = _frame_rate(np.concatenate([[0], *(each.times for each in changing)]))

    def deforms(self, node: Entry) -> bool:
        """Whether its morph weights change, or the joints of its skin move."""
        joints = node.optional_target("skin", "skins").targets("joints", "nodes")
        return node in self._morphed or not self._carried.isdisjoint(joints)

    def at(self, time: float) -> State:
        hierarchy = self._hierarchy
        parts = {name: rows.copy() for name, rows in self._parts.items()}
        weights = {node: _all_weights(node) for node in self._morphed}
        state = State(hierarchy.local.copy(), self._is_visible.copy(), weights, {})
        for targets, rows, samplers in self._groups:
            values = samplers.at(time)
            first = targets[0]
            if first.table != "nodes":
                state.properties.update(zip(targets, values.tolist(), strict=True))
            elif first.path == VISIBLE:
                state.is_visible[rows] = values[:, 0] != 0
            elif places := weight_places(first):
                for target, row in zip(targets, values, strict=True):
                    weights[target.owner][places] = row
            else:
                parts[first.path][rows] = values
        state.local[self._moved] = compose(*(each[self._moved] for each in parts.values()))
        return state

    def _rows_of(self, targets: list[Target]) -> NDArray[np.intp]:
        return np.array([self._hierarchy.numbers.get(each.owner, 0) for each in targets])


def _parts_at_rest(hierarchy: Hierarchy, moved: set[Entry]) -> dict[str, NDArray[np.float64]]:
    """An animated node must not have a matrix. Some do, and it is then taken apart."""
    parts = {name: rows.copy() for name, rows in hierarchy.parts.items()}
    rows = np.array([hierarchy.numbers[each] for each in moved if "matrix" in each], np.intp)
    rows = rows[np.abs(np.linalg.det(hierarchy.local[rows])) > 0]
    shifts, turns, stretches = poses_of(hierarchy.local[rows, None])
    parts["translation"][rows] = shifts[:, 0]
    parts["rotation"][rows] = turns[:, 0]
    parts["scale"][rows] = np.diagonal(stretches[:, 0], axis1=1, axis2=2)
    return parts


def _all_weights(node: Entry) -> NDArray[np.float64]:
    weights = np.zeros(morph_count(node))
    given = rest_weights(node)[: len(weights)]
    weights[: len(given)] = given
    return weights


def _frame_rate(times: NDArray[np.float64]) -> float:
    """glTF states none, but exporters put keys on frames."""
    for rate in _COMMON_RATES:
        if (np.abs(times * rate - np.rint(times * rate)) < _ON_A_FRAME).all():
            return rate
    return _COMMON_RATES[0]

"""What may hide the sky from a place besides its walls, such as a roof."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.enclosure import Obstacles, hides
from sunlit.scene.faces import MeshFacts, Points
from sunlit.scene.shapes import Mesh
from sunlit.scene.survey import UNIT_COMPASS, reach

SLACK = 1e-3
"""Of a shell's size, for walls that do not quite meet."""

_SHUT = 0.9  # Of the sky. A box with one side open hides less, and lets in light enough.
_WALLED = 0.2  # Of the sky, the least that a shell hides by itself.
_BLOCK = 1 << 12
_NOT_DOWNWARD = UNIT_COMPASS[:, 1] >= 0  # A model that stands in a dome is lowest too.


class _Question(NamedTuple):
    """Whether the rays that a method finds hidden are more than a `share` of the sky."""

    method: Callable[..., NDArray[np.bool_]]
    arguments: tuple[NDArray[Any], ...]
    share: float

    def hidden(self, scenery: "Scenery") -> NDArray[np.bool_]:
        return self.method(scenery, *self.arguments)

    def answer(self, scenery: "Scenery") -> bool:
        return bool(self.hidden(scenery).mean() > self.share)


class Testimony(NamedTuple):
    """The meshes of a scenery, and all that it has been asked."""

    sheets: Sequence[Mesh]
    others: Sequence[Mesh]
    answers: list[tuple[_Question, bool]]


class Scenery:
    def __init__(self, sheets: Sequence[Mesh], others: Sequence[Mesh], facts: MeshFacts) -> None:
        self.testimony = Testimony(sheets, others, [])
        self._facts = facts

    def shuts(self, is_walled: NDArray[np.bool_], probe: Points) -> bool:
        """Whether the sky is hidden, given the rays from the probe that walls stop."""
        if not _WALLED <= is_walled.mean() < _SHUT:
            return bool(is_walled.mean() >= _SHUT)
        return self._answer(_Question(Scenery._shut_rays, (is_walled, probe), _SHUT))

    def covers(self, hull: Points, probe: Points) -> bool:
        """Whether walls are hidden from outside, as the lining of a thick wall is."""
        return self._answer(_Question(Scenery._covered_rays, (hull, probe), 1 - _WALLED))

    def repeats(self, earlier: Testimony) -> bool:
        """Whether it would give the same answers. If so, it takes them for its own.

        An answer stands where the meshes that have come hide the same rays as those that have gone.
        """
        gone = self._between(earlier, self.testimony)
        come = self._between(self.testimony, earlier)
        for question, answer in earlier.answers:
            is_settled = np.array_equal(question.hidden(gone), question.hidden(come))
            if not is_settled and question.answer(self) != answer:
                return False
        self.testimony.answers.extend(earlier.answers)
        return True

    def _between(self, first: Testimony, second: Testimony) -> "Scenery":
        """The meshes that only the first has."""
        sheets = _without(first.sheets, second.sheets)
        return Scenery(sheets, _without(first.others, second.others), self._facts)

    def _answer(self, question: _Question) -> bool:
        answer = question.answer(self)
        self.testimony.answers.append((question, answer))
        return answer

    def _shut_rays(self, is_walled: NDArray[np.bool_], probe: Points) -> NDArray[np.bool_]:
        return is_walled | hides(self._others.around(probe), probe)

    def _covered_rays(self, hull: Points, probe: Points) -> NDArray[np.bool_]:
        sheets = _outer_faces(self._sheets.around(probe), hull)
        others = _outer_faces(self._others.around(probe), hull)
        return hides(np.concatenate([sheets[:, ::-1], others, others[:, ::-1]]), probe)

    @functools.cached_property
    def _sheets(self) -> Obstacles:
        return Obstacles(self.testimony.sheets, self._facts)

    @functools.cached_property
    def _others(self) -> Obstacles:
        return Obstacles(self.testimony.others, self._facts)


def placing_of(mesh: Mesh) -> Hashable:
    """Equal for meshes that have the same faces in the same place, while both live."""
    return id(mesh.positions), id(mesh.triangles), id(mesh.normals), mesh.to_world.tobytes()


def touches(points: Points, hull: Points) -> NDArray[np.bool_]:
    """Which points are among the farthest in some direction."""
    limits = reach(hull)[_NOT_DOWNWARD] - SLACK * np.ptp(hull, axis=0).max()
    blocks = np.array_split(points, 1 + len(points) // _BLOCK)
    directions = UNIT_COMPASS[_NOT_DOWNWARD].T
    return np.concatenate([np.any(each @ directions >= limits, axis=1) for each in blocks])


def _outer_faces(corners: Points, hull: Points) -> Points:
    return corners[touches(corners.reshape(-1, 3), hull).reshape(-1, 3).any(axis=1)]


def _without(meshes: Sequence[Mesh], others: Sequence[Mesh]) -> list[Mesh]:
    placings = {*map(placing_of, others)}
    return [each for each in meshes if placing_of(each) not in placings]

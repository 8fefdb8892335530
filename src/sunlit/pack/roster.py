"""The objects that rays meet, each under its row in the table, with their materials and lights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.lights import AreaLight
from sunlit.scene.materials import Material
from sunlit.scene.memo import Memo
from sunlit.scene.presence import as_met_by_rays, is_dead_lamp
from sunlit.scene.shapes import Shape, light_of


@dataclass(frozen=True, eq=False)
class Roster:
    """`materials` are distinct, and `rows` has the place among them for each row of the table.

    `lamps` are the objects that have a light, and `glows` those lights that are on.
    """

    objects: dict[int, Shape]
    materials: list[Material]
    rows: NDArray[np.intp]
    lamps: list[int]
    glows: dict[int, AreaLight]


def living_objects(objects: Sequence[Shape], memo: Memo) -> dict[int, Shape]:
    """By their index, and as rays meet them."""
    met = memo.each(_as_met, objects)
    return {index: each for index, each in enumerate(met) if each is not None}


def roster_of(objects: dict[int, Shape]) -> Roster:
    used = {id(each.material): each.material for each in objects.values()}
    distinct: dict[Material, int] = {}
    numbers = {key: distinct.setdefault(each, len(distinct)) for key, each in used.items()}
    rows = np.zeros(max(objects, default=-1) + 1, np.intp)
    rows[[*objects]] = [numbers[id(each.material)] for each in objects.values()]
    lamps = [index for index, each in objects.items() if getattr(each, "light", None)]
    glows = {index: light for index in lamps if (light := light_of(objects[index]))}
    return Roster(objects, [*distinct], rows, lamps, glows)


def _as_met(shapes: Sequence[Shape]) -> list[Any]:
    return [None if is_dead_lamp(each) else as_met_by_rays(each) for each in shapes]

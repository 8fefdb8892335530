"""Adding up each cell's notes. This is serial code, for the host."""

from sunlit.compiler.language import Buffer, Vector, kernel, resources, struct
from sunlit.kernels.learning.cells import position_of
from sunlit.kernels.learning.mixtures import Bounce
from sunlit.kernels.learning.records import Note
from sunlit.kernels.maths.scalars import INFINITY, NONE


@struct
class Sums(Vector):
    """Over some rays, each by its weight in the picture."""

    weight: float
    squared_weight: float
    light: float  # For a unit of weight.
    squared_light: float
    cost: float


@resources
class Census:
    """For some of the cells. The sums start at zero."""

    notes: Buffer[Note]
    bar: float
    order: Buffer[int]  # The notes, cell by cell.
    starts: Buffer[int]  # Of each cell in `order`, and the end of the last.
    options: int
    light_sums: Buffer[Sums]
    bounce_sums: Buffer[Sums]
    option_sums: Buffer[Sums]  # For each cell and option, of the light over the tree's guess.
    bounces: Buffer[Bounce]  # Those that beams can learn from.
    bounce_starts: Buffer[int]


@kernel
def take_census(census: Census) -> None:
    bounces = 0
    for cell in range(len(census.light_sums)):
        for row in range(census.starts[cell], census.starts[cell + 1]):
            note = census.notes[census.order[row]]
            seen = note.observation
            count = max(1.0, census.bar / note.score)
            if _is_sound(seen.weight, note.found):
                sums = _sums_of(seen.weight, note.found, count, note.cost)
                census.bounce_sums[cell] = census.bounce_sums[cell] + sums
                if note.found > 0.0 and seen.pdf > 0.0:
                    position = position_of(seen.place)
                    mass = note.found * count
                    census.bounces[bounces] = Bounce(position, mass, seen.direction, seen.pdf)
                    bounces += 1
            light = seen.light
            if _is_sound(light.weight, light.found):
                sums = _sums_of(light.weight, light.found, count, 1.0)
                census.light_sums[cell] = census.light_sums[cell] + sums
                if light.option != NONE:
                    at = cell * census.options + light.option
                    sums = _sums_of(light.weight, light.found * light.odds, count, 1.0)
                    census.option_sums[at] = census.option_sums[at] + sums
        census.bounce_starts[cell + 1] = bounces


@kernel
def _is_sound(weight: float, found: float) -> bool:
    return 0.0 < weight < INFINITY and 0.0 <= found < INFINITY


@kernel
def _sums_of(weight: float, found: float, count: float, cost: float) -> Sums:
    """`count` is how many rays this one stands for."""
    share = weight * count
    return Sums(share, share**2, found * count, found * count * (found / weight), share * cost)

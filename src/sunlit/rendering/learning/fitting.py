"""From a term's notes to a cache."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer
from sunlit.compiler.native import compile_once
from sunlit.kernels.learning.digests import SHADOW_RAY_COST, digest_log
from sunlit.kernels.learning.mixtures import Bounce, Fitting, fit_beams
from sunlit.kernels.learning.partition import Filing, Partition, Span, build_partition, file_notes
from sunlit.kernels.learning.records import BEAMS, Beam, Cache, Cell, Option, Split
from sunlit.kernels.learning.statistics import Census, Sums, take_census
from sunlit.rendering.learning.estimates import gains_of, set_demands

Spread: TypeAlias = Callable[[Callable[[int], None], Iterable[int]], Iterable[None]]
"""Like `map`, on several threads."""

MOST_GUIDING = 0.75
"""The material keeps the rest, which bounds the weight of any bounce."""

_LEAST_GUIDING = 0.1
_LIGHT_PREMIUM = 1.3  # A shadow ray shares its shading with the bounce.
_FEWEST_NOTES_IN_A_CELL = 128
_CELLS_IN_A_DISTRICT = 8
_PLACES_IN_A_CELL = 32
_NOTES_AT_ONCE = 1 << 15
_CELLS_AT_ONCE = 64


def fit_cache(
    notes: NDArray[Any], order: NDArray[np.int32], bar: float, options: Buffer[Option],
    price: float, spread: Spread,
) -> Cache:  # fmt: skip
    """`order` is the notes' `fixed_order`.

    `price` is the root of the picture's cost over its variance.
    """
    splits, districts = _partition(notes, order)
    count = len(districts)
    homes = np.empty(len(notes), np.int32)

    def file(first: int) -> None:
        rows = slice(first, first + _NOTES_AT_ONCE)
        compile_once(file_notes)(Filing(splits, Buffer(notes[rows]), Buffer(homes[rows])))

    [*spread(file, range(0, len(notes), _NOTES_AT_ONCE))]
    narrow_homes = homes.astype(np.min_scalar_type(count))  # NumPy sorts 16 bits by radix.
    by_cell = order[np.argsort(narrow_homes[order], kind="stable")]
    starts = np.append(0, np.cumsum(np.bincount(homes, minlength=count))).astype(np.int32)
    cells = types.zeros(Cell, count).array
    beams = types.zeros(Beam, count * BEAMS).array
    light_sums = types.zeros(Sums, count).array
    bounce_sums = types.zeros(Sums, count).array
    option_sums = types.zeros(Sums, count * len(options)).array

    def fit(first: int) -> None:
        end = min(count, first + _CELLS_AT_ONCE)

        def part(array: NDArray[Any], rows_for_a_cell: int = 1) -> Buffer[Any]:
            return Buffer(array[first * rows_for_a_cell : end * rows_for_a_cell])

        bounces = types.zeros(Bounce, int(starts[end] - starts[first]))
        bounce_starts = types.zeros(int, end - first + 1)
        census = Census(
            Buffer(notes), bar, Buffer(by_cell), Buffer(starts[first : end + 1]), len(options),
            part(light_sums), part(bounce_sums), part(option_sums, len(options)), bounces,
            bounce_starts,
        )  # fmt: skip
        compile_once(take_census)(census)
        compile_once(fit_beams)(Fitting(bounces, bounce_starts, part(cells), part(beams, BEAMS)))

    [*spread(fit, range(0, count, _CELLS_AT_ONCE))]
    cells["guiding"] = np.where(cells["guiding"] > _LEAST_GUIDING, cells["guiding"], 0)
    cells["guiding"] = np.minimum(cells["guiding"], MOST_GUIDING)
    light_price = price * _LIGHT_PREMIUM / SHADOW_RAY_COST**0.5
    set_demands(cells["lights"], light_sums, districts, light_price)
    set_demands(cells["bounces"], bounce_sums, districts, price)
    gains = gains_of(option_sums.reshape(count, len(options), light_sums.shape[1]), districts)
    return Cache(splits, Buffer(cells), Buffer(beams), options, Buffer(gains))


def compile_learning() -> None:
    for entry in digest_log, build_partition, file_notes, take_census, fit_beams:
        compile_once(entry)


def _partition(notes: NDArray[Any], order: NDArray[np.int32]) -> tuple[Buffer[Split], NDArray[Any]]:
    """Gives each cell's district too. A few of the notes are enough to place the walls."""
    notes_in_a_cell = max(_FEWEST_NOTES_IN_A_CELL, len(notes) ** 0.5)
    draws = np.count_nonzero(notes["key"] < int(2**32 * _PLACES_IN_A_CELL / notes_in_a_cell))
    places = notes["observation"]["place"][order[:draws]]
    room = len(places) // 4 + 1
    tree = Partition(
        places=Buffer(places),
        cell_size=_PLACES_IN_A_CELL,
        district_size=_CELLS_IN_A_DISTRICT * _PLACES_IN_A_CELL,
        splits=types.zeros(Split, room),
        spans=types.zeros(Span, room),
        districts=types.zeros(int, room),
        counts=types.zeros(int, 2),
    )
    compile_once(build_partition)(tree)
    splits, cells = tree.counts.array
    districts = np.unique(tree.districts.array[:cells], return_inverse=True)[1]
    return Buffer(tree.splits.array[:splits].copy()), districts

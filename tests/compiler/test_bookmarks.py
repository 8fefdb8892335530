"""Work that is paused and taken up again on OpenCL comes out as if it had run through."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit.compiler import opencl, types
from sunlit.compiler.bookmarks import SPACING, Bookmarks, Pause
from sunlit.compiler.language import (
    Buffer,
    Columns,
    kernel,
    parallel,
    rationed,
    resources,
    resumable,
    struct,
    take_ticket,
    uint,
)
from sunlit.devices.opencl_runtime import source_of
from support.kernels import Native, OpenCl


@struct
class Sum:
    bits: uint
    total: float
    is_odd: bool


@resources
class Errands:
    lengths: Buffer[int]
    sums: Buffer[Sum]
    are_done: Buffer[bool]
    laps: Buffer[int]  # Of each row's innermost loops, in this launch.
    rounds: Buffer[int]
    bookmarks: Bookmarks


@kernel
@resumable(1)
def stir(errands: Errands, row: int, so_far: Sum, length: int) -> Sum:
    lap = 0
    while True:
        errands.laps[row] += 1
        lap += 1
        if lap > length:
            return so_far
        if lap % 3 == 0:
            continue
        bits = so_far.bits * 1664525 + uint(lap)
        so_far = Sum(bits, so_far.total + float(bits >> 28), not so_far.is_odd)


@kernel
@resumable(2)
def knead(errands: Errands, row: int, so_far: Sum, length: int) -> Sum:
    for lap in range(40):
        so_far = stir(errands, row, so_far, length if lap % 13 == 5 else lap)
        if so_far.is_odd:
            so_far = stir(errands, row, so_far, length // 7)
    return so_far


@rationed
@resumable(1)
def run_errand(bookmarks: Bookmarks, row: int, errands: Errands) -> bool:
    so_far = Sum(uint(row), 0.0, False)
    for _ in range(3):
        so_far = stir(errands, row, so_far, errands.lengths[row])
        so_far = knead(errands, row, so_far, errands.lengths[row])
        take_ticket(errands.rounds)
    errands.sums[row] = so_far
    return True


@kernel
def run_errands(errands: Errands) -> None:
    for row in parallel(len(errands.lengths)):
        if not errands.are_done[row]:
            errands.are_done[row] = run_errand(errands.bookmarks, row, errands)


LENGTHS = np.array([0, 1, SPACING - 1, SPACING, SPACING + 1, 1000, 3000], np.int32)


def finished(backend, budget, room):
    """The errands, and the most laps that a row has run in each launch."""
    rows = len(LENGTHS)
    bookmarks = Bookmarks(budget, room, types.zeros(Pause, rows), types.zeros(uint, rows * room))
    buffers = (types.zeros(each, rows) for each in (Sum, bool, int))
    errands = Errands(Buffer(LENGTHS), *buffers, types.zeros(int, 1), bookmarks)
    most = []
    while not errands.are_done.array.all():
        assert len(most) < 1000
        errands = replace(errands, laps=types.zeros(int, rows))
        backend.run(run_errands, errands)
        most.append(errands.laps.array.max())
    return errands, most


@pytest.mark.parametrize("budget", [1, 700, 10**9])
def test_launches_keep_to_their_budget_and_change_nothing(budget):
    expected, [all_laps] = finished(Native(), 1, 0)
    room = opencl.room_needed(source_of(run_errands, ()))
    errands, most = finished(OpenCl(), budget, room)
    np.testing.assert_array_equal(errands.sums.array, expected.sums.array)
    assert errands.rounds.array[0] == 3 * len(LENGTHS)
    assert not errands.bookmarks.pauses.array.view(np.int32).any()
    # Each of the four loops may run its last laps again, and the last may overrun.
    assert max(most) <= budget + 6 * SPACING
    assert all_laps > 50 * SPACING
    assert (len(most) == 1) == (budget > all_laps)


def test_a_loop_with_no_room_for_its_bookmark_runs_on():
    expected, _ = finished(Native(), 1, 0)
    room = opencl.room_needed(source_of(run_errands, ()))
    errands, _ = finished(OpenCl(), 1, room // 3)
    np.testing.assert_array_equal(errands.sums.array, expected.sums.array)


@resources
class Shuffle:
    before: Buffer[Sum]
    between: Columns[Sum]
    after: Buffer[Sum]


@kernel
def shuffle(table: Shuffle) -> None:
    for row in parallel(len(table.before)):
        table.between[row] = table.before[row]
        table.after[row] = table.between[row]


def test_columns_give_back_what_they_were_given(backend):
    before = types.buffer_of(Sum, [Sum(row, row / 2, row % 2 == 1) for row in range(96)])
    table = Shuffle(before, types.zeros(Sum, 96), types.zeros(Sum, 96))
    backend.run(shuffle, table)
    np.testing.assert_array_equal(table.after.array, before.array)
    if isinstance(backend, OpenCl):
        np.testing.assert_array_equal(table.between.array.view(np.uint32)[:32], np.arange(32))

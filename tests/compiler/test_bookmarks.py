"""Work that is paused and taken up again on OpenCL comes out as if it had run through."""

import random
import textwrap
from dataclasses import replace

import numpy as np
import pytest

from sunlit.compiler import opencl, types
from sunlit.compiler.bookmarks import SPACING, Bookmarks, Pause, words_for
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
from sunlit.compiler.source import CompileError
from sunlit.devices.opencl_runtime import source_of
from support.kernels import Native, OpenCl, define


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


def finished(backend, budget, room, entry=run_errands, lengths=LENGTHS):
    """The errands, and the most laps that a row has run in each launch."""
    rows = len(lengths)
    litter = Buffer(np.ones(words_for(rows, room), np.uint32))
    bookmarks = Bookmarks(budget, room, types.zeros(Pause, rows), litter)
    buffers = (types.zeros(each, rows) for each in (Sum, bool, int))
    errands = Errands(Buffer(lengths), *buffers, types.zeros(int, 1), bookmarks)
    most = []
    while not errands.are_done.array.all():
        assert len(most) < 10_000
        errands = replace(errands, laps=types.zeros(int, rows))
        backend.run(entry, errands)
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


ENTRY = """
@kernel
def entry(errands: Errands) -> None:
    for row in parallel(len(errands.lengths)):
        if not errands.are_done[row]:
            errands.are_done[row] = errand(errands.bookmarks, row, errands)
"""
ERRAND = "def errand(bookmarks: Bookmarks, row: int, errands: Errands) -> bool:\n"


def entry_of(source):
    names = {"Errands": Errands, "Sum": Sum, "Bookmarks": Bookmarks, "replace": replace}
    return define(source + ENTRY, stir=stir, run_errand=run_errand, **names)["entry"]


def random_block(rng, callees, depth, is_in_loop):
    """Lines that change `a` and `b`, with loops that end in every way, short and long."""
    lines = []
    for _ in range(rng.randint(2, 3)):
        rare = f"a.bits >> 8 & {rng.choice([3, 15, 63])} == {rng.randrange(4)}"
        choices = [
            [f"a = replace(a, bits=a.bits * 1664525 + b.bits + {rng.randrange(1000)})"],
            ["b = Sum(a.bits ^ b.bits >> 3, b.total + float(a.bits >> 29), not b.is_odd)"],
            ["c = a", "a = replace(b, total=a.total)", "b = replace(c, total=b.total)"],
            [f"if {rare}:", "    return Sum(a.bits + b.bits, b.total, b.is_odd)"],
        ]
        if is_in_loop:
            choices += [[f"if {rare}:", f"    {jump}"] for jump in ("break", "continue")]
        choices += [[f"b = {callee}(b, a)", f"a = {callee}(a, b)"] for callee in callees[-2:]]
        lines += rng.choice(choices)
    if depth:
        laps = f"for lap{depth} in range(int(b.bits >> 9 & {rng.choice([1, 3, 7])})):"
        body = ["a = replace(a, bits=a.bits * 22695477 + 1)"]
        body += random_block(rng, callees, depth - 1, True)
        lines += [laps, *(f"    {line}" for line in body), *random_block(rng, [], 0, is_in_loop)]
    return lines


def random_program(rng):
    source = ""
    callees = []
    for name in "first", "second", "third":
        mark = f"@resumable({rng.choice([30, 100, SPACING])})\n"
        lines = random_block(rng, callees, 1 if callees else 2, False)
        lines.append("return Sum(a.bits + b.bits, a.total + b.total, b.is_odd)")
        source += f"@kernel\n{mark if name != 'second' or rng.random() < 0.5 else ''}"
        source += f"def {name}(a: Sum, b: Sum) -> Sum:\n"
        source += "".join(f"    {line}\n" for line in lines)
        callees.append(name)
    return f"""{source}
@rationed
@resumable(1)
{ERRAND}
    a = Sum(uint(errands.lengths[row]) * 2654435761, 0.0, False)
    for _ in range(3):
        a = third(a, first(a, a))
        take_ticket(errands.rounds)
    errands.sums[row] = a
    return True
"""


@pytest.mark.parametrize("seed", range(4))
def test_random_programs_come_out_the_same_wherever_they_pause(seed):
    entry = entry_of(random_program(random.Random(seed)))
    lengths = np.arange(1, 71, dtype=np.int32)
    room = opencl.room_needed(source_of(entry, ()))
    backend = OpenCl()
    expected, [_] = finished(backend, 10**9, room, entry, lengths)
    for budget, words in (1, room), (900, room), (1, room // 2):
        errands, launches = finished(backend, budget, words, entry, lengths)
        np.testing.assert_array_equal(errands.sums.array, expected.sums.array)
        assert errands.rounds.array[0] == 3 * len(lengths)
        assert len(launches) > 1


PAUSE = "errands.sums[row] = stir(errands, row, errands.sums[row], 9)"
TICKET = "take_ticket(errands.rounds)"
LOOP = "for i in range(errands.lengths[row]):"
MISUSES = {
    "pause after take_ticket": [
        ("", f"{TICKET}\n{PAUSE}"),
        ("", f"if row > 3:\n    {TICKET}\n{PAUSE}"),
        ("", f"{LOOP}\n    {PAUSE}\n    {TICKET}"),
        ("@resumable(1)", f"{TICKET}\n{LOOP}\n    {PAUSE}"),
        ("@resumable(1)", f"{LOOP}\n    {TICKET}\n    {PAUSE}"),
    ],
    "in its one loop": [("@resumable(1)", f"{LOOP}\n    {TICKET}\n{PAUSE}")],
    "cannot run for another": [("", "run_errand(bookmarks, row, errands)")],
    "local_array from outside": [
        ("@resumable(1)", f"x = local_array(int, 2)\n{LOOP}\n    x[0] = i\nerrands.laps[0] = x[0]")
    ],
}


@pytest.mark.parametrize(
    ("reason", "mark", "body"), [(reason, *each) for reason in MISUSES for each in MISUSES[reason]]
)
def test_what_a_pause_would_spoil_does_not_compile(reason, mark, body):
    body = textwrap.indent(f"{body}\nreturn True\n", "    ")
    with pytest.raises(CompileError, match=reason):
        source_of(entry_of(f"@rationed\n{mark}\n{ERRAND}{body}"), ())


def test_a_rationed_kernel_must_say_whether_it_has_paused():
    header = ERRAND.replace("bool", "None")
    with pytest.raises(CompileError, match="takes Bookmarks and a row first, and returns bool"):
        source_of(entry_of(f"@rationed\n{header}    return\n"), ())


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

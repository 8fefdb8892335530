"""What cannot matter is not compiled, and all that can is."""

import numpy as np
import pytest

from sunlit.compiler import opencl, types
from sunlit.compiler.frontend import translate, translate_entry
from sunlit.compiler.language import Buffer, Flag, kernel, parallel, resources, struct, take_ticket
from support.kernels import callees, define

RARE = Flag("rare")
CHOICES = """
@kernel
def is_rare(x: int) -> bool:
    return x > 0 if RARE else False

@kernel
def costly(x: int) -> int:
    return 7 * x

@kernel
def choose(x: int) -> int:
    {}
    return x
"""


@pytest.mark.parametrize(
    "code",
    [
        "if is_rare(x): return costly(x)",
        "if x > 0 and RARE: return costly(x)",
        "if not (x <= 0 or not is_rare(x)): return costly(x)",
        "is_on = RARE and x > 0\n    if is_on: return costly(x)",
    ],
)
def test_a_flag_switches_code_off_through_calls_and_names(code):
    choose = define(CHOICES.format(code), RARE=RARE)["choose"]
    assert callees(translate(choose, ())) == set()
    assert "costly" in callees(translate(choose, {RARE}))


def test_a_name_that_is_assigned_again_is_no_constant(backend):
    code = "is_on = RARE\n    for _ in range(x): is_on = not is_on\n    if is_on: return costly(x)"
    choose = define(CHOICES.format(code), RARE=RARE)["choose"]
    assert backend.map(choose, np.arange(4)).tolist() == [0, 7, 2, 21]


def test_a_settled_choice_keeps_the_type_of_both_its_arms(backend):
    code = "y = 2.5 if is_rare(x) else x\n    y += 0.5\n    x = int(2 * y)"
    choose = define(CHOICES.format(code), RARE=RARE)["choose"]
    assert backend.map(choose, np.arange(3)).tolist() == [1, 3, 5]


def test_a_store_counts_by_any_name_of_its_array(backend):
    code = "a = local_array(int, 2)\n    a[0] = 1\n    b = a\n    b[0] = x + 10\n    x = a[0]"
    choose = define(CHOICES.format(code), RARE=RARE)["choose"]
    assert backend.map(choose, np.arange(3)).tolist() == [10, 11, 12]


@struct
class Parcel:
    wanted: int
    ballast: int


@resources
class Depot:
    counter: Buffer[int]
    marks: Buffer[int]
    results: Buffer[int]
    idle: Buffer[int]


@kernel
def mark(depot: Depot, index: int) -> bool:
    depot.marks[index] = index + 1
    return True


@kernel
def wrap(depot: Depot, index: int) -> Parcel:
    total = 0
    for step in range(index):
        total += depot.idle[step]
    return Parcel(2 * index, total + take_ticket(depot.counter) + int(mark(depot, index)))


@kernel
def deliver(depot: Depot) -> None:
    for index in parallel(len(depot.results)):
        depot.results[index] = wrap(depot, index).wanted


def test_opencl_is_not_given_a_field_that_nothing_reads_or_the_work_behind_it():
    source = opencl.print_program(translate_entry(deliver, ()))
    assert "wanted" in source
    for dead in "ballast", "idle", "for (;;)":
        assert dead not in source


def test_effects_stay_though_their_results_are_unused(backend):
    depot = Depot(types.counter(), *(types.zeros(int, 5) for _ in range(3)))
    backend.run(deliver, depot)
    assert depot.results.array.tolist() == [0, 2, 4, 6, 8]
    assert depot.marks.array.tolist() == [1, 2, 3, 4, 5]
    assert depot.counter.array.tolist() == [5]

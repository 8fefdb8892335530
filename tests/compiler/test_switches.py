"""Choosing among kernels, and finding what they can return."""

import numpy as np
import pytest

from sunlit.compiler.frontend import translate
from sunlit.compiler.language import Buffer, Cases, Switch, dispatch, kernel, resources, struct
from sunlit.compiler.native import compile_native
from sunlit.compiler.zeros import find_reach
from sunlit.kernels.maths.vectors import Vec2, Vec4


@resources
class Store:
    slots: Buffer[Vec4]
    scale: float


@kernel
def scaled(x: float, store: Store, pair: Vec2) -> float:
    return store.scale * (x + pair.y)


@kernel
def counted(is_on: bool, count: int) -> float:
    return count >> 1 if is_on else -1


CHOICES = Switch("choices", float, (scaled,))


@kernel
def choose(store: Store, case: int, first: int) -> float:
    return dispatch(CHOICES, case, store.slots, first, store)


def test_each_lane_calls_its_own_case_on_its_own_slots(backend):
    store = Store(Buffer(np.float32([[0, 1, 0, 0], [2, 3, 0, 0], [9, 5, 0, 0]])), 10)
    cases = np.array([0, 1, 0, 1] * 5)
    firsts = np.array([0, 0, 1, 1] * 5)
    found = backend.map(choose, store, cases, firsts, flags=[Cases("choices", (counted,))])
    assert found.tolist() == [30, -1, 70, 4] * 5


@struct
class Parts:
    product: float
    guarded: Vec2
    carried: float


@kernel
def parts(store: Store, a: float, b: float) -> Parts:
    guarded = Vec2(0.0, 0.0)
    if a > 0.0:
        guarded = Vec2(store.scale, 0.0)
    carried = 0.0
    later = 0.0
    for _ in range(2):
        carried = later
        later = b
    return Parts(a * b, guarded, carried)


@pytest.mark.parametrize(
    ("a", "b", "fields"),
    [
        (False, False, set()),
        (False, True, {"carried"}),
        (True, False, {"guarded", "guarded.x"}),
        (True, True, {"product", "guarded", "guarded.x", "carried"}),
    ],
)
def test_zeros_are_followed_through_products_branches_and_loops(a, b, fields):
    reach = find_reach(translate(parts, ()), [(), (a,), (b,)])
    assert reach.fields == fields
    assert reach.resources == ({"Store.scale"} if a else set())


def test_a_width_that_no_vector_unit_has_is_refused():
    with pytest.raises(ValueError, match="lanes must be one of"):
        compile_native(choose, lanes=3)

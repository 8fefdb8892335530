"""Buffers, structs, local arrays and flags."""

import enum
from dataclasses import replace

import numpy as np
import pytest

from sunlit.compiler import types
from sunlit.compiler.language import (
    Buffer,
    Flag,
    kernel,
    local_array,
    parallel,
    resources,
    serial,
    struct,
    take_ticket,
    uint,
)
from support.kernels import Native, define

DOUBLED = Flag("doubled")


class Parity(enum.IntEnum):
    EVEN = 0
    ODD = 1


@struct
class Inner:
    on: bool
    bits: uint


@struct
class Outer:
    weight: float
    inner: Inner
    parity: int


SPARE = Inner(True, uint(0xF0000000))


@resources
class Lists:
    source: Buffer[int]
    target: Buffer[int]
    count: Buffer[int]


@pytest.mark.parametrize("words", [1, 2, 3, 4, 5, 7, 13])
def test_masked_scatter_of_any_struct_size_spares_other_elements(backend, words):
    fields = "".join(f"    f{i}: int\n" for i in range(words))
    scope = define(
        f"@struct\nclass S:\n{fields}"
        "@resources\nclass R:\n    source: Buffer[S]\n    target: Buffer[S]\n"
        "@kernel\ndef move(r: R) -> None:\n"
        "    for i in parallel(len(r.source)):\n"
        "        if i % 3 != 0:\n"
        "            r.target[i * 5 % 29] = r.source[28 - i]\n"
    )
    source = types.zeros(scope["S"], 29)
    target = types.zeros(scope["S"], 29)
    source.array.view(np.int32)[:] = np.arange(1, 29 * words + 1)
    backend.run(scope["move"], scope["R"](source, target))
    expected = np.zeros_like(target.array)
    moved = np.flatnonzero(np.arange(29) % 3)
    expected[moved * 5 % 29] = source.array[28 - moved]
    np.testing.assert_array_equal(target.array, expected)


@kernel
def rewrite(value: Outer) -> Outer:
    if value.parity == Parity.ODD:
        value = replace(value, inner=SPARE)
    if DOUBLED:
        return replace(value, weight=2 * value.weight)
    return value


@pytest.mark.parametrize("flags", [(), (DOUBLED,)])
def test_nested_structs_constants_and_flags(backend, flags):
    given = types.buffer_of(Outer, (Outer(i, Inner(False, uint(i)), i % 2) for i in range(11)))
    result = backend.map(rewrite, given.array, flags=flags)
    assert result.tolist() == [
        (i * (1 + len(flags)), (1, 0xF0000000) if i % 2 else (0, i), i % 2) for i in range(11)
    ]


@kernel
def reversed_digits(number: int) -> int:
    stack = local_array(int, 10)
    size = 0
    while number > 0:
        stack[size] = number % 10
        number = number // 10
        size = size + 1
    for place in range(size - 1, -1, -1):
        number += stack[size - 1 - place]
        number *= 10
    return number // 10


def test_each_lane_has_its_own_local_array(backend):
    numbers = 3 ** np.arange(17)
    assert backend.map(reversed_digits, numbers).tolist() == [int(str(n)[::-1]) for n in numbers]


@kernel
def running_sums(number: int) -> int:
    """All lanes index the array alike, but only some write each element."""
    sums = local_array(Inner, 6)
    for place in range(6):
        sums[place] = Inner(False, uint(place))
    for place in range(number % 7):
        sums[place] = Inner(True, uint(number + place))
    total = 0
    for place in range(9):
        if place < 6 + min(0, number):
            total += int(sums[place].bits) * (2 if sums[place].on else 1)
    return total


def test_an_array_that_lanes_index_alike_keeps_their_values_apart(backend):
    expected = [sum(2 * (n + p) if p < n % 7 else p for p in range(6)) for n in range(40)]
    assert backend.map(running_sums, np.arange(40)).tolist() == expected


@serial
def digit_sum(number: int, base: int) -> int:
    total = 0
    while number > 0:
        total += number % base
        number = number // base
    return total


@kernel
def odd_digit_sums(number: int) -> int:
    return digit_sum(number, 10) + digit_sum(7, 2) if number & 1 == 1 else -1


def test_a_serial_kernel_runs_for_each_active_lane(backend):
    numbers = np.arange(37) ** 3
    expected = [sum(map(int, str(n))) + 3 if n % 2 else -1 for n in numbers]
    assert backend.map(odd_digit_sums, numbers).tolist() == expected


@kernel
def keep_odd(lists: Lists) -> None:
    for i in parallel(len(lists.source)):
        if lists.source[i] & 1 == 1:
            lists.target[take_ticket(lists.count)] = lists.source[i]


def test_tickets_compact_a_list(backend):
    source = np.random.default_rng(0).integers(1000, size=101, dtype=np.int32)
    lists = Lists(Buffer(source), types.zeros(int, 101), types.zeros(int, 1))
    backend.run(keep_odd, lists)
    assert sorted(lists.target.array[: lists.count.array[0]]) == sorted(source[source % 2 == 1])


def test_debug_mode_reports_an_index_out_of_range(monkeypatch):
    monkeypatch.setenv("SUNLIT_DEBUG", "1")
    lists = Lists(Buffer(np.ones(9, np.int32)), types.zeros(int, 8), types.zeros(int, 1))
    with pytest.raises(IndexError, match=r"test_memory.py:\d+: buffer index out of range"):
        Native().run(keep_odd, lists)


def test_an_array_of_another_type_is_refused():
    lists = Lists(Buffer(np.ones(9)), types.zeros(int, 9), types.zeros(int, 1))
    with pytest.raises(TypeError, match="float64"):
        Native().run(keep_odd, lists)

"""What a serial kernel may do with the vector unit, and with memory of its own."""

import numpy as np
import pytest

from sunlit.compiler import types
from sunlit.compiler.language import (
    Buffer,
    Float8,
    bits_at_most,
    count_bits,
    float8_from_bytes,
    kernel,
    local_array,
    mad,
    prefetch,
    serial,
    struct,
    uint,
)
from sunlit.compiler.source import CompileError
from support.kernels import Native


@struct
class Range:
    least: Float8
    most: Float8


@kernel
def within(x: Float8, bounds: Range) -> Float8:
    return max(bounds.least, min(x, bounds.most))


@serial
def at_most_after_scaling(low: uint, high: uint, scale: float, limit: float) -> int:
    values = float8_from_bytes(low, high)
    bounds = Range(Float8(-40.0), float8_from_bytes(high, low))
    for _ in range(1 + int(low & 1)):
        values = mad(values, scale, 3.0)
    return bits_at_most(within(values, bounds), Float8(limit))


def test_float8_agrees_with_numpy(backend):
    random = np.random.default_rng(0)
    values = random.integers(256, size=(300, 8), dtype=np.uint8)
    scales = random.choice([-0.5, 0.25, 1, 2], (300, 1))
    limits = random.integers(-50, 200, (300, 1))
    scaled = values * scales + 3
    scaled = np.where(values[:, :1] & 1, scaled * scales + 3, scaled)
    is_set = np.clip(scaled, -40, np.roll(values, 4, axis=1)) <= limits
    found = backend.map(at_most_after_scaling, *values.view("<u4").T, scales[:, 0], limits[:, 0])
    assert found.tolist() == np.packbits(is_set, axis=1, bitorder="little")[:, 0].tolist()


@kernel
def in_every_lane(x: float) -> int:
    return bits_at_most(Float8(x), Float8(1.0))


def test_float8_is_refused_where_lanes_differ_and_in_buffers():
    with pytest.raises(CompileError, match="only within a serial kernel"):
        Native().map(in_every_lane, np.zeros(4))
    with pytest.raises(TypeError, match="cannot be stored"):
        types.resolve(Buffer[Range])


@kernel
def bits_of(x: int) -> int:
    return count_bits(x)


def test_bits_are_counted(backend):
    numbers = np.append(np.random.default_rng(0).integers(-(2**31), 2**31, 50), [0, -1])
    expected = np.bitwise_count(numbers.astype(np.uint32))
    assert backend.map(bits_of, numbers).tolist() == expected.tolist()


@serial
def reversed_digits(number: int, nothing: Buffer[int]) -> int:
    prefetch(nothing, number)
    digits = local_array(int, 10)
    count = 0
    while number > 0:
        digits[count] = number % 10
        number = number // 10
        count += 1
    for place in range(count):
        number = 10 * number + digits[place]
    return number


def test_a_serial_kernel_has_its_own_arrays_and_may_prefetch_anything(backend):
    numbers = np.arange(37) ** 5
    found = backend.map(reversed_digits, numbers, types.zeros(int, 1))
    assert found.tolist() == [int(str(each)[::-1]) for each in numbers]

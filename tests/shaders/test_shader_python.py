"""Shaders against Python itself, which runs the same functions."""

from __future__ import annotations

import math
from collections import namedtuple
from math import floor
from types import SimpleNamespace

import numpy as np
import pytest

import sunlit
from support.shaders import values_of
from support.textures import UVS

STEPS = 0.1, 0.5, 2, 3.5
LONG = np.random.default_rng(3).random(200)
PALETTE = np.random.default_rng(4).random((20, 3))
GRID = np.arange(35).reshape(5, 7)
STOPS = [(0.0, (1, 0, 0)), (0.5, (0, 1, 0)), (1.0, (0, 0.5, 1))]
TURN = np.array([[0.8, -0.6], [0.6, 0.8]])
RUST = namedtuple("Rgb", "r g b")(0.7, 0.2, 0.1)
SETTINGS = SimpleNamespace(gain=1.5, more={"bias": 0.25})


def trigonometry(x, y):
    return math.sin(9 * x) + np.cos(y * np.pi) + math.atan2(y, x) + math.tan(x / 3) + np.tanh(y)


def inverses(x, y):
    return math.asin(x / 3) + np.arccos(y / 3) + math.atan(x) + math.sinh(x / 9) + math.cosh(y)


def powers(x, y):
    return abs(x) ** 0.5 + abs(y) ** x / 99 + x**3 + 2**-2 + y**-2 / 1e4 + 2 ** floor(x) + x**2.0


def negative_bases(x, y):
    return x ** float(floor(y) + 2) + pow(y, 2) + math.pow(0.0, 2.2) + np.cbrt(x) + y**0


def logarithms(x, y):
    return math.log(abs(x)) + math.log(y + 3, 2) + np.log10(y + 3) + math.exp(x) + math.hypot(x, y)


def remainders(x, y):
    whole, rest = divmod(x, 0.3)
    return x % 0.7 + y % -1.1 + x // 0.4 + y // -0.6 + math.fmod(x, 0.9) + whole * rest


def whole_numbers(x, y):
    i = floor(x * 5)
    j = math.ceil(y * 5)
    return i // 3 + j % 4 + ((i ^ j) & 7) + (i << 2) + int(x * 3) + round(y * 3) + i / 4 + ~j


def hashing(x, y):
    h = (floor(x * 9) * 2654435761 + floor(y * 9) * 40503) & 0xFFFFFFFF
    h ^= h >> 15
    return (h % 1000) / 1000


def signed_parts_of_a_hash(x, y):
    h = (floor(x * 9) * 2654435761 + floor(y * 9) * 40503) & 0xFFFFFFFF
    parts = (h & 1) * 2 - 1, h % 200 - 100, (h >> 24) - 128, h // 2**28 - 8, -(h % (floor(y) + 5))
    return sum(parts)


def congruential(x, y):
    state = floor(x * 50)
    for _ in range(3):
        state = (state * 1664525 + 1013904223) % 2**32
    return state / 2**32 + math.pow(floor(y) + 100, 5) / 1e10


def whole_logarithms(x, y):
    twos = sum(floor(math.log2(2 ** (floor(x) + n))) for n in range(-20, 40, 3))
    return twos + sum(floor(math.log10(10 ** (floor(y) + n))) for n in range(3, 8))


def truths(x, y):
    a = 0 < x <= 2 and not y > 1
    b = floor(x) or 7
    c = any(v > 1 for v in (x, y)) + 2 * all([x > 0, y > 0])
    return c + a + (x > y) * 2.5 + b + (1 if floor(y) else x) + (floor(x) in (0, 2))


def scaled(value, by=2, *, shift=0.5):
    return value * by + shift


def keywords(x, y):
    return scaled(x) + scaled(y, shift=x) + scaled(by=y, value=3) + scaled(1, 3)


def both(a, b):
    if a > b:
        return b, a
    return a, 1


def tuples(x, y):
    low, high = both(x, y)
    for _ in range(3):
        low, high = high, low + 1
    first = second = [low, high, 3][1:]
    return low - 2 * high + first[0] * second[-1] + len(first)


def widening(x, y):
    total = 0
    weight: float = 1
    for i in range(1, 8, 2):
        if i == 5:
            continue
        total += weight * x / i
        weight *= 0.5
    return total + y


def escape_time(x, y):
    a = b = 0.0
    for n in range(12):  # noqa: B007
        a, b = a * a - b * b + x / 2, 2 * a * b + y / 2
        if a * a + b * b > 4:
            break
    return n


def searching(x, y):
    while True:
        x += 0.37
        if x > y:
            return x


def first_set_in_an_inner_loop(x, y):
    for i in range(3):
        for j in range(1, 6):
            if i == 0 and j > x:
                found = j
                break
    return found


def first_set_on_some_laps(x, y):
    for i in range(3):
        if i == 0:
            last = 1
            continue
        if i > x:
            last = y
    return last


def counting(x, y):
    count = 0
    while x < 3:
        x += 0.7
        for i in range(floor(y) + 2, -1, -1):
            count += i
    return count


def tables(x, y):
    i = floor(x)
    red, _, blue = PALETTE[floor(y * 6)]
    return STEPS[i] + LONG[int(x * 50)] + red - blue + GRID[i, floor(y)] + GRID[i][2] + GRID[1][i]


def iteration(x, y):
    total = sum(math.sin(x * 2**i) / 2**i for i in range(4) if i != 2)
    for i, (place, color) in enumerate(STOPS):
        total += i * place * color[floor(y)]
    for a, b in zip(STEPS, reversed(LONG)):  # noqa: B905
        total += a * b
    return total + max([x * k for k in (1, -2)]) + min(x, y, 1)


def arrays(x, y):
    p = TURN @ np.array([x, y]) + PALETTE[0][:2]
    q = np.clip(np.sin(p * 2), 0, 0.5)
    return np.linalg.norm(p) + np.dot(p, q) + np.interp(x, STEPS, (1, 0, 4, 2)) + np.mean(q)


def reductions(x, y):
    p = np.array([x, y, -1])
    along = np.sum(p, -1) + np.max(p, 0) + np.prod(p, axis=0) + np.min(np.maximum(p, y))
    return along + x * np.sum(GRID) / 99 + np.max(TURN) + np.mean(PALETTE) + np.all(GRID)


def named_tuples(x, y):
    return RUST.g * x + RUST[floor(y)] + sum(i * each for i, each in enumerate(RUST, 1))


def settings(x, y):
    return SETTINGS.gain * x + SETTINGS.more["bias"] * y


def twice(function, value):
    return function(function(value))


def functions_as_arguments(x, y):
    return twice(math.sin, x) + twice(scaled, y)


def closure_over(factor):
    def enclosed(x, y):
        return factor * x - y

    return enclosed


FUNCTIONS = [
    *(trigonometry, inverses, powers, negative_bases, logarithms, remainders, whole_numbers),
    *(hashing, truths, keywords, tuples, widening, escape_time, searching, counting, tables),
    *(iteration, arrays, settings, functions_as_arguments, closure_over(3)),
    *(signed_parts_of_a_hash, congruential, whole_logarithms, reductions, named_tuples),
    *(first_set_in_an_inner_loop, first_set_on_some_laps),
]


def shader_of(function):
    @sunlit.texture
    def wrapped(at: sunlit.Point) -> float:
        return function(at.uv.x, at.uv.y)

    return wrapped()


@pytest.fixture(scope="module")
def results(backend):
    return dict(zip(FUNCTIONS, values_of(backend, *map(shader_of, FUNCTIONS)), strict=True))


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda each: each.__name__)
def test_a_function_means_what_it_does_in_python(results, function):
    expected = [function(x, y) for x, y in UVS.tolist()]
    np.testing.assert_allclose(results[function][:, 0], expected, rtol=2e-5, atol=2e-5)

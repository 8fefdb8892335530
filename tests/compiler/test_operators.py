"""Every operator of the language against NumPy."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from support.kernels import define

f32 = np.float32
i32 = np.int32
u32 = np.uint32


def saturate(x, dtype, highest):
    return np.clip(np.nan_to_num(x.astype(float)), np.iinfo(dtype).min, highest).astype(dtype)


def divisor(a, b):
    """Division by zero, and the one quotient that overflows, divide by one."""
    return np.where((b == 0) | ((a == -(2**31)) & (b == -1)), 1, b).astype(b.dtype)


# Each row: an expression in a, b and c, its type, and its model if Python's meaning won't do.
COMPARISONS = [(f"a {sign} b", "bool", None) for sign in ("==", "!=", "<", "<=", ">", ">=")]
ORDERED = [
    *COMPARISONS,
    ("a < b <= c", "bool", lambda a, b, c: (a < b) & (b <= c)),
    ("min(a, b)", "T", lambda a, b, c: np.where(b < a, b, a)),
    ("max(a, b)", "T", lambda a, b, c: np.where(b > a, b, a)),
    ("a if b < c else c", "T", lambda a, b, c: np.where(b < c, a, c)),
    *[(text, "T", None) for text in ("a + b", "a - b", "a * b", "a + 3")],
    ("a ** 3", "T", lambda a, b, c: a * a * a),
]
BITWISE = [(text, "T", None) for text in ("a & b", "a | b", "a ^ b")]
INTEGER = [
    *ORDERED,
    *BITWISE,
    ("~a", "T", None),
    ("a << b", "T", lambda a, b, c: a << (b & 31)),
    ("a >> b", "T", lambda a, b, c: a >> (b & 31)),
    ("a // b", "T", lambda a, b, c: a // divisor(a, b)),
    ("a % b", "T", lambda a, b, c: a % divisor(a, b)),
    ("a // 7", "T", None),
    ("a % 7", "T", None),
    ("a / 4", "float", lambda a, b, c: a.astype(f32) / f32(4)),
    ("float(a)", "float", lambda a, b, c: a.astype(f32)),
    ("int(a)", "int", lambda a, b, c: a.astype(i32)),
    ("uint(a)", "uint", lambda a, b, c: a.astype(u32)),
]
SIGNED = [("-a", "T", None), ("abs(a)", "T", None)]
OPERATORS = {
    "int": [*INTEGER, *SIGNED],
    "uint": [*INTEGER, ("float_bits(float_from_bits(a))", "uint", lambda a, b, c: a)],
    "float": [
        *ORDERED,
        *SIGNED,
        ("a / b", "T", None),
        ("a * b + c", "T", None),
        ("sqrt(a)", "T", lambda a, b, c: np.sqrt(a)),
        ("floor(a)", "T", lambda a, b, c: np.floor(a)),
        ("mad(a, 4.0, c)", "T", lambda a, b, c: a * 4 + c),
        ("int(a)", "int", lambda a, b, c: saturate(a, i32, 2**31 - 128)),
        ("uint(a)", "uint", lambda a, b, c: saturate(a, u32, 2**32 - 256)),
        ("float_bits(a)", "uint", lambda a, b, c: a.view(u32)),
    ],
    "bool": [
        *BITWISE,
        *COMPARISONS[:2],
        ("not a", "T", lambda a, b, c: ~a),
        ("a and b or c", "T", lambda a, b, c: a & b | c),
        ("int(a)", "int", lambda a, b, c: a.astype(i32)),
        ("float(a)", "float", lambda a, b, c: a.astype(f32)),
    ],
}
# Denormal results are flushed to zero, so the floats stay clear of them.
MAGNITUDES = st.floats(2.0**-30, 2.0**40, width=32)
FLOATS = MAGNITUDES | MAGNITUDES.map(lambda x: -x) | st.sampled_from([0, np.inf, -np.inf, np.nan])
VALUES = {
    "int": (i32, st.integers(-(2**31), 2**31 - 1) | st.sampled_from([0, -1, 7, -(2**31)])),
    "uint": (u32, st.integers(0, 2**32 - 1) | st.sampled_from([0, 1, 2**31, 2**32 - 1])),
    "float": (f32, FLOATS),
    "bool": (bool, st.booleans()),
}


@functools.cache
def all_operators(name):
    rows = OPERATORS[name]
    fields = "".join(
        f"    r{i}: {kind.replace('T', name)}\n" for i, (_, kind, _) in enumerate(rows)
    )
    return define(
        f"@struct\nclass Results:\n{fields}"
        f"@kernel\ndef apply(a: {name}, b: {name}, c: {name}) -> Results:\n"
        f"    return Results({', '.join(text for text, _, _ in rows)})"
    )["apply"]


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize("shared", [False, True], ids=["varying", "uniform"])
@settings(max_examples=25)
@given(draw=st.data())
def test_operators_match_numpy(backend, name, shared, draw):
    dtype, elements = VALUES[name]
    a, b, c = draw.draw(arrays(dtype, (3, 37), elements=elements))
    if shared:
        a[:] = a[0]
        b[:] = b[0]
    arguments = (a[0].item(), b[0].item(), c) if shared else (a, b, c)
    results = backend.map(all_operators(name), *arguments)
    for i, (text, _, model) in enumerate(OPERATORS[name]):
        with np.errstate(all="ignore"):
            expected = model(a, b, c) if model else eval(text, {"a": a, "b": b, "c": c})
        np.testing.assert_array_equal(results[f"r{i}"], expected, err_msg=text)


def test_vector_arithmetic_acts_on_each_field(backend):
    scope = define(
        "@struct\nclass V(Vector):\n    x: float\n    y: float\n    z: float\n"
        "@kernel\ndef f(a: V, b: V, s: float) -> V:\n"
        "    return abs(-a * b + 2 / b - s) * s / (1.5 + a ** 2)"
    )
    a, b = np.random.default_rng(0).normal(size=(2, 21, 3)).astype(f32)
    s = np.linspace(1, 2, 21, dtype=f32)[:, None]
    expected = abs(-a * b + 2 / b - s) * s / (1.5 + a * a)
    np.testing.assert_allclose(backend.map(scope["f"], a, b, s[:, 0]), expected, rtol=1e-6)


def test_mad_gives_a_zero_its_right_sign(backend):
    """That sign chooses the tangents of a face that lies along the axes."""
    scope = define(
        "@kernel\ndef f(a: float, b: float, c: float) -> float:\n    return mad(a, b, c)"
    )
    a, b, c = (each.ravel() for each in np.meshgrid(*[f32([0.0, -0.0, 1, -1])] * 3))
    np.testing.assert_array_equal(backend.map(scope["f"], a, b, c).view(u32), (a * b + c).view(u32))

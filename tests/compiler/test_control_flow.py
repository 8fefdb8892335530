"""Random programs with divergent branches and loops, against Python running the same source."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sunlit.compiler.language import Buffer
from support.kernels import define

NAMES = ["a", "b", "u", "v"]  # a and b vary between lanes, while u and v start out uniform.
FUNCTIONS = 10


class Writer:
    """Writes functions that always end, and whose numbers stay small."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.loops = 0

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def term(self):
        return self.pick(*NAMES, str(self.random.integers(9)), f"t.data[{self.pick(*NAMES)} & 15]")

    def expression(self, callees):
        if callees and self.random.random() < 0.1:
            return f"f{self.random.integers(callees)}(t, {self.term()}, {self.term()}, u, 3)"
        return f"({self.term()} {self.pick('+', '-', '*', '^')} {self.term()}) & 63"

    def condition(self):
        test = f"{self.term()} & {self.pick(1, 3, 7)} {self.pick('==', '<', '>')} {self.pick(0, 1)}"
        if self.random.random() < 0.25:
            return f"{test} {self.pick('and', 'or', 'and not')} ({self.condition()})"
        return test

    def block(self, depth, in_loop, callees):
        lines = []
        for _ in range(self.random.integers(1, 4)):
            lines += self.statement(depth, in_loop, callees)
        if depth and self.random.random() < 0.3:
            jumps = ["break", "continue"] * 2 * in_loop
            lines.append(self.pick(f"return {self.expression(callees)}", *jumps))
        return [f"    {line}" for line in lines]

    def statement(self, depth, in_loop, callees):
        kind = self.pick("assign", "assign", "if", "if", "else", "for", "while")
        if depth == 3 or kind == "assign":
            return [f"{self.pick(*NAMES)} = {self.expression(callees)}"]
        body = self.block(depth + 1, in_loop or kind in ("for", "while"), callees)
        self.loops += 1
        i = f"i{self.loops}"
        if kind == "for":
            return [
                f"for {i} in range({self.term()} & 3):",
                f"    {self.pick(*NAMES)} ^= {i}",
                *body,
            ]
        if kind == "while":
            return [f"{i} = 0", f"while {i} < 3 and ({self.condition()}):", f"    {i} += 1", *body]
        otherwise = ["else:", *self.block(depth + 1, in_loop, callees)] if kind == "else" else []
        return [f"if {self.condition()}:", *body, *otherwise]

    def module(self):
        parameters = "t: Table, a: int, b: int, u: int, v: int"
        lines = ["@resources", "class Table:", "    data: Buffer[int]", "@struct", "class All:"]
        lines += [f"    r{i}: int" for i in range(FUNCTIONS)]
        for i in range(FUNCTIONS):
            lines += ["@stage" if i % 3 == 1 else "@kernel", f"def f{i}({parameters}) -> int:"]
            lines += self.block(0, False, callees=min(i, 2) if i > 1 else 0)
            lines.append("    return (a + 3 * b + 5 * u + 7 * v) & 1023")
        calls = ", ".join(f"f{i}(t, a, b, u, v)" for i in range(FUNCTIONS))
        lines += ["@kernel", f"def every({parameters}) -> All:", f"    return All({calls})"]
        return "\n".join(lines)


class PythonTable:
    def __init__(self, data):
        self.data = data.tolist()


@pytest.mark.usefixtures("small_stages")
@settings(max_examples=5, phases=[Phase.generate])
@given(seed=st.integers(0, 2**32))
def test_random_programs_match_python(backend, seed):
    source = Writer(seed).module()
    scope = define(source)
    random = np.random.default_rng(seed)
    a, b = random.integers(64, size=(2, 53))
    data = random.integers(64, size=16, dtype=np.int32)
    results = backend.map(scope["every"], scope["Table"](Buffer(data)), a, b, 5, 2)
    for row, x, y in zip(results.tolist(), a.tolist(), b.tolist(), strict=True):
        assert row == tuple(vars(scope["every"](PythonTable(data), x, y, 5, 2)).values()), source


def test_a_loop_runs_to_its_end_however_long(backend):
    """Mesa 22.3 quietly leaves all loops once a kernel has run 65,535 laps."""
    scope = define(
        "@kernel\ndef scramble(laps: int) -> uint:\n    x = uint(0)\n"
        "    for _ in range(laps):\n        x = x * 1664525 + 1013904223\n    return x"
    )
    laps = 70_000
    modulus = 1664524 << 32
    expected = (pow(1664525, laps, modulus) - 1) // 1664524 * 1013904223 % 2**32
    assert backend.map(scope["scramble"], np.array([laps])).tolist() == [expected]

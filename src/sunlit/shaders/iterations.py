"""What a shader can loop over, as a count and a way to get each element."""

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sunlit.compiler.ir import Constant, Operand
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import INT
from sunlit.shaders import sequences
from sunlit.shaders.builtins import INTRINSICS
from sunlit.shaders.operators import negate, operate
from sunlit.shaders.unit import Emitter
from sunlit.shaders.values import Value, lifted


@dataclass
class Iteration:
    """`count` times, the `element` at that lap."""

    count: Operand
    element: Callable[[Operand], Value]


def iteration_of(
    build: Emitter, evaluate: Callable[[ast.expr], Value], node: ast.expr
) -> Iteration:
    if isinstance(node, ast.Call) and node.args and not node.keywords:
        callee = evaluate(node.func)
        parts = (iteration_of(build, evaluate, each) for each in node.args)
        if callee is range and len(node.args) <= 3:
            return _range(build, [build.converted(evaluate(each), INT) for each in node.args])
        if callee is enumerate and len(node.args) <= 2:
            start = evaluate(node.args[1]) if node.args[1:] else lifted(0)
            return _enumerated(build, next(parts), start)
        if callee is reversed and len(node.args) == 1:
            return _reversed(build, next(parts))
        if callee is zip:
            return _zipped(build, [*parts])
    items = evaluate(node)
    count = lifted(sequences.length_of(items))
    return Iteration(count, lambda lap: sequences.element_at(build, items, lap))


def _range(build: Emitter, bounds: Sequence[Operand]) -> Iteration:
    if len(bounds) == 1:
        return Iteration(bounds[0], lambda lap: lap)
    start, stop, step = (*bounds, Constant(INT, 1))[:3]
    if step == Constant(INT, 0):
        raise Rejected("a range cannot have a step of 0")
    behind = operate(build, ast.FloorDiv(), operate(build, ast.Sub(), start, stop), step)
    return Iteration(
        negate(build, behind),
        lambda lap: operate(build, ast.Add(), start, operate(build, ast.Mult(), lap, step)),
    )


def _enumerated(build: Emitter, inner: Iteration, start: Value) -> Iteration:
    return Iteration(
        inner.count, lambda lap: (operate(build, ast.Add(), start, lap), inner.element(lap))
    )


def _reversed(build: Emitter, inner: Iteration) -> Iteration:
    last = operate(build, ast.Sub(), inner.count, lifted(1))
    return Iteration(inner.count, lambda lap: inner.element(operate(build, ast.Sub(), last, lap)))


def _zipped(build: Emitter, parts: Sequence[Iteration]) -> Iteration:
    count = INTRINSICS[min](build, tuple(each.count for each in parts))
    return Iteration(count, lambda lap: tuple(each.element(lap) for each in parts))

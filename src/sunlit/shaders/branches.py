"""Translating the branches of a shader.

A name stands for the last value that it was given, so it may change its type. Only where paths meet
does it become a variable, of a type that holds all that arrives.
"""

import ast
import contextlib
from collections.abc import Callable, Iterator

from sunlit.compiler import ir
from sunlit.compiler.ir import Constant, Operand
from sunlit.compiler.source import Rejected
from sunlit.shaders.expressions import Expressions
from sunlit.shaders.values import is_known

Arm = Callable[[], bool]
"""Translates some statements, and tells whether control falls through them."""

TOTAL = "<total>"
"""The name of the sum that a generator is adding to."""


def no_statements() -> bool:
    return True


class Branches(Expressions):
    def branch(self, condition: Operand, then: Arm, otherwise: Arm = no_statements) -> bool:
        if isinstance(condition, Constant):
            return (then if condition.value else otherwise)()
        outer = self.scope
        blocks = []
        ends = []
        for arm in then, otherwise:
            self.scope = dict(outer)
            with self.build.nested() as block:
                if arm():
                    ends.append((block, self.scope))
            blocks.append(block)
        self.scope = {}
        variables = {}
        for name in ends[0][1] if ends else ():
            if not all(name in scope for _, scope in ends):
                continue
            values = [(block, scope[name]) for block, scope in ends]
            if all(value is values[0][1] for _, value in values) and (
                is_known(values[0][1]) or values[0][1] is outer.get(name)
            ):
                self.scope[name] = values[0][1]
            elif self.is_read(name):
                with naming(name):
                    variables[name] = self.merged(values, name)
        self.build.emit(ir.If(condition, blocks[0], blocks[1]))
        self.scope |= {name: self.build.opened(each) for name, each in variables.items()}
        return bool(ends)

    def is_read(self, name: str, after: ast.stmt | ast.expr | None = None) -> bool:
        """Anywhere in the function, or only below a node."""
        line = (after.end_lineno or 0) if after else 0
        readings = _readings(self.source.tree)
        return name == TOTAL or any(each.id == name and each.lineno > line for each in readings)


def _readings(tree: ast.AST) -> Iterator[ast.Name]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(ctx=ast.Load()) as name:
                yield name
            case ast.AugAssign(target=ast.Name() as name):
                yield name


@contextlib.contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which name it is whose values cannot meet."""
    try:
        yield
    except Rejected as reason:
        raise Rejected(f"{name} differs from one path to another: {reason}") from None

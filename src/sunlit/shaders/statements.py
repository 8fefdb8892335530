"""Translating a shader's functions, statement by statement.

If a result turns out wider than an earlier `return` assumed, the function is translated again.
"""

import ast
import contextlib
from collections.abc import Mapping, Sequence

from sunlit.compiler import ir
from sunlit.compiler.ir import Variable
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import Type
from sunlit.shaders import operators
from sunlit.shaders.annotations import declared_type
from sunlit.shaders.branches import Arm
from sunlit.shaders.comprehensions import Comprehensions
from sunlit.shaders.source import Source
from sunlit.shaders.unit import Instance, Unit, identifier
from sunlit.shaders.values import Value, common_type, type_of

_MISSING = {
    ast.FunctionDef: "define helpers outside the shader",
    ast.Import: "import outside the shader",
    ast.ImportFrom: "import outside the shader",
    ast.Global: "a shader cannot change anything outside itself",
    ast.Nonlocal: "a shader cannot change anything outside itself",
    ast.Match: "a shader has no match statement; use if and elif",
    ast.For: "a loop in a shader cannot have an else",
    ast.While: "a loop in a shader cannot have an else",
}


def translate(unit: Unit, source: Source, arguments: Mapping[str, Value]) -> Instance:
    """The function for arguments like these. Those that are operands become its parameters."""
    unit.reads.add_source(source)
    returns: list[Type | None] = []
    while True:
        with contextlib.suppress(_WiderResult):
            return _Function(unit, source, returns).run(arguments)


class _WiderResult(Exception):  # noqa: N818
    pass


class _Function(Comprehensions):
    """Statement methods tell whether control falls through."""

    def __init__(self, unit: Unit, source: Source, returns: list[Type | None]) -> None:
        super().__init__(unit, source)
        self._returns = returns  # Empty until the first is met.
        self._origins: set[object] = set()

    def run(self, arguments: Mapping[str, Value]) -> Instance:
        build = self.build
        tree = self.source.tree
        parameters = []
        for name, value in arguments.items():
            self.scope[name] = value
            if isinstance(value, Variable):
                parameters.append(Variable(value.type, identifier(name)))
                self.scope[name] = build.opened(parameters[-1])
                build.unit.origins[parameters[-1]] = build.unit.origins.get(value)
        if self._statements(tree.body):
            if self._returns and self._returns[0]:
                raise self.source.error(tree, "not every path returns a value")
            build.emit(ir.Return(None))
        returns = self._returns[0] if self._returns else None
        origin = self._origins.pop() if len(self._origins) == 1 else None
        return Instance(
            build.function(tree.name, parameters, returns), build.laps, build.size, origin
        )

    def _statements(self, nodes: Sequence[ast.stmt]) -> bool:
        for node in nodes:
            self.build.node = node
            try:
                if not self._statement(node):
                    return False
            except Rejected as reason:
                raise self.source.error(node, reason) from None
        return True

    def _arm(self, nodes: Sequence[ast.stmt]) -> Arm:
        return lambda: self._statements(nodes)

    def _statement(self, node: ast.stmt) -> bool:
        match node:
            case ast.Pass() | ast.AnnAssign(value=None):
                pass
            case ast.Expr(value=expression):
                self.value(expression)
            case ast.Assign(targets=targets, value=source):
                value = self.value(source)
                for target in targets:
                    self.assign(target, value)
            case ast.AnnAssign(target=target, annotation=annotation, value=ast.expr() as source):
                self.assign(target, self._as_declared(self.value(source), annotation))
            case ast.AugAssign(target=target, op=sign, value=source):
                operands = self.value(target), self.value(source)
                self.assign(target, operators.operate(self.build, sign, *operands))
            case ast.If():
                arms = map(self._arm, (node.body, node.orelse))
                return self.branch(self.truth(node.test), *arms)
            case ast.While(orelse=[]):
                return self._while(node)
            case ast.For(orelse=[]):
                self.for_loop(node, node.target, node.iter, self._arm(node.body))
            case ast.Break() | ast.Continue():
                return self.jump(ir.Break() if isinstance(node, ast.Break) else ir.Continue())
            case ast.Return(value=result):
                self._return(result and self.value(result))
                return False
            case _:
                default = "a shader cannot have this kind of statement"
                raise Rejected(_MISSING.get(type(node), default))
        return True

    def _as_declared(self, value: Value, annotation: str | ast.expr) -> Value:
        if declared := declared_type(self.source.function, annotation):
            with contextlib.suppress(Rejected):
                return self.build.converted(value, declared)
        return value

    def _return(self, value: Value) -> None:
        if value is not None:
            value = self.build.operand(self._as_declared(value, "return"))
        self._origins.add(self.build.unit.origins.get(value))
        type_ = type_of(value)
        if not self._returns:
            self._returns.append(type_)
        assumed = self._returns[0]
        if (type_ is None) != (assumed is None):
            raise Rejected("either every path returns a value, or none does")
        if type_ and assumed and common_type(type_, assumed) != assumed:
            self._returns[0] = common_type(type_, assumed)
            raise _WiderResult
        self.build.emit(ir.Return(self.build.converted(value, assumed) if assumed else None))

    def _while(self, node: ast.While) -> bool:
        if self.while_loop(node, self._arm(node.body)):
            return True
        if not self._returns:
            raise Rejected("this loop never ends")
        # It can still run out of laps. What it returns then does not matter.
        returns = self._returns[0]
        self.build.emit(ir.Return(self.build.compute(returns, "zero") if returns else None))
        return False

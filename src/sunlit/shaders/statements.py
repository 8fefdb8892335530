"""Translating a shader's statements.

A name stands for the last value that it was given, so it may change its type. Only where paths meet
does it become a variable, of a type that holds all that arrives. If that turns out to be wider than
was assumed, the loop or the function is translated again.
"""

import ast
import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from sunlit.compiler import ir
from sunlit.compiler.ir import Constant, Operand, Variable
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import BOOL, INT, Type
from sunlit.kernels.textures.shaders import MAX_LAPS, spend_laps
from sunlit.shaders import operators, sequences
from sunlit.shaders.annotations import declared_type
from sunlit.shaders.builtins import INTRINSICS
from sunlit.shaders.expressions import Expressions
from sunlit.shaders.source import Source
from sunlit.shaders.unit import LAPS, Instance, Unit, identifier
from sunlit.shaders.values import Value, common_type, is_known, lifted, type_of

_UNCOUNTED_LAPS = 1024  # A loop that surely ends by then is not watched.
_MAX_UNROLLED = 64
_TOTAL = "<total>"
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


class _WiderVariable(Exception):  # noqa: N818
    pass


@dataclass
class _Loop:
    """The names that go from lap to lap, or out of the loop."""

    names: Sequence[str]
    types: dict[str, Type]
    variables: dict[str, Variable] = field(default_factory=dict)


@dataclass
class _Iteration:
    """A loop over a sequence: `count` times, the `element` at that lap."""

    count: Operand
    element: Callable[[Operand], Value]


class _Function(Expressions):
    """Statement methods tell whether control falls through."""

    def __init__(self, unit: Unit, source: Source, returns: list[Type | None]) -> None:
        super().__init__(unit, source)
        self._returns = returns  # Empty until the first is met.
        self._origins: set[object] = set()
        self._loops: list[_Loop] = []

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
                return self._if(self.truth(node.test), node.body, node.orelse)
            case ast.While(orelse=[]):
                return self._while(node)
            case ast.For(orelse=[]):
                self._for(node, node.target, node.iter, lambda: self._statements(node.body))
            case ast.Break() | ast.Continue():
                self._end_lap()
                self.build.emit(ir.Break() if isinstance(node, ast.Break) else ir.Continue())
                return False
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

    def _if(self, condition: Operand, *arms: Sequence[ast.stmt] | Callable[[], bool]) -> bool:
        def run(arm: Sequence[ast.stmt] | Callable[[], bool]) -> bool:
            return arm() if callable(arm) else self._statements(arm)

        if isinstance(condition, Constant):
            return run(arms[0 if condition.value else 1])
        outer = self.scope
        blocks = []
        ends = []
        for arm in arms:
            self.scope = dict(outer)
            with self.build.nested() as block:
                if run(arm):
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
            elif self._is_read(name):
                with _naming(name):
                    variables[name] = self.merged(values, name)
        self.build.emit(ir.If(condition, blocks[0], blocks[1]))
        self.scope |= {name: self.build.opened(each) for name, each in variables.items()}
        return bool(ends)

    def _is_read(self, name: str, after: ast.stmt | ast.expr | None = None) -> bool:
        line = (after.end_lineno or 0) if after else 0
        for node in ast.walk(self.source.tree):
            is_update = isinstance(node, ast.AugAssign)
            used = node.target if isinstance(node, ast.AugAssign) else node
            is_it = isinstance(used, ast.Name) and used.id == name and used.lineno > line
            if is_it and (is_update or isinstance(getattr(used, "ctx", None), ast.Load)):
                return True
        return name == _TOTAL

    def _while(self, node: ast.While) -> bool:
        ends = False

        def lap() -> bool:
            nonlocal ends
            condition = self.truth(node.test)
            ends = condition != Constant(BOOL, True)
            self._if(condition, [], lambda: self._statement(ast.Break()))
            return condition != Constant(BOOL, False) and self._statements(node.body)

        body = self._loop(node, lap, None, None)
        ends = ends or sum(isinstance(jump, ir.Break) for jump in ir.escapes(body)) > 1
        if not ends:  # But for running out of laps. What it returns then does not matter.
            returns = self._returns[0] if self._returns else None
            if not self._returns:
                raise Rejected("this loop never ends")
            self.build.emit(ir.Return(self.build.compute(returns, "zero") if returns else None))
        return ends

    def _for(
        self, node: ast.stmt | ast.expr, target: ast.expr, over: ast.expr, body: Callable[[], bool]
    ) -> None:
        build = self.build
        iteration = self._iteration(over)
        if iteration.count == Constant(INT, 0):
            return
        counter = build.copy(Constant(INT, 0))

        def lap() -> bool:
            is_over = build.binary("ge", counter, iteration.count)
            build.emit(ir.If(is_over, [ir.Break()], []))
            number = build.copy(counter)
            build.assign(counter, build.binary("add", counter, Constant(INT, 1)))
            self.assign(target, iteration.element(number))
            return body()

        most = int(iteration.count.value) if isinstance(iteration.count, Constant) else None
        self._loop(node, lap, counter, most)

    def _iteration(self, node: ast.expr) -> _Iteration:
        build = self.build
        if isinstance(node, ast.Call) and node.args and not node.keywords:
            callee = self.value(node.func)
            if callee is range and len(node.args) <= 3:
                return self._range([build.converted(self.value(x), INT) for x in node.args])
            if callee is enumerate and len(node.args) == 1:
                inner = self._iteration(node.args[0])
                return _Iteration(inner.count, lambda i: (i, inner.element(i)))
            if callee is reversed and len(node.args) == 1:
                inner = self._iteration(node.args[0])
                last = self._operate(ast.Sub(), inner.count, lifted(1))
                return _Iteration(
                    inner.count, lambda i: inner.element(self._operate(ast.Sub(), last, i))
                )
            if callee is zip:
                parts = [*map(self._iteration, node.args)]
                counts = tuple(each.count for each in parts)
                count = INTRINSICS[min](build, counts)
                return _Iteration(count, lambda i: tuple(each.element(i) for each in parts))
        items = self.value(node)
        count = lifted(sequences.length_of(items))
        return _Iteration(count, lambda i: sequences.element_at(build, items, i))

    def _range(self, bounds: Sequence[Operand]) -> _Iteration:
        if len(bounds) == 1:
            return _Iteration(bounds[0], lambda i: i)
        start, stop, step = (*bounds, Constant(INT, 1))[:3]
        if step == Constant(INT, 0):
            raise Rejected("a range cannot have a step of 0")
        behind = self._operate(ast.FloorDiv(), self._operate(ast.Sub(), start, stop), step)
        return _Iteration(
            operators.negate(self.build, behind),
            lambda i: self._operate(ast.Add(), start, self._operate(ast.Mult(), i, step)),
        )

    def _operate(self, sign: ast.AST, a: Value, b: Value) -> Value:
        return operators.operate(self.build, sign, a, b)

    def _loop(
        self, node: ast.stmt | ast.expr, lap: Callable[[], bool], counter: Variable | None,
        most: int | None,
    ) -> ir.Block:  # fmt: skip
        """Emit a loop, of no more than `most` laps if that is known, and return its body."""
        build = self.build
        outer = self.scope
        before = build.laps
        stored = (x for x in ast.walk(node) if isinstance(x, ast.Name))
        assigned = dict.fromkeys(x.id for x in stored if isinstance(x.ctx, ast.Store))
        if isinstance(node, ast.expr):
            assigned = {_TOTAL: None}
        names = [name for name in assigned if name in outer or self._is_read(name, after=node)]
        if unset := [name for name in names if outer.get(name, 0) is None]:
            raise Rejected(f"{unset[0]} changes in this loop, so it cannot start as None")
        loop = _Loop(names, {name: type_ for name in names if (type_ := type_of(outer.get(name)))})
        while True:
            build.laps = 0
            with contextlib.suppress(_WiderVariable):
                ahead, body = self._try_loop(loop, outer, lap)
                break
        build.block += ahead
        each_lap = build.laps + 1
        build.laps = before
        if most is not None and most * each_lap <= _UNCOUNTED_LAPS:
            build.laps += max(0, most) * each_lap
        else:
            build.node = node
            body[:0] = self._watch(each_lap)
        build.emit(ir.Loop(body, counter))
        self.scope = {name: value for name, value in outer.items() if name not in assigned}
        self.scope |= {name: build.opened(each) for name, each in loop.variables.items()}
        return body

    def _try_loop(
        self, loop: _Loop, outer: dict[str, Value], lap: Callable[[], bool]
    ) -> tuple[ir.Block, ir.Block]:
        build = self.build
        with build.nested() as ahead:
            for name, type_ in loop.types.items():
                is_set = type_of(outer.get(name)) is not None
                start = (
                    build.converted(outer[name], type_) if is_set else build.compute(type_, "zero")
                )
                loop.variables[name] = build.copy(start, identifier(name))
        self._loops.append(loop)
        try:
            with build.nested() as body:
                self.scope = {name: each for name, each in outer.items() if name not in loop.names}
                for name, variable in loop.variables.items():
                    if name in outer:
                        self.scope[name] = build.opened(build.copy(variable))
                if lap():
                    self._end_lap()
        finally:
            self._loops.pop()
        return ahead, body

    def _end_lap(self) -> None:
        """Hand the names on, to the next lap or to what follows the loop."""
        loop = self._loops[-1]
        for name in loop.names:
            if name in self.scope:
                with _naming(name):
                    value = self.build.operand(self.scope[name])
                    wider = common_type(loop.types.get(name, value.type), value.type)
                if wider != loop.types.get(name):
                    loop.types[name] = wider
                    raise _WiderVariable
                self.build.assign(loop.variables[name], self.build.converted(value, wider))

    def _watch(self, cost: int) -> ir.Block:
        """Statements that leave the loop once this evaluation has run out of laps."""
        build = self.build
        laps = build.from_context(LAPS)
        before = build.copy(build.member(laps, "left"))
        with build.nested() as block:
            fault = build.fault(f"this loop had not ended after {MAX_LAPS:,} laps at one point")
            spent = build.call_kernel(spend_laps, lifted(min(cost, MAX_LAPS)), before, fault)
            build.assign(laps, spent)
            is_spent = build.binary("lt", build.member(laps, "left"), Constant(INT, 0))
            build.emit(ir.If(is_spent, [ir.Break()], []))
        return block

    def comprehension(self, node: ast.GeneratorExp | ast.ListComp, total: bool) -> Value:
        outer = self.scope
        self.scope = outer | {_TOTAL: lifted(0)}
        if total:
            self._add_up(node, node.generators)
            result = self.scope[_TOTAL]
        else:
            result = tuple(self._unrolled(node.elt, node.generators))
        self.scope = outer
        return result

    def _add_up(
        self, node: ast.GeneratorExp | ast.ListComp, clauses: Sequence[ast.comprehension]
    ) -> bool:
        def passing(tests: Sequence[ast.expr]) -> bool:
            if not tests:
                return self._add_up(node, clauses[1:])
            return self._if(self.truth(tests[0]), lambda: passing(tests[1:]), [])

        if clauses:
            self._for(node, clauses[0].target, clauses[0].iter, lambda: passing(clauses[0].ifs))
        else:
            self.scope[_TOTAL] = self._operate(ast.Add(), self.scope[_TOTAL], self.value(node.elt))
        return True

    def _unrolled(self, element: ast.expr, clauses: Sequence[ast.comprehension]) -> list[Value]:
        if not clauses:
            return [self.value(element)]
        iteration = self._iteration(clauses[0].iter)
        count = iteration.count
        items: list[Value] = []
        for index in range(int(count.value) if isinstance(count, Constant) else _MAX_UNROLLED + 1):
            self.assign(clauses[0].target, iteration.element(Constant(INT, index)))
            tests = [*map(self.truth, clauses[0].ifs)]
            if all(each == Constant(BOOL, True) for each in tests):
                items += self._unrolled(element, clauses[1:])
            is_fixed = all(isinstance(each, Constant) for each in (count, *tests))
            if not is_fixed or max(index + 1, len(items)) > _MAX_UNROLLED:
                raise Rejected(f"a list needs a fixed length, up to {_MAX_UNROLLED}; use a loop")
        return items


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Rejected as reason:
        raise Rejected(f"{name} differs from one path to another: {reason}") from None

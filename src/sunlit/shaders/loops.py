"""Translating the loops of a shader, and counting their laps.

If a name turns out to need a wider type than it entered with, its loop is translated again.
"""

import ast
import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from sunlit.compiler import ir
from sunlit.compiler.ir import Constant, Variable
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import BOOL, INT, Type
from sunlit.kernels.textures.shaders import MAX_LAPS, spend_laps
from sunlit.shaders.branches import TOTAL, Arm, Branches, naming, no_statements
from sunlit.shaders.iterations import iteration_of
from sunlit.shaders.source import Source
from sunlit.shaders.unit import LAPS, Unit, identifier
from sunlit.shaders.values import Value, common_type, lifted, name_of, type_of

_UNCOUNTED_LAPS = 1024  # A loop that surely ends by then is not watched.
_UNBROKEN_LAPS = 32  # One that surely ends by then need not be able to pause.


class _WiderVariable(Exception):  # noqa: N818
    pass


@dataclass
class _Loop:
    """The names that go from lap to lap, or out of the loop."""

    names: Sequence[str]
    types: dict[str, Type]
    variables: dict[str, Variable] = field(default_factory=dict)


class Loops(Branches):
    def __init__(self, unit: Unit, source: Source) -> None:
        super().__init__(unit, source)
        self._loops: list[_Loop] = []

    def jump(self, jump: ir.Break | ir.Continue) -> bool:
        self._end_lap()
        self.build.emit(jump)
        return False

    def while_loop(self, node: ast.While, body: Arm) -> bool:
        """Whether control can leave it other than by a `return`."""
        ends = False

        def lap() -> bool:
            nonlocal ends
            condition = self.truth(node.test)
            ends = condition != Constant(BOOL, True)
            return self.branch(condition, no_statements, lambda: self.jump(ir.Break())) and body()

        block = self._loop(node, lap, None, None)
        breaks = sum(isinstance(jump, ir.Break) for jump in ir.escapes(block))
        return ends or breaks > 1  # One is for running out of laps.

    def for_loop(
        self, node: ast.stmt | ast.expr, target: ast.expr, over: ast.expr, body: Arm
    ) -> None:
        build = self.build
        iteration = iteration_of(build, self.value, over)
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

    def _loop(
        self, node: ast.stmt | ast.expr, lap: Arm, counter: Variable | None, most: int | None
    ) -> ir.Block:
        """Emit a loop, of no more than `most` laps if that is known, and return its body."""
        build = self.build
        outer = self.scope
        before = build.laps
        stored = (x for x in ast.walk(node) if isinstance(x, ast.Name))
        assigned = dict.fromkeys(x.id for x in stored if isinstance(x.ctx, ast.Store))
        if isinstance(node, ast.expr):
            assigned = {TOTAL: None}
        names = [name for name in assigned if name in outer or self.is_read(name, after=node)]
        for name in names:
            if name in outer and (outer[name] is None or isinstance(outer[name], str)):
                start = name_of(outer[name])
                raise Rejected(f"{name} changes in this loop, so it cannot start as {start}")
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
        is_brief = most is not None and most * each_lap <= _UNBROKEN_LAPS
        build.emit(ir.Loop(body, counter, 0 if is_brief else each_lap))
        self.scope = {name: value for name, value in outer.items() if name not in assigned}
        self.scope |= {name: build.opened(each) for name, each in loop.variables.items()}
        return body

    def _try_loop(
        self, loop: _Loop, outer: dict[str, Value], lap: Arm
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
                with naming(name):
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

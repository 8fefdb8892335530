"""Finding which values can differ between lanes. All others stay scalar."""

from sunlit.compiler import ir, types
from sunlit.compiler.ir import Operand, Variable
from sunlit.compiler.source import CompileError

Signature = tuple[ir.Function, tuple[bool, ...]]
"""A function, and which of its arguments vary."""


class Divergence:
    """What varies in one function for one signature.

    `depth` counts the enclosing constructs that only some lanes enter. Assigning to a variable at
    more than its own depth must spare the other lanes, which makes the variable vary.
    """

    def __init__(self, signature: Signature, known: dict[Signature, "Divergence"]) -> None:
        function, arguments_vary = signature
        self.own_signature = signature
        self._name = function.name
        self._is_serial = function.is_serial
        self._known = known
        self._depths = dict.fromkeys(function.parameters, 0)
        self._varying = {
            parameter
            for parameter, varies in zip(function.parameters, arguments_vary, strict=True)
            if varies
        }
        self.masked: set[ir.Statement] = set()
        """The assignments, loops and returns that some lanes take while others wait."""
        self.scattered: set[Operand] = set()
        """The arrays that lanes index differently, or that another function may."""
        self._has_arrays = False
        self.result_varies = False
        self.has_parallel_loop = False
        found = -1
        while found != (found := len(self._varying) + len(self.masked)):
            self._visit(function.body, 0, None)
        if any(types.has_float8(each.type) for each in self._varying):
            raise CompileError(f"{self._name}: a Float8 can be used only within a serial kernel")
        known[signature] = self

    def varies(self, *operands: Operand) -> bool:
        return not self._varying.isdisjoint([x for x in operands if type(x) is Variable])

    def is_for_each_lane(self, buffer: Operand) -> bool:
        return isinstance(buffer.type, types.ArrayOf) and not self._is_serial

    def signature(self, call: ir.Call) -> Signature:
        """A uniform float saves a stage too little to be worth another version of it."""
        callee = call.function
        widens = callee.is_stage and self.varies(*call.operands)
        varying = (self.varies(x) or (widens and x.type == types.FLOAT) for x in call.operands)
        return callee, tuple(each and not callee.is_serial for each in varying)

    def _visit(self, block: ir.Block, depth: int, loop: tuple[ir.Loop, int] | None) -> None:
        for statement in block:
            if self._has_arrays:
                self._note_scattering(statement)
            match statement:
                case ir.Assign(variable, value):
                    if depth > self._depths[variable]:
                        self.masked.add(statement)
                    if statement in self.masked or self.varies(value):
                        self._varying.add(variable)
                case ir.If(condition, then, otherwise):
                    self._visit(then + otherwise, depth + self.varies(condition), loop)
                case ir.Loop(body, counter):
                    inner = depth + (statement in self.masked)
                    if counter:
                        self._depths[counter] = inner
                    self._visit(body, inner, (statement, inner))
                case ir.Parallel(index, count, body):
                    self._enter_parallel(depth > 0 or self.varies(count))
                    self._define(index, True, depth + 1)
                    self._visit(body, depth + 1, None)
                case ir.Break() | ir.Continue():
                    assert loop
                    if depth > loop[1]:
                        self.masked.add(loop[0])
                case ir.Return(value):
                    if depth > 0:
                        self.masked.add(statement)
                    self.result_varies |= depth > 0 or (value is not None and self.varies(value))
                case ir.Store():
                    pass
                case _:
                    varies = self._result_varies(statement, depth)
                    if statement.result:
                        self._define(statement.result, varies, depth)

    def _note_scattering(self, statement: ir.Statement) -> None:
        if isinstance(statement, ir.Load | ir.Store) and self.varies(statement.index):
            self.scattered.add(statement.buffer)
        elif isinstance(statement, ir.Call | ir.Compute):
            self.scattered.update(x for x in statement.operands if isinstance(x, Variable))
        elif isinstance(statement, ir.Assign) and isinstance(statement.value, Variable):
            self.scattered.add(statement.value)

    def _result_varies(self, statement: ir.Statement, depth: int) -> bool:
        match statement:
            case ir.Compute(operands=operands):
                return self.varies(*operands)
            case ir.Member(owner=owner):
                return self.varies(owner)
            case ir.Load(buffer=buffer, index=index):
                return self.is_for_each_lane(buffer) or self.varies(index)
            case ir.Call(function=function, operands=operands):
                signature = self.signature(statement)
                callee = self._known.get(signature) or Divergence(signature, self._known)
                if callee.has_parallel_loop:
                    self._enter_parallel(depth > 0)
                if function.is_serial and callee.result_varies:
                    raise CompileError(f"{function.name}: a serial kernel cannot have lanes")
                return self.varies(*operands) if function.is_serial else callee.result_varies
            case ir.Allocate():
                self._has_arrays = True
                return False
        return True

    def _define(self, variable: Variable, varies: bool, depth: int) -> None:
        self._depths[variable] = depth
        if varies:
            self._varying.add(variable)

    def _enter_parallel(self, lanes_differ: bool) -> None:
        if lanes_differ:
            raise CompileError(f"{self._name}: a parallel loop cannot start where lanes differ")
        self.has_parallel_loop = True

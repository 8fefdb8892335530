"""Finding the parts of a program that can change what it stores.

Structs have fields for every feature, which a program mostly just copies. A field is live, in all
values of its struct, if any live statement reads it.
"""

from collections import defaultdict
from typing import NamedTuple, TypeAlias

from sunlit.compiler import ir, types


class Field(NamedTuple):
    owner: types.Type
    name: str


class Result(NamedTuple):
    function: ir.Function


Part: TypeAlias = ir.Function | ir.Statement | ir.Operand | Field | Result


def find_live(entry: ir.Function) -> frozenset[Part]:
    """Structs that the host reads or writes stay whole."""
    analysis = _Analysis()
    analysis.has_effects(entry)
    shared = [field for parameter in entry.parameters for field in _shared_fields(parameter.type)]
    return analysis.needed_by([entry, *shared])


class _Analysis:
    """Gathers rules of the form: this part is live if those all are."""

    def __init__(self) -> None:
        self._rules = defaultdict[Part, list[Part]](list)
        self._joint_rules = defaultdict[Part, list[tuple[Part, Part]]](list)
        self._effects: dict[ir.Function, bool] = {}

    def needed_by(self, roots: list[Part]) -> frozenset[Part]:
        live = set[Part]()
        waiting = [*roots]
        while waiting:
            if (part := waiting.pop()) not in live:
                live.add(part)
                waiting += self._rules.get(part, ())
                for other, needed in self._joint_rules.get(part, ()):
                    if other in live:
                        waiting.append(needed)
        return frozenset(live)

    def has_effects(self, function: ir.Function) -> bool:
        if function not in self._effects:
            self._effects[function] = function.is_rationed
            if function.is_rationed:
                bookmarks, row, *_ = function.parameters
                assert isinstance(bookmarks.type, types.Resources)
                fields = (Field(bookmarks.type, name) for name in bookmarks.type.fields)
                self._needs(function, bookmarks, row, Result(function), *fields)
            self._visit(function.body, function, function, function)
        return self._effects[function]

    def _needs(self, part: Part, *needed: Part) -> None:
        self._rules[part] += needed

    def _both_need(self, a: Part, b: Part, needed: Part) -> None:
        self._joint_rules[a].append((b, needed))
        self._joint_rules[b].append((a, needed))

    def _visit(self, block: ir.Block, function: ir.Function, loop: Part, parent: Part) -> None:
        for statement in block:
            self._needs(statement, parent)
            match statement:
                case ir.Assign(variable, value):
                    self._needs(variable, statement, value)
                case ir.If(condition, then, otherwise):
                    self._needs(statement, condition)
                    self._visit(then + otherwise, function, loop, statement)
                case ir.Loop(body):
                    self._visit(body, function, statement, statement)
                case ir.Parallel(_, count, body):
                    self._needs(statement, count)
                    self._visit(body, function, statement, statement)
                case ir.Break() | ir.Continue():
                    self._needs(loop, statement)
                case ir.Return(value):
                    self._needs(function, statement)
                    if value:
                        self._needs(Result(function), value)
                case ir.Store(buffer, index, value):
                    self._needs(statement, buffer, index, value)
                    if isinstance(buffer.type, types.ArrayOf):
                        self._needs(buffer, statement)
                    else:
                        self._is_effect(statement, function)
                case _:
                    self._define(statement, function)

    def _define(self, statement: ir.Simple, function: ir.Function) -> None:
        match statement:
            case ir.Compute(ir.Variable(types.Struct() as struct), "compose", operands):
                for name, operand in zip(struct.fields, operands, strict=True):
                    self._both_need(statement, Field(struct, name), operand)
            case ir.Compute(ir.Variable(types.ArrayOf()) as other_name, "copy", [array]):
                self._needs(statement, array)
                self._needs(array, other_name)  # For what is stored by that name.
            case ir.Compute(operands=operands):
                self._needs(statement, *operands)
            case ir.Member(_, owner, field):
                self._needs(statement, owner, Field(owner.type, field))
            case ir.Load(_, buffer, index):
                self._needs(statement, buffer, index)
            case ir.Call(result, callee, operands):
                self._needs(statement, callee)
                for parameter, operand in zip(callee.parameters, operands, strict=True):
                    self._both_need(statement, parameter, operand)
                if result:
                    self._needs(result, Result(callee))
                if self.has_effects(callee):
                    self._is_effect(statement, function)
            case ir.TakeTicket(_, counter):
                self._needs(statement, counter)
                self._is_effect(statement, function)
            case ir.CallPacket(_, operands):
                self._needs(statement, *operands)
                self._is_effect(statement, function)
        if not isinstance(statement, ir.Store) and statement.result:
            self._needs(statement.result, statement)

    def _is_effect(self, statement: ir.Statement, function: ir.Function) -> None:
        self._needs(function, statement)
        self._effects[function] = True


def _shared_fields(type_: types.Type) -> list[Field]:
    if isinstance(type_, types.BufferOf):
        return _shared_fields(type_.element)
    if not isinstance(type_, types.Struct | types.Resources):
        return []
    own = [Field(type_, name) for name in type_.fields if isinstance(type_, types.Struct)]
    return own + [field for each in type_.fields.values() for field in _shared_fields(each)]

"""Proving that a user's lobe looks the same however it is turned about the normal.

Such a lobe needs no tangents, which cost memory and time. Each number is followed symbolically: it
is unchanged by a turn, or the X or Y of a vector in the plane, or a product of two of those. What
fits no rule leaves the proof open, and the lobe gets its tangents.
"""

import enum
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from sunlit.compiler import ir, types
from sunlit.compiler.guests import Import
from sunlit.kernels.materials.own import Query


class _Role(enum.Enum):
    FIXED = enum.auto()
    X = enum.auto()
    Y = enum.auto()
    XX = enum.auto()
    YY = enum.auto()


class _Term(NamedTuple):
    role: _Role
    name: object  # The X and the Y of one vector have the same.


_Terms: TypeAlias = Sequence[_Term]

_SQUARES = {_Role.X: _Role.XX, _Role.Y: _Role.YY}


class _Unproven(Exception):  # noqa: N818
    pass


def is_isotropic(evaluation: ir.Function) -> bool:
    """For a function of a `Query`."""
    query = types.resolve(Query)
    assert isinstance(query, types.Struct)
    turned = _fixed(query)
    for field in "outgoing", "given":
        start = types.first_word(query, field)
        turned[start : start + 2] = _Term(_Role.X, field), _Term(_Role.Y, field)
    arguments = [turned if x.type == query else _fixed(x.type) for x in evaluation.parameters]
    try:
        _require_fixed(_Call(evaluation, arguments, {}).result())
    except _Unproven:
        return False
    return True


class _Call:
    def __init__(
        self, function: ir.Function, arguments: Sequence[_Terms], names: dict[object, int]
    ) -> None:
        self._function = function
        self._values = dict(zip(function.parameters, arguments, strict=True))
        self._names = names
        self._results: list[_Terms] = []

    def result(self) -> _Terms:
        if not isinstance(self._function, Import):
            self._visit(self._function.body)
            if len(self._results) == 1:
                return self._results[0]
        _require_fixed(*(self._results or self._values.values()))
        return _fixed(self._function.returns)

    def _visit(self, block: ir.Block) -> None:
        for statement in block:
            match statement:
                case ir.Assign(_, value):
                    _require_fixed(self._of(value))
                case ir.If(condition, then, otherwise):
                    _require_fixed(self._of(condition))
                    self._visit(then + otherwise)
                case ir.Loop(body):
                    self._visit(body)
                case ir.Return(value) if value:
                    self._results.append(self._of(value))
                case ir.Member(result, owner, field) if isinstance(owner.type, types.Struct):
                    start = types.first_word(owner.type, field)
                    self._values[result] = self._of(owner)[start : start + len(_fixed(result.type))]
                case ir.Call(result, function, operands):
                    found = _Call(function, [*map(self._of, operands)], self._names).result()
                    self._values |= {result: found} if result else {}
                case ir.Compute(result):
                    self._values[result] = self._compute(statement)

    def _of(self, operand: ir.Operand) -> _Terms:
        if isinstance(operand, ir.Constant):
            return [_Term(_Role.FIXED, operand)]
        if operand.reassigned:  # It may differ at each reading.
            _require_fixed(self._values[operand])
            return _fixed(operand.type)
        return self._values[operand]

    def _compute(self, statement: ir.Compute) -> _Terms:
        operator = statement.operator
        terms = [term for each in statement.operands for term in self._of(each)]
        if operator in ("copy", "compose"):
            return terms
        roles = [each.role for each in terms]
        if {*roles} <= {_Role.FIXED}:
            return _fixed(statement.result.type)
        name = self._names.setdefault((operator, *(each.name for each in terms)), len(self._names))
        match operator, roles:
            case (
                ("neg", [role])
                | ("mul" | "div", [role, _Role.FIXED])
                | ("mul", [_Role.FIXED, role])
            ):
                return [_Term(role, name)]
            case "add" | "sub", [role, other] if role is other:
                return [_Term(role, name)]
            case "mul", [role, other] if role is other and role in _SQUARES:
                return [_Term(_SQUARES[role], name)]
            case "add", _ if {*roles} == {_Role.XX, _Role.YY} and terms[0].name == terms[1].name:
                return _fixed(types.FLOAT)
        raise _Unproven


def _fixed(type_: types.Type | None) -> list[_Term]:
    words = types.words(type_) if type_ and types.is_value(type_) else ()
    return [_Term(_Role.FIXED, object()) for _ in words]


def _require_fixed(*values: _Terms) -> None:
    if any(term.role is not _Role.FIXED for value in values for term in value):
        raise _Unproven

"""Finding which parts of a kernel's result are surely zero, given that some arguments are.

The analysis ignores the order of statements: a word may be set if any assignment that can be
reached may set it. Zero times anything counts as zero.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sunlit.compiler import ir, types

Words: TypeAlias = tuple[bool, ...]
"""For each word of a value, whether it may be other than zero or false."""

_ZERO_IF_ANY_IS = {"mul", "and"}
_ZERO_IF_ALL_ARE = {
    "add",
    "sub",
    "or",
    "xor",
    "neg",
    "abs",
    "sqrt",
    "floor",
    "convert",
    "ne",
    "lt",
    "gt",
}


@dataclass(frozen=True)
class Reach:
    fields: frozenset[str]
    """The fields of the result that may be set, by paths such as "outer.inner"."""
    resources: frozenset[str]
    """The fields of resources that may be read, by names such as "Table.field"."""


def find_reach(function: ir.Function, arguments: Sequence[Words]) -> Reach:
    assert function.returns
    analysis = _Analysis()
    result = analysis.call(function, tuple(arguments))
    paths = zip(_paths(function.returns, ()), result, strict=True)
    fields = {
        ".".join(path[:end]) for path, is_set in paths if is_set for end in range(1, len(path) + 1)
    }
    return Reach(frozenset(fields), frozenset(analysis.resources))


def unknown(type_: types.Type) -> Words:
    return (True,) * len(types.words(type_)) if types.is_value(type_) else ()


class _Analysis:
    def __init__(self) -> None:
        self.resources: set[str] = set()
        self._results: dict[tuple[ir.Function, tuple[Words, ...]], Words] = {}

    def call(self, function: ir.Function, arguments: tuple[Words, ...]) -> Words:
        if (function, arguments) not in self._results:
            self._results[function, arguments] = _Call(self, function, arguments).run()
        return self._results[function, arguments]


class _Call:
    def __init__(
        self, analysis: _Analysis, function: ir.Function, arguments: Sequence[Words]
    ) -> None:
        self._analysis = analysis
        self._body = function.body
        self._values = dict(zip(function.parameters, arguments, strict=True))
        self._result = ir.Variable(function.returns or types.BOOL)

    def run(self) -> Words:
        before = None
        while before != self._values:
            before = dict(self._values)
            self._visit(self._body)
        return self._values.get(self._result, ())

    def _visit(self, block: ir.Block) -> None:
        for statement in block:
            match statement:
                case ir.Assign(variable, value):
                    self._widen(variable, self._of(value))
                case ir.Return(value) if value:
                    self._widen(self._result, self._of(value))
                case ir.If(condition, then, otherwise):
                    self._visit(then + otherwise if any(self._of(condition)) else otherwise)
                case ir.Loop(body):
                    self._visit(body)
                case ir.Parallel(index, _, body):
                    self._widen(index, unknown(index.type))
                    self._visit(body)
                case ir.Compute(result):
                    self._widen(result, self._compute(statement))
                case ir.Member(result):
                    self._widen(result, self._member(statement))
                case ir.Call(result, function, operands) if result:
                    self._widen(result, self._analysis.call(function, (*map(self._of, operands),)))
                case (
                    ir.Load(result)
                    | ir.Allocate(result)
                    | ir.TakeTicket(result)
                    | ir.CallPacket(result)
                ):
                    self._widen(result, unknown(result.type))

    def _of(self, operand: ir.Operand) -> Words:
        return (bool(operand.value),) if isinstance(operand, ir.Constant) else self._values[operand]

    def _widen(self, variable: ir.Variable, words: Words) -> None:
        self._values[variable] = _either(self._values.get(variable, words), words)

    def _compute(self, statement: ir.Compute) -> Words:
        operands = [*map(self._of, statement.operands)]
        words = tuple(word for operand in operands for word in operand)
        match statement.operator:
            case "copy" | "compose":
                return words
            case "zero":
                return (False,) * len(unknown(statement.result.type))
            case "select":
                return _either(operands[1], operands[2]) if words[0] else operands[2]
            case "div":
                return words[:1]
            case "mad":
                return ((words[0] and words[1]) or words[2],)
            case operator if operator in _ZERO_IF_ANY_IS:
                return (all(words),)
            case operator if operator in _ZERO_IF_ALL_ARE:
                return (any(words),)
        return (True,)

    def _member(self, statement: ir.Member) -> Words:
        owner = statement.owner.type
        words = unknown(statement.result.type)
        if not isinstance(owner, types.Struct):
            self._analysis.resources.add(f"{owner.name}.{statement.field}")
            return words
        start = types.first_word(owner, statement.field)
        return self._of(statement.owner)[start : start + len(words)]


def _either(a: Words, b: Words) -> Words:
    return tuple(x or y for x, y in zip(a, b, strict=True))


def _paths(type_: types.Type, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(type_, types.Struct):
        for name, field in type_.fields.items():
            yield from _paths(field, (*path, name))
    else:
        yield path

"""Finding the words that a loop only passes along, also by way of the functions that it calls.

Structs are changed by making copies, so most words of a variable that a loop assigns stay the same.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from sunlit.compiler import ir, types


class Word(NamedTuple):
    operand: ir.Operand
    path: tuple[str, ...]  # The fields that lead to it.


_Summaries: TypeAlias = dict[ir.Function, "Origins"]


class Origins:
    """Of the values in a block, whatever the order of its statements."""

    def __init__(self, block: ir.Block, summaries: _Summaries) -> None:
        self._summaries = summaries
        self._definitions: dict[ir.Operand, ir.Statement] = {}
        self._assigned = defaultdict[ir.Operand, list[ir.Operand]](list)
        self._returned: list[ir.Operand] = []
        for statement in ir.walk(block):
            if isinstance(statement, ir.Assign):
                self._assigned[statement.variable].append(statement.value)
            elif isinstance(statement, ir.Return) and statement.value:
                self._returned.append(statement.value)
            elif result := getattr(statement, "result", None):
                self._definitions[result] = statement

    def changes(self, word: Word) -> bool:
        """For a word of a variable from outside the block."""
        return self._sources([word]) != {word}

    def _sources(self, waiting: list[Word]) -> set[Word] | None:
        """The words from outside of which these may be copies, if they can be nothing else."""
        seen = set[Word]()
        while waiting:
            if (word := waiting.pop()) in seen:
                continue
            seen.add(word)
            copied = [*self._copied(word)]
            if None in copied:
                return None
            waiting += filter(None, copied)
        return {each for each in seen if each.operand not in self._definitions}

    def _copied(self, word: Word) -> Iterator[Word | None]:
        operand, path = word
        yield from (Word(each, path) for each in self._assigned.get(operand, ()))
        match self._definitions.get(operand):
            case None if isinstance(operand, ir.Variable):
                pass
            case ir.Compute(_, "copy", [source]):
                yield Word(source, path)
            case ir.Compute(_, "select", [_, *arms]):
                yield from (Word(each, path) for each in arms)
            case ir.Compute(ir.Variable(types.Struct(fields=fields)), "compose", operands):
                yield Word(operands[[*fields].index(path[0])], path[1:])
            case ir.Member(_, owner, field):
                yield Word(owner, (field, *path))
            case ir.Call(_, function, operands):
                yield from self._passed(function, operands, path)
            case _:
                yield None

    def _passed(
        self, function: ir.Function, operands: list[ir.Operand], path: tuple[str, ...]
    ) -> list[Word] | list[None]:
        if function not in self._summaries:
            self._summaries[function] = Origins(function.body, self._summaries)
        callee = self._summaries[function]
        sources = callee._sources([Word(each, path) for each in callee._returned])
        if sources is None:
            return [None]
        given: dict[ir.Operand, ir.Operand] = dict(zip(function.parameters, operands, strict=True))
        return [Word(given[each.operand], each.path) for each in sources]

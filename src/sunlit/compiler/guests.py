"""Kernels that another front end has already translated."""

import dataclasses
import functools
import hashlib
import typing
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from sunlit.compiler import ir, types
from sunlit.compiler.language import Kernel

_OPERATIONS_OF_WORK = 256  # A lap of a guest's loop may hold anything, so it counts by its size.


class Import(ir.Function):
    """Stands for an ordinary kernel in a guest, until the flags to translate it with are known."""

    def __init__(self, kernel: Kernel) -> None:
        hints = typing.get_type_hints(kernel)
        returns = hints.pop("return")
        parameters = [ir.Variable(types.resolve(hint), name) for name, hint in hints.items()]
        result = None if returns is type(None) else types.resolve(returns)
        super().__init__(kernel.__name__, parameters, result, [], False)
        self.kernel = kernel

    def __reduce__(self) -> tuple[Any, ...]:
        return Import, (self.kernel,)


class Guest:
    """It goes wherever a kernel does. Two with the same `description` are the same code."""

    case: int
    """If it is set, a `Switch` knows it by this number, and not by its place."""

    def __init__(self, function: ir.Function) -> None:
        self.__name__ = function.name
        self.function = function

    def __call__(self, *arguments: object) -> NoReturn:
        raise TypeError(f"{self.__name__} has meaning only in compiled code")

    @functools.cached_property
    def description(self) -> tuple[object, ...]:
        """A hash of its own statements, and the kernels that they call."""
        parts = [*_parts(self.function, {})]
        text = repr([getattr(part, "__name__", part) for part in parts])
        return hashlib.sha256(text.encode()).hexdigest(), *filter(callable, parts)

    def link(self, translate: Callable[[Kernel], ir.Function]) -> ir.Function:
        """A copy that calls the translations of the kernels that it imports."""

        @functools.cache
        def linked(function: ir.Function) -> ir.Function:
            if isinstance(function, Import):
                return translate(function.kernel)
            return dataclasses.replace(function, body=copied(function.body))

        def copied(block: ir.Block) -> ir.Block:
            return [*map(relinked, block)]

        def relinked(statement: ir.Statement) -> ir.Statement:
            match statement:
                case ir.Call(result, function, operands):
                    return ir.Call(result, linked(function), operands)
                case ir.If(condition, then, otherwise, is_rare):
                    return ir.If(condition, copied(then), copied(otherwise), is_rare)
                case ir.Loop(body, counter, work):
                    body = copied(body)
                    return ir.Loop(body, counter, work and work + size(body) // _OPERATIONS_OF_WORK)
            return statement

        def size(block: ir.Block) -> int:
            """Its statements, and those of all that it calls."""
            statements = [*ir.walk(block)]
            calls = (each for each in statements if isinstance(each, ir.Call))
            return len(statements) + sum(size_of(each.function) for each in calls)

        @functools.cache
        def size_of(function: ir.Function) -> int:
            return size(function.body)

        return linked(self.function)


def _parts(thing: Any, numbers: dict[int, int]) -> Iterator[object]:
    """All of a piece of IR, with what it has met before as a number."""
    if isinstance(thing, Import):
        yield thing.kernel
    elif isinstance(thing, list | tuple | dict):
        yield len(thing)
        for each in thing.items() if isinstance(thing, dict) else thing:
            yield from _parts(each, numbers)
    elif isinstance(thing, ir.Constant | types.Scalar) or not dataclasses.is_dataclass(thing):
        yield repr(thing)
    elif id(thing) in numbers:
        yield numbers[id(thing)]
    else:
        if isinstance(thing, ir.Variable | ir.Function | types.Struct | types.Resources):
            numbers[id(thing)] = len(numbers)
        yield type(thing).__name__
        for field in dataclasses.fields(thing):
            yield from _parts(getattr(thing, field.name), numbers)

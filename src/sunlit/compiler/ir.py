"""The intermediate form: typed, structured, scalar code with one operation in each statement.

A variable is visible from the statement that defines it to the end of that block, as in C.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from sunlit.compiler.types import BOOL, Scalar, Type


@dataclass(frozen=True)
class Constant:
    type: Scalar
    value: float | int | bool


@dataclass(eq=False)
class Variable:
    type: Type
    name: str = ""
    reassigned: bool = False


Operand: TypeAlias = Constant | Variable


@dataclass(eq=False)
class Compute:
    """Apply a primitive that has no effects and cannot trap.

    Of any type: copy, zero, compose (a struct from its fields), select, length (of a buffer).
    Of a buffer and an index: prefetch, whose result means nothing.
    Of scalars: add, sub, mul, div, rem (both truncate integers), neg, abs, sqrt, floor, mad,
    and, or, xor, not, shl, shr, eq, ne, lt, le, gt, ge, convert, bitcast, count_bits.
    For `Float8`: splat, from_bytes, mad, min, max, bits_at_most.
    """

    result: Variable
    operator: str
    operands: list[Operand]


@dataclass(eq=False)
class Member:
    result: Variable
    owner: Operand
    field: str


@dataclass(eq=False)
class Call:
    result: Variable | None
    function: "Function"
    operands: list[Operand]


@dataclass(eq=False)
class CallPacket:
    result: Variable
    operands: list[Operand]


@dataclass(eq=False)
class Allocate:
    result: Variable


@dataclass(eq=False)
class Load:
    result: Variable
    buffer: Operand
    index: Operand
    site: str


@dataclass(eq=False)
class Store:
    buffer: Operand
    index: Operand
    value: Operand
    site: str


@dataclass(eq=False)
class TakeTicket:
    result: Variable
    counter: Operand


@dataclass(eq=False)
class Assign:
    variable: Variable
    value: Operand


@dataclass(eq=False)
class If:
    condition: Operand
    then: "Block"
    otherwise: "Block"
    is_rare: bool = False


@dataclass(eq=False)
class Loop:
    """Repeat until a `Break`. Nothing reads `counter` afterwards."""

    body: "Block"
    counter: Variable | None = None
    work: int = 0  # Of a lap, if it is `resumable`.


@dataclass(eq=False)
class Parallel:
    """Run `body` for each index below `count`, in any order. Nothing jumps out of it."""

    index: Variable
    count: Operand
    body: "Block"


@dataclass(eq=False)
class Break:
    pass


@dataclass(eq=False)
class Continue:
    pass


@dataclass(eq=False)
class Return:
    value: Operand | None


Jump: TypeAlias = Break | Continue | Return
Simple: TypeAlias = Compute | Member | Call | CallPacket | Allocate | Load | Store | TakeTicket
Statement: TypeAlias = Simple | Assign | If | Loop | Parallel | Jump
Block: TypeAlias = list[Statement]


@dataclass(eq=False)
class Function:
    name: str
    parameters: list[Variable]
    returns: Type | None
    body: Block
    is_serial: bool
    is_stage: bool = False
    hidden: int = 0  # How many of its last parameters are for `ambient`.
    is_rationed: bool = False

    @functools.cached_property
    def cost(self) -> float:
        return math.inf if self.is_serial else cost(self.body)

    @functools.cached_property
    def verdict(self) -> Constant | None:
        """The bool that it always returns, if it does nothing else."""
        values = {jump.value for jump in escapes(self.body) if isinstance(jump, Return)}
        if self.returns == BOOL and len(values) == 1 and self.cost < math.inf:
            return value if isinstance(value := values.pop(), Constant) else None
        return None


CHEAP = 32
"""The `cost` up to which running a block in vain is quicker than branching around it."""


def cost(block: Block) -> float:
    """The number of operations in a block; infinite if it is not safe to run speculatively."""
    total = 0.0
    for statement in block:
        match statement:
            case Compute(operator="copy" | "compose" | "zero") | Member():
                pass
            case Call(function=function):
                total += function.cost
            case If(then=then, otherwise=otherwise):
                total += 1 + cost(then) + cost(otherwise)
            case Compute() | Assign() | Break() | Continue() | Return():
                total += 1
            case _:
                return math.inf
    return total


def escapes(block: Block) -> Iterator[Jump]:
    """The jumps inside a block that leave it."""
    for statement in block:
        match statement:
            case Break() | Continue() | Return():
                yield statement
            case If(then=then, otherwise=otherwise):
                yield from escapes(then + otherwise)
            case Loop(body=body):
                yield from (jump for jump in escapes(body) if isinstance(jump, Return))


def walk(block: Block) -> Iterator[Statement]:
    """The statements of a block, at any depth."""
    for statement in block:
        yield statement
        if isinstance(statement, If):
            yield from walk(statement.then + statement.otherwise)
        elif isinstance(statement, Loop | Parallel):
            yield from walk(statement.body)

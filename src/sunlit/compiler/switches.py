"""Lowering `dispatch` to a branch for each kernel."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from sunlit.compiler import ir, types
from sunlit.compiler.builder import Builder
from sunlit.compiler.ir import Constant, Operand, Variable
from sunlit.compiler.language import Cases, Flag, Kernel, Switch
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import BOOL, FLOAT, INT, Type


class Slots(NamedTuple):
    vectors: Operand
    first: Operand
    site: str


def kernels_of(switch: Switch[Any], flags: Collection[Flag]) -> list[Kernel]:
    added = [flag for flag in flags if isinstance(flag, Cases) and flag.name == switch.name]
    if len(added) > 1:
        raise Rejected(f"more than one flag gives cases for {switch.name}")
    return [*switch.kernels, *(added[0].kernels if added else ())]


def build_dispatch(
    build: Builder,
    functions: Mapping[int, ir.Function],
    returns: Type,
    case: Operand,
    slots: Slots,
    shared: Mapping[Type, Operand],
) -> Operand:
    result = build.compute(returns, "zero")
    for number, function in functions.items():
        if function.returns != returns:
            raise Rejected(f"{function.name} must return {returns.name}")
        with build.nested() as block:
            arguments = [*_arguments(build, function, slots, shared)]
            value = Variable(returns)
            build.emit(ir.Call(value, function, arguments))
            build.assign(result, value)
        if len(functions) == 1:
            build.block += block
        else:
            build.emit(ir.If(build.binary("eq", case, Constant(INT, number)), block, []))
    return result


def _arguments(
    build: Builder, function: ir.Function, slots: Slots, shared: Mapping[Type, Operand]
) -> Iterator[Operand]:
    if not isinstance(slots.vectors.type, types.BufferOf | types.ArrayOf):
        raise Rejected(f"{slots.vectors.type.name} cannot be indexed")
    taken = 0
    for parameter in function.parameters:
        if parameter.type in shared:
            yield shared[parameter.type]
            continue
        vector = Variable(slots.vectors.type.element)
        index = build.binary("add", slots.first, Constant(INT, taken))
        build.emit(ir.Load(vector, slots.vectors, index, slots.site))
        taken += 1
        yield _cut(build, vector, parameter)


def _cut(build: Builder, vector: Variable, parameter: Variable) -> Operand:
    if not (isinstance(vector.type, types.Struct) and vector.type.is_vector):
        raise Rejected(f"slots hold vectors, not {vector.type.name}")
    fields = [build.member(vector, name) for name in vector.type.fields]
    match parameter.type:
        case types.Scalar() if parameter.type == BOOL:
            return build.binary("ne", fields[0], Constant(FLOAT, 0.0))
        case types.Scalar():
            return build.convert(fields[0], parameter.type)
        case types.Struct(is_vector=True) if len(parameter.type.fields) <= len(fields):
            return build.compute(parameter.type, "compose", *fields[: len(parameter.type.fields)])
    raise Rejected(f"no slot can hold {parameter.name}, which is a {parameter.type.name}")

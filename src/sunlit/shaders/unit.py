"""What the functions of one shader share while they are translated."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import ir, types
from sunlit.compiler.guests import Guest, Import
from sunlit.compiler.ir import Operand, Variable
from sunlit.compiler.language import Kernel
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import INT, Type
from sunlit.errors import ShaderError
from sunlit.kernels.materials.lobes import Incidence, Lobes
from sunlit.kernels.materials.records import Albedos
from sunlit.kernels.textures.records import Textures
from sunlit.kernels.textures.shaders import MAX_LAPS, Laps, Site, check_laps
from sunlit.shaders.reads import Reads
from sunlit.shaders.source import Located, Source
from sunlit.shaders.values import Value, Values, tuple_type

MAX_SIZE = 100_000

LAPS = types.resolve(Laps)
"""A function that takes it returns what is left of it, as the last item of a tuple."""
TEXTURES = types.resolve(Textures)
SITE = types.resolve(Site)
LOBES = types.resolve(Lobes)
CONTEXT: dict[Type, str] = {
    TEXTURES: "textures",
    types.resolve(Albedos): "albedos",
    types.resolve(Incidence): "incidence",
    SITE: "site",
    LAPS: "laps",
}
"""A kernel that takes one of these gets it without being told, by way of all its callers."""

imported = functools.cache(Import)


@dataclass(frozen=True)
class Instance:
    """A function for one set of argument types. Its last parameters are from the `CONTEXT`."""

    function: ir.Function
    laps: int  # The most that it runs without counting them.
    size: int  # In statements, with those of all its calls.
    origin: object  # That of its result.


class Translate(Protocol):
    def __call__(
        self, unit: "Unit", source: Source, arguments: Mapping[str, Value], /
    ) -> Instance: ...


@dataclass
class Unit:
    translate: Translate
    context: Sequence[Type]  # What this kind of shader is given.
    reads: Reads = field(default_factory=Reads)
    instances: dict[tuple[object, ...], Instance] = field(default_factory=dict)
    active: list[FunctionType] = field(default_factory=list)
    faults: dict[int, ShaderError] = field(default_factory=dict)
    tables: dict[int, NDArray[np.int32]] = field(default_factory=dict)
    point_fields: set[str] = field(default_factory=set)  # Those that are read.
    stand_ins: dict[Any, None] = field(default_factory=dict)
    own_lobes: dict[int, tuple[Guest, Guest]] = field(default_factory=dict)
    origins: dict[Variable, object] = field(default_factory=dict)
    """The parameter of the shader, or the stand-in, that a variable holds unchanged."""
    kept: list[object] = field(default_factory=list)  # So that their `id`s stay their own.


def identifier(name: str) -> str:
    """Python's names may have letters that C's may not."""
    return re.sub(r"^[^a-zA-Z]+|[^a-zA-Z0-9_]", "", name)


class Emitter(Values):
    """Builds the body of one function."""

    def __init__(self, unit: Unit, source: Source) -> None:
        super().__init__()
        self.unit = unit
        self.source = source
        self.context: dict[Type, Variable] = {}
        self.laps = 0
        self.size = 0
        self.node: Located = source.tree

    def emit(self, statement: ir.Statement) -> None:
        super().emit(statement)
        self.grow(1)

    def grow(self, statements: int) -> None:
        """Every call is written out in full by the time it is compiled."""
        self.size += statements
        if self.size > MAX_SIZE:
            raise Rejected(f"the shader grows past the limit of {MAX_SIZE:,} steps; use a loop")

    def from_context(self, type_: Type) -> Variable:
        if type_ not in self.unit.context:
            raise Rejected("only a material knows how it is seen, and only a material makes lobes")
        return self.context.setdefault(type_, Variable(type_, f"the_{CONTEXT[type_]}"))

    def call(self, function: ir.Function, operands: Sequence[Operand]) -> Value:
        """`operands` are for the parameters that the context does not fill."""
        given = iter(operands)
        arguments = [
            self.from_context(each.type) if each.type in CONTEXT else next(given)
            for each in function.parameters
        ]
        result = Variable(function.returns) if function.returns else None
        self.emit(ir.Call(result, function, arguments))
        value = result and self.opened(result)
        if isinstance(function, Import) or all(each.type != LAPS for each in arguments):
            return value
        assert isinstance(value, tuple)
        self.assign(self.context[LAPS], value[-1])
        return value[0] if len(value) == 2 else None

    def function(self, name: str, parameters: list[Variable], returns: Type | None) -> ir.Function:
        """What has been built. The parameters from the context follow the given ones."""
        if LAPS in self.context:
            returns = tuple_type(*filter(None, [returns, LAPS]))
            self._return_laps(self.block, returns)
        everything = [*parameters, *self.context.values()]
        return ir.Function(identifier(name) or "shader", everything, returns, self.block, False)

    def entry(self, name: str, parameters: list[Variable], result: Variable) -> ir.Function:
        """The same for a kernel that Sunlit calls, which starts the count of laps."""
        if laps := self.context.get(LAPS):
            self.block.insert(0, ir.Compute(laps, "compose", [ir.Constant(INT, MAX_LAPS)]))
            reason = f"its loops had not ended after {MAX_LAPS:,} laps at one point"
            self.call_kernel(check_laps, self.fault(reason))
            del self.context[LAPS]
        self.emit(ir.Return(result))
        return self.function(name, parameters, result.type)

    def _return_laps(self, block: ir.Block, returns: Type) -> None:
        for statement in [*block]:
            match statement:
                case ir.If(_, then, otherwise):
                    self._return_laps(then, returns)
                    self._return_laps(otherwise, returns)
                case ir.Loop(body):
                    self._return_laps(body, returns)
                case ir.Return(value):
                    both = Variable(returns)
                    operands = [*filter(None, [value, self.context[LAPS]])]
                    place = block.index(statement)
                    block[place:] = ir.Compute(both, "compose", operands), ir.Return(both)

    def call_kernel(self, kernel: Kernel, *values: Value) -> Value:
        function = imported(kernel)
        wanted = [each.type for each in function.parameters if each.type not in CONTEXT]
        return self.call(function, [*map(self.converted, values, wanted)])

    def fault(self, reason: str) -> Operand:
        """The number by which a kernel reports this mistake, at the node being translated."""
        number = self.source.number_of(self.node, reason)
        self.unit.faults[number] = self.source.error(self.node, reason)
        return ir.Constant(INT, number)

    def read(self, label: str, fetch: Callable[[], Any]) -> Any:
        return self.unit.reads.read(self.source, label, fetch)

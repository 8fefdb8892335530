"""Typing rules, and the lowering of Python's operators to the IR's primitives."""

from collections.abc import Iterator
from contextlib import contextmanager

from sunlit.compiler import ir, types
from sunlit.compiler.ir import Constant, Operand, Variable
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import BOOL, FLOAT, FLOAT8, INT, INTEGERS, NUMBERS, UINT, Struct, Type

_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_VECTOR_OPERATORS = ("add", "sub", "mul", "div")
_ACCEPTS = {
    **dict.fromkeys(("add", "sub", "mul", "div", "lt", "le", "gt", "ge"), NUMBERS),
    **dict.fromkeys(("eq", "ne"), (*NUMBERS, BOOL)),
    **dict.fromkeys(("and", "or", "xor"), (*INTEGERS, BOOL)),
    **dict.fromkeys(("floordiv", "mod", "shl", "shr"), INTEGERS),
}
# The lowest value of each integer type, the highest float inside it, and the highest value.
_RANGES = {INT: (-(2**31), 2**31 - 128, 2**31 - 1), UINT: (0, 2**32 - 256, 2**32 - 1)}


class Builder:
    """Appends typed statements to a block."""

    def __init__(self) -> None:
        self.block: ir.Block = []

    @contextmanager
    def nested(self) -> Iterator[ir.Block]:
        """Collect what is emitted meanwhile in a block of its own."""
        outer = self.block
        self.block = []
        try:
            yield self.block
        finally:
            self.block = outer

    def emit(self, statement: ir.Statement) -> None:
        self.block.append(statement)

    def compute(self, type_: Type, operator: str, *operands: Operand, name: str = "") -> Variable:
        result = Variable(type_, name)
        self.emit(ir.Compute(result, operator, list(operands)))
        return result

    def copy(self, value: Operand, name: str = "") -> Variable:
        return self.compute(value.type, "copy", self.coerce(value, value.type), name=name)

    def assign(self, variable: Variable, value: Operand) -> None:
        if not types.is_value(variable.type):
            raise Rejected(f"a {variable.type.name} cannot be chosen at run time")
        variable.reassigned = True
        self.emit(ir.Assign(variable, self.coerce(value, variable.type)))

    def member(self, owner: Operand, field: str) -> Variable:
        if not isinstance(owner.type, Struct | types.Resources) or field not in owner.type.fields:
            raise Rejected(f"{owner.type.name} has no field {field!r}")
        result = Variable(owner.type.fields[field])
        self.emit(ir.Member(result, owner, field))
        return result

    def coerce(self, value: Operand, target: Type) -> Operand:
        """Apply the implicit conversions: integers to float, floats to Float8, literals to uint."""
        if isinstance(value, Constant) and value.type == INT and target in INTEGERS:
            low, _, high = _RANGES[target]
            if not low <= value.value <= high:
                raise Rejected(f"{value.value} does not fit {target.name}")
            return Constant(target, value.value)
        if value.type == target:
            return value
        if value.type in INTEGERS and target == FLOAT:
            return self.convert(value, FLOAT)
        if value.type == FLOAT and target == FLOAT8:
            return self.compute(FLOAT8, "splat", value)
        raise Rejected(f"expected {target.name}, not {value.type.name}")

    def common_type(self, a: Operand, b: Operand) -> Type:
        """The type in which two operands meet."""
        both = {a.type, b.type}
        if len(both) == 1:
            return a.type
        if both == {INT, UINT} and any(isinstance(x, Constant) and x.type == INT for x in (a, b)):
            return UINT
        if FLOAT in both and both <= set(NUMBERS):
            return FLOAT
        raise Rejected(f"cannot mix {a.type.name} and {b.type.name}")

    def convert(self, value: Operand, target: types.Scalar) -> Operand:
        """`float(x)`, `int(x)` or `uint(x)`. Floats saturate, and NaN becomes 0."""
        if value.type not in (*NUMBERS, BOOL):
            raise Rejected(f"cannot convert {value.type.name} to {target.name}")
        if isinstance(value, Constant) and target == FLOAT:
            return Constant(FLOAT, float(value.value))
        if isinstance(value, Constant) and value.type == INT and value.value >= 0:
            return self.coerce(value, target)
        if value.type == target:
            return value
        if value.type == FLOAT:
            low, high, _ = (Constant(FLOAT, float(limit)) for limit in _RANGES[target])
            number = self.select(self.binary("eq", value, value), value, Constant(FLOAT, 0.0))
            value = self.extreme("lt", self.extreme("gt", number, low), high)
        return self.compute(target, "convert", value)

    def select(self, condition: Operand, chosen: Operand, other: Operand) -> Variable:
        type_ = self.common_type(chosen, other)
        if not types.is_value(type_):
            raise Rejected(f"a {type_.name} cannot be chosen at run time")
        options = self.coerce(chosen, type_), self.coerce(other, type_)
        return self.compute(type_, "select", condition, *options)

    def extreme(self, comparison: str, a: Operand, b: Operand) -> Variable:
        """Python's `min` ("lt") or `max` ("gt"), which keep `a` if either is NaN."""
        if FLOAT8 in (a.type, b.type):
            operator = "min" if comparison == "lt" else "max"
            return self.compute(FLOAT8, operator, self.coerce(a, FLOAT8), self.coerce(b, FLOAT8))
        return self.select(self.binary(comparison, b, a), b, a)

    def unary(self, operator: str, value: Operand) -> Operand:
        """neg or abs of a number or a vector, or not of a bool."""
        type_ = value.type
        if isinstance(type_, Struct) and type_.is_vector and operator != "not":
            parts = [self.unary(operator, self.member(value, field)) for field in type_.fields]
            return self.compute(type_, "compose", *parts)
        if type_ not in ((BOOL,) if operator == "not" else (FLOAT, INT)):
            raise Rejected(f"this operator does not take {type_.name}")
        if isinstance(value, Constant) and operator == "neg":
            return Constant(value.type, -value.value)
        if isinstance(value, Constant) and type_ == BOOL:
            return Constant(BOOL, not value.value)
        return self.compute(type_, operator, self.coerce(value, type_))

    def complement(self, value: Operand) -> Operand:
        all_ones = Constant(UINT, 2**32 - 1) if value.type == UINT else Constant(INT, -1)
        return self.binary("xor", value, all_ones)

    def binary(self, operator: str, a: Operand, b: Operand) -> Operand:
        for type_ in (a.type, b.type):
            if isinstance(type_, Struct) and type_.is_vector and operator in _VECTOR_OPERATORS:
                return self._on_each_field(operator, type_, a, b)
        if operator in ("shl", "shr") and a.type in INTEGERS and b.type in INTEGERS:
            assert isinstance(a.type, types.Scalar)
            b = self.binary("and", self.convert(b, a.type), Constant(INT, 31))
        type_ = self.common_type(a, b)
        if type_ not in _ACCEPTS[operator]:
            raise Rejected(f"this operator does not take {type_.name}")
        if operator == "div":
            type_ = FLOAT
        a = self.coerce(a, type_)
        b = self.coerce(b, type_)
        if operator in ("floordiv", "mod"):
            return self._divide_integers(operator, a, b)
        return self.compute(BOOL if operator in _COMPARISONS else type_, operator, a, b)

    def power(self, base: Operand, exponent: int) -> Operand:
        """Raise to a positive constant power by repeated squaring."""
        if exponent == 1:
            return base
        half = self.power(base, exponent // 2)
        square = self.binary("mul", half, half)
        return self.binary("mul", square, base) if exponent % 2 else square

    def _on_each_field(self, operator: str, vector: Struct, a: Operand, b: Operand) -> Operand:
        def part(value: Operand, field: str) -> Operand:
            return self.member(value, field) if value.type == vector else self.coerce(value, FLOAT)

        parts = [self.binary(operator, part(a, field), part(b, field)) for field in vector.fields]
        return self.compute(vector, "compose", *parts)

    def _divide_integers(self, operator: str, a: Operand, b: Operand) -> Operand:
        """Round down as Python does. Dividing by zero acts as dividing by one, and never traps."""
        zero = Constant(INT, 0)
        one = Constant(INT, 1)
        traps = self.binary("eq", b, zero)
        if a.type == INT:
            lowest = self.binary("eq", a, Constant(INT, _RANGES[INT][0]))
            overflows = self.binary("and", lowest, self.binary("eq", b, Constant(INT, -1)))
            traps = self.binary("or", traps, overflows)
        b = self.select(traps, one, b)
        quotient, remainder = (self.compute(a.type, name, a, b) for name in ("div", "rem"))
        if a.type == UINT:
            return remainder if operator == "mod" else quotient
        opposed = self.binary("lt", self.binary("xor", remainder, b), zero)
        rounded_up = self.binary("and", self.binary("ne", remainder, zero), opposed)
        if operator == "mod":
            return self.select(rounded_up, self.binary("add", remainder, b), remainder)
        return self.select(rounded_up, self.binary("sub", quotient, one), quotient)

"""Python's operators, with Python's meaning on numbers and NumPy's on vectors."""

import ast
import contextlib
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from sunlit.compiler.ir import Constant, Operand
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import BOOL, FLOAT, INT, INTEGERS, UINT, Type
from sunlit.kernels.materials import algebra
from sunlit.kernels.maths import python
from sunlit.shaders.sequences import elements_of, is_sequence, length_of
from sunlit.shaders.source import is_ours
from sunlit.shaders.unit import LOBES, SITE, Emitter
from sunlit.shaders.values import (
    SCALARS,
    VECTORS,
    ChoiceType,
    Value,
    common_type,
    is_vector,
    lifted,
    name_of,
    plain,
    type_of,
    vector_type,
)

_OPERATORS: dict[type[ast.AST], tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("sub", operator.sub),
    ast.Mult: ("mul", operator.mul),
    ast.Div: ("div", operator.truediv),
    ast.FloorDiv: ("floordiv", operator.floordiv),
    ast.Mod: ("mod", operator.mod),
    ast.Pow: ("pow", lambda a, b: a**b if abs(b) <= 64 else float(a) ** b),
    ast.BitAnd: ("and", operator.and_),
    ast.BitOr: ("or", operator.or_),
    ast.BitXor: ("xor", operator.xor),
    ast.LShift: ("shl", lambda a, b: a << min(b, 64)),
    ast.RShift: ("shr", operator.rshift),
    ast.Eq: ("eq", operator.eq),
    ast.NotEq: ("ne", operator.ne),
    ast.Lt: ("lt", operator.lt),
    ast.LtE: ("le", operator.le),
    ast.Gt: ("gt", operator.gt),
    ast.GtE: ("ge", operator.ge),
}
_ON_FLOATS = {"floordiv": python.floor_divide, "mod": python.modulo}
_LONGEST_PRODUCT = 64


def on_each_field(build: Emitter, apply: Callable[..., Value], *values: Value) -> Value:
    """Apply a function of numbers to numbers, or to each field of vectors."""
    if not any(map(is_sequence, values)):
        return apply(*values)
    operands = [as_vector(build, each) if is_sequence(each) else each for each in values]
    vector = functools.reduce(common_type, (build.operand(each).type for each in operands))
    assert is_vector(vector)
    count = len(vector.fields)
    columns = [build.items(each) if is_sequence(each) else (each,) * count for each in operands]
    return build.composed(vector, [*map(apply, *columns)])


def as_vector(build: Emitter, value: Value) -> Value:
    if is_vector(type_of(value)):
        return value
    if length_of(value) not in VECTORS:
        raise Rejected(f"a vector has 2, 3 or 4 numbers, not {length_of(value)}")
    return build.composed(vector_type(length_of(value)), elements_of(build, value))


def operate(build: Emitter, node: ast.AST, a: Value, b: Value) -> Value:
    if isinstance(node, ast.cmpop):
        return _compare(build, node, a, b)
    if isinstance(node, ast.MatMult):
        return _matrix_product(build, a, b)
    if LOBES in (type_of(a), type_of(b)):
        return _on_lobes(build, node, a, b)
    if _is_joining(node, a, b) and not is_ours(build.source.function):
        raise Rejected("in Python this would join tuples or lists; make a Vec3 of it")
    return on_each_field(build, functools.partial(_on_numbers, build, node), a, b)


def _on_lobes(build: Emitter, node: ast.AST, a: Value, b: Value) -> Value:
    lobes, other = (a, b) if type_of(a) == LOBES else (b, a)
    if isinstance(node, ast.Add) and type_of(other) == LOBES:
        return build.call_kernel(
            algebra.added, a, b, build.member(build.from_context(SITE), "seed")
        )
    if isinstance(node, ast.Add) and plain(other) == 0:  # As a sum starts.
        return lobes
    if isinstance(node, ast.Mult) and type_of(other) != LOBES:
        return build.call_kernel(algebra.scaled, lobes, other)
    if isinstance(node, ast.Div) and type_of(b) != LOBES:
        return build.call_kernel(algebra.scaled, a, operate(build, node, lifted(1.0), b))
    raise Rejected("lobes can be added to lobes, and multiplied by numbers or colours")


def _is_joining(node: ast.AST, a: Value, b: Value) -> bool:
    """Where Python would refuse a tuple, it counts as a vector."""
    if isinstance(node, ast.Add):
        return isinstance(a, tuple) and isinstance(b, tuple)
    has_tuple = isinstance(a, tuple) or isinstance(b, tuple)
    return isinstance(node, ast.Mult) and has_tuple and INT in (type_of(a), type_of(b))


def negate(build: Emitter, value: Value) -> Value:
    if type_of(value) == FLOAT or is_vector(type_of(value)):
        return build.unary("neg", build.operand(value))
    return operate(build, ast.Sub(), Constant(INT, 0), value)


def logical_not(build: Emitter, value: Value) -> Operand:
    return build.unary("not", build.truth(value))


def number_type(*values: Value) -> Type:
    """The type in which numbers are added or compared."""
    found: list[Type] = [INT]
    for value in values:
        if (type_ := type_of(value)) not in SCALARS:
            hint = "; call it" if callable(value) else ""
            raise Rejected(f"expected a number, not {name_of(value)}{hint}")
        found.append(type_)
    return functools.reduce(common_type, found)


def _on_numbers(build: Emitter, node: ast.AST, a: Value, b: Value) -> Value:
    name, fold = _OPERATORS[type(node)]
    type_ = number_type(*(each if callable(each) else build.operand(each) for each in (a, b)))
    if isinstance(a, Constant) and isinstance(b, Constant):
        with contextlib.suppress(ArithmeticError, TypeError, ValueError):
            if isinstance(folded := lifted(fold(a.value, b.value)), Constant):
                return folded
    if name == "mod" and a.type in INTEGERS and b == lifted(2**32):
        return build.converted(a, UINT)
    if name == "pow":
        return _power(build, build.converted(a, number_type(a)), b)
    if name in ("and", "or", "xor") and a.type == b.type == BOOL:
        return build.binary(name, a, b)
    if type_ == FLOAT and name in _ON_FLOATS:
        return build.call_kernel(_ON_FLOATS[name], a, b)
    if type_ == FLOAT and name in ("and", "or", "xor", "shl", "shr"):
        raise Rejected("this operator takes whole numbers; use int()")
    if name in ("shl", "shr"):
        type_ = number_type(a)
        b = build.convert(b, INT) if type_ == INT else b
    if name == "div":
        type_ = FLOAT
    result = build.binary(name, build.converted(a, type_), build.converted(b, type_))
    is_small = result.type == UINT and _clears_top_bit(name, a, b)
    return build.convert(result, INT) if is_small else result


def _clears_top_bit(name: str, a: Operand, b: Operand) -> bool:
    """Such a part of a hash is signed again, so that `(h & 1) - 1` can be negative."""
    match name:
        case "and":
            return any(isinstance(x, Constant) and 0 <= x.value < 2**31 for x in (a, b))
        case "mod":
            return b.value <= 2**31 if isinstance(b, Constant) else b.type != UINT
        case "shr":
            return isinstance(b, Constant) and b.value > 0
        case "floordiv":
            return isinstance(b, Constant) and b.value > 1
    return False


def _power(build: Emitter, base: Operand, exponent: Operand) -> Value:
    if isinstance(exponent, Constant):
        times = exponent.value
        if times == 0.5:
            return build.compute(FLOAT, "sqrt", build.converted(base, FLOAT))
        if 0 < abs(times) <= _LONGEST_PRODUCT and times == int(times):
            is_whole = times > 0 and exponent.type != FLOAT
            factor = base if is_whole else build.converted(base, FLOAT)
            product = build.power(factor, abs(int(times)))
            return product if times > 0 else build.binary("div", Constant(FLOAT, 1.0), product)
    if exponent.type in (BOOL, INT):
        return build.call_kernel(python.whole_power, base, exponent)
    return build.call_kernel(python.real_power, base, exponent)


def _matrix_product(build: Emitter, a: Value, b: Value) -> Value:
    def dot(left: Sequence[Value], right: Sequence[Value]) -> Value:
        if len(left) != len(right):
            raise Rejected(f"cannot multiply rows of {len(left)} and {len(right)} numbers")
        terms = [operate(build, ast.Mult(), x, y) for x, y in zip(left, right, strict=True)]
        return functools.reduce(functools.partial(operate, build, ast.Add()), terms)

    if 0 in (length_of(a), length_of(b)):
        raise Rejected("there is nothing to multiply")
    rows = elements_of(build, a)
    column = [as_vector(build, x) if is_sequence(x) else x for x in elements_of(build, b)]
    if not is_sequence(rows[0]):
        return dot(rows, column)
    products = tuple(dot(elements_of(build, row), column) for row in rows)
    return products if is_sequence(products[0]) else as_vector(build, products)


def _compare(build: Emitter, node: ast.cmpop, a: Value, b: Value) -> Value:
    match node:
        case ast.NotIn():
            return logical_not(build, _compare(build, ast.In(), a, b))
        case ast.IsNot():
            return logical_not(build, _compare(build, ast.Is(), a, b))
        case ast.In():
            matches = [_compare(build, ast.Eq(), a, each) for each in elements_of(build, b)]
            return _joined(build, ast.BitOr(), matches)
        case ast.Is() if a is None or b is None:
            return Constant(BOOL, a is b)
        case ast.Is():
            raise Rejected("`is` compares only with None; use ==")
        case ast.Eq() | ast.NotEq() if not {type_of(a), type_of(b)} <= {*SCALARS}:
            equal = _equal(build, a, b)
            return equal if isinstance(node, ast.Eq) else logical_not(build, equal)
    if is_sequence(a) or is_sequence(b):
        raise Rejected("vectors have no order; compare their fields, such as .x")
    if {type_of(a), type_of(b)} == {*INTEGERS} and _is_negative(a, b):
        a, b = build.converted(a, FLOAT), build.converted(b, FLOAT)
    return _on_numbers(build, node, a, b)


def _is_negative(*numbers: Operand) -> bool:
    """Whether one may be, so that it cannot be compared as a `uint`."""
    signed = (each for each in numbers if each.type != UINT)
    return any(not isinstance(each, Constant) or each.value < 0 for each in signed)


def _equal(build: Emitter, a: Value, b: Value) -> Value:
    if isinstance(a, str) and isinstance(b, str):
        return Constant(BOOL, a == b)
    for choice in type_of(a), type_of(b):
        if isinstance(choice, ChoiceType):
            first, second = (build.member(build.converted(x, choice), "index") for x in (a, b))
            return build.binary("eq", first, second)
    if is_sequence(a) and is_sequence(b) and length_of(a) == length_of(b):
        pairs = zip(elements_of(build, a), elements_of(build, b), strict=True)
        return _joined(build, ast.BitAnd(), [_compare(build, ast.Eq(), *x) for x in pairs])
    raise Rejected(f"cannot compare {name_of(a)} with {name_of(b)}")


def _joined(build: Emitter, node: ast.AST, truths: Sequence[Value]) -> Value:
    start = Constant(BOOL, isinstance(node, ast.BitAnd))
    return functools.reduce(functools.partial(_on_numbers, build, node), truths, start)

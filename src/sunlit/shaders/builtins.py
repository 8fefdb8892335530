"""What Python's, `math`'s and NumPy's own functions mean in a shader."""

import ast
import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

import sunlit.shading as shading
from sunlit.compiler import language
from sunlit.compiler.ir import Constant
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import FLOAT, INT, UINT, Scalar, Struct
from sunlit.shaders.annotations import type_named
from sunlit.shaders.operators import as_vector, number_type, on_each_field, operate
from sunlit.shaders.sequences import as_array, elements_of, is_sequence, length_of
from sunlit.shaders.source import is_ours
from sunlit.shaders.unit import LOBES, Emitter
from sunlit.shaders.values import VECTORS, Table, Value, lifted, name_of, plain, type_of
from sunlit.shading import maths

_FLOATS = float, np.float32, np.float64
_SHARED_NAMES = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2"),
    *("log", "log2", "log10", "sqrt", "cbrt", "radians", "degrees", "copysign", "fmod", "hypot"),
    *("isnan", "isinf", "isfinite"),
)
SYNONYMS: dict[object, Callable[..., Any]] = {
    **{getattr(math, name): getattr(shading, name) for name in _SHARED_NAMES},
    **{getattr(np, name): getattr(shading, name) for name in _SHARED_NAMES},
    **{getattr(np, name): getattr(shading, name) for name in ("floor", "ceil", "trunc", "cross")},
    np.clip: shading.clamp,
    np.linalg.norm: shading.length,
    np.round: maths.nearest,
    np.rint: maths.nearest,
    np.sign: shading.sign,
    np.square: maths.square,
    np.where: maths.where,
    np.interp: maths.interpolate,
    np.deg2rad: shading.radians,
    np.rad2deg: shading.degrees,
    math.dist: shading.distance,
    divmod: maths.divide,
}  # fmt: skip
"""Functions that stand for one of `sunlit.shading`."""

WHOLE: dict[object, Callable[..., Any]] = {
    math.floor: shading.floor,
    math.ceil: shading.ceil,
    math.trunc: shading.trunc,
    round: maths.nearest,
}
"""The same, for those that make an `int` of one number."""


def _conversion(target: Scalar) -> Callable[..., Value]:
    def convert(build: Emitter, x: Value) -> Value:
        if isinstance(x, str) and target == FLOAT and x.lstrip("+-") in ("inf", "nan"):
            return lifted(float(x))
        number_type(x)
        if isinstance(x, Constant) and target == INT and math.isfinite(x.value):
            return lifted(int(x.value))
        return x if target == INT and x.type == UINT else build.convert(x, target)

    return convert


def _absolute(build: Emitter, x: Value) -> Value:
    def absolute(number: Value) -> Value:
        number = build.converted(number, number_type(number))
        if isinstance(number, Constant):
            return lifted(abs(number.value))
        return number if number.type == UINT else build.unary("abs", number)

    return on_each_field(build, absolute, x)


def _extreme(comparison: str) -> Callable[..., Value]:
    def of_two(build: Emitter, a: Value, b: Value) -> Value:
        type_ = number_type(a, b)
        if isinstance(a, Constant) and isinstance(b, Constant):
            return lifted((min if comparison == "lt" else max)(a.value, b.value))
        return build.extreme(comparison, build.converted(a, type_), build.converted(b, type_))

    def of_all(build: Emitter, first: Value, *rest: Value) -> Value:
        values = (first, *rest) if rest else elements_of(build, first)
        if not values:
            raise Rejected("there is nothing to choose from")
        each_field = functools.partial(on_each_field, build, functools.partial(of_two, build))
        return functools.reduce(each_field, values)

    return of_all


def _pythons(extreme: Callable[..., Value]) -> Callable[..., Value]:
    """Python would order tuples as it does words, and not field by field."""

    def checked(build: Emitter, first: Value, *rest: Value) -> Value:
        values = (first, *rest) if rest else elements_of(build, first)
        are_tuples = len(values) > 1 and all(isinstance(each, tuple) for each in values)
        if are_tuples and not is_ours(build.source.function):
            raise Rejected("in Python this would pick a whole tuple; use an if, or make Vec3s")
        return extreme(build, values)

    return checked


def _of_two(extreme: Callable[..., Value]) -> Callable[..., Value]:
    return lambda build, a, b: extreme(build, a, b)


def _reduction(reduce: Callable[..., Value]) -> Callable[..., Value]:
    """NumPy's run over all the numbers of an array, and their second argument is an axis."""

    def reduced(build: Emitter, array: Value, axis: Value = None) -> Value:
        numbers = _flattened(build, array)
        if axis is not None and (plain(axis) not in (0, -1) or len(numbers) != length_of(array)):
            raise Rejected("this takes an axis only for a vector, where it is 0 or -1")
        return reduce(build, numbers)

    return reduced


def _flattened(build: Emitter, array: Value) -> tuple[Value, ...]:
    if not is_sequence(array):
        return (array,)
    return tuple(number for row in elements_of(build, array) for number in _flattened(build, row))


def _mean(build: Emitter, numbers: tuple[Value, ...]) -> Value:
    return operate(build, ast.Div(), _sum(build, numbers), lifted(len(numbers)))


def _real_power(build: Emitter, x: Value, y: Value) -> Value:
    return operate(build, ast.Pow(), build.converted(x, FLOAT), y)


def _operator(node: ast.AST) -> Callable[..., Value]:
    return lambda build, a, b: operate(build, node, a, b)


def _total(node: ast.AST, nothing: int) -> Callable[..., Value]:
    def total(build: Emitter, values: Value, start: Value = None) -> Value:
        terms = elements_of(build, values)
        terms = terms if start is None else (start, *terms)
        combine = functools.partial(operate, build, node)
        return functools.reduce(combine, terms) if terms else lifted(nothing)

    return total


def _truths(node: ast.AST, nothing: bool) -> Callable[..., Value]:
    def combined(build: Emitter, values: Value) -> Value:
        truths = map(build.truth, elements_of(build, values))
        return functools.reduce(functools.partial(operate, build, node), truths, lifted(nothing))

    return combined


def _array(build: Emitter, values: Value, dtype: object = None) -> Value:
    if dtype is not None and not any(dtype is each for each in _FLOATS):
        raise Rejected("an array that a shader makes holds floats; use int() on each")
    if (array := as_array(values)) is not None:
        is_small = array.ndim == 1 and array.size in VECTORS
        return lifted(array.astype(float) if is_small or dtype else array)
    rows = elements_of(build, values)
    if isinstance(values, Table) or any(map(is_sequence, rows)):
        return tuple(as_vector(build, row) for row in rows)
    return as_vector(build, values)


def _filled(number: float) -> Callable[..., Value]:
    def filled(build: Emitter, size: Value) -> Value:
        if not (isinstance(size, Constant) and size.value in VECTORS):
            raise Rejected("a vector has 2, 3 or 4 numbers")
        return lifted(np.full(int(size.value), number))

    return filled


def _replace(build: Emitter, original: Value, /, **changes: Value) -> Value:
    struct = type_of(original)
    if not isinstance(struct, Struct) or isinstance(original, tuple) or struct == LOBES:
        raise Rejected(f"{name_of(original)} has no fields to replace")
    if unknown := changes.keys() - struct.fields.keys():
        fields = ", ".join(struct.fields)
        raise Rejected(f"{name_of(original)} has no field {min(unknown)}; it has {fields}")
    kept = dict(zip(struct.fields, build.items(original), strict=True))
    return build.composed(struct, [*(kept | changes).values()])


def _is_instance(build: Emitter, value: Value, kinds: Any) -> Value:
    type_ = type_of(value)
    wanted = [*map(type_named, kinds if isinstance(kinds, tuple) else [kinds])]
    if None in wanted:
        raise Rejected("isinstance tells only numbers and vectors apart")
    return lifted((INT if type_ == UINT else type_) in wanted)


def _primitive(operator: str) -> Callable[..., Value]:
    return lambda build, x: build.compute(FLOAT, operator, build.converted(x, FLOAT))


def _multiply_add(build: Emitter, a: Value, b: Value, c: Value) -> Value:
    return build.compute(FLOAT, "mad", *(build.converted(each, FLOAT) for each in (a, b, c)))


_least = _extreme("lt")
_greatest = _extreme("gt")
_sum = _total(ast.Add(), 0)
_product = _total(ast.Mult(), 1)
_any = _truths(ast.BitOr(), False)
_all = _truths(ast.BitAnd(), True)

INTRINSICS: dict[object, Callable[..., Value]] = {
    **dict.fromkeys(_FLOATS, _conversion(FLOAT)),
    **dict.fromkeys((int, np.int32, np.int64), _conversion(INT)),
    **dict.fromkeys((language.uint, np.uint32), _conversion(UINT)),
    **dict.fromkeys((abs, math.fabs, np.abs, np.fabs), _absolute),
    **dict.fromkeys((pow, np.power), _operator(ast.Pow())),
    **dict.fromkeys((sum, math.fsum), _sum),
    **dict.fromkeys((np.array, np.asarray), _array),
    **dict.fromkeys((tuple, list), elements_of),
    min: _pythons(_least),
    max: _pythons(_greatest),
    any: _any,
    all: _all,
    math.pow: _real_power,
    math.prod: _product,
    np.minimum: _of_two(_least),
    np.maximum: _of_two(_greatest),
    np.min: _reduction(_least),
    np.max: _reduction(_greatest),
    np.sum: _reduction(_sum),
    np.prod: _reduction(_product),
    np.mean: _reduction(_mean),
    np.any: _reduction(_any),
    np.all: _reduction(_all),
    np.mod: _operator(ast.Mod()),
    np.dot: _operator(ast.MatMult()),
    np.zeros: _filled(0.0),
    np.ones: _filled(1.0),
    isinstance: _is_instance,
    bool: Emitter.truth,
    len: lambda build, values: lifted(length_of(values)),
    dataclasses.replace: _replace,
    language.sqrt: _primitive("sqrt"),
    language.floor: _primitive("floor"),
    language.mad: _multiply_add,
}
"""Those that build their own statements."""

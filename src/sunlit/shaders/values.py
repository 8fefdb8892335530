"""What an expression of a shader can stand for, and the conversions between those things.

A value is an operand of the IR, a tuple of values, a `Table`, or a Python object that is known
ahead, such as a module, a function or a word.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.builder import Builder
from sunlit.compiler.ir import Constant, Operand, Variable
from sunlit.compiler.language import ROLE, Vector
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import BOOL, FLOAT, INT, UINT, Struct, Type
from sunlit.kernels.materials.lobes import NO_LOBES, Lobes
from sunlit.kernels.maths.vectors import Vec2, Vec3, Vec4
from sunlit.scene.inputs import Texture

Value: TypeAlias = Any

MAX_TABLE = 1 << 20
VECTORS: dict[int, Any] = {2: Vec2, 3: Vec3, 4: Vec4}
SCALARS = BOOL, INT, UINT, FLOAT  # Each converts to those after it.

_ZERO = Constant(INT, 0)
_LARGEST_FLOAT = float(np.finfo(np.float32).max)


class TupleType(Struct):
    def __reduce__(self) -> tuple[Any, ...]:
        return tuple_type, (*self.fields.values(),)


class ChoiceType(Struct):
    """One of a few words, by its index."""

    words: tuple[str, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return choice_type, self.words


@functools.cache
def tuple_type(*elements: Type) -> TupleType:
    fields = {f"item{i}": each for i, each in enumerate(elements)}
    return TupleType(f"tuple of {len(elements)}", fields, False)


@functools.cache
def choice_type(*words: str) -> ChoiceType:
    choice = ChoiceType("word", {"index": INT}, False)
    object.__setattr__(choice, "words", words)
    return choice


def vector_type(size: int) -> Struct:
    vector = types.resolve(VECTORS[size])
    assert isinstance(vector, Struct)
    return vector


@dataclass(frozen=True, eq=False)
class Table:
    """An array of constants, or the part of it that `depth` indices have led to, from `start`."""

    array: NDArray[Any]
    depth: int = 0
    start: Operand = _ZERO

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape[self.depth :]


def lifted(thing: Any) -> Value:
    """The value of a Python object."""
    if isinstance(thing, bool | np.bool_):
        return Constant(BOOL, bool(thing))
    if isinstance(thing, int | np.integer) and -(2**31) <= int(thing) < 2**32:
        return Constant(INT if thing < 2**31 else UINT, int(thing))
    if isinstance(thing, int | float | np.integer | np.floating):
        is_huge = not -_LARGEST_FLOAT <= thing <= _LARGEST_FLOAT and thing == thing
        return Constant(FLOAT, (math.inf if thing > 0 else -math.inf) if is_huge else float(thing))
    if isinstance(thing, list) or type(thing) is tuple:
        return tuple(map(lifted, thing))
    if isinstance(thing, np.ndarray):
        return _lifted_array(thing)
    return thing


def _lifted_array(array: NDArray[Any]) -> Value:
    if array.dtype.kind not in "biuf" or not 0 < array.size <= MAX_TABLE:
        raise Rejected(f"an array in a shader holds from 1 to {MAX_TABLE:,} plain numbers")
    if array.ndim == 0:
        return lifted(array.item())
    if array.dtype.kind == "f" and array.ndim == 1 and array.size in VECTORS:
        return VECTORS[array.size](*array.tolist())
    return Table(array.copy())


def plain(value: Value) -> Any:
    """The numbers of a value that is known ahead, as nested lists; otherwise `None`."""
    if isinstance(value, Constant):
        return value.value
    if isinstance(value, Vector):
        return [*map(float, vars(value).values())]
    if isinstance(value, Table) and value.depth == 0:
        return value.array.tolist()
    if isinstance(value, tuple):
        items = [*map(plain, value)]
        return None if None in items else items
    return None


def is_operand(value: Value) -> TypeGuard[Operand]:
    return isinstance(value, Constant | Variable)


def is_known(value: Value) -> bool:
    """Whether nothing in it is left for run time."""
    if isinstance(value, tuple):
        return all(map(is_known, value))
    return not isinstance(value.start if isinstance(value, Table) else value, Variable)


def is_vector(type_: Type | None) -> TypeGuard[Struct]:
    return isinstance(type_, Struct) and type_.is_vector


def type_of(value: Value) -> Type | None:
    """The type that it has at run time, if it can be there."""
    if is_operand(value):
        return value.type
    if getattr(type(value), ROLE, None) == "struct":
        return types.resolve(type(value))
    if isinstance(value, tuple) and value:
        elements = [*map(type_of, value)]
        return None if None in elements else tuple_type(*elements)
    return None


def name_of(value: Value) -> str:
    """For messages."""
    type_ = type_of(value)
    name = type_.name if type_ else "table" if isinstance(value, Table) else type(value).__name__
    return "None" if value is None else article(name)


def article(name: str) -> str:
    return name if name == "Lobes" else f"{'an' if name[0] in 'aeioAEIO' else 'a'} {name}"


def common_type(a: Type, b: Type) -> Type:
    """The type that holds values of both."""
    if a == b:
        return a
    if a in SCALARS and b in SCALARS:
        return max(a, b, key=SCALARS.index)
    for wide, narrow in (a, b), (b, a):
        if wide == types.resolve(Lobes) and narrow == INT:  # A sum that starts at 0.
            return wide
        if is_vector(wide) and (narrow in SCALARS or _fits(narrow, wide)):
            return wide
    if isinstance(a, TupleType) and isinstance(b, TupleType) and len(a.fields) == len(b.fields):
        return tuple_type(*map(common_type, a.fields.values(), b.fields.values()))
    if {a, b} == {vector_type(3), vector_type(4)}:
        raise Rejected("cannot mix a Vec3 and a Vec4; take the .rgb of the Vec4")
    raise Rejected(f"cannot mix {article(a.name)} and {article(b.name)}")


def _fits(items: Type, vector: Struct) -> bool:
    if not isinstance(items, TupleType) or len(items.fields) != len(vector.fields):
        return False
    return all(each in SCALARS for each in items.fields.values())


class Values(Builder):
    """A builder that converts as Python and NumPy would."""

    def operand(self, value: Value) -> Operand:
        if is_operand(value):
            return value
        type_ = type_of(value)
        if isinstance(value, Texture):
            raise Rejected("a texture comes into a shader as a parameter, which may default to it")
        if type_ is None:
            raise Rejected(f"{name_of(value)} cannot be computed with, or chosen at run time")
        assert isinstance(type_, Struct)
        return self.composed(type_, self.items(value))

    def items(self, value: Value) -> tuple[Value, ...]:
        """The elements of a tuple, or the fields of a vector or a struct."""
        if isinstance(value, tuple):  # A named one still holds Python's own objects.
            return value if type(value) is tuple else tuple(map(lifted, value))
        if isinstance(value, Variable) and isinstance(value.type, Struct):
            return tuple(self.opened(self.member(value, name)) for name in value.type.fields)
        return tuple(map(lifted, vars(value).values()))

    def opened(self, operand: Operand) -> Value:
        """A tuple is an operand only while it crosses a call, a branch or a lap."""
        return self.items(operand) if isinstance(operand.type, TupleType) else operand

    def composed(self, struct: Struct, items: Sequence[Value]) -> Variable:
        return self.compute(struct, "compose", *map(self.converted, items, struct.fields.values()))

    def converted(self, value: Value, target: Type) -> Operand:
        """Widen a number, spread one over a vector, or make a vector of a tuple."""
        if isinstance(target, ChoiceType) and isinstance(value, str):
            return self.composed(target, [Constant(INT, index_of(value, target.words))])
        if isinstance(value, Table) and value.depth == 0 and is_vector(target):
            value = lifted(plain(value))
        type_ = type_of(value)
        if type_ == target:
            return self.operand(value)
        if target == types.resolve(Lobes) and plain(value) == 0:
            return self.operand(NO_LOBES)
        if type_ in SCALARS and target in SCALARS[SCALARS.index(type_) :]:
            assert isinstance(target, types.Scalar)
            return self._widened(value, target)
        if is_vector(target) and type_ in SCALARS:
            return self.composed(target, [self.converted(value, FLOAT)] * len(target.fields))
        if isinstance(type_, TupleType) and isinstance(target, Struct):
            has_items = target.is_vector or isinstance(target, TupleType)
            if has_items and len(type_.fields) == len(target.fields):
                return self.composed(target, self.items(value))
        if isinstance(value, Texture):
            self.operand(value)
        hint = "; use int()" if type_ == FLOAT and target in types.INTEGERS else ""
        raise Rejected(f"expected {article(target.name)}, not {name_of(value)}{hint}")

    def known(self, value: Value, target: Type) -> Value:
        """A word or a vector that is known ahead, as such. Anything else gives `None`."""
        if isinstance(target, ChoiceType) and isinstance(value, str):
            return target.words[index_of(value, target.words)]
        numbers = plain(value)
        if numbers is None or not is_vector(target):
            return None
        count = len(target.fields)
        numbers = numbers if isinstance(numbers, list) else [numbers] * count
        is_flat = len(numbers) == count and not any(isinstance(each, list) for each in numbers)
        return VECTORS[count](*map(float, numbers)) if is_flat else None

    def truth(self, value: Value) -> Operand:
        type_ = type_of(value)
        if isinstance(value, Constant):
            return Constant(BOOL, bool(value.value))
        if type_ in SCALARS:
            return value if type_ == BOOL else self.binary("ne", value, Constant(INT, 0))
        if value is None or isinstance(value, str | tuple):
            return Constant(BOOL, bool(value))
        raise Rejected(f"{name_of(value)} is neither true nor false")

    def _widened(self, number: Operand, target: types.Scalar) -> Operand:
        if isinstance(number, Constant):
            whole = int(number.value) % 2**32 if target == UINT else int(number.value)
            return Constant(target, float(whole) if target == FLOAT else whole)
        return self.convert(number, target)


def index_of(word: str, words: tuple[str, ...]) -> int:
    if word not in words:
        raise Rejected(f"{word!r} is not one of {', '.join(words)}")
    return words.index(word)

"""The language's types, and their layout in NumPy."""

import functools
import typing
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import ROLE, Address, Buffer, Columns, Float8, Vector, uint

T = TypeVar("T")


@dataclass(frozen=True)
class Scalar:
    name: str
    storage: str


@dataclass(frozen=True, eq=False)
class Struct:
    name: str
    fields: dict[str, "Type"]
    is_vector: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve, (_annotation_of(self),)


@dataclass(frozen=True, eq=False)
class Resources:
    name: str
    fields: dict[str, "Type"]

    def __reduce__(self) -> tuple[Any, ...]:
        return resolve, (_annotation_of(self),)


@dataclass(frozen=True)
class BufferOf:
    element: "Type"
    has_columns: bool = False

    @property
    def name(self) -> str:
        return f"Buffer[{self.element.name}]"


@dataclass(frozen=True)
class ArrayOf:
    element: "Type"
    size: int

    @property
    def name(self) -> str:
        return f"local array of {self.element.name}"


Type: TypeAlias = Scalar | Struct | Resources | BufferOf | ArrayOf

FLOAT = Scalar("float", "f4")
INT = Scalar("int", "i4")
UINT = Scalar("uint", "u4")
BOOL = Scalar("bool", "i4")
ADDRESS = Scalar("Address", "u8")
FLOAT8 = Scalar("Float8", "8f4")

INTEGERS = (INT, UINT)
NUMBERS = (FLOAT, INT, UINT)

_SCALARS = {float: FLOAT, int: INT, uint: UINT, bool: BOOL, Address: ADDRESS, Float8: FLOAT8}
_resolved: dict[Any, Type] = {**_SCALARS}


def resolve(annotation: Any) -> Type:
    """The type that a Python annotation names. Raises `TypeError` if the language has none."""
    # Types are compared by identity, so threads that race here must all get the first.
    return _resolved.get(annotation) or _resolved.setdefault(annotation, _build(annotation))


def _annotation_of(type_: Type) -> Any:
    """A type is pickled as this, so that it is still the only one of its kind when it arrives."""
    return next(annotation for annotation, each in [*_resolved.items()] if each is type_)


def _build(annotation: Any) -> Type:
    if (kind := typing.get_origin(annotation)) in (Buffer, Columns):
        return BufferOf(resolve_stored(typing.get_args(annotation)[0]), kind is Columns)
    role = getattr(annotation, ROLE, None)
    if role not in ("struct", "resources"):
        raise TypeError(f"{getattr(annotation, '__name__', annotation)} is not a kernel type")
    hints = typing.get_type_hints(annotation)
    if role == "resources":
        return Resources(annotation.__name__, {name: resolve(hint) for name, hint in hints.items()})
    fields = {name: resolve_value(hint) for name, hint in hints.items()}
    return Struct(annotation.__name__, fields, issubclass(annotation, Vector))


def resolve_value(annotation: Any) -> Type:
    """Like `resolve`, for the places that only a value may take."""
    type_ = resolve(annotation)
    if not is_value(type_):
        raise TypeError(f"expected a number, a bool or a struct, not {type_.name}")
    return type_


def resolve_stored(annotation: Any) -> Type:
    """Like `resolve`, for the elements of buffers and arrays."""
    type_ = resolve_value(annotation)
    if has_float8(type_):
        raise TypeError("a Float8 cannot be stored")
    return type_


def is_value(type_: Type) -> bool:
    """Whether each lane may hold its own."""
    return isinstance(type_, Scalar | Struct) and type_ != ADDRESS


@functools.cache
def has_float8(type_: Type) -> bool:
    return is_value(type_) and FLOAT8 in words(type_)


@functools.cache
def words(type_: Type) -> tuple[Scalar, ...]:
    """The 32-bit scalars of a value, in memory order."""
    if isinstance(type_, Struct):
        return tuple(word for field in type_.fields.values() for word in words(field))
    assert isinstance(type_, Scalar)
    return (type_,)


@functools.cache
def first_word(struct: Struct, field: str) -> int:
    """Where a field starts among the words of its struct."""
    earlier = list(struct.fields.values())[: list(struct.fields).index(field)]
    return sum(len(words(type_)) for type_ in earlier)


@functools.cache
def layout(type_: Type) -> np.dtype[Any]:
    """The NumPy type of a value. A vector is a short axis, and any other struct a record."""
    if isinstance(type_, Scalar):
        return np.dtype(type_.storage)
    assert isinstance(type_, Struct)
    if type_.is_vector:
        return np.dtype((FLOAT.storage, len(type_.fields)))
    return np.dtype([(name, layout(field)) for name, field in type_.fields.items()])


def dtype_of(cls: Any) -> np.dtype[Any]:
    """The NumPy type for a buffer of `cls`."""
    return layout(resolve_value(cls))


def zeros(cls: type[T], count: int) -> Buffer[T]:
    """A new buffer of `count` zeroed elements."""
    return Buffer(np.zeros(count, dtype_of(cls)))


def counter() -> Buffer[int]:
    """A new zero for `take_ticket`, in a cache line that no other thread reads."""
    return Buffer(zeros(int, 32).array[16:17])


class_hints: Callable[[Any], dict[str, Any]] = functools.cache(typing.get_type_hints)


def emptied(cls: type[T], **given: Any) -> T:
    """A table with these fields, whose others are empty buffers."""
    rest = {name: hint for name, hint in class_hints(cls).items() if name not in given}
    return cls(**given, **{name: zeros(typing.get_args(rest[name])[0], 0) for name in rest})


def elements_of(cls: type) -> list[Any]:
    """What each buffer of a table holds."""
    return [typing.get_args(hint)[0] for hint in class_hints(cls).values()]


def buffer_of(cls: type[T], values: Iterable[T]) -> Buffer[T]:
    """A new buffer that holds Python instances of `cls`."""
    return Buffer(np.fromiter(map(_as_tuples, values), dtype_of(cls)))


def encode(value: object, type_: Type) -> NDArray[np.uint32]:
    """The words of a Python value, as they lie in memory."""
    return np.fromiter([_as_tuples(value)], layout(type_)).view(np.uint32).ravel()


def decode(record: Any, cls: type[T]) -> T:
    """The Python value of an element of a buffer of `cls`."""
    if not hasattr(cls, ROLE):
        return cls(record)  # type: ignore[call-arg]
    return cls(*map(decode, record, class_hints(cls).values()))


def _as_tuples(value: Any) -> Any:
    """As `dataclasses.astuple`, without its slow copies."""
    return tuple(map(_as_tuples, vars(value).values())) if hasattr(value, ROLE) else value


def checked_array(buffer: Buffer[Any], type_: BufferOf) -> NDArray[Any]:
    """The memory of `buffer`, after making sure that kernels will read it rightly."""
    array = buffer.array
    expected = layout(type_.element)
    if array.dtype != expected.base or array.shape[1:] != expected.shape:
        raise TypeError(f"an array of {array.dtype} {array.shape} is not a {type_.name}")
    if not array.flags.c_contiguous or len(array) >= 2**31:
        raise TypeError(f"a {type_.name} must be contiguous and shorter than 2**31")
    # Idle lanes read element 0, so there has to be one.
    return array if len(array) else np.zeros(1, expected)

"""The names that kernels import. docs/kernel-language.md defines the language."""

import linecache
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    NoReturn,
    Self,
    TypeAlias,
    TypeVar,
    dataclass_transform,
    overload,
)

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

ROLE = "__kernel_role__"
LINES = "__kernel_lines__"
SERIAL = "__kernel_serial__"
STAGE = "__kernel_stage__"
LAP_WORK = "__kernel_lap_work__"
RATIONED = "__kernel_rationed__"

Kernel: TypeAlias = Callable[..., Any]


def kernel(function: F) -> F:
    """Mark a function as written in the kernel language."""
    setattr(function, ROLE, "kernel")
    # It is compiled later, and by then its file may have been edited.
    file = function.__code__.co_filename
    linecache.checkcache(file)
    setattr(function, LINES, linecache.getlines(file, function.__globals__))
    return function


def serial(function: F) -> F:
    """Like `stage`, but a CPU runs it for one lane at a time.

    That is quicker for a long search, in which lanes soon part. It leaves the vector unit free for
    `Float8`. It cannot use `take_ticket` or `call_packet`.
    """
    setattr(function, SERIAL, True)
    return stage(function)


def stage(function: F) -> F:
    """Like `kernel`, but for a CPU it is compiled and cached apart from its callers.

    All programs that have the same stage share that work. A call costs a copy of the words that
    it reads and changes, so a stage should do far more than that.
    """
    setattr(function, STAGE, True)
    return kernel(function)


def resumable(work: int) -> Callable[[F], F]:
    """Lets a kernel's loops pause when it runs for a `rationed` one. A lap counts as this `work`.

    Some laps are then run twice, so their stores must bear repeating. The loops may not take
    tickets, or write to a `local_array` from outside them. A CPU takes no notice.
    """

    def mark(function: F) -> F:
        setattr(function, LAP_WORK, work)
        return function

    return mark


def rationed(function: F) -> F:
    """Like `kernel`, but on OpenCL it pauses when its budget is spent; see `bookmarks`.

    It takes `Bookmarks` and its row of them first. It returns `True`, or `False` if it has paused,
    and is then to be called again in a later launch. Whatever comes before a `resumable` loop is
    run again too, except for the finished laps of its own loop, in which all else that can pause
    must then be. One with no such loop may run for another, and shares that one's budget and row.
    """
    setattr(function, RATIONED, True)
    return kernel(function)


@dataclass_transform(frozen_default=True)
def struct(cls: type[T]) -> type[T]:
    """Declare an immutable value. `dataclasses.replace` makes changed copies, in kernels too."""
    setattr(cls, ROLE, "struct")
    return dataclass(frozen=True)(cls)


@dataclass_transform(frozen_default=True)
def resources(cls: type[T]) -> type[T]:
    """Declare a table of buffers and values that Python fills in and all lanes share."""
    setattr(cls, ROLE, "resources")
    return dataclass(frozen=True, eq=False)(cls)


class Vector:
    """Makes arithmetic on a struct of floats act on each field."""

    if TYPE_CHECKING:

        def __add__(self, other: Self | float) -> Self: ...
        def __radd__(self, other: float) -> Self: ...
        def __sub__(self, other: Self | float) -> Self: ...
        def __rsub__(self, other: float) -> Self: ...
        def __mul__(self, other: Self | float) -> Self: ...
        def __rmul__(self, other: float) -> Self: ...
        def __truediv__(self, other: Self | float) -> Self: ...
        def __rtruediv__(self, other: float) -> Self: ...
        def __neg__(self) -> Self: ...
        def __abs__(self) -> Self: ...
        def __iter__(self) -> Iterator[float]: ...

    else:  # So that constants can be worked out in Python.

        def __iter__(self):
            return iter(vars(self).values())

        def __array__(self, dtype=None, copy=None):
            return np.array([*self], dtype)

        def _on_each_field(operation, is_reflected=False):  # noqa: N805
            def apply(self, *other):
                operands = [np.asarray(each, float) for each in (self, *other)]
                return type(self)(*operation(*operands[:: -1 if is_reflected else 1]).tolist())

            return apply

        __add__ = __radd__ = _on_each_field(np.add)
        __mul__ = __rmul__ = _on_each_field(np.multiply)
        __sub__ = _on_each_field(np.subtract)
        __rsub__ = _on_each_field(np.subtract, True)
        __truediv__ = _on_each_field(np.divide)
        __rtruediv__ = _on_each_field(np.divide, True)
        __neg__ = _on_each_field(np.negative)
        __abs__ = _on_each_field(np.abs)


class uint(int):  # noqa: N801
    """A 32-bit unsigned integer, whose arithmetic wraps."""

    if TYPE_CHECKING:

        def __add__(self, other: int) -> "uint": ...
        def __sub__(self, other: int) -> "uint": ...
        def __mul__(self, other: int) -> "uint": ...
        def __floordiv__(self, other: int) -> "uint": ...
        def __mod__(self, other: int) -> "uint": ...
        def __and__(self, other: int) -> "uint": ...
        def __or__(self, other: int) -> "uint": ...
        def __xor__(self, other: int) -> "uint": ...
        def __lshift__(self, other: int) -> "uint": ...
        def __rshift__(self, other: int) -> "uint": ...
        def __invert__(self) -> "uint": ...


class Float8:
    """Eight floats of one lane, for `mad`, `min`, `max` and `bits_at_most`. No buffer holds them.

    `Float8(x)` has `x` in each place. A CPU has them only within a `serial` kernel.
    """

    def __init__(self, each: float) -> None:
        _only_in_kernels()

    if TYPE_CHECKING:

        def __lt__(self, other: Self) -> bool: ...


class Address(int):
    """A pointer into the host's memory, which kernels can only hand to `call_packet`."""


class Buffer(Generic[T]):
    """A flat array that kernels index from 0. `types.dtype_of(T)` gives its NumPy type."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array

    def __len__(self) -> int:
        return len(self.array)

    if TYPE_CHECKING:

        def __getitem__(self, index: int) -> T: ...
        def __setitem__(self, index: int, value: T) -> None: ...


class Columns(Buffer[T]):
    """A buffer that only kernels read and write.

    On OpenCL each word of `T` has a column of its own, so that a GPU's lanes coalesce their loads.
    """


@dataclass(frozen=True)
class Flag:
    """A condition fixed at compile time. Code that it switches off is not compiled."""

    name: str
    feature: str = field(default="", kw_only=True)  # What users call it, if they know of it.

    def __bool__(self) -> bool:
        _only_in_kernels()


@dataclass(frozen=True)
class Cases(Flag):
    """A flag that gives the `Switch` of the same name more kernels to choose from."""

    kernels: tuple[Kernel, ...]


@dataclass(frozen=True)
class Switch(Generic[T]):
    """Kernels that `dispatch` chooses among. Its own come first, and then those of its `Cases`."""

    name: str
    returns: type[T]
    kernels: tuple[Kernel, ...] = ()


def dispatch(switch: Switch[T], case: int, slots: Buffer[Any], first: int, *shared: object) -> T:
    """Call kernel number `case` of `switch`.

    A parameter that has the type of a `shared` argument gets that. The others get the vectors in
    `slots` from `first` on, cut to their length: a number or a bool is made from the first field.
    """
    _only_in_kernels()


def parallel(count: int) -> Iterator[int]:
    """Like `range(count)`, with the iterations spread over lanes."""
    _only_in_kernels()


def rarely(condition: bool) -> bool:
    """As the whole condition of an `if`, keeps the registers for the code around it."""
    _only_in_kernels()


def take_ticket(counter: Buffer[int]) -> int:
    """Give each lane its own value of `counter[0]`, and advance the counter past them all."""
    _only_in_kernels()


def prefetch(buffer: Buffer[Any], index: int) -> None:
    """Hint to a CPU that the element will soon be read. Any index is safe."""
    _only_in_kernels()


def local_array(element: type[T], size: int) -> Buffer[T]:
    """An uninitialised array of constant size, private to one lane and one function."""
    _only_in_kernels()


def address_from_bits(low: uint, high: uint) -> Address:
    """One that a buffer holds as two words. They must be the same in all lanes."""
    _only_in_kernels()


def call_packet(function: Address, context: Address, packet: T, options: Address) -> T:
    """Call C's `function(mask, context, packet, options)` once for all lanes.

    `mask` holds -1 for each active lane. `packet` is passed as one array for each field, and is
    returned as the function left it.
    """
    _only_in_kernels()


def sqrt(x: float) -> float:
    """The square root; NaN below zero."""
    _only_in_kernels()


def floor(x: float) -> float:
    """The largest whole number that is not above `x`, as a float."""
    _only_in_kernels()


@overload
def mad(a: float, b: float, c: float) -> float: ...
@overload
def mad(a: Float8, b: float, c: float) -> Float8: ...
def mad(a: float | Float8, b: float, c: float) -> float | Float8:
    """`a * b + c`, fused where the hardware can. No other arithmetic is ever fused."""
    _only_in_kernels()


def float_bits(x: float) -> uint:
    """The IEEE 754 encoding of `x`."""
    _only_in_kernels()


def float_from_bits(bits: uint) -> float:
    """The float that `bits` encodes."""
    _only_in_kernels()


def count_bits(x: int) -> int:
    """How many of its bits are set."""
    _only_in_kernels()


def float8_from_bytes(low: uint, high: uint) -> Float8:
    """The values of the eight bytes, from the least significant on."""
    _only_in_kernels()


def bits_at_most(a: Float8, b: Float8) -> int:
    """A bit for each place, which is set if `a <= b` there."""
    _only_in_kernels()


def _only_in_kernels() -> NoReturn:
    raise TypeError("this belongs to the kernel language, and has meaning only in compiled code")

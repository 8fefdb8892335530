"""Writing LLVM assembly: typed registers, labels and the primitives of the IR."""

import functools
import itertools
import math
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from sunlit.compiler.ir import Constant
from sunlit.compiler.llvm.listing import Listing
from sunlit.compiler.types import ADDRESS, BOOL, FLOAT, INT, UINT, Scalar

SCALARS = {FLOAT: "float", INT: "i32", UINT: "i32", BOOL: "i1", ADDRESS: "ptr"}

# The instruction for (float, int, uint and bool).
_BINARY = {
    "add": ("fadd", "add", "add"),
    "sub": ("fsub", "sub", "sub"),
    "mul": ("fmul", "mul", "mul"),
    "div": ("fdiv", "sdiv", "udiv"),
    "rem": ("", "srem", "urem"),
    "and": ("", "and", "and"),
    "or": ("", "or", "or"),
    "xor": ("", "xor", "xor"),
    "shl": ("", "shl", "shl"),
    "shr": ("", "ashr", "lshr"),
    "eq": ("fcmp oeq", "icmp eq", "icmp eq"),
    "ne": ("fcmp une", "icmp ne", "icmp ne"),
    "lt": ("fcmp olt", "icmp slt", "icmp ult"),
    "le": ("fcmp ole", "icmp sle", "icmp ule"),
    "gt": ("fcmp ogt", "icmp sgt", "icmp ugt"),
    "ge": ("fcmp oge", "icmp sge", "icmp uge"),
}
_FLOAT_INTRINSICS = {"sqrt": "sqrt", "floor": "floor", "abs": "fabs", "mad": "fmuladd"}
_CONVERSIONS = {
    (FLOAT, INT): "fptosi",
    (FLOAT, UINT): "fptoui",
    (INT, FLOAT): "sitofp",
    (UINT, FLOAT): "uitofp",
    (BOOL, FLOAT): "uitofp",
    (BOOL, INT): "zext",
    (BOOL, UINT): "zext",
}
_ZERO = "zeroinitializer"
_RARE = ', !prof !{!"branch_weights", i32 1, i32 4000}'


class Register(NamedTuple):
    """An LLVM value: a scalar if `lanes` is 0, and otherwise a vector."""

    element: str
    lanes: int
    name: str

    @property
    def type(self) -> str:
        return type_name(self.element, self.lanes)

    @property
    def is_constant(self) -> bool:
        return not self.name.startswith("%")

    def __str__(self) -> str:
        element, lanes, name = self
        return f"<{lanes} x {element}> {name}" if lanes else f"{element} {name}"


@functools.cache
def type_name(element: str, lanes: int) -> str:
    return f"<{lanes} x {element}>" if lanes else element


def zero(element: str, lanes: int = 0) -> Register:
    return Register(element, lanes, _ZERO)


def integer(value: int) -> Register:
    return Register("i32", 0, str(value))


def integers(values: Iterable[int]) -> Register:
    items = [f"i32 {value}" for value in values]
    return Register("i32", len(items), f"<{', '.join(items)}>")


@functools.lru_cache(1024)
def _float_text(value: float) -> str:
    """LLVM spells a float as the double of equal value."""
    return "0x" + struct.pack(">d", np.float32(value)).hex()


def constant(value: Constant) -> Register:
    if not value.value and math.copysign(1, value.value) > 0:
        text = _ZERO
    elif value.type == FLOAT:
        text = _float_text(value.value)
    else:
        text = str(value.value).lower()
    return Register(SCALARS[value.type], 0, text)


class Assembly:
    """The body of one function. Operations broadcast scalars to meet vectors."""

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        self.declarations: dict[str, None] = {}
        self.listing = Listing()
        self._numbers = itertools.count()

    def write(self, line: str) -> None:
        self.listing.add(line)

    def declare(self, line: str) -> None:
        """Add a line to the top of the module, once."""
        self.declarations[line] = None

    def register(self, element: str, lanes: int) -> Register:
        return Register(element, lanes, f"%v{next(self._numbers)}")

    def emit(self, element: str, lanes: int, instruction: str) -> Register:
        """Add an instruction that has no effects."""
        name = f"%v{next(self._numbers)}"
        self.listing.add(f"{name} = {instruction}", name)
        return Register(element, lanes, name)

    def allocate(self, type_: str, alignment: int = 0) -> Register:
        pointer = self.register("ptr", 0)
        aligned = f", align {alignment}" if alignment else ""
        line = f"{pointer.name} = alloca {type_}{aligned}"
        self.listing.add(line, pointer.name, self.listing.prologue)
        return pointer

    def string(self, text: str) -> Register:
        data = text.encode() + b"\0"
        name = f"@text.{data.hex()}"
        escaped = "".join(f"\\{byte:02x}" for byte in data)
        self.declare(f'{name} = private constant [{len(data)} x i8] c"{escaped}"')
        return Register("ptr", 0, name)

    def load(self, element: str, lanes: int, pointer: Register, options: str = "") -> Register:
        return self.emit(element, lanes, f"load {type_name(element, lanes)}, {pointer}{options}")

    def offset(self, pointer: Register, size: int) -> Register:
        return self.emit("ptr", 0, f"getelementptr i8, {pointer}, i64 {size}") if size else pointer

    def label(self) -> str:
        return f"b{next(self._numbers)}"

    def place(self, label: str) -> None:
        """Start a basic block that the previous one falls into."""
        self.write(f"br label %{label}\n{label}:")

    def jump(self, label: str) -> None:
        self.write(f"br label %{label}\n{self.label()}:")

    def jump_unless(self, condition: Register, label: str, is_rare: bool = False) -> None:
        following = self.label()
        weights = _RARE if is_rare else ""
        self.write(f"br {condition}, label %{following}, label %{label}{weights}\n{following}:")

    @contextmanager
    def only_if(self, condition: Register) -> Iterator[None]:
        end = self.label()
        self.jump_unless(condition, end)
        yield
        self.place(end)

    def broadcast(self, value: Register, lanes: int) -> Register:
        if value.lanes == lanes:
            return value
        assert not value.lanes, "a varying value cannot become uniform"
        if value.name == _ZERO:
            return zero(value.element, lanes)
        if value.is_constant:
            return Register(value.element, lanes, f"splat ({value})")
        return self.shuffle(self.insert(zero(value.element, 1), value, 0), None, [0] * lanes)

    def insert(self, vector: Register, value: Register, lane: int | Register) -> Register:
        index = integer(lane) if isinstance(lane, int) else lane
        return self.emit(*vector[:2], f"insertelement {vector}, {value}, {index}")

    def extract(self, vector: Register, lane: int | Register) -> Register:
        index = integer(lane) if isinstance(lane, int) else lane
        return self.emit(vector.element, 0, f"extractelement {vector}, {index}")

    def shuffle(self, a: Register, b: Register | None, order: Iterable[int]) -> Register:
        indices = integers(order)
        second = b or f"{a.type} poison"
        return self.emit(a.element, indices.lanes, f"shufflevector {a}, {second}, {indices}")

    def cast(self, instruction: str, value: Register, element: str) -> Register:
        if element == value.element:
            return value
        target = type_name(element, value.lanes)
        return self.emit(element, value.lanes, f"{instruction} {value} to {target}")

    def binary(self, instruction: str, a: Register, b: Register) -> Register:
        a, b = self._alike(a, b)
        element = "i1" if "cmp" in instruction else a.element
        return self.emit(element, a.lanes, f"{instruction} {a}, {b.name}")

    def invert(self, condition: Register) -> Register:
        return self.binary("xor", condition, Register(condition.element, 0, "-1"))

    def select(self, condition: Register, chosen: Register, other: Register) -> Register:
        condition, chosen, other = self._alike(condition, chosen, other)
        if chosen == other:
            return chosen
        return self.emit(*chosen[:2], f"select {condition}, {chosen}, {other}")

    def bits(self, mask: Register) -> Register:
        """A mask as an i32 with one bit for each lane."""
        packed = self.emit(f"i{mask.lanes}", 0, f"bitcast {mask} to i{mask.lanes}")
        return self.cast("zext", packed, "i32")

    def any(self, mask: Register) -> Register:
        return self.binary("icmp ne", self.bits(mask), integer(0))

    def intrinsic(self, name: str, *operands: Register) -> Register:
        operands = self._alike(*operands)
        element, lanes, _ = first = operands[0]
        suffix = (f"v{lanes}" if lanes else "") + ("f32" if element == "float" else element)
        callee = f"{first.type} @llvm.{name}.{suffix}"
        self.declare(f"declare {callee}({', '.join(x.type for x in operands)})")
        return self.emit(element, lanes, f"call {callee}({', '.join(map(str, operands))})")

    def primitive(self, operator: str, source: Scalar, result: Scalar, *x: Register) -> Register:
        """One of the IR's scalar primitives, whose operands have the type `source`."""
        if operator in _BINARY:
            return self.binary(_BINARY[operator][{FLOAT: 0, INT: 1}.get(source, 2)], *x)
        if operator in ("convert", "bitcast"):
            instruction = _CONVERSIONS.get((source, result)) if operator == "convert" else None
            return self.cast(instruction or "bitcast", x[0], SCALARS[result])
        if operator == "not":
            return self.invert(x[0])
        if operator == "count_bits":
            return self.intrinsic("ctpop", x[0])
        if source == INT:
            negated = self.binary("sub", integer(0), x[0])
            return negated if operator == "neg" else self.intrinsic("smax", x[0], negated)
        if operator == "neg":
            return self.emit("float", x[0].lanes, f"fneg {x[0]}")
        return self.intrinsic(_FLOAT_INTRINSICS[operator], *x)

    def _alike(self, *values: Register) -> tuple[Register, ...]:
        widths = {value.lanes for value in values}
        if len(widths) == 1:
            return values
        return tuple(self.broadcast(value, max(widths)) for value in values)

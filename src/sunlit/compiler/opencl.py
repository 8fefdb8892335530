"""Printing the IR as OpenCL C 1.2. A lane is a work-item.

The entry point's resources arrive flattened: a pointer and a length for each buffer, and each value
as itself. `arguments` lists them all, and `arguments_taken` says which a program wants. Only what
is live is printed, since a driver takes long to find that out.
"""

import itertools
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sunlit.compiler import bookmarks, inlining, ir, types
from sunlit.compiler.language import Buffer, Columns
from sunlit.compiler.liveness import Field, Part, Result, find_live
from sunlit.compiler.pause_rules import PauseRules
from sunlit.compiler.types import ADDRESS, BOOL, FLOAT, FLOAT8, INT, UINT, Type

T = TypeVar("T")

ENTRY_SYMBOL = "entry"
COLUMN_ROWS = 32
"""`Columns` come in blocks of so many rows. All words of a row are then at constant offsets from
one address, where whole columns would cost a GPU two registers each."""
MOST_ARGUMENT_BYTES = 1024
"""All that OpenCL promises a kernel."""

_POINTER_BYTES = 8
_PRELUDE = """\
#pragma OPENCL FP_CONTRACT OFF
#ifndef INLINE
#define INLINE static inline __attribute__((always_inline))
#endif
#define APART static __attribute__((noinline))
// PoCL makes a real call of each built-in function where its library was built for another CPU.
#if defined(__clang__) && (defined(__FMA__) || defined(__aarch64__))
#define FLOAT_OPERATION(name) __builtin_##name##f
#else
#define FLOAT_OPERATION(name) name
#endif
// libclc's fma, which stands in where hardware has none, takes 0 * 1 + -0 for -0.
#ifdef MEND_FMA
#define MAD(a, b, c) (a == 0 || b == 0 ? a * b + c : fma(a, b, c))
#else
#define MAD FLOAT_OPERATION(fma)
#endif
// A buffer may be longer than its length says. This sends a wrong index where a simulator sees it.
#ifdef EXPOSE_OVERRUNS
#define INDEX(buffer, i) ((uint)i < (uint)buffer.length ? i : -1)
#else
#define INDEX(buffer, i) i
#endif
INLINE float8 from_bytes(uint low, uint high) {
  uint8 bytes = (uint8)((uint4)low, (uint4)high) >> (uint8)(0, 8, 16, 24, 0, 8, 16, 24) & 255;
  return convert_float8(as_int8(bytes));
}
INLINE int bits_at_most(float8 a, float8 b) {
  int8 bits = (a <= b) & (int8)(1, 2, 4, 8, 16, 32, 64, 128);
  int4 half_way = bits.lo | bits.hi;
  return half_way.x | half_way.y | half_way.z | half_way.w;
}
"""
_SCALARS = {FLOAT: "float", INT: "int", UINT: "uint", BOOL: "int", ADDRESS: "int", FLOAT8: "float8"}
_INFIX = {
    "add": "+", "sub": "-", "mul": "*", "div": "/", "rem": "%", "and": "&", "or": "|", "xor": "^",
    "shl": "<<", "shr": ">>", "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}  # fmt: skip
_FORMS = {
    "copy": "{0}", "select": "{0} ? {1} : {2}", "length": "{0}.length", "not": "!{0}",
    "neg": "-{0}", "convert": "({type}){0}", "bitcast": "as_{type}({0})",
    "abs": "FLOAT_OPERATION(fabs)({0})", "sqrt": "FLOAT_OPERATION(sqrt)({0})",
    "floor": "FLOAT_OPERATION(floor)({0})", "mad": "MAD({0}, {1}, {2})",
    "count_bits": "popcount({0})", "splat": "(float8)({0})", "from_bytes": "from_bytes({0}, {1})",
    "min": "{1} < {0} ? {1} : {0}", "max": "{1} > {0} ? {1} : {0}",
    "bits_at_most": "bits_at_most({0}, {1})",
    **{name: f"{{0}} {sign} {{1}}" for name, sign in _INFIX.items()},
}  # fmt: skip
_WRAPPING_FORMS = {  # C leaves signed overflow undefined.
    "neg": "(int)-(uint){0}",
    "abs": "(int)abs({0})",
    **{
        name: f"(int)((uint){{0}} {_INFIX[name]} (uint){{1}})"
        for name in ("add", "sub", "mul", "shl")
    },
}


class Resident(Columns[Any]):
    """Stands in a table for a buffer that is in the device's `memory`, and not on the host."""

    def __init__(self, memory: Any, length: int) -> None:
        self.memory = memory
        self._length = length

    def __len__(self) -> int:
        return self._length


def print_program(entry: ir.Function) -> str:
    """A program whose only kernel is `ENTRY_SYMBOL`."""
    program = _Program(find_live(entry))
    signature = _Signature(program)
    values = {each: signature.take(each.type, each in program.live) for each in entry.parameters}
    tables = {f"r{i}": each for i, each in enumerate(values) if each in program.live}
    parameters, body = signature.declare()
    body += [
        f"const {program.type(each.type)} {name} = {values[each]};" for name, each in tables.items()
    ]
    body.append(f"{program.function(entry)}({', '.join(f'&{name}' for name in tables)});")
    kernel = _braced(f"__kernel void {ENTRY_SYMBOL}({', '.join(parameters) or 'void'})", body)
    room = f"// Words of bookmarks: {program.room}"
    taken = f"// Arguments: {json.dumps(signature.taken())}"
    prelude = _PRELUDE + bookmarks.PRELUDE if program.room else _PRELUDE
    return "\n".join([room, taken, prelude, *program.typedefs, *program.functions(), *kernel, ""])


class Taken(NamedTuple):
    """What a kernel wants, as places among all the `arguments` of its resources."""

    direct: list[int]
    packed: list[int]  # If there are any, a last parameter is a buffer with their words.


def arguments_taken(source: str) -> Taken:
    found = re.search(r"^// Arguments: (.*)", source, re.MULTILINE)
    return Taken(*json.loads(found[1])) if found else Taken([], [])


def room_needed(source: str) -> int:
    """The `Bookmarks.room` of a printed program."""
    found = re.match(r"// Words of bookmarks: (\d+)", source)
    return int(found[1]) if found else 0


def arguments(value: Any, type_: Type) -> Iterator[object]:
    """The arguments for one resource. The caller moves each `Buffer` to the device."""
    if isinstance(type_, types.Resources):
        for name, field in type_.fields.items():
            yield from arguments(getattr(value, name), field)
    elif isinstance(type_, types.BufferOf):
        is_there = isinstance(value, Resident)
        if type_.has_columns and not is_there and len(value) % COLUMN_ROWS:
            raise TypeError(f"columns need a multiple of {COLUMN_ROWS} rows")
        yield value.memory if is_there else Buffer(types.checked_array(value, type_))
        yield np.int32(len(value))
    elif type_ != ADDRESS:
        yield types.encode(value, type_)


def argument_dtypes(type_: Type) -> Iterator[np.dtype[Any] | None]:
    """For each of a resource's `arguments`, its bytes, or `None` if it is a buffer."""
    if isinstance(type_, types.Resources):
        for field in type_.fields.values():
            yield from argument_dtypes(field)
    elif isinstance(type_, types.BufferOf):
        yield None
        yield from argument_dtypes(INT)
    elif type_ != ADDRESS:
        yield np.dtype((np.void, types.layout(type_).itemsize))


class _Signature:
    """The kernel takes only what it reads. If that is still too much, its values are packed."""

    def __init__(self, program: "_Program") -> None:
        self._program = program
        self._places = itertools.count()
        self._pointers: dict[int, Type] = {}
        self._values: dict[int, Type] = {}

    def take(self, type_: Type, is_live: bool) -> str:
        """Move past the `arguments` of a resource. If it `is_live`, give its initialiser."""
        if isinstance(type_, types.Resources):
            fields = [
                self.take(field, is_live and Field(type_, name) in self._program.live)
                for name, field in type_.fields.items()
            ]
            return _braces(*self._program.kept(type_, fields))
        if type_ == ADDRESS:
            return "0"
        place = next(self._places)
        name = f"a{place}"
        if isinstance(type_, types.BufferOf):
            if is_live:
                self._pointers[place] = type_.element
            return _braces(name, self.take(INT, is_live))
        if is_live:
            self._values[place] = type_
        return name

    def taken(self) -> Taken:
        """Pointers come first, so that none needs padding."""
        size = _POINTER_BYTES * len(self._pointers)
        size += sum(types.layout(each).itemsize for each in self._values.values())
        if size > MOST_ARGUMENT_BYTES:
            return Taken([*self._pointers], [*self._values])
        return Taken([*self._pointers, *self._values], [])

    def declare(self) -> tuple[list[str], list[str]]:
        """The kernel's parameters, and the statements that name what is packed."""
        type_ = self._program.type
        pointers = [f"__global {type_(each)} *a{place}" for place, each in self._pointers.items()]
        values = {place: f"{type_(each)} a{place}" for place, each in self._values.items()}
        if not self.taken().packed:
            return [*pointers, *values.values()], []
        self._program.typedefs.append(f"typedef struct {{ {'; '.join(values.values())}; }} Packed;")
        unpacking = [f"const {value} = packed->a{place};" for place, value in values.items()]
        return [*pointers, "__constant Packed *packed"], unpacking


class _Program:
    """Defines each type and function ahead of its first use. Suffixes avoid C's own names."""

    def __init__(self, live: frozenset[Part]) -> None:
        self.live = live
        self.layout = bookmarks.Layout(live)
        self.room = 0
        self.loop_numbers = itertools.count()
        self.typedefs: list[str] = []
        self._functions: dict[str, list[str]] = {}
        self._names: dict[object, str] = {}

    def type(self, type_: Type) -> str:
        if isinstance(type_, types.Scalar):
            return _SCALARS[type_]
        if isinstance(type_, types.ArrayOf):
            return f"{self.type(type_.element)} *"
        if type_ not in self._names:
            if isinstance(type_, types.BufferOf):
                fields = [f"__global {self.type(type_.element)} *data;", "int length;"]
            else:
                names = self.kept(type_, type_.fields)
                fields = [f"{self.type(type_.fields[name])} {name}_;" for name in names]
            name = self._name(type_, type_.name)
            self.typedefs.append(f"typedef struct {{ {' '.join(fields)} }} {name};")
        return self._names[type_]

    def function(self, function: ir.Function, is_metered: bool = False) -> str:
        """One that `is_metered` takes the lane's meter first, and may pause."""
        if (function, is_metered) not in self._names:
            name = self._name((function, is_metered), function.name)
            printer = _MeteredFunction if is_metered else _Function
            self._functions[name] = printer(self, function).define(name)
        return self._names[function, is_metered]

    def rationed(self, function: ir.Function) -> str:
        """A function that sets up a meter around this one."""
        room = self.layout.room_of(function)
        if room == 0:
            return self.function(function)
        if function not in self._names:
            PauseRules(self.layout, self.live).check(function)
            self.room = max(self.room, room)
            name = self._name(function, f"rationed{function.name}")
            self._functions[name] = _Function(self, function).define_rationed(name)
        return self._names[function]

    def functions(self) -> Iterator[str]:
        """The lines of all that have been defined."""
        outlines = {}
        for name, (_, *body) in self._functions.items():
            named = re.findall(r"(\w+)\(", "".join(body))
            calls = Counter(each for each in named if each in self._functions)
            outlines[name] = inlining.Outline(len(body), calls)
        apart = inlining.kept_apart(outlines)
        for name, (header, *body) in self._functions.items():
            yield f"{'APART' if name in apart else 'INLINE'} {header}"
            yield from body

    def kept(self, type_: Type, items: Iterable[T]) -> list[T]:
        """Of an item for each field, those of the live ones."""
        assert isinstance(type_, types.Struct | types.Resources)
        pairs = zip(type_.fields, items, strict=True)
        return [item for name, item in pairs if Field(type_, name) in self.live]

    def _name(self, thing: object, hint: str) -> str:
        name = self._names[thing] = f"{''.join(filter(str.isalnum, hint))}_{len(self._names)}"
        return name


class _Function:
    def __init__(self, program: _Program, function: ir.Function) -> None:
        self._program = program
        self._live = program.live
        self._function = function
        self._returns = function.returns if Result(function) in program.live else None
        self._names: dict[ir.Variable, str] = {}
        self._numbers = itertools.count()

    def define(self, name: str) -> list[str]:
        return _braced(self._header(name), self._block(self._function.body))

    def define_rationed(self, name: str) -> list[str]:
        header = self._header(name)
        table, row, *_ = values = [self._names[each] for each in self._used()]
        pause = f"{table}->pauses_.data[{row}]"
        block = f"{table}->words_.data + ({row} & -{bookmarks.STRIDE}) * {table}->room_"
        words = f"{block} + ({row} & {bookmarks.STRIDE - 1})"
        deadline = f"{pause}.clock_ + {table}->budget_"
        meter = _braces(words, f"{table}->room_", f"{pause}.top_", "0", "0", "0", deadline)
        body = [
            f"Meter meter = {meter};",
            f"{self._program.function(self._function, True)}(&meter, {', '.join(values)});",
            f"{pause}.top_ = meter.is_paused ? meter.top : 0;",
            f"{pause}.clock_ = meter.is_paused ? meter.clock : 0;",
            "return !meter.is_paused;",
        ]
        return _braced(header, body)

    def _used(self) -> list[ir.Variable]:
        return [each for each in self._function.parameters if each in self._live]

    def _header(self, name: str, *leading: str) -> str:
        parameters = ", ".join([*leading, *map(self._declare, self._used())]) or "void"
        returns = self._program.type(self._returns) if self._returns else "void"
        return f"{returns} {name}({parameters})"

    def _declare(self, variable: ir.Variable) -> str:
        name = self._names[variable] = f"{variable.name}_v{next(self._numbers)}"
        type_ = variable.type
        if isinstance(type_, types.Resources):
            return f"const {self._program.type(type_)} *{name}"
        return f"{self._program.type(type_)} {name}"

    def _value(self, operand: ir.Operand) -> str:
        return _literal(operand) if isinstance(operand, ir.Constant) else self._names[operand]

    def _element(self, buffer: ir.Operand, index: ir.Operand) -> str:
        form = "{0}[{1}]" if isinstance(buffer.type, types.ArrayOf) else "{0}.data[INDEX({0}, {1})]"
        return form.format(self._value(buffer), self._value(index))

    def _cells(self, buffer: ir.Operand, index: ir.Operand, name: str) -> Iterator[tuple[str, str]]:
        """Each word of the value called `name`, and its place in a buffer that has columns."""
        assert isinstance(buffer.type, types.BufferOf)
        row = f"(uint)INDEX({self._value(buffer)}, {self._value(index)})"
        block = f"({self._value(buffer)}.data + ({row} & -{COLUMN_ROWS}u))"
        for column, (path, word) in enumerate(self._program.layout.words(buffer.type.element)):
            first = f"(__global {_SCALARS[word]} *){block} + {row} % {COLUMN_ROWS}u"
            yield _member(name, path), f"({first})[{column * COLUMN_ROWS}]"

    def _block(self, block: ir.Block) -> list[str]:
        return [line for each in block if each in self._live for line in self._statement(each)]

    def _statement(self, statement: ir.Statement) -> list[str]:
        match statement:
            case ir.Assign(variable, value):
                return [f"{self._value(variable)} = {self._value(value)};"]
            case ir.Store(ir.Variable(types.BufferOf(has_columns=True)) as buffer, index, value):
                cells = self._cells(buffer, index, self._value(value))
                return [f"{cell} = {word};" for word, cell in cells]
            case ir.Load(result, ir.Variable(types.BufferOf(has_columns=True)) as buffer, index):
                declaration = f"{self._declare(result)};"
                cells = self._cells(buffer, index, self._value(result))
                return [declaration, *(f"{word} = {cell};" for word, cell in cells)]
            case ir.Store(buffer, index, value):
                return [f"{self._element(buffer, index)} = {self._value(value)};"]
            case ir.Allocate(result=ir.Variable(type=types.ArrayOf(element, size)) as array):
                name = self._names[array] = f"array{next(self._numbers)}"
                return [f"{self._program.type(element)} {name}[{size}];"]
            case ir.If(condition, then, otherwise):
                lines = _braced(f"if ({self._value(condition)})", self._block(then))
                return lines + _braced("else", self._block(otherwise)) if otherwise else lines
            case ir.Loop(body):
                return _braced("for (;;)", self._block(body))
            case ir.Parallel(index, count, body):
                start = f"{self._declare(index)} = get_global_id(0)"
                i = self._value(index)
                header = f"for ({start}; {i} < {self._value(count)}; {i} += get_global_size(0))"
                return _braced(header, self._block(body))
            case ir.Break() | ir.Continue():
                return ["break;" if isinstance(statement, ir.Break) else "continue;"]
            case ir.Return(value):
                return [f"return {self._value(value)};" if value and self._returns else "return;"]
        value_text = self._expression(statement)
        if statement.result is None or statement.result not in self._live:
            return [f"{value_text};"]
        if _is_alias(statement):
            self._names[statement.result] = f"({value_text})"
            return []
        return [f"{self._declare(statement.result)} = {value_text};"]

    def _expression(self, statement: ir.Simple) -> str:
        match statement:
            case ir.Compute(operator="zero"):
                return _braces("0")
            case ir.Compute(result, "compose", operands):
                return _braces(*map(self._value, self._program.kept(result.type, operands)))
            case ir.Compute(result, operator, operands):
                values = [*map(self._value, operands)]
                wraps = result.type == INT and operator in _WRAPPING_FORMS
                form = (_WRAPPING_FORMS if wraps else _FORMS)[operator]
                if result.type == FLOAT8 and operator == "mad":
                    form = "fma({0}, {1}, {2})"
                return form.format(*values, type=self._program.type(result.type))
            case ir.Member(result, owner, field):
                arrow = "->" if isinstance(owner.type, types.Resources) else "."
                address = "&" if isinstance(result.type, types.Resources) else ""
                return f"{address}{self._value(owner)}{arrow}{field}_"
            case ir.Call(function=function, operands=operands):
                pairs = zip(function.parameters, operands, strict=True)
                values = [self._value(each) for parameter, each in pairs if parameter in self._live]
                return self._call(function, values)
            case ir.Load(buffer=buffer, index=index):
                return self._element(buffer, index)
            case ir.TakeTicket(counter=counter):
                return f"atomic_inc({self._value(counter)}.data)"
        raise TypeError("call_packet exists only on the CPU")

    def _call(self, function: ir.Function, values: list[str]) -> str:
        named = self._program.rationed if function.is_rationed else self._program.function
        return f"{named(function)}({', '.join(values)})"


class _MeteredFunction(_Function):
    """One that runs for a rationed function, and may pause."""

    def define(self, name: str) -> list[str]:
        return _braced(self._header(name, "Meter *meter"), self._block(self._function.body))

    def _statement(self, statement: ir.Statement) -> list[str]:
        layout = self._program.layout
        if isinstance(statement, ir.Loop) and layout.is_marked(statement):
            return _braced("", self._resumable(statement))
        if isinstance(statement, ir.Call) and layout.room_of(statement.function):
            return [*super()._statement(statement), self._leave_if_paused()]
        return super()._statement(statement)

    def _call(self, function: ir.Function, values: list[str]) -> str:
        if not self._program.layout.room_of(function):
            return super()._call(function, values)
        return f"{self._program.function(function, True)}({', '.join(['meter', *values])})"

    def _resumable(self, loop: ir.Loop) -> list[str]:
        layout = self._program.layout
        words = [
            (i * bookmarks.STRIDE, _member(self._value(word.operand), word.path), _SCALARS[scalar])
            for i, (word, scalar) in enumerate(layout.carried(loop).items())
        ]
        restore = [f"{name} = as_{type_}(found[{place}]);" for place, name, type_ in words]
        save = [f"mark[{place}] = as_uint({name});" for place, name, _ in words]
        size = layout.size(loop)
        label = f"meter, {next(self._program.loop_numbers)}, {size}"
        is_due = f"SELDOM(meter->clock - marked >= {bookmarks.SPACING})"
        is_due += f" && base + {size} <= meter->room"
        if self._function.is_rationed:  # Its finished laps must never be run again.
            may_pause = layout.room(loop.body) > 0
            is_due = "meter->clock != marked" if may_pause else "SELDOM(is_spent(meter))"
        marking = [
            f"__global uint *mark = new_bookmark({label}, base, began);",
            *save,
            self._leave_if_paused(),
            "marked = meter->clock;",
        ]
        lap = [*_braced(f"if ({is_due})", marking), f"meter->clock += {loop.work};"]
        return [
            "const int base = meter->cursor;",
            "const uint began = meter->clock;",
            f"__global uint *found = find_bookmark({label});",
            *_braced("if (SELDOM(found))", restore),
            "uint marked = meter->clock;",
            *_braced("for (;;)", lap + self._block(loop.body)),
        ]

    def _leave_if_paused(self) -> str:
        if not self._returns:
            return "if (SELDOM(meter->is_paused)) return;"
        nothing = f"{self._program.type(self._returns)} nothing = {_braces('0')}"
        return f"if (SELDOM(meter->is_paused)) {{ {nothing}; return nothing; }}"


def _member(name: str, path: Iterable[str]) -> str:
    return name + "".join(f".{field}_" for field in path)


def _is_alias(statement: ir.Simple) -> bool:
    """Whether it only names what never changes. Drivers are slow to remove copies of structs."""
    match statement:
        case ir.Member(result, source) | ir.Compute(result, "copy", [source]):
            return isinstance(source, ir.Variable) and not (source.reassigned or result.reassigned)
    return False


def _literal(constant: ir.Constant) -> str:
    if constant.type == UINT:
        return f"{constant.value}u"
    if constant.type != FLOAT:
        return f"((int){int(constant.value)})" if constant.value < 0 else str(int(constant.value))
    value = float(np.float32(constant.value))
    if math.isfinite(value):
        return f"({value:#.9g}f)"
    return "NAN" if math.isnan(value) else "INFINITY" if value > 0 else "(-INFINITY)"


def _braces(*items: str) -> str:
    return f"{{{', '.join(items)}}}"


def _braced(header: str, body: list[str]) -> list[str]:
    return [f"{header} {{", *(f"  {line}" for line in body), "}"]

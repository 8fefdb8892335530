"""Indexing tuples, vectors and tables. No index can reach outside them."""

import functools
import math
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.ir import Constant, Operand
from sunlit.compiler.source import Rejected
from sunlit.compiler.types import BOOL, FLOAT, INT, UINT
from sunlit.kernels.textures.shaders import checked_index, table_start, table_word
from sunlit.shaders.unit import Emitter
from sunlit.shaders.values import (
    VECTORS,
    Table,
    Value,
    common_type,
    is_vector,
    lifted,
    name_of,
    plain,
    type_of,
    vector_type,
)

_LONGEST_CHAIN = 8  # Longer tuples of constants are read from memory.
_MAX_ITEMS = 256


def is_sequence(value: Value) -> bool:
    return isinstance(value, tuple | Table) or is_vector(type_of(value))


def length_of(value: Value) -> int:
    if isinstance(value, tuple | Table):
        return len(value) if isinstance(value, tuple) else value.shape[0]
    if is_vector(vector := type_of(value)):
        return len(vector.fields)
    raise Rejected(f"{name_of(value)} has no elements")


def elements_of(build: Emitter, value: Value) -> tuple[Value, ...]:
    count = length_of(value)
    if not isinstance(value, Table):
        return build.items(value)
    if count > _MAX_ITEMS:
        raise Rejected(f"this table is too long to take apart; loop over its {count:,} rows")
    return tuple(element_at(build, value, Constant(INT, i)) for i in range(count))


def indexed(build: Emitter, value: Value, index: Value) -> Value:
    """`value[index]`. A bad index is reported, and reads the nearest element meanwhile."""
    count = length_of(value)
    reason = f"this index is outside the {count:,} elements"
    number = index if type_of(index) == UINT else build.converted(index, INT)
    if isinstance(number, Constant) or count == 0:
        if not (isinstance(number, Constant) and -count <= number.value < count):
            raise Rejected(reason)
        return element_at(build, value, Constant(INT, number.value % count))
    arguments = build.convert(number, INT), Constant(INT, count), build.fault(reason)
    return element_at(build, value, build.call_kernel(checked_index, *arguments))


def element_at(build: Emitter, value: Value, index: Operand) -> Value:
    """For an index that is known to be inside."""
    if isinstance(value, Table):
        if isinstance(index, Constant) and value.depth == 0:
            return lifted(value.array[int(index.value)])
        return _row(build, value, index)
    items = build.items(value)
    if isinstance(index, Constant):
        return items[int(index.value)]
    if len(items) > _LONGEST_CHAIN and (array := as_array(items)) is not None:
        return _row(build, Table(array), index)
    if len(items) > _MAX_ITEMS:
        raise Rejected(f"a table of more than {_MAX_ITEMS} rows needs them all to be alike")
    operands = [*map(build.operand, items)]
    type_ = functools.reduce(common_type, (each.type for each in operands))
    chosen = build.converted(operands[0], type_)
    for place, each in enumerate(operands[1:], 1):
        is_it = build.binary("eq", index, Constant(INT, place))
        chosen = build.select(is_it, build.converted(each, type_), chosen)
    return build.opened(chosen)


def as_array(value: Value) -> NDArray[Any] | None:
    """If it is a regular block of numbers that are known ahead."""
    numbers = plain(value)
    try:
        return None if numbers is None else np.array(numbers)
    except ValueError:
        return None


def _row(build: Emitter, table: Table, index: Operand) -> Value:
    shape = table.shape[1:]
    offset = build.binary("mul", index, Constant(INT, math.prod(shape)))
    row = Table(table.array, table.depth + 1, build.binary("add", table.start, offset))
    if not shape:
        return _load(build, row)
    if len(shape) > 1 or shape[0] not in VECTORS:
        return row
    numbers = elements_of(build, row)
    return build.composed(vector_type(shape[0]), numbers) if _is_real(table) else numbers


def _load(build: Emitter, cell: Table) -> Operand:
    with np.errstate(over="ignore"):
        words = cell.array.astype(np.float32 if _is_real(cell) else np.int32).ravel().view(np.int32)
    key = zlib.crc32(words.tobytes()) >> 1
    while not np.array_equal(build.unit.tables.setdefault(key, words), words):
        key ^= key >> 1 | 1
    start = build.call_kernel(table_start, Constant(INT, key))
    word: Operand = build.call_kernel(table_word, build.binary("add", start, cell.start))
    if _is_real(cell):
        return build.compute(FLOAT, "bitcast", build.convert(word, UINT))
    if cell.array.dtype.kind == "b":
        return build.converted(build.truth(word), BOOL)
    return build.convert(word, UINT) if cell.array.max() >= 2**31 else word


def _is_real(table: Table) -> bool:
    array = table.array
    return array.dtype.kind == "f" or not -(2**31) <= int(array.min()) <= int(array.max()) < 2**32

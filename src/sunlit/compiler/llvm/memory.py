"""Reading and writing buffers.

Each lane moves its struct four words at a time, and shuffles transpose these rows to and from one
vector for each field. That needs no branch and no gather instruction, which many CPUs lack or run
slowly, and LLVM drops the rows whose fields go unused.
"""

from collections.abc import Sequence

from sunlit.compiler.llvm.assembly import SCALARS, Assembly, Register, integer, integers, zero
from sunlit.compiler.types import BOOL, Scalar

WORD_BYTES = 4
FAULT_SYMBOL = "out_of_bounds_site"

_ROW = 4
_WORD_ALIGNED = f", align {WORD_BYTES}"


def load(
    code: Assembly, words: Sequence[Scalar], base: Register, index: Register, mask: Register
) -> list[Register]:
    """Read `base[index]`. Idle lanes read element 0."""
    if index.lanes:
        index = code.select(mask, index, integer(0))
    pointers = _pointers(code, len(words), base, index)
    if index.lanes:
        step = min(_row_length(code), len(words))
        raw = list[Register]()
        for wanted in range(0, len(words), step):
            start = min(wanted, len(words) - step)  # A whole row is quicker than part of one.
            raw += _load_rows(code, pointers, start, step)[wanted - start :]
    else:
        raw = [
            code.load("float", 0, code.offset(pointers[0], WORD_BYTES * position))
            for position in range(len(words))
        ]
    return [from_storage(code, value, word) for value, word in zip(raw, words, strict=True)]


def store(
    code: Assembly, value: Sequence[Register], base: Register, index: Register, mask: Register
) -> None:
    """Write `base[index]`. Idle lanes write to a dummy, and the last lane wins a conflict."""
    raw = [to_storage(code, word) for word in value]
    if not index.lanes and not any(word.lanes for word in value):
        [pointer] = _pointers(code, len(raw), base, index)
        for position, word in enumerate(raw):
            code.write(f"store {word}, {code.offset(pointer, WORD_BYTES * position)}")
        return
    # Choosing between integers hides the dummy from LLVM, which would branch around each store.
    dummy = code.cast("ptrtoint", code.allocate(f"[{len(raw)} x float]"), "i64")
    size = Register("i64", 0, str(WORD_BYTES * len(raw)))
    offsets = code.binary("mul", code.cast("zext", index, "i64"), size)
    addresses = code.binary("add", code.cast("ptrtoint", base, "i64"), offsets)
    addresses = code.select(mask, addresses, dummy)
    lanes = range(code.lanes)
    pointers = [code.cast("inttoptr", code.extract(addresses, lane), "ptr") for lane in lanes]
    columns = [code.broadcast(word, code.lanes) for word in raw]
    step = _row_length(code)
    for start in range(0, len(columns), step):
        _store_rows(code, pointers, start, columns[start : start + step])


def load_columns(
    code: Assembly, words: Sequence[Scalar], base: Register, index: Register
) -> list[Register]:
    """Read from a local array that all lanes index alike, which needs no transposing."""
    pointers = _column_pointers(code, len(words), base, index)
    raw = [code.load("float", code.lanes, pointer, _WORD_ALIGNED) for pointer in pointers]
    return [from_storage(code, value, word) for value, word in zip(raw, words, strict=True)]


def store_columns(
    code: Assembly, value: Sequence[Register], base: Register, index: Register, mask: Register
) -> None:
    for word, pointer in zip(value, _column_pointers(code, len(value), base, index), strict=True):
        old = code.load("float", code.lanes, pointer, _WORD_ALIGNED)
        new = code.select(mask, code.broadcast(to_storage(code, word), code.lanes), old)
        code.write(f"store {new}, {pointer}{_WORD_ALIGNED}")


def prefetch(code: Assembly, words: int, base: Register, index: Register) -> None:
    """Both ends of `base[index]`, for reading, into every level of the cache."""
    code.declare("declare void @llvm.prefetch.p0(ptr, i32, i32, i32)")
    for pointer in _pointers(code, words, base, index):
        for end in pointer, code.offset(pointer, WORD_BYTES * (words - 1)):
            code.write(f"call void @llvm.prefetch.p0({end}, i32 0, i32 3, i32 1)")


def take_ticket(code: Assembly, counter: Register, mask: Register) -> Register:
    first = code.load("i32", 0, counter)
    bits = code.bits(mask)
    code.write(f"store {code.binary('add', first, code.intrinsic('ctpop', bits))}, {counter}")
    earlier_lanes = integers((1 << lane) - 1 for lane in range(code.lanes))
    return code.binary(
        "add", first, code.intrinsic("ctpop", code.binary("and", bits, earlier_lanes))
    )


def checked_index(
    code: Assembly, index: Register, length: Register, mask: Register, site: Register
) -> Register:
    """Record `site` if an active lane is out of bounds, and steer that lane to element 0."""
    outside = code.binary("icmp uge", index, length)
    with code.only_if(code.any(code.binary("and", mask, outside))):
        code.write(f"store {site}, ptr @{FAULT_SYMBOL}")
    return code.select(outside, integer(0), index)


def to_storage(code: Assembly, word: Register) -> Register:
    """A word's 32 bits, typed as float so that rows of mixed fields shuffle alike."""
    widened = code.cast("zext", word, "i32") if word.element == "i1" else word
    return code.cast("bitcast", widened, "float")


def from_storage(code: Assembly, raw: Register, word: Scalar) -> Register:
    if word == BOOL:
        return code.binary("icmp ne", code.cast("bitcast", raw, "i32"), integer(0))
    return code.cast("bitcast", raw, SCALARS[word])


def _row_length(code: Assembly) -> int:
    """Too few lanes make no tile to transpose, and move a word at a time."""
    return _ROW if code.lanes >= _ROW else 1


def _pointers(code: Assembly, words: int, base: Register, index: Register) -> list[Register]:
    indices = [code.extract(index, lane) for lane in range(index.lanes)] or [index]
    return [
        code.emit("ptr", 0, f"getelementptr [{words} x float], {base}, {wide}")
        for wide in [code.cast("zext", narrow, "i64") for narrow in indices]
    ]


def _column_pointers(code: Assembly, words: int, base: Register, index: Register) -> list[Register]:
    [first] = _pointers(code, words * code.lanes, base, index)
    return [code.offset(first, WORD_BYTES * code.lanes * word) for word in range(words)]


def _load_rows(code: Assembly, pointers: list[Register], start: int, count: int) -> list[Register]:
    rows = [code.offset(pointer, WORD_BYTES * start) for pointer in pointers]
    if count == 1:
        column = zero("float", code.lanes)
        for lane, row in enumerate(rows):
            column = code.insert(column, code.load("float", 0, row), lane)
        return [column]
    rows = [code.load("float", count, row, _WORD_ALIGNED) for row in rows]
    if count < _ROW:  # Index `count` selects poison.
        rows = [code.shuffle(row, None, [min(i, count) for i in range(_ROW)]) for row in rows]
    return _transpose(code, [_concatenate(code, rows[i::_ROW]) for i in range(_ROW)])[:count]


def _store_rows(
    code: Assembly, pointers: list[Register], start: int, columns: list[Register]
) -> None:
    if len(columns) == 1:
        rows = [code.extract(columns[0], lane) for lane in range(code.lanes)]
    else:
        tiles = _transpose(code, (columns * 2)[:_ROW])
        firsts = [(tiles[lane % _ROW], lane - lane % _ROW) for lane in range(code.lanes)]
        rows = [code.shuffle(tile, None, range(at, at + len(columns))) for tile, at in firsts]
    for pointer, row in zip(pointers, rows, strict=True):
        code.write(f"store {row}, {code.offset(pointer, WORD_BYTES * start)}{_WORD_ALIGNED}")


def _concatenate(code: Assembly, parts: list[Register]) -> Register:
    if len(parts) == 1:
        return parts[0]
    middle = len(parts) // 2
    low = _concatenate(code, parts[:middle])
    high = _concatenate(code, parts[middle:])
    return code.shuffle(low, high, range(2 * low.lanes))


def _transpose(code: Assembly, vectors: list[Register]) -> list[Register]:
    """Transpose each 4x4 tile of four vectors."""

    def in_each_tile(a: Register, b: Register, *order: int) -> Register:
        tiles = range(0, code.lanes, _ROW)
        return code.shuffle(a, b, [tile + i for tile in tiles for i in order])

    n = code.lanes
    columns = []
    for i in (0, 2):
        upper = in_each_tile(vectors[0], vectors[1], i, n + i, i + 1, n + i + 1)
        lower = in_each_tile(vectors[2], vectors[3], i, n + i, i + 1, n + i + 1)
        columns += [in_each_tile(upper, lower, j, j + 1, n + j, n + j + 1) for j in (0, 2)]
    return columns

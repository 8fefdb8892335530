"""The primitives of `Float8`, which takes one vector register, or two of half the width."""

from collections.abc import Callable

from sunlit.compiler.llvm.assembly import Assembly, Register, zero

WIDTH = 8


def _splat(code: Assembly, value: Register) -> Register:
    return code.broadcast(value, WIDTH)


def _from_bytes(code: Assembly, low: Register, high: Register) -> Register:
    words = code.insert(code.insert(zero("i32", 2), low, 0), high, 1)
    parts = code.emit("i8", WIDTH, f"bitcast {words} to <{WIDTH} x i8>")
    return code.cast("uitofp", parts, "float")


def _min(code: Assembly, a: Register, b: Register) -> Register:
    return code.select(code.binary("fcmp olt", b, a), b, a)


def _max(code: Assembly, a: Register, b: Register) -> Register:
    return code.select(code.binary("fcmp ogt", b, a), b, a)


def _bits_at_most(code: Assembly, a: Register, b: Register) -> Register:
    return code.bits(code.binary("fcmp ole", a, b))


OPERATORS: dict[str, Callable[..., Register]] = {
    "splat": _splat,
    "from_bytes": _from_bytes,
    "min": _min,
    "max": _max,
    "bits_at_most": _bits_at_most,
}

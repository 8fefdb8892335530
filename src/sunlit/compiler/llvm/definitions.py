"""Printed functions, and how they call each other.

A function takes only the words that it reads, and returns only those that it works out.
"""

import hashlib
from dataclasses import dataclass, replace

from sunlit.compiler.llvm.assembly import Assembly, Register, integer, zero
from sunlit.compiler.llvm.cells import Value

Outcome = int | Register | None
"""A word of a result: the place of the argument that it echoes, a constant, or else computed."""

# A stage is inlined after all if its lines are too few to hide the cost of a call.
_LINES_FOR_A_CALL = 700
_LINES_FOR_A_WORD = 25


@dataclass(frozen=True, eq=False)
class Definition:
    symbol: str
    has_effects: bool
    places: list[int]  # Of the words that it reads, among the mask and the arguments.
    parameters: Value
    outcomes: list[Outcome]
    computed: Value
    body: str
    declarations: list[str]
    calls: list["Definition"]
    size: int  # In lines, with all that it inlines.
    is_stage: bool = False

    @property
    def header(self) -> str:
        parameters = ", ".join(map(str, self.parameters))
        return f"{_bundle_name(self.computed)} {self.symbol}({parameters})"

    @property
    def prototype(self) -> str:
        kinds = ", ".join(word.type for word in self.parameters)
        return f"declare {_bundle_name(self.computed)} {self.symbol}({kinds}) #0"

    @property
    def is_worth_a_call(self) -> bool:
        passed = sum(word.lanes > 0 for word in self.parameters + self.computed)
        return self.size > _LINES_FOR_A_CALL + _LINES_FOR_A_WORD * passed

    def call(self, code: Assembly, words: Value) -> Value:
        """`words` are the mask and the arguments. An echo is as wide as it came."""
        pairs = zip(self.places, self.parameters, strict=True)
        arguments = [code.broadcast(words[place], word.lanes) for place, word in pairs]
        if self.is_stage:
            arguments = [_widened(code, word) for word in arguments]
        found = iter(self._call_with(code, arguments))
        return [
            words[outcome] if isinstance(outcome, int) else outcome or next(found)
            for outcome in self.outcomes
        ]

    def _call_with(self, code: Assembly, arguments: Value) -> Value:
        bundle = _declare_bundle(code, self.computed)
        instruction = f"call {bundle} {self.symbol}({', '.join(map(str, arguments))})"
        if not self.computed:
            if self.has_effects:
                code.write(instruction)
            return []
        result = code.emit(bundle, 0, instruction)
        if self.has_effects:
            code.write(f"; Keeps {result.name}")
        found = [
            code.emit(*word[:2], f"extractvalue {result}, {position}")
            for position, word in enumerate(self.computed)
        ]
        if not self.is_stage:
            return found
        return [_narrowed(code, *pair) for pair in zip(found, self.calls[0].computed, strict=True)]

    def as_stage(self, symbol: str, lanes: int) -> "Definition":
        """A function around this one that other modules can call.

        Its bools are words, since LLVM's calling conventions handle vectors of bits badly.
        """
        code = Assembly(lanes)
        parameters = [
            code.register("i32" if word.element == "i1" else word.element, word.lanes)
            for word in self.parameters
        ]
        pairs = zip(parameters, self.parameters, strict=True)
        found = self._call_with(code, [_narrowed(code, *pair) for pair in pairs])
        computed = [_widened(code, word) for word in found]
        write_return(code, computed)
        return replace(
            self, symbol=symbol, parameters=parameters, computed=computed,
            body=code.listing.pruned()[0], declarations=[*code.declarations], calls=[self], size=0,
            is_stage=True,
        )  # fmt: skip


def write_return(code: Assembly, computed: Value) -> None:
    bundle = zero(_declare_bundle(code, computed))
    for position, word in enumerate(computed):
        bundle = code.emit(bundle.element, 0, f"insertvalue {bundle}, {word}, {position}")
    code.write(f"ret {bundle}" if computed else "ret void")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _widened(code: Assembly, word: Register) -> Register:
    return code.cast("sext", word, "i32") if word.element == "i1" else word


def _narrowed(code: Assembly, word: Register, original: Register) -> Register:
    return code.binary("icmp slt", word, integer(0)) if original.element == "i1" else word


def _bundle_name(computed: Value) -> str:
    return f"%bundle.{digest(*(word.type for word in computed))}" if computed else "void"


def _declare_bundle(code: Assembly, computed: Value) -> str:
    name = _bundle_name(computed)
    if computed:
        code.declare(f"{name} = type {{{', '.join(word.type for word in computed)}}}")
    return name

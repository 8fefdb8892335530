"""Printed functions, and how they call each other.

A function takes only the words that it reads, and returns only those that it works out.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from sunlit.compiler.llvm.assembly import Assembly, Register, zero
from sunlit.compiler.llvm.cells import Value

Outcome = int | Register | None
"""A word of a result: the place of the argument that it echoes, a constant, or else computed."""


@dataclass(frozen=True, eq=False)
class Definition:
    """Its symbol changes whenever its callers' code must: for a stage, not with its body."""

    symbol: str
    is_stage: bool
    size: int  # In lines, with all that it inlines.
    has_effects: bool
    places: list[int]  # Of the words that it reads, among the mask and the arguments.
    parameters: Value
    outcomes: list[Outcome]
    computed: Value
    body: str
    declarations: list[str]
    callees: list["Definition"]

    @property
    def header(self) -> str:
        return f"{_bundle_name(self.computed)} {self.symbol}({_listed(self.parameters)})"

    @property
    def prototype(self) -> str:
        kinds = ", ".join(word.type for word in self.parameters)
        return f"declare {_bundle_name(self.computed)} {self.symbol}({kinds}) #0"

    def call(self, code: Assembly, words: Value) -> Value:
        """`words` are the mask and the arguments. An echo is as wide as it came."""
        arguments = _listed([words[place] for place in self.places])
        bundle = _declare_bundle(code, self.computed)
        instruction = f"call {bundle} {self.symbol}({arguments})"
        found = []
        if self.computed:
            result = code.emit(bundle, 0, instruction)
            for position, word in enumerate(self.computed):
                found.append(code.emit(*word[:2], f"extractvalue {result}, {position}"))
            if self.has_effects:
                code.write(f"; Keeps {result.name}")
        elif self.has_effects:
            code.write(instruction)
        rest = iter(found)
        return [
            words[outcome] if isinstance(outcome, int) else outcome or next(rest)
            for outcome in self.outcomes
        ]


def write_return(code: Assembly, computed: Value) -> None:
    bundle = zero(_declare_bundle(code, computed))
    for position, word in enumerate(computed):
        bundle = code.emit(bundle.element, 0, f"insertvalue {bundle}, {word}, {position}")
    code.write(f"ret {bundle}" if computed else "ret void")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _listed(words: Sequence[Register]) -> str:
    return ", ".join(map(str, words))


def _bundle_name(computed: Value) -> str:
    return f"%bundle.{digest(*(word.type for word in computed))}" if computed else "void"


def _declare_bundle(code: Assembly, computed: Value) -> str:
    name = _bundle_name(computed)
    if computed:
        code.declare(f"{name} = type {{{', '.join(word.type for word in computed)}}}")
    return name

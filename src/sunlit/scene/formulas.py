"""What arithmetic on textures makes."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from sunlit.errors import SceneError
from sunlit.scene import checks
from sunlit.scene.inputs import Texture

OPERATORS = "+", "-", "*", "/", "**", "abs"
MAX_TERMS = 8192

_constant = checks.color(checks.MAX_RADIANCE, low=-checks.MAX_RADIANCE)


class Step(NamedTuple):
    """An operation on two earlier terms of a formula, by their places."""

    operator: str
    first: int
    second: int


Term: TypeAlias = Step | Texture | tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Formula(Texture):
    """Textures, colours and the steps that combine them. Its value is that of the last.

    It is a list and not a tree, so that nothing has to recurse along a long chain of operators.
    """

    tag = "Formula"

    terms: tuple[Term, ...]

    def _operands(self) -> Iterable[object]:
        return (each for each in self.terms if isinstance(each, Texture))


def combined(operator: str, first: object, second: object) -> Any:
    """A `Formula`, or `NotImplemented` if an operand is no texture, number or colour."""
    kinds = Texture, numbers.Real, tuple, list, np.ndarray
    if not (isinstance(first, kinds) and isinstance(second, kinds)):
        return NotImplemented
    left = _terms_of(first)
    right = _terms_of(second)
    is_swapped = len(right) > len(left)
    terms, places = _merged(right, left) if is_swapped else _merged(left, right)
    if len(terms) >= MAX_TERMS:
        raise SceneError(f"arithmetic on textures passes the limit of {MAX_TERMS:,} terms")
    return Formula((*terms, Step(operator, *(places[::-1] if is_swapped else places))))


def _terms_of(operand: object) -> tuple[Term, ...]:
    if isinstance(operand, Formula):
        return operand.terms
    return (operand if isinstance(operand, Texture) else _constant("an operand", operand),)


def _merged(base: tuple[Term, ...], added: tuple[Term, ...]) -> tuple[list[Term], tuple[int, int]]:
    """The terms of both, with those that they share once, and the place of each one's value."""
    terms = [*base]
    known = dict(zip(base, range(len(base)), strict=True))
    places: list[int] = []
    for term in added:
        if isinstance(term, Step):
            term = Step(term.operator, places[term.first], places[term.second])
        if term not in known:
            known[term] = len(terms)
            terms.append(term)
        places.append(known[term])
    return terms, (len(base) - 1, places[-1])

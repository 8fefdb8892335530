"""The operations of arithmetic on textures."""

from collections.abc import Callable
from typing import Any

from sunlit.kernels.textures.operations import calculate
from sunlit.pack.slots import Slot
from sunlit.pack.texture_code import Node, number_slot
from sunlit.scene.formulas import OPERATORS, Formula, Step
from sunlit.scene.inputs import Texture


def lower_formula(formula: Formula, lower: Callable[[Any], Node | Slot]) -> Node | Slot:
    """`lower` gives the node of a texture, or the slot of a colour."""
    nodes: list[Node | Slot] = []
    for term in formula.terms:
        if isinstance(term, Step):
            operator = number_slot(OPERATORS.index(term.operator))
            nodes.append(Node(calculate, (nodes[term.first], nodes[term.second], operator)))
        else:
            nodes.append(lower(term))
    return nodes[-1]


def is_linear(formula: Formula) -> bool:
    """Whether the mean of each image gives the mean of its values, so that MIP levels will do."""
    for step in (each for each in formula.terms if isinstance(each, Step)):
        varies = isinstance(formula.terms[step.second], Step | Texture)
        if step.operator in ("**", "abs") or (step.operator == "/" and varies):
            return False
        if step.operator == "*" and step.first == step.second:
            return False
    return True

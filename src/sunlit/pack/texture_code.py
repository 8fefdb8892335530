"""From graphs of operations to instructions for the kernels' interpreter."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from sunlit.compiler.language import Buffer, Flag, Kernel
from sunlit.compiler.types import dtype_of
from sunlit.errors import SceneError
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.textures.graphs import OPERATIONS, REGISTERS
from sunlit.kernels.textures.operations import constant
from sunlit.kernels.textures.records import Instruction, Operand
from sunlit.pack.slots import CaseNumbers, Slot


@dataclass(frozen=True, eq=False)
class Node:
    operation: Kernel
    operands: tuple["Node | Slot", ...]

    @property
    def children(self) -> list["Node"]:
        return [*dict.fromkeys(each for each in self.operands if isinstance(each, Node))]


def number_slot(x: float) -> Slot:
    return float(x), 0, 0, 0


def as_node(graph: Node | Slot) -> Node:
    return graph if isinstance(graph, Node) else Node(constant, (graph,))


class Program:
    def __init__(self) -> None:
        self._code: list[tuple[Kernel, int, int, int]] = []
        self._operands: list[tuple[int, Slot]] = []

    def add(self, graph: Node | Slot) -> int:
        """Append a texture's instructions, and return the index of the first."""
        root = as_node(graph)
        start = len(self._code)
        order = _schedule(root)
        last_reader = {child: node for node in order for child in node.children}
        free = [*reversed(range(REGISTERS))]
        held: dict[Node, int] = {}
        for node in order:
            first_operand = len(self._operands)
            for each in node.operands:
                self._operands.append(
                    (held[each], (0, 0, 0, 0)) if isinstance(each, Node) else (NONE, each)
                )
            free += [held.pop(child) for child in node.children if last_reader[child] is node]
            if not free:
                raise SceneError(
                    f"a texture needs more than {REGISTERS} values at once; simplify it"
                )
            held[node] = NONE if node is root else free.pop()
            self._code.append((node.operation, held[node], first_operand, len(node.operands)))
        return start

    def uses(self, operations: Collection[Kernel]) -> bool:
        return any(operation in operations for operation, *_ in self._code)

    def flags(self) -> set[Flag]:
        return self._cases().flags()

    def buffers(self) -> tuple[Buffer[Instruction], Buffer[Operand]]:
        cases = self._cases()
        rows = [(cases.of(operation), *rest) for operation, *rest in self._code]
        code = np.array(rows, dtype_of(Instruction))
        return Buffer(code), Buffer(np.array(self._operands, dtype_of(Operand)))

    def _cases(self) -> CaseNumbers:
        return CaseNumbers(OPERATIONS, (operation for operation, *_ in self._code))


def _schedule(root: Node) -> list[Node]:
    """Each node comes once. Deeper operands go first, so that few values wait at a time."""
    heights: dict[Node, int] = {}
    for node in _post_order(root, {}):
        heights[node] = 1 + max((heights[child] for child in node.children), default=0)
    return _post_order(root, heights)


def _post_order(root: Node, heights: dict[Node, int]) -> list[Node]:
    done: dict[Node, None] = {}
    stack = [root]
    while stack:
        if waiting := [child for child in stack[-1].children if child not in done]:
            stack.append(max(waiting, key=lambda child: heights.get(child, 0)))
        else:
            done[stack.pop()] = None
    return [*done]

"""Finding a kernel's source, and pointing at mistakes in it."""

import ast
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any

from sunlit.compiler.language import LAP_WORK, LINES, RATIONED, SERIAL, STAGE

_parsing = threading.Lock()  # Python 3.11's parser can fail if two threads run it at once.


class CompileError(Exception):
    """A kernel steps outside the language. The message shows the file, the line and the code."""


class Rejected(Exception):  # noqa: N818
    """Why a construct is not allowed, before it is known where the construct stands."""


class Source:
    """The syntax tree of one kernel, as it was when it was defined."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.file = function.__code__.co_filename
        self.is_serial = hasattr(function, SERIAL)
        self.is_stage = hasattr(function, STAGE)
        self.is_rationed = hasattr(function, RATIONED)
        self.lap_work: int = getattr(function, LAP_WORK, 0)
        self._lines: list[str] = getattr(function, LINES, [])
        tree = _functions_by_first_line("".join(self._lines)).get(function.__code__.co_firstlineno)
        if tree is None or tree.name != function.__code__.co_name:
            raise CompileError(f"{self.file}: cannot find the source of {function.__name__}")
        self.tree = tree

    def assigns_once(self, name: str) -> bool:
        names = (node for node in ast.walk(self.tree) if isinstance(node, ast.Name))
        return sum(node.id == name and isinstance(node.ctx, ast.Store) for node in names) == 1

    def site(self, node: ast.expr | ast.stmt) -> str:
        return f"{self.file}:{node.lineno}"

    def error(self, node: ast.expr | ast.stmt, reason: object) -> CompileError:
        line = self._lines[node.lineno - 1].rstrip()
        return CompileError(f"{self.site(node)}: {reason}\n{line}\n{' ' * node.col_offset}^")


@functools.cache
def parse(text: str) -> ast.Module:
    with _parsing:
        return ast.parse(text)


@functools.cache
def _functions_by_first_line(text: str) -> dict[int, ast.FunctionDef]:
    return {
        node.decorator_list[0].lineno: node
        for node in _statements(parse(text))
        if isinstance(node, ast.FunctionDef) and node.decorator_list
    }


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """At any depth. Expressions, which are most of a file, hold no `def`."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)

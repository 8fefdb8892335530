"""Finding a Python function's source, and pointing at mistakes in it."""

import ast
import functools
import linecache
import sysconfig
import zlib
from types import FunctionType

from sunlit.compiler.language import LINES
from sunlit.compiler.source import parse
from sunlit.errors import ShaderError

Located = ast.expr | ast.stmt | ast.arg


SCOPE = "__shader_scope__"
"""A decorated function keeps the variables that were around it under this name."""

_LIBRARIES = tuple(sysconfig.get_path(each) for each in ("stdlib", "purelib", "platlib"))


def package_of(thing: object) -> str:
    return (getattr(thing, "__module__", None) or "").partition(".")[0]


def is_ours(thing: object) -> bool:
    return package_of(thing) == "sunlit"


def is_installed(file: str) -> bool:
    return file.startswith(_LIBRARIES)


class Source:
    """The syntax tree of a function, as it was when Sunlit first met it or its neighbour."""

    def __init__(self, function: FunctionType, caller: "Source | None" = None) -> None:
        code = function.__code__
        self.function = function
        self.file = code.co_filename
        self._lines = _lines_of(function, caller)
        tree = _find("".join(self._lines), code.co_name, code.co_firstlineno)
        if tree is None:
            raise ShaderError(_missing(function, self._lines), self.file, code.co_firstlineno)
        self.tree = tree

    @functools.cached_property
    def text(self) -> str:
        """What it does: without its name, place, comments, annotations, defaults and layout."""
        arguments = self.tree.args
        names = [each.arg for each in arguments.posonlyargs + arguments.args + arguments.kwonlyargs]
        body = self.tree.body[ast.get_docstring(self.tree) is not None :]
        return "\n".join([*names, *map(ast.unparse, body)])

    def defines(self, name: str) -> bool:
        """Whether its file gives this global name a value, though perhaps not yet."""
        for node in parse("".join(self._lines)).body:
            targets = node.targets if isinstance(node, ast.Assign) else [node]
            if any(name in (getattr(x, "name", None), getattr(x, "id", None)) for x in targets):
                return True
        return False

    def number_of(self, node: Located, reason: str) -> int:
        """A positive name for a mistake at a node, which stays the same if the function moves."""
        place = next((i for i, each in enumerate(ast.walk(self.tree)) if each is node), -1)
        return zlib.crc32(f"{self.text}{place}{reason}".encode()) >> 1 or 1

    def error(self, node: Located, reason: object) -> ShaderError:
        line = self._lines[node.lineno - 1].rstrip()
        column = len(line.encode()[: node.col_offset].decode(errors="ignore"))
        indent = "".join(each if each == "\t" else " " for each in line[:column])
        message = f"{self.file}:{node.lineno}: {reason}\n{line}\n{indent}^"
        return ShaderError(message, self.file, node.lineno)


def _lines_of(function: FunctionType, caller: Source | None) -> list[str]:
    """They are kept, since the file may be edited while the function stays as it is."""
    if not hasattr(function, LINES):
        file = function.__code__.co_filename
        if caller and caller.file == file and caller.function.__globals__ is function.__globals__:
            lines = caller._lines
        else:
            linecache.checkcache(file)
            lines = linecache.getlines(file, function.__globals__)
        setattr(function, LINES, lines)
    return getattr(function, LINES)  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=1024)
def _find(text: str, name: str, first_line: int) -> ast.FunctionDef | None:
    try:
        module = parse(text)
    except SyntaxError:
        return None
    functions = (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef))
    return {(each.name, _first_line(each)): each for each in functions}.get((name, first_line))


def _first_line(function: ast.FunctionDef) -> int:
    return function.decorator_list[0].lineno if function.decorator_list else function.lineno


def _missing(function: FunctionType, lines: list[str]) -> str:
    code = function.__code__
    place = f"{code.co_filename}:{code.co_firstlineno}"
    if code.co_name == "<lambda>":
        return f"{place}: a shader and its helpers need a def, and cannot be lambdas"
    if lines:
        return f"{place}: there is no plain def of {code.co_name} here; has the file been edited?"
    return (
        f"{place}: Python kept no source for {code.co_name}, so it cannot be compiled. "
        "Define it in a file or a plain notebook cell, and not at the plain prompt, in a string "
        "or under %%time"
    )

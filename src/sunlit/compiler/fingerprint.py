"""Telling whether a kernel has changed, far more quickly than by translating it.

A fingerprint covers just what translation reads: each kernel's text as it was when it was defined,
its types, and the present values of the global names in it. Nothing is read from disk after import.
"""

import ast
import enum
import hashlib
import typing
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from sunlit.compiler.guests import Guest
from sunlit.compiler.language import LINES, ROLE, Cases, Flag, Kernel, Switch, Vector
from sunlit.compiler.source import Source
from sunlit.compiler.types import class_hints

_COMPILER = hashlib.sha256(
    b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))
).digest()

_PLAIN = {float, int, bool, str}  # Most things are, and the tests for the others are slow.


def fingerprint(entry: Kernel, flags: Collection[Flag]) -> str:
    """A hash of the compiler, the flags, and all that `entry` calls or names."""
    ordered = sorted(flags, key=lambda flag: flag.name)
    return _Description((_COMPILER, entry, *ordered)).digest()


def source_digest(function: Kernel) -> str:
    """A hash of a user's kernel that lasts: Sunlit's own kernels count by their names alone.

    Its name, place, comments and layout do not count.
    """
    return _LastingDescription(function).digest()


def _function_hints(function: Kernel) -> dict[str, Any]:
    """Resolving them is slow, and classes need none."""
    hints: dict[str, Any] = function.__annotations__
    is_resolved = all(isinstance(hint, type) for hint in hints.values())
    return hints if is_resolved else typing.get_type_hints(function)


class _Description:
    def __init__(self, subject: object) -> None:
        self._seen: dict[int, int] = {}
        self._texts: dict[int, str] = {}
        self._parts: list[object] = []
        self._add(subject)

    def digest(self) -> str:
        return hashlib.sha256(repr(self._parts).encode()).hexdigest()

    def _add(self, thing: Any) -> None:
        if id(thing) in self._seen:
            self._parts.append(self._seen[id(thing)])
        elif type(thing) in _PLAIN:
            self._parts.append((type(thing).__name__, thing))
        elif type(thing) is Flag:
            self._parts.append(("Flag", thing.name))
        elif type(thing) is type and thing.__module__ == "builtins":
            self._parts.append((thing.__module__, thing.__qualname__))
        elif isinstance(thing, Guest):
            self._add(thing.description)
        elif typing.get_origin(thing):
            self._add((typing.get_origin(thing), *typing.get_args(thing)))
        elif callable(thing) and ROLE in getattr(thing, "__dict__", ()):
            self._seen[id(thing)] = len(self._seen)
            self._add_definition(thing)
        elif isinstance(thing, tuple):
            self._parts.append(("tuple", len(thing)))
            for each in thing:
                self._add(each)
        elif isinstance(thing, Switch | Cases) or hasattr(type(thing), ROLE):
            self._add((type(thing), *vars(thing).values()))
        elif isinstance(thing, enum.EnumType):
            self._parts.append([*thing.__members__.items()])
        elif hasattr(thing, "__qualname__"):
            self._parts.append((thing.__module__, thing.__qualname__))
        else:
            self._parts.append((type(thing).__name__, thing))

    def _add_definition(self, thing: Any) -> None:
        if isinstance(thing, type):
            self._parts.append((getattr(thing, ROLE), thing.__name__, issubclass(thing, Vector)))
            named = [*class_hints(thing).items()]
        else:
            self._parts.append(self._text(thing))
            named = [*_function_hints(thing).items()]
            scope = thing.__globals__
            named += [(name, scope[name]) for name in self._names(thing) if name in scope]
        self._parts.append([name for name, _ in named])
        for _, value in named:
            self._add(value)

    def _names(self, function: Kernel) -> Iterable[str]:
        return function.__code__.co_names

    def _text(self, function: Kernel) -> object:
        lines = getattr(function, LINES)
        if id(lines) not in self._texts:
            self._texts[id(lines)] = hashlib.sha256("".join(lines).encode()).hexdigest()
        return (
            function.__code__.co_filename,
            function.__code__.co_firstlineno,
            self._texts[id(lines)],
        )


class _LastingDescription(_Description):
    def _add_definition(self, thing: Any) -> None:
        if thing.__module__.startswith("sunlit."):
            self._parts.append(thing.__name__)
        else:
            super()._add_definition(thing)

    def _names(self, function: Kernel) -> Iterable[str]:
        nodes = (node for line in Source(function).tree.body for node in ast.walk(line))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        return sorted(names.difference(function.__code__.co_varnames))

    def _text(self, function: Kernel) -> object:
        tree = Source(function).tree
        return [*map(ast.unparse, tree.body[ast.get_docstring(tree) is not None :])]

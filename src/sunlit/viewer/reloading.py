"""Renewing a scene's shaders from their saved files, without running the programs in those.

Only definitions are run: a shader's own, and the functions, imports and constants that it names.
A constant is worked out again only if its text has changed, or something that it is made from. All
this happens in copies of the modules, so the user's program sees none of it.
"""

import ast
import builtins
import dataclasses
import importlib.util
import inspect
import linecache
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

from sunlit.compiler.source import parse
from sunlit.errors import SceneError
from sunlit.scene.scene import Scene
from sunlit.shaders import source_files

Namespace: TypeAlias = dict[str, Any]

_IMPORTS = ast.Import, ast.ImportFrom
_BLOCKS = ast.FunctionDef, ast.ClassDef
_ASSIGNMENTS = ast.Assign, ast.AnnAssign, ast.AugAssign
_MAIN = "__name__ == '__main__'"


class Reloader:
    """Each reading starts from the scene as it was given, and from its files as they were then."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._texts: dict[Path, bytes] = {}
        self._note(scene)

    def files(self) -> list[Path]:
        return [*self._texts]

    def scene(self) -> Scene:
        if all(file.read_bytes() == text for file, text in self._texts.items()):
            return self._scene
        scene: Scene = _with_kinds(self._scene, self._renewed)
        self._note(scene)
        return scene

    def _note(self, scene: Scene) -> None:
        self._texts = {file: file.read_bytes() for file in source_files(scene)} | self._texts

    def _renewed(self, kind: type) -> type:
        function: FunctionType | None = getattr(vars(kind).get("shader"), "function", None)
        if function is None or (file := _file_of(function.__code__.co_filename)) not in self._texts:
            return kind
        *outer, name = function.__qualname__.split(".<locals>.")
        namespace = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
        namespace.pop(name, None)
        self._define(file, outer, {name}, namespace, ())
        renewed = namespace.get(name)
        if not (isinstance(renewed, type) and hasattr(renewed, "shader")):
            raise SceneError(f"{file} no longer has the shader {name}, which the scene uses")
        return renewed

    def _define(
        self, file: Path, outer: list[str], wanted: set[str], namespace: Namespace,
        importers: tuple[Path, ...],
    ) -> None:  # fmt: skip
        """Bring some names up to date. They may be local to the `outer` functions."""
        linecache.cache.pop(str(file), None)
        statements = _needed([*_definitions(_tree(file, file.read_bytes()), outer)], wanted)
        mentioned = {name for each in statements for name in _mentioned(each)} | wanted

        def import_(*arguments: Any) -> ModuleType:
            return self._copy(builtins.__import__(*arguments), mentioned, (*importers, file))

        def run(statement: ast.stmt) -> None:
            module = ast.Module([statement], [])
            exec(compile(module, str(file), "exec", _future_flags(namespace)), namespace)

        before = dict(namespace)
        namespace["__builtins__"] = vars(builtins) | {"__import__": import_}
        for each in statements:
            if isinstance(each, _IMPORTS):
                run(each)
        stale = {name for name, value in namespace.items() if before.get(name) is not value}
        first = _tree(file, self._texts.setdefault(file, file.read_bytes()))
        known = {*map(ast.dump, _definitions(first, outer))}
        stale |= {
            name for each in statements if ast.dump(each) not in known for name in _bound(each)
        }
        stale = _spread(stale, statements, _read, _bound)
        for each in statements:
            is_due = _bound(each) & stale or _bound(each) - namespace.keys()
            if isinstance(each, _BLOCKS) or (isinstance(each, _ASSIGNMENTS) and is_due):
                run(each)

    def _copy(
        self, module: ModuleType, wanted: set[str], importers: tuple[Path, ...]
    ) -> ModuleType:
        """An up-to-date copy of a module that holds shaders or helpers, or of its package."""
        file = _file_of(getattr(module, "__file__", None))
        folders = map(Path, getattr(module, "__path__", ()))
        holds_one = any(each.is_relative_to(folder) for folder in folders for each in self._texts)
        if not (file in self._texts or holds_one):
            return module
        names = {name: f"{module.__name__}.{name}" for name in wanted}
        parts = {
            name: self._copy(sys.modules[whole], wanted, importers)
            for name, whole in names.items()
            if whole in sys.modules
        }
        copy = ModuleType(module.__name__)
        vars(copy).update(vars(module) | parts)
        if file.is_file() and file not in importers:
            self._define(file, [], wanted, vars(copy), importers)
        return copy


def _file_of(name: str | None) -> Path:
    return Path(name or "").absolute()


def _tree(file: Path, text: bytes) -> ast.Module:
    compile(text, file, "exec")  # So that a syntax error names the file.
    return parse(importlib.util.decode_source(text))


def _future_flags(namespace: Namespace) -> int:
    return int(getattr(namespace.get("annotations"), "compiler_flag", 0))


def _definitions(scope: Any, outer: list[str]) -> Iterator[ast.stmt]:
    """Those of a module, and then those of each function in `outer` within the one before."""
    body = [*_flat(scope.body)]
    yield from (each for each in body if isinstance(each, _IMPORTS + _BLOCKS + _ASSIGNMENTS))
    for each in body:
        if outer and isinstance(each, ast.FunctionDef) and each.name == outer[0]:
            yield from _definitions(each, outer[1:])


def _flat(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    for each in body:
        is_main = isinstance(each, ast.If) and ast.unparse(each.test) == _MAIN
        if isinstance(each, ast.With | ast.Try) or (isinstance(each, ast.If) and is_main):
            yield from _flat(each.body)
        else:
            yield each


def _needed(statements: list[ast.stmt], wanted: set[str]) -> list[ast.stmt]:
    names = _spread(wanted | {"*"}, statements, _bound, _read)
    return [each for each in statements if _bound(each) & names]


def _spread(
    names: set[str], statements: list[ast.stmt], cause: Callable[[ast.stmt], set[str]],
    effect: Callable[[ast.stmt], set[str]],
) -> set[str]:  # fmt: skip
    """With the `effect` of each statement whose `cause` has one of them, and so on."""
    links = [(cause(each), effect(each)) for each in statements]
    while more := {name for a, b in links if a & names for name in b} - names:
        names = names | more
    return names


def _bound(statement: ast.stmt) -> set[str]:
    if isinstance(statement, _BLOCKS):
        return {statement.name}
    if isinstance(statement, _IMPORTS):
        return {each.asname or each.name.partition(".")[0] for each in statement.names}
    return _names(statement, ast.Store)


def _read(statement: ast.stmt) -> set[str]:
    names = _names(statement, ast.Load)
    if not isinstance(statement, ast.FunctionDef):
        return names
    parameters = {each.arg for each in ast.walk(statement) if isinstance(each, ast.arg)}
    return (names - parameters - _names(statement, ast.Store)) | _names(statement.args, ast.Load)


def _mentioned(statement: ast.stmt) -> set[str]:
    """What it may take from another module."""
    nodes = [*ast.walk(statement)]
    attributes = {each.attr for each in nodes if isinstance(each, ast.Attribute)}
    imported = {each.name for each in nodes if isinstance(each, ast.alias)}
    return attributes | imported | _read(statement)


def _names(tree: ast.AST, context: type) -> set[str]:
    names = (each for each in ast.walk(tree) if isinstance(each, ast.Name))
    return {each.id for each in names if isinstance(each.ctx, context)}


def _with_kinds(root: Any, renewed: Callable[[type], type]) -> Any:
    """A copy with new classes. A field that was left at its default takes the new class's."""
    kinds: dict[type, type] = {}
    done: dict[int, Any] = {}

    def copy(thing: Any) -> Any:
        if isinstance(thing, tuple):
            parts = tuple(map(copy, thing))
            return thing if all(a is b for a, b in zip(parts, thing, strict=True)) else parts
        if dataclasses.is_dataclass(thing) and id(thing) not in done:
            done[id(thing)] = rebuilt(thing)
        return done.get(id(thing), thing)

    def rebuilt(thing: Any) -> Any:
        if (old := type(thing)) not in kinds:
            kinds[old] = renewed(old)
        fields = [each for each in dataclasses.fields(thing) if each.init]
        values = {each.name: copy(getattr(thing, each.name)) for each in fields}
        if kinds[old] is old:
            changes = {name: new for name, new in values.items() if new is not getattr(thing, name)}
            return dataclasses.replace(thing, **changes) if changes else thing
        given = {each.name for each in fields if getattr(thing, each.name) != each.default}
        kept = given & {each.name for each in dataclasses.fields(kinds[old])}
        return kinds[old](**{name: values[name] for name in kept})

    return copy(root)

"""Telling whether a kernel has changed, far more quickly than by translating it."""

import enum
import functools
import hashlib
import typing
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from sunlit.compiler.language import ROLE, Flag, Vector


def fingerprint(entry: Callable[..., None], flags: Collection[Flag]) -> str:
    """A hash of the compiler, the flags, and all that `entry` calls or names."""
    parts = [_compiler(), sorted(flag.name for flag in flags), *_describe(entry, {})]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@functools.cache
def _compiler() -> bytes:
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).digest()


def _describe(thing: Any, seen: dict[int, int]) -> Iterator[object]:
    is_definition = callable(thing) and ROLE in getattr(thing, "__dict__", ())
    if id(thing) in seen:
        yield seen[id(thing)]
    elif is_definition:
        seen[id(thing)] = len(seen)
        named = [*typing.get_type_hints(thing).items()]
        if code := getattr(thing, "__code__", None):
            yield (
                code.co_filename,
                code.co_firstlineno,
                code.co_code,
                code.co_consts,
                code.co_varnames,
            )
            named += [(name, thing.__globals__.get(name)) for name in code.co_names]
        else:
            yield issubclass(thing, Vector)
        for name, value in named:
            yield name
            yield from _describe(value, seen)
    elif typing.get_origin(thing):
        yield from _describe(typing.get_args(thing)[0], seen)
    elif isinstance(thing, enum.EnumType):
        yield [*thing]
    else:
        yield getattr(thing, "__qualname__", None) or (type(thing).__name__, thing)

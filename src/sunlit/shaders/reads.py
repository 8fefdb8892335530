"""All that a translation has read of the user's program: sources, and values from outside."""

import hashlib
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from sunlit.compiler.language import Vector
from sunlit.shaders.source import Source, is_ours

_DATA = bool, int, float, str, type(None), np.generic


class Reads:
    def __init__(self) -> None:
        self.files: dict[str, None] = {}
        self._texts: set[str] = set()
        self._values: dict[object, tuple[Callable[[], Any], object]] = {}

    def add_source(self, source: Source) -> None:
        if not is_ours(source.function):
            self.files[source.file] = None
            self._texts.add(source.text)

    def read(self, source: Source, label: str, fetch: Callable[[], Any]) -> Any:
        """What `fetch` gives. `label` tells it from the other things that this source reads."""
        thing = fetch()
        if not is_ours(source.function):
            self._values[source.function, label, _identity(thing)] = fetch, _state(thing)
            if (lasting := _lasting(thing, source)) is not None:
                self._texts.add(f"{source.text}\n{label} = {lasting}")
            if isinstance(thing, ModuleType) and _is_users(thing):
                self.files[str(thing.__file__)] = None
        return thing

    def are_current(self) -> bool:
        """Whether a translation would still read the same."""
        try:
            return all(_state(fetch()) == state for fetch, state in self._values.values())
        except (AttributeError, LookupError, NameError):
            return False

    def digest(self) -> str:
        """Stored checkpoints depend on it. Sunlit's own functions count by their names alone."""
        return hashlib.sha256(repr(sorted(self._texts)).encode()).hexdigest()


def _identity(thing: object) -> object:
    return repr(thing) if isinstance(thing, _DATA) else id(thing)


def _is_users(module: ModuleType) -> bool:
    package = module.__name__.partition(".")[0]
    return package not in ("sunlit", "math", "numpy", "dataclasses") and hasattr(module, "__file__")


def _state(thing: Any) -> object:
    """Equal for as long as the thing means the same. Lists and arrays may change in place."""
    if isinstance(thing, _DATA):
        return repr(thing)
    if isinstance(thing, list | tuple):
        return [*map(_state, thing)]
    if isinstance(thing, np.ndarray):
        return thing.dtype, thing.shape, thing.tobytes()
    if isinstance(thing, Vector):
        return thing
    return _Same(thing), thing.__code__ if isinstance(thing, FunctionType) else None


class _Same:
    def __init__(self, thing: object) -> None:
        self._thing = thing

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other._thing is self._thing

    def __hash__(self) -> int:
        return id(self._thing)


def _lasting(thing: Any, reader: Source) -> object:
    """`None` for what only holds other things, which count when they are read."""
    if isinstance(thing, _DATA):
        return repr(thing.item() if isinstance(thing, np.generic) else thing)
    if isinstance(thing, list | tuple):
        return [_lasting(each, reader) for each in thing]
    if isinstance(thing, Vector):
        return [*map(float, vars(thing).values())]
    if isinstance(thing, np.ndarray) and thing.dtype.kind in "biuf":
        numbers = thing.astype("<f4" if thing.dtype.kind == "f" else "<i8")
        return thing.shape, hashlib.sha256(numbers.tobytes()).hexdigest()
    function = getattr(getattr(thing, "shader", None), "function", thing)
    if isinstance(function, FunctionType) and not is_ours(function):
        if not function.__module__.startswith(("numpy", "dataclasses")):
            return Source(function, reader).text
    return getattr(thing, "__name__", None) if callable(thing) else None

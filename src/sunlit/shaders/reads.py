"""All that a translation has read of the user's program: sources, and values from outside."""

import hashlib
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from sunlit.compiler.language import Vector
from sunlit.shaders.source import Source, is_installed, is_ours

_DATA = bool, int, float, str, type(None), np.generic


class Reads:
    def __init__(self) -> None:
        self.files: dict[str, None] = {}
        self._meanings: dict[object, object] = {}  # In the order in which they were met.
        self._callables: dict[int, int] = {}
        self._values: dict[object, tuple[Callable[[], Any], object]] = {}

    def add_source(self, source: Source) -> None:
        if not is_ours(source.function):
            self._meanings[source.function] = source.text
            self._add_file(source.file)

    def read(self, source: Source, label: str, fetch: Callable[[], Any]) -> Any:
        """What `fetch` gives. `label` is how the source names it."""
        thing = fetch()
        key = source.function, label, repr(thing) if isinstance(thing, _DATA) else id(thing)
        if not is_ours(source.function):
            self._values[key] = fetch, _state(thing)
            if (meaning := self._meaning(thing)) is not None:
                self._meanings[key] = label, meaning
            if isinstance(thing, ModuleType) and thing.__name__.partition(".")[0] != "sunlit":
                self._add_file(getattr(thing, "__file__", None))
        return thing

    def are_current(self) -> bool:
        """Whether a translation would still read the same."""
        try:
            return all(_state(fetch()) == state for fetch, state in self._values.values())
        except (AttributeError, LookupError, NameError):
            return False

    def digest(self) -> str:
        """Stored checkpoints depend on it. Sunlit's own functions count by their names alone."""
        return hashlib.sha256(repr([*self._meanings.values()]).encode()).hexdigest()

    def _meaning(self, thing: Any) -> object:
        """`None` for what only holds other things, which count when they are read.

        A function counts by its name and its turn here, and by its source once it is called.
        """
        if isinstance(thing, _DATA):
            return repr(thing.item() if isinstance(thing, np.generic) else thing)
        if isinstance(thing, list | tuple):
            return [*map(self._meaning, thing)]
        if isinstance(thing, Vector):
            return [*map(float, vars(thing).values())]
        if isinstance(thing, np.ndarray) and thing.dtype.kind in "biuf":
            with np.errstate(over="ignore"):
                numbers = thing.astype("<f4" if thing.dtype.kind == "f" else "<i8")
            return thing.shape, hashlib.sha256(numbers.tobytes()).hexdigest()
        if not callable(thing):
            return None
        return getattr(thing, "__name__", ""), self._callables.setdefault(
            id(thing), len(self._callables)
        )

    def _add_file(self, file: str | None) -> None:
        if file and not is_installed(file):
            self.files[file] = None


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

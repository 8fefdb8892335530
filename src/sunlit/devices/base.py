"""What the rest of Sunlit asks of a device."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

from sunlit.compiler.language import Flag
from sunlit.kernels.buffers import View
from sunlit.pack.world import PackedScene

Trace: TypeAlias = Callable[[NDArray[Any]], NDArray[Any]]
"""Turns an array of `Assignment`s into an array of `Tally`s. Any thread may call it."""


class DeviceError(RuntimeError):
    """A device cannot start, or cannot hold the scene."""


class LoadedScene(Protocol):
    def look(self, view: View) -> Trace: ...


class Device(Protocol):
    name: str
    threads: int
    """How many calls to a `Trace` keep it busy."""

    def compile(self, flags: frozenset[Flag]) -> None:
        """Get the kernels ready for scenes with these flags."""

    def load(self, scene: PackedScene) -> LoadedScene: ...

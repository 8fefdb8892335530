"""Hearing of mistakes in users' shaders, and cutting their loops short."""

import functools
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TypeVar

from sunlit.compiler.language import Flag
from sunlit.kernels.textures.shaders import raise_fault, shaders_in

T = TypeVar("T")

_HALTED = -1


class FaultCell:
    """A device's `Textures.faults`. It is left alone unless a shader of the scene can fail."""

    def __init__(
        self, flags: Collection[Flag], read: Callable[[], int], write: Callable[[int], None]
    ) -> None:
        self._flags = flags
        self._read = read
        self._write = write
        self._can_fail = any(each.faults for each in shaders_in(flags))
        self._halts = 0
        if self._can_fail:
            write(0)

    def watched(self, launch: Callable[[T], None]) -> Callable[[T], None]:
        """It raises in place of giving results that a mistake or a halt has spoilt."""
        return functools.partial(self._watch, launch) if self._can_fail else launch

    def forgive(self) -> None:
        """Forget the mistake of a launch that does not count, while no other runs."""
        self._write(0)

    @contextmanager
    def halting(self) -> Iterator[None]:
        """Shaders leave their loops at once, while the caller waits for work that it drops."""
        if not self._can_fail:
            yield
            return
        self._write(_HALTED)
        try:
            yield
        finally:
            self._halts += 1
            self._write(0)

    def _watch(self, launch: Callable[[T], None], work: T) -> None:
        halts = self._halts
        launch(work)
        number = self._read()
        raise_fault(number, self._flags)
        if number or halts != self._halts:
            raise CancelledError

"""What the rest of Sunlit asks of a device."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag
from sunlit.devices.faults import FaultCell
from sunlit.kernels.learning.records import Brief, Cache, Log
from sunlit.kernels.photons.records import Aim, PhotonMap, Volley
from sunlit.kernels.transport.view import View
from sunlit.kernels.work import Tally, Work
from sunlit.pack.world import PackedScene

Trace: TypeAlias = Callable[[Work], None]
"""Fills in the work's tallies and its log. Any thread may call it."""
Fire: TypeAlias = Callable[[Volley], None]
"""Fills in a volley's buffers. Any thread may call it."""


class DeviceError(RuntimeError):
    """A device cannot start, or cannot hold the scene."""


def new_work(assignments: NDArray[Any]) -> Work:
    """For paths that take no notes."""
    tallies = types.zeros(Tally, len(assignments))
    briefs = types.zeros(Brief, len(assignments))
    return Work(Buffer(assignments), tallies, briefs, types.emptied(Log))


class LoadedScene(Protocol):
    """Each method compiles a kernel if it has not met these `flags` before."""

    faults: FaultCell

    def foresee(self, looking: frozenset[Flag], aiming: frozenset[Flag]) -> None:
        """Compile for `look` and `aim` side by side, if that is quicker than in turn."""

    def look(self, view: View, flags: frozenset[Flag], photons: PhotonMap, cache: Cache) -> Trace:
        """Get ready to trace camera paths."""

    def aim(self, view: View, flags: frozenset[Flag], aim: Aim) -> Fire:
        """Get ready to trace photons."""


class Device(Protocol):
    name: str
    threads: int
    """How many calls to a `Trace` keep it busy."""
    lanes: int
    """How many paths it takes to fill it."""

    def load(self, scene: PackedScene, earlier: Any = None) -> LoadedScene:
        """It shares what it can with an `earlier` one of this device's, which stays as it is."""

"""A scene on a GPU, in the child process. The functions at the end run there."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any, cast

from numpy.typing import NDArray

from sunlit.compiler.language import ROLE, Buffer
from sunlit.devices.base import DeviceError, Trace
from sunlit.devices.drivers import Card, Drivers
from sunlit.kernels.transport.view import View
from sunlit.pack.world import PackedScene
from sunlit.rendering.executors.auto.child import Child, Proxy
from sunlit.rendering.executors.auto.probe import are_finite
from sunlit.rendering.executors.base import Term, Traced, Turn
from sunlit.rendering.executors.local import LocalExecutor, new_sizer

_STRAY_DROPS = 3
_STRAY_SHARE = 1e-4  # Of a task's samples.


class RemoteScene:
    """It may be used once `loaded` has given its result."""

    def __init__(
        self, child: Child, drivers: Drivers, card: Card, scene: PackedScene, view: View,
        earlier: "RemoteScene | None",
    ) -> None:  # fmt: skip
        """Only what differs from the same child's `earlier` scene is sent."""
        self.card = card
        self.scene = scene
        changes = _changes(scene, earlier.scene) if earlier else scene
        before = earlier.executor if earlier else None
        self.executor: Proxy = child.make(_load, drivers, card, changes, view, before)
        self.loaded: Future[tuple[str, int, int]] = self.executor.call(_describe)
        self.turn_ended: Future[Any] = self.loaded
        self.is_suspended = False
        self._ended_shift: Proxy | None = None

    @property
    def lanes(self) -> int:
        return self.loaded.result()[2]

    @contextmanager
    def turn(self, term: Term, *, may_drop: bool) -> Iterator[Turn]:
        """Leaving it does not wait for the device. It `may_drop` samples if the CPU does too."""
        name, slots, lanes = self.loaded.result()
        shift = self.executor.child.make(_Shift, self.executor, term, may_drop, self._ended_shift)

        def submit(task: NDArray[Any]) -> Future[Traced]:
            return shift.call(_Shift.submit, task)

        try:
            yield Turn(submit, new_sizer(term, lanes), lambda: slots, name)
        finally:
            self.turn_ended = shift.call(_Shift.close)
            self._ended_shift = shift


def bytes_of(resources: Any) -> int:
    """In their buffers."""
    if isinstance(resources, Buffer):
        return resources.array.nbytes
    return sum(map(bytes_of, vars(resources).values())) if _has_buffers(resources) else 0


def _has_buffers(thing: Any) -> bool:
    return getattr(type(thing), ROLE, None) == "resources"


def _changes(scene: PackedScene, earlier: PackedScene) -> PackedScene:
    """With `None` for each buffer of the earlier scene, and its place for each of its meshes.

    Meshes thus keep their identity in the child, by which its tree is refitted.
    """

    def pruned(new: Any, old: Any) -> Any:
        if _has_buffers(new):
            return type(new)(*map(pruned, vars(new).values(), vars(old).values()))
        return None if isinstance(new, Buffer) and new.array is old.array else new

    places = {mesh: place for place, mesh in enumerate(earlier.stored.meshes)}
    meshes: list[Any] = [places.get(each, each) for each in scene.stored.meshes]
    stored = replace(scene.stored, meshes=meshes)
    return replace(scene, world=pruned(scene.world, earlier.world), stored=stored)


def _restored(changes: PackedScene, earlier: PackedScene) -> PackedScene:
    def grafted(new: Any, old: Any) -> Any:
        if _has_buffers(new):
            return type(new)(*map(grafted, vars(new).values(), vars(old).values()))
        return old if new is None else new

    sent = cast(list[Any], changes.stored.meshes)
    meshes = [earlier.stored.meshes[each] if isinstance(each, int) else each for each in sent]
    stored = replace(changes.stored, meshes=meshes)
    return replace(changes, world=grafted(changes.world, earlier.world), stored=stored)


def _load(
    drivers: Drivers, card: Card, changes: PackedScene, view: View, earlier: LocalExecutor | None
) -> LocalExecutor:
    scene = _restored(changes, earlier.scene) if earlier else changes
    return _Follower(scene, view, drivers.open(card), earlier)


def _describe(executor: LocalExecutor) -> tuple[str, int, int]:
    return executor.name, executor.slots(), executor.device.lanes


class _Follower(LocalExecutor):
    """It is given its plans, so it builds no kernel before a term needs it."""

    may_drop = True

    def _prepare(self, view: View) -> None:
        pass

    def timed(self, trace: Trace, term: Term, task: NDArray[Any]) -> Traced:
        """Kernels drop what is not finite, so any that is left shows a failing device."""
        traced = super().timed(trace, term, task)
        if not are_finite(traced.tallies):
            raise DeviceError("its samples are not all finite")
        dropped = traced.tallies["nonfinite"].sum()
        if not self.may_drop and dropped > _STRAY_DROPS + _STRAY_SHARE * traced.paths:
            # The driver is not blamed, as the CPU may not have come to this part of the picture.
            raise FloatingPointError("it drops samples that are not finite")
        return traced


class _Shift:
    """A turn, as the child has it."""

    def __init__(
        self, executor: _Follower, term: Term, may_drop: bool, earlier: "_Shift | None"
    ) -> None:
        if earlier:  # As it ends, it halts the scene's shaders.
            earlier._is_closed.wait()
        executor.may_drop = may_drop
        self._is_closed: threading.Event = threading.Event()
        self._stack = ExitStack()
        self._submit = self._stack.enter_context(executor.working_on(term))

    def submit(self, task: NDArray[Any]) -> Future[Traced]:
        return self._submit(task)

    def close(self) -> None:
        try:
            self._stack.close()
        finally:
            del self._submit  # It holds a round's photons.
            self._is_closed.set()

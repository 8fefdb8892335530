"""A renderer for someone who is watching: quick sketches, and pictures that show as they grow."""

import copy
import threading
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import Flag
from sunlit.kernels.transport.view import Quantity, View
from sunlit.pack.view import pack_view, view_flags
from sunlit.rendering.executors.base import Term
from sunlit.rendering.exposure import Exposure, Progress
from sunlit.rendering.film import Film
from sunlit.rendering.learning.course import Course
from sunlit.rendering.learning.terms import Tiling
from sunlit.rendering.passes import render_passes
from sunlit.rendering.progressive import expose
from sunlit.rendering.renderer import Renderer
from sunlit.rendering.result import Result
from sunlit.scene.camera import Camera
from sunlit.scene.framing import Outline
from sunlit.scene.scene import Scene

Passes: TypeAlias = dict[str, NDArray[Any]]
IsStale: TypeAlias = Callable[[], bool]
Watcher: TypeAlias = Callable[[Progress, Callable[[], Result | None]], None]
"""Gets the progress, and a way to the picture so far, which is `None` while it has gaps."""

_QUANTITIES = {"normal": Quantity.NORMAL, "albedo": Quantity.ALBEDO}


class Stale(Exception):  # noqa: N818
    """The work was dropped, since nobody wants its result any more."""


class LiveRenderer(Renderer):
    """Several threads may render at once, so one can sketch while another waits for the compiler.

    Each call takes the camera and the other settings from a scene `settings`, and all else from
    the renderer's own.
    """

    def __init__(self, scene: Scene, **hardware: Any) -> None:
        super().__init__(scene, **hardware)
        self._compiled: set[frozenset[Flag]] = set()
        self._updating = threading.Lock()  # All copies share these.

    def updated(self, scene: Scene, *, exact: bool = False) -> Self:
        """A renderer for another scene. This one stays as it is, with any renders under way."""
        other = copy.copy(self)
        with self._updating:
            other.update(scene, exact=exact)
        return other

    def outline(self) -> Outline:
        return self._prepared.outline

    def images(self) -> list[Path]:
        """The names of its image files, and of its sets of UDIM tiles."""
        return [*self._prepared.images]

    def sketch(
        self, settings: Scene, passes: Collection[str], is_stale: IsStale, *, is_urgent: bool
    ) -> Result:
        """One sample for each pixel, with no photons and nothing learned.

        If it is urgent, it does without what would have to be compiled: passes, or the solids that
        the camera is in.
        """
        camera, view = self._view(settings)
        if is_urgent and not self._is_compiled(view):
            outside = replace(view, camera=replace(view.camera, reach=0))
            view = outside if self._is_compiled(outside) else view
        if is_urgent:
            passes = [name for name in passes if self._is_compiled(_probing(view, name))]
        result = self._result(self._fill(view, 1, is_stale), Progress(), settings, camera)
        return replace(result, passes=self._passes(passes, camera, view, 1, is_stale))

    def probe(self, settings: Scene, names: Collection[str], spp: int, is_stale: IsStale) -> Passes:
        """The passes that `render` would give."""
        return self._passes(names, *self._view(settings), spp, is_stale)

    def refine(self, settings: Scene, watcher: Watcher, is_stale: IsStale) -> Result:
        """The picture that `render` would give."""
        camera, view = self._view(settings)
        film = Film(camera.width, camera.height)
        tiling = Tiling(camera.width, camera.height)
        course = Course(tiling, self._packed.world.lights, self._threads, None)

        def report(now: Progress) -> bool:
            def picture() -> Result | None:
                return self._result(film, now, settings, camera) if film.counts.all() else None

            watcher(now, picture)
            return is_stale()

        learned = None if view.is_plain else course
        done = expose(film, self._executor, view, settings.spp, None, report, learned)
        if done.fraction < 1:
            raise Stale
        return self._result(film, done, settings, camera)

    def denoised(self, result: Result, guides: Passes) -> Result:
        return self._denoised(result, guides)

    def with_names(self, result: Result) -> Result:
        """With those of the IDs in its passes."""
        return replace(result, names=self._id_names(result.passes))

    def _view(self, settings: Scene) -> tuple[Camera, View]:
        assert settings.camera is not None
        scene = replace(settings, environment=self.scene.environment)
        return settings.camera, pack_view(scene, settings.camera, self._packed)

    def _is_compiled(self, view: View) -> bool:
        return view_flags(view, self._packed.flags) in self._compiled

    def _fill(self, view: View, spp: int, is_stale: IsStale) -> Film:
        if is_stale():
            raise Stale
        film = Film(view.camera.width, view.camera.height)
        exposure = Exposure(film, self._executor, spp, None, lambda _: is_stale())
        exposure.fill(Term(view, None, None, False, spp), None)
        self._compiled.add(view_flags(view, self._packed.flags))
        if exposure.progress.fraction < 1:
            raise Stale
        return film

    def _passes(
        self, names: Collection[str], camera: Camera, view: View, spp: int, is_stale: IsStale
    ) -> Passes:
        def probe(view: View, spp: int) -> NDArray[np.float32]:
            return self._fill(view, spp, is_stale).rgb()

        return render_passes(names, self._packed, camera, view, spp, probe) if names else {}


def _probing(view: View, name: str) -> View:
    return replace(view, quantity=_QUANTITIES.get(name, Quantity.IDENTITY))

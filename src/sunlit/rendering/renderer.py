"""From a scene to a picture."""

import time
import warnings
from collections.abc import Callable
from typing import Unpack

from sunlit.devices import open_device
from sunlit.pack.view import pack_view
from sunlit.pack.world import pack_scene
from sunlit.rendering.film import Film
from sunlit.rendering.overrides import Overrides, override
from sunlit.rendering.progressive import Progress, expose
from sunlit.rendering.result import Result, Stats
from sunlit.scene import checks
from sunlit.scene.errors import SceneWarning
from sunlit.scene.scene import MAX_SPP, Scene

MAX_THREADS = 4096


class Renderer:
    """A scene loaded onto a device, to be rendered from any number of views.

    `device` is "auto" or "cpu". `threads` defaults to all cores.
    """

    def __init__(self, scene: Scene, *, device: str = "auto", threads: int | None = None) -> None:
        start = time.perf_counter()
        self.scene = checks.instance_of(Scene, "a Scene")("scene", scene)
        threads = checks.optional(checks.integer(1, MAX_THREADS))("threads", threads)
        self._device = open_device(device, threads)
        self._packed = pack_scene(scene)
        packed = time.perf_counter()
        self._device.compile(self._packed.flags)
        self._compile_seconds = time.perf_counter() - packed
        self._loaded = self._device.load(self._packed)
        self._load_seconds = time.perf_counter() - start - self._compile_seconds

    @property
    def device(self) -> str:
        """The kind of device in use, and its hardware."""
        return self._device.name

    def render(
        self,
        *,
        time_limit: float | None = None,
        progress: Callable[[Progress], bool | None] | None = None,
        **overrides: Unpack[Overrides],
    ) -> Result:
        """Render with the scene's settings, or with those given here.

        `time_limit` is in seconds, and without `spp` it alone ends the render. `progress` is
        called many times a second, and stops the render early by returning true.
        """
        time_limit = checks.optional(checks.number(0, exclusive=True))("time_limit", time_limit)
        if time_limit and overrides.get("spp") is None:
            overrides["spp"] = MAX_SPP
        scene = override(self.scene, **overrides)
        film = Film(scene.camera.width, scene.camera.height)
        trace = self._loaded.look(pack_view(scene, self._packed.origin))
        report = progress or (lambda _: False)
        done = expose(film, trace, self._device.threads, scene.spp, time_limit, report)
        if done.fraction >= 1 and not film.radiance.any():
            warnings.warn(f"the picture is black: {self._why_black(film)}", SceneWarning, 2)
        spp = float(film.counts.mean())
        stats = Stats(
            self.device,
            film.width,
            film.height,
            int(spp) if spp.is_integer() else spp,
            done.paths,
            done.rays,
            done.nonfinite_samples,
            self._load_seconds,
            self._compile_seconds,
            done.seconds,
        )
        return Result(film.rgb(), stats)

    def _why_black(self, film: Film) -> str:
        if not self._packed.has_light:
            return "the scene has no light"
        if not film.coverage.any():
            return "nothing is in the camera's view"
        return "no light reaches what the camera sees; lights shine from their front only"


def render(
    scene: Scene,
    *,
    device: str = "auto",
    threads: int | None = None,
    time_limit: float | None = None,
    progress: Callable[[Progress], bool | None] | None = None,
    **overrides: Unpack[Overrides],
) -> Result:
    """Render one picture. The arguments are those of `Renderer` and `Renderer.render`."""
    renderer = Renderer(scene, device=device, threads=threads)
    return renderer.render(time_limit=time_limit, progress=progress, **overrides)

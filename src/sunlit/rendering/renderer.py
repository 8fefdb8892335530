"""From a scene to a picture."""

import functools
import logging
import time
import warnings
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from sunlit.devices import open_device, resolve_auto
from sunlit.devices.base import DeviceError
from sunlit.kernels.buffers import View
from sunlit.pack.images import TextureBudget
from sunlit.pack.view import pack_view, view_flags
from sunlit.pack.world import pack_scene
from sunlit.rendering import denoising
from sunlit.rendering.film import Film
from sunlit.rendering.framing import DEFAULT_CAMERA, Outline
from sunlit.rendering.overrides import Overrides, override
from sunlit.rendering.passes import SPACES, in_camera_space, pass_names, render_passes
from sunlit.rendering.progressive import Progress, expose
from sunlit.rendering.result import Result, Stats
from sunlit.rendering.staging import stage
from sunlit.scene import checks
from sunlit.scene.camera import Camera
from sunlit.scene.errors import SceneWarning
from sunlit.scene.scene import MAX_SPP, Scene

MAX_THREADS = 4096

_log = logging.getLogger(__name__)


class Renderer:
    """A scene loaded onto a device, to be rendered from any number of views.

    `device` is "auto", "cpu", "opencl" or "opencl:N". `threads` defaults to all cores.
    """

    def __init__(
        self,
        scene: Scene,
        *,
        device: str = "auto",
        threads: int | None = None,
        textures: TextureBudget | None = None,
    ) -> None:
        start = time.perf_counter()
        self.scene: Scene = stage(checks.instance_of(Scene, "a Scene")("scene", scene))
        self._threads = checks.optional(checks.integer(1, MAX_THREADS))("threads", threads)
        self._outline = functools.cache(functools.partial(Outline, self.scene.objects))
        self._packed = pack_scene(self.scene, textures or TextureBudget())
        name = resolve_auto() if device == "auto" else device
        try:
            self._load(name)
        except DeviceError as error:
            if name == "cpu" or device != "auto":
                raise
            _log.warning("warning: %s\nUsing the CPU instead", error)
            self._load("cpu")
        self._load_seconds = time.perf_counter() - start - self._compile_seconds

    @property
    def device(self) -> str:
        """The kind of device in use, and its hardware."""
        return self._device.name

    @property
    def image_files(self) -> list[Path]:
        """The files that the scene's textures were read from."""
        return self._packed.image_files

    def camera(self, **overrides: Unpack[Overrides]) -> Camera:
        """The camera that `render` would use with these settings."""
        return override(self.scene, self._outline, **overrides)[1]

    def orbit(
        self, count: int, elevation: float = 18, **overrides: Unpack[Overrides]
    ) -> list[Camera]:
        """Cameras spaced evenly around the objects, `elevation` degrees above their centre."""
        count = checks.integer(1, 100_000)("count", count)
        elevation = checks.number(-90, 90)("elevation", elevation)
        return self._outline().orbit(self.camera(**overrides), count, elevation)

    def render(
        self,
        *,
        passes: str | Collection[str] = (),
        normal_space: str = "world",
        denoise: bool = False,
        time_limit: float | None = None,
        progress: Callable[[Progress], bool | None] | None = None,
        **overrides: Unpack[Overrides],
    ) -> Result:
        """Render with the scene's settings, or with those given here.

        `passes` may name "depth", "position", "id", "normal" and "albedo". `normal_space` is
        "world" or "camera". `time_limit` is in seconds, and without `spp` it alone ends the render.
        `progress` is called many times a second, and stops the render early by returning true.
        """
        names, normal_space = (
            pass_names(passes),
            checks.one_of(SPACES)("normal_space", normal_space),
        )
        time_limit = checks.optional(checks.number(0, exclusive=True))("time_limit", time_limit)
        if denoise:
            denoising.require()
        if time_limit and overrides.get("spp") is None:
            overrides["spp"] = MAX_SPP
        scene, camera = override(self.scene, self._outline, **overrides)
        view, film = (
            pack_view(scene, camera, self._packed.origin),
            Film(camera.width, camera.height),
        )
        done = self._expose(film, view, scene.spp, time_limit, progress)
        if done.fraction >= 1 and not film.radiance.any():
            warnings.warn(f"the picture is black: {self._why_black(film)}", SceneWarning, 2)

        rgb, guides = film.rgb(), ["albedo", "normal"] if denoise else []
        data = render_passes({*names, *guides}, self._packed, camera, view, scene.spp, self._probe)
        if denoise:
            rgb = denoising.denoise(rgb, data["albedo"], data["normal"])
        if "normal" in names and normal_space == "camera":
            data["normal"] = in_camera_space(data["normal"], camera)
        alpha = film.alpha() if scene.transparent else None
        result = Result(rgb, self._stats(film, done), camera, scene.view, alpha)
        return replace(
            result, passes={name: data[name] for name in names}, names=self._names(names)
        )

    def _load(self, name: str) -> None:
        self._device = open_device(name, self._threads)
        self._loaded = self._device.load(self._packed)
        start, view = (
            time.perf_counter(),
            pack_view(self.scene, DEFAULT_CAMERA, self._packed.origin),
        )
        self._loaded.look(view, view_flags(view))
        self._compile_seconds = time.perf_counter() - start

    def _expose(
        self,
        film: Film,
        view: View,
        spp: int,
        time_limit: float | None = None,
        progress: Callable[[Progress], bool | None] | None = None,
    ) -> Progress:
        trace = self._loaded.look(view, view_flags(view))
        return expose(film, trace, self._device, spp, time_limit, progress or (lambda _: False))

    def _probe(self, view: View, spp: int) -> NDArray[np.float32]:
        film = Film(view.camera.width, view.camera.height)
        self._expose(film, view, spp)
        return film.rgb()

    def _stats(self, film: Film, done: Progress) -> Stats:
        spp = float(film.counts.mean())
        return Stats(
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

    def _names(self, passes: Collection[str]) -> dict[str, dict[int, str]]:
        tables = {}
        if "id.object" in passes:
            tables["id.object"] = {i: each.name for i, each in enumerate(self.scene.objects, 1)}
        if "id.material" in passes:
            tables["id.material"] = dict(enumerate(self._packed.material_names, 1))
        return tables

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
    textures: TextureBudget | None = None,
    passes: str | Collection[str] = (),
    normal_space: str = "world",
    denoise: bool = False,
    time_limit: float | None = None,
    progress: Callable[[Progress], bool | None] | None = None,
    **overrides: Unpack[Overrides],
) -> Result:
    """Render one picture. The arguments are those of `Renderer` and `Renderer.render`."""
    return Renderer(scene, device=device, threads=threads, textures=textures).render(
        passes=passes, normal_space=normal_space, denoise=denoise, time_limit=time_limit,
        progress=progress, **overrides,
    )  # fmt: skip

"""From a scene to a picture."""

import copy
import functools
import os
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.workers import usable_cores
from sunlit.devices.base import DeviceError
from sunlit.files.destinations import check_destination
from sunlit.formats.subjects import Staging, Subject, as_scene, recast, take_staging
from sunlit.kernels.materials.records import SHADOW_CATCHER
from sunlit.kernels.media.records import MEDIA
from sunlit.kernels.transport.view import View
from sunlit.pack.anticipation import anticipate_edits
from sunlit.pack.images import TextureBudget
from sunlit.pack.view import pack_view
from sunlit.pack.world import PackedScene
from sunlit.rendering import denoising
from sunlit.rendering.checkpoints.autosaver import Autosaver
from sunlit.rendering.checkpoints.file import Checkpoint, resume
from sunlit.rendering.checkpoints.identity import ANONYMOUS, identify
from sunlit.rendering.continuity import LEAST_LOAD
from sunlit.rendering.darkness import warn_of_black
from sunlit.rendering.executors.base import Executor
from sunlit.rendering.executors.choice import open_executor
from sunlit.rendering.executors.cluster import Cluster, ClusterExecutor
from sunlit.rendering.exposure import Progress
from sunlit.rendering.fading import MAX_REACH, faded, surface_coverage
from sunlit.rendering.film import Film
from sunlit.rendering.flow.frames import NextFrame, flow_passes, next_frame
from sunlit.rendering.learning.course import Course
from sunlit.rendering.learning.terms import Tiling
from sunlit.rendering.passes import SPACES, in_camera_space, pass_names, render_passes, wants_flow
from sunlit.rendering.prepared import PreparedScene
from sunlit.rendering.progress_bars import following
from sunlit.rendering.progressive import expose
from sunlit.rendering.result import Result, Stats
from sunlit.scene import checks
from sunlit.scene.camera import Camera
from sunlit.scene.framing import DEFAULT_CAMERA
from sunlit.scene.layouts import Layout
from sunlit.scene.overrides import Overrides, override
from sunlit.scene.scene import MAX_SPP, Scene

MAX_THREADS = 4096

# For each triangle. A fresh load then adds about a tenth to the render's time.
_PATHS_TO_SETTLE = 10
PATHS_A_SECOND = 1e6  # A guess, for a render that has a time limit.

_seconds = checks.number(0, exclusive=True)


class _Loaded(NamedTuple):
    """All that an update replaces, in one step."""

    prepared: PreparedScene
    executor: Executor
    seconds: float


class Renderer:
    """A scene loaded onto a device, to be rendered from any number of views.

    `device` is "auto", "cpu", "opencl" or "opencl:N". `threads` defaults to all cores. `cluster` is
    a Dask scheduler's address or a `distributed.Client`, whose workers then do the rendering.

    `scene` may be anything that `as_scene` takes, such as a shape, a list or a file's name. `up`,
    `ground`, `environment` and `lights` take the place of its own, also after an update.
    """

    def __init__(
        self,
        scene: Subject,
        *,
        device: str = "auto",
        threads: int | None = None,
        textures: TextureBudget = TextureBudget(),
        cluster: Any = None,
        **staging: Unpack[Staging],
    ) -> None:
        start = time.perf_counter()
        threads = checks.optional(checks.integer(1, MAX_THREADS))("threads", threads)
        self._threads = threads or usable_cores()
        self._device = device, threads
        self._staging = staging
        self._paths = 0.0
        prepared = scene
        if not isinstance(scene, PreparedScene):
            prepared = PreparedScene(as_scene(scene, **staging), textures)
        self._cluster = None if cluster is None else Cluster(cluster)
        self._loaded = self._load(prepared, start)

    def update(self, scene: Subject, *, exact: bool = False) -> None:
        """Render `scene` from now on. Only what differs from the last one is loaded.

        Shapes alone take the place of the last scene's objects, and leave it the rest.

        Where things in a large scene have moved, the picture is that of a fresh load up to
        rounding. With `exact`, it is so to the bit, and the geometry may be loaded again for that.

        If the update fails, the renderer keeps the scene that it had. A render that is under way
        ends with the scene that it began with.
        """
        start = time.perf_counter()
        last = self._loaded
        scene = recast(last.prepared.scene, scene, **self._staging)
        prepared = PreparedScene(scene, last.prepared.budget, last.prepared, paths=self._paths)
        if exact and not prepared.packed.is_exact:
            self._take(self._load(prepared.afresh(), start))
        else:
            self._take(self._load(prepared, start, last.executor))

    def prepare_for_edits(self) -> None:
        """Study every mesh now, so that making a large one smooth or clear takes no time later."""
        anticipate_edits(self._packed)

    @property
    def scene(self) -> Scene:
        """The one that it was made with, or last updated to."""
        return self._prepared.scene

    @property
    def _prepared(self) -> PreparedScene:
        return self._loaded.prepared

    @property
    def _packed(self) -> PackedScene:
        return self._loaded.prepared.packed

    @property
    def _executor(self) -> Executor:
        return self._loaded.executor

    def _load(
        self, prepared: PreparedScene, start: float, earlier: Executor | None = None
    ) -> _Loaded:
        device, threads = self._device
        scene = prepared.scene
        executor: Executor
        if self._cluster:
            executor = ClusterExecutor(prepared.packed, self._cluster, device)
        else:
            view = pack_view(scene, scene.camera or DEFAULT_CAMERA, prepared.packed)
            if scene.camera is None:  # A framed one will be outside all solids.
                view = replace(view, camera=replace(view.camera, reach=0))
            executor = open_executor(prepared.packed, view, device, threads, earlier)
        return _Loaded(prepared, executor, time.perf_counter() - start - executor.compile_seconds)

    def _take(self, loaded: _Loaded) -> None:
        loaded.executor.compile_seconds += self.compile_seconds
        self._loaded = loaded

    def _settle(self, paths: float, has_checkpoint: bool) -> None:
        """A long render is worth a fresh load's trees, and a checkpoint needs its very picture."""
        self._paths = paths
        packed = self._packed
        is_long = paths >= _PATHS_TO_SETTLE * max(len(packed.world.geometry.triangles), LEAST_LOAD)
        if not packed.is_exact and (is_long or has_checkpoint):
            start = time.perf_counter()
            self._take(self._load(self._prepared.afresh(), start))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Disconnect from a cluster that was named by its address. Nothing else needs closing."""
        if self._cluster:
            self._cluster.close()

    @property
    def device(self) -> str:
        """The kind of device that had the latest work, and its hardware."""
        return self._executor.name

    @property
    def compile_seconds(self) -> float:
        """The time spent on compiling so far."""
        return self._executor.compile_seconds

    def camera(self, **overrides: Unpack[Overrides]) -> Camera:
        """The camera that `render` would use with these settings."""
        return self._override(overrides)[1]

    def orbit(
        self, count: int, elevation: float = 18, *, layout: str = "ring", jitter: float = 0,
        **overrides: Unpack[Overrides],
    ) -> list[Camera]:  # fmt: skip
        """Cameras spaced evenly around the objects, on a "ring", a "sphere" or a "hemisphere".

        A ring is `elevation` degrees above their centre. Each camera strays from its place by up to
        `jitter` degrees, as the seed has it.
        """
        # These come last, or the cameras would step back to make up for them.
        window = Overrides(zoom=overrides.pop("zoom", None), crop=overrides.pop("crop", None))
        scene, camera = self._override(overrides)
        outline = self._prepared.outline
        random = np.random.default_rng(scene.seed)
        directions = [*Layout(layout, elevation, jitter).directions(outline, count, random)]
        views = outline.seen_from(directions).views(camera, directions)
        return [self.camera(**window | {"camera": each}) for each in views]

    def render(
        self,
        *,
        passes: str | Collection[str] = (),
        normal_space: str = "world",
        next_scene: Scene | None = None,
        next_camera: Camera | None = None,
        denoise: bool = False,
        fade: float = 0.0,
        time_limit: float | None = None,
        progress: Callable[[Progress], bool | None] | bool | None = None,
        checkpoint: str | os.PathLike[str] | None = None,
        checkpoint_every: float = 60,
        preview: Callable[[Result], None] | None = None,
        **overrides: Unpack[Overrides],
    ) -> Result:
        """Render with the scene's settings, or with those given here.

        `passes` may name "depth", "position", "id", "mask", "normal", "albedo" and "flow".
        `normal_space` is "world" or "camera". Flow leads to `next_scene`, `next_camera` or both.

        `time_limit` is in seconds, and without `spp` it alone ends the render.
        `progress` is called many times a second, and stops the render early by returning true.
        Without one, a long render shows a progress bar, unless `progress` is false.

        With a background or alpha, shadows `fade` away over that share of the picture at each edge.

        The render resumes from the file `checkpoint`, and saves to it every `checkpoint_every`
        seconds and when it ends for any reason. `preview` gets the picture so far just as often,
        and once more before any passes or denoising.
        """
        names = pass_names(passes)
        normal_space = checks.one_of(SPACES)("normal_space", normal_space)
        time_limit = checks.optional(_seconds)("time_limit", time_limit)
        fade = checks.number(0, MAX_REACH)("fade", fade)
        if denoise:
            denoising.require()
        if time_limit and overrides.get("spp") is None:
            overrides["spp"] = MAX_SPP
        scene, camera = self._override(overrides)
        ahead = None
        if wants_flow(names):
            ahead = next_frame(self._prepared, camera, next_scene, next_camera, overrides)
        paths = scene.spp * camera.width * camera.height
        self._settle(min(paths, PATHS_A_SECOND * (time_limit or paths)), checkpoint is not None)
        held = copy.copy(self)  # An update meanwhile must not reach this render.
        path = None if checkpoint is None else Path(checkpoint)
        state = held._starting_state(scene, camera, path)
        latest = Progress()

        def picture() -> Result:
            return held._result(state.film, latest, scene, camera)

        def report(now: Progress) -> bool | None:
            nonlocal latest
            latest = now
            autosaver.tick()
            return follow(now)

        interval = _seconds("checkpoint_every", checkpoint_every)
        view = pack_view(scene, camera, held._packed)
        tiling = Tiling(camera.width, camera.height)
        course = Course(tiling, held._packed.world.lights, held._threads, state.lesson)
        autosaver = Autosaver(
            path,
            lambda: replace(state, lesson=course.lesson),
            interval,
            lambda: preview(picture()) if preview else None,
        )
        learned = course if held._learns(view) else None
        try:
            with following(progress) as follow:
                expose(state.film, held._executor, view, scene.spp, time_limit, report, learned)
        except DeviceError:
            if preview and state.film.counts.any():
                preview(picture())
            raise
        finally:
            autosaver.save()
        is_finished = latest.fraction >= 1
        glance = held._glance if is_finished else None
        if reason := held._prepared.darkness.reason(state.film, view, bool(names), glance):
            warn_of_black(reason)
        result = replace(picture(), checkpoint_failed=autosaver.is_behind)
        if not (is_finished and (names or denoise or fade)):  # Whoever stopped it wants it now.
            return result
        if preview:
            preview(result)
        return held._finish(result, view, scene.spp, names, normal_space, denoise, fade, ahead)

    def _learns(self, view: View) -> bool:
        return not view.is_plain

    def _override(self, overrides: Overrides) -> tuple[Scene, Camera]:
        return override(self.scene, lambda: self._prepared.outline, **overrides)

    def _starting_state(self, scene: Scene, camera: Camera, path: Path | None) -> Checkpoint:
        identity = ANONYMOUS
        stored = None
        if path:
            check_destination(path)
            identity = identify(self._prepared.subject, scene, camera)
            stored = resume(path, identity, scene.seed)
        film = stored.film if stored else Film(camera.width, camera.height)
        return Checkpoint(
            film, identity, [scene.seed], scene.view, stored.lesson if stored else None
        )

    def _finish(
        self,
        result: Result,
        view: View,
        spp: int,
        names: list[str],
        normal_space: str,
        denoise: bool,
        fade: float,
        ahead: NextFrame | None,
    ) -> Result:
        wanted = {*names, *(["albedo", "normal"] if denoise else [])}
        stats = result.stats

        def probe(view: View, spp: int) -> NDArray[np.float32]:
            nonlocal stats
            film = Film(view.camera.width, view.camera.height)
            done = expose(film, self._executor, view, spp)
            stats = replace(stats, render_seconds=stats.render_seconds + done.seconds)
            stats = stats.naming(done.devices)
            return film.rgb()

        flow = (
            functools.partial(flow_passes, self._prepared, result.camera, ahead) if ahead else None
        )
        data = render_passes(wanted, self._packed, result.camera, view, spp, probe, flow)
        if denoise:
            result = self._denoised(result, data)
        if fade and view.is_transparent:
            result = faded(result, surface_coverage(view, spp, probe), fade)
        if "normal" in names and normal_space == "camera":
            data["normal"] = in_camera_space(data["normal"], result.camera)
        passes = {name: data[name] for name in names}
        return replace(result, stats=stats, passes=passes, names=self._id_names(names))

    def _denoised(self, result: Result, guides: dict[str, NDArray[Any]]) -> Result:
        has_soft_alpha = bool({SHADOW_CATCHER, MEDIA} & self._packed.flags or self._packed.smooth)
        return denoising.denoised(result, guides, has_soft_alpha)

    def _id_names(self, passes: Collection[str]) -> dict[str, dict[int, str]]:
        tables = {
            "id.object": self._prepared.object_names,
            "id.material": self._packed.material_names,
        }
        return {name: dict(enumerate(tables[name], 1)) for name in passes if name in tables}

    def _result(self, film: Film, done: Progress, scene: Scene, camera: Camera) -> Result:
        rgb, alpha = film.picture(scene.page())
        result = Result(rgb, self._stats(film, done), camera, scene.view, alpha)
        return (
            result if scene.transparent or not scene.background else result.over(scene.background)
        )

    def _stats(self, film: Film, done: Progress) -> Stats:
        counts = done.paths, done.rays, done.nonfinite_samples
        seconds = self._loaded.seconds, self._executor.compile_seconds, done.seconds
        device = "; ".join(done.devices) or self.device
        return Stats(device, film.width, film.height, film.spp(), *counts, *seconds)

    def _glance(self, view: View) -> Film:
        film = Film(view.camera.width, view.camera.height)
        expose(film, self._executor, view, 1)
        return film


class _OneShot(Renderer):
    def _load(
        self, prepared: PreparedScene, start: float, earlier: Executor | None = None
    ) -> _Loaded:
        prepared.forget()  # Before the device's trees take their memory.
        return super()._load(prepared, start, earlier)


def render(
    scene: Subject,
    *,
    device: str = "auto",
    threads: int | None = None,
    textures: TextureBudget = TextureBudget(),
    cluster: Any = None,
    **settings: Any,
) -> Result:
    """Render one picture of a scene, a shape, a file, a trimesh or PyVista object, or a list.

    `settings` are those of a `Renderer`, such as `up` and `ground`, and of its `render`, such as
    `spp` and `width`.
    """
    scene = as_scene(scene, **take_staging(settings))
    with _OneShot(scene, device=device, threads=threads, textures=textures, cluster=cluster) as one:
        return one.render(**settings)

"""Rendering a look: sketches while it changes, and then the whole picture.

Four loops each keep one thread busy. So neither the compiler, nor passes, nor the denoiser can hold
up the next sketch.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sunlit.errors import SceneError
from sunlit.rendering.exposure import Progress
from sunlit.rendering.live import LiveRenderer, Stale, Watcher
from sunlit.rendering.result import Result
from sunlit.scene.camera import BoxFilter
from sunlit.scene.scene import Scene
from sunlit.viewer import frames
from sunlit.viewer.board import Board
from sunlit.viewer.look import CAMERA, SETTINGS, Look
from sunlit.viewer.rig import resized
from sunlit.viewer.smoothing import GUIDES, NO_AMBIENT, enlarged, missing_light, smoothed
from sunlit.viewer.takes import Take

_SKETCH_SECONDS = 0.055
_FIRST_PIXELS = 16_000
_LEAST_PIXELS = 3_000
_PIXEL_CENTRES = BoxFilter(0.01)  # With one sample, a filter only frays the edges.
_SETTLING_SECONDS = 0.15
_STUDY_GROWTH = 6  # A larger sketch bridges the wait for the first sample of every pixel.
_SHORTEST_PAUSE = 0.2  # Seconds between pictures of a render, which lengthen with its age.
_LONGEST_PAUSE = 2.0


@dataclass(frozen=True)
class Status:
    activity: str
    figures: str = ""
    fraction: float = 0


class Painter:
    """`on_failure` gets what went wrong, and `None` once there is a picture again."""

    def __init__(
        self, renderer: LiveRenderer, look: Look, board: Board,
        on_failure: Callable[[Exception | None], None],
    ) -> None:  # fmt: skip
        self.adopt(renderer, look)
        self._look = look
        self._board = board
        self._on_failure = on_failure
        self._pixels: float = _FIRST_PIXELS
        self._sketch: Result | None = None
        self._ambient = NO_AMBIENT
        self._take: Take | None = None
        self._has_failed = False
        self._is_updating = False
        self._is_closed = False
        self._is_presented = False
        self._changed = asyncio.Event()
        self._settled = asyncio.Event()
        self._to_finish = asyncio.Event()
        self._to_present = asyncio.Event()
        self._restart()

    async def run(self) -> None:
        steps = {
            self._changed: self._draft,
            self._settled: self._refine,
            self._to_finish: self._finish,
            self._to_present: self._present,
        }
        try:
            await asyncio.gather(*(self._repeat(*each) for each in steps.items()))
        finally:
            self._is_closed = True
            self._restart()

    def show(self, look: Look) -> None:
        before = self._look
        self._look = look
        is_same = _view(look) == _view(before) and _content(look) == _content(before)
        if self._has_failed or not is_same:
            self._restart()
        elif (look.edits, look.selected) != (before.edits, before.selected):
            self._refresh()

    def adopt(self, renderer: LiveRenderer, look: Look) -> None:
        """Go on from a renderer that has this look's contents."""
        self.renderer = renderer
        self._held = _content(look)
        self._refusal: Exception | None = None

    async def picture(self) -> Result:
        """The whole picture with its passes, as soon as there is one."""
        while not self._has_failed:
            take = self._take
            denoises = self._look.display().denoise
            result = take and take.picture(denoises)
            if take and result and not take.missing(self._passes(), denoises):
                return take.renderer.with_names(replace(result, view=self._look.settings().view))
            await asyncio.sleep(_SHORTEST_PAUSE)
        raise SceneError("there is no picture to save")

    def status(self) -> Status:
        take = self._take
        if self._has_failed:
            return Status("Stopped")
        if not (take and take.result and take.is_shown):
            return Status("Updating" if self._is_updating else "Preview", _size(self._sketch))
        activity = "Rendering"
        if take.is_complete and self._chores(take):
            activity = "Denoising" if self._look.display().denoise else activity
        elif take.is_complete and self._is_presented:
            activity = "Done"
        samples = f"{round(take.result.stats.spp):,} of {take.settings.spp:,} spp"
        return Status(activity, f"{samples} · {_size(take.result)}", take.fraction)

    async def _repeat(self, signal: asyncio.Event, step: Callable[[], Any]) -> None:
        while await signal.wait():
            signal.clear()
            try:
                with suppress(Stale):
                    await step()
            except Exception as error:  # A user's shader can fail in any way.
                self._has_failed = True
                self._on_failure(error)

    def _restart(self) -> None:
        if self._take:
            self._take.is_stale = True
        self._take = None
        self._changed.set()

    def _refresh(self) -> None:
        self._is_presented = False
        self._to_finish.set()
        self._to_present.set()

    async def _update(self, look: Look) -> LiveRenderer:
        """If the edits cannot be loaded, the camera can still be moved in the scene before them."""
        renderer = last = self.renderer
        refusal = None
        self._is_updating = True
        try:
            renderer = await asyncio.to_thread(lambda: last.updated(look.contents()))
        except Exception as error:
            refusal = error
        self._is_updating = False
        if self.renderer is not last:  # A reload has come first.
            raise Stale
        self.adopt(renderer, look)
        self._refusal = refusal
        return renderer

    async def _draft(self) -> None:
        look = self._look
        renderer = self.renderer if _content(look) == self._held else await self._update(look)
        take = Take(renderer, look.settings())
        start = time.perf_counter()
        sketch = await self._sketched(take, self._pixels, is_urgent=True)
        # A step is bounded, so that one stall does not shrink the picture to nothing.
        speed = min(max(_SKETCH_SECONDS / (time.perf_counter() - start), 0.4), 2)
        self._pixels = max(_LEAST_PIXELS, sketch.stats.width * sketch.stats.height * speed**0.7)
        self._sketch = await asyncio.to_thread(smoothed, sketch, self._ambient)
        self._has_failed = False
        self._on_failure(self._refusal)
        self._refresh()
        if not self._changed.is_set():
            self._take = take
            self._settled.set()

    async def _sketched(self, take: Take, pixels: float, *, is_urgent: bool) -> Result:
        passes = [*self._passes(), *GUIDES * (self._look.display().shown == "picture")]

        def is_stale() -> bool:
            return self._is_closed or take.is_stale

        arguments = sketch_settings(take.settings, pixels), passes, is_stale
        return await asyncio.to_thread(take.renderer.sketch, *arguments, is_urgent=is_urgent)

    async def _refine(self) -> None:
        take = self._take
        await asyncio.sleep(_SETTLING_SECONDS)
        if take is None or take.is_stale:
            return
        camera = take.settings.camera
        assert camera
        pixels = min(_STUDY_GROWTH * self._pixels, camera.width * camera.height / 3)
        pixels = max(pixels, self._pixels)
        study = await self._sketched(take, pixels, is_urgent=False)
        smooth = await asyncio.to_thread(smoothed, study, self._ambient)
        if take.is_stale:
            return
        self._sketch = smooth
        self._refresh()
        take.underlay = await asyncio.to_thread(enlarged, smooth.rgb, camera.height, camera.width)
        self._to_finish.set()

        def receive(result: Result) -> None:
            self._ambient = missing_light(study, result)
            take.result = result
            self._refresh()

        watcher = _watcher(take, receive)
        receive(
            await asyncio.to_thread(take.renderer.refine, take.settings, watcher, take.is_unwanted)
        )
        take.is_complete = True

    def _passes(self) -> list[str]:
        """Those that the screen needs."""
        shown = self._look.display().shown
        names = {shown, "id.object"} if self._look.selected is not None else {shown}
        return sorted(names - {"picture"})

    def _chores(self, take: Take) -> list[str]:
        return take.chores(self._passes(), self._look.display().denoise)

    async def _finish(self) -> None:
        take = self._take
        if take and take.underlay is not None and (chores := self._chores(take)):
            await asyncio.to_thread(take.do, chores[0])
            self._refresh()

    async def _present(self) -> None:
        look = self._look
        take = self._take
        sketch = self._sketch
        # The outline must not blink, so the sketch stays until the take has its own.
        if take and take.result and not take.missing(self._passes(), False):
            take.is_shown = True

        def encode() -> bytes | None:
            display = look.display()
            result = take.preview(display.denoise) if take and take.is_shown else sketch
            if result is None:
                return None
            result = replace(result, view=look.settings().view)
            return frames.encode(result, display, look.selected, bool(take and take.is_complete))

        if frame := await asyncio.to_thread(encode):
            self._board.post_frame(frame)
            self._is_presented = not self._to_present.is_set()


def sketch_settings(settings: Scene, pixels: float = _LEAST_PIXELS) -> Scene:
    assert settings.camera
    return replace(
        settings, camera=replace(resized(settings.camera, pixels), filter=_PIXEL_CENTRES)
    )


def _watcher(take: Take, receive: Callable[[Result], None]) -> Watcher:
    """It is called on the render's thread, and hands pictures to the loop."""
    loop = asyncio.get_running_loop()
    due = 0.0

    def watch(progress: Progress, picture: Callable[[], Result | None]) -> None:
        nonlocal due
        take.fraction = round(progress.fraction, 3)
        if progress.seconds >= due and not take.is_stale and (result := picture()):
            pause = min(max(progress.seconds / 4, _SHORTEST_PAUSE), _LONGEST_PAUSE)
            due = progress.seconds + pause
            loop.call_soon_threadsafe(receive, result)

    return watch


def _size(result: Result | None) -> str:
    return f"{result.stats.width} \N{MULTIPLICATION SIGN} {result.stats.height}" if result else ""


def _content(look: Look) -> object:
    return look.basis.catalogue, look.content()


def _view(look: Look) -> object:
    return look.basis, look.rig, look.changes(CAMERA), look.changes(SETTINGS).get(("spp",))

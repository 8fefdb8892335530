"""One scene, shared by all the pages that show it: reading it, and doing what they ask."""

import asyncio
import functools
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from sunlit.compiler.notices import is_compiling
from sunlit.errors import SceneError
from sunlit.files.provenance import tracking
from sunlit.images.udim import find_tiles
from sunlit.jobs.options import RenderOptions
from sunlit.rendering.live import LiveRenderer, Passes
from sunlit.scene import checks
from sunlit.scene.camera import Camera
from sunlit.scene.framing import Outline
from sunlit.scene.overrides import override
from sunlit.scene.scene import Scene
from sunlit.viewer import frames
from sunlit.viewer.board import Board
from sunlit.viewer.failures import describe, is_exit
from sunlit.viewer.look import CAMERA, Basis, Display, Look
from sunlit.viewer.painter import Painter, Status, sketch_settings
from sunlit.viewer.panels import Group, find_control, items, panels
from sunlit.viewer.python import as_python
from sunlit.viewer.rig import Spot, pivot_distance, resized
from sunlit.viewer.sources import Source
from sunlit.viewer.watching import Watch

_STATUS_SECONDS = 0.1
_MOST_CLICKS = 8  # That may wait for the compiler.
_SURVEY_PIXELS = 2000
_MOVES = {"turn": 1e4, "tilt": 1e4, "right": 100, "down": 100, "zoom": 20}  # And their limits.
_NOT_RELOADED = "The scene could not be reloaded. This is the last good one."
_NOT_RENDERED = "The scene cannot be rendered as it is."

_log = logging.getLogger(__name__)


class Session:
    """All but `look` belongs to the event loop's thread."""

    look: Look
    _outline: Outline
    _painter: Painter

    def __init__(self, source: Source, options: RenderOptions) -> None:
        self.board = Board()
        self._source = source
        self._options = options
        self._watch = Watch()
        self._is_open = False
        self._loading = asyncio.Lock()
        self._saving = asyncio.Lock()
        self._queries: asyncio.Queue[Callable[[], Any]] = asyncio.Queue(_MOST_CLICKS)
        self._panels: dict[str, list[Group]] = {}
        self._errors: dict[str, str] = {}
        self.board.post(title=source.title, error=None)

    async def run(self, on_open: Callable[[], None]) -> None:
        """Until it is cancelled, unless the first reading fails."""
        reporting = asyncio.create_task(self._report())
        try:
            await self.read()
            on_open()
            await asyncio.gather(self._painter.run(), self._answer(), self._reload())
        finally:
            reporting.cancel()

    def receive(self, message: Mapping[str, Any]) -> None:
        """Do what a page asks. The values can be any JSON, and wrong ones raise `SceneError`."""
        if not self._is_open:
            return
        look = self.look
        match message.get("type"):
            case "move":
                amounts = (
                    checks.number(-most, most)(key, message.get(key))
                    for key, most in _MOVES.items()
                )
                self._show(look.moved(*amounts))
            case "reset":
                self._show(look.reset())
            case "select":
                last = len(look.basis.catalogue.things) - 1
                index = checks.optional(checks.integer(0, last))("index", message.get("index"))
                self._show(replace(look, selected=index))
            case "pick" | "focus" | "centre" as action:
                x, y = (checks.fraction(name, message.get(name)) for name in "xy")
                self._ask(lambda: self._click(action, look.camera(), (x, y)))
            case "edit":
                target, control = find_control(self._panels, message)
                self._show(look.edited(target, control.path, control.checked(message.get("value"))))
            case "revert":
                target, control = find_control(self._panels, message)
                self._show(look.reverted(target, control.path))
            case _:
                raise SceneError("the viewer does not know that message")

    def python(self) -> str:
        self._require_open()
        return as_python(self.look, self._source.opening(self.look.basis.catalogue.scene))

    async def picture(self, suffix: str) -> bytes:
        self._require_open()
        async with self._saving:
            result = await self._painter.picture()
            return await asyncio.to_thread(frames.as_file, result, self.look.display(), suffix)

    def _require_open(self) -> None:
        if not self._is_open:
            raise SceneError("the scene is still loading")

    def _show(self, look: Look) -> None:
        before = self.look
        self.look = look
        self._painter.show(look)
        if _described(look) != _described(before):
            self._post_panels()

    def _post_panels(self) -> None:
        self._panels = panels(self.look)
        camera = self.look.camera()
        aspect = camera.width / camera.height
        self.board.post(aspect=aspect, selected=self.look.selected, **self._panels)

    async def _report(self) -> None:
        while True:
            status = self._painter.status() if self._is_open else Status("Loading")
            if is_compiling():
                status = replace(status, activity="Compiling")
            elif self._loading.locked():
                status = replace(status, activity="Loading")
            self.board.post(status=status)
            await asyncio.sleep(_STATUS_SECONDS)

    def _set_error(self, title: str, error: Exception | None) -> None:
        if error is None:
            self._errors.pop(title, None)
        elif not is_exit(error) and self._errors.get(title) != (text := describe(error)):
            self._errors[title] = text
            _log.error("error: %s", text)
        shown = [{"title": title, "text": text} for title, text in self._errors.items()]
        self.board.post(error=shown[-1] if shown else None)

    async def _reload(self) -> None:
        while True:
            await self._watch.saved()
            try:
                await self.read()
            except Exception as error:  # A user's code can fail in any way.
                self._set_error(_NOT_RELOADED, error)

    async def read(self, source: Source | None = None) -> None:
        """Show a new source's scene, or the latest of the old. If that fails, nothing changes."""
        async with self._loading:
            is_saved = source is None
            source = source or self._source
            self._watch.begin()
            with tracking() as provenance:
                try:
                    scene = await asyncio.to_thread(source.read)
                    self._watch.note(source.files())
                    await (self._adopt(scene, is_saved) if self._is_open else self._open(scene))
                except Exception:
                    self._watch.add(source.files(), provenance)
                    raise
            images = self._painter.renderer.images()
            self._watch.keep([*source.files(), *_tiles(images)], provenance)
            self._source = source
            self.board.post(title=source.title, items=items(self.look.basis.catalogue))
            self._set_error(_NOT_RELOADED, None)
            self._ask(self._survey)

    async def _open(self, scene: Scene) -> None:
        options = self._options
        hardware = {"device": options.device, "threads": options.threads}
        load = functools.partial(LiveRenderer, scene, textures=options.textures, **hardware)
        renderer = await asyncio.to_thread(load)
        basis = await asyncio.to_thread(lambda: self._with_options(Basis.of(scene), renderer))
        self._outline = await asyncio.to_thread(renderer.outline)
        look = Look(basis, Display(options.exposure, denoise=options.denoise))
        self.look = replace(look, reach=pivot_distance(look.camera(), self._outline, None))
        on_failure = functools.partial(self._set_error, _NOT_RENDERED)
        self._painter = Painter(renderer, self.look, self.board, on_failure)
        self._is_open = True
        self._post_panels()

    async def _adopt(self, scene: Scene, exact: bool) -> None:
        """The last scene can be viewed meanwhile."""

        def try_out(last: LiveRenderer, look: Look) -> tuple[LiveRenderer, Look, Outline]:
            basis = Basis.of(scene)
            renderer = last.updated(look.rebased(basis).contents(), exact=exact)
            look = look.rebased(self._with_options(basis, renderer))
            # Some mistakes in a shader show only when it runs.
            renderer.sketch(sketch_settings(look.settings()), (), lambda: False, is_urgent=True)
            return renderer, look, renderer.outline()

        tried = await asyncio.to_thread(try_out, self._painter.renderer, self.look)
        renderer, look, self._outline = tried
        self._painter.adopt(renderer, look)
        self._show(self.look.rebased(look.basis))

    def _with_options(self, basis: Basis, renderer: LiveRenderer) -> Basis:
        scene, _ = override(basis.catalogue.scene, renderer.outline, **self._options.overrides)
        return basis.with_settings(scene)

    def _ask(self, query: Callable[[], Any]) -> None:
        with suppress(asyncio.QueueFull):
            self._queries.put_nowait(query)

    async def _answer(self) -> None:
        """Queries trace rays, and may have to wait for the compiler."""
        while True:
            query = await self._queries.get()
            try:
                await query()
            except Exception as error:
                self._set_error(_NOT_RENDERED, error)

    async def _probe(self, camera: Camera) -> Passes:
        settings = replace(self.look.settings(), camera=camera)
        names = "depth", "id.object"
        probe = self._painter.renderer.probe
        return await asyncio.to_thread(probe, settings, names, 1, lambda: False)

    async def _survey(self) -> None:
        camera = self.look.original(CAMERA)
        depths = (await self._probe(resized(camera, _SURVEY_PIXELS)))["depth"]
        reach = pivot_distance(camera, self._outline, depths)
        self._show(replace(self.look, reach=reach))

    async def _click(self, action: str, camera: Camera, spot: Spot) -> None:
        sides = camera.width, camera.height
        x, y = (min(int(share * side), side - 1) for share, side in zip(spot, sides, strict=True))
        found = await self._probe(camera.cropped(x, y, 1, 1))
        depth = float(found["depth"].item())
        index = int(found["id.object"].item()) - 1
        look = self.look
        if action == "pick":
            is_listed = 0 <= index < len(look.basis.catalogue.scene.objects)
            self._show(replace(look, selected=index if is_listed else None))
        elif depth > 0 and action == "focus":
            self._show(look.focused(depth))
        elif depth > 0:
            self._show(look.centred(camera, spot, depth))


def _described(look: Look) -> object:
    """All that the panels depend on."""
    return look.basis, look.edits, look.selected, look.reach, look.up()


def _tiles(images: list[Path]) -> list[Path]:
    files: list[Path] = []
    for image in images:
        with suppress(SceneError):
            files += (find_tiles(image) or {0: image}).values()
    return files

"""`sunlit.view`, and the handle that it gives."""

import atexit
import html
import os
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from sunlit.devices import check_name
from sunlit.formats.subjects import Subject, as_scene, recast
from sunlit.jobs.options import RenderOptions
from sunlit.pack.images import TextureBudget
from sunlit.rendering import denoising
from sunlit.rendering.result import MAX_EXPOSURE
from sunlit.scene import checks
from sunlit.scene.overrides import Overrides
from sunlit.scene.rigs import RIGS
from sunlit.scene.scene import Scene

if TYPE_CHECKING:
    from sunlit.viewer.sources import Source

LOOPBACK = "127.0.0.1"

_QUICK_FAILURE_SECONDS = 1.5  # No tab is opened for a scene that fails as soon as this.
_POLL_SECONDS = 0.2  # On Windows, a wait with no end is deaf to Ctrl-C.
_FRAME_HEIGHT = 640


class Viewer:
    """A running viewer, as `sunlit.view` gives it. It shows itself in a notebook."""

    def __init__(self, source: "Source", options: RenderOptions, host: str, port: int) -> None:
        # A program that only renders does not pay for importing a web server.
        from sunlit.viewer.host import Host
        from sunlit.viewer.session import Session

        self._host = Host(Session(source, options), host, port)
        self._cleanup = ExitStack()
        self._shown_in_cell: int | None = None
        atexit.register(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Viewer at {self._host.origin}>"

    @property
    def url(self) -> str:
        """The page's address. Whoever has it can see and edit the scene."""
        return f"{self._host.origin}/{self._host.guard.token}/"

    @property
    def scene(self) -> Scene:
        """The scene as it is shown, with the edits and the camera. Assign another to show that."""
        self._host.opened.result()
        return self._host.session.look.scene()

    @scene.setter
    def scene(self, scene: Subject) -> None:
        from sunlit.viewer.sources import GivenScene

        source = GivenScene(scene if isinstance(scene, Scene) else recast(self.scene, scene))
        self._host.call(lambda: self._host.session.read(source))

    @property
    def python(self) -> str:
        """The edits and the camera as Python, as the page copies them."""
        self._host.opened.result()
        return self._host.session.python()

    @property
    def is_edited(self) -> bool:
        """Whether any value of the scene has been edited."""
        opened = self._host.opened
        is_open = opened.done() and not opened.exception()
        return is_open and self._host.session.look.is_edited()

    def wait(self, until: Callable[[], bool] = lambda: False) -> None:
        """Serve the page until Ctrl-C, or until the function returns true, and then close."""
        with self, suppress(KeyboardInterrupt):
            while wait([self._host.ended], _POLL_SECONDS).not_done:
                if until():
                    return
            self._host.ended.result()

    def close(self) -> None:
        """Stop rendering and serving. `scene` and `python` can still be read."""
        atexit.unregister(self.close)
        self._host.close()
        self._cleanup.close()

    def announce(self, opens_browser: bool) -> None:
        """Print the address, and perhaps open it."""
        if wait([self._host.opened], _QUICK_FAILURE_SECONDS).done:
            self._host.opened.result()
        print(f"Viewing at {self.url}", file=sys.stderr, flush=True)
        if not self._host.is_loopback:
            warning = "other machines can reach this address, and its traffic is not encrypted"
            print(f"warning: {warning}", file=sys.stderr, flush=True)
        if opens_browser and _has_screen():
            threading.Thread(target=webbrowser.open, args=[self._signpost()], daemon=True).start()

    def _signpost(self) -> str:
        """A private file that leads to the page, since all users can read a browser's arguments."""
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sunlit-"))
        file = Path(folder) / "viewer.html"
        refresh = f'<meta http-equiv="refresh" content="0; url={html.escape(self.url)}">'
        file.write_text(f"<!doctype html><title>Sunlit</title>{refresh}", "utf-8")
        return file.as_uri()

    def _repr_html_(self) -> str:
        address = html.escape(f"{self._host.origin}/{self._host.guard.new_ticket()}")
        style = f"width: 100%; height: {_FRAME_HEIGHT}px; border: 0; border-radius: 8px"
        attributes = f'title="Sunlit" style="{style}" allow="clipboard-write"'
        return f'<iframe src="{address}" {attributes}></iframe>'

    def _ipython_display_(self) -> None:
        """Once in a cell, though `view` shows it and the cell may also end with it."""
        shell = _shell()
        if self._shown_in_cell != shell.execution_count:
            self._shown_in_cell = shell.execution_count
            shell.display_pub.publish({"text/plain": repr(self), "text/html": self._repr_html_()})


def view(
    scene: Subject,
    *,
    up: str | None = None,
    ground: bool = False,
    environment: str | None = None,
    block: bool | None = None,
    browser: bool | None = None,
    host: str = LOOPBACK,
    port: int = 0,
    device: str = "auto",
    threads: int | None = None,
    textures: TextureBudget = TextureBudget(),
    exposure: float = 0,
    denoise: bool = False,
    **overrides: Unpack[Overrides],
) -> Viewer:
    """Show a scene, a file, or anything else that `render` takes, live in the browser.

    In a script this opens a `browser`, and will `block` until Ctrl-C. At a prompt it returns at
    once. In a notebook it does too, and shows the page in the cell. A `port` of 0 is any that is
    free. `environment` names a rig. The other settings are those of `render`.
    """
    from sunlit.viewer import sources

    is_file = isinstance(scene, str | os.PathLike)
    environment = checks.optional(checks.one_of(RIGS))("environment", environment)
    if not is_file:
        staging = {"up": up, "ground": ground, "environment": environment}
        scene = as_scene(scene, **{name: value for name, value in staging.items() if value})
    sources.end_any_script(scene)
    port = checks.integer(0, 65535)("port", port)
    exposure = checks.number(-MAX_EXPOSURE, MAX_EXPOSURE)("exposure", exposure)
    check_name(device)
    if denoise:
        denoising.require()
    options = RenderOptions(
        overrides, textures=textures, device=device, threads=threads, denoise=bool(denoise),
        exposure=exposure, ground=ground, environment=environment,
        reading={"up": up} if up else {},
    )  # fmt: skip
    source = sources.SceneFile(Path(scene), options) if is_file else sources.GivenScene(scene)
    viewer = Viewer(source, options, host, port)
    is_in_notebook = hasattr(_shell(), "kernel")
    if is_in_notebook and not browser:
        viewer._ipython_display_()
    else:
        viewer.announce(browser is not False)
    is_interactive = _shell() is not None or hasattr(sys, "ps1")
    if block or (block is None and not is_interactive):
        viewer.wait()
    return viewer


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _has_screen() -> bool:
    """Without one, `webbrowser` would hand the terminal to a browser that shows only text."""
    return sys.platform != "linux" or any(
        map(os.environ.get, ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"])
    )

"""Whole frames on a Dask cluster's workers, which need not see any of the files.

What the frames share travels once. Each worker keeps one renderer, and updates it.
"""

import dataclasses
import io
import pickle
import tempfile
import threading
from collections.abc import Hashable
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sunlit.files.sources import UnreadableFileError
from sunlit.images.udim import find_tiles
from sunlit.jobs.animation.storyboard import Take
from sunlit.jobs.animation.takes import FrameRenderer, render_take
from sunlit.rendering.checkpoints.content import sha256
from sunlit.rendering.continuity import Continuity
from sunlit.rendering.executors.cluster import Cluster, build, cancellation, check_build
from sunlit.rendering.executors.residents import Resident
from sunlit.rendering.renderer import Renderer
from sunlit.rendering.result import Result
from sunlit.scene.scene import Scene


class Dispatcher:
    """`pool` is the cluster's, and `scene` any of the animation."""

    def __init__(self, cluster: Cluster, pool: Any, scene: Scene, continuity: Continuity) -> None:
        self._pool = pool
        self._shared = _parts_of(scene)
        self._numbers = {_key(each): number for number, each in enumerate(self._shared)}
        content = _dumps((self._shared, continuity), {})
        self._stage = WorkerStage.submit(cluster.client, build(), content)

    def submit(self, take: Take) -> Future[Result | None]:
        options = replace(take.options, threads=take.options.threads or 1, environment=None)
        parcel = _dumps(replace(take, slices=[*take.slices], options=options), self._numbers)
        future: Future[Result | None] = self._pool.submit(render_on_worker, self._stage, parcel)
        return future


class WorkerStage(Resident):
    """An animation as a worker holds it. Its threads render different frames at once."""

    def __init__(self, key: str, build: str, content: bytes) -> None:
        super().__init__(key, build, content)
        self._lock = threading.Lock()
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._shared: list[Any] = []
        self._renderer: FrameRenderer | None = None

    def open(self, parcel: bytes) -> Take:
        expected, content = self.arguments
        check_build(expected)
        self.pin()
        with self._lock:
            if self._renderer is None:
                self._shared, self._continuity = self._loads(content)
            take: Take = self._loads(parcel)
            self._renderer = self._renderer or FrameRenderer(take, self._continuity)
            return take

    def held(self, scene: Scene) -> Renderer:
        with self._lock:
            assert self._renderer is not None
            return self._renderer.held(scene)

    def _loads(self, content: bytes) -> Any:
        unpickler = pickle.Unpickler(io.BytesIO(content))
        unpickler.persistent_load = self._restore  # type: ignore[method-assign]
        return unpickler.load()

    def _restore(self, reference: Any) -> Any:
        if isinstance(reference, int):
            return self._shared[reference]
        name, files = reference
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="sunlit-")
        folder = Path(self._folder.name, sha256(name.encode(), *files.values()).hex())
        if not folder.exists():
            folder.mkdir()
            for file, content in files.items():
                (folder / file).write_bytes(content)
        return folder / name


def render_on_worker(stage: WorkerStage, parcel: bytes) -> Result | None:
    is_cancelled = cancellation()
    return render_take(stage.open(parcel), stage.held, lambda _: is_cancelled())


def _dumps(value: Any, numbers: dict[Hashable, int]) -> bytes:
    """What has a number goes as that, and an image file as its bytes."""
    import cloudpickle

    files: dict[Path, Any] = {}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, thing: Any) -> Any:
            if (number := numbers.get(_key(thing))) is not None or not isinstance(thing, Path):
                return number
            if thing not in files:
                files[thing] = thing.name, _contents(thing)
            return files[thing]

    stream = io.BytesIO()
    Pickler(stream).dump(value)
    return stream.getvalue()


def _contents(image: Path) -> dict[str, bytes]:
    """Of its tiles, by name. If a missing one is needed, the worker's packer says so."""
    try:
        return {each.name: each.read_bytes() for each in (find_tiles(image) or {0: image}).values()}
    except (OSError, UnreadableFileError):
        return {}


def _key(thing: Any) -> Hashable:
    return thing if isinstance(thing, Path) else id(thing)


def _parts_of(scene: Scene) -> list[Any]:
    """All the objects, arrays and files in it."""
    found: dict[Hashable, Any] = {}
    waiting: list[Any] = [*vars(scene).values()]
    while waiting:
        each = waiting.pop()
        if isinstance(each, tuple):
            waiting += each
        elif isinstance(each, np.ndarray | Path):
            found[_key(each)] = each
        elif dataclasses.is_dataclass(each) and id(each) not in found:
            found[id(each)] = each
            waiting += [getattr(each, field.name) for field in dataclasses.fields(each)]
    return [*found.values()]

"""The peers' pictures, which are kept on disk. Their noise is the same on any machine."""

import hashlib
import importlib.metadata
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import NDArray

from benchmarks import renderers, scenes
from benchmarks.measurements import fresh_seeds

ON_REAL_SCENES = "Mitsuba, multijitter"


def peers_for(scene: str) -> list[str]:
    return list(renderers.PEERS) if scene in scenes.FILES else [ON_REAL_SCENES]


class Peer:
    """One peer on one scene. It starts only if it has to render."""

    def __init__(self, name: str, scene: str, stack: ExitStack) -> None:
        self._name = name
        self._scene = scene
        self._stack = stack
        self._render: renderers.Render | None = None
        self._compiled: set[int] = set()
        self._folder = _home() / scene / name

    def pictures(self, spp: int, seeds: int) -> list[NDArray[np.float32]]:
        for seed in fresh_seeds(seeds):
            if not self._path(spp, seed).exists():
                self._run(seed, spp)
        return [np.load(self._path(spp, seed)) for seed in fresh_seeds(seeds)]

    def seconds(self, spp: int) -> float:
        """Of one warm render. Mitsuba compiles anew for each sample count."""
        if spp not in self._compiled:
            self._run(1, spp if self._name.startswith("Mitsuba") else 1)
        return self._run(1, spp)

    def _run(self, seed: int, spp: int) -> float:
        self._render = self._render or self._stack.enter_context(self._start())
        picture, seconds = self._render(seed, spp)
        self._compiled.add(spp)
        self._folder.mkdir(parents=True, exist_ok=True)
        np.save(self._path(spp, seed), picture[..., :3])
        return seconds

    def _start(self) -> AbstractContextManager[renderers.Render]:
        if (reference := scenes.reference_of(self._scene)) is None:
            return renderers.start(self._name, scenes.load(self._scene))
        height, width, _ = reference.shape
        return renderers.start_on_file(scenes.file_of(self._scene), width, height)

    def _path(self, spp: int, seed: int) -> Path:
        return self._folder / f"{spp}-{seed}.npy"


@contextmanager
def open_peer(name: str, scene: str) -> Iterator[Peer]:
    with ExitStack() as stack:
        yield Peer(name, scene, stack)


def _home() -> Path:
    """Another version of a peer, or of the script that drives it, gets another folder."""
    scripts = [renderers.script_of(program).read_text() for program in ("mitsuba", "cycles")]
    key = repr([importlib.metadata.version("mitsuba"), renderers.BPY, *scripts])
    digest = hashlib.sha256(key.encode()).hexdigest()[:12]
    return Path(platformdirs.user_cache_dir("sunlit")) / "peers" / digest

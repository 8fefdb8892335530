"""All that a command line says about how to render a file, apart from which file and where to."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sunlit.errors import SceneError
from sunlit.files.sources import files_read
from sunlit.formats import load_still
from sunlit.formats.options import ReadOptions
from sunlit.pack.images import TextureBudget
from sunlit.rendering.renderer import Renderer
from sunlit.rendering.result import Result
from sunlit.scene.framing import Outline
from sunlit.scene.lights import Environment
from sunlit.scene.overrides import Overrides
from sunlit.scene.scene import Scene
from sunlit.scene.sky import Sky
from sunlit.scene.staging import stage


@dataclass(frozen=True)
class RenderOptions:
    overrides: Overrides = field(default_factory=Overrides)
    antialiasing: int = 1
    environment: Environment | str | None = None
    environment_rotation: float | None = None
    ground: bool = False
    textures: TextureBudget = field(default_factory=TextureBudget)
    device: str = "auto"
    threads: int | None = None
    passes: tuple[str, ...] = ()
    normal_space: str = "world"
    denoise: bool = False
    fade: float = 0.0
    time_limit: float | None = None
    exposure: float = 0.0
    reading: ReadOptions = field(default_factory=ReadOptions)

    @property
    def defines(self) -> dict[str, str]:
        return {name: str(value) for name, value in (self.reading.get("defines") or {}).items()}

    def without_hardware(self) -> "RenderOptions":
        """Equal for options that give one picture. A budget's size counts only if it shrinks."""
        textures = self.textures
        if not textures.shrink:
            textures = TextureBudget(filtering=textures.filtering)
        return replace(self, device="auto", threads=None, textures=textures)

    def read(self, path: Path) -> Scene:
        return self.applied(load_still(path, **self.reading), path)

    def applied(
        self, scene: Scene, path: Path, outline: Callable[[], Outline] | None = None
    ) -> Scene:
        """The scene of a file, with the options that must be known before it is packed."""
        scene = replace(
            scene,
            environment=self.environment or scene.environment,
            ground=self.ground or scene.ground,
            integrator=self.overrides.get("integrator") or scene.integrator,
        )
        if self.environment_rotation is not None:
            if not isinstance(scene.environment, Sky):  # Staging would part it from its sun.
                scene = stage(scene, outline)
            if not isinstance(scene.environment, Environment | Sky):
                raise SceneError(f"{path} has no environment for --env-rotation to turn")
            turned = replace(scene.environment, rotation=self.environment_rotation)
            scene = replace(scene, environment=turned)
        return scene

    def open(self, path: Path, cluster: str | None) -> tuple[Renderer, set[Path]]:
        """A renderer for the file, and all the files that were read for it."""
        hardware: dict[str, Any] = {"device": self.device, "threads": self.threads}
        with files_read() as inputs:
            return Renderer(
                self.read(path), textures=self.textures, cluster=cluster, **hardware
            ), inputs

    def render(self, renderer: Renderer, **further: Any) -> Result:
        settings: dict[str, Any] = {**self.overrides, **further}
        if (spp := settings.get("spp")) is not None or not self.time_limit:
            settings["spp"] = (renderer.scene.spp if spp is None else spp) * self.antialiasing**2
        return renderer.render(
            passes=self.passes, normal_space=self.normal_space, denoise=self.denoise,
            fade=self.fade, time_limit=self.time_limit, **settings,
        )  # fmt: skip

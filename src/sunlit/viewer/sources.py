"""Where a viewer's scene comes from, and how it is read again once a file is saved."""

import importlib
import runpy
import sys
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from types import ModuleType
from typing import Protocol

from sunlit.errors import SceneError
from sunlit.files.sources import reading
from sunlit.jobs.options import RenderOptions
from sunlit.scene.scene import Scene
from sunlit.scene.sky import Sky
from sunlit.scene.textures import ImageTexture
from sunlit.viewer.failures import describe, users_files
from sunlit.viewer.python import call
from sunlit.viewer.reloading import Reloader

_MAX_SCRIPT_BYTES = 1 << 26

_is_in_script = ContextVar("is_in_script", default=False)


class Source(Protocol):
    title: str

    def read(self) -> Scene: ...

    def files(self) -> list[Path]:
        """Those to watch, besides what `read` opens as a scene's readers do."""

    def opening(self, scene: Scene) -> list[str]:
        """Python that gives `scene` what `read` gave, unless the user's own does that."""


class GivenScene:
    """A scene from Python. Reading it again renews its shaders from their files."""

    title = "scene"

    def __init__(self, scene: Scene) -> None:
        self._reloader = Reloader(scene)

    def read(self) -> Scene:
        return self._reloader.scene()

    def files(self) -> list[Path]:
        return self._reloader.files()

    def opening(self, scene: Scene) -> list[str]:
        return []


class SceneFile:
    def __init__(self, path: Path, options: RenderOptions) -> None:
        self.title = "/".join(path.absolute().parts[-2:])
        self._name = str(path)
        self._path = path.absolute()
        self._options = options

    def read(self) -> Scene:
        return self._options.read(self._path)

    def files(self) -> list[Path]:
        return [self._path]

    def opening(self, scene: Scene) -> list[str]:
        options = self._options
        arguments = [repr(self._name)]
        arguments += [f"{name}={value!r}" for name, value in sorted(options.reading.items())]
        return [call("scene = sunlit.load", *arguments), *_applying(options, scene)]


class _Shown(BaseException):
    """Ends a script at its call of `sunlit.view`, past any `except Exception` of its own."""


class Script(SceneFile):
    """A Python program that the user has named. It runs whole, with the modules beside it."""

    def __init__(self, path: Path, options: RenderOptions) -> None:
        super().__init__(path, options)
        self._folder = self._path.resolve().parent
        self._strangers = {*sys.modules}
        self._files = [self._path]
        sys.path.insert(0, str(self._folder))
        sys.argv = [str(path)]
        sys.dont_write_bytecode = True  # Its date is too coarse to tell two quick saves apart.

    def read(self) -> Scene:
        with reading(self._path, _MAX_SCRIPT_BYTES):
            pass
        importlib.invalidate_caches()  # A module may be new.
        for module in self._modules():
            del sys.modules[module.__name__]
        try:
            scene = self._run()
        except Exception as error:
            # A module that fails is not among those that have been imported.
            self._files = [self._path, *self._module_files(), *users_files(error)]
            raise SceneError(describe(error)) from None
        self._files = [self._path, *self._module_files()]
        return self._options.applied(scene, self._path)

    def files(self) -> list[Path]:
        return self._files

    def opening(self, scene: Scene) -> list[str]:
        return [*_applying(self._options, scene)]

    def _run(self) -> Scene:
        token = _is_in_script.set(True)
        try:
            scene = runpy.run_path(str(self._path), run_name="__sunlit__").get("scene")
        except _Shown as shown:
            [scene] = shown.args
        except SystemExit:
            raise SceneError(f"{self._path} exits before it has made a scene") from None
        finally:
            _is_in_script.reset(token)
        if not isinstance(scene, Scene):
            raise SceneError(
                f"{self._path} must leave a Scene in a variable `scene` or pass one to "
                'sunlit.view, outside any `if __name__ == "__main__":`'
            )
        return scene

    def _module_files(self) -> list[Path]:
        return [Path(each.__file__) for each in self._modules() if each.__file__]

    def _modules(self) -> list[ModuleType]:
        """Those that it has imported from its own folder."""
        found = []
        for name in sys.modules.keys() - self._strangers:
            module = sys.modules[name]
            top = self._folder / name.partition(".")[0]
            if any(x == top.with_suffix(".py") or x.is_relative_to(top) for x in _places(module)):
                found.append(module)
        return found


def _places(module: ModuleType) -> list[Path]:
    """A package with no `__init__.py` has only its folders."""
    file = getattr(module, "__file__", None)
    return [*map(Path, [file] if file else getattr(module, "__dict__", {}).get("__path__", ()))]


def from_file(path: Path, options: RenderOptions) -> Source:
    return (Script if path.suffix == ".py" else SceneFile)(path, options)


def end_any_script(scene: object) -> None:
    """A script that a viewer is running must not start another."""
    if _is_in_script.get():
        raise _Shown(scene)


def _applying(options: RenderOptions, scene: Scene) -> Iterator[str]:
    """The steps of `RenderOptions.applied`, which gave `scene`."""
    if isinstance(environment := options.environment, str):
        yield f"scene = replace(scene, environment={environment!r})"
    elif environment:
        light = environment.radiance
        argument = str(light.source) if isinstance(light, ImageTexture) else light
        yield f"scene = replace(scene, environment=sunlit.Environment({argument!r}))"
    if options.ground:
        yield "scene = replace(scene, ground=True)"
    if integrator := options.overrides.get("integrator"):
        yield f"scene = replace(scene, integrator={integrator!r})"
    if (rotation := options.environment_rotation) is not None:
        if not isinstance(scene.environment, Sky):
            yield "scene = sunlit.stage(scene)"
        yield f"scene = scene.edit('environment', kind='environment', rotation={rotation!r})"

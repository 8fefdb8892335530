"""All that the page lets one set: the edits, the camera and the way that the picture is shown."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sunlit.scene.camera import Camera
from sunlit.scene.lights import Environment
from sunlit.scene.presence import array_peaks, has_light
from sunlit.scene.rigs import RIGS, rig
from sunlit.scene.scene import Scene
from sunlit.scene.sky import Sky
from sunlit.scene.staging import stage
from sunlit.scene.upright import stood_upright
from sunlit.viewer.catalogue import Catalogue
from sunlit.viewer.counterparts import Counterparts
from sunlit.viewer.edits import Changes, Edits, FieldPath, Target, changed, fitting
from sunlit.viewer.rig import Rig, Spot, likely_up, point_at

ENVIRONMENT = Target("environment")
SURROUNDINGS = Target("surroundings")
CAMERA = Target("camera")
SETTINGS = Target("settings")
DISPLAY = Target("display")

MAX_SIDE = 4096
ENVIRONMENTS = {name: name for name in RIGS} | {"sky": Sky(), "even": Environment(), "none": None}

_LENS = ("fov",), ("ortho_width",), ("aperture_radius",), ("focus_distance",)
_FIRST_APERTURE = 1 / 40  # Of the half width that is in focus.


@dataclass(frozen=True)
class Display:
    """What changes the picture on the screen, but not the render."""

    exposure: float = 0.0
    shown: str = "picture"
    denoise: bool = False


@dataclass(frozen=True)
class Surroundings:
    """Whether the scene has its own environment, or one of `ENVIRONMENTS`."""

    kind: str = "own"


@dataclass(frozen=True, eq=False)
class Basis:
    """A scene as it was read. `settings` has its camera, and the options that came with it."""

    catalogue: Catalogue
    settings: Scene
    has_own_light: bool

    @classmethod
    def of(cls, scene: Scene) -> Self:
        return cls(Catalogue(scene), scene, has_light(scene, array_peaks)).with_settings(scene)

    def with_settings(self, scene: Scene) -> Self:
        return replace(self, settings=replace(scene, objects=(), lights=()))


@dataclass(frozen=True, eq=False)
class Look:
    """Each method gives a changed copy, or raises `SceneError`.

    There is no `rig` until the camera is moved. It then starts with a pivot `reach` ahead.
    """

    basis: Basis
    first_display: Display
    edits: Edits = Edits()  # noqa: RUF009
    rig: Rig | None = None
    reach: float = 1.0
    selected: int | None = None

    def original(self, target: Target) -> Any:
        match target.role:
            case "environment":
                environment = self.surroundings()
                has_rig = environment != "auto" or not self.basis.has_own_light
                if isinstance(environment, str):
                    return rig(environment) if has_rig else None
                return stood_upright(environment, self.basis.settings.up)
            case "surroundings":
                return Surroundings()
            case "camera":
                return self.basis.settings.camera
            case "settings":
                return self.basis.settings
            case "display":
                return self.first_display
        return self.basis.catalogue.find(target)

    def changes(self, target: Target) -> Changes:
        thing = self.original(target)
        return fitting(thing, self.edits.changes(target, thing))

    def current(self, target: Target) -> Any:
        return changed(self.original(target), self.changes(target))

    def is_edited(self) -> bool:
        return any(self.changes(target) for target in self.edits.entries if target != DISPLAY)

    def display(self) -> Display:
        display: Display = self.current(DISPLAY)
        return display

    def surroundings(self) -> Any:
        """The scene's `environment`, before any edits of its fields."""
        kind = self.current(SURROUNDINGS).kind
        return ENVIRONMENTS.get(kind, self.basis.settings.environment)

    def camera(self) -> Camera:
        camera: Camera = self.current(CAMERA)
        return self.rig.carrying(camera) if self.rig else camera

    def up(self) -> str:
        return self.rig.up if self.rig else likely_up(self.camera(), self.basis.settings.up)

    def settings(self) -> Scene:
        """An empty scene with the camera and the settings."""
        settings: Scene = self.current(SETTINGS)
        return replace(settings, camera=self.camera())

    def content(self) -> list[tuple[Target, Changes]]:
        """The edits that a renderer must be updated for."""
        outside = [(each, self.changes(each)) for each in (SURROUNDINGS, ENVIRONMENT)]
        return [*self.basis.catalogue.applicable(self.edits), *outside]

    def contents(self) -> Scene:
        """The scene with those edits. `python.as_python` must give the same."""
        catalogue = self.basis.catalogue
        scene = catalogue.scene
        for target, changes in catalogue.applicable(self.edits):
            key, kind = catalogue.address(target)
            thing = scene.find(key, kind=kind)
            if target.role == "glow":
                scene = scene.edit(key, kind=kind, light=changed(thing.light, changes))
            else:
                scene = scene.swap(key, changed(thing, changes))
        if self.changes(SURROUNDINGS):
            scene = replace(scene, environment=self.surroundings())
        if changes := self.changes(ENVIRONMENT):
            if isinstance(scene.environment, str):
                scene = stage(
                    replace(scene, environment=scene.environment.replace("auto", "studio"))
                )
            scene = replace(scene, environment=changed(scene.environment, changes))
        return scene

    def scene(self) -> Scene:
        """The scene as it is shown."""
        contents = self.contents()
        names = "objects", "lights", "environment", "ground"
        return replace(self.settings(), **{name: getattr(contents, name) for name in names})

    def edited(self, target: Target, path: FieldPath, value: Any) -> Self:
        if (target, path) == (CAMERA, ("up",)):
            return self._rigged(self._rig().levelled(value))
        changes = {path: value}
        camera = self.camera()
        if (target, path) == (CAMERA, ("width",)):
            own = self.original(CAMERA)
            changes["height",] = min(
                max(1, round(value * own.height / own.width)), max(MAX_SIDE, own.height)
            )
        if (target, path) == (CAMERA, ("aperture_radius",)) and camera.focus_distance is None:
            changes["focus_distance",] = self._rig().distance
        if (target, path) == (SURROUNDINGS, ("kind",)):
            edits = self.edits.without(ENVIRONMENT, *self.edits.entries.get(ENVIRONMENT, ()))
            return replace(self, edits=edits)._with(target, changes)
        return self._with(target, changes)

    def reverted(self, target: Target, path: FieldPath) -> Self:
        paths = [path, ("height",)] if (target, path) == (CAMERA, ("width",)) else [path]
        look = replace(self, edits=self.edits.without(target, *paths))
        thing = look.original(target)
        changed(thing, look.edits.changes(target, thing))
        return look

    def moved(self, turn: float, tilt: float, right: float, down: float, zoom: float) -> Self:
        """`zoom` is the logarithm of the magnification."""
        camera = self.camera()
        rig = self._rig().orbited(turn, tilt).panned(camera, right, down)
        if camera.ortho_width is None:
            return self._rigged(rig.dollied(math.exp(-zoom)))
        width = camera.ortho_width * math.exp(-zoom)
        return self._rigged(rig)._with(CAMERA, {("ortho_width",): width})

    def centred(self, seen_by: Camera, spot: Spot, depth: float) -> Self:
        return self._rigged(self._rig().centred(point_at(seen_by, spot, depth), seen_by))

    def focused(self, depth: float) -> Self:
        """A pinhole is opened a little, or nothing would show of it."""
        camera = self.camera()
        half_width = camera.half_size()[0] * (depth if camera.ortho_width is None else 1)
        aperture = camera.aperture_radius or float(f"{_FIRST_APERTURE * half_width:.2g}")
        lens: Changes = {("focus_distance",): float(f"{depth:.6g}"), ("aperture_radius",): aperture}
        return self._with(CAMERA, lens)

    def reset(self) -> Self:
        return replace(self, rig=None, edits=self.edits.without(CAMERA, *_LENS))

    def rebased(self, basis: Basis) -> Self:
        """For the scene as it was read anew, where a camera that has moved takes over."""
        counterparts = Counterparts(self.basis.catalogue, basis.catalogue)
        selected = None if self.selected is None else counterparts.index(self.selected)
        edits = self.edits.carried(counterparts.target)
        look = replace(self, basis=basis, selected=selected, edits=edits)
        stated = basis.catalogue.scene.camera
        known = self.basis.catalogue.scene.camera, self.camera()
        if stated and not any(np.array_equal(stated.to_world, c.to_world) for c in known if c):
            look = replace(look, rig=None)
        return replace(look, edits=edits.surviving(look.original))

    def _with(self, target: Target, changes: Changes) -> Self:
        thing = self.original(target)
        changed(thing, {**self.changes(target), **changes})
        edits = self.edits
        for path, value in changes.items():
            edits = edits.having(target, thing, path, value)
        return replace(self, edits=edits)

    def _rig(self) -> Rig:
        return self.rig or Rig.of(self.camera(), self.reach, self.basis.settings.up)

    def _rigged(self, rig: Rig) -> Self:
        rig.carrying(self.camera())  # It must stay within the range of coordinates.
        return replace(self, rig=rig)

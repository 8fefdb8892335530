"""The statements before WorldBegin, as a scene with nothing in it yet."""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import Location
from sunlit.formats.pbrt import cameras, films
from sunlit.formats.pbrt.definitions import Definition
from sunlit.formats.pbrt.parameters import Parameters, Scope
from sunlit.formats.pbrt.scanner import named
from sunlit.formats.pbrt.transforms import Placement, Shutter, inverse
from sunlit.scene import checks
from sunlit.scene.camera import BoxFilter, Camera
from sunlit.scene.scene import MAX_DEPTH, MAX_SPP, Scene
from sunlit.scene.transforms import Matrix, identity, translate

KEYWORDS = "Camera", "Film", "PixelFilter", "Sampler", "Integrator", "Accelerator"

_SAMPLERS = (
    *("halton", "independent", "paddedsobol", "pmj02bn", "sobol", "stratified", "zsobol"),
    *("random", "02sequence", "lowdiscrepancy", "maxmindist"),
)
# These all converge to one picture.
_INTEGRATORS = (
    *("path", "volpath", "bdpt", "mlt", "sppm"),
    *("lightpath", "randomwalk", "simplepath", "simplevolpath"),
)
_STAND_INS = {"ambientocclusion": "ao", "directlighting": "whitted", "whitted": "whitted"}
_BLIND_TO_MEDIA = "path", "simplepath", "lightpath", "randomwalk", "sppm", *_STAND_INS
_IDLE_OPTIONS = (
    *("disabletexturefiltering", "disablewavelengthjitter", "msereferenceimage"),
    *("msereferenceout", "pixelstats", "wavefront"),
)
_DECIMAL = re.compile(r"(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?")
_PIXEL_CENTRE = BoxFilter(0.01)


class Settings(NamedTuple):
    scene: Scene
    gain: NDArray[np.float64]
    shutter: Shutter
    edge_scale: float  # Of displaced meshes.
    rendering_space: Matrix  # Its place in the world.
    blind_integrator: Definition | None  # One that the file asks for, and that ignores media.


class Header:
    """Collects the statements, which cannot be read until the version is known."""

    def __init__(self) -> None:
        self.statements: dict[str, Definition] = {}
        self.world_to_camera = Placement.identity()
        self.transform_times = [0.0, 1.0]
        self._seed = 0
        self._is_jittered = True
        self._edge_scale = 1.0
        self._rendering_space = "cameraworld"

    def version(self) -> int | None:
        """Neither version of pbrt accepts the other's films."""
        kind = self.statements["Film"].kind if "Film" in self.statements else None
        return 3 if kind == films.V3_FILM else 4 if kind in films.V4_FILMS else None

    def set_option(self, declaration: str, value: str, where: Location) -> None:
        name = declaration.rpartition(" ")[2].lower().replace("-", "").replace("_", "")
        if name == "seed" and value.removeprefix("-").isdecimal():
            self._seed = int(value[:18])
        elif name == "disablepixeljitter":
            self._is_jittered = value != "true"
        elif name == "displacementedgescale" and _DECIMAL.fullmatch(value) and float(value):
            self._edge_scale = float(value)
        elif name == "rendercoordsys" and value in ("camera", "cameraworld", "world"):
            self._rendering_space = value
        elif name not in _IDLE_OPTIONS and (name, value) != ("forcediffuse", "false"):
            raise where.error(f"the option {named(declaration)} is not supported as {named(value)}")

    def read(self, scope: Scope, where: Location) -> Settings:
        is_v4 = scope.version > 3
        kinds = "perspective", "rgb", "gaussian" if is_v4 else "box", "zsobol", "path", "bvh"
        defaults = {
            k: Definition(kind, {}, where, scope) for k, kind in zip(KEYWORDS, kinds, strict=True)
        }
        given = defaults | self.statements
        with given["Film"].reading() as film:
            camera, shutter = self._camera(given["Camera"], cameras.read_size(film))
            camera = cameras.cropped(camera, film)
            gain = films.read_gain(given["Film"].kind, film, shutter.close - shutter.open)
        with given["PixelFilter"].reading() as parameters:
            pixel_filter = cameras.read_filter(given["PixelFilter"].kind, parameters)
        camera = replace(camera, filter=pixel_filter if self._is_jittered else _PIXEL_CENTRE)
        fields = self._sampling(given["Sampler"]) | _integration(given["Integrator"])
        scene = Scene(camera=camera, environment=None, **fields)
        place = self._place_of_rendering(where)
        asked = self.statements.get("Integrator")
        blind = asked if asked and asked.kind in _BLIND_TO_MEDIA else None
        return Settings(scene, gain, shutter, self._edge_scale, place, blind)

    def _place_of_rendering(self, where: Location) -> Matrix:
        camera = inverse(self.world_to_camera.start, where)
        places = {"camera": camera, "cameraworld": translate(camera[:3, 3]), "world": identity()}
        return places[self._rendering_space]

    def _camera(self, definition: Definition, size: tuple[int, int]) -> tuple[Camera, Shutter]:
        with definition.reading() as parameters:
            times = parameters.number("shutteropen", 0.0), parameters.number("shutterclose", 1.0)
            if parameters.version > 3 and times[1] <= times[0]:
                raise parameters.error("shutterclose", 'must come after "shutteropen"')
            shutter = Shutter(*sorted(times), *self.transform_times)
            where = definition.location
            track = shutter.track(self.world_to_camera.inverse(where), where)
            return cameras.read_camera(definition.kind, parameters, track, size), shutter

    def _sampling(self, definition: Definition) -> dict[str, Any]:
        with definition.reading() as parameters:
            if definition.kind not in _SAMPLERS:
                _note(parameters, "sampler", definition.kind, "Sunlit's own")
            count = parameters.integer("pixelsamples", 16)
            if definition.kind == "stratified" and "pixelsamples" not in parameters:
                count = parameters.integer("xsamples", 4) * parameters.integer("ysamples", 4)
            seed = parameters.integer("seed", self._seed) % 2**32
            parameters.ignore(*definition.parameters)  # The rest shape only the noise.
            return {"spp": checks.integer(1, MAX_SPP)("pixelsamples", count), "seed": seed}


def _integration(definition: Definition) -> dict[str, Any]:
    with definition.reading() as parameters:
        integrator = _STAND_INS.get(definition.kind, "auto")
        if definition.kind not in _INTEGRATORS:
            _note(parameters, "integrator", definition.kind, f'Sunlit\'s "{integrator}"')
        if "pixelbounds" in parameters:
            raise parameters.error("pixelbounds", 'is not supported here; use "cropwindow" in Film')
        depth = min(parameters.integer("maxdepth", 5), MAX_DEPTH)
        parameters.ignore(*definition.parameters)
        return {
            "integrator": integrator,
            "max_depth": checks.integer(0, MAX_DEPTH)("maxdepth", depth),
        }


def _note(parameters: Parameters, what: str, kind: str, instead: str) -> None:
    parameters.location.warn(f"the {what} {named(kind)} is not supported; {instead} is used")

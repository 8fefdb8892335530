"""Lights that have no surface, and environments."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.environments import from_equal_area, from_pbrt_v3
from sunlit.formats.pbrt.parameters import SPECTRUM_TYPES, Parameters, unsupported
from sunlit.scene import checks, spectra
from sunlit.scene.lights import Environment, Light, PointLight, SpotLight, SunLight, orientation
from sunlit.scene.textures import ImageTexture
from sunlit.scene.transforms import Matrix

Floats = NDArray[np.float64]

_cone_angle = checks.number(0, 180)


def read_light(
    kind: str, parameters: Parameters, to_world: Matrix, gain: Floats
) -> Light | Environment:
    if kind not in _READERS:
        raise unsupported(parameters.location, "light", kind, _READERS)
    return _READERS[kind](parameters, to_world, gain * read_scale(parameters))


def read_scale(parameters: Parameters) -> Any:
    """A number in pbrt-v4, and a colour in pbrt-v3."""
    if parameters.version < 4:
        parameters.ignore("samples", "nsamples")
        if parameters.type_of("scale") in SPECTRUM_TYPES:
            return np.array(parameters.color("scale", 1.0))
    return checks.number(0, checks.MAX_RADIANCE)("scale", parameters.number("scale", 1.0))


def read_target(parameters: Parameters, name: str) -> float | None:
    """The "power" or the "illuminance" that pbrt-v4 scales a light to, if any."""
    target = parameters.number(name, 0.0) if parameters.version > 3 else 0
    return target if target > 0 else None


def _scaled_to(parameters: Parameters, name: str, at_unit_strength: float) -> float:
    target = read_target(parameters, name)
    return target / at_unit_strength if target and at_unit_strength else 1.0


def _point(parameters: Parameters, to_world: Matrix, scale: Floats) -> Light:
    offset = parameters.vector("from", (0, 0, 0))
    # pbrt-v3 adds the offset in the world's axes.
    position = to_world[:3, 3] + (to_world[:3, :3] @ offset if parameters.version > 3 else offset)
    scale = scale * _scaled_to(parameters, "power", 4 * math.pi)
    return PointLight(position, scale * parameters.emission("I"))


def _spot(parameters: Parameters, to_world: Matrix, scale: Floats) -> Light:
    orientation("the transform of a spot light", to_world)
    start, direction = _aim(parameters, to_world)
    outer = _cone_angle("coneangle", parameters.number("coneangle", 30.0))
    inner = min(
        abs(outer - _cone_angle("conedeltaangle", parameters.number("conedeltaangle", 5.0))), outer
    )
    solid_angle = math.pi * (2 - math.cos(math.radians(inner)) - math.cos(math.radians(outer)))
    intensity = scale * _scaled_to(parameters, "power", solid_angle) * parameters.emission("I")
    falloff = "smooth" if parameters.version > 3 else "quartic"
    return SpotLight(start, direction, intensity, inner, outer, falloff=falloff)


def _distant(parameters: Parameters, to_world: Matrix, scale: Floats) -> Light:
    _, direction = _aim(parameters, to_world)
    scale = scale * _scaled_to(parameters, "illuminance", 1)
    return SunLight(direction, scale * parameters.emission("L"))


def _aim(parameters: Parameters, to_world: Matrix) -> tuple[Floats, Floats]:
    start = parameters.vector("from", (0, 0, 0))
    direction = parameters.vector("to", (0, 0, 1)) - start
    if not direction.any():
        raise parameters.error("to", 'is the same point as "from"')
    return to_world[:3, :3] @ start + to_world[:3, 3], to_world[:3, :3] @ direction


def _infinite(parameters: Parameters, to_world: Matrix, scale: Floats) -> Environment:
    if parameters.find("portal", "point3"):
        cause = "the portal is left out, so this light also comes in by any other opening"
        parameters.where("portal").warn(cause)
    name = "filename" if parameters.version > 3 else "mapname"
    path = parameters.image(name)
    if path is None:
        scale = scale * _scaled_to(parameters, "illuminance", math.pi)
        return Environment(scale * parameters.emission("L"))
    image = ImageTexture(path, origin=str(parameters.where(name)))
    if parameters.version < 4:
        image = replace(image, colorspace="linear")  # It decodes sRGB only in textures.
        return from_pbrt_v3(image, scale * parameters.emission("L"), to_world)
    if "L" in parameters:
        raise parameters.error("L", 'cannot be given with "filename"')
    environment = from_equal_area(image, 1.0, to_world)
    if target := read_target(parameters, "illuminance"):
        scale = scale * target / (_illuminance(environment) or 1)
    return replace(environment, intensity=scale * environment.intensity)


def _illuminance(environment: Any) -> float:
    """From the upper half of its map, as pbrt-v4 reckons it: half of the true figure."""
    pixels = environment.radiance.source
    rows = pixels[: len(pixels) // 2].mean(axis=1, dtype=np.float64) * environment.intensity
    squared_sines = np.sin(np.arange(len(rows) + 1) * math.pi / len(pixels)) ** 2
    return spectra.luminance(math.pi * np.diff(squared_sines) @ rows) / 2


_READERS: dict[str, Callable[[Parameters, Matrix, Floats], Light | Environment]] = {
    "point": _point,
    "spot": _spot,
    "distant": _distant,
    "infinite": _infinite,
}

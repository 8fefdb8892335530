"""Lights that have no surface, and environments."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import blaming
from sunlit.formats.environments import check_equal_area, from_equal_area, from_pbrt_v3
from sunlit.formats.pbrt.image_files import mean_color, read_light_image
from sunlit.formats.pbrt.parameters import SPECTRUM_TYPES, Parameters, unsupported
from sunlit.formats.projectors import projector
from sunlit.formats.texture_arithmetic import MEAN, luminance
from sunlit.scene import checks, spectra
from sunlit.scene.lights import Environment, Light, PointLight, SpotLight, SunLight, orientation
from sunlit.scene.patterns import Coordinates, Mapped, own_directions
from sunlit.scene.textures import Texture
from sunlit.scene.transforms import Matrix

Floats = NDArray[np.float64]

_GONIOMETER = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1.0]])
_V3_GONIOMETER = np.array([[0, 0, -1, 0], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1.0]])

_cone_angle = checks.number(0, 180)
_field_of_view = checks.number(1e-3, 179.9)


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


def _goniometric(parameters: Parameters, to_world: Matrix, scale: Floats) -> Light:
    """Its image has +Y in the middle in pbrt-v4, and at the top in pbrt-v3."""
    file = read_light_image(parameters)
    pattern: Texture | None = None
    if file and parameters.version < 4:
        uvs = Coordinates("spherical", _V3_GONIOMETER @ own_directions(to_world))
        pattern = Mapped(replace(file.image, wrap=("repeat", "clamp")), uvs)
    elif file:
        check_equal_area(file.image, file.header.width, file.header.height)
        space = "srgb" if file.header.dtype.kind == "u" else "linear"
        image = replace(file.image, colorspace=space, nearest=True)
        if target := read_target(parameters, "power"):
            scale = scale * target / (4 * math.pi * mean_color(parameters, image).mean() or 1)
        uvs = Coordinates("equal_area", _GONIOMETER @ own_directions(to_world))
        pattern = Mapped(luminance(image, MEAN) if file.header.channels > 2 else image, uvs)
    else:
        scale = scale * _scaled_to(parameters, "power", 4 * math.pi)
    return PointLight(to_world[:3, 3], scale * parameters.emission("I"), pattern=pattern)


def _projection(parameters: Parameters, to_world: Matrix, scale: Floats) -> Light:
    """`fov` spans the shorter side. In pbrt-v3, the picture is upside down."""
    file = read_light_image(parameters)
    is_v4 = parameters.version > 3
    fov = _field_of_view("fov", parameters.number("fov", 90.0 if is_v4 else 45.0))
    size = np.array([file.header.width, file.header.height] if file else [1, 1])
    half_width, half_height = math.tan(math.radians(fov) / 2) * size / size.min()
    if not is_v4:
        slide = file.image if file else 1.0
        intensity = scale * parameters.emission("I")
        return projector(to_world, intensity, slide, half_width, -half_height)
    if file is None:
        raise parameters.location.error('a projection light needs a "string filename"')
    if target := read_target(parameters, "power"):
        mean = spectra.luminance(mean_color(parameters, file.image, (half_width, half_height)))
        scale = scale * target / (4 * half_width * half_height * mean or 1)
    return projector(to_world, scale, replace(file.image, nearest=True), half_width, half_height)


def _infinite(parameters: Parameters, to_world: Matrix, scale: Floats) -> Environment:
    environment = _all_around(parameters, to_world, scale)
    corners = parameters.rows("portal", 3, np.float64, "point3") if parameters.version > 3 else None
    if corners is None or not len(corners):
        return environment
    if len(corners) != 4:
        raise parameters.error("portal", f"takes 4 points, not {len(corners):,}")
    with blaming(parameters.where("portal")):  # No transform acts on it.
        return replace(environment, portals=[corners])


def _all_around(parameters: Parameters, to_world: Matrix, scale: Floats) -> Environment:
    file = read_light_image(parameters)
    if file is None:
        scale = scale * _scaled_to(parameters, "illuminance", math.pi)
        return Environment(scale * parameters.emission("L"))
    if parameters.version < 4:
        return from_pbrt_v3(file.image, scale * parameters.emission("L"), to_world)
    if "L" in parameters:
        raise parameters.error("L", 'cannot be given with "filename"')
    environment = from_equal_area(file.image, 1.0, to_world)
    if target := read_target(parameters, "illuminance"):
        scale = scale * target / (_illuminance(environment) or 1)
    return replace(environment, intensity=scale * np.asarray(environment.intensity))


def _illuminance(environment: Any) -> float:
    """From the upper half of its map, as pbrt-v4 reckons it: half of the true figure."""
    pixels = environment.radiance.source
    rows = pixels[: len(pixels) // 2].mean(axis=1, dtype=np.float64) * environment.intensity
    squared_sines = np.sin(np.arange(len(rows) + 1) * math.pi / len(pixels)) ** 2
    return spectra.luminance(math.pi * np.diff(squared_sines) @ rows) / 2


_READERS: dict[str, Callable[[Parameters, Matrix, Floats], Light | Environment]] = {
    "point": _point,
    "spot": _spot,
    "goniometric": _goniometric,
    "projection": _projection,
    "distant": _distant,
    "infinite": _infinite,
}

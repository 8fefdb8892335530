"""MakeNamedMedium. What pbrt's media emit is their radiance `Le` times their absorption."""

import functools
import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.grids.grid import adopted, box, check_shape
from sunlit.formats.grids.nvdb import grid_names, read_nvdb
from sunlit.formats.grids.resampling import resampled, spread
from sunlit.formats.pbrt.definitions import Definition
from sunlit.formats.pbrt.parameters import Parameters, unsupported
from sunlit.formats.substances import SUBSTANCES
from sunlit.formats.text.names import printable
from sunlit.scene import checks, spectra, transforms
from sunlit.scene.media import MAX_ANISOTROPY, Filling, Medium, Volume

Floats = NDArray[np.floating[Any]]

# The luminance that pbrt's film gives a flat spectrum of 1. Lights are divided by it, but neither
# a temperature nor the `Le` of an "rgbgrid" is.
_FLAT_LUMINANCE = 106.857
_COLDEST = 100.0  # Kelvin.
_HOTTEST = 1e6
_TEMPERATURE_STEPS = 1024

_amount = checks.number(0)


def read_medium(definition: Definition, parameters: Parameters, gain: Floats) -> Filling:
    """`gain` is the film's."""
    parameters.ignore("type")
    if definition.kind == "homogeneous":
        medium = _even_medium(parameters)
        glow = _radiance(parameters) * _amount("Lescale", parameters.number("Lescale", 1.0))
        return replace(medium, emission=(gain * glow * medium.absorption).tolist())
    if definition.kind not in _VOLUMES:
        raise unsupported(
            parameters.location, "medium", definition.kind, ["homogeneous", *_VOLUMES]
        )
    volume = _VOLUMES[definition.kind](parameters)
    return replace(
        volume,
        medium=replace(
            volume.medium, emission=(gain * np.asarray(volume.medium.emission)).tolist()
        ),
        to_world=definition.to_world @ volume.to_world,
        name=printable(definition.name),
    )


def read_coefficients(
    parameters: Parameters, preset: str, default: tuple[Any, Any]
) -> tuple[Floats, Floats]:
    """Absorption and scattering, with their `scale`. `preset` is the name of that parameter."""
    if name := parameters.text(preset, ""):
        if name.lower() not in SUBSTANCES:
            raise unsupported(parameters.where(preset), "substance", name, SUBSTANCES)
        default = SUBSTANCES[name.lower()][:2]
    scale = _amount("scale", parameters.number("scale", 1.0))
    absorption, scattering = map(parameters.color, ("sigma_a", "sigma_s"), default)
    return scale * np.broadcast_to(absorption, 3), scale * np.broadcast_to(scattering, 3)


def read_anisotropy(parameters: Parameters) -> float:
    cosine = checks.number(-1, 1)("g", parameters.number("g", 0.0))
    return float(np.clip(cosine, -MAX_ANISOTROPY, MAX_ANISOTROPY))


def _even_medium(parameters: Parameters) -> Medium:
    default = (1.0, 1.0) if parameters.version > 3 else SUBSTANCES["wholemilk"][:2]
    absorption, scattering = read_coefficients(parameters, "preset", default)
    return Medium(absorption.tolist(), scattering.tolist(), read_anisotropy(parameters))


def _radiance(parameters: Parameters) -> Floats:
    return np.broadcast_to(parameters.emission("Le") if "Le" in parameters else 0.0, 3)


def _cells(parameters: Parameters, name: str, *, is_color: bool = False) -> Floats | None:
    """Beyond its values pbrt takes a grid as empty, so each gets a border of that."""
    if name not in parameters:
        return None
    shape = [parameters.integer(f"n{axis}", 1) for axis in "zyx"] + [3] * is_color
    check_shape(shape)
    values = parameters.rows(name, 1, np.float32, "rgb" if is_color else "float")
    count = 0 if values is None else len(values)
    if values is None or count != math.prod(shape):
        sides = " x ".join(f"{each:,}" for each in shape[2::-1] + shape[3:])
        raise parameters.error(name, f"has {count:,} numbers, but the grid needs {sides}")
    if values.min() < 0:
        raise parameters.error(name, f"must be 0 or more everywhere, not {values.min():g}")
    return np.pad(values.reshape(shape), [(1, 1)] * 3 + [(0, 0)] * is_color)


def _place(parameters: Parameters, cells: Floats) -> NDArray[np.float64]:
    """Of a grid with its border."""
    low = parameters.vector("p0", (0, 0, 0))
    high = parameters.vector("p1", (1, 1, 1))
    if (low == high).any():
        raise parameters.error("p1", 'must differ from "p0" along each axis')
    if parameters.version > 3:
        low, high = np.sort([low, high], axis=0)
    cell = (high - low) / (np.array(cells.shape[2::-1]) - 2)
    return box(low - cell, high + cell)


def _uniform_grid(parameters: Parameters) -> Volume:
    if (density := _cells(parameters, "density")) is None:
        raise parameters.error("density", "is missing")
    volume = Volume(adopted(density), _even_medium(parameters), _place(parameters, density))
    temperatures = _cells(parameters, "temperature")
    if temperatures is not None and "Le" in parameters:
        raise parameters.error("Le", 'cannot be given with "temperature"')
    radiance = _radiance(parameters)
    strength = _cells(parameters, "Lescale")
    kelvins = _kelvins(parameters, temperatures)
    if kelvins is None and not radiance.any():
        return volume
    glow = density * (_hill(density.shape) if strength is None else strength)
    if kelvins is None:
        return _glowing(volume, glow, radiance)
    return _glowing(volume, glow[..., None] * _black_bodies(kelvins), 1.0)


def _hill(shape: tuple[int, ...]) -> Floats:
    """With no `Lescale`, pbrt has a grid of one cell, which falls to a half at each face."""
    slopes = (1 - np.abs((np.arange(n, dtype=np.float32) - 0.5) / (n - 2) - 0.5) for n in shape)
    z, y, x = np.ix_(*(np.maximum(each, 0) for each in slopes))
    return np.asarray(z * y * x)


def _kelvins(parameters: Parameters, temperatures: Floats | None) -> Floats | None:
    offset = parameters.number("temperatureoffset", parameters.number("temperaturecutoff", 0.0))
    scale = parameters.number("temperaturescale", 1.0)
    return None if temperatures is None else (temperatures - offset) * scale


def _black_bodies(kelvins: Floats) -> Floats:
    """The colours of spectra whose peaks are 1."""
    steps, colors = _black_body_table()
    found = np.empty((*kelvins.shape, 3), np.float32)
    for channel, column in enumerate(colors.T):
        found[..., channel] = np.interp(kelvins, steps, column, left=0)
    return found


@functools.cache
def _black_body_table() -> tuple[Floats, Floats]:
    steps = np.geomspace(_COLDEST, _HOTTEST, _TEMPERATURE_STEPS)
    colors = [spectra.emission_rgb(spectra.VISIBLE, spectra.planck(each, peak=1)) for each in steps]
    return steps, _FLAT_LUMINANCE * np.array(colors)


def _glowing(volume: Volume, glow: Floats, radiance: Floats | float) -> Volume:
    emission = np.multiply(radiance, volume.medium.absorption).tolist()
    return replace(volume, medium=replace(volume.medium, emission=emission), emission=adopted(glow))


def _nano_vdb(parameters: Parameters) -> Volume:
    """It glows if its file has temperatures."""
    if (path := parameters.file("filename", (".nvdb",))) is None:
        raise parameters.error("filename", "is missing")
    density = read_nvdb(path, parameters.text("gridname", "density"))
    volume = Volume(density.values, _even_medium(parameters), density.to_world)
    strength = _amount("Lescale", parameters.number("Lescale", parameters.number("LeScale", 1.0)))
    temperatures = None
    if (name := parameters.text("temperaturename", "temperature")) in grid_names(path):
        heat = read_nvdb(path, name)
        if np.linalg.matrix_rank(transforms.affine(name, heat.to_world)) < 4:
            raise parameters.error("filename", "has temperatures that take up no space")
        temperatures = resampled(heat, density.to_world, density.values.shape)
    if (kelvins := _kelvins(parameters, temperatures)) is None:
        return volume
    return _glowing(volume, density.values[..., None] * _black_bodies(kelvins), strength)


def _rgb_grid(parameters: Parameters) -> Volume:
    """A coefficient that is not given is 1."""
    absorption = _cells(parameters, "sigma_a", is_color=True)
    scattering = _cells(parameters, "sigma_s", is_color=True)
    radiance = _cells(parameters, "Le", is_color=True)
    if absorption is None and (scattering is None or radiance is not None):
        raise parameters.error("sigma_a", "is missing")
    given: list[Any] = [
        np.float32(1) if each is None else each for each in (absorption, scattering)
    ]
    total = np.add(*given)
    is_filled = total > 0
    albedo = spread(
        np.divide(given[1], total, out=np.zeros_like(total), where=is_filled), is_filled
    )
    scale = _amount("scale", parameters.number("scale", 1.0))
    strength = scale * _FLAT_LUMINANCE * _amount("Lescale", parameters.number("Lescale", 1.0))
    glow = None if radiance is None else adopted(radiance * given[0])
    return Volume(
        adopted(total),
        Medium(0, scale, read_anisotropy(parameters), 0 if glow is None else strength),
        _place(parameters, total),
        color=adopted(albedo),
        emission=glow,
    )


_VOLUMES = {
    "uniformgrid": _uniform_grid,
    "heterogeneous": _uniform_grid,
    "rgbgrid": _rgb_grid,
    "nanovdb": _nano_vdb,
}

"""`Texture` statements, as graphs of Sunlit's textures."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sunlit.formats.pbrt.image_maps import read_image_map
from sunlit.formats.pbrt.mappings import in_space, on_surface
from sunlit.formats.pbrt.parameters import Parameters, Purpose
from sunlit.formats.pbrt.ptex import read_ptex
from sunlit.formats.pbrt.scanner import named
from sunlit.formats.texture_arithmetic import add, mix, multiply, uv_checker
from sunlit.scene import checks
from sunlit.scene.inputs import NestingError
from sunlit.scene.patterns import MAX_OCTAVES, Coordinates, Dots, Mapped, Noise
from sunlit.scene.textures import Absolute, Channel, Checker, ColorInput, ImageTexture, Texture
from sunlit.scene.transforms import Matrix, identity

_MEAN_OCTAVE = 0.2  # What pbrt takes an octave of turbulence to be on average.
_VEIN_TEXELS = 4096
# The control points of pbrt-v4's `MarbleTexture`.
_STONE = 0.58, 0.58, 0.6
_MARBLE = *[_STONE] * 3, (0.5, 0.5, 0.5), (0.6, 0.59, 0.58), *[_STONE] * 2, (0.2, 0.2, 0.33), _STONE


class _Statement(NamedTuple):
    parameters: Parameters
    purpose: Purpose
    to_world: Matrix

    def operand(self, name: str, default: float) -> ColorInput:
        return self.parameters.value_or_texture(name, default, self.purpose)

    def on_surface(self, pattern: Texture) -> ColorInput:
        return on_surface(self.parameters, self.to_world, pattern)

    def in_space(self, factor: float = 1) -> Coordinates:
        return in_space(self.parameters, self.to_world, factor)


def read_texture(
    kind: str, parameters: Parameters, purpose: Purpose, to_world: Matrix
) -> ColorInput:
    """A constant is a plain number or colour. One that `is_float` is grey."""
    readers = _READERS | ({"uv": _uv} if parameters.version < 4 else {})
    if kind not in readers or (purpose.is_float and kind in ("marble", "uv")):
        family = "float" if purpose.is_float else "spectrum"
        raise parameters.location.error(f"unknown {family} texture {named(kind)}")
    try:
        value: ColorInput = readers[kind](_Statement(parameters, purpose, to_world))
    except NestingError as error:
        raise parameters.location.error(str(error)) from None
    return value


def _scale(given: _Statement) -> Any:
    if given.parameters.version < 4:
        return multiply(given.operand("tex1", 1.0), given.operand("tex2", 1.0))
    factor = given.parameters.number_or_texture("scale", 1.0)
    if given.parameters.type_of("tex") == "texture" and not isinstance(factor, Texture):
        return given._replace(purpose=given.purpose._replace(gain=factor)).operand("tex", 1.0)
    return multiply(given.operand("tex", 1.0), factor)


def _mix(given: _Statement) -> Any:
    amount = given.parameters.number_or_texture("amount", 0.5)
    return mix(given.operand("tex1", 0.0), given.operand("tex2", 1.0), amount)


def _direction_mix(given: _Statement) -> Any:
    toward = given.to_world[:3, :3] @ given.parameters.vector("dir", (0, 1, 0))
    cosine_in_red = identity()
    cosine_in_red[0, :3] = checks.direction("dir", toward)
    facing = Absolute(Coordinates("normal", cosine_in_red))
    return mix(given.operand("tex2", 1.0), given.operand("tex1", 0.0), facing)


def _bilerp(given: _Statement) -> Any:
    st = given.on_surface(Coordinates("uv"))
    bottom = mix(given.operand("v00", 0.0), given.operand("v10", 0.0), st)
    top = mix(given.operand("v01", 1.0), given.operand("v11", 1.0), st)
    return mix(bottom, top, Channel(st, "g"))


def _checkerboard(given: _Statement) -> Any:
    first = given.operand("tex1", 1.0)
    second = given.operand("tex2", 0.0)
    dimension = given.parameters.integer("dimension", 2)
    if dimension not in (2, 3):
        raise given.parameters.error("dimension", f"must be 2 or 3, not {dimension}")
    if dimension == 3:
        return Checker(first, second, coordinates=given.in_space())
    if given.parameters.version < 4:
        given.parameters.ignore("aamode")
    return mix(first, second, given.on_surface(uv_checker(0, 1, np.eye(2, 3) / 2)))


def _dots(given: _Statement) -> Any:
    """Whatever their names say, pbrt gives the dots "outside" and the rest "inside"."""
    st = given.on_surface(Coordinates("uv"))
    return Dots(given.operand("outside", 0.0), given.operand("inside", 1.0), st)


def _fbm(given: _Statement) -> Any:
    return _fractal(given.in_space(), *_octaves(given.parameters))


def _wrinkled(given: _Statement) -> Any:
    """pbrt adds the mean of the first octave that it leaves out."""
    octaves, roughness = _octaves(given.parameters)
    point = given.in_space()
    creases = Noise(octaves=octaves, roughness=roughness, turbulent=True, coordinates=point)
    return add(creases, _MEAN_OCTAVE * roughness**octaves)


def _windy(given: _Statement) -> Any:
    wind = _fractal(given.in_space(0.1), 3, 0.5)
    return multiply(Absolute(wind), _fractal(given.in_space(), 6, 0.5))


def _marble(given: _Statement) -> Any:
    point = given.in_space(given.parameters.number("scale", 1.0))
    variation = given.parameters.number("variation", 0.2)
    wobble = multiply(variation, _fractal(point, *_octaves(given.parameters)))
    return Mapped(_veins(), multiply(add(Channel(point, "g"), wobble), 1 / math.tau))


def _uv(given: _Statement) -> Any:
    return given.on_surface(_uv_chart())


def _image_map(given: _Statement) -> Any:
    return read_image_map(given.parameters, given.to_world, given.purpose)


def _octaves(parameters: Parameters) -> tuple[int, float]:
    """Their number and their roughness. Those past the limit are finer than a float can show."""
    count = min(max(parameters.integer("octaves", 8), 0), MAX_OCTAVES)
    return count, parameters.number("roughness", 0.5)


def _fractal(point: Coordinates, octaves: int, roughness: float) -> Noise:
    return Noise(-1, 1, octaves=octaves, roughness=roughness, coordinates=point)


@functools.cache
def _veins() -> ImageTexture:
    """One period of marble's layers: a sine that runs through overlapping Bézier curves."""
    curves = np.lib.stride_tricks.sliding_window_view(_MARBLE, 4, axis=0)
    phases = math.tau * (np.arange(_VEIN_TEXELS) + 0.5) / _VEIN_TEXELS
    numbers, t = np.divmod((1 + np.sin(phases)) / 2 * len(curves), 1)
    weights = np.column_stack([math.comb(3, i) * t**i * (1 - t) ** (3 - i) for i in range(4)])
    colors = 1.5 * np.vecdot(curves[numbers.astype(int)], weights[:, None])
    return ImageTexture(colors[None])


@functools.cache
def _uv_chart() -> ImageTexture:
    """The fractions of u and v, as red and green."""
    u, v = np.meshgrid(np.arange(256, dtype=np.uint8), np.arange(256, dtype=np.uint8)[::-1])
    return ImageTexture(np.dstack([u, v, 0 * u]), "linear", nearest=True)


_READERS: dict[str, Callable[[_Statement], Any]] = {
    "constant": lambda given: given.operand("value", 1.0),
    "scale": _scale,
    "mix": _mix,
    "directionmix": _direction_mix,
    "bilerp": _bilerp,
    "checkerboard": _checkerboard,
    "dots": _dots,
    "fbm": _fbm,
    "wrinkled": _wrinkled,
    "windy": _windy,
    "marble": _marble,
    "imagemap": _image_map,
    "ptex": lambda given: read_ptex(given.parameters, is_float=given.purpose.is_float),
}

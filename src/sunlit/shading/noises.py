"""Patterns that look random, and are the same at the same point."""

from typing import Any

from sunlit.compiler.language import float_bits, kernel, uint
from sunlit.kernels.maths.vectors import Vec3, Vec4
from sunlit.kernels.sampling.sobol import scramble, to_unit_interval
from sunlit.kernels.textures.noise import fractal_noise, perlin

_BLACK = Vec4(-1.0, -1.0, -1.0, -1.0)
_WHITE = Vec4(1.0, 1.0, 1.0, 1.0)
_MAX_OCTAVES = 24.0


def noise(point: Any) -> float:
    """Perlin's, from about -1 to 1, in blobs of about one unit. `point` has 2 or 3 fields."""
    return perlin(_in_space(point))  # type: ignore[call-arg, arg-type]


def fbm(point: Any, octaves: float = 4.0, roughness: float = 0.5) -> float:
    """The sum of `octaves` of noise, each half the size of the last and `roughness` as strong."""
    return _octaves(point, _BLACK, octaves, roughness, False)


def turbulence(point: Any, octaves: float = 4.0, roughness: float = 0.5) -> float:
    """The same with each octave's sign dropped, which makes creases at 0."""
    return _octaves(point, Vec4(0.0, 0.0, 0.0, 0.0), octaves, roughness, True)


def random(point: Any) -> float:
    """A number from 0 to below 1 for a number or a vector, such as the `floor` of a position."""
    return random_vector(point).x


def random_vector(point: Any) -> Vec3:
    """Three such numbers."""
    return _hashed(_in_space(point))


def _octaves(point: Any, low: Vec4, octaves: float, roughness: float, turbulent: bool) -> float:
    count = min(_MAX_OCTAVES, octaves)
    return fractal_noise(low, _WHITE, 1.0, count, roughness, turbulent, _in_space(point)).x  # type: ignore[call-arg]


def _in_space(point: Any) -> Vec3:
    if isinstance(point, (float, int)):
        return Vec3(point, 0.37, 0.61)
    if len(point) == 2:
        return Vec3(point[0], point[1], 0.61)
    return Vec3(*point)


@kernel
def _hashed(point: Vec3) -> Vec3:
    state = _scrambled(_bits(point.x) + _scrambled(_bits(point.y) + _scrambled(_bits(point.z))))
    second = _scrambled(state)
    return Vec3(
        to_unit_interval(state), to_unit_interval(second), to_unit_interval(_scrambled(second))
    )


@kernel
def _bits(x: float) -> uint:
    """The two zeros are one."""
    return uint(0) if x == 0.0 else float_bits(x)


@kernel
def _scrambled(state: uint) -> uint:
    return scramble(state + 0x9E3779B9)

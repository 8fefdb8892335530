"""Sums of noise at ever finer scales (Musgrave, in Ebert et al. 2003)."""

import math
from typing import Annotated, Literal, TypeAlias

from sunlit.scene.patterns import MAX_OCTAVES
from sunlit.shaders import texture
from sunlit.shaders.procedural.parameters import (
    BLACK,
    PERIOD,
    WHITE,
    WORLD,
    Place,
    Seed,
    Size,
    repeating,
)
from sunlit.shading import Fraction, Range, Vec3, floor, noise, random_vector, saturate, sqrt

Kind: TypeAlias = Literal["fbm", "turbulence", "ridged"]
Octaves: TypeAlias = Annotated[float, Range(1, MAX_OCTAVES)]

_FREQUENCY_STEP = 256 / PERIOD  # Each octave then repeats with the whole.
_FINEST = 2.0**24  # A float holds no finer detail.
_SCATTER = 32.0  # Of the octaves' origins, in cells. More would cost precision.
_FOLD = 1.5  # Noise seldom passes 2/3.
_WARPS = 3  # The first layers are those of the three channels.


@repeating(lambda each: each.size)
@texture
def FractalNoise(
    low: Vec3 = BLACK,
    high: Vec3 = WHITE,
    size: Size = 1.0,
    octaves: Octaves = 4.0,
    roughness: Fraction = 0.5,
    *,
    kind: Kind = "fbm",
    lacunarity: Annotated[float, Range(1, 16, textured=False)] = 2.0,
    distortion: float = 0.0,
    colored: bool = False,
    seed: Seed = 0,
    coordinates: Place = WORLD,
) -> Vec3:
    """Noise in blobs of about `size`, which stays between `low` and `high`.

    Each of its `octaves` is `lacunarity` times finer than the last, and `roughness` times as
    strong. "turbulence" has creases at `low`, and "ridged" has crests at `high`. `distortion`
    swirls it, by about so many blobs. If it is `colored`, each channel has a noise of its own.
    """
    point = coordinates / size
    if distortion != 0.0:
        point += distortion * Vec3(*[_layer(point, seed, 0, _WARPS + axis) for axis in range(3)])
    shares = BLACK
    for channel in range(3 if colored else 1):
        share = fractal(point, octaves, roughness, lacunarity, seed, channel, kind)
        shares = Vec3(shares.y, shares.z, share) if channel else Vec3(share, share, share)
    return low + (high - low) * shares


def fractal(
    point: Vec3, octaves: float, roughness: float, lacunarity: float = 2.0, seed: int = 0,
    channel: int = 0, kind: Kind = "fbm",
) -> float:  # fmt: skip
    """From 0 to 1, with about the same contrast whatever its octaves."""
    total = 0.0
    weight = 0.0
    height = 1.0
    strength = 1.0
    frequency = 1.0
    for octave in range(math.ceil(octaves)):
        scale = _FREQUENCY_STEP * floor(frequency / _FREQUENCY_STEP + 0.5)
        value = _layer(point * scale, seed, octave, channel)
        if kind == "fbm":
            height = value
        elif kind == "turbulence":
            height = _FOLD * abs(value)
        else:  # It grows only on the crests of the last, which leaves the valleys smooth.
            height = min(1.0, 2.0 * height) * max(0.0, 1.0 - _FOLD * abs(value)) ** 2
        share = strength * min(1.0, octaves - octave)  # A fraction of an octave fades in.
        total += share * height
        weight += share**2 if kind == "fbm" else share
        strength *= roughness
        frequency = min(frequency * lacunarity, _FINEST)
    level: float = saturate(0.5 + 0.5 * total / sqrt(weight) if kind == "fbm" else total / weight)
    return level


def _layer(point: Vec3, seed: int, octave: int, channel: int) -> float:
    """Each has its own origin, lest all be zero at the same points."""
    return noise(point + _SCATTER * random_vector(Vec3(seed, octave, channel)))

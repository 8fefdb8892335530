"""Values that rise along a line, away from it or around it: once, or over and over."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from sunlit.shaders import texture
from sunlit.shaders.procedural.fractals import Octaves, fractal
from sunlit.shaders.procedural.parameters import BLACK, WHITE, WORLD, Place, Seed, Size, repeating
from sunlit.shading import (
    Fraction,
    Vec3,
    atan2,
    cos,
    cross,
    dot,
    fract,
    length,
    normalize,
    saturate,
    smoothstep,
    tau,
)

_X = Vec3(1.0, 0.0, 0.0)
_Z = Vec3(0.0, 0.0, 1.0)
_SHORTEST = 1e-18


@texture
def Gradient(
    low: Vec3 = BLACK,
    high: Vec3 = WHITE,
    start: Place = BLACK,
    end: Place = _X,
    *,
    shape: Literal["linear", "radial", "spherical", "square", "angular"] = "linear",
    curve: Literal["linear", "smooth", "quadratic"] = "linear",
    axis: Place = _Z,
    coordinates: Place = WORLD,
) -> Vec3:
    """`low` at `start`, and `high` from `end` on.

    A "linear" one is even across the line between them, and a "spherical" one on spheres about
    `start`. A "radial" one is even on circles, and a "square" one on squares, about the `axis`
    through `start`. An "angular" one rises over a counter-clockwise turn about that, from `end`.
    """
    offset = coordinates - start
    reach = end - start
    if shape not in ("linear", "spherical"):
        offset = _across(offset, axis)
        reach = _across(reach, axis)
    span = max(_SHORTEST, length(reach))
    along = dot(offset, reach) / span
    aside = dot(offset, cross(normalize(axis), reach)) / span
    if shape == "linear":
        share = along / span
    elif shape == "square":
        share = max(abs(along), abs(aside)) / span
    elif shape == "angular":
        share = fract(atan2(aside, along) / tau)
    else:
        share = length(offset) / span
    share = saturate(share)
    if curve != "linear":
        share = smoothstep(0.0, 1.0, share) if curve == "smooth" else share**2
    return low + (high - low) * float(share)


def _cell_of_waves(waves: Any) -> ArrayLike:
    """Only straight bands along an axis of the coordinates repeat exactly."""
    is_aligned = isinstance(waves.axis, tuple) and np.count_nonzero(waves.axis) == 1
    return waves.size if is_aligned and waves.shape == "bands" and waves.distortion == 0 else 0


@repeating(_cell_of_waves)
@texture
def Waves(
    low: Vec3 = BLACK,
    high: Vec3 = WHITE,
    size: Size = 1.0,
    *,
    shape: Literal["bands", "rings", "shells"] = "bands",
    profile: Literal["sine", "triangle", "saw", "square"] = "sine",
    axis: Place = _X,
    phase: float = 0.0,
    distortion: float = 0.0,
    distortion_size: Size = 2.0,
    octaves: Octaves = 3.0,
    roughness: Fraction = 0.5,
    seed: Seed = 0,
    coordinates: Place = WORLD,
) -> Vec3:
    """From `low` to `high` and back, once in each `size`.

    "bands" follow one another along `axis`, "rings" lie around it as in a log, and "shells" around
    the origin. `phase` moves them back, in waves. `distortion` moves them by up to so many waves,
    with a `FractalNoise` whose blobs are `distortion_size` waves wide.
    """
    point = coordinates / size
    if shape == "bands":
        place = dot(point, normalize(axis))
    else:
        place = length(_across(point, axis) if shape == "rings" else point)
    place += phase
    if distortion != 0.0:
        swell = fractal(point / distortion_size, octaves, roughness, seed=seed)
        place += distortion * (2.0 * swell - 1.0)
    share = fract(place)
    if profile == "sine":
        share = 0.5 - 0.5 * cos(tau * share)
    elif profile == "triangle":
        share = 1.0 - abs(2.0 * share - 1.0)
    elif profile == "square":
        share = float(0.25 <= share < 0.75)
    return low + (high - low) * float(share)


def _across(offset: Vec3, axis: Vec3) -> Vec3:
    unit: Vec3 = normalize(axis)
    return offset - unit * float(dot(offset, unit))

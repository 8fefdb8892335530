"""Rows of bricks or tiles."""

from typing import Annotated, TypeAlias

from sunlit.shaders import texture
from sunlit.shaders.procedural.parameters import PERIOD, UVS, Place, Seed, Size, repeating
from sunlit.shading import Fraction, Range, Vec3, floor, fract, random, smoothstep

Length: TypeAlias = Annotated[float, Range(0)]

_RED = Vec3(0.42, 0.1, 0.05)
_BROWN = Vec3(0.2, 0.055, 0.035)
_GREY = Vec3(0.5, 0.48, 0.44)
_ROWS = -1.0  # No brick has this column.


@repeating(lambda each: (each.width, each.height, 0))
@texture
def Bricks(
    first: Vec3 = _RED,
    second: Vec3 = _BROWN,
    mortar: Vec3 = _GREY,
    width: Size = 0.25,
    height: Size = 0.1,
    *,
    joint: Length = 0.01,
    bevel: Length = 0.0,
    offset: Fraction = 0.5,
    jitter: Fraction = 0.0,
    variation: Fraction = 1.0,
    seed: Seed = 0,
    coordinates: Place = UVS,
) -> Vec3:
    """Rows of bricks along x, each of which is `width` by `height` with its share of the `joint`.

    Each has a colour of its own, from `first` up to the share `variation` of the way to `second`,
    and fades into the `mortar` over the length `bevel`. Each row is moved on from the last by
    `offset` of a brick, and at random by up to `jitter` of one.
    """
    up = coordinates.y / height
    row = floor(up) % PERIOD
    shift = fract(offset * row) + jitter * random(Vec3(_ROWS, row, seed))
    along = coordinates.x / width - shift
    column = floor(along) % PERIOD
    brick = first + (second - first) * (variation * random(Vec3(column, row, seed)))
    depth = min(width * _inset(along), height * _inset(up)) - 0.5 * joint
    share = smoothstep(0.0, bevel, depth) if bevel > 0.0 else float(depth >= 0.0)
    return mortar + (brick - mortar) * float(share)


def _inset(x: float) -> float:
    """The distance to the nearest whole number."""
    return abs((x + 0.5) % 1.0 - 0.5)

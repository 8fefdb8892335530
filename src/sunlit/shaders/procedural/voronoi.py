"""Cells around scattered points (Worley 1996)."""

from typing import Annotated, Literal, TypeAlias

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
from sunlit.shading import Fraction, Range, Vec3, dot, floor, inf, length, normalize, random_vector

Metric: TypeAlias = Literal["euclidean", "manhattan", "chebyshev"]

_REACH = 5  # Cubes along each axis. With the usual 3, a near point is missed now and then.


@repeating(lambda each: each.size)
@texture
def Voronoi(
    low: Vec3 = BLACK,
    high: Vec3 = WHITE,
    size: Size = 1.0,
    *,
    output: Literal["distance", "second", "edge", "cell", "color"] = "distance",
    jitter: Fraction = 1.0,
    metric: Metric = "euclidean",
    dimensions: Annotated[int, Range(2, 3, textured=False)] = 3,
    seed: Seed = 0,
    coordinates: Place = WORLD,
) -> Vec3:
    """Cells around one point in each cube of `size`. With no `jitter`, that is the cube's middle.

    It goes from `low` at 0 to `high` at 1 with the `output`: the "distance" to the nearest point,
    that to the "second" nearest, or that to the cell's "edge", each in units of `size`; or a random
    number for each "cell", or a random "color". With 2 `dimensions`, z plays no part.
    """
    point = coordinates / size
    is_flat = dimensions == 2
    finds_faces = output == "edge" and metric == "euclidean"
    wants_second = output in ("second", "edge") and not finds_faces
    home = Vec3(floor(point.x), floor(point.y), 0.0 if is_flat else floor(point.z))
    within = Vec3(point.x - home.x, point.y - home.y, 0.5 if is_flat else point.z - home.z)
    spread = Vec3(jitter, jitter, 0.0 if is_flat else jitter)
    cube, first, second = _nearest(home, within, spread, is_flat, seed, metric, wants_second)
    share = first
    if output == "second":
        share = second
    elif finds_faces:
        share = _to_edge(home, within, spread, is_flat, seed, cube)
    elif output == "edge":
        share = 0.5 * (second - first)
    shares = Vec3(share, share, share)
    if output in ("cell", "color"):
        tint = random_vector(_lot(home + cube, seed))
        shares = tint if output == "color" else Vec3(tint.x, tint.x, tint.x)
    return low + (high - low) * shares


def _nearest(
    home: Vec3, within: Vec3, spread: Vec3, is_flat: bool, seed: int, metric: Metric,
    wants_second: bool,
) -> tuple[Vec3, float, float]:  # fmt: skip
    """The cube of the nearest point, as seen from `home`, and the two least distances."""
    nearest = BLACK
    first = inf
    second = inf
    for row in range(_REACH if is_flat else _REACH**2):
        for column in range(_REACH):
            cube = _cube(column, row, within)
            if _distance(_gap(cube, within, spread), metric) >= (second if wants_second else first):
                break  # The rest of the row is further still.
            apart = _distance(_point_in(cube, home, spread, seed) - within, metric)
            second = min(second, max(first, apart))
            if apart < first:
                nearest = cube
                first = apart
    return nearest, first, second


def _to_edge(home: Vec3, within: Vec3, spread: Vec3, is_flat: bool, seed: int, own: Vec3) -> float:
    """To the nearest of the planes halfway between the cell's point and another."""
    centre = _point_in(own, home, spread, seed) - within
    least = inf
    for row in range(_REACH if is_flat else _REACH**2):
        for column in range(_REACH):
            cube = _cube(column, row, within)
            if length(_gap(cube, within, spread)) >= length(centre) + 2.0 * least:
                break
            if cube != own:
                other = _point_in(cube, home, spread, seed) - within
                least = min(least, 0.5 * dot(centre + other, normalize(other - centre)))
    return max(0.0, least)


def _cube(column: int, row: int, within: Vec3) -> Vec3:
    x = _outward(column, within.x)
    y = _outward(row % _REACH, within.y)
    z = _outward(row // _REACH, within.z)
    return Vec3(x, y, z)


def _outward(turn: int, within: float) -> float:
    """0, and then one and two steps to each side, the nearer side first."""
    steps = (turn + 1) >> 1
    return steps if (turn & 1 == 1) == (within >= 0.5) else -steps


def _gap(cube: Vec3, within: Vec3, spread: Vec3) -> Vec3:
    """How far its point is at the least, along each axis."""
    slack = abs(cube + 0.5 - within) - 0.5 * spread
    return Vec3(max(0.0, slack.x), max(0.0, slack.y), max(0.0, slack.z))


def _point_in(cube: Vec3, home: Vec3, spread: Vec3, seed: int) -> Vec3:
    return cube + 0.5 + spread * (_lot(home + cube, seed) - 0.5)


def _lot(cube: Vec3, seed: int) -> Vec3:
    """Three random numbers for a cube. They repeat with the `PERIOD`."""
    x = cube.x % PERIOD + PERIOD * (cube.y % PERIOD)
    return random_vector(Vec3(x, cube.z % PERIOD, seed))


def _distance(offset: Vec3, metric: Metric) -> float:
    sides = abs(offset)
    if metric == "manhattan":
        return sides.x + sides.y + sides.z
    return max(sides.x, sides.y, sides.z) if metric == "chebyshev" else length(offset)

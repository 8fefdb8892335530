"""Fitting each cell's beams to the light that its bounces found, by expectation maximisation.

The material's own density is one of the mixture's components. So the beams learn only what the
material would miss, and where it misses nothing they get no samples. A lane fits one cell.
"""

from dataclasses import replace

from sunlit.compiler.language import (
    Buffer,
    Vector,
    kernel,
    local_array,
    parallel,
    resources,
    sqrt,
    struct,
)
from sunlit.kernels.learning.beams import Sighting, frame_of, off_the_map, sight
from sunlit.kernels.learning.records import BEAMS, Beam, Cell
from sunlit.kernels.maths.frames import frame_around, to_world
from sunlit.kernels.maths.scalars import TINY, clamp, ratio, safe_sqrt, with_sign_of
from sunlit.kernels.maths.vectors import UP, ZERO, Vec2, Vec3, normalize, reject

_ITERATIONS = 5
_HEAVIEST = 0.03  # The most that one bounce counts, as a share of its cell's.
# A beam's support is the number of bounces that it rests on, were they all of one mass.
_LEAST_SUPPORT = 0.7
_PARALLAX_SUPPORT = 4.0
_RIDGE = 0.01
# Widths are in radians.
_LONE_WIDTH = 0.25
_FIRST_WIDTH = 0.3
_NARROWEST = 0.002
_WIDEST = 0.7
_NO_BEAM = Beam(UP, 0.0, Vec3(1.0, 0.0, 0.0), Vec2(1.0, 1.0), Vec2(0.0, 0.0))


@struct
class Bounce:
    position: Vec3
    mass: float  # The light that it found, and that of the notes that it stands for.
    direction: Vec3
    pdf: float


@resources
class Fitting:
    """For some of the cells."""

    bounces: Buffer[Bounce]
    starts: Buffer[int]  # Of each cell's bounces, and the end of the last.
    cells: Buffer[Cell]
    beams: Buffer[Beam]


@struct
class _Moments(Vector):
    """Sums over a beam's bounces. `x` and `y` are of the miss, and `a` and `b` of the viewer."""

    mass: float
    squared_mass: float
    pull: float  # The mass of each counts less in the tails. All below are weighted so.
    x: float
    y: float
    xx: float
    xy: float
    yy: float
    a: float
    b: float
    aa: float
    bb: float
    ax: float
    by: float


_NO_MOMENTS = _Moments(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@struct
class _Summary:
    mass: float
    centre: Vec3


@kernel
def fit_beams(fitting: Fitting) -> None:
    for cell in parallel(len(fitting.cells)):
        _fit_cell(fitting, cell)


@kernel
def _fit_cell(fitting: Fitting, cell: int) -> None:
    first = fitting.starts[cell]
    end = fitting.starts[cell + 1]
    summary = _summarize(fitting.bounces, first, end)
    beams = local_array(Beam, BEAMS)
    moments = local_array(_Moments, BEAMS)
    sightings = local_array(Sighting, BEAMS)
    # The bounces are in a random order, so even steps of their mass draw a fair sample.
    row = first
    passed = 0.0
    for index in range(BEAMS):
        while (
            row < end - 1
            and passed + fitting.bounces[row].mass < (index + 0.5) / BEAMS * summary.mass
        ):
            passed += fitting.bounces[row].mass
            row += 1
        beams[index] = _seed(fitting.bounces[row].direction) if first < end else _NO_BEAM

    guiding = 0.5
    for _ in range(_ITERATIONS):
        for index in range(BEAMS):
            moments[index] = _NO_MOMENTS
        for each in range(first, end):
            bounce = fitting.bounces[each]
            offset = bounce.position - summary.centre
            total = (1.0 - guiding) * bounce.pdf
            for index in range(BEAMS):
                sighting = sight(beams[index], offset, bounce.direction)
                sightings[index] = sighting
                total += beams[index].weight * sighting.pdf
            mass = min(bounce.mass / summary.mass, _HEAVIEST)
            for index in range(BEAMS):
                share = beams[index].weight * sightings[index].pdf / total
                moments[index] = moments[index] + _moments_of(sightings[index], mass, share)
        guiding = 0.0
        for index in range(BEAMS):
            beams[index] = _refitted(beams[index], moments[index])
            guiding += beams[index].weight

    for index in range(BEAMS):
        weight = ratio(beams[index].weight, guiding)
        fitting.beams[cell * BEAMS + index] = replace(beams[index], weight=weight)
    fitting.cells[cell] = replace(fitting.cells[cell], centre=summary.centre, guiding=guiding)


@kernel
def _summarize(bounces: Buffer[Bounce], first: int, end: int) -> _Summary:
    mass = 0.0
    centre = ZERO
    for row in range(first, end):
        mass += bounces[row].mass
        centre += (bounces[row].position - centre) / (row - first + 1)
    return _Summary(mass, centre)


@kernel
def _seed(direction: Vec3) -> Beam:
    sharpness = Vec2(1.0 / _FIRST_WIDTH, 1.0 / _FIRST_WIDTH)
    return Beam(direction, 0.5 / BEAMS, frame_around(direction).x, sharpness, Vec2(0.0, 0.0))


@kernel
def _moments_of(sighting: Sighting, mass: float, share: float) -> _Moments:
    x = sighting.miss.x
    y = sighting.miss.y
    a = sighting.aside.x
    b = sighting.aside.y
    own = mass * share
    pull = 1.5 * sighting.closeness * own
    return _Moments(
        own, own * mass, pull, pull * x, pull * y, pull * x * x, pull * x * y, pull * y * y,
        pull * a, pull * b, pull * a * a, pull * b * b, pull * a * x, pull * b * y,
    )  # fmt: skip


@kernel
def _refitted(beam: Beam, sums: _Moments) -> Beam:
    """A beam that rests on few bounces is widened, and loses weight (Figueiredo and Jain 2002)."""
    support = ratio(sums.mass**2, sums.squared_mass)
    weight = sums.mass * (1.0 - ratio(_LEAST_SUPPORT, support))
    if not (weight > 0.0 and sums.pull > TINY):
        return _NO_BEAM
    mean = sums / sums.pull
    miss = Vec2(mean.x, mean.y)
    aside = Vec2(mean.a, mean.b)

    # The parallax is the slope of the miss against the viewer's place. So it finds a gap or an
    # image in a mirror, where no surface is.
    spread = Vec2(mean.aa, mean.bb) - aside * aside
    drift = Vec2(mean.ax, mean.by) - aside * miss
    ridge = _RIDGE * (mean.aa + mean.bb) + TINY
    slope = drift / (spread + ridge) * (support / (support + _PARALLAX_SUPPORT))
    explained = slope * (2.0 * drift - slope * spread)
    xx = max(0.0, mean.xx - miss.x**2 - explained.x)
    yy = max(0.0, mean.yy - miss.y**2 - explained.y)
    xy = clamp(mean.xy - miss.x * miss.y, -sqrt(xx * yy), sqrt(xx * yy))

    half_gap = sqrt((0.5 * (xx - yy)) ** 2 + xy**2)
    cosine_of_twice = ratio(0.5 * (xx - yy), half_gap) if half_gap > 0.0 else 1.0
    cosine = safe_sqrt(0.5 + 0.5 * cosine_of_twice)
    sine = with_sign_of(safe_sqrt(0.5 - 0.5 * cosine_of_twice), xy)
    doubt = (_LONE_WIDTH / support) ** 2 + _NARROWEST**2 + (xx + yy) / support
    long = sqrt(0.5 * (xx + yy) + half_gap + doubt)
    short = safe_sqrt(0.5 * (xx + yy) - half_gap + doubt)
    sharpness = Vec2(1.0 / min(_WIDEST, long), 1.0 / clamp(short, _NARROWEST, _WIDEST))

    frame = frame_of(beam)
    axis = normalize(to_world(frame, off_the_map(miss - slope * aside)))
    across = normalize(reject(to_world(frame, Vec3(cosine, sine, 0.0)), axis))
    if not abs(across.x) + abs(across.y) + abs(across.z) > 0.5:
        return _NO_BEAM
    parallax = beam.parallax - slope
    turned = parallax * cosine**2 + Vec2(parallax.y, parallax.x) * sine**2
    return Beam(axis, weight, across, sharpness, turned)

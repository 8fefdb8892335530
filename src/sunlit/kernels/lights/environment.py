"""The latitude-longitude environment.

Samples follow the interpolated picture itself: a table picks one of the patches between four texel
centres, and a bilinear warp picks within it. So one very bright texel makes no fireflies.
"""

from sunlit.compiler.language import Buffer, floor, kernel, struct
from sunlit.kernels.geometry.attributes import latitude_longitude
from sunlit.kernels.lights.records import MILESTONE, Environment
from sunlit.kernels.lights.samples import FAR_AWAY, NO_LIGHT, LightSample
from sunlit.kernels.maths.frames import to_local, to_world
from sunlit.kernels.maths.scalars import NONE, PI, TAU, ratio, saturate
from sunlit.kernels.maths.vectors import (
    ZERO,
    Vec2,
    Vec3,
    along,
    average,
    length,
    on_unit_circle,
    xyz,
)
from sunlit.kernels.sampling.warps import refill, rescale, sample_bilinear, unsample_bilinear
from sunlit.kernels.textures.images import Patch, blend, patch_at
from sunlit.kernels.textures.records import Textures


@struct
class Sky:
    radiance: Vec3
    pdf: float
    u: Vec2  # The random numbers from which `sample_environment` would draw it.


NO_SKY = Sky(ZERO, 0.0, Vec2(0.0, 0.0))


@kernel
def eval_environment(sky: Environment, textures: Textures, direction: Vec3) -> Sky:
    local = to_local(sky.axes, direction)
    image = sky.image
    place = latitude_longitude(local)
    x = saturate(place.x) * image.width - 0.5
    y = saturate(place.y) * sky.span + sky.top
    column = int(floor(x))
    row = int(y)
    within = Vec2(x - column, y - row)
    column = image.width - 1 if column < 0 else column
    patch = patch_at(textures, image, column, row - 1, True, False)
    return _within_patch(sky, patch, column, row, within, length(Vec3(local.x, 0.0, local.z)))


@kernel
def sample_environment(sky: Environment, textures: Textures, origin: Vec3, u: Vec2) -> LightSample:
    image = sky.image
    row = _search(sky.rows, 0, image.height + 1, u.y)
    first = row * (image.width + 1)
    stretches = (image.width + MILESTONE - 1) // MILESTONE
    column = MILESTONE * _search(sky.milestones, row * stretches, stretches, u.x)
    column += _search(sky.columns, first + column, min(MILESTONE, image.width - column), u.x)
    patch = patch_at(textures, image, column, row - 1, True, False)
    leftover = Vec2(
        _leftover(sky.columns, first + column, u.x, u), _leftover(sky.rows, row, u.y, 1.0 - u)
    )
    within = sample_bilinear(leftover, _top_of(patch), _bottom_of(patch))
    around = on_unit_circle((column + 0.5 + within.x) / image.width - 0.5)
    polar = on_unit_circle(0.5 * (row - sky.top + within.y) / sky.span)
    found = _within_patch(sky, patch, column, row, within, polar.y)
    if not found.pdf > 0.0:  # The first and last rows of patches hang over the poles.
        return NO_LIGHT
    direction = to_world(sky.axes, Vec3(-around.y * polar.y, polar.x, around.x * polar.y))
    target = along(origin, direction, FAR_AWAY)
    weight = found.radiance / found.pdf
    return LightSample(direction, weight, found.pdf, target, NONE, average(found.radiance), False)


@kernel
def _within_patch(
    sky: Environment, patch: Patch, column: int, row: int, within: Vec2, sine: float
) -> Sky:
    color = xyz(blend(patch, within))
    pdf = 0.0
    u = NO_SKY.u
    if len(sky.rows) > 0:
        at = row * (sky.image.width + 1) + column
        start = Vec2(sky.columns[at], sky.rows[row])
        size = Vec2(sky.columns[at + 1], sky.rows[row + 1]) - start
        chance = size.y * size.x
        u = start + size * unsample_bilinear(within, _top_of(patch), _bottom_of(patch))
        density = ratio(average(color), average(xyz(blend(patch, Vec2(0.5, 0.5)))))
        pdf = ratio(chance * density * sky.image.width * sky.span, PI * TAU * sine)
    return Sky(color * sky.scale, pdf, u)


@kernel
def _top_of(patch: Patch) -> Vec2:
    return Vec2(average(xyz(patch.top_left)), average(xyz(patch.top_right)))


@kernel
def _bottom_of(patch: Patch) -> Vec2:
    return Vec2(average(xyz(patch.bottom_left)), average(xyz(patch.bottom_right)))


@kernel
def _search(cumulative: Buffer[float], first: int, cells: int, u: float) -> int:
    """The last cell that starts at or below `u`."""
    cell = 0
    while cells > 1:
        half = cells >> 1
        cell = cell + half if cumulative[first + cell + half] <= u else cell
        cells -= half
    return cell


@kernel
def _leftover(cumulative: Buffer[float], cell: int, u: float, entropy: Vec2) -> float:
    start = cumulative[cell]
    width = cumulative[cell + 1] - cumulative[cell]
    return refill(rescale(u, start, width), width, entropy)

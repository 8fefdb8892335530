"""What a volume holds at a point of its unit cube."""

from sunlit.compiler.language import Buffer, floor, kernel, struct
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.scalars import lerp, ratio, saturate
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, maximum, minimum, mix, splat
from sunlit.kernels.media.records import GLOWING_MEDIA, Grid, Media, Medium, Volume


@struct
class Coefficients:
    extinction: Vec3
    scattering: Vec3
    emission: Vec3


@struct
class _Matter:
    density: Vec3
    color: Vec3


@struct
class _Corner:
    """The first of the eight voxels around a point, and the steps to the others."""

    index: int
    x: int
    y: int
    z: int
    weights: Vec3


@kernel
def in_cube(volume: Volume, point: Vec3) -> Vec3:
    return to_world(volume.inverse, point - volume.corner)


@kernel
def density_at(media: Media, volume: Volume, point: Vec3) -> Vec3:
    return _matter_at(media, volume, point).density


@kernel
def coefficients_at(media: Media, medium: Medium, volume: Volume, point: Vec3) -> Coefficients:
    matter = _matter_at(media, volume, point)
    tinted = matter.density * matter.color
    if volume.color.channels > 0:
        tinted *= _lookup(media.voxels, volume.color, point, volume.is_nearest)
    glow = tinted if GLOWING_MEDIA else ZERO
    if GLOWING_MEDIA and volume.emission.channels > 0:
        glow = _lookup(media.voxels, volume.emission, point, volume.is_nearest)
    return Coefficients(
        medium.extinction * matter.density, medium.scattering * tinted, medium.emission * glow
    )


@kernel
def _matter_at(media: Media, volume: Volume, point: Vec3) -> _Matter:
    value = _lookup(media.voxels, volume.density, point, volume.is_nearest)
    if volume.stops == 0:
        return _Matter(value, ONE)
    index = volume.first_stop
    count = volume.stops - 1
    while count > 1:
        half = count >> 1
        index = index + half if media.stops[index + half].value <= value.x else index
        count -= half
    below = media.stops[index]
    above = media.stops[index + 1]
    share = saturate(ratio(value.x - below.value, above.value - below.value))
    share = 1.0 if value.x >= above.value else share
    density = lerp(below.density, above.density, share)
    return _Matter(splat(density), mix(below.color, above.color, share))


@kernel
def _lookup(voxels: Buffer[float], grid: Grid, point: Vec3, is_nearest: bool) -> Vec3:
    corner = _corner_of(grid, point, is_nearest)
    first = _trilinear(voxels, corner, 0)
    if grid.channels == 1:
        return splat(first)
    return Vec3(first, _trilinear(voxels, corner, 1), _trilinear(voxels, corner, 2))


@kernel
def _corner_of(grid: Grid, point: Vec3, is_nearest: bool) -> _Corner:
    last = grid.size - 1.0
    place = minimum(last, maximum(ZERO, point * grid.size - (0.0 if is_nearest else 0.5)))
    base = Vec3(floor(place.x), floor(place.y), floor(place.z))
    row = grid.channels * int(grid.size.x)
    layer = row * int(grid.size.y)
    return _Corner(
        grid.first + grid.channels * int(base.x) + row * int(base.y) + layer * int(base.z),
        grid.channels if base.x < last.x else 0,
        row if base.y < last.y else 0,
        layer if base.z < last.z else 0,
        ZERO if is_nearest else place - base,
    )


@kernel
def _trilinear(voxels: Buffer[float], corner: _Corner, channel: int) -> float:
    near = _bilinear(voxels, corner, corner.index + channel)
    far = _bilinear(voxels, corner, corner.index + channel + corner.z)
    return lerp(near, far, corner.weights.z)


@kernel
def _bilinear(voxels: Buffer[float], corner: _Corner, index: int) -> float:
    low = lerp(voxels[index], voxels[index + corner.x], corner.weights.x)
    above = index + corner.y
    high = lerp(voxels[above], voxels[above + corner.x], corner.weights.x)
    return lerp(low, high, corner.weights.y)

"""Walking through a volume's coarse cells, from one tentative collision to the next."""

from sunlit.compiler.language import floor, kernel, struct
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.scalars import ROUNDOFF, log, with_sign_of
from sunlit.kernels.maths.vectors import ZERO, Vec3, along, maximum, minimum, smallest
from sunlit.kernels.media.grids import in_cube
from sunlit.kernels.media.records import CELL_MARGIN, Media, Volume

_SLOWEST = 1e-20


@struct
class Track:
    """A stretch of a ray in a volume's unit cube. Distances are the world's, from its start."""

    origin: Vec3
    direction: Vec3
    length: float
    place: Vec3  # The origin in cells, a little ahead, so that a point on a wall is past it.
    velocity: Vec3  # In cells.
    sign: Vec3
    pace: Vec3  # The distance across a cell, along each axis.


@struct
class Halt:
    """A tentative collision, unless it is at the end of the track."""

    distance: float
    rate: float  # Of such collisions there.
    least: float  # The least density in its cell.
    mass: float  # The integral of that over the way there.


@kernel
def track_of(volume: Volume, ray: Ray) -> Track:
    origin = in_cube(volume, along(ray.origin, ray.direction, ray.near))
    direction = to_world(volume.inverse, ray.direction)
    velocity = direction * volume.cells
    sign = Vec3(
        with_sign_of(1.0, velocity.x), with_sign_of(1.0, velocity.y), with_sign_of(1.0, velocity.z)
    )
    place = along(origin * volume.cells, sign, 0.5 * CELL_MARGIN)
    pace = 1.0 / maximum(abs(velocity), Vec3(_SLOWEST, _SLOWEST, _SLOWEST))
    return Track(origin, direction, ray.far - ray.near, place, velocity, sign, pace)


@kernel
def next_halt(
    media: Media, volume: Volume, track: Track, distance: float, u: float, is_residual: bool
) -> Halt:
    """If it `is_residual`, collisions stand only for the density above each cell's least."""
    depth = -log(1.0 - u)
    mass = 0.0
    rate = 0.0
    least = 0.0
    while distance < track.length:
        place = along(track.place, track.velocity, distance)
        corner = Vec3(floor(place.x), floor(place.y), floor(place.z))
        cell = media.cells[_index_of(volume, corner)]
        ahead = 0.5 + (cell.clearance + 0.5 * CELL_MARGIN) - track.sign * (place - corner - 0.5)
        step = min(smallest(ahead * track.pace), track.length - distance)
        rate = cell.residual if is_residual else cell.majorant
        least = cell.least
        if depth < rate * step:
            step = max(depth / rate, 4.0 * ROUNDOFF * distance)
            return Halt(distance + step, rate, least, mass + least * step)
        depth -= rate * step
        mass += least * step
        distance += max(step, 4.0 * ROUNDOFF * distance)
    return Halt(track.length, rate, least, mass)


@kernel
def _index_of(volume: Volume, corner: Vec3) -> int:
    cell = minimum(volume.cells - 1.0, maximum(ZERO, corner))
    return volume.first_cell + int((cell.z * volume.cells.y + cell.y) * volume.cells.x + cell.x)

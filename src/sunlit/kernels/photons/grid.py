"""A hashed grid whose cells grow with the radius of a merge.

A photon is listed in each cell from which it can be reached. So a merge reads one list.
"""

from sunlit.compiler.language import (
    Buffer,
    float_bits,
    float_from_bits,
    floor,
    kernel,
    parallel,
    resources,
    struct,
    uint,
)
from sunlit.kernels.maths.scalars import ROUNDOFF, TINY
from sunlit.kernels.maths.vectors import Vec3, largest
from sunlit.kernels.photons.moments import slice_of
from sunlit.kernels.photons.records import PhotonMap
from sunlit.kernels.photons.weights import STEEPEST_WIDTH, view_width
from sunlit.kernels.sampling.sobol import scramble
from sunlit.kernels.transport.view import Camera, View

MAX_RADIUS = 1 / 32
"""Up to this share of the view's width, a photon is listed on two levels at most."""

_FINEST = 64 * ROUNDOFF


@struct
class Cell:
    x: int
    y: int
    z: int


@struct
class Span:
    """The radii of the merges that can reach a photon."""

    least: float
    most: float


@resources
class Sorting:
    spans: Buffer[Span]


@kernel
def merge_radius(camera: Camera, photons: PhotonMap, point: Vec3) -> float:
    return max(photons.radius * view_width(camera, point), _FINEST * largest(abs(point)), TINY)


@kernel
def bucket_at(photons: PhotonMap, point: Vec3, radius: float, moment: int) -> int:
    """`moment` is the slice of the exposure."""
    level = _level_of(radius)
    return _bucket(photons, level, moment, _cell_of(point, level))


@kernel
def count_members(view: View, photons: PhotonMap, sorting: Sorting) -> None:
    """The first half of a counting sort. It leaves the end of each bucket in `starts`."""
    slope = photons.radius * STEEPEST_WIDTH
    for index in parallel(len(photons.photons)):
        radius = merge_radius(view.camera, photons, photons.photons[index].position)
        sorting.spans[index] = Span(radius / (1.0 + slope), radius / (1.0 - slope))
    for index in range(len(photons.photons)):
        _visit_cells(photons, sorting.spans[index], index, False)
    for bucket in range(1, len(photons.starts)):
        photons.starts[bucket] = photons.starts[bucket] + photons.starts[bucket - 1]


@kernel
def list_members(photons: PhotonMap, sorting: Sorting) -> None:
    """The second half. It fills each bucket from its end, and so leaves its start."""
    for index in range(len(photons.photons)):
        _visit_cells(photons, sorting.spans[index], index, True)


@kernel
def _visit_cells(photons: PhotonMap, span: Span, index: int, lists: bool) -> None:
    photon = photons.photons[index]
    if not photon.strength > 0.0:
        return
    moment = slice_of(photons, photon.phase)
    for level in range(_level_of(span.least), _level_of(span.most) + 1):
        reach = min(span.most, 0.5 * _side_of(level))
        low = _cell_of(photon.position - reach, level)
        high = _cell_of(photon.position + reach, level)
        for x in range(low.x, min(high.x, low.x + 1) + 1):
            for y in range(low.y, min(high.y, low.y + 1) + 1):
                for z in range(low.z, min(high.z, low.z + 1) + 1):
                    bucket = _bucket(photons, level, moment, Cell(x, y, z))
                    place = photons.starts[bucket] + (-1 if lists else 1)
                    photons.starts[bucket] = place
                    if lists:
                        photons.members[place] = index


@kernel
def _level_of(radius: float) -> int:
    """The exponent of the first power of two above the diameter."""
    return int(float_bits(radius) >> 23) + 2


@kernel
def _side_of(level: int) -> float:
    return float_from_bits(uint(level) << 23)


@kernel
def _cell_of(point: Vec3, level: int) -> Cell:
    # The offset keeps walls at round coordinates from lying between two layers of cells.
    place = point * (1.0 / _side_of(level)) + 0.5
    return Cell(int(floor(place.x)), int(floor(place.y)), int(floor(place.z)))


@kernel
def _bucket(photons: PhotonMap, level: int, moment: int, cell: Cell) -> int:
    """Neighbours differ in the low bits, so no photon is twice in a bucket."""
    block = uint(cell.x >> 1) * 0x9E3779B1 + uint(cell.y >> 1) * 0x85EBCA77
    block += uint(cell.z >> 1) * 0xC2B2AE3D + uint(level + (moment << 8)) * 0x27D4EB2F
    corner = (cell.x & 1) << 2 | (cell.y & 1) << 1 | cell.z & 1
    return (int(scramble(block) >> 4) << 3 | corner) & (len(photons.starts) - 2)

"""Finding the object that a point of a face lies on."""

from sunlit.compiler.language import Buffer, kernel, parallel, resources, struct
from sunlit.kernels.geometry.box_trees import next_touching
from sunlit.kernels.geometry.intersection import intersect_corners, sight_along
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.records import Geometry, Run
from sunlit.kernels.geometry.stacks import PARALLEL_COSINE
from sunlit.kernels.geometry.triangles import corners_of, face_normal, triangle_error
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.scalars import INFINITY, NONE
from sunlit.kernels.maths.vectors import Vec3, dot, largest
from sunlit.kernels.precompute.contacts import MAX_NEIGHBOURS, NEARNESS


@struct
class Spot:
    """A point on a face of some group of objects."""

    position: Vec3
    group: int
    normal: Vec3
    is_two_sided: bool  # It also lies on faces that are turned against it.


@resources
class HostSearch:
    members: Buffer[int]  # With `boxes` and `scale`, as in `contacts.Survey`.
    boxes: Buffer[Box]
    scale: float
    groups: Buffer[int]  # For each object.
    ranks: Buffer[int]  # For each group.
    spots: Buffer[Spot]
    hosts: Buffer[int]  # For each spot, the other group of highest rank that has a face there.


@kernel
def find_hosts(geometry: Geometry, search: HostSearch) -> None:
    run = Run(0, len(search.members))
    for index in parallel(len(search.spots)):
        spot = search.spots[index]
        host = NONE
        place = NONE
        for _ in range(MAX_NEIGHBOURS):
            place = next_touching(search.boxes, run, place + 1, Box(spot.position, spot.position))
            if place >= run.count:
                break
            member = search.members[place]
            if 0 <= member < geometry.first_sphere:
                group = search.groups[geometry.triangles[member].object]
                is_better = host == NONE or search.ranks[group] > search.ranks[host]
                if (
                    is_better
                    and group != spot.group
                    and _lies_on(geometry, spot, member, search.scale)
                ):
                    host = group
        search.hosts[index] = host


@kernel
def _lies_on(geometry: Geometry, spot: Spot, primitive: int, scale: float) -> bool:
    corners = corners_of(geometry, primitive)
    normal = face_normal(corners)
    cosine = dot(normal, spot.normal)
    if (abs(cosine) if spot.is_two_sided else cosine) <= PARALLEL_COSINE:
        return False
    sight = sight_along(Ray(spot.position, spot.normal, -INFINITY, INFINITY, 0.0), NONE)
    reach = triangle_error(corners, normal) + NEARNESS * max(scale, largest(abs(spot.position)))
    return abs(intersect_corners(corners, primitive, sight).distance) <= reach

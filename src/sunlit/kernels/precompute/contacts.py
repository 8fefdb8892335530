"""Finding the faces that may lie on others, so that only they pay for `geometry.stacks`."""

from sunlit.compiler.language import Buffer, kernel, parallel, resources, struct
from sunlit.kernels.geometry.box_trees import next_touching, node_of
from sunlit.kernels.geometry.records import Geometry, Lift, Plane, Run, Vertex
from sunlit.kernels.geometry.spheres import from_centre
from sunlit.kernels.geometry.stacks import PARALLEL_COSINE
from sunlit.kernels.geometry.triangles import (
    Corners,
    area_normal,
    corners_of,
    face_normal,
    magnitudes_of,
    triangle_box,
    triangle_error,
)
from sunlit.kernels.maths.boxes import Box, centre, grown, half_area, touches, union
from sunlit.kernels.maths.scalars import NONE, ROUNDOFF
from sunlit.kernels.maths.vectors import ZERO, Vec2, Vec3, cross, dot, largest, length, maximum
from sunlit.kernels.precompute.morton import SortKey, sort_key

NEARNESS = 256 * ROUNDOFF
"""Faces are marked within this share of their coordinates, or of the scene's `scale`."""
MAX_NEIGHBOURS = 2048
"""A face is compared with this many others, which bounds the time for fans of slivers."""

_GROUP = 16
_SPREAD = 8.0  # A group's box has at most this many times the area of its halves'.
_SEAM = 4 * ROUNDOFF  # Faces that overlap by less than this share of their coordinates just abut.


@struct
class Traits:
    is_clear: bool
    is_veil: bool  # A cut-out, or glass that filters a lamp.
    is_one_sided: bool
    glows: bool
    glows_both_ways: bool
    is_drawn_back: bool  # Its front lies behind all others.


@resources
class Survey:
    """The members of one tree, and what is found out about them."""

    members: Buffer[int]
    searchers: Run  # The members that look for contacts. Calls for others may run meanwhile.
    scale: float  # Rays are rounded by their length, also near the origin.
    bounds: Buffer[Box]  # Of the spheres, the polyhedra, and then the instances.
    keys: Buffer[SortKey]
    areas: Buffer[float]
    boxes: Buffer[Box]
    lifts: Buffer[Lift]
    traits: Buffer[Traits]  # For each object.
    # For each object, of faces that are turned against its own, and of those that face alike:
    meets_glow: Buffer[bool]  # Whether another object's face there glows.
    overlays: Buffer[bool]  # Whether it takes the place of a larger one in the view.
    marks: Buffer[int]  # For each member: whether its front is covered, and whether its back is.


@resources
class Sieve:
    boxes: Buffer[Box]
    is_near: Buffer[bool]


@struct
class _Covered:
    front: bool
    back: bool


@struct
class _Face:
    """What is worked out once for a triangle, and used against all of its neighbours."""

    member: int
    is_triangle: bool
    corners: Corners
    normal: Vec3
    error: float
    magnitude: float


@struct
class _Contact:
    own: _Covered
    other: _Covered


_NOWHERE = Vertex(ZERO, ZERO, Vec2(0.0, 0.0))
_APART = _Contact(_Covered(False, False), _Covered(False, False))
_TOUCHING = _Contact(_Covered(True, True), _Covered(True, True))


@kernel
def measure_members(geometry: Geometry, survey: Survey) -> None:
    for place in parallel(len(survey.members)):
        member = survey.members[place]
        survey.keys[place] = sort_key(_box_of(geometry, survey, member))
        if 0 <= member < geometry.first_sphere:
            corners = corners_of(geometry, member)
            survey.areas[place] = 0.5 * dot(area_normal(corners), face_normal(corners))


@kernel
def build_box_tree(geometry: Geometry, survey: Survey) -> None:
    run = Run(0, len(survey.members))
    for place in parallel(run.count):
        box = _box_of(geometry, survey, survey.members[place])
        survey.boxes[node_of(run, place, 1)] = grown(
            box, NEARNESS * max(survey.scale, _magnitude(box))
        )
    half = 1
    while 2 * half <= run.count:
        for pair in parallel(run.count // (2 * half)):
            node = node_of(run, 2 * half * pair, 2 * half)
            survey.boxes[node] = union(survey.boxes[node - half], survey.boxes[node + half])
        half *= 2


@kernel
def mark_contacts(geometry: Geometry, survey: Survey) -> None:
    """Each member looks at those before it, so a large face never searches among small ones."""
    start = survey.searchers.first
    while start < survey.searchers.first + survey.searchers.count:
        span = _compact_span(survey, start)
        _mark_group(geometry, survey, start, span)
        start += span


@kernel
def sift_boxes(geometry: Geometry, survey: Survey, sieve: Sieve) -> None:
    """Which boxes may hold a face that touches a member."""
    run = Run(0, len(survey.members))
    for index in range(len(sieve.boxes)):
        box = sieve.boxes[index]
        box = grown(box, 2.0 * NEARNESS * max(survey.scale, _magnitude(box)))
        place = next_touching(survey.boxes, run, 0, box)
        while place < run.count and not _may_reach(geometry, survey.members[place], box):
            place = next_touching(survey.boxes, run, place + 1, box)
        sieve.is_near[index] = place < run.count


@kernel
def _may_reach(geometry: Geometry, member: int, box: Box) -> bool:
    """For a box that touches the member's own."""
    if member < 0:
        return True
    if member >= geometry.first_polyhedron:
        return _is_cut_by(geometry, member, box)
    if member >= geometry.first_sphere:
        return False
    corners = corners_of(geometry, member)
    normal = face_normal(corners)
    around = grown(box, 2.0 * triangle_error(corners, normal))
    return _cuts(Plane(normal, -dot(normal, corners.a.position)), around)


@kernel
def _is_cut_by(geometry: Geometry, primitive: int, box: Box) -> bool:
    """By one of a polyhedron's planes."""
    polyhedron = geometry.polyhedra[primitive - geometry.first_polyhedron]
    is_cut = False
    for index in range(polyhedron.first_plane, polyhedron.first_plane + polyhedron.planes):
        is_cut |= _cuts(geometry.planes[index], box)
    return is_cut


@kernel
def _compact_span(survey: Survey, start: int) -> int:
    """How many members from `start` on make a node that bridges no leap of their order."""
    run = Run(0, len(survey.members))
    span = 1
    while span < _GROUP and start & span == 0 and start + 2 * span <= run.count:
        node = node_of(run, start, 2 * span)
        halves = half_area(survey.boxes[node - span]) + half_area(survey.boxes[node + span])
        if half_area(survey.boxes[node]) > _SPREAD * halves:
            break
        span *= 2
    return span


@kernel
def _mark_group(geometry: Geometry, survey: Survey, start: int, span: int) -> None:
    """Its members share one walk through the tree, which is then the same in all lanes."""
    earlier = Run(0, start + span - 1)
    around = survey.boxes[node_of(earlier, start, span)]
    for lane in parallel(span):
        place = start + lane
        own = survey.members[place]
        box = _box_of(geometry, survey, own)
        face = _face_of(geometry, own)
        neighbours = 0
        other = NONE
        for _ in range(span * MAX_NEIGHBOURS):
            other = next_touching(survey.boxes, earlier, other + 1, around)
            if other >= earlier.count:
                break
            member = survey.members[other]
            other_face = _face_of(geometry, member)
            is_near = touches(survey.boxes[node_of(earlier, other, 1)], box)
            if is_near and other < place and neighbours < MAX_NEIGHBOURS:
                neighbours += 1
                if face.is_triangle and other_face.is_triangle:
                    contact = _between_triangles(geometry, survey, face, other_face)
                else:
                    contact = _contact(geometry, survey, own, member)
                _mark(survey, place, contact.own)
                _mark(survey, other, contact.other)


@kernel
def _face_of(geometry: Geometry, member: int) -> _Face:
    if not 0 <= member < geometry.first_sphere:
        return _Face(member, False, Corners(_NOWHERE, _NOWHERE, _NOWHERE), ZERO, 0.0, 0.0)
    corners = corners_of(geometry, member)
    normal = face_normal(corners)
    error = triangle_error(corners, normal)
    return _Face(member, True, corners, normal, error, largest(magnitudes_of(corners)))


@kernel
def _mark(survey: Survey, place: int, covered: _Covered) -> None:
    if covered.front:
        survey.marks[2 * place] = 1
    if covered.back:
        survey.marks[2 * place + 1] = 1


@kernel
def _contact(geometry: Geometry, survey: Survey, own: int, other: int) -> _Contact:
    """For two that are not both triangles. It errs toward contact."""
    low = min(own, other)
    high = max(own, other)
    if geometry.first_sphere <= high < geometry.first_polyhedron:
        may_touch = low >= geometry.first_sphere and _are_alike(geometry, low, high)
    elif high < 0:
        may_touch = True
    elif high < geometry.first_sphere:
        corners = corners_of(geometry, high)
        normal = face_normal(corners)
        may_touch = _cuts(
            Plane(normal, -dot(normal, corners.a.position)), _box_of(geometry, survey, low)
        )
    else:
        may_touch = _is_on_polyhedron(geometry, survey, low, high)
    return _TOUCHING if may_touch else _APART


@kernel
def _between_triangles(geometry: Geometry, survey: Survey, own: _Face, other: _Face) -> _Contact:
    a = own.corners
    b = other.corners
    cosine = dot(own.normal, other.normal)
    magnitude = min(own.magnitude, other.magnitude)
    gap = min(
        _height_over(a, b.a.position, other.normal), _height_over(b, a.a.position, own.normal)
    )
    reach = own.error + other.error + NEARNESS * max(survey.scale, magnitude)
    if abs(cosine) <= PARALLEL_COSINE or gap > reach:
        return _APART
    if _has_outside(own, b, _SEAM * magnitude) or _has_outside(other, a, _SEAM * magnitude):
        return _APART
    alike = cosine > 0.0
    intrudes = gap + 0.5 * other.error > own.error
    is_intrusive = gap + 0.5 * own.error > other.error
    return _Contact(
        _meet(geometry, survey, own.member, other.member, alike, intrudes),
        _meet(geometry, survey, other.member, own.member, alike, is_intrusive),
    )


@kernel
def _meet(
    geometry: Geometry, survey: Survey, own: int, other: int, faces_alike: bool, intrudes: bool
) -> _Covered:
    """A face that `intrudes` could stop a ray that has stepped off this one."""
    owner = geometry.triangles[own].object
    neighbour = geometry.triangles[other].object
    height = survey.lifts[owner].front
    lift = survey.lifts[neighbour]
    _note_pair(geometry, survey, owner, neighbour, faces_alike)
    if not faces_alike:
        lift = Lift(lift.back, lift.front)
    is_level = lift.front == height
    return _Covered(
        intrudes or lift.front > height or (is_level and other > own),
        intrudes or lift.back > -height or (is_level and other < own),
    )


@kernel
def _note_pair(geometry: Geometry, survey: Survey, own: int, other: int, faces_alike: bool) -> None:
    entry = 2 * own + int(faces_alike)
    if survey.traits[other].glows and own != other:
        survey.meets_glow[entry] = True
    if faces_alike:
        differs = geometry.objects[own].material != geometry.objects[other].material
    else:
        differs = survey.traits[own].is_one_sided or survey.traits[other].is_one_sided
    if differs and survey.lifts[own].front >= abs(survey.lifts[other].front):
        survey.overlays[entry] = True


@kernel
def _height_over(corners: Corners, point: Vec3, normal: Vec3) -> float:
    a = dot(corners.a.position - point, normal)
    b = dot(corners.b.position - point, normal)
    return max(abs(a), abs(b), abs(dot(corners.c.position - point, normal)))


@kernel
def _has_outside(face: _Face, other: Corners, seam: float) -> bool:
    """Whether all of `other` is outside one edge of `face`."""
    triangle = face.corners
    is_outside = False
    for _ in range(3):
        start = triangle.a.position
        inward = cross(face.normal, triangle.b.position - start)
        a = dot(other.a.position - start, inward)
        b = dot(other.b.position - start, inward)
        is_outside |= max(a, b, dot(other.c.position - start, inward)) <= seam * length(inward)
        triangle = Corners(triangle.b, triangle.c, triangle.a)
    return is_outside


@kernel
def _are_alike(geometry: Geometry, own: int, other: int) -> bool:
    a = geometry.spheres[own - geometry.first_sphere]
    b = geometry.spheres[other - geometry.first_sphere]
    apart = largest(abs(from_centre(a, a.anchor) - from_centre(b, a.anchor)))
    return max(apart, abs(a.radius - b.radius)) <= NEARNESS * (largest(abs(a.anchor)) + a.radius)


@kernel
def _is_on_polyhedron(geometry: Geometry, survey: Survey, member: int, primitive: int) -> bool:
    """Whether a member that is numbered before a polyhedron may lie in one of its planes."""
    polyhedron = geometry.polyhedra[primitive - geometry.first_polyhedron]
    for index in range(polyhedron.first_plane, polyhedron.first_plane + polyhedron.planes):
        plane = geometry.planes[index]
        if member < 0:
            if _cuts(plane, _box_of(geometry, survey, member)):
                return True
        elif member < geometry.first_sphere:
            corners = corners_of(geometry, member)
            height = _height_over(corners, plane.normal * -plane.offset, plane.normal)
            is_parallel = abs(dot(face_normal(corners), plane.normal)) > PARALLEL_COSINE
            if is_parallel and height <= NEARNESS * largest(magnitudes_of(corners)):
                return True
        elif member >= geometry.first_polyhedron and _has_plane(geometry, member, plane):
            return True
    return False


@kernel
def _has_plane(geometry: Geometry, primitive: int, plane: Plane) -> bool:
    polyhedron = geometry.polyhedra[primitive - geometry.first_polyhedron]
    for index in range(polyhedron.first_plane, polyhedron.first_plane + polyhedron.planes):
        other = geometry.planes[index]
        way = 1.0 if dot(plane.normal, other.normal) > 0.0 else -1.0
        is_parallel = largest(abs(plane.normal - way * other.normal)) <= NEARNESS
        if is_parallel and abs(plane.offset - way * other.offset) <= NEARNESS * abs(plane.offset):
            return True
    return False


@kernel
def _cuts(plane: Plane, box: Box) -> bool:
    reach = dot(abs(plane.normal), 0.5 * (box.upper - box.lower)) + NEARNESS * _magnitude(box)
    return abs(dot(plane.normal, centre(box)) + plane.offset) <= reach


@kernel
def _box_of(geometry: Geometry, survey: Survey, member: int) -> Box:
    """A triangle's box takes in the error of its plane."""
    if member < 0:
        return survey.bounds[len(survey.bounds) - len(geometry.instances) + ~member]
    if member >= geometry.first_sphere:
        return survey.bounds[member - geometry.first_sphere]
    corners = corners_of(geometry, member)
    return grown(triangle_box(corners), triangle_error(corners, face_normal(corners)))


@kernel
def _magnitude(box: Box) -> float:
    return largest(maximum(-box.lower, box.upper))

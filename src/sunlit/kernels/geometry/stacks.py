"""Faces that lie on one another, which tracers cannot put in order.

Faces within rounding of each other form a stack, and a ray meets each of them once. Their order is
as if each were lifted toward its own front by a vanishing amount, its object's `Lift`
(simulation of simplicity; Edelsbrunner and Mücke 1990). So those that face the ray come first, and
a ray in the other direction meets the same faces in reverse.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, rarely, serial, stage, struct
from sunlit.kernels.geometry.box_trees import next_touching
from sunlit.kernels.geometry.curves import is_curve
from sunlit.kernels.geometry.intersection import (
    Sight,
    intersect_corners,
    intersect_shape,
    sight_along,
)
from sunlit.kernels.geometry.motion import instance_at, instance_error, sole_instance
from sunlit.kernels.geometry.rays import ALONE, MISS, Hit, Ray
from sunlit.kernels.geometry.records import (
    COINCIDENT,
    CURVES,
    INSTANCES,
    MOTION,
    SHAPES,
    Geometry,
    Instance,
    Run,
)
from sunlit.kernels.geometry.surfaces import Surface, face_at, object_of, stack_from
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.geometry.tracing import closest_hit
from sunlit.kernels.geometry.triangles import corners_at, magnitudes_of
from sunlit.kernels.maths.boxes import Box
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.scalars import INFINITY, NONE, ROUNDOFF
from sunlit.kernels.maths.vectors import Vec2, Vec3, dot, largest, xyz

PARALLEL_COSINE = 0.95
"""Faces at a larger angle cross, and do not stack. The normals of slivers are far from exact."""

# Beyond the errors of their planes, faces stack within these shares of the smaller's coordinates,
# which their author's transforms have rounded, and of the distance along the ray.
_PLACING_ERROR = 16 * ROUNDOFF
_DISTANCE_ERROR = 16 * ROUNDOFF
_FAR_BACK = 1e30
_FIRST = -(2**31) + 1
_LAST = 2**31 - 1


@struct
class _Order:
    """A face's place in its stack, along a ray. The primitive decides within one object."""

    depth: int
    primitive: int


@struct
class _Probe:
    """A line through a face, along its normal and the way that the ray goes."""

    sight: Sight
    face: Hit
    magnitude: float
    blur: float  # Of the ray's distances.
    passed: float  # The ray has already met all faces before this, along the probe.
    after: _Order
    may_grow: bool  # A stack is settled when a ray first comes to it.


@struct
class _Search:
    start: float  # Of the stack, along the probe.
    end: float
    members: int
    outsiders: int
    best: Hit
    order: _Order
    side: float


@stage
def next_face(
    geometry: Geometry, tracer: Tracer, ray: Ray, last: Hit, from_camera: bool, coherent: bool
) -> Hit:
    """Like `closest_hit`, for a ray that has met the face `last` and may still be in its stack."""
    if not COINCIDENT:
        return closest_hit(geometry, tracer, ray, from_camera, coherent)
    is_leaving = last.stack.x > 0.0
    if not is_leaving:
        last = closest_hit(geometry, tracer, ray, from_camera, coherent)
    if rarely(is_leaving or (last.primitive != NONE and _may_be_stacked(geometry, ray, last))):
        last = _next_in_stack(geometry, tracer, ray, last, is_leaving, from_camera)
    return last


@kernel
def first_in_stack(geometry: Geometry, ray: Ray, face: Hit) -> Hit:
    """The face that a ray from afar meets first, where it would meet this one."""
    if rarely(is_covered(geometry, face, -ray.direction)):
        face = _search_stack(geometry, replace(ray, near=-_FAR_BACK), face, False, False)
    return face


@kernel
def _next_in_stack(
    geometry: Geometry, tracer: Tracer, ray: Ray, last: Hit, is_leaving: bool, from_camera: bool
) -> Hit:
    while True:
        found = _search_stack(geometry, ray, last, is_leaving, from_camera)
        if not is_leaving or found.primitive != NONE:
            return found
        is_leaving = False
        last = closest_hit(geometry, tracer, ray, from_camera, False)
        if last.primitive == NONE or not is_covered(geometry, last, -ray.direction):
            return last


@kernel
def is_covered(geometry: Geometry, face: Hit, toward: Vec3) -> bool:
    """Whether other faces may matter to a ray that comes to `face` from this side."""
    if CURVES and is_curve(geometry, face.primitive):
        return False
    cover = geometry.contacts.covers[face.primitive]
    return dot(xyz(cover), toward) + cover.w > 0.0 or _is_by_instances(geometry, face)


@kernel
def _may_be_stacked(geometry: Geometry, ray: Ray, face: Hit) -> bool:
    """As `is_covered`, but an instance counts only where it has a face near the hit."""
    if CURVES and is_curve(geometry, face.primitive):
        return False
    cover = geometry.contacts.covers[face.primitive]
    if cover.w - dot(xyz(cover), ray.direction) > 0.0:
        return True
    if INSTANCES and _is_by_instances(geometry, face):
        return _has_company(geometry, ray, face)
    return False


@kernel
def _is_by_instances(geometry: Geometry, face: Hit) -> bool:
    """Whether it is of an instance that may touch something, or may itself touch one."""
    if not INSTANCES:
        return False
    instance = sole_instance(geometry, face.primitive) if face.instance == NONE else face.instance
    if instance != NONE:
        return geometry.contacts.meets_others[instance]
    return geometry.contacts.covers[face.primitive].w < 0.0


@kernel
def _has_company(geometry: Geometry, ray: Ray, face: Hit) -> bool:
    """Instances touch by their boxes alone, so nearly all hits on them are spared the search."""
    contacts = geometry.contacts
    surface = face_at(geometry, ray, face)
    margin = surface.error + 2.0 * _DISTANCE_ERROR * face.distance
    around = Box(surface.position - margin, surface.position + margin)
    run = Run(0, len(contacts.members))
    place = next_touching(contacts.boxes, run, 0, around)
    while place < run.count:
        member = contacts.members[place]
        if member >= 0:
            if face.instance != NONE:
                return True
        elif ~member != face.instance:
            instance = instance_at(geometry, ~member, ray.time)
            inside = _box_within(geometry, instance, surface.position, margin)
            inner = contacts.runs[instance.prototype]
            if next_touching(contacts.inner_boxes, inner, 0, inside) < inner.count:
                return True
        place = next_touching(contacts.boxes, run, place + 1, around)
    return False


@kernel
def _box_within(geometry: Geometry, instance: Instance, point: Vec3, margin: float) -> Box:
    """In the space of its prototype, all that is within `margin` of a point of the world."""
    inverse = instance.inverse
    centre = to_world(inverse, point - instance.position)
    margin += 2.0 * instance_error(geometry, instance, point)
    half_size = margin * (abs(inverse.x) + abs(inverse.y) + abs(inverse.z))
    return Box(centre - half_size, centre + half_size)


@serial
def _search_stack(
    geometry: Geometry, ray: Ray, face: Hit, is_leaving: bool, from_camera: bool
) -> Hit:
    """The first face of the stack or, if the ray `is_leaving`, the next after `face`."""
    surface = face_at(geometry, ray, face)
    own = _order_of(geometry, face, surface, is_leaving)
    blur = _DISTANCE_ERROR * face.distance
    behind = (face.distance - ray.near) * dot(surface.normal, ray.direction) - 0.25 * blur
    line = Ray(surface.position, -surface.normal, -INFINITY, INFINITY, ray.time)
    probe = _Probe(
        sight=sight_along(line, NONE),
        face=face,
        magnitude=_magnitude(geometry, face),
        blur=blur,
        passed=-INFINITY if is_leaving else min(behind, -0.25 * surface.error),
        after=own if is_leaving else _Order(_FIRST, 0),
        may_grow=not is_leaving,
    )
    search = _Search(
        -surface.error, surface.error, 0, 0, replace(face, distance=0.0), own, surface.side
    )
    if is_leaving:
        reach = stack_from(face.stack, surface.side)
        search = _Search(-reach.x, reach.y, 0, 0, MISS, _Order(_LAST, 0), 0.0)
    while True:  # A face that joins the stack can bring one that was passed over within reach.
        before = search.members
        search = _search_world(
            geometry, probe, replace(search, members=0, outsiders=0), from_camera
        )
        if is_leaving or search.members == before or search.outsiders == 0:
            break
    reach = Vec2(search.best.distance - search.start, search.end - search.best.distance)
    stack = stack_from(reach, search.side) if search.members > 0 else ALONE
    return replace(search.best, distance=face.distance, stack=stack)


@kernel
def _search_world(geometry: Geometry, probe: _Probe, search: _Search, from_camera: bool) -> _Search:
    contacts = geometry.contacts
    run = Run(0, len(contacts.members))
    point = probe.sight.ray.origin
    margin = max(-search.start, search.end) + probe.blur
    around = Box(point - margin, point + margin)
    place = NONE
    while True:
        place = next_touching(contacts.boxes, run, place + 1, around)
        if place >= run.count:
            return search
        member = contacts.members[place]
        if INSTANCES and member < 0:
            is_hidden = MOTION and contacts.is_hidden[geometry.instances[~member].object]
            if not (from_camera and is_hidden):
                search = _search_instance(geometry, probe, search, ~member, margin)
        elif not (from_camera and _is_hidden(geometry, member)):
            search = _consider(geometry, probe, search, member, NONE)


@kernel
def _search_instance(
    geometry: Geometry, probe: _Probe, search: _Search, index: int, margin: float
) -> _Search:
    contacts = geometry.contacts
    if index == probe.face.instance and contacts.covers[probe.face.primitive].w == 0.0:
        return search
    instance = instance_at(geometry, index, probe.sight.ray.time)
    around = _box_within(geometry, instance, probe.sight.ray.origin, margin)
    run = contacts.runs[instance.prototype]
    place = NONE
    while True:
        place = next_touching(contacts.inner_boxes, run, place + 1, around)
        if place >= run.count:
            return search
        member = contacts.inner_members[run.first + place]
        search = _consider(geometry, probe, search, member, index)


@kernel
def _consider(
    geometry: Geometry, probe: _Probe, search: _Search, primitive: int, instance: int
) -> _Search:
    if primitive == probe.face.primitive and instance == probe.face.instance:
        return search
    hit = _pierce(geometry, probe, 4.0 * search.start - probe.blur, primitive, instance)
    if not probe.passed < hit.distance < INFINITY:
        return search
    surface = face_at(geometry, probe.sight.ray, hit)
    if -dot(surface.normal, probe.sight.ray.direction) <= PARALLEL_COSINE:
        return search
    magnitude = min(probe.magnitude, _magnitude(geometry, hit))
    placing = _PLACING_ERROR * magnitude if magnitude < INFINITY else 0.0
    tolerance = surface.error + max(placing, probe.blur) if probe.may_grow else 0.0
    if not search.start - tolerance <= hit.distance <= search.end + tolerance:
        return replace(search, outsiders=search.outsiders + 1)
    search = replace(search, members=search.members + 1)
    if probe.may_grow:
        start = min(search.start, hit.distance - surface.error)
        search = replace(search, start=start, end=max(search.end, hit.distance + surface.error))
    order = _order_of(geometry, hit, surface, False)
    if _precedes(probe.after, order) and _precedes(order, search.order):
        return replace(search, best=hit, order=order, side=surface.side)
    return search


@kernel
def _pierce(geometry: Geometry, probe: _Probe, near: float, primitive: int, instance: int) -> Hit:
    """The probe's line meets a solid shape twice, and `near` rules out its far side."""
    if SHAPES and primitive >= geometry.first_sphere:
        if probe.magnitude < INFINITY:
            near -= _PLACING_ERROR * probe.magnitude
        return intersect_shape(geometry, primitive, replace(probe.sight.ray, near=near))
    face = replace(MISS, primitive=primitive, instance=instance, time=probe.sight.ray.time)
    corners = corners_at(geometry, face)
    return intersect_corners(corners, primitive, replace(probe.sight, instance=instance))


@kernel
def _magnitude(geometry: Geometry, face: Hit) -> float:
    if SHAPES and face.primitive >= geometry.first_sphere:
        return INFINITY
    return largest(magnitudes_of(corners_at(geometry, face)))


@kernel
def _is_hidden(geometry: Geometry, primitive: int) -> bool:
    return geometry.contacts.is_hidden[object_of(geometry, replace(MISS, primitive=primitive))]


@kernel
def _order_of(geometry: Geometry, face: Hit, surface: Surface, is_leaving: bool) -> _Order:
    """That of the side which the ray comes to or, if it `is_leaving`, of the other."""
    lift = geometry.contacts.lifts[surface.object]
    if surface.side > 0.0:
        return _Order(lift.back if is_leaving else -lift.front, -face.primitive)
    return _Order(lift.front if is_leaving else -lift.back, face.primitive)


@kernel
def _precedes(a: _Order, b: _Order) -> bool:
    return a.depth < b.depth or (a.depth == b.depth and a.primitive < b.primitive)

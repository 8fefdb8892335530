"""Round curves. A segment is the hull of two balls: a cone, and a cap at either end."""

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.records import CURVES, Geometry
from sunlit.kernels.geometry.spheres import Chord
from sunlit.kernels.maths.frames import frame_around, to_world
from sunlit.kernels.maths.scalars import (
    INFINITY,
    ROUNDOFF,
    TAU,
    TINY,
    clamp,
    lerp,
    ratio,
    safe_sqrt,
    saturate,
)
from sunlit.kernels.maths.vectors import (
    UP,
    Vec2,
    Vec3,
    Vec4,
    along,
    cross,
    dot,
    largest,
    length,
    normalize,
    on_unit_circle,
    reject,
    xyz,
)

_NO_CHORD = Chord(INFINITY, -INFINITY)
_PLACING_ERROR = 16 * ROUNDOFF
_SOLVING_ERROR = 4 * ROUNDOFF  # Of a segment's squared length, in Embree's squared radius.


@struct
class Rod:
    """A segment, from its first ball."""

    start: Vec3
    radius: float
    axis: Vec3
    length: float
    slope: float  # Of the radius. Beyond 1 either way, one ball holds the other.


@struct
class RodPoint:
    position: Vec3
    normal: Vec3
    radius: float  # Of the ball that touches the surface there.
    share: float  # Of the way along the rod, to that ball.


@struct
class Axis:
    start: Vec3
    end: Vec3


@struct
class CurveSample:
    position: Vec3
    normal: Vec3
    area: float  # Over the unit square of random numbers.


@kernel
def is_curve(geometry: Geometry, primitive: int) -> bool:
    return primitive >= geometry.first_curve if CURVES else False


@kernel
def rod_of(geometry: Geometry, primitive: int) -> Rod:
    """In the space in which it is stored."""
    curves = geometry.curves
    first = curves.segments[primitive - geometry.first_curve].point
    return _rod_between(curves.points[first], curves.points[first + 1])


@kernel
def nearest_on_rod(rod: Rod, point: Vec3) -> RodPoint:
    offset = point - rod.start
    height = dot(offset, rod.axis)
    cosine = sqrt(max(TINY, 1.0 - rod.slope**2))
    height += length(along(offset, rod.axis, -height)) * rod.slope / cosine
    share = saturate(ratio(height, rod.length))
    centre = rod.axis * (share * rod.length)
    radius = rod.radius + share * rod.length * rod.slope
    normal = normalize(offset - centre)
    return RodPoint(rod.start + along(centre, normal, radius), normal, radius, share)


@kernel
def rod_error(rod: Rod, share: float) -> float:
    """How far off its surface a point must be for every intersector to agree on the side."""
    radius = rod.radius + share * rod.length * rod.slope
    blur = _SOLVING_ERROR * rod.length**2
    return _placing_error(rod, radius) + blur / (radius + sqrt(blur) + TINY)


@kernel
def distance_to_curve(geometry: Geometry, primitive: int, ray: Ray) -> float:
    """To where the ray first enters or leaves the strand by this segment; infinite if it does not.

    The direction may have any length.
    """
    chord = _chord(rod_of(geometry, primitive), ray)
    for way in range(2 if chord.start < chord.end else 0):
        distance = chord.start if way == 0 else chord.end
        if ray.near < distance < ray.far:
            point = along(ray.origin, ray.direction, distance)
            if not _is_in_neighbour(geometry, primitive, point):
                return distance
    return INFINITY


@kernel
def sample_curve(geometry: Geometry, primitive: int, u: Vec2) -> CurveSample:
    """A point of a segment, as it is stored. The ball at a joint counts for the one before it."""
    rod = rod_of(geometry, primitive)
    slope = clamp(rod.slope, -1.0, 1.0)
    end_radius = rod.radius + rod.slope * rod.length
    first = 0.0 if _is_joined(geometry, primitive, -1) else rod.radius**2 * (1.0 - slope)
    side = 0.5 * (rod.radius + end_radius) * rod.length * (1.0 - slope**2)
    last = end_radius**2 * (1.0 + slope)
    whole = first + side + last
    place = u.x * whole
    share = saturate(ratio(place - first, side) if place < first + side else 1.0)
    radius = lerp(rod.radius, end_radius, share)
    rise = -slope  # Of the normal, along the axis.
    weight = 1.0
    if place < first:
        rise = place / rod.radius**2 - 1.0
    elif place < first + side:
        weight = 2.0 * radius / (rod.radius + end_radius)
    else:
        rise = 1.0 - ratio(whole - place, end_radius**2)
    axis = rod.axis if rod.length > 0.0 else UP
    around = on_unit_circle(u.y) * safe_sqrt(1.0 - rise**2)
    normal = to_world(frame_around(axis), Vec3(around.x, around.y, rise))
    position = along(along(rod.start, axis, share * rod.length), normal, radius)
    is_buried = _is_in_neighbour(geometry, primitive, position)
    return CurveSample(position, normal, 0.0 if is_buried else TAU * whole * weight)


@kernel
def _is_joined(geometry: Geometry, primitive: int, step: int) -> bool:
    """Whether the strand goes on, a segment forward or back."""
    segments = geometry.curves.segments
    own = primitive - geometry.first_curve
    other = own + step
    return 0 <= other < len(segments) and segments[other].point == segments[own].point + step


@kernel
def _rod_between(start: Vec4, end: Vec4) -> Rod:
    offset = xyz(end - start)
    size = length(offset)
    rate = 1.0 / max(TINY, size)
    return Rod(xyz(start), start.w, offset * rate, size, (end.w - start.w) * rate)


@kernel
def _placing_error(rod: Rod, radius: float) -> float:
    return _PLACING_ERROR * (largest(abs(rod.start)) + rod.length + radius)


@kernel
def _chord(rod: Rod, ray: Ray) -> Chord:
    # Solving from the point nearest the rod keeps thin, distant ones precise.
    offset = ray.origin - rod.start
    shift = -dot(offset, ray.direction) / dot(ray.direction, ray.direction)
    origin = along(offset, ray.direction, shift)
    aside = reject(origin, rod.axis)
    drift = reject(ray.direction, rod.axis)
    height = dot(origin, rod.axis)
    climb = dot(ray.direction, rod.axis)
    # The endless cone is squeeze * |aside + t drift|² = (width + t widening)².
    squeeze = 1.0 - rod.slope**2
    width = rod.radius + rod.slope * height
    widening = rod.slope * climb
    # Its discriminant, in a form that does not cancel.
    reach = drift * width - aside * widening
    miss = cross(aside, drift)
    discriminant = squeeze * (dot(reach, reach) - squeeze * dot(miss, miss))
    if squeeze > 0.0 and discriminant < 0.0:
        return _NO_CHORD
    first = _ball_chord(origin, ray.direction, rod.radius)
    end_radius = rod.radius + rod.slope * rod.length
    last = _ball_chord(along(origin, rod.axis, -rod.length), ray.direction, end_radius)
    start = min(first.start, last.start)
    end = max(first.end, last.end)
    if squeeze > 0.0:
        quadratic = squeeze * dot(drift, drift) - widening**2
        linear = squeeze * dot(aside, drift) - width * widening
        constant = squeeze * dot(aside, aside) - width**2
        root = sqrt(discriminant)
        entry = -(linear + root) / quadratic if linear > 0.0 else constant / (root - linear)
        leaving = -constant / (linear + root) if linear > 0.0 else (root - linear) / quadratic
        # The height of the ball that touches the cone at t.
        centre = height + width * rod.slope / squeeze
        rate = climb / squeeze
        start = entry if 0.0 <= centre + entry * rate <= rod.length else start
        end = leaving if 0.0 <= centre + leaving * rate <= rod.length else end
    return Chord(shift + start, shift + end)


@kernel
def _ball_chord(origin: Vec3, direction: Vec3, radius: float) -> Chord:
    """For a ball around zero."""
    rate = 1.0 / dot(direction, direction)
    middle = -dot(origin, direction) * rate
    nearest = along(origin, direction, middle)
    squared = (radius**2 - dot(nearest, nearest)) * rate
    return Chord(middle - sqrt(squared), middle + sqrt(squared)) if squared > 0.0 else _NO_CHORD


@kernel
def _is_in_neighbour(geometry: Geometry, primitive: int, point: Vec3) -> bool:
    """Segments overlap where they join, and what lies within the strand is no surface."""
    for step in range(-1, 2, 2):
        if _is_joined(geometry, primitive, step):
            rod = rod_of(geometry, primitive + step)
            nearest = nearest_on_rod(rod, point)
            depth = dot(nearest.position - point, nearest.normal)
            is_past_joint = nearest.share > 0.0 if step > 0 else nearest.share < 1.0
            if is_past_joint and depth > 0.25 * _placing_error(rod, nearest.radius):
                return True
    return False

"""Exact spheres.

A sphere is |p - a|² - 2r (p - a).n = 0, for an anchor a on it near the scene and the inward normal
n there. Unlike a centre and a radius, this stays precise for walls of radius 1e5.
"""

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.geometry.records import BULBS, Geometry, Sphere
from sunlit.kernels.maths.scalars import ROUNDOFF, with_sign_of
from sunlit.kernels.maths.vectors import Vec3, along, dot, largest, normalize


@struct
class Chord:
    """Where a line is inside a shape. If it misses, `start` is not below `end`."""

    start: float
    end: float


@kernel
def is_bulb(geometry: Geometry, primitive: int) -> bool:
    return geometry.first_bulb <= primitive < geometry.first_polyhedron if BULBS else False


@kernel
def is_in_bulb(geometry: Geometry, primitive: int, point: Vec3) -> bool:
    """A medium there gets none of its light, which would add to what the bulb sends outward."""
    if not is_bulb(geometry, primitive):
        return False
    return sphere_power(geometry.spheres[primitive - geometry.first_sphere], point) <= 0.0


@kernel
def sphere_power(sphere: Sphere, point: Vec3) -> float:
    """The squared distance from the centre, less the squared radius."""
    offset = point - sphere.anchor
    return dot(offset, offset) - 2.0 * sphere.radius * dot(offset, sphere.inward)


@kernel
def from_centre(sphere: Sphere, point: Vec3) -> Vec3:
    return along(point - sphere.anchor, sphere.inward, -sphere.radius)


@kernel
def sphere_chord(sphere: Sphere, origin: Vec3, direction: Vec3) -> Chord:
    # Solving from the point nearest the anchor keeps small, distant spheres precise too.
    shift = dot(sphere.anchor - origin, direction)
    offset = along(origin - sphere.anchor, direction, shift)
    middle = sphere.radius * dot(sphere.inward, direction)
    product = dot(offset, offset) - 2.0 * sphere.radius * dot(offset, sphere.inward)
    discriminant = middle**2 - product
    if discriminant <= 0.0:
        return Chord(shift + middle, shift + middle)
    larger = middle + with_sign_of(sqrt(discriminant), middle)
    smaller = product / larger
    return Chord(shift + min(larger, smaller), shift + max(larger, smaller))


@struct
class SpherePoint:
    position: Vec3
    normal: Vec3
    error: float


@kernel
def nearest_on_sphere(sphere: Sphere, point: Vec3) -> SpherePoint:
    """Settle a point that is nearly on the sphere, by one step of Newton's method."""
    normal = normalize(from_centre(sphere, point))
    position = along(point, normal, -0.5 * sphere_power(sphere, point) / sphere.radius)
    reach = largest(abs(position)) + 2.0 * largest(abs(position - sphere.anchor))
    return SpherePoint(position, normal, 16.0 * ROUNDOFF * reach)

"""Tracing a handful of primitives by testing them all, which keeps every lane busy."""

from sunlit.compiler.language import kernel, mad
from sunlit.kernels.geometry.intersection import intersect_shape, is_sought, nearer
from sunlit.kernels.geometry.rays import ALONE, MISS, Hit, Ray
from sunlit.kernels.geometry.records import SHAPES, Geometry
from sunlit.kernels.geometry.tracers import EMBREE, Bvh, Face
from sunlit.kernels.maths.scalars import INFINITY, NONE, ROUNDOFF
from sunlit.kernels.maths.vectors import Vec2, along, dot

FACE_MARGIN = 8 * ROUNDOFF
"""Faces grow by this share of their size and of their distance, so neighbours leave no gap."""


@kernel
def search_list(
    geometry: Geometry, bvh: Bvh, ray: Ray, from_camera: bool, any_will_do: bool, best: Hit
) -> Hit:
    for index in range(0 if EMBREE else len(bvh.faces)):
        hit = _intersect_face(bvh.faces[index], index, ray)
        if index >= geometry.first_hidden:
            hit = MISS if from_camera else hit
        best = nearer(best, hit)
    for place in range(len(bvh.leaves) if SHAPES else 0):
        if any_will_do and best.primitive != NONE:
            break
        leaf = bvh.leaves[place]
        if is_sought(geometry, leaf, from_camera, any_will_do):
            best = nearer(best, intersect_shape(geometry, leaf.primitive, ray))
    return best


@kernel
def _intersect_face(face: Face, primitive: int, ray: Ray) -> Hit:
    """With its forms worked out ahead, this takes about half the operations of the BVH's test."""
    origin = ray.origin - face.corner
    distance = -dot(face.normal, origin) / dot(face.normal, ray.direction)
    point = along(origin, ray.direction, distance)
    u = dot(face.u, point)
    v = dot(face.v, point)
    is_inside = mad(distance, face.margin_rate, min(u, v, 1.0 - u - v)) >= -face.margin
    return Hit(
        distance if is_inside & (distance > ray.near) else INFINITY,
        Vec2(u, v),
        primitive,
        NONE,
        ALONE,
        ray.time,
    )

"""Tracing a handful of primitives by testing them all, which keeps every lane busy."""

from sunlit.compiler.language import kernel, mad
from sunlit.kernels.buffers import EMBREE, NONE, SHAPES, Bvh, Face, Geometry
from sunlit.kernels.geometry.intersection import intersect_shape, nearer
from sunlit.kernels.geometry.rays import MISS, Hit, Ray
from sunlit.kernels.maths.scalars import INFINITY, ROUNDOFF
from sunlit.kernels.maths.vectors import Vec2, Vec3, Vec4, along, dot, largest, xyz

FACE_MARGIN = 8 * ROUNDOFF
"""Faces grow by this share of their coordinates and of the ray's, so neighbours leave no gap."""


@kernel
def search_list(
    geometry: Geometry, bvh: Bvh, ray: Ray, from_camera: bool, any_will_do: bool, best: Hit
) -> Hit:
    margin = FACE_MARGIN * largest(abs(ray.origin))
    for index in range(0 if EMBREE else len(bvh.faces)):
        hit = _intersect_face(bvh.faces[index], index, ray, margin)
        if index >= geometry.first_hidden:
            hit = MISS if from_camera else hit
        best = nearer(best, hit)
    for place in range(len(bvh.leaves) if SHAPES else 0):
        if any_will_do and best.primitive != NONE:
            break
        leaf = bvh.leaves[place]
        hit = intersect_shape(geometry, leaf.primitive, ray)
        if leaf.is_hidden:
            hit = MISS if from_camera else hit
        best = nearer(best, hit)
    return best


@kernel
def _intersect_face(face: Face, primitive: int, ray: Ray, margin: float) -> Hit:
    """With its forms worked out ahead, this takes about half the operations of the BVH's test."""
    distance = -_apply(face.plane, ray.origin) / dot(xyz(face.plane), ray.direction)
    point = along(ray.origin, ray.direction, distance)
    u, v = _apply(face.u, point), _apply(face.v, point)
    is_inside = mad(margin, face.steepness, min(u, v, 1.0 - u - v)) >= -face.slack
    return Hit(
        distance if is_inside & (distance > ray.near) else INFINITY, Vec2(u, v), primitive, NONE
    )


@kernel
def _apply(form: Vec4, point: Vec3) -> float:
    return mad(form.x, point.x, mad(form.y, point.y, mad(form.z, point.z, form.w)))

"""Tracing packets with Embree 4. The structs mirror RTCRayN and RTCRayHitN."""

from dataclasses import replace

from sunlit.compiler.language import call_packet, kernel, struct
from sunlit.kernels.geometry.rays import ALONE, MISS, Hit, Ray
from sunlit.kernels.geometry.records import CURVES, INSTANCES, MOTION, Geometry
from sunlit.kernels.geometry.tracers import Embree
from sunlit.kernels.maths.scalars import NONE, saturate
from sunlit.kernels.maths.vectors import ZERO, Vec2, Vec3

VISIBLE_MASK = 1
HIDDEN_MASK = 2
CURVES_ID = 2
FIRST_INSTANCE_ID = 3
"""The scene's geometry 0 holds the visible triangles, 1 the hidden ones and 2 the curves."""


@struct
class _Ray:
    origin: Vec3
    near: float
    direction: Vec3
    time: float
    far: float
    mask: int
    id: int
    flags: int


@struct
class _RayHit:
    ray: _Ray
    normal: Vec3
    barycentrics: Vec2
    primitive: int
    geometry: int
    instance: int
    instance_primitive: int


@kernel
def embree_closest_hit(
    geometry: Geometry, embree: Embree, ray: Ray, from_camera: bool, coherent: bool
) -> Hit:
    mask = VISIBLE_MASK if from_camera else VISIBLE_MASK | HIDDEN_MASK
    query = _RayHit(_to_embree(embree, ray, mask), ZERO, Vec2(0.0, 0.0), NONE, NONE, NONE, NONE)
    if coherent:
        found = call_packet(embree.intersect, embree.scene, query, embree.coherent)
    else:
        found = call_packet(embree.intersect, embree.scene, query, embree.incoherent)
    if found.geometry == NONE:
        return replace(MISS, distance=ray.far)
    first = 0 if found.geometry == 0 else geometry.first_hidden
    if CURVES and found.geometry == CURVES_ID:
        first = geometry.first_curve
    instance = NONE
    if INSTANCES and found.instance != NONE:
        instance = found.instance - FIRST_INSTANCE_ID
        first = geometry.instances[instance].first_primitive
    distance = found.ray.far / embree.zoom if CURVES else found.ray.far
    return Hit(distance, found.barycentrics, first + found.primitive, instance, ALONE, ray.time)


@kernel
def embree_occluded(embree: Embree, ray: Ray) -> bool:
    query = _to_embree(embree, ray, VISIBLE_MASK | HIDDEN_MASK)
    return call_packet(embree.occluded, embree.scene, query, embree.incoherent).far < 0.0


@kernel
def embree_is_veiled(embree: Embree, ray: Ray) -> bool:
    query = _to_embree(embree, ray, VISIBLE_MASK)
    return call_packet(embree.occluded, embree.veils, query, embree.incoherent).far < 0.0


@kernel
def _to_embree(embree: Embree, ray: Ray, mask: int) -> _Ray:
    if CURVES:
        zoom = embree.zoom
        ray = replace(ray, origin=ray.origin * zoom, near=ray.near * zoom, far=ray.far * zoom)
    time = saturate(ray.time) if MOTION else 0.0
    return _Ray(ray.origin, ray.near, ray.direction, time, ray.far, mask, 0, 0)

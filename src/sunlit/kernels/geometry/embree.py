"""Tracing packets with Embree 4. The structs mirror RTCRayN and RTCRayHitN."""

from dataclasses import replace

from sunlit.compiler.language import address_from_bits, call_packet, kernel, struct
from sunlit.kernels.geometry.rays import ALONE, MISS, Hit, Ray
from sunlit.kernels.geometry.records import CURVES, INSTANCES, MOTION, Geometry
from sunlit.kernels.geometry.tracers import Embree, Layer
from sunlit.kernels.maths.boxes import rates_of
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.scalars import INFINITY, NONE, saturate
from sunlit.kernels.maths.vectors import ZERO, Vec2, Vec3, largest, maximum, minimum

_CLIP_MARGIN = 1e-4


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
    best = replace(MISS, distance=ray.far)
    for index in range(embree.first_veil):
        layer = embree.layers[index]
        scene = address_from_bits(layer.low, layer.high)
        mask = layer.camera_mask if from_camera else layer.mask
        sent = _to_embree(embree, layer, replace(ray, far=best.distance), mask)
        query = _RayHit(sent, ZERO, Vec2(0.0, 0.0), NONE, NONE, NONE, NONE)
        if coherent:
            found = call_packet(embree.intersect, scene, query, embree.coherent)
        else:
            found = call_packet(embree.intersect, scene, query, embree.incoherent)
        if found.geometry != NONE:
            best = _hit_of(geometry, embree, layer.first_target, found, ray.time)
    return best


@kernel
def embree_occluded(embree: Embree, ray: Ray) -> bool:
    return _meets_any(embree, 0, embree.first_veil, ray)


@kernel
def embree_is_veiled(embree: Embree, ray: Ray) -> bool:
    return _meets_any(embree, embree.first_veil, len(embree.layers), ray)


@kernel
def _meets_any(embree: Embree, first: int, end: int, ray: Ray) -> bool:
    """Embree tells of a hit by a negative `far`, and skips a ray that has one."""
    for index in range(first, end):
        layer = embree.layers[index]
        scene = address_from_bits(layer.low, layer.high)
        query = _to_embree(embree, layer, ray, layer.mask)
        if call_packet(embree.occluded, scene, query, embree.incoherent).far < 0.0:
            ray = replace(ray, far=-INFINITY)
    return ray.far < 0.0


@kernel
def _hit_of(geometry: Geometry, embree: Embree, targets: int, found: _RayHit, time: float) -> Hit:
    instance = NONE
    if INSTANCES and found.instance != NONE:
        instance = embree.targets[targets + found.instance]
        first = geometry.instances[instance].first_primitive
    else:
        first = embree.targets[targets + found.geometry]
    distance = found.ray.far / embree.zoom if CURVES else found.ray.far
    return Hit(distance, found.barycentrics, first + found.primitive, instance, ALONE, time)


@kernel
def _to_embree(embree: Embree, layer: Layer, ray: Ray, mask: int) -> _Ray:
    if layer.is_carried:
        ray = _into_layer(layer, ray)
    if CURVES:
        zoom = embree.zoom
        ray = replace(ray, origin=ray.origin * zoom, near=ray.near * zoom, far=ray.far * zoom)
    time = saturate(ray.time) if MOTION else 0.0
    return _Ray(ray.origin, ray.near, ray.direction, time, ray.far, mask, 0, 0)


@kernel
def _into_layer(layer: Layer, ray: Ray) -> Ray:
    """Outside the box, a ray would only wade through the blocks that are masked."""
    origin = to_world(layer.inverse, ray.origin - layer.position)
    direction = to_world(layer.inverse, ray.direction)
    rate = rates_of(direction)
    margin = _CLIP_MARGIN * largest(abs(origin))
    a = (layer.box.lower - margin - origin) * rate
    b = (layer.box.upper + margin - origin) * rate
    near = max(ray.near, largest(minimum(a, b)))
    far = min(ray.far, -largest(-maximum(a, b)))
    if near > far:
        return Ray(origin, direction, INFINITY, 0.0, ray.time)
    return Ray(origin, direction, near, far, ray.time)

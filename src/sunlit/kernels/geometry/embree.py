"""Tracing packets with Embree 4. The structs mirror RTCRayN and RTCRayHitN."""

from sunlit.compiler.language import call_packet, kernel, struct
from sunlit.kernels.buffers import NONE, Geometry, Tracer
from sunlit.kernels.geometry.rays import MISS, Hit, Ray
from sunlit.kernels.maths.vectors import ZERO, Vec2, Vec3

VISIBLE_MASK = 1
HIDDEN_MASK = 2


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
    geometry: Geometry, tracer: Tracer, ray: Ray, from_camera: bool, coherent: bool
) -> Hit:
    mask = VISIBLE_MASK if from_camera else VISIBLE_MASK | HIDDEN_MASK
    query = _RayHit(_to_embree(ray, mask), ZERO, Vec2(0.0, 0.0), NONE, NONE, NONE, NONE)
    if coherent:
        found = call_packet(tracer.intersect, tracer.scene, query, tracer.coherent)
    else:
        found = call_packet(tracer.intersect, tracer.scene, query, tracer.incoherent)
    if found.geometry == NONE:
        return MISS
    first = 0 if found.geometry == 0 else geometry.first_hidden
    return Hit(found.ray.far, found.barycentrics, first + found.primitive)


@kernel
def embree_occluded(tracer: Tracer, ray: Ray) -> bool:
    query = _to_embree(ray, VISIBLE_MASK | HIDDEN_MASK)
    return call_packet(tracer.occluded, tracer.scene, query, tracer.incoherent).far < 0.0


@kernel
def _to_embree(ray: Ray, mask: int) -> _Ray:
    return _Ray(ray.origin, ray.near, ray.direction, 0.0, ray.far, mask, 0, 0)

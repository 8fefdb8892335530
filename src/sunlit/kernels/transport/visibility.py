"""Which surfaces stop a ray, given cut-outs and one-sided faces."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.attributes import texture_point
from sunlit.kernels.geometry.rays import MISS, Hit, Ray
from sunlit.kernels.geometry.records import LAYERED
from sunlit.kernels.geometry.stacks import is_covered, next_face
from sunlit.kernels.geometry.surfaces import Surface, beyond, surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.geometry.tracing import occluded
from sunlit.kernels.materials.records import CAMERA_ONLY, CUTOUTS, ONE_SIDED
from sunlit.kernels.maths.scalars import INFINITY, NONE, saturate
from sunlit.kernels.sampling.warps import rescale
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.world import World


@kernel
def find_surface(
    world: World, tracer: Tracer, ray: Ray, last: Hit, from_camera: bool, coherent: bool, u: float
) -> Hit:
    """The first surface after `last` to stop the ray. One does if `u` is below its opacity."""
    geometry = world.geometry
    if not LAYERED:
        last = MISS
    while True:
        hit = next_face(geometry, tracer, ray, last, from_camera, coherent)
        if not (CUTOUTS or (ONE_SIDED and from_camera)) or hit.primitive == NONE:
            return hit
        surface = surface_at(geometry, ray, hit)
        material = world.materials.table[geometry.objects[surface.object].material]
        if not (ONE_SIDED and from_camera and material.one_sided and surface.side < 0.0):
            opacity = opacity_at(world, hit, surface, from_camera)
            if u < opacity:
                return hit
            u = rescale(u, opacity, 1.0 - opacity)
        ray = beyond(ray, hit, surface)
        last = hit


@kernel
def transmittance(world: World, tracer: Tracer, ray: Ray, last: Hit, light: int) -> float:
    """The share of light that gets along a ray that has left `last`.

    The ray ends just before the primitive `light`, if there is one. Where other faces lie on that,
    it goes on until it meets the light, and so passes the same faces as any other ray would.
    """
    geometry = world.geometry
    goal = NONE
    if (
        LAYERED
        and light != NONE
        and is_covered(geometry, replace(MISS, primitive=light), -ray.direction)
    ):
        goal = light
        ray = replace(ray, far=INFINITY)
    if not (LAYERED and (goal != NONE or last.stack.x > 0.0)):
        if not occluded(geometry, tracer, ray):
            return 1.0
        if not CUTOUTS:
            return 0.0
    share = 1.0
    while share > 0.0:
        last = next_face(geometry, tracer, ray, last, False, False)
        if last.primitive == NONE:
            break
        if LAYERED and last.primitive == goal:
            return share if last.distance > 0.0 else 0.0  # In one stack, only a bounce finds it.
        surface = surface_at(geometry, ray, last)
        share *= 1.0 - opacity_at(world, last, surface, False)
        ray = beyond(ray, last, surface)
    return share


@kernel
def opacity_at(world: World, hit: Hit, surface: Surface, from_camera: bool) -> float:
    if not CUTOUTS:
        return 1.0
    material = world.materials.table[world.geometry.objects[surface.object].material]
    if CAMERA_ONLY and material.camera_only and not from_camera:
        return 0.0
    texture = material.opacity
    if texture == NONE:
        return 1.0
    point = texture_point(world.geometry, hit, surface.position, surface.normal * surface.side, 0.0)
    return saturate(eval_texture(world.textures, texture, point).x)

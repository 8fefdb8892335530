"""Which surfaces stop a ray, given cut-outs, one-sided faces and coincident faces."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.attributes import texture_point
from sunlit.kernels.geometry.rays import Hit, Ray
from sunlit.kernels.geometry.records import FILTERED_HITS
from sunlit.kernels.geometry.surfaces import beyond, object_of, surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.geometry.tracing import closest_hit, occluded
from sunlit.kernels.geometry.triangles import barycentrics_of, corners_of
from sunlit.kernels.materials.records import CUTOUTS
from sunlit.kernels.maths.scalars import NONE, saturate
from sunlit.kernels.maths.vectors import Vec3
from sunlit.kernels.sampling.warps import rescale
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.world import World


@kernel
def find_surface(
    world: World, tracer: Tracer, ray: Ray, from_camera: bool, coherent: bool, u: float
) -> Hit:
    """The first surface that stops the ray. A surface stops it if `u` is below its opacity."""
    geometry = world.geometry
    while True:
        hit = closest_hit(geometry, tracer, ray, from_camera, coherent)
        if not FILTERED_HITS or hit.primitive == NONE:
            return hit
        surface = surface_at(geometry, ray, hit)
        is_front = surface.side > 0.0
        outward = surface.normal * surface.side
        if not is_front and hit.primitive < len(geometry.twins):
            twin = geometry.twins[hit.primitive]
            is_hidden = hit.instance == NONE and twin >= geometry.first_hidden
            if twin != NONE and not (from_camera and is_hidden):
                place = barycentrics_of(corners_of(geometry, twin, hit.instance), surface.position)
                hit = replace(hit, barycentrics=place, primitive=twin)
                is_front = True
        material = geometry.objects[object_of(geometry, hit)].material
        if is_front or not (from_camera and world.materials.table[material].one_sided):
            opacity = opacity_at(world, hit, surface.position, outward)
            if u < opacity:
                return hit
            u = rescale(u, opacity, 1.0 - opacity)
        ray = beyond(ray, hit, surface)


@kernel
def transmittance(world: World, tracer: Tracer, ray: Ray) -> float:
    """The share of light that gets from one end of the ray to the other."""
    if not occluded(world.geometry, tracer, ray):
        return 1.0
    if not CUTOUTS:
        return 0.0
    share = 1.0
    while share > 0.0:
        hit = closest_hit(world.geometry, tracer, ray, False, False)
        if hit.primitive == NONE:
            break
        surface = surface_at(world.geometry, ray, hit)
        share *= 1.0 - opacity_at(world, hit, surface.position, surface.normal * surface.side)
        ray = beyond(ray, hit, surface)
    return share


@kernel
def opacity_at(world: World, hit: Hit, position: Vec3, outward: Vec3) -> float:
    if not CUTOUTS:
        return 1.0
    owner = world.geometry.objects[object_of(world.geometry, hit)]
    texture = world.materials.table[owner.material].opacity
    if texture == NONE:
        return 1.0
    point = texture_point(world.geometry, hit, position, outward, 0.0)
    return saturate(eval_texture(world.textures, texture, point).x)

"""Reporting on the first surface, for data passes and for the `ao` and `normals` integrators."""

from dataclasses import replace

from sunlit.compiler.language import kernel, uint
from sunlit.kernels.geometry.surfaces import surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.samples import distant_sample
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.vectors import ONE, ZERO, Vec3, cross, dot, minimum, normalize
from sunlit.kernels.sampling.sobol import Decision, sample_2d
from sunlit.kernels.sampling.warps import sample_cosine
from sunlit.kernels.transport.collisions import has_collided
from sunlit.kernels.transport.connections import connect, route_to
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.shading import prepare_shading
from sunlit.kernels.transport.view import Quantity, View
from sunlit.kernels.transport.visibility import pass_catcher
from sunlit.kernels.world import World

SPLIT = 1 << 16
"""A number that a float may not hold is reported as its quotient and remainder by this."""


@kernel
def probe(world: World, tracer: Tracer, view: View, path: Path) -> Path:
    """Takes the place of the integrator's `shade`."""
    if has_collided(path):
        value = minimum(ONE, path.throughput) if view.quantity == Quantity.ALBEDO else ZERO
        return replace(path, radiance=value, depth=1, is_alive=False)
    surface = surface_at(world.geometry, path.ray, path.hit)
    owner = world.geometry.objects[surface.object]
    if world.materials.table[owner.material].catches_shadows:
        return pass_catcher(world, path, surface)
    shading = prepare_shading(world, path, surface, owner)
    if view.quantity == Quantity.OPENNESS:
        local = sample_cosine(sample_2d(path.sampler, Decision.SCATTER, 1))
        direction = to_world(shading.frame, local)
        route = route_to(world, path, distant_sample(surface.position, direction), uint(0), 0)
        value = connect(world, tracer, path, shading, route, False).throughput
    elif view.quantity == Quantity.ABSOLUTE_NORMAL:
        value = abs(surface.normal)
    elif view.quantity == Quantity.NORMAL:
        value = shading.frame.z
    elif view.quantity == Quantity.ALBEDO:
        value = minimum(ONE, shading.lobes.albedo)
    elif view.quantity == Quantity.POSITION:
        value = surface.position
    elif view.quantity == Quantity.PRIMITIVE:
        high = path.hit.primitive // SPLIT
        value = Vec3(high, path.hit.primitive - high * SPLIT, 0.0)
    elif view.quantity == Quantity.BARYCENTRICS:
        shares = path.hit.barycentrics
        value = Vec3(1.0 - shares.x - shares.y, shares.x, shares.y)
    else:
        axis = normalize(cross(view.camera.axes.x, view.camera.axes.y))
        value = Vec3(
            surface.object + 1, abs(dot(surface.position - view.camera.position, axis)), 0.0
        )
    return replace(path, radiance=value, depth=1, is_alive=False)

"""Reporting on the first surface, for data passes and for the `ao` and `normals` integrators."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.buffers import MaterialKind, Quantity, Tracer, View, World
from sunlit.kernels.geometry.rays import beyond
from sunlit.kernels.geometry.surfaces import ray_from, surface_at
from sunlit.kernels.maths.frames import to_world
from sunlit.kernels.maths.vectors import ONE, Vec3, cross, dot, minimum, normalize, splat
from sunlit.kernels.paths import Path
from sunlit.kernels.sampling.sobol import Decision, sample_2d
from sunlit.kernels.sampling.warps import sample_cosine
from sunlit.kernels.shading import prepare_shading
from sunlit.kernels.visibility import transmittance


@kernel
def probe(world: World, tracer: Tracer, view: View, path: Path) -> Path:
    """Takes the place of the integrator's `shade`."""
    surface = surface_at(world.geometry, path.ray, path.hit)
    shading = prepare_shading(world, path, surface, world.geometry.objects[surface.object])
    if shading.material.kind == MaterialKind.SHADOW_CATCHER:
        return replace(path, ray=beyond(path.ray, path.hit))
    if view.quantity == Quantity.OPENNESS:
        local = sample_cosine(sample_2d(path.sampler, Decision.SCATTER, 1))
        ray = ray_from(surface, to_world(shading.frame, local), False)
        value = splat(transmittance(world, tracer, ray))
    elif view.quantity == Quantity.ABSOLUTE_NORMAL:
        value = abs(surface.normal)
    elif view.quantity == Quantity.NORMAL:
        value = shading.frame.z
    elif view.quantity == Quantity.ALBEDO:
        value = minimum(ONE, shading.lobes.albedo)
    elif view.quantity == Quantity.POSITION:
        value = surface.position
    else:
        axis = normalize(cross(view.camera.axes.x, view.camera.axes.y))
        value = Vec3(
            surface.object + 1, abs(dot(surface.position - view.camera.position, axis)), 0.0
        )
    return replace(path, radiance=value, depth=1, is_alive=False)

"""The path tracer, as stages over a small explicit state.

After `camera.start_path`, a path takes `extend` and `shade` in turn for as long as it is alive.
Then `tally_of` gives its result. `schedules` runs the stages.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.spheres import is_bulb
from sunlit.kernels.geometry.surfaces import surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.lights.records import ENVIRONMENT, SUN_DISCS
from sunlit.kernels.materials.lobes import GLOWING, spread_chance
from sunlit.kernels.materials.records import CUTOUTS, SHADOW_CATCHER
from sunlit.kernels.materials.sharpness import sharp_chance
from sunlit.kernels.maths.scalars import INFINITY, NONE
from sunlit.kernels.maths.vectors import ZERO, average, smallest
from sunlit.kernels.photons.merging import merged_light
from sunlit.kernels.photons.records import PHOTONS, PhotonMap
from sunlit.kernels.sampling.sobol import Decision, sample_1d
from sunlit.kernels.transport.direct_light import connect_to_light, gather_emission, gather_sky
from sunlit.kernels.transport.paths import Path, gather
from sunlit.kernels.transport.probes import probe
from sunlit.kernels.transport.roulette import best_survival_at, play_roulette
from sunlit.kernels.transport.scattering import bounce, roll
from sunlit.kernels.transport.shading import prepare_shading
from sunlit.kernels.transport.shadow_catcher import catch_shadow
from sunlit.kernels.transport.view import PROBE, Quantity, View
from sunlit.kernels.transport.visibility import find_surface, pass_through
from sunlit.kernels.work import Tally
from sunlit.kernels.world import World

# Unfiltered data passes report any surface that is more opaque than this.
_FAINTEST_SURFACE = 0.01


@kernel
def extend(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, path: Path, coherent: bool
) -> Path:
    """Follow the path's ray to the next surface, or out to the sky."""
    u = sample_1d(path.sampler, Decision.OPACITY, path.depth) if CUTOUTS else 0.0
    if PROBE and view.quantity >= Quantity.POSITION:
        u = _FAINTEST_SURFACE
    path = find_surface(world, tracer, path, path.depth == 0, coherent, u)
    if path.is_alive:
        return path
    if path.sees_page:
        path = _show_page(view, path)
    if (ENVIRONMENT or SUN_DISCS) and not PROBE and not (path.sees_page and view.is_transparent):
        return gather_sky(world, view, photons, path)
    return path


@kernel
def shade(world: World, tracer: Tracer, view: View, photons: PhotonMap, path: Path) -> Path:
    """Gather the light at the surface that the path has reached, and bounce."""
    if PROBE:
        return probe(world, tracer, view, path)
    path = replace(path, is_alive=False)
    surface = surface_at(world.geometry, path.ray, path.hit)
    owner = world.geometry.objects[surface.object]
    if SHADOW_CATCHER and world.materials.table[owner.material].catches_shadows and path.sees_page:
        return catch_shadow(world, tracer, view, photons, path, surface)
    if owner.first_light != NONE:
        path = gather_emission(world, view, photons, path, surface, owner)
    if is_bulb(world.geometry, path.hit.primitive):
        return pass_through(path, surface)
    path = replace(path, depth=path.depth + 1)
    shading = prepare_shading(world, path, surface, owner)
    if GLOWING:
        path = gather(path, shading.lobes.glow)
    if path.depth > view.max_depth or (view.is_direct_only and path.pdf > 0.0):
        return path
    if spread_chance(shading.lobes) > 0.0:
        path = connect_to_light(world, tracer, view, photons, path, shading)
        if PHOTONS and sharp_chance(shading.lobes, shading.lobes.sharp_width) < 1.0:
            path = gather(path, merged_light(world.geometry, tracer, view, photons, path, shading))
    survival = best_survival_at(world.media, path, shading.lobes)
    return play_roulette(bounce(world, tracer, view, path, shading, roll(path)), survival)


@kernel
def tally_of(path: Path) -> Tally:
    """What a finished path adds to its pixel. One that is not finite is dropped and counted."""
    if not abs(average(path.radiance) + path.page) < INFINITY:
        return Tally(ZERO, 0.0, 0.0, path.rays, 1)
    sign = path.filter_sign
    return Tally(path.radiance * sign, sign, sign * (1.0 - path.page), path.rays, 0)


@kernel
def _show_page(view: View, path: Path) -> Path:
    """Alpha has no colour. So what passes beyond the weakest channel is painted, as on white."""
    passed = path.throughput * path.eta**2
    path = replace(path, page=smallest(passed))
    if view.has_page_behind_glass and not PROBE:
        return replace(path, radiance=path.radiance + (passed - path.page))
    return path

"""Points at which a path scatters in a medium. They are shaded as surfaces are."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.rays import MISS
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.lights.samples import LightSample, is_distant
from sunlit.kernels.materials.lobes import PHASE, phase_lobes
from sunlit.kernels.maths.frames import frame_around
from sunlit.kernels.maths.scalars import NONE, ratio
from sunlit.kernels.maths.vectors import UP, ZERO, Vec3, along, average
from sunlit.kernels.media.even import flight_pdf, scattering_density
from sunlit.kernels.media.records import BENDS, LIT_STRETCHES, Media
from sunlit.kernels.media.stretches import is_volume, scattering_at
from sunlit.kernels.sampling.equiangular import fan_of, fan_pdf
from sunlit.kernels.sampling.warps import power_heuristic
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.shading import Shading
from sunlit.kernels.world import World


@kernel
def has_collided(path: Path) -> bool:
    """For a path that has been stopped."""
    return path.hit.primitive == NONE if PHASE else False


@kernel
def collided_at(path: Path, distance: float) -> Path:
    hit = replace(MISS, distance=distance, time=path.ray.time)
    return replace(path, hit=hit, sees_page=False, is_alive=True)


@kernel
def position_of(path: Path) -> Vec3:
    return along(path.ray.origin, path.ray.direction, path.hit.distance)


@kernel
def collision_shading(media: Media, path: Path) -> Shading:
    """Its surface has no normal and no object."""
    surface = Surface(position_of(path), 0.0, 0.0, ZERO, ZERO, 1.0, NONE)
    lobes = phase_lobes(media.table[path.inside.immersion.medium].anisotropy)
    frame = frame_around(-path.ray.direction)
    return Shading(surface, frame, UP, lobes, 0.0, True, BENDS, path.inside)


@kernel
def is_on_lit_stretch(path: Path) -> bool:
    if not (LIT_STRETCHES and has_collided(path)):
        return False
    return path.lit.x <= path.hit.distance < path.lit.y


@kernel
def merge_share(media: Media, path: Path) -> float:
    """Like `stretch_share`, for photons. Collisions alone merge them in a volume."""
    medium = media.table[path.inside.immersion.medium]
    if is_volume(medium):
        return 0.0
    flown = path.hit.distance - path.lit.x
    by_aim = flight_pdf(average(medium.extinction), path.lit.y - path.lit.x, flown)
    return ratio(by_aim, by_aim + scattering_density(medium, flown))


@kernel
def stretch_share(world: World, path: Path, light: LightSample) -> float:
    """Of a light at a collision on a lit stretch, what the stretch's own sample accounts for."""
    medium = world.media.table[path.inside.immersion.medium]
    ray = replace(path.ray, near=path.lit.x, far=path.lit.y)
    flown = path.hit.distance - ray.near
    if is_volume(medium):
        by_chance = average(scattering_at(world, medium, ray, path.hit.distance))
        by_aim = 0.0
    else:
        by_chance = scattering_density(medium, flown)
        by_aim = flight_pdf(average(medium.extinction), ray.far - ray.near, flown)
    if not is_distant(light):
        by_aim = fan_pdf(fan_of(ray, light.target, 0.0), path.hit.distance)
    return power_heuristic(by_aim, by_chance) if by_aim > 0.0 else 0.0

"""One more light sample for each ray, at a point of its medium that is chosen for the light.

Collisions alone would seldom find the light in a thin haze, or the glow around a lamp. They share
the light with this sample; see `collisions.stretch_share`.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.learning.advice import NO_ADVICE
from sunlit.kernels.learning.records import Cache
from sunlit.kernels.lights.lighting import light_groups, pick_evenly, sample_pick
from sunlit.kernels.lights.ray_tree import choose_along
from sunlit.kernels.lights.samples import NO_LIGHT, LightSample, Receiver
from sunlit.kernels.lights.tree import ROOT, chance_of_leaf
from sunlit.kernels.maths.vectors import ZERO, along, average, largest
from sunlit.kernels.media.even import flight_pdf, sample_flight
from sunlit.kernels.media.records import Medium
from sunlit.kernels.media.solids import transparency
from sunlit.kernels.media.stretches import Stretch, attenuation, is_empty, is_volume, scattering_at
from sunlit.kernels.photons.records import PhotonMap
from sunlit.kernels.sampling.equiangular import fan_of, fan_pdf, sample_fan
from sunlit.kernels.sampling.sobol import Decision, fork_sampler, sample_2d
from sunlit.kernels.transport.collisions import collided_at, collision_shading, stretch_share
from sunlit.kernels.transport.direct_light import send_shadow_rays
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.view import View
from sunlit.kernels.transport.visibility import Journey
from sunlit.kernels.world import World


@struct
class _Aim:
    distance: float
    pdf: float
    light: LightSample


@kernel
def gather_along(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, journey: Journey
) -> Path:
    """Gives the journey's path."""
    path = journey.path
    ray = replace(path.ray, near=path.lit.x, far=path.lit.y)
    if is_empty(ray) or path.depth >= view.max_depth or (view.is_direct_only and path.pdf > 0.0):
        return path
    media = world.media
    medium = media.table[journey.inside.immersion.medium]
    aim = _aim(world, path, medium, ray)
    weight = journey.throughput * scattering_at(media, medium, ray, aim.distance)
    if not (aim.pdf > 0.0 and largest(abs(weight) * aim.light.weight) > 0.0):
        return path
    sampler = fork_sampler(path.sampler, Decision.STRETCH)
    visit = replace(path, inside=journey.inside, depth=path.depth + 1, sampler=sampler)
    visit = collided_at(visit, aim.distance)
    weight *= attenuation(media, Stretch(replace(ray, far=aim.distance), medium), sampler)
    weight *= transparency(media, journey.inside, ray, aim.distance)
    visit = replace(visit, throughput=weight * (stretch_share(media, visit, aim.light) / aim.pdf))
    shading = collision_shading(media, visit)
    lit = send_shadow_rays(
        world, tracer, view, photons, cache, visit, shading, NO_ADVICE, aim.light
    )
    return replace(path, radiance=lit.radiance, rays=lit.rays)


@kernel
def _aim(world: World, path: Path, medium: Medium, ray: Ray) -> _Aim:
    """The light's `pdf` is the one that a collision there would have had."""
    lights = world.lights
    pick = pick_evenly(lights, sample_2d(path.sampler, Decision.STRETCH, path.depth))
    u = pick.u
    pick = replace(pick, u=sample_2d(path.sampler, Decision.STRETCH_LIGHT, path.depth))
    if len(lights.sources) > 0 and pick.group == light_groups(lights) - 1:
        choice = choose_along(lights.tree, ray, u.x)
        leaf = lights.tree[choice.node]
        fan = fan_of(ray, leaf.centre, leaf.radius)
        distance = sample_fan(fan, ray, u.y)
        receiver = Receiver(along(ray.origin, ray.direction, distance), ZERO)
        pdf = fan_pdf(fan, distance) * choice.chance
        pick = replace(pick, node=choice.node)
        usual = chance_of_leaf(lights.tree, ROOT, receiver, leaf.first_leaf)
    elif is_volume(medium):
        return _Aim(ray.near, 0.0, NO_LIGHT)
    else:
        rate = average(medium.extinction)
        flown = sample_flight(rate, ray.far - ray.near, u.y)
        distance = ray.near + flown
        pdf = flight_pdf(rate, ray.far - ray.near, flown)
        usual = 1.0
    receiver = Receiver(along(ray.origin, ray.direction, distance), ZERO)
    light = sample_pick(world, pick, receiver, ray.time)
    return _Aim(distance, pdf, replace(light, pdf=light.pdf * usual))

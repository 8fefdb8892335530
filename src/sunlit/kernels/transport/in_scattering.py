"""One more light sample for each ray, at a point of its medium that is chosen for the light.

Collisions alone would seldom find the light in a thin haze, or the glow around a lamp. Nor
would they find a beam of photons, so those get a point of their own too. Collisions share the light
with these samples; see `collisions`.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, stage, struct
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
from sunlit.kernels.photons.merging import merged_light
from sunlit.kernels.photons.records import PHOTONS, PhotonMap
from sunlit.kernels.sampling.equiangular import fan_of, fan_pdf, sample_fan
from sunlit.kernels.sampling.sobol import Decision, fork_sampler, sample_1d, sample_2d
from sunlit.kernels.transport.collisions import (
    collided_at,
    collision_shading,
    merge_share,
    stretch_share,
)
from sunlit.kernels.transport.direct_light import send_shadow_rays
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.view import View
from sunlit.kernels.transport.visibility import Journey
from sunlit.kernels.world import World


@struct
class _Spot:
    distance: float
    pdf: float


@struct
class _Aim:
    spot: _Spot
    light: LightSample


@stage
def gather_along(
    world: World, tracer: Tracer, view: View, photons: PhotonMap, cache: Cache, journey: Journey
) -> Path:
    """Gives the journey's path."""
    path = journey.path
    ray = replace(path.ray, near=path.lit.x, far=path.lit.y)
    if is_empty(ray) or path.depth >= view.max_depth or (view.is_direct_only and path.pdf > 0.0):
        return path
    medium = world.media.table[journey.inside.immersion.medium]
    aim = _aim(world, path, medium, ray)
    if aim.spot.pdf > 0.0 and largest(aim.light.weight) > 0.0:
        visit = _visit(world, journey, Stretch(ray, medium), aim.spot)
        visit = replace(visit, throughput=visit.throughput * stretch_share(world, visit, aim.light))
        shading = collision_shading(world.media, visit)
        lit = send_shadow_rays(
            world, tracer, view, photons, cache, visit, shading, NO_ADVICE, aim.light
        )
        path = replace(path, radiance=lit.radiance, rays=lit.rays)
    if PHOTONS and not is_volume(medium):
        spot = _spot_in_flight(medium, ray, sample_1d(path.sampler, Decision.BEAM, path.depth))
        visit = _visit(world, journey, Stretch(ray, medium), spot)
        shading = collision_shading(world.media, visit)
        merge = merged_light(world, tracer, view, photons, cache, visit, shading, NO_ADVICE)
        light = visit.throughput * merge.light * merge_share(world.media, visit)
        path = replace(path, radiance=path.radiance + light)
    return path


@kernel
def _visit(world: World, journey: Journey, stretch: Stretch, spot: _Spot) -> Path:
    """The path as it would be if it had collided there."""
    path = journey.path
    ray = stretch.ray
    sampler = fork_sampler(path.sampler, Decision.STRETCH)
    weight = journey.throughput * scattering_at(world, stretch.medium, ray, spot.distance)
    if largest(abs(weight)) > 0.0:
        weight *= attenuation(world, replace(stretch, ray=replace(ray, far=spot.distance)), sampler)
        weight *= transparency(world.media, journey.inside, ray, spot.distance) / spot.pdf
    path = replace(
        path, inside=journey.inside, depth=path.depth + 1, sampler=sampler, throughput=weight
    )
    return collided_at(path, spot.distance)


@kernel
def _spot_in_flight(medium: Medium, ray: Ray, u: float) -> _Spot:
    rate = average(medium.extinction)
    flown = sample_flight(rate, ray.far - ray.near, u)
    return _Spot(ray.near + flown, flight_pdf(rate, ray.far - ray.near, flown))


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
        spot = _Spot(distance, fan_pdf(fan, distance) * choice.chance)
        pick = replace(pick, node=choice.node)
        usual = chance_of_leaf(lights.tree, ROOT, receiver, leaf.first_leaf)
    elif is_volume(medium):
        return _Aim(_Spot(ray.near, 0.0), NO_LIGHT)
    else:
        spot = _spot_in_flight(medium, ray, u.y)
        usual = 1.0
    receiver = Receiver(along(ray.origin, ray.direction, spot.distance), ZERO)
    light = sample_pick(world, pick, receiver, ray.time)
    return _Aim(spot, replace(light, pdf=light.pdf * usual))

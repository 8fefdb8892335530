"""Sampling all of a scene's lights as one.

Each sun, the environment, and the tree that holds all other lights get equal shares of the samples.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, stage, struct
from sunlit.kernels.geometry.attributes import direction_point, texture_point
from sunlit.kernels.geometry.motion import instance_at, instance_error, sphere_at
from sunlit.kernels.geometry.rays import Hit, Ray
from sunlit.kernels.geometry.records import MOTION, SHAPES
from sunlit.kernels.geometry.spheres import is_bulb
from sunlit.kernels.geometry.surfaces import Surface, surface_at
from sunlit.kernels.geometry.triangles import barycentrics_of, corners_at, face_normal
from sunlit.kernels.lights.environment import Sky, eval_environment, sample_environment
from sunlit.kernels.lights.portals import Outlook, eval_through_portals, sample_through_portals
from sunlit.kernels.lights.punctual import bulb_intensity, sample_patterned, sample_punctual
from sunlit.kernels.lights.records import (
    BEAMED_LIGHTS,
    COATED_LIGHTS,
    ENVIRONMENT,
    INTANGIBLE_LIGHTS,
    PORTALS,
    PUNCTUAL,
    SUN_DISCS,
    TEXTURED_LIGHTS,
    Light,
    LightKind,
    Lights,
)
from sunlit.kernels.lights.samples import NO_LIGHT, LightSample, Receiver, face_of_light
from sunlit.kernels.lights.spheres import sample_sphere, sphere_pdf
from sunlit.kernels.lights.suns import eval_disc, sample_disc
from sunlit.kernels.lights.tree import ROOT, chance_of_leaf, choose_light
from sunlit.kernels.lights.triangles import sample_triangle, triangle_pdf
from sunlit.kernels.materials.fresnel import COAT_REFLECTANCE, schlick_weight
from sunlit.kernels.maths.scalars import INFINITY, NONE, lerp, saturate, with_sign_of
from sunlit.kernels.maths.vectors import (
    ONE,
    ZERO,
    Vec2,
    Vec3,
    along,
    average,
    cross,
    dot,
    length,
    maximum,
    xyz,
)
from sunlit.kernels.sampling.warps import refill, rescale
from sunlit.kernels.textures.footprints import SHADOW_SPREAD, if_broad
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.transport.visibility import opacity_at
from sunlit.kernels.world import World


@struct
class LightPick:
    """Where to look for a light."""

    group: int
    node: int  # Of the tree.
    chance: float
    u: Vec2  # What is left of the random numbers.


@kernel
def light_groups(lights: Lights) -> int:
    """Each sun is a group. Then come the environment, if it is sampled, and the tree."""
    skies = 1 if PORTALS or len(lights.environment.rows) > 0 else 0
    return len(lights.suns) + skies + int(len(lights.sources) > 0)


@kernel
def sample_lights(world: World, receiver: Receiver, u: Vec2, time: float) -> LightSample:
    return sample_pick(world, pick_evenly(world.lights, u), receiver, time)


@kernel
def pick_evenly(lights: Lights, u: Vec2) -> LightPick:
    groups = light_groups(lights)
    group = min(int(u.x * groups), groups - 1)
    return LightPick(group, ROOT, 1.0 / groups, Vec2(rescale(u.x * groups, group, 1.0), u.y))


@kernel
def sample_group(world: World, group: int, receiver: Receiver, u: Vec2, time: float) -> LightSample:
    """Its `weight` and `pdf` leave out the chance of choosing the group."""
    return sample_pick(world, LightPick(group, ROOT, 1.0, u), receiver, time)


@stage
def sample_pick(world: World, pick: LightPick, receiver: Receiver, time: float) -> LightSample:
    lights = world.lights
    group = pick.group
    u = pick.u
    if light_groups(lights) == 0 or not pick.chance > 0.0:
        return NO_LIGHT
    if SUN_DISCS and group < len(lights.suns) and lights.discs[group].depth > 0.0:
        sample = sample_disc(lights.discs[group], receiver.position, u)
    elif PUNCTUAL and group < len(lights.suns):
        sample = sample_punctual(lights, lights.suns[group], receiver)
    elif PORTALS and group == len(lights.suns):
        sample = sample_through_portals(lights.environment, world.textures, receiver, u)
    elif ENVIRONMENT and group == len(lights.suns) and len(lights.environment.rows) > 0:
        sample = sample_environment(lights.environment, world.textures, receiver.position, u)
    else:
        sample = _sample_tree(world, pick.node, receiver, u, time)
    return _chosen(sample, pick.chance)


@stage
def light_pdf(world: World, node: int, receiver: Receiver, light: Light, time: float) -> float:
    """The `pdf` that `sample_lights` gives for any point of `light`, if `node` is the root."""
    geometry = world.geometry
    if SHAPES and light.kind == LightKind.SPHERE:
        sphere = sphere_at(geometry, light.primitive, time)
        pdf = sphere_pdf(sphere, receiver.position)
    else:
        corners = corners_at(geometry, face_of_light(geometry, light.primitive, time))
        pdf = triangle_pdf(corners, receiver.position)
    chance = chance_of_leaf(world.lights.tree, node, receiver, light.leaf)
    return pdf * chance / light_groups(world.lights)


@kernel
def sky_toward(world: World, outlook: Outlook, direction: Vec3) -> Sky:
    """The environment's radiance, and the `pdf` that `sample_lights` gives for it."""
    environment = world.lights.environment
    if PORTALS:
        sky = eval_through_portals(environment, world.textures, outlook, direction)
    else:
        sky = eval_environment(environment, world.textures, direction)
    return replace(sky, pdf=sky.pdf / max(1, light_groups(world.lights)))


@kernel
def sun_toward(world: World, index: int, direction: Vec3) -> Sky:
    """A sun's radiance, and the `pdf` that `sample_lights` gives for it. Off its disc, zeros."""
    sun = eval_disc(world.lights.discs[index], direction)
    return replace(sun, pdf=sun.pdf / light_groups(world.lights))


@kernel
def light_pattern(
    world: World, light: Light, hit: Hit, surface: Surface, direction: Vec3, distance: float,
    width: float,
) -> Vec3:  # fmt: skip
    """What multiplies a light's radiance at one point, for a ray that has come `distance` to it."""
    lights = world.lights
    pattern = ONE
    if is_bulb(world.geometry, light.primitive):
        bulb = lights.bulbs[light.primitive - world.geometry.first_bulb]
        pattern = bulb_intensity(lights, world.textures, bulb, direction, distance)
    if TEXTURED_LIGHTS and (light.texture != NONE or light.coat != NONE):
        outward = surface.normal * surface.side
        point = texture_point(world.geometry, hit, surface.position, outward, if_broad(width))
        if light.texture != NONE:
            pattern = maximum(ZERO, xyz(eval_texture(world.textures, light.texture, point)))
        if COATED_LIGHTS and light.coat != NONE:
            coat = saturate(eval_texture(world.textures, light.coat, point).x)
            grazing = schlick_weight(abs(dot(surface.shading_normal, direction)))
            pattern *= 1.0 - coat * lerp(COAT_REFLECTANCE, 1.0, grazing)
    if BEAMED_LIGHTS and light.beam != NONE:
        sine = length(cross(surface.normal, direction))
        outgoing = direction_point(Vec3(sine, 0.0, abs(dot(surface.normal, direction))))
        pattern *= maximum(ZERO, xyz(eval_texture(world.textures, light.beam, outgoing)))
    return pattern


@kernel
def _chosen(sample: LightSample, chance: float) -> LightSample:
    return replace(sample, weight=sample.weight * (1.0 / chance), pdf=sample.pdf * chance)


@kernel
def _sample_tree(world: World, node: int, receiver: Receiver, u: Vec2, time: float) -> LightSample:
    choice = choose_light(world.lights.tree, node, receiver, u.x)
    if choice.light == NONE:
        return NO_LIGHT
    geometry = world.geometry
    light = world.lights.sources[choice.light]
    u = Vec2(refill(choice.u, choice.chance, u), u.y)
    if PUNCTUAL and light.kind == LightKind.LAMP:
        lamp = world.lights.lamps[light.primitive]
        sample = sample_patterned(world.lights, world.textures, lamp, receiver)
        return _chosen(sample, choice.chance)
    hit = face_of_light(geometry, light.primitive, time)
    if SHAPES and light.kind == LightKind.SPHERE:
        sphere = sphere_at(geometry, light.primitive, time)
        sample = sample_sphere(sphere, light, receiver.position, u)
    else:
        corners = corners_at(geometry, hit)
        sample = sample_triangle(corners, light, receiver, u)
        hit = replace(hit, barycentrics=barycentrics_of(corners, sample.target))
        if MOTION and hit.instance != NONE:
            instance = instance_at(geometry, hit.instance, time)
            normal = face_normal(corners)
            error = instance_error(geometry, instance, sample.target)
            error += instance_error(geometry, instance, receiver.position)
            lift = -with_sign_of(error, dot(normal, sample.direction))
            sample = replace(sample, target=along(sample.target, normal, lift))
    is_intangible = INTANGIBLE_LIGHTS and not light.is_tangible
    if TEXTURED_LIGHTS or is_bulb(geometry, light.primitive):
        surface = surface_at(geometry, Ray(sample.target, sample.direction, 0.0, 0.0, time), hit)
        distance = length(sample.target - receiver.position)
        width = SHADOW_SPREAD * distance
        pattern = light_pattern(world, light, hit, surface, sample.direction, distance, width)
        sample = replace(sample, brightness=average(light.radiance * pattern))
        if TEXTURED_LIGHTS and not is_intangible:
            pattern *= opacity_at(world, hit, surface, False)
        sample = replace(sample, weight=sample.weight * pattern)
    if is_intangible:  # Each of its points is then a point light.
        sample = replace(sample, pdf=INFINITY, primitive=NONE, brightness=INFINITY)
    return _chosen(sample, choice.chance)

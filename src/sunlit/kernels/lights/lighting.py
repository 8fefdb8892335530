"""Sampling all of a scene's lights as one."""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.buffers import NONE, Light, World
from sunlit.kernels.geometry.triangles import corners_of
from sunlit.kernels.lights.samples import NO_LIGHT, LightSample, Receiver
from sunlit.kernels.lights.tree import chance_of_leaf, choose_light
from sunlit.kernels.lights.triangles import sample_triangle, triangle_pdf
from sunlit.kernels.maths.vectors import Vec2
from sunlit.kernels.sampling.warps import refill


@kernel
def sample_lights(world: World, receiver: Receiver, u: Vec2) -> LightSample:
    if len(world.lights.sources) == 0:
        return NO_LIGHT
    choice = choose_light(world.lights.tree, receiver, u.x)
    if choice.light == NONE:
        return NO_LIGHT
    light = world.lights.sources[choice.light]
    reused = Vec2(refill(choice.u, choice.chance, u), u.y)
    corners = corners_of(world.geometry, light.primitive)
    sample = sample_triangle(corners, light.radiance, receiver, reused)
    return replace(sample, weight=sample.weight / choice.chance, pdf=sample.pdf * choice.chance)


@kernel
def light_pdf(world: World, receiver: Receiver, light: Light) -> float:
    """The `pdf` that `sample_lights` gives for any point of `light`."""
    chance = chance_of_leaf(world.lights.tree, receiver, light.leaf)
    return chance * triangle_pdf(corners_of(world.geometry, light.primitive), receiver.position)

"""Suns that have a size, sampled uniformly over the cone that they fill."""

from sunlit.compiler.language import kernel
from sunlit.kernels.lights.environment import NO_SKY, Sky
from sunlit.kernels.lights.records import SunDisc
from sunlit.kernels.lights.samples import FAR_AWAY, LightSample
from sunlit.kernels.maths.frames import frame_around, to_world
from sunlit.kernels.maths.scalars import NONE, TAU
from sunlit.kernels.maths.vectors import Vec2, Vec3, along, average, dot
from sunlit.kernels.sampling.warps import on_unit_sphere


@kernel
def eval_disc(disc: SunDisc, direction: Vec3) -> Sky:
    chord = direction - disc.axis  # Unlike a cosine, it is precise in a narrow cone.
    if dot(chord, chord) < 2.0 * disc.depth:
        return Sky(disc.radiance, 1.0 / (TAU * disc.depth), NO_SKY.u)
    return NO_SKY


@kernel
def sample_disc(disc: SunDisc, origin: Vec3, u: Vec2) -> LightSample:
    direction = to_world(frame_around(disc.axis), on_unit_sphere(u.y * disc.depth, u.x))
    solid_angle = TAU * disc.depth
    weight = disc.radiance * solid_angle
    target = along(origin, direction, FAR_AWAY)
    return LightSample(
        direction, weight, 1.0 / solid_angle, target, NONE, average(disc.radiance), False
    )

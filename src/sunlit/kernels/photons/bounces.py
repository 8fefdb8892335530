"""How a photon's bounce differs from that of a camera path."""

from dataclasses import replace

from sunlit.compiler.language import kernel, stage, struct
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.materials.boundary import boundary_reflection_chance, sample_facet
from sunlit.kernels.materials.bsdf import delta_reflection_chance
from sunlit.kernels.materials.sharpness import only_sharp
from sunlit.kernels.maths.scalars import BELOW_ONE, ratio
from sunlit.kernels.maths.vectors import Vec2, Vec3, dot
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.scattering import Dice, bounce, roll
from sunlit.kernels.transport.shading import Shading
from sunlit.kernels.transport.view import View
from sunlit.kernels.world import World

_FIRST_ECHO = 0.3
_SECOND_ECHO = 1.6


@struct
class _LoadedDice:
    dice: Dice
    weight: float


@stage
def pass_on(
    world: World, tracer: Tracer, view: View, path: Path, shading: Shading, is_scout: bool,
    echo: float,
) -> Path:  # fmt: skip
    """A sharp lobe is taken to scatter light as it does sight, but for its smooth normal.

    It reflects with at least the chance `echo`, which is 0 except on panes.
    """
    if not is_scout:
        shading = replace(shading, lobes=only_sharp(shading.lobes))
    loaded = _LoadedDice(roll(path), 1.0)
    if echo > 0.0:
        loaded = _loaded_to_reflect(shading, loaded.dice, echo)
    onward = bounce(world, tracer, view, path, shading, loaded.dice)
    weight = 1.0 if is_scout else _for_light(shading, path.ray.direction, onward.ray.direction)
    return replace(onward, throughput=onward.throughput * (weight * loaded.weight))


@kernel
def _loaded_to_reflect(shading: Shading, dice: Dice, wanted: float) -> _LoadedDice:
    lobes = shading.lobes
    if shading.pane >= 0:
        facet = sample_facet(lobes.boundary, shading.outgoing, dice.u)
        chance = boundary_reflection_chance(lobes.boundary, dot(shading.outgoing, facet))
        side = _more_often_below(dice.side, chance, wanted)
        return _LoadedDice(Dice(dice.u, side.x), side.y)
    # A delta lobe comes first, and reflects first. Any gloss comes after it.
    chance = lobes.delta.chance * delta_reflection_chance(lobes.delta)
    lobe = _more_often_below(dice.u.x, chance if chance > 0.0 else 1.0 - lobes.delta.chance, wanted)
    u = lobe.x if chance > 0.0 else BELOW_ONE - lobe.x
    return _LoadedDice(Dice(Vec2(u, dice.u.y), dice.side), lobe.y)


@kernel
def echo_chance(echoes: int, faces: int) -> float:
    """Of what enters panes, only the echoes are left to photons, so they reflect more often there.

    `echoes` is how many more reflections to favour, and `faces` how many the light has met. The
    second is spread over those, so that the echoes between any two faces weigh about alike.
    """
    return _FIRST_ECHO if echoes > 1 else _SECOND_ECHO / max(2, faces)


@kernel
def _more_often_below(u: float, limit: float, chance: float) -> Vec2:
    """A random number that has at least this chance to be below `limit`, and its weight."""
    if not 0.0 < limit < chance:
        return Vec2(u, 1.0)
    if u < chance:
        return Vec2(u * limit / chance, limit / chance)
    weight = (1.0 - limit) / (1.0 - chance)
    return Vec2(min(BELOW_ONE, limit + weight * (u - chance)), weight)


@kernel
def _for_light(shading: Shading, before: Vec3, after: Vec3) -> float:
    """Veach 1997, section 5.3."""
    normal = shading.surface.normal
    smooth = shading.frame.z
    leaving = ratio(dot(after, normal) * dot(after, smooth), dot(after, smooth) ** 2)
    return max(0.0, leaving) * ratio(-dot(before, smooth), -dot(before, normal))

"""How a photon's bounce differs from that of a camera path."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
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


@struct
class _LoadedDice:
    dice: Dice
    weight: float


@kernel
def pass_on(
    world: World, tracer: Tracer, view: View, path: Path, shading: Shading, is_scout: bool,
    is_echo: bool,
) -> Path:  # fmt: skip
    """A sharp lobe is taken to scatter light as it does sight, but for its smooth normal."""
    if not is_scout:
        shading = replace(shading, lobes=only_sharp(shading.lobes))
    loaded = _LoadedDice(roll(path), 1.0)
    if is_echo:
        loaded = _loaded_to_reflect(shading, loaded.dice)
    onward = bounce(world, tracer, view, path, shading, loaded.dice)
    weight = 1.0 if is_scout else _for_light(shading, path.ray.direction, onward.ray.direction)
    return replace(onward, throughput=onward.throughput * (weight * loaded.weight))


@kernel
def _loaded_to_reflect(shading: Shading, dice: Dice) -> _LoadedDice:
    """With these, the face of a pane reflects about every other photon."""
    lobes = shading.lobes
    if shading.pane >= 0:
        facet = sample_facet(lobes.boundary, shading.outgoing, dice.u)
        chance = boundary_reflection_chance(lobes.boundary, dot(shading.outgoing, facet))
        side = _half_below(dice.side, chance)
        return _LoadedDice(Dice(dice.u, side.x), side.y)
    # A delta lobe comes first, and reflects first. Any gloss comes after it.
    chance = lobes.delta.chance * delta_reflection_chance(lobes.delta)
    lobe = _half_below(dice.u.x, chance if chance > 0.0 else 1.0 - lobes.delta.chance)
    u = lobe.x if chance > 0.0 else BELOW_ONE - lobe.x
    return _LoadedDice(Dice(Vec2(u, dice.u.y), dice.side), lobe.y)


@kernel
def _half_below(u: float, limit: float) -> Vec2:
    """A random number that is below a small `limit` half of the time, and its weight."""
    if not 0.0 < limit < 0.5:
        return Vec2(u, 1.0)
    if u < 0.5:
        return Vec2(2.0 * limit * u, 2.0 * limit)
    weight = 2.0 * (1.0 - limit)
    return Vec2(min(BELOW_ONE, limit + weight * (u - 0.5)), weight)


@kernel
def _for_light(shading: Shading, before: Vec3, after: Vec3) -> float:
    """Veach 1997, section 5.3."""
    normal = shading.surface.normal
    smooth = shading.frame.z
    leaving = ratio(dot(after, normal) * dot(after, smooth), dot(after, smooth) ** 2)
    return max(0.0, leaving) * ratio(-dot(before, smooth), -dot(before, normal))

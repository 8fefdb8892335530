"""An environment that shines only through some parallelograms.

Samples are drawn from the portals' areas and from the environment's own tables by turns, so that
neither a small window nor a small sun is missed.

A path's last stretch must be in line with a portal. It must also start within that, unless it
starts on glass or a mirror: a pane is as often modelled outside its portal as inside or in it.
"""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.lights.environment import NO_SKY, Sky, eval_environment, sample_environment
from sunlit.kernels.lights.records import Environment, Portal
from sunlit.kernels.lights.samples import FAR_AWAY, NO_LIGHT, LightSample, Receiver
from sunlit.kernels.maths.scalars import NONE, lerp, sign
from sunlit.kernels.maths.vectors import Vec2, Vec3, along, average, cross, dot, normalize
from sunlit.kernels.sampling.warps import rescale
from sunlit.kernels.textures.records import Textures

_TABLE_CHANCE = 0.5


@struct
class Outlook:
    position: Vec3
    is_confined: bool  # It sees nothing from outside a portal.


@struct
class _Opening:
    is_open: bool
    density: float  # Over directions, of an even choice of the portal's points.


@kernel
def outlook_of(receiver: Receiver) -> Outlook:
    """One that gathers light from both sides may be a pane."""
    return Outlook(receiver.position, dot(receiver.normal, receiver.normal) > 0.0)


@kernel
def is_in_line(sky: Environment, origin: Vec3, direction: Vec3) -> bool:
    is_open = False
    for index in range(len(sky.portals)):
        is_open = is_open or _opening(sky.portals[index], Outlook(origin, False), direction).is_open
    return is_open


@kernel
def eval_through_portals(
    sky: Environment, textures: Textures, outlook: Outlook, direction: Vec3
) -> Sky:
    is_open = False
    density = 0.0
    for index in range(len(sky.portals)):
        opening = _opening(sky.portals[index], outlook, direction)
        is_open = is_open or opening.is_open
        density += opening.density
    if not is_open:
        return NO_SKY
    seen = eval_environment(sky, textures, direction)
    return Sky(
        seen.radiance, lerp(density / len(sky.portals), seen.pdf, _table_chance(sky)), NO_SKY.u
    )


@kernel
def sample_through_portals(
    sky: Environment, textures: Textures, receiver: Receiver, u: Vec2
) -> LightSample:
    origin = receiver.position
    outlook = outlook_of(receiver)
    chance = _table_chance(sky)
    if u.x < chance:
        drawn = sample_environment(sky, textures, origin, Vec2(rescale(u.x, 0.0, chance), u.y))
        if not drawn.pdf > 0.0:
            return NO_LIGHT
        direction = drawn.direction
    else:
        place = rescale(u.x, chance, 1.0 - chance) * len(sky.portals)
        index = min(int(place), len(sky.portals) - 1)
        portal = sky.portals[index]
        offset = along(portal.corner - origin, portal.first_side, place - index)
        direction = normalize(along(offset, portal.second_side, u.y))
        direction *= -sign(dot(direction, cross(portal.first_side, portal.second_side)))
        if not _opening(portal, outlook, direction).is_open:
            return NO_LIGHT
    seen = eval_through_portals(sky, textures, outlook, direction)
    if not seen.pdf > 0.0:
        return NO_LIGHT
    target = along(origin, direction, FAR_AWAY)
    weight = seen.radiance / seen.pdf
    return LightSample(direction, weight, seen.pdf, target, NONE, average(seen.radiance), True)


@kernel
def _table_chance(sky: Environment) -> float:
    return _TABLE_CHANCE if len(sky.rows) > 0 else 0.0


@kernel
def _opening(portal: Portal, outlook: Outlook, direction: Vec3) -> _Opening:
    """Whether the ray goes out by it (Möller and Trumbore 1997)."""
    normal = cross(portal.first_side, portal.second_side)
    offset = outlook.position - portal.corner
    facing_area = -dot(normal, direction)
    volume = dot(normal, offset)
    swept = cross(direction, offset)
    first = -dot(swept, portal.second_side)
    second = dot(swept, portal.first_side)
    is_within = volume > 0.0 or not outlook.is_confined
    is_aimed = 0.0 <= first <= facing_area and 0.0 <= second <= facing_area
    if not (facing_area > 0.0 and is_within and is_aimed):
        return _Opening(False, 0.0)
    return _Opening(True, (volume / facing_area) ** 2 / facing_area)

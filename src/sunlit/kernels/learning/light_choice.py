"""Choosing lights by what they have brought to a cell (Vévoda et al. 2018).

An option's appeal is the light tree's guess for the very point, times the gain that the cell has
learned. So the tree still tells near from far, and the cell tells what is hidden.
"""

from sunlit.compiler.language import kernel, local_array, stage, struct
from sunlit.kernels.learning.records import LEARNING, MOST_OPTIONS, Cache, Option
from sunlit.kernels.lights.lighting import LightPick, light_groups, pick_evenly
from sunlit.kernels.lights.records import Lights
from sunlit.kernels.lights.samples import Receiver
from sunlit.kernels.lights.tree import ROOT, chance_of_leaf, choose_light, importance
from sunlit.kernels.maths.scalars import BELOW_ONE, NONE, ratio
from sunlit.kernels.maths.vectors import Vec2
from sunlit.kernels.sampling.warps import refill, rescale

SKY_SIDE = 4
"""The environment's square of random numbers is cut into this many parts each way."""

_DOUBT = 0.04  # This share of the samples is spread evenly, in case the notes have missed a light.


@struct
class Choice:
    pick: LightPick
    option: int
    odds: float  # See `LightNote`.


@struct
class Favour:
    """How a cell changes the chance of some light."""

    node: int  # Of the light tree, from which it is chosen as usual.
    factor: float  # On the chance of its group.


@struct
class _Appeals:
    total: float
    count: float  # Of the options that may give any light.


@stage
def choose_option(lights: Lights, cache: Cache, cell: int, receiver: Receiver, u: Vec2) -> Choice:
    """With no `cell`, the choice is the usual one."""
    if not LEARNING or cell == NONE:
        pick = pick_evenly(lights, u)
        if LEARNING and len(cache.splits) == 0 and len(cache.options) > 0:
            return _as_option(lights, cache, receiver, pick)
        return Choice(pick, NONE, 0.0)
    guesses = local_array(Vec2, MOST_OPTIONS)
    appeals = _Appeals(0.0, 0.0)
    options = len(cache.options)
    for index in range(options):
        guess = _guess(lights, cache.options[index], receiver)
        appeal = guess * cache.gains[cell * options + index]
        guesses[index] = Vec2(guess, appeal)
        appeals = _Appeals(appeals.total + appeal, appeals.count + float(guess > 0.0))
    chosen = 0
    odds = Vec2(0.0, 1.0)
    start = 0.0
    end = 0.0
    for index in range(options):
        chance = _chance(guesses[index].x, guesses[index].y, appeals)
        if u.x >= end and chance > 0.0:
            chosen = index
            odds = Vec2(chance, guesses[index].x)
            start = end
        end += chance
    option = cache.options[chosen]
    within = Vec2(refill(rescale(u.x, start, odds.x), odds.x, u), u.y)
    place = _inside(option.corner + within * option.size, option)
    pick = LightPick(option.group, option.node, odds.x / option.size**2, place)
    return Choice(pick, chosen, odds.x / odds.y)


@kernel
def favour_of(
    lights: Lights, cache: Cache, cell: int, receiver: Receiver, group: int, member: int
) -> Favour:
    """`member` is a leaf of the tree, or a part of the environment."""
    if not LEARNING or cell == NONE:
        return Favour(ROOT, 1.0)
    appeals = _Appeals(0.0, 0.0)
    options = len(cache.options)
    own = Vec2(0.0, 0.0)
    node = ROOT
    size = 1.0
    for index in range(options):
        option = cache.options[index]
        guess = _guess(lights, option, receiver)
        appeal = guess * cache.gains[cell * options + index]
        appeals = _Appeals(appeals.total + appeal, appeals.count + float(guess > 0.0))
        if _holds(option, group, member):
            own = Vec2(guess, appeal)
            node = option.node
            size = option.size
    return Favour(node, _chance(own.x, own.y, appeals) * light_groups(lights) / size**2)


@kernel
def sky_part(u: Vec2) -> int:
    """The part of the environment that these random numbers lead to."""
    return min(int(u.y * SKY_SIDE), SKY_SIDE - 1) * SKY_SIDE + min(
        int(u.x * SKY_SIDE), SKY_SIDE - 1
    )


@kernel
def _as_option(lights: Lights, cache: Cache, receiver: Receiver, pick: LightPick) -> Choice:
    """The option that a usual pick leads to, so that the first lesson can learn of it."""
    member = sky_part(pick.u)
    chance = pick.chance
    if len(lights.sources) > 0 and pick.group == light_groups(lights) - 1:
        chosen = choose_light(lights.tree, ROOT, receiver, pick.u.x)
        if chosen.light == NONE:
            return Choice(pick, NONE, 0.0)
        member = lights.sources[chosen.light].leaf
        chance *= chosen.chance
    found = 0
    for index in range(len(cache.options)):
        found = index if _holds(cache.options[index], pick.group, member) else found
    option = cache.options[found]
    if option.node != NONE:
        chance = ratio(chance, chance_of_leaf(lights.tree, option.node, receiver, member))
    return Choice(pick, found, ratio(chance * option.size**2, _guess(lights, option, receiver)))


@kernel
def _holds(option: Option, group: int, member: int) -> bool:
    return option.group == group and option.first <= member < option.end


@kernel
def _guess(lights: Lights, option: Option, receiver: Receiver) -> float:
    return 1.0 if option.node == NONE else importance(lights.tree[option.node], receiver)


@kernel
def _chance(guess: float, appeal: float, appeals: _Appeals) -> float:
    even = ratio(float(guess > 0.0), appeals.count)
    return _DOUBT * even + (1.0 - _DOUBT) * appeal / appeals.total if appeals.total > 0.0 else even


@kernel
def _inside(u: Vec2, option: Option) -> Vec2:
    """Rounding must not take a number to the far edge of its square."""
    last = (option.corner + option.size) * BELOW_ONE
    return Vec2(min(u.x, last.x), min(u.y, last.y))

"""What the cache tells a path at a surface.

Shadow rays and bounces each have a rate: the number that gives the picture the least variance for
its cost. Below 1 that is roulette, and above 1 splitting (Rath et al. 2022; Meyer et al. 2024).
"""

from dataclasses import replace

from sunlit.compiler.language import floor, kernel, struct
from sunlit.kernels.learning.cells import cell_at
from sunlit.kernels.learning.guiding import NO_GUIDE, Guide
from sunlit.kernels.learning.records import (
    BEAMS,
    LEARNING,
    MOST_FORKS,
    NOWHERE,
    Cache,
    Demand,
    Place,
)
from sunlit.kernels.materials.lobes import BOUNDARIES, SUBSURFACE, singular_chance
from sunlit.kernels.materials.sharpness import SHARP_WIDTH, sharp_chance
from sunlit.kernels.maths.scalars import NONE, clamp, ratio
from sunlit.kernels.maths.vectors import average, largest, maximum, splat
from sunlit.kernels.photons.records import PHOTONS, PhotonMap
from sunlit.kernels.photons.weights import hot_spots_of
from sunlit.kernels.transport.collisions import has_collided, is_on_lit_stretch
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.shading import Shading
from sunlit.kernels.transport.view import View
from sunlit.kernels.world import World

MOST_BRANCHES = 16
DEEPEST_FORK = 16

# At the first surface, stratification has removed much of the noise that a cell measures.
_FIRST_LIGHT_NOISE = 0.4
# Whatever the cache says, roulette spares paths in proportion to this share of their throughput.
# So where the notes have missed some light, weights stay within four times those of plain paths.
_CAUTION = 0.5
_LEAST_SURVIVAL = 1 / 32
_LEAST_ALBEDO = 0.02


@struct
class Advice:
    place: Place
    weight: float  # Of the path and the surface, in units of the path's `worth`.
    is_known: bool  # If not, the rates are 1, and roulette goes by throughput.
    light_rate: float
    bounce_rate: float
    guide: Guide
    cell: int  # That chooses the light. If it is `NONE`, MIS takes no notice of the guide either.


NO_ADVICE = Advice(NOWHERE, 0.0, False, 1.0, 1.0, NO_GUIDE, NONE)


@kernel
def advise(
    world: World, view: View, photons: PhotonMap, cache: Cache, path: Path, shading: Shading
) -> Advice:
    if not LEARNING:
        return NO_ADVICE
    lobes = shading.lobes
    place = _place_of(view, path, shading)
    carried = abs(path.throughput) * maximum(lobes.albedo, splat(_LEAST_ALBEDO)) * path.eta**2
    weight = average(carried) * path.lineage.worth
    if len(cache.splits) == 0:
        return replace(NO_ADVICE, place=place, weight=weight)

    index = cell_at(cache.splits, place)
    cell = cache.cells[index]
    least = clamp(_CAUTION * largest(carried), _LEAST_SURVIVAL, 1.0)
    lights = cell.lights
    if path.depth == 1:
        least = 1.0
        lights = replace(lights, splitting=lights.splitting * _FIRST_LIGHT_NOISE)
    bounce_rate = _rate(cell.bounces, weight, least, _most_branches(path, shading))
    if view.is_transparent and path.sees_page and _transmits(shading):
        bounce_rate = 1.0  # Alpha is not split, and its noise is not in the notes.
    light_rate = _rate(lights, weight, least, max(1.0, bounce_rate))  # At most one for each branch.

    chance = cell.guiding * max(0.0, 1.0 - place.gloss)
    kept = 1.0 - ratio(chance, 1.0 - singular_chance(lobes))
    guide = Guide(index * BEAMS, shading.surface.position - cell.centre, chance, kept)
    is_usual = len(cache.options) == 0 or _shares_with_photons(world, photons, path, shading)
    is_usual = is_usual or is_on_lit_stretch(path)  # The stretch's own sample has no cell.
    return Advice(place, weight, True, light_rate, bounce_rate, guide, NONE if is_usual else index)


@kernel
def _place_of(view: View, path: Path, shading: Shading) -> Place:
    position = shading.surface.position
    normal = shading.surface.shading_normal
    gloss = sharp_chance(shading.lobes, SHARP_WIDTH)
    if SUBSURFACE:  # Where paths go in is then another cell than where they come out.
        gloss += shading.lobes.subsurface.chance
    finality = float(path.depth == view.max_depth)
    return Place(position.x, position.y, position.z, normal.x, normal.y, normal.z, gloss, finality)


@kernel
def _rate(demand: Demand, weight: float, least: float, most: float) -> float:
    survival = weight * demand.survival
    if survival >= 1.0:
        return clamp(floor(weight * demand.splitting + 0.5), 1.0, most)
    return max(least, survival)


@kernel
def _most_branches(path: Path, shading: Shading) -> float:
    if path.lineage.forks == MOST_FORKS or path.depth > DEEPEST_FORK:
        return 1.0
    if shading.lobes.delta.chance == 1.0:
        return 2.0 if _transmits(shading) else 1.0
    return float(MOST_BRANCHES)


@kernel
def _transmits(shading: Shading) -> bool:
    is_rough_glass = BOUNDARIES and largest(shading.lobes.boundary.transmission) > 0.0
    return is_rough_glass or largest(shading.lobes.delta.refraction) > 0.0


@kernel
def _shares_with_photons(world: World, photons: PhotonMap, path: Path, shading: Shading) -> bool:
    """Photons from a hot spot take their share of its light by the usual choice and weights."""
    if not (PHOTONS and path.anchor > 0.0) or has_collided(path):
        return False
    spots = hot_spots_of(len(world.geometry.objects), shading.surface.object)
    return photons.densities[spots] > 0.0

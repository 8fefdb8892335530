"""Kernels that evaluate and sample a packed material, away from any scene."""

from dataclasses import replace

from sunlit.compiler.language import Buffer, dispatch, kernel, parallel, resources, uint
from sunlit.kernels.materials.bsdf import Evaluation, Scatter, eval_bsdf, sample_bsdf
from sunlit.kernels.materials.lobes import NO_LOBES, OWN, RECIPES, Incidence, Lobes, normalized
from sunlit.kernels.materials.records import FIRST_INPUT_SLOT, Materials
from sunlit.kernels.maths.frames import frame_around, to_world
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.kernels.textures.records import Textures
from sunlit.kernels.textures.shaders import Site

_SEEDS_APART = 1021  # A sum of lobes uses a run of them.


@resources
class Questions:
    """Each `outgoing` gets a row of whichever answer has room."""

    row: int
    site: Site
    draws_anew: bool  # Each row has a seed of its own.
    held_view: Vec3  # Unless it is zero, only users' lobes count, as they are for this view.
    outgoing: Buffer[Vec3]
    given: Buffer[Vec3]  # An incoming direction to evaluate, or three random numbers.
    evaluations: Buffer[Evaluation]
    scatters: Buffer[Scatter]


@kernel
def probe_material(materials: Materials, textures: Textures, questions: Questions) -> None:
    """Only users' shaders read the `textures`."""
    is_held = OWN and questions.held_view.z != 0.0
    for index in parallel(len(questions.outgoing)):
        outgoing = questions.outgoing[index]
        given = questions.given[index]
        view = questions.held_view if is_held else outgoing
        site = _seen_from(questions.site, view, index if questions.draws_anew else 0)
        lobes = lobes_at(materials, questions.row, view, 1.0, site)
        if is_held:
            lobes = replace(NO_LOBES, own=lobes.own, second_own=lobes.second_own)
        if len(questions.evaluations) > 0:
            questions.evaluations[index] = eval_bsdf(lobes, above(outgoing), given)
        else:
            u = Vec2(given.x, given.y)
            questions.scatters[index] = sample_bsdf(lobes, above(outgoing), u, given.z, 1)


@kernel
def lobes_at(materials: Materials, row: int, outgoing: Vec3, exterior: float, site: Site) -> Lobes:
    """A view from below stands for the same one from above, on the surface's back."""
    material = materials.table[row]
    first = material.first_slot + FIRST_INPUT_SLOT
    at = Incidence(above(outgoing), outgoing.z > 0.0, exterior)
    albedos = materials.albedos
    return normalized(dispatch(RECIPES, material.kind, materials.slots, first, albedos, at, site))


@kernel
def above(v: Vec3) -> Vec3:
    return Vec3(v.x, v.y, abs(v.z))


@kernel
def _seen_from(site: Site, view: Vec3, draw: int) -> Site:
    toward = to_world(frame_around(site.point.normal), view)
    return replace(site, view=toward, seed=site.seed + uint(_SEEDS_APART * draw))

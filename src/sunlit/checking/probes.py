"""Kernels that evaluate and sample a packed material, away from any scene."""

from dataclasses import replace

from sunlit.compiler.ambient import ambient
from sunlit.compiler.language import Buffer, dispatch, kernel, parallel, resources
from sunlit.kernels.materials.bsdf import Evaluation, Scatter, eval_bsdf, sample_bsdf
from sunlit.kernels.materials.lobes import RECIPES, Incidence, Lobes, normalized
from sunlit.kernels.materials.records import FIRST_INPUT_SLOT, SHADERS, Materials
from sunlit.kernels.materials.sharpness import SHARP_WIDTH
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.kernels.textures.records import Textures
from sunlit.kernels.textures.shaders import Site


@resources
class Questions:
    """Each `outgoing` gets a row of whichever answer has room."""

    row: int
    site: Site
    outgoing: Buffer[Vec3]
    given: Buffer[Vec3]  # An incoming direction to evaluate, or three random numbers.
    evaluations: Buffer[Evaluation]
    scatters: Buffer[Scatter]


@kernel
def probe_material(materials: Materials, textures: Textures, questions: Questions) -> None:
    """Only users' shaders read the `textures`."""
    for index in parallel(len(questions.outgoing)):
        outgoing = questions.outgoing[index]
        given = questions.given[index]
        if len(questions.evaluations) > 0:
            questions.evaluations[index] = evaluate(materials, questions.row, outgoing, given)
        else:
            questions.scatters[index] = sample(materials, questions.row, outgoing, given)


@kernel
def evaluate(materials: Materials, row: int, outgoing: Vec3, incoming: Vec3) -> Evaluation:
    return eval_bsdf(lobes_of(materials, row, outgoing), above(outgoing), incoming)


@kernel
def sample(materials: Materials, row: int, outgoing: Vec3, u: Vec3) -> Scatter:
    return sample_bsdf(lobes_of(materials, row, outgoing), above(outgoing), Vec2(u.x, u.y), u.z, 1)


@kernel
def lobes_of(materials: Materials, row: int, outgoing: Vec3) -> Lobes:
    return replace(lobes_in(materials, row, outgoing, 1.0), sharp_width=SHARP_WIDTH)


@kernel
def lobes_in(materials: Materials, row: int, outgoing: Vec3, exterior: float) -> Lobes:
    """A view from below stands for the same one from above, on the surface's back."""
    material = materials.table[row]
    first = material.first_slot + FIRST_INPUT_SLOT
    at = Incidence(above(outgoing), outgoing.z > 0.0, exterior)
    albedos = materials.albedos
    if SHADERS:
        site = ambient(Questions).site
        return normalized(
            dispatch(RECIPES, material.kind, materials.slots, first, albedos, at, site)
        )
    return normalized(dispatch(RECIPES, material.kind, materials.slots, first, albedos, at))


@kernel
def above(v: Vec3) -> Vec3:
    return Vec3(v.x, v.y, abs(v.z))

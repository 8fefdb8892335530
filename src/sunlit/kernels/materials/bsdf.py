"""Evaluating and sampling the sum of a material's lobes."""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.buffers import GLOSSY, Material, MaterialKind
from sunlit.kernels.materials.ggx import sample_ggx
from sunlit.kernels.materials.kiss import kiss_lobes
from sunlit.kernels.materials.lobes import (
    NO_LOBES,
    NO_RESPONSE,
    Lobes,
    Response,
    add_response,
    eval_diffuse,
    eval_glossy,
    lambert,
)
from sunlit.kernels.maths.scalars import ratio
from sunlit.kernels.maths.vectors import Vec2, Vec3, average, normalize, reflect
from sunlit.kernels.sampling.warps import rescale, sample_cosine


@struct
class Scatter:
    incoming: Vec3
    weight: Vec3  # Value over pdf; zero if the light is absorbed.
    pdf: float


@kernel
def lobes_of(material: Material, outgoing: Vec3) -> Lobes:
    """A material's lobes for one view, with chances that add up to 1, or to 0 if it is black."""
    if GLOSSY and material.kind == MaterialKind.KISS:
        lobes = kiss_lobes(material, outgoing)
    else:
        lobes = replace(NO_LOBES, diffuse=lambert(average(material.color), material.color))
    scale = ratio(1.0, total_chance(lobes))
    return Lobes(
        replace(lobes.diffuse, chance=lobes.diffuse.chance * scale),
        replace(lobes.specular, chance=lobes.specular.chance * scale),
        replace(lobes.coat, chance=lobes.coat.chance * scale),
    )


@kernel
def total_chance(lobes: Lobes) -> float:
    return lobes.diffuse.chance + lobes.specular.chance + lobes.coat.chance


@kernel
def eval_bsdf(lobes: Lobes, outgoing: Vec3, incoming: Vec3) -> Response:
    if incoming.z <= 0.0:
        return NO_RESPONSE
    half = normalize(outgoing + incoming)
    response = eval_diffuse(lobes.diffuse, outgoing, incoming, half)
    if GLOSSY and lobes.specular.chance > 0.0:
        response = add_response(response, eval_glossy(lobes.specular, outgoing, incoming, half))
    if GLOSSY and lobes.coat.chance > 0.0:
        response = add_response(response, eval_glossy(lobes.coat, outgoing, incoming, half))
    return response


@kernel
def sample_bsdf(lobes: Lobes, outgoing: Vec3, u: Vec2) -> Scatter:
    """Draw from one lobe, and weigh the direction against them all."""
    coat, glossy = lobes.coat.chance, lobes.coat.chance + lobes.specular.chance
    if GLOSSY and u.x < glossy:
        lobe = lobes.coat if u.x < coat else lobes.specular
        reused = Vec2(rescale(u.x, 0.0 if u.x < coat else coat, lobe.chance), u.y)
        incoming = reflect(outgoing, sample_ggx(lobe.alpha, outgoing, reused))
    else:
        incoming = sample_cosine(Vec2(rescale(u.x, glossy, lobes.diffuse.chance), u.y))
    response = eval_bsdf(lobes, outgoing, incoming)
    return Scatter(incoming, response.value * ratio(1.0, response.pdf), response.pdf)

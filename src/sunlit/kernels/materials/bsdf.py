"""Evaluating and sampling the sum of a material's lobes."""

from dataclasses import replace

from sunlit.compiler.language import kernel, stage, struct
from sunlit.kernels.materials.boundary import eval_boundary, sample_boundary, sample_unblocked
from sunlit.kernels.materials.fibres import eval_fibre, sample_fibre
from sunlit.kernels.materials.films import film_color
from sunlit.kernels.materials.fresnel import refract
from sunlit.kernels.materials.ggx import sample_ggx
from sunlit.kernels.materials.horizons import unshadowed
from sunlit.kernels.materials.lobes import (
    BOUNDARIES,
    COAT_NORMALS,
    DELTA,
    FIBRES,
    FINISHED,
    GLOSSY,
    IRIDESCENT,
    NO_RESPONSE,
    OWN,
    PHASE,
    PHONG,
    SECOND_OWN,
    SHEEN,
    SUBSURFACE,
    TRANSLUCENT,
    DeltaLobe,
    Lobes,
    Response,
    SubsurfaceLobe,
    boundary_width,
    eval_diffuse,
    eval_glossy,
    eval_phase,
    eval_phong,
    eval_translucent,
    glossy_alpha,
    glossy_width,
    phong_width,
    sample_phong,
    singular_chance,
)
from sunlit.kernels.materials.own import eval_own, sample_own
from sunlit.kernels.materials.phase import sample_henyey_greenstein
from sunlit.kernels.materials.records import BUMP_SHADOWS
from sunlit.kernels.materials.sheen import eval_sheen, sample_sheen
from sunlit.kernels.maths.frames import frame_around, to_local, to_world
from sunlit.kernels.maths.scalars import ratio
from sunlit.kernels.maths.vectors import (
    UP,
    ZERO,
    Vec2,
    Vec3,
    average,
    dot,
    largest,
    normalize,
    reflect,
)
from sunlit.kernels.sampling.warps import rescale, sample_cosine

# Past these, rough glass is sampled by rejection, which gives up stratification for even weights.
_STRATIFIED_BOUNCES = 2


@struct
class Evaluation:
    """The sum of all lobes' responses."""

    value: Vec3  # The BSDF times the cosine at the light.
    pdf: float  # Over solid angle.
    sharp: Vec3  # The part of `value` that comes from sharp lobes.


@struct
class Scatter:
    incoming: Vec3
    weight: Vec3  # Value over the density of drawing it; zero if the light is absorbed.
    pdf: float  # That of `eval_bsdf`, for weighing strategies. Zero for a mirror or smooth glass.
    eta: float  # 1 unless the light is refracted.
    sharp: Vec3  # The part of `weight` that comes from sharp lobes.


@stage
def eval_bsdf(lobes: Lobes, outgoing: Vec3, incoming: Vec3) -> Evaluation:
    total = _eval_lobes(lobes, outgoing, incoming)
    if not BUMP_SHADOWS:
        return total
    share = unshadowed(lobes.horizon, incoming)
    return Evaluation(total.value * share, total.pdf, total.sharp * share)


@kernel
def _eval_lobes(lobes: Lobes, outgoing: Vec3, incoming: Vec3) -> Evaluation:
    limit = lobes.sharp_width
    total = Evaluation(ZERO, 0.0, ZERO)
    if PHASE and lobes.phase.chance > 0.0:
        return _add(total, eval_phase(lobes.phase, incoming), False)
    if FIBRES and lobes.fibre.chance > 0.0:
        fibre = eval_fibre(lobes.fibre, outgoing, incoming)
        return Evaluation(fibre.value, fibre.pdf, ZERO)
    if BOUNDARIES and lobes.boundary.chance > 0.0 and incoming.z != 0.0:
        boundary = eval_boundary(lobes.boundary, outgoing, incoming)
        total = _add(total, boundary, boundary_width(lobes.boundary) <= limit)
    if TRANSLUCENT and incoming.z < 0.0:
        total = _add(total, eval_translucent(lobes.translucent, incoming), False)
    if OWN:
        total = _add(total, eval_own(lobes.own, outgoing, incoming), False)
    if SECOND_OWN:
        total = _add(total, eval_own(lobes.second_own, outgoing, incoming), False)
    if incoming.z <= 0.0:
        return total
    half = normalize(outgoing + incoming)
    total = _add(total, eval_diffuse(lobes.diffuse, outgoing, incoming, half), False)
    if SHEEN and lobes.sheen.chance > 0.0:
        total = _add(total, eval_sheen(lobes.sheen, outgoing, incoming, half), False)
    if GLOSSY and lobes.specular.chance > 0.0:
        specular = _eval_specular(lobes, outgoing, incoming, half)
        total = _add(total, specular, glossy_width(lobes.specular) <= limit)
    if GLOSSY and lobes.coat.chance > 0.0:
        coat = _eval_coat(lobes, outgoing, incoming, half)
        total = _add(total, coat, glossy_width(lobes.coat) <= limit)
    if PHONG and lobes.phong.chance > 0.0:
        phong = eval_phong(lobes.phong, outgoing, incoming)
        total = _add(total, phong, phong_width(lobes.phong) <= limit)
    return total


@kernel
def sample_bsdf(lobes: Lobes, outgoing: Vec3, u: Vec2, side: float, depth: int) -> Scatter:
    """Draw from one lobe, and weigh the direction against them all.

    `side` is a third random number, for choosing between reflection and refraction. `depth`
    counts the path's bounces, this one included. It changes the noise, and not the mean.
    """
    return sample_bsdf_unless(ZERO, lobes, outgoing, u, side, depth)


@stage
def sample_bsdf_unless(
    offered: Vec3, lobes: Lobes, outgoing: Vec3, u: Vec2, side: float, depth: int
) -> Scatter:
    """An `offered` direction that is not zero is weighed as if it had been drawn."""
    delta_end = lobes.delta.chance
    singular_end = singular_chance(lobes)
    glossy_end = singular_end + lobes.coat.chance + lobes.specular.chance
    boundary_end = glossy_end + lobes.boundary.chance
    phong_end = boundary_end + lobes.phong.chance
    sheen_end = phong_end + lobes.sheen.chance
    translucent_end = sheen_end + (lobes.translucent.chance if TRANSLUCENT else 0.0)
    own_end = translucent_end
    if OWN:
        own_end += lobes.own.chance + lobes.second_own.chance
    if DELTA and u.x < delta_end:
        single = _sample_delta(lobes.delta, outgoing, u.x / delta_end)
        if not BUMP_SHADOWS:
            return single
        weight = single.weight * unshadowed(lobes.horizon, single.incoming)
        return replace(single, weight=weight, sharp=weight)
    if SUBSURFACE and u.x < singular_end:
        reused = _reuse(u, delta_end, lobes.subsurface.chance)
        return _sample_subsurface(lobes.subsurface, outgoing, reused)
    correction = 1.0
    if dot(offered, offered) > 0.0:
        incoming = offered
    elif PHASE and lobes.phase.chance > 0.0:
        incoming = -sample_henyey_greenstein(lobes.phase.anisotropy, u)
    elif FIBRES and lobes.fibre.chance > 0.0:
        incoming = sample_fibre(lobes.fibre, outgoing, u, side)
    elif GLOSSY and u.x < glossy_end:
        incoming = _sample_glossy(lobes, outgoing, Vec2(u.x - singular_end, u.y))
    elif BOUNDARIES and u.x < boundary_end:
        reused = _reuse(u, glossy_end, lobes.boundary.chance)
        if FINISHED and lobes.boundary.is_finished and depth > _STRATIFIED_BOUNCES:
            unblocked = sample_unblocked(lobes.boundary, outgoing, reused, side)
            incoming = unblocked.incoming
            correction = unblocked.correction
        else:
            incoming = sample_boundary(lobes.boundary, outgoing, reused, side)
    elif PHONG and u.x < phong_end:
        incoming = sample_phong(lobes.phong, outgoing, _reuse(u, boundary_end, lobes.phong.chance))
    elif SHEEN and u.x < sheen_end:
        incoming = sample_sheen(lobes.sheen, _reuse(u, phong_end, lobes.sheen.chance))
    elif TRANSLUCENT and u.x < translucent_end:
        incoming = -sample_cosine(_reuse(u, sheen_end, lobes.translucent.chance))
    elif OWN and u.x < own_end:
        incoming = _sample_either_own(lobes, outgoing, Vec2(u.x - translucent_end, u.y), side)
    else:
        incoming = sample_cosine(_reuse(u, own_end, lobes.diffuse.chance))
    found = eval_bsdf(lobes, outgoing, incoming)
    refracts = BOUNDARIES and incoming.z < 0.0 and not lobes.boundary.is_thin
    if BOUNDARIES and TRANSLUCENT:  # The boundary may be a metal's, beside a lobe that transmits.
        refracts = refracts and largest(lobes.boundary.transmission) > 0.0
    eta = lobes.boundary.eta.x if refracts else 1.0
    scale = ratio(correction, found.pdf)
    return Scatter(incoming, found.value * scale, found.pdf, eta, found.sharp * scale)


@kernel
def goes_beneath(scatter: Scatter) -> bool:
    """Whether it is from the subsurface lobe: the only one that has no density and is not sharp."""
    return scatter.pdf == 0.0 and average(scatter.weight) > average(scatter.sharp)


@kernel
def delta_reflection_chance(lobe: DeltaLobe) -> float:
    return ratio(average(lobe.reflection), average(lobe.reflection + lobe.refraction))


@kernel
def _add(total: Evaluation, response: Response, is_sharp: bool) -> Evaluation:
    sharp = total.sharp + response.value if is_sharp else total.sharp
    return Evaluation(total.value + response.value, total.pdf + response.pdf, sharp)


@kernel
def _reuse(u: Vec2, start: float, chance: float) -> Vec2:
    return Vec2(rescale(u.x, start, chance), u.y)


@kernel
def _eval_specular(lobes: Lobes, outgoing: Vec3, incoming: Vec3, half: Vec3) -> Response:
    lobe = lobes.specular
    if IRIDESCENT:
        cosine = dot(outgoing, half)
        films = film_color(lobes.dielectric_film, cosine) + film_color(lobes.metal_film, cosine)
        lobe = replace(lobe, head_on=lobe.head_on + films, grazing=lobe.grazing + films)
    return eval_glossy(lobe, outgoing, incoming, half)


@kernel
def _eval_coat(lobes: Lobes, outgoing: Vec3, incoming: Vec3, half: Vec3) -> Response:
    if COAT_NORMALS:
        frame = frame_around(lobes.coat_normal)
        outgoing = to_local(frame, outgoing)
        incoming = to_local(frame, incoming)
        half = to_local(frame, half)
    return eval_glossy(lobes.coat, outgoing, incoming, half) if incoming.z > 0.0 else NO_RESPONSE


@kernel
def _sample_glossy(lobes: Lobes, outgoing: Vec3, u: Vec2) -> Vec3:
    """Zero if the light leaves below the horizon."""
    is_coat = u.x < lobes.coat.chance
    lobe = lobes.coat if is_coat else lobes.specular
    frame = frame_around(lobes.coat_normal if is_coat else UP)
    view = to_local(frame, outgoing) if COAT_NORMALS else outgoing
    reused = _reuse(u, 0.0 if is_coat else lobes.coat.chance, lobe.chance)
    local = reflect(view, sample_ggx(glossy_alpha(lobe), view, reused))
    incoming = to_world(frame, local) if COAT_NORMALS else local
    return incoming if min(local.z, incoming.z) > 0.0 else ZERO


@kernel
def _sample_either_own(lobes: Lobes, outgoing: Vec3, u: Vec2, side: float) -> Vec3:
    is_second = SECOND_OWN and u.x < lobes.second_own.chance
    lobe = lobes.second_own if is_second else lobes.own
    reused = _reuse(u, 0.0 if is_second else lobes.second_own.chance, lobe.chance)
    return sample_own(lobe, outgoing, reused, side)


@kernel
def _sample_subsurface(lobe: SubsurfaceLobe, outgoing: Vec3, u: Vec2) -> Scatter:
    """Its weight is about what will come out again. As in Cycles, no facet shadows another."""
    facet = sample_ggx(Vec2(lobe.alpha, lobe.alpha), outgoing, u)
    weight = lobe.flesh.color * (lobe.share / lobe.chance)
    return Scatter(refract(outgoing, facet, lobe.eta), weight, 0.0, 1.0, ZERO)


@kernel
def _sample_delta(lobe: DeltaLobe, outgoing: Vec3, u: float) -> Scatter:
    chance = delta_reflection_chance(lobe)
    if u < chance or chance == 1.0:
        weight = lobe.reflection / (chance * lobe.chance)
        return Scatter(reflect(outgoing, UP), weight, 0.0, 1.0, weight)
    weight = lobe.refraction / ((1.0 - chance) * lobe.chance * lobe.eta**2)
    incoming = -outgoing if lobe.eta == 1.0 else refract(outgoing, UP, lobe.eta)
    return Scatter(incoming, weight, 0.0, lobe.eta, weight)

"""Filling the albedo tables by integrating the lobes. This is for the host."""

from dataclasses import replace

from sunlit.compiler.language import Buffer, kernel, parallel, resources, sqrt, uint
from sunlit.kernels.materials.albedo import (
    ASPECTS,
    AZIMUTHS,
    COATING_INDICES,
    INDICES,
    ROUGHNESSES,
    SLICE,
    SMOOTHEST,
    STRONGEST,
    VIEWS,
    WEAKEST,
)
from sunlit.kernels.materials.boundary import (
    CORRELATED_GGX,
    cosine_in_air,
    eval_boundary,
    eval_facets,
    rough_boundary,
    sample_boundary,
    sample_facet,
)
from sunlit.kernels.materials.films import NO_FILM
from sunlit.kernels.materials.fresnel import clear_fresnel, fresnel, refract
from sunlit.kernels.materials.ggx import alpha_of, sample_ggx
from sunlit.kernels.materials.lobes import (
    BoundaryLobe,
    Finish,
    Response,
    SheenLobe,
    burley,
    eval_diffuse,
    eval_glossy,
    ggx_lobe,
    glossy_alpha,
)
from sunlit.kernels.materials.sheen import eval_sheen
from sunlit.kernels.maths.scalars import TAU, lerp, ratio, safe_sqrt
from sunlit.kernels.maths.vectors import (
    ONE,
    UP,
    ZERO,
    Vec2,
    Vec3,
    Vec4,
    dot,
    normalize,
    reflect,
    splat,
)
from sunlit.kernels.sampling.sobol import Decision, sample_2d, start_sampler
from sunlit.kernels.sampling.warps import on_unit_sphere, sample_cosine

# With these as their colours, one evaluation gives a lobe's two terms in two channels.
_FIRST = Vec3(1.0, 0.0, 0.0)
_SECOND = Vec3(0.0, 1.0, 0.0)


@resources
class Table:
    cells: Buffer[Vec4]
    samples: int


@kernel
def bake_reflection(table: Table) -> None:
    for cell in parallel(len(table.cells)):
        slice = cell // SLICE
        roughness = _roughness(cell)
        aspect = (1.0 - (slice // AZIMUTHS) / (ASPECTS - 1)) ** 2
        outgoing = _view(cell, (slice % AZIMUTHS / (AZIMUTHS - 1)) ** 2)
        glossy = ggx_lobe(
            1.0, alpha_of(roughness), (1.0 - aspect) / (1.0 + aspect), _FIRST, _SECOND
        )
        diffuse = burley(_FIRST, roughness, _SECOND)
        total = Vec4(0.0, 0.0, 0.0, 0.0)
        for index in range(table.samples):
            u = _point(cell, index)
            half = sample_ggx(glossy_alpha(glossy), outgoing, u)
            incoming = reflect(outgoing, half)
            gloss = ZERO
            if incoming.z > 0.0:
                gloss = _weight(eval_glossy(glossy, outgoing, incoming, half))
            incoming = sample_cosine(u)
            matte = _weight(
                eval_diffuse(diffuse, outgoing, incoming, normalize(outgoing + incoming))
            )
            total += Vec4(gloss.x, gloss.y, matte.x, matte.y)
        table.cells[cell] = total / table.samples


@kernel
def bake_glass(table: Table) -> None:
    for cell in parallel(INDICES * SLICE):
        eta = _index(STRONGEST * (2.0 * (cell // SLICE) / (INDICES - 1) - 1.0))
        alpha = alpha_of(_roughness(cell))
        outgoing = _view(cell, 1.0)
        even = Finish(splat(0.5), 0.5, NO_FILM)  # So that each facet both reflects and refracts.
        lobe = replace(
            rough_boundary(_roughness(cell), 0.0, CORRELATED_GGX),
            eta=splat(eta),
            reflection=ONE,
            transmission=ONE,
            is_finished=True,
            finish=even,
        )
        total = Vec4(0.0, 0.0, 0.0, 0.0)
        moments = Vec4(0.0, 0.0, 0.0, 0.0)
        for index in range(table.samples):
            u = _point(cell, index)
            cosine = dot(outgoing, sample_ggx(Vec2(alpha, alpha), outgoing, u))
            reflected = _escaping(lobe, outgoing, u, 0.0)
            outer_cosine = cosine_in_air(cosine, eta)
            if outer_cosine > 0.0:
                transmitted = _escaping(lobe, outgoing, u, 1.0) * eta**2
                gain = reflected - transmitted
                reflectance = fresnel(cosine, eta, 0.0)
                by_fresnel = gain * reflectance
                total += Vec4(transmitted + by_fresnel, gain, by_fresnel, reflected * reflectance)
                moments += abs(gain) * Vec4(1.0, outer_cosine, outer_cosine**2, outer_cosine**3)
            else:
                total += Vec4(reflected, 0.0, 0.0, reflected)
        table.cells[cell] = total / table.samples
        table.cells[INDICES * SLICE + cell] = _two_points(moments, total.y / table.samples)


@kernel
def bake_sheen(table: Table) -> None:
    for cell in parallel(len(table.cells)):
        outgoing = _view(cell, 1.0)
        lobe = SheenLobe(1.0, ONE, alpha_of(_roughness(cell)), 0.0)
        total = 0.0
        heights = 0.0
        for index in range(table.samples):
            u = _point(cell, index)
            incoming = on_unit_sphere(1.0 - u.y**2, u.x)  # Dense along the surface.
            value = eval_sheen(lobe, outgoing, incoming, normalize(outgoing + incoming)).value.x
            total += value * u.y
            heights += value * u.y * incoming.z
        mean_height = heights / total if heights > 0.0 else 0.5
        table.cells[cell] = Vec4(total * 2.0 * TAU / table.samples, mean_height, 0.0, 0.0)


@kernel
def bake_coatings(table: Table) -> None:
    """For each view, the share that enters, and that which the facets block on its way out."""
    for cell in parallel(len(table.cells)):
        slice = cell // SLICE
        eta = _index(lerp(WEAKEST, STRONGEST, slice % COATING_INDICES / (COATING_INDICES - 1)))
        lobe = rough_boundary(_roughness(cell), 0.0, slice // COATING_INDICES)
        outgoing = _view(cell, 1.0)
        entering = ZERO
        leaving = ZERO
        for index in range(table.samples):
            u = _point(cell, index)
            entering += _fates(lobe, eta, outgoing, u)
            leaving += _fates(lobe, 1.0 / eta, outgoing, u)
        entered = ratio(entering.y, entering.x)
        table.cells[cell] = Vec4(entered, ratio(leaving.z, leaving.x), outgoing.z, eta)


@kernel
def sample_facets(table: Table) -> None:
    """Each cell's samples in a row: a visible facet's cosine to the view, and what escapes it."""
    for at in parallel(len(table.cells)):
        cell = at // table.samples
        outgoing = _view(cell, 1.0)
        lobe = ggx_lobe(1.0, alpha_of(_roughness(cell)), 0.0, ONE, ONE)
        half = sample_ggx(glossy_alpha(lobe), outgoing, _point(cell, at % table.samples))
        incoming = reflect(outgoing, half)
        weight = _weight(eval_glossy(lobe, outgoing, incoming, half)).x if incoming.z > 0.0 else 0.0
        table.cells[at] = Vec4(dot(outgoing, half), weight, 0.0, 0.0)


@kernel
def _escaping(lobe: BoundaryLobe, outgoing: Vec3, u: Vec2, side: float) -> float:
    """The share that leaves a facet unblocked: reflected for side 0, and else refracted."""
    incoming = sample_boundary(lobe, outgoing, u, side)
    return _weight(eval_boundary(lobe, outgoing, incoming)).x if incoming.z != 0.0 else 0.0


@kernel
def _fates(lobe: BoundaryLobe, eta: float, outgoing: Vec3, u: Vec2) -> Vec3:
    """The weight of a facet, and the parts of that which it transmits and which others block."""
    half = sample_facet(lobe, outgoing, u)
    seen = eval_facets(lobe, outgoing, UP, half)
    if dot(outgoing, half) <= 0.0 or not seen.weight > 0.0:
        return ZERO
    reflectance = clear_fresnel(dot(outgoing, half), eta)
    up = reflect(outgoing, half)
    down = refract(outgoing, half, eta)
    reflected = eval_facets(lobe, outgoing, up, half).weight if up.z > 0.0 else 0.0
    transmitted = eval_facets(lobe, outgoing, down, half).weight if down.z < 0.0 else 0.0
    transmitted *= 1.0 - reflectance
    blocked = seen.weight - reflected * reflectance - transmitted
    return Vec3(seen.weight, transmitted, blocked) * ratio(1.0, seen.density)


@kernel
def _index(strength: float) -> float:
    """That whose head-on amplitude has this signed root."""
    return (1.0 + strength * abs(strength)) / (1.0 - strength * abs(strength))


@kernel
def _two_points(moments: Vec4, weight: float) -> Vec4:
    """Two values, each with its share of `weight`, that have the same mean, spread and skew."""
    mean = ratio(moments.y, moments.x)
    variance = max(1e-8, ratio(moments.z, moments.x) - mean**2)
    third = ratio(moments.w, moments.x) - mean**3 - 3.0 * mean * variance
    skew = 0.5 * third / max(1e-3, variance)  # Below that, rounding hides it.
    reach = sqrt(variance + skew**2)
    upper = 0.5 - 0.5 * skew / reach
    return Vec4(mean + skew - reach, weight * (1.0 - upper), mean + skew + reach, weight * upper)


@kernel
def _point(cell: int, index: int) -> Vec2:
    return sample_2d(start_sampler(uint(0), cell, index), Decision.SCATTER, 0)


@kernel
def _view(cell: int, cos_azimuth: float) -> Vec3:
    cosine = max(1e-6, (cell % VIEWS / (VIEWS - 1)) ** 4)
    level = safe_sqrt(1.0 - cosine**2) * Vec2(cos_azimuth, safe_sqrt(1.0 - cos_azimuth**2))
    return Vec3(level.x, level.y, cosine)


@kernel
def _roughness(cell: int) -> float:
    return lerp(SMOOTHEST, 1.0, cell % SLICE // VIEWS / (ROUGHNESSES - 1)) ** 2


@kernel
def _weight(response: Response) -> Vec3:
    return response.value * ratio(1.0, response.pdf)

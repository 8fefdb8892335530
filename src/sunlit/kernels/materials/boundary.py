"""A rough boundary between two media, which reflects and may transmit (Walter et al. 2007)."""

from dataclasses import replace

from sunlit.compiler.language import float_bits, kernel, struct, uint
from sunlit.kernels.materials.beckmann import eval_beckmann, sample_beckmann
from sunlit.kernels.materials.films import film_color
from sunlit.kernels.materials.fresnel import (
    clear_fresnel,
    colored_fresnel,
    refract,
    refracted_cosine,
    schlick_weight,
)
from sunlit.kernels.materials.ggx import (
    Facets,
    alpha_of,
    escape_chance,
    eval_ggx,
    sample_ggx,
    separable_share,
)
from sunlit.kernels.materials.lobes import (
    FINISHED,
    GGX_BOUNDARIES,
    IRIDESCENT,
    LUSTROUS,
    NO_BOUNDARY,
    NO_RESPONSE,
    SEPARABLE,
    BoundaryLobe,
    Finish,
    Response,
    boundary_alpha,
)
from sunlit.kernels.maths.scalars import ratio, sign
from sunlit.kernels.maths.vectors import (
    ONE,
    ZERO,
    Vec2,
    Vec3,
    along,
    average,
    dot,
    largest,
    maximum,
    mix,
    normalize,
    reflect,
    splat,
)
from sunlit.kernels.sampling.sobol import scramble, to_unit_interval
from sunlit.scene.materials import DISTRIBUTIONS

SEPARABLE_GGX = DISTRIBUTIONS.index("ggx")
CORRELATED_GGX = DISTRIBUTIONS.index("ggx_correlated")

_MAX_TRIES = 64  # The roughest glass keeps about 0.3 of its light, so 1 in 1e10 needs more.


@struct
class Unblocked:
    incoming: Vec3
    correction: float  # The density of `sample_boundary` over the one that it was drawn with.


@struct
class Shares:
    reflected: Vec3
    passed: float


@struct
class _Division:
    reflected: Vec3
    transmitted: Vec3
    reflection_chance: float


@kernel
def rough_boundary(roughness: float, anisotropy: float, distribution: int) -> BoundaryLobe:
    """Facets of one of `DISTRIBUTIONS`, as yet with no index or colour."""
    is_ggx = distribution != 0
    return replace(
        NO_BOUNDARY,
        chance=1.0,
        alpha=alpha_of(roughness),
        anisotropy=anisotropy,
        is_ggx=is_ggx,
        is_separable=is_ggx and distribution == SEPARABLE_GGX,
    )


@kernel
def eval_boundary(lobe: BoundaryLobe, outgoing: Vec3, incoming: Vec3) -> Response:
    is_through = incoming.z < 0.0
    refracts = is_through and not lobe.is_thin
    if refracts:
        half = normalize(along(outgoing, incoming, lobe.eta.x))
        half *= sign(half.z)
    else:
        half = normalize(outgoing + Vec3(incoming.x, incoming.y, abs(incoming.z)))
    view = dot(outgoing, half)
    light = dot(incoming, half)
    if view <= 0.0 or (refracts and light >= 0.0):
        return NO_RESPONSE
    facets = eval_facets(lobe, outgoing, incoming, half)
    division = _divide(lobe, view)
    color = division.transmitted if is_through else division.reflected
    chance = 1.0 - division.reflection_chance if is_through else division.reflection_chance
    jacobian = 0.25
    compression = 1.0
    if refracts:
        jacobian = ratio(-view * light, (view + lobe.eta.x * light) ** 2)
        compression = lobe.eta.x**2
    pdf = lobe.chance * chance * facets.density * jacobian * compression
    return Response(color * (facets.weight * jacobian), pdf)


@kernel
def sample_boundary(lobe: BoundaryLobe, outgoing: Vec3, u: Vec2, choice: float) -> Vec3:
    """Zero if the light leaves on the wrong side."""
    half = sample_facet(lobe, outgoing, u)
    if dot(outgoing, half) <= 0.0:
        return ZERO
    reflects = choice < boundary_reflection_chance(lobe, dot(outgoing, half))
    return _leaving(lobe, outgoing, half, reflects)


@kernel
def eval_facets(lobe: BoundaryLobe, outgoing: Vec3, incoming: Vec3, half: Vec3) -> Facets:
    alpha = boundary_alpha(lobe)
    if GGX_BOUNDARIES and lobe.is_ggx:
        facets = eval_ggx(alpha, outgoing, incoming, half)
        if SEPARABLE and lobe.is_separable:
            share = separable_share(alpha, outgoing, incoming)
            return Facets(facets.weight * share, facets.density)
        return facets
    return eval_beckmann(alpha, outgoing, incoming, half)


@kernel
def sample_facet(lobe: BoundaryLobe, outgoing: Vec3, u: Vec2) -> Vec3:
    if GGX_BOUNDARIES and lobe.is_ggx:
        return sample_ggx(boundary_alpha(lobe), outgoing, u)
    return sample_beckmann(boundary_alpha(lobe), outgoing, u)


@kernel
def boundary_reflection_chance(lobe: BoundaryLobe, cosine: float) -> float:
    return _divide(lobe, cosine).reflection_chance


@kernel
def sample_unblocked(lobe: BoundaryLobe, outgoing: Vec3, u: Vec2, choice: float) -> Unblocked:
    """Draw from GGX glass until the light leaves its facets, so that white has a weight of 1.

    `sample_boundary` loses what they block and scales up the rest. Over tens of bounces, that
    multiplies both the variance and the error of the table that `kept` comes from.
    """
    alpha = Vec2(lobe.alpha, lobe.alpha)
    bits = scramble(float_bits(u.x) + scramble(float_bits(u.y) + scramble(float_bits(choice))))
    for _ in range(_MAX_TRIES):
        half = sample_ggx(alpha, outgoing, u)
        # Tints are left out of the choice, as they are out of `kept`.
        shares = finished_shares(lobe.finish, dot(outgoing, half), lobe.eta.x)
        reflects = choice < 1.0 - shares.passed
        incoming = _leaving(lobe, outgoing, half, reflects)
        escape = escape_chance(alpha, outgoing, incoming)
        if _hashed(bits, 0) < escape:
            usual = _tinted(lobe, shares).reflection_chance
            odds = usual / (1.0 - shares.passed) if reflects else (1.0 - usual) / shares.passed
            return Unblocked(incoming, odds * lobe.kept / escape)
        u = Vec2(_hashed(bits, 1), _hashed(bits, 2))
        choice = _hashed(bits, 3)
        bits += uint(4)
    return Unblocked(ZERO, 0.0)


@kernel
def _hashed(bits: uint, offset: int) -> float:
    return to_unit_interval(scramble(bits + uint(offset)))


@kernel
def _leaving(lobe: BoundaryLobe, outgoing: Vec3, half: Vec3, reflects: bool) -> Vec3:
    if reflects or lobe.is_thin:
        incoming = reflect(outgoing, half)
        height = incoming.z if reflects else -incoming.z
        return Vec3(incoming.x, incoming.y, height) if incoming.z > 0.0 else ZERO
    incoming = refract(outgoing, half, lobe.eta.x)
    return incoming if incoming.z < 0.0 else ZERO


@kernel
def finished_shares(finish: Finish, cosine: float, eta: float) -> Shares:
    """How a facet of glTF's glass divides light, or all of it if it is smooth."""
    outer_cosine = cosine_in_air(cosine, eta)
    if outer_cosine == 0.0:
        return Shares(ONE, 0.0)  # No finish lets light out past the critical angle.
    reflected = maximum(ZERO, mix(finish.low, splat(finish.high), clear_fresnel(cosine, eta)))
    if IRIDESCENT:  # A film reflects alike from both sides.
        reflected = reflected * (1.0 - finish.film.weight) + film_color(finish.film, outer_cosine)
    # In glTF a tint does not colour what passes.
    return Shares(reflected, max(0.0, 1.0 - largest(reflected)))


@kernel
def cosine_in_air(cosine: float, eta: float) -> float:
    """On the side with the lower index. It is zero where all is reflected."""
    return cosine if eta >= 1.0 else refracted_cosine(cosine, eta)


@kernel
def _divide(lobe: BoundaryLobe, cosine: float) -> _Division:
    if FINISHED and lobe.is_finished:
        return _tinted(lobe, finished_shares(lobe.finish, cosine, lobe.eta.x))
    reflectance = colored_fresnel(cosine, lobe.eta, lobe.k)
    reflected = lobe.reflection * reflectance
    if LUSTROUS:
        reflected += mix(lobe.lustre.head_on, lobe.lustre.grazing, schlick_weight(cosine))
    return _division(reflected, lobe.transmission * (1.0 - reflectance))


@kernel
def _tinted(lobe: BoundaryLobe, shares: Shares) -> _Division:
    return _division(lobe.reflection * shares.reflected, lobe.transmission * shares.passed)


@kernel
def _division(reflected: Vec3, transmitted: Vec3) -> _Division:
    chance = 1.0 - ratio(average(transmitted), average(reflected + transmitted))
    return _Division(reflected, transmitted, chance)

"""A rough boundary between two media, which reflects and may transmit (Walter et al. 2007)."""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.materials.beckmann import eval_beckmann, sample_beckmann
from sunlit.kernels.materials.fresnel import fresnel, refract
from sunlit.kernels.materials.ggx import eval_ggx, sample_ggx
from sunlit.kernels.materials.lobes import GGX_BOUNDARIES, NO_RESPONSE, BoundaryLobe, Response
from sunlit.kernels.maths.scalars import ratio, sign
from sunlit.kernels.maths.vectors import (
    ZERO,
    Vec2,
    Vec3,
    along,
    average,
    dot,
    largest,
    normalize,
    reflect,
    splat,
)


@struct
class _Division:
    reflected: Vec3
    transmitted: Vec3
    reflection_chance: float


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
    if GGX_BOUNDARIES and lobe.is_ggx:
        facets = eval_ggx(Vec2(lobe.alpha, lobe.alpha), outgoing, incoming, half)
    else:
        facets = eval_beckmann(lobe.alpha, outgoing, incoming, half)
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
    if GGX_BOUNDARIES and lobe.is_ggx:
        half = sample_ggx(Vec2(lobe.alpha, lobe.alpha), outgoing, u)
    else:
        half = sample_beckmann(lobe.alpha, outgoing, u)
    if dot(outgoing, half) <= 0.0:
        return ZERO
    reflects = choice < _divide(lobe, dot(outgoing, half)).reflection_chance
    if reflects or lobe.is_thin:
        incoming = reflect(outgoing, half)
        height = incoming.z if reflects else -incoming.z
        return Vec3(incoming.x, incoming.y, height) if incoming.z > 0.0 else ZERO
    incoming = refract(outgoing, half, lobe.eta.x)
    return incoming if incoming.z < 0.0 else ZERO


@kernel
def boundary_reflectance(lobe: BoundaryLobe, cosine: float) -> Vec3:
    red = fresnel(cosine, lobe.eta.x, lobe.k.x)
    if largest(lobe.k) == 0.0 and lobe.eta.x == lobe.eta.y == lobe.eta.z:
        return splat(red)
    return Vec3(red, fresnel(cosine, lobe.eta.y, lobe.k.y), fresnel(cosine, lobe.eta.z, lobe.k.z))


@kernel
def _divide(lobe: BoundaryLobe, cosine: float) -> _Division:
    reflectance = boundary_reflectance(lobe, cosine)
    reflected = lobe.reflection * reflectance
    transmitted = lobe.transmission * (1.0 - reflectance)
    chance = 1.0 - ratio(average(transmitted), average(reflected + transmitted))
    return _Division(reflected, transmitted, chance)

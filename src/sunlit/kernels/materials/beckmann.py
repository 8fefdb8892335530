"""Beckmann's distribution of microfacet normals, as in Walter et al. (2007) and Heitz (2014)."""

from sunlit.compiler.language import kernel, sqrt
from sunlit.kernels.materials.ggx import Facets
from sunlit.kernels.maths.scalars import PI, TINY, exp, log, ratio
from sunlit.kernels.maths.vectors import Vec2, Vec3, dot, normalize, on_unit_circle


@kernel
def eval_beckmann(alpha: Vec2, outgoing: Vec3, incoming: Vec3, half: Vec3) -> Facets:
    shadowing = _smith(alpha, outgoing) * _smith(alpha, incoming)
    slope = (half.x / alpha.x) ** 2 + (half.y / alpha.y) ** 2
    exponent = -slope / max(TINY, half.z**2)
    spread = PI * alpha.x * alpha.y * half.z**4
    narrowing = 1.0 / _widening(outgoing) ** 2
    sampled = ratio(exp(exponent * narrowing), spread) * narrowing * half.z
    return Facets(
        weight=ratio(exp(exponent), spread) * shadowing / outgoing.z,
        density=ratio(sampled, dot(outgoing, half)),
    )


@kernel
def sample_beckmann(alpha: Vec2, outgoing: Vec3, u: Vec2) -> Vec3:
    slope = alpha * on_unit_circle(u.x) * (_widening(outgoing) * sqrt(-log(1.0 - u.y)))
    return normalize(Vec3(slope.x, slope.y, 1.0))


@kernel
def _widening(outgoing: Vec3) -> float:
    """Sampling a slightly wider lobe bounds the weights at grazing angles."""
    return 1.2 - 0.2 * sqrt(outgoing.z)


@kernel
def _smith(alpha: Vec2, direction: Vec3) -> float:
    reach = (alpha.x * direction.x) ** 2 + (alpha.y * direction.y) ** 2
    a = abs(direction.z) / sqrt(max(TINY, reach))
    if a >= 1.6:
        return 1.0
    return min(1.0, a * (3.535 + 2.181 * a) / (1.0 + a * (2.276 + 2.577 * a)))

"""Beckmann's distribution of microfacet normals, as in Walter et al. (2007)."""

from sunlit.compiler.language import kernel, sqrt
from sunlit.kernels.materials.ggx import Facets
from sunlit.kernels.maths.scalars import PI, TINY, exp, log, ratio
from sunlit.kernels.maths.vectors import Vec2, Vec3, dot, normalize, on_unit_circle


@kernel
def eval_beckmann(alpha: float, outgoing: Vec3, incoming: Vec3, half: Vec3) -> Facets:
    shadowing = _smith(alpha, outgoing) * _smith(alpha, incoming)
    sampled = _distribution(_widened(alpha, outgoing), half) * half.z
    return Facets(
        weight=_distribution(alpha, half) * shadowing / outgoing.z,
        density=ratio(sampled, dot(outgoing, half)),
    )


@kernel
def sample_beckmann(alpha: float, outgoing: Vec3, u: Vec2) -> Vec3:
    slope = _widened(alpha, outgoing) * sqrt(-log(1.0 - u.y)) * on_unit_circle(u.x)
    return normalize(Vec3(slope.x, slope.y, 1.0))


@kernel
def _widened(alpha: float, outgoing: Vec3) -> float:
    """Sampling a slightly wider lobe bounds the weights at grazing angles."""
    return alpha * (1.2 - 0.2 * sqrt(outgoing.z))


@kernel
def _distribution(alpha: float, half: Vec3) -> float:
    spread = max(TINY, (alpha * half.z) ** 2)
    return ratio(exp(-(half.x**2 + half.y**2) / spread), PI * spread * half.z**2)


@kernel
def _smith(alpha: float, direction: Vec3) -> float:
    a = abs(direction.z) / (alpha * sqrt(max(TINY, direction.x**2 + direction.y**2)))
    if a >= 1.6:
        return 1.0
    return min(1.0, a * (3.535 + 2.181 * a) / (1.0 + a * (2.276 + 2.577 * a)))

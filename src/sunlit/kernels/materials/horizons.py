"""The shadows that a map's bumps cast on their own surface (Conty Estevez et al. 2019)."""

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.maths.scalars import ratio
from sunlit.kernels.maths.vectors import ZERO, Vec3, dot


@struct
class Horizon:
    normal: Vec3  # The smooth one, in the shading frame. Zero if nothing is shadowed.
    variance: float  # The squared width of GGX facets that shadow as the bumps do.


NO_HORIZON = Horizon(ZERO, 0.0)


@kernel
def horizon_of(normal: Vec3, is_soft: bool) -> Horizon:
    variance = min(1.0, 0.125 * _tangent_squared(normal.z)) if is_soft else 0.0
    return Horizon(normal, variance)


@kernel
def unshadowed(horizon: Horizon, incoming: Vec3) -> float:
    cosine = dot(horizon.normal, incoming)
    if cosine * incoming.z < 0.0:
        return 0.0
    return 2.0 / (1.0 + sqrt(1.0 + horizon.variance * _tangent_squared(cosine)))


@kernel
def _tangent_squared(cosine: float) -> float:
    return ratio(max(0.0, 1.0 - cosine**2), cosine**2)

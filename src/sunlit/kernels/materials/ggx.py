"""The anisotropic GGX distribution of microfacet normals, with Smith's shadowing (Heitz 2014)."""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.maths.scalars import PI, ratio
from sunlit.kernels.maths.vectors import Vec2, Vec3, dot, length, normalize
from sunlit.kernels.sampling.warps import on_unit_sphere

MIN_ALPHA = 1e-3


@struct
class Facets:
    """What the microfacets with one normal h do for a pair of directions v and l."""

    weight: float  # D(h) G(v, l) / vz
    density: float  # The density of sampling h, over v.h


@kernel
def alpha_of(roughness: float) -> float:
    return max(MIN_ALPHA, roughness**2)


@kernel
def stretched(alpha: float, anisotropy: float) -> Vec2:
    return Vec2(max(1e-4, alpha * (1.0 + anisotropy)), max(1e-4, alpha * (1.0 - anisotropy)))


@kernel
def ggx_distribution(alpha: Vec2, half: Vec3) -> float:
    slope = Vec3(half.x / alpha.x, half.y / alpha.y, half.z)
    return 1.0 / (PI * alpha.x * alpha.y * dot(slope, slope) ** 2)


@kernel
def eval_ggx(alpha: Vec2, outgoing: Vec3, incoming: Vec3, half: Vec3) -> Facets:
    distribution = ggx_distribution(alpha, half)
    # Each of these is z (1 + 2 Lambda), which stays finite at grazing angles.
    view = length(_stretch(outgoing, alpha))
    light = length(_stretch(incoming, alpha))
    cosine = abs(incoming.z)
    return Facets(
        weight=2.0 * distribution * cosine / (view * cosine + light * outgoing.z),
        density=2.0 * distribution / (view + outgoing.z),
    )


@kernel
def separable_share(alpha: Vec2, outgoing: Vec3, incoming: Vec3) -> float:
    """What is left of `eval_ggx` if shadowing is independent of masking (Walter et al. 2007)."""
    view = length(_stretch(outgoing, alpha))
    light = length(_stretch(incoming, alpha))
    cosine = abs(incoming.z)
    return 2.0 * (view * cosine + light * outgoing.z) / ((view + outgoing.z) * (light + cosine))


@kernel
def escape_chance(alpha: Vec2, outgoing: Vec3, incoming: Vec3) -> float:
    """That a facet which is seen from `outgoing` is also seen from `incoming`: G2 over G1."""
    view = length(_stretch(outgoing, alpha))
    light = length(_stretch(incoming, alpha))
    cosine = abs(incoming.z)
    return ratio(cosine * (view + outgoing.z), view * cosine + light * outgoing.z)


@kernel
def sample_ggx(alpha: Vec2, outgoing: Vec3, u: Vec2) -> Vec3:
    """A normal seen from `outgoing`, by spherical caps (Dupuy and Benyoub 2023)."""
    view = normalize(_stretch(outgoing, alpha))
    return normalize(_stretch(on_unit_sphere(u.y * (1.0 + view.z), u.x) + view, alpha))


@kernel
def _stretch(v: Vec3, alpha: Vec2) -> Vec3:
    return Vec3(v.x * alpha.x, v.y * alpha.y, v.z)

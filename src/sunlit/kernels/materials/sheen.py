"""The sheen of cloth: the "Charlie" fibres of Conty Estevez and Kulla (2017), as glTF has them."""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.materials.lobes import Response, SheenLobe
from sunlit.kernels.maths.scalars import TAU, exp, lerp, power
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.kernels.sampling.warps import on_unit_sphere


@struct
class _Fit:
    """The logarithm of Smith's Lambda is a / (1 + b x^c) + d x + e, for cosines x up to 1/2."""

    a: float
    b: float
    c: float
    d: float
    e: float


@kernel
def eval_sheen(lobe: SheenLobe, outgoing: Vec3, incoming: Vec3, half: Vec3) -> Response:
    sharpness = 1.0 / lobe.alpha
    distribution = (2.0 + sharpness) * power(half.x**2 + half.y**2, 0.5 * sharpness) / TAU
    fit = _fit(lobe.alpha)
    shadowing = 1.0 / (1.0 + _lambda(fit, outgoing.z) + _lambda(fit, incoming.z))
    value = lobe.color * (0.25 * distribution * shadowing / outgoing.z)
    density = (lobe.flatness + 1.0) * power(max(1e-7, 1.0 - incoming.z), lobe.flatness) / TAU
    return Response(value, lobe.chance * density)


@kernel
def sample_sheen(lobe: SheenLobe, u: Vec2) -> Vec3:
    """With a density like (1 - z)^flatness. Smooth fibres send their light along the surface."""
    return on_unit_sphere(power(u.y, 1.0 / (lobe.flatness + 1.0)), u.x)


@kernel
def flatness_for(mean_height: float) -> float:
    """What gives samples the same mean cosine as the light has."""
    return max(0.0, 1.0 / mean_height - 2.0)


@kernel
def _fit(alpha: float) -> _Fit:
    t = (1.0 - alpha) ** 2
    return _Fit(
        lerp(21.5473, 25.3245, t),
        lerp(3.82987, 3.32435, t),
        lerp(0.19823, 0.16801, t),
        lerp(-1.97760, -1.27393, t),
        lerp(-4.32054, -4.85967, t),
    )


@kernel
def _lambda(fit: _Fit, cosine: float) -> float:
    curve = _curve(fit, max(0.0, min(cosine, 1.0 - cosine)))
    return exp(curve if cosine < 0.5 else 2.0 * _curve(fit, 0.5) - curve)


@kernel
def _curve(fit: _Fit, x: float) -> float:
    return fit.a / (1.0 + fit.b * power(x, fit.c)) + fit.d * x + fit.e

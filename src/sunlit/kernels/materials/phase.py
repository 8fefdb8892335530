"""How a medium scatters: the phase function of Henyey and Greenstein (1941).

`anisotropy` is the mean cosine of the angle by which light turns, so forward is positive.
"""

from sunlit.compiler.language import kernel, sqrt
from sunlit.kernels.maths.scalars import INV_PI, sign
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.kernels.sampling.warps import on_unit_sphere


@kernel
def henyey_greenstein(anisotropy: float, cosine: float) -> float:
    """The density, over solid angle, of turning by an angle with that cosine."""
    g = abs(anisotropy)
    # As a sum of positive terms, which does not cancel at the peak.
    spread = (1.0 - g) ** 2 + 2.0 * g * max(0.0, 1.0 - sign(anisotropy) * cosine)
    return 0.25 * INV_PI * (1.0 - g) * (1.0 + g) / (spread * sqrt(spread))


@kernel
def sample_henyey_greenstein(anisotropy: float, u: Vec2) -> Vec3:
    """Where light goes that was travelling along +Z."""
    g = abs(anisotropy)
    # The usual inverse, with its division by g carried out.
    narrowing = (1.0 - g) / (1.0 - g + 2.0 * g * u.x)
    drop = 2.0 * narrowing**2 * (1.0 - u.x) * (1.0 + g * u.x)
    return sign(anisotropy) * on_unit_sphere(drop, u.y)

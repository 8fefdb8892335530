"""How much light a smooth boundary reflects."""

from sunlit.compiler.language import kernel
from sunlit.kernels.maths.scalars import saturate


@kernel
def schlick_weight(cosine: float) -> float:
    """How far reflectance has risen from its head-on value toward 1 (Schlick 1994)."""
    return saturate(1.0 - cosine) ** 5

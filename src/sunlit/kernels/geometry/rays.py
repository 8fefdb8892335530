"""Rays, and where they hit."""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.maths.scalars import INFINITY, NONE, ROUNDOFF
from sunlit.kernels.maths.vectors import Vec2, Vec3, dot, largest


@struct
class Ray:
    origin: Vec3
    direction: Vec3  # Of unit length.
    near: float
    far: float
    time: float  # From 0 to 1 over the frame. It is the same all along a path.


@struct
class Cone:
    """How wide a pixel is along a ray: at its origin, and more for each unit of distance."""

    width: float
    spread: float


@struct
class Hit:
    distance: float
    barycentrics: Vec2
    primitive: int
    instance: int
    stack: Vec2  # How far the faces that lie on this one reach, before its front and behind it.
    time: float  # The ray's.


ALONE = Vec2(0.0, 0.0)
"""The `stack` of a face on which no other lies."""
MISS = Hit(INFINITY, Vec2(0.0, 0.0), NONE, NONE, ALONE, 0.0)


@kernel
def plane_error(normal: Vec3, magnitudes: Vec3) -> float:
    """How far rounding can move a plane whose points have coordinates up to `magnitudes`.

    Only the axes that the normal leans along count, so a vast level floor still has a tight bound.
    The last term keeps the bound above zero for a plane through the origin.
    """
    return 16.0 * ROUNDOFF * (dot(abs(normal), magnitudes) + 1e-4 * largest(magnitudes))

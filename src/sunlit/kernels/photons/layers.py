"""Merging in a medium so dense that light fades within the ball of one merge.

Photons then lie in a thin layer behind the face by which they came in. A plain merge would blur
that layer, and lose the part of the ball that is outside. But how the light fades is known, so
the blur can be divided out. That is exact behind a flat face.
"""

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.records import Geometry
from sunlit.kernels.geometry.surfaces import face_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.geometry.tracing import closest_hit
from sunlit.kernels.maths.scalars import NONE, exp, ratio
from sunlit.kernels.maths.vectors import ONE, Vec3, dot, largest
from sunlit.kernels.media.even import mean_flight, sample_flight

BALL_OVER_DISC = 15 / 16
"""Of the scales of Epanechnikov's kernel in three dimensions and in two."""

_THIN = 1 / 128  # Up to this optical depth over its radius, a ball loses about 0.2%.
_FLATTEST = 1 / 16  # The cosine at which light enters.
_POINTS = 8


@kernel
def sharpening(geometry: Geometry, tracer: Tracer, back: Ray, extinction: Vec3) -> Vec3:
    """The light at a point over what a merge finds. `back` runs one radius toward the light."""
    radius = back.far
    depths = extinction * radius
    if largest(depths) < _THIN:
        return ONE
    ray = Ray(back.origin, back.direction, 0.0, radius / _FLATTEST, back.time)
    hit = closest_hit(geometry, tracer, ray, False, False)
    clearance = 1.0
    if hit.primitive != NONE:
        cosine = max(_FLATTEST, -dot(face_at(geometry, ray, hit).normal, ray.direction))
        clearance = min(1.0, hit.distance * cosine / radius)
        depths /= cosine
    x = _unblurred(depths.x, clearance)
    return Vec3(x, _unblurred(depths.y, clearance), _unblurred(depths.z, clearance))


@kernel
def _unblurred(rate: float, clearance: float) -> float:
    """Light fades at this `rate` from a plane that is `clearance` from the unit ball's centre."""
    span = 1.0 + clearance
    total = 0.0
    for point in range(_POINTS):
        height = sample_flight(rate, span, (point + 0.5) / _POINTS) - clearance
        total += (1.0 - height**2) ** 2
    found = BALL_OVER_DISC / _POINTS * total * mean_flight(rate, span)
    return ratio(exp(-rate * clearance), found)

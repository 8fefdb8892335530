"""The distribution of one beam: Student's t with four degrees of freedom, on a stereographic map.

It can be as long and thin as the gap of a door, and its tails forgive a poor fit. It needs no
exponential. Seen from beside its cell's centre it shifts, so as to stay on its source (Ruppert et
al. 2020).
"""

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.learning.records import Beam
from sunlit.kernels.maths.frames import Frame, to_local, to_world
from sunlit.kernels.maths.scalars import TAU
from sunlit.kernels.maths.vectors import Vec2, Vec3, cross, dot, on_unit_circle

_MOST_STRETCH = 1e4  # The map has no room for the direction opposite to the axis.


@struct
class Sighting:
    """A direction on a beam's map."""

    aside: Vec2  # How far the viewer is from the cell's centre, across the beam.
    miss: Vec2  # How far the direction is from the middle of the beam.
    closeness: float  # From 1 in the middle to 0.
    pdf: float


@kernel
def frame_of(beam: Beam) -> Frame:
    return Frame(beam.across, cross(beam.axis, beam.across), beam.axis)


@kernel
def sight(beam: Beam, offset: Vec3, direction: Vec3) -> Sighting:
    """`offset` is from the cell's centre."""
    frame = frame_of(beam)
    local = to_local(frame, direction)
    stretch = 2.0 / max(1.0 / _MOST_STRETCH, 1.0 + local.z)
    aside = Vec2(dot(frame.x, offset), dot(frame.y, offset))
    miss = Vec2(local.x, local.y) * stretch + beam.parallax * aside
    widths = miss * beam.sharpness
    closeness = 1.0 / (1.0 + 0.25 * (widths.x**2 + widths.y**2))
    density = closeness**3 * beam.sharpness.x * beam.sharpness.y * (1.0 / TAU)
    return Sighting(
        aside, miss, closeness, density * stretch**2 if stretch < _MOST_STRETCH else 0.0
    )


@kernel
def sample_beam(beam: Beam, offset: Vec3, u: Vec2) -> Vec3:
    frame = frame_of(beam)
    aside = Vec2(dot(frame.x, offset), dot(frame.y, offset))
    radius = 2.0 * sqrt(1.0 / sqrt(1.0 - u.y) - 1.0)
    point = on_unit_circle(u.x) * radius / beam.sharpness - beam.parallax * aside
    return to_world(frame, off_the_map(point))


@kernel
def off_the_map(point: Vec2) -> Vec3:
    scale = 1.0 / (1.0 + 0.25 * (point.x**2 + point.y**2))
    return Vec3(point.x * scale, point.y * scale, 2.0 * scale - 1.0)

"""Merging on hair and on thin curves, which neither fill a disc nor keep to one.

Their photons are kept on the axis, and a path merges with those of its own segment. These measure
the beam that falls on the segment's whole width, in the shade of all other strands.
"""

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.geometry.curves import is_curve
from sunlit.kernels.geometry.rays import Hit
from sunlit.kernels.geometry.records import CURVES, Geometry
from sunlit.kernels.geometry.surfaces import curve_axis, curve_point
from sunlit.kernels.materials.lobes import FIBRES
from sunlit.kernels.maths.scalars import PI, ratio
from sunlit.kernels.maths.vectors import ZERO, Vec3, along, cross, dot, length, normalize
from sunlit.kernels.photons.weights import view_width
from sunlit.kernels.transport.shading import Shading
from sunlit.kernels.transport.view import Camera

ON_AXIS = -1.0
"""The `cosine` of their photons."""

# In pixels. A thicker curve is a surface like any other, unless it is of hair.
_THICKEST_RADIUS = 3.0
_USUAL_MERGE_RADIUS = 1.5
_LEAST_SINE = 0.02


@struct
class Strand:
    """A segment, and a point on its axis."""

    start: Vec3
    end: Vec3
    share: float  # Of the way, to the point.
    radius: float  # There.


NO_STRAND = Strand(ZERO, ZERO, 0.0, 0.0)


@kernel
def strand_at(geometry: Geometry, camera: Camera, hit: Hit, shading: Shading) -> Strand:
    if not is_curve(geometry, hit.primitive):
        return NO_STRAND
    point = curve_point(geometry, hit, shading.surface.position)
    axis = curve_axis(geometry, hit)
    is_thin = point.radius < _THICKEST_RADIUS * _pixel_width(camera, point.position)
    is_fibre = FIBRES and shading.lobes.fibre.chance > 0.0
    if (is_thin or is_fibre) and length(axis.end - axis.start) > 0.0:
        return Strand(axis.start, axis.end, point.share, point.radius)
    return NO_STRAND


@kernel
def is_strand(strand: Strand) -> bool:
    return strand.radius > 0.0 if CURVES else False


@kernel
def centre_of(strand: Strand) -> Vec3:
    return along(strand.start, strand.end - strand.start, strand.share)


@kernel
def is_on_axis(strand: Strand, point: Vec3, error: float) -> bool:
    axis = strand.end - strand.start
    share = dot(point - strand.start, axis) / dot(axis, axis)
    aside = point - along(strand.start, axis, share)
    return 0.0 < share < 1.0 and length(aside) < 0.5 * strand.radius + error


@kernel
def share_of_disc(strand: Strand, radius: float) -> float:
    """The area that it shows side on, over that of a disc, both under Epanechnikov's kernel."""
    size = length(strand.end - strand.start) / radius
    before = min(1.0, size * strand.share)
    after = min(1.0, size * (1.0 - strand.share))
    span = before + after - (before**3 + after**3) / 3.0
    return 4.0 * strand.radius * span / (PI * radius)


@kernel
def anchor_on(strand: Strand, camera: Camera, pdf: float) -> float:
    """Like `anchor_at`. It need only be the same at both ends of a path, and about right."""
    centre = centre_of(strand)
    share = share_of_disc(strand, _USUAL_MERGE_RADIUS * _pixel_width(camera, centre))
    return view_width(camera, centre) ** 2 * ratio(share, pdf)


@kernel
def foreshortening(strand: Strand, toward: Vec3) -> float:
    return max(_LEAST_SINE, length(cross(normalize(strand.end - strand.start), toward)))


@kernel
def _pixel_width(camera: Camera, point: Vec3) -> float:
    return view_width(camera, point) / sqrt(float(camera.width) * camera.height)

"""Merging on hair and on thin curves, which neither fill a disc nor keep to one.

Their photons are kept on the axis, and a path merges with those of its own segment. These measure
the beam that falls on the segment's whole width, in the shade of all other strands.
"""

from sunlit.compiler.language import kernel, sqrt, struct
from sunlit.kernels.geometry.curves import is_curve, rod_of
from sunlit.kernels.geometry.rays import Hit
from sunlit.kernels.geometry.records import CURVES
from sunlit.kernels.geometry.surfaces import Surface, curve_axis, curve_point
from sunlit.kernels.materials.lobes import FIBRES
from sunlit.kernels.maths.scalars import PI, atan2, ratio, safe_sqrt
from sunlit.kernels.maths.vectors import ZERO, Vec3, along, cross, dot, length, normalize
from sunlit.kernels.photons.records import Photon
from sunlit.kernels.photons.weights import view_width
from sunlit.kernels.transport.shading import Shading
from sunlit.kernels.transport.view import Camera
from sunlit.kernels.world import World

# In the place of a photon's `cosine`, which no surface makes negative.
FROM_OUTSIDE = -1.0
FROM_INSIDE = -2.0

# In pixels. A thicker curve is a surface like any other, unless it is of hair.
_THICKEST_RADIUS = 3.0
_USUAL_MERGE_RADIUS = 1.5
_LEAST_FORESHORTENING = 0.002


@struct
class Strand:
    """A segment, and a point on its axis."""

    start: Vec3
    end: Vec3
    share: float  # Of the way, to the point.
    radius: float  # There.
    slope: float  # As in `Rod`.


NO_STRAND = Strand(ZERO, ZERO, 0.0, 0.0, 0.0)


@kernel
def strand_at(world: World, camera: Camera, hit: Hit, surface: Surface) -> Strand:
    geometry = world.geometry
    if not is_curve(geometry, hit.primitive):
        return NO_STRAND
    point = curve_point(geometry, hit, surface.position)
    axis = curve_axis(geometry, hit)
    slope = rod_of(geometry, hit.primitive).slope
    is_thin = point.radius < _THICKEST_RADIUS * _pixel_width(camera, point.position)
    # In a blend too, since a photon and a path may see different parts of it.
    is_hair = world.materials.table[geometry.objects[surface.object].material].has_fibres
    if (is_thin or is_hair) and length(axis.end - axis.start) > 0.0 and abs(slope) < 1.0:
        return Strand(axis.start, axis.end, point.share, point.radius, slope)
    return NO_STRAND


@kernel
def side_lit_by(shading: Shading, incoming: Vec3) -> float:
    """Which photons stand for light from this direction. A fibre has no inside of its own."""
    is_fibre = FIBRES and shading.lobes.fibre.chance > 0.0
    return FROM_OUTSIDE if is_fibre or incoming.z * shading.surface.side > 0.0 else FROM_INSIDE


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
    """Its area over that of a disc, both under Epanechnikov's kernel."""
    size = length(strand.end - strand.start) / radius
    before = min(1.0, size * strand.share)
    after = min(1.0, size * (1.0 - strand.share))
    span = before + after - (before**3 + after**3) / 3.0
    moment = (after**2 - before**2) / 2.0 - (after**4 - before**4) / 4.0
    return 4.0 * (span * strand.radius / radius + moment * strand.slope) * (1.0 - strand.slope**2)


@kernel
def anchor_on(strand: Strand, camera: Camera, pdf: float) -> float:
    """Like `anchor_at`. It need only be the same at both ends of a path, and about right."""
    centre = centre_of(strand)
    share = share_of_disc(strand, _USUAL_MERGE_RADIUS * _pixel_width(camera, centre))
    return view_width(camera, centre) ** 2 * ratio(share, PI * pdf)


@kernel
def foreshortening(strand: Strand, photon: Photon) -> float:
    """The mean around a cone of the cosine at which the photon's beam falls on it."""
    toward = photon.toward if photon.cosine == FROM_OUTSIDE else -photon.toward
    axis = normalize(strand.end - strand.start)
    mean = -strand.slope * dot(axis, toward)
    swing = sqrt(1.0 - strand.slope**2) * length(cross(axis, toward))
    crossing = safe_sqrt(swing**2 - mean**2)
    return max(_LEAST_FORESHORTENING, (mean * atan2(crossing, -mean) + crossing) / PI)


@kernel
def _pixel_width(camera: Camera, point: Vec3) -> float:
    return view_width(camera, point) / sqrt(float(camera.width) * camera.height)

"""Merging while things move.

Each photon has a time of its own, and a path merges only with those in the same slice of the
exposure (Cammarano and Jensen 2002). The slices grow thinner as the radius shrinks. Photons that
land on a moving object are kept where their spot is at the middle of the exposure, so that the
object takes them along.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.motion import between, carried, mean_scale, moves, pose_of
from sunlit.kernels.geometry.records import MOTION, Geometry
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.maths.frames import frame_toward, to_local, to_world
from sunlit.kernels.maths.scalars import NONE, ratio
from sunlit.kernels.maths.vectors import Vec3, length, normalize
from sunlit.kernels.photons.records import Photon, PhotonMap
from sunlit.kernels.photons.strands import Strand
from sunlit.kernels.transport.view import View


@kernel
def phase_of(view: View, time: float) -> float:
    """The share of the exposure that has passed."""
    return ratio(time - view.shutter.x, view.shutter.y) if MOTION else 0.0


@kernel
def slice_of(photons: PhotonMap, phase: float) -> int:
    return min(int(phase * photons.slices), photons.slices - 1)


@kernel
def kept_place(geometry: Geometry, view: View, object: int, point: Vec3, time: float) -> Vec3:
    """Where the photons are kept that land on a point of an object, or in a medium."""
    if MOTION and object != NONE and moves(geometry, object):
        return carried(between(geometry, object, time, _middle(view)), point)
    return point


@kernel
def kept_strand(geometry: Geometry, view: View, object: int, strand: Strand, time: float) -> Strand:
    """Its area grows as the flux of its photons does."""
    if not moves(geometry, object):
        return strand
    move = between(geometry, object, time, _middle(view))
    start = carried(move, strand.start)
    end = carried(move, strand.end)
    growth = mean_scale(move.axes) ** 2 * length(strand.end - strand.start) / length(end - start)
    return Strand(start, end, strand.share, strand.radius * growth, strand.slope)


@kernel
def breadth(
    geometry: Geometry, surface: Surface, strand: Strand, toward: Vec3, time: float
) -> float:
    """The width that a strand shows to a beam, over twice its radius. A key can make it oval."""
    if not moves(geometry, surface.object):
        return 1.0
    axes = pose_of(geometry, surface.object, time).axes
    across = frame_toward(normalize(strand.end - strand.start), toward).y
    return length(to_local(axes, across)) / length(to_local(axes, surface.normal))


@kernel
def as_kept(geometry: Geometry, view: View, object: int, photon: Photon, time: float) -> Photon:
    photon = replace(photon, phase=phase_of(view, time))
    return _taken(geometry, object, photon, time, _middle(view))


@kernel
def as_met(geometry: Geometry, view: View, object: int, photon: Photon, time: float) -> Photon:
    """The reverse of `as_kept`. Its flux stays as it is, since merges measure kept areas."""
    met = _taken(geometry, object, photon, _middle(view), time)
    return replace(photon, position=met.position, toward=met.toward)


@kernel
def _middle(view: View) -> float:
    return view.shutter.x + 0.5 * view.shutter.y


@kernel
def _taken(geometry: Geometry, object: int, photon: Photon, time: float, other: float) -> Photon:
    if not (MOTION and object != NONE and moves(geometry, object)):
        return photon
    move = between(geometry, object, time, other)
    growth = mean_scale(move.axes) ** 2  # Of areas.
    return replace(
        photon,
        position=carried(move, photon.position),
        toward=normalize(to_world(move.axes, photon.toward)),
        strength=photon.strength * growth,
        flux=photon.flux * growth,
    )

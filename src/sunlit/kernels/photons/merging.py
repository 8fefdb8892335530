"""The light that the photons around a point bring to a camera path."""

from sunlit.compiler.language import float_bits, kernel, stage, struct, uint
from sunlit.kernels.geometry.curves import is_curve
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.records import CURVES, MOTION, Geometry
from sunlit.kernels.geometry.surfaces import Surface, step_off
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.geometry.tracing import closest_hit, occluded
from sunlit.kernels.learning.advice import Advice
from sunlit.kernels.learning.guiding import guided_pdf
from sunlit.kernels.learning.records import Cache
from sunlit.kernels.materials.bsdf import eval_bsdf
from sunlit.kernels.materials.lobes import PHASE
from sunlit.kernels.maths.frames import to_local
from sunlit.kernels.maths.scalars import NONE, PI, ratio
from sunlit.kernels.maths.vectors import (
    ZERO,
    Vec2,
    Vec3,
    along,
    dot,
    largest,
    length,
    maximum,
    normalize,
)
from sunlit.kernels.media.stretches import coefficients_on
from sunlit.kernels.photons.grid import bucket_at, merge_radius
from sunlit.kernels.photons.layers import BALL_OVER_DISC, sharpening
from sunlit.kernels.photons.moments import (
    as_met,
    breadth,
    kept_place,
    kept_strand,
    phase_of,
    slice_of,
)
from sunlit.kernels.photons.records import Photon, PhotonMap
from sunlit.kernels.photons.strands import (
    Strand,
    anchor_on,
    centre_of,
    foreshortening,
    is_on_axis,
    is_strand,
    share_of_disc,
    side_lit_by,
    strand_at,
)
from sunlit.kernels.photons.weights import anchor_at, unmerged_share, view_width
from sunlit.kernels.sampling.sobol import Decision, sample_2d, scramble, to_unit_interval
from sunlit.kernels.transport.collisions import has_collided
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.transport.shading import Shading
from sunlit.kernels.transport.view import View
from sunlit.kernels.world import World

_MIRROR_PDF = 500.0  # A bounce as narrow as this still shows a clear image.
_CLEARANCE = 0.25


@struct
class Merge:
    light: Vec3
    own_share: float  # Of its photon, in all that it stands for.
    patch: int  # Where its photon started.


NO_MERGE = Merge(ZERO, 0.0, NONE)


@struct
class _Catchment:
    """Where a path looks for photons, as they are kept."""

    place: Vec3
    radius: float
    error: float
    moment: int
    in_medium: bool
    strand: Strand


@struct
class _Choice:
    photon: int
    strength: float  # Of all that it stands for, in a unit of area.
    own_share: float


@stage
def merged_light(
    world: World,
    tracer: Tracer,
    view: View,
    photons: PhotonMap,
    cache: Cache,
    path: Path,
    shading: Shading,
    advice: Advice,
) -> Merge:
    """One photon is drawn by its weight to stand for all, so the material is evaluated once."""
    geometry = world.geometry
    surface = shading.surface
    time = path.ray.time
    strand = strand_at(world, view.camera, path.hit, surface)
    catchment = _catchment_of(geometry, view, photons, path, surface, strand)
    radius = catchment.radius
    bucket = bucket_at(photons, catchment.place, radius, catchment.moment)
    first = photons.starts[bucket]
    end = photons.starts[bucket + 1]
    if first == end:
        return NO_MERGE
    is_blurred = path.anchor > 0.0 and path.pdf < _MIRROR_PDF
    most = photons.most_read >> 2 if is_blurred else photons.most_read
    u = sample_2d(path.sampler, Decision.MERGE, path.depth)
    in_medium = has_collided(path)
    choice = _choose(photons, catchment, first, end, most, u)
    if choice.photon == NONE:
        return NO_MERGE
    photon = as_met(geometry, view, surface.object, photons.photons[choice.photon], time)
    incoming = to_local(shading.frame, photon.toward)
    cosine = dot(surface.normal, photon.toward)
    is_astray = cosine * incoming.z <= 0.0 and not in_medium
    if is_strand(strand):
        is_astray = photon.cosine != side_lit_by(shading, incoming)
    if is_astray or path.depth + photon.bounces > view.max_depth:
        return NO_MERGE
    response = eval_bsdf(shading.lobes, shading.outgoing, incoming)
    pdf = guided_pdf(cache, advice.guide, photon.toward, response.pdf) * advice.bounce_rate
    anchor = anchor_at(view.camera, surface, incoming, pdf)
    # The two cosines differ only across an edge, where the larger keeps the weight bounded.
    beam = choice.strength / (photon.strength * max(abs(cosine), photon.cosine))
    if in_medium:
        layers = view_width(view.camera, surface.position) / radius
        beam = choice.strength / photon.strength * layers * BALL_OVER_DISC
    if is_strand(strand):
        anchor = anchor_on(strand, view.camera, pdf)
        shown = share_of_disc(catchment.strand, radius) * foreshortening(strand, photon)
        shown *= breadth(geometry, surface, strand, photon.toward, time)
        beam = choice.strength / (photon.strength * shown)
    share = 1.0 - unmerged_share(photons, anchor, photon.caster, photon.brightness)
    light = maximum(ZERO, response.value - response.sharp) * photon.flux * (beam * share)
    through = cosine < 0.0
    may_be_walled = largest(light) > 0.0 and not is_strand(strand)
    if may_be_walled and _is_walled_off(geometry, tracer, surface, photon, through, time):
        return NO_MERGE
    if in_medium:
        medium = world.media.table[path.inside.immersion.medium]
        extinction = coefficients_on(world, medium, path.ray, path.hit.distance).extinction
        back = Ray(surface.position, photon.toward, 0.0, radius, time)
        light *= sharpening(geometry, tracer, back, extinction)
    return Merge(light, choice.own_share, photon.patch)


@kernel
def _catchment_of(
    geometry: Geometry, view: View, photons: PhotonMap, path: Path, surface: Surface, strand: Strand
) -> _Catchment:
    time = path.ray.time
    place = kept_place(geometry, view, surface.object, surface.position, time)
    if is_strand(strand):
        strand = kept_strand(geometry, view, surface.object, strand, time)
        place = centre_of(strand)
    moment = slice_of(photons, phase_of(view, time)) if MOTION else 0
    radius = merge_radius(view.camera, photons, place)
    error = min(surface.error, surface.depth)
    return _Catchment(place, radius, error, moment, has_collided(path), strand)


@kernel
def _is_of_its_kind(catchment: _Catchment, photon: Photon) -> bool:
    """Surfaces, media and each strand keep their photons to themselves."""
    is_on_a_strand = photon.cosine < 0.0 if CURVES else False
    if is_strand(catchment.strand):
        return is_on_a_strand and is_on_axis(catchment.strand, photon.position, catchment.error)
    return not (is_on_a_strand or (PHASE and catchment.in_medium != (photon.cosine == 0.0)))


@kernel
def _is_walled_off(
    geometry: Geometry, tracer: Tracer, surface: Surface, photon: Photon, through: bool, time: float
) -> bool:
    """The ray aims a little back along the photon's path, so as to clear a curved surface."""
    origin = step_off(surface, through)
    offset = photon.position - surface.position
    if not (PHASE and surface.object == NONE):
        offset = along(offset, photon.toward, _CLEARANCE * length(offset))
    ray = Ray(origin, normalize(offset), 0.0, length(offset), time)
    if not CURVES:
        return occluded(geometry, tracer, ray)
    primitive = closest_hit(geometry, tracer, ray, False, False).primitive
    return primitive != NONE and not is_curve(geometry, primitive)  # Fur is no wall to its skin.


@kernel
def _choose(
    photons: PhotonMap, catchment: _Catchment, first: int, end: int, most: int, u: Vec2
) -> _Choice:
    """By strength, under Epanechnikov's kernel."""
    stride = int((end - first + most - 1) / most)
    place = first + int(u.y * stride)
    scale = 1.0 / catchment.radius
    chosen = NONE
    own = 0.0
    total = 0.0
    bits = float_bits(u.x)
    next_total = 0.0  # At which a later photon takes the place of the chosen one.
    while place < end:
        index = photons.members[place]
        photon = photons.photons[index]
        offset = (photon.position - catchment.place) * scale
        strength = photon.strength * max(0.0, 1.0 - dot(offset, offset))
        if not _is_of_its_kind(catchment, photon):
            strength = 0.0
        if MOTION:
            strength *= photons.slices if slice_of(photons, photon.phase) == catchment.moment else 0
        total += strength
        if total > next_total:
            chosen = index
            own = strength
            bits = scramble(bits + uint(index))
            next_total = total / (1.0 - to_unit_interval(bits))
        place += stride
    return _Choice(chosen, total * stride * scale * scale * (2.0 / PI), ratio(own, total * stride))

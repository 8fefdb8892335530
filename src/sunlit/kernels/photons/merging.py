"""The light that the photons around a point bring to a camera path."""

from sunlit.compiler.language import float_bits, kernel, struct, uint
from sunlit.kernels.geometry.curves import is_curve
from sunlit.kernels.geometry.rays import Ray
from sunlit.kernels.geometry.records import MOTION, Geometry
from sunlit.kernels.geometry.surfaces import Surface, step_off
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.geometry.tracing import occluded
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
from sunlit.kernels.photons.moments import as_met, kept_place, phase_of, slice_of
from sunlit.kernels.photons.records import Photon, PhotonMap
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
class _Choice:
    photon: int
    strength: float  # Of all that it stands for, in a unit of area.
    own_share: float


@kernel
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
    """One photon is drawn by its weight to stand for all, so the material is evaluated once.

    Strands merge none, since they neither fill a disc nor keep to one.
    """
    geometry = world.geometry
    if is_curve(geometry, path.hit.primitive):
        return NO_MERGE
    surface = shading.surface
    time = path.ray.time
    place = kept_place(geometry, view, surface.object, surface.position, time)
    moment = slice_of(photons, phase_of(view, time)) if MOTION else 0
    radius = merge_radius(view.camera, photons, place)
    bucket = bucket_at(photons, place, radius, moment)
    first = photons.starts[bucket]
    end = photons.starts[bucket + 1]
    if first == end:
        return NO_MERGE
    is_blurred = path.anchor > 0.0 and path.pdf < _MIRROR_PDF
    most = photons.most_read >> 2 if is_blurred else photons.most_read
    u = sample_2d(path.sampler, Decision.MERGE, path.depth)
    in_medium = has_collided(path)
    choice = _choose(photons, place, moment, radius, first, end, most, in_medium, u)
    if choice.photon == NONE:
        return NO_MERGE
    photon = as_met(geometry, view, surface.object, photons.photons[choice.photon], time)
    incoming = to_local(shading.frame, photon.toward)
    cosine = dot(surface.normal, photon.toward)
    is_astray = cosine * incoming.z <= 0.0 and not in_medium
    if is_astray or path.depth + photon.bounces > view.max_depth:
        return NO_MERGE
    response = eval_bsdf(shading.lobes, shading.outgoing, incoming)
    pdf = guided_pdf(cache, advice.guide, photon.toward, response.pdf) * advice.bounce_rate
    anchor = anchor_at(view.camera, surface, incoming, pdf)
    share = 1.0 - unmerged_share(photons, anchor, photon.caster, photon.brightness)
    # The two cosines differ only across an edge, where the larger keeps the weight bounded.
    beam = choice.strength / (photon.strength * max(abs(cosine), photon.cosine))
    if in_medium:
        layers = view_width(view.camera, surface.position) / radius
        beam = choice.strength / photon.strength * layers * BALL_OVER_DISC
    light = maximum(ZERO, response.value - response.sharp) * photon.flux * (beam * share)
    through = cosine < 0.0
    if largest(light) > 0.0 and _is_walled_off(geometry, tracer, surface, photon, through, time):
        return NO_MERGE
    if in_medium:
        medium = world.media.table[path.inside.immersion.medium]
        extinction = coefficients_on(world, medium, path.ray, path.hit.distance).extinction
        back = Ray(surface.position, photon.toward, 0.0, radius, time)
        light *= sharpening(geometry, tracer, back, extinction)
    return Merge(light, choice.own_share, photon.patch)


@kernel
def _is_walled_off(
    geometry: Geometry, tracer: Tracer, surface: Surface, photon: Photon, through: bool, time: float
) -> bool:
    """The ray aims a little back along the photon's path, so as to clear a curved surface."""
    origin = step_off(surface, through)
    offset = photon.position - surface.position
    if not (PHASE and surface.object == NONE):
        offset = along(offset, photon.toward, _CLEARANCE * length(offset))
    return occluded(geometry, tracer, Ray(origin, normalize(offset), 0.0, length(offset), time))


@kernel
def _choose(
    photons: PhotonMap, point: Vec3, moment: int, radius: float, first: int, end: int, most: int,
    in_medium: bool, u: Vec2,
) -> _Choice:  # fmt: skip
    """By strength, under Epanechnikov's kernel."""
    stride = int((end - first + most - 1) / most)
    place = first + int(u.y * stride)
    scale = 1.0 / radius
    chosen = NONE
    own = 0.0
    total = 0.0
    bits = float_bits(u.x)
    next_total = 0.0  # At which a later photon takes the place of the chosen one.
    while place < end:
        index = photons.members[place]
        photon = photons.photons[index]
        offset = (photon.position - point) * scale
        strength = photon.strength * max(0.0, 1.0 - dot(offset, offset))
        if PHASE and in_medium != (photon.cosine == 0.0):
            strength = 0.0
        if MOTION:
            strength *= photons.slices if slice_of(photons, photon.phase) == moment else 0
        total += strength
        if total > next_total:
            chosen = index
            own = strength
            bits = scramble(bits + uint(index))
            next_total = total / (1.0 - to_unit_interval(bits))
        place += stride
    return _Choice(chosen, total * stride * scale * scale * (2.0 / PI), ratio(own, total * stride))

"""Paths that wait for their next bounce. What a scene has no use for is not stored."""

from dataclasses import replace

from sunlit.compiler.language import Columns, kernel, resources, struct
from sunlit.kernels.geometry.rays import Cone, Hit, Ray
from sunlit.kernels.geometry.records import MOTION
from sunlit.kernels.learning.records import LEARNING, Lineage
from sunlit.kernels.materials.lobes import SUBSURFACE
from sunlit.kernels.materials.records import SHADOWLESS
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.kernels.media.records import MEDIA, PANES, SOLIDS
from sunlit.kernels.media.solids import Four, Immersion
from sunlit.kernels.photons.records import PHOTONS
from sunlit.kernels.sampling.sobol import Sampler
from sunlit.kernels.transport.paths import Path, Turn, Walk, new_path


@struct
class Basics:
    """The fields of a live `Path` that every scene needs."""

    origin: Vec3
    direction: Vec3
    near: float
    far: float
    hit: Hit  # It has the ray's time.
    depth: int
    sampler: Sampler
    throughput: Vec3
    pdf: float
    normal: Vec3
    radiance: Vec3
    rays: int
    filter_sign: float
    cone: Cone
    eta: float
    roughness: float
    sees_page: bool


@struct
class Chain:
    anchor: float
    caster: int


@struct
class Nest:
    upper: Four
    lower: Four


@struct
class Bath:
    immersion: Immersion
    lit: Vec2
    is_from_medium: bool


@struct
class Seat:
    """What a path keeps, wherever in a queue it goes."""

    slot: int  # Of its result.
    locker: int  # The first row for its forks.


@resources
class Queue:
    basics: Columns[Basics]
    chains: Columns[Chain]
    nests: Columns[Nest]
    baths: Columns[Bath]
    turns: Columns[Turn]
    lineages: Columns[Lineage]
    walks: Columns[Walk]
    are_in_view: Columns[bool]


QUEUE_FLAGS = None, PHOTONS, SOLIDS, MEDIA, PANES, LEARNING, SUBSURFACE, SHADOWLESS
"""For each of a `Queue`'s buffers, the flag without which it is not used."""


@kernel
def store_path(queue: Queue, place: int, path: Path) -> None:
    ray = path.ray
    queue.basics[place] = Basics(
        ray.origin, ray.direction, ray.near, ray.far, replace(path.hit, time=ray.time), path.depth,
        path.sampler, path.throughput, path.pdf, path.normal, path.radiance, path.rays,
        path.filter_sign, path.cone, path.eta, path.roughness, path.sees_page,
    )  # fmt: skip
    if PHOTONS:
        queue.chains[place] = Chain(path.anchor, path.caster)
    if SOLIDS:
        queue.nests[place] = Nest(path.inside.upper, path.inside.lower)
    if MEDIA:
        queue.baths[place] = Bath(path.inside.immersion, path.lit, path.is_from_medium)
    if PANES:
        queue.turns[place] = path.turn
    if LEARNING:
        queue.lineages[place] = path.lineage
    if SUBSURFACE:
        queue.walks[place] = path.walk
    if SHADOWLESS:
        queue.are_in_view[place] = path.is_in_view


@kernel
def load_path(queue: Queue, place: int) -> Path:
    kept = queue.basics[place]
    time = kept.hit.time if MOTION else 0.0
    ray = Ray(kept.origin, kept.direction, kept.near, kept.far, time)
    path = replace(
        new_path(ray, kept.sampler), hit=replace(kept.hit, time=time), depth=kept.depth,
        throughput=kept.throughput, pdf=kept.pdf, normal=kept.normal, radiance=kept.radiance,
        rays=kept.rays, filter_sign=kept.filter_sign, cone=kept.cone, eta=kept.eta,
        roughness=kept.roughness, sees_page=kept.sees_page,
    )  # fmt: skip
    if PHOTONS:
        chain = queue.chains[place]
        path = replace(path, anchor=chain.anchor, caster=chain.caster)
    if SOLIDS:
        nest = queue.nests[place]
        path = replace(path, inside=replace(path.inside, upper=nest.upper, lower=nest.lower))
    if MEDIA:
        bath = queue.baths[place]
        inside = replace(path.inside, immersion=bath.immersion)
        path = replace(path, inside=inside, lit=bath.lit, is_from_medium=bath.is_from_medium)
    if PANES:
        path = replace(path, turn=queue.turns[place])
    if LEARNING:
        path = replace(path, lineage=queue.lineages[place])
    if SUBSURFACE:
        path = replace(path, walk=queue.walks[place])
    if SHADOWLESS:
        path = replace(path, is_in_view=queue.are_in_view[place])
    return path

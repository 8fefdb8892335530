"""Going straight under a surface, as the steps of a walk and their shadow rays do."""

from dataclasses import replace

from sunlit.compiler.language import kernel, resumable, struct
from sunlit.kernels.geometry.rays import MISS, Hit, Ray
from sunlit.kernels.geometry.records import COINCIDENT
from sunlit.kernels.geometry.stacks import next_face
from sunlit.kernels.geometry.surfaces import beyond, surface_at
from sunlit.kernels.geometry.tracers import Tracer
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.media.solids import Inside, boundary_at
from sunlit.kernels.transport.paths import Walk
from sunlit.kernels.work import RAY_WORK
from sunlit.kernels.world import World


@struct
class Walker:
    ray: Ray
    hit: Hit  # The way out, once it has found one.
    inside: Inside
    nesting: int  # How many more solids of flesh it is in than at first.
    sole: int  # The object that it entered, until it meets other flesh.
    is_lost: bool


@kernel
@resumable(RAY_WORK)
def cross_flesh(
    world: World, tracer: Tracer, walk: Walk, walker: Walker, stride: float, margin: float
) -> Walker:
    """Along the ray, to the first face that leads out of all flesh. It passes other things.

    Any face of the sole object leads out, however it is wound. But an opaque face that lies on
    another absorbs the walk, or light would get in through the floor under a figure.
    """
    geometry = world.geometry
    ray = replace(walker.ray, near=0.0, far=stride + margin)
    hit = walker.hit
    while True:
        hit = next_face(geometry, tracer, ray, hit, False, False)
        if hit.primitive == NONE:
            break
        surface = surface_at(geometry, ray, hit)
        owner = geometry.objects[surface.object]
        material = world.materials.table[owner.material]
        is_entry = surface.side == walk.side and surface.object != walker.sole
        if material.has_subsurface and not is_entry and walker.nesting == 0:
            return replace(walker, hit=hit)
        if COINCIDENT and hit.stack.x > 0.0 and not (material.has_subsurface or material.transmits):
            return replace(walker, hit=hit, is_lost=True)
        if hit.distance > stride:
            break
        if material.has_subsurface:
            walker = replace(walker, nesting=walker.nesting + (1 if is_entry else -1), sole=NONE)
        else:
            boundary = boundary_at(world.media, walker.inside, owner.solid, surface)
            walker = replace(walker, inside=boundary.beyond)
        ray = beyond(ray, hit, surface)
    return replace(walker, hit=MISS)

"""Objects that are hidden from the camera, or that cast no shadow.

One that casts none takes no part in lighting anything. So only a path that is still in view meets
it: a camera's ray, and what mirrors and clear glass make of that. The rule for staying in view goes
by direction alone, so bounced rays and shadow rays agree on it.
"""

from dataclasses import replace

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.records import Object
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.media.records import MEDIA, SOLIDS, VACUUM
from sunlit.kernels.media.solids import OUTSIDE, Inside, holder_of, index_in, out_of
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.world import World

# For each steradian. A lobe with a roughness of 0.3 has about this at its peak.
_MIRRORING_PDF = 10.0


@struct
class Slip:
    """A way into or out of solids that neither bends nor reflects a ray.

    Radiance still goes with the square of the index, so that what is within is no brighter.
    """

    inside: Inside
    eta: float  # The new index over the old.


@kernel
def stays_in_view(path: Path, pdf: float) -> bool:
    """After a bounce to which the material gives this density, or 0 for a delta."""
    return path.is_in_view and (pdf == 0.0 or pdf > _MIRRORING_PDF)


@kernel
def is_hidden(world: World, owner: Object) -> bool:
    return world.materials.table[owner.material].is_hidden


@kernel
def is_shadowless(world: World, owner: Object) -> bool:
    return world.materials.table[owner.material].is_shadowless


@kernel
def is_overlooked(world: World, owner: Object, path: Path) -> bool:
    return is_shadowless(world, owner) and not path.is_in_view


@kernel
def slip_between(world: World, before: Inside, after: Inside) -> Slip:
    if not SOLIDS:
        return Slip(after, 1.0)
    return Slip(after, index_in(world.media, after) / index_in(world.media, before))


@kernel
def slipped(path: Path, slip: Slip) -> Path:
    throughput = path.throughput / slip.eta**2
    return replace(path, inside=slip.inside, throughput=throughput, eta=path.eta * slip.eta)


@kernel
def slip_past(world: World, inside: Inside, owner: Object) -> Slip:
    """At a face of what casts no shadow, a ray may leave its solid, but never enters it."""
    if not (SOLIDS or MEDIA) or owner.solid == NONE:
        return Slip(inside, 1.0)
    return slip_between(world, inside, out_of(world.media, inside, owner.solid))


@kernel
def slip_out(world: World, inside: Inside, object: int) -> Slip:
    """What lies within shadowless solids is lit as if they were not there.

    A ray that sets out from a solid's own face or medium stays in it, so that it keeps its look.
    """
    if not (SOLIDS or MEDIA) or object == NONE:
        return Slip(inside, 1.0)
    own = world.geometry.objects[object].solid
    left = inside
    while holder_of(left) != own and _is_shadowless_solid(world, holder_of(left)):
        left = out_of(world.media, left, holder_of(left))
    return slip_between(world, inside, left)


@kernel
def as_seen(world: World, inside: Inside) -> Inside:
    """A camera's ray finds hidden solids empty."""
    if MEDIA and _is_hidden_solid(world, holder_of(inside)):
        inside = replace(inside, immersion=replace(inside.immersion, medium=VACUUM))
    if SOLIDS and _is_hidden_solid(world, inside.upper.a):
        inside = replace(OUTSIDE, immersion=inside.immersion)
    return inside


@kernel
def _is_hidden_solid(world: World, solid: int) -> bool:
    return solid != NONE and is_hidden(world, _owner_of(world, solid))


@kernel
def _is_shadowless_solid(world: World, solid: int) -> bool:
    return solid != NONE and is_shadowless(world, _owner_of(world, solid))


@kernel
def _owner_of(world: World, solid: int) -> Object:
    return world.geometry.objects[world.media.solids[solid].object]

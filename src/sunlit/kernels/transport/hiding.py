"""Objects that are hidden from the camera, or that cast no shadow.

One that casts none takes no part in lighting anything. So only a path that is still in view meets
it: a camera's ray, and what mirrors and clear glass make of that. The rule for staying in view goes
by direction alone, so bounced rays and shadow rays agree on it.
"""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.records import Object
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.media.records import SOLIDS
from sunlit.kernels.media.solids import Boundary, Inside, index_in, is_within
from sunlit.kernels.transport.paths import Path
from sunlit.kernels.world import World

# For each steradian. A lobe with a roughness of 0.3 has about this at its peak.
_MIRRORING_PDF = 10.0


@struct
class Slip:
    """A ray's way past a face that is not there for it."""

    inside: Inside
    gain: float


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
def slip_past(world: World, inside: Inside, owner: Object, boundary: Boundary) -> Slip:
    """It enters no solid. Leaving one gives back what the radiance lost on the way in."""
    if owner.solid != NONE and not is_within(inside, owner.solid):
        return Slip(inside, 1.0)
    gain = 1.0
    if SOLIDS:
        gain = (index_in(world.media, inside) / index_in(world.media, boundary.beyond)) ** 2
    return Slip(boundary.beyond, gain)

"""Which material a surface shows to a path, where it has another on its back or blends two."""

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.attributes import texture_point
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.materials.records import BACKS, BLENDS
from sunlit.kernels.maths.scalars import NONE, saturate
from sunlit.kernels.sampling.sobol import Decision, fork_sampler, sample_1d
from sunlit.kernels.sampling.warps import rescale
from sunlit.kernels.textures.footprints import if_broad
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.transport.paths import Path, width_at_hit
from sunlit.kernels.world import World


@kernel
def material_shown(world: World, path: Path, surface: Surface, row: int) -> int:
    """One half of a blend is drawn to stand for both, so any two can be mixed."""
    if not (BACKS or BLENDS):
        return row
    u = 0.0
    if BLENDS:  # A shadow ray may meet several faces at one depth.
        u = sample_1d(fork_sampler(path.sampler, path.hit.primitive), Decision.BLEND, path.depth)
    while True:
        makeup = world.materials.makeups[row]
        if BACKS and surface.side < 0.0 and makeup.back != NONE:
            row = makeup.back
        elif BLENDS and makeup.first != NONE:
            outward = surface.normal * surface.side
            width = if_broad(width_at_hit(path))
            point = texture_point(world.geometry, path.hit, surface.position, outward, width)
            chance = saturate(eval_texture(world.textures, makeup.chance, point).x)
            row = makeup.second if u < chance else makeup.first
            u = rescale(u, 0.0, chance) if u < chance else rescale(u, chance, 1.0 - chance)
        else:
            return row

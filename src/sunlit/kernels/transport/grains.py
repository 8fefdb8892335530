"""The direction along which a surface is roughest, where that is not simply its tangent."""

from sunlit.compiler.language import kernel
from sunlit.kernels.geometry.attributes import texture_point
from sunlit.kernels.geometry.rays import Hit
from sunlit.kernels.geometry.surfaces import Surface
from sunlit.kernels.materials.records import Grain
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec2, Vec3, normalize, turned
from sunlit.kernels.textures.graphs import eval_texture
from sunlit.kernels.world import World


@kernel
def grain_at(
    world: World, hit: Hit, surface: Surface, grain: Grain, space: Frame, width: float
) -> Vec3:
    """A unit vector, or zero where a map gives no direction."""
    local = grain.rotation
    if grain.map != NONE:
        outward = surface.normal * surface.side
        point = texture_point(world.geometry, hit, surface.position, outward, width)
        texel = eval_texture(world.textures, grain.map, point)
        local = turned(Vec2(texel.x, texel.y) * 2.0 - 1.0, local)
    return normalize(space.x * local.x + space.y * local.y)

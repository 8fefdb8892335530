"""Colour maps. They are read at each point, so the scalar is interpolated and not its colour."""

from sunlit.compiler.language import Buffer, Flag, kernel, resources, struct
from sunlit.kernels.maths.scalars import saturate
from sunlit.kernels.maths.vectors import Vec3, Vec4
from sunlit.scene.colormaps import MISSING

PALETTES = Flag("vertices that hold places on a colour map", feature="colour maps")

_NEAR_MISSING = MISSING * 1e-20


@struct
class Palette:
    """A run of `levels` colours, and one for missing values. An object without one has none."""

    first: int
    levels: int


@resources
class Palettes:
    by_object: Buffer[Palette]
    colors: Buffer[Vec3]


@kernel
def color_at(palettes: Palettes, object: int, paint: Vec4) -> Vec4:
    """`paint` is what the vertices give. If the object has a palette, its W is the place."""
    palette = palettes.by_object[object]
    if palette.levels == 0:
        return paint
    level = min(int(saturate(paint.w) * palette.levels), palette.levels - 1)
    is_missing = abs(paint.w) > _NEAR_MISSING
    color = palettes.colors[palette.first + (palette.levels if is_missing else level)]
    return Vec4(color.x, color.y, color.z, 1.0)

"""Reading an image at coordinates of the shader's own."""

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.attributes import direction_point
from sunlit.kernels.maths.vectors import UP, Vec2, Vec3, Vec4, xyz
from sunlit.kernels.textures.coordinates import read_image_at, within_border
from sunlit.kernels.textures.records import Textures


@struct
class Picture:
    """What a shader gets for a parameter that takes an `ImageTexture`."""

    lookup: int


def look_up(image: Picture, uv: Vec2) -> Vec3:
    """The colour at `uv`, with (0, 0) at the bottom left. `image(uv)` is the same."""
    return xyz(look_up_rgba(image, uv))


def look_up_rgba(image: Picture, uv: Vec2) -> Vec4:
    return _read(image, uv)  # type: ignore[call-arg]


@kernel
def _read(textures: Textures, image: Picture, uv: Vec2) -> Vec4:
    texel = read_image_at(textures, direction_point(UP), uv, image.lookup)
    if textures.lookups[image.lookup].tiles > 0:
        return texel
    return texel * within_border(textures, Vec3(uv.x, uv.y, 0.0), image.lookup)

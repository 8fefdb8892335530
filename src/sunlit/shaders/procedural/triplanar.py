"""Wrapping a flat texture around a shape that has no UVs."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Literal

import numpy as np

from sunlit.errors import FieldError
from sunlit.scene import checks, transforms
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.inputs import Texture, number_input, setting
from sunlit.scene.patterns import Composite, Coordinates, Mapped, repeated
from sunlit.scene.textures import ImageSource, ImageTexture, NumberInput
from sunlit.shaders import texture
from sunlit.shaders.procedural.parameters import WORLD, Place, Size
from sunlit.shading import Range, Vec2, Vec4, copysign

_NORMALS = {"position": "normal", "object": "object_normal"}


def _texture(_: str, source: Texture | ImageSource) -> Texture:
    return source if isinstance(source, Texture) else ImageTexture(source)


def _solid_coordinates(name: str, value: Any) -> Coordinates:
    if not (isinstance(value, Coordinates) and value.kind in _NORMALS):
        raise FieldError(name, 'Coordinates of the kind "position" or "object"', value)
    return value


@dataclass(frozen=True, eq=False)
class Triplanar(Composite):
    """`source` projected along each axis, with one unit of its UVs to each `size`.

    It is an image, or any texture that reads UVs. It stands upright on the sides, as on a `Box`.
    The three are mixed by how the surface faces, more widely as `blend` goes from 0 to 1. `top`
    takes its place on what faces +Y. `coordinates` are of the kind "position" or "object".
    """

    tag = "Triplanar"

    source: Texture | ImageSource = setting(_texture)
    size: float = number_input(1.0, 1 / MAX_COORDINATE, MAX_COORDINATE, textured=False)
    _: KW_ONLY
    blend: NumberInput = number_input(0.25)
    top: Texture | ImageSource | None = setting(checks.optional(_texture), None)
    coordinates: Coordinates = setting(_solid_coordinates, WORLD)

    def compose(self) -> Texture:
        sides: Any = self.source
        above: Any = self.top or sides
        point = self.coordinates
        turn = transforms.identity()
        turn[:3, :3] = np.linalg.pinv(point.transform[:3, :3]).T
        normal = Coordinates(_NORMALS[point.kind], turn)
        if _repeats(sides) and _repeats(above):
            point = repeated(point, 2 * np.float32(self.size))
        x, y, z = (projected(point, normal, self.size, axis) for axis in "xyz")
        below = Mapped(sides, y)
        upper = Mapped(above, y) if self.top else below
        whole: Texture = faced(Mapped(sides, x), upper, below, Mapped(sides, z), normal, self.blend)
        return whole


@texture
def projected(point: Place, normal: Place, size: Size, axis: Literal["x", "y", "z"]) -> Vec2:
    """The UVs of one projection. Those of the far side are mirrored, so that its picture is not."""
    if axis == "x":
        return Vec2(-point.z * copysign(1.0, normal.x), point.y) / size
    if axis == "y":
        return Vec2(point.x * copysign(1.0, normal.y), -point.z) / size
    return Vec2(point.x * copysign(1.0, normal.z), point.y) / size


@texture
def faced(
    x: Vec4, top: Vec4, bottom: Vec4, z: Vec4, normal: Place, blend: Annotated[float, Range(0, 1)]
) -> Vec4:
    """A projection counts while the normal's share of its axis is within `blend` of the largest."""
    facing = abs(normal)
    largest = max(facing.x, facing.y, facing.z)
    if largest == 0.0:
        return z
    ramp = 1.0 + (facing / largest - 1.0) / max(blend, 1e-4)
    across = max(0.0, ramp.x) ** 2
    up = max(0.0, ramp.y) ** 2
    along = max(0.0, ramp.z) ** 2
    y = top if normal.y > 0.0 else bottom
    return (x * across + y * up + z * along) / (across + up + along)


def _repeats(source: Texture) -> bool:
    return isinstance(source, ImageTexture) and {*source.wrap} <= {"repeat", "mirror"}

"""What a shader is given."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, TypeAlias

from sunlit.compiler.language import kernel, struct
from sunlit.kernels.geometry.attributes import TexturePoint
from sunlit.kernels.materials.lobes import Incidence
from sunlit.kernels.maths.vectors import Vec2, Vec3, Vec4, xyz
from sunlit.kernels.textures.shaders import Site


@struct
class Point:
    """A point on a surface, in the scene's coordinates. `replace` makes a moved one."""

    position: Vec3
    normal: Vec3  # Smooth, and on the front.
    uv: Vec2
    second_uv: Vec2
    color: Vec3  # Of the vertices; white if they have none.


@dataclass(frozen=True)
class Range:
    """What a parameter accepts, as in `roughness: Annotated[float, Range(0, 1)]`.

    With `is_data`, a `Vec3` is not a colour, so its images are not sRGB. Unless it is `textured`,
    it takes only constants.
    """

    low: float = -math.inf
    high: float = math.inf
    _: KW_ONLY
    is_data: bool = False
    textured: bool = True


Color: TypeAlias = Annotated[Vec3, Range(0, 1)]
Fraction: TypeAlias = Annotated[float, Range(0, 1)]


@kernel
def _view(site: Site) -> Vec3:
    return site.view


@kernel
def _outgoing(at: Incidence) -> Vec3:
    return at.outgoing


@kernel
def _facing(at: Incidence) -> float:
    return at.outgoing.z


@kernel
def _is_front(at: Incidence) -> bool:
    return at.is_front


VIEWED = {"view": _view, "outgoing": _outgoing, "facing": _facing, "is_front": _is_front}
"""The further attributes of a material's `Point`."""


@kernel
def point_at(at: TexturePoint, origin: Vec3, uvs: Vec4) -> Point:
    """Unless their alpha is 0, `uvs` stand in for the surface's, as under a `UvTransform`."""
    uv = at.first.uv if uvs.w == 0.0 else Vec2(uvs.x, uvs.y)
    return Point(origin + at.position, at.normal, uv, at.second.uv, xyz(at.color))

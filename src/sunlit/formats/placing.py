"""What readers do to a mesh on its way into a scene."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.tracks import Track, composed, fields_of
from sunlit.scene import arrays
from sunlit.scene.checks import MAX_COORDINATE
from sunlit.scene.ellipsoids import ROUND
from sunlit.scene.inputs import Declared
from sunlit.scene.materials import Material
from sunlit.scene.motion import with_start
from sunlit.scene.patterns import Coordinates, Mapped
from sunlit.scene.quadrics import Quadric
from sunlit.scene.shapes import Curves, Mesh, Sphere
from sunlit.scene.textures import ImageTexture, Projected

Placed = TypeVar("Placed", bound=Mesh | Curves)

_PLAIN = {bool, int, float, str, type(None)}
_KEPT = "material", "light", "name", "priority", "interior", "exterior"


def placed(shape: Placed, track: Track) -> Placed:
    """With a further transform, which may move. Its media stay where they are in the world."""
    own = shape.to_world if shape.motion is None else with_start(shape.to_world, shape.motion)
    return replace(shape, **fields_of(composed(track, own)))


def inside_out(mesh: Mesh) -> Mesh:
    """With its front and back exchanged. Large meshes that shared their arrays still do."""
    flipped = replace(
        mesh,
        triangles=mesh.triangles[:, ::-1],
        normals=_scaled(mesh.normals, (-1, -1, -1)),
        tangents=_scaled(mesh.tangents, (1, 1, 1, -1)),
    )
    if not isinstance(flipped, Quadric):
        return flipped
    plain = flipped.plain and inside_out(flipped.plain)
    lamp = flipped.lamp and inside_out(flipped.lamp)
    return replace(flipped, plain=plain, lamp=lamp, is_ball=False)


def simplest(mesh: Mesh) -> Mesh | Sphere:
    """The cheapest shape that gives the picture of a mesh, which must be finished and in place.

    Only quadrics change, and only if their material and their light need no UVs.
    """
    if not isinstance(mesh, Quadric) or needs_uvs(mesh.material) or needs_uvs(mesh.light):
        return mesh
    fields = {name: getattr(mesh, name) for name in _KEPT}
    if mesh.is_ball and (radius := _even_scale(with_start(mesh.to_world, mesh.motion))):
        motion = None if mesh.motion is None else mesh.motion @ np.linalg.inv(mesh.to_world)
        return Sphere(mesh.to_world[:3, 3], radius, motion=motion, **fields)
    cheaper = (mesh.light and mesh.lamp) or mesh.plain
    if not cheaper:
        return mesh
    return replace(cheaper, to_world=mesh.to_world, motion=mesh.motion, **fields)


def _scaled(vectors: NDArray[Any] | None, signs: tuple[int, ...]) -> NDArray[Any] | None:
    return None if vectors is None else arrays.store(vectors * np.array(signs, np.int8), vectors)


def _even_scale(keys: NDArray[np.float64]) -> float | None:
    """The one scale of all the keys, along all axes."""
    scales = sorted(np.linalg.svd(keys[:, :3, :3], compute_uv=False).ravel().tolist())
    least = scales[0]
    middle = scales[len(scales) // 2]
    most = scales[-1]
    is_even = most - least <= ROUND * most
    return middle if is_even and 1 / MAX_COORDINATE <= middle <= MAX_COORDINATE else None


def needs_uvs(root: Declared | None) -> bool:
    """Or tangents, which follow them."""
    seen = set[int]()
    waiting: list[Any] = [root]
    while waiting:
        if id(each := waiting.pop()) in seen:
            continue
        seen.add(id(each))
        match each:
            case ImageTexture() | Coordinates(kind="uv"):
                return True
            case Material() if _has_grain(each):
                return True
            case Mapped():
                waiting.append(each.uvs)
            case Declared() if not isinstance(each, Projected):
                waiting += [part for part in vars(each).values() if type(part) not in _PLAIN]
            case tuple():
                waiting += each
    return False


def _has_grain(material: Material) -> bool:
    names = "normal_map", "clearcoat_normal_map", "height_map", "anisotropy"
    return any(getattr(material, name, None) for name in names)

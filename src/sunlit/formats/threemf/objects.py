"""A 3MF object's triangles and beams, with their colours and textures."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.formats.assets import is_usable_image
from sunlit.formats.models import WholeFile, machined
from sunlit.formats.text.names import printable
from sunlit.scene.color import decode_srgb
from sunlit.scene.materials import Diffuse
from sunlit.scene.shapes import Curves, Mesh, unwelded
from sunlit.scene.textures import EncodedImage, ImageTexture

_WRAPS = {0: "repeat", 1: "mirror"}  # By the library's numbers.
_NEAREST = 2
_BEAM = np.dtype([("ends", "u4", 2), ("radii", "f8", 2), ("caps", "i4", 2)])


class Objects:
    """The library gives lists of C structures, whose bytes are joined into arrays."""

    def __init__(self, model: Any, place: WholeFile) -> None:
        self._model = model
        self._place = place
        self._image = functools.cache(self._read_image)

    def shapes(self, source: Any) -> Iterator[Mesh | Curves]:
        positions = np.frombuffer(b"".join(source.GetVertices()), np.float32).reshape(-1, 3)
        if len(beams := np.frombuffer(b"".join(source.BeamLattice().GetBeams()), _BEAM)):
            yield Curves(positions[beams["ends"]], beams["radii"])
        if len(triangles := np.frombuffer(b"".join(source.GetTriangleIndices()), np.int32)):
            rows = np.frombuffer(b"".join(source.GetAllTriangleProperties()), np.uint32)
            mesh = machined(Mesh(positions.astype(float), triangles.reshape(-1, 3)))
            yield from self._painted(mesh, rows.reshape(-1, 4)[:, 0], rows.reshape(-1, 4)[:, 1:])

    def _painted(self, mesh: Mesh, groups: NDArray[Any], ids: NDArray[Any]) -> Iterator[Mesh]:
        """One mesh for each texture, and one for the rest. A triangle's `ids` are in its group."""
        colors = np.full((*ids.shape, 3), Diffuse().albedo, np.float32)
        is_plain = np.ones(len(groups), bool)
        for number in np.unique(groups[groups > 0]).tolist():
            chosen = groups == number
            used, places = np.unique(ids[chosen], return_inverse=True)
            group, used_ids = self._top_layer(self._model.GetResourceByID(number), used.tolist())
            if not hasattr(group, "GetTex2Coord"):
                colors[chosen] = _colors(group, used_ids)[places]
            elif texture := self._image(group.GetTexture2D().GetResourceID()):
                is_plain &= ~chosen
                uvs = np.frombuffer(b"".join(map(group.GetTex2Coord, used_ids))).reshape(-1, 2)
                part = replace(mesh, triangles=mesh.triangles[chosen], material=Diffuse(texture))
                yield unwelded(part, uvs=uvs[places.ravel()])
        if not is_plain.any():
            return
        mesh = replace(mesh, triangles=mesh.triangles[is_plain])
        by_corner = colors[is_plain].reshape(-1, 3)
        if (by_corner != by_corner[0]).any():
            yield unwelded(mesh, colors=by_corner)
        else:
            yield replace(mesh, material=Diffuse(by_corner[0])) if groups.any() else mesh

    def _top_layer(self, group: Any, ids: list[int]) -> tuple[Any, list[int]]:
        if not hasattr(group, "GetMultiProperty"):
            return group, ids
        top = group.GetLayerCount() - 1
        layer = self._model.GetResourceByID(group.GetLayer(top).ResourceID)
        room = [0] * (top + 1)
        return layer, [group.GetMultiProperty(each, room)[top] for each in ids]

    def _read_image(self, number: int) -> ImageTexture | None:
        texture = self._model.GetTexture2DByID(number)
        attachment = texture.GetAttachment()
        name = printable(PurePosixPath(attachment.GetPath()).name)
        image = EncodedImage(bytes(attachment.WriteToBuffer()), name)
        if not is_usable_image(image, self._place):
            return None
        wrap_u, wrap_v = (_WRAPS.get(each, "clamp") for each in texture.GetTileStyleUV())
        return ImageTexture(image, "srgb", (wrap_u, wrap_v), texture.GetFilter() == _NEAREST)


def _colors(group: Any, ids: list[int]) -> NDArray[Any]:
    """Alpha is ignored, since some writers leave it at 0."""
    if hasattr(group, "GetComposite"):
        return np.array([_mixture(group, each) for each in ids])
    read = group.GetColor if hasattr(group, "GetColor") else group.GetDisplayColor
    stored = np.frombuffer(b"".join(map(read, ids)), np.uint8).reshape(-1, 4)
    return decode_srgb(stored[:, :3] / 255)


def _mixture(group: Any, number: int) -> NDArray[Any]:
    shares = group.GetComposite(number)
    colors = _colors(group.GetBaseMaterialGroup(), [each.PropertyID for each in shares])
    weights = np.array([each.MixingRatio for each in shares])
    return np.asarray(np.average(colors, axis=0, weights=weights if weights.any() else None))

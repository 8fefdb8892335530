"""COLLADA's common profile, from the properties that Assimp makes of it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np

from sunlit.formats.assets import AssetResolver, is_usable_image
from sunlit.formats.assimp import Finish
from sunlit.formats.image_kinds import matte, relief
from sunlit.formats.models import WholeFile, phong_gloss
from sunlit.formats.text.names import printable
from sunlit.scene.checks import MAX_RADIANCE
from sunlit.scene.color import decode_srgb
from sunlit.scene.textures import EncodedImage, ImageTexture

# Assimp's numbers for the kinds of texture, for ways to wrap them, and for shading models.
_DIFFUSE = 1
_SPECULAR = 2
_EMISSIVE = 4
_NORMALS = 6
_OPACITY = 8
_WRAPS = {1: "clamp", 2: "mirror"}
_LAMBERT = 2
_CONSTANT = 9

_BLACK = 0.0, 0.0, 0.0


class Materials:
    """It takes the images out of the document, which is left with their numbers in their place."""

    def __init__(self, root: Element, place: WholeFile) -> None:
        self._place = place
        self._assets = AssetResolver(place.path)
        self._is_srgb = "sketchup" in root.findtext(".//authoring_tool", "").lower()
        self._images: dict[str, str | EncodedImage] = {}
        for number, image in enumerate(root.iter("image")):
            self._images[str(number)] = _take_source(image, str(number), place)

    def finish(self, source: Mapping[str, Any]) -> Finish:
        shared = {"name": printable(source.get("NAME", "")), "opacity": self._opacity(source)}
        radiance = self._color(source, "EMISSIVE", _EMISSIVE, MAX_RADIANCE)
        if source.get("SHADING_MODEL") == _CONSTANT:
            return Finish(self._color(source, "EMISSIVE", _EMISSIVE), shared, is_unlit=True)
        if _EMISSIVE in source["TEXTURES"] and not self._image(source, _EMISSIVE):
            radiance = _BLACK  # Without its mask, the whole mesh would glow.
        highlight = self._color(source, "SPECULAR", _SPECULAR)
        gloss = phong_gloss(highlight, np.nan_to_num(source.get("SHININESS", 0)))
        if source.get("SHADING_MODEL") == _LAMBERT:
            gloss = None
        color = self._color(source, "DIFFUSE", _DIFFUSE)
        return Finish(color, shared | self._relief(source), gloss, radiance)

    def _color(self, source: Mapping[str, Any], name: str, kind: int, high: float = 1) -> Any:
        if image := self._image(source, kind):
            return _texture(image, source, "auto")
        color = np.nan_to_num(source.get(f"COLOR_{name}", _BLACK)[:3]).clip(0, high)
        return tuple((decode_srgb(color) if self._is_srgb else color).tolist())

    def _opacity(self, source: Mapping[str, Any]) -> Any:
        """Many writers give 0 for an opaque material, and none means an invisible one."""
        if image := self._image(source, _OPACITY):
            is_color_too = image == self._image(source, _DIFFUSE)
            return matte(image, _texture(image, source, "linear"), is_color_too) or 1
        return float(np.nan_to_num(source.get("OPACITY", 1)).clip(0, 1)) or 1

    def _relief(self, source: Mapping[str, Any]) -> dict[str, Any]:
        image = self._image(source, _NORMALS)
        return relief(image, _texture(image, source, "linear")) if image else {}

    def _image(self, source: Mapping[str, Any], kind: int) -> Path | EncodedImage | None:
        if not (names := source["TEXTURES"].get(kind)):
            return None
        image = self._images.get(names[0], names[0])
        if isinstance(image, str):
            # Not every exporter encodes the percent signs in a name.
            name = image if self._assets.find(image, ()) else unquote(image)
            return self._assets.image(name.removeprefix("file:"), self._place)
        return image if is_usable_image(image, self._place) else None


def _take_source(image: Element, number: str, place: WholeFile) -> str | EncodedImage:
    """COLLADA 1.5 wraps a name in <ref>, and has <hex> for 1.4's <data>."""
    digits = image.findtext("data") or image.findtext("init_from/hex")
    is_wrapped = image.find("init_from/*") is not None
    uri = image.findtext("init_from/ref" if is_wrapped else "init_from", "").strip()
    image[:] = [stand_in := Element("init_from")]
    stand_in.text = number
    if not digits:
        return uri
    name = printable(image.get("name") or image.get("id", "image"))
    try:
        return EncodedImage(bytes.fromhex(digits), name)
    except ValueError:
        raise place.error(f"the data of the image {name} is damaged") from None


def _texture(image: Path | EncodedImage, source: Mapping[str, Any], space: str) -> ImageTexture:
    wrap_u, wrap_v = (_WRAPS.get(source.get(f"MAPPINGMODE_{x}_BASE", 0), "repeat") for x in "UV")
    return ImageTexture(image, space, (wrap_u, wrap_v))

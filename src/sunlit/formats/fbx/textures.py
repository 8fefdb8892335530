"""An FBX file's images, embedded or beside it, and how they lie on the UVs."""

import base64
import math
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from sunlit.errors import SceneError
from sunlit.formats.assets import IMAGE_SUFFIXES, AssetResolver, is_usable_image
from sunlit.formats.fbx.objects import Document, Object
from sunlit.formats.models import WholeFile
from sunlit.formats.text.names import printable
from sunlit.scene.textures import EncodedImage, ImageTexture, Texture, UvTransform

_WRAPPERS = "LayeredTexture", "Texture"
_MAX_WRAPPERS = 8


class Map(NamedTuple):
    image: Path | EncodedImage
    settings: Object
    is_from_blender: bool

    def texture(self, colorspace: str) -> Texture:
        settings = self.settings
        wrap_u, wrap_v = ("clamp" if settings.number(f"WrapMode{x}", 0) else "repeat" for x in "UV")
        image = ImageTexture(self.image, colorspace, (wrap_u, wrap_v))
        across, along, _ = settings.numbers("Scaling", (1, 1, 1))
        right, up, _ = settings.numbers("Translation", (0, 0, 0))
        angle = settings.numbers("Rotation", (0, 0, 0))[2]
        if self.is_from_blender:  # It writes the inverse of these, and in radians.
            across = 1 / (across or 1)
            along = 1 / (along or 1)
            angle = -math.degrees(angle)
        if (across, along, right, up, angle) == (1, 1, 0, 0, 0):
            return image
        return UvTransform(image, (across, along), angle, (right, up))


class Textures:
    """Gives one source for each image, so that it is decoded once."""

    def __init__(self, document: Document, place: WholeFile) -> None:
        self._place = place
        self._is_from_blender = document.is_from_blender
        self._assets = AssetResolver(place.path)
        self._sources: dict[Object, Path | EncodedImage | None] = {}
        # Of the videos that name one file, only the first holds its content.
        self._embedded = {
            name: video
            for video in document.all("Video")
            if any(map(_is_filled, video.record.child("Content").values))
            for name in _file_names(video)
        }

    def find(self, source: Object) -> Map | None:
        """Layers and a renderer's own nodes are searched for their first image."""
        for _ in range(_MAX_WRAPPERS):
            if names := _file_names(source, *source.sources("Video")):
                image = self._image(names)
                return Map(image, source, self._is_from_blender) if image else None
            if not (inner := [each for _, each in source.inputs if each.kind in _WRAPPERS]):
                break
            source = inner[0]
        self._place.warn(f"{source} has no image, and is left out")
        return None

    def _image(self, names: list[str]) -> Path | EncodedImage | None:
        video = next(filter(None, map(self._embedded.get, names)), None)
        if video is None:
            found = (each for each in names if self._assets.find(each, IMAGE_SUFFIXES))
            return self._assets.image(next(found, names[0]), self._place)
        if video not in self._sources:
            image = EncodedImage(_content(video), printable(PureWindowsPath(names[0]).name))
            self._sources[video] = image if is_usable_image(image, self._place) else None
        return self._sources[video]


def _file_names(*owners: Object) -> list[str]:
    keys = "RelativeFilename", "FileName", "Filename"
    return [name for key in keys for each in owners if (name := each.record.value(key, ""))]


def _is_filled(value: object) -> bool:
    return isinstance(value, bytes | str) and bool(value)


def _content(video: Object) -> bytes:
    """The ASCII form has it in Base64, in any number of pieces."""
    pieces = filter(_is_filled, video.record.child("Content").values)
    try:
        return b"".join(base64.b64decode(x) if isinstance(x, str) else x for x in pieces)
    except ValueError as error:
        raise SceneError(f"{video}: its content is damaged ({error})") from None

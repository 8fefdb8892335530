"""Images, samplers and texture transforms."""

import math
from pathlib import Path

from sunlit.files.sources import blaming
from sunlit.formats.assets import is_usable_image
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.storage import Storage, embedded_bytes
from sunlit.scene.textures import EncodedImage, ImageTexture, Texture, UvTransform

_REPEAT = 10497
_NEAREST = 9728
_WRAPS = {_REPEAT: "repeat", 33071: "clamp", 33648: "mirror"}
# By first bytes, as `mimeType` is often wrong.
_SUFFIXES = {b"\xff\xd8": ".jpg", b"RI": ".webp", b"\xabK": ".ktx2"}
_FORMATS = "EXT_texture_webp", "KHR_texture_basisu"


class Images:
    """Gives one source for each image, so that it is decoded once."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._sources: dict[Entry, Path | EncodedImage | None] = {}

    def of(self, texture: Entry) -> Path | EncodedImage | None:
        for owner in texture, *map(texture.extension, _FORMATS):
            if "source" in owner:
                if (image := owner.target("source", "images")) not in self._sources:
                    self._sources[image] = self._read(image)
                return self._sources[image]
        texture.warn("it has no image in a supported format, and is left out")
        return None

    def _read(self, image: Entry) -> Path | EncodedImage | None:
        is_stored = "bufferView" in image
        content = bytes(self._storage.view(image)) if is_stored else embedded_bytes(image)
        if content is None:
            return self._storage.assets.image(self._storage.file_name(image), image)
        self._storage.reserve(len(content) if is_stored else 0, image)
        suffix = _SUFFIXES.get(content[:2], ".png")
        encoded = EncodedImage(content, (image.name or image.place).removesuffix(suffix) + suffix)
        return encoded if is_usable_image(encoded, image) else None


class Slots:
    """The textures of one material, which may use any two UV sets."""

    def __init__(self, images: Images, first_uv_set: int = 0) -> None:
        self.asked: dict[int, None] = {}  # The UV sets, in order.
        self._first = first_uv_set
        self._images = images

    @property
    def uv_sets(self) -> tuple[int, ...]:
        """The file's numbers for the mesh's `uvs` and, if they are needed, `second_uvs`."""
        return tuple({self._first: None} | self.asked)[:2]

    def read(self, owner: Entry, key: str, colorspace: str) -> Texture | None:
        if key not in owner or "index" not in (slot := owner.child(key)):
            return None
        texture = slot.target("index", "textures")
        if (source := self._images.of(texture)) is None:
            return None
        sampler = texture.optional_target("sampler", "samplers")
        wrap_u, wrap_v = (sampler.choice(key, _WRAPS, _REPEAT) for key in ("wrapS", "wrapT"))
        is_nearest = sampler.values.get("magFilter") == _NEAREST
        transform = slot.extension("KHR_texture_transform")
        uv_set = self._uv_set(transform if "texCoord" in transform else slot)
        image = ImageTexture(source, colorspace, (wrap_u, wrap_v), is_nearest, uv_set, str(slot))
        return _transformed(image, transform) if transform else image

    def _uv_set(self, user: Entry) -> int:
        number = user.integer("texCoord", 0)
        self.asked[number] = None
        return int(number != self._first)


def _transformed(image: ImageTexture, transform: Entry) -> Texture:
    """The same transform, between flips of v. They keep its angle, and move its offset."""
    right, down = transform.numbers("offset", (0, 0))
    across, along = transform.numbers("scale", (1, 1))
    angle = transform.number("rotation", 0)
    offset = right + along * math.sin(angle), 1 - down - along * math.cos(angle)
    with blaming(transform):
        return UvTransform(image, (across, along), math.degrees(angle), offset)

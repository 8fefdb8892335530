"""The digests in checkpoints of format version 1, where they differ from today's."""

from dataclasses import MISSING
from typing import Any

from sunlit.rendering.checkpoints.content import Digests, Kind, kind_of, sha256

_HASHED_AT_DEFAULT = {
    "Camera": ("filter", "to_world"),
    "Mesh": ("material", "to_world"),
    "PointCloud": ("material", "to_world"),
    "Polyhedron": ("material",),
    "Sphere": ("center", "material"),
}


class Version1Digests(Digests):
    def __init__(self, current: Digests) -> None:
        super().__init__(current.files)
        self._current = current

    def _of_array(self, array: Any) -> bytes:
        return self._current.of(array)  # Meshes are large, and have been hashed already.

    def _of_sequence(self, items: Any) -> bytes:
        return sha256(b"list", *map(self.of, items))

    def _kind(self, cls: type) -> Kind:
        tag, fields = kind_of(cls)
        always = _HASHED_AT_DEFAULT.get(tag, ())
        return Kind(
            tag,
            [
                each._replace(default=MISSING) if each.stored_name in always else each
                for each in fields
            ],
        )

"""What decides a render's samples, in a form that stays the same from one release to the next.

Hashes are of the scene as it is described, not as it is packed. Fields at their defaults are left
out, so a new field changes no hash. Files count by their contents, wherever they lie.
"""

import dataclasses
import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from sunlit.images.udim import find_tiles
from sunlit.scene.camera import Camera
from sunlit.scene.scene import Scene

_LABELS = {"name", "origin", "depth"}
_SMALL_ARRAY = 16


def identify(scene: Scene, camera: Camera, shrunk_to: float | None) -> dict[str, Any]:
    """Plain data, by the name that a message gives each part. The seed is not among them."""
    digest = _Digests().of
    return {
        "objects, materials and textures": digest([scene.objects, scene.ground]).hex(),
        "lights and environment": digest([scene.lights, scene.environment]).hex(),
        "width": camera.width,
        "height": camera.height,
        "camera and filter": digest(camera).hex(),
        "integrator": scene.integrator,
        "max depth": scene.max_depth,
        "regularization": scene.regularization,
        "transparency": bool(scene.transparent),
        "texture memory": shrunk_to,
    }


class _Digests:
    def __init__(self) -> None:
        self._known: dict[object, tuple[object, bytes]] = {}

    def of(self, value: Any) -> bytes:
        """Shared arrays, textures and files are hashed once."""
        if value is None or isinstance(value, str):
            return _hash(repr(value).encode())
        if isinstance(value, int | float | np.generic):
            return _hash(f"{float(value) + 0.0:.10g}".encode())
        key = value if isinstance(value, Path) else id(value)
        if key not in self._known:
            self._known[key] = value, self._compute(value)
        return self._known[key][1]

    def _compute(self, value: Any) -> bytes:
        if isinstance(value, bytes):
            return _hash(value)
        if isinstance(value, Path):
            if tiles := find_tiles(value):
                return self.of([*tiles.items()])
            with value.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
        if isinstance(value, np.ndarray):
            if value.size <= _SMALL_ARRAY and value.dtype == np.float64:
                # Transforms come from trigonometry, whose last digits differ between machines.
                exponent = np.frexp(np.abs(value).max(initial=0) * 1.1)[1]
                value = np.append(np.rint(np.ldexp(value, 42 - exponent)) + 0.0, exponent)
            return _hash(f"{value.dtype.str}{value.shape}".encode(), np.ascontiguousarray(value))
        if isinstance(value, list | tuple):
            return _hash(b"list", *map(self.of, value))
        parts = [type(value).__name__.encode()]
        for field in sorted(dataclasses.fields(value), key=lambda field: field.name):
            content = getattr(value, field.name)
            if field.name not in _LABELS and not _is_default(content, field.default):
                parts += [field.name.encode(), self.of(content)]
        return _hash(*parts)


def _is_default(value: Any, default: Any) -> bool:
    """One number or word also stands for a tuple of it."""
    items = (
        value if isinstance(value, tuple) and value and not isinstance(default, tuple) else [value]
    )
    plain = str, int, float, tuple, type(None)
    return all(isinstance(item, plain) and item == default for item in items)


def _hash(*parts: Any) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()

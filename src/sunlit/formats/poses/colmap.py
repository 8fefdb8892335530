"""The cameras of COLMAP's text model."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sunlit.errors import SceneError
from sunlit.files.sources import Location, blaming, quote
from sunlit.formats.poses.poses import Poses, read_bytes, warn_of_distortion
from sunlit.scene import transforms
from sunlit.scene.camera import Camera
from sunlit.scene.motion import rotation_matrices

# How many focal lengths a model has before its principal point, and how many coefficients after.
_MODELS = {
    "SIMPLE_PINHOLE": (1, 0),
    "PINHOLE": (2, 0),
    "SIMPLE_RADIAL": (1, 1),
    "RADIAL": (1, 2),
    "OPENCV": (2, 4),
    "FULL_OPENCV": (2, 8),
}
_IMAGE = "IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME"


def read_colmap(path: Path) -> Poses:
    """From any file of the model. The cameras come in the order of their images' numbers."""
    lenses = _read_lenses(path.with_name("cameras.txt"))
    if path.name in ("cameras.txt", "points3D.txt"):
        path = path.with_name("images.txt")
    cameras = {}
    follows_image = False
    for place, words in _lines(path):
        # An image's line is followed by that of its points, which is often blank or left out.
        if follows_image and _lists_points(words):
            follows_image = False
            continue
        with blaming(place):
            number, camera = _image(words, lenses)
            if number in cameras:
                raise SceneError(f"there is already an image {number}")
        cameras[number] = camera
        follows_image = True
    return Poses(tuple(cameras[number] for number in sorted(cameras)))


def _lines(path: Path) -> Iterator[tuple[Location, list[str]]]:
    for number, line in enumerate(read_bytes(path).decode("utf-8-sig", "replace").splitlines(), 1):
        if (words := line.split()) and not words[0].startswith("#"):
            yield Location(path, number), words


def _lists_points(words: list[str]) -> bool:
    """Triples of numbers, where an image's line has ten words or ends in a name."""
    return len(words) % 3 == 0 and words[-1].lstrip("-").isdigit()


def _read_lenses(path: Path) -> dict[int, Camera]:
    lenses = {}
    is_distorted = False
    for place, words in _lines(path):
        with blaming(place):
            if len(words) < 2 or words[1] not in _MODELS:
                raise SceneError(f"expected a number, and then one of {', '.join(_MODELS)}")
            focals, coefficients = _MODELS[words[1]]
            if len(words) != (count := 6 + focals + coefficients):
                raise SceneError(f"a {words[1]} camera has {count} words, not {len(words)}")
            number, width, height = map(_integer, [words[0], *words[2:4]])
            values = [*map(_real, words[4:])]
            # Its first pixel's centre is at 0.5, and OpenCV's is at 0.
            cx, cy = np.subtract(values[focals : focals + 2], 0.5)
            k: Any = [[values[0], 0, cx], [0, values[focals - 1], cy], [0, 0, 1]]
            lenses[number] = Camera.from_intrinsics(k, transforms.identity(), width, height)
            is_distorted |= any(values[focals + 2 :])
    if is_distorted:
        warn_of_distortion(path)
    return lenses


def _image(words: list[str], lenses: dict[int, Camera]) -> tuple[int, Camera]:
    if len(words) < len(_IMAGE.split()):
        raise SceneError(f"expected {_IMAGE}")
    w, x, y, z, *shift = map(_real, words[1:8])
    if (lens := lenses.get(_integer(words[8]))) is None:
        raise SceneError(f"cameras.txt has no camera {words[8]}")
    if not abs((length := np.linalg.norm([w, x, y, z])) - 1) < 0.01:
        raise SceneError(f"the quaternion has a length of {length:g}, not 1")
    pose = transforms.identity()
    pose[:3, :3] = rotation_matrices(np.array([[x, y, z, w]]) / length)[0].T
    pose[:3, 3] = -pose[:3, :3] @ shift
    return _integer(words[0]), replace(lens, to_world=pose @ lens.to_world)


def _integer(word: str) -> int:
    if not (word.isascii() and word.isdigit() and len(word) < 20):
        raise SceneError(f"{quote(word)} is not a whole number")
    return int(word)


def _real(word: str) -> float:
    try:
        value = float(word)
    except ValueError:
        raise SceneError(f"{quote(word)} is not a number") from None
    if not abs(value) < 1e30:
        raise SceneError(f"{quote(word)} is out of range")
    return value

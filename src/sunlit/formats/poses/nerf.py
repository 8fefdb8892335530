"""NeRF's `transforms.json`, with the keys that instant-ngp and nerfstudio have added."""

import json
import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sunlit.errors import SceneError
from sunlit.files.sources import Location, blaming, quote
from sunlit.formats.poses.poses import Poses, Setting, read_bytes, warn_of_distortion
from sunlit.scene import checks
from sunlit.scene.camera import MAX_IMAGE_SIDE, Camera
from sunlit.scene.transforms import affine

SPLITS = "train", "val", "test"
SIDE = 800
"""Of the pictures of NeRF's synthetic scenes, whose files give no size."""
ORTHOGRAPHIC = "ORTHOGRAPHIC"

_PINHOLES = "SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV", "FULL_OPENCV"
_OTHER_LENSES = "is_fisheye", "latlong", "equirectangular", "ftheta_p0", "orthographic"
_DISTORTION = "k1", "k2", "k3", "k4", "p1", "p2"
_FOCAL_KEYS = "fl_x", "fl_y", "camera_angle_x", "camera_angle_y", "x_fov", "y_fov"

_positive = checks.number(0, exclusive=True)
_finite = checks.number(exclusive=True)
_matrix = checks.array(np.float64, None, 4, limit=checks.MAX_COORDINATE)


def read_transforms(path: Path) -> Poses:
    document = _parse(path)
    cameras = []
    is_distorted = False
    for index, frame in enumerate(document["frames"]):
        with blaming(f"{path}: frames[{index}]"):
            keys = _keys_of(frame, document)
            cameras.append(_camera(keys))
            is_distorted |= any(map(keys.get, _DISTORTION))
    if is_distorted:
        warn_of_distortion(path)
    return Poses(tuple(cameras), _setting(document))


def _parse(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(read_bytes(path))
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno}: {error.msg}"
        raise Location(path, error.lineno).error(cause) from None
    except (RecursionError, ValueError):
        raise SceneError(f"{path}: not JSON in Unicode, or nested too deeply") from None
    if not (isinstance(document, dict) and isinstance(document.get("frames"), list)):
        raise SceneError(f'{path}: expected a JSON object with a list of "frames"')
    return document


def _setting(document: Mapping[str, Any]) -> Setting | None:
    if "normalization" in document:
        return Setting(True, "z" if document.get("up") == [0, 0, 1] else "y")
    return Setting(False) if "stamp" in document else None


def _keys_of(frame: Any, document: Mapping[str, Any]) -> dict[str, Any]:
    """A frame's own keys come before the file's, and so does its focal length in any form."""
    checks.instance_of(dict, "an object")("a frame", frame)
    shadowed = _FOCAL_KEYS if any(frame.get(key) is not None for key in _FOCAL_KEYS) else ()
    shared = {key: value for key, value in document.items() if key not in shadowed}
    return {
        key: value for each in (shared, frame) for key, value in each.items() if value is not None
    }


def _camera(keys: Mapping[str, Any]) -> Camera:
    model = str(keys.get("camera_model", "PINHOLE")).upper()
    if model not in (*_PINHOLES, ORTHOGRAPHIC) or any(map(keys.get, _OTHER_LENSES)):
        lens = next(filter(keys.get, _OTHER_LENSES), model)
        raise SceneError(f"the lens {quote(lens)} is not a pinhole: one of {', '.join(_PINHOLES)}")
    width, height = _size(keys)
    fx = _focal_length(keys, "x", width) or _focal_length(keys, "y", height)
    fy = _focal_length(keys, "y", height) or fx
    if fx is None:
        raise SceneError("it has no camera_angle_x or fl_x")
    cx = _finite("cx", keys.get("cx", width / 2))
    cy = _finite("cy", keys.get("cy", height / 2))
    rows = _matrix("transform_matrix", keys.get("transform_matrix"))
    pose = affine("transform_matrix", np.vstack([rows, (0, 0, 0, 1)]) if len(rows) == 3 else rows)
    if model == ORTHOGRAPHIC and "ortho_width" not in keys:
        raise SceneError("it is orthographic, but has no ortho_width")
    k: Any = [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]
    camera = Camera.from_intrinsics(k, pose, width, height, "opengl")
    if "ortho_width" in keys:
        return replace(camera, fov=Camera.fov, ortho_width=keys["ortho_width"])
    return camera


def _size(keys: Mapping[str, Any]) -> tuple[int, int]:
    if "w" not in keys and "h" not in keys and keys.keys().isdisjoint(["fl_x", "fl_y", "cx", "cy"]):
        return SIDE, SIDE
    sides = []
    for key in "w", "h":
        if key not in keys:
            raise SceneError(f"it has lengths in pixels, but no {key}")
        side = checks.number(1, MAX_IMAGE_SIDE)(key, keys[key])  # instant-ngp writes 1920.0.
        sides.append(round(side))
    return sides[0], sides[1]


def _focal_length(keys: Mapping[str, Any], axis: str, pixels: int) -> float | None:
    span = "ortho_width" if axis == "x" else "ortho_height"
    if span in keys:
        return float(pixels / _positive(span, keys[span]))
    if (key := f"fl_{axis}") in keys:
        return float(_positive(key, keys[key]))
    for key, half_turn in (f"camera_angle_{axis}", math.pi), (f"{axis}_fov", 180):
        if key in keys:
            angle = checks.number(0, half_turn, exclusive=True)(key, keys[key])
            return pixels / 2 / math.tan(angle / half_turn * math.pi / 2)
    return None

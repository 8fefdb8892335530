"""NeRF's `transforms.json` and its splits, with the keys that instant-ngp and nerfstudio read."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

from sunlit.formats.poses.nerf import ORTHOGRAPHIC, SPLITS
from sunlit.jobs.datasets.spaces import Ball
from sunlit.scene.camera import Camera

Json: TypeAlias = dict[str, Any]
T = TypeVar("T")

_NGP_SCALE = 0.33  # What instant-ngp makes of a unit of NeRF's scenes, in its own unit cube.
_MAX_AABB_SCALE = 16  # The most that all its releases take.


def lens_keys(camera: Camera) -> Json:
    """An orthographic camera has no focal length, so that no tool takes it for a pinhole."""
    (fx, _, cx), (_, fy, cy), _ = camera.intrinsics("opengl").tolist()
    half_width, half_height = camera.half_size()
    lens = {
        "camera_model": "PINHOLE",
        "camera_angle_x": 2 * math.atan(half_width),
        "camera_angle_y": 2 * math.atan(half_height),
        "fl_x": fx,
        "fl_y": fy,
    }
    if camera.ortho_width is not None:
        lens = {
            "camera_model": ORTHOGRAPHIC,
            "ortho_width": 2 * half_width,
            "ortho_height": 2 * half_height,
        }
    return lens | {"cx": cx, "cy": cy, "w": camera.width, "h": camera.height}


def box_keys(model: Ball, reach: float) -> Json:
    """They put the model in instant-ngp's cube, and its box around all within `reach` of it."""
    scale = _NGP_SCALE / model.radius
    side = min(max(2 * reach * scale, 1), _MAX_AABB_SCALE)
    return {
        "aabb_scale": 2 ** math.ceil(math.log2(side)),
        "scale": scale,
        "offset": (0.5 - scale * model.centre).round(12).tolist(),
    }


def with_all_splits(parts: Mapping[str, Sequence[T]]) -> dict[str, Sequence[T]]:
    """Parsers fail on a split that is absent or empty, so another's views stand in for it."""
    held_out = parts.get("val") or parts.get("test") or parts["train"][:1]
    return {split: parts.get(split) or held_out for split in SPLITS}


def split_document(header: Json, frames: Sequence[Json]) -> Json:
    """Its readers add ".png" to each path."""
    step = 2 * math.pi / len(frames)  # NeRF's own files have it, though nothing reads it.
    own = [
        each | {"file_path": each["file_path"].removesuffix(".png"), "rotation": step}
        for each in frames
    ]
    return header | {"frames": own}

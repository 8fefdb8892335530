"""glTF's cameras, which look along their node's -Z."""

import math
from typing import Any

from sunlit.errors import SceneError
from sunlit.formats.gltf.entries import Entry
from sunlit.scene.camera import Camera
from sunlit.scene.transforms import Matrix, look_at, translate

_LONG_SIDE = 800
_DEFAULT_ASPECT = 4 / 3


def read_camera(node: Entry, to_world: Matrix) -> Camera | None:
    """A node's camera. One that cannot take a picture is skipped with a warning."""
    camera = node.target("camera", "cameras")
    is_orthographic = camera.choice("type", {"perspective": False, "orthographic": True})
    lens = camera.child(camera.text("type"))
    fields: dict[str, Any] = {
        "near": max(lens.number("znear", 0), 0),
        "far": lens.number("zfar", 0) or math.inf,
    }
    if is_orthographic:
        half_width = abs(lens.number("xmag"))
        half_height = abs(lens.number("ymag"))
        aspect = half_width / half_height if half_height else 0
        fields["ortho_width"] = 2 * half_width
    else:
        aspect = lens.number("aspectRatio", 0)
        fields |= {"fov": math.degrees(lens.number("yfov")), "fov_axis": "y"}
    aspect = aspect if aspect > 0 else _DEFAULT_ASPECT
    width, height = (max(1, round(_LONG_SIDE * min(1, each))) for each in (aspect, 1 / aspect))
    _, up, back, position = to_world[:3].T
    try:
        pose = translate(position) @ look_at((0, 0, 0), -back, up)  # The node's scale is ignored.
        return Camera(pose, width=width, height=height, **fields)
    except SceneError as error:
        camera.warn(f"this camera is skipped: {error}")
        return None

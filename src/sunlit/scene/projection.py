"""Between the world's points and a camera's pixels, whose centres are at whole numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.scene.camera import Camera
from sunlit.scene.faces import Points


def transformed(matrix: NDArray[Any], points: NDArray[Any]) -> Points:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def project(camera: Camera, points: NDArray[Any]) -> tuple[Points, NDArray[np.float64]]:
    """The column and row of each point, and its depth. Behind a lens, only the depth holds."""
    local = transformed(np.linalg.inv(camera.at().pose()), points)
    screen = local[..., :2]
    depths = local[..., 2]
    if camera.ortho_width is None:
        screen = screen / np.where(depths > 0, depths, np.inf)[..., None]
    k = camera.intrinsics()
    return screen * k.diagonal()[:2] + k[:2, 2], depths


def lift(camera: Camera, pixels: NDArray[Any], depths: NDArray[Any]) -> Points:
    """The points that `project` takes to these columns and rows, at these depths."""
    k = camera.intrinsics()
    screen = (pixels - k[:2, 2]) / k.diagonal()[:2]
    if camera.ortho_width is None:
        screen = screen * depths[..., None]
    return transformed(camera.at().pose(), np.concatenate([screen, depths[..., None]], axis=-1))

"""The camera and the settings, which can change without packing the scene again."""

import math

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler.language import uint
from sunlit.kernels import buffers
from sunlit.kernels.buffers import Strategy, View
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.pack.filters import pack_filter
from sunlit.scene.camera import Camera
from sunlit.scene.scene import MAX_DEPTH, Scene

_STRATEGIES = {
    "path_mis": Strategy.MIS,
    "path_mats": Strategy.MATERIALS,
    "path_ems": Strategy.LIGHTS,
}


def pack_view(scene: Scene, origin: NDArray[np.float64]) -> View:
    return View(
        _pack_camera(scene.camera, origin),
        pack_filter(scene.camera.filter),
        uint(scene.seed),
        MAX_DEPTH if scene.max_depth is None else scene.max_depth,
        _STRATEGIES[scene.integrator],
    )


def _pack_camera(camera: Camera, origin: NDArray[np.float64]) -> buffers.Camera:
    axes = camera.to_world[:3, :3].T
    axes = axes / np.linalg.norm(axes[2])  # Clipping distances are in the world's units.
    half_width = math.tan(math.radians(camera.fov) / 2)
    return buffers.Camera(
        Vec3(*(camera.to_world[:3, 3] - origin)),
        Frame(*(Vec3(*axis) for axis in axes)),
        Vec2(half_width, half_width * camera.height / camera.width),
        camera.width,
        camera.height,
        camera.near,
        camera.far if camera.far < 1e30 else math.inf,
    )

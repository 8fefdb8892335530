"""The camera and the settings, which can change without packing the scene again."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Flag, uint
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.kernels.transport import view as records
from sunlit.kernels.transport.view import PROBE, REGULARIZED, FilterCell, Quantity, Strategy, View
from sunlit.pack.filters import pack_filter
from sunlit.scene.camera import Camera
from sunlit.scene.scene import MAX_DEPTH, Scene

_STRATEGIES = {"path_mats": Strategy.MATERIALS, "path_ems": Strategy.LIGHTS}
_QUANTITIES = {"ao": Quantity.OPENNESS, "normals": Quantity.ABSOLUTE_NORMAL}


def pack_view(scene: Scene, camera: Camera, origin: NDArray[np.float64]) -> View:
    return View(
        _pack_camera(camera, origin),
        pack_filter(camera.filter),
        uint(scene.seed),
        MAX_DEPTH if scene.max_depth is None else scene.max_depth,
        _STRATEGIES.get(scene.integrator, Strategy.MIS),
        scene.integrator == "whitted",
        scene.regularization,
        scene.transparent,
        _QUANTITIES.get(scene.integrator, NONE),
    )


def view_flags(view: View) -> frozenset[Flag]:
    if view.quantity != NONE:
        return frozenset([PROBE])
    return frozenset([REGULARIZED] if view.regularization else [])


def through_pixel_centres(view: View) -> View:
    """The same view with no pixel filter and no lens."""
    centre = types.buffer_of(FilterCell, [FilterCell(0, 0, 1)])
    return replace(view, filter=centre, camera=replace(view.camera, aperture_radius=0))


def _pack_camera(camera: Camera, origin: NDArray[np.float64]) -> records.Camera:
    axes = camera.to_world[:3, :3].T
    axes = axes / np.linalg.norm(axes[2])  # Distances are in the world's units.
    half_width, half_height = camera.half_size()
    return records.Camera(
        Vec3(*(camera.to_world[:3, 3] - origin)),
        Frame(*(Vec3(*axis) for axis in axes)),
        Vec2(half_width, half_height),
        Vec2(2 * half_width * camera.shift[0], 2 * half_height * camera.shift[1]),
        camera.width,
        camera.height,
        camera.near,
        camera.far if camera.far < 1e30 else math.inf,
        camera.aperture_radius,
        camera.focus_distance or 1,
        camera.ortho_width is not None,
    )

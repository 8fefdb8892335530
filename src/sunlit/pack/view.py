"""The camera and the settings, which can change without packing the scene again."""

import math
from dataclasses import astuple, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.compiler import types
from sunlit.compiler.language import Buffer, Flag, uint
from sunlit.kernels.geometry.records import Key
from sunlit.kernels.materials.lobes import PHASE
from sunlit.kernels.maths.frames import Frame
from sunlit.kernels.maths.scalars import NONE
from sunlit.kernels.maths.vectors import Vec2, Vec3
from sunlit.kernels.media.records import GLOWING_MEDIA, LIT_STRETCHES, PANES, SHEETS
from sunlit.kernels.transport import view as records
from sunlit.kernels.transport.view import (
    CAMERA_MOTION,
    IMMERSED,
    PROBE,
    REGULARIZED,
    FilterCell,
    Quantity,
    Strategy,
    View,
)
from sunlit.pack.filters import pack_filter
from sunlit.pack.motion import pack_keys
from sunlit.pack.world import PackedScene
from sunlit.scene.camera import Camera
from sunlit.scene.motion import with_start
from sunlit.scene.scene import MAX_DEPTH, WHITE, Scene
from sunlit.scene.transforms import identity

_FILTER_REACH = 4  # Pixels past the edge of the picture.
_STRATEGIES = {"path_mats": Strategy.MATERIALS, "path_ems": Strategy.LIGHTS}
_QUANTITIES = {"ao": Quantity.OPENNESS, "normals": Quantity.ABSOLUTE_NORMAL}


def pack_view(scene: Scene, camera: Camera, packed: PackedScene) -> View:
    lens = _pack_camera(camera.at(), packed.origin)
    opens, closes = camera.exposure()
    keys = types.zeros(Key, 0)
    if camera.motion is not None:
        keys = Buffer(
            pack_keys(with_start(camera.to_world, camera.motion), identity(), packed.origin)
        )
    is_sky_hidden = not getattr(scene.environment, "visible", True)
    page = scene.page()
    return View(
        replace(lens, reach=_reach(lens, packed.solid_pieces, keys.array["pivot"])),
        pack_filter(camera.filter),
        uint(scene.seed),
        MAX_DEPTH if scene.max_depth is None else scene.max_depth,
        _STRATEGIES.get(scene.integrator, Strategy.MIS),
        scene.integrator != "auto",
        scene.integrator == "whitted",
        scene.regularization,
        page is not None,
        Vec3(*page or WHITE),
        page is not None and not is_sky_hidden,
        is_sky_hidden,
        _QUANTITIES.get(scene.integrator, NONE),
        Vec2(opens, closes - opens),
        keys,
    )


def view_flags(view: View, flags: frozenset[Flag]) -> frozenset[Flag]:
    """A scene's `flags`, as they are for this view."""
    if view.is_plain or view.quantity != NONE:
        flags -= {PANES, SHEETS}
    if len(view.keys):
        flags |= {CAMERA_MOTION}
    if view.camera.reach:
        flags |= {IMMERSED}
    if view.quantity not in (NONE, Quantity.ALBEDO, Quantity.NORMAL):
        flags -= {PHASE}  # These see through media, to the surface.
    if view.quantity != NONE:
        return flags - {GLOWING_MEDIA, LIT_STRETCHES} | {PROBE}
    return flags | {REGULARIZED} if view.regularization else flags


def through_pixel_centres(view: View) -> View:
    """The same view with no pixel filter and no lens, at the middle of the exposure."""
    centre = types.buffer_of(FilterCell, [FilterCell(0, 0, 1)])
    instant = Vec2(view.shutter.x + view.shutter.y / 2, 0)
    pinhole = replace(view.camera, aperture_radius=0)
    return replace(view, filter=centre, camera=pinhole, shutter=instant)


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
        reach=0,
    )


def _reach(camera: records.Camera, boxes: NDArray[Any], stops: NDArray[Any]) -> float:
    """The longest diagonal of the `boxes` in which a ray may start. It may move through `stops`."""
    half = np.abs(astuple(camera.half_size)) + np.abs(astuple(camera.shift))
    half *= 1 + 2 * _FILTER_REACH / np.array([camera.width, camera.height])
    half = half * (1 if camera.is_orthographic else camera.near) + camera.aperture_radius
    axes = np.array(astuple(camera.axes))
    centre = astuple(camera.position) + camera.near * axes[2]
    spread = half @ np.abs(axes[:2])
    if len(stops):  # Then it may face any way.
        centre = (stops.min(axis=0) + stops.max(axis=0)) / 2
        spread = np.ptp(stops, axis=0) / 2 + np.linalg.norm(spread) + camera.near
    lower, upper = boxes.swapaxes(0, 1)
    is_near = ((lower <= centre + spread) & (upper >= centre - spread)).all(axis=1)
    return float(np.linalg.norm((upper - lower)[is_near], axis=1).max(initial=0))

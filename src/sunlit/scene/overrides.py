"""Settings given beside a scene, which take the place of its own."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np

from sunlit.errors import FieldError
from sunlit.scene import checks
from sunlit.scene.camera import FILTERS, MAX_IMAGE_SIDE, Camera, PixelFilter
from sunlit.scene.checks import Color, Triple
from sunlit.scene.framing import DEFAULT_CAMERA, Outline
from sunlit.scene.scene import Scene, framed_objects
from sunlit.scene.transforms import look_at

_side = checks.optional(checks.integer(1, MAX_IMAGE_SIDE))
_SCENE_FIELDS = (
    "spp",
    "seed",
    "max_depth",
    "integrator",
    "transparent",
    "background",
    "view",
    "camera",
)


class Overrides(TypedDict, total=False):
    """`None` keeps the scene's own. A width or a height alone keeps the picture's shape.

    `angles` frames the objects from so many degrees to the right of the front, and above the
    horizon. `zoom` magnifies the picture.

    `crop` is the left, top, width and height of the part to render, in pixels of the whole picture.
    """

    spp: int | None
    seed: int | None
    max_depth: int | None
    integrator: str | None
    transparent: bool | None
    background: Color | None
    view: str | None
    camera: Camera | None
    width: int | None
    height: int | None
    filter: str | PixelFilter | None
    fov: float | None
    look_from: Triple | None
    look_at: Triple | None
    angles: tuple[float, float] | None
    zoom: float | None
    crop: Sequence[int] | None


def override(
    scene: Scene, outline: Callable[[], Outline] | None = None, /, **overrides: Unpack[Overrides]
) -> tuple[Scene, Camera]:
    """The scene with these settings, and its camera, which frames the objects if it had none."""
    if unknown := overrides.keys() - Overrides.__annotations__.keys():
        raise TypeError(f"unknown setting {min(unknown)!r}")
    given: dict[str, Any] = {name: value for name, value in overrides.items() if value is not None}
    scene = replace(scene, **{name: given[name] for name in _SCENE_FIELDS if name in given})
    outline = outline or (lambda: Outline(framed_objects(scene), up=scene.up))
    camera = _resize(scene.camera or DEFAULT_CAMERA, given.get("width"), given.get("height"))
    if isinstance(pixel_filter := given.get("filter", camera.filter), str):
        pixel_filter = FILTERS[checks.one_of(FILTERS)("filter", pixel_filter)]()
    camera = replace(camera, filter=pixel_filter)
    if "fov" in given:
        camera = replace(camera, fov=given["fov"], fov_axis="x", ortho_width=None)
    if scene.camera is None:
        camera = outline().frame(camera)
    if "angles" in given:
        camera = outline().fit(camera, outline().direction(*_angles(given["angles"])))
    if "look_from" in given or "look_at" in given:
        camera = _turn(camera, given.get("look_from"), given.get("look_at"), scene.up, outline)
    if "zoom" in given:
        camera = _zoomed(camera, checks.number(1e-3, 1e3)("zoom", given["zoom"]))
    camera = _cropped(camera, given.get("crop"))
    return replace(scene, camera=camera), camera


def _cropped(camera: Camera, crop: Sequence[int] | None) -> Camera:
    if crop is None:
        return camera
    window = checks.each(checks.integer(0, MAX_IMAGE_SIDE))("crop", crop)
    if len(window) != 4:
        raise FieldError("crop", "four numbers: left, top, width and height", window)
    left, top, width, height = window
    if not (0 < width <= camera.width - left and 0 < height <= camera.height - top):
        raise FieldError(
            "crop", f"within the picture's {camera.width}x{camera.height} pixels", window
        )
    return camera.cropped(*window)


def _angles(given: Any) -> tuple[float, float]:
    angles = checks.each(checks.number(exclusive=True))("angles", given)
    if len(angles) != 2 or abs(angles[1]) > 90:
        raise FieldError("angles", "an azimuth, and an elevation from -90 to 90", angles)
    return angles[0], angles[1]


def _zoomed(camera: Camera, zoom: float) -> Camera:
    fov = 2 * math.degrees(math.atan(math.tan(math.radians(camera.fov) / 2) / zoom))
    return replace(camera, fov=fov, ortho_width=camera.ortho_width and camera.ortho_width / zoom)


def _resize(camera: Camera, width: int | None, height: int | None) -> Camera:
    width = _side("width", width)
    height = _side("height", height)
    zoom = width / camera.width if width else height / camera.height if height else 1
    return replace(
        camera,
        width=width or max(1, round(zoom * camera.width)),
        height=height or max(1, round(zoom * camera.height)),
    )


def _turn(camera: Camera, eye: Any, target: Any, up: str, outline: Callable[[], Outline]) -> Camera:
    """With no target, it keeps looking at the point of its axis that is level with the objects."""
    position = camera.to_world[:3, 3]
    forward = camera.pose()[:3, 2]
    if target is None:
        ahead = (outline().centre - position) @ forward
        target = position + forward * (ahead if ahead > 0 else outline().radius)
    eye = position if eye is None else checks.point("look_from", eye)
    target = checks.point("look_at", target)
    focus = camera.focus_distance and float(np.linalg.norm(target - eye))
    return replace(
        camera, to_world=look_at(eye, target, up), motion=None, focus_distance=focus, far=np.inf
    )

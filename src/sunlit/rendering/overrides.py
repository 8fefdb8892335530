"""Settings given beside a scene, which take the place of its own."""

from dataclasses import replace
from typing import TypedDict, Unpack

from sunlit.scene import checks
from sunlit.scene.camera import FILTERS, MAX_IMAGE_SIDE, Camera, PixelFilter
from sunlit.scene.scene import Scene

_side = checks.optional(checks.integer(1, MAX_IMAGE_SIDE))


class Overrides(TypedDict, total=False):
    """`None` keeps the scene's own. A width or a height alone keeps the picture's shape."""

    spp: int | None
    seed: int | None
    max_depth: int | None
    integrator: str | None
    camera: Camera | None
    width: int | None
    height: int | None
    filter: str | PixelFilter | None


def override(scene: Scene, **overrides: Unpack[Overrides]) -> Scene:
    if unknown := overrides.keys() - Overrides.__annotations__.keys():
        raise TypeError(f"unknown setting {min(unknown)!r}")
    camera = overrides.pop("camera", None) or scene.camera
    checks.instance_of(Camera, "a Camera")("camera", camera)
    camera = _resize(camera, overrides.pop("width", None), overrides.pop("height", None))
    if (pixel_filter := overrides.pop("filter", None)) is not None:
        if isinstance(pixel_filter, str):
            pixel_filter = FILTERS[checks.one_of(FILTERS)("filter", pixel_filter)]()
        camera = replace(camera, filter=pixel_filter)
    given = {name: value for name, value in overrides.items() if value is not None}
    return replace(scene, camera=camera, **given)  # type: ignore[arg-type]


def _resize(camera: Camera, width: int | None, height: int | None) -> Camera:
    width, height = _side("width", width), _side("height", height)
    zoom = width / camera.width if width else height / camera.height if height else 1
    return replace(
        camera,
        width=width or max(1, round(zoom * camera.width)),
        height=height or max(1, round(zoom * camera.height)),
    )

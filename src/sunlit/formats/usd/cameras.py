"""The camera of a stage, which looks along its -Z. Its lens is measured in tenths of a unit."""

import math
from typing import Any

import numpy as np
from pxr import UsdGeom, UsdRender

from sunlit.errors import SceneError
from sunlit.formats.usd.prims import Prim
from sunlit.formats.usd.timing import Moment
from sunlit.scene.camera import Camera
from sunlit.scene.transforms import Matrix, look_at, translate

_LONG_SIDE = 800
_LENS_UNIT = 0.1


class StageCamera:
    """The one that the render settings name, or else the first."""

    def __init__(self, root: Prim, stage: Any, start: float) -> None:
        settings = UsdRender.Settings.GetStageRenderSettings(stage)
        named = map(stage.GetPrimAtPath, settings.GetCameraRel().GetTargets() if settings else ())
        found = next((each for each in named if each and each.IsA(UsdGeom.Camera)), None)
        found = found or next((p for p in stage.Traverse() if p.GetTypeName() == "Camera"), None)
        self._prim = root.other(found) if found else None
        self._resolution = None
        if settings and settings.GetResolutionAttr().HasAuthoredValue():
            self._resolution = tuple(settings.GetResolutionAttr().Get(start))
        self.gain = UsdGeom.Camera(found).ComputeLinearExposureScale(start) if found else 1.0

    def read(self, now: Moment, to_world: Matrix) -> Camera | None:
        """`to_world` is the stage's. A camera that cannot take a picture is skipped."""
        if (prim := self._prim) is None:
            return None
        lineage = map(prim.usd.GetStage().GetPrimAtPath, prim.usd.GetPath().GetPrefixes())
        moves = any(UsdGeom.Xformable(each).TransformMightBeTimeVarying() for each in lineage)
        own = now.watch(UsdGeom.Xformable(prim.usd).ComputeLocalToWorldTransform, moves)
        _, up, back, position = (to_world @ np.array(own).T)[:3].T
        try:
            pose = translate(position) @ look_at((0, 0, 0), -back, up)
            return Camera(pose, **self._lens(now, prim, float(np.linalg.norm(back))))
        except (SceneError, ArithmeticError, ValueError) as error:
            prim.warn(f"this camera is skipped: {error}")
            return None

    def _lens(self, now: Moment, prim: Prim, unit: float) -> dict[str, Any]:
        across = prim.number(now, "horizontalAperture")
        down = prim.number(now, "verticalAperture")
        focal_length = prim.number(now, "focalLength")
        sides = (max(1, round(_LONG_SIDE * each / max(across, down))) for each in (across, down))
        width, height = self._resolution or sides
        # A picture of another shape shows more than the aperture, and never less.
        across = max(across, down * width / height) if self._resolution else across
        right = prim.number(now, "horizontalApertureOffset") / across
        above = prim.number(now, "verticalApertureOffset") / (across * height / width)
        near, far = prim.get(now, "clippingRange")
        fields = {"width": width, "height": height, "shift": (0 - right, above)}
        fields |= {"near": max(near, 0) * unit, "far": far * unit}
        if prim.get(now, "projection") == "orthographic":
            return fields | {"ortho_width": across * _LENS_UNIT * unit}
        fields["fov"] = math.degrees(2 * math.atan2(across / 2, focal_length))
        stop = prim.number(now, "fStop")
        if stop > 0 and (distance := prim.number(now, "focusDistance")) > 0:
            fields["aperture_radius"] = focal_length * _LENS_UNIT * unit / (2 * stop)
            fields["focus_distance"] = distance * unit
        return fields

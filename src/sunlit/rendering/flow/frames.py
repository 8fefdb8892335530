"""The next frame, and the pass that is measured against it."""

import functools
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.errors import SceneError
from sunlit.kernels.transport.view import Quantity
from sunlit.rendering.flow.tracking import Sightings, Tracker
from sunlit.rendering.passes import Probe
from sunlit.rendering.prepared import PreparedScene
from sunlit.scene import checks
from sunlit.scene.camera import Camera
from sunlit.scene.overrides import Overrides, override
from sunlit.scene.projection import project
from sunlit.scene.scene import Scene

_PLACING = "camera", "look_from", "look_at", "angles"

_camera = checks.optional(checks.instance_of(Camera, "a Camera"))
_scene = checks.optional(checks.instance_of(Scene, "a Scene"))


@dataclass(frozen=True)
class NextFrame:
    """With no `scene`, only the camera moves."""

    camera: Camera
    scene: Scene | None


def next_frame(
    prepared: PreparedScene, camera: Camera, next_scene: Scene | None, next_camera: Camera | None,
    overrides: Overrides,
) -> NextFrame:  # fmt: skip
    """The next camera takes the settings that this frame's `camera` was given, such as its size."""
    next_scene = _scene("next_scene", next_scene)
    next_camera = _camera("next_camera", next_camera)
    if next_scene is None and next_camera is None:
        raise SceneError("the pass flow needs a next frame: of an animation, or a batch's views")
    scene = prepared.scene
    if next_scene and len(next_scene.objects) != len(scene.objects):
        counts = f"{len(next_scene.objects)}, not {len(scene.objects)}"
        raise SceneError(f"the next scene must list the same objects as this one; it has {counts}")
    if next_camera:
        given: Any = {name: value for name, value in overrides.items() if name not in _PLACING}
        next_camera = override(scene, camera=next_camera, **given)[1]
    elif next_scene and next_scene.camera and not overrides.get("camera"):
        next_camera = override(next_scene, lambda: prepared.outline, **overrides)[1]
    sized = replace(next_camera or camera, width=camera.width, height=camera.height)
    return NextFrame(sized, next_scene)


def flow_passes(
    prepared: PreparedScene, camera: Camera, following: NextFrame, probe: Probe
) -> dict[str, NDArray[Any]]:
    objects = probe(Quantity.IDENTITY)[..., 0].astype(np.intp) - 1
    is_hit = objects >= 0
    points = probe(Quantity.POSITION)[is_hit] + prepared.packed.origin
    later = points
    if following.scene:
        at_hits = functools.cache(lambda quantity: probe(quantity)[is_hit])
        sightings = Sightings(objects[is_hit], points, at_hits)
        times = [sum(each.exposure()) / 2 for each in (camera, following.camera)]
        later = Tracker(prepared, sightings, *times).follow(following.scene.objects)
    # Not from the pixel's centre, so that what stays put has no flow, whatever the rounding.
    starts, _ = project(camera, points)
    ends, depths = project(following.camera, later)
    is_known = depths > 0
    flow = np.zeros((*is_hit.shape, 2), np.float32)
    flow[is_hit] = np.where(is_known[:, None], ends - starts, 0)
    is_valid = is_hit.copy()
    is_valid[is_hit] = is_known
    return {"flow": flow, "flow.valid": is_valid}

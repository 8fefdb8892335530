"""An open stage, in the child process."""

import contextlib
import math
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from pxr import Tf, UsdGeom

from sunlit.collector import collector_paused
from sunlit.errors import SceneError
from sunlit.formats.usd.cameras import StageCamera
from sunlit.formats.usd.frames import Frame, Timeline, packed
from sunlit.formats.usd.hierarchy import MAX_DEPTH, Hierarchy
from sunlit.formats.usd.layers import Layers, complaint
from sunlit.formats.usd.materials import Conventions
from sunlit.formats.usd.networks import Networks
from sunlit.formats.usd.prims import Messages, Prim
from sunlit.formats.usd.reach import Reach
from sunlit.formats.usd.timing import Timed
from sunlit.scene.transforms import UPRIGHT

_CALLS_FOR_A_LEVEL = 16


class Stage:
    """With `keeps_axes`, it is not turned so that Y is up."""

    def __init__(
        self, path: Path, choices: Mapping[str, str], project_root: Path | None, keeps_axes: bool
    ) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _CALLS_FOR_A_LEVEL * MAX_DEPTH))
        self._path = path
        self._sent: tuple[float | None, Frame] = None, Frame()
        with self._at_work():
            reach = Reach(path, project_root)
            self._layers = Layers(path, reach, choices)
            stage = self._stage = self._layers.compose()
            self._start = stage.GetStartTimeCode()
            self._rate = self._positive("timeCodesPerSecond", stage.GetTimeCodesPerSecond())
            metres = self._positive("metersPerUnit", UsdGeom.GetStageMetersPerUnit(stage))
            to_world = np.diag([metres, metres, metres, 1])
            if UsdGeom.GetStageUpAxis(stage) == "Z" and not keeps_axes:
                to_world = UPRIGHT["z"].T @ to_world
            root = Prim(stage.GetPseudoRoot(), Messages(path))
            camera = StageCamera(root, stage, self._start)
            is_from_blender = self._layers.root.documentation.startswith("Blender")
            conventions = Conventions(metres, camera.gain, is_from_blender)
            networks = Networks(self._layers, reach)
            hierarchy = Hierarchy(root, to_world, networks, conventions, self._start)
        self._has_lights = hierarchy.has_lights
        self._groups = Timed(hierarchy.groups)
        self._camera = Timed(camera.read, to_world)

    def timeline(self) -> Timeline:
        frame = self._frame(0)
        end = self._end() if self._groups.varies or self._camera.varies else self._start
        duration = max(end - self._start, 0) / self._rate
        if not math.isfinite(duration):
            raise SceneError(f"{self._path}: startTimeCode and endTimeCode must be finite")
        if not duration and not any(each.is_drawn for each in frame.groups):
            cause = "".join(f"; {each}" for each in self._layers.omissions[:1])
            raise SceneError(f"{self._path}: the stage has nothing to draw{cause}")
        fps = self._positive("framesPerSecond", self._stage.GetFramesPerSecond())
        return Timeline(duration, fps, self._has_lights)

    def frame(self, seconds: float, since: float | None) -> bytes:
        """Packed against the frame that the parent has from `since`, if that was the last."""
        frame = self._frame(seconds)
        time, last = self._sent
        self._sent = seconds, frame
        return packed(frame, last if time == since else Frame())

    def _frame(self, seconds: float) -> Frame:
        # Rounding must not put a frame just before its own sample, where a value is held.
        time = self._start + round(seconds * self._rate, 7)
        with self._at_work():
            return Frame(self._groups.at(time), self._camera.at(time))

    def _end(self) -> float:
        if self._stage.HasAuthoredMetadata("endTimeCode"):
            return float(self._stage.GetEndTimeCode())
        times = (each.ListAllTimeSamples() for each in self._stage.GetUsedLayers())
        return float(max((each[-1] for each in times if each), default=self._start))

    def _positive(self, name: str, value: float) -> float:
        if not 0 < value < math.inf:
            raise SceneError(f"{self._path}: {name} must be above 0, not {value:g}")
        return value

    @contextlib.contextmanager
    def _at_work(self) -> Iterator[None]:
        try:
            with collector_paused(), np.errstate(all="ignore"):
                yield
        except Tf.ErrorException as error:
            raise SceneError(f"{self._path}: the stage is damaged ({complaint(error)})") from None

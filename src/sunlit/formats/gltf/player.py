"""A file's scene at any time, from the one that it has at rest."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.files.sources import blaming
from sunlit.formats.gltf.cameras import read_camera
from sunlit.formats.gltf.clips import Target
from sunlit.formats.gltf.entries import Entry
from sunlit.formats.gltf.lights import EXTENSION, Lights
from sunlit.formats.gltf.meshes import Meshes, Placement
from sunlit.formats.gltf.nodes import Hierarchy, Lineage, Visit, rest_weights
from sunlit.formats.gltf.timeline import State, Timeline
from sunlit.scene.camera import Camera
from sunlit.scene.lights import Light
from sunlit.scene.posing import at_places
from sunlit.scene.scene import Scene
from sunlit.scene.transforms import identity


class Player:
    """Cameras, lights and materials are read again from the JSON, with their values at the time."""

    def __init__(
        self, rest: Scene, timeline: Timeline, hierarchy: Hierarchy, visits: Sequence[Visit],
        meshes: Meshes, lights: Lights,
    ) -> None:  # fmt: skip
        self._rest = rest
        self._timeline = timeline
        self._hierarchy = hierarchy
        self._meshes = meshes
        self._lights = lights
        self._lock = threading.Lock()
        self._nodes = np.array([hierarchy.numbers[each.node] for each in visits], np.intp)
        self._lineage = Lineage([each.parent for each in visits])
        self._lamps = [each for each in visits if each.node.extension(EXTENSION)]
        self._cameras = [each for each in visits if "camera" in each.node]
        placements = meshes.placements
        self._visits = np.array([each.visit for each in placements], np.intp)
        self._instances = np.reshape([each.instance for each in placements], (-1, 4, 4))
        self._is_skinned = np.array([each.pose.skin is not None for each in placements], bool)
        self._deformed = [i for i, each in enumerate(placements) if each.pose.is_animated]
        materials = {each.owner for each in timeline.targets if each.table == "materials"}
        self._repainted = [
            index
            for index, each in enumerate(placements)
            if each.primitive.optional_target("material", "materials") in materials
        ]
        self._at_rest = np.reshape([each.to_world for each in placements], (-1, 4, 4))
        self._last: Any = [*rest.objects], self._at_rest
        self._fittings = [each.number for each in (*self._lamps, *self._cameras)]
        self._last_fitted: tuple[object, Scene] = None, rest

    @np.errstate(all="ignore")  # The scene's own checks refuse whatever overflows.
    def pose(self, time: float) -> Scene:
        state = self._timeline.at(time)
        worlds = self._lineage.products(state.local[self._nodes])
        is_visible = self._lineage.all_of(state.is_visible[self._nodes])
        with self._lock:
            for target, value in state.properties.items():
                _write(target, value)
            objects = self._objects(state, worlds, is_visible, time)
            return replace(self._fitted(state, worlds, is_visible), objects=objects)

    def _fitted(
        self, state: State, worlds: NDArray[np.float64], is_visible: NDArray[np.bool_]
    ) -> Scene:
        """The scene at rest, with the lamps and the camera of the time. Those mostly stay put."""
        rows = self._fittings
        key = worlds[rows].tobytes(), is_visible[rows].tobytes(), state.properties
        if key != self._last_fitted[0]:
            lamps = self._placed_lamps(worlds, is_visible)
            self._last_fitted = key, replace(self._rest, lights=lamps, camera=self._camera(worlds))
        return self._last_fitted[1]

    def _objects(
        self, state: State, worlds: NDArray[np.float64], is_visible: NDArray[np.bool_], time: float
    ) -> list[Any]:
        matrices = np.where(self._is_skinned[:, None, None], identity(), worlds[self._visits])
        matrices = matrices @ self._instances
        matrices[~is_visible[self._visits], :3, :3] = 0
        objects, before = self._last
        with blaming(f"{self._hierarchy.root} at {time:g} s"):
            objects = at_places(objects, matrices, (matrices != before).any(axis=(1, 2)))
            self._deform(objects, state)
        self._repaint(objects)
        self._last = objects, matrices
        return objects

    def _deform(self, objects: list[Any], state: State) -> None:
        placements = [self._meshes.placements[index] for index in self._deformed]
        skins = {each.pose.skin for each in placements if each.pose.skin}
        worlds = self._hierarchy.lineage.products(state.local) if skins else state.local
        joints = {skin: skin.joints(worlds) for skin in skins}
        shared: dict[object, dict[str, Any]] = {}
        for index, each in zip(self._deformed, placements, strict=True):
            weights = tuple(state.weights.get(each.node, rest_weights(each.node)))
            key = each.geometry, weights
            if key not in shared:
                bones = joints[each.pose.skin] if each.pose.skin else None
                shared[key] = each.geometry.deformed(objects[index], weights, bones)
            objects[index] = replace(objects[index], **shared[key])
            # The shape has its own copies of the arrays, for its instances to share.
            shared[key] = {name: getattr(objects[index], name) for name in shared[key]}

    def _repaint(self, objects: list[Any]) -> None:
        placements: list[Placement] = [self._meshes.placements[i] for i in self._repainted]
        for index, looks in zip(self._repainted, self._meshes.looks_now(placements), strict=True):
            objects[index] = replace(objects[index], **looks)

    def _placed_lamps(
        self, worlds: NDArray[np.float64], is_visible: NDArray[np.bool_]
    ) -> list[Light]:
        shown = (each for each in self._lamps if is_visible[each.number])
        lamps = (self._lights.place(each.node, worlds[each.number]) for each in shown)
        return [*filter(None, lamps)]

    def _camera(self, worlds: NDArray[np.float64]) -> Camera | None:
        cameras = (read_camera(each.node, worlds[each.number]) for each in self._cameras)
        return next(filter(None, cameras), None)


def _write(target: Target, value: list[float]) -> None:
    *parents, name = target.path.split("/")
    entry: Entry = target.owner
    for key in parents:
        if key not in entry:
            entry.values[key] = {}
        entry = entry.child(key)
    entry.values[name] = value[0] if len(value) == 1 else value

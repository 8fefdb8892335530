"""What stays the same through all the frames of an animation."""

import collections
import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sunlit.pack.instances import families_of
from sunlit.pack.origin import choose_origin
from sunlit.pack.restless import may_fill_solids
from sunlit.scene.animation import Animation
from sunlit.scene.changes import has_same_form, place_of
from sunlit.scene.framing import Outline
from sunlit.scene.memo import Memo
from sunlit.scene.presence import ImagePeaks, has_light
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh
from sunlit.scene.sweeps import swept_outline
from sunlit.scene.twins import are_equal

_POSES = 17
# For each triangle. Past these, tracing a few instances, or a crowd, loses more than a load takes.
_PATHS_TO_RELOAD = 100
_PATHS_TO_RELOAD_CROWD = 10
_FEW = 8
LEAST_LOAD = 200_000
"""A load takes at least as long as that of so many triangles."""


class Continuity:
    """It follows from the whole animation, so a frame does not depend on which others are made.

    The objects that are `movable` only ever move. They are traced as instances, so that a frame
    changes no vertex of theirs. The `outline`, for the automatic camera and ground, holds the whole
    motion.

    Unless it `is_steady`, each frame is loaded afresh instead.
    """

    def __init__(self, animation: Animation, images: ImagePeaks) -> None:
        self.is_steady = True
        self._animation: Animation | None = animation
        self._images = images
        poses = animation.sampled(_POSES)
        first = next(poses)
        self._is_lit = has_light(first, images)
        moved = collections.defaultdict[int, list[bytes]](list)
        reshaped = set[int]()
        for scene in poses:
            self._is_lit = self._is_lit or has_light(scene, images)
            if len(scene.objects) != len(first.objects):
                reshaped.update(range(len(first.objects)))
            for index, (old, new) in enumerate(zip(first.objects, scene.objects, strict=False)):
                if old is not new and not _has_same_vertices(old, new):
                    reshaped.add(index)
                elif old is not new and not are_equal(place_of(old), place_of(new)):
                    moved[index].append(place_of(new).tobytes())
        self.movable = frozenset(moved.keys() - reshaped - _sewn(first.objects, moved))
        self._reshaped = reshaped
        meshes = {i: each for i, each in enumerate(first.objects) if isinstance(each, Mesh)}
        stored = {id(each.triangles): len(each.triangles) for each in meshes.values()}
        # What a still would trace as instances too gains nothing by a load.
        instanced = {i for each in families_of(meshes, frozenset(), Memo()) for i in each.members}
        is_worth_loading = reshaped or moved.keys() - instanced
        load = max(sum(stored.values()), LEAST_LOAD) if is_worth_loading else math.inf
        is_crowd = len(self.movable - instanced) > _FEW
        self._paths_to_reload = load * (_PATHS_TO_RELOAD_CROWD if is_crowd else _PATHS_TO_RELOAD)
        eye = first.camera.to_world[:3, 3] if first.camera else np.zeros(3)
        self.origin: NDArray[np.float64] = choose_origin(first.objects, eye, None, Memo())[0]

    @functools.cached_property
    def outline(self) -> Outline:
        assert self._animation is not None
        outline = swept_outline(self._animation.sampled, self._images)
        shells = outline.shells.items()  # They are lists of faces, which a mesh must keep.
        outline.shells = {index: faces for index, faces in shells if index not in self._reshaped}
        return outline

    def expect(self, paths: float) -> None:
        """Instances are slower to trace, so a long frame that has no blur is worth a load."""
        self.is_steady = paths < self._paths_to_reload

    def lit(self, scene: Scene) -> Scene:
        """The studio's light must not come on whenever the scene's own are off."""
        if scene.environment != "auto":
            return scene
        return replace(scene, environment=None if self._is_lit else "studio")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"outline": self.outline, "_animation": None, "_images": None}


def _has_same_vertices(old: Any, new: Any) -> bool:
    if isinstance(old, Mesh) and isinstance(new, Mesh):
        return are_equal(old.positions, new.positions) and are_equal(old.triangles, new.triangles)
    return has_same_form(old, new)


def _sewn(objects: Sequence[Any], moved: dict[int, list[bytes]]) -> set[int]:
    """Glass meshes that move as one may close only together, which instances cannot."""
    parties = collections.defaultdict[tuple[bytes, ...], list[int]](list)
    for index, places in moved.items():
        shape = objects[index]
        if isinstance(shape, Mesh) and may_fill_solids(shape):
            parties[tuple(places)].append(index)
    return {index for party in parties.values() if len(party) > 1 for index in party}

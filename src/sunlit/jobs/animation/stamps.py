"""A digest of all that decides a frame's picture, so that a rerun knows what it may keep."""

import functools
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sunlit.jobs.animation.storyboard import Storyboard, Take
from sunlit.rendering.checkpoints.content import Digests, sha256
from sunlit.rendering.checkpoints.looks import LOOK
from sunlit.rendering.prepared import image_digests
from sunlit.scene.memo import Memo
from sunlit.scene.moulds import mould_of
from sunlit.scene.scene import Scene
from sunlit.scene.shapes import Mesh, Shape
from sunlit.scene.twins import form_of


class _Digests(Digests):
    """An array is hashed once in its life. Files count by name, and their bytes separately."""

    def __init__(self, arrays: dict[int, tuple[weakref.ref[Any], bytes]]) -> None:
        super().__init__({})
        self._arrays = arrays

    def _compute(self, value: Any) -> bytes:
        return self.of(value.name) if isinstance(value, Path) else super()._compute(value)

    def _of_array(self, array: Any) -> bytes:
        if (key := id(array)) not in self._arrays:
            forget = functools.partial(self._arrays.pop, key)
            self._arrays[key] = weakref.ref(array, forget), super()._of_array(array)
        return self._arrays[key][1]


class Stamps:
    """They go by the posed scenes, so they serve for a user's function as well as for a file."""

    def __init__(self, storyboard: Storyboard) -> None:
        self._storyboard = storyboard
        self._memo = Memo()
        self._arrays: dict[int, tuple[weakref.ref[Any], bytes]] = {}
        self._forms: dict[object, bytes] = {}
        self.images: set[Path] = set()

    def of(self, frame: int, take: Take) -> str:
        options = replace(take.options.without_hardware(), environment=None, reading={})
        options = replace(options, overrides=dict(sorted(options.overrides.items())))  # type: ignore[arg-type]
        scenes = [take.slices[-1], *filter(None, [take.next_scene])]
        if len(take.slices) > 1:
            scenes += self._storyboard.shot(frame).samples.values()
        parts = [repr((LOOK, options, take.spp, len(take.slices))).encode()]
        return sha256(*parts, *map(self._of_scene, scenes)).hex()[:32]

    def _of_scene(self, scene: Scene) -> bytes:
        digests = _Digests(self._arrays)
        images = image_digests(scene, self._memo)
        self.images.update(images)
        parts = [repr([*images.values()]).encode(), digests.of(replace(scene, objects=()))]
        if scene.ground:  # It goes by the whole motion.
            outline = self._storyboard.continuity.outline
            parts.append(digests.of([outline.bottom, outline.radius, outline.shell_bottom]))
        return sha256(*parts, *self._of_objects(scene.objects, digests))

    def _of_objects(self, objects: Sequence[Shape], digests: Digests) -> list[bytes]:
        """A mesh that has only moved since the last frame costs little."""
        known = self._forms
        self._forms = {}
        parts = []
        for each in objects:
            if not isinstance(each, Mesh):
                parts.append(sha256(digests.of(each), _names(each)))
                continue
            mould = mould_of(each)
            form = known.get(mould) or sha256(digests.of(form_of(each)), _names(each))
            self._forms[mould] = form
            keys = b"" if each.motion is None else each.motion.tobytes()
            parts.append(form + each.to_world.tobytes() + keys)
        return parts


def _names(shape: Shape) -> bytes:
    """Digests leave them out, but the pass of IDs has them."""
    return repr((shape.name, shape.material.name)).encode()

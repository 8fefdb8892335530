"""A scene with all its files read and its buffers built."""

import functools
from dataclasses import replace

from sunlit.pack.images import TextureBudget
from sunlit.pack.world import pack_scene
from sunlit.scene import checks
from sunlit.scene.framing import Outline
from sunlit.scene.scene import Scene
from sunlit.scene.staging import stage


class PreparedScene:
    def __init__(self, scene: Scene, budget: TextureBudget) -> None:
        self.scene: Scene = checks.instance_of(Scene, "a Scene")("scene", scene)
        self.budget: TextureBudget = checks.instance_of(TextureBudget, "a TextureBudget")(
            "textures", budget
        )
        staged = stage(scene)
        self.packed = pack_scene(staged, budget)
        self.object_names = [each.name for each in staged.objects]

    @functools.cached_property
    def outline(self) -> Outline:
        return Outline(self.scene.objects)

    def make_portable(self) -> None:
        """Drop the description that the buffers were built from, to travel light."""
        self.outline = self.outline
        self.scene = replace(self.scene, objects=(), environment=None)

"""What a scene is given to make a picture: a studio's light, its sky's, and a ground if it asks."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sunlit.scene.daylight import daylight
from sunlit.scene.ellipsoids import is_stretched, with_true_form
from sunlit.scene.framing import Outline
from sunlit.scene.materials import ShadowCatcher
from sunlit.scene.memo import Memo
from sunlit.scene.presence import ImagePeaks, array_peaks, glows_above, has_light, is_shown
from sunlit.scene.rigs import rig
from sunlit.scene.scene import Scene, framed_objects, revealed
from sunlit.scene.shapes import Polyhedron, Shape
from sunlit.scene.shells import Shells, split_shells
from sunlit.scene.sky import Sky
from sunlit.scene.transforms import UPRIGHT
from sunlit.scene.upright import stood_upright

_GROUND_GAP = 1e-4  # Of the scene's radius, to keep clear of a model's own flat underside.


def stage(
    scene: Scene, outline: Callable[[], Outline] | None = None, images: ImagePeaks = array_peaks,
    memo: Memo | None = None,
) -> Scene:  # fmt: skip
    """The same picture's scene, with its studio or sky as an `Environment` and its ground built.

    `outline` gives that of the scene's objects, to a caller who will need it again.
    """
    outline = outline or functools.cache(
        functools.partial(Outline, framed_objects(scene), images, up=scene.up)
    )
    if isinstance(name := scene.environment, str):
        is_lit = name == "auto" and has_light(scene, images)
        if not is_lit and any(each.material.one_sided for each in scene.objects):
            scene = replace(scene, objects=_let_light_in(scene.objects, outline().shells))
        scene = replace(scene, environment=None if is_lit else rig(name))
    if scene.up != "y":
        scene = replace(scene, environment=stood_upright(scene.environment, scene.up))
    if isinstance(scene.environment, Sky):
        environment, suns = daylight(scene.environment, memo)
        scene = replace(scene, environment=environment, lights=[*scene.lights, *suns])
    if any(map(is_stretched, scene.objects)):
        scene = replace(scene, objects=[*map(with_true_form, scene.objects)])
    if scene.ground:
        ground = _ground(outline(), _hidden_bottom(scene, images))
        scene = replace(scene, objects=[*scene.objects, ground], ground=False)
    return scene


def _hidden_bottom(scene: Scene, images: ImagePeaks) -> float:
    """What the camera does not see still stands on the ground."""
    hidden = (revealed(each) for each in scene.objects if not each.material.visible)
    bodies = [*filter(is_shown, hidden)]
    return Outline(bodies, images, up=scene.up).bottom if bodies else np.inf


def _ground(outline: Outline, highest: float) -> Polyhedron:
    level = min(outline.bottom, highest) - _GROUND_GAP * outline.radius
    # The camera sees through the ground to a dome's lower half, which must keep its light.
    material = ShadowCatcher(name="ground", camera_only=outline.shell_bottom < level)
    normal = UPRIGHT[outline.up][:3, 1]
    return Polyhedron(np.array([[*normal, -level]]), material, "ground")


def _let_light_in(objects: Sequence[Shape], shells: Shells) -> list[Shape]:
    """Leave shells to the camera alone. One that was part of a mesh becomes a further object."""
    # One that glows brightly is a lamp, which must go on lighting what is in it.
    shells = {i: faces for i, faces in shells.items() if not glows_above([objects[i]], 1)}
    rest, parts = split_shells(objects, shells)
    for (index, is_shell), part in zip(shells.items(), parts, strict=True):
        opened = replace(part, material=replace(part.material, camera_only=True))
        if is_shell.all():
            rest[index] = opened
        else:
            rest.append(opened)
    return rest

"""Which pictures a data set has: their cameras, and their names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sunlit.errors import SceneError
from sunlit.formats.poses.nerf import SIDE, SPLITS
from sunlit.jobs.datasets.draws import Choice, Draws
from sunlit.jobs.datasets.recipe import Recipe
from sunlit.jobs.datasets.spaces import Ball, space_of
from sunlit.rendering.prepared import PreparedScene
from sunlit.scene.camera import Camera
from sunlit.scene.layouts import Layout
from sunlit.scene.overrides import Overrides, override

# NeRF's cameras stand 4 from the origin, and it looks for the model from 2 to 6 along their rays.
NERF_DISTANCE = 4.0
NERF_RANGE = 2.0, 6.0

_NERF_FOV = 30.0  # It shows the unit sphere from there, with a small margin.
_SPLIT_TURN = 360 * (math.sqrt(2) - 1)  # No layout's step is a share of it, so no views coincide.
_LENS = "width", "height", "fov", "filter"
_ROUNDING = 1e-3  # Of a pixel, or of a rotation's entries.


@dataclass(frozen=True)
class Shot:
    """The `camera` is in the scene's space. `index` counts within the `split`, which may be ""."""

    camera: Camera
    split: str
    index: int

    @property
    def stem(self) -> str:
        """Its picture's path, but for the extension."""
        return f"{self.split}/r_{self.index}" if self.split else f"{self.index:03}"

    @property
    def label(self) -> str:
        """What its files are called in the folders that all splits share."""
        return self.stem.replace("/", "_")


class Subject(NamedTuple):
    """One input of a data set. `environment` records the one that was drawn for it."""

    scene: PreparedScene
    ball: Ball
    draws: Draws
    environment: dict[str, Any] | None


def plan_shots(
    subject: Subject, recipe: Recipe, views: int | None, elevation: float, overrides: Overrides
) -> list[Shot]:
    """A zoom and a crop come last, or the cameras would step back to make up for them."""
    scene = subject.scene.scene
    whole = overrides | {"zoom": None, "crop": None}
    own = override(scene, lambda: subject.scene.outline, **whole)[1]
    parts = recipe.split or (("", len(recipe.poses.cameras) if recipe.poses else views or 1),)
    if recipe.poses:
        cameras = _posed(subject, recipe, own, overrides)
    elif recipe.split or views:
        lens = _nerf_lens(own, overrides) if recipe.split else own
        cameras = _laid_out(subject, recipe, parts, elevation, lens)
    else:
        cameras = [own]
    window = Overrides(zoom=overrides.get("zoom"), crop=overrides.get("crop"))
    cameras = [override(scene, **window | {"camera": each})[1] for each in cameras]
    names = [(split, index) for split, count in parts for index in range(count)]
    return [Shot(camera, *name) for camera, name in zip(cameras, names, strict=False)]


def check_cameras(cameras: Sequence[Camera], recipe: Recipe) -> None:
    """Refuse those that the files of this recipe have no way to describe."""
    if not (recipe.split or recipe.colmap):
        return
    tool = "--split" if recipe.split else "--colmap"
    for index, camera in enumerate(cameras):
        axes = camera.at().pose()[:3, :3]
        is_rotation = np.allclose(axes.T @ axes, np.eye(3), atol=_ROUNDING)
        if camera.ortho_width is not None:
            raise SceneError(f"{tool} cannot describe an orthographic camera; give --fov")
        if not (is_rotation and np.linalg.det(axes) > 0):
            raise SceneError(f"{tool} cannot describe camera {index}, which is mirrored or sheared")
        if recipe.split and not _has_lens_of(camera, cameras[0]):
            needs = "one size and one lens for all views, with square pixels and no shift"
            raise SceneError(f"NeRF's parsers need {needs}; camera {index} differs. Drop --split")


def _has_lens_of(camera: Camera, first: Camera) -> bool:
    focal = first.intrinsics()[0, 0]
    plain: Any = [[focal, 0, first.width / 2], [0, focal, first.height / 2], [0, 0, 1]]
    is_alike = np.allclose(camera.intrinsics("opengl"), plain, atol=_ROUNDING)
    return is_alike and (camera.width, camera.height) == (first.width, first.height)


def _posed(subject: Subject, recipe: Recipe, own: Camera, overrides: Overrides) -> list[Camera]:
    assert recipe.poses
    scene = subject.scene.scene
    space = space_of(recipe.poses.setting or recipe.setting, subject.ball, scene.up)
    lens: Any = {name: value for name, value in overrides.items() if name in _LENS}
    cameras = (
        replace(space.scene_camera(each), filter=own.filter) for each in recipe.poses.cameras
    )
    return [override(scene, camera=each, **lens)[1] for each in cameras]


def _nerf_lens(own: Camera, overrides: Overrides) -> Camera:
    """The file's own camera may be one that NeRF cannot describe, and differs from file to file."""
    width = overrides.get("width") or overrides.get("height") or SIDE
    height = overrides.get("height") or width
    fov = overrides.get("fov")
    axis = "x" if fov or width <= height else "y"
    return Camera(
        fov=fov or _NERF_FOV, fov_axis=axis, width=width, height=height, filter=own.filter
    )


def _laid_out(
    subject: Subject, recipe: Recipe, parts: Sequence[tuple[str, int]], elevation: float,
    lens: Camera,
) -> list[Camera]:  # fmt: skip
    """Each part covers the whole layout by itself, and keeps its views whatever the others have."""
    outline = subject.scene.outline
    layout = Layout(recipe.layout, elevation, recipe.jitter)
    directions = []
    steps = []
    for split, count in parts:
        part = SPLITS.index(split) if split else 0
        random = subject.draws.stream(Choice.DIRECTION, part)
        directions += [*layout.directions(outline, count, random, part * _SPLIT_TURN)]
        steps += [*subject.draws.stream(Choice.DISTANCE, part).random(count)]
    hull = outline.whole if recipe.split else outline.seen_from(directions)
    if recipe.split:
        sines = math.sin(math.radians(_NERF_FOV / 2)), math.sin(math.atan(min(lens.half_size())))
        distance = NERF_DISTANCE * subject.ball.radius * max(1, sines[0] / sines[1])
    else:
        distance = hull.distance(lens, directions)
    return [
        hull.aim(lens, distance * (1 + recipe.distance_jitter * step), direction)
        for direction, step in zip(directions, steps, strict=True)
    ]

"""The data set of one model: which files it has, and the making of them."""

import json
import math
import shutil
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sunlit.errors import SceneWarning
from sunlit.files.atomic import replacing, scratch_file
from sunlit.images.reading import read_pixels
from sunlit.jobs.datasets import colmap, nerf
from sunlit.jobs.datasets.maps import NERFSTUDIO_UNIT, Maps
from sunlit.jobs.datasets.nerf import Json
from sunlit.jobs.datasets.points import Cloud, Gatherer, scattered, write_ply
from sunlit.jobs.datasets.recipe import Recipe
from sunlit.jobs.datasets.shots import NERF_RANGE, Shot, Subject, check_cameras
from sunlit.jobs.datasets.spaces import space_of
from sunlit.jobs.options import RenderOptions
from sunlit.rendering.passes import pass_names
from sunlit.rendering.renderer import Renderer
from sunlit.rendering.result import Result
from sunlit.scene.scene import Scene
from sunlit.scene.transforms import UPRIGHT

POINTS = "points3d.ply"

_SHADOW_REACH = 4  # On a ground, in the model's radii.


class Dataset:
    """The first of the `suffixes` is that of the pictures which the JSON files name."""

    def __init__(
        self, subject: Subject, shots: Sequence[Shot], recipe: Recipe, options: RenderOptions,
        suffixes: Sequence[str],
    ) -> None:  # fmt: skip
        check_cameras([each.camera for each in shots], recipe)
        self._subject = subject
        self._shots = shots
        self._recipe = recipe
        self._options = options
        self._suffixes = suffixes
        self._space = space_of(recipe.setting, subject.ball, subject.scene.scene.up)
        self._ball = self._space.ball(subject.ball)
        self._cameras = [self._space.camera(each.camera) for each in shots]
        self._maps = Maps(recipe.maps, self._cameras, self._ball)
        self._parts: dict[str, list[int]] = {}
        for view, shot in enumerate(shots):
            self._parts.setdefault(shot.split, []).append(view)
        self._splits = nerf.with_all_splits(self._parts) if recipe.split else {}
        self._has_points = bool(recipe.split or recipe.colmap)
        self._model_folders = []
        if recipe.colmap:
            self._model_folders = [colmap.FOR_NERFSTUDIO]
            self._model_folders += [] if recipe.split else [colmap.FOR_SPLATTING]

    def files(self) -> list[str]:
        """All that `make` writes, by their paths within its folder."""
        files = [name for shot in self._shots for name in self._files_of(shot)]
        files += [f"transforms_{split}.json" for split in self._splits]
        files += [POINTS] if self._has_points else []
        if self._recipe.colmap:
            files += [f"{colmap.IMAGES}/{self._image_name(shot)}" for shot in self._shots]
            files += [f"{each}/{name}" for each in self._model_folders for name in colmap.FILES]
            files += [f"{split}_list.txt" for split in self._splits]
        return files

    def make(self, renderer: Renderer, folder: Path, beat: Callable[[], None]) -> Json:
        """Returns what `transforms.json` is to hold. `beat` is called often while all is well."""
        self._warn_of_range()
        # Views that are held out must give nothing away.
        known = next(iter(self._parts.values())) if self._has_points else []
        with scratch_file(folder) as spool:
            gatherer = Gatherer(self._cameras[: len(known)], spool)
            for view in range(len(self._shots)):
                taker = gatherer if view < len(known) else None
                names = self._shoot(view, renderer, folder, taker, beat)
            if known:
                self._write_points(gatherer.cloud(beat), folder)
        return self._write_documents(folder) | names

    def _shoot(
        self, view: int, renderer: Renderer, folder: Path, gatherer: Gatherer | None,
        beat: Callable[[], None],
    ) -> Json:  # fmt: skip
        """Returns the tables of names."""
        shot = self._shots[view]
        options = self._options
        result = self._render(shot, renderer, gatherer is not None, beat)
        if self._recipe.setting.is_normalized:
            result = self._space.result(result, options.normal_space)
        asked = replace(result, passes={name: result.passes[name] for name in options.passes})
        pictures = [folder / f"{shot.stem}{suffix}" for suffix in self._suffixes]
        for path in pictures:
            asked.save(path, exposure=options.exposure)
        self._maps.save(result, folder, shot.label)
        if gatherer:
            gatherer.add(result.passes["depth"], read_pixels(pictures[0]))
        if self._recipe.colmap:
            with replacing(folder / colmap.IMAGES / self._image_name(shot)) as draft:
                shutil.copyfile(pictures[0], draft)
        return {**result.names}

    def _render(
        self, shot: Shot, renderer: Renderer, needs_depth: bool, beat: Callable[[], None]
    ) -> Result:
        options = self._options
        passes = [*options.passes, *self._maps.passes]
        if needs_depth or "position" in passes:
            passes.append("depth")
        # The other settings have gone into the shot's camera.
        settings: Any = {k: v for k, v in options.overrides.items() if k in Scene.__annotations__}
        return replace(options, overrides=settings, passes=tuple(pass_names(passes))).render(
            renderer,
            camera=shot.camera,
            next_camera=self._next(shot).camera,
            progress=lambda _: beat(),
        )

    def _next(self, shot: Shot) -> Shot:
        """The last view of a split leads back to its first."""
        part = self._parts[shot.split]
        return self._shots[part[(shot.index + 1) % len(part)]]

    def _files_of(self, shot: Shot) -> list[str]:
        pictures = [f"{shot.stem}{suffix}" for suffix in self._suffixes]
        return [*pictures, *dict.fromkeys(self._maps.paths(shot.label).values())]

    def _image_name(self, shot: Shot) -> str:
        return f"{shot.label}{self._suffixes[0]}"

    def _write_points(self, cloud: Cloud, folder: Path) -> None:
        if not len(cloud.positions):
            warnings.warn("no view shows a surface, so the points are random", SceneWarning, 2)
            cloud = scattered(self._ball)
        write_ply(folder / POINTS, cloud)
        if not self._recipe.colmap:
            return
        names = [*map(self._image_name, self._shots)]
        for name, text in colmap.model_texts(self._cameras, names, cloud).items():
            for each in self._model_folders:
                _write_text(folder / each / name, text)
        for split, views in self._splits.items():
            _write_text(folder / f"{split}_list.txt", "".join(f"{names[i]}\n" for i in views))

    def _write_documents(self, folder: Path) -> Json:
        lenses = [*map(nerf.lens_keys, self._cameras)]
        is_shared = all(each == lenses[0] for each in lenses)
        header = (lenses[0] if is_shared else {}) | self._header()
        frames = [
            self._frame(view) | ({} if is_shared else each) for view, each in enumerate(lenses)
        ]
        for split, views in self._splits.items():
            document = nerf.split_document(lenses[0] | header, [frames[view] for view in views])
            _write_text(folder / f"transforms_{split}.json", json.dumps(document, indent=1))
        for split, views in self._splits.items():
            header[f"{split}_filenames"] = [frames[view]["file_path"] for view in views]
        return header | {"frames": frames}

    def _header(self) -> Json:
        header = nerf.box_keys(self._ball, self._reach() * self._space.scale)
        header["up"] = UPRIGHT[self._space.up][:3, 1].tolist()
        if self._recipe.setting.is_normalized:
            header["normalization"] = {
                "transform_matrix": self._space.matrix.tolist(),
                "center": self._subject.ball.centre.tolist(),
                "scale": self._space.scale,
            }
        if self._subject.environment:
            header["environment"] = self._subject.environment
        if self._recipe.time:
            header["time"] = self._recipe.time
        if "depth" in self._maps.kinds:
            header["integer_depth_scale"] = self._maps.depth_unit
            header["depth_unit_scale_factor"] = NERFSTUDIO_UNIT
        if "normal" in self._maps.kinds:
            header["normal_space"] = self._options.normal_space
        if self._recipe.colmap:  # Or nerfstudio takes the poses to have left COLMAP's world.
            header["applied_transform"] = np.eye(3, 4).tolist()
        return header | ({"ply_file_path": POINTS} if self._has_points else {})

    def _frame(self, view: int) -> Json:
        shot = self._shots[view]
        files = self._files_of(shot)
        return {
            "file_path": f"./{files[0]}",
            "transform_matrix": self._cameras[view].pose("opengl").tolist(),
            **{key: f"./{path}" for key, path in self._maps.paths(shot.label).items()},
            "files": files,
        }

    def _reach(self) -> float:
        """How far from the model's centre the pictures show anything, in the scene's units."""
        prepared = self._subject.scene
        pages = "transparent", "background"
        if not any(self._options.overrides.get(n) or getattr(prepared.scene, n) for n in pages):
            return math.inf
        centre, radius = self._subject.ball
        reach = float(np.abs(prepared.outline.extent.points - centre).max())
        return max(reach, _SHADOW_REACH * radius) if prepared.scene.ground else reach

    def _warn_of_range(self) -> None:
        near, far = NERF_RANGE
        distances = [np.linalg.norm(each.to_world[:3, 3]) for each in self._cameras]
        nearest = min(distances) - 1
        farthest = max(distances) + 1
        if self._recipe.split and not near <= nearest <= farthest <= far:
            span = f"the model lies from {max(nearest, 0):.3g} to {farthest:.3g} from the cameras"
            warnings.warn(f"{span}, but NeRF looks from {near:g} to {far:g}", SceneWarning, 2)


def _write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())

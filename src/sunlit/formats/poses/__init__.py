"""Cameras from the files that reconstruction tools keep them in."""

import os
from pathlib import Path

from sunlit.errors import SceneError
from sunlit.formats.poses.colmap import read_colmap
from sunlit.formats.poses.nerf import SPLITS, read_transforms
from sunlit.formats.poses.poses import Poses
from sunlit.scene.camera import Camera
from sunlit.scene.layouts import MAX_VIEWS

_MODEL_FOLDERS = ".", "sparse/0", "colmap/sparse/0", "sparse", "0"


def load_cameras(path: str | os.PathLike[str]) -> list[Camera]:
    """Read NeRF's `transforms.json` or COLMAP's `images.txt`, or a folder that holds either."""
    return [*read_poses(Path(path)).cameras]


def read_poses(path: Path) -> Poses:
    files = _files_in(path) if os.path.isdir(path) else [path]  # noqa: PTH112
    parts = [*map(_read, files)]
    cameras = tuple(camera for each in parts for camera in each.cameras)
    if not 1 <= len(cameras) <= MAX_VIEWS:
        raise SceneError(f"{path}: expected from 1 to {MAX_VIEWS:,} poses, not {len(cameras):,}")
    return Poses(cameras, parts[0].setting)


def _read(path: Path) -> Poses:
    if path.suffix.lower() == ".json":
        return read_transforms(path)
    if path.suffix.lower() == ".txt":
        return read_colmap(path)
    cause = "expected NeRF's transforms.json, or COLMAP's images.txt"
    if path.suffix.lower() == ".bin":
        cause += "; `colmap model_converter --output_type TXT` makes that"
    raise SceneError(f"{path}: {cause}")


def _files_in(folder: Path) -> list[Path]:
    choices = [
        ["transforms.json"],
        [f"transforms_{split}.json" for split in SPLITS],
        *([f"{each}/images.{suffix}"] for suffix in ("txt", "bin") for each in _MODEL_FOLDERS),
    ]
    for names in choices:
        if found := [folder / name for name in names if (folder / name).is_file()]:
            return found
    raise SceneError(f"{folder}: it has no transforms.json, transforms_train.json or COLMAP model")

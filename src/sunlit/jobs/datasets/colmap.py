"""COLMAP's text model, in the folders where Gaussian splatting and nerfstudio look for it."""

from collections.abc import Iterator, Sequence

import numpy as np

from sunlit.jobs.datasets.points import Cloud
from sunlit.scene.camera import Camera
from sunlit.scene.motion import poses_of

IMAGES = "images"
FILES = "cameras.txt", "images.txt", "points3D.txt"
FOR_NERFSTUDIO = "colmap/sparse/0"
FOR_SPLATTING = "sparse/0"
"""Where this is, Gaussian splatting takes no notice of NeRF's files and their splits."""


def model_texts(cameras: Sequence[Camera], names: Sequence[str], cloud: Cloud) -> dict[str, str]:
    """By their file names. The `cloud`'s views are the first of the `cameras`."""
    lenses = [*map(_lens, cameras)]
    numbers = {lens: number for number, lens in enumerate(dict.fromkeys(lenses), 1)}
    cloud = _tracked(cloud)
    starts = np.searchsorted(cloud.views, np.arange(len(cameras) + 1))
    observations = [
        f"{x:.4f} {y:.4f} {point + 1}"  # Its first pixel's centre is at 0.5.
        for (x, y), point in zip((cloud.pixels + 0.5).tolist(), cloud.points.tolist(), strict=True)
    ]
    images = [
        "# IMAGE_ID, QW, QX, QY, QZ, TX, TY, TZ, CAMERA_ID, NAME",
        "# POINTS2D[] as (X, Y, POINT3D_ID)",
    ]
    for view, (camera, lens, name) in enumerate(zip(cameras, lenses, names, strict=True)):
        images.append(f"{view + 1} {_pose(camera)} {numbers[lens]} {name}")
        images.append(" ".join(observations[starts[view] : starts[view + 1]]))
    files = (
        ["# CAMERA_ID, MODEL, WIDTH, HEIGHT, PARAMS[]", *(f"{n} {e}" for e, n in numbers.items())],
        images,
        [*_point_lines(cloud, starts)],
    )
    return {name: "\n".join([*lines, ""]) for name, lines in zip(FILES, files, strict=True)}


def _lens(camera: Camera) -> str:
    """PINHOLE is the one model that Gaussian splatting takes from text."""
    (fx, _, cx), (_, fy, cy), _ = camera.intrinsics("opengl")
    return f"PINHOLE {camera.width} {camera.height} {fx:.12g} {fy:.12g} {cx:.12g} {cy:.12g}"


def _pose(camera: Camera) -> str:
    """From the world to the camera."""
    shifts, turns, _ = poses_of(np.linalg.inv(camera.pose())[None].astype(np.float64))
    quaternion = np.roll(turns[0], 1) * np.copysign(1, turns[0, 3])
    return " ".join(map(repr, [*quaternion.tolist(), *shifts[0].tolist()]))


def _tracked(cloud: Cloud) -> Cloud:
    """Without the points that only one view sees, unless there are no others."""
    is_kept = np.bincount(cloud.points, minlength=len(cloud.positions)) > 1
    if not is_kept.any():
        return cloud
    rows = is_kept[cloud.points]
    points = (np.cumsum(is_kept) - 1)[cloud.points[rows]]
    kept = cloud.positions[is_kept], cloud.colors[is_kept]
    return Cloud(*kept, points, cloud.views[rows], cloud.pixels[rows])


def _point_lines(cloud: Cloud, starts: Sequence[int] | np.ndarray) -> Iterator[str]:
    yield "# POINT3D_ID, X, Y, Z, R, G, B, ERROR, TRACK[] as (IMAGE_ID, POINT2D_IDX)"
    places = np.arange(len(cloud.views)) - np.take(starts, cloud.views)
    order = np.argsort(cloud.points, kind="stable")
    pairs = np.column_stack([cloud.views + 1, places])[order]
    tracks = np.split(pairs, np.searchsorted(cloud.points[order], range(len(cloud.positions))))[1:]
    rows = zip(cloud.positions.tolist(), cloud.colors.tolist(), tracks, strict=True)
    for number, (position, color, track) in enumerate(rows, 1):
        yield " ".join(map(str, [number, *position, *color, 0, *track.ravel().tolist()]))

"""Starting points for Gaussian splatting: lifted from depth, and tracked through nearby views."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sunlit.files.atomic import replacing
from sunlit.jobs.datasets.spaces import Ball
from sunlit.scene.camera import Camera
from sunlit.scene.faces import Points
from sunlit.scene.projection import lift, project

MAX_POINTS = 50_000

_NEIGHBOURS = 6  # Longer tracks would only make the model's files large.
_THICKNESS = 1.5  # In pixels. A point this near to a view's depth is the one that it sees.
_VERTEX = np.dtype([("position", "<f4", 3), ("normal", "<f4", 3), ("color", "u1", 3)])


class Cloud(NamedTuple):
    """Observation `i` is of point `points[i]`, in view `views[i]`, at `pixels[i]`."""

    positions: Points
    colors: NDArray[np.uint8]
    points: NDArray[np.intp]
    views: NDArray[np.intp]
    pixels: Points


class Gatherer:
    """Takes in the views of the `cameras`, in order. Their depths wait in the file `spool`."""

    def __init__(self, cameras: Sequence[Camera], spool: IO[bytes]) -> None:
        self._cameras = cameras
        self._spool = spool
        self._positions: list[Points] = []
        self._colors: list[NDArray[np.uint8]] = []

    def add(self, depth: NDArray[np.float32], picture: NDArray[np.uint8]) -> None:
        view = len(self._positions)
        hits = np.argwhere(depth > 0)
        share = min(len(hits), max(1, MAX_POINTS // len(self._cameras)))
        rows, columns = np.random.default_rng(view).choice(hits, share, replace=False).T
        pixels = np.column_stack([columns, rows])
        self._positions.append(lift(self._cameras[view], pixels, depth[rows, columns]))
        self._colors.append(picture[rows, columns, :3])
        np.save(self._spool, depth)

    def cloud(self, beat: Callable[[], None]) -> Cloud:
        positions = np.concatenate(self._positions)
        starts = np.cumsum([0, *map(len, self._positions)])
        eyes = np.array([each.to_world[:3, 3] for each in self._cameras])
        sightings = []
        self._spool.seek(0)
        for view, camera in enumerate(self._cameras):
            nearest = np.argsort(np.linalg.norm(eyes - eyes[view], axis=1))[: 1 + _NEIGHBOURS]
            sources = sorted({view, *nearest.tolist()})
            tried = np.concatenate([np.arange(starts[i], starts[i + 1]) for i in sources])
            is_seen, pixels = _seen(camera, np.load(self._spool), positions[tried])
            sightings.append((tried[is_seen], np.full(is_seen.sum(), view), pixels[is_seen]))
            beat()
        points, views, pixels = map(np.concatenate, zip(*sightings, strict=True))
        return Cloud(positions, np.concatenate(self._colors), points, views, pixels)


def scattered(ball: Ball) -> Cloud:
    """Grey points in the cube around a model that has no surface, such as smoke."""
    offsets = np.random.default_rng(0).uniform(-1, 1, (MAX_POINTS, 3))
    grey = np.full(offsets.shape, 128, np.uint8)
    none = np.zeros(0, np.intp)
    return Cloud(ball.centre + ball.radius * offsets, grey, none, none, np.zeros((0, 2)))


def write_ply(path: Path, cloud: Cloud) -> None:
    """Gaussian splatting reads normals too, but has no use for them."""
    vertices = np.zeros(len(cloud.positions), _VERTEX)
    vertices["position"] = cloud.positions
    vertices["color"] = cloud.colors
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(vertices)}",
        *(f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")),
        *(f"property uchar {name}" for name in ("red", "green", "blue")),
        "end_header\n",
    ]
    with replacing(path) as draft:
        draft.write_bytes("\n".join(header).encode() + vertices.tobytes())


def _seen(camera: Camera, depth: NDArray[Any], points: Points) -> tuple[NDArray[np.bool_], Points]:
    """Which points a view shows, and where."""
    pixels, distances = project(camera, points)
    nearest = np.rint(pixels)
    inside = nearest.clip(0, (camera.width - 1, camera.height - 1))
    columns, rows = inside.astype(np.intp).T
    tolerance = _THICKNESS * distances / camera.intrinsics()[0, 0]
    is_there = np.abs(depth[rows, columns] - distances) < tolerance
    return is_there & (inside == nearest).all(axis=1), pixels

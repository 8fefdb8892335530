"""How each reconstruction tool reads a data set, retold from its source, with nothing of Sunlit's.

Each gives `View`s: what the tool takes for a picture's rays, in its own terms.
"""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

FLIP = np.diag([1.0, -1, -1, 1])  # Between OpenGL's camera axes and COLMAP's.


@dataclass
class View:
    """`to_world` is in OpenGL's axes, and the first pixel's centre is at 0.5."""

    path: Path
    to_world: np.ndarray
    focal: tuple
    centre: tuple
    depth: np.ndarray | None = None
    mask: np.ndarray | None = None

    def __post_init__(self):
        self.image = pixels(self.path)

    def lift(self, depth):
        rows, columns = np.nonzero(depth)
        x, y = ((np.column_stack([columns, rows]) + 0.5 - self.centre) / self.focal).T
        rays = np.column_stack([x, -y, -np.ones_like(x)]) @ self.to_world[:3, :3].T
        return self.to_world[:3, 3] + rays * depth[rows, columns, None]

    def project(self, points):
        x, y, z = (
            np.linalg.inv(self.to_world) @ np.column_stack([points, np.ones(len(points))]).T
        )[:3]
        return np.column_stack([x / -z, y / z]) * self.focal + self.centre


def pixels(path):
    with Image.open(path) as image:
        return np.array(image)


def read_json(path):
    return json.loads(Path(path).read_text())


def _centred(path, pose, angle):
    height, width = pixels(path).shape[:2]
    focal = width / 2 / math.tan(angle / 2)
    return View(path, np.array(pose), (focal, focal), (width / 2, height / 2))


def nerf(folder):
    """load_blender.py stacks all three splits, and takes the last one's lens for all."""
    documents = [read_json(folder / f"transforms_{each}.json") for each in ("train", "val", "test")]
    angle = documents[-1]["camera_angle_x"]
    splits = [
        [
            _centred(folder / f"{frame['file_path']}.png", frame["transform_matrix"], angle)
            for frame in document["frames"]
        ]
        for document in documents
    ]
    stack = np.concatenate([np.array([view.image for view in split]) for split in splits])
    assert stack.dtype == np.uint8
    assert stack.shape[3] == 4
    return splits


def nerfstudio_blender(folder, split):
    document = read_json(folder / f"transforms_{split}.json")
    views = [
        _centred(
            folder / (frame["file_path"].replace("./", "") + ".png"),
            frame["transform_matrix"],
            document["camera_angle_x"],
        )
        for frame in document["frames"]
    ]
    assert views, "it opens the first picture for its size"
    return views


def nerfstudio(folder, split=None):
    """Its own parser. The file's intrinsics come before a frame's, and depths are thousandths."""
    document = read_json(folder / "transforms.json")
    assert document.get("camera_model", "OPENCV") in ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE")
    if (folder / "colmap/sparse/0").exists():  # Unless told otherwise, it exports with X for Y.
        assert document["applied_transform"] == np.eye(3, 4).tolist()
    frames = document["frames"]
    if split:
        named = {Path(each) for each in document[f"{split}_filenames"]}
        frames = [each for each in frames if Path(each["file_path"]) in named]
        assert len(frames) == len(named)
    views = []
    for frame in frames:
        keys = frame | document
        pose = np.array(frame["transform_matrix"])
        focal = keys["fl_x"], keys["fl_y"]
        view = View(folder / frame["file_path"], pose, focal, (keys["cx"], keys["cy"]))
        assert view.image.shape[:2] == (keys["h"], keys["w"])
        if name := frame.get("depth_file_path"):
            view.depth = 1e-3 * (np.load if name.endswith(".npy") else pixels)(folder / name)
        if name := frame.get("mask_path"):
            view.mask = pixels(folder / name).astype(bool)
            assert view.mask.ndim == 2
        views.append(view)
    return views


def instant_ngp(path):
    """Its views, in its unit cube but with the file's axes, and the box that it trains in."""
    document = read_json(path)
    side = document["aabb_scale"]
    assert side in (1, 2, 4, 8, 16)
    scale = document.get("scale", 0.33)
    views = []
    for frame in document["frames"]:
        keys = document | frame
        file = path.parent / frame["file_path"]
        pose = np.array(frame["transform_matrix"])
        pose[:3, 3] = pose[:3, 3] * scale + document.get("offset", 0.5)
        focal = keys["fl_x"], keys["fl_y"]
        view = View(
            file if file.suffix else file.with_suffix(".png"), pose, focal, (keys["cx"], keys["cy"])
        )
        if "integer_depth_scale" in document and "depth_path" in frame:
            levels = pixels(path.parent / frame["depth_path"])
            assert levels.dtype == np.uint16
            view.depth = levels * document["integer_depth_scale"] * scale
        views.append(view)
    return views, (0.5 - side / 2, 0.5 + side / 2)


def colmap(model, pictures):
    """By number: views with their `observations`, and points as (position, colour, track)."""

    def lines(name):
        return (
            each.split() for each in (model / name).read_text().split("\n")[:-1] if each[:1] != "#"
        )

    lenses = {}
    for number, kind, _, _, *values in lines("cameras.txt"):
        assert kind == "PINHOLE"
        lenses[number] = np.array(values, float).reshape(2, 2)
    views = {}
    rows = lines("images.txt")
    for (number, *values, lens, name), seen in zip(rows, rows, strict=True):
        w, x, y, z, *shift = map(float, values)
        to_camera = np.eye(4)
        to_camera[:3] = np.column_stack([Rotation.from_quat([x, y, z, w]).as_matrix(), shift])
        view = View(pictures / Path(name).name, np.linalg.inv(to_camera) @ FLIP, *lenses[lens])
        view.observations = np.array(seen, float).reshape(-1, 3)
        views[int(number)] = view
    points = {
        int(words[0]): (
            np.array(words[1:4], float),
            [*map(int, words[4:7])],
            np.array(words[8:], int).reshape(-1, 2),
        )
        for words in lines("points3D.txt")
    }
    return views, points


def nerfstudio_colmap(folder, split=None):
    views = [*colmap(folder / "colmap/sparse/0", folder / "images")[0].values()]
    if split is None:
        return views
    named = {
        folder / "images" / each for each in (folder / f"{split}_list.txt").read_text().split()
    }
    assert named <= {each.path for each in views}
    return [each for each in views if each.path in named]


def gaussian_splatting(folder):
    """Which parser it picks, the views to train and to test on, and the starting points."""
    if (folder / "sparse").exists():
        views, points = colmap(folder / "sparse/0", folder / "images")
        for view in views.values():
            view.centre = np.divide(view.image.shape[1::-1], 2)  # It has no other.
        return "COLMAP", [*views.values()], [], np.array([each[0] for each in points.values()])
    train, test = (nerfstudio_blender(folder, each) for each in ("train", "test"))
    return "Blender", train, test, ply(folder / "points3d.ply")[0]


def ply(path):
    """Positions and colours. Gaussian splatting drops the whole cloud if it lacks normals."""
    header, body = path.read_bytes().split(b"end_header\n", 1)
    kinds = {"float": "<f4", "uchar": "u1"}
    words = [line.split() for line in header.decode().splitlines()]
    rows = np.frombuffer(
        body, [(each[2], kinds[each[1]]) for each in words if each[0] == "property"]
    )
    assert ["element", "vertex", str(len(rows))] in words
    assert {"nx", "ny", "nz"} < {*rows.dtype.names}
    return [
        np.column_stack([rows[name] for name in each]) for each in ("xyz", ("red", "green", "blue"))
    ]

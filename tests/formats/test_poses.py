import json
import math
from pathlib import Path

import numpy as np
import pytest

from sunlit import SceneError, SceneWarning, load_cameras

POSE = [[0, 0, 1, 4], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
PIXELS = {"fl_x": 100, "fl_y": 110, "cx": 30, "cy": 20, "w": 64.0, "h": 48.0}
CAMERAS = "# A comment\n7 PINHOLE 64 48 100 110 30 20\n"
HALF = math.sqrt(0.5)


def from_json(frame=(), **keys):
    document = keys | {"frames": [{"transform_matrix": POSE} | dict(frame)]}
    Path("transforms.json").write_text(json.dumps(document))
    [camera] = load_cameras("transforms.json")
    return camera


def from_colmap(images, cameras=CAMERAS):
    Path("sparse/0").mkdir(parents=True)
    Path("sparse/0/cameras.txt").write_text(cameras)
    Path("sparse/0/images.txt").write_text(images)
    return load_cameras(".")


def test_nerfs_own_files_give_only_an_angle():
    camera = from_json(camera_angle_x=0.7)
    assert (camera.width, camera.height, camera.shift) == (800, 800, (0, 0))
    assert camera.fov == pytest.approx(math.degrees(0.7))
    assert camera.pixel_aspect == 1
    np.testing.assert_allclose(camera.pose("opengl"), POSE)


def test_lengths_in_pixels_come_before_angles_and_a_frames_keys_before_the_files():
    k = [[100, 0, 30], [0, 110, 20], [0, 0, 1]]
    np.testing.assert_allclose(from_json(camera_angle_x=1, **PIXELS).intrinsics("opengl"), k)
    np.testing.assert_allclose(from_json(PIXELS, fl_x=5, w=9).intrinsics("opengl"), k)
    own = from_json({"x_fov": 90, "transform_matrix": POSE[:3]}, **PIXELS)
    np.testing.assert_allclose(own.intrinsics().diagonal(), [32, 32, 1])


def test_a_folder_gives_its_splits_in_order():
    for x, split in enumerate(["train", "val", "test"]):
        pose = np.eye(4) + x * np.eye(4, k=3)
        document = {"camera_angle_x": 1, "frames": [{"transform_matrix": pose.tolist()}]}
        Path(f"transforms_{split}.json").write_text(json.dumps(document), "utf-16")
    assert [each.to_world[0, 3] for each in load_cameras(".")] == [0, 1, 2]


def test_distortion_is_left_out_with_a_warning():
    with pytest.warns(SceneWarning, match="distortion"):
        from_json(k1=0.1, camera_model="OPENCV", **PIXELS)
    with pytest.warns(SceneWarning, match="distortion"):
        from_colmap("1 1 0 0 0 0 0 0 1 a.png\n", "1 SIMPLE_RADIAL 64 48 100 32 24 0.1\n")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({}, "no camera_angle_x or fl_x"),
        ({"camera_angle_x": 40}, "camera_angle_x"),
        ({"fl_x": 100}, "no w"),
        (PIXELS | {"fl_x": "wide"}, "fl_x"),
        (PIXELS | {"camera_model": "OPENCV_FISHEYE"}, "not a pinhole"),
        (PIXELS | {"camera_model": "ORTHOGRAPHIC"}, "ortho_width"),
        (PIXELS | {"is_fisheye": True}, "not a pinhole"),
        (PIXELS | {"transform_matrix": None}, "transform_matrix"),
        (PIXELS | {"transform_matrix": POSE[:2]}, "transform_matrix"),
        (PIXELS | {"transform_matrix": np.transpose(POSE).tolist()}, "transform_matrix"),
        (PIXELS | {"transform_matrix": [[math.nan] * 4] * 4}, "transform_matrix"),
    ],
)
def test_a_bad_frame_is_named(keys, message):
    with pytest.raises(SceneError, match=rf"transforms.json: frames\[0\]: .*{message}"):
        from_json(keys)


@pytest.mark.parametrize("text", ["", "{", "[]", '{"frames": []}', '{"frames": [1]}', "[" * 10**5])
def test_a_file_with_no_poses_is_refused(text):
    Path("a.json").write_text(text)
    with pytest.raises(SceneError, match=r"a\.json"):
        load_cameras("a.json")


@pytest.mark.parametrize("points", ["", "\n", "1.5 2.5 -1 3 4 12\n"])
def test_colmaps_images_come_by_their_numbers_whatever_their_points(points):
    lines = [f"9 {HALF} 0 {HALF} 0 0 0 4 7 my photo 1.png\n", "2 1 0 0 0 1 2 3 7 a.png\n"]
    first, second = from_colmap(points.join([*lines, ""]))
    np.testing.assert_allclose(first.pose()[:3, 3], [-1, -2, -3])
    np.testing.assert_allclose(first.intrinsics("opengl"), [[100, 0, 30], [0, 110, 20], [0, 0, 1]])
    np.testing.assert_allclose(second.pose()[:3, 2:], [[-1, 4], [0, 0], [0, 0]], atol=1e-12)


@pytest.mark.parametrize(
    ("images", "cameras", "message"),
    [
        ("1 1 0 0 0 0 0 0 8 a.png", CAMERAS, "images.txt:1: cameras.txt has no camera 8"),
        ("1 0 0 0 0 0 0 0 7 a.png", CAMERAS, "images.txt:1: the quaternion"),
        ("1 1 0 0 0 0 0,5 0 7 a.png", CAMERAS, 'images.txt:1: "0,5" is not a number'),
        ("\n1 1 0 0 0 0 0", CAMERAS, "images.txt:2: expected IMAGE_ID"),
        ("1 1 0 0 0 0 0 0 7 a.png\n\n" * 2, CAMERAS, "images.txt:3: there is already"),
        ("", "1 OPENCV_FISHEYE 64 48", "cameras.txt:1: expected"),
        ("", "1 PINHOLE 64 48 100 30 20", "cameras.txt:1: a PINHOLE camera has 8 words"),
    ],
)
def test_a_bad_line_is_named(images, cameras, message):
    with pytest.raises(SceneError, match=message):
        from_colmap(images, cameras)

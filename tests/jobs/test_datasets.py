"""Data sets load in the tools that they are for, and what those tools make of them is the model."""

import itertools
import json
import math
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import OpenImageIO
import pytest

import sunlit
from sunlit.images.writing import write_image
from sunlit.jobs.batch import items, runner
from sunlit.scene.transforms import rotate, scale, translate
from support import parsers
from support.commands import sunlit as command
from support.parsers import pixels, read_json
from tools.shapes import cube

OPTIONS = ["--spp", 2, "--device", "cpu", "--filter", "box"]
SMALL = [*OPTIONS, "-w", 24]
SPLIT = ["--split", "train=9,val=2,test=3"]
# Large, far from the origin, and unlike its mirror image.
BOXES = [
    translate((300, 120, -500)) @ rotate((1, 2, 3), 25) @ scale((60, 20, 35)),
    translate((340, 170, -470)) @ scale((12, 30, 12)),
]
CORNERS = np.concatenate([cube().positions @ each[:3, :3].T + each[:3, 3] for each in BOXES])


def write_model(path, size=1.0):
    path.parent.mkdir(exist_ok=True)
    faces = np.concatenate([cube().triangles + 1, cube().triangles + 9])
    lines = [
        f"v {x} {y} {z} {i // 8} 0.5 {1 - i // 8}" for i, (x, y, z) in enumerate(size * CORNERS)
    ]
    path.write_text("\n".join([*lines, *(f"f {a} {b} {c}" for a, b, c in faces), ""]))
    return path


def off_model(points, to_dataset=np.eye(4)):
    """How far each point is from the nearest box's faces."""
    distances = []
    for box in BOXES:
        placed = to_dataset @ box
        half = np.linalg.norm(placed[:3, :3], axis=0)
        beyond = np.abs((points - placed[:3, 3]) @ (placed[:3, :3] / half)) - half
        distances.append(np.linalg.norm(beyond.clip(0), axis=1) - beyond.max(axis=1).clip(max=0))
    return np.min(distances, axis=0)


def assert_shows_model(view, to_dataset=np.eye(4)):
    """Rays through the tool's pixels hit the boxes just where the picture is opaque."""
    height, width, _ = view.image.shape
    eye = view.to_world[:3, 3]
    rays = view.lift(np.ones((height, width))) - eye
    is_hit = np.zeros(len(rays), bool)
    for box in BOXES:
        back = np.linalg.inv(to_dataset @ box)
        ends = (np.array([-1, 1])[:, None, None] - (back @ [*eye, 1])[:3]) / (rays @ back[:3, :3].T)
        is_hit |= ends.min(axis=0).max(axis=1) < ends.max(axis=0).min(axis=1)
    alpha = view.image[..., 3].ravel()
    assert is_hit.sum() > 20
    assert (is_hit & (alpha == 0)).sum() + (~is_hit & (alpha == 255)).sum() < 0.06 * is_hit.sum()
    return is_hit.reshape(height, width)


def batch(*arguments, output="out", status=0):
    command("batch", *arguments, "-o", output, status=status)
    return next(Path(output).glob("*/"), None)


def contents(folder):
    return {
        each.relative_to(folder): each.read_bytes() for each in folder.rglob("*") if each.is_file()
    }


def transform_of(folder):
    return np.array(read_json(folder / "transforms.json")["normalization"]["transform_matrix"])


def channels(path):
    image = OpenImageIO.ImageBuf(str(path))
    return dict(zip(image.spec().channelnames, np.moveaxis(image.get_pixels(), 2, 0), strict=True))


@pytest.fixture
def model():
    return write_model(Path("in/model.obj"))


@pytest.fixture(scope="module")
def synthetic(tmp_path_factory):
    root = tmp_path_factory.mktemp("synthetic")
    maps = ["--passes", "position,mask,flow", "--jitter", 4]
    return batch(
        write_model(root / "model.obj"), *SPLIT, *OPTIONS, *maps, "-w", 64, output=root / "out"
    )


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    root = tmp_path_factory.mktemp("plain")
    views = ["--layout", "sphere", "--views", 8, "--transparent", "-w", 64, "-h", 48]
    maps = ["--maps", "depth,mask", "--colmap"]
    return batch(write_model(root / "model.obj"), *OPTIONS, *views, *maps, output=root / "out")


def test_the_layout_is_that_of_nerfs_synthetic_scenes(synthetic):
    for split, count in ("train", 9), ("val", 2), ("test", 3):
        frames = read_json(synthetic / f"transforms_{split}.json")["frames"]
        assert [each["file_path"] for each in frames] == [f"./{split}/r_{i}" for i in range(count)]
    splits = parsers.nerf(synthetic)
    assert splits[0][0].image.shape == (64, 64, 4)
    poses = np.array([view.to_world for split in splits for view in split])
    eyes = poses[:, :3, 3]
    np.testing.assert_allclose(np.linalg.norm(eyes, axis=1), 4)
    np.testing.assert_allclose(poses[:, :3, 2], eyes / 4, atol=1e-9)
    np.testing.assert_allclose(poses[:, 2, 0], 0, atol=1e-9)  # Z is up, and no camera rolls.
    assert (poses[:, 2, 1] > 0).all()
    assert (eyes[:, 2] >= 0).all()
    assert min(itertools.starmap(math.dist, itertools.combinations(eyes, 2))) > 0.1


def test_the_recorded_transform_stands_the_model_upright_in_the_unit_sphere(synthetic):
    matrix = transform_of(synthetic)
    corners = CORNERS @ matrix[:3, :3].T + matrix[:3, 3]
    assert np.linalg.norm(corners, axis=1).max() == pytest.approx(1)
    np.testing.assert_allclose(corners.min(axis=0), -corners.max(axis=0))
    record = read_json(synthetic / "transforms_test.json")["normalization"]
    np.testing.assert_allclose(matrix[:3, :3] / record["scale"], [[1, 0, 0], [0, 0, -1], [0, 1, 0]])


def test_every_parser_of_a_split_sees_the_model(synthetic):
    matrix = transform_of(synthetic)
    parser, train, test, _ = parsers.gaussian_splatting(synthetic)
    assert (parser, len(train), len(test)) == ("Blender", 9, 3)
    views = [*itertools.chain(*parsers.nerf(synthetic)), *train, *test]
    for split, count in ("train", 9), ("val", 2), ("test", 3):
        for read in parsers.nerfstudio_blender, parsers.nerfstudio, parsers.nerfstudio_colmap:
            found = read(synthetic, split)
            assert len(found) == count
            views += found
    mask_of = {each.image.tobytes(): each.mask for each in parsers.nerfstudio(synthetic)}
    for view in views:
        assert (assert_shows_model(view, matrix) == mask_of[view.image.tobytes()]).all()


def test_points_lifted_from_depth_files_land_on_the_normalised_model(synthetic):
    matrix = transform_of(synthetic)
    for view in parsers.nerfstudio(synthetic):
        assert off_model(view.lift(view.depth), matrix).max() < 0.55e-3  # Half a level, aslant.
        assert 2 < view.depth[view.mask].min() < view.depth.max() < 6
    views, (lower, upper) = parsers.instant_ngp(synthetic / "transforms_train.json")
    points = np.concatenate([view.lift(view.depth) for view in views])
    assert lower < points.min() < points.max() < upper
    assert off_model((points - 0.5) / 0.33, matrix).max() < 0.55e-3


def test_passes_and_normals_are_in_the_data_sets_space(synthetic):
    matrix = transform_of(synthetic)
    frame = read_json(synthetic / "transforms.json")["frames"][4]
    view = parsers.nerfstudio(synthetic)[4]
    stored = channels(view.path.with_suffix(".exr"))
    assert "depth.Z" not in stored
    assert (stored["mask"] == view.mask).all()
    points = np.dstack([stored[f"position.{axis}"] for axis in "XYZ"])[view.mask]
    np.testing.assert_allclose(points, view.lift(view.depth), atol=1e-3)
    colors = pixels(synthetic / frame["normal_file_path"])
    assert not colors[~view.mask].any()
    normals = colors[view.mask] / 127.5 - 1
    assert np.median(off_model(points + 0.01 * normals, matrix)) == pytest.approx(0.01, rel=0.01)
    assert np.median(np.vecdot(normals, view.to_world[:3, 3] - points)) > 0


def test_flow_leads_to_the_next_view_of_the_split(synthetic):
    frames = read_json(synthetic / "transforms_test.json")["frames"]
    views = parsers.nerfstudio(synthetic, "test")
    for frame, view, following in zip(frames, views, [*views[1:], views[0]], strict=True):
        flow = np.fromfile(synthetic / frame["flow_file_path"], "<f4", offset=12).reshape(64, 64, 2)
        assert ((flow[..., 0] < 1e9) == view.mask).all()
        ends = np.argwhere(view.mask)[:, ::-1] + 0.5 + flow[view.mask]
        np.testing.assert_allclose(ends, following.project(view.lift(view.depth)), atol=0.03)


@pytest.mark.parametrize("name", ["synthetic", "plain"])
def test_colmaps_points_lie_on_the_model_and_their_tracks_hold(name, request):
    folder = request.getfixturevalue(name)
    matrix = transform_of(folder) if name == "synthetic" else np.eye(4)
    size = 100 * np.linalg.norm(matrix[:3, 0])
    views, points = parsers.colmap(folder / "colmap/sparse/0", folder / "images")
    assert len(points) > 1000
    assert off_model(np.array([each[0] for each in points.values()]), matrix).max() < 1e-5 * size
    assert off_model(parsers.ply(folder / "points3d.ply")[0], matrix).max() < 1e-5 * size
    assert sum(len(each[2]) for each in points.values()) == sum(
        len(v.observations) for v in views.values()
    )
    sightings = {}  # For each observation of a view, its point and the colour of its pixel.
    for key, view in views.items():
        columns, rows, numbers = view.observations.astype(int).T
        sightings[key] = np.column_stack([numbers, view.image[rows, columns, :3]]).tolist()
    for number, (_, color, track) in points.items():
        seen = [sightings[view][row] for view, row in track.tolist()]
        assert len(seen) >= 2
        assert all(each[0] == number for each in seen)
        assert [number, *color] in seen
    for view in views.values():
        if view.path.name.startswith(("val", "test")):
            assert not len(view.observations)
            continue
        positions = np.array([points[each][0] for each in view.observations[:, 2]])
        np.testing.assert_allclose(view.project(positions), view.observations[:, :2], atol=1e-3)
        toward = view.to_world[:3, 3] - positions
        toward /= np.linalg.norm(toward, axis=1, keepdims=True)
        steps = positions[:, None] + size * np.linspace(0.1, 2, 20)[:, None] * toward[:, None]
        backs = [np.linalg.inv(matrix @ box) for box in BOXES]
        is_hidden = [(np.abs(steps @ b[:3, :3].T + b[:3, 3]) < 0.9).all(axis=2) for b in backs]
        assert np.any(is_hidden, axis=(0, 2)).mean() < 0.01


def test_without_a_split_the_world_is_the_models_own_at_any_size(plain):
    document = read_json(plain / "transforms.json")
    assert [each["file_path"] for each in document["frames"]][:2] == ["./000.png", "./001.png"]
    assert "normalization" not in document
    parser, views, _, points = parsers.gaussian_splatting(plain)
    assert (parser, len(views)) == ("COLMAP", 8)
    assert off_model(points).max() < 1e-3
    for view in *views, *parsers.nerfstudio_colmap(plain), *parsers.nerfstudio(plain):
        assert_shows_model(view)
    for view in parsers.nerfstudio(plain):
        assert off_model(view.lift(view.depth)).max() < 1e-3
    views, (lower, upper) = parsers.instant_ngp(plain / "transforms.json")
    points = np.concatenate([view.lift(view.depth) for view in views])
    assert (lower, upper) == (0, 1)
    assert lower < points.min() < 0.3 < 0.7 < points.max() < upper
    assert off_model((points - document["offset"]) / document["scale"]).max() < 0.06


@pytest.mark.usefixtures("no_children")
class TestOptions:
    def test_a_tiny_model_keeps_its_depths(self):
        model = write_model(Path("in/model.obj"), 1e-5)
        folder = batch(model, *SMALL, "--views", 1, "--maps", "depth")
        [view] = parsers.nerfstudio(folder)
        assert off_model(1e5 * view.lift(view.depth)).max() < 1e-3
        document = read_json(folder / "transforms.json")
        levels = pixels(folder / document["frames"][0]["depth_path"])
        np.testing.assert_allclose(levels * document["integer_depth_scale"], view.depth, rtol=2e-4)
        assert document["aabb_scale"] == 16  # The background is in the picture.

    @pytest.mark.parametrize(
        ("options", "folders"),
        [
            ("--views 1 --passes depth,normal", set()),
            ("--views 1 --passes depth,mask", {"depths", "masks"}),
            ("--views 1 --layout ring --passes depth,id", {"depths"}),
            ("--normalize --passes normal", {"normals"}),
            ("--normalize --passes normal,mask --maps depth", {"depths"}),
        ],
    )
    def test_the_passes_of_a_data_set_are_its_maps_too(self, model, options, folders):
        folder = batch(model, *SMALL, *options.split())
        [frame] = read_json(folder / "transforms.json")["frames"]
        named = {Path(value).parent.name for key, value in frame.items() if key.endswith("_path")}
        assert named - {""} == {each.name for each in folder.glob("*/")} == folders

    def test_normalising_changes_no_picture(self):
        shutil.copytree(Path(__file__).parent / "fixtures", "scene")
        arguments = ["scene/scene.xml", *SMALL, "--passes", "depth"]
        first = batch(*arguments)
        second = batch(*arguments, "--normalize", output="again")
        assert (first / "000.png").read_bytes() == (second / "000.png").read_bytes()
        before, after = (
            parsers.nerfstudio(each)[0].lift(channels(each / "000.exr")["depth.Z"])
            for each in (first, second)
        )
        matrix = transform_of(second)
        assert len(before) > 20
        np.testing.assert_allclose(before @ matrix[:3, :3].T + matrix[:3, 3], after, atol=1e-5)

    @pytest.mark.parametrize(
        ("split", "counts"), [("train=3", [3, 1, 1]), ("test=2,train=1", [1, 2, 2])]
    )
    def test_a_split_that_is_absent_has_a_stand_in(self, model, split, counts):
        folder = batch(model, *SMALL, "--split", split)
        assert [*map(len, parsers.nerf(folder))] == counts
        for name, count in zip(("train", "val", "test"), counts, strict=True):
            assert len(parsers.nerfstudio(folder, name)) == count
            assert len(parsers.nerfstudio_colmap(folder, name)) == count

    @pytest.mark.parametrize("layout", ["ring", "sphere", "hemisphere"])
    def test_splits_of_one_size_share_no_view(self, model, layout):
        split = ["--split", "train=3,val=3,test=3", "--layout", layout]
        folder = batch(model, *OPTIONS, "-w", 32, "-h", 20, *split, "--no-colmap")
        views = [*itertools.chain(*parsers.nerf(folder))]
        pairs = itertools.combinations([each.to_world[:3, 3] for each in views], 2)
        assert min(itertools.starmap(math.dist, pairs)) > 0.5
        for view in views:
            assert_shows_model(view, transform_of(folder))
            assert not view.image[[0, -1], :, 3].any()
        assert not (folder / "images").exists()

    def test_an_orthographic_camera_is_never_written_as_a_pinhole(self, model):
        pose = sunlit.Camera(sunlit.look_at((300, 150, 0), (300, 150, -500))).pose("opengl")
        lens = {"ortho_width": 200, "w": 24, "h": 24}
        Path("flat.json").write_text(
            json.dumps(lens | {"frames": [{"transform_matrix": pose.tolist()}]})
        )
        folder = batch(model, *OPTIONS, "--poses", "flat.json", "--maps", "depth")
        document = read_json(folder / "transforms.json")
        assert document["camera_model"] == "ORTHOGRAPHIC"
        assert not {"fl_x", "fl_y", "camera_angle_x", "camera_angle_y"} & {
            *document,
            *document["frames"][0],
        }
        depth = np.load(folder / "depths/000.npy") / 1000
        rows, columns = np.nonzero(depth)
        across = (np.column_stack([columns + 0.5, 23.5 - rows]) / 24 - 0.5) * document[
            "ortho_width"
        ]
        assert (
            off_model(np.column_stack([across, -depth[rows, columns]]) + pose[:3, 3]).max() < 1e-3
        )
        for option in ["--colmap"], ["--split", "train=1"]:
            result = command("batch", model, "-o", "no", "--poses", "flat.json", *option, status=1)
            assert "cannot describe an orthographic camera" in result.stderr

    @pytest.mark.parametrize(
        ("name", "poses", "options"),
        [
            ("plain", "transforms.json", ["--transparent"]),
            ("plain", "sparse/0", ["--transparent"]),
            ("synthetic", "transforms_train.json", ["--transparent"]),
            ("synthetic", ".", SPLIT),
            ("synthetic", "colmap/sparse/0/images.txt", SPLIT),
        ],
    )
    def test_its_own_poses_make_the_same_pictures(self, model, name, poses, options, request):
        first = request.getfixturevalue(name)
        second = batch(model, *OPTIONS, "--poses", first / poses, *options)
        views = parsers.nerfstudio(second)
        assert len(views) >= 8
        for before, after in zip(parsers.nerfstudio(first), views, strict=False):
            assert (np.abs(before.image.astype(int) - after.image) > 1).mean() < 1e-3

    def test_splatting_has_points_to_start_from_even_if_no_surface_is_seen(self, model):
        folder = batch(model, *SMALL, "--look-at", "0,9e5,1", "--colmap")
        points = parsers.gaussian_splatting(folder)[3]
        assert (points.min(axis=0) < CORNERS.min(axis=0)).all()
        assert (points.max(axis=0) > CORNERS.max(axis=0)).all()

    def test_a_crop_is_taken_once_and_recorded(self, model):
        options = [*OPTIONS, "-w", 64, "--views", 2, "--transparent", "--crop", "10,4,30,36"]
        options += ["--fov", 90]
        for view in parsers.nerfstudio(batch(model, *options)):
            assert view.image.shape == (36, 30, 4)
            assert view.centre == pytest.approx((22, 20))
            assert view.focal == pytest.approx((32, 32))
            assert_shows_model(view)

    def test_a_zoom_changes_the_lens_and_not_the_distance(self, model):
        folder = batch(model, *OPTIONS, "-w", 48, "--split", "train=2", "--zoom", 0.8)
        for view in parsers.nerf(folder)[0]:
            assert view.focal[0] == pytest.approx(0.8 * 24 / math.tan(math.radians(15)))
            assert np.linalg.norm(view.to_world[:3, 3]) == pytest.approx(4)
            assert_shows_model(view, transform_of(folder))

    def test_an_animated_input_is_taken_at_a_moment(self, model, monkeypatch):
        [boxes] = sunlit.load(model).objects
        slide = sunlit.Animation(lambda t: sunlit.Scene(boxes.moved(translate((t, 0, 0)))), 50)
        monkeypatch.setattr(items, "load_animation", lambda _: slide)
        for time, options in (0, []), (0, ["--at", 0]), (30, ["--at", 30]):
            folder = batch(model, *SMALL, *options, "--maps", "depth")
            [view] = parsers.nerfstudio(folder)
            assert off_model(view.lift(view.depth), translate((time, 0, 0))).max() < 1e-3
            cautions = read_json(folder / "transforms.json")["warnings"]
            assert any("animated, for 50 s" in each for each in cautions) == (not options)

    def test_a_model_with_z_up_is_not_turned(self, model):
        folder = batch(model, *SMALL, "--up", "z", "--split", "train=4")
        matrix = transform_of(folder)
        np.testing.assert_allclose(matrix[:3, :3], matrix[0, 0] * np.eye(3))
        for view in parsers.nerfstudio(folder):
            assert view.to_world[2, 3] > 0
            assert off_model(view.lift(view.depth), matrix).max() < 0.55e-3

    def test_frames_may_have_lenses_of_their_own(self, model, plain):
        document = read_json(plain / "transforms.json")
        document["frames"] = document["frames"][:2]
        document["frames"][1] |= {"fl_x": 60, "fl_y": 70, "cx": 15, "cy": 25, "w": 40, "h": 44}
        Path("poses.json").write_text(json.dumps(document))
        folder = batch(model, *OPTIONS, "--poses", "poses.json", "--transparent", "--colmap")
        for view in *parsers.nerfstudio(folder), *parsers.nerfstudio_colmap(folder):
            assert_shows_model(view)
        assert view.image.shape == (44, 40, 4)
        result = command(
            "batch", model, "-o", "no", "--poses", "poses.json", "--split", "train=2", status=1
        )
        assert "one size and one lens" in result.stderr

    def test_draws_follow_the_seed_and_the_input_alone(self, model):
        Path("skies").mkdir()
        for index in range(8):
            write_image(
                Path(f"skies/{index}.exr"), np.full((2, 4, 3), 0.1 * (index + 1), np.float32)
            )
        write_image(Path("skies/preview.png"), np.ones((2, 4, 3), np.float32))
        Path("skies.txt").write_text("\r\n".join(f"skies/{i}.exr" for i in reversed(range(8))))
        other = write_model(Path("other/model.obj"), 2)
        options = [*SMALL, "--views", 2, "--jitter", 10, "--distance-jitter", 0.3]

        def drawn(output, *arguments):
            command("batch", *arguments, *options, "-o", output)
            lines = map(json.loads, Path(output, "report.jsonl").read_text().splitlines())
            folders = {Path(each["input"]): Path(output, each["output"]) for each in lines}
            return {
                key: read_json(each / "transforms.json") | {"folder": each}
                for key, each in folders.items()
            }

        both = drawn("both", other, model, "--random-env", "skies")
        alone = drawn("deep/er", model, "--random-env", "skies.txt")[model]
        reseeded = drawn("seeded", model, "--random-env", "skies", "--seed", 1)[model]
        for key in "environment", "frames":
            assert both[other][key] != both[model][key] == alone[key] != reseeded[key]
        sky = sunlit.Environment(model.parent / alone["environment"]["file"])
        corner = channels(sky.radiance.source)["R"][0, 0]
        shown = pixels(alone["folder"] / "000.png")[0, 0, 0] / 255
        assert ((shown + 0.055) / 1.055) ** 2.4 == pytest.approx(corner, abs=0.01)

    def test_a_rerun_checks_every_file_and_removes_only_its_own(self, model):
        arguments = [model.parent, *SMALL, "--split", "train=2"]
        folder = batch(*arguments, output="in/out")
        before = contents(folder)
        assert "1 skipped, of 1" in command("batch", *arguments, "-o", "in/out").stderr
        for name in "colmap/sparse/0/points3D.txt", "depths/train_r_1.png", "transforms_val.json":
            (folder / name).write_text("")
            assert contents(batch(*arguments, output="in/out")) == before
        batch(model, *SMALL, "--views", 2, "--colmap", output="in/out")
        for name in "sparse/0/points3D.ply", "images/mine.png", "images/.sunlit-draft.png":
            (folder / name).touch()
        batch(model, *SMALL, output="in/out")
        left = {each.relative_to(folder).as_posix() for each in folder.rglob("*")}
        assert left == {"000.png", "transforms.json", "images", "images/mine.png"}

    def test_what_a_killed_run_left_is_cleared(self, model, monkeypatch):
        with monkeypatch.context() as patch:
            patch.setattr(runner, "finish", lambda *_: None)
            folder = batch(model, *SMALL, "--split", "train=2")
        assert not (folder / "transforms.json").exists()
        assert {each.name for each in batch(model, *SMALL).iterdir()} == {
            "000.png",
            "transforms.json",
        }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--split train=3 --views 3", "--views cannot be used with --split"),
        ("--split train=3 --background white", "--background cannot be used with --split"),
        ("--split train=3 --crop 0,0,9,9", "--crop cannot be used with --split"),
        ("--layout sphere --look-at 0,0,0", "--look-at cannot be used with --layout"),
        ("--split train=3 --angles 30,20", "--angles is for a single view"),
        ("--split val=3", "at least one view to train on"),
        ("--split train=3,train=4", "at most once"),
        ("--split train=0.8,test=0.2", "no part of a split"),
        ("--split train=999999", "up to 100,000"),
        ("--layout sphere --elevation 10", "only for --layout ring"),
        ("--jitter 3", "jitter needs"),
        ("--views 2 --jitter nan", "jitter"),
        ("--passes flow", "flow needs"),
        ("--maps albedo", "--maps"),
        ("--poses in", "no transforms.json"),
        ("--random-env in", "no image"),
        ("--random-env in --env 1,1,1", "cannot be used with"),
    ],
)
def test_a_mistake_stops_the_batch_before_it_starts(model, options, message):
    assert message in command("batch", model, "-o", "out", *options.split(), status=2).stderr
    assert not Path("out").exists()


def test_the_examples_of_the_manual_run(model, synthetic):
    shutil.copy(model, "model.obj")
    shutil.copytree(synthetic, "lego")
    scope = {}
    page = (Path(__file__).parents[2] / "docs/datasets.md").read_text("utf-8")
    for code in re.findall(r"```python\n(.*?)```", page, re.S):
        exec(code, scope)
    assert len(scope["cameras"]) == 14
    flow = scope["result"].passes["flow"][scope["result"].passes["flow.valid"]]
    assert (flow[:, 0] > 0).all()
    assert Path("000.flo").exists()


@pytest.mark.usefixtures("no_children")
def test_a_cluster_makes_the_same_flow_and_the_same_data_set(model, cluster):
    write_image(Path("sky.exr"), np.linspace(0, 1, 24, dtype=np.float32).reshape(2, 4, 3))
    arguments = [model, *SMALL, "--split", "train=2,test=1", "--maps", "depth,flow"]
    arguments += ["--jitter", 5, "--random-env", "sky.exr"]
    here = contents(batch(*arguments))
    cluster.add_worker()
    scene = sunlit.load(model)
    bent = replace(scene.objects[0], positions=scene.objects[0].positions * (1.1, 1, 0.9))
    settings = {"passes": "flow", "next_scene": sunlit.Scene(bent), "width": 24, "spp": 1}
    near = sunlit.render(scene, device="cpu", **settings).passes["flow"]
    assert near.any()
    assert (sunlit.render(scene, cluster=cluster.client, **settings).passes["flow"] == near).all()
    for output, sharing in ("sent", []), ("shared", ["--shared-files"]):
        assert (
            contents(batch(*arguments, "--cluster", cluster.address, *sharing, output=output))
            == here
        )

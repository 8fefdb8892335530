import json
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from models.gltf_files import Gltf
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import sunlit
from sunlit import (
    Animation,
    Box,
    Camera,
    Diffuse,
    Rectangle,
    Scene,
    SceneError,
    SceneWarning,
    Unlit,
    look_at,
    rotate,
    translate,
)
from sunlit.images.reading import read_image
from sunlit.jobs.animation import stamps
from sunlit.pack import storage
from sunlit.rendering.checkpoints.file import read_checkpoint
from sunlit.rendering.prepared import continuity_of
from support import commands
from support.platforms import needs_posix
from tools import recipes

CAMERA = Camera(
    look_at((0, 0, 10), (0, 0, 0)), ortho_width=16, width=16, height=2, filter=sunlit.BoxFilter()
)
CARD = Rectangle((-4, 0, 0), (4, 9), material=Unlit(1))
STREAK = [0, 0, 1 / 8, 3 / 8, 5 / 8, 7 / 8, 7 / 8, 5 / 8, 3 / 8, 1 / 8, *[0] * 6]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def film(pose, duration=2):
    """A frame lasts a second, and a pixel is a unit wide."""
    return Animation(lambda t: Scene(pose(t), CAMERA, environment=None, spp=4), duration, fps=1)


def sliding(time):
    return [CARD.moved(translate((4 * time, 0, 0)))]


def deforming(time):
    return [replace(CARD, positions=CARD.positions + np.array([time, 0, 0]))]


def row(result):
    return result.rgb.mean(axis=(0, 2))


def rendered(animation, output="out", **settings):
    return [*sunlit.render_animation(animation, output, **settings).stats]


def slider_file(folder):
    gltf = Gltf(folder)
    gltf.channel("translation", [0, 0.125], [[0, 0, 0], [9, -3, 0]])
    (path := folder / "slider.glb").write_bytes(gltf.binary())
    return path


@pytest.mark.parametrize("pose", [sliding, deforming])
def test_the_shutter_blurs_from_the_frames_time_on(pose):
    [sharp] = sunlit.render_frames(film(pose), frames=1)
    assert_array_equal(row(sharp), [0] * 6 + [1] * 4 + [0] * 6)
    [blurred] = sunlit.render_frames(film(pose), frames=0, shutter=1, spp=999, passes="id,albedo")

    assert_allclose(row(blurred), STREAK, atol=0.06)  # Three slices leave steps of up to 1/24.
    assert blurred.stats.spp == 999
    assert_array_equal(np.flatnonzero(blurred.passes["id.object"][0]), [4, 5, 6, 7])
    assert_array_equal(blurred.passes["albedo"][0, [3, 8], 0] > 0, True)


def test_a_moving_camera_blurs():
    flight = sunlit.camera_path(
        film(lambda _: [CARD], 0),
        {0: CAMERA, 1: replace(CAMERA, to_world=look_at((-4, 0, 10), (-4, 0, 0)))},
    )
    [blurred] = sunlit.render_frames(flight, frames=0, shutter=1, spp=256)
    assert_allclose(row(blurred), STREAK, atol=0.02)


def test_slices_of_one_sample_keep_a_filters_negative_lobes():
    def pose(time):
        return [
            CARD,
            replace(CARD, positions=CARD.positions * (1 + 9 * time) + np.array([0, 99, 0])),
        ]

    settings = {"filter": "lanczos", "spp": 63, "height": 64, "width": 16}
    [sliced] = sunlit.render_frames(film(pose), frames=0, shutter=1, **settings)
    whole = sunlit.render(film(pose).at(0), **settings)
    assert_allclose(sliced.rgb[30:34].mean((0, 2)), whole.rgb[30:34].mean((0, 2)), atol=0.05)


def test_a_turntable_starts_from_given_angles_and_zooms():
    animation = sunlit.turntable(Box(size=(3, 1, 1)), 4, fps=1)
    plain, zoomed = (
        [
            each.camera
            for each in sunlit.render_frames(animation, width=8, spp=1, angles=(0, 0), zoom=z)
        ]
        for z in (1, 2)
    )
    sides = [-each.pose()[:3, 2] for each in plain]
    assert_allclose(sides, [(0, 0, 1), (-1, 0, 0), (0, 0, -1), (1, 0, 0)], atol=1e-9)
    assert_allclose(zoomed[1].to_world, plain[1].to_world)
    assert_allclose(2 * zoomed[1].half_size()[0], plain[1].half_size()[0])


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    small = {"width": 16, "spp": 1, "frames": range(2), "denoise": False}
    for name in "render_animation", "render_frames":
        whole = getattr(sunlit, name)
        monkeypatch.setattr(sunlit, name, lambda *a, _whole=whole, **k: _whole(*a, **k | small))
    slider_file(tmp_path).rename("robot.glb")
    scope = recipes.run_as_script("animation")
    assert len(scope["pictures"]) == 2
    assert {each.name for each in tmp_path.glob("*.mp4")} == {"bounce.mp4", "flight.mp4"}


def test_too_few_samples_to_blur_are_told_of():
    with pytest.warns(SceneWarning, match="needs 3 samples or more to blur what deforms"):
        [*sunlit.render_frames(film(deforming), frames=0, shutter=1, spp=1)]


@pytest.mark.parametrize("pose", [sliding, deforming])
@pytest.mark.parametrize("shutter", [None, 0.5])
def test_flow_leads_to_the_next_frame(pose, shutter):
    [result] = sunlit.render_frames(film(pose), frames=0, passes="flow,id", shutter=shutter)
    assert_allclose(result.passes["flow"][result.passes["id.object"] > 0], [[4, 0]] * 8, atol=1e-3)


def test_the_automatic_camera_ground_and_light_stay_put():
    def pose(time):
        lamps = [sunlit.PointLight((0, 9, 0), 50)] if time < 1.5 else []
        return Scene([Box((3 * time, -2 * time, 0))], lights=lamps, ground=True)

    frames = [*sunlit.render_frames(Animation(pose, 2, 1), width=40, spp=1, passes="position,id")]
    assert not frames[2].rgb.any()
    for each in frames:
        assert_array_equal(each.camera.to_world, frames[0].camera.to_world)
        is_box = each.passes["id.object"] == 1
        assert is_box.sum() == is_box[1:-1, 1:-1].sum() > 4


def test_rigid_frames_pack_nothing_and_agree_with_stills(monkeypatch):
    """A label lies on a crate that slides over the floor, so the rule for such faces must hold."""
    side = np.linspace(-1, 1, 111)
    ground = sunlit.Mesh(*grid(side), material=Diffuse(0.5))
    crate = [Box((0, 0.2, 0), 0.4), Rectangle((0, 0.4, 0), 0.2, (0, 1, 0), material=Diffuse(0.1))]
    camera = Camera(look_at((0.3, 3, 2), (0, 0, 0)), 30, 48, 48)

    def pose(time):
        step = translate((0.2 * time, 0, 0)) @ rotate((0, 1, 0), 25 * time)
        return Scene([ground, *(each.moved(step) for each in crate)], camera, spp=4)

    frames = sunlit.render_frames(Animation(pose, 2, 1), passes="id,depth")
    results = [next(frames)]
    with monkeypatch.context() as patch:
        patch.setattr(storage, "pack_meshes", None)
        results += frames
    for time, result in enumerate(results):
        still = sunlit.render(pose(time), passes="id,depth")
        assert (still.passes["id.object"] == 3).sum() > 10
        assert_array_equal(result.passes["id.object"], still.passes["id.object"])
        assert_allclose(result.passes["depth"], still.passes["depth"], rtol=1e-5)
        assert np.abs(result.rgb - still.rgb).mean() < 0.02 * still.rgb.mean()
    [alone] = sunlit.render_frames(Animation(pose, 2, 1), frames=2)
    assert_array_equal(alone.rgb, results[2].rgb)


@pytest.mark.parametrize(("copies", "is_steady"), [(1, False), (20, True)])
def test_a_long_frame_is_loaded_afresh_only_if_a_still_has_no_instances(copies, is_steady):
    sheets = [sunlit.Mesh(*grid(np.arange(100.0)))] * copies
    animation = film(lambda t: [each.moved(translate((t, 0, 0))) for each in sheets])
    continuity = continuity_of(animation)
    continuity.expect(1e9)
    assert continuity.is_steady == is_steady


def grid(side):
    x, z = np.meshgrid(side, side)
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    count = len(side)
    triangles = (corner + np.array([0, count, 1, 1, count, count + 1])).reshape(-1, 3)
    return np.column_stack([x.ravel(), 0 * x.ravel(), z.ravel()]), triangles


def test_a_rerun_makes_just_the_frames_that_would_differ(monkeypatch):
    assert rendered(film(sliding)) == [0, 1, 2]
    assert rendered(film(sliding), threads=1) == []
    assert rendered(film(lambda t: sliding(t + (t > 1.5)))) == [2]
    Path("out/0000.png").unlink()
    Path("out/0001.png").write_bytes(Path("out/0002.png").read_bytes())
    assert rendered(film(sliding)) == [0, 1, 2]
    for settings in {"spp": 2}, {"exposure": -1}, {"seed": 3}, {"width": 8}, {"shutter": 0.5}, {}:
        assert rendered(film(sliding), frames=range(1), **settings) == [0]
    monkeypatch.setattr(stamps, "LOOK", -1)
    assert rendered(film(sliding), frames=range(1)) == [0]


def test_a_rerun_sees_a_changed_texture():
    Image.new("RGB", (1, 1), "red").save("paint.png")
    card = replace(CARD, material=Unlit(sunlit.ImageTexture("paint.png")))
    animation = film(lambda _: [card], 0)
    assert [rendered(animation), rendered(animation)] == [[0], []]
    Image.new("RGB", (1, 1), "blue").save("paint.png")
    assert rendered(animation) == [0]


def test_other_peoples_files_are_not_overwritten():
    Image.new("RGB", (1, 1)).save(photo := Path("shot_0002.png"))
    before = photo.read_bytes()
    with pytest.raises(SceneError, match=r"shot_0002\.png exists, and Sunlit did not make it"):
        rendered(film(sliding), "shot.png")
    assert photo.read_bytes() == before
    assert not Path("shot_0000.png").exists()
    assert [rendered(film(sliding), "shot.ppm", spp=spp) for spp in (1, 2)] == [[0, 1, 2]] * 2


@pytest.mark.parametrize(("pose", "spp"), [(sliding, 600), (deforming, 600), (deforming, 64)])
def test_a_stop_loses_no_sample(pose, spp):
    settings = {"frames": range(2), "shutter": 1, "spp": spp, "width": 64, "threads": 1}
    outputs = ["whole/#.exr"], ["parts/#.exr", "parts.gif"]
    whole = sunlit.render_animation(film(pose), outputs[0], **settings)
    stopped = sunlit.render_animation(
        film(pose), outputs[1], progress=lambda now: now.fraction > 0.75, **settings
    )
    assert (stopped.is_complete, [*stopped.frames], stopped.videos) == (False, [0], [])
    resumed = sunlit.render_animation(film(pose), outputs[1], **settings)
    assert [*resumed.stats] == [1]
    assert resumed.stats[1].paths < 0.7 * whole.stats[1].paths  # About half were left.
    assert_allclose(read_image(Path("parts/1.exr")), read_image(Path("whole/1.exr")), atol=1e-6)
    assert resumed.videos == [Path("parts.gif")]
    assert [each.name for each in Path("parts/.sunlit").iterdir()] == ["frames.jsonl"]


def test_named_checkpoints_stay_and_take_more_samples():
    sunlit.render_animation(film(sliding), "out", checkpoint="keep.ckpt", spp=4)
    more = sunlit.render_animation(film(sliding), "out", checkpoint="keep.ckpt", spp=6)
    assert [each.paths for each in more.stats.values()] == [2 * 32] * 3
    assert Path("keep_0002.ckpt").exists()


@pytest.mark.parametrize("page", [{"transparent": True}, {"background": "white"}])
def test_slices_are_denoised_together_on_a_page(page):
    [result] = sunlit.render_frames(
        film(deforming), frames=0, shutter=1, spp=96, denoise=True, **page
    )
    cover = result.alpha if result.page is None else result.page.cover
    assert_allclose(cover.mean(axis=0), STREAK, atol=0.1)


def test_frames_spread_over_workers_that_see_no_files(cluster):
    cluster.add_worker()
    Image.new("RGB", (1, 1), "red").save("paint.png")
    paint = Unlit(sunlit.ImageTexture("paint.png"))
    animation = film(lambda t: [replace(each, material=paint) for each in deforming(t)])
    for frames in range(3), 1:  # One frame alone is shared instead.
        there, here = (
            [
                each.rgb
                for each in sunlit.render_frames(animation, frames=frames, shutter=1, cluster=c)
            ]
            for c in (cluster.address, None)
        )
        assert_allclose(there, here, atol=1e-6)
        assert np.max(there) == 1
    assert sorted(rendered(animation, cluster=cluster.client)) == [0, 1, 2]
    assert rendered(animation, cluster=cluster.client) == []


def test_the_command_names_its_frames(tmp_path):
    def run(*arguments):
        before = {*tmp_path.rglob("*.*")}
        said = commands.sunlit(
            "render", slider_file(tmp_path), "-w", 24, "--spp", 1, *arguments
        ).output
        made = {each.relative_to(tmp_path).as_posix() for each in {*tmp_path.rglob("*.*")} - before}
        return sorted(each for each in made if ".sunlit" not in each and ".glb" not in each), said

    made, said = run()
    assert made == ["slider.png"]
    assert "is animated, for 0.125 s; this is frame 0" in said
    assert run("--frames", "1:2")[0] == ["slider_0001.png", "slider_0002.png"]
    assert "2 rendered, 2 already there" in run("--frames", "all")[1]
    assert run("--frames", 2, "-o", "one.png")[0] == ["one.png"]
    assert Path("one.png").read_bytes() == Path("slider_0002.png").read_bytes()
    assert run("--shutter", 0.5, "-o", "blur.png")[0] == ["blur.png"]
    assert run("--frames", "::3", "-o", "a/f%02d.jpg")[0] == ["a/f00.jpg", "a/f03.jpg"]
    made, _ = run("--fps", 8, "-o", "b.mp4", "--stats", "s.json")
    assert made == ["b.frames", "b.frames/0000.png", "b.frames/0001.png", "b.mp4", "s.json"]
    assert [each["frame"] for each in json.loads(Path("s.json").read_text())] == [0, 1]
    assert len(run("--turntable", 1, "--fps", 3, "--clip", "none", "-o", "turn")[0]) == 3
    keys = [{"time": t, "look_from": [t, 0, 20], "look_at": [3, 0, 0]} for t in (0, 1)]
    Path("path.json").write_text(json.dumps(keys))
    assert len(run("--camera-path", "path.json", "--fps", 2, "-o", "fly")[0]) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--frames", "3:1"], "ends before it begins"),
        (["--frames", "1-3"], "is not a number, A:B"),
        (["--frames", "0:99999999"], "1 to 1,000,000 numbers"),
        (["--shutter", "2"], "--shutter"),
        (["--fps", "nan"], "fps must be"),
        (["--turn", "objects"], "needs --turntable"),
        (["--frames", "0", "-o", "a.avi"], "cannot write a.avi"),
        (["-o", "a.mp4", "--passes", "depth"], "ends in .exr"),
        (["--camera-path", "slider.glb"], "not valid JSON"),
    ],
)
def test_mistakes_on_the_command_line(tmp_path, arguments, message):

    said = commands.sunlit("render", slider_file(tmp_path), "-w", 8, *arguments, status=2)
    assert message in said.output


@needs_posix
def test_ctrl_c_ends_the_command_and_keeps_the_frame_so_far(tmp_path):
    arguments = "-o", "a.mp4", "--spp", 10**6, "-w", 24, "--checkpoint-every", 0.05
    with commands.start("render", slider_file(tmp_path), *arguments) as process:
        commands.wait_for(process, "left")
        process.send_signal(signal.SIGINT)
        assert "the same command goes on from here" in process.stderr.read()
    assert process.returncode == 130
    [kept] = Path("a.frames/.sunlit").glob("*.ckpt")
    assert read_checkpoint(kept).film.counts.min() > 0


@pytest.mark.parametrize(("parts", "is_steady"), [(2, True), (20, False)])
def test_a_crowd_of_parts_is_loaded_afresh_sooner_than_a_few(parts, is_steady):
    meshes = [sunlit.Mesh(np.eye(3) + number, [[0, 1, 2]]) for number in range(parts)]
    animation = film(lambda t: [each.moved(translate((t, 0, 0))) for each in meshes])
    continuity = continuity_of(animation)
    continuity.expect(5e6)
    assert continuity.is_steady == is_steady

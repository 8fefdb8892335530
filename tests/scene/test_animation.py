import math
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sunlit
from sunlit import (
    Animation,
    Box,
    Camera,
    PointLight,
    Scene,
    SceneError,
    Sphere,
    look_at,
    rotate,
    scale,
    translate,
)
from sunlit.scene.motion import transforms_at
from sunlit.scene.projection import project
from sunlit.scene.shapes import keys_of
from sunlit.scene.shots import Shot

BOX = Box()
CAMERA = Camera(look_at((0, 0, 10), (0, 0, 0)), ortho_width=10, width=500, height=500)
TIMES = np.linspace(0, 1, 41)


def shot(objects, lights=lambda _: (), shutter=1):
    return Shot(lambda share: Scene(objects(share), CAMERA, lights(share)), shutter)


def eye(scene):
    return scene.camera.to_world[:3, 3]


@pytest.mark.parametrize(
    ("duration", "loops", "fps", "count"),
    [(0, False, 24, 1), (1, False, 24, 25), (1, True, 24, 24), (np.float32(0.7), False, 30, 22)],
)
def test_how_many_frames_there_are(duration, loops, fps, count):
    assert Animation(lambda _: Scene(), duration, loops=loops).frames(fps) == range(count)


def test_listed_scenes_are_frames_and_move_on_in_between():
    scenes = [
        Scene([Sphere((n, 0, 0)), BOX.moved(rotate((0, 0, 1), 90 * n)), bent])
        for n in range(4)
        for bent in [replace(BOX, positions=BOX.positions * (1 + n))]
    ]
    animation = Animation.from_scenes(scenes, fps=29.97)
    assert [animation.at(n / 29.97) for n in animation.frames()] == scenes
    ball, box, bent = animation.at(1.5 / 29.97).objects
    assert_allclose(ball.center, (1.5, 0, 0))
    assert_allclose(box.to_world, rotate((0, 0, 1), 135), atol=1e-9)
    assert_allclose(bent.positions, 2.5 * BOX.positions)


@pytest.mark.parametrize("degrees", [5, 170, 360, 720, 1000])
def test_keys_follow_what_swings_around_however_fast(degrees):
    def place(share):
        return rotate((0, 0, 1), degrees * share) @ translate((2, 0, 0))

    made = shot(lambda share: [BOX.moved(place(share)), BOX])
    swung, still = made.scene().objects
    assert (made.slices, still) == (1, BOX)
    misses = transforms_at(keys_of(swung), TIMES) - [*map(place, TIMES)]
    assert 50 * np.abs(misses).max() < 1  # In pixels.


def test_steady_motion_needs_one_key_even_if_the_shapes_are_made_anew():
    made = shot(lambda s: [Box((s, 0, 0), material=sunlit.Diffuse(0.3)), Sphere((0, s, 0), 1 + s)])
    box, ball = made.scene().objects
    assert made.slices == 1
    assert_allclose(box.motion, [translate((1, 0, 0))])
    assert_allclose(ball.motion, [translate((0, 1, 0)) @ scale(2)])


def test_what_deforms_is_posed_in_slices_and_the_rest_keeps_its_keys():
    made = shot(
        lambda s: [
            replace(BOX, positions=BOX.positions + s * np.array([0.6, 0, 0])),
            Box((0, s, 0)),
        ]
    )
    assert made.slices == 21  # 30 pixels, in steps of 1.5.
    scene = made.scene(1, 3)
    assert scene.camera.shutter == (1 / 3, 2 / 3)
    assert_allclose(scene.objects[0].positions - BOX.positions, [[0.3, 0, 0]] * 24, atol=1e-12)
    assert_allclose(scene.objects[1].motion, [translate((0, 1, 0))])


@pytest.mark.parametrize(
    "arguments",
    [
        [lambda s: [BOX.moved(scale(s))]],
        [lambda s: [BOX.moved(scale((s - 0.5, 1, 1)))]],
        [lambda s: [BOX] * (1 + (s > 0.5))],
        [lambda s: [replace(BOX, material=sunlit.Diffuse(s))]],
        [lambda _: [BOX], lambda s: [PointLight((s, 3, 0), 1)]],
    ],
)
def test_what_keys_cannot_show_is_never_left_sharp(arguments):
    made = shot(*arguments)
    assert made.slices >= 9
    assert all(each.motion is None for each in made.scene(0, 9).objects)


def test_a_shutter_cuts_a_scenes_own_motion_short():
    moving = [Box(motion=translate((4, 0, 0))), Sphere((1, 0, 0), motion=translate((0, 4, 0)))]
    box, ball = shot(lambda _: moving, shutter=0.25).scene().objects
    assert_allclose(box.motion, [translate((1, 0, 0))])
    assert_allclose(ball.motion, [translate((0, 1, 0))], atol=1e-12)
    assert shot(lambda _: moving, shutter=0).scene().camera.exposure() == (0, 0)


@pytest.mark.parametrize("up", ["y", "z"])
def test_a_turntable_keeps_the_whole_in_view_from_one_height_and_distance(up):
    plank = Box((5, 6, 7), (4, 0.3, 1))
    animation = sunlit.turntable(plank, 2, up=up, fps=6)
    scenes = [animation.at(n / 6) for n in animation.frames()]
    offsets = np.array([*map(eye, scenes)]) - (5, 6, 7)
    assert len(scenes) == 12
    assert np.ptp(offsets[:, "xyz".index(up)]) + np.ptp(np.linalg.norm(offsets, axis=1)) < 1e-9
    assert_allclose(np.delete(offsets[:6] + offsets[6:], "xyz".index(up), 1), 0, atol=1e-9)
    corners = plank.positions @ plank.to_world[:3, :3].T + (5, 6, 7)
    for scene in scenes:
        pixels, _ = project(scene.camera, corners)
        assert ((pixels > 0) & (pixels < (800, 600))).all()


def test_turning_the_objects_looks_as_turning_the_camera_does():
    scene = Scene([BOX], Camera(look_at((0, 2, 5), (0, 0, 0))))
    orbited, turned = (sunlit.turntable(scene, turn=each).at(0.5) for each in ("camera", "objects"))
    assert_allclose(turned.objects[0].to_world, rotate((0, 1, 0), 45), atol=1e-12)
    assert_allclose(
        rotate((0, 1, 0), 45) @ orbited.camera.to_world, scene.camera.to_world, atol=1e-12
    )


def test_a_path_passes_smoothly_through_its_keys():
    last = Camera(look_at((0, 3, -5), (0, 0, 0)), fov=60)
    animation = sunlit.camera_path(
        BOX, {0: ((0, 0, 5), (0, 0, 0), 20), 1: ((4, 1, 0), (0, 1, 0)), 3: last}
    )
    assert (animation.duration, animation.loops) == (3, False)
    assert_allclose(animation.at(1).camera.to_world, look_at((4, 1, 0), (0, 1, 0)), atol=1e-12)
    assert_allclose(animation.at(3).camera.to_world, last.to_world, atol=1e-12)
    assert_allclose([animation.at(t).camera.fov for t in (0, 1, 3)], [20, 35, 60])
    before, now, after = (eye(animation.at(1 + step)) for step in (-1e-5, 0, 1e-5))
    assert_allclose(after - now, now - before, atol=1e-8)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Animation(Scene()), "pose must be a function"),
        (lambda: Animation(lambda _: None).at(0), "what pose returns must be a Scene"),
        (lambda: Animation(print, math.inf), "duration must be"),
        (lambda: Animation.from_scenes([]), "at least one"),
        (lambda: sunlit.turntable(BOX, 0), "duration must be"),
        (lambda: sunlit.turntable(sunlit.turntable(BOX)), "already has"),
        (lambda: sunlit.camera_path(BOX, {0: CAMERA}), "at least two"),
        (lambda: sunlit.camera_path(BOX, {0: CAMERA, 1: 5}), "key at 1 s: it must have look_from"),
    ],
)
def test_mistakes(make, message):
    with pytest.raises(SceneError, match=message):
        make()

"""A picture that is black by mistake says why, and one that is meant to be says nothing."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import (
    AreaLight,
    Diffuse,
    Environment,
    ImageTexture,
    PointLight,
    Scene,
    SceneWarning,
    SunLight,
    Unlit,
    scale,
    translate,
)
from support.scenes import camera
from tools.shapes import cube, quad

HEAD_ON = camera((0, 0, 3), size=(8, 8), fov=20)
AWAY = camera((0, 0, 3), (0, 0, 9), size=(8, 8))
FRONT = [PointLight((0, 0, 2))]
BEHIND = [PointLight((0, 0, -2))]
BLACK = quad(material=Diffuse(0))
OFF_STAGE = translate((50, 0, 0))


def scene_of(objects=(quad(),), lights=(), view=HEAD_ON, environment=None, **fields):
    return Scene(objects, view, lights, environment, **fields)


def warnings_of(scene, **settings):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = sunlit.render(scene, device="cpu", **({"spp": 2} | settings))
    assert not result.rgb.any()
    return [str(each.message) for each in caught]


MISTAKES = {
    "no light": (scene_of(), "has no light"),
    "no light, transparent": (scene_of(transparent=True), "has no light"),
    "no light, no bounce": (scene_of(max_depth=0), "has no light"),
    "lamp of no power": (scene_of(lights=[PointLight((0, 0, 2), 0)]), "has no light"),
    "lamp of no size": (
        scene_of([quad(), quad(light=AreaLight()).moved(scale(0))]),
        "has no light",
    ),
    "black sky": (scene_of(environment=Environment(0)), "environment is black"),
    "black image of a sky": (
        scene_of(environment=Environment(ImageTexture(np.zeros((2, 4, 3))))),
        "environment is black",
    ),
    "looking away": (scene_of(lights=FRONT, view=AWAY), "nothing is in"),
    "empty alpha": (scene_of(view=AWAY, environment="studio", transparent=True), "nothing is in"),
    "normals of nothing": (scene_of(view=AWAY, integrator="normals"), "nothing is in"),
    "unlit out of view": (scene_of([quad(material=Unlit())], view=AWAY), "nothing is in"),
    "lit from behind": (scene_of(lights=BEHIND), "possible causes"),
    "lit from behind, transparent": (scene_of(lights=BEHIND, transparent=True), "possible causes"),
    "out of range": (scene_of(lights=[PointLight((0, 0, 2), 1, 0.5)]), "possible causes"),
    "shut in": (scene_of([cube(to_world=scale(9))], environment="studio"), "possible causes"),
    "unlit elsewhere": (
        scene_of([quad(), quad(material=Unlit(0), to_world=OFF_STAGE)]),
        "has no light",
    ),
    "black on black": (scene_of([BLACK], FRONT), "only black surfaces"),
}


@pytest.mark.parametrize(("scene", "reason"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_gets_one_warning_with_its_reason(scene, reason):
    [message] = warnings_of(scene)
    assert message.startswith("the picture is black: ")
    assert reason in message


MEANT = {
    "a black cut-out": scene_of([BLACK], FRONT, transparent=True),
    "a mask": scene_of([BLACK], transparent=True),
    "a shadow alone": scene_of(
        [cube()], [SunLight((1, -1, 0))], camera((2, 3, 0.1), (2, -1, 0), fov=5, size=(8, 8)),
        transparent=True, ground=True,
    ),
    "occlusion in a room": scene_of([cube(to_world=scale(9))], integrator="ao"),
    "no bounce": scene_of(lights=FRONT, max_depth=0),
    "black unlit": scene_of([quad(material=Unlit(0)), quad(to_world=OFF_STAGE)]),
}  # fmt: skip


@pytest.mark.parametrize("scene", MEANT.values(), ids=MEANT)
def test_a_picture_that_is_meant_to_be_black_gets_none(scene):
    assert warnings_of(scene) == []


def test_a_black_model_before_a_lit_background_is_not_black():
    scene = scene_of([BLACK], view=replace(HEAD_ON, fov=90), environment=Environment(1))
    assert sunlit.render(scene, device="cpu", spp=2).rgb.any()


def test_passes_need_no_light_but_do_not_excuse_one_that_fails():
    assert warnings_of(scene_of(), passes="depth") == []
    assert "nothing is in" in warnings_of(scene_of(view=AWAY), passes="depth")[0]
    assert "no light reaches" in warnings_of(scene_of(lights=BEHIND), passes="depth")[0]


def test_it_warns_however_the_render_ends():
    scene = scene_of(lights=BEHIND)
    assert warnings_of(scene, spp=None, time_limit=0.01)
    assert warnings_of(scene, spp=2**24, progress=lambda now: now.paths > 10_000)
    for spp in 2, 2, 4:
        assert warnings_of(scene, spp=spp, checkpoint="dark.ckpt")


def test_each_black_picture_warns_at_the_callers_line():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        sunlit.render(scene_of(), device="cpu", spp=1)
        sunlit.render(scene_of(), device="cpu", spp=1)
    assert [each.filename for each in caught] == [__file__] * 2


@pytest.mark.parametrize("view", ["srgb", "linear", "aces"])
def test_a_picture_too_faint_for_8_bits_comes_with_an_exposure_that_cures_it(view):
    result = sunlit.render(scene_of(lights=[PointLight((0, 0, 2), 1e-4)]), device="cpu", spp=2)
    result.save("faint.exr", view=view)
    with pytest.warns(SceneWarning, match="the picture is black") as caught:
        result.save("faint.png", view=view)
    result.save("faint.png", view=view, exposure=int(str(caught[0].message).split()[-1]))

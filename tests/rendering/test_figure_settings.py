"""Backgrounds, rigs and crops."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import sunlit
from sunlit import Camera, Diffuse, Scene, SceneError, Sphere
from sunlit.cli.merge import merge_command
from sunlit.images.reading import read_pixels
from sunlit.scene.color import decode_srgb
from sunlit.scene.rigs import RIGS
from sunlit.scene.scene import VIEWS

CAMERA = Camera(sunlit.look_at((0, 0, 5), (0, 0, 0)), width=32, height=24, ortho_width=6)
BALL = Scene(Sphere(material=Diffuse("white")), CAMERA)
STEEL = 70, 130, 180


@pytest.fixture(scope="module")
def renderer():
    return sunlit.Renderer(BALL, device="cpu")


@pytest.mark.parametrize("view", [each for each in VIEWS if each != "linear"])
@pytest.mark.parametrize("exposure", [-2, 0, 1])
def test_a_background_displays_as_itself_and_lights_nothing(renderer, view, exposure):
    shown = renderer.render(spp=4, background="steelblue").image(view=view, exposure=exposure)
    plain = renderer.render(spp=4).image(view=view, exposure=exposure)
    assert tuple(shown[0, 0]) == STEEL
    assert np.abs(shown[11:13, 15:17].astype(int) - plain[11:13, 15:17]).max() <= 1


def test_files_and_arrays_have_the_background(renderer, tmp_path):
    result = renderer.render(spp=4, background="steelblue", view="agx", denoise=True)
    assert result.alpha is None
    assert np.allclose(np.asarray(result)[0, 0], decode_srgb(np.array(STEEL) / 255))
    result.save(tmp_path / "a.png")
    assert np.array_equal(read_pixels(tmp_path / "a.png"), result.image())


def test_a_transparent_render_has_no_background_until_it_is_laid_on_one(renderer):
    clear = renderer.render(spp=4, background="red", transparent=True)
    assert clear.image()[0, 0].tolist() == [0, 0, 0, 0]
    assert np.array_equal(clear.over("red").rgb, renderer.render(spp=4, background="red").rgb)
    with pytest.raises(SceneError, match="only a transparent"):
        clear.over("red").over("red")


def test_tinted_glass_filters_the_background():
    tint = sunlit.Principled((1, 0.5, 0), transmission=1, roughness=0, ior=1)
    pane = sunlit.Rectangle(size=9, material=tint)
    scene = Scene(pane, CAMERA, environment=sunlit.Environment(5), background=(0.2, 0.4, 0.6))
    rgb = sunlit.render(scene, spp=4, device="cpu").rgb
    assert np.allclose(rgb, (0.2, 0.2, 0), atol=0.01)


def test_a_checkpoint_keeps_the_background(renderer, tmp_path):
    file = tmp_path / "a.sunlit"
    result = renderer.render(spp=4, background="steelblue", view="neutral", checkpoint=file)
    merged = CliRunner().invoke(merge_command, [str(file), "-o", str(tmp_path / "a.png")])
    assert merged.exit_code == 0, merged.exception
    assert np.abs(read_pixels(tmp_path / "a.png").astype(int) - result.image()).max() <= 1
    for other in "white", None:
        with pytest.raises(SceneError, match="background"):
            renderer.render(spp=8, background=other, checkpoint=file)


@pytest.mark.parametrize("name", RIGS)
def test_each_rig_brings_white_near_to_white_without_clipping_it(name):
    rgb = sunlit.render(replace(BALL, environment=name), background=0, spp=256, device="cpu").rgb
    assert 0.8 < np.sort(rgb.mean(axis=2), axis=None)[-10:].mean() < 1.1


def test_an_unknown_rig_lists_the_known():
    with pytest.raises(SceneError, match="studio, soft"):
        Scene(environment="disco")


def test_a_crop_is_that_part_of_the_whole(renderer):
    whole = renderer.render(spp=1, width=64, passes="position").passes["position"]
    part = renderer.render(spp=1, width=64, passes="position", crop=(30, 10, 12, 20))
    assert whole[10:30, 30:42].any()
    assert np.allclose(part.passes["position"], whole[10:30, 30:42], atol=1e-4)


@pytest.mark.parametrize("crop", [(0, 0, 33, 1), (1, 2, 3), (0, 0, 0, 5), (0.1, 0.1, 0.5, 0.5)])
def test_a_crop_must_be_pixels_of_the_picture(renderer, crop):
    with pytest.raises(SceneError, match="crop must be"):
        renderer.render(crop=crop)


def test_a_shadow_on_the_page_has_no_specks():
    view = Camera(sunlit.look_at((1.5, 9, 0), (1.5, 0, 0)), width=128, height=128, ortho_width=0.01)
    scene = replace(BALL, camera=view, environment="soft", ground=True, background="white")
    shade = sunlit.render(scene, spp=64, integrator="path_mis", device="cpu").rgb[..., 0]
    assert 0.7 < shade.mean() < 0.9
    assert np.abs(shade - shade.mean()).max() < 0.3

"""Other renderers' scenes against their reference pictures. SUNLIT_ALL_SCENES=1 renders all."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sunlit
from benchmarks.references import reference_for, render_like
from sunlit.images.reading import read_image
from sunlit.rendering.comparison import compare
from support.scenes import assert_match, picture

KAZEN = ["WarmStudio", "m1_r0", "r0.5_c1"]
if os.environ.get("SUNLIT_ALL_SCENES") and os.environ.get("SUNLIT_DATA"):
    KAZEN = sorted(file.stem for file in Path(os.environ["SUNLIT_DATA"]).glob("reference/kazen/*"))


@pytest.mark.parametrize("name", KAZEN)
def test_nano_kazen(data, device, name):
    [file] = data.glob(f"scenes/kazen/*/{name}.xml")
    rgb = picture(sunlit.load(file), device, width=240, height=135, max_depth=5, spp=64)
    assert_match(rgb, read_image(data / f"reference/kazen/{name}.exr"))


@pytest.mark.parametrize(("name", "gain"), [("cornell", 1), ("test4", 1), ("test5", 1 / 8)])
def test_cltracer(data, device, name, gain):
    scene = sunlit.load(data / f"scenes/cltracer/{name}.in")
    rgb = picture(scene, device, width=160, height=120, spp=128)
    assert_match(rgb * gain, read_image(data / f"reference/cltracer/{name}.exr") * gain)


def test_the_texture_graph(data, device):
    rgb = picture(sunlit.load(data / "scenes/lookdev/graph.xml"), device, max_depth=5, spp=64)
    assert_match(rgb, read_image(data / "reference/lookdev/graph.exr"))


def test_a_white_floor_does_not_glow_or_sparkle_under_a_glossy_ball(data):
    scene = sunlit.load(data / "scenes/kazen/parameters/m0_r0_spec0.5.xml")
    close_up = replace(scene.camera, fov=9, width=60, height=16, shift=(0, -3.1))
    rgb, other = (picture(scene, camera=close_up, spp=1024, seed=seed) for seed in (0, 1))
    shadow = rgb[3:6, 28:34]
    open_floor = rgb[-2:, :4].mean(axis=(0, 1))
    assert shadow.mean() < 0.5 * open_floor.mean()
    assert (shadow < open_floor).all()
    assert np.abs(rgb - other).max() < 0.15 * open_floor.max()


def block_errors(scene, file, spp):
    """As shares of the limits, with fewer samples than the rule allows."""
    reference, rule = reference_for(file)
    found = compare(render_like(scene, reference, rule, "cpu", spp).rgb, reference, rule.block)
    return max(found.block_mean / rule.mean, found.block_p99 / rule.p99)


@pytest.mark.parametrize(
    "name", ["mitsuba/coffee/scene.xml", "mitsuba/smoke/scene.xml", "pbrt/cornell-box/scene.pbrt"]
)
def test_scenes_of_mitsuba_and_pbrt(data, name):
    file = data / "scenes" / name
    assert block_errors(sunlit.load(file), file, 16) < 0.5


def test_pbrts_veach_mis_differs_from_mitsubas_only_by_its_plates_and_depth(data):
    """The original's are Beckmann and 0.3 times as bright, neither of which pbrt can say."""
    scene = sunlit.load(data / "scenes/pbrt/veach-mis/scene.pbrt")
    objects = [
        replace(each, material=replace(each.material, color=0.3, distribution="beckmann"))
        if isinstance(each.material, sunlit.RoughMetal)
        else each
        for each in scene.objects
    ]
    original = data / "scenes/mitsuba/veach-mis/scene.xml"
    assert block_errors(replace(scene, objects=objects, max_depth=2), original, 64) < 0.5

"""Which checkpoints of older looks still fit."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sunlit
from sunlit import Glass, Mirror, PointLight, Principled, Sphere, SunLight
from sunlit.rendering.checkpoints.file import Checkpoint, merge, resume
from sunlit.rendering.checkpoints.identity import Identity, identify
from sunlit.rendering.film import Film
from sunlit.rendering.prepared import PreparedScene
from sunlit.scene.overrides import override
from support.glassware import GLASS, block, flipped, part
from support.keepsakes import CAMERA
from tools.shapes import quad

WINE = Principled(transmission=1, attenuation_color=0.5, attenuation_distance=1)
RELATIVE = replace(GLASS, relative=True)
SUN = [SunLight((0, -1, 0))]
FLOOR = quad(to_world=sunlit.translate((0, 0, -1)) @ sunlit.scale(9))
FLAT = sunlit.Camera(CAMERA.to_world, ortho_width=30)


def identity(*objects, lights=(), ground=False, **options):
    """Options come after packing, as they do in a render."""
    scene = sunlit.Scene(objects, CAMERA, lights, sunlit.Environment(1), ground)
    prepared = PreparedScene(scene, sunlit.TextureBudget())
    prepared.make_portable()
    return identify(prepared.subject, *override(prepared.scene, **options))


def in_look_2(now):
    parts = {
        version: {name: value for name, value in each.items() if "solids" not in name}
        for version, each in now.parts.items()
    }
    return Identity(parts, 2, [each for each in now.changes if each.look <= 2])


@pytest.mark.parametrize(
    ("objects", "options", "change"),
    [
        ([block(), Sphere(radius=0.5)], {}, None),
        ([block(), block(0.5)], {}, "overlap"),
        ([block(), block(0.5, material=RELATIVE)], {}, None),
        ([flipped(block(), [0])], {}, "flipped faces"),
        ([block(inward=True)], {}, None),
        ([block()], {"look_from": (0, 0, 0.5)}, "from inside"),
        ([block()], {"camera": replace(CAMERA, near=5)}, "from inside"),
        ([block()], {"camera": FLAT}, None),
        ([block(material=RELATIVE)], {"look_from": (0, 0, 0.5)}, None),
        ([block(material=WINE), FLOOR, Sphere(radius=20)], {}, None),
        ([block(material=WINE, inward=True)], {}, "absorption"),
        ([quad(material=WINE)], {}, "absorption"),
        ([quad(material=replace(WINE, thin_walled=True))], {}, None),
        ([part(block(material=WINE), slice(11))], {}, "absorption"),
        ([block(material=WINE), Sphere(radius=0.5)], {}, "inside absorbing"),
        ([block(material=WINE), quad()], {}, "inside absorbing"),
        ([block(material=WINE)], {"lights": [PointLight((0, 0, 0))]}, "inside absorbing"),
        ([block()], {"lights": SUN}, "caustics"),
        ([Sphere(material=Mirror())], {"lights": SUN}, "caustics"),
        ([Sphere(material=Mirror())], {"lights": SUN, "integrator": "path_mis"}, None),
        ([Sphere(material=Mirror())], {"lights": [SunLight((0, -1, 0), 0)]}, None),
        ([Sphere(material=Principled(roughness=0.1))], {"lights": SUN}, None),
        ([block()], {"transparent": True}, "transparent"),
        ([Sphere()], {"transparent": True}, None),
        ([Sphere()], {"ground": True}, None),
        ([Sphere()], {"ground": True, "lights": SUN}, "shadow catchers"),
        ([Sphere(material=Mirror())], {"ground": True}, "shadow catchers"),
    ],
)
def test_look_2_fits_only_where_the_picture_is_the_same(objects, options, change):
    now = identity(*objects, **options)
    old = in_look_2(now)
    assert old.latest["integrator"] == "path_mis"
    for cause in old.difference(now), now.difference(old):
        assert (cause is None) if change is None else (change in cause)


def test_a_setting_that_differs_is_named_before_a_change_that_it_brings():
    old = in_look_2(identity(block()))
    assert "its transparency is False" in old.difference(identity(block(), transparent=True))


@pytest.mark.parametrize(
    ("objects", "options", "matters"),
    [
        ([block()], {}, False),
        ([block(), block(0.5, material=Glass(1.2))], {}, True),
        ([flipped(block(), [0])], {}, True),
        ([block()], {"look_from": (0, 0, 0.5)}, True),
    ],
)
def test_relative_counts_only_where_it_matters(objects, options, matters):
    solid = identity(*objects, **options)
    relative = identity(replace(objects[0], material=RELATIVE), *objects[1:], **options)
    assert solid.difference(relative) == (
        "the objects that count as solids differ" if matters else None
    )


def test_look_6_changed_only_curves_and_veils_in_a_caustic():
    def is_changed(*objects, **options):
        return any(each.look == 6 for each in identity(*objects, **options).changes)

    strand = sunlit.Curves([(0, 2, 0), (0, 3, 0)], 0.01)
    assert is_changed(block(), strand, lights=SUN)
    assert not is_changed(block(), strand, lights=SUN, integrator="path_mis")
    assert not is_changed(block(), strand)
    assert not is_changed(block(), lights=SUN)
    veil = replace(FLOOR, material=sunlit.Diffuse(opacity=0.5))
    assert is_changed(block(), veil)
    assert not is_changed(veil)


def test_a_priority_counts():
    assert "objects" in identity(block()).difference(identity(block(priority=1)))


def test_the_integrators_differ_only_by_caustics():
    plain = identity(block(), lights=SUN, integrator="path_mis")
    assert identity(block(), lights=SUN).difference(plain) == "its integrator is auto, not path_mis"
    assert plain.difference(identity(block(), lights=SUN)) == "its integrator is path_mis, not auto"
    assert identity(block()).difference(identity(block(), integrator="path_mis")) is None


def test_a_merge_does_not_let_samples_without_caustics_join_those_with_them():
    auto = identity(block(), lights=SUN)
    plain = identity(block(), lights=SUN, integrator="path_mis")
    paths = [Path(f"{seed}.ckpt") for seed in range(3)]
    for seed, each in enumerate([in_look_2(auto), plain, auto]):
        Checkpoint(Film(8, 6), each, [seed], "srgb").write(paths[seed])
    assert merge(paths[:2]).seeds == [0, 1]
    assert resume(paths[2], auto, 2) is not None
    with pytest.raises(sunlit.SceneError, match="its integrator is auto"):
        merge(paths)
    with pytest.raises(sunlit.SceneError, match="look 3 changed the caustics"):
        resume(paths[0], auto, 0)


@pytest.mark.parametrize(
    ("material", "environment", "change"),
    [
        (sunlit.CoatedMetal(), sunlit.Environment(sunlit.Mix(0, 1), visible=False), None),
        (sunlit.CoatedMetal(coat_roughness=0.2), None, "rough coat"),
        (sunlit.Diffuse(height_map=sunlit.Checker()), None, "height maps"),
        (sunlit.ThinGlass(), sunlit.Environment(visible=False), "hidden environment"),
        (sunlit.Diffuse(), sunlit.Environment(sunlit.Checker()), "solid texture"),
    ],
)
def test_look_4_fits_only_where_the_picture_is_the_same(material, environment, change):
    scene = sunlit.Scene([replace(FLOOR, material=material)], CAMERA, environment=environment)
    prepared = PreparedScene(scene, sunlit.TextureBudget())
    now = identify(prepared.subject, *override(prepared.scene))
    cause = replace(now, look=4, changes=[]).difference(now)
    assert (cause is None) if change is None else (change in cause)


WAX = Sphere(material=Principled(subsurface=1))
CLOUD = sunlit.Volume([[[1.0]]], sunlit.Medium(1))
SLIDE = sunlit.translate((1, 0, 0))
STRAND = sunlit.Curves([(0, 0, 0), (0, 1, 0)], 0.1, motion=SLIDE)


@pytest.mark.parametrize(
    ("objects", "fields", "change"),
    [
        ([WAX, STRAND, Sphere(interior=CLOUD, motion=SLIDE)], {"ground": True}, None),
        ([WAX], {"lights": [PointLight((0, 0, 0))]}, "lamps inside"),
        (
            [],
            {"lights": [PointLight((0, 0, 0), radius=1)], "medium": sunlit.Medium(0, 1)},
            "radius",
        ),
        ([WAX, Sphere((0, 1, 0), material=GLASS)], {}, "among glass"),
        ([WAX], {"ground": True, "medium": sunlit.Medium(0.1)}, "in a haze"),
        ([Sphere(interior=CLOUD, exterior=sunlit.Medium(), motion=SLIDE)], {}, "an exterior"),
        ([Sphere(interior=sunlit.Medium(0, 1e6))], {}, "very dense"),
        ([STRAND, Sphere(material=Mirror())], {}, "curves that move"),
    ],
)
def test_look_6_fits_only_where_the_picture_is_the_same(objects, fields, change):
    prepared = PreparedScene(sunlit.Scene(objects, CAMERA, **fields), sunlit.TextureBudget())
    now = identify(prepared.subject, *override(prepared.scene))
    cause = replace(now, look=6, changes=[]).difference(now)
    assert (cause is None) if change is None else (change in cause)


@pytest.mark.parametrize(
    ("material", "change"),
    [
        (sunlit.Diffuse(height_map=sunlit.ImageTexture(np.eye(4))), None),
        (sunlit.Diffuse(height_map=sunlit.Checker()), None),
        (sunlit.Diffuse(height_map=sunlit.Noise()), "computed height maps"),
        (sunlit.Uber(), None),
        (sunlit.Uber(ior=0.7), "Uber"),
        (sunlit.Uber(transmission_color=0.5), "Uber"),
    ],
)
def test_look_7_fits_only_where_the_picture_is_the_same(material, change):
    scene = sunlit.Scene(Sphere(material=material), CAMERA)
    prepared = PreparedScene(scene, sunlit.TextureBudget())
    now = identify(prepared.subject, *override(prepared.scene))
    cause = replace(now, look=7, changes=[]).difference(now)
    assert (cause is None) if change is None else (change in cause)

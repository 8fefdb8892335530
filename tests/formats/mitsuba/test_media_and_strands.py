"""Media, curves, hair, subsurface scattering and animation, as they are loaded."""

import struct
from pathlib import Path

import numpy as np
import pytest

from sunlit import Curves, Hair, Medium, SceneError, SceneWarning, Sphere
from sunlit.formats.grids.grid import box
from sunlit.scene.shapes import NO_SURFACE
from support.grids import lumps, write_vol
from support.mitsuba_xml import bsdf, load, material, move, scale, shape, steps, tag, texture, turn

FOG = tag("medium", "homogeneous", sigma_t=2.0, albedo=(0.25, 0.5, 1.0), scale=2.0)
OLD = "0.6.0"


def interior(xml, version="3.0.0"):
    return load(shape("cube", interior=xml), version=version).objects[0].interior


def animation(*keys):
    inner = "".join(f'<transform time="{time}">{moves}</transform>' for time, moves in keys)
    return f'<animation name="toWorld">{inner}</animation>'


def test_the_side_with_no_medium_is_a_vacuum():
    [ball] = load(shape("sphere", bsdf("null"), exterior=FOG)).objects
    assert isinstance(ball, Sphere)
    assert ball.material is NO_SURFACE
    assert (ball.interior, ball.exterior) == (Medium(), Medium((3, 2, 0), (1, 2, 4)))


@pytest.mark.parametrize(("version", "is_bare"), [("3.0.0", False), (OLD, True)])
def test_only_the_old_version_leaves_a_boundary_bare(version, is_bare):
    [cube] = load(shape("cube", interior=FOG), version=version).objects
    assert (cube.material is NO_SURFACE) == is_bare


def test_an_integrator_that_ignores_media_leaves_them_out():
    parts = shape("cube", interior=FOG), tag("sensor", "perspective", FOG)
    assert load(*parts).medium == Medium((3, 2, 0), (1, 2, 4))
    with pytest.warns(SceneWarning, match='use "volpath"'):
        scene = load(*parts, tag("integrator", "path"))
    assert scene.medium is scene.objects[0].interior is None


def test_an_instance_leaves_its_medium_where_it_is():
    group = shape("shapegroup", shape("cube", interior=tag("medium", "heterogeneous")))
    [cube] = load(shape("instance", group, to_world=steps(move(5, 0, 0)))).objects
    assert (cube.to_world[0, 3], cube.interior.to_world[0, 3]) == (5, 0)


@pytest.mark.parametrize(
    ("phase", "cosine"),
    [
        (tag("phase", "rayleigh"), 0),
        (tag("phase", "tabphase", values="0, 1"), 1 / 3),
        (
            tag("phase", "blendphase", tag("phase", "hg"), tag("phase", "isotropic"), weight=0.25),
            0.6,
        ),
    ],
)
def test_other_phase_functions_keep_their_mean_cosine(phase, cosine):
    with pytest.warns(SceneWarning, match="mean cosine"):
        assert interior(tag("medium", "homogeneous", phase)).anisotropy == pytest.approx(cosine)


def test_an_old_grid_has_its_outer_values_on_the_faces_of_its_box():
    write_vol("a.vol", lumps(2, 3, 5), (0, 0, 0, 4, 4, 4))
    density = tag("volume", "gridvolume", filename="a.vol")
    albedo = tag("volume", "constvolume", value=0.25)
    volume = interior(tag("medium", "heterogeneous", density=density, albedo=albedo), OLD)
    np.testing.assert_allclose(volume.to_world, box((-0.5, -1, -2), (4.5, 5, 6)))
    assert volume.medium == Medium(0.75, 0.25)


def test_a_preset_is_isotropic_and_for_each_decimetre():
    milk = interior(tag("medium", "homogeneous", material="Regular Milk"), OLD)
    assert milk.scattering == pytest.approx((455.1, 582.9, 713.6))
    assert milk.anisotropy == 0


def test_a_damaged_grid_is_named():
    Path("a.vol").write_bytes(Path(write_vol("a.vol", lumps(2, 2, 2))).read_bytes()[:-1])
    grid = tag("volume", "gridvolume", filename="a.vol")
    with pytest.raises(SceneError, match=r"a\.vol: the file is cut short"):
        interior(tag("medium", "heterogeneous", sigma_t=grid))


def test_a_transform_moves_the_points_of_curves_and_leaves_their_radii():
    Path("a.txt").write_bytes(b"\n0 0 0 .5\r\n1 0 0 .25\n \n\n0 1 0 1\n0 2 0 1\n0 3 0 0")
    [curves] = load(shape("linearcurve", filename="a.txt", to_world=steps(scale(2)))).objects
    assert curves.counts.tolist() == [2, 3]
    assert (curves.points @ curves.to_world[:3, :3].T)[:, 1].tolist() == [0, 0, 2, 4, 6]
    assert (curves.radius * curves.to_world[0, 0]).tolist() == [0.5, 0.25, 1, 1, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no points"),
        ("0 0 0 1\n" * 4 + "\n0 0 0 1", "strand 2 has 1"),
        ("0 0 0 1\n0 0 0\n", "a.txt:2: a point needs 4 numbers"),
        ("0 0 0 1\n0 nan 0 1\n", "a.txt:2: expected a number"),
        ("0 0 0 -1\n" * 4, "radius must be"),
    ],
)
def test_bad_curves_are_refused(text, cause):
    Path("a.txt").write_text(text)
    with pytest.raises(SceneError, match=cause):
        load(shape("bsplinecurve", filename="a.txt"))


def test_old_hair_is_the_same_as_text_and_in_binary():
    Path("a.hair").write_text("0 0 0\n0 1 0\n\n9 9 9\n# A lone point is no strand.\n1 0 0\n1 1 1\n")
    numbers = 0, 0, 0, 0, 1, 0, np.inf, 9, 9, 9, np.inf, 1, 0, 0, 1, 1, 1
    Path("b.hair").write_bytes(b"BINARY_HAIR" + struct.pack("<I17f", 5, *numbers))
    for name in "a.hair", "b.hair":
        [hair] = load(shape("hair", filename=name, radius=0.5), version=OLD).objects
        assert isinstance(hair, Curves)
        assert hair.points.tolist() == [[0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 1]]
        assert (hair.counts.tolist(), hair.radius) == ([2, 2], 0.5)


def test_hair_takes_pigments_or_an_absorption():
    by_pigment = material(bsdf("hair", eumelanin=2.0, pheomelanin=0.0))
    by_absorption = material(bsdf("hair", sigma_a=(0.419, 0.697, 1.37), scale=2.0))
    assert isinstance(by_pigment, Hair)
    assert by_pigment.color == pytest.approx(by_absorption.color)
    assert material(bsdf("hair", sigma_a=texture("checkerboard"))).color.tag == "Power"


def test_a_dipole_has_its_measured_reflectance():
    """Jensen et al. give this for their first skin. The surface reflects 6% more."""
    skin = material(tag("subsurface", "dipole", material="skin1"), OLD)
    assert np.multiply(skin.base_color, 0.94) == pytest.approx((0.44, 0.22, 0.13), abs=0.025)
    assert (skin.subsurface, skin.specular) == (1, 0)


def test_an_animation_is_cut_to_the_shutter():
    slide = animation((4, move(8, 0, 0)), (0, ""))
    eye = tag("sensor", "perspective", animation((1, ""), (2, turn("y", 90))), shutterOpen=1.0,
              shutterClose=2.0)  # fmt: skip
    scene = load(eye, shape("sphere", slide), shape("cube", slide), version=OLD)
    ball, cube = scene.objects
    assert (ball.center[0], ball.motion[0, 0, 3]) == pytest.approx((2, 2))
    assert (cube.to_world[0, 3], cube.motion[0, 0, 3]) == pytest.approx((2, 4))
    np.testing.assert_allclose(scene.camera.motion[0, :3, 2], (1, 0, 0), atol=1e-12)
    assert load(shape("cube", slide), version=OLD).objects[0].motion is None

"""Curves, and what moves by ActiveTransform."""

import numpy as np
import pytest
from scipy.interpolate import BPoly, BSpline

from pbrt.files import TRIANGLE, load, shape
from sunlit import SceneError, SceneWarning, Sphere
from sunlit.formats.pbrt import combing
from sunlit.scene.motion import transforms_at
from sunlit.scene.shapes import keys_of

POINTS = np.random.default_rng(0).random((7, 3)).round(3)


def curve(points=POINTS[:4], parameters=""):
    return f'Shape "curve" "point3 P" [{" ".join(map(str, points.ravel()))}] {parameters}'


def bezier(points, degree):
    spans = np.lib.stride_tricks.sliding_window_view(points, degree + 1, 0)[::degree]
    return BPoly(spans.transpose(2, 0, 1), np.linspace(0, 1, len(spans) + 1))


def bspline(points, degree):
    knots = np.arange(-degree, len(points) + 1) / (len(points) - degree)
    return BSpline(knots, points, degree)


def moving(statement):
    return f"ActiveTransform EndTime {statement} ActiveTransform All"


@pytest.mark.parametrize("degree", [2, 3])
@pytest.mark.parametrize("basis", [bezier, bspline])
def test_each_basis_keeps_its_path_and_its_taper(basis, degree):
    form = f'"string basis" "{basis.__name__}" "integer degree" {degree}'
    made = shape(curve(POINTS, f'{form} "float width" 4 "float width1" 0'))
    along = np.linspace(0, 1, 50)
    np.testing.assert_allclose(bezier(made.points, 3)(along), basis(POINTS, degree)(along))
    np.testing.assert_allclose(made.radius, np.linspace(2, 0, len(made.points)), atol=1e-6)


def test_strands_of_one_material_become_one_object(monkeypatch):
    monkeypatch.setattr(combing, "_BATCH", 2)
    world = f'{curve()} Scale 2 2 2 {curve(POINTS)} {curve()} Material "hair" {curve()}'
    plain, hair = load(world).objects
    assert (plain.counts.tolist(), hair.counts.tolist()) == ([4, 7, 4], [4])
    np.testing.assert_allclose(plain.points[:11], [*POINTS[:4], *2 * POINTS])
    assert plain.radius[[0, 4]].tolist() == [0.5, 1]


@pytest.mark.parametrize(("scales", "radius"), [("1 4 1", 0.5), ("3 1 3", 1.5), ("4 1 1", 1)])
def test_only_the_scales_across_a_strand_widen_it(scales, radius):
    upright = np.linspace((0, 0, 0), (0, 1, 0), 4)
    np.testing.assert_allclose(shape(f"Scale {scales} {curve(upright)}").radius, radius)


def test_the_two_sides_of_a_strand_together_have_its_alpha():
    opacity = shape(curve(parameters='"float alpha" 0.3')).material.opacity
    assert (1 - opacity) ** 2 == pytest.approx(0.7)


def test_a_bad_strand_among_others_has_its_own_line():
    with pytest.raises(SceneError, match=r'^scene.pbrt:4: "P" must have'):
        load("\n".join([curve(), curve(POINTS[:5]), curve()]))


def test_a_ribbon_is_round():
    with pytest.warns(SceneWarning, match="ribbons"):
        shape(curve(parameters='"string type" "ribbon" "normal N" [0 0 1  0 0 1]'))


@pytest.mark.parametrize("statement", [TRIANGLE, 'Shape "sphere"', 'Shape "disk"', curve()])
def test_motion_is_cut_to_the_shutter(statement):
    header = 'TransformTimes 0 4 Camera "perspective" "float shutteropen" 1 "float shutterclose" 2'
    made = shape(f"{moving('Translate 8 0 0')} {statement}", header)
    assert keys_of(made)[:, 0, 3] == pytest.approx([2, 4])
    assert isinstance(made, Sphere) == ("sphere" in statement)


def test_a_part_of_a_turning_instance_keeps_to_its_circle():
    arm = 'ObjectBegin "arm" Translate 3 0 0 Shape "sphere" ObjectEnd'
    ball = shape(f'{arm} {moving("Rotate 90 0 0 1")} ObjectInstance "arm"')
    halfway = transforms_at(keys_of(ball), 0.5)[0, :3, 3]
    assert halfway == pytest.approx([3 / 2**0.5, 3 / 2**0.5, 0], abs=1e-3)


def test_a_camera_moves_by_the_inverse():
    camera = load(header=f'{moving("Translate 1 0 0")} Camera "perspective"').camera
    np.testing.assert_allclose(camera.motion[0] - camera.to_world, -np.eye(4, k=3), atol=1e-12)

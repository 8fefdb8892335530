"""Strays are left out of the view, and real parts are not."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import Mesh, PointCloud, Sphere, scale, translate
from sunlit.scene.framing import Outline
from support.scenes import floor, joined
from support.staging import (
    FAR,
    assert_staged_alike,
    ball_of_points,
    each_of,
    ground_level,
    placed,
    places,
    scattered,
)
from tools.shapes import cube, sphere


def assert_holds(objects, point):
    outline = Outline(objects)
    assert (outline.lower - 1e-6 <= point).all()
    assert (point <= outline.upper + 1e-6).all()


@places
@pytest.mark.parametrize(("count", "far"), [(1, 4), (1, 1e3), (5, 30), (60, 100), (20, 1e5)])
def test_stray_points_change_nothing(count, far, place):
    rng = np.random.default_rng(count)
    strays = ball_of_points(count, 1) * 4 * (far / 4) ** rng.random((count, 1))
    body = ball_of_points()
    clouds = [PointCloud(each, 0.04, to_world=place) for each in (body, [*body, *strays])]
    assert_staged_alike(clouds[1:], clouds[:1])


@places
@pytest.mark.parametrize("model", [cube(), sphere(40)], ids=["coarse", "fine"])
def test_a_stray_speck_changes_nothing(model, place):
    speck = sphere(3, to_world=FAR @ scale(0.02))
    scan = placed([joined(model, speck)], place)
    assert_staged_alike(scan, placed([joined(model)], place))
    dust = placed([model, speck.moved(scale(0.1)).moved(FAR)], place)
    assert_staged_alike(dust, dust[:1])


JUNK = {
    "nine together": (100_000, scattered(9, 0.5, (100, 3, 0))),
    "a floater": (100_000, scattered(20, 0.2, (30, 3, 0))),
    "a clump": (3000, scattered(12, 0.03, (30, 3, 0))),
    "invalid points": (100_000, np.full((1500, 3), 40)),
    "mostly invalid points": (3000, np.full((9000, 3), 40)),
    "a streak": (3000, np.outer(np.linspace(2, 25, 60), (1, 0, -0.2))),
    "a dense streak": (100_000, np.outer(np.linspace(2, 25, 2000), (1, 0, -0.2))),
    "all on one side": (3000, scattered(120, 400, 500)),
    "on all sides": (3000, scattered(400, 500)),
    "beside very few": (15, [(900, 0, 0)]),
}


@places
@pytest.mark.parametrize(("count", "junk"), JUNK.values(), ids=JUNK)
def test_the_junk_of_a_scan_changes_nothing(count, junk, place):
    body = ball_of_points(count)
    clouds = [PointCloud(each, 0.01, to_world=place) for each in (body, np.vstack([body, junk]))]
    assert_staged_alike(clouds[1:], clouds[:1])


@pytest.mark.parametrize("direction", ball_of_points(20))
def test_a_streak_is_left_out_whichever_way_it_runs(direction):
    streak = np.outer(np.linspace(1, 25, 60), direction)
    outline = Outline([PointCloud([*ball_of_points(), *streak], 0.01)])
    assert np.abs([outline.lower, outline.upper]).max() < 1.2  # The body's box, with its margin.


@pytest.mark.parametrize("count", [3000, 100_000])
def test_a_halo_is_cut_to_near_the_body(count):
    outline = Outline(
        [PointCloud(np.vstack([ball_of_points(count), scattered(count // 100, 5)]), 0.01)]
    )
    assert np.abs([outline.lower, outline.upper]).max() < 1.2


@places
@pytest.mark.parametrize("far", [20, 300, 1e5])
@pytest.mark.parametrize("rings", [6, 30])
def test_a_loose_face_or_a_spike_changes_nothing(rings, far, place):
    model = sphere(rings)
    face = Mesh(np.eye(3) / rings + (far, 0, 0), [[0, 1, 2]])
    assert_staged_alike(placed([joined(model, face)], place), placed([joined(model)], place))
    positions = model.positions.copy()
    positions[len(positions) // 2] = (0, 0, far)
    outline = Outline(placed([replace(model, positions=positions)], place))
    assert outline.radius == pytest.approx(Outline(placed([model], place)).radius, rel=0.1)


@pytest.mark.parametrize("far", [30, 1e4])
@pytest.mark.parametrize("is_soup", [False, True])
def test_several_wild_vertices_are_left_out(far, is_soup):
    model = sphere(30)
    positions = model.positions.copy()
    positions[[300, 700, 1100]] = far * ball_of_points(3)
    scan = replace(model, positions=positions)
    outline = Outline([joined(scan) if is_soup else scan])
    np.testing.assert_allclose([-outline.lower, outline.upper], 1, atol=0.02)


def cone(sections, radius, length):
    """With its tip downward, and closed by a fan."""
    turns = 2 * np.pi * np.arange(sections) / sections
    ring = radius * np.column_stack([np.cos(turns), 0 * turns, np.sin(turns)])
    ends = sections, sections + 1
    faces = [(i, (i + 1) % sections, end) for end in ends for i in range(sections)]
    return Mesh([*ring, (0, -length, 0), (0, 0, 0)], faces)


def turned_pin():
    """One surface: a ball whose lowest pole is drawn out."""
    model = sphere(16)
    is_pole = model.positions[:, 1:2] < -0.9999
    return replace(model, positions=np.where(is_pole, (0, -40, 0), model.positions))


POINTED = {
    "pin": joined(sphere(), cone(16, 0.25, 40)),
    "fine pin": joined(sphere(), cone(128, 0.05, 40)),
    "spire": joined(sphere(), cone(4, 0.3, 40)),
    "turned pin": turned_pin(),
    "pennant": joined(sphere(), Mesh([(0, 0, 0), (5, 0, 0), (0, -40, 0)], [[0, 1, 2]])),
    "streamer": joined(sphere(), Mesh([(0, 0, 0), (0.3, 0, 0), (0, -40, 0)], [[0, 1, 2]])),
}


@places
@each_of("model", POINTED)
def test_a_long_point_on_a_fine_knob_stays_in_view_and_above_the_ground(model, place):
    objects = placed([model], place)
    outline = Outline(objects)
    size = np.linalg.norm(place[:3, 1])
    assert outline.upper[1] - outline.lower[1] == pytest.approx(41 * size, rel=1e-3)
    assert ground_level(objects) == pytest.approx(-40 * size, rel=1e-3)


PARTS = {
    "mast": cube(to_world=translate((0, 50, 0)) @ scale((0.02, 49, 0.02))),
    "spire": Mesh([*np.eye(3) / 9, (0, 9, 0)], [[0, 1, 3], [1, 2, 3], [2, 0, 3]]),
    "large floor": floor(size=500).moved(translate((0, -1, 0))),
    "antenna": cube(to_world=translate((0, 10, 0)) @ scale((1e-3, 9, 1e-3))),
    "wire apart": cube(to_world=translate((9, 0, 0)) @ scale((1e-3, 1, 1e-3))),
    "moon": sphere(4, to_world=translate((20, 0, 0)) @ scale(0.05)),
    "distant twin": sphere(4, to_world=translate((5e3, 0, 0))),
}


@each_of("part", PARTS)
def test_a_real_part_stays_in_view(part):
    tip = joined(part).positions.max(axis=0)
    speck = cube(to_world=translate((0, 0, -1e6)) @ scale(1e-3))
    assert_holds([sphere(), part], tip)
    assert_holds([joined(sphere(), part)], tip)
    assert_holds([joined(sphere(), part, speck)], tip)


@pytest.mark.parametrize(
    "part",
    [np.outer(np.linspace(1, 8, 30), (0, 1, 0)), 0.1 * ball_of_points(20) + (15, 0, 0)],
    ids=["antenna", "moon"],
)
def test_a_real_part_of_a_cloud_stays_in_view(part):
    assert_holds([PointCloud([*ball_of_points(), *part, (0, 0, 900)], 0.04)], part.max(axis=0))


def test_two_clouds_far_apart_stay_in_view():
    assert_holds([PointCloud([*ball_of_points(), *ball_of_points(150) / 4 + 900], 0.04)], 900)


@pytest.mark.parametrize("count", [1, 2, 10, 13, 50, 200, 5000])
def test_a_plot_of_scattered_points_is_shown_whole(count):
    points = np.random.default_rng(count).normal(size=(count, 3)) * (5, 1, 1)
    for corner in points.min(axis=0), points.max(axis=0):
        assert_holds([PointCloud(points, 0.01)], corner)


def test_a_small_sphere_of_its_own_stays_in_view():
    assert_holds([Sphere(), Sphere((60, 0, 0), 0.03)], (60, 0, 0))

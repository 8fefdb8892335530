"""Describing curves and motion, and what is packed of them."""

from dataclasses import replace

import numpy as np
import pytest

from sunlit import (
    Box,
    Camera,
    Curves,
    Diffuse,
    Medium,
    Rectangle,
    Scene,
    SceneError,
    Sphere,
    VertexColor,
    rotate,
    scale,
    translate,
)
from sunlit.kernels.geometry.records import CURVES, INSTANCES, MOTION
from sunlit.pack.bvh import pack_bvh
from sunlit.pack.world import pack_scene
from sunlit.rendering.checkpoints.content import Digests
from sunlit.scene.curves import Polylines, polylines
from sunlit.scene.motion import transforms_at
from sunlit.scene.shapes import NO_SURFACE, keys_of
from sunlit.scene.survey import Survey

POINTS = np.array([[0, 0, 0], [1, 2, 0], [3, 2, 1], [4, 0, 0.0]])
SHIFT = translate((1, 0, 0))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"counts": [2, 3]}, "counts must be numbers that add up to the 4 points, not 5"),
        ({"counts": [6, -2]}, "counts must be at least 2 for each linear strand, not -2"),
        ({"counts": [2, 2], "basis": "bspline"}, "at least 4 for each bspline strand"),
        ({"points": np.zeros((5, 3)), "basis": "bezier"}, "4, 7, 10 and so on"),
        ({"points": POINTS * np.nan}, "points must be finite"),
        ({"points": np.broadcast_to(0.0, (10**9, 3))}, "points must be at most 100,000,000"),
        ({"radius": -1}, "radius must be a number from"),
        ({"radius": [1, 1, -1, 1]}, "radius must be zero or more at every point"),
        ({"radius": [1, 1, np.nan, 1]}, "radius must be finite"),
        ({"radius": [1, 1]}, r"radius must be an array of numbers with shape \(4\)"),
        ({"motion": (1, 0, 0)}, "motion must be a 4x4 transform, or a list of them"),
        ({"motion": SHIFT * np.nan}, "motion must be finite"),
        ({"motion": [SHIFT] * 129}, "motion must be from 1 to 128 transforms"),
        ({"motion": scale((1, 0, 1))}, "motion must be invertible at every key"),
        ({"motion": scale((1, -1, 1))}, "motion must be mirrored at all keys or at none"),
    ],
)
def test_bad_input_is_refused(fields, message):
    with pytest.raises(SceneError, match=message):
        Curves(**{"points": POINTS, "radius": 0.1} | fields)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"radius": [1, 2]}, r"radius must be .* \(2, 4\), \(2, 1\) or \(4,\), not shape \(2,\)"),
        ({"colors": np.ones((2, 3))}, r"colors must be .* \(2, 1, 3\) or \(4, 3\), not shape"),
    ],
)
def test_a_value_for_each_strand_is_told_the_shape_that_it_needs(fields, message):
    with pytest.raises(SceneError, match=message):
        Curves(**{"points": [POINTS, POINTS], "radius": 0.1} | fields)


def test_a_shutter_opens_before_it_closes():
    assert Camera(shutter=0.5).exposure() == (0, 0.5)
    with pytest.raises(SceneError, match="shutter must be a time of opening"):
        Camera(shutter=(1, 0))


def test_an_axis_of_strands_is_broadcast_over():
    strands = Curves([POINTS, POINTS + 1], [4, 3, 2, 1], colors=[[(1.0, 0, 0)], [(0, 1.0, 0)]])
    np.testing.assert_array_equal(strands.counts, [4, 4])
    np.testing.assert_array_equal(strands.radius, [4, 3, 2, 1] * 2)
    np.testing.assert_array_equal(strands.colors[:, 1], [0] * 4 + [1] * 4)
    red = Curves([POINTS, POINTS + 1], 1, colors=(1.0, 0, 0))
    np.testing.assert_array_equal(red.colors, [[1, 0, 0, 1]] * 8)


def subdivided(points, basis, counts=(4,)):
    balls = np.column_stack([points, np.full(len(points), 0.1)])
    return polylines(Polylines(balls, np.array(counts), None, None), basis)


def test_a_bezier_span_is_cut_where_it_bends():
    points = subdivided(POINTS, "bezier").balls[:, :3]
    t = np.linspace(0, 1, len(points))[:, None]
    weights = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3
    np.testing.assert_allclose(points, np.hstack(weights) @ POINTS, atol=1e-6)
    steps = np.diff(points, axis=0)
    steps /= np.linalg.norm(steps, axis=1, keepdims=True)
    assert 5 < np.degrees(np.arccos(np.vecdot(steps[1:], steps[:-1]).min())) < 10.5
    assert len(subdivided(np.outer([0, 1, 2, 3], (1, 1, 0)), "bezier").balls) == 2


def test_each_basis_has_its_own_ends():
    both = np.concatenate([POINTS, POINTS + 5])
    spline = subdivided(both, "bspline", (4, 4))
    ends = spline.balls[[0, spline.counts[0] - 1, spline.counts[0]], :3]
    np.testing.assert_allclose(ends, [(1, 4, 1) @ both[i : i + 3] / 6 for i in (0, 1, 4)], 1e-6)
    through = subdivided(both, "catmull-rom", (4, 4)).balls[:, :3]
    assert np.linalg.norm(through[:, None] - both, axis=2).min(axis=0).max() < 1e-6


def test_u_runs_along_each_strand_and_v_tells_them_apart():
    points = np.outer([0, 1, 4, 10, 12], (1, 0, 0))
    strands = Curves(points, 0.1, [3, 2], Diffuse(VertexColor()))
    u, v = pack_scene(Scene(strands)).world.geometry.curves.extras.array["second_uv"].T
    np.testing.assert_allclose(u, [0, 0.25, 1, 0, 1])
    assert v[0] == v[2] != v[3] == v[4]


def test_a_segment_takes_a_few_tens_of_bytes():
    random = np.random.default_rng(0)
    points = random.random((2000, 1, 3)) + random.normal(0, 0.01, (2000, 11, 3)).cumsum(axis=1)
    packed = pack_scene(Scene(Curves(points, 1e-3)))
    curves = packed.world.geometry.curves
    bvh, _ = pack_bvh(packed, 0, with_triangles=True)
    assert len(curves.segments) == 20_000
    assert sum(each.array.nbytes for each in vars(curves).values()) < 26 * 20_000
    assert bvh.nodes.array.nbytes + bvh.segments.array.nbytes < 60 * 20_000


def test_the_limit_counts_the_points_after_the_cuts(monkeypatch):
    monkeypatch.setattr("sunlit.pack.curves.MAX_POINTS", 10)
    pack_scene(Scene(Curves(POINTS, 0.1)))
    with pytest.raises(SceneError, match="curves pass the limit"):
        pack_scene(Scene(Curves(POINTS, 0.1, basis="bezier")))


def test_what_is_not_there_is_not_compiled():
    nothing = Curves(np.zeros((0, 3)), 0.1, motion=SHIFT), Curves(POINTS, np.zeros(4))
    at_rest = Box(to_world=SHIFT, motion=SHIFT)
    assert not pack_scene(Scene([*nothing, at_rest])).flags & {CURVES, INSTANCES, MOTION}


def test_between_keys_a_thing_shifts_turns_and_stretches_evenly():
    def place(time):
        stretch = scale((-1 - time, 2, 3 - 2 * time))
        return translate((time, 0, 2 * time)) @ rotate((1, 2, 3), 10 + 320 * time) @ stretch

    times = [0, 0.1, 0.5, 0.85, 1]
    found = transforms_at(np.array([place(0), place(0.5), place(1)]), times)
    np.testing.assert_allclose(found, [*map(place, times)], atol=1e-12)


def test_simple_shapes_and_moved_copies_keep_their_motion():
    strip = Rectangle((0, 2, 0), (1e4, 1e-3), motion=SHIFT).moved(scale(2))
    np.testing.assert_allclose(keys_of(strip)[:, :3, 3], [(0, 4, 0), (2, 4, 0)])
    assert Box(interior=Medium(1)).material is NO_SURFACE


def test_framing_takes_in_the_whole_motion():
    points = Survey([Sphere((2, 0, 0), 0.5, motion=[translate((0, 3, 0)), SHIFT])]).points
    np.testing.assert_allclose(points.min(axis=0), (1.5, -0.5, -0.5))
    np.testing.assert_allclose(points.max(axis=0), (3.5, 3.5, 0.5))


def test_a_checkpoint_tells_motions_and_shutters_apart():
    box = Box(motion=SHIFT)
    things = Box(), box, replace(box, motion=SHIFT @ SHIFT), Camera(), Camera(shutter=0.5)
    things += Camera(motion=SHIFT), Curves(POINTS, 1), Curves(POINTS, 1, [2, 2])
    assert len({Digests({}).of(each) for each in things}) == len(things)

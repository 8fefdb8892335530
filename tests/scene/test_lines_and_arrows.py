"""Lines, wireframes and arrows."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import sunlit
from sunlit import Arrows, Box, Cylinder, Diffuse, Lines, Mesh, SceneError, Wireframe
from sunlit.scene.colormaps import scalars_of
from sunlit.scene.normals import face_normals
from sunlit.scene.shapes import unwelded

POINTS = np.random.default_rng(0).random((6, 3))
RGB = np.eye(3)


def lengths(wires):
    return np.linalg.norm(wires.points[1::2] - wires.points[::2], axis=1)


def test_all_ways_to_give_lines_agree():
    ways = [
        Lines(POINTS.reshape(3, 2, 3), colors=RGB),
        Lines(POINTS.reshape(3, 2, 3).tolist(), colors=["red", "lime", "blue"]),
        Lines(POINTS, counts=[2, 2, 2], colors=RGB.repeat(2, axis=0)),
        Lines(POINTS[::-1], edges=[[5, 4], [3, 2], [1, 0]], colors=RGB),
        Lines(POINTS.reshape(3, 2, 3), colors=RGB[:, None].repeat(2, axis=1)),
    ]
    for each in ways:
        assert_array_equal(each.points, POINTS)
        assert_array_equal(each.counts, [2, 2, 2])
        assert_array_equal(each.colors[:, :3], RGB.repeat(2, axis=0))
        assert each.radius == ways[0].radius


def test_lines_of_many_lengths_break_where_a_point_is_missing():
    gap = [np.nan] * 3
    parts = [[*POINTS[:3], gap, *POINTS[3:5]], POINTS[5:], [POINTS[0], gap, POINTS[1]]]
    lines = Lines(parts, [np.arange(6), [6], [7, 8, 9]], colors=sunlit.colormap(np.arange(10)))
    assert_array_equal(lines.points, POINTS[:5])
    assert_array_equal(lines.counts, [3, 2])
    assert_array_equal(lines.radius, [0, 1, 2, 4, 5])
    assert_allclose(9 * scalars_of(lines.colors).places, lines.radius, atol=1e-6)


def test_what_is_masked_is_missing():
    masked = np.ma.masked_where(np.arange(18).reshape(6, 3) == 7, POINTS)
    assert_array_equal(Lines(masked).counts, [2, 3])
    assert_array_equal(Lines([masked, POINTS]).counts, [2, 3, 6])
    assert 6 * len(Arrows(POINTS, masked).triangles) == 5 * len(Arrows(POINTS, POINTS).triangles)


def test_the_default_radius_follows_the_size_and_the_crowding():
    crowd = np.random.default_rng(0).random((1000, 2, 3))
    assert Lines(1000 * crowd).radius == pytest.approx(1000 * Lines(crowd).radius)
    assert Lines(crowd).radius < Lines(crowd[:20]).radius / 2


@pytest.mark.parametrize(
    ("field", "make"),
    [
        ("points", lambda: Lines(3)),
        ("points", lambda: Lines([[0, 0], [1, 1]])),
        ("points", lambda: Lines([POINTS, POINTS[:, :2]])),
        ("edges", lambda: Lines(POINTS, edges=[[0, 6]])),
        ("edges", lambda: Lines(POINTS, edges=[[0, 1], [2]])),
        ("counts", lambda: Lines(POINTS, counts=[2, 2])),
        ("colors", lambda: Lines(POINTS, colors=RGB)),
        ("radius", lambda: Lines(POINTS, -1)),
        ("mesh", lambda: Wireframe(sunlit.Sphere())),
        ("vectors", lambda: Arrows(POINTS, RGB)),
        ("origins", lambda: Arrows([0, 0], RGB)),
        ("scale", lambda: Arrows(RGB, RGB, scale="big")),
        ("colors", lambda: Arrows(POINTS, POINTS, colors=RGB)),
        ("triangles", lambda: Mesh(POINTS, [[0, 1, 2.5]])),
        ("triangles", lambda: Mesh(POINTS, [[0, 1, np.inf]])),
        ("color", lambda: Box(color="red", material=Diffuse())),
    ],
)
def test_mistakes_are_named(field, make):
    with pytest.raises(SceneError, match=f"^{field} must be"):
        make()


def test_nothing_to_draw_is_no_error():
    for lines in Lines([]), Lines(POINTS[:1]), Wireframe(Mesh(POINTS, [])):
        assert lines.points.shape == (0, 3)
    for shape in Arrows(POINTS, (0, 0, 0), scale="auto"), Arrows([], []), sunlit.PointCloud([]):
        assert shape.positions.shape == (0, 3)


def test_indices_may_be_whole_floats():
    assert Mesh(POINTS, [[0.0, 1.0, 2.0]]).triangles.tolist() == [[0, 1, 2]]
    assert len(Mesh(POINTS, [[0.0, 1.0, 2.0, 3.0]]).triangles) == 2
    assert len(Lines(POINTS, edges=[[0.0, 4.0]]).points) == 2


class Column:
    """What a column of pandas is to NumPy."""

    ndim = 1

    def __init__(self, values):
        self._values = values

    def __len__(self):
        return len(self._values)

    def __getitem__(self, row):
        return self._values[row]

    def __iter__(self):
        return iter(self._values)

    def __contains__(self, value):
        return value in self._values


def test_radii_and_colours_may_be_columns_of_a_table():
    assert sunlit.PointCloud(POINTS, Column([2] * 6)).radius.tolist() == [2] * 6
    lines = Lines(POINTS, Column([1, 2]), counts=[3, 3], colors=Column(["red", "blue"]))
    assert lines.radius.tolist() == [1, 1, 1, 2, 2, 2]
    assert lines.colors[:, 0].tolist() == [1, 1, 1, 0, 0, 0]


def test_scattered_points_are_no_surface():
    with pytest.raises(SceneError, match="2 rows and 2 columns"):
        sunlit.Surface(*POINTS.T)


def test_a_wireframe_takes_what_render_takes():
    boxes = [Box(size=1), sunlit.Sphere(), Box((5, 0, 0), 2)]
    for subject in boxes, sunlit.Scene(boxes), dict(enumerate(boxes)).values():
        assert_allclose(lengths(Wireframe(subject)), np.repeat([1, 2], 12))
    assert len(Wireframe(trimesh.creation.box(), angle=1).counts) == 12


def test_a_wireframe_has_the_real_edges_once_each():
    assert_allclose(np.sort(lengths(Wireframe(Box(size=(1, 2, 3))))), np.repeat([1, 2, 3], 4))
    assert len(Wireframe(Cylinder()).counts) == 3 * 128
    assert len(Wireframe(Cylinder(), angle=30).counts) == 2 * 128
    soup = unwelded(replace(Box(), face_ids=None))
    assert len(Wireframe(soup).counts) == 18
    assert len(Wireframe(soup, angle=1).counts) == 12
    assert len(Wireframe(sunlit.Rectangle(), angle=30).counts) == 4


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("quad.obj", "v 0 0 0\nv 1 0 0\nv 1 1 1\nv 0 1 0\nf 1 2 3 4\n"),
        (
            "quad.ply",
            "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
            "property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
            "0 0 0\n1 0 0\n1 1 1\n0 1 0\n4 0 1 2 3\n",
        ),
    ],
)
def test_a_files_quads_have_no_diagonals(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert len(Wireframe(sunlit.load(tmp_path / name).objects[0].smoothed()).counts) == 4


@pytest.mark.parametrize(("pivot", "back"), [("tail", 0), ("middle", 0.5), ("tip", 1)])
def test_arrows_reach_from_tail_to_tip_and_face_outward(pivot, back):
    vectors = np.array([[0, 0, 2], [0, 0, 0], [1, -2, 2], [np.nan, 0, 0], [0, -0.01, 0], [1, 0, 0]])
    shown = [0, 2, 4, 5]
    arrows = Arrows(POINTS, vectors, scale=2, pivot=pivot, colors=sunlit.colormap(np.arange(6)))
    spans = 2 * vectors[shown, None]
    offsets = arrows.positions.reshape(4, -1, 3) - POINTS[shown, None]
    shares = np.vecdot(offsets, spans) / np.vecdot(spans, spans) + back
    assert_allclose([shares.min(axis=1), 1 - shares.max(axis=1)], 0, atol=1e-9)
    assert_allclose(5 * scalars_of(arrows.colors).places.reshape(4, -1)[:, 0], shown, atol=1e-6)
    faces = face_normals(arrows.positions, arrows.triangles)[:, None]
    assert np.vecdot(faces, arrows.normals[arrows.triangles]).min() > 0.99


def test_an_automatic_scale_fits_the_spacing():
    grid = 0.1 * np.moveaxis(np.mgrid[:9, :9, :1], 0, -1)
    arrows = Arrows(grid, (0, 0, 300), scale="auto", colors=sunlit.colormap(grid[..., 0]))
    assert 0.07 < arrows.positions[:, 2].max() < 0.1
    assert scalars_of(arrows.colors) is not None


def test_any_shape_takes_a_colour():
    shapes = [Box, Cylinder, sunlit.Disk, sunlit.Rectangle, sunlit.Sphere]
    made = [each(color="red") for each in shapes]
    made += [sunlit.PointCloud(POINTS, color=(1, 0, 0)), Wireframe(Box(), color="#f00")]
    assert {each.moved(np.eye(4)).material for each in made} == {Diffuse((1, 0, 0))}


def test_a_strand_that_stays_in_one_place_is_a_ball():
    camera = sunlit.Camera(sunlit.look_at((0, 0, 5), (0, 0, 0)), width=32, height=32, ortho_width=4)
    dot = sunlit.Curves([[0, 0, 0], [0, 0, 0]], 1)
    result = sunlit.render(sunlit.Scene(dot, camera), spp=4, transparent=True, device="cpu")
    assert result.alpha.mean() == pytest.approx(np.pi / 16, rel=0.03)

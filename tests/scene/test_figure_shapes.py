"""Polygons, smoothing by angle, and clouds with a radius for each point."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import sunlit
from sunlit import Box, Curves, Cylinder, Mesh, PointCloud, Polyhedron, Scene, SceneError, Sphere
from sunlit.rendering.checkpoints.content import Digests
from sunlit.scene.framing import Outline
from sunlit.scene.moving import centre_of
from sunlit.scene.normals import face_normals
from sunlit.scene.shapes import unwelded

ELL = [(2, 1, 0), (1, 1, 0), (1, 2, 0), (0, 2, 0), (0, 0, 0), (2, 0, 0), (3, 0, 0), (3, 1, 0)]
FACES = [[0, 1, 2, 3, 4, 5], [5, 6, 7, 0], [0, 7, 2]]


def areas(mesh):
    a, b, c = mesh.positions[mesh.triangles.T]
    return np.cross(b - a, c - a)[:, 2] / 2


def test_ragged_and_concave_polygons_keep_their_areas_and_colours():
    mesh = Mesh(ELL, FACES)
    assert (areas(mesh) >= 0).all()
    np.testing.assert_allclose(np.bincount(mesh.face_ids, areas(mesh)), [3, 1, 0.5])
    painted = pickle.loads(pickle.dumps(mesh.moved(np.eye(4)))).with_face_colors(np.eye(3))
    np.testing.assert_allclose(areas(painted) @ painted.colors[::3, :3], [3, 1, 0.5])


def test_quads_are_the_same_picture_as_their_triangles():
    quads = Mesh(ELL, np.array([[5, 6, 7, 0]]))
    assert Digests({}).of(quads) == Digests({}).of(Mesh(ELL, quads.triangles))
    assert replace(quads, triangles=quads.triangles[:1]).face_ids is None


@pytest.mark.parametrize(
    "faces",
    [[[0, 1, 2], [0, 1]], [[0, 1, 2, 8]], [[0, 1, 2, -1]], [[0, 1, 2], 3], [[0, 1, 2, 0.5]], None],
)
def test_bad_polygons_are_refused(faces):
    with pytest.raises(SceneError, match="triangles"):
        Mesh(ELL, faces)


def test_smoothing_a_soup_rounds_the_side_of_a_can_and_keeps_its_rims():
    soup = unwelded(replace(Cylinder(), normals=None, uvs=None))
    smooth = soup.smoothed()
    corners = smooth.positions[smooth.triangles]
    np.testing.assert_array_equal(corners, soup.positions[soup.triangles])
    assert len(smooth.positions) == 4 * 128
    faces = face_normals(smooth.positions, smooth.triangles)[:, None]
    expected = np.where(np.abs(faces[..., 2:]) > 0.5, faces, corners * (1, 1, 0))
    np.testing.assert_allclose(smooth.normals[smooth.triangles], expected, atol=1e-6)


def test_smoothing_closes_seams_and_poles_and_keeps_what_the_corners_hold():
    polar, turn = np.mgrid[0 : np.pi : 17j, 0 : 2 * np.pi : 33j].reshape(2, -1)
    points = np.c_[np.sin(polar) * np.cos(turn), np.sin(polar) * np.sin(turn), np.cos(polar)]
    grid = np.arange(17 * 33).reshape(17, 33)
    quads = np.dstack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]]).reshape(-1, 4)
    ball = Mesh(points, quads, uvs=np.c_[turn, polar], colors=np.abs(points))
    smooth = ball.smoothed()
    for name in "uvs", "colors":
        before, after = (getattr(each, name)[each.triangles] for each in (ball, smooth))
        np.testing.assert_array_equal(after, before)
    a, b, c = smooth.positions[smooth.triangles.T]
    seen = smooth.triangles[np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-9]
    np.testing.assert_allclose(smooth.normals[seen], smooth.positions[seen], atol=0.01)


def test_the_angle_decides_which_edges_stay_sharp():
    assert len(np.unique(Box().smoothed(89).normals.round(5), axis=0)) == 6
    assert len(np.unique(Box().smoothed(91).normals.round(5), axis=0)) == 8


def test_a_cloud_with_many_radii_is_its_spheres_through_updates():
    centres = np.array([[0, 0, 0], [9, 9, 9], [2, 0, 0], [0, 2, 1]])
    colors = np.array([[1.0, 0, 0], [1, 1, 1], [0, 1, 0], [0, 0, 1]])
    renderer = sunlit.Renderer(Scene(PointCloud(centres, 0.1, colors)))
    for radii in [1, 0, 0.25, 0.5], [0.5, 0, 1, 0.25]:
        rows = zip(centres, radii, colors, strict=True)
        balls = Scene([Sphere(at, size, sunlit.Diffuse(rgb)) for at, size, rgb in rows if size])
        settings = {"width": 32, "spp": 1, "passes": "depth,albedo"}
        expected = sunlit.render(balls, **settings)
        renderer.update(Scene(PointCloud(centres, radii, colors)))
        np.testing.assert_allclose(renderer.camera().pose(), expected.camera.pose(), atol=0.05)
        result = renderer.render(camera=expected.camera, **settings)
        for name in "depth", "albedo":
            np.testing.assert_allclose(result.passes[name], expected.passes[name], atol=1e-4)


def test_a_large_ball_far_from_the_rest_is_no_stray():
    points = np.vstack([np.random.default_rng(0).random((500, 3)), [20, 0, 0]])
    assert Outline([PointCloud(points, 0.01)]).upper[0] < 2
    assert Outline([PointCloud(points, [0.01] * 500 + [3])]).upper[0] == pytest.approx(23)


def test_a_cloud_with_no_radius_just_covers_its_surface():
    grid = np.mgrid[:60, :60, :1].reshape(3, -1).T * 0.1
    assert PointCloud(grid).radius == pytest.approx(0.07)


@pytest.mark.parametrize("radius", [[1, 2], [1, -1, 1], [1, np.nan, 1], 0])
def test_bad_radii_are_refused(radius):
    with pytest.raises(SceneError, match="radius"):
        PointCloud(np.eye(3), radius)


def test_every_shape_can_be_moved():
    step = sunlit.translate((1, 2, 3))
    for shape in Box(), Sphere(), PointCloud(np.eye(3)), Curves(np.eye(3), 0.1):
        np.testing.assert_allclose(centre_of([shape.moved(step)]) - centre_of([shape]), (1, 2, 3))
    np.testing.assert_allclose(Polyhedron([[0, 1, 0, 0]]).moved(step).planes, [[0, 1, 0, -2]])


def test_a_surface_over_a_grid_faces_up_and_has_holes_where_data_is_missing():
    x, y = np.meshgrid(np.arange(5.0), np.arange(4.0))
    z = np.ma.masked_where((x == 0) & (y == 0), np.where((x == 3) & (y == 2), np.nan, 7))
    surface = sunlit.Surface(x, y, z, colors=sunlit.colormap(x))
    assert areas(surface).sum() == 12 - 1 - 4
    np.testing.assert_array_equal(surface.normals, [[0, 0, 1]] * len(surface.normals))
    np.testing.assert_allclose(surface.uvs * (4, 3), surface.positions[:, :2], atol=1e-6)
    np.testing.assert_allclose(4 * surface.colors.scalars.places, surface.positions[:, 0])
    np.testing.assert_array_equal(sunlit.Surface(x[0], y[:, 0], z).positions, surface.positions)
    assert len(sunlit.Surface(x, y, np.nan).triangles) == 0
    for wrong in (x[0], 0, 0), (x, y, z.T), (x, y, 1j * x):
        with pytest.raises(SceneError, match="x, y and z must be"):
            sunlit.Surface(*wrong)

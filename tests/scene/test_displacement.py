"""Cutting a mesh finer, and moving its vertices by a texture."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sunlit import (
    Box,
    Coordinates,
    Cylinder,
    Diffuse,
    ImageTexture,
    Mesh,
    Noise,
    Polyhedron,
    Rectangle,
    SceneError,
    Sphere,
    Waves,
    displaced,
    rotate,
    scale,
    translate,
)
from sunlit.pack import displacement
from sunlit.scene import refinement
from sunlit.scene.motion import transforms_at
from sunlit.scene.refinement import refined
from sunlit.scene.shapes import keys_of, unwelded
from sunlit.scene.textures import Add
from sunlit.scene.vectors import unit_or_zero
from tools.shapes import quad

TETRAHEDRON = Mesh(
    [(0, 0, 0), (3, 0, 0), (0, 1, 0), (0.2, 0.3, 0.5)], [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)]
)


def volume(mesh):
    return np.linalg.det(mesh.positions[mesh.triangles]).sum() / 6


@pytest.mark.parametrize("length", [0.07, 0.4, 2.5])
def test_a_closed_mesh_stays_closed_and_its_edges_get_short(length):
    fine = refined(TETRAHEDRON.moved(scale((1, 4, 1))), length)
    edges = np.stack([fine.triangles, np.roll(fine.triangles, 1, axis=1)], axis=2).reshape(-1, 2)
    assert {*map(tuple, edges)} == {*map(tuple, edges[:, ::-1])}
    lengths = np.linalg.norm(np.diff(fine.positions[edges], axis=1) * (1, 4, 1), axis=2)
    assert length / 2 < lengths.max() < length
    assert volume(fine) == pytest.approx(volume(TETRAHEDRON))


def test_vertices_rise_by_the_texture_and_the_normals_follow():
    slope = displaced(quad(), Add(Coordinates("uv"), -0.5), 0.3)
    x, _, z = slope.positions.T
    assert len(z) > 50
    assert_allclose(z, x / 2, atol=1e-6)
    assert_allclose(slope.normals, np.tile((-1, 0, 2), (len(z), 1)) / 5**0.5, atol=1e-5)


def test_a_solid_texture_is_read_in_the_world():
    moved = displaced(quad(to_world=translate((10, 0, 0))), Coordinates())
    assert_allclose(moved.positions[:, 2], moved.positions[:, 0] + 10, atol=1e-5)


@pytest.mark.parametrize("size", [(9, 9, 9), (2, -3, 0.1), (2, 3, 0)])
def test_heights_are_in_the_scene_s_units(size):
    raised = displaced(quad(to_world=scale(size)), 0.25)
    assert_allclose(raised.positions @ raised.to_world[2, :3], 0.25)
    assert_allclose(raised.normals[:, 2], 1)


def test_a_mesh_with_no_normals_swells_and_keeps_its_front():
    assert (
        volume(displaced(TETRAHEDRON, 0.1, 0.5))
        > volume(TETRAHEDRON)
        > volume(displaced(TETRAHEDRON, -0.1, 0.5))
    )
    backward = Mesh(quad().positions, quad().triangles, np.tile((0, 0, -1), (4, 1)))
    sunk = displaced(backward, 0.5)
    assert_allclose([sunk.positions[:, 2], sunk.normals[:, 2]], [[-0.5] * 4, [-1] * 4])


def test_slivers_that_would_pass_the_limit_are_refused_before_any_cut(monkeypatch):
    monkeypatch.delattr(refinement, "_Vertices")
    with pytest.raises(SceneError, match="limit"):
        displaced(Rectangle(size=(100, 0.01)), 0.1, 0.003)


@pytest.mark.parametrize(("length", "cause"), [(1e-7, "limit of 50,000,000"), (0, "edge_length")])
def test_edges_that_are_too_short_are_refused(length, cause):
    with pytest.raises(SceneError, match=cause):
        displaced(Rectangle(), 1, length)


def in_the_world(mesh):
    return mesh.positions @ mesh.to_world[:3, :3].T + mesh.to_world[:3, 3]


def is_closed(mesh):
    """Whether each edge is met again the other way round, by the very same positions."""
    corners = np.unique(mesh.positions + 0.0, axis=0, return_inverse=True)[1][mesh.triangles]
    starts, ends = corners.ravel(), np.roll(corners, 1, axis=1).ravel()
    return np.array_equal(np.sort(starts << 32 | ends), np.sort(ends << 32 | starts))


def globe():
    """As a user would make it. Its seam and its poles close only to within rounding."""
    v, u = np.mgrid[0:1:9j, 0:1:17j].reshape(2, -1)
    ring = np.sin(np.pi * v) * np.exp(2j * np.pi * u)
    points = np.column_stack([ring.real, ring.imag, -np.cos(np.pi * v)])
    cells = np.arange(9 * 17).reshape(9, 17)[:-1, :-1, None, None]
    triangles = (cells + np.array([(0, 1, 18), (0, 18, 17)])).reshape(-1, 3)
    return Mesh(points, triangles, points, np.column_stack([u, v]))


SOLIDS = {
    "box": Box(size=(1, 2, 1.5), to_world=rotate((1, 2, 3), 40)),
    "mirrored box": Box(to_world=scale((-1, 1, 1))),
    "cylinder": Cylinder(),
    "sphere": Sphere((1, 2, 3), 0.7),
    "globe": globe(),
    "loose triangles": unwelded(TETRAHEDRON),
}


@pytest.mark.parametrize("solid", SOLIDS.values(), ids=SOLIDS)
def test_seams_and_hard_edges_stay_closed(solid):
    patches = ImageTexture(np.random.default_rng(0).random((3, 3)), wrap="clamp")
    height = 0.1 * patches + Noise(0, 0.1) + 0.05 * Coordinates("normal")
    assert is_closed(displaced(solid, height, 0.2))


def eight_corners():
    corners, places = np.unique(Box().positions, axis=0, return_inverse=True)
    return Mesh(corners, places[Box().triangles])


@pytest.mark.parametrize("height", [0.3, -0.3])
@pytest.mark.parametrize("cube", [Box(), eight_corners()])
def test_a_box_grows_into_a_box_with_hard_edges(cube, height):
    box = displaced(cube, height, 0.1)
    used = np.unique(box.triangles)
    assert_allclose(abs(box.positions[used]).max(axis=1), 0.5 + height, rtol=1e-5)
    assert volume(box) == pytest.approx((1 + 2 * height) ** 3, rel=1e-5)
    assert_allclose(np.vecdot(box.normals, box.positions)[used], 0.5 + height, rtol=1e-4)


def test_a_cylinder_s_caps_rise_with_its_side():
    x, y, z = in_the_world(displaced(Cylinder(), 0.1, 0.3)).T
    assert_allclose([y.min(), y.max(), np.hypot(x, z).max()], [-0.1, 1.1, 1.1], atol=3e-3)


def test_a_sphere_takes_the_form_and_the_normals_of_its_height():
    ball = displaced(Sphere((5, 0, 0), 2), 0.5 * Coordinates("object"), 0.08)
    outward = unit_or_zero(ball.positions)
    radii = 2 + 0.5 * outward[:, :1]
    assert_allclose(in_the_world(ball), (5, 0, 0) + radii * outward, atol=1e-5)
    slopes = 0.5 * ((1, 0, 0) - outward * outward[:, :1]) / radii
    assert_allclose(ball.normals, unit_or_zero(outward - slopes), atol=0.005)


def test_the_facets_of_a_smooth_mesh_do_not_show_and_nor_does_its_seam():
    swollen = displaced(globe(), 1e-3, 0.1)
    assert np.vecdot(swollen.normals, unit_or_zero(swollen.positions)).min() > 0.999
    rough = displaced(replace(globe(), normals=None), Noise(0, 0.3), 0.1)
    is_kept = abs(np.asarray(rough.uvs)[:, 1] - 0.5) < 0.3
    places = np.unique(rough.positions[is_kept], axis=0)
    assert len(places) < is_kept.sum()
    assert len(np.unique(np.hstack([rough.positions, rough.normals])[is_kept], axis=0)) == len(
        places
    )


@pytest.mark.parametrize(("size", "most"), [(5, 40_000), (0.7, 300_000)])
def test_by_default_faces_are_cut_until_they_follow_the_texture(size, most):
    waves = displaced(Rectangle(size=3), Waves(0, 0.2, size))
    x, _, z = waves.positions[waves.triangles].mean(axis=1).T
    assert_allclose(z, 0.2 * np.sin(np.pi * x / size) ** 2, atol=0.002)
    assert len(waves.triangles) < most


def test_by_default_the_triangles_have_a_bound(monkeypatch):
    monkeypatch.setattr(displacement, "AUTOMATIC_TRIANGLES", 20_000)
    assert 5000 < len(displaced(Box(), Noise(0, 0.01, 1e-4)).triangles) < 25_000


def test_a_moving_shape_keeps_its_motion():
    box = Box(size=(1, 2, 3), motion=translate((4, 0, 0)) @ rotate((0, 1, 1), 70))
    for shape in box, Sphere(radius=2, motion=translate((1, 0, 0))):
        grown = displaced(shape, 0.0)
        middle = transforms_at(keys_of(grown), 0.5)[0]
        expected = transforms_at(keys_of(shape), 0.5)[0] @ scale(getattr(shape, "radius", 1))
        assert_allclose(middle, expected, atol=1e-12)
    assert_allclose(np.ptp(in_the_world(displaced(box, 0.25)), axis=0), (1.5, 2.5, 3.5), rtol=1e-5)


def test_a_material_in_object_space_keeps_that_space():
    box = Box(size=(1, 2, 3), material=Diffuse(Coordinates("object")))
    assert_allclose(displaced(box, 0.1).to_world, box.to_world)


def test_other_shapes_are_refused():
    with pytest.raises(SceneError, match="a Mesh or a Sphere"):
        displaced(Polyhedron([[0, 1, 0, 0]]), 1)


ODD = {
    "no faces": Mesh(np.zeros((0, 3)), np.zeros((0, 3), int)),
    "one point": Mesh(np.zeros((3, 3)), [(0, 1, 2)]),
    "unused vertices": Mesh(np.eye(4, 3).repeat(2, axis=0), [(0, 2, 4)]),
    "broken normals": replace(TETRAHEDRON, normals=np.full((4, 3), np.nan)),
    "both sides": Mesh(np.eye(3), [(0, 1, 2), (2, 1, 0)]),
}


@pytest.mark.parametrize("mesh", ODD.values(), ids=ODD)
def test_odd_meshes_stay_finite(mesh):
    moved = displaced(mesh, Noise(0, 0.1, 5, 1))
    assert len(moved.triangles) >= len(mesh.triangles)
    assert np.isfinite(moved.positions).all()
    assert moved.normals is None or np.isfinite(moved.normals).all()

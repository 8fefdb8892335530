"""Cutting a mesh finer, and moving its vertices by a texture."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from sunlit import Coordinates, Mesh, Rectangle, SceneError, displaced, scale, translate
from sunlit.scene import refinement
from sunlit.scene.refinement import refined
from sunlit.scene.textures import Add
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

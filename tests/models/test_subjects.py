"""What `render` takes besides a scene."""

import numpy as np
import pytest
import pyvista
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import sunlit
from sunlit import Box, Curves, Mesh, PointCloud, Scene, SceneError, as_scene, from_pyvista
from sunlit.scene.colormaps import scalars_of
from sunlit.scene.normals import face_normals

SMALL = {"width": 16, "spp": 1}
LADDER = np.array([[x, y, 0.0] for x in range(3) for y in (1, 0)])


def places(shape):
    return scalars_of(shape.colors).places


def test_every_kind_of_subject_gives_the_scenes_picture(tmp_path):
    box = trimesh.creation.box()
    box.export(tmp_path / "box.obj")
    mesh = Mesh(box.vertices, box.faces)
    expected = sunlit.render(Scene(mesh), passes="depth", **SMALL).passes["depth"]
    subjects = [mesh, [mesh], [[mesh]], box, trimesh.Scene(box), pyvista.wrap(box), pyvista.Cube()]
    for each in [*subjects, tmp_path / "box.obj", [str(tmp_path / "box.obj")]]:
        found = sunlit.render(each, passes="depth", **SMALL).passes["depth"]
        assert_allclose(found, expected, atol=1e-4)


def test_a_list_mixes_all_kinds_and_its_first_scene_sets_the_rest():
    lamp = sunlit.PointLight((0, 5, 0), 10)
    parts = [Box(), Scene(Box(), spp=3), trimesh.PointCloud(LADDER), pyvista.Line(), lamp]
    scene = as_scene(parts, up="z")
    assert [type(each) for each in scene.objects] == [Mesh, Mesh, PointCloud, Curves]
    assert (scene.lights, scene.spp, scene.up) == ((lamp,), 3, "z")


def test_an_update_with_shapes_keeps_the_staging():
    renderer = sunlit.Renderer(Scene(Box(), spp=3), up="z")
    renderer.update(taller := Box(size=(1, 1, 2)))
    assert (renderer.scene.objects, renderer.scene.spp, renderer.scene.up) == ((taller,), 3, "z")
    renderer.update(Scene(Box()))
    assert (renderer.scene.spp, renderer.scene.up) == (64, "z")


def test_anything_else_is_refused():
    endless = []
    endless.append(endless)
    for each in None, 3, LADDER, [Box(), sunlit.Diffuse()], endless:
        with pytest.raises(SceneError, match="scene must be a Scene, a shape"):
            sunlit.render(each)


def test_trimeshs_points_and_paths_keep_their_colours():
    cloud = sunlit.from_trimesh(trimesh.PointCloud(LADDER, [255, 0, 0]), radius=0.5)
    assert (cloud.radius, cloud.colors.tolist()) == (0.5, [[1, 0, 0, 1]] * 6)
    path = trimesh.load_path(LADDER[:2, :2])
    path.colors = [[0, 0, 255, 255]]
    line = sunlit.from_trimesh(path)
    assert_array_equal(line.points, LADDER[:2])
    assert_array_equal(line.colors, [[0, 0, 1, 1]] * 2)


def test_each_kind_of_cell_gets_its_own_scalars():
    data = pyvista.PolyData(
        LADDER, verts=[1, 5], lines=[3, 0, 2, 4], faces=[4, 0, 1, 3, 2], strips=[4, 2, 3, 4, 5]
    )
    data.cell_data["number"] = [0, 1, 2, 4]
    mesh, line, dot = from_pyvista(data)
    assert_array_equal(places(dot), [0])
    assert_array_equal(places(line), [0.25] * 3)
    assert_array_equal(places(mesh), [0.5] * 6 + [1] * 6)
    assert_allclose(face_normals(mesh.positions, mesh.triangles), [[0, 0, 1]] * 4)
    assert len(sunlit.Wireframe(mesh).counts) == 8


def test_grids_and_blocks_share_one_range():
    grid = pyvista.ImageData(dimensions=(4, 4, 4))
    grid["height"] = grid.points[:, 2]
    higher = grid.cast_to_unstructured_grid().translate((0, 0, 3))
    higher["height"] = higher.points[:, 2]
    blocks = pyvista.MultiBlock(
        {"low": grid, "none": None, "high": pyvista.MultiBlock({"a": higher})}
    )
    shapes = from_pyvista(blocks)
    assert [(each.name, len(each.triangles)) for each in shapes] == [("low", 108), ("high/a", 108)]
    for each in shapes:
        assert_allclose(6 * places(each), each.positions[:, 2], atol=1e-6)


def test_colours_vectors_normals_and_uvs_come_along():
    plane = pyvista.Plane(i_resolution=1, j_resolution=1)
    plane["paint"] = np.tile(np.uint8([255, 0, 51]), (4, 1))
    plane["flow"] = np.outer(np.arange(4), (3, 4, 0))
    mesh = from_pyvista(plane, scalars="paint")
    assert_allclose(mesh.colors, [[1, 0, 0.0331, 1]] * 4, atol=1e-4)
    assert_array_equal(mesh.normals, [[0, 0, 1]] * 4)
    assert_allclose(mesh.uvs, mesh.positions[:, :2] + 0.5)
    assert_allclose(places(from_pyvista(plane, scalars="flow", vmax=20)), np.arange(4) / 4)
    assert from_pyvista(plane, scalars=False).colors is None
    assert len(from_pyvista(pyvista.PointSet(LADDER)).positions) == 6
    with pytest.raises(SceneError, match="scalars must be"):
        from_pyvista(plane, scalars="heat")


def test_points_that_a_scanner_missed_are_left_out():
    scan = pyvista.PolyData(np.vstack([[np.nan] * 3, LADDER]))
    scan["number"] = np.arange(7)
    cloud = from_pyvista(scan, radius=np.arange(7))
    assert_array_equal(cloud.positions, LADDER)
    assert_allclose(6 * places(cloud), cloud.radius, atol=1e-6)

import subprocess
import sys

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial, SimpleMaterial

from models.looking import corners, facing, shot
from sunlit import Diffuse, Mirror, Scene, SceneError, from_trimesh, translate


@pytest.fixture
def square():
    return trimesh.Trimesh([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], [[0, 1, 2], [0, 2, 3]])


def test_geometry_and_fields(square):
    mesh = from_trimesh(square)
    assert_array_equal(corners(mesh), square.triangles)
    assert (mesh.material, mesh.colors, mesh.normals) == (Diffuse(), None, None)
    assert from_trimesh(square, material=Mirror(), name="a").material == Mirror()


def test_vertex_and_face_colours(square):
    square.visual.vertex_colors = [255, 51, 0]
    assert_allclose(from_trimesh(square).colors, [[1, 0.0331, 0, 1]] * 4, atol=1e-4)
    square.visual.face_colors = [[255, 0, 0], [0, 0, 255]]
    mesh = from_trimesh(square)
    assert_array_equal(mesh.colors[mesh.triangles, :3], [[[1, 0, 0]] * 3, [[0, 0, 1]] * 3])


@pytest.mark.parametrize(
    ("kind", "slot"), [(SimpleMaterial, "image"), (PBRMaterial, "baseColorTexture")]
)
def test_textures_are_upright(square, kind, slot):
    image = Image.fromarray(np.uint8([[[255, 0, 0]], [[0, 0, 255]]]).repeat(8, 0))
    square.visual = TextureVisuals(square.vertices[:, :2], kind(**{slot: image}))
    rgb = shot(Scene(from_trimesh(square)), facing(0.5, 0.5, 1)).rgb
    assert rgb[[6, 18]].mean(axis=1).round().tolist() == [[1, 0, 0], [0, 0, 1]]


def test_a_scene_gives_instances(square):
    scene = trimesh.Scene()
    scene.add_geometry(square, "first", "tile")
    scene.graph.update("second", matrix=translate((5, 0, 0)), geometry="tile")
    scene.add_geometry(trimesh.PointCloud([[0, 0, 0]]), geom_name="dots")
    first, second, dots = from_trimesh(scene, to_world=translate((0, 1, 0)))
    assert dots.positions.tolist() == [[0, 0, 0]]
    assert first.positions is second.positions
    assert (second.name, second.to_world[:3, 3].tolist()) == ("second", [5, 1, 0])


def test_anything_else_is_refused():
    with pytest.raises(SceneError, match=r"expected a trimesh\.Trimesh"):
        from_trimesh("chair.obj")


def test_importing_sunlit_loads_no_model_library():
    code = "import sunlit, sys; print({'trimesh', 'DracoPy', 'PIL'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

import DracoPy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sunlit
from models.gltf_files import SQUARE, SQUARE_UVS
from models.looking import encoded, facing, shot

PAINT = np.float32([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]])


@pytest.mark.parametrize(
    ("mode", "order", "counts"),
    [(1, [0, 1, 3, 2], [2, 2]), (2, [0, 1, 3, 2, 0], [5]), (3, [0, 1, 3, 2], [4])],
)
def test_lines_loops_and_strips(gltf, mode, order, counts):
    gltf.primitive |= {"mode": mode, "indices": gltf.accessor(np.uint16([0, 1, 3, 2]))}
    gltf.attributes["COLOR_0"] = gltf.accessor(PAINT)
    lines = gltf.mesh()
    assert_array_equal(lines.points, SQUARE[order])
    assert_array_equal(lines.counts, counts)
    assert_array_equal(lines.colors[:, :3], PAINT[order])
    assert isinstance(lines.material.albedo, sunlit.VertexColor)


def test_a_point_is_drawn_once(gltf):
    gltf.primitive["mode"] = 0
    cloud = gltf.mesh()
    assert isinstance(cloud, sunlit.PointCloud)
    assert_array_equal(cloud.positions, SQUARE)


def test_lines_are_equally_thick_whatever_their_nodes_scale(gltf):
    gltf.primitive["mode"] = 2
    large = {"attributes": {"POSITION": gltf.accessor(100 * SQUARE)}, "mode": 2}
    gltf.add_root(mesh=gltf.add("meshes", {"primitives": [large]}), scale=[0.01] * 3)
    first, second = gltf.load().objects
    assert first.radius == pytest.approx(0.0015 * 8**0.5)
    assert second.radius == pytest.approx(100 * first.radius)


@pytest.mark.parametrize("mode", [0, 1])
def test_instances_share_their_points(gltf, mode):
    gltf.primitive["mode"] = mode
    offsets = {"TRANSLATION": gltf.accessor(np.float32([[0, 0, 0], [5, 0, 0]]))}
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": offsets}}
    first, second = gltf.load().objects
    name = "points" if mode else "positions"
    assert getattr(first, name) is getattr(second, name)
    assert second.to_world[0, 3] == 5


def test_a_glowing_line_shows_its_glow(gltf):
    gltf.primitive["mode"] = 3
    black = {"baseColorFactor": [0, 0, 0, 1]}
    gltf.material(pbrMetallicRoughness=black, emissiveFactor=[0, 0.5, 1])
    assert_allclose(gltf.mesh().material.color, (0, 0.5, 1))


def test_a_point_takes_its_texture_from_its_own_uv(gltf):
    gltf.primitive["mode"] = 0
    image = encoded([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]])
    gltf.attributes["TEXCOORD_0"] = gltf.accessor(0.25 + SQUARE_UVS / 2)
    gltf.material({"unlit": {}}, pbrMetallicRoughness={"baseColorTexture": gltf.texture(image)})
    scene = gltf.load()
    for x, y, color in (-1, 1, (1, 0, 0)), (1, -1, (1, 1, 0)):
        picture = shot(scene, facing(x, y, 0.04, (4, 4)), spp=1).rgb
        assert_allclose(picture, np.broadcast_to(color, (4, 4, 3)), atol=0.01)


def test_a_draco_point_cloud(gltf):
    content = DracoPy.encode(SQUARE)
    draco = {"bufferView": gltf.view(content), "attributes": {"POSITION": 0}}
    gltf.primitive |= {"mode": 0, "extensions": {"KHR_draco_mesh_compression": draco}}
    del gltf.primitive["indices"]
    assert_allclose(sorted(gltf.mesh().positions.tolist()), sorted(SQUARE.tolist()), atol=0.01)

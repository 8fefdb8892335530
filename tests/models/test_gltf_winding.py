"""The winding alone decides which side of a triangle is its front."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from models.gltf_files import SQUARE
from models.looking import corners, encoded
from sunlit.pack.meshes import area_normals, pack_meshes

UP = np.float32([[0, 0, 1]] * 4)


def fronts(mesh):
    """For each triangle, a vector out of the side that is rendered as its front."""
    packed = pack_meshes([mesh], mesh.to_world[None])
    return area_normals(packed.vertices["position"][packed.triangles[:, :3]])


def skin(gltf, joint):
    gltf.node["skin"] = gltf.add("skins", {"joints": [joint]})
    gltf.attributes["JOINTS_0"] = gltf.accessor(np.zeros((4, 4), np.uint8))
    gltf.attributes["WEIGHTS_0"] = gltf.accessor(np.float32([[1, 0, 0, 0]] * 4))


@pytest.mark.parametrize("scale", [[1, 1, 1], [-2, 2, 2], [-1, -1, 1], [1, 0.125, 4], [8, 1, -1]])
def test_any_normals_on_any_triangles(gltf, scale):
    random = np.random.default_rng(0)
    gltf.json["meshes"][0]["primitives"] = primitives = []
    gltf.node["scale"] = scale
    soups = []
    for count in 3, 5, 40, 40, 9:
        positions, normals = random.normal(size=(2, count, 3)).astype(np.float32)
        normals *= random.choice(np.float32([0, 0.1, 1, 1, 1, 9]), (count, 1))
        triangles = np.uint8([random.permutation(count)[:3] for _ in range(2 * count)])
        attributes = {"POSITION": gltf.accessor(positions), "NORMAL": gltf.accessor(normals)}
        primitives.append({"attributes": attributes, "indices": gltf.accessor(triangles.ravel())})
        soups.append((positions[triangles] * scale, normals[triangles]))
    for mesh, (expected, normals) in zip(gltf.load().objects, soups, strict=True):
        assert_array_equal(corners(mesh), expected)
        assert_array_equal(abs(mesh.normals[mesh.triangles]), abs(normals))
        assert_allclose(fronts(mesh), np.sign(np.prod(scale)) * area_normals(expected), atol=1e-4)


def test_only_vertices_between_turned_and_kept_triangles_are_split(gltf):
    gltf.attributes["NORMAL"] = gltf.accessor(UP)
    gltf.primitive["indices"] = gltf.accessor(np.uint8([0, 1, 2, 0, 3, 2]))
    mesh = gltf.mesh()
    assert len(mesh.positions) == 6
    assert_array_equal(mesh.normals[mesh.triangles][..., 2], [[1] * 3, [-1] * 3])


@pytest.mark.parametrize("fields", [{}, {"doubleSided": True}])
def test_turned_normals_keep_the_bitangent_and_stay_shared(gltf, fields):
    gltf.attributes["NORMAL"] = gltf.accessor(-UP)
    gltf.attributes["TANGENT"] = gltf.accessor(np.float32([[1, 0, 0, -1]] * 4))
    gltf.material(normalTexture=gltf.texture(encoded([[[128, 128, 255]]])), **fields)
    gltf.add_root(mesh=0)
    first, second = gltf.load().objects
    assert_array_equal(first.normals, UP)
    assert_array_equal(first.tangents, [[1, 0, 0, 1]] * 4)
    assert first.normals is second.normals


def test_a_morph_that_turns_a_face_over_turns_its_front(gltf):
    gltf.attributes["NORMAL"] = gltf.accessor(UP)
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor(SQUARE * np.float32([-2, 0, 0]))}]
    gltf.add_root(mesh=0, weights=[1])
    assert [fronts(each)[0, 2] for each in gltf.load().objects] == [4, -4]


@pytest.mark.parametrize("normals", [None, UP, -UP])
@pytest.mark.parametrize("mirrors_node", [False, True])
@pytest.mark.parametrize("mirrors_joint", [False, True])
def test_a_skins_own_node_decides_its_winding(gltf, mirrors_joint, mirrors_node, normals):
    """Blender's mirrored armature gives a mirrored node, and joints that cancel out."""
    skin(gltf, gltf.add_root(scale=[-1 if mirrors_joint else 1, 1, 1]))
    gltf.node["scale"] = [1, -3 if mirrors_node else 3, 1]
    if normals is not None:
        gltf.attributes["NORMAL"] = gltf.accessor(normals)
    assert_array_equal(fronts(gltf.mesh())[:, 2], 4 if mirrors_joint == mirrors_node else -4)


def test_mirrored_instances_keep_their_front(gltf):
    gltf.attributes["NORMAL"] = gltf.accessor(-UP)
    attributes = {"SCALE": gltf.accessor(np.float32([[1, 1, 1], [-1, 1, 1], [1, 1, -1]]))}
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    assert [fronts(each)[0, 2] for each in gltf.load().objects] == [4, 4, -4]

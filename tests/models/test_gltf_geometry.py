import json
import math

import DracoPy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import sunlit
from models.gltf_files import HALVES, SQUARE, SQUARE_UVS
from models.looking import areas, corners, facing, placed, shot
from sunlit import SceneWarning

QUARTER_TURN = [0, 0, math.sqrt(0.5), math.sqrt(0.5)]
TRIANGLES = SQUARE[HALVES.reshape(2, 3)]


def test_a_bare_model_leaves_camera_and_light_to_the_renderer(gltf):
    scene = gltf.load()
    assert (scene.camera, scene.lights, scene.environment) == (None, (), "auto")
    assert_array_equal(corners(scene.objects[0]), TRIANGLES)


def test_containers_and_spellings_agree(gltf, load, write):
    gltf.node["name"] = "pièce"
    write("mes données/é 1.bin", gltf.buffer)
    write("100%25.bin", gltf.buffer)
    text = json.dumps(gltf.document("mes données/é 1.bin"), indent=1, ensure_ascii=False)
    for scene in (
        load("a.GLB", gltf.binary()),
        load("modèle.gltf", "\ufeff" + text.replace("\n", "\r\n\r\n")),
        gltf.load("mes%20donn%C3%A9es/%C3%A9%201.bin"),
        gltf.load("100%25.bin"),
    ):
        assert scene.objects[0].name == "pièce"
        assert_array_equal(corners(scene.objects[0]), TRIANGLES)


def test_interleaved_attributes(gltf):
    view = gltf.view(np.hstack([SQUARE_UVS, SQUARE]).tobytes(), byteStride=20)
    gltf.attributes["POSITION"] = gltf.accessor(0 * SQUARE, bufferView=view, byteOffset=8)
    gltf.attributes["TEXCOORD_0"] = gltf.accessor(0 * SQUARE_UVS, bufferView=view)
    mesh = gltf.mesh()
    assert_array_equal(mesh.positions, SQUARE)
    assert_array_equal(mesh.uvs, (SQUARE[:, :2] + 1) / 2)


@pytest.mark.parametrize("has_view", [True, False])
def test_sparse_accessors(gltf, has_view):
    indices = {"bufferView": gltf.view(bytes([1, 2])), "componentType": 5121}
    values = {"bufferView": gltf.view((5 * SQUARE[1:3]).tobytes())}
    gltf.json["accessors"][0]["sparse"] = {"count": 2, "indices": indices, "values": values}
    if not has_view:
        del gltf.json["accessors"][0]["bufferView"]
    assert_array_equal(gltf.mesh().positions, SQUARE * np.c_[[has_view, 5, 5, has_view]])


def test_normalised_and_quantised_integers(gltf):
    gltf.json["extensionsRequired"] = ["KHR_mesh_quantization"]
    gltf.attributes |= {
        "POSITION": gltf.accessor((300 * SQUARE).astype(np.int16)),
        "NORMAL": gltf.accessor(np.int8([[0, -128, 127]] * 4), normalized=True),
        "TEXCOORD_0": gltf.accessor(np.uint16([[13107, 65535]] * 4), normalized=True),
        "COLOR_0": gltf.accessor(np.uint8([[255, 51, 0, 102]] * 4), normalized=True),
    }
    mesh = gltf.mesh()
    assert_array_equal(mesh.positions, 300 * SQUARE)
    assert_allclose([*mesh.normals[0], *mesh.uvs[0]], [0, -1, 1, 0.2, 0])
    assert_allclose(mesh.colors[0], [1, 0.2, 0, 0.4])


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans_keep_their_winding(gltf, mode, order):
    gltf.primitive |= {"mode": mode, "indices": gltf.accessor(np.uint8(order))}
    assert_array_equal(areas(gltf.mesh()), [2, 2])


def test_a_primitive_keeps_only_its_share_of_pooled_vertices(gltf):
    gltf.attributes["POSITION"] = gltf.accessor(np.vstack([9 * SQUARE, SQUARE]))
    gltf.primitive["indices"] = gltf.accessor(HALVES + 4)
    assert_array_equal(gltf.mesh().positions, SQUARE)
    assert_array_equal(corners(gltf.mesh()), TRIANGLES)


def test_draco(gltf):
    content = DracoPy.encode(SQUARE, HALVES.reshape(2, 3), tex_coord=SQUARE_UVS.astype(float))
    ids = {each["attribute_type"]: each["unique_id"] for each in DracoPy.decode(content).attributes}
    draco = {
        "bufferView": gltf.view(content),
        "attributes": {"POSITION": ids[0], "TEXCOORD_0": ids[3]},
    }
    gltf.primitive["extensions"] = {"KHR_draco_mesh_compression": draco}
    gltf.json["extensionsRequired"] = ["KHR_draco_mesh_compression"]
    gltf.attributes["TEXCOORD_0"] = gltf.accessor(SQUARE_UVS)
    for accessor in gltf.json["accessors"]:
        del accessor["bufferView"]
    mesh = gltf.mesh()
    assert_allclose(areas(mesh), [2, 2])
    assert_allclose(mesh.uvs, (mesh.positions[:, :2] + 1) / 2)


def test_transforms_scale_then_turn_then_move_under_their_parent(gltf):
    gltf.node |= {"scale": [2, 1, 1], "rotation": QUARTER_TURN, "translation": [0, 0, 3]}
    parent = {"matrix": sunlit.translate((10, 0, 0)).T.ravel().tolist(), "children": [0]}
    gltf.json["scenes"] = [{"nodes": [0]}, {"nodes": [gltf.add("nodes", parent)]}]
    gltf.json["scene"] = 1
    assert_allclose(placed(gltf.mesh())[2], [9, 2, 3])


def test_a_long_chain_of_nodes_with_no_scene(gltf):
    for child in range(3000):
        gltf.add("nodes", {"children": [child], "translation": [1, 0, 0]})
    del gltf.json["scenes"]
    assert gltf.mesh().to_world[0, 3] == 3000


def test_gpu_instances_lie_within_their_node(gltf):
    attributes = {
        "TRANSLATION": gltf.accessor(np.float32([[0, 0, 0], [5, 0, 0]])),
        "ROTATION": gltf.accessor(np.int8([[0, 0, 0, 127], [0, 0, 90, 90]]), normalized=True),
    }
    gltf.node |= {"name": "tile", "scale": [2, 2, 2]}
    gltf.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    first, second = gltf.load().objects
    assert (first.name, second.name) == ("tile[0]", "tile[1]")
    assert_allclose([placed(first)[2], placed(second)[2]], [[2, 2, 0], [8, 2, 0]])


def test_ten_thousand_instances_share_one_mesh(gltf):
    gltf.attributes["POSITION"] = gltf.accessor(np.random.default_rng(0).random((300_000, 3), "f4"))
    del gltf.primitive["indices"]
    for step in range(1, 10_000):
        gltf.add_root(mesh=0, translation=[step, 0, 0])
    objects = gltf.load().objects
    assert (len(objects), len(objects[0].triangles)) == (10_000, 100_000)
    assert len({(id(each.positions), id(each.triangles)) for each in objects}) == 1


def test_meshes_that_differ_only_in_material_share_their_arrays(gltf):
    repainted = gltf.primitive | {"material": gltf.add("materials", {"name": "other"})}
    gltf.add_root(mesh=gltf.add("meshes", {"primitives": [repainted]}))
    first, second = gltf.load().objects
    assert first.positions is second.positions
    assert (first.material.name, second.material.name) == ("default", "other")


def test_morph_targets_take_the_weights_of_the_node_or_else_the_mesh(gltf):
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor(np.float32([[0, 0, 4]] * 4))}]
    gltf.json["meshes"][0]["weights"] = [0.5]
    gltf.add_root(mesh=0, weights=[0.25])
    assert [placed(each)[0, 2] for each in gltf.load().objects] == [2, 1]


def test_a_morph_may_give_alpha_to_colours_that_have_none(gltf):
    gltf.attributes["COLOR_0"] = gltf.accessor(np.float32([[1, 0, 0]] * 4))
    gltf.primitive["targets"] = [{"COLOR_0": gltf.accessor(np.float32([[1, 1, 0, -1]] * 4))}]
    gltf.node["weights"] = [0.25]
    assert_allclose(gltf.mesh().colors[0], [1, 0.25, 0, 0.75])


def test_a_skin_is_posed_by_its_joints_alone_and_framed_there(gltf):
    joints = [gltf.add_root(translation=[50, 0, 0]), gltf.add("nodes", {"rotation": [0, 1, 0, 0]})]
    gltf.json["nodes"][joints[0]]["children"] = joints[1:]
    unbind = np.float32([np.eye(4), sunlit.translate((0, 1, 0)).T]).reshape(2, 16)
    skin = gltf.add("skins", {"joints": joints, "inverseBindMatrices": gltf.accessor(unbind)})
    gltf.node |= {"skin": skin, "translation": [0, 0, 99]}
    gltf.attributes |= {
        "NORMAL": gltf.accessor(np.float32([[0, 0, 1]] * 4)),
        "JOINTS_0": gltf.accessor(np.uint8([[0, 1, 9, 9]] * 4)),
        "WEIGHTS_0": gltf.accessor(
            np.float32([[1, 0, 0, 0]] * 2 + [[0.75, 0.25, 0, 0], [0, 1, 0, 0]])
        ),
    }
    gltf.material(doubleSided=True)
    mesh = gltf.mesh()
    assert_allclose(placed(mesh), [[49, -1, 0], [51, -1, 0], [50.5, 1.25, 0], [51, 2, 0]])
    assert_allclose(mesh.normals[[0, 3]], [[0, 0, 1], [0, 0, -1]])
    view = sunlit.render(gltf.load(), spp=1, width=16, device="cpu", threads=1).camera.to_world
    assert np.linalg.norm(view[:3, 3] - (50, 0.5, 0)) < 10


def test_coincident_faces_each_show_their_own_colour(gltf):
    gltf.material(pbrMetallicRoughness={"baseColorFactor": [1, 0, 0, 1]})
    red = gltf.primitive | {"indices": gltf.accessor(HALVES[::-1])}
    gltf.material(pbrMetallicRoughness={"baseColorFactor": [0, 0, 1, 1]})
    gltf.json["meshes"][0]["primitives"].append(red)
    for z, color in (5, [0, 0, 1]), (-5, [1, 0, 0]):
        seen = shot(gltf.load(), facing(0, 0, 1.5, z=z), spp=64).rgb.mean(axis=(0, 1))
        assert_allclose(seen, color, atol=0.02)


def test_cameras(gltf):
    lens = {"yfov": 0.5, "aspectRatio": 2, "znear": 0.1}
    gltf.add("cameras", {"type": "orthographic", "orthographic": {"xmag": 3, "ymag": 6, "zfar": 9}})
    gltf.add("cameras", {"type": "perspective", "perspective": lens})
    first = gltf.add_root(camera=1, translation=[1, 2, 5], scale=[1, 7, 3])
    gltf.add_root(camera=0)
    camera = gltf.load().camera
    assert_allclose(camera.pose("opengl"), sunlit.translate((1, 2, 5)))
    assert_allclose(camera.half_size(), np.tan(0.25) * np.array([2, 1]))
    assert (camera.near, camera.far) == (0.1, math.inf)
    lens["yfov"] = 0
    with pytest.warns(SceneWarning, match=r"cameras\[1\]: this camera is skipped"):
        gltf.load()
    del gltf.json["nodes"][first]["camera"]
    assert gltf.load().camera.half_size() == (3, 6)
